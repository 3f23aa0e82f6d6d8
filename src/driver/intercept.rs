//! Holds requests for the test's routes, and answers challenges for a password.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::Tab;
use super::exchange::{Headers, Received, Sent, body_of};
use super::tab::Tracker;
use super::world::text_at;
use crate::cdp::protocol::fetch::{self, AuthChallengeResponseResponse as Response};
use crate::cdp::protocol::network::{self, ErrorReason};
use crate::cdp::{Answer, Session};
use crate::sync::lock;

pub(crate) struct RouteRule {
    /// As the user gave it, which is how a route is named for removal.
    pub written: String,
    pub pattern: Regex,
    pub uses_left: AtomicU64,
    /// Called on the connection's thread, so it must only start the work.
    pub handler: Box<dyn Fn(Paused) + Send + Sync>,
}

#[derive(Default)]
pub(super) struct Interception {
    /// The requests whose real answer a handler is waiting for.
    fetching: HashMap<String, oneshot::Sender<Value>>,
    /// A second challenge means that the password is wrong.
    challenged: HashSet<String>,
}

/// A request that waits for an answer.
pub(crate) struct Paused {
    tab: Tab,
    session: Session,
    id: String,
    /// With the changes that handlers have made so far.
    pub sent: Sent,
    original: Sent,
    /// The rules yet to be asked. The next is last.
    rules: Vec<Arc<RouteRule>>,
    has_gone_out: bool,
}

impl Tracker {
    /// Those of the context, of the tab's openers, and of the tab: the last has the first say.
    fn routes(&self) -> Vec<Arc<RouteRule>> {
        let mut routes = match &self.opener {
            Some(opener) => opener.tracker.routes(),
            None if self.id.is_empty() => Vec::new(),
            None => lock(&self.group.rules).routes.clone(),
        };
        routes.extend(lock(&self.rules).routes.iter().cloned());
        routes
    }

    pub fn apply_routing(&self, session: &Session, is_new: bool) -> Vec<Answer> {
        let has_routes = !self.routes().is_empty();
        let answers_challenges =
            self.group.state().credentials.is_some() || self.group.grounds.prompts_for_passwords;
        if !has_routes && !answers_challenges && !self.group.is_holding() && is_new {
            return Vec::new();
        }
        // Interception stays on once it is, since turning it off lets held requests go.
        let enable =
            fetch::EnableParams { patterns: None, handle_auth_requests: Some(answers_challenges) };
        vec![
            session.call(enable),
            // Either would answer a request before a route saw it.
            session.call(network::SetCacheDisabledParams::new(has_routes)),
            session.call(network::SetBypassServiceWorkerParams::new(has_routes)),
        ]
    }

    pub fn request_paused(&self, session: &Session, params: Value) {
        let id = text_at(&params, "/requestId");
        if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
            let waiting = self.state().interception.fetching.remove(&id);
            if waiting.is_none_or(|handler| handler.send(params).is_err()) {
                session.notify(fetch::ContinueRequestParams::new(id));
            }
            return;
        }
        let Some(tab) = self.tab() else { return };
        let sent = Sent::read(&params["request"], &params["resourceType"]);
        let (session, rules, original) = (session.clone(), self.routes(), sent.clone());
        let paused = Paused { tab, session, id, sent, original, rules, has_gone_out: false };
        match paused.sent.header("access-control-request-method") {
            Some(_) if paused.sent.method == "OPTIONS" => paused.answer_preflight(),
            _ if paused.sent.resource_type == "other"
                && paused.sent.url.ends_with("/favicon.ico") =>
            {
                paused.send_on();
            }
            _ => self.hold_back(paused).into_iter().for_each(Paused::pass_on),
        }
    }

    pub fn challenged(&self, session: &Session, params: &Value) {
        let id = text_at(params, "/requestId");
        let is_first = self.state().interception.challenged.insert(id.clone());
        let is_from_server = params["authChallenge"]["source"] != "Proxy";
        let credentials =
            self.group.state().credentials.clone().filter(|_| is_first && is_from_server);
        let response =
            if credentials.is_some() { Response::ProvideCredentials } else { Response::CancelAuth };
        let (username, password) = credentials.unzip();
        let answer = fetch::AuthChallengeResponse { response, username, password };
        session.notify(fetch::ContinueWithAuthParams::new(id, answer));
    }
}

