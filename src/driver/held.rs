//! The mouse and the keyboard themselves: where they are, and what they hold down.

use futures_util::future::{Either, join_all, select};
use serde_json::{Value, json};

use super::keys::HeldKeys;
use super::pointer::Point;
use super::{Attempt, Chord, Progress, Tab};
use crate::protocol::cdp::Answer;
use crate::protocol::cdp::commands::input::{
    self, DispatchDragEventParams, DispatchDragEventType as Drag, DispatchMouseEventParams,
    DispatchMouseEventType as Mouse, InsertTextParams,
};

/// A button of the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MouseButton {
    /// The main one.
    #[default]
    Left,
    /// The one that opens a context menu.
    Right,
    /// The wheel.
    Middle,
}

impl MouseButton {
    fn protocol(self) -> (input::MouseButton, i64) {
        match self {
            Self::Left => (input::MouseButton::Left, 1),
            Self::Right => (input::MouseButton::Right, 2),
            Self::Middle => (input::MouseButton::Middle, 4),
        }
    }
}

#[derive(Default)]
pub(super) struct Held {
    pub keys: HeldKeys,
    at: Point,
    buttons: Vec<MouseButton>,
    /// What the browser was about to hand to the system's drag and drop, which we cannot steer.
    pub intercepted: Option<Value>,
    dragged: Option<Value>,
}

/// Input that goes wherever the mouse or the focus is.
#[derive(Clone)]
pub(crate) enum Stroke {
    Press(Chord),
    Down(Chord),
    Up(Chord),
    Type(String),
    Insert(String),
    Move(Point),
    Click(Point, u32),
    ButtonDown,
    ButtonUp,
    Wheel(Point),
}

impl Tab {
    pub async fn strike(
        &self,
        stroke: &Stroke,
        handling: &super::Handling,
        progress: &Progress,
    ) -> Attempt<()> {
        let world = self.main_world()?;
        let _input = self.begin_input(&world).await?;
        progress.advance();
        let button = handling.button;
        let click_count = handling.click_count.unwrap_or(1);
        let sent = match stroke {
            Stroke::Press(chord) | Stroke::Down(chord) if self.is_drag_cancelled_by(chord) => {
                return self.cancel_drag().await;
            }
            Stroke::Press(chord) => [true, false]
                .into_iter()
                .flat_map(|is_down| self.send_keys(chord, is_down))
                .collect(),
            Stroke::Down(chord) => self.send_keys(chord, true),
            Stroke::Up(chord) => self.send_keys(chord, false),
            Stroke::Type(text) => return self.type_letters(&world, text, progress, None).await,
            Stroke::Insert(text) => vec![self.session.call(InsertTextParams::new(text))],
            Stroke::Move(to) => return self.glide(*to, handling.steps.unwrap_or(1)).await,
            Stroke::Click(at, count) => {
                let mut sent = vec![self.send_move(*at)];
                sent.extend(self.send_clicks(button, handling.click_count.unwrap_or(*count)));
                sent
            }
            Stroke::ButtonDown => {
                vec![self.watch_for_drags(true), self.send_button(button, true, click_count)]
            }
            Stroke::ButtonUp => return self.release(button, click_count).await,
            Stroke::Wheel(by) => {
                let wheel = DispatchMouseEventParams {
                    delta_x: Some(by.x),
                    delta_y: Some(by.y),
                    ..self.mouse_event(Mouse::MouseWheel)
                };
                self.session.call(wheel).await?;
                // The page scrolls in the frame after.
                self.next_frame().await?;
                return self.next_frame().await;
            }
        };
        join_all(sent).await;
        Ok(())
    }

    /// Whether the browser runs on macOS. A remote one may be on another system than the test.
    pub(super) fn is_browser_on_mac(&self) -> bool {
        match self.group().settings.remote {
            Some(_) => self.group().grounds.user_agent.contains("Macintosh"),
            None => cfg!(target_os = "macos"),
        }
    }

    pub(super) fn send_keys(&self, chord: &Chord, is_down: bool) -> Vec<Answer> {
        let is_mac = self.is_browser_on_mac();
        let events = chord.events(is_down, &mut self.state().held.keys, is_mac);
        events.into_iter().map(|event| self.session.call(event)).collect()
    }

    fn mouse_event(&self, kind: Mouse) -> DispatchMouseEventParams {
        let held = &self.state().held;
        DispatchMouseEventParams {
            button: held.buttons.last().map(|button| button.protocol().0),
            buttons: Some(held.buttons.iter().map(|button| button.protocol().1).sum()),
            force: Some(if held.buttons.is_empty() { 0.0 } else { 0.5 }),
            modifiers: Some(held.keys.modifiers),
            ..DispatchMouseEventParams::new(kind, held.at.x, held.at.y)
        }
    }

