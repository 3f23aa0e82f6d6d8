//! Gathers the accessibility outline of a page or an element, frames included.

use serde::Deserialize;
use serde_json::{Value, json};

use super::locate::Place;
use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct OutlineLine {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// Such as `checked` or `level=2`.
    pub marks: Vec<String>,
    /// Its only content, if that is text.
    pub text: Option<String>,
    pub url: Option<String>,
    frame: Option<usize>,
}

impl Tab {
    /// The content of each element in `masks` is replaced by its text.
    pub async fn outline(
        &self,
        target: Option<&Target>,
        masks: &[(Target, String)],
    ) -> Attempt<Vec<OutlineLine>> {
        let mut placed = Vec::new();
        for (mask, text) in masks {
            match self.route(mask).await {
                Ok(route) => placed.push((route.end, text.as_str())),
                Err(Obstacle::Missing { .. }) => {}
                Err(other) => return Err(other),
            }
        }
        let Some(target) = target else {
            return self.outline_document(&self.main_world()?, &placed).await;
        };
        let place = self.route(target).await?.end;
        let lines =
            place.call("outline", json!({ "masks": masks_in(&place.world, &placed) })).await?;
        self.with_frames(&place.world, lines, &placed).await
    }

    async fn outline_document(
        &self,
        world: &World,
        masks: &[(Place, &str)],
    ) -> Attempt<Vec<OutlineLine>> {
        let options = json!({ "query": null, "masks": masks_in(world, masks) });
        self.with_frames(world, world.call("outline", options).await?, masks).await
    }

    async fn with_frames(
        &self,
        world: &World,
        lines: Vec<OutlineLine>,
        masks: &[(Place, &str)],
    ) -> Attempt<Vec<OutlineLine>> {
        let mut all = Vec::new();
        for line in lines {
            let (depth, frame) = (line.depth + 1, line.frame);
            all.push(line);
            let Some(index) = frame else { continue };
            let element = world.handle("outlinedFrame", json!({ "index": index })).await?;
            // A lazy frame that is out of sight has no document.
            let Ok(inner) = self.world_within(&element).await else { continue };
            let lines = Box::pin(self.outline_document(&inner, masks)).await?;
            all.extend(
                lines.into_iter().map(|line| OutlineLine { depth: line.depth + depth, ..line }),
            );
        }
        Ok(all)
    }
}

fn masks_in(world: &World, masks: &[(Place, &str)]) -> Value {
    let here = masks.iter().filter(|(place, _)| place.world.unique_id == world.unique_id);
    here.map(|(place, text)| json!({ "query": place.query(), "text": text })).collect()
}
