//! [`Request`] and [`Response`], as a test sees them.
//!
//! A method that has to wait, such as for a body, returns a [`Step`], which runs when it is
//! awaited.

use std::fmt;
use std::panic::Location;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;

use crate::api::page::frame;
use crate::api::step::builder::StepBuilder;
use crate::api::{Frame, Step};
use crate::driver::{self, Attempt, Headers, NetworkRequest, Obstacle, RequestData, ResponseHead};
use crate::error::{Error, ErrorKind, ReadFlag, Result};
use crate::operation::StepKind;
use crate::redact::mask_all_url_values;
use crate::session::StepScope;

const BODY_LOST: &str = "the browser no longer has the body; read it in a route's handler";

/// A request that the page has made.
///
/// ```no_run
/// # use mendwright::{prelude::*, serde_json::Value};
/// # async fn example(page: Page) -> Result {
/// let request = page.wait_for_request("**/api/orders");
/// page.get_by_role(Role::Button).name("Order").click().await?;
/// let request = request.await?;
/// assert_eq!(request.method(), "POST");
/// assert_eq!(request.header("content-type"), Some("application/json"));
/// assert_eq!(request.post_data_json::<Value>()?["quantity"], 2);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Request {
    pub(crate) context_scope: Arc<StepScope>,
    pub(crate) sent: Arc<RequestData>,
    pub(crate) source: RequestSource,
}

#[derive(Clone)]
pub(crate) enum RequestSource {
    Reported(Arc<NetworkRequest>),
    /// The request was paused for a handler of `page.route(…)`. Holds the id under which the
    /// browser reports it, which may happen only later.
    Paused(String),
}

/// When a request went out, and when its response came. The times are those at which Mendwright was
/// told, which may be some milliseconds after the browser knew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RequestTiming {
    /// When the page made the request.
    pub start: SystemTime,
    /// How long after `start` the response began, if it has.
    pub response_start: Option<Duration>,
    /// How long after `start` the request finished or failed, if it has.
    pub response_end: Option<Duration>,
}

fn first_header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).map_err(
        |error| match error.is_data() {
            true => format!("the body's JSON does not fit {}: {error}", std::any::type_name::<T>()),
            false => format!("the body is not JSON: {error}"),
        },
    )
}

impl Request {
    pub(crate) fn reported(scope: &StepScope, exchange: &Arc<NetworkRequest>) -> Self {
        Self {
            context_scope: scope.context_scope(),
            sent: exchange.request(),
            source: RequestSource::Reported(Arc::clone(exchange)),
        }
    }

    /// Returns the request's progress on the network, once the browser has reported the request.
    fn exchange(&self) -> Option<Arc<NetworkRequest>> {
        match &self.source {
            RequestSource::Reported(exchange) => Some(Arc::clone(exchange)),
            RequestSource::Paused(id) => {
                let latest = self.context_scope.driver.context().history().request_with_id(id);
                let mut hops = std::iter::successors(latest, |hop| hop.redirected_from.clone());
                hops.find(|hop| hop.sent.url == self.sent.url)
            }
        }
    }

    #[track_caller]
    fn step_builder(&self, name: &str) -> StepBuilder {
        StepBuilder::new(&self.context_scope, name, StepKind::Wait, None).observing_only()
    }

    /// Returns the whole URL, without its fragment.
    pub fn url(&self) -> &str {
        &self.sent.url
    }

    /// Returns the HTTP method, such as `GET`.
    pub fn method(&self) -> &str {
        &self.sent.method
    }

    /// Returns what the request is for: `document`, `script`, `stylesheet`, `image`, `font`,
    /// `fetch`, `xhr` and so on.
    pub fn resource_type(&self) -> &str {
        &self.sent.resource_type
    }

    /// Returns whether the request loads a document into the page or one of its frames.
    pub fn is_navigation_request(&self) -> bool {
        self.sent.resource_type == "document"
    }

    /// Returns the browser's name for the error, such as `net::ERR_CONNECTION_REFUSED`, if the
    /// request has failed. A status such as 404 is no failure.
    pub fn failure(&self) -> Option<String> {
        Some(self.exchange()?.failure()?.name.clone())
    }

    /// Returns when the request went out, and how long its response has taken so far.
    pub fn timing(&self) -> RequestTiming {
        let exchange = self.exchange();
        let began = exchange.as_ref().map_or_else(Instant::now, |exchange| exchange.began);
        let after_start = |at: &OnceLock<Instant>| Some(*at.get()? - began);
        RequestTiming {
            start: SystemTime::now() - began.elapsed(),
            response_start: exchange.as_ref().and_then(|it| after_start(&it.responded)),
            response_end: exchange.as_ref().and_then(|it| after_start(&it.ended)),
        }
    }

    /// Returns the request that the server has redirected to this one.
    pub fn redirected_from(&self) -> Option<Self> {
        Some(Self::reported(&self.context_scope, self.exchange()?.redirected_from.as_ref()?))
    }

