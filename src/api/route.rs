//! A request that a route holds, and the ways of answering it.

use std::fmt;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

use serde::Serialize;

use super::errand::Errand;
use super::http::Body;
use super::{Request, Response};
use crate::config::check_header;
use crate::driver::{Headers, Obstacle, PausedRequest, RequestBody};
use crate::error::{Error, ErrorKind, Result};
use crate::naming::media_type;
use crate::session::StepScope;

type Answering = Pin<Box<dyn Future<Output = Result> + Send>>;

/// A request that waits for the handler of a [`route`](crate::Page::route).
///
/// The handler must end in one of `fulfill`, `continue_`, `fallback` and `abort`. If it drops the
/// route instead, the request is aborted and the test fails.
pub struct Route {
    /// `None` once it has had its answer.
    paused: Option<PausedRequest>,
    request: Request,
    errand: Errand,
}

fn mistake(problem: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, problem)
}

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
    pub(super) fn new(
        paused: PausedRequest,
        context_scope: Arc<StepScope>,
        errand: Errand,
    ) -> Self {
        let request =
            Request { context_scope, sent: Arc::new(paused.sent.clone()), exchange: None };
        Self { request, paused: Some(paused), errand }
    }

    /// The request, with the changes of any handler before this one.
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
            body: Body::Fetched(Arc::new([])),
            mistake: None,
        }
    }

    /// Sends the request to the network, changed or as it is, past any other route. If it needs a
    /// CORS preflight, the server must allow it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/**", |route| route.continue_().header("x-tenant", "acme")).await?;
    /// # Ok(()) }
    /// ```
    pub fn continue_(self) -> Forward {
        Forward { route: self, asks_others: false, mistake: None }
    }

    /// Passes the request, changed or as it is, to the next route that matches, or else to the network.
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
        Forward { route: self, asks_others: true, mistake: None }
    }

    /// Fails the request, as a broken network would.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/*.{png,jpg}", |route| route.abort()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn abort(mut self) -> Result {
        if let Some(paused) = self.paused.take() {
            // The page may have given the request up already.
            let _ = paused.abort().await;
        }
        Ok(())
    }

    /// Gets the server's own answer, which the page does not see yet. A redirect is not followed.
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
        let fetched =
            paused.ok_or_else(|| mistake("a request can be fetched only once"))?.fetch().await;
        let fetched = fetched.map_err(|problem| Error::new(ErrorKind::Navigation, problem))?;
        let Some((received, body)) = fetched else {
            // Nobody is left to answer, so the rest of the handler is not run.
            return std::future::pending().await;
        };

        Ok(Response { request: self.request.clone(), received, body: Body::Fetched(body.into()) })
    }

    fn reject_formatted_secret(&self, text: impl fmt::Display) {
        self.request.context_scope.record().reject_formatted_secret(&text);
    }

    fn refuse(mut self, problem: String) -> Error {
        self.paused.take().map(PausedRequest::abort);
        mistake(problem)
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        if self.paused.take().map(PausedRequest::abort).is_some() {
            let request = &self.request;
            self.errand.fail(&format!(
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
    body: Body,
    mistake: Option<String>,
}

impl Fulfill {
    /// The HTTP status.
    pub fn status(self, status: u16) -> Self {
        let checked = (200..1000).contains(&status).then_some(());
        Self { status, ..self }
            .checked(checked.ok_or_else(|| format!("{status} is not the status of an answer")))
    }

    /// Sets a header. Only `set-cookie` adds to what is there.
    pub fn header(mut self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.route.reject_formatted_secret(value.as_ref());
        let set = replace_checked_header(&mut self.headers, name.as_ref(), Some(value.as_ref()));
        self.checked(set)
    }

    /// Sets the `content-type` header.
    pub fn content_type(self, content_type: impl AsRef<str>) -> Self {
        self.header("content-type", content_type)
    }

    /// The body, as text or bytes.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        self.route.reject_formatted_secret(String::from_utf8_lossy(&body));
        Self { body: Body::Fetched(body.into()), ..self }
    }

    /// A value as the body, with the content type of JSON.
    pub fn json(self, value: impl Serialize) -> Self {
        match serde_json::to_vec(&value) {
            Ok(json) => self.body(json).typed("application/json"),
            Err(error) => self.checked(Err(format!("the body cannot be sent as JSON: {error}"))),
        }
    }

    /// A file as the body, from the package's folder, with the content type that its name suggests.
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        let path = self.route.request.context_scope.test.info.package_dir.join(path);
        match std::fs::read(&path) {
            Ok(bytes) => self.body(bytes).typed(media_type(&path)),
            Err(error) => self.checked(Err(format!("{} cannot be read: {error}", path.display()))),
        }
    }

    /// Starts from the status, the headers and the body of `response`.
    pub fn response(self, response: &Response) -> Self {
        Self {
            status: response.status(),
            headers: response.headers().to_vec(),
            body: response.body.clone(),
            ..self
        }
    }

    fn typed(self, content_type: &str) -> Self {
        let has_type = self.headers.iter().any(|(name, _)| name == "content-type");
        if has_type { self } else { self.content_type(content_type) }
    }

    fn checked(self, outcome: Result<(), String>) -> Self {
        Self { mistake: self.mistake.or(outcome.err()), ..self }
    }
}

impl IntoFuture for Fulfill {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Answering {
        let Self { mut route, status, headers, body, mistake } = self;
        Box::pin(async move {
            if let Some(problem) = mistake {
                return Err(route.refuse(problem));
            }
            let body = body.read().await.map_err(Obstacle::into_error)?;
            let Some(paused) = route.paused.take() else { return Ok(()) };
            paused.fulfil(status, headers, &body).await.map_err(self::mistake)
        })
    }
}

/// The request that [`Route::continue_`] or [`Route::fallback`] lets go when it is awaited.
#[must_use = "the request is held until this is awaited or returned"]
pub struct Forward {
    route: Route,
    asks_others: bool,
    mistake: Option<String>,
}

impl Forward {
    /// Sends it to another URL, which the page does not learn of. It may be relative to the old one.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        self.route.reject_formatted_secret(url.as_ref());
        self.change(|sent| {
            let joined = url::Url::parse(&sent.url).and_then(|old| old.join(url.as_ref()));
            sent.url =
                joined.map_err(|error| format!("{:?} is not a URL: {error}", url.as_ref()))?.into();
            Ok(())
        })
    }

    /// Changes the method.
    pub fn method(self, method: impl AsRef<str>) -> Self {
        self.change(|sent| {
            sent.method = method.as_ref().to_uppercase();
            check_header(&sent.method, "").map_err(|_| format!("{:?} is not a method", sent.method))
        })
    }

    /// Sets a header. The browser keeps `host` to itself.
    pub fn header(self, name: impl AsRef<str>, value: impl AsRef<str>) -> Self {
        self.route.reject_formatted_secret(value.as_ref());
        self.change(|sent| {
            replace_checked_header(&mut sent.headers, name.as_ref(), Some(value.as_ref()))
        })
    }

    /// Removes a header.
    pub fn remove_header(self, name: impl AsRef<str>) -> Self {
        self.change(|sent| replace_checked_header(&mut sent.headers, name.as_ref(), None))
    }

    /// Replaces the body.
    pub fn post_data(self, body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        self.route.reject_formatted_secret(String::from_utf8_lossy(&body));
        self.change(|sent| {
            sent.body = Some(RequestBody::from(body));
            Ok(())
        })
    }

    fn change(
        mut self,
        change: impl FnOnce(&mut crate::driver::RequestData) -> Result<(), String>,
    ) -> Self {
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

    fn into_future(self) -> Answering {
        let Self { mut route, asks_others, mistake } = self;
        Box::pin(async move {
            if let Some(problem) = mistake {
                return Err(route.refuse(problem));
            }
            match route.paused.take() {
                Some(paused) if !asks_others => {
                    return paused.send_on().await.map_err(self::mistake);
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
