//! A running browser, in which tests open contexts.

use std::sync::Arc;

use super::context::Context;
use super::error::Reply;
use crate::config::Settings;

/// A browser that is ready for commands. Once all its handles are dropped and all its contexts are
/// closed, a local browser exits, and a remote one is disconnected.
pub(crate) trait Browser: Send + Sync {
    fn info(&self) -> &BrowserInfo;

    /// Sends a command that does nothing, to see whether the browser still answers. The answer also
    /// shows that the browser has received all earlier commands.
    fn ping(&self) -> Reply<()>;

    /// Sets whether opening the next context should also prepare a second context in advance, for
    /// the test that follows. This is only a hint.
    fn set_prewarming(&self, _is_wanted: bool) {}

    /// Opens a context without pages. Needs several commands in turn.
    fn open_context(self: Arc<Self>, setup: ContextSetup) -> Reply<Arc<dyn Context>>;
}

/// What identifies a browser in records and messages.
pub(crate) struct BrowserInfo {
    /// A random id, which each test's stored result includes to show which browser it used. It is
    /// unique even across runs.
    pub id: String,
    /// The product and its version, such as `HeadlessChrome/148.0.7778.97`.
    pub version: String,
    /// The path of the browser's program, or the address of a remote browser.
    pub location: String,
}

/// What stays the same for the life of a context.
pub(crate) struct ContextSetup {
    /// The source of the locale, the time zone, the device and the first viewport. The settings
    /// that a test can change later, such as headers, must be declared as rules.
    pub settings: Arc<Settings>,
    /// If set, the context can reach no other host. An entry may have a port, and may begin with
    /// `*.` to cover all subdomains.
    pub allowed_hosts: Option<Vec<String>>,
    pub scripts: OwnScripts,
}

/// A name of this machine under which a browser reaches a server that streams a mocked response.
/// No proxy and no `allowed_hosts` applies to it.
pub(crate) const MOCK_SERVER_HOST: &str = "mendwright-mock.localhost";

/// Mendwright's own scripts, which run before those of the app. The two for documents are long, and
/// are sent often. So they are already escaped for use inside a JSON string.
#[derive(Clone)]
pub(crate) struct OwnScripts {
    /// Runs first in each document, in the realm of the page's own scripts.
    pub escaped_hooks: &'static str,
    /// Runs next in each document, in the isolated realm.
    pub escaped_isolated: String,
    /// Returns the script for each worker, in an engine that can run scripts in workers.
    pub worker_hooks: fn() -> &'static str,
}