    /// Returns the request that this one has been redirected to, once that has been sent.
    pub fn redirected_to(&self) -> Option<Self> {
        let next = self.exchange()?.redirected_to.get()?.upgrade()?;
        Some(Self::reported(&self.context_scope, &next))
    }

    /// Waits for the start of the response, for at most `navigation_timeout`. Gives `None` if the
    /// request has failed without one.
    #[track_caller]
    pub fn response(&self) -> Step<Option<Response>> {
        let mut builder = self.step_builder("request.response");
        builder.plan.options.timeout = Some(self.context_scope.settings().navigation_timeout);
        builder.step_with(self.clone(), |_, request| {
            let exchange = request.exchange().filter(|it| it.status().is_some() || it.has_ended());
            let response = exchange.map(|it| Response::reported(&request.context_scope, &it));
            let pending = || Obstacle::Pending(format!("{} has not been answered", request.url()));
            Box::pin(std::future::ready(response.ok_or_else(pending)))
        })
    }

    /// Gives the frame that has sent the request. Fails for a worker's request, and if the frame
    /// has gone.
    #[track_caller]
    pub fn frame(&self) -> Step<Frame> {
        let id = self.exchange().map(|exchange| exchange.frame.clone()).unwrap_or_default();
        frame::with_id(self.step_builder("request.frame"), id)
    }

    /// Returns the first value of one of the [`headers`](Self::headers). `name` may be in any case.
    pub fn header(&self, name: impl AsRef<str>) -> Option<&str> {
        first_header(&self.sent.headers, name.as_ref())
    }

    /// Returns the headers that the page set, with their names in lower case. For `cookie` and
    /// others that the browser adds later, see [`all_headers`](Self::all_headers).
    pub fn headers(&self) -> &[(String, String)] {
        &self.sent.headers
    }

    /// Gives the headers as they went over the network. For a request that is paused in a route's
    /// handler, or that the network did not answer, this may give only the same as `headers`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let sent = page.wait_for_request("**/api/me").await?.all_headers().await?;
    /// assert!(sent.iter().any(|(name, _)| name == "cookie"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all_headers(&self) -> Step<Vec<(String, String)>> {
        self.headers_on_wire(false, self.headers())
    }

    /// Builds the step `all_headers`, for the request's headers or its response's. For a request
    /// that a route has paused, the step gives the `known` headers.
    #[track_caller]
    fn headers_on_wire(&self, of_response: bool, known: &[(String, String)]) -> Step<Headers> {
        let exchange =
            self.exchange().filter(|_| matches!(self.source, RequestSource::Reported(_)));
        self.step_builder("all_headers").step_with(
            (exchange, of_response, known.to_vec()),
            |_, (exchange, of_response, known)| {
                let all = exchange.as_ref().map_or_else(
                    || Ok(known.clone()),
                    |exchange| exchange.all_headers(*of_response),
                );
                Box::pin(std::future::ready(all))
            },
        )
    }

    /// Returns the body, if the request has one and it is text.
    pub fn post_data(&self) -> Option<&str> {
        std::str::from_utf8(self.post_data_buffer()?).ok()
    }

    /// Returns the body, if the request has one. The browser leaves out the content of files.
    ///
    /// If the browser no longer has the body, the test fails, since `None` would wrongly say that
    /// nothing was sent.
    pub fn post_data_buffer(&self) -> Option<&[u8]> {
        if self.sent.lacks_body && self.sent.body.is_none() {
            self.context_scope
                .test
                .add_fault(format!("the test has read the body of {self:?}, but {BODY_LOST}"));
        }
        self.sent.body.as_deref()
    }

    /// Parses the body as JSON.
    #[track_caller]
    pub fn post_data_json<T: DeserializeOwned>(&self) -> Result<T> {
        let site = Location::caller();
        let body = match self.sent.body.as_deref() {
            None if self.sent.lacks_body => Err(BODY_LOST.to_owned()),
            body => parse_json(body.unwrap_or_default()),
        };
        body.map_err(|problem| Error::new(ErrorKind::Other, format!("{problem}\n  at {site}")))
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({} {})", self.method(), mask_all_url_values(self.url()))
    }
}

/// The response of a server or of a route, to a request of the page or of the test itself.
///
/// ```no_run
/// # use mendwright::{prelude::*, serde_json::Value};
/// # async fn example(page: Page) -> Result {
/// let response = page.wait_for_response("**/api/orders");
/// page.get_by_role(Role::Button).name("Order").click().await?;
/// let response = response.await?;
/// assert_eq!(response.status(), 201);
/// assert_eq!(response.json::<Value>().await?["state"], "placed");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Response {
    pub(crate) request: Request,
    pub(crate) received: ResponseHead,
    pub(crate) body: ResponseBody,
    /// Set when the test looks at the status or the body. The test's own request fails the test if
    /// it has an error status and this is never set.
    pub(crate) was_read: ReadFlag,
}

