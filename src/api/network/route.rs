//! [`Route`], a request that is paused for a test's handler, and the ways of answering it.
//!
//! `reject_formatted_secret` fails the test if a text for the request or its answer was made by
//! formatting a `Secret`, such as a password. Formatting gives a placeholder and not the secret's
//! value, so the wrong text would be sent.

use std::fmt;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use serde::Serialize;

use super::http::{RequestSource, ResponseBody};
use super::mocks::stream::StartStream;
use crate::api::handlers::task::HandlerTask;
use crate::api::{Request, Response};
use crate::config::check_header;
use crate::driver::{AbortReason, Headers, Obstacle, PausedRequest, RequestBody, RequestData};
use crate::error::{Error, ErrorKind, ReadFlag, Result};
use crate::naming::media_type;
use crate::session::StepScope;

/// A request that waits for the handler of a [`route`](crate::Page::route).
///
/// The handler must end in one of `fulfill`, `stream`, `continue_`, `fallback` and `abort`. If it
/// drops the route instead, the request is aborted and the test fails.
pub struct Route {
    /// `None` once the request has been answered.
    paused: Option<PausedRequest>,
    request: Request,
    task: HandlerTask,
}

fn usage_error(problem: String) -> Error {
    Error::new(ErrorKind::Usage, problem)
}

/// Sets a header, or removes it if `value` is `None`. A `set-cookie` value is added to the others.
/// The error says why the name or the value is not allowed.
fn replace_checked_header(
    headers: &mut Headers,
    name: &str,
    value: Option<&str>,
) -> Result<(), String> {
    check_header(name, value.unwrap_or_default())?;
    let name = name.to_lowercase();
    headers.retain(|(known, _)| *known != name || (name == "set-cookie" && value.is_some()));
    headers.extend(value.map(|value| (name, value.to_owned())));
    Ok(())
}

impl Route {
    pub(crate) fn new(
        paused: PausedRequest,
        context_scope: Arc<StepScope>,
        task: HandlerTask,
    ) -> Self {
        let source = RequestSource::Paused(paused.request_id().to_owned());
        let request = Request { context_scope, sent: Arc::new(paused.sent.clone()), source };
        Self { request, paused: Some(paused), task }
    }

    /// Returns the request, with the changes that earlier handlers have made.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Answers in the server's place: with status 200 and no body, unless told otherwise.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, serde_json::json};
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/weather", |route| route.fulfill().json(json!({ "sky": "clear" }))).await?;
    /// page.route("**/api/orders", |route| route.fulfill().status(503).body("down")).await?;
    /// # Ok(()) }
    /// ```
    pub fn fulfill(self) -> Fulfill {
        Fulfill {
            route: self,
            status: 200,
            headers: Vec::new(),
            body: ResponseBody::Fetched(Arc::new([])),
            mistake: None,
        }
    }

    /// Sends the request to the network, changed or as it is, and skips any other route. If the
    /// request needs a CORS preflight, the server must allow it. After `fetch`, the request is not
    /// sent again, and the page gets the fetched response.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/**", |route| route.continue_().header("x-tenant", "acme")).await?;
    /// # Ok(()) }
    /// ```
    pub fn continue_(self) -> Forward {
        Forward { route: self, tries_other_routes: false, mistake: None }
    }

    /// Passes the request, changed or as it is, to the next route that matches, or else to the
    /// network. After `fetch`, no other route is asked, and the page gets the fetched response.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/notes", async |route| match route.request().method() {
    ///     "POST" => route.fulfill().status(500).await,
    ///     _ => route.fallback().await,
    /// })
    /// .await?;
    /// # Ok(()) }
    /// ```
    pub fn fallback(self) -> Forward {
        Forward { route: self, tries_other_routes: true, mistake: None }
    }

