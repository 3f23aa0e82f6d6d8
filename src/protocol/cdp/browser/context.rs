//! A browser context: cookies, storage and cache that one test has to itself.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::spare::Spare;
use super::{Browser, BrowserError};
use crate::protocol::cdp::Session;
use crate::protocol::cdp::commands::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use crate::protocol::cdp::commands::target::{
    CreateBrowserContextParams, DisposeBrowserContextParams,
};

/// Nothing can listen on port 0, so whatever is sent through this proxy fails at once.
const DEAD_END: &str = "http://127.0.0.1:0";

/// Dropping it closes its pages, and removes its downloads.
pub(crate) struct Context {
    browser: Arc<Browser>,
    id: BrowserContextId,
    /// The id of a page that it has from the start, and that nothing has touched.
    pub blank_page: Option<String>,
}

impl Context {
    /// With `allowed_hosts`, no other host can be reached: not by sockets or service workers either.
    pub async fn open(
        browser: Arc<Browser>,
        allowed_hosts: Option<&[String]>,
    ) -> Result<Self, BrowserError> {
        let session = browser.session();
        let create = CreateBrowserContextParams {
            proxy_server: allowed_hosts.map(|_| DEAD_END.to_owned()),
            // Chromium would otherwise let every local address past the proxy.
            proxy_bypass_list: allowed_hosts
                .map(|hosts| format!("<-loopback>;{}", hosts.join(";"))),
            // A remote browser outlives a test that is killed.
            dispose_on_detach: Some(true),
            ..CreateBrowserContextParams::default()
        };
        let spare = if allowed_hosts.is_none() { Spare::take(&browser).await } else { None };
        let (id, blank_page) = match spare {
            Some(spare) => spare,
            None => {
                let created = session.call(create).await?;
                (created["browserContextId"].as_str().unwrap_or_default().to_owned(), None)
            }
        };
        let context = Self { browser, id: id.into(), blank_page };
        if context.browser.wants_spare.swap(false, Ordering::Relaxed) {
            Spare::prepare(&context.browser).await;
        }
        let behavior = match context.downloads() {
            Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
            None => SetDownloadBehaviorBehavior::Deny,
        };
        session.notify(SetDownloadBehaviorParams {
            browser_context_id: Some(context.id.clone()),
            download_path: context.downloads().map(|folder| folder.display().to_string()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(behavior)
        });
        Ok(context)
    }

    pub fn id(&self) -> &BrowserContextId {
        &self.id
    }

    /// Where each download is kept, under the browser's id for it.
    pub fn downloads(&self) -> Option<PathBuf> {
        Some(self.browser.downloads()?.join(self.id.inner()))
    }

    pub fn browser_session(&self) -> Session {
        self.browser.session()
    }

    pub fn user_agent(&self) -> &str {
        self.browser.user_agent()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.browser.session().notify(DisposeBrowserContextParams::new(self.id.clone()));
        let _ = self.downloads().map(std::fs::remove_dir_all);
    }
}
