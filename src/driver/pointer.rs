//! Real mouse and touch input, aimed at an element.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::held::MouseButton;
use super::input::{Input, Verdict};
use super::locate::Route;
use super::world::World;
use super::{Attempt, Chord, Handling, Obstacle, Progress, Tab, Target};
use crate::protocol::cdp::Answer;
use crate::protocol::cdp::commands::input::{
    DispatchTouchEventParams, DispatchTouchEventType, TouchPoint,
};

/// Past the distance at which Chromium, and the usual libraries, take a press for a drag.
const NUDGE: f64 = 11.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gesture {
    Hover,
    Click,
    DoubleClick,
    Tap,
    /// Presses, and does not let go.
    Grab,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Aim {
    point: Point,
    /// Input to a frame goes to its document, where no guard knows of our target.
    is_frame: bool,
}

/// The modifiers that a gesture has pressed and released. Dropping it also restores the keyboard,
/// so a step that runs out of time leaves no key down.
struct ChangedModifiers<'a> {
    tab: &'a Tab,
    pressed: Chord,
    released: Chord,
}

impl ChangedModifiers<'_> {
    fn restore(&mut self) -> Vec<Answer> {
        let mut sent = self.tab.send_keys(&std::mem::take(&mut self.pressed), false);
        sent.extend(self.tab.send_keys(&std::mem::take(&mut self.released), true));
        sent
    }
}

impl Drop for ChangedModifiers<'_> {
    fn drop(&mut self) {
        self.restore();
    }
}

impl Tab {
    /// Checks the element, finds where to point, and begins the input, guarded if it has a `device`.
    async fn aim(
        &self,
        target: &Target,
        needs_enabled: bool,
        device: Option<&str>,
    ) -> Attempt<(Point, World, Input<'_>)> {
        let Route { frames, end } = self.route(target).await?;
        let stable_frames = self.settings().settle.stable_frames;
        let mut input = self.plan_input(&end.world);
        let is_alone = frames.is_empty() && input.is_alone();
        let options = json!({
            "needsEnabled": needs_enabled,
            "stableFrames": stable_frames,
            "offset": target.point,
            "position": target.handling.position,
            "cue": is_alone.then(|| input.cue(device)),
        });
        let Aim { mut point, is_frame } = end.call("aimPointer", options).await?;
        for frame in frames.iter().rev() {
            let options = json!({ "point": point, "stableFrames": stable_frames });
            point = frame.call("aimThroughFrame", options).await?;
        }
        // Frames may have come while the element was watched.
        match is_alone && !is_frame {
            true => input.begin_elsewhere(device).await,
            false => input.begin(device.filter(|_| !is_frame)).await?,
        }
        Ok((point, end.world, input))
    }

    pub async fn point_at(
        &self,
        target: &Target,
        gesture: Gesture,
        progress: &Progress,
    ) -> Attempt<()> {
        if gesture == Gesture::Tap && !self.settings().profile.has_touch {
            return Err(Obstacle::mistake(
                "the page has no touch screen; set `has_touch = true`, or a `device` such as \"Pixel 7\"",
            ));
        }
        if gesture == Gesture::Hover && self.is_holding_left() {
            return self.carry_to(target, 1, progress).await.map(drop);
        }
        let device = if gesture == Gesture::Hover { "hover" } else { "pointer" };
        let device = Some(device).filter(|_| !target.handling.force);
        let (point, world, mut input) = self.aim(target, gesture != Gesture::Hover, device).await?;
        progress.advance();
        let handling = &target.handling;
        let mut modifiers = self.hold_only(handling.modifiers.as_ref());
        let steps = handling.steps.filter(|_| gesture != Gesture::Grab);
        if let Some(steps) = steps {
            self.glide(point, steps).await?;
        }
        // Sent without waiting in between, which leaves the page no time to change under them.
        let needs_move = steps.is_none() && gesture != Gesture::Tap;
        let mut sent = Vec::from_iter(needs_move.then(|| self.send_move(point)));
        sent.extend(self.send_gesture(point, gesture, handling));
        sent.extend(modifiers.restore());
        join_all(sent).await;
        match self.verdict_on(gesture, &world, &mut input).await {
            // Moving the mouse again does no harm.
            Verdict::Blocked | Verdict::Unseen if gesture == Gesture::Hover => {
                progress.reset();
                Err(Obstacle::Unready("the mouse came to rest on another element".to_owned()))
            }
            Verdict::Landed if gesture == Gesture::Grab && handling.steps.is_none() => {
                self.nudge().await
            }
            verdict => verdict.into_attempt(self),
        }
    }

