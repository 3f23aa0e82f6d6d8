//! The browser that a process's tests share, and when it gives way to a new one.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Mutex;

use super::{Browser, BrowserError, launch};
use crate::config::{Isolation, Settings};

struct Shared {
    browser: Arc<Browser>,
    since: Instant,
    tests: u32,
}

/// A browser for one try of a test. One that is retired ends with the last test that has it.
pub(crate) async fn for_test(settings: &Settings) -> Result<Arc<Browser>, BrowserError> {
    static SHARED: Mutex<Option<Shared>> = Mutex::const_new(None);
    // A remote's own queue should see each test, and nothing would release a static's session.
    if settings.pool.isolation == Isolation::Process || settings.remote.is_some() {
        return launch(settings).await;
    }
    let mut shared = SHARED.lock().await;
    if let Some(known) = shared.as_mut()
        && known.tests < settings.pool.max_tests
        && known.since.elapsed() < settings.pool.max_age
        && known.browser.answers_within(settings.pool.health_timeout).await
    {
        known.tests += 1;
        return Ok(Arc::clone(&known.browser));
    }
    *shared = None;
    let browser = launch(settings).await?;
    *shared = Some(Shared { browser: Arc::clone(&browser), since: Instant::now(), tests: 1 });
    Ok(browser)
}
