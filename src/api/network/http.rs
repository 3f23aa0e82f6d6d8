//! [`Request`] and [`Response`], as a test sees them.
//!
//! A method that has to wait, such as for a body, returns a [`Step`], which runs when it is
//! awaited.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::api::Step;
use crate::api::step::builder::StepBuilder;
use crate::driver::{Attempt, Headers, NetworkRequest, Obstacle, RequestData, ResponseHead};
use crate::error::{Error, ErrorKind, Result};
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
    /// The request's progress on the network. `None` for a request that is paused for a handler of
    /// `page.route(…)`.
    pub(crate) exchange: Option<Arc<NetworkRequest>>,
}

fn first_header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body)
        .map_err(|error| format!("the body is no {} in JSON: {error}", std::any::type_name::<T>()))
}

impl Request {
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
        let builder = StepBuilder::new(&self.context_scope, "all_headers", StepKind::Wait, None)
            .observing_only();
        builder.step_with(
            (self.exchange.clone(), of_response, known.to_vec()),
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

/// The response of a server or of a route.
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
        if let Some(document) =
            self.request.exchange.as_ref().and_then(|exchange| exchange.document_id())
        {
            self.request.context_scope.driver.accept_document(document);
        }
        self.received.status
    }

    /// Returns the words after the status, such as `Not Found`. HTTP/2 has none.
    pub fn status_text(&self) -> &str {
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
        let builder = StepBuilder::new(&self.request.context_scope, name, StepKind::Wait, None)
            .observing_only();
        builder.step_with((self.body.clone(), convert), |_, (body, convert)| {
            Box::pin(async move {
                convert(body.read().await?)
                    .map_err(|problem| Obstacle::Fatal(ErrorKind::Other, problem))
            })
        })
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Response({} from {})", self.received.status, mask_all_url_values(self.url()))
    }
}
