//! A request that the browser has paused, and what a route's handler can do with it: pass it to the
//! next route, send it to the network, fetch its response, answer it in the server's place, or fail
//! it.
//!
//! A *route* is a URL pattern with a handler, which a test adds to mock or change requests. A
//! mocked server cannot answer a CORS preflight, so Mendwright itself *grants* (allows) the
//! preflight of a request that a route matches. If the request goes to the network after all, the
//! real server is first asked whether it allows the request.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use futures_util::future::BoxFuture;

use super::interception::{GrantedPreflight, RequestOwner};
use super::preflight::{PreflightCheck, describe_refusal};
use super::url_matcher::UrlMatcher;
use crate::protocol::{
    AbortReason, Headers, LARGEST_MESSAGE, Paused, PausedEvent, ProtocolError, Reply, RequestData,
    ResponseHead,
};

/// The largest body that fits in one protocol message. A body travels as base64, which takes four
/// bytes for three.
const LARGEST_BODY: usize = LARGEST_MESSAGE / 4 * 3;

/// A route that a test has added.
pub(crate) struct RouteRule {
    /// A text that is equal for equal patterns, by which `unroute` finds the route.
    pub identity: String,
    pub pattern: UrlMatcher,
    /// The name that the test has given this route, so that the route can be removed alone.
    pub label: Option<String>,
    /// How many more requests the route may handle.
    pub uses_left: AtomicU64,
    /// Whether Mendwright has added this route to send requests from the test's process, as for a
    /// client certificate. It gets only the requests that the test's routes pass on to the network.
    pub replaces_network: bool,
    /// Runs on the thread that reads the browser's events, so it must only start its work and
    /// return.
    pub handler: Box<dyn Fn(PausedRequest) + Send + Sync>,
}

/// A request that stays paused until one of the methods here decides what happens to it.
pub(crate) struct PausedRequest {
    owner: Arc<dyn RequestOwner>,
    in_browser: Box<dyn Paused>,
    request_id: String,
    /// The request with the changes that handlers have made so far.
    pub sent: RequestData,
    /// The request as the page made it.
    original: RequestData,
    /// The routes that have not been asked yet. The last route is asked next.
    routes: Vec<Arc<RouteRule>>,
    /// The routes that send requests in the browser's place.
    network_routes: Vec<Arc<RouteRule>>,
    /// The request's CORS preflight, if Mendwright has granted that in the server's place.
    granted_preflight: Option<GrantedPreflight>,
    /// Whether a handler has called `fetch`, so that the server has already seen the request.
    has_gone_out: bool,
}

impl PausedRequest {
    /// `routes` are the routes to ask, and the last is asked first.
    pub(super) fn new(
        owner: Arc<dyn RequestOwner>,
        routes: Vec<Arc<RouteRule>>,
        event: PausedEvent,
    ) -> Self {
        let (network_routes, routes) = routes.into_iter().partition(|route| route.replaces_network);
        Self {
            routes,
            network_routes,
            owner,
            in_browser: event.paused,
            request_id: event.request_id,
            original: event.sent.clone(),
            sent: event.sent,
            granted_preflight: None,
            has_gone_out: false,
        }
    }

    /// Returns whether any route that has uses left matches the request.
    pub(super) fn may_match_route(&self) -> bool {
        self.routes
            .iter()
            .any(|route| route.uses_left.load(SeqCst) > 0 && route.pattern.is_match(&self.sent.url))
    }

    /// Moves the preflight that Mendwright has granted for this request, if any, from the list of
    /// granted preflights into `granted_preflight`.
    pub(super) fn take_granted_preflight(&mut self) {
        self.granted_preflight = self.owner.interception().preflights().take_grant_for(&self.sent);
    }

    /// Returns false if Mendwright has granted this request's preflight, and the real server
    /// refuses that preflight.
    async fn passes_real_preflight(&mut self) -> bool {
        let Some(preflight) = self.granted_preflight.take() else { return true };
        let check = PreflightCheck {
            owner: &self.owner,
            paused: &*self.in_browser,
            original: &self.original,
            changed: &self.sent,
        };
        check.passes(preflight).await
    }

    /// Hands the request to the next route that matches and has uses left, or else to the network.
    /// If the request has been fetched, no route is asked, and the fetched response goes to the
    /// page.
    pub fn pass_on(mut self) {
        let use_once = |left: u64| left.checked_sub(1);
        while let Some(route) = self.routes.pop().filter(|_| !self.has_gone_out) {
            if route.pattern.is_match(&self.sent.url)
                && route.uses_left.fetch_update(SeqCst, SeqCst, use_once).is_ok()
            {
                return (route.handler)(self);
            }
        }
        self.send_on_in_background();
    }

