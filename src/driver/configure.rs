//! Changes the rules of a page or a context (routes, init scripts, exposed functions, headers and
//! emulation), and declares each change to the browser.
//!
//! A scope is one page or one whole context.

use std::sync::Arc;

use super::network::paused::RouteRule;
use super::network::routing;
use super::page::dialogs::DialogHandler;
use super::page::exposed::ExposedFunction;
use super::{Attempt, BrowserContext, BrowserPage, Obstacle, Scope};
use crate::config::{ColorScheme, ViewportSize};
use crate::error::ErrorKind;
use crate::injected::bundle;
use crate::injected::calls::settle;
use crate::protocol::{
    Headers, MediaRule, NetworkConditions, NetworkThrottle, Reply, Rule, call_with_argument,
};

impl Scope {
    async fn declare(&self, rule: Rule) -> Attempt<()> {
        let reply = match self {
            Self::Page(page) => page.in_browser().declare(rule),
            Self::Context(context) => context.in_browser().declare(rule),
        };
        self.confirm(vec![reply]).await
    }

    /// Waits until the browser has applied some rules. That may queue tasks in a page, so the next
    /// check of whether the page is idle is told to let those tasks run first.
    async fn confirm(&self, replies: Vec<Reply<()>>) -> Attempt<()> {
        self.expect_queued_tasks();
        for reply in replies {
            reply.await?;
        }
        Ok(())
    }

    pub async fn add_route(&self, route: Arc<RouteRule>) -> Attempt<()> {
        self.rules().add_route(route);
        self.resend_routes().await
    }

    /// Removes those of the scope's own routes for which `is_meant` is true, and returns their
    /// number. Call [`Self::resend_routes`] afterwards.
    pub fn remove_routes(&self, is_meant: &dyn Fn(&RouteRule) -> bool) -> usize {
        let is_removable = |route: &RouteRule| !route.replaces_network && is_meant(route);
        let removed = self.rules().remove_routes(&is_removable);
        removed.len()
    }

    /// Updates which requests the browser pauses and which headers it adds, after the routes, the
    /// headers or the credentials have changed.
    pub async fn resend_routes(&self) -> Attempt<()> {
        self.confirm(routing::declare_network_rules(self.context())).await
    }

    /// Returns whether a route of any page in the scope matches `url`.
    pub fn has_route_for(&self, url: &str) -> bool {
        let has_route = |page: &BrowserPage| {
            routing::routes_of_page(page).iter().any(|route| route.pattern.is_match(url))
        };
        self.pages().iter().any(has_route)
    }

    pub fn set_dialog_handler(&self, handler: DialogHandler) {
        let previous = self.rules().replace_dialog_handler(Some(handler));
        drop(previous);
    }

    /// Replaces the headers that the scope adds to its requests.
    pub async fn set_extra_headers(&self, headers: Headers) -> Attempt<()> {
        self.rules().set_extra_headers(headers);
        self.resend_routes().await
    }

    /// Makes these statements run in every later document, before the document's own scripts.
    pub async fn add_init_script(&self, statements: &str) -> Attempt<()> {
        // The statements go in a function, so that two scripts may declare the same name.
        let source = format!("(function () {{\n{statements}\n}}).call(globalThis);");
        // The browser would silently skip an init script that does not compile, so the script is
        // compiled here first, if there is a page to compile it in.
        let in_page = |page: &BrowserPage| page.tracker().frames.main()?.page_context.clone();
        if let Some(document) = self.pages().iter().find_map(in_page)
            && let Ok(Some(error)) = document.realm.syntax_error(&source).await
        {
            let reason = format!("the script does not compile: {error}");
            return Err(Obstacle::Fatal(ErrorKind::Script, reason));
        }
        self.add_script(&source, false).await
    }

    /// Makes a script run in every later document, and with `runs_now` in the present ones too.
    pub(super) async fn add_script(&self, source: &str, runs_now: bool) -> Attempt<()> {
        self.rules().add_init_script(source.to_owned());
        self.declare(Rule::Script { source: source.to_owned(), runs_now }).await
    }

    /// Sets the fake clock in all present and later documents.
    pub(super) async fn set_clock_script(&self, source: String) -> Attempt<()> {
        self.rules().set_clock_script(source.clone());
        self.declare(Rule::Clock(source)).await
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
        self.declare(Rule::ExposedFunctions).await?;
        self.add_script(&call_with_argument(bundle::EXPOSE_SCRIPT, &name.into()), true).await
    }

    /// Copies the routes, scripts, exposed functions, headers and HTTP credentials that are in
    /// force in this scope to another context, which has no page yet. The offline state, the
    /// geolocation, and a page's own viewport and media emulation are not copied.
    pub async fn copy_rules_to(&self, other: &Arc<BrowserContext>) -> Attempt<()> {
        let mut rules = self.context().rules().clone();
        if let Self::Page(page) = self {
            let own = page.rules().clone();
            rules.add_page_rules(own);
        }
        *other.rules() = rules;
        let credentials = self.context().overrides().http_credentials.clone();
        other.overrides().http_credentials = credentials;
        let by_origin = self.context().overrides().credentials_by_origin.clone();
        other.overrides().credentials_by_origin = by_origin;
        #[cfg(feature = "request")]
        {
            let clients = self.context().overrides().clients_by_origin.clone();
            other.overrides().clients_by_origin = clients;
        }
        other.declare_all_rules().await
    }
}

