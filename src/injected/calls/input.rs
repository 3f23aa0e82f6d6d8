//! The calls into Mendwright's scripts in the page that prepare for real mouse and keyboard input,
//! and check where the input went.
//!
//! An input is one use of the mouse or the keyboard, such as a click. Before an input is sent, each
//! document is told the input's number, so that it can trace later requests and timers back to that
//! input. A document may also set up a guard: a listener that checks that the input's events reach
//! the intended element, and stops them if they would reach another element.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ElementQuery, PendingCall, ScriptContext};
use crate::protocol::ViewportPoint;

/// The kind of events that a guard checks.
#[derive(Clone, Copy)]
pub(crate) enum GuardedEvents {
    /// A move of the mouse without a press.
    Hover,
    /// A press of a mouse button, or a tap.
    Pointer,
    Keyboard,
}

/// The message to a document that an input is about to be sent.
#[derive(Clone, Copy)]
pub(crate) struct InputStart {
    /// The number of the input. The inputs of a page are counted from 1.
    pub input: u64,
    /// The events to guard, or `None` for no guard.
    pub guarded_events: Option<GuardedEvents>,
    /// Whether the intended element is in this document. A guard in any other document stops all of
    /// the input's events.
    pub is_target: bool,
}

impl InputStart {
    pub(super) fn to_json(self) -> Value {
        let device = self.guarded_events.map(|events| match events {
            GuardedEvents::Hover => "hover",
            GuardedEvents::Pointer => "pointer",
            GuardedEvents::Keyboard => "keyboard",
        });
        json!({ "input": self.input, "device": device, "isTarget": self.is_target })
    }
}

/// What a guard saw of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum InputDelivery {
    /// The input reached the intended element.
    Landed,
    /// The element was replaced between the press and the release.
    Lost,
    /// The element moved away between the press and the release.
    Missed,
    /// The input was about to reach another element, and the guard kept it from the page.
    Blocked,
    /// The guard saw none of the input's events.
    Unseen,
}

/// The options of [`aim_pointer`].
pub(crate) struct AimOptions {
    pub needs_enabled: bool,
    /// The number of animation frames for which the element must not move.
    pub stable_frames: u32,
    /// The point to aim at, from the top left corner of the element's box.
    pub offset: Option<[i32; 2]>,
    /// The point to aim at, from the top left corner of the element's padding. Overrides `offset`.
    pub position: Option<[f64; 2]>,
    /// If set, the call also does the work of [`begin_input`], unless the element is a frame.
    pub start: Option<InputStart>,
}

/// The result of [`aim_pointer`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PointerAim {
    pub point: ViewportPoint,
    /// Whether the element is a frame. The input then goes to the frame's own document, where no
    /// guard knows the intended element.
    pub is_frame: bool,
}

/// Announces an input to a document, and sets up a guard if `start` asks for one.
pub(crate) fn begin_input(context: &ScriptContext, start: InputStart) -> PendingCall<()> {
    context.call("beginInput", start.to_json())
}

/// Removes the guard for the input with this number, and returns what the guard saw. Returns
/// [`InputDelivery::Unseen`] if the document has no such guard.
pub(crate) fn disarm_guard(context: &ScriptContext, input: u64) -> PendingCall<InputDelivery> {
    context.call("disarmGuard", input.into())
}

/// Checks that the element can take pointer input, scrolls it into view, and returns where to
/// point.
pub(crate) fn aim_pointer(element: &ElementQuery, options: AimOptions) -> PendingCall<PointerAim> {
    let options = json!({
        "needsEnabled": options.needs_enabled,
        "stableFrames": options.stable_frames,
        "offset": options.offset,
        "position": options.position,
        "inputNotice": options.start.map(InputStart::to_json),
    });
    element.call("aimPointer", options)
}

/// Checks that the pointer can reach a point within a frame, and returns the point in the
/// coordinates of the document that holds the frame.
pub(crate) fn aim_through_frame(
    frame: &ElementQuery,
    point: ViewportPoint,
    stable_frames: u32,
) -> PendingCall<ViewportPoint> {
    frame.call("aimThroughFrame", json!({ "point": point, "stableFrames": stable_frames }))
}

/// Scrolls the element into view within its document, and returns a point on the element.
pub(crate) fn scroll_into_view(element: &ElementQuery) -> PendingCall<ViewportPoint> {
    element.call("scrollIntoView", json!({}))
}

/// Scrolls a point within a frame into view, and returns the point in the coordinates of the
/// document that holds the frame.
pub(crate) fn scroll_frame_to(
    frame: &ElementQuery,
    point: ViewportPoint,
) -> PendingCall<ViewportPoint> {
    frame.call("scrollFrameTo", json!({ "point": point }))
}

/// Returns whether the control that was just clicked now has the checked state `wanted`.
pub(crate) fn has_become_checked(control: &ElementQuery, wanted: bool) -> PendingCall<bool> {
    control.call("hasBecomeChecked", json!({ "wanted": wanted }))
}

/// Waits for the click that follows a tap, unless the page has cancelled the touch.
pub(crate) fn await_tap_click(context: &ScriptContext) -> PendingCall<()> {
    context.call("awaitTapClick", Value::Null)
}

/// Returns whether the last move of the mouse has begun a native drag in this document.
pub(crate) fn has_begun_drag(context: &ScriptContext) -> PendingCall<bool> {
    context.call("hasBegunDrag", Value::Null)
}

/// Waits until the page's scripts have had a turn to react to the last key.
pub(crate) fn react_to_key(context: &ScriptContext) -> PendingCall<()> {
    context.call("awaitKeyReaction", Value::Null)
}

/// Dispatches a synthetic event of the type `kind` on the element. `init` has the event's
/// properties.
pub(crate) fn dispatch_event(element: &ElementQuery, kind: &str, init: &Value) -> PendingCall<()> {
    element.call("dispatchSyntheticEvent", json!({ "type": kind, "init": init }))
}
