//! [`PageState`], the state of a page as plain data, which a test can inspect or pass to insta's
//! macros, and the step that reads it.
//!
//! A step is one awaited call of a test, such as a click or an assertion. insta is the snapshot
//! testing crate.

use std::pin::Pin;
use std::sync::Arc;

use base64::Engine;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::driver::{self, Attempt, Obstacle, RequestSummary, ScreenshotOptions};
use crate::error::{ErrorKind, Result};
use crate::operation::{AttemptContext, Operation};
use crate::record::Record;
use crate::session::{StepScope, evidence};

/// The state of a page at one moment. It covers the top document and its shadow roots;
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
    /// The visible elements that have a role, are interactive or hold text, in document order.
    pub elements: Vec<ElementState>,
    /// The forms, with their fields.
    pub forms: Vec<FormState>,
    /// Requests that have had no answer yet.
    pub pending_requests: Vec<RequestState>,
    /// This tab's last 200 requests that failed or had a status of 400 or more.
    pub failed_requests: Vec<RequestState>,
    /// This tab's last 200 console errors and uncaught exceptions. An uncaught exception normally
    /// fails the test. One that is listed here counts as seen by the test, and fails the test only
    /// if a later action causes the exception again.
    pub console_errors: Vec<String>,
    /// This tab's last 200 console warnings.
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
    /// The tag, in lower case.
    pub tag: String,
    /// The ARIA role; empty if the element has none.
    pub role: String,
    /// The accessible name.
    pub name: String,
    /// The text directly within the element.
    pub text: String,
    /// Whether the element is a control, a link or something else that a user can operate.
    pub interactive: bool,
    /// Whether the element is not disabled.
    pub enabled: bool,
    /// The element's position and size.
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
    /// The accessible name, or else the `name` attribute.
    pub name: String,
    /// The method, in lower case.
    pub method: String,
    /// The `action` attribute as written.
    pub action: String,
    /// The fields, except those of type `hidden`.
    pub fields: Vec<FieldState>,
}

/// A field of a form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldState {
    /// The `name` attribute.
    pub name: String,
    /// The accessible name.
    pub label: String,
    /// The type, such as `email`, `select-one` or `textarea`.
    pub kind: String,
    /// The value.
    pub value: String,
    /// Whether the field is checked, if it can be.
    pub checked: Option<bool>,
    /// Whether the field is required.
    pub required: bool,
    /// Whether the field meets its constraints.
    pub valid: bool,
}

/// A request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RequestState {
    /// The HTTP method, such as `GET`.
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

/// The step that [`Page::state`](crate::Page::state) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct State {
    builder: StepBuilder,
    reader: StateReader,
}

step_options!(State);

impl State {
    pub(super) fn new(builder: StepBuilder) -> Self {
        let scope = Arc::clone(&builder.scope);
        Self {
            builder,
            reader: StateReader { scope, includes_html: false, includes_screenshot: false },
        }
    }

    /// Sets whether to include the document's markup.
    pub fn html(mut self, include: bool) -> Self {
        self.reader.includes_html = include;
        self
    }

    /// Sets whether to include a screenshot.
    pub fn screenshot(mut self, include: bool) -> Self {
        self.reader.includes_screenshot = include;
        self
    }
}

impl IntoFuture for State {
    type Output = Result<PageState>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<PageState>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        self.builder.run_for_output(Box::new(self.reader))
    }
}

struct StateReader {
    scope: Arc<StepScope>,
    includes_html: bool,
    includes_screenshot: bool,
}

impl Operation for StateReader {
    type Output = PageState;

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<PageState>> {
        Box::pin(async move {
            let page = scope.page()?;
            let mut state = driver::page::document_state(page, self.includes_html).await?;
            let activity = driver::page::diagnostics(scope);
            page.context().page_errors().mark_read(page.id(), &activity.errors);
            state["pending_requests"] = requests_as_json(activity.pending);
            state["failed_requests"] = requests_as_json(activity.failed);
            state["console_errors"] = activity.errors.into();
            state["console_warnings"] = activity.warnings.into();
            // Add the cookies and tokens of the test's browser contexts to its secrets, so that the
            // next line masks them too.
            evidence::learn_credentials(&self.scope.test).await;
            mask_strings(&mut state, self.scope.record());
            let state = PageState::deserialize(state).map_err(|error| {
                Obstacle::Fatal(
                    ErrorKind::Script,
                    format!("the page's state could not be read: {error}"),
                )
            })?;
            let secrets = Some(Arc::clone(self.scope.record()));
            let screenshot = match self.includes_screenshot {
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

fn requests_as_json(requests: Vec<RequestSummary>) -> Value {
    let as_json = |RequestSummary { method, url, status, error, .. }| json!({ "method": method, "url": url, "status": status, "error": error });
    requests.into_iter().map(as_json).collect()
}

/// Masks the secrets and credentials in every string within `value`.
fn mask_strings(value: &mut Value, record: &Record) {
    match value {
        Value::String(text) => *text = record.redactor.for_message(text).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, record)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, record)),
        _ => {}
    }
}
