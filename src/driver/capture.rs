//! Copies of documents and elements, for the healer and for memory.

use std::sync::Arc;

use serde_json::{Value, json};

use super::world::World;
use super::{Attempt, Tab, Target};
use crate::dom::{Capture, Glance, NodeId, Selector};

/// A captured document, still tied to the live one.
pub(crate) struct Captured {
    pub capture: Arc<Capture>,
    /// The HTTP status that the document came with.
    pub status: Option<u64>,
    world: World,
}

impl Tab {
    /// Copies the document in which a segment of the locator is looked for.
    pub async fn capture(&self, target: &Target, segment: usize) -> Attempt<Captured> {
        let world = self.route_to_segment(target, segment).await?.end.world;
        let parts = target.selector.segments()[segment];
        let prefixes = (1..=parts.len()).map(|end| json!({ "parts": parts[..end], "aliases": [] }));
        let capture =
            world.call("capture", json!({ "queries": prefixes.collect::<Value>() })).await?;
        let status = self.state().frames.status_of(&world.frame);
        Ok(Captured { capture: Arc::new(capture), status, world })
    }

    /// Looks at the one element that a segment of the locator matches.
    pub async fn glance(&self, target: &Target, segment: usize) -> Attempt<Glance> {
        self.route_to_segment(target, segment).await?.end.call("glance", json!({})).await
    }
}

impl Captured {
    /// The first few of `selectors` that find this very element, and no other, in the live document.
    pub async fn unique(
        &self,
        node: NodeId,
        selectors: Vec<Selector>,
        enough: usize,
    ) -> Attempt<Vec<Selector>> {
        let queries: Value =
            selectors.iter().map(|parts| json!({ "parts": parts, "aliases": [] })).collect();
        let options = json!({ "node": node, "queries": queries, "enough": enough });
        let verdicts: Vec<bool> = self.world.call("areUnique", options).await?;
        Ok(selectors
            .into_iter()
            .zip(verdicts)
            .filter_map(|(selector, is_unique)| is_unique.then_some(selector))
            .collect())
    }

    /// Pins the canvas at a point of the viewport, if one is on top there, and gives the point from its corner.
    pub async fn pin_canvas_at(&self, [x, y]: [i32; 2], pin: u64) -> Attempt<Option<[i32; 2]>> {
        self.world.call("pinCanvasAt", json!({ "x": x, "y": y, "pin": pin })).await
    }

    /// Each pin whose element is in this capture, with that element.
    pub async fn pinned(&self) -> Attempt<Vec<(u64, NodeId)>> {
        self.world.call("capturedPins", Value::Null).await
    }

    /// Lets an alias name this very element from now on.
    pub fn pin(&self, node: NodeId, pin: u64) {
        drop(self.world.send("pinCaptured", json!({ "node": node, "pin": pin })));
    }
}
