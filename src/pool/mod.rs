//! Shares browsers between tests, and replaces a browser that is old or has stopped answering.
//!
//! Under `cargo test`, the tests of a process share a browser at the same time. nextest starts a
//! process for each test, so there a browser is passed from one process to the next: see `lease`.

#[cfg(unix)]
mod lease;
mod usage;

use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::Mutex;

use crate::config::{Isolation, Settings};
use crate::protocol::cdp::browser::{
    BrowserError, CdpBrowser, launch, launch_flags, launch_local, usable_program,
};
#[cfg(unix)]
use lease::Lease;
use usage::BrowserUsage;

/// The current browser for each list of launch flags. Tests with different flags share no browser.
static POOL: Mutex<Vec<PooledBrowser>> = Mutex::const_new(Vec::new());

struct PooledBrowser {
    launch_flags: Vec<String>,
    browser: Arc<CdpBrowser>,
    usage: BrowserUsage,
    /// This process's exclusive right to use a browser that keeps running after the process has
    /// ended. `None` outside nextest.
    #[cfg(unix)]
    lease: Option<Arc<Lease>>,
}

/// Returns a browser for one attempt at a test. A browser that the pool has replaced keeps running
/// until the last test that uses it has finished.
pub(crate) async fn browser_for_test(settings: &Settings) -> Result<Arc<CdpBrowser>, BrowserError> {
    // With `Isolation::Process`, each test gets a browser of its own. A remote browser is never
    // shared either: the remote server has a queue of its own, which should see each test, and a
    // WebDriver session that is kept in a static would never be released.
    if settings.pool.isolation == Isolation::Process || settings.remote.is_some() {
        return launch(settings).await;
    }
    let flags = launch_flags(settings);
    let mut pool = POOL.lock().await;
    let index = pool.iter().position(|pooled| pooled.launch_flags == flags);
    let mut current = index.map(|index| pool.remove(index));
    if let Some(pooled) = &current
        && !pooled.is_reusable(settings).await
    {
        current = None;
    }
    let mut pooled = match current {
        Some(pooled) => {
            pooled.browser.set_prewarming(pooled.should_prewarm(settings));
            pooled
        }
        None => PooledBrowser::acquire(settings, flags).await?,
    };
    pooled.usage.test_count += 1;
    #[cfg(unix)]
    if let Some(lease) = &pooled.lease {
        lease.mark_in_use();
    }
    let browser = Arc::clone(&pooled.browser);
    pool.push(pooled);
    Ok(browser)
}

/// Under nextest on Unix, makes the browser available to the process of a later test, provided that
/// the browser still answers and nothing in this process still uses it. Otherwise does nothing.
pub(crate) async fn release_after_test(
    #[cfg_attr(windows, expect(unused_variables))] settings: &Settings,
) {
    #[cfg(unix)]
    let flags = launch_flags(settings);
    #[cfg(unix)]
    if let Some(pooled) = POOL.lock().await.iter().find(|pooled| pooled.launch_flags == flags)
        && let Some(lease) = &pooled.lease
        && pooled.is_idle()
        // Commands arrive in order. So an answer also shows that the browser has received the
        // commands that close this test's contexts.
        && pooled.browser.answers_within(settings.pool.health_timeout).await
    {
        lease.mark_available(&pooled.usage);
    }
}

impl PooledBrowser {
    /// Takes over a browser from an earlier process of this nextest run, or else starts a new one.
    async fn acquire(settings: &Settings, launch_flags: Vec<String>) -> Result<Self, BrowserError> {
        let program = usable_program(settings)?;
        #[cfg(unix)]
        if let Some(name) = lease::file_name(&program, &launch_flags) {
            let leased = lease::acquire(&program, settings, &name).await?;
            let browser = Arc::new(leased.browser);
            return Ok(Self {
                launch_flags,
                browser,
                usage: leased.usage,
                lease: Some(leased.lease),
            });
        }
        let started_at = SystemTime::now();
        let browser = launch_local(&program, settings).await?;
        Ok(Self {
            launch_flags,
            usage: BrowserUsage { browser_id: browser.id.clone(), started_at, test_count: 0 },
            browser: Arc::new(browser),
            #[cfg(unix)]
            lease: None,
        })
    }

    async fn is_reusable(&self, settings: &Settings) -> bool {
        !self.usage.has_reached_limit(settings)
            && self.browser.answers_within(settings.pool.health_timeout).await
    }

    /// Returns whether only the pool holds the browser, which means that no test is using it.
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.browser) == 1
    }

    /// Returns whether to open the next test's page in advance. That saves time when tests run one
    /// at a time, so it is done only if no other test is using the browser. It is not done in
    /// headful mode, where the page would show as an extra window, nor under nextest, where this
    /// process has no next test.
    fn should_prewarm(&self, settings: &Settings) -> bool {
        self.is_idle() && !settings.headful && std::env::var_os("NEXTEST_RUN_ID").is_none()
    }
}
