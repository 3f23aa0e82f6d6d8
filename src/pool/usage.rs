//! How much a shared browser has been used, which decides when the pool (the set of browsers that
//! tests share) replaces it.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::config::Settings;

/// The age and the test count of one browser. nextest starts a process for each test, so under
/// nextest this value is passed as JSON from each process to the next.
#[derive(Deserialize, Serialize)]
pub(super) struct BrowserUsage {
    /// Lets all processes that use the browser record the same id for it.
    #[serde(rename = "browser")]
    pub browser_id: String,
    #[serde(rename = "since")]
    pub started_at: SystemTime,
    /// How many times the browser has been given to a test.
    #[serde(rename = "tests")]
    pub test_count: u32,
}

impl BrowserUsage {
    /// Returns whether the browser has reached the setting `pool.max_tests` or `pool.max_age`.
    pub fn has_reached_limit(&self, settings: &Settings) -> bool {
        self.test_count >= settings.pool.max_tests
            || self.started_at.elapsed().is_ok_and(|age| age >= settings.pool.max_age)
    }
}
