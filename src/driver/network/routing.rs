//! Decides which requests the browser pauses, and what happens to each paused request: a CORS
//! preflight is answered here or sent to the server, and most other requests get the test's
//! credentials and go to the test's routes. Also answers a server that asks for a password.
//!
//! A *route* is a handler that the test has set for some URLs, and that may mock the response. The
//! test's *credentials* are those of its extra headers that hold a secret, such as a token. A
//! *hold* keeps requests from reaching the server while Mendwright clicks a control only to see
//! what the control sends (see `hold.rs`).

use std::sync::{Arc, MutexGuard};

use super::held_requests::HoldDecision;
use super::interception::{GrantedPreflight, Interception, RequestOwner};
use super::paused::{PausedRequest, RouteRule};
use super::preflight::PROBE_FRAGMENT;
use super::{extra_headers, url_filter};
use crate::driver::changes::ChangeNotifier;
use crate::driver::owner::Owner;
use crate::driver::{BrowserContext, BrowserPage};
use crate::injected::calls::ScriptContext;
use crate::protocol::{Headers, InterceptionRule, PasswordRequest, PausedEvent, Reply, Rule};
use crate::record::Record;

/// If a paused request has a body of more than this many bytes, the browser might fail to report
/// the request. The injected script `uploads.js` has a constant with the same name and value.
const LARGEST_INTERCEPTED_UPLOAD: usize = 64 << 20;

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

fn routes_of(owner: &Owner) -> Vec<Arc<RouteRule>> {
    match owner {
        Owner::Page(page) => routes_of_page(page),
        Owner::Workers(workers) => workers.context().rules().routes(),
    }
}

/// Returns whether the driver must answer when a server asks for a password: because the test has
/// set one, or because the browser would otherwise show a dialog.
fn answers_challenges(context: &BrowserContext) -> bool {
    let overrides = context.overrides();
    overrides.http_credentials.is_some()
        || !overrides.credentials_by_origin.is_empty()
        || proxy_credentials(context).is_some()
        || context.in_browser().facts().prompts_for_passwords
}

/// Returns which requests the browser must pause for `page`. With `None`, returns those for the
/// context's shared workers and service workers, which also apply to a page that is just opening.
fn interception_rule(context: &BrowserContext, page: Option<&BrowserPage>) -> InterceptionRule {
    let routes = page.map_or_else(|| context.rules().routes(), routes_of_page);
    let has_granted_preflight = match page {
        Some(page) => page.interception().preflights().has_granted_any(),
        None => {
            context.workers().is_some_and(|it| it.interception().preflights().has_granted_any())
        }
    };
    let answers_challenges = answers_challenges(context);
    let pauses_all = answers_challenges
        || context.is_holding_requests()
        || !extra_headers::credentials_of(context, page).is_empty()
        // Once `grant_preflight` has answered a preflight in the server's place, Mendwright may
        // send a probe: a request that only serves to get the real server's answer to its preflight
        // (see `preflight.rs`). The probe itself must never reach a server, so it has to be paused,
        // whatever its URL is.
        || has_granted_preflight;
    let mut patterns = Vec::new();
    if pauses_all {
        patterns.push("*".to_owned());
    } else {
        for route in &routes {
            patterns.extend(url_filter::fetch_patterns(&route.pattern.regex));
        }
    }
    InterceptionRule { patterns, answers_challenges, has_routes: !routes.is_empty() }
}

/// Declares which headers the browser adds and which requests it pauses, for the context and for
/// each of its pages. The browser is told only of the rules that have changed.
pub(in crate::driver) fn declare_network_rules(context: &BrowserContext) -> Vec<Reply<()>> {
    let rules_for = |page: Option<&BrowserPage>| {
        let headers = extra_headers::of(context, page).for_all_origins;
        [Rule::Headers(headers), Rule::Interception(interception_rule(context, page))]
    };
    // The lock keeps rules that another thread has worked out earlier from being declared later.
    let _turn = context.declaring_turn();
    let mut replies = Vec::new();
    for rule in rules_for(None) {
        replies.push(context.in_browser().declare(rule));
    }
    for page in context.pages() {
        for rule in rules_for(Some(&page)) {
            replies.push(page.in_browser().declare(rule));
        }
    }
    replies
}

pub(in crate::driver) fn on_request_paused(owner: &Owner, event: PausedEvent) {
    let is_probe = event.fragment == PROBE_FRAGMENT;
    let frame = event.frame.clone();
    let mut request = PausedRequest::new(Arc::new(owner.clone()), routes_of(owner), event);
    let asked_method = request.sent.header("access-control-request-method");
    let preflight_for =
        asked_method.filter(|_| request.sent.method == "OPTIONS").map(str::to_owned);
    let may_be_mocked = request.may_match_route();
    match preflight_for {
        Some(method) if may_be_mocked && !is_probe => {
            return grant_preflight(owner, request, method, frame);
        }
        Some(_) => return request.send_on_in_background(),
        // The probe was only needed for its preflight, which the server has allowed.
        None if is_probe => return drop(request.send_response(204, Vec::new(), b"")),
        None => request.take_granted_preflight(),
    }

    extra_headers::add_credentials(owner, &mut request.sent);
    // The browser requests a favicon by itself, so no route or hold should see that request.
    if request.sent.is_favicon() {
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
fn grant_preflight(owner: &Owner, preflight: PausedRequest, method: String, frame: String) {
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
        // After the first grant, every request has to be paused.
        drop(declare_network_rules(owner.context()));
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
    let patterns = interception_rule(page.context(), Some(page)).patterns;
    if patterns.iter().any(|pattern| url_filter::matches(pattern, url)) {
        page.interception().set_size_error(format!(
            "the upload to {url} is over the limit of {} MiB for a request that is intercepted.\n\
             A route intercepts what it may match. Every request is intercepted with \
             credentials, after a mocked CORS preflight, and in any browser but a headless shell",
            LARGEST_INTERCEPTED_UPLOAD >> 20
        ));
    }
}

fn proxy_credentials(context: &BrowserContext) -> Option<(String, String)> {
    context.settings().profile.proxy.as_ref()?.credentials.clone()
}

/// Returns the user name and the password that the server of `url` may be given: those for its own
/// origin or, if it belongs to the app, those for the app.
pub(in crate::driver) fn credentials_for(
    context: &BrowserContext,
    url: &str,
) -> Option<(String, String)> {
    let origin = url::Url::parse(url).ok()?.origin().ascii_serialization();
    let is_of_app = context.belongs_to_app(url);
    let overrides = context.overrides();
    let for_app = overrides.http_credentials.as_ref().filter(|_| is_of_app);
    overrides.credentials_by_origin.get(&origin).or(for_app).cloned()
}

/// Answers a server or a proxy that asks for a password. Each gets its password only once for a
/// request.
pub(in crate::driver) fn on_password_requested(owner: &Owner, request: PasswordRequest) {
    let credentials = match &request.url {
        Some(url) => credentials_for(owner.context(), url),
        None => proxy_credentials(owner.context()),
    };
    let asker = if request.url.is_some() { "server" } else { "proxy" };
    let is_first = owner.interception().record_challenge(format!("{asker} {}", request.request_id));
    (request.answer)(credentials.filter(|_| is_first));
}

impl RequestOwner for Owner {
    fn interception(&self) -> MutexGuard<'_, Interception> {
        Owner::interception(self)
    }

    fn changes(&self) -> &ChangeNotifier {
        Owner::changes(self)
    }

    fn page_id(&self) -> Option<&str> {
        Owner::page_id(self)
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
