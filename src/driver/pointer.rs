//! Real mouse input.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::input::Verdict;
use super::{Attempt, Obstacle, Progress, Tab, Target};
use crate::cdp::protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gesture {
    Hover = 0,
    Click = 1,
    DoubleClick = 2,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Aim {
    point: Point,
    /// Input to a frame goes to its document, where no guard knows of our target.
    is_frame: bool,
}

impl Tab {
    pub async fn point_at(
        &self,
        target: &Target,
        gesture: Gesture,
        progress: &Progress,
    ) -> Attempt<()> {
        let route = self.route(target).await?;
        let frames = self.settings().settle.stable_frames;
        let options = json!({ "needsEnabled": gesture != Gesture::Hover, "stableFrames": frames, "offset": target.point });
        let Aim { mut point, is_frame } = route.end.call("aimPointer", options).await?;
        for frame in route.frames.iter().rev() {
            let options = json!({ "point": point, "stableFrames": frames });
            point = frame.call("aimThroughFrame", options).await?;
        }

        let device = if gesture == Gesture::Hover { "hover" } else { "pointer" };
        let mut input = self.begin_input(&route.end.world, (!is_frame).then_some(device)).await?;
        progress.advance();
        // Sent without waiting in between, which leaves the page no time to change under them.
        let sent = mouse_events(point, gesture).into_iter().map(|event| self.session.call(event));
        join_all(sent).await;
        match input.verdict().await {
            // Moving the mouse again does no harm.
            Verdict::Blocked | Verdict::Unseen if gesture == Gesture::Hover => {
                progress.reset();
                Err(Obstacle::Unready("the mouse came to rest on another element".to_owned()))
            }
            verdict => verdict.into_attempt(),
        }
    }

    /// Whether the element that was just clicked is checked now.
    pub async fn is_clicked_checked(&self, target: &Target) -> Attempt<bool> {
        self.route(target).await?.end.call("isClickedChecked", json!({})).await
    }
}

fn mouse_events(Point { x, y }: Point, gesture: Gesture) -> Vec<DispatchMouseEventParams> {
    use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
    let mut events = vec![DispatchMouseEventParams::new(MouseMoved, x, y)];
    for count in 1..=gesture as i64 {
        for (kind, buttons, force) in [(MousePressed, 1, 0.5), (MouseReleased, 0, 0.0)] {
            events.push(DispatchMouseEventParams {
                button: Some(MouseButton::Left),
                buttons: Some(buttons),
                force: Some(force),
                click_count: Some(count),
                ..DispatchMouseEventParams::new(kind, x, y)
            });
        }
    }
    events
}
