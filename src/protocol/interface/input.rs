//! The events of the mouse, the keyboard and the touch screen that can be sent to a page.

use serde::{Deserialize, Serialize};

/// The bits that say which modifier keys are down.
pub(crate) mod modifiers {
    pub const ALT: i64 = 1;
    pub const CONTROL: i64 = 2;
    pub const META: i64 = 4;
    pub const SHIFT: i64 = 8;
}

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

/// A point in a viewport, in CSS pixels.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct ViewportPoint {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone)]
pub(crate) struct InputEvent {
    pub action: InputAction,
    /// The state of the devices once the action has happened.
    pub state: DeviceState,
}

#[derive(Clone, Default)]
pub(crate) struct DeviceState {
    /// Where the mouse is, or for a tap where the finger touches.
    pub position: ViewportPoint,
    /// The buttons that are down, in the order in which they were pressed.
    pub buttons: Vec<MouseButton>,
    /// The bits of the [`modifiers`] that are down.
    pub modifiers: i64,
}

/// A `click_count` is 2 for the second click of a double click.
#[derive(Clone)]
pub(crate) enum InputAction {
    Key(KeyEvent),
    /// Moves the mouse, together with whatever it is dragging.
    Move,
    /// With `may_drag`, the button stays down for later gestures, which may begin an HTML drag.
    Press {
        button: MouseButton,
        click_count: u32,
        may_drag: bool,
    },
    /// Releases a button, which drops whatever is being dragged.
    Release {
        button: MouseButton,
        click_count: u32,
    },
    /// Ends the HTML drag without a drop.
    CancelDrag,
    /// Turns the wheel by this many pixels to the right and down.
    Wheel(ViewportPoint),
    /// Touches the screen, and lifts the finger again.
    Tap,
    /// Puts fingers on the screen at these points.
    TouchStart(Vec<ViewportPoint>),
    /// Moves the fingers to these points.
    TouchMove(Vec<ViewportPoint>),
    /// Lifts all fingers.
    TouchEnd,
}

/// A key that goes down or comes up. The fields are those of the page's `KeyboardEvent`.
#[derive(Clone)]
pub(crate) struct KeyEvent {
    pub is_down: bool,
    pub key: String,
    pub code: String,
    pub key_code: i64,
    pub location: i64,
    pub is_repeat: bool,
    /// The text that the key types, if it types any with the present modifiers.
    pub text: Option<String>,
}
