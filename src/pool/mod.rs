//! Shares browsers between tests, and replaces a browser that is old or has stopped answering.
//!
//! Under `cargo test`, the tests of a process share a Chromium at the same time, and take turns at
//! each Firefox. nextest starts a process for each test, so there a browser is passed from one
//! process to the next: see `lease`.

#[cfg(unix)]
mod lease;
mod usage;

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::config::{Engine, Isolation, Settings};
use crate::protocol::{
    Browser, BrowserError, Launcher, launch, launch_local, launcher_for, usable_program,
};
use crate::sync::lock;
#[cfg(unix)]
use lease::Lease;
use usage::BrowserUsage;

/// The browsers that later tests can use.
static POOL: Mutex<Vec<PooledBrowser>> = Mutex::new(Vec::new());

/// Held while a test gets a browser that tests can share, so that tests which begin together start
/// only one.
static SHARED_BROWSER_TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

struct PooledBrowser {
    kind: BrowserKind,
    browser: Arc<dyn Browser>,
    usage: BrowserUsage,
    /// This process's exclusive right to use a browser that keeps running after the process has
    /// ended. `None` outside nextest.
    #[cfg(unix)]
    lease: Option<Arc<Lease>>,
}

/// How a browser was started. A test gets only a browser of the kind that its settings ask for.
#[derive(PartialEq)]
struct BrowserKind {
    engine: Engine,
    launch_options: Vec<String>,
}

/// Returns a browser for one attempt at a test. A browser that the pool has replaced keeps running
/// until the last test that uses it has finished.
pub(crate) async fn browser_for_test(
    settings: &Settings,
) -> Result<Arc<dyn Browser>, BrowserError> {
    // With `Isolation::Process`, each test gets a browser of its own. A remote browser is never
    // shared either: the remote server has a queue of its own, which should see each test, and a
    // WebDriver session that is kept in a static would never be released.
    if settings.pool.isolation == Isolation::Process || settings.remote.is_some() {
        return launch(settings).await;
    }
    let launcher = launcher_for(settings)?;
    let kind = BrowserKind {
        engine: settings.engine(),
        launch_options: launcher.launch_options(settings),
    };
    let can_share = launcher.can_share();
    let _turn = if can_share { Some(SHARED_BROWSER_TURN.lock().await) } else { None };
    let is_usable =
        |pooled: &mut PooledBrowser| pooled.kind == kind && (can_share || pooled.is_idle());
    let mut current = lock(&POOL).extract_if(.., is_usable).next();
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
        None => PooledBrowser::acquire(launcher, settings, kind).await?,
    };
    pooled.usage.test_count += 1;
    #[cfg(unix)]
    if let Some(lease) = &pooled.lease {
        lease.mark_in_use();
    }
    let browser = Arc::clone(&pooled.browser);
    lock(&POOL).push(pooled);
    Ok(browser)
}

/// Under nextest on Unix, makes this process's browsers available to the processes of later tests,
/// provided that they still answer and nothing in this process still uses them. Otherwise does
/// nothing.
pub(crate) async fn release_after_test(
    #[cfg_attr(windows, expect(unused_variables))] settings: &Settings,
) {
    #[cfg(unix)]
    {
        let is_releasable = |pooled: &mut PooledBrowser| pooled.lease.is_some() && pooled.is_idle();
        let _turn = SHARED_BROWSER_TURN.lock().await;
        let releasable: Vec<_> = lock(&POOL).extract_if(.., is_releasable).collect();
        for pooled in releasable {
            // The answer also shows that the browser has received the commands that close this
            // test's contexts.
            if let Some(lease) = &pooled.lease
                && pooled.answers_in_time(settings).await
            {
                lease.mark_available(&pooled.usage);
            }
            lock(&POOL).push(pooled);
        }
    }
}

impl PooledBrowser {
    /// Takes over a browser from an earlier process of this nextest run, or else starts a new one.
    async fn acquire(
        launcher: &dyn Launcher,
        settings: &Settings,
        kind: BrowserKind,
    ) -> Result<Self, BrowserError> {
        let program = usable_program(settings)?;
        #[cfg(unix)]
        if let Some(name) = lease::file_name(&program, &kind.launch_options) {
            let lease::LeasedBrowser { browser, usage, lease } =
                lease::acquire(launcher, &program, settings, &name).await?;
            return Ok(Self { kind, browser, usage, lease: Some(lease) });
        }
        let started_at = SystemTime::now();
        let browser = launch_local(launcher, &program, settings).await?;
        Ok(Self {
            kind,
            usage: BrowserUsage {
                browser_id: browser.info().id.clone(),
                started_at,
                test_count: 0,
            },
            browser,
            #[cfg(unix)]
            lease: None,
        })
    }

    async fn is_reusable(&self, settings: &Settings) -> bool {
        !self.usage.has_reached_limit(settings) && self.answers_in_time(settings).await
    }

    /// A health check. Returns false if the browser has exited, or does not answer in time.
    async fn answers_in_time(&self, settings: &Settings) -> bool {
        let reply = tokio::time::timeout(settings.pool.health_timeout, self.browser.ping());
        matches!(reply.await, Ok(Ok(())))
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