/// Where a response's body is: still in the browser, or in memory, as after `route.fetch()`.
#[derive(Clone)]
pub(crate) enum ResponseBody {
    InBrowser(Arc<NetworkRequest>),
    Fetched(Arc<[u8]>),
}

impl ResponseBody {
    pub async fn read(&self) -> Attempt<Vec<u8>> {
        match self {
            Self::InBrowser(exchange) => exchange.body().await,
            Self::Fetched(bytes) => Ok(bytes.to_vec()),
        }
    }
}

impl Response {
    /// Returns the response to a request that the browser has reported, if it has one.
    pub(crate) fn reported(scope: &StepScope, exchange: &Arc<NetworkRequest>) -> Option<Self> {
        Some(Self {
            request: Request::reported(scope, exchange),
            received: exchange.received.get()?.clone(),
            body: ResponseBody::InBrowser(Arc::clone(exchange)),
            was_read: ReadFlag::default(),
        })
    }

    /// Returns the response of the navigation that has just ended in the page of `scope`.
    pub(crate) fn of_last_navigation(scope: &StepScope) -> Result<Self> {
        let request = scope.driver.page().and_then(driver::page::request_of_last_navigation);
        let response = Self::reported(scope, &request.map_err(Obstacle::into_error)?);
        Ok(response.expect("that request has its response"))
    }

    /// Describes the response in one line, such as `404 Not Found for GET https://example.test/`.
    pub(crate) fn summary(&self) -> String {
        let status = format!("{} {}", self.received.status, self.received.status_text);
        format!("{} for {} {}", status.trim_end(), self.request.method(), self.url())
    }

    /// Returns the request that this is the response to.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Returns the URL of the request.
    pub fn url(&self) -> &str {
        self.request.url()
    }

    /// Returns the HTTP status.
    ///
    /// An assertion that something is absent, such as `to_be_hidden`, normally fails on a page that
    /// came with a status such as 404, since an error page lacks everything. Once the test has read
    /// that status here, such an assertion may pass.
    pub fn status(&self) -> u16 {
        self.was_read.set(true);
        if let RequestSource::Reported(exchange) = &self.request.source
            && let Some(document) = exchange.document_id()
        {
            self.request.context_scope.driver.accept_document(document);
        }
        self.received.status
    }

    /// Returns the words after the status, such as `Not Found`. HTTP/2 has none.
    pub fn status_text(&self) -> &str {
        self.was_read.set(true);
        &self.received.status_text
    }

    /// Returns whether the status is from 200 to 299. This counts as reading the status, with the
    /// effect on assertions of absence that `status` describes.
    pub fn ok(&self) -> bool {
        (200..300).contains(&self.status())
    }

    /// Returns the first value of one of the [`headers`](Self::headers). `name` may be in any case.
    pub fn header(&self, name: impl AsRef<str>) -> Option<&str> {
        first_header(&self.received.headers, name.as_ref())
    }

    /// Returns the headers, with their names in lower case. For `set-cookie`, see
    /// [`all_headers`](Self::all_headers).
    pub fn headers(&self) -> &[(String, String)] {
        &self.received.headers
    }

    /// Gives the headers as they came over the network. For a response that the browser did not get
    /// from the network, this may give only the same as `headers`.
    #[track_caller]
    pub fn all_headers(&self) -> Step<Vec<(String, String)>> {
        self.request.headers_on_wire(true, self.headers())
    }

    /// Waits for the whole body.
    #[track_caller]
    pub fn body(&self) -> Step<Vec<u8>> {
        self.read("response.body", Ok)
    }

    /// Waits for the whole body, as text.
    #[track_caller]
    pub fn text(&self) -> Step<String> {
        self.read("response.text", |body| {
            String::from_utf8(body).map_err(|_| "the body is not UTF-8".to_owned())
        })
    }

    /// Waits for the whole body, and reads it as JSON.
    #[track_caller]
    pub fn json<T: DeserializeOwned + Send + 'static>(&self) -> Step<T> {
        self.read("response.json", |body| parse_json(&body))
    }

    /// Builds a step that waits for the whole body, and then converts it.
    #[track_caller]
    fn read<T: Send + 'static>(
        &self,
        name: &str,
        convert: fn(Vec<u8>) -> Result<T, String>,
    ) -> Step<T> {
        self.was_read.set(true);
        self.request.step_builder(name).step_with(
            (self.clone(), convert),
            |_, (response, convert)| {
                Box::pin(async move {
                    convert(response.body.read().await?).map_err(|problem| {
                        Obstacle::Fatal(
                            ErrorKind::Other,
                            format!("{problem}; it came with {}", response.summary()),
                        )
                    })
                })
            },
        )
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Response({} from {})", self.received.status, mask_all_url_values(self.url()))
    }
}
