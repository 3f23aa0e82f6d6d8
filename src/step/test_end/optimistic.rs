//! Catches assertions that have passed on optimistic text.
//!
//! A page may show "Saved" before the server has confirmed the save. So the end of a test waits for
//! the requests that its last input (a click, a key press and so on) has started. If one of them
//! fails, the assertions that followed that input are run again. They are not run again if, when
//! they passed, the page had reacted to every failure and no `fetch` or XHR made since the input
//! was still open.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *fault* is a failure
//! that no step returns, and that fails the test at its end.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::driver::Attempt;
use crate::session::{OptimisticAssertions, PassedAssertion, StepScope};
use crate::step::run::run_step_without_output;
use crate::step::waiting::pending::pending_work;
use crate::step::waiting::policy::{self, WaitClass, WaitLimits};
use crate::step::waiting::settling::Settling;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Adds a fault to the test if one of the page's last assertions no longer holds after a failed
/// request, or if the wait for the requests ends in an error.
pub(super) async fn confirm_optimistic_assertions(scope: &StepScope) {
    let OptimisticAssertions { input_outcome: at_pass, assertions } =
        std::mem::take(&mut *scope.state.optimistic_assertions());
    if assertions.is_empty() || scope.driver.input_outcome().input != at_pass.input {
        return;
    }
    if let Err(obstacle) = await_requests_of_last_input(scope).await {
        return scope.test.add_fault(obstacle.into_error().to_string());
    }
    let now = scope.driver.input_outcome();
    // The assertions came too early if, when they passed, the page had not reacted to every failure
    // yet. They were also too early if a request had failed and another was still open, as when the
    // page reacts by loading its data again.
    let were_too_early = now.failures > at_pass.failures_reacted_to || at_pass.has_open_request;
    let Some(request) = now.failed_request.filter(|_| were_too_early) else { return };
    await_reaction_to_failure(scope).await;
    for PassedAssertion { plan, mut operation } in assertions {
        if scope.driver.check_alive().is_err() {
            return;
        }
        if let Err(error) = run_step_without_output(scope, plan, &mut *operation).await {
            return scope.test.add_fault(format!(
                "an assertion passed while {request} was open. That request then failed, and \
                 the assertion no longer holds.\nIf the failure is expected, assert what the \
                 page shows after it; if the request does not matter, add its URL to \
                 settle.ignore.\n{error}"
            ));
        }
    }
}

/// Waits for the requests of the last input, and for related work such as a retry. Gives up after
/// one step's timeout, since a request may never be answered, as when the test's mock holds it.
async fn await_requests_of_last_input(scope: &StepScope) -> Attempt<()> {
    let timeout = scope.settings().timeout;
    let limits = WaitLimits::new(scope.settings(), WaitClass::Action, timeout);
    let deadline = Instant::now() + timeout;
    loop {
        let pending = pending_work(scope, &limits, None).await?;
        let has_failure = scope.driver.input_outcome().failed_request.is_some();
        let is_busy =
            pending.iter().any(|work| policy::holds_up_end_of_test(work, timeout, has_failure));
        if !is_busy || Instant::now() >= deadline {
            return Ok(());
        }
        scope.driver.expect_queued_tasks();
        sleep(POLL_INTERVAL).await;
    }
}

/// Waits until the page has reacted to the failed request, as by replacing "Saved" with an error,
/// or for one step's timeout at most. An assertion such as `to_be_visible` would not wait for that
/// reaction by itself, since it passes as soon as it holds.
async fn await_reaction_to_failure(scope: &StepScope) {
    let timeout = scope.settings().timeout;
    let mut settling = Settling::new(scope, WaitClass::Action, timeout);
    let deadline = Instant::now() + timeout;
    scope.driver.expect_queued_tasks();
    loop {
        let pending = settling.look(None, deadline).await.unwrap_or_default();
        if !pending.iter().any(policy::may_be_reaction) || Instant::now() >= deadline {
            return;
        }
        sleep(POLL_INTERVAL).await;
    }
}
