//! The editing commands that keys stand for on macOS. On macOS the operating system, and not the
//! browser, turns keys into edits. A key event that Mendwright sends bypasses the system, and so
//! must name its command.

use crate::protocol::interface::modifiers::{ALT, CONTROL, META, SHIFT};

/// The keys that move the caret: the modifiers, the key's code, and the command. With Shift as
/// well, the key extends the selection by the same amount.
const MOVEMENTS: &[(i64, &str, &str)] = &[
    (0, "ArrowDown", "moveDown"),
    (0, "ArrowLeft", "moveLeft"),
    (0, "ArrowRight", "moveRight"),
    (0, "ArrowUp", "moveUp"),
    (ALT, "ArrowDown", "moveParagraphForward"),
    (ALT, "ArrowLeft", "moveWordLeft"),
    (ALT, "ArrowRight", "moveWordRight"),
    (ALT, "ArrowUp", "moveParagraphBackward"),
    (META, "ArrowDown", "moveToEndOfDocument"),
    (META, "ArrowLeft", "moveToLeftEndOfLine"),
    (META, "ArrowRight", "moveToRightEndOfLine"),
    (META, "ArrowUp", "moveToBeginningOfDocument"),
    (CONTROL, "ArrowLeft", "moveToLeftEndOfLine"),
    (CONTROL, "ArrowRight", "moveToRightEndOfLine"),
    (CONTROL, "KeyA", "moveToBeginningOfParagraph"),
    (CONTROL, "KeyB", "moveBackward"),
    (CONTROL, "KeyE", "moveToEndOfParagraph"),
    (CONTROL, "KeyF", "moveForward"),
    (CONTROL, "KeyN", "moveDown"),
    (CONTROL, "KeyP", "moveUp"),
    (CONTROL | ALT, "KeyB", "moveWordBackward"),
    (CONTROL | ALT, "KeyF", "moveWordForward"),
];

/// Commands that are the same with Shift as without.
const DELETIONS: &[(i64, &str, &str)] = &[
    (0, "Backspace", "deleteBackward"),
    (0, "Delete", "deleteForward"),
    (ALT, "Backspace", "deleteWordBackward"),
    (ALT, "Delete", "deleteWordForward"),
    (META, "Backspace", "deleteToBeginningOfLine"),
    (CONTROL, "Backspace", "deleteBackwardByDecomposingPreviousCharacter"),
    (CONTROL | ALT, "Backspace", "deleteWordBackward"),
];

/// Commands for exactly these modifiers.
const OTHER_COMMANDS: &[(i64, &str, &str)] = &[
    (0, "End", "scrollToEndOfDocument"),
    (0, "Home", "scrollToBeginningOfDocument"),
    (0, "PageDown", "scrollPageForward"),
    (0, "PageUp", "scrollPageBackward"),
    (SHIFT, "End", "moveToEndOfDocumentAndModifySelection"),
    (SHIFT, "Home", "moveToBeginningOfDocumentAndModifySelection"),
    (SHIFT, "PageDown", "movePageDownAndModifySelection"),
    (SHIFT, "PageUp", "movePageUpAndModifySelection"),
    (ALT, "PageDown", "movePageDown"),
    (ALT, "PageUp", "movePageUp"),
    (META, "KeyA", "selectAll"),
    (META, "KeyC", "copy"),
    (META, "KeyV", "paste"),
    (META, "KeyX", "cut"),
    (META, "KeyZ", "undo"),
    (META | SHIFT, "KeyZ", "redo"),
    (CONTROL, "KeyD", "deleteForward"),
    (CONTROL, "KeyH", "deleteBackward"),
    (CONTROL, "KeyK", "deleteToEndOfParagraph"),
    (CONTROL, "KeyT", "transpose"),
    (CONTROL, "KeyY", "yank"),
];

/// Returns the command for the key with this `code` while `modifiers` are held, if there is one.
pub(super) fn command_for(code: &str, modifiers: i64) -> Option<String> {
    let find = |table: &[(i64, &str, &str)], modifiers: i64| {
        let row = table.iter().find(|(held, key, _)| *held == modifiers && *key == code);
        row.map(|(.., command)| (*command).to_owned())
    };
    let suffix = if modifiers & SHIFT == 0 { "" } else { "AndModifySelection" };
    let movement = find(MOVEMENTS, modifiers & !SHIFT).map(|command| command + suffix);
    movement
        .or_else(|| find(DELETIONS, modifiers & !SHIFT))
        .or_else(|| find(OTHER_COMMANDS, modifiers))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Chromium has the same commands on every operating system, so this test can run on any of
    /// them.
    #[tokio::test]
    async fn the_browser_carries_out_the_commands_of_command_chords() -> crate::Result {
        let browser = crate::Browser::launch().setting("engine", "chromium").await?;
        let page = browser.new_page().await?;
        page.set_content("<textarea></textarea>").await?;
        for (chord, expected) in [
            ("Meta+ArrowLeft", "one\n[]two three\nfour"),
            ("Shift+Meta+ArrowRight", "one\ntwo th[ree]\nfour"),
            ("Shift+Meta+ArrowUp", "[one\ntwo th]ree\nfour"),
            ("Meta+ArrowDown", "one\ntwo three\nfour[]"),
            ("Meta+Backspace", "one\n[]ree\nfour"),
            ("Meta+a", "[one\ntwo three\nfour]"),
            ("Shift+Alt+ArrowLeft", "one\ntwo [th]ree\nfour"),
            ("Alt+Backspace", "one\ntwo []ree\nfour"),
            ("Control+e", "one\ntwo three[]\nfour"),
            ("Control+k", "one\ntwo th[]\nfour"),
        ] {
            let reset = r"it => { it.focus(); it.value = 'one\ntwo three\nfour'; it.setSelectionRange(10, 10) }";
            page.locator("textarea").evaluate::<()>(reset).await?;
            let (held, key) = chord.rsplit_once('+').unwrap();
            let bit = |name, bit| if held.contains(name) { bit } else { 0 };
            let modifiers =
                bit("Meta", META) | bit("Shift", SHIFT) | bit("Alt", ALT) | bit("Control", CONTROL);
            let code =
                if key.len() == 1 { format!("Key{}", key.to_uppercase()) } else { key.into() };
            let commands = [command_for(&code, modifiers).unwrap()];
            let event = json!({ "type": "rawKeyDown", "code": code, "commands": commands });
            page.cdp("Input.dispatchKeyEvent", event).await?;
            let selection = "({ value, selectionStart: start, selectionEnd: end }) =>
                `${value.slice(0, start)}[${value.slice(start, end)}]${value.slice(end)}`";
            assert_eq!(
                page.locator("textarea").evaluate::<String>(selection).await?,
                expected,
                "{chord}"
            );
        }
        browser.close().await
    }

    #[test]
    fn a_key_that_types_has_no_command() {
        assert_eq!([0, SHIFT, ALT].map(|held| command_for("KeyA", held)), [None, None, None]);
    }
}
