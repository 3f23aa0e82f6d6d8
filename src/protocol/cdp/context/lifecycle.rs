//! Opens and closes a context, and implements the interface for a browser and a context.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value;

use super::state::CdpContext;
use super::{emulation, pages, permissions, rules, storage};
use crate::protocol::cdp::browser::handle::CdpBrowser;
use crate::protocol::cdp::browser::prewarm::UnusedContext;
use crate::protocol::cdp::commands::browser::{
    CancelDownloadParams, GetVersionParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use crate::protocol::cdp::commands::target::{
    CreateBrowserContextParams, DisposeBrowserContextParams,
};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    Browser, BrowserInfo, Context, ContextFacts, ContextSetup, CookieData, Listener,
    MOCK_SERVER_HOST, OriginScript, ProtocolError, Reply, Reported, Rule, ready,
};
use crate::sync::lock;

/// Nothing can listen on port 0, so every request that is sent through this proxy fails at once.
const UNREACHABLE_PROXY: &str = "http://127.0.0.1:0";

impl Browser for CdpBrowser {
    fn info(&self) -> &BrowserInfo {
        &self.info
    }

    fn ping(&self) -> Reply<()> {
        self.session().call(GetVersionParams {}).done()
    }

    fn set_prewarming(&self, is_wanted: bool) {
        self.prewarmer.set_wanted(is_wanted);
    }

    fn open_context(self: Arc<Self>, setup: ContextSetup) -> Reply<Arc<dyn Context>> {
        Box::pin(async move {
            let unused = create_context(&self, &setup).await?;
            let context = new_state(Arc::clone(&self), unused, setup);
            self.prewarmer.prepare_if_wanted(&context.setup.scripts);
            set_download_behavior(&context);
            drop(permissions::allow_copying(&context));
            Ok(context as Arc<dyn Context>)
        })
    }
}

/// If `allowed_hosts` is given, requests to other hosts go to a proxy that does not exist. A proxy
/// is used for this because it also applies to WebSockets and service workers.
async fn create_context(
    browser: &CdpBrowser,
    setup: &ContextSetup,
) -> Result<UnusedContext, ProtocolError> {
    let profile = &setup.settings.profile;
    let proxy = match (&setup.allowed_hosts, &profile.proxy) {
        (Some(allowed_hosts), _) => Some((UNREACHABLE_PROXY.to_owned(), allowed_hosts)),
        (None, Some(proxy)) => Some((proxy.url(), &profile.proxy_bypass)),
        (None, None) => None,
    };
    // A context that was prepared in advance has no proxy.
    if proxy.is_none()
        && let Some(prepared) = browser.prewarmer.take(&setup.scripts).await
    {
        return Ok(prepared);
    }
    let (proxy_server, bypassed_hosts) = proxy.unzip();
    let create = CreateBrowserContextParams {
        proxy_server,
        // Without `<-loopback>`, every local address would bypass the proxy.
        proxy_bypass_list: bypassed_hosts
            .map(|hosts| format!("<-loopback>;{MOCK_SERVER_HOST};{}", hosts.join(";"))),
        // A remote browser keeps running when the test's process is killed. This has the browser
        // close the context itself when the connection ends.
        dispose_on_detach: Some(true),
        ..CreateBrowserContextParams::default()
    };
    let reply = browser.session().call(create).await?;
    Ok(UnusedContext { id: text_at(&reply, "/browserContextId"), blank_page: None })
}

fn new_state(
    browser: Arc<CdpBrowser>,
    unused: UnusedContext,
    setup: ContextSetup,
) -> Arc<CdpContext> {
    let downloads = browser.downloads_folder().map(|folder| folder.join(&unused.id));
    let facts = ContextFacts {
        shares_files: downloads.is_some(),
        is_on_mac: match setup.settings.remote {
            Some(_) => browser.user_agent.contains("Macintosh"),
            None => cfg!(target_os = "macos"),
        },
        prompts_for_passwords: !browser.is_headless_shell,
        can_change_urls: true,
        can_set_click_count: true,
        reports_requests_of_removed_frames: true,
    };
    Arc::new_cyclic(|this| CdpContext {
        id: unused.id,
        this: this.clone(),
        browser_session: browser.session(),
        user_agent: browser.user_agent.clone(),
        browser: Mutex::new(Some(browser)),
        facts,
        setup,
        downloads,
        listener: OnceLock::new(),
        rules: Mutex::default(),
        targets: Mutex::default(),
        opening: Default::default(),
        blank_page: Mutex::new(unused.blank_page),
        open_requests: Mutex::default(),
        permissions: Mutex::default(),
        local_origins: Arc::default(),
    })
}

fn set_download_behavior(context: &CdpContext) {
    let behavior = match context.downloads {
        Some(_) => SetDownloadBehaviorBehavior::AllowAndName,
        None => SetDownloadBehaviorBehavior::Deny,
    };
    context.browser_session.notify(SetDownloadBehaviorParams {
        browser_context_id: Some(context.id.clone().into()),
        download_path: context.downloads.as_ref().map(|folder| folder.display().to_string()),
        events_enabled: Some(true),
        ..SetDownloadBehaviorParams::new(behavior)
    });
}

impl Context for CdpContext {
    fn facts(&self) -> ContextFacts {
        self.facts
    }

    fn check_reports(&self, _: Reported) -> Result<(), ProtocolError> {
        Ok(())
    }

    fn user_agent(&self) -> Reply<String> {
        ready(Ok(emulation::user_agent_override(self).unwrap_or_else(|| self.user_agent.clone())))
    }

    fn listen(&self, listener: Weak<dyn Listener>) {
        let _ = self.listener.set(listener);
        self.browser_session.watch_context(&self.id, self.this.clone());
    }

    fn is_connected(&self) -> bool {
        self.browser_session.is_connected()
    }

    fn declare(&self, rule: Rule) -> Reply<()> {
        rules::declare(self, None, rule)
    }

    fn open_page(self: Arc<Self>) -> Reply<String> {
        Box::pin(async move { pages::open_page(&self).await })
    }

    fn cookies(&self) -> Reply<Vec<CookieData>> {
        storage::cookies(self)
    }

    fn add_cookie(&self, cookie: &CookieData) -> Reply<()> {
        storage::add_cookie(self, cookie)
    }

    fn clear_cookies(&self) -> Reply<()> {
        storage::clear_cookies(self)
    }

    fn run_in_origins(self: Arc<Self>, scripts: Vec<OriginScript>) -> Reply<Vec<Value>> {
        Box::pin(async move { storage::run_in_origins(&self, scripts).await })
    }

    fn grant_permissions(&self, names: &[&'static str], origin: Option<&str>) -> Reply<()> {
        match origin {
            Some(origin) => permissions::grant_to_origin(self, names, origin),
            None => permissions::grant(self, names),
        }
    }

    fn cancel_download(&self, id: &str) -> Reply<()> {
        let browser_context_id = Some(self.id.clone().into());
        let cancel = CancelDownloadParams { guid: id.to_owned(), browser_context_id };
        self.browser_session.call(cancel).done()
    }

    fn clear_permissions(&self) -> Reply<()> {
        permissions::clear(self)
    }

    fn close(&self) {
        let Some(browser) = lock(&self.browser).take() else { return };
        self.browser_session.notify(DisposeBrowserContextParams::new(self.id.clone()));
        self.opening.stop_queueing();
        lock(&self.targets).clear();
        if let Some(folder) = &self.downloads {
            let _ = std::fs::remove_dir_all(folder);
        }
        drop(browser);
    }
}

impl Drop for CdpContext {
    fn drop(&mut self) {
        self.close();
    }
}