impl BrowserContext {
    /// Declares the rules of a context that has no page yet.
    pub async fn declare_all_rules(self: &Arc<Self>) -> Attempt<()> {
        let mut rules = self.rules().script_rules();
        {
            let overrides = self.overrides();
            rules.push(Rule::Network(overrides.network));
            rules.extend(overrides.geolocation.map(Rule::Geolocation));
        }
        let mut replies = routing::declare_network_rules(self);
        for rule in rules {
            replies.push(self.in_browser().declare(rule));
        }
        Scope::Context(Arc::clone(self)).confirm(replies).await
    }

    /// Adds to the permissions that the pages of `origin`, or all pages, have without asking.
    pub async fn grant_permissions(
        &self,
        names: &[&'static str],
        origin: Option<&str>,
    ) -> Attempt<()> {
        Ok(self.in_browser().grant_permissions(names, origin).await?)
    }

    /// Takes back the permissions that the test has granted.
    pub async fn clear_permissions(&self) -> Attempt<()> {
        Ok(self.in_browser().clear_permissions().await?)
    }

    pub async fn set_offline(self: &Arc<Self>, is_offline: bool) -> Attempt<()> {
        let before = self.overrides().network;
        self.failed_requests().note_offline(before.is_offline || is_offline);
        self.set_network(NetworkConditions { is_offline, ..before }).await
    }

    pub async fn throttle_network(self: &Arc<Self>, throttle: NetworkThrottle) -> Attempt<()> {
        let before = self.overrides().network;
        let outcome = self.set_network(NetworkConditions { throttle, ..before }).await;
        if outcome.is_err() {
            self.overrides().network = before;
        }
        outcome
    }

    async fn set_network(self: &Arc<Self>, network: NetworkConditions) -> Attempt<()> {
        self.overrides().network = network;
        Scope::Context(Arc::clone(self)).declare(Rule::Network(network)).await
    }

    /// Sets the latitude and the longitude that pages are given.
    pub async fn set_geolocation(self: &Arc<Self>, position: [f64; 2]) -> Attempt<()> {
        self.overrides().geolocation = Some(position);
        Scope::Context(Arc::clone(self)).declare(Rule::Geolocation(position)).await
    }

    /// Sets the user name and the password for the HTTP authentication of `origin`, or with `None`
    /// of the app's origins.
    pub async fn set_http_credentials(
        self: &Arc<Self>,
        credentials: (String, String),
        origin: Option<&str>,
    ) -> Attempt<()> {
        match origin {
            Some(origin) => {
                drop(self.overrides().credentials_by_origin.insert(origin.to_owned(), credentials))
            }
            None => self.overrides().http_credentials = Some(credentials),
        }
        Scope::Context(Arc::clone(self)).resend_routes().await
    }
}

pub(crate) async fn set_viewport(page: &BrowserPage, viewport: ViewportSize) -> Attempt<()> {
    page.rules().display_mut().viewport = Some(viewport);
    change_display(page, Rule::Viewport(viewport)).await
}

pub(crate) async fn throttle_cpu(page: &BrowserPage, slowdown: f64) -> Attempt<()> {
    Scope::Page(page.clone()).declare(Rule::CpuSlowdown(slowdown)).await
}

pub(crate) async fn set_color_scheme(page: &BrowserPage, scheme: ColorScheme) -> Attempt<()> {
    change_media(page, &|media| media.color_scheme = scheme).await
}

pub(crate) async fn set_reduced_motion(page: &BrowserPage, is_reduced: bool) -> Attempt<()> {
    change_media(page, &|media| media.reduced_motion = is_reduced).await
}

/// Emulates a CSS media type such as `print`, or with `None` ends that emulation.
pub(crate) async fn set_media_type(
    page: &BrowserPage,
    media_type: Option<&'static str>,
) -> Attempt<()> {
    change_media(page, &|media| media.media_type = media_type).await
}

async fn change_media(page: &BrowserPage, change: &(dyn Fn(&mut MediaRule) + Sync)) -> Attempt<()> {
    let before = page.rules().display_mut().media;
    let mut media = before.unwrap_or(MediaRule::of(page.settings()));
    change(&mut media);
    page.rules().display_mut().media = Some(media);
    let outcome = change_display(page, Rule::Media(media)).await;
    if matches!(outcome, Err(Obstacle::Fatal(ErrorKind::Unsupported, _))) {
        page.rules().display_mut().media = before;
    }
    outcome
}

/// Declares a change of the display, and waits for the next animation frame, in which the page's
/// scripts learn of the change.
async fn change_display(page: &BrowserPage, rule: Rule) -> Attempt<()> {
    Scope::Page(page.clone()).declare(rule).await?;
    settle::next_frame(&page.main_context()?).await?;
    page.tracker().settling.expect_frame();
    Ok(())
}
