//! Guards against optimistic text. A page may show the result of an input before the server has
//! agreed, so a test's last assertions are checked again if the input's request then fails.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::policy::{self, Limits, WaitClass};
use super::settling::Settling;
use crate::driver::InputOutcome;
use crate::step::climb::climb_any;
use crate::step::overlays::is_in_handler;
use crate::step::plan::AnyOperation;
use crate::step::{Intent, Operation, Plan, Scene, Stage, Venue};
use crate::sync::lock;

const ASSERTIONS_KEPT: usize = 50;
/// A test's end has nothing to wake it, so it looks this often.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);

/// The positive assertions that have passed on one page since its last input.
#[derive(Default)]
pub(in crate::step) struct LastAssertions {
    /// How the input stood when the last of them passed.
    outcome: InputOutcome,
    passed: Vec<(Plan, Box<dyn AnyOperation>)>,
}

impl LastAssertions {
    /// An assertion of any sort has passed. If the page has reacted to a failed request since the
    /// earlier ones, the test has gone on to assert what follows the failure, and those are dropped.
    pub fn note_pass(&mut self, plan: &Plan, now: InputOutcome) {
        if (now.input, now.failures_drawn) != (self.outcome.input, self.outcome.failures_drawn) {
            self.passed.clear();
        } else if now.failures > self.outcome.failures {
            // A checkbox or a field can be set back with no change to the DOM.
            self.passed.retain(|(earlier, _)| !earlier.has_same_locator_as(plan));
        }
        self.outcome = now;
    }

    pub fn clear(&mut self) {
        self.passed.clear();
    }
}

impl Scene {
    /// Keeps an assertion that has just passed, in place of an earlier one of the same thing.
    pub fn keep_assertion(&self, plan: Plan, operation: impl Operation + 'static) {
        if !matches!(plan.intent, Intent::Assert(_)) {
            return lock(&self.provisional_checks).keep(plan, Box::new((operation, None)));
        }
        let last = &mut *lock(&self.last_assertions);
        let is_optimistic =
            plan.options.settle != Some(false) && last.outcome.input != 0 && !is_in_handler();
        if is_optimistic {
            last.passed.retain(|(earlier, _)| !earlier.asserts_same_thing_as(&plan));
            last.passed.drain(..last.passed.len().saturating_sub(ASSERTIONS_KEPT));
            last.passed.push((plan, Box::new((operation, None))));
        }
    }

    /// Checks again whatever has passed only for now. It goes before the page is closed.
    pub async fn confirm_last_assertions(&self) {
        self.confirm_optimistic_assertions().await;
        self.confirm_provisional_checks().await;
        self.learn_final_click().await;
    }

    /// Waits for the last input's requests. If one has failed since the last assertions passed, runs
    /// those again, and fails the test unless they still hold.
    async fn confirm_optimistic_assertions(&self) {
        let LastAssertions { outcome, passed } = std::mem::take(&mut *lock(&self.last_assertions));
        if passed.is_empty() || self.scope.input_outcome().input != outcome.input {
            return;
        }
        if let Err(obstacle) = self.await_last_requests().await {
            return self.fault(obstacle.into_error().to_string());
        }
        let now = self.scope.input_outcome();
        // A page may also take its text back by loading the data again after the failure.
        let was_early = now.failures > outcome.failures_drawn || outcome.has_open_request;
        let Some(request) = now.failed_request.filter(|_| was_early) else { return };
        self.await_reaction().await;
        for (plan, mut operation) in passed {
            if self.scope.check_alive().is_err() {
                return;
            }
            if let Err(error) = climb_any(self, plan, &mut *operation).await {
                return self.fault(format!(
                    "an assertion passed while {request} was open. That request then failed, and \
                     the assertion no longer holds.\nIf the failure is expected, assert what the \
                     page shows after it; if the request does not matter, add its URL to \
                     settle.ignore.\n{error}"
                ));
            }
        }
    }

    /// A request that is never answered, as one that a route holds, gets a step's timeout.
    async fn await_last_requests(&self) -> crate::driver::Attempt<()> {
        let timeout = self.settings.timeout;
        let limits = Limits::new(&self.settings, WaitClass::Action, timeout);
        let deadline = Instant::now() + timeout;
        loop {
            let pending = self.pending_work(&limits, None).await?;
            let has_failure = self.scope.input_outcome().failed_request.is_some();
            let is_open =
                pending.iter().any(|work| policy::holds_up_end_of_test(work, timeout, has_failure));
            if !is_open || Instant::now() >= deadline {
                return Ok(());
            }
            self.scope.expect_queued_tasks();
            sleep(LOOK_INTERVAL).await;
        }
    }

    /// Lets the page take back what it showed. A positive assertion does not wait for that itself.
    async fn await_reaction(&self) {
        let mut settling = Settling::new(self, WaitClass::Action, self.settings.timeout);
        let deadline = Instant::now() + self.settings.timeout;
        self.scope.expect_queued_tasks();
        while settling
            .look(None, deadline)
            .await
            .is_ok_and(|work| work.iter().any(policy::may_be_reaction))
            && Instant::now() < deadline
        {
            sleep(LOOK_INTERVAL).await;
        }
    }
}

impl Venue {
    /// [`Scene::confirm_last_assertions`] for each page of the context.
    pub async fn confirm_last_assertions(&self) {
        for scene in self.scenes() {
            scene.confirm_last_assertions().await;
        }
    }
}

impl Stage {
    /// [`Scene::confirm_last_assertions`] for each page of the test.
    pub async fn confirm_last_assertions(&self) {
        for venue in self.venues() {
            venue.confirm_last_assertions().await;
        }
    }
}
