//! The state of a page as plain data, for insta's own macros.

use std::pin::Pin;
use std::sync::Arc;

use base64::Engine;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::Page;
use super::page::READ;
use super::step::{Draft, step_options};
use crate::driver::{self, Attempt, RequestSummary, ScreenshotOptions};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation};
use crate::record::Record;
use crate::session::evidence;
use futures_util::future::BoxFuture;

/// What a page shows and does, at one moment. It covers the top document and its shadow roots;
/// requests and console messages come from all frames. Secrets, passwords and the credentials in
/// URLs are masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PageState {
    /// The whole URL.
    pub url: String,
    /// The document's title.
    pub title: String,
    /// `loading`, `interactive` or `complete`.
    pub ready_state: String,
    /// The size of the viewport.
    pub viewport: Viewport,
    /// The visible elements that have a role, take input or hold text, in document order.
    pub elements: Vec<ElementState>,
    /// The forms, with their fields.
    pub forms: Vec<FormState>,
    /// Requests that have had no answer yet.
    pub pending_requests: Vec<RequestState>,
    /// The test's last 200 requests that failed or had a status of 400 or more.
    pub failed_requests: Vec<RequestState>,
    /// The test's last 200 console errors and uncaught exceptions. This is how a test reads them,
    /// so one that is listed here fails the test only if a later action causes it again.
    pub console_errors: Vec<String>,
    /// The test's last 200 console warnings.
    pub console_warnings: Vec<String>,
    /// The document's markup, if [`State::html`] asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    /// A PNG of the viewport, if [`State::screenshot`] asked for it. It serialises as base64.
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "as_base64",
        skip_deserializing
    )]
    pub screenshot: Option<Vec<u8>>,
}

/// A size in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Viewport {
    /// The width.
    pub width: u32,
    /// The height.
    pub height: u32,
}

/// A visible element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ElementState {
    /// Its tag, in lower case.
    pub tag: String,
    /// Its ARIA role; empty if it has none.
    pub role: String,
    /// Its accessible name.
    pub name: String,
    /// The text directly within it.
    pub text: String,
    /// Whether it is a control, a link or otherwise takes input.
    pub interactive: bool,
    /// Whether it is not disabled.
    pub enabled: bool,
    /// Its box.
    pub bounds: Bounds,
}

/// A box in whole CSS pixels, from the top left of the viewport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bounds {
    /// The left edge.
    pub x: i64,
    /// The top edge.
    pub y: i64,
    /// The width.
    pub width: i64,
    /// The height.
    pub height: i64,
}

/// A form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FormState {
    /// Its accessible name, or else its `name` attribute.
    pub name: String,
    /// Its method, in lower case.
    pub method: String,
    /// Its `action` attribute as written.
    pub action: String,
    /// Its fields, but for those of type `hidden`.
    pub fields: Vec<FieldState>,
}

/// A field of a form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldState {
    /// Its `name` attribute.
    pub name: String,
    /// Its accessible name.
    pub label: String,
    /// Its type, such as `email`, `select-one` or `textarea`.
    pub kind: String,
    /// Its value.
    pub value: String,
    /// Whether it is checked, if it can be.
    pub checked: Option<bool>,
    /// Whether it is required.
    pub required: bool,
    /// Whether it meets its constraints.
    pub valid: bool,
}

/// A request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RequestState {
    /// Such as `GET`.
    pub method: String,
    /// The whole URL.
    pub url: String,
    /// The HTTP status, if there was an answer.
    pub status: Option<u16>,
    /// The browser's name for a network failure, such as `net::ERR_CONNECTION_REFUSED`.
    pub error: Option<String>,
}

fn as_base64<S: Serializer>(image: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
    let encode = |image| base64::engine::general_purpose::STANDARD.encode(image);
    image.as_ref().map(encode).serialize(serializer)
}

/// The step that [`Page::state`] makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct State {
    draft: Draft,
    gather: Gather,
}

step_options!(State);

impl Page {
    /// Reads the state of the page once it has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let state = page.state().await?;
    /// assert!(state.console_errors.is_empty());
    /// mendwright::insta::assert_yaml_snapshot!(state.forms);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn state(&self) -> State {
        let gather = Gather { scope: Arc::clone(&self.scope), html: false, screenshot: false };
        State { draft: self.draft("state", READ), gather }
    }
}

impl State {
    /// Whether to include the document's markup.
    pub fn html(mut self, include: bool) -> Self {
        self.gather.html = include;
        self
    }

    /// Whether to include a screenshot.
    pub fn screenshot(mut self, include: bool) -> Self {
        self.gather.screenshot = include;
        self
    }
}

impl IntoFuture for State {
    type Output = Result<PageState>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<PageState>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.draft.climb(self.gather))
    }
}

struct Gather {
    scope: Arc<crate::session::StepScope>,
    html: bool,
    screenshot: bool,
}

impl Operation for Gather {
    type Output = PageState;

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<PageState>> {
        Box::pin(async move {
            let page = scope.page()?;
            let mut state = driver::page::document_state(page, self.html).await?;
            let activity = driver::page::diagnostics(scope);
            page.context().page_errors().mark_read(page.id(), &activity.errors);
            let requests = |list: Vec<RequestSummary>| -> Value {
                let request = |r: RequestSummary| json!({ "method": r.method, "url": r.url, "status": r.status, "error": r.error });
                list.into_iter().map(request).collect()
            };
            state["pending_requests"] = requests(activity.pending);
            state["failed_requests"] = requests(activity.failed);
            state["console_errors"] = activity.errors.into();
            state["console_warnings"] = activity.warnings.into();
            evidence::learn_credentials(&self.scope.test).await;
            scrub(&mut state, &self.scope.record());
            let state = PageState::deserialize(state).map_err(|error| {
                crate::driver::Obstacle::Fatal(
                    crate::ErrorKind::Script,
                    format!("the page's state could not be read: {error}"),
                )
            })?;
            let secrets = Some(Arc::clone(&self.scope.record()));
            let screenshot = match self.screenshot {
                true if self.scope.record().redactor.has_secrets() => Some(
                    driver::screenshot::take_stable(
                        page,
                        None,
                        &ScreenshotOptions { secrets, ..ScreenshotOptions::default() },
                    )
                    .await?,
                ),
                true => Some(driver::screenshot::viewport(page).await?),
                false => None,
            };
            Ok(PageState { screenshot, ..state })
        })
    }
}

fn scrub(value: &mut Value, record: &Record) {
    match value {
        Value::String(text) => *text = record.redactor.for_message(text).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, record)),
        Value::Object(fields) => fields.values_mut().for_each(|field| scrub(field, record)),
        _ => {}
    }
}
