//! A browser context: a set of pages with cookies, storage and a cache of their own, like an
//! incognito profile. Contexts isolate the tests that use one browser.

use std::sync::{Arc, Weak};

use serde_json::Value;

use super::error::{ProtocolError, Reply};
use super::event::Listener;
use super::rules::Rule;

pub(crate) trait Context: Send + Sync {
    fn facts(&self) -> ContextFacts;

    /// Passes the events of the context, and of its pages and workers, to `listener`. Call this
    /// once, before a page is opened.
    fn listen(&self, listener: Weak<dyn Listener>);

    /// Returns an error if the browser does not report all of `what` in this context.
    fn check_reports(&self, what: Reported) -> Result<(), ProtocolError>;

    /// Gives the `User-Agent` header of the context's requests.
    fn user_agent(&self) -> Reply<String>;

    /// Returns false once the browser has exited, or the connection to it is lost.
    fn is_connected(&self) -> bool;

    /// Applies `rule` to all present and later pages and workers, except for pages that have been
    /// given a rule of their own that replaces it.
    fn declare(&self, rule: Rule) -> Reply<()>;

    /// Opens a blank page, and returns its id once it is ready to navigate. By then the listener
    /// has been told of the page. Needs several commands in turn.
    fn open_page(self: Arc<Self>) -> Reply<String>;

    fn cookies(&self) -> Reply<Vec<CookieData>>;

    /// Adds one cookie. An engine may drop an invalid cookie without an error.
    fn add_cookie(&self, cookie: &CookieData) -> Reply<()>;

    fn clear_cookies(&self) -> Reply<()>;

    /// Runs each script in an empty document of its origin, and returns the scripts' values. No
    /// server is asked for those documents, and the listener hears nothing of them. Needs several
    /// commands in turn.
    fn run_in_origins(self: Arc<Self>, scripts: Vec<OriginScript>) -> Reply<Vec<Value>>;

    /// Lets the pages of `origin`, or with `None` all pages, use these permissions without asking,
    /// in addition to those granted earlier. The names are those of the web's Permissions API.
    fn grant_permissions(&self, names: &[&'static str], origin: Option<&str>) -> Reply<()>;

    /// Takes back what `grant_permissions` has granted.
    fn clear_permissions(&self) -> Reply<()>;

    /// Cancels the download with this id. `DownloadEvent::Ended` follows.
    fn cancel_download(&self, id: &str) -> Reply<()>;

    /// Closes the context's pages, and removes its downloads. Dropping the context does that too.
    fn close(&self);
}

/// The events that an engine may hide, always or for some workers.
#[derive(Clone, Copy)]
pub(crate) enum Reported {
    Console,
    Requests,
    Sockets,
}

/// What the driver must know about a context's browser.
#[derive(Clone, Copy)]
pub(crate) struct ContextFacts {
    /// Whether the browser can read this machine's files, which a remote browser cannot.
    pub shares_files: bool,
    /// Whether the browser runs on macOS. A remote browser may run on another system than the test.
    pub is_on_mac: bool,
    /// Whether the browser shows a dialog when a server asks for a password, unless the
    /// interception rule has `answers_challenges`.
    pub prompts_for_passwords: bool,
    /// Whether a paused request can be sent to another URL.
    pub can_change_urls: bool,
    /// Whether a press that is sent by itself can be the second of a double click.
    pub can_set_click_count: bool,
    /// Whether the browser reports the requests that a frame sends as it is removed.
    pub reports_requests_of_removed_frames: bool,
}

/// A cookie. The public `Cookie` has the same fields, and describes them.
pub(crate) struct CookieData {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// In seconds since 1970. `None` for a cookie that lasts as long as the context.
    pub expires: Option<f64>,
    pub http_only: bool,
    pub secure: bool,
    /// `Strict`, `Lax` or `None`. Empty if the cookie does not say.
    pub same_site: String,
    pub partition_key: Option<String>,
    pub has_cross_site_ancestor: Option<bool>,
}

/// An expression to evaluate in a document of `origin`. Its value must not be an object.
pub(crate) struct OriginScript {
    pub origin: String,
    pub expression: String,
}

impl OriginScript {
    /// Returns the error for this script, given what went wrong in its origin.
    pub(in crate::protocol) fn failure(&self, cause: ProtocolError) -> ProtocolError {
        ProtocolError::Refused(format!("the storage of {} cannot be used: {cause}", self.origin))
    }
}
