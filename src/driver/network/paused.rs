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

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::exchange::{Headers, RequestData, ResponseHead, body_of};
use super::interception::{GrantedPreflight, RequestOwner};
use super::preflight::{PreflightCheck, describe_refusal};
use super::url_matcher::UrlMatcher;
use crate::driver::json::{items_of, text_at};
use crate::protocol::cdp::commands::fetch;
use crate::protocol::cdp::commands::network::ErrorReason;
use crate::protocol::cdp::{CdpError, LARGEST_MESSAGE, PendingReply, Session};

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
    /// Runs on the thread that reads the browser's events, so it must only start its work and
    /// return.
    pub handler: Box<dyn Fn(PausedRequest) + Send + Sync>,
}

/// A request that stays paused until one of the methods here decides what happens to it.
pub(crate) struct PausedRequest {
    owner: Arc<dyn RequestOwner>,
    session: Session,
    /// The request's id in the protocol's `Fetch` domain.
    id: String,
    /// The request's id in the protocol's `Network` domain.
    network_id: String,
    /// The request with the changes that handlers have made so far.
    pub sent: RequestData,
    /// The request as the page made it.
    original: RequestData,
    /// The routes that have not been asked yet. The last route is asked next.
    routes: Vec<Arc<RouteRule>>,
    /// The request's CORS preflight, if Mendwright has granted that in the server's place.
    granted_preflight: Option<GrantedPreflight>,
    /// Whether the request is the result of a redirect.
    follows_redirect: bool,
    /// Whether a handler has called `fetch`, so that the server has already seen the request.
    has_gone_out: bool,
}

fn header_entries(headers: &Headers) -> Option<Vec<fetch::HeaderEntry>> {
    Some(headers.iter().map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect())
}

