//! The browsers that tests share, and when each gives way to a new one.

#[cfg(unix)]
pub(crate) mod lease;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::config::{Isolation, Settings};
use crate::protocol::cdp::browser::{Browser, BrowserError, flags, launch, usable_program};
#[cfg(unix)]
use lease::Lease;

/// Tests with different switches share no browser.
type BySwitches<T> = BTreeMap<Vec<String>, T>;

static SHARED: Mutex<BySwitches<(Arc<Browser>, Service)>> = Mutex::const_new(BTreeMap::new());

/// What a browser has done so far.
#[derive(Deserialize, Serialize)]
pub(crate) struct Service {
    pub browser: String,
    since: SystemTime,
    pub tests: u32,
}

impl Service {
    fn is_over(&self, settings: &Settings) -> bool {
        self.tests >= settings.pool.max_tests
            || self.since.elapsed().is_ok_and(|age| age >= settings.pool.max_age)
    }
}

/// A browser for one try of a test. One that is retired ends with the last test that has it.
pub(crate) async fn for_test(settings: &Settings) -> Result<Arc<Browser>, BrowserError> {
    // A remote's own queue should see each test, and nothing would release a static's session.
    if settings.pool.isolation == Isolation::Process || settings.remote.is_some() {
        return launch(settings).await;
    }
    let (flags, mut shared) = (flags::for_settings(settings), SHARED.lock().await);
    let known = match shared.remove(&flags).filter(|(_, service)| !service.is_over(settings)) {
        Some(known) if known.0.answers_within(settings.pool.health_timeout).await => Some(known),
        _ => None,
    };
    if let Some((browser, _)) = &known {
        let is_alone = Arc::strong_count(browser) == 1;
        // A window would show it, and a process of nextest's has no later test.
        let is_wanted =
            is_alone && !settings.headful && std::env::var_os("NEXTEST_RUN_ID").is_none();
        browser.wants_spare.store(is_wanted, Ordering::Relaxed);
    }
    let (browser, service) = shared.entry(flags).or_insert(match known {
        Some(known) => known,
        None => next(settings).await.map(|(browser, service)| (Arc::new(browser), service))?,
    });
    service.tests += 1;
    #[cfg(unix)]
    browser.lease().into_iter().for_each(Lease::withhold);
    Ok(Arc::clone(browser))
}

async fn next(settings: &Settings) -> Result<(Browser, Service), BrowserError> {
    let program = usable_program(settings)?;
    #[cfg(not(unix))]
    let lease: Option<String> = None;
    #[cfg(unix)]
    let lease = Lease::name(&program, &flags::for_settings(settings));
    #[cfg(unix)]
    if let Some(lease) = &lease
        && let Some(taken) = Browser::take_over(&program, lease, settings.pool.health_timeout).await
        && !taken.1.is_over(settings)
    {
        return Ok(taken);
    }
    let since = SystemTime::now();
    let browser = Browser::launch(&program, settings, lease.as_deref()).await?;
    let service = Service { browser: browser.id.clone(), since, tests: 0 };
    Ok((browser, service))
}

/// Under nextest, hands the browser on to a later test's process, if nothing here has it still.
pub(crate) async fn after_test(#[cfg_attr(windows, expect(unused_variables))] settings: &Settings) {
    #[cfg(unix)]
    if let Some((browser, service)) = SHARED.lock().await.get(&flags::for_settings(settings))
        && let Some(lease) = browser.lease().filter(|_| Arc::strong_count(browser) == 1)
        // With its answer, it has also been told to close the test's contexts.
        && browser.answers_within(settings.pool.health_timeout).await
    {
        lease.hand_on(service);
    }
}
