//! A request that the browser has paused: sending it on, fetching it, answering it or failing it.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use tokio::sync::oneshot;

use super::exchange::{Headers, Received, Sent, body_of};
use super::preflight::Preflight;
use super::world::text_at;
use super::{RouteRule, Tab};
use crate::protocol::cdp::commands::fetch;
use crate::protocol::cdp::commands::network::ErrorReason;
use crate::protocol::cdp::{Answer, CdpError, LARGEST_MESSAGE, Session};

/// A body travels as base64, which takes four bytes for three.
const LARGEST_BODY: usize = LARGEST_MESSAGE / 4 * 3;

/// A request that waits for an answer.
pub(crate) struct Paused {
    pub(super) tab: Tab,
    pub(super) session: Session,
    id: String,
    /// Its id in the `Network` domain.
    network_id: String,
    /// With the changes that handlers have made so far.
    pub sent: Sent,
    pub(super) original: Sent,
    /// The rules yet to be asked. The next is last.
    pub(super) rules: Vec<Arc<RouteRule>>,
    /// Its CORS preflight, if we have granted that in the server's place.
    pub(super) granted_preflight: Option<Preflight>,
    follows_redirect: bool,
    has_gone_out: bool,
}

fn entries(headers: &Headers) -> Option<Vec<fetch::HeaderEntry>> {
    Some(headers.iter().map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect())
}

