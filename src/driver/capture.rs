//! Copies of documents and elements, for the healer and for memory.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::world::World;
use super::{Attempt, Tab, Target};
use crate::dom::{Capture, Clause, Glance, Matcher, NodeId, Part, Query, Selector};

/// A captured document, still tied to the live one.
pub(crate) struct Captured {
    pub capture: Arc<Capture>,
    /// The HTTP status that the document came with.
    pub status: Option<u64>,
    world: World,
}

/// How much of a document to capture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent<'a> {
    Whole,
    /// All but those rows of long lists that lack this text and are not near one that has it.
    RowsWith(&'a str),
    /// What the fingerprint of the locator's first match depends on.
    AroundMatch,
}

/// The elements that a check of absence is about, as far as they can be seen.
#[derive(Deserialize)]
pub(crate) struct PartCaptures {
    /// One that has just left the page.
    pub removed: Option<Glance>,
    /// The first match of a wider locator, after that locator's index.
    pub present: Option<(usize, Glance)>,
}

fn query_of(parts: &[Part]) -> Value {
    json!({ "parts": parts, "aliases": [] })
}

fn classes_in(parts: &[Part]) -> Vec<String> {
    let lists = parts
        .iter()
        .filter_map(|part| if let Query::Css(css) = &part.query { Some(css) } else { None });
    let simples =
        lists.flat_map(|css| css.alternatives.iter().flatten()).flat_map(|it| &it.simples);
    let class_of = |source: &str| match Clause::of(source)? {
        Clause::Attribute { name, value } if name == "class" => Some(value),
        _ => None,
    };
    simples.filter_map(|simple| class_of(simple.source())).collect()
}

impl Tab {
    /// Copies the document in which a segment of the locator is looked for.
    pub async fn capture(
        &self,
        target: &Target,
        segment: usize,
        extent: Extent<'_>,
    ) -> Attempt<Captured> {
        let world = self.route_to_segment(target, segment).await?.end.world;
        let parts = target.selector.segments()[segment];
        let options = json!({
            "queries": (1..=parts.len()).map(|end| query_of(&parts[..end])).collect::<Value>(),
            "classes": if extent == Extent::AroundMatch { Vec::new() } else { classes_in(parts) },
        "rowText": if let Extent::RowsWith(text) = extent { Some(text) } else { None },
            "isAroundMatch": extent == Extent::AroundMatch,
        });
        let capture = world.call("capture", options).await?;
        let status = self.state().frames.status_of(&world.frame);
        Ok(Captured { capture: Arc::new(capture), status, world })
    }

    /// Looks at the one element that a segment of the locator matches.
    pub async fn glance(&self, target: &Target, segment: usize) -> Attempt<Glance> {
        self.route_to_segment(target, segment).await?.end.call("glance", json!({})).await
    }

    /// Looks, in the document of `target`, for what has left it and matched `removed`, and for a
    /// match of the `wider` locators.
    pub async fn capture_part_matches(
        &self,
        target: &Target,
        removed: Option<(String, &[Matcher])>,
        wider: &[Selector],
    ) -> Attempt<PartCaptures> {
        let options = json!({
            "removed": removed.map(|(css, texts)| json!({ "css": css, "texts": texts })),
            "queries": wider.iter().map(|selector| query_of(selector.parts())).collect::<Value>(),
        });
        self.route(target).await?.end.world.call("capturePartMatches", options).await
    }

    /// What the buttons and links nearest to a point of the document of `target` are called.
    pub async fn control_names_near(
        &self,
        target: &Target,
        point: [i32; 2],
    ) -> Attempt<Vec<String>> {
        self.route(target).await?.end.world.call("controlNamesNear", json!(point)).await
    }
}

impl Captured {
    /// The first few of `offers` whose locator finds this very element, and no other, in the live
    /// document.
    pub async fn unique<T>(
        &self,
        node: NodeId,
        offers: Vec<T>,
        locator_of: fn(&T) -> &Selector,
        enough: usize,
    ) -> Attempt<Vec<T>> {
        let queries: Value =
            offers.iter().map(|offer| query_of(locator_of(offer).parts())).collect();
        let options = json!({ "node": node, "queries": queries, "enough": enough });
        let verdicts: Vec<bool> = self.world.call("areUnique", options).await?;
        Ok(offers
            .into_iter()
            .zip(verdicts)
            .filter_map(|(offer, is_unique)| is_unique.then_some(offer))
            .collect())
    }

    /// Whether any of these locators, each within this document, matches the element.
    pub async fn is_matched_by_any(&self, node: NodeId, locators: &[Vec<Part>]) -> Attempt<bool> {
        if locators.is_empty() {
            return Ok(false);
        }
        let queries: Value = locators.iter().map(|parts| query_of(parts)).collect();
        self.world.call("isMatchedByAny", json!({ "node": node, "queries": queries })).await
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
