//! Gathers the accessibility outline of a page or an element, frames included.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::locate::Place;
use super::world::World;
use super::{Attempt, Obstacle, Tab, Target};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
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
    /// For a template: the value of each state that the role can have, `false` included.
    #[serde(default)]
    pub states: BTreeMap<String, String>,
    /// For a template.
    pub placeholder: Option<String>,
    /// Its text is a password, which may be compared but never shown.
    #[serde(default)]
    pub is_password: bool,
}

/// How an outline is taken, in each document alike.
#[derive(Clone, Copy)]
struct OutlineOptions<'a> {
    masks: &'a [(Place, &'a str)],
    is_for_template: bool,
}

impl OutlineOptions<'_> {
    fn for_document(self, world: &World) -> Value {
        let here = self.masks.iter().filter(|(place, _)| place.world.unique_id == world.unique_id);
        let masks: Value =
            here.map(|(place, text)| json!({ "query": place.query(), "text": text })).collect();
        json!({ "query": null, "masks": masks, "isForTemplate": self.is_for_template })
    }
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
        self.outline_with(target, OutlineOptions { masks: &placed, is_for_template: false }).await
    }

    /// The outline, with all that a template may ask of its elements.
    pub async fn outline_for_template(&self, target: Option<&Target>) -> Attempt<Vec<OutlineLine>> {
        self.outline_with(target, OutlineOptions { masks: &[], is_for_template: true }).await
    }

    /// The tree as Playwright records it, which leaves out the content of frames.
    pub async fn aria_tree(&self, target: Option<&Target>) -> Attempt<Vec<OutlineLine>> {
        match target {
            Some(target) => self.route(target).await?.end.call("ariaTree", json!({})).await,
            None => self.main_world()?.call("ariaTree", json!({ "query": null })).await,
        }
    }

    async fn outline_with(
        &self,
        target: Option<&Target>,
        options: OutlineOptions<'_>,
    ) -> Attempt<Vec<OutlineLine>> {
        let Some(target) = target else {
            return self.outline_document(&self.main_world()?, options).await;
        };
        let place = self.route(target).await?.end;
        let lines = place.call("outline", options.for_document(&place.world)).await?;
        self.with_frames(&place.world, lines, options).await
    }

    async fn outline_document(
        &self,
        world: &World,
        options: OutlineOptions<'_>,
    ) -> Attempt<Vec<OutlineLine>> {
        let lines = world.call("outline", options.for_document(world)).await?;
        self.with_frames(world, lines, options).await
    }

    async fn with_frames(
        &self,
        world: &World,
        lines: Vec<OutlineLine>,
        options: OutlineOptions<'_>,
    ) -> Attempt<Vec<OutlineLine>> {
        let mut all = Vec::new();
        for line in lines {
            let (depth, frame) = (line.depth + 1, line.frame);
            all.push(line);
            let Some(index) = frame else { continue };
            let element = world.handle("outlinedFrame", json!({ "index": index })).await?;
            // A lazy frame that is out of sight has no document.
            let Ok(inner) = self.world_within(&element).await else { continue };
            let lines = Box::pin(self.outline_document(&inner, options)).await?;
            all.extend(
                lines.into_iter().map(|line| OutlineLine { depth: line.depth + depth, ..line }),
            );
        }
        Ok(all)
    }
}