impl Tab {
    /// Whether one of the test's routes may be what answers `url`.
    pub fn has_route_for(&self, url: &str) -> bool {
        let has = |tab: &Self| tab.tracker.routes().iter().any(|rule| rule.pattern.is_match(url));
        self.members().iter().any(has)
    }
}

fn entries(headers: &Headers) -> Option<Vec<fetch::HeaderEntry>> {
    Some(headers.iter().map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect())
}

impl Paused {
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
        self.send_on();
    }

    /// Lets the request, or the answer that was fetched for it, go on its way.
    pub fn send_on(self) -> Answer {
        self.session.call(match self.has_gone_out {
            true => fetch::ContinueRequestParams::new(self.id.clone()),
            false => self.with_changes(),
        })
    }

    fn with_changes(&self) -> fetch::ContinueRequestParams {
        let (sent, original) = (&self.sent, &self.original);
        let body = sent.body.as_ref().filter(|_| sent.body != original.body);
        fetch::ContinueRequestParams {
            url: (sent.url != original.url).then(|| sent.url.clone()),
            method: (sent.method != original.method).then(|| sent.method.clone()),
            headers: entries(&sent.headers).filter(|_| sent.headers != original.headers),
            post_data: body.map(|body| STANDARD.encode(body).into()),
            ..fetch::ContinueRequestParams::new(self.id.clone())
        }
    }

    pub fn has_gone_out(&self) -> bool {
        self.has_gone_out
    }

    /// Sends the request, and holds its answer back from the page. `Ok(None)` if the page has
    /// stopped waiting for it.
    pub async fn fetch(&mut self) -> Result<Option<(Received, Vec<u8>)>, String> {
        let (handler, answer) = oneshot::channel();
        self.tab.state().interception.fetching.insert(self.id.clone(), handler);
        self.has_gone_out = true;
        let send =
            fetch::ContinueRequestParams { intercept_response: Some(true), ..self.with_changes() };
        let (Ok(_), Ok(answer)) = (self.session.call(send).await, answer.await) else {
            return Ok(None);
        };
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
        let is_redirect = (300..400).contains(&received.status)
            && received.headers.iter().any(|(name, _)| name == "location");
        if is_redirect {
            return Ok(Some((received, Vec::new())));
        }
        let body = self.session.call(fetch::GetResponseBodyParams::new(self.id.clone())).await;
        Ok(body.ok().map(|reply| (received, body_of(&reply))))
    }

    pub fn fulfil(self, status: u16, mut headers: Headers, body: &[u8]) -> Answer {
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
        self.session.call(fetch::FulfillRequestParams {
            response_headers: entries(&headers),
            response_phrase: Some(phrase.unwrap_or("Unknown").to_owned()),
            body: Some(STANDARD.encode(body).into()),
            ..fetch::FulfillRequestParams::new(self.id.clone(), status)
        })
    }

    pub fn abort(self) -> Answer {
        self.session.call(fetch::FailRequestParams::new(self.id, ErrorReason::Failed))
    }

    /// Ends the request as if the page had given it up, so that a navigation shows no error page.
    pub(super) fn cancel(self) {
        self.session.notify(fetch::FailRequestParams::new(self.id, ErrorReason::Aborted));
    }

    /// A mocked server cannot say that it allows the request, so that is said for it.
    fn answer_preflight(self) {
        let is_live = |rule: &Arc<RouteRule>| rule.uses_left.load(SeqCst) > 0;
        if !self.rules.iter().any(|rule| is_live(rule) && rule.pattern.is_match(&self.sent.url)) {
            return drop(self.send_on());
        }
        let allow = |what: &str, asked: &str| {
            let asked = self.sent.header(&format!("access-control-request-{asked}"))?;
            Some((format!("access-control-allow-{what}"), asked.to_owned()))
        };
        let headers = [allow("methods", "method"), allow("headers", "headers")];
        self.fulfil(204, headers.into_iter().flatten().collect(), b"");
    }
}
