//! The state of a page's mouse and keyboard: where the mouse is, which buttons and keys are down,
//! and whether something is being dragged. Every event that is sent to the browser carries it.

use super::keys::{Chord, HeldKeys};
use crate::protocol::{DeviceState, InputAction, InputEvent, MouseButton, ViewportPoint};

#[derive(Default)]
pub(in crate::driver) struct InputDevices {
    keys: HeldKeys,
    position: ViewportPoint,
    /// The buttons that are down, in the order in which they were pressed.
    buttons: Vec<MouseButton>,
    /// Whether the mouse is carrying out an HTML drag, as of a `draggable` element.
    is_dragging: bool,
    /// Where the mouse or a finger has last gone, until the trace takes note of that.
    pub last_point: Option<ViewportPoint>,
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
    ) -> Vec<InputEvent> {
        let mut events = Vec::new();
        for (key, modifiers) in chord.events(is_down, &mut self.keys, is_mac) {
            let mut event = self.event(InputAction::Key(key));
            event.state.modifiers = modifiers;
            events.push(event);
        }
        events
    }

    /// Returns an event with the present position, buttons and modifier keys.
    pub(super) fn event(&self, action: InputAction) -> InputEvent {
        let (buttons, modifiers) = (self.buttons.clone(), self.keys.modifiers());
        InputEvent { action, state: DeviceState { position: self.position, buttons, modifiers } }
    }

    /// Like `event`, for an action at `position` that leaves the mouse where it is.
    pub(super) fn event_at(&self, action: InputAction, position: ViewportPoint) -> InputEvent {
        let mut event = self.event(action);
        event.state.position = position;
        event
    }

    /// Records a move of the mouse, and returns its event.
    pub(super) fn move_to(&mut self, position: ViewportPoint) -> InputEvent {
        self.position = position;
        self.last_point = Some(position);
        self.event(InputAction::Move)
    }

    /// Records the press of a button, and returns its event.
    pub(super) fn press(
        &mut self,
        button: MouseButton,
        click_count: u32,
        may_drag: bool,
    ) -> InputEvent {
        self.buttons.retain(|held| *held != button);
        self.buttons.push(button);
        self.last_point = Some(self.position);
        self.event(InputAction::Press { button, click_count, may_drag })
    }

    /// Records the release of a button, and returns its event. That ends any drag, and the end of a
    /// drag releases all buttons.
    pub(super) fn release(&mut self, button: MouseButton, click_count: u32) -> InputEvent {
        let was_dragging = std::mem::take(&mut self.is_dragging);
        self.buttons.retain(|held| *held != button && !was_dragging);
        self.event(InputAction::Release { button, click_count })
    }

    /// Returns the event that cancels the drag or, if there is none, releases the left button.
    pub(super) fn cancel_drag(&mut self) -> InputEvent {
        let was_dragging = self.is_dragging;
        let release = self.release(MouseButton::Left, 1);
        if was_dragging { self.event(InputAction::CancelDrag) } else { release }
    }

    pub(super) fn begin_drag(&mut self) {
        self.is_dragging = true;
    }

    pub(super) fn is_dragging(&self) -> bool {
        self.is_dragging
    }

    pub fn position(&self) -> ViewportPoint {
        self.position
    }

    pub fn is_left_button_down(&self) -> bool {
        self.buttons.contains(&MouseButton::Left)
    }

    /// Returns whether pressing these keys would cancel a drag. When a person drags, the operating
    /// system takes the keys, and ends the drag on Escape. Mendwright carries out the drag itself,
    /// and so must imitate that.
    pub fn is_drag_cancelled_by(&self, chord: &Chord) -> bool {
        chord.ends_in_escape() && self.is_dragging
    }
}
