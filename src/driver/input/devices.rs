//! The state of a page's mouse and keyboard: where the mouse is, which buttons and keys are down,
//! and what is being dragged. The browser does not keep this state, so every event must carry it.

use serde_json::Value;

use super::keys::{Chord, HeldKeys};
use crate::injected::calls::input::ViewportPoint;
use crate::protocol::cdp::commands::input::{
    self, DispatchKeyEventParams, DispatchMouseEventParams, DispatchMouseEventType,
};

/// A button of the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MouseButton {
    /// The main button.
    #[default]
    Left,
    /// The button that opens a context menu.
    Right,
    /// The wheel, pressed as a button.
    Middle,
}

impl MouseButton {
    pub(super) fn protocol_name(self) -> input::MouseButton {
        match self {
            Self::Left => input::MouseButton::Left,
            Self::Right => input::MouseButton::Right,
            Self::Middle => input::MouseButton::Middle,
        }
    }

    /// Returns the button's bit in an event's `buttons`.
    fn bit(self) -> i64 {
        match self {
            Self::Left => 1,
            Self::Right => 2,
            Self::Middle => 4,
        }
    }
}

#[derive(Default)]
pub(in crate::driver) struct InputDevices {
    keys: HeldKeys,
    position: ViewportPoint,
    /// The buttons that are down, in the order in which they were pressed.
    buttons: Vec<MouseButton>,
    /// The data of a native (HTML drag-and-drop) drag that the browser has just handed to
    /// Mendwright. Normally the operating system would carry out such a drag, where no test could
    /// steer it.
    intercepted_drag: Option<Value>,
    /// The data of the native drag that Mendwright is carrying out.
    active_drag: Option<Value>,
}

impl InputDevices {
    pub(super) fn held_keys(&self) -> &HeldKeys {
        &self.keys
    }

    /// Returns the events for pressing (`is_down`) or releasing the keys, and records which keys
    /// are down afterwards.
    pub(super) fn key_events(
        &mut self,
        chord: &Chord,
        is_down: bool,
        is_mac: bool,
    ) -> Vec<DispatchKeyEventParams> {
        chord.events(is_down, &mut self.keys, is_mac)
    }

    /// Returns a mouse event with the present position, buttons and modifier keys.
    pub(super) fn mouse_event(&self, kind: DispatchMouseEventType) -> DispatchMouseEventParams {
        DispatchMouseEventParams {
            button: self.buttons.last().map(|button| button.protocol_name()),
            buttons: Some(self.buttons.iter().map(|button| button.bit()).sum()),
            force: Some(if self.buttons.is_empty() { 0.0 } else { 0.5 }),
            modifiers: Some(self.keys.modifiers()),
            ..DispatchMouseEventParams::new(kind, self.position.x, self.position.y)
        }
    }

    pub fn position(&self) -> ViewportPoint {
        self.position
    }

    pub(super) fn set_position(&mut self, position: ViewportPoint) {
        self.position = position;
    }

    pub fn is_left_button_down(&self) -> bool {
        self.buttons.contains(&MouseButton::Left)
    }

    pub(super) fn set_button(&mut self, button: MouseButton, is_down: bool) {
        self.buttons.retain(|held| *held != button);
        if is_down {
            self.buttons.push(button);
        }
    }

    pub fn set_intercepted_drag(&mut self, data: Value) {
        self.intercepted_drag = Some(data);
    }

    pub(super) fn has_intercepted_drag(&self) -> bool {
        self.intercepted_drag.is_some()
    }

    /// Makes the intercepted drag the active drag, and returns its data.
    pub(super) fn begin_drag(&mut self) -> Value {
        let data = self.intercepted_drag.take().unwrap_or_default();
        self.active_drag.insert(data).clone()
    }

    pub(super) fn active_drag(&self) -> Option<&Value> {
        self.active_drag.as_ref()
    }

    /// Ends the active drag, which releases all buttons, and returns its data. Returns `None`, and
    /// does nothing, if there is no drag.
    pub(super) fn end_drag(&mut self) -> Option<Value> {
        let data = self.active_drag.take()?;
        self.buttons.clear();
        Some(data)
    }

    /// Returns whether pressing these keys would cancel a drag. When a person drags, the operating
    /// system takes the keys, and ends the drag on Escape. Mendwright carries out the drag itself,
    /// and so must imitate that.
    pub fn is_drag_cancelled_by(&self, chord: &Chord) -> bool {
        chord.ends_in_escape() && self.active_drag.is_some()
    }
}
