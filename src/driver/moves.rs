//! Real input that has no element to aim at.

use super::{Attempt, Chord, Obstacle, Tab};
use crate::protocol::cdp::commands::input::{DispatchMouseEventParams, DispatchMouseEventType};

impl Tab {
    /// Turns the wheel by most of a screen, over a point of the viewport or else its centre.
    pub async fn turn_wheel(&self, over: Option<[i32; 2]>, is_down: bool) -> Attempt<()> {
        let size = self.viewport();
        let [x, y] = over
            .map_or([size.width / 2, size.height / 2].map(f64::from), |point| point.map(f64::from));
        let _input = self.begin_input(&self.main_world()?).await?;
        let wheel = DispatchMouseEventParams {
            delta_x: Some(0.0),
            delta_y: Some(f64::from(size.height) * if is_down { 0.9 } else { -0.9 }),
            ..DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, x, y)
        };
        self.session.call(wheel).await?;
        self.next_frame().await
    }

    pub async fn press_escape(&self) -> Attempt<()> {
        let _input = self.begin_input(&self.main_world()?).await?;
        self.press_chord(&Chord::parse("Escape").map_err(Obstacle::mistake)?).await;
        Ok(())
    }
}