    /// Begins a drag, which must happen before the page is scrolled to where the drag ends.
    async fn nudge(&self) -> Attempt<()> {
        let Point { x, y } = self.mouse_position();
        self.glide(Point { x: if x > NUDGE { x - NUDGE } else { x + NUDGE }, y }, 2).await
    }

    async fn verdict_on(&self, gesture: Gesture, world: &World, input: &mut Input<'_>) -> Verdict {
        if gesture == Gesture::Tap {
            self.unless_leaving(world.send("awaitTapClick", Value::Null)).await;
        }
        let verdict = input.verdict().await;
        if gesture == Gesture::Grab && verdict != Verdict::Landed {
            self.abandon_drag().await;
        }
        verdict
    }

    /// Has just these modifiers down, or with `None` leaves the keyboard as it is.
    fn hold_only(&self, modifiers: Option<&Chord>) -> ChangedModifiers<'_> {
        let changes = modifiers.map(|wanted| {
            let wanted = wanted.on_system(self.is_browser_on_mac());
            let held = &self.state().held.keys;
            (wanted.without(held.modifiers), wanted.other_modifiers(held))
        });
        let (pressed, released) = changes.unwrap_or_default();
        self.send_keys(&released, false);
        self.send_keys(&pressed, true);
        ChangedModifiers { tab: self, pressed, released }
    }

    /// Sends what follows the mouse's move to the point.
    fn send_gesture(&self, point: Point, gesture: Gesture, handling: &Handling) -> Vec<Answer> {
        let clicks =
            |usual| self.send_clicks(handling.button, handling.click_count.unwrap_or(usual));
        match gesture {
            Gesture::Hover => Vec::new(),
            Gesture::Tap => self.send_touch(point).into(),
            Gesture::Grab => {
                vec![self.watch_for_drags(true), self.send_button(MouseButton::Left, true, 1)]
            }
            Gesture::Click => clicks(1),
            Gesture::DoubleClick => clicks(2),
        }
    }

    fn send_touch(&self, Point { x, y }: Point) -> [Answer; 2] {
        use DispatchTouchEventType::{TouchEnd, TouchStart};
        let modifiers = Some(self.state().held.keys.modifiers);
        [(TouchStart, vec![TouchPoint::new(x, y)]), (TouchEnd, Vec::new())].map(|(kind, points)| {
            // The generated type leaves out an empty list, which the browser demands.
            let params = json!({ "type": kind, "touchPoints": points, "modifiers": modifiers });
            self.session.call_by_name(DispatchTouchEventParams::IDENTIFIER, params)
        })
    }

    /// Carries what was grabbed to the element, and lets go.
    pub async fn drop_on(&self, target: &Target, progress: &Progress) -> Attempt<()> {
        let steps = target.handling.steps;
        // With `steps`, the grab has made no move of its own.
        if steps.is_some() && self.property::<f64>(target, "shareInViewport", "").await? < 1.0 {
            self.nudge().await?;
        }
        let point = self.carry_to(target, steps.unwrap_or(1), progress).await?;
        // Many pages learn what is under the pointer only from the move after it has arrived.
        if steps.is_none() {
            self.glide(point, 1).await?;
        }
        self.release(MouseButton::Left, 1).await
    }

    /// No guard can watch this, since the page hears of a drag and not of the mouse.
    async fn carry_to(&self, target: &Target, steps: u32, progress: &Progress) -> Attempt<Point> {
        let (point, _, _input) = self.aim(target, false, None).await?;
        progress.advance();
        let mut modifiers = self.hold_only(target.handling.modifiers.as_ref());
        self.glide(point, steps).await?;
        join_all(modifiers.restore()).await;
        Ok(point)
    }

    /// Whether the element that was just clicked is in the state that is wanted.
    pub async fn has_become_checked(&self, target: &Target, wanted: bool) -> Attempt<bool> {
        self.route(target).await?.end.call("hasBecomeChecked", json!({ "wanted": wanted })).await
    }

    pub async fn scroll_into_view(&self, target: &Target) -> Attempt<()> {
        let route = self.route(target).await?;
        let mut point: Point = route.end.call("scrollIntoView", json!({})).await?;
        for frame in route.frames.iter().rev() {
            point = frame.call("scrollFrameTo", json!({ "point": point })).await?;
        }
        self.state().needs_frame = true;
        Ok(())
    }
}
