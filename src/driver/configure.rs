//! Changes the rules of a page or a context (routes, init scripts, exposed functions, headers and
//! emulation), and sends each change to every session that the change concerns.
//!
//! A session is a DevTools protocol channel to one page, one frame in another process, or one
//! worker. A scope is one page or one whole context.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::network::exchange::Headers;
use super::network::paused::RouteRule;
use super::network::{extra_headers, routing};
use super::page::dialogs::DialogHandler;
use super::page::exposed::{self, ExposedFunction};
use super::session_owner::SessionOwner;
use super::sessions::SessionKind;
use super::{Attempt, BrowserContext, BrowserPage, Obstacle, Scope, emulation};
use crate::config::{ColorScheme, ViewportSize};
use crate::error::ErrorKind;
use crate::injected::bundle;
use crate::injected::calls::{describe_exception, settle};
use crate::protocol::cdp::commands::emulation::SetGeolocationOverrideParams;
use crate::protocol::cdp::commands::{network, page};
use crate::protocol::cdp::{CdpError, PendingReply, Session, runtime};
use crate::sync::join_all;

/// How long to wait for workers to confirm a change. A worker that is busy computing, or that the
/// browser has stopped, does not answer.
const WORKER_ANSWER_TIME: Duration = Duration::from_millis(500);

/// A group of rules that is sent to the browser as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RuleKind {
    Screen,
    Media,
    Routing,
    Headers,
    Offline,
    Geolocation,
}

impl RuleKind {
    /// Every kind, with the words that name it in an error message.
    pub const ALL: [(Self, &str); 6] = [
        (Self::Screen, "the viewport"),
        (Self::Media, "the colour scheme and reduced motion"),
        (Self::Routing, "routes and credentials"),
        (Self::Headers, "`extra_http_headers`"),
        (Self::Offline, "`offline`"),
        (Self::Geolocation, "`geolocation`"),
    ];
}

/// Sends the current rules of one kind to one session, and returns the browser's answers. A session
/// that `is_new` is not sent the headers, the offline state or the patterns of requests to pause if
/// there is nothing to set. A kind of rule that does not apply to the session is not sent either.
pub(super) fn send_rules(
    owner: &SessionOwner,
    rules: RuleKind,
    session: &Session,
    kind: SessionKind,
    is_new: bool,
) -> Vec<PendingReply> {
    let answer = match (rules, owner.page()) {
        (RuleKind::Headers, _) => send_headers(owner, session, is_new),
        // A dedicated worker is sent only the headers. Its page's other rules apply to it anyway.
        _ if kind == SessionKind::Worker => None,
        (RuleKind::Offline, _) => send_offline(owner.context(), session, is_new),
        (RuleKind::Routing, _) => return routing::send_patterns(owner, session, is_new),
        // The remaining kinds of rule need a page, and so do not apply to shared workers or service
        // workers.
        (_, None) => None,
        (RuleKind::Screen, Some(page)) => {
            (kind == SessionKind::Page).then(|| emulation::send_screen(page, session))
        }
        (RuleKind::Media, Some(page)) => Some(emulation::send_media(page, session)),
        (RuleKind::Geolocation, Some(page)) => send_geolocation(page.context(), session),
    };
    Vec::from_iter(answer)
}

fn send_headers(owner: &SessionOwner, session: &Session, is_new: bool) -> Option<PendingReply> {
    let headers = extra_headers::of(owner.context(), owner.page()).for_all_origins;
    if is_new && headers.is_empty() {
        return None;
    }
    let mut by_name = serde_json::Map::new();
    for (name, value) in headers {
        by_name.insert(name, value.into());
    }
    Some(session.call(network::SetExtraHttpHeadersParams::new(network::Headers::new(by_name))))
}

fn send_offline(context: &BrowserContext, session: &Session, is_new: bool) -> Option<PendingReply> {
    let is_offline = context.overrides().is_offline;
    let conditions = json!({
        "offline": is_offline,
        "latency": 0,
        "downloadThroughput": -1,
        "uploadThroughput": -1,
    });
    (!is_new || is_offline)
        .then(|| session.call_by_name("Network.emulateNetworkConditions", conditions))
}

fn send_geolocation(context: &BrowserContext, session: &Session) -> Option<PendingReply> {
    // The lock is held while the command is sent, so that an older position cannot overtake a newer
    // one.
    let overrides = context.overrides();
    let [latitude, longitude] = overrides.geolocation?;
    Some(session.call(SetGeolocationOverrideParams {
        latitude: Some(latitude),
        longitude: Some(longitude),
        accuracy: Some(0.0),
        ..Default::default()
    }))
}

/// Makes a script run in every later document of a session, and with `runs_now` in the present
/// documents too.
pub(super) fn send_script(session: &Session, source: &str, runs_now: bool) -> PendingReply {
    session.call(page::AddScriptToEvaluateOnNewDocumentParams {
        run_immediately: Some(runs_now),
        ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
    })
}

