//! Translates the entries of Firefox's log: console calls, uncaught exceptions, and the errors that
//! the browser reports itself.

use serde_json::Value;

use crate::protocol::bidi::state::Registry;
use crate::protocol::interface::json::{items_of, text_at};
use crate::protocol::interface::{ConsoleEvent, ConsoleSource, Event, StackFrame};

/// Firefox puts this before a thrown value that is not an `Error`.
const THROWN_VALUE_PREFIX: &str = "uncaught exception: ";

pub(super) fn on_entry(registry: &Registry, entry: &Value) {
    let frame = text_at(entry, "/source/context");
    let Some(page) = registry.page_of(&frame) else { return };
    let stack =
        Vec::from_iter(items_of(&entry["stackTrace"]["callFrames"]).iter().map(StackFrame::read));
    let mut text = text_at(entry, "/text");
    let mut level = text_at(entry, "/level").replace("warn", "warning");
    let source = if entry["type"] == "console" {
        // The panic hook of a Rust app in WebAssembly logs the panic's message and then a stack.
        text.truncate(text.find("\n\nStack:\n").unwrap_or(text.len()));
        if entry["method"] == "log" {
            "log".clone_into(&mut level);
        }
        ConsoleSource::Script
    } else if is_exception(&text, !stack.is_empty()) {
        let rejection = take_rejection(registry, &frame, &text);
        text = text.trim_start_matches(THROWN_VALUE_PREFIX).to_owned();
        rejection.map_or(ConsoleSource::Exception, |id| ConsoleSource::Rejection { id })
    } else {
        ConsoleSource::Browser
    };
    let (thread, frame) = (page.id.clone(), Some(frame));
    let is_repeated_by_browser = false;
    page.emit(Event::Console(ConsoleEvent {
        source,
        level,
        text,
        thread,
        frame,
        stack,
        is_repeated_by_browser,
    }));
}

/// Firefox logs its own errors, such as a blocked script, with the same type as uncaught exceptions.
/// An exception usually has a stack. One without, such as a syntax error, begins with its name.
fn is_exception(text: &str, has_stack: bool) -> bool {
    let is_name =
        |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
    let has_name = text.split_once(": ").is_some_and(|(name, _)| is_name(name));
    (has_stack && !text.starts_with("Content-Security-Policy"))
        || has_name
        || text.starts_with(THROWN_VALUE_PREFIX)
}

/// Returns the id of the rejection that the frame's document has reported for this log entry.
fn take_rejection(registry: &Registry, frame: &str, text: &str) -> Option<String> {
    let is_for_entry = |(_, message): &mut (String, String)| match message.as_str() {
        "" => text.starts_with(THROWN_VALUE_PREFIX) || text.trim_end().ends_with(':'),
        message => text.trim_end().ends_with(message.trim_end()),
    };
    let mut id = None;
    registry.update_frame(frame, &mut |it| {
        id = it.rejections.extract_if(.., is_for_entry).next().map(|(id, _)| id);
    });
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_told_from_the_browsers_own_errors() {
        for text in ["SyntaxError: missing }", "Custom: no", "uncaught exception: 1"] {
            assert!(is_exception(text, false), "{text}");
        }
        assert!(is_exception("anything", true));
        assert!(!is_exception("Content-Security-Policy: The page’s settings blocked", true));
        for text in ["Cross-Origin Request Blocked: The Same", "downloadable font: failed"] {
            assert!(!is_exception(text, false), "{text}");
        }
    }
}