    /// Does the same as [`Self::send_on`], for a caller that cannot wait. If `send_on` returns an
    /// error, the test fails.
    pub(super) fn send_on_in_background(self) {
        let cannot_fail = self.changed_body().is_none() && self.sent.url == self.original.url;
        if self.granted_preflight.is_none() && cannot_fail && self.network_route().is_none() {
            return drop(self.in_browser.resume(&self.sent));
        }
        let record = Arc::clone(self.owner.record());
        let runtime = self.owner.runtime().clone();
        let task: BoxFuture<'static, ()> = Box::pin(async move {
            if let Err(problem) = self.send_on().await {
                record.faults.add(problem);
            }
        });
        runtime.spawn(task);
    }

    /// Sends the request to the network. If the request has been fetched, lets the fetched response
    /// go on to the page. If the real server refuses a preflight that Mendwright has granted, fails
    /// the request and returns `Ok`.
    pub async fn send_on(mut self) -> Result<(), String> {
        if !self.passes_real_preflight().await {
            drop(self.fail());
            return Ok(());
        }
        if let Some(route) = self.network_route() {
            (self.sent, self.has_gone_out) = (self.outgoing(), true);
            (route.handler)(self);
            return Ok(());
        }
        self.check_size(self.changed_body().map_or(0, <[u8]>::len))?;
        self.confirm(self.in_browser.resume(&self.outgoing())).await
    }

    /// Returns the route that is to send the request in the browser's place, if there is one.
    fn network_route(&self) -> Option<Arc<RouteRule>> {
        let fits = |route: &&Arc<RouteRule>| route.pattern.is_match(&self.sent.url);
        self.network_routes.iter().rfind(fits).filter(|_| !self.has_gone_out).cloned()
    }

    /// Sends the request to a mock's own server at `url`, without the test's credentials. The page
    /// does not learn of the change.
    pub(in crate::driver) async fn send_to_mock(mut self, url: String) -> Result<(), String> {
        let _ = self.in_browser.allow_local_network().await;
        self.sent.url = url;
        self.confirm(self.in_browser.resume(&self.outgoing())).await
    }

    /// Returns the URL that the page has asked for, whatever a route has changed since.
    pub(in crate::driver) fn original_url(&self) -> &str {
        &self.original.url
    }

    /// Returns the id under which the browser reports the request.
    pub fn request_id(&self) -> &str {
        &self.request_id
    }

    /// Returns the id of the page that has made the request, if a page has.
    pub fn page_id(&self) -> Option<&str> {
        self.owner.page_id()
    }

    /// Returns the body if a handler has replaced it.
    fn changed_body(&self) -> Option<&[u8]> {
        self.sent.body_unless_same_as(&self.original)
    }

    /// Returns the request as it is to go out.
    fn outgoing(&self) -> RequestData {
        let mut request = self.sent.clone();
        if request.url != self.original.url {
            self.owner.remove_credentials_unless_for_app(&request.url, &mut request.headers);
        }
        request
    }

    pub fn has_gone_out(&self) -> bool {
        self.has_gone_out
    }

    /// Sends the request to the network, and returns the response and its body without giving them
    /// to the page. A redirect is returned with an empty body. Returns `Ok(None)` if the page has
    /// stopped waiting for the response.
    pub async fn fetch(&mut self) -> Result<Option<(ResponseHead, Vec<u8>)>, String> {
        if !self.passes_real_preflight().await {
            return Err(describe_refusal(&self.sent.url));
        }
        self.check_size(self.changed_body().map_or(0, <[u8]>::len))?;
        let response = self.in_browser.fetch(&self.outgoing());
        self.has_gone_out = true;
        let received = match response.await {
            Ok(Ok(received)) => received,
            Ok(Err(reason)) => {
                return Err(format!("{} could not be fetched ({reason})", self.sent.url));
            }
            Err(error) => return self.handle_refusal(error).map(|()| None),
        };
        let header = |name: &str| received.headers.iter().find(|(known, _)| known == name);
        if (300..400).contains(&received.status) && header("location").is_some() {
            return Ok(Some((received, Vec::new())));
        }
        let length = header("content-length").filter(|_| self.sent.method != "HEAD");
        self.check_size(length.and_then(|(_, length)| length.parse().ok()).unwrap_or(0))?;
        match self.in_browser.fetched_body().await {
            Ok(body) => Ok(Some((received, body))),
            Err(ProtocolError::TooLarge(_)) => Err(self.fail_for_size()),
            Err(error) if has_page_given_up(&error) => Ok(None),
            Err(error) => Err(format!("the body from {} cannot be read: {error}", self.sent.url)),
        }
    }

    /// Answers the request in the server's place.
    pub async fn fulfill(self, status: u16, headers: Headers, body: &[u8]) -> Result<(), String> {
        self.check_size(body.len())?;
        if self.sent.resource_type == "document" {
            let _ = self.in_browser.allow_local_network().await;
        }
        self.confirm(self.send_response(status, headers, body)).await
    }

    /// Sends the response for [`Self::fulfill`], without any checks and without waiting.
    pub(super) fn send_response(
        &self,
        status: u16,
        mut headers: Headers,
        body: &[u8],
    ) -> Reply<()> {
        // The body is complete and not compressed, even if the headers come from a fetched response
        // that was chunked or compressed. So the headers that describe its encoding are removed,
        // and its length is set anew.
        headers.retain(|(name, _)| {
            !["content-length", "content-encoding", "transfer-encoding"].contains(&name.as_str())
        });
        headers.push(("content-length".to_owned(), body.len().to_string()));
        let has_cors_header = headers.iter().any(|(name, _)| name == "access-control-allow-origin");
        // A mocked response gets the CORS headers that let the page read it, unless it has its own.
        // A fetched response is not given them, or a server that lacks those headers would pass the
        // test.
        if let Some(origin) =
            self.sent.header("origin").filter(|_| !has_cors_header && !self.has_gone_out)
        {
            headers.push(("access-control-allow-origin".to_owned(), origin.to_owned()));
            headers.push(("access-control-allow-credentials".to_owned(), "true".to_owned()));
        }
        let phrase =
            http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        self.in_browser.fulfill(status, phrase.unwrap_or("Unknown"), &headers, body)
    }

    /// Fails the request, as the test has asked. If the engine cannot give this reason, the request
    /// fails all the same, and the reply says so.
    pub fn abort(self, reason: AbortReason) -> Reply<()> {
        self.owner.expect_abort(self.request_id.clone());
        let reply = self.in_browser.fail(reason);
        Box::pin(async move {
            match reply.await {
                Err(error @ ProtocolError::Unsupported { .. }) => self.fail().await.and(Err(error)),
                // The page may have given the request up already.
                _ => Ok(()),
            }
        })
    }

    /// Ends the request as if the page had cancelled it, so that a navigation shows no error page.
    pub(super) fn cancel(self) {
        drop(self.abort(AbortReason::Aborted));
    }

    /// Fails the request as the network would, and not as something that the test has asked for.
    pub(in crate::driver) fn fail(&self) -> Reply<()> {
        self.in_browser.fail(AbortReason::Failed)
    }

    /// Waits for the browser to accept a command about this request.
    async fn confirm(&self, reply: Reply<()>) -> Result<(), String> {
        reply.await.or_else(|error| self.handle_refusal(error))
    }

    /// Fails the request, which would otherwise stay paused for ever, and returns the reason.
    /// Returns `Ok` if the error only means that the page has cancelled the request or has gone.
    fn handle_refusal(&self, error: ProtocolError) -> Result<(), String> {
        if has_page_given_up(&error) {
            return Ok(());
        }
        if let ProtocolError::TooLarge(_) = error {
            return Err(self.fail_for_size());
        }
        drop(self.fail());
        Err(match error {
            ProtocolError::Unsupported { .. } => error.to_string(),
            _ => format!("the browser refused the answer: {error}"),
        })
    }

    fn check_size(&self, body_bytes: usize) -> Result<(), String> {
        if body_bytes > LARGEST_BODY { Err(self.fail_for_size()) } else { Ok(()) }
    }

    /// Fails the request for having too large a body, and also fails the test's action or assertion
    /// that is under way in the request's page. Returns the reason.
    fn fail_for_size(&self) -> String {
        let reason = format!(
            "a route's body for {} is over the limit of {} MiB, or {} MiB as it is sent",
            self.sent.url,
            LARGEST_BODY >> 20,
            LARGEST_MESSAGE >> 20
        );
        self.owner.interception().set_size_error(reason.clone());
        self.owner.changes().notify();
        self.owner.expect_abort(self.request_id.clone());
        drop(self.fail());
        reason
    }
}

/// Returns whether the error only means that the page has cancelled the request or has gone. That
/// can happen at any time, and is no fault of a handler's.
fn has_page_given_up(error: &ProtocolError) -> bool {
    error.is_target_gone() || matches!(error, ProtocolError::Disconnected)
}
