//! Sends mouse, keyboard and touch events to a page in Chromium, and carries out HTML drags.
//!
//! Normally the operating system carries out such a drag, where no test could steer it. So while a
//! button is held for a drag, the browser is told to report the drag instead of starting it.

mod mac_editing;

use std::sync::Mutex;

use serde_json::{Value, json};
use tokio::sync::watch;

use super::commands::input::{
    self, DispatchDragEventParams, DispatchDragEventType as DragEvent, DispatchKeyEventParams,
    DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType as MouseEvent,
    DispatchTouchEventParams, DispatchTouchEventType, SetInterceptDragsParams, TouchPoint,
};
use super::{PendingReply, Session};
use crate::protocol::interface::{
    DeviceState, InputAction, InputEvent, KeyEvent, MouseButton, ProtocolError, Reply,
    ViewportPoint,
};
use crate::sync::lock;

/// The value of a key event's `location` on the number pad.
const ON_THE_NUMPAD: i64 = 3;

/// The input devices of one page.
pub(super) struct PageInput {
    session: Session,
    is_on_mac: bool,
    /// The data of a drag that the browser has reported, until the drag is taken over.
    reported_drag: watch::Sender<Option<Value>>,
    drag: Mutex<DragState>,
}

#[derive(Default)]
struct DragState {
    /// Whether the browser has been told to report drags.
    is_intercepting: bool,
    /// The data of the drag that is being carried out.
    active: Option<Value>,
}

impl PageInput {
    pub fn new(session: Session, is_on_mac: bool) -> Self {
        Self { session, is_on_mac, reported_drag: watch::Sender::new(None), drag: Mutex::default() }
    }

    /// Handles the event `Input.dragIntercepted`.
    pub fn on_drag_reported(&self, data: Value) {
        self.reported_drag.send_replace(Some(data));
    }

    /// Waits until the browser has reported the drag that the page has begun, and starts to carry
    /// it out.
    pub async fn take_over_drag(&self, state: &DeviceState) -> Result<(), ProtocolError> {
        let mut reports = self.reported_drag.subscribe();
        while self.reported_drag.borrow().is_none() && reports.changed().await.is_ok() {}
        let data = self.reported_drag.send_replace(None).unwrap_or_default();
        self.send_drag_event(DragEvent::DragEnter, &data, state).await?;
        // The drag counts as active only after the browser has replied. A step that is cancelled
        // before then releases the button to clean up, and that must not drop anything.
        lock(&self.drag).active = Some(data);
        Ok(())
    }

    pub fn perform(&self, events: Vec<InputEvent>) -> Reply<()> {
        let mut replies = Vec::new();
        let mut ends_interception = false;
        let drag = &mut *lock(&self.drag);
        for InputEvent { action, state } in events {
            if matches!(action, InputAction::Release { .. } | InputAction::CancelDrag) {
                ends_interception |= std::mem::take(&mut drag.is_intercepting);
            }
            self.send(action, &state, drag, &mut replies);
        }
        let session = self.session.clone();
        Box::pin(async move {
            let mut outcome = Ok(());
            for reply in replies {
                outcome = outcome.and(reply.await.map(drop));
            }
            if ends_interception {
                session.notify(SetInterceptDragsParams::new(false));
            }
            outcome
        })
    }

    /// Sends the commands for one action, and adds their replies to `replies`.
    fn send(
        &self,
        action: InputAction,
        state: &DeviceState,
        drag: &mut DragState,
        replies: &mut Vec<PendingReply>,
    ) {
        let reply = match action {
            InputAction::Key(key) => self.session.call(self.key_event(key, state.modifiers)),
            InputAction::Move => match &drag.active {
                Some(data) => self.send_drag_event(DragEvent::DragOver, data, state),
                None => self.session.call(mouse_event(MouseEvent::MouseMoved, state)),
            },
            InputAction::Press { button, click_count, may_drag } => {
                if may_drag {
                    drag.is_intercepting = true;
                    replies.push(self.session.call(SetInterceptDragsParams::new(true)));
                }
                self.send_button(MouseEvent::MousePressed, button, click_count, state)
            }
            InputAction::Release { button, click_count } => match drag.active.take() {
                Some(data) => self.send_drag_event(DragEvent::Drop, &data, state),
                None => self.send_button(MouseEvent::MouseReleased, button, click_count, state),
            },
            InputAction::CancelDrag => match drag.active.take() {
                Some(data) => self.send_drag_event(DragEvent::DragCancel, &data, state),
                None => return,
            },
            InputAction::Wheel(by) => self.session.call(DispatchMouseEventParams {
                delta_x: Some(by.x),
                delta_y: Some(by.y),
                ..mouse_event(MouseEvent::MouseWheel, state)
            }),
            InputAction::Tap => {
                let finger = [state.position];
                replies.push(self.send_touch(DispatchTouchEventType::TouchStart, &finger, state));
                self.send_touch(DispatchTouchEventType::TouchEnd, &[], state)
            }
            InputAction::TouchStart(fingers) => {
                self.send_touch(DispatchTouchEventType::TouchStart, &fingers, state)
            }
            InputAction::TouchMove(fingers) => {
                self.send_touch(DispatchTouchEventType::TouchMove, &fingers, state)
            }
            InputAction::TouchEnd => self.send_touch(DispatchTouchEventType::TouchEnd, &[], state),
        };
        replies.push(reply);
    }

