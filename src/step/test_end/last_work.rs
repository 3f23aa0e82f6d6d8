//! Waits briefly at the end of a test for the work that its last steps have started. That work may
//! yet throw an error in the page, make a server's handler panic, or call one of the test's own
//! handlers (its closures for routes, dialogs and exposed functions).
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Work* is what a page
//! has started and not finished, such as requests and timers.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use crate::driver::network::is_checking_preflight;
use crate::driver::{Work, WorkKind};
use crate::session::{StepScope, TestState};
use crate::step::waiting::policy::{self, WaitClass};
use crate::step::waiting::settling::Settling;
use crate::sync::join_all;

/// The wait needs a limit, since a route's handler may hold its request for ever to show a loading
/// state.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// The browser does not report when a module that `import()` has loaded is run, which can be some
/// tens of milliseconds after it has arrived. So a test that ends while its app is starting watches
/// the page for this long after the last file has arrived.
const WATCH_AFTER_START: Duration = Duration::from_millis(300);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Waits until the test's pages have done the work that could fail, and none of the test's handlers
/// is running. When Mendwright has approved a CORS preflight in a server's place and a route then
/// passes the request on, Mendwright asks the real server afterwards. This also waits for that
/// answer, since a refusal fails the test. Gives up without an error `LONGEST_WAIT` after the
/// apps have started, except that a handler's assertion is waited for until it passes or fails.
pub(crate) async fn await_last_work(test: &Arc<TestState>) {
    let scopes: Vec<_> =
        test.contexts().iter().map(|context| StepScope::of_context(test, context)).collect();
    join_all(scopes.iter().map(Arc::as_ref).map(await_work_of_context)).await;
    // Each assertion has its own timeout. This limit is for a page that keeps calling the handler.
    let deadline = Instant::now() + test.settings.test_timeout;
    while test.background_handlers.is_any_asserting() && Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
    }
}

/// Whether `work` is a script or a WebAssembly module that the app needs in order to start. An
/// assertion may have passed on the server's HTML alone, and the app may still panic when it takes
/// that HTML over. A file that one of the test's routes may be holding does not count.
fn delays_start_of_app(scope: &StepScope, work: &Work) -> bool {
    matches!(work.kind, WorkKind::Wasm | WorkKind::StartupScript)
        && work.duration < scope.settings().navigation_timeout
        && !work.url.as_ref().is_some_and(|url| scope.driver.has_route_for(url))
}

async fn await_work_of_context(scope: &StepScope) {
    let mut deadline = Instant::now() + LONGEST_WAIT;
    let latest_deadline = deadline + scope.settings().navigation_timeout;
    let mut watched_until = Instant::now();
    let mut settling = Settling::new(scope, WaitClass::Action, scope.settings().timeout);
    let handlers = &scope.test.background_handlers;
    let has_handlers = handlers.has_any_registered();
    // The browser reports an unhandled promise rejection from a task that it queues in the page.
    // This makes the first `look` below let such tasks run, so that the report is not missed.
    scope.driver.expect_queued_tasks();
    while Instant::now() < deadline {
        let Ok(pending) = timeout_at(deadline, settling.look(None, deadline)).await else { return };
        let pending = pending.unwrap_or_default();
        if pending.iter().any(|work| delays_start_of_app(scope, work)) {
            deadline = latest_deadline.min(Instant::now() + LONGEST_WAIT);
            watched_until = Instant::now() + WATCH_AFTER_START;
        }
        // Any work could end in a call to a handler, so a test with handlers waits for all of it.
        let is_busy = match has_handlers {
            true => !pending.is_empty() || handlers.is_any_running(),
            false => pending.iter().any(policy::may_end_in_error),
        };
        if !is_busy
            && Instant::now() >= watched_until
            && !is_checking_preflight(scope.driver.context())
        {
            return;
        }
        sleep(POLL_INTERVAL).await;
    }
}