impl Paused {
    /// `params` are those of the event `Fetch.requestPaused`.
    pub(super) fn new(tab: Tab, session: Session, params: &Value) -> Self {
        let sent = Sent::read(&params["request"], &params["resourceType"]);
        Self {
            rules: tab.tracker.routes(),
            tab,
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

    /// Hands the request to the next route that matches, or else to the network.
    pub fn pass_on(mut self) {
        let spend = |left: u64| left.checked_sub(1);
        while let Some(rule) = self.rules.pop().filter(|_| !self.has_gone_out) {
            if rule.pattern.is_match(&self.sent.url)
                && rule.uses_left.fetch_update(SeqCst, SeqCst, spend).is_ok()
            {
                return (rule.handler)(self);
            }
        }
        self.release();
    }

    /// Like [`Self::send_on`], for a caller that cannot wait.
    pub(super) fn release(self) {
        if self.granted_preflight.is_none() && self.changed_body().is_none() {
            return self.session.notify(self.continuation());
        }
        let group = Arc::clone(self.tab.group());
        group.runtime.clone().spawn(async move {
            self.send_on().await.unwrap_or_else(|problem| group.record.fault(problem));
        });
    }

    /// Lets the request, or the answer that was fetched for it, go on its way.
    pub async fn send_on(mut self) -> Result<(), String> {
        if !self.passes_real_preflight().await {
            drop(self.fail(ErrorReason::Failed));
            return Ok(());
        }
        self.check_size(self.changed_body().map_or(0, <[u8]>::len))?;
        self.confirm(self.session.call(self.continuation())).await
    }

    fn changed_body(&self) -> Option<&[u8]> {
        let (body, original) = (self.sent.body.as_ref()?, self.original.body.as_ref());
        original.is_none_or(|original| !original.is_same_as(body)).then(|| &**body)
    }

    fn continuation(&self) -> fetch::ContinueRequestParams {
        let unchanged = fetch::ContinueRequestParams::new(self.id.clone());
        if self.has_gone_out {
            return unchanged;
        }
        let (sent, original) = (&self.sent, &self.original);
        let mut headers = sent.headers.clone();
        if sent.url != original.url {
            self.tab.tracker.remove_credentials_unless_for_app(&sent.url, &mut headers);
        }
        // While it intercepts, the browser fails to send an `Origin` that a redirect has added or
        // changed. Given a URL, it starts the request anew with the headers that it has reported.
        let would_lose_origin = self.follows_redirect
            && sent.resource_type != "document"
            && sent.header("origin").is_some();
        let has_changed_headers = headers != original.headers;
        // The `cookie` header that the browser reports may list cookies that it would not send. So
        // an unchanged one is left out, and the browser adds its own.
        headers.retain(|(name, value)| name != "cookie" || original.header(name) != Some(value));
        fetch::ContinueRequestParams {
            url: (sent.url != original.url || would_lose_origin).then(|| sent.url.clone()),
            method: (sent.method != original.method).then(|| sent.method.clone()),
            headers: entries(&headers).filter(|_| has_changed_headers),
            post_data: self.changed_body().map(|body| STANDARD.encode(body).into()),
            ..unchanged
        }
    }

    pub fn has_gone_out(&self) -> bool {
        self.has_gone_out
    }

    /// Sends the request, and holds its answer back from the page. `Ok(None)` if the page has
    /// stopped waiting for it.
    pub async fn fetch(&mut self) -> Result<Option<(Received, Vec<u8>)>, String> {
        if !self.passes_real_preflight().await {
            return Err(self.describe_refusal());
        }
        self.check_size(self.changed_body().map_or(0, <[u8]>::len))?;
        let (handler, answer) = oneshot::channel();
        self.tab.state().interception.fetching.insert(self.id.clone(), handler);
        let send =
            fetch::ContinueRequestParams { intercept_response: Some(true), ..self.continuation() };
        self.has_gone_out = true;
        self.confirm(self.session.call(send)).await?;
        let Ok(answer) = answer.await else { return Ok(None) };
        if let Some(reason) = answer["responseErrorReason"].as_str() {
            return Err(format!("{} could not be fetched ({reason})", self.sent.url));
        }
        let headers = answer["responseHeaders"].as_array().into_iter().flatten();
        let received = Received {
            is_from_network: true,
            status: answer["responseStatusCode"].as_u64().unwrap_or_default() as u16,
            status_text: text_at(&answer, "/responseStatusText"),
            headers: headers
                .map(|h| (text_at(h, "/name").to_lowercase(), text_at(h, "/value")))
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

    /// Answers in the server's place.
    pub async fn fulfil(self, status: u16, headers: Headers, body: &[u8]) -> Result<(), String> {
        self.check_size(body.len())?;
        if self.sent.resource_type == "document" {
            self.tab.group().allow_local_network_for(&self.sent.url).await;
        }
        self.confirm(self.send_answer(status, headers, body)).await
    }

    pub(super) fn send_answer(&self, status: u16, mut headers: Headers, body: &[u8]) -> Answer {
        // The body is whole and plain, whatever a fetched answer was.
        headers.retain(|(name, _)| {
            !["content-length", "content-encoding", "transfer-encoding"].contains(&name.as_str())
        });
        headers.push(("content-length".to_owned(), body.len().to_string()));
        let says_who_may_read =
            headers.iter().any(|(name, _)| name == "access-control-allow-origin");
        // A real server's answer keeps its own say in this, or a broken one would pass.
        if let Some(origin) =
            self.sent.header("origin").filter(|_| !says_who_may_read && !self.has_gone_out)
        {
            headers.push(("access-control-allow-origin".to_owned(), origin.to_owned()));
            headers.push(("access-control-allow-credentials".to_owned(), "true".to_owned()));
        }
        let phrase =
            http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        let without_body = fetch::FulfillRequestParams {
            response_headers: entries(&headers),
            response_phrase: Some(phrase.unwrap_or("Unknown").to_owned()),
            ..fetch::FulfillRequestParams::new(self.id.clone(), status)
        };
        // Base64 needs no escapes, and a debug build takes seconds to look for them in a large
        // body.
        let fields = serde_json::to_string(&without_body).unwrap_or_default();
        let params = format!(r#"{{"body":"{}",{}"#, STANDARD.encode(body), &fields[1..]);
        self.session.call_with_json(fetch::FulfillRequestParams::IDENTIFIER, &params)
    }

    /// Fails the request, as the test has asked.
    pub fn abort(self) -> Answer {
        self.tab.group().note_abort_by_test(self.network_id.clone());
        self.fail(ErrorReason::Failed)
    }

    /// Ends the request as if the page had given it up, so that a navigation shows no error page.
    pub(super) fn cancel(self) {
        self.tab.group().note_abort_by_test(self.network_id.clone());
        drop(self.fail(ErrorReason::Aborted));
    }

    fn fail(&self, reason: ErrorReason) -> Answer {
        self.session.call(fetch::FailRequestParams::new(self.id.clone(), reason))
    }

    /// Waits for the browser to take a command about this request. If it does not, the request is
    /// failed, since it would stay paused for ever.
    async fn confirm(&self, answer: Answer) -> Result<(), String> {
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

    /// Fails the request, and the step that is under way in its tab. Returns the reason.
    fn fail_for_size(&self) -> String {
        let reason = format!(
            "a route's body for {} is over the limit of {} MiB, or {} MiB as it is sent",
            self.sent.url,
            LARGEST_BODY >> 20,
            LARGEST_MESSAGE >> 20
        );
        self.tab.state().interception.over_limit = Some(reason.clone());
        self.tab.tracker.announce_change();
        self.tab.group().note_abort_by_test(self.network_id.clone());
        drop(self.fail(ErrorReason::Failed));
        reason
    }
}

/// The page may give up on a request at any time, which is no fault of a handler's.
fn has_page_given_up(error: &CdpError) -> bool {
    const REASONS: [&str; 3] = ["Invalid InterceptionId", "Invalid state", "not enabled"];
    match error {
        CdpError::Refused(reason) => REASONS.iter().any(|it| reason.contains(it)),
        CdpError::Detached | CdpError::Crashed | CdpError::Disconnected => true,
        CdpError::Unreadable(_) | CdpError::TooLarge(_) => false,
    }
}
