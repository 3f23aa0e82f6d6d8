//! The rules of a page or of a whole browser context, which a test sets once and which then stay in
//! force: routes (which intercept requests), init scripts, handlers, headers and emulation.
//!
//! This file only stores the rules. `configure.rs` changes them and declares them to the browser.

use std::collections::HashMap;
use std::sync::Arc;

use super::network::paused::RouteRule;
use super::page::dialogs::DialogHandler;
use super::page::exposed::ExposedFunction;
use crate::config::ViewportSize;
use crate::protocol::{Headers, MediaRule, NetworkConditions, Rule};

/// The rules of one page, or of one context. A page follows its context's rules as well as its own.
///
/// The handlers in here are the user's code, and may hold pages, so dropping a handler can run
/// other code. A method that removes a handler therefore returns it, and the caller drops the
/// handler after releasing the lock on the rules. Only `add_page_rules` drops handlers itself, and
/// it is called on a copy of the rules, outside the lock.
#[derive(Clone, Default)]
pub(super) struct Rules {
    /// The scripts that run in each document before the document's own scripts.
    init_scripts: Vec<String>,
    /// The script that installs the fake clock, which runs before the init scripts.
    clock_script: Option<String>,
    exposed_functions: HashMap<String, ExposedFunction>,
    /// The routes, oldest first.
    routes: Vec<Arc<RouteRule>>,
    dialog_handler: Option<DialogHandler>,
    extra_headers: Headers,
    display: DisplayOverrides,
}

/// How a test has changed the emulated display. `None` leaves the value from the settings.
#[derive(Clone, Copy, Default)]
pub(super) struct DisplayOverrides {
    pub viewport: Option<ViewportSize>,
    pub media: Option<MediaRule>,
}

/// An origin, and the names and values in its local storage or its session storage.
pub(crate) type OriginStorage = (String, Vec<(String, String)>);

/// The rules that can only be set for a whole context.
#[derive(Default)]
pub(super) struct ContextOverrides {
    pub network: NetworkConditions,
    /// The latitude and the longitude.
    pub geolocation: Option<[f64; 2]>,
    /// The user name and the password for HTTP authentication at the app's origins.
    pub http_credentials: Option<(String, String)>,
    /// The user name and the password for single origins, which need not be the app's.
    pub credentials_by_origin: HashMap<String, (String, String)>,
    /// The HTTP client that has the client certificate for an origin.
    #[cfg(feature = "request")]
    pub clients_by_origin: HashMap<String, reqwest::Client>,
    /// The session storage for the next page that the test opens.
    pub session_storage: Vec<OriginStorage>,
}

impl Rules {
    pub fn with_headers(extra_headers: Headers) -> Self {
        Self { extra_headers, ..Self::default() }
    }

    /// Returns the rules that make each new document run the scripts and have the functions.
    pub fn script_rules(&self) -> Vec<Rule> {
        let mut rules = Vec::new();
        rules.extend((!self.exposed_functions.is_empty()).then_some(Rule::ExposedFunctions));
        rules.extend(self.clock_script.clone().map(Rule::Clock));
        for source in &self.init_scripts {
            rules.push(Rule::Script { source: source.clone(), runs_now: false });
        }
        rules
    }

    pub fn add_init_script(&mut self, source: String) {
        self.init_scripts.push(source);
    }

    pub fn set_clock_script(&mut self, source: String) {
        self.clock_script = Some(source);
    }

    pub fn exposed_function(&self, name: &str) -> Option<ExposedFunction> {
        self.exposed_functions.get(name).cloned()
    }

    /// Adds a function that the page can call. The caller must have checked that `name` is not in
    /// use.
    pub fn expose_function(&mut self, name: String, function: ExposedFunction) {
        self.exposed_functions.insert(name, function);
    }

    /// Returns the routes, oldest first.
    pub fn routes(&self) -> Vec<Arc<RouteRule>> {
        self.routes.clone()
    }

    pub fn add_route(&mut self, route: Arc<RouteRule>) {
        self.routes.push(route);
    }

    /// Removes and returns the routes for which `is_meant` is true.
    pub fn remove_routes(&mut self, is_meant: &dyn Fn(&RouteRule) -> bool) -> Vec<Arc<RouteRule>> {
        self.routes.extract_if(.., |route| is_meant(route)).collect()
    }

    pub fn dialog_handler(&self) -> Option<DialogHandler> {
        self.dialog_handler.clone()
    }

    /// Sets the handler for dialogs, and returns the previous handler.
    pub fn replace_dialog_handler(
        &mut self,
        handler: Option<DialogHandler>,
    ) -> Option<DialogHandler> {
        std::mem::replace(&mut self.dialog_handler, handler)
    }

    pub fn extra_headers(&self) -> Headers {
        self.extra_headers.clone()
    }

    pub fn set_extra_headers(&mut self, headers: Headers) {
        self.extra_headers = headers;
    }

    pub fn display(&self) -> DisplayOverrides {
        self.display
    }

    pub fn display_mut(&mut self) -> &mut DisplayOverrides {
        &mut self.display
    }

    /// Adds a page's init scripts, functions, routes and headers to these rules. The page's dialog
    /// handler, if it has one, replaces the handler in these rules.
    pub fn add_page_rules(&mut self, page: Self) {
        self.init_scripts.extend(page.init_scripts);
        self.exposed_functions.extend(page.exposed_functions);
        self.routes.extend(page.routes);
        self.extra_headers.extend(page.extra_headers);
        self.dialog_handler = page.dialog_handler.or(self.dialog_handler.take());
    }
}
