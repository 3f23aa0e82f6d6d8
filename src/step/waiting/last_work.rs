//! The wait at the end of a test. What its last steps have set off may yet throw an error in the
//! page, make a server's handler panic, or reach one of the test's handlers.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout_at};

use super::policy::{self, WaitClass};
use super::settling::Settling;
use crate::driver::network::is_checking_preflight;
use crate::step::{Scene, Stage};

/// A route's handler may hold its request for good, to show a loading state.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const LOOK_INTERVAL: Duration = Duration::from_millis(5);

impl Stage {
    /// Waits until the pages have done the work that could fail, and no handler is running.
    pub async fn await_last_work(&self) {
        let deadline = Instant::now() + LONGEST_WAIT;
        let contexts: Vec<_> = self.venues().iter().map(|venue| venue.lobby()).collect();
        let waits = contexts.iter().map(|context| context.await_last_work_until(deadline));
        let _ = timeout_at(deadline, join_all(waits)).await;
    }
}

impl Scene {
    async fn await_last_work_until(&self, deadline: Instant) {
        let mut settling = Settling::new(self, WaitClass::Action, self.settings.timeout);
        let handlers = self.errands.get();
        // The browser reports an unhandled rejection in a task of its own.
        self.scope.expect_queued_tasks();
        loop {
            let pending = settling.look(None, deadline).await.unwrap_or_default();
            let is_busy = match handlers {
                Some(running) => !pending.is_empty() || Arc::strong_count(running) > 1,
                None => pending.iter().any(policy::may_end_in_error),
            };
            if !is_busy && !is_checking_preflight(self.scope.context()) {
                return;
            }
            sleep(LOOK_INTERVAL).await;
        }
    }
}
