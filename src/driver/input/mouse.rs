//! Sends real mouse and touch events to a page, and carries out native drags in place of the
//! operating system. A native drag uses HTML drag and drop, as dragging a `draggable` element does.
//!
//! The methods whose names begin with `send` do not wait for the browser's answer, so a caller can
//! send several events with no gap in which the page could change.

use serde_json::{Value, json};

use super::devices::MouseButton;
use crate::driver::{Attempt, BrowserPage};
use crate::injected::calls::input::{ViewportPoint, has_begun_drag};
use crate::protocol::cdp::PendingReply;
use crate::protocol::cdp::commands::input::{
    DispatchDragEventParams, DispatchDragEventType as DragEvent, DispatchMouseEventParams,
    DispatchMouseEventType as MouseEvent, DispatchTouchEventParams, DispatchTouchEventType,
    SetInterceptDragsParams, TouchPoint,
};
use crate::sync::join_all;

/// The mouse and the touch screen of a page.
#[derive(Clone, Copy)]
pub(in crate::driver) struct PageMouse<'a>(pub &'a BrowserPage);

impl PageMouse<'_> {
    fn event(self, kind: MouseEvent) -> DispatchMouseEventParams {
        self.0.devices().mouse_event(kind)
    }

    pub fn send_move(self, to: ViewportPoint) -> PendingReply {
        self.0.devices().set_position(to);
        self.0.session().call(self.event(MouseEvent::MouseMoved))
    }

    /// Presses (`is_down`) or releases a button. `click_count` is 2 for the second click of a
    /// double click.
    fn send_button(self, button: MouseButton, is_down: bool, click_count: u32) -> PendingReply {
        self.0.devices().set_button(button, is_down);
        self.0.session().call(DispatchMouseEventParams {
            button: Some(button.protocol_name()),
            click_count: Some(click_count.into()),
            ..self.event(if is_down { MouseEvent::MousePressed } else { MouseEvent::MouseReleased })
        })
    }

    /// Presses and releases a button as many times as `clicks` says.
    pub fn send_clicks(self, button: MouseButton, clicks: u32) -> Vec<PendingReply> {
        let mut answers = Vec::new();
        for click_count in 1..=clicks {
            answers.push(self.send_button(button, true, click_count));
            answers.push(self.send_button(button, false, click_count));
        }
        answers
    }

    /// Presses a button and keeps it down. Until [`Self::release`], the browser reports any native
    /// drag to Mendwright instead of carrying it out.
    pub fn send_press(self, button: MouseButton, click_count: u32) -> Vec<PendingReply> {
        vec![self.send_intercept_drags(true), self.send_button(button, true, click_count)]
    }

    /// Turns the wheel at the mouse's position, by this many pixels to the right and down.
    pub fn send_wheel(self, by: ViewportPoint) -> PendingReply {
        self.0.session().call(DispatchMouseEventParams {
            delta_x: Some(by.x),
            delta_y: Some(by.y),
            ..self.event(MouseEvent::MouseWheel)
        })
    }

    /// Touches the screen at a point, and lifts the finger again.
    pub fn send_tap(self, ViewportPoint { x, y }: ViewportPoint) -> Vec<PendingReply> {
        let modifiers = self.0.devices().held_keys().modifiers();
        let send = |kind: DispatchTouchEventType, points: &[TouchPoint]| {
            // The parameters are built by hand. The generated type for this command leaves out
            // `touchPoints` if that list is empty, but the browser demands the field.
            let params = json!({ "type": kind, "touchPoints": points, "modifiers": modifiers });
            self.0.session().call_by_name(DispatchTouchEventParams::IDENTIFIER, params)
        };
        vec![
            send(DispatchTouchEventType::TouchStart, &[TouchPoint::new(x, y)]),
            send(DispatchTouchEventType::TouchEnd, &[]),
        ]
    }

    fn send_intercept_drags(self, is_on: bool) -> PendingReply {
        self.0.session().call(SetInterceptDragsParams::new(is_on))
    }

    fn send_drag_event(self, kind: DragEvent, data: &Value) -> PendingReply {
        let ViewportPoint { x, y } = self.0.devices().position();
        let modifiers = self.0.devices().held_keys().modifiers();
        let params = json!({ "type": kind, "x": x, "y": y, "data": data, "modifiers": modifiers });
        self.0.session().call_by_name(DispatchDragEventParams::IDENTIFIER, params)
    }

    /// Moves the mouse in a straight line of `steps` moves, together with whatever it is dragging.
    pub async fn move_to(self, to: ViewportPoint, steps: u32) -> Attempt<()> {
        let from = self.0.devices().position();
        for step in 1..=steps {
            let along =
                |from: f64, to: f64| from + (to - from) * f64::from(step) / f64::from(steps);
            let point = ViewportPoint { x: along(from.x, to.x), y: along(from.y, to.y) };
            let active_drag = self.0.devices().active_drag().cloned();
            match active_drag {
                Some(data) => {
                    self.0.devices().set_position(point);
                    self.send_drag_event(DragEvent::DragOver, &data).await?;
                }
                None => {
                    self.send_move(point).await?;
                    self.take_over_new_drag().await?;
                }
            }
        }
        Ok(())
    }

    /// If the last move has begun a native drag, waits for the drag's data and starts to carry the
    /// drag out.
    async fn take_over_new_drag(self) -> Attempt<()> {
        if !self.0.devices().is_left_button_down() {
            return Ok(());
        }
        let documents = self.0.responsive_contexts();
        let answers = join_all(documents.iter().map(has_begun_drag)).await;
        if answers.iter().any(|answer| matches!(answer, Ok(true))) {
            self.0.changes().until(|| self.0.devices().has_intercepted_drag()).await;
            let data = self.0.devices().begin_drag();
            self.send_drag_event(DragEvent::DragEnter, &data).await?;
        }
        Ok(())
    }

    /// Releases a button, or drops what is being dragged.
    pub async fn release(self, button: MouseButton, click_count: u32) {
        self.end_press(button, DragEvent::Drop, click_count).await;
    }

    /// Cancels the native drag, as the Escape key does. If there is none, releases the left button.
    pub async fn cancel_drag(self) {
        self.end_press(MouseButton::Left, DragEvent::DragCancel, 1).await;
    }

    /// Ends any drag so that nothing is dropped and nothing is clicked. Without a native drag, that
    /// means releasing the button outside the page.
    pub async fn abandon_drag(self) {
        let has_native_drag = self.0.devices().active_drag().is_some();
        if !has_native_drag {
            let _ = self.send_move(ViewportPoint { x: -1.0, y: -1.0 }).await;
        }
        self.cancel_drag().await;
    }

    /// Ends a native drag with the event `drag_ending`, or releases the button if there is no such
    /// drag.
    async fn end_press(self, button: MouseButton, drag_ending: DragEvent, click_count: u32) {
        let ended_drag = self.0.devices().end_drag();
        let answer = match ended_drag {
            Some(data) => self.send_drag_event(drag_ending, &data),
            None => self.send_button(button, false, click_count),
        };
        let _ = answer.await;
        drop(self.send_intercept_drags(false));
        self.0.tracker().settling.expect_frame();
    }
}
