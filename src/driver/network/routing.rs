//! Decides which requests the browser pauses, and what happens to each paused request: a CORS
//! preflight is answered here or sent to the server, and most other requests get the test's
//! credentials and go to the test's routes. Also answers a server that asks for a password.
//!
//! A *route* is a handler that the test has set for some URLs, and that may mock the response. The
//! test's *credentials* are those of its extra headers that hold a secret, such as a token. A
//! *hold* keeps requests from reaching the server while Mendwright clicks a control only to see
//! what the control sends (see `hold.rs`). A *session* is a DevTools protocol channel to one page,
//! frame or worker.

use std::sync::{Arc, MutexGuard};

use serde_json::Value;

use super::exchange::Headers;
use super::held_requests::HoldDecision;
use super::interception::{GrantedPreflight, Interception, RequestOwner};
use super::paused::{PausedRequest, RouteRule};
use super::preflight::PROBE_FRAGMENT;
use super::{extra_headers, url_filter};
use crate::driver::changes::ChangeNotifier;
use crate::driver::context::permissions::Permissions;
use crate::driver::json::text_at;
use crate::driver::session_owner::SessionOwner;
use crate::driver::sessions::SessionKind;
use crate::driver::{BrowserContext, BrowserPage};
use crate::injected::calls::ScriptContext;
use crate::protocol::cdp::commands::fetch::{self, AuthChallengeResponseResponse as AuthResponse};
use crate::protocol::cdp::commands::network;
use crate::protocol::cdp::{PendingReply, Session};
use crate::record::Record;

/// If a paused request has a body of more than this many bytes, the browser might fail to report
/// the request. The injected script `uploads.js` has a constant with the same name and value.
const LARGEST_INTERCEPTED_UPLOAD: usize = 64 << 20;

/// A pattern that matches no request.
const NO_REQUEST: &str = "none:";

/// Returns the routes that apply to a page: those of the context, then those of the page's openers,
/// then the page's own. The last route is asked first.
pub(in crate::driver) fn routes_of_page(page: &BrowserPage) -> Vec<Arc<RouteRule>> {
    let mut routes = match page.opener() {
        Some(opener) => routes_of_page(opener),
        None => page.context().rules().routes(),
    };
    routes.extend(page.rules().routes());
    routes
}

fn routes_of(owner: &SessionOwner) -> Vec<Arc<RouteRule>> {
    match owner {
        SessionOwner::Page(page) => routes_of_page(page),
        SessionOwner::Workers(workers) => workers.context().rules().routes(),
    }
}

/// Returns whether the driver must answer when a server asks for a password: because the test has
/// set one, or because the browser would otherwise show a dialog.
fn answers_challenges(context: &BrowserContext) -> bool {
    context.overrides().http_credentials.is_some() || context.info().prompts_for_passwords
}

/// Returns the browser's wildcard patterns for the requests that it must pause.
fn patterns_to_pause(owner: &SessionOwner) -> Vec<String> {
    let context = owner.context();
    let pauses_all = answers_challenges(context)
        || context.is_holding_requests()
        || !extra_headers::credentials_of(owner).is_empty()
        // Once `grant_preflight` has answered a preflight in the server's place, Mendwright may
        // send a probe: a request that only serves to get the real server's answer to its preflight
        // (see `preflight.rs`). The probe itself must never reach a server, so it has to be paused,
        // whatever its URL is.
        || owner.interception().preflights().has_granted_any();
    if pauses_all {
        return vec!["*".to_owned()];
    }
    let mut patterns = Vec::new();
    for route in &routes_of(owner) {
        patterns.extend(url_filter::fetch_patterns(&route.pattern.regex));
    }
    patterns
}

/// Sends a session the patterns of the requests to pause, and tells it whether to bypass the cache
/// and service workers. A session that `is_new` is sent nothing if there are no patterns.
pub(in crate::driver) fn send_patterns(
    owner: &SessionOwner,
    session: &Session,
    is_new: bool,
) -> Vec<PendingReply> {
    let mut patterns = patterns_to_pause(owner);
    let has_routes = !routes_of(owner).is_empty();
    if patterns.is_empty() && is_new {
        return Vec::new();
    }
    // Interception is never turned off, since that would release the requests that are paused. This
    // pattern keeps the list from being empty.
    patterns.push(NO_REQUEST.to_owned());
    let pattern = |url| fetch::RequestPattern { url_pattern: Some(url), ..Default::default() };
    let enable = fetch::EnableParams {
        patterns: Some(patterns.into_iter().map(pattern).collect()),
        handle_auth_requests: Some(answers_challenges(owner.context())),
    };
    vec![
        session.call(enable),
        // While there are routes, the cache and service workers are bypassed, since they would
        // answer a request before a route saw it.
        session.call(network::SetCacheDisabledParams::new(has_routes)),
        session.call(network::SetBypassServiceWorkerParams::new(has_routes)),
    ]
}

