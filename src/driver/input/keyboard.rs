//! Sends real key events and text to whatever has the focus in a page.

use std::time::Duration;

use super::guard::{ActiveInput, require_landed};
use super::keys::Chord;
use super::sending::await_handled;
use super::sent_marker::InputSentMarker;
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::error::ErrorKind;
use crate::injected::calls::input::react_to_key;
use crate::injected::calls::{CallError, ScriptContext};
use crate::protocol::InputEvent;

/// The keyboard of a page.
#[derive(Clone, Copy)]
pub(in crate::driver) struct PageKeyboard<'a>(pub &'a BrowserPage);

impl<'a> PageKeyboard<'a> {
    fn is_browser_on_mac(self) -> bool {
        self.0.context().in_browser().facts().is_on_mac
    }

    /// Records that the keys are pressed (`is_down`) or released, and returns the events to send.
    fn key_events(self, chord: &Chord, is_down: bool) -> Vec<InputEvent> {
        let is_mac = self.is_browser_on_mac();
        self.0.devices().key_events(chord, is_down, is_mac)
    }

    /// Presses (`is_down`) or releases the keys.
    pub async fn set_keys(self, chord: &Chord, is_down: bool) -> Attempt<()> {
        await_handled(self.0.in_browser().perform(self.key_events(chord, is_down))).await
    }

    /// Presses the keys and releases them again.
    pub async fn press(self, chord: &Chord) -> Attempt<()> {
        let mut events = self.key_events(chord, true);
        events.extend(self.key_events(chord, false));
        await_handled(self.0.in_browser().perform(events)).await
    }

    /// Like `press`. With a `delay`, the keys stay down for that long.
    pub async fn press_for(
        self,
        chord: &Chord,
        delay: Option<Duration>,
        input_sent: &InputSentMarker,
    ) -> Attempt<()> {
        let Some(delay) = delay else { return self.press(chord).await };
        self.set_keys(chord, true).await?;
        input_sent.pause(delay).await;
        self.set_keys(chord, false).await
    }

    /// Inserts text at the caret, with no key events. The focus must be in `document`, or in a
    /// frame within it.
    pub async fn insert_text(self, document: &ScriptContext, text: &str) -> Attempt<()> {
        await_handled(self.0.in_browser().insert_text(&document.frame, text)).await
    }

    /// Types `text` one character at a time, and lets the scripts in `document` react before each
    /// further character. Fails if the page leaves `document` before the last character. Each
    /// character takes `delay`.
    ///
    /// If `guarded` is given, Mendwright's scripts in the page check which element the key events
    /// go to, and this function fails unless the first character reaches the intended element.
    /// Later characters are not checked, since a page may pass the focus on, as with a code that is
    /// typed into six boxes.
    pub async fn type_text(
        self,
        document: &ScriptContext,
        text: &str,
        delay: Option<Duration>,
        input_sent: &InputSentMarker,
        mut guarded: Option<ActiveInput<'_>>,
    ) -> Attempt<()> {
        for (index, letter) in text.replace("\r\n", "\n").chars().enumerate() {
            if index > 0 && !self.let_page_react(document).await {
                let reason = format!("the page was left after {index} of the characters");
                return Err(Obstacle::Fatal(ErrorKind::NotActionable, reason));
            }
            input_sent.mark_sent();
            match Chord::typing(letter) {
                Some(chord) => self.press_for(&chord, delay, input_sent).await?,
                None => {
                    self.insert_text(document, &letter.to_string()).await?;
                    input_sent.pause(delay.unwrap_or_default()).await;
                }
            }
            if let Some(input) = guarded.as_mut().filter(|_| index == 0) {
                require_landed(self.0, input.remove_guards().await)?;
            }
        }
        Ok(())
    }

    /// Lets the document's scripts react to the last key. Returns false if the document is no
    /// longer there to take the next key.
    async fn let_page_react(self, document: &ScriptContext) -> bool {
        let reply = self.0.unless_leaving(react_to_key(document)).await;
        !matches!(reply, None | Some(Err(CallError::Protocol(_))))
    }

    /// Presses and releases modifier keys so that exactly `modifiers` are down. With `None`, leaves
    /// the keyboard as it is.
    pub fn hold_only(self, modifiers: Option<&Chord>) -> ChangedModifiers<'a> {
        let mut changed = ChangedModifiers {
            keyboard: self,
            pressed: Chord::default(),
            released: Chord::default(),
        };
        if let Some(wanted) = modifiers {
            let wanted = wanted.on_system(self.is_browser_on_mac());
            let devices = self.0.devices();
            changed.pressed = wanted.without(devices.held_keys().modifiers());
            changed.released = wanted.other_modifiers(devices.held_keys());
        }
        let mut events = self.key_events(&changed.released, false);
        events.extend(self.key_events(&changed.pressed, true));
        drop(self.0.in_browser().perform(events));
        changed
    }
}

/// The modifier keys that were pressed and released for one gesture of the mouse, such as a click.
/// Dropping this value puts them back, so a gesture that is abandoned because it has run out of
/// time leaves none of its keys down.
pub(in crate::driver) struct ChangedModifiers<'a> {
    keyboard: PageKeyboard<'a>,
    pressed: Chord,
    released: Chord,
}

impl ChangedModifiers<'_> {
    /// Returns the events that put the modifier keys back as they were, which the caller must send.
    pub fn restoring_events(&mut self) -> Vec<InputEvent> {
        let mut events = self.keyboard.key_events(&std::mem::take(&mut self.pressed), false);
        events.extend(self.keyboard.key_events(&std::mem::take(&mut self.released), true));
        events
    }
}

impl Drop for ChangedModifiers<'_> {
    fn drop(&mut self) {
        let events = self.restoring_events();
        drop(self.keyboard.0.in_browser().perform(events));
    }
}
