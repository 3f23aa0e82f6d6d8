//! Creates and disposes of a browser context: a set of pages with cookies, storage and a cache of
//! their own, like an incognito profile. Contexts isolate the tests that share a browser.

use std::path::PathBuf;
use std::sync::Arc;

use super::error::BrowserError;
use super::handle::CdpBrowser;
use super::prewarm::UnusedContext;
use crate::protocol::cdp::Session;
use crate::protocol::cdp::commands::browser::{
    BrowserContextId, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use crate::protocol::cdp::commands::target::{
    CreateBrowserContextParams, DisposeBrowserContextParams,
};

/// Nothing can listen on port 0, so every request that is sent through this proxy fails at once.
const UNREACHABLE_PROXY: &str = "http://127.0.0.1:0";

/// An open browser context. Dropping it closes its pages, and removes its downloads.
pub(crate) struct CdpContext {
    browser: Arc<CdpBrowser>,
    id: BrowserContextId,
    /// The target id of an unused blank page, if the context was prepared in advance with one.
    pub blank_page: Option<String>,
}

impl CdpContext {
    /// Opens a context in `browser`. If `allowed_hosts` is given, the context can reach no other
    /// host: requests to other hosts go to a proxy that does not exist. A proxy is used for this
    /// because it also applies to WebSockets and service workers.
    pub async fn open(
        browser: Arc<CdpBrowser>,
        allowed_hosts: Option<&[String]>,
    ) -> Result<Self, BrowserError> {
        let session = browser.session();
        let create = CreateBrowserContextParams {
            proxy_server: allowed_hosts.map(|_| UNREACHABLE_PROXY.to_owned()),
            // The allowed hosts bypass the proxy. Without `<-loopback>`, every local address would
            // bypass it too.
            proxy_bypass_list: allowed_hosts
                .map(|hosts| format!("<-loopback>;{}", hosts.join(";"))),
            // A remote browser keeps running when the test's process is killed. This has the
            // browser close the context itself when the connection ends.
            dispose_on_detach: Some(true),
            ..CreateBrowserContextParams::default()
        };
        // A context that was prepared in advance has no proxy, so it is used only if every host is
        // allowed.
        let prepared = if allowed_hosts.is_none() { browser.prewarmer.take().await } else { None };
        let UnusedContext { id, blank_page } = match prepared {
            Some(prepared) => prepared,
            None => {
                let reply = session.call(create).await?;
                let id = reply["browserContextId"].as_str().unwrap_or_default().to_owned();
                UnusedContext { id, blank_page: None }
            }
        };
        let context = Self { browser, id: id.into(), blank_page };
        context.browser.prewarmer.prepare_if_wanted().await;
        let behavior = match context.downloads_folder() {
            Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
            None => SetDownloadBehaviorBehavior::Deny,
        };
        session.notify(SetDownloadBehaviorParams {
            browser_context_id: Some(context.id.clone()),
            download_path: context.downloads_folder().map(|folder| folder.display().to_string()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(behavior)
        });
        Ok(context)
    }

    pub fn id(&self) -> &BrowserContextId {
        &self.id
    }

    /// Returns the folder for this context's downloads, in which each file is named with the
    /// browser's id for the download. Returns `None` for a remote browser, where downloads are
    /// denied.
    pub fn downloads_folder(&self) -> Option<PathBuf> {
        Some(self.browser.downloads_folder()?.join(self.id.inner()))
    }

    /// Returns the session for commands to the browser itself, as opposed to a page.
    pub fn browser_session(&self) -> Session {
        self.browser.session()
    }

    /// Returns the browser's default user agent.
    pub fn user_agent(&self) -> &str {
        &self.browser.user_agent
    }
}

impl Drop for CdpContext {
    fn drop(&mut self) {
        self.browser.session().notify(DisposeBrowserContextParams::new(self.id.clone()));
        if let Some(folder) = self.downloads_folder() {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}
