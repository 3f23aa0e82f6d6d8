//! [`RouteFromHar`], the step that adds a route which answers from a HAR file.

use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use super::har_recording::{RecordingOptions, start_recording, to_har_request};
use crate::api::handlers::register::{self, box_handler};
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::api::{Route, UrlPattern};
use crate::error::{Error, Result};
use crate::har::{self, HarReplay};
use crate::session::StepScope;

/// The step that [`route_from_har`](crate::Page::route_from_har) makes.
///
/// A request is answered by the entry with the same method, URL and body. The order of parameters
/// and of JSON keys does not matter, and nor does the port of a server on this machine. If several
/// entries fit, they answer in their order, and the last answers all further requests.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct RouteFromHar {
    builder: StepBuilder,
    options: RecordingOptions,
    ignored_names: Vec<String>,
    not_found: HarNotFound,
    updates: bool,
}

step_options!(RouteFromHar);

/// What becomes of a request that a HAR file has no answer for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HarNotFound {
    /// The request is aborted, and the test fails.
    #[default]
    Fail,
    /// The request is aborted, as in Playwright.
    Abort,
    /// The request goes to the next route, or to the network.
    Fallback,
}

impl RouteFromHar {
    #[track_caller]
    pub(crate) fn new(scope: &Arc<StepScope>, path: &Path) -> Self {
        Self {
            builder: StepBuilder::for_setup(scope, "route_from_har"),
            options: RecordingOptions { needs_pass: true, ..RecordingOptions::new(scope, path) },
            ignored_names: Vec::new(),
            not_found: HarNotFound::default(),
            updates: false,
        }
    }

    /// Answers only the requests for these URLs. `unroute` takes the same pattern, which is `**`
    /// without this option.
    pub fn url(mut self, url: impl Into<UrlPattern>) -> Self {
        self.options.url = url.into();
        self
    }

    /// Leaves these parameters out of the comparison, such as a time or a random id: in the URL's
    /// query, in a form, and at any depth of a JSON body.
    pub fn ignore_params(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.ignored_names.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Sets what becomes of a request that the file has no answer for.
    pub fn not_found(self, not_found: HarNotFound) -> Self {
        Self { not_found, ..self }
    }

    /// With `true`, the requests go to the network, and are recorded as
    /// [`record_har`](crate::Page::record_har) does. The file is written when the context
    /// closes, unless the test has failed by then.
    pub fn update(self, updates: bool) -> Self {
        Self { updates, ..self }
    }

    /// Sets whether a file that [`update`](Self::update) writes keeps cookies, credentials and
    /// secrets.
    pub fn include_credentials(mut self, are_included: bool) -> Self {
        self.options.includes_credentials = are_included;
        self
    }
}

impl IntoFuture for RouteFromHar {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { builder, options, ignored_names, not_found, updates } = self;
        if updates {
            return start_recording(builder, options);
        }
        let path = options.path.display().to_string();
        let step = match har::read(&options.path) {
            Ok(entries) => {
                let replay = Arc::new((HarReplay::new(entries, ignored_names), path));
                let handler = box_handler(async move |route| {
                    answer(route, &replay.0, &replay.1, not_found).await
                });
                register::add_route_as(builder, options.url, handler)
            }
            Err(problem) => builder.invalid_step(format!("{path} cannot be read: {problem}")),
        };
        step.into_future()
    }
}

async fn answer(route: Route, replay: &HarReplay, path: &str, not_found: HarNotFound) -> Result {
    let request = route.request().clone();
    let answer =
        replay.answer(&to_har_request(&request.sent), &request.context_scope.record().redactor);
    match (answer, not_found) {
        (Ok(Some(recorded)), _) => {
            route
                .fulfill()
                .unchecked(recorded.status, recorded.headers, recorded.body.unwrap_or_default())
                .await
        }
        (Ok(None), _) | (Err(_), HarNotFound::Abort) => route.abort().await,
        (Err(_), HarNotFound::Fallback) => route.fallback().await,
        (Err(cause), HarNotFound::Fail) => {
            route.abort().await?;
            Err(Error::other(format!(
                "{path} has no answer for {} {}: {cause}\n  help         record it again with \
                 .update(true), or see .ignore_params(…) and .not_found(…)",
                request.method(),
                request.url()
            )))
        }
    }
}