    pub(super) fn send_move(&self, to: Point) -> Answer {
        self.state().held.at = to;
        self.session.call(self.mouse_event(Mouse::MouseMoved))
    }

    pub(super) fn send_button(&self, button: MouseButton, is_down: bool, count: u32) -> Answer {
        {
            let buttons = &mut self.state().held.buttons;
            buttons.retain(|held| *held != button);
            buttons.extend(is_down.then_some(button));
        }
        self.session.call(DispatchMouseEventParams {
            button: Some(button.protocol().0),
            click_count: Some(count.into()),
            ..self.mouse_event(if is_down { Mouse::MousePressed } else { Mouse::MouseReleased })
        })
    }

    pub(super) fn send_clicks(&self, button: MouseButton, clicks: u32) -> Vec<Answer> {
        let mut sent = Vec::new();
        for count in 1..=clicks {
            sent.extend([true, false].map(|is_down| self.send_button(button, is_down, count)));
        }
        sent
    }

    pub(super) fn mouse_position(&self) -> Point {
        self.state().held.at
    }

    pub(super) fn is_holding_left(&self) -> bool {
        self.state().held.buttons.contains(&MouseButton::Left)
    }

    pub(super) fn watch_for_drags(&self, is_on: bool) -> Answer {
        self.session.call(input::SetInterceptDragsParams::new(is_on))
    }

    fn send_drag(&self, kind: Drag, data: &Value) -> Answer {
        let (Point { x, y }, modifiers) = {
            let held = &self.state().held;
            (held.at, held.keys.modifiers)
        };
        let params = json!({ "type": kind, "x": x, "y": y, "data": data, "modifiers": modifiers });
        self.session.call_by_name(DispatchDragEventParams::IDENTIFIER, params)
    }

    /// Moves the mouse in a straight line, with whatever it is dragging.
    pub(super) async fn glide(&self, to: Point, steps: u32) -> Attempt<()> {
        let from = self.state().held.at;
        for step in 1..=steps {
            let along =
                |from: f64, to: f64| from + (to - from) * f64::from(step) / f64::from(steps);
            let point = Point { x: along(from.x, to.x), y: along(from.y, to.y) };
            let dragged = self.state().held.dragged.clone();
            match dragged {
                Some(data) => {
                    self.state().held.at = point;
                    self.send_drag(Drag::DragOver, &data).await?;
                }
                None => {
                    self.send_move(point).await?;
                    self.take_up_drag().await?;
                }
            }
        }
        Ok(())
    }

    /// If the last move has begun a drag, plays the part of the system in it.
    async fn take_up_drag(&self) -> Attempt<()> {
        if !self.is_holding_left() {
            return Ok(());
        }
        let worlds = self.answering_worlds();
        let asked = worlds.iter().map(|world| world.call::<bool>("hasBegunDrag", Value::Null));
        if join_all(asked).await.iter().any(|answer| matches!(answer, Ok(true))) {
            self.until(|| self.state().held.intercepted.is_some()).await;
            let data = self.state().held.intercepted.take().unwrap_or_default();
            self.state().held.dragged = Some(data.clone());
            self.send_drag(Drag::DragEnter, &data).await?;
        }
        Ok(())
    }

    /// During a native drag the system takes the keys, and Escape ends the drag.
    pub(super) fn is_drag_cancelled_by(&self, chord: &Chord) -> bool {
        chord.ends_in_escape() && self.state().held.dragged.is_some()
    }

    async fn cancel_drag(&self) -> Attempt<()> {
        self.let_go(MouseButton::Left, Drag::DragCancel, 1).await;
        Ok(())
    }

    pub(super) async fn release(&self, button: MouseButton, click_count: u32) -> Attempt<()> {
        self.let_go(button, Drag::Drop, click_count).await;
        Ok(())
    }

    /// Lets go outside the page, so that nothing is dropped and nothing is clicked.
    pub async fn abandon_drag(&self) {
        if self.state().held.dragged.is_none() {
            let _ = self.send_move(Point { x: -1.0, y: -1.0 }).await;
        }
        self.let_go(MouseButton::Left, Drag::DragCancel, 1).await;
    }

    async fn let_go(&self, button: MouseButton, ending: Drag, click_count: u32) {
        let dragged = self.state().held.dragged.take();
        let sent = match dragged {
            Some(data) => {
                self.state().held.buttons.clear();
                self.send_drag(ending, &data)
            }
            None => self.send_button(button, false, click_count),
        };
        let _ = sent.await;
        drop(self.watch_for_drags(false));
        self.state().needs_frame = true;
    }

    /// A page that is being left answers no call. `None` then.
    pub(super) async fn unless_leaving<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        let is_left = std::pin::pin!(self.until(|| self.is_leaving()));
        match select(std::pin::pin!(call), is_left).await {
            Either::Left((reply, _)) => Some(reply),
            Either::Right(_) => None,
        }
    }
}
