//! Sends real mouse and touch events to a page, and notices when they begin an HTML drag, as on a
//! `draggable` element.

use std::time::Duration;

use super::sending::await_handled;
use super::sent_marker::InputSentMarker;
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::injected::calls::input::has_begun_drag;
use crate::protocol::{InputAction, InputEvent, MouseButton, ProtocolError, ViewportPoint};
use crate::sync::join_all;

const OUTSIDE_THE_PAGE: ViewportPoint = ViewportPoint { x: -1.0, y: -1.0 };

/// In how many moves a finger reaches the end of a swipe or a pinch, unless the test says
/// otherwise.
pub(in crate::driver) const FINGER_STEPS: u32 = 10;

/// Where a finger touches the screen, and where it leaves the screen again.
pub(in crate::driver) type FingerLine = [ViewportPoint; 2];

/// Returns the point that lies `share` of the way from one point to another.
fn point_along(from: ViewportPoint, to: ViewportPoint, share: f64) -> ViewportPoint {
    ViewportPoint { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share }
}

pub(in crate::driver) fn require_touch_screen(page: &BrowserPage) -> Attempt<()> {
    page.settings().profile.has_touch.then_some(()).ok_or_else(|| {
        Obstacle::mistake(
            "the page has no touch screen; set `has_touch = true`, or a `device` such as \"Pixel 7\"",
        )
    })
}

/// The mouse and the touch screen of a page.
///
/// The methods that return events only record them in the state of the devices. The caller gathers
/// the events of a gesture, and sends them together, with no gap in which the page could change.
#[derive(Clone, Copy)]
pub(in crate::driver) struct PageMouse<'a>(pub &'a BrowserPage);

