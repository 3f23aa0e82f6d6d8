//! The facts about a browser context that are known as soon as the browser has made it.

use std::path::PathBuf;
use std::sync::Mutex;

use crate::protocol::cdp::Session;
use crate::protocol::cdp::commands::browser::BrowserContextId;

pub(crate) struct ContextInfo {
    /// The session of the browser as a whole.
    pub browser: Session,
    pub id: BrowserContextId,
    /// The browser's own user agent.
    pub user_agent: String,
    /// The id of a blank page that the context already has. The first page that a test opens takes
    /// this page.
    pub blank_page: Mutex<Option<String>>,
    /// The folder in which the browser saves downloads. `None` for a remote browser.
    pub downloads: Option<PathBuf>,
    /// Whether the browser would show a dialog when a server asks for a password. A full browser
    /// does, and a headless shell does not.
    pub prompts_for_passwords: bool,
}

impl ContextInfo {
    /// Returns the full Chromium version that the user agent names.
    pub fn browser_version(&self) -> &str {
        let after_name = self.user_agent.split("Chrome/").nth(1);
        after_name.and_then(|rest| rest.split(' ').next()).unwrap_or_default()
    }

    /// Returns false for a remote browser, which cannot read this machine's files.
    pub fn shares_files(&self) -> bool {
        self.downloads.is_some()
    }
}
