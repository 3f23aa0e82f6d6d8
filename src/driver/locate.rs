//! Follows a locator through frames to the document that should hold its element.

use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::world::{Handle, World, text_at};
use super::{Attempt, Handling, Obstacle, Tab};
use crate::dom::{Alias, Glance, Selector};
use crate::protocol::cdp::commands::dom::DescribeNodeParams;
use crate::sync::lock;

/// What a step looks for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    pub selector: Selector,
    /// Earlier heals to follow if the locator matches nothing as written.
    pub aliases: Vec<Alias>,
    /// Where the mouse goes, from the element's top left corner, if not to any free spot.
    pub point: Option<[i32; 2]>,
    pub handling: Handling,
    /// With this, a call that settles or reads glances at the element too.
    pub glimpse: Option<Glimpse>,
    /// The locator as the test wrote it, under which the page notes each element that is used.
    pub written: Option<String>,
}

/// Where a call leaves a glance that it has taken in passing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Glimpse(Arc<Mutex<Option<Glance>>>);

impl Glimpse {
    pub fn take(&self) -> Option<Glance> {
        lock(&self.0).take()
    }

    pub(super) fn set(&self, glance: Option<Glance>) {
        *lock(&self.0) = glance;
    }
}

impl Target {
    pub(super) fn query(&self, segment: usize) -> Value {
        let parts = self.selector.segments()[segment];
        let written =
            self.written.as_ref().filter(|_| segment + 1 == self.selector.segments().len());
        json!({ "parts": parts, "aliases": self.aliases, "force": self.handling.force, "written": written })
    }
}

/// One segment of a locator, in the document where it applies.
pub(super) struct Place {
    pub world: World,
    query: Value,
    segment: usize,
    glimpse: Option<Glimpse>,
}

/// The frames on the way to an element, outermost first, and the place of the element itself.
pub(super) struct Route {
    pub frames: Vec<Place>,
    pub end: Place,
}

impl Place {
    pub async fn call<T: DeserializeOwned>(&self, name: &str, mut options: Value) -> Attempt<T> {
        options["query"] = self.query.clone();
        let Some(glimpse) = &self.glimpse else {
            return self.world.call(name, options).await.map_err(|obstacle| self.own(obstacle));
        };
        let reading = Value::from_iter([("name", name.into()), ("options", options)]);
        let read = self.world.call("readAndGlance", reading).await;
        let (value, glance) = read.map_err(|obstacle| self.own(obstacle))?;
        glimpse.set(glance);
        Ok(value)
    }

    pub async fn handle(&self, name: &str) -> Attempt<Handle> {
        let options = json!({ "query": self.query });
        self.world.handle(name, options).await.map_err(|obstacle| self.own(obstacle))
    }

    pub fn query(&self) -> &Value {
        &self.query
    }

    fn own(&self, obstacle: Obstacle) -> Obstacle {
        match obstacle {
            Obstacle::Missing { .. } => Obstacle::Missing { segment: self.segment },
            other => other,
        }
    }
}

impl Route {
    /// Whether every frame on the way is visible.
    pub async fn is_shown(&self) -> Attempt<bool> {
        for frame in &self.frames {
            if !frame.call::<bool>("readVisible", json!({})).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Tab {
    pub(super) fn main_world(&self) -> Attempt<World> {
        let world = self.state().frames.main().and_then(|frame| frame.own_world.clone());
        world.ok_or_else(Obstacle::replaced)
    }

    /// Our world in the document of an `<iframe>`.
    pub(super) async fn world_within(&self, frame: &Handle) -> Attempt<World> {
        let describe =
            DescribeNodeParams { object_id: Some(frame.id.clone().into()), ..Default::default() };
        let id = text_at(&frame.session.call(describe).await?, "/node/frameId");
        let world = self.state().frames.get(&id).and_then(|frame| frame.own_world.clone());
        world.ok_or_else(|| Obstacle::Pending("the frame has no document yet".to_owned()))
    }

    pub(super) async fn route(&self, target: &Target) -> Attempt<Route> {
        self.route_to_segment(target, usize::MAX).await
    }

    pub(super) async fn route_to_segment(&self, target: &Target, last: usize) -> Attempt<Route> {
        let segments = target.selector.segments();
        let place = |world, segment: usize| Place {
            world,
            query: target.query(segment),
            segment,
            glimpse: target.glimpse.clone().filter(|_| segment + 1 == segments.len()),
        };
        let mut route = Route { frames: Vec::new(), end: place(self.main_world()?, 0) };
        for segment in 1..=last.min(segments.len() - 1) {
            let inner = self.world_within(&route.end.handle("locateFrame").await?).await;
            if inner.is_err() {
                route.end.call::<()>("revealLazyFrame", json!({})).await?;
            }
            route.frames.push(std::mem::replace(&mut route.end, place(inner?, segment)));
        }
        Ok(route)
    }
}
