//! Tells the browser which requests to pause, for routes, credentials and holds. Also answers a
//! server's challenge for a password.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use serde_json::Value;
use tokio::sync::oneshot;

use super::preflight::Preflights;
use super::tab::Tracker;
use super::world::text_at;
use super::{Obstacle, Paused, Tab, UrlMatcher, url_filter};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::fetch::{self, AuthChallengeResponseResponse as Response};
use crate::protocol::cdp::commands::network;
use crate::protocol::cdp::{Answer, Session};
use crate::sync::lock;

/// The browser may never report a paused request with a larger body. `hooks/uploads.js` has this
/// number too.
const LARGEST_INTERCEPTED_UPLOAD: usize = 64 << 20;

/// A pattern that no request matches.
const NO_REQUEST: &str = "none:";

pub(crate) struct RouteRule {
    /// Tells its pattern from others, for `unroute`.
    pub identity: String,
    pub pattern: UrlMatcher,
    /// What the user has called this route, to remove it alone.
    pub label: Option<String>,
    pub uses_left: AtomicU64,
    /// Called on the connection's thread, so it must only start the work.
    pub handler: Box<dyn Fn(Paused) + Send + Sync>,
}

#[derive(Default)]
pub(super) struct Interception {
    /// The requests whose real answer a handler is waiting for.
    pub fetching: HashMap<String, oneshot::Sender<Value>>,
    pub preflights: Preflights,
    /// Why a request could not be handled, until a step has failed with that.
    pub over_limit: Option<String>,
    /// A second challenge means that the password is wrong.
    challenged: HashSet<String>,
}

impl Tracker {
    /// Those of the context, of the tab's openers, and of the tab: the last has the first say.
    pub fn routes(&self) -> Vec<Arc<RouteRule>> {
        let mut routes = match &self.opener {
            Some(opener) => opener.tracker.routes(),
            None if self.id.is_empty() => Vec::new(),
            None => lock(&self.group.rules).routes.clone(),
        };
        routes.extend(lock(&self.rules).routes.iter().cloned());
        routes
    }

    fn answers_challenges(&self) -> bool {
        self.group.state().credentials.is_some() || self.group.grounds.prompts_for_passwords
    }

    /// The URLs of the requests that the browser is to pause, in its own wildcards.
    fn paused_urls(&self) -> Vec<String> {
        let pauses_all = self.answers_challenges()
            || self.group.is_holding()
            || !self.credential_headers().is_empty()
            || self.state().interception.preflights.has_granted_any;
        match pauses_all {
            true => vec!["*".to_owned()],
            false => self
                .routes()
                .iter()
                .flat_map(|it| url_filter::fetch_patterns(&it.pattern.regex))
                .collect(),
        }
    }

    pub fn apply_routing(&self, session: &Session, is_new: bool) -> Vec<Answer> {
        let (mut urls, has_routes) = (self.paused_urls(), !self.routes().is_empty());
        if urls.is_empty() && is_new {
            return Vec::new();
        }
        // Interception stays on once it is, since turning it off lets held requests go.
        urls.push(NO_REQUEST.to_owned());
        let pattern = |url| fetch::RequestPattern { url_pattern: Some(url), ..Default::default() };
        let enable = fetch::EnableParams {
            patterns: Some(urls.into_iter().map(pattern).collect()),
            handle_auth_requests: Some(self.answers_challenges()),
        };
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
        let request = Paused::new(tab, session.clone(), &params);
        let Some(mut request) = request.handle_if_preflight(&params) else { return };
        self.add_credentials(&mut request.sent);
        if request.sent.resource_type == "other" && request.sent.url.ends_with("/favicon.ico") {
            return request.release();
        }
        self.hold_back(request).into_iter().for_each(Paused::pass_on);
    }

    /// A page is about to send a body of more than `LARGEST_INTERCEPTED_UPLOAD` to `url`.
    pub fn note_large_upload(&self, url: &str) {
        if self.paused_urls().iter().any(|pattern| url_filter::matches(pattern, url)) {
            self.state().interception.over_limit = Some(format!(
                "the upload to {url} is over the limit of {} MiB for a request that is intercepted.\n\
                 A route intercepts what it may match. Every request is intercepted with \
                 credentials, after a mocked CORS preflight, and in any browser but a headless shell",
                LARGEST_INTERCEPTED_UPLOAD >> 20
            ));
        }
    }

    pub fn challenged(&self, session: &Session, params: &Value) {
        let id = text_at(params, "/requestId");
        let is_first = self.state().interception.challenged.insert(id.clone());
        let is_from_app = params["authChallenge"]["source"] != "Proxy"
            && self.group.belongs_to_app(&text_at(params, "/authChallenge/origin"));
        let credentials =
            self.group.state().credentials.clone().filter(|_| is_first && is_from_app);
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

    /// Resolves once a request of this tab has turned out to be too large to be handled.
    pub async fn next_request_over_limit(&self) -> Obstacle {
        loop {
            self.until(|| self.state().interception.over_limit.is_some()).await;
            if let Some(reason) = self.state().interception.over_limit.take() {
                return Obstacle::Fatal(ErrorKind::Browser, reason);
            }
        }
    }
}