impl PageMouse<'_> {
    pub fn move_event(self, to: ViewportPoint) -> InputEvent {
        self.0.devices().move_to(to)
    }

    /// Returns the events that press and release a button as many times as `clicks` says.
    pub fn click_events(self, button: MouseButton, clicks: u32) -> Vec<InputEvent> {
        let mut devices = self.0.devices();
        let mut events = Vec::new();
        for click_count in 1..=clicks {
            events.push(devices.press(button, click_count, false));
            events.push(devices.release(button, click_count));
        }
        events
    }

    /// Clicks where the mouse is, and keeps the button down for `delay` in each click.
    /// `after_first_press` runs once the page has had the first press. If that fails, the button is
    /// released where it clicks nothing.
    pub async fn click_slowly(
        self,
        button: MouseButton,
        clicks: u32,
        delay: Duration,
        input_sent: &InputSentMarker,
        after_first_press: impl Future<Output = Attempt<()>>,
    ) -> Attempt<()> {
        if clicks > 1 && !self.0.context().in_browser().facts().can_set_click_count {
            let feature = "a `delay` in a double click".to_owned();
            let engine = self.0.settings().engine();
            return Err(ProtocolError::Unsupported { feature, engine }.into());
        }
        let mut after_first_press = Some(after_first_press);
        for click_count in 1..=clicks {
            let press = self.0.devices().press(button, click_count, false);
            self.perform(vec![press]).await?;
            if let Some(check) = after_first_press.take()
                && let Err(obstacle) = check.await
            {
                let _ = self.perform(vec![self.move_event(OUTSIDE_THE_PAGE)]).await;
                return self.release(button, click_count).await.and(Err(obstacle));
            }
            input_sent.pause(delay).await;
            self.release(button, click_count).await?;
        }
        Ok(())
    }

    /// Puts a finger down at the start of each line. Returns the event that does so.
    pub fn touch_event(self, lines: &[FingerLine]) -> InputEvent {
        let starts = lines.iter().map(|[start, _]| *start).collect();
        self.0.devices().event(InputAction::TouchStart(starts))
    }

    /// Moves the fingers that `touch_event` has put down to the ends of their lines, in `steps`
    /// moves, and lifts them.
    pub async fn move_fingers(
        self,
        lines: &[FingerLine],
        steps: u32,
        input_sent: &InputSentMarker,
    ) -> Attempt<()> {
        for step in 1..=steps {
            let share = f64::from(step) / f64::from(steps);
            let points = lines.iter().map(|[start, end]| point_along(*start, *end, share));
            let event = self.0.devices().event(InputAction::TouchMove(points.collect()));
            self.perform(vec![event]).await?;
            input_sent.mark_sent();
        }
        self.lift_fingers().await
    }

    pub async fn lift_fingers(self) -> Attempt<()> {
        let event = self.0.devices().event(InputAction::TouchEnd);
        self.end_press(event).await
    }

    /// Returns the event that presses a button, which stays down and may begin a drag.
    pub fn hold_event(self, button: MouseButton, click_count: u32) -> InputEvent {
        self.0.devices().press(button, click_count, true)
    }

    /// Returns the event that touches the screen at a point, and lifts the finger again.
    pub fn tap_event(self, at: ViewportPoint) -> InputEvent {
        let mut devices = self.0.devices();
        devices.last_point = Some(at);
        devices.event_at(InputAction::Tap, at)
    }

    /// Sends events, and waits until the page has handled them.
    pub async fn perform(self, events: Vec<InputEvent>) -> Attempt<()> {
        await_handled(self.0.in_browser().perform(events)).await
    }

    /// Turns the wheel over a point, by this many pixels to the right and down.
    pub async fn turn_wheel(self, over: ViewportPoint, by: ViewportPoint) -> Attempt<()> {
        let event = self.0.devices().event_at(InputAction::Wheel(by), over);
        Ok(self.0.in_browser().perform(vec![event]).await?)
    }

    /// Moves the mouse in a straight line of `steps` moves, together with whatever it is dragging.
    pub async fn move_to(self, to: ViewportPoint, steps: u32) -> Attempt<()> {
        let from = self.0.devices().position();
        for step in 1..=steps {
            let point = point_along(from, to, f64::from(step) / f64::from(steps));
            let event = self.move_event(point);
            self.0.in_browser().perform(vec![event.clone()]).await?;
            if self.has_just_begun_drag().await {
                self.0.in_browser().take_over_drag(event).await?;
                self.0.devices().begin_drag();
            }
        }
        Ok(())
    }

    /// Returns whether the last move has begun an HTML drag.
    async fn has_just_begun_drag(self) -> bool {
        let may_begin = {
            let devices = self.0.devices();
            devices.is_left_button_down() && !devices.is_dragging()
        };
        if !may_begin {
            return false;
        }
        let documents = self.0.responsive_contexts();
        let answers = join_all(documents.iter().map(has_begun_drag)).await;
        answers.iter().any(|answer| matches!(answer, Ok(true)))
    }

    /// Releases a button, or drops what is being dragged.
    pub async fn release(self, button: MouseButton, click_count: u32) -> Attempt<()> {
        let event = self.0.devices().release(button, click_count);
        self.end_press(event).await
    }

    /// Cancels the HTML drag, as the Escape key does. If there is none, releases the left button.
    pub async fn cancel_drag(self) -> Attempt<()> {
        let event = self.0.devices().cancel_drag();
        self.end_press(event).await
    }

    /// Ends any drag so that nothing is dropped and nothing is clicked. Without an HTML drag, that
    /// means releasing the button outside the page. Errors are ignored, since this only cleans up
    /// after another failure.
    pub async fn abandon_drag(self) {
        let is_dragging = self.0.devices().is_dragging();
        if !is_dragging {
            let _ = self.perform(vec![self.move_event(OUTSIDE_THE_PAGE)]).await;
        }
        let _ = self.cancel_drag().await;
    }

    async fn end_press(self, event: InputEvent) -> Attempt<()> {
        let outcome = self.perform(vec![event]).await;
        self.0.tracker().settling.expect_frame();
        outcome
    }
}