/// Handles the event `Fetch.requestPaused`.
pub(in crate::driver) fn on_request_paused(owner: &SessionOwner, session: &Session, params: Value) {
    // A request is paused a second time, with its response, if a route's handler has fetched it.
    if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
        let id = text_at(&params, "/requestId");
        let is_delivered = owner.interception().deliver_response(&id, params);
        if !is_delivered {
            session.notify(fetch::ContinueRequestParams::new(id));
        }
        return;
    }

    let mut request =
        PausedRequest::new(Arc::new(owner.clone()), session.clone(), routes_of(owner), &params);
    let is_probe = params["request"]["urlFragment"] == PROBE_FRAGMENT;
    let asked_method = request.sent.header("access-control-request-method");
    let preflight_for =
        asked_method.filter(|_| request.sent.method == "OPTIONS").map(str::to_owned);
    let may_be_mocked = request.may_match_route();
    match preflight_for {
        Some(method) if may_be_mocked && !is_probe => {
            return grant_preflight(owner, request, method, text_at(&params, "/frameId"));
        }
        Some(_) => return request.send_on_in_background(),
        // The probe was only needed for its preflight, which the server has allowed.
        None if is_probe => return drop(request.send_response(204, Vec::new(), b"")),
        None => request.take_granted_preflight(),
    }

    extra_headers::add_credentials(owner, &mut request.sent);
    // The browser requests a favicon by itself, so no route or hold should see that request.
    if request.sent.resource_type == "other" && request.sent.url.ends_with("/favicon.ico") {
        return request.send_on_in_background();
    }
    hold_or_pass_on(owner.context(), request);
}

fn hold_or_pass_on(context: &BrowserContext, request: PausedRequest) {
    if !context.is_holding_requests() {
        return request.pass_on();
    }
    let decision = context.held_requests().offer(request);
    match decision {
        HoldDecision::PassOn(request) => return request.pass_on(),
        HoldDecision::Cancel(request) => request.cancel(),
        HoldDecision::Kept => {}
    }
    context.changes().notify();
}

/// Answers a CORS preflight in the server's place, and allows all that it asks for. `method` is the
/// method of the request that will follow.
fn grant_preflight(owner: &SessionOwner, preflight: PausedRequest, method: String, frame: String) {
    let names = preflight.sent.header("access-control-request-headers").unwrap_or_default();
    let headers = [
        ("access-control-allow-methods", method.as_str()),
        ("access-control-allow-headers", names),
        // The browser must not cache the grant, since the next such request may go to the network.
        ("access-control-max-age", "0"),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    let header_names =
        names.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let grant = GrantedPreflight { url: preflight.sent.url.clone(), method, header_names, frame };
    let is_first = owner.interception().preflights().add_grant(grant);
    if is_first {
        // After the first grant, `patterns_to_pause` pauses every request, so the sessions need the
        // new patterns. A dedicated worker is skipped, since it follows its page's patterns.
        let sessions = owner.sessions().all();
        for (session, _) in sessions.iter().filter(|(_, kind)| *kind != SessionKind::Worker) {
            send_patterns(owner, session, false);
        }
    }
    drop(preflight.send_response(204, headers, b""));
}

/// Returns whether Mendwright still awaits the real server's answer to the preflight of a
/// synchronous request. Such a request is let through before that answer, and a refusal fails the
/// test afterwards.
pub(crate) fn is_checking_preflight(context: &BrowserContext) -> bool {
    context.pages().iter().any(|page| page.interception().preflights().has_late_probes())
}

/// Handles the page's report that it is about to send a body of more than
/// [`LARGEST_INTERCEPTED_UPLOAD`] to `url`. If the browser would pause that request, the test's
/// call on that page, such as a click, fails with an error that names the limit.
pub(in crate::driver) fn on_large_upload(page: &BrowserPage, url: &str) {
    let patterns = patterns_to_pause(&SessionOwner::Page(page.clone()));
    if patterns.iter().any(|pattern| url_filter::matches(pattern, url)) {
        page.interception().set_size_error(format!(
            "the upload to {url} is over the limit of {} MiB for a request that is intercepted.\n\
             A route intercepts what it may match. Every request is intercepted with \
             credentials, after a mocked CORS preflight, and in any browser but a headless shell",
            LARGEST_INTERCEPTED_UPLOAD >> 20
        ));
    }
}

/// Handles the event `Fetch.authRequired`. Only the app's origins get the test's password, and only
/// once for each request.
pub(in crate::driver) fn on_auth_required(owner: &SessionOwner, session: &Session, params: &Value) {
    let context = owner.context();
    let id = text_at(params, "/requestId");
    let is_first = owner.interception().record_challenge(id.clone());
    let is_from_app = params["authChallenge"]["source"] != "Proxy"
        && context.belongs_to_app(&text_at(params, "/authChallenge/origin"));
    let credentials =
        context.overrides().http_credentials.clone().filter(|_| is_first && is_from_app);
    let response = if credentials.is_some() {
        AuthResponse::ProvideCredentials
    } else {
        AuthResponse::CancelAuth
    };
    let (username, password) = credentials.unzip();
    let answer = fetch::AuthChallengeResponse { response, username, password };
    session.notify(fetch::ContinueWithAuthParams::new(id, answer));
}

impl RequestOwner for SessionOwner {
    fn interception(&self) -> MutexGuard<'_, Interception> {
        SessionOwner::interception(self)
    }

    fn changes(&self) -> &ChangeNotifier {
        SessionOwner::changes(self)
    }

    fn permissions(&self) -> &Permissions {
        self.context().permissions()
    }

    fn record(&self) -> &Arc<Record> {
        self.context().record()
    }

    fn runtime(&self) -> &tokio::runtime::Handle {
        self.context().runtime()
    }

    fn isolated_context(&self, frame: &str) -> Option<ScriptContext> {
        self.page()?.tracker().frames.isolated_context(frame)
    }

    fn remove_credentials_unless_for_app(&self, url: &str, headers: &mut Headers) {
        extra_headers::remove_credentials_unless_for_app(self, url, headers);
    }

    fn expect_abort(&self, request_id: String) {
        self.context().failed_requests().expect_abort(request_id);
    }
}
