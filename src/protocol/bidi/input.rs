//! Turns the events of a gesture into WebDriver's actions.
//!
//! WebDriver has one list of actions for each device, and carries out the lists side by side, one
//! action of each at a time. So for each event, the devices that have nothing to do get a pause.

use serde_json::{Value, json};

use super::connection::unsupported;
use crate::protocol::interface::{
    InputAction, InputEvent, KeyEvent, MouseButton, ProtocolError, ViewportPoint,
};

/// WebDriver names each key that types no character with a character from Unicode's private use
/// area. This table has those characters, by the key's `code`.
const SPECIAL_KEYS: &[(&str, u32)] = &[
    ("Backspace", 0xE003),
    ("Tab", 0xE004),
    ("Enter", 0xE006),
    ("NumpadEnter", 0xE007),
    ("ShiftLeft", 0xE008),
    ("ControlLeft", 0xE009),
    ("AltLeft", 0xE00A),
    ("Pause", 0xE00B),
    ("Escape", 0xE00C),
    ("PageUp", 0xE00E),
    ("PageDown", 0xE00F),
    ("End", 0xE010),
    ("Home", 0xE011),
    ("ArrowLeft", 0xE012),
    ("ArrowUp", 0xE013),
    ("ArrowRight", 0xE014),
    ("ArrowDown", 0xE015),
    ("Insert", 0xE016),
    ("Delete", 0xE017),
    ("NumpadMultiply", 0xE024),
    ("NumpadAdd", 0xE025),
    ("NumpadSubtract", 0xE027),
    ("NumpadDecimal", 0xE028),
    ("NumpadDivide", 0xE029),
    ("MetaLeft", 0xE03D),
    ("ShiftRight", 0xE050),
    ("ControlRight", 0xE051),
    ("AltRight", 0xE052),
    ("MetaRight", 0xE053),
];

/// The numbered keys: the start of their `code`, and the character that number 0 has or would have.
const NUMBERED_KEYS: [(&str, u32); 2] = [("Numpad", 0xE01A), ("F", 0xE030)];

/// The type of each device. The index of a device here stands for it below.
const DEVICES: [&str; 3] = ["key", "pointer", "wheel"];
const KEYBOARD: usize = 0;
const MOUSE: usize = 1;
const WHEEL: usize = 2;

/// Returns the `actions` of the command that sends these events. `knows_position` says whether
/// Firefox knows where the mouse is, and is updated.
pub(super) fn actions_for(
    events: &[InputEvent],
    knows_position: &mut bool,
) -> Result<Value, ProtocolError> {
    let mut steps = Vec::new();
    let mut presses = 0;
    for InputEvent { action, state } in events {
        let ViewportPoint { x, y } = state.position;
        let is_first_press = matches!(action, InputAction::Press { .. }) && !*knows_position;
        if is_first_press || matches!(action, InputAction::Move) {
            steps.push((MOUSE, json!({ "type": "pointerMove", "x": x, "y": y })));
            *knows_position = true;
        }
        steps.push(match action {
            InputAction::Move => continue,
            InputAction::Key(key) => {
                let kind = if key.is_down { "keyDown" } else { "keyUp" };
                (KEYBOARD, json!({ "type": kind, "value": character_for(key)? }))
            }
            InputAction::Press { button, click_count, .. } => {
                // Firefox counts the clicks of one command itself.
                presses += 1;
                if *click_count != presses {
                    return Err(unsupported("`click_count` for a single press of a button"));
                }
                (MOUSE, json!({ "type": "pointerDown", "button": number_of(*button) }))
            }
            InputAction::Release { button, .. } => {
                (MOUSE, json!({ "type": "pointerUp", "button": number_of(*button) }))
            }
            InputAction::Wheel(by) => {
                let [x, y, right, down] = [x, y, by.x, by.y].map(|pixels| pixels.round() as i64);
                (
                    WHEEL,
                    json!({ "type": "scroll", "x": x, "y": y, "deltaX": right, "deltaY": down }),
                )
            }
            // During a drag, `drag.rs` handles this event. Otherwise there is nothing to cancel.
            InputAction::CancelDrag => continue,
            InputAction::Tap
            | InputAction::TouchStart(_)
            | InputAction::TouchMove(_)
            | InputAction::TouchEnd => return Err(unsupported("a touch screen")),
        });
    }
    let mut sources = Vec::new();
    for (device, kind) in DEVICES.into_iter().enumerate() {
        if steps.iter().any(|(used, _)| *used == device) {
            let own_or_pause = |(used, action): &(usize, Value)| match *used == device {
                true => action.clone(),
                false => json!({ "type": "pause" }),
            };
            let actions: Value = steps.iter().map(own_or_pause).collect();
            sources.push(json!({ "type": kind, "id": kind, "actions": actions }));
        }
    }
    Ok(Value::Array(sources))
}

pub(super) fn release_of_left_button() -> Value {
    let release = json!({ "type": "pointerUp", "button": number_of(MouseButton::Left) });
    json!([{ "type": DEVICES[MOUSE], "id": DEVICES[MOUSE], "actions": [release] }])
}

fn number_of(button: MouseButton) -> u8 {
    match button {
        MouseButton::Left => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    }
}

/// Returns the character by which WebDriver knows a key.
fn character_for(key: &KeyEvent) -> Result<String, ProtocolError> {
    let special = SPECIAL_KEYS.iter().find(|(code, _)| *code == key.code).map(|(_, it)| *it);
    let numbered = || {
        NUMBERED_KEYS.iter().find_map(|(start, zero)| {
            Some(zero + key.code.strip_prefix(start)?.parse::<u32>().ok()?)
        })
    };
    match special.or_else(numbered).and_then(char::from_u32) {
        Some(character) => Ok(character.into()),
        None if key.key.chars().count() == 1 => Ok(key.key.clone()),
        None => Err(unsupported(format!("the key {}", key.key))),
    }
}