    fn send_button(
        &self,
        kind: MouseEvent,
        button: MouseButton,
        click_count: u32,
        state: &DeviceState,
    ) -> PendingReply {
        self.session.call(DispatchMouseEventParams {
            button: Some(name_and_bit(button).0),
            click_count: Some(click_count.into()),
            ..mouse_event(kind, state)
        })
    }

    fn send_touch(
        &self,
        kind: DispatchTouchEventType,
        fingers: &[ViewportPoint],
        state: &DeviceState,
    ) -> PendingReply {
        let numbered = |(number, finger): (usize, &ViewportPoint)| TouchPoint {
            id: Some(number as f64),
            ..TouchPoint::new(finger.x, finger.y)
        };
        let fingers = Vec::from_iter(fingers.iter().enumerate().map(numbered));
        // The parameters are built by hand. The generated type for this command leaves out
        // `touchPoints` if that list is empty, but the browser demands the field.
        let params = json!({ "type": kind, "touchPoints": fingers, "modifiers": state.modifiers });
        self.session.call_by_name(DispatchTouchEventParams::IDENTIFIER, params)
    }

    fn send_drag_event(&self, kind: DragEvent, data: &Value, state: &DeviceState) -> PendingReply {
        let (ViewportPoint { x, y }, modifiers) = (state.position, state.modifiers);
        let params = json!({ "type": kind, "x": x, "y": y, "data": data, "modifiers": modifiers });
        self.session.call_by_name(DispatchDragEventParams::IDENTIFIER, params)
    }

    fn key_event(&self, key: KeyEvent, modifiers: i64) -> DispatchKeyEventParams {
        let kind = match (key.is_down, &key.text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
            (true, None) => DispatchKeyEventType::RawKeyDown,
        };
        let needs_command = key.is_down && self.is_on_mac;
        let command = needs_command.then(|| mac_editing::command_for(&key.code, modifiers));
        DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(key.key),
            code: Some(key.code),
            windows_virtual_key_code: Some(key.key_code),
            location: Some(key.location),
            is_keypad: Some(key.location == ON_THE_NUMPAD),
            unmodified_text: key.text.clone(),
            text: key.text,
            auto_repeat: Some(key.is_repeat),
            commands: command.flatten().map(|command| vec![command]),
            ..DispatchKeyEventParams::new(kind)
        }
    }
}

/// The browser does not keep the state of the devices, so every event must carry it.
fn mouse_event(kind: MouseEvent, state: &DeviceState) -> DispatchMouseEventParams {
    DispatchMouseEventParams {
        button: state.buttons.last().map(|button| name_and_bit(*button).0),
        buttons: Some(state.buttons.iter().map(|button| name_and_bit(*button).1).sum()),
        force: Some(if state.buttons.is_empty() { 0.0 } else { 0.5 }),
        modifiers: Some(state.modifiers),
        ..DispatchMouseEventParams::new(kind, state.position.x, state.position.y)
    }
}

/// Returns the button's name in the protocol, and its bit in an event's `buttons`.
fn name_and_bit(button: MouseButton) -> (input::MouseButton, i64) {
    match button {
        MouseButton::Left => (input::MouseButton::Left, 1),
        MouseButton::Right => (input::MouseButton::Right, 2),
        MouseButton::Middle => (input::MouseButton::Middle, 4),
    }
}