    /// Fails the request, as a broken network would.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/*.{png,jpg}", |route| route.abort()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn abort(self) -> Result {
        self.abort_with(AbortReason::Failed).await
    }

    /// Like [`abort`](Self::abort), with the error that the browser is to report.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, AbortReason};
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/**", |route| route.abort_with(AbortReason::TimedOut)).await?;
    /// # Ok(()) }
    /// ```
    pub async fn abort_with(mut self, reason: AbortReason) -> Result {
        let Some(paused) = self.paused.take() else { return Ok(()) };
        paused.abort(reason).await.map_err(|error| Obstacle::from(error).into_error())
    }

    /// Answers in the server's place, with a body that the test sends piece by piece. Awaiting the
    /// result sends the status and the headers, and gives the
    /// [`ResponseStream`](crate::ResponseStream).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/progress", async |route| {
    ///     let stream = route.stream().await?;
    ///     stream.send_event("50").await?;
    ///     stream.send_named_event("done", "100").await
    /// })
    /// .await?;
    /// # Ok(()) }
    /// ```
    pub fn stream(self) -> StartStream {
        StartStream::new(self.fulfill())
    }

    /// Gets the server's own response, which the page does not see yet. A redirect is not followed.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, serde_json::Value};
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/me", async |mut route| {
    ///     let response = route.fetch().await?;
    ///     let mut me: Value = response.json().await?;
    ///     me["plan"] = "expired".into();
    ///     route.fulfill().response(&response).json(me).await
    /// })
    /// .await?;
    /// # Ok(()) }
    /// ```
    pub async fn fetch(&mut self) -> Result<Response> {
        let paused = self.paused.as_mut().filter(|paused| !paused.has_gone_out());
        let fetched = paused
            .ok_or_else(|| usage_error("a request can be fetched only once".to_owned()))?
            .fetch()
            .await;
        let fetched = fetched.map_err(|problem| Error::new(ErrorKind::Navigation, problem))?;
        let Some((received, body)) = fetched else {
            // The page has stopped waiting for the request. This future never completes, so that
            // the rest of the handler is not run.
            return std::future::pending().await;
        };

        Ok(Response {
            request: self.request.clone(),
            received,
            body: ResponseBody::Fetched(body.into()),
            was_read: ReadFlag::default(),
        })
    }

    fn reject_formatted_secret(&self, text: &str) {
        self.request.context_scope.record().reject_formatted_secret(&text);
    }

    /// Aborts the request because of a mistake in the handler, and returns the handler's error.
    fn abort_for_mistake(mut self, problem: String) -> Error {
        if let Some(paused) = self.paused.take() {
            // The command is sent at once, and its reply is of no interest.
            drop(paused.abort(AbortReason::Failed));
        }
        usage_error(problem)
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        if let Some(paused) = self.paused.take() {
            drop(paused.abort(AbortReason::Failed));
            let request = &self.request;
            self.task.fail(&format!(
                "left {} {} unanswered; end it with route.fulfill(), continue_(), fallback() or abort(), and await that",
                request.method(),
                request.url()
            ));
        }
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Route({:?})", self.request)
    }
}

/// The answer that [`Route::fulfill`] gives when it is awaited.
#[must_use = "the request is not answered until this is awaited or returned"]
pub struct Fulfill {
    route: Route,
    status: u16,
    headers: Headers,
    body: ResponseBody,
    /// The message for the first invalid part of the answer, such as a bad status. Awaiting the
    /// answer fails with it.
    mistake: Option<String>,
}

impl Fulfill {
    /// Sets the HTTP status.
    pub fn status(self, status: u16) -> Self {
        let checked = match (200..1000).contains(&status) {
            true => Ok(()),
            false => Err(format!("{status} is not the status of an answer")),
        };
        Self { status, ..self }.note_mistake(checked)
    }

    /// Sets a header, in place of any earlier value. Only `set-cookie` adds to the earlier values.
    pub fn header(self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.set_header(name.as_ref(), value.as_ref())
    }

    /// Sets the `content-type` header.
    pub fn content_type(self, content_type: impl AsRef<str>) -> Self {
        self.set_header("content-type", content_type.as_ref())
    }

    /// Sets the body, as text or bytes.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        self.set_body(body.into())
    }

    /// Sends a value as a JSON body. The content type is `application/json`, unless one has been
    /// set.
    pub fn json(self, value: impl Serialize) -> Self {
        self.set_json(serde_json::to_vec(&value))
    }

    /// Sends a file as the body. Unless a content type has been set, it is the one that the file's
    /// name suggests. The path is relative to the package's folder.
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        self.set_file(path.as_ref())
    }

    /// Takes the status, the headers and the body from `response`, in place of any that were set
    /// before. Later calls can change them.
    pub fn response(self, response: &Response) -> Self {
        Self {
            status: response.status(),
            headers: response.headers().to_vec(),
            body: response.body.clone(),
            ..self
        }
    }

    fn set_header(mut self, name: &str, value: &str) -> Self {
        self.route.reject_formatted_secret(value);
        let set = replace_checked_header(&mut self.headers, name, Some(value));
        self.note_mistake(set)
    }

    fn set_body(self, body: Vec<u8>) -> Self {
        self.route.reject_formatted_secret(&String::from_utf8_lossy(&body));
        Self { body: ResponseBody::Fetched(body.into()), ..self }
    }

    fn set_json(self, json: serde_json::Result<Vec<u8>>) -> Self {
        match json {
            Ok(json) => self.set_body(json).with_default_content_type("application/json"),
            Err(error) => {
                self.note_mistake(Err(format!("the body cannot be sent as JSON: {error}")))
            }
        }
    }

    fn set_file(self, path: &Path) -> Self {
        let path = self.route.request.context_scope.test.info.package_dir.join(path);
        match std::fs::read(&path) {
            Ok(bytes) => self.set_body(bytes).with_default_content_type(media_type(&path)),
            Err(error) => {
                self.note_mistake(Err(format!("{} cannot be read: {error}", path.display())))
            }
        }
    }

    pub(super) fn with_default_content_type(self, content_type: &str) -> Self {
        let has_type = self.headers.iter().any(|(name, _)| name == "content-type");
        if has_type { self } else { self.content_type(content_type) }
    }

    /// Sets the whole answer. Its texts are not the test's, and may hold the mask of a secret.
    pub(super) fn unchecked(self, status: u16, headers: Headers, body: Vec<u8>) -> Self {
        Self { status, headers, body: ResponseBody::Fetched(body.into()), ..self }
    }

    pub(super) fn request(&self) -> &Request {
        &self.route.request
    }

    /// Gives up the answer, for a caller that sends the body in another way. Returns the request
    /// with the status and the headers. On a mistake, the request is aborted.
    pub(super) fn into_head(self) -> Result<(PausedRequest, u16, Headers)> {
        let Self { mut route, status, headers, mistake, .. } = self;
        match (route.paused.take_if(|paused| mistake.is_none() && !paused.has_gone_out()), mistake)
        {
            (Some(paused), _) => Ok((paused, status, headers)),
            (None, mistake) => Err(route.abort_for_mistake(mistake.unwrap_or_else(|| {
                "a request that has been fetched cannot be streamed".to_owned()
            }))),
        }
    }

    pub(super) fn note_mistake(self, outcome: Result<(), String>) -> Self {
        Self { mistake: self.mistake.or(outcome.err()), ..self }
    }
}

impl IntoFuture for Fulfill {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut route, status, headers, body, mistake } = self;
        Box::pin(async move {
            if let Some(problem) = mistake {
                return Err(route.abort_for_mistake(problem));
            }
            let body = body.read().await.map_err(Obstacle::into_error)?;
            let Some(paused) = route.paused.take() else { return Ok(()) };
            paused.fulfill(status, headers, &body).await.map_err(usage_error)
        })
    }
}

/// The request that [`Route::continue_`] or [`Route::fallback`] sends on when this is awaited.
#[must_use = "the request is held until this is awaited or returned"]
pub struct Forward {
    route: Route,
    /// True for `fallback`, and false for `continue_`.
    tries_other_routes: bool,
    /// The message for the first invalid change to the request. Awaiting this value fails with it.
    mistake: Option<String>,
}

impl Forward {
    /// Sends the request to another URL, which may be relative to the old one. The page does not
    /// learn of the change.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        self.set_url(url.as_ref())
    }

    /// Changes the method.
    pub fn method(self, method: impl AsRef<str>) -> Self {
        self.set_method(method.as_ref())
    }

    /// Sets a header. The browser does not let `host` be changed.
    pub fn header(self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.set_header(name.as_ref(), Some(value.as_ref()))
    }

    /// Removes a header.
    pub fn remove_header(self, name: impl AsRef<str>) -> Self {
        self.set_header(name.as_ref(), None)
    }

    /// Replaces the body.
    pub fn post_data(self, body: impl Into<Vec<u8>>) -> Self {
        self.set_body(body.into())
    }

    fn set_url(self, url: &str) -> Self {
        self.route.reject_formatted_secret(url);
        self.change(|sent| {
            let joined = url::Url::parse(&sent.url).and_then(|old| old.join(url));
            sent.url = joined.map_err(|error| format!("{:?} is not a URL: {error}", url))?.into();
            Ok(())
        })
    }

    fn set_method(self, method: &str) -> Self {
        self.change(|sent| {
            sent.method = method.to_uppercase();
            check_header(&sent.method, "").map_err(|_| format!("{:?} is not a method", sent.method))
        })
    }

    /// Sets a header, or removes it if `value` is `None`.
    fn set_header(self, name: &str, value: Option<&str>) -> Self {
        if let Some(value) = value {
            self.route.reject_formatted_secret(value);
        }
        self.change(|sent| replace_checked_header(&mut sent.headers, name, value))
    }

    fn set_body(self, body: Vec<u8>) -> Self {
        self.route.reject_formatted_secret(&String::from_utf8_lossy(&body));
        self.change(|sent| {
            sent.body = Some(RequestBody::from(body));
            Ok(())
        })
    }

    /// Applies `change` to the paused request. If `change` fails, or the request has been fetched
    /// and so can no longer be changed, stores the error in `mistake`, unless `mistake` is already
    /// set.
    fn change(mut self, change: impl FnOnce(&mut RequestData) -> Result<(), String>) -> Self {
        let outcome = match self.route.paused.as_mut().filter(|paused| !paused.has_gone_out()) {
            Some(paused) => change(&mut paused.sent),
            None => Err("a request that has been fetched can no longer be changed".to_owned()),
        };
        Self { mistake: self.mistake.or(outcome.err()), ..self }
    }
}

impl IntoFuture for Forward {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut route, tries_other_routes, mistake } = self;
        Box::pin(async move {
            if let Some(problem) = mistake {
                return Err(route.abort_for_mistake(problem));
            }
            match route.paused.take() {
                Some(paused) if !tries_other_routes => {
                    return paused.send_on().await.map_err(usage_error);
                }
                Some(paused) => paused.pass_on(),
                None => {}
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Fulfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fulfill({} to {:?})", self.status, self.route.request)
    }
}

impl fmt::Debug for Forward {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Forward({:?})", self.route.request)
    }
}
