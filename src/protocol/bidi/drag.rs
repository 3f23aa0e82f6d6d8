//! Carries out an HTML drag that the page has begun, which Firefox would never complete. The
//! script `js/drag.js` fires the drag's events, in whichever frame is under the mouse.

use std::sync::atomic::Ordering::SeqCst;

use serde_json::{Value, json};

use super::input::release_of_left_button;
use super::realm::local_value;
use super::state::{BidiPage, HtmlDrag};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    DeviceState, ProtocolError, ViewportPoint, function_source, modifiers,
};
use crate::sync::lock;

const DRAG_SCRIPT: &str = include_str!("js/drag.js");

/// Reads what is being dragged from the frame in which the drag has begun, and starts to follow it.
pub(super) async fn take_over(page: &BidiPage, state: &DeviceState) -> Result<(), ProtocolError> {
    let mut frames = Vec::new();
    for (id, frame) in &*lock(&page.registry.frames) {
        frames.extend((frame.page.id == page.id).then(|| id.clone()));
    }
    for frame in frames {
        let read = run_step(page, &frame, json!({ "name": "read" })).await?;
        if let Ok(data) = serde_json::from_str(&text_at(&read, "/value")) {
            let over = (page.id.clone(), state.position);
            *lock(&page.drag) = Some(HtmlDrag { data, source_frame: frame, over });
            return move_to(page, state).await;
        }
    }
    Err(ProtocolError::DocumentGone("the dragged element's document has gone".to_owned()))
}

pub(super) async fn move_to(page: &BidiPage, state: &DeviceState) -> Result<(), ProtocolError> {
    let Some(mut drag) = lock(&page.drag).clone() else { return Ok(()) };
    run_step(page, &drag.source_frame, step("drag", &drag, state, state.position)).await?;
    let (mut frame, mut point) = (page.id.clone(), state.position);
    loop {
        let found = run_step(page, &frame, step("over", &drag, state, point)).await?;
        let Some(child) = found["value"][0]["value"]["context"].as_str() else { break };
        let number = |index: usize| found["value"][index]["value"].as_f64().unwrap_or_default();
        (frame, point) = (child.to_owned(), ViewportPoint { x: number(1), y: number(2) });
    }
    let (earlier_frame, earlier_point) = std::mem::replace(&mut drag.over, (frame, point));
    if earlier_frame != drag.over.0 {
        run_step(page, &earlier_frame, step("leave", &drag, state, earlier_point)).await?;
    }
    *lock(&page.drag) = Some(drag);
    Ok(())
}

/// Ends the drag. With `drops`, drops its data if the element under the mouse accepts that.
pub(super) async fn end(
    page: &BidiPage,
    state: &DeviceState,
    drops: bool,
) -> Result<(), ProtocolError> {
    let Some(drag) = lock(&page.drag).take() else { return Ok(()) };
    // Firefox has not been sent the mouse's moves during the drag.
    page.knows_mouse_position.store(false, SeqCst);
    // Firefox still counts the button as held. Releasing it now fires no event in the page.
    page.call("input.performActions", json!({ "actions": release_of_left_button() })).await?;
    let (frame, point) = &drag.over;
    let last = step(if drops { "drop" } else { "leave" }, &drag, state, *point);
    let effect = run_step(page, frame, last).await?;
    let mut ending = step("end", &drag, state, state.position);
    ending["effect"] = effect["value"].as_str().unwrap_or("none").into();
    run_step(page, &drag.source_frame, ending).await.map(drop)
}

/// Returns the argument of the script. `point` is where the mouse is in the frame that runs it.
fn step(name: &str, drag: &HtmlDrag, state: &DeviceState, point: ViewportPoint) -> Value {
    let is_down = |modifier| state.modifiers & modifier != 0;
    let mouse = json!({
        "clientX": point.x,
        "clientY": point.y,
        "screenX": state.position.x,
        "screenY": state.position.y,
        "altKey": is_down(modifiers::ALT),
        "ctrlKey": is_down(modifiers::CONTROL),
        "metaKey": is_down(modifiers::META),
        "shiftKey": is_down(modifiers::SHIFT),
    });
    json!({ "name": name, "data": drag.data, "mouse": mouse })
}

/// Runs the script, and returns the protocol's description of its value. A frame that has gone
/// gives null, since the drag goes on without it.
async fn run_step(page: &BidiPage, frame: &str, step: Value) -> Result<Value, ProtocolError> {
    let realm = page.current_realm(frame, true);
    match realm.call_function(function_source(DRAG_SCRIPT), vec![local_value(step)]).await {
        Err(ProtocolError::DocumentGone(_)) => Ok(Value::Null),
        other => other,
    }
}
