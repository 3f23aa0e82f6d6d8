//! Opens and closes a context, and implements the interface for a browser and a context.

use std::sync::{Arc, Mutex, Weak};

use serde_json::{Value, json};

use super::{pages, permissions, proxy, rules, scripts, storage};
use crate::config::host_and_port;
use crate::protocol::bidi::connection::unsupported;
use crate::protocol::bidi::marker_request;
use crate::protocol::bidi::realm::BidiRealm;
use crate::protocol::bidi::state::{BidiContext, FirefoxBrowser};
use crate::protocol::interface::json::text_at;
use crate::protocol::interface::{
    Browser, BrowserInfo, Context, ContextFacts, ContextSetup, CookieData, Listener, MediaRule,
    OriginScript, ProtocolError, RESPONSE_BODY_BYTES_KEPT, Realm, Reply, Reported, Rule, ready,
};
use crate::sync::lock;

impl Browser for FirefoxBrowser {
    fn info(&self) -> &BrowserInfo {
        &self.info
    }

    /// Sends a marker request, which also shows that the tab for those requests still works.
    /// Firefox works on several commands at once, so this also waits for the commands that close
    /// contexts.
    fn ping(&self) -> Reply<()> {
        let registry = Arc::clone(&self.registry);
        let marker = marker_request::send(&registry);
        Box::pin(async move {
            registry.closing.wait().await;
            marker.await
        })
    }

    fn open_context(self: Arc<Self>, setup: ContextSetup) -> Reply<Arc<dyn Context>> {
        Box::pin(async move {
            check_supported(&self, &setup)?;
            let mut params =
                json!({ "acceptInsecureCerts": setup.settings.profile.ignore_https_errors });
            if let Some(proxy) = proxy::for_context(&setup) {
                params["proxy"] = proxy;
            }
            let created =
                self.registry.connection.call("browser.createUserContext", params).await?;
            let context = new_state(Arc::clone(&self), text_at(&created, "/userContext"), setup);
            set_up(&context, self.info.version.trim_start_matches("Firefox/")).await?;
            Ok(context as Arc<dyn Context>)
        })
    }
}

/// Fails if the settings ask for a device that Firefox cannot emulate.
fn check_supported(browser: &FirefoxBrowser, setup: &ContextSetup) -> Result<(), ProtocolError> {
    let profile = &setup.settings.profile;
    for (is_wanted, feature) in [
        (profile.is_mobile, "a mobile device (`is_mobile`, or a `device` such as a phone)"),
        (profile.has_touch, "a touch screen (`has_touch`)"),
        (!profile.java_script_enabled, "`java_script_enabled = false`"),
        (
            profile.proxy.is_some() && !browser.proxies_local_addresses,
            "a `proxy` for one context when the test's settings have none",
        ),
        (
            profile.proxy_bypass.iter().any(|entry| host_and_port(entry).1.is_some()),
            "a port in `proxy_bypass`",
        ),
    ] {
        if is_wanted {
            return Err(unsupported(feature));
        }
    }
    rules::check_media(MediaRule::of(&setup.settings), browser.media)
}

fn new_state(browser: Arc<FirefoxBrowser>, id: String, setup: ContextSetup) -> Arc<BidiContext> {
    let browser_folder = browser.resources.folder.clone().unwrap_or_default();
    let context = Arc::new(BidiContext {
        downloads_folder: browser_folder.join("downloads").join(&id),
        id,
        registry: Arc::clone(&browser.registry),
        browser: Mutex::new(Some(browser)),
        setup,
        listener: Default::default(),
        rules: Mutex::default(),
        cleanups: Arc::new(Mutex::new(Some(Vec::new()))),
        is_intercepting: false.into(),
        page_creation_lock: Default::default(),
        opens_hidden_page: false.into(),
        has_background_worker: false.into(),
        permissions: Mutex::default(),
        requests: Arc::default(),
        downloads: Mutex::default(),
    });
    lock(&context.registry.contexts).push(Arc::downgrade(&context));
    context
}

