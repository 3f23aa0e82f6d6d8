//! Opens and closes a context, and implements the interface for a browser and a context.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value;

use super::state::CdpContext;
use super::{pages, permissions, rules, storage};
use crate::protocol::cdp::browser::handle::CdpBrowser;
use crate::protocol::cdp::browser::prewarm::UnusedContext;
use crate::protocol::cdp::commands::browser::{
    GetVersionParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use crate::protocol::cdp::commands::target::{
    CreateBrowserContextParams, DisposeBrowserContextParams,
};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    Browser, BrowserInfo, Context, ContextFacts, ContextSetup, CookieData, Listener, OriginScript,
    ProtocolError, Reply, Rule,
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
    let allowed_hosts = setup.allowed_hosts.as_deref();
    // A context that was prepared in advance has no proxy, so it is used only if every host is
    // allowed.
    if allowed_hosts.is_none()
        && let Some(prepared) = browser.prewarmer.take(&setup.scripts).await
    {
        return Ok(prepared);
    }
    let create = CreateBrowserContextParams {
        proxy_server: allowed_hosts.map(|_| UNREACHABLE_PROXY.to_owned()),
        // The allowed hosts bypass the proxy. Without `<-loopback>`, every local address would
        // bypass it too.
        proxy_bypass_list: allowed_hosts.map(|hosts| format!("<-loopback>;{}", hosts.join(";"))),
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

    fn console_unsupported_error(&self) -> Option<ProtocolError> {
        None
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

    fn grant_permissions(&self, names: &[&'static str]) -> Reply<()> {
        permissions::grant(self, names)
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
