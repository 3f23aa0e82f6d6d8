//! Runs again the assertions of a count, and the checks of absence, that may have passed too early.
//! When they passed, a server had answered over a socket and might have had more to send, so their
//! pass is only *provisional*. `ProvisionalChecks` in `session/passed_assertions.rs` stores them.
//!
//! A *check of absence* asserts that something is not there, as `to_be_hidden` does. A *fault* is a
//! failure that no call in the test returns, and that fails the test at its end.

use tokio::time::{Instant, sleep_until};

use crate::driver::WorkKind;
use crate::session::{PassedAssertion, StepScope};
use crate::step::run::run_step_without_output;
use crate::step::waiting::pending::pending_work;
use crate::step::waiting::policy::{WaitClass, WaitLimits};

/// Waits until the checks' timeouts are over or no more messages can come, and then adds a fault to
/// the test unless all of the checks still hold. If the page has gone, the remaining checks are
/// skipped. This runs at the end of the test, and also before the test navigates or closes the
/// page.
pub(crate) async fn confirm_provisional_checks(scope: &StepScope) {
    let provisional = std::mem::take(&mut *scope.state.provisional_checks());
    let Some(until) = provisional.until.filter(|_| !provisional.checks.is_empty()) else { return };
    while Instant::now() < until && may_get_more_messages(scope).await {
        sleep_until(until.min(Instant::now() + scope.settings().settle.poll_interval)).await;
    }
    for PassedAssertion { mut plan, mut operation } in provisional.checks {
        if scope.driver.check_alive().is_err() {
            return;
        }
        // The check need not wait for the page's work to end, since the `while` loop above has
        // waited.
        plan.options.settle = Some(false);
        if let Err(error) = run_step_without_output(scope, plan, &mut *operation).await {
            return scope.test.add_fault(format!(
                "a check passed after a server's first answer. The server then sent more, and \
                 the check no longer holds.\n{error}"
            ));
        }
    }
}

/// Whether the server may still add to its answer, a request is still open, or the page is still
/// drawing the last message. If the page cannot be asked, adds a fault and returns false.
async fn may_get_more_messages(scope: &StepScope) -> bool {
    use WorkKind::{Answered, Message, Paint, PartialAnswer, Render, Request};
    let limits = WaitLimits::new(scope.settings(), WaitClass::Action, scope.settings().timeout);
    scope.driver.expect_queued_tasks();
    match pending_work(scope, &limits, None).await {
        Ok(pending) => pending.iter().any(|work| {
            matches!(work.kind, Answered | PartialAnswer | Message | Request | Render | Paint)
        }),
        Err(obstacle) => {
            scope.test.add_fault(obstacle.into_error().to_string());
            false
        }
    }
}