/// Sends the settings that stay the same for the life of the context, and Mendwright's scripts.
async fn set_up(context: &BidiContext, version: &str) -> Result<(), ProtocolError> {
    let settings = &context.setup.settings;
    let profile = &settings.profile;
    let time_zone = json!({ "timezone": profile.timezone_id });
    let time_zone = context.configure("emulation.setTimezoneOverride", time_zone);
    let locale =
        context.configure("emulation.setLocaleOverride", json!({ "locale": profile.locale }));

    let size = (!profile.is_for_person).then(|| rules::size_as_json(settings.viewport));
    let viewport = json!({ "viewport": size, "devicePixelRatio": profile.device_scale_factor });
    // Firefox saves a download in the folder only if that exists.
    let _ = std::fs::create_dir_all(&context.downloads_folder);
    let downloads = json!({ "type": "allowed", "destinationFolder": context.downloads_folder.display().to_string() });
    let collector = json!({
        "dataTypes": ["request", "response"],
        "maxEncodedDataSize": RESPONSE_BODY_BYTES_KEPT,
        "userContexts": [context.id],
    });
    let mut replies = vec![
        context.configure("browsingContext.setViewport", viewport),
        context.configure("emulation.setScreenSettingsOverride", json!({ "screenArea": size })),
        context.configure("browser.setDownloadBehavior", json!({ "downloadBehavior": downloads })),
        scripts::add_until_closed(
            context,
            "network.addDataCollector",
            &collector.to_string(),
            "network.removeDataCollector",
        ),
    ];
    if let Some(user_agent) = &profile.user_agent {
        let params = json!({ "userAgent": user_agent.replace("{version}", version) });
        replies.push(context.configure("emulation.setUserAgentOverride", params));
    }
    if context.setup.allowed_hosts.is_some() {
        replies.extend(rules::pause_requests(context));
    }
    replies.extend(scripts::add_own_scripts(context));

    for (reply, unknown_name) in [
        (time_zone, ProtocolError::unknown_time_zone(&profile.timezone_id)),
        (locale, ProtocolError::unknown_locale(&profile.locale)),
    ] {
        match reply.await {
            Err(ProtocolError::Refused(_)) => return Err(unknown_name),
            other => other?,
        };
    }
    for reply in replies {
        reply.await?;
    }
    Ok(())
}

impl Context for BidiContext {
    fn facts(&self) -> ContextFacts {
        ContextFacts {
            shares_files: true,
            is_on_mac: cfg!(target_os = "macos"),
            prompts_for_passwords: false,
            can_change_urls: false,
            can_set_click_count: false,
            reports_requests_of_removed_frames: false,
        }
    }

    fn check_reports(&self, what: Reported) -> Result<(), ProtocolError> {
        let error = match what {
            Reported::Console => self.unsupported_with_background_worker("checking the console"),
            Reported::Requests => self.unsupported_with_background_worker("listing all requests"),
            Reported::Sockets => Some(unsupported("watching a WebSocket that is not routed")),
        };
        error.map_or(Ok(()), Err)
    }

    fn user_agent(&self) -> Reply<String> {
        if let (Some(wanted), Some(browser)) =
            (&self.setup.settings.profile.user_agent, &*lock(&self.browser))
        {
            let version = browser.info.version.trim_start_matches("Firefox/");
            return ready(Ok(wanted.replace("{version}", version)));
        }
        let tab = &self.registry.first_tab;
        let realm = BidiRealm::current(&self.registry.connection, tab, tab, true);
        let reply = realm.evaluate("navigator.userAgent");
        Box::pin(async move { Ok(text_at(&reply.await?.into_value(), "")) })
    }

    fn listen(&self, listener: Weak<dyn Listener>) {
        let _ = self.listener.set(listener);
    }

    fn is_connected(&self) -> bool {
        self.registry.connection.is_open()
    }

    fn declare(&self, rule: Rule) -> Reply<()> {
        rules::declare(self, None, rule)
    }

    fn open_page(self: Arc<Self>) -> Reply<String> {
        Box::pin(async move { pages::open_page(&self, false).await })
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
        permissions::grant(self, names, origin)
    }

    fn cancel_download(&self, _: &str) -> Reply<()> {
        ready(Err(unsupported("cancelling a download")))
    }

    fn clear_permissions(&self) -> Reply<()> {
        permissions::clear(self)
    }

    fn close(&self) {
        let Some(browser) = lock(&self.browser).take() else { return };
        let registry = &self.registry;
        let is_this = |context: &Weak<Self>| std::ptr::eq(context.as_ptr(), self);
        lock(&registry.contexts).retain(|context| !is_this(context));
        lock(&registry.frames).retain(|_, frame| !is_this(&frame.page.context));
        lock(&registry.workers)
            .retain(|_, owner| owner.as_ref().is_none_or(|owner| !is_this(&owner.page.context)));

        let cleanups = lock(&self.cleanups).take().unwrap_or_default();
        registry.closing.close(&registry.connection, &self.id, cleanups);
        let _ = std::fs::remove_dir_all(&self.downloads_folder);
        drop(browser);
    }
}

impl Drop for BidiContext {
    fn drop(&mut self) {
        self.close();
    }
}