impl PausedRequest {
    /// Reads the event `Fetch.requestPaused`. `routes` are the routes to ask, and the last is asked
    /// first.
    pub(super) fn new(
        owner: Arc<dyn RequestOwner>,
        session: Session,
        routes: Vec<Arc<RouteRule>>,
        params: &Value,
    ) -> Self {
        let sent = RequestData::read(&params["request"], &params["resourceType"]);
        Self {
            routes,
            owner,
            session,
            id: text_at(params, "/requestId"),
            network_id: text_at(params, "/networkId"),
            original: sent.clone(),
            sent,
            granted_preflight: None,
            follows_redirect: params.get("redirectedRequestId").is_some(),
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
            session: &self.session,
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
        if self.granted_preflight.is_none() && self.changed_body().is_none() {
            return self.session.notify(self.continuation());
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
            drop(self.fail(ErrorReason::Failed));
            return Ok(());
        }
        self.check_size(self.changed_body().map_or(0, <[u8]>::len))?;
        self.confirm(self.session.call(self.continuation())).await
    }

    /// Returns the body if a handler has replaced it.
    fn changed_body(&self) -> Option<&[u8]> {
        let (body, original) = (self.sent.body.as_ref()?, self.original.body.as_ref());
        original.is_none_or(|original| !original.is_same_as(body)).then(|| &**body)
    }

    /// Returns the command that lets the request go on, with the changes that have been made to it.
    /// For a request that has been fetched, the command has no changes.
    fn continuation(&self) -> fetch::ContinueRequestParams {
        let unchanged = fetch::ContinueRequestParams::new(self.id.clone());
        if self.has_gone_out {
            return unchanged;
        }
        let (sent, original) = (&self.sent, &self.original);
        let mut headers = sent.headers.clone();
        if sent.url != original.url {
            self.owner.remove_credentials_unless_for_app(&sent.url, &mut headers);
        }
        // While requests are intercepted, the browser fails to send an `Origin` header that a
        // redirect has added or changed. If the command has a URL, the browser starts the request
        // anew with the headers that it has reported, and so sends that header.
        let would_lose_origin = self.follows_redirect
            && sent.resource_type != "document"
            && sent.header("origin").is_some();
        let has_changed_headers = headers != original.headers;
        // The `cookie` header that the browser reports may list cookies that the browser would not
        // send. So an unchanged `cookie` header is left out, and the browser adds its own.
        headers.retain(|(name, value)| name != "cookie" || original.header(name) != Some(value));
        fetch::ContinueRequestParams {
            url: (sent.url != original.url || would_lose_origin).then(|| sent.url.clone()),
            method: (sent.method != original.method).then(|| sent.method.clone()),
            headers: header_entries(&headers).filter(|_| has_changed_headers),
            post_data: self.changed_body().map(|body| STANDARD.encode(body).into()),
            ..unchanged
        }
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
        let response = self.owner.interception().await_response(self.id.clone());
        let send =
            fetch::ContinueRequestParams { intercept_response: Some(true), ..self.continuation() };
        self.has_gone_out = true;
        self.confirm(self.session.call(send)).await?;
        let Ok(answer) = response.await else { return Ok(None) };
        if let Some(reason) = answer["responseErrorReason"].as_str() {
            return Err(format!("{} could not be fetched ({reason})", self.sent.url));
        }
        let headers = items_of(&answer["responseHeaders"]).iter();
        let received = ResponseHead {
            is_from_network: true,
            status: answer["responseStatusCode"].as_u64().unwrap_or_default() as u16,
            status_text: text_at(&answer, "/responseStatusText"),
            headers: headers
                .map(|header| (text_at(header, "/name").to_lowercase(), text_at(header, "/value")))
                .collect(),
        };
        let header = |name: &str| received.headers.iter().find(|(known, _)| known == name);
        if (300..400).contains(&received.status) && header("location").is_some() {
            return Ok(Some((received, Vec::new())));
        }
        let length = header("content-length").filter(|_| self.sent.method != "HEAD");
        self.check_size(length.and_then(|(_, length)| length.parse().ok()).unwrap_or(0))?;
        match self.session.call(fetch::GetResponseBodyParams::new(self.id.clone())).await {
            Ok(reply) => Ok(Some((received, body_of(&reply)))),
            Err(CdpError::TooLarge(_)) => Err(self.fail_for_size()),
            Err(error) if has_page_given_up(&error) => Ok(None),
            Err(error) => Err(format!("the body from {} cannot be read: {error}", self.sent.url)),
        }
    }

    /// Answers the request in the server's place.
    pub async fn fulfil(self, status: u16, headers: Headers, body: &[u8]) -> Result<(), String> {
        self.check_size(body.len())?;
        if self.sent.resource_type == "document" {
            self.owner.permissions().allow_local_network_for(&self.sent.url).await;
        }
        self.confirm(self.send_response(status, headers, body)).await
    }

    /// Sends the response for [`Self::fulfil`], without any checks and without waiting.
    pub(super) fn send_response(
        &self,
        status: u16,
        mut headers: Headers,
        body: &[u8],
    ) -> PendingReply {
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
        let without_body = fetch::FulfillRequestParams {
            response_headers: header_entries(&headers),
            response_phrase: Some(phrase.unwrap_or("Unknown").to_owned()),
            ..fetch::FulfillRequestParams::new(self.id.clone(), status)
        };
        // The body is spliced into the JSON by hand, because in a debug build `serde_json` takes
        // seconds to search a large body for characters to escape. Base64 has no such characters.
        let fields = serde_json::to_string(&without_body).unwrap_or_default();
        let params = format!(r#"{{"body":"{}",{}"#, STANDARD.encode(body), &fields[1..]);
        self.session.call_with_json(fetch::FulfillRequestParams::IDENTIFIER, &params)
    }

    /// Fails the request, as the test has asked.
    pub fn abort(self) -> PendingReply {
        self.owner.expect_abort(self.network_id.clone());
        self.fail(ErrorReason::Failed)
    }

    /// Ends the request as if the page had cancelled it, so that a navigation shows no error page.
    pub(super) fn cancel(self) {
        self.owner.expect_abort(self.network_id.clone());
        drop(self.fail(ErrorReason::Aborted));
    }

    fn fail(&self, reason: ErrorReason) -> PendingReply {
        self.session.call(fetch::FailRequestParams::new(self.id.clone(), reason))
    }

    /// Waits for the browser to accept a command about this request. If the browser refuses the
    /// command, fails the request, which would otherwise stay paused for ever. Returns `Ok` too if
    /// the page has cancelled the request or has gone.
    async fn confirm(&self, answer: PendingReply) -> Result<(), String> {
        match answer.await {
            Err(CdpError::TooLarge(_)) => Err(self.fail_for_size()),
            Err(error) if !has_page_given_up(&error) => {
                drop(self.fail(ErrorReason::Failed));
                Err(format!("the browser refused the answer: {error}"))
            }
            _ => Ok(()),
        }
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
        self.owner.expect_abort(self.network_id.clone());
        drop(self.fail(ErrorReason::Failed));
        reason
    }
}

/// Returns whether the error only means that the page has cancelled the request or has gone. That
/// can happen at any time, and is no fault of a handler's.
fn has_page_given_up(error: &CdpError) -> bool {
    const REASONS: [&str; 3] = ["Invalid InterceptionId", "Invalid state", "not enabled"];
    match error {
        CdpError::Refused(reason) => REASONS.iter().any(|known| reason.contains(known)),
        CdpError::Detached | CdpError::Crashed | CdpError::Disconnected => true,
        CdpError::Unreadable(_) | CdpError::TooLarge(_) => false,
    }
}
