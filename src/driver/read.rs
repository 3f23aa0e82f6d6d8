//! Reads from the page without changing it.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::locate::Route;
use super::{Attempt, Obstacle, RequestSummary, Tab, Target};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FieldValue {
    pub text: String,
    pub is_password: bool,
}

/// What must be drawn for an element to count as visible.
#[derive(Clone, Copy)]
pub(crate) enum Visibility {
    /// Its own box, as in Playwright.
    OwnBox,
    /// Its own box, or content that spills out of that.
    AnyContent,
}

impl Visibility {
    fn call_name(self) -> &'static str {
        match self {
            Self::OwnBox => "readVisible",
            Self::AnyContent => "readShowsAnything",
        }
    }
}

/// What the browser has reported of the tab's requests and console.
pub(crate) struct Activity {
    pub pending: Vec<RequestSummary>,
    pub failed: Vec<RequestSummary>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Route {
    /// The boxes that a call gives in the element's document, carried out through its frames.
    async fn boxes_in_viewport(&self, call_name: &str) -> Attempt<Vec<[f64; 4]>> {
        let mut boxes: Vec<[f64; 4]> = self.end.call(call_name, json!({})).await?;
        for frame in self.frames.iter().rev() {
            boxes = frame.call("boxesOutside", json!({ "boxes": boxes })).await?;
        }
        Ok(boxes)
    }
}

impl Tab {
    async fn read<T: DeserializeOwned>(&self, target: &Target, name: &str) -> Attempt<T> {
        self.route(target).await?.end.call(name, json!({})).await
    }

    pub async fn text(&self, target: &Target) -> Attempt<String> {
        self.read(target, "readText").await
    }

    pub async fn value(&self, target: &Target) -> Attempt<FieldValue> {
        self.read(target, "readValue").await
    }

    /// `name` is that of an attribute or a style, for the properties that take one.
    pub async fn property<T: DeserializeOwned>(
        &self,
        target: &Target,
        property: &str,
        name: &str,
    ) -> Attempt<T> {
        let options = json!({ "property": property, "name": name });
        self.route(target).await?.end.call("readProperty", options).await
    }

    /// The texts of all matches: as drawn, or with hidden parts.
    pub async fn texts(&self, target: &Target, is_as_drawn: bool) -> Attempt<Vec<String>> {
        let route = self.route(target).await?;
        let texts: Vec<String> =
            route.end.call("readTexts", json!({ "isAsDrawn": is_as_drawn })).await?;
        self.require_loaded(&route.end.world).await.map(|()| texts)
    }

    /// The `class` attributes of all matches.
    pub async fn class_lists(&self, target: &Target) -> Attempt<Vec<String>> {
        let route = self.route(target).await?;
        let lists: Vec<String> = route.end.call("readClasses", json!({})).await?;
        self.require_loaded(&route.end.world).await.map(|()| lists)
    }

    /// Left, top, width and height in the tab's viewport, unless style hides the element.
    pub async fn bounding_box(&self, target: &Target) -> Attempt<Option<[f64; 4]>> {
        Ok(self.route(target).await?.boxes_in_viewport("readOwnBox").await?.pop())
    }

    /// The boxes of all visible matches.
    pub(super) async fn boxes(&self, target: &Target) -> Attempt<Vec<[f64; 4]>> {
        match self.route(target).await {
            Err(Obstacle::Missing { .. }) => Ok(Vec::new()),
            route => route?.boxes_in_viewport("readBoxes").await,
        }
    }

    /// Whether the one element is there, for a check that would pass if it were not.
    pub async fn is_attached(&self, target: &Target) -> Attempt<bool> {
        let route = self.route(target).await?;
        match route.end.call::<bool>("readVisible", json!({})).await {
            Err(Obstacle::Missing { .. }) => {
                self.require_loaded(&route.end.world).await.map(|()| false)
            }
            other => other.map(|_| true),
        }
    }

    pub async fn content(&self) -> Attempt<String> {
        self.main_world()?.call("content", Value::Null).await
    }

    /// With those of the context's service workers and shared workers.
    pub fn distinct_errors(&self) -> Vec<String> {
        let workers = self.group().state().workers.clone();
        let errors_of = |tab: &Self| tab.state().console.distinct_errors.clone();
        [self].into_iter().chain(&workers).flat_map(errors_of).collect()
    }

    pub async fn is_checked(&self, target: &Target) -> Attempt<bool> {
        self.read(target, "readChecked").await
    }

    pub async fn is_visible(&self, target: &Target, visibility: Visibility) -> Attempt<bool> {
        let route = self.route(target).await?;
        Ok(route.end.call(visibility.call_name(), json!({})).await? && route.is_shown().await?)
    }

    /// Whether the two kinds of [`Visibility`] disagree about the element, which a failure
    /// explains.
    pub async fn has_only_spilled_content(&self, target: &Target) -> bool {
        matches!(self.property(target, "hasOnlySpilledContent", "").await, Ok(true))
    }

    /// Like `is_visible`, for a check that would pass if the element were not there.
    pub async fn is_hidden_or_absent(
        &self,
        target: &Target,
        visibility: Visibility,
    ) -> Attempt<bool> {
        let route = self.route(target).await?;
        let is_hidden = match route.end.call::<bool>(visibility.call_name(), json!({})).await {
            Ok(is_visible) => !is_visible || !route.is_shown().await?,
            Err(Obstacle::Missing { .. }) => true,
            Err(other) => return Err(other),
        };
        self.require_loaded(&route.end.world).await.map(|()| is_hidden)
    }

    pub async fn count(&self, target: &Target) -> Attempt<usize> {
        let route = self.route(target).await?;
        let count = route.end.call("readCount", json!({})).await?;
        if count == 0 {
            self.require_loaded(&route.end.world).await?;
        }
        Ok(count)
    }

    pub async fn url(&self) -> Attempt<String> {
        self.main_world()?.call("url", Value::Null).await
    }

    pub async fn title(&self) -> Attempt<String> {
        self.main_world()?.call("title", Value::Null).await
    }

    pub async fn document_state(&self, html: bool) -> Attempt<Value> {
        self.main_world()?.call("documentState", json!({ "html": html })).await
    }

    pub fn activity(&self) -> Activity {
        let state = self.state();
        Activity {
            pending: state.network.unanswered(),
            failed: state.network.failed(),
            errors: state.console.errors.iter().cloned().collect(),
            warnings: state.console.warnings.iter().cloned().collect(),
        }
    }
}