/// Calls `send` for every session of `owners`, and waits for the answers. Workers are waited for
/// only briefly, and their errors are ignored. The change may queue tasks in a page, so the next
/// check of whether that page is idle is told to let those tasks run first.
async fn send_to_sessions(
    owners: &[SessionOwner],
    send: &(dyn Fn(&SessionOwner, &Session, SessionKind) -> Vec<PendingReply> + Sync),
) -> Attempt<()> {
    let mut from_documents = Vec::new();
    let mut from_workers = Vec::new();
    for owner in owners {
        if let Some(page) = owner.page() {
            page.tracker().settling.expect_queued_tasks();
        }
        let sessions = owner.sessions().all();
        for (session, kind) in sessions {
            let answers =
                if kind.has_documents() { &mut from_documents } else { &mut from_workers };
            answers.extend(send(owner, &session, kind));
        }
    }
    let _ = tokio::time::timeout(WORKER_ANSWER_TIME, join_all(from_workers)).await;
    for error in join_all(from_documents).await.into_iter().filter_map(Result::err) {
        let has_crashed = matches!(error, CdpError::Crashed);
        let obstacle = Obstacle::from(error);
        // A frame or a page may crash or close at any time, and then does not need the change.
        if !has_crashed && !matches!(obstacle, Obstacle::Pending(_)) {
            return Err(obstacle);
        }
    }
    Ok(())
}

impl Scope {
    /// Sends the current rules of one kind to every session that follows this scope's rules.
    pub(super) async fn resend_rules(&self, rules: RuleKind) -> Attempt<()> {
        let owners = match self {
            Self::Context(context) => SessionOwner::all_in(context),
            // A page's routes also apply to the popups that it opens, so the routes of every page
            // in the context are sent again.
            Self::Page(page) if rules == RuleKind::Routing => {
                page.context().pages().into_iter().map(SessionOwner::Page).collect()
            }
            Self::Page(page) => vec![SessionOwner::Page(page.clone())],
        };
        send_to_sessions(&owners, &|owner, session, kind| {
            send_rules(owner, rules, session, kind, false)
        })
        .await
    }

    /// Sends a command to the session of every page and frame in the scope.
    async fn send_to_documents(
        &self,
        send: &(dyn Fn(&Session) -> PendingReply + Sync),
    ) -> Attempt<()> {
        let owners: Vec<_> = self.pages().into_iter().map(SessionOwner::Page).collect();
        send_to_sessions(&owners, &|_, session, kind| {
            Vec::from_iter(kind.has_documents().then(|| send(session)))
        })
        .await
    }

    pub async fn add_route(&self, route: Arc<RouteRule>) -> Attempt<()> {
        self.rules().add_route(route);
        self.resend_routes().await
    }

    /// Removes those of the scope's own routes for which `is_meant` is true, and returns their
    /// number. Call [`Self::resend_routes`] afterwards.
    pub fn remove_routes(&self, is_meant: &dyn Fn(&RouteRule) -> bool) -> usize {
        let removed = self.rules().remove_routes(is_meant);
        removed.len()
    }

    /// Updates which requests the browser pauses, after the routes have changed.
    pub async fn resend_routes(&self) -> Attempt<()> {
        self.resend_rules(RuleKind::Routing).await
    }

    /// Returns whether a route of any page in the scope matches `url`.
    pub fn has_route_for(&self, url: &str) -> bool {
        let has_route = |page: &BrowserPage| {
            routing::routes_of_page(page).iter().any(|route| route.pattern.is_match(url))
        };
        self.pages().iter().any(has_route)
    }

    pub fn set_dialog_handler(&self, handler: DialogHandler) {
        let previous = self.rules().replace_dialog_handler(handler);
        drop(previous);
    }

    /// Replaces the headers that the scope adds to its requests.
    pub async fn set_extra_headers(&self, headers: Headers) -> Attempt<()> {
        self.rules().set_extra_headers(headers);
        self.resend_rules(RuleKind::Headers).await?;
        if extra_headers::of(self.context(), self.as_page()).for_app_only.is_empty() {
            return Ok(());
        }
        // The headers in `for_app_only` hold credentials. They are added to each request for the
        // app while that request is paused, so the browser must be told to pause every request.
        Self::Context(Arc::clone(self.context())).resend_routes().await
    }

    /// Makes these statements run in every later document, before the document's own scripts.
    pub async fn add_init_script(&self, statements: &str) -> Attempt<()> {
        // The statements go in a function, so that two scripts may declare the same name.
        let source = format!("(function () {{\n{statements}\n}}).call(globalThis);");
        // The browser would silently skip an init script that does not compile, so the script is
        // compiled here first, if there is a page to compile it in.
        if let Some(page) = self.pages().first() {
            let compile = runtime::CompileScriptParams::new(&source, "", false);
            if let Ok(reply) = page.session().call(compile).await
                && let Some(details) = reply.get("exceptionDetails")
            {
                let reason =
                    format!("the script does not compile: {}", describe_exception(details));
                return Err(Obstacle::Fatal(ErrorKind::Script, reason));
            }
        }
        self.add_script(&source, false).await
    }

    /// Makes a script run in every later document, and with `runs_now` in the present ones too.
    async fn add_script(&self, source: &str, runs_now: bool) -> Attempt<()> {
        self.rules().add_init_script(source.to_owned());
        self.send_to_documents(&|session| send_script(session, source, runs_now)).await
    }

    /// Sets the fake clock in all present and later documents. A session keeps every clock script
    /// that it has been sent and runs them in order, so the last script wins.
    pub(super) async fn set_clock_script(&self, source: String) -> Attempt<()> {
        self.rules().set_clock_script(source.clone());
        self.send_to_documents(&|session| send_script(session, &source, true)).await
    }

    /// Gives every document in the scope a global function `name` that calls `function`. Fails if
    /// the context, or a page in the scope, has exposed a function of that name already.
    pub async fn expose_function(&self, name: &str, function: ExposedFunction) -> Attempt<()> {
        let page_has_it = |page: &BrowserPage| page.rules().exposed_function(name).is_some();
        let context_has_it = self.context().rules().exposed_function(name).is_some();
        if context_has_it || self.pages().iter().any(page_has_it) {
            return Err(Obstacle::mistake(format!("a function {name:?} is exposed already")));
        }
        self.rules().expose_function(name.to_owned(), function);
        self.send_to_documents(&|session| {
            session.call(runtime::AddBindingParams::new(exposed::BINDING))
        })
        .await?;
        self.add_script(&bundle::call_with_argument(bundle::EXPOSE_SCRIPT, &name.into()), true)
            .await
    }

    /// Copies the routes, scripts, exposed functions, headers and HTTP credentials that are in
    /// force in this scope to another context, which has no page yet. The offline state, the
    /// geolocation, and a page's own viewport and media emulation are not copied.
    pub fn copy_rules_to(&self, other: &BrowserContext) {
        let mut rules = self.context().rules().clone();
        if let Self::Page(page) = self {
            let own = page.rules().clone();
            rules.add_page_rules(own);
        }
        *other.rules() = rules;
        let credentials = self.context().overrides().http_credentials.clone();
        other.overrides().http_credentials = credentials;
    }
}

impl BrowserContext {
    pub async fn set_offline(self: &Arc<Self>, is_offline: bool) -> Attempt<()> {
        self.overrides().is_offline = is_offline;
        Scope::Context(Arc::clone(self)).resend_rules(RuleKind::Offline).await
    }

    /// Sets the latitude and the longitude that pages are given.
    pub async fn set_geolocation(self: &Arc<Self>, position: [f64; 2]) -> Attempt<()> {
        self.overrides().geolocation = Some(position);
        Scope::Context(Arc::clone(self)).resend_rules(RuleKind::Geolocation).await
    }

    /// Sets the answer to the app's HTTP authentication challenges.
    pub async fn set_http_credentials(self: &Arc<Self>, user: &str, password: &str) -> Attempt<()> {
        self.overrides().http_credentials = Some((user.to_owned(), password.to_owned()));
        Scope::Context(Arc::clone(self)).resend_routes().await
    }
}

pub(crate) async fn set_viewport(page: &BrowserPage, viewport: ViewportSize) -> Attempt<()> {
    page.rules().display_mut().viewport = Some(viewport);
    emulation::fit_window(page).await?;
    resend_display(page, RuleKind::Screen).await
}

pub(crate) async fn set_color_scheme(page: &BrowserPage, scheme: ColorScheme) -> Attempt<()> {
    page.rules().display_mut().color_scheme = Some(scheme);
    resend_display(page, RuleKind::Media).await
}

pub(crate) async fn set_reduced_motion(page: &BrowserPage, is_reduced: bool) -> Attempt<()> {
    page.rules().display_mut().reduced_motion = Some(is_reduced);
    resend_display(page, RuleKind::Media).await
}

/// Emulates a CSS media type such as `print`, or with `None` ends that emulation.
pub(crate) async fn set_media_type(
    page: &BrowserPage,
    media_type: Option<&'static str>,
) -> Attempt<()> {
    page.rules().display_mut().media_type = media_type;
    resend_display(page, RuleKind::Media).await
}

/// Sends a change of the display, and waits for the next animation frame, in which the page's
/// scripts learn of the change.
async fn resend_display(page: &BrowserPage, rules: RuleKind) -> Attempt<()> {
    Scope::Page(page.clone()).resend_rules(rules).await?;
    settle::next_frame(&page.main_context()?).await?;
    page.tracker().settling.expect_frame();
    Ok(())
}
