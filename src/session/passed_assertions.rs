//! Stores the assertions that have passed on a page but may have passed too early. The module
//! `step::test_end` runs them again at the end of the test, and some of them before a navigation.
//!
//! A *check of absence* asserts that something is not there, as `to_be_hidden` does.

use tokio::time::Instant;

use super::handlers::is_in_locator_handler;
use crate::driver::InputOutcome;
use crate::operation::{AnyOperation, StepPlan};

/// `OptimisticAssertions` and `ProvisionalChecks` each keep only about this many assertions, and
/// drop the oldest first.
const MOST_ASSERTIONS: usize = 50;

/// An assertion that can be run again.
pub(crate) struct PassedAssertion {
    pub plan: StepPlan,
    pub operation: Box<AnyOperation<'static>>,
}

fn push_within_limit(assertions: &mut Vec<PassedAssertion>, assertion: PassedAssertion) {
    assertions.drain(..assertions.len().saturating_sub(MOST_ASSERTIONS));
    assertions.push(assertion);
}

/// The positive assertions (those that something is there, such as `to_be_visible`) that have
/// passed since the page's last input, which is a click, a key press or the like that the test
/// sent.
///
/// A page may show the result of an input optimistically, before the server has agreed. If the
/// input's request then fails, the page takes the result back, and these assertions must be checked
/// again.
#[derive(Default)]
pub(crate) struct OptimisticAssertions {
    /// The state of the input's requests when the latest assertion passed.
    pub input_outcome: InputOutcome,
    pub assertions: Vec<PassedAssertion>,
}

impl OptimisticAssertions {
    /// Call this when an assertion of any kind has passed. It drops the stored assertions that need
    /// no longer hold, and keeps `now` as the state of the input's requests.
    ///
    /// The stored assertions are dropped if there has been a new input since they passed. They are
    /// also dropped if the page has reacted to a failed request since, because the test has then
    /// gone on to assert what the page shows after the failure.
    pub fn note_pass(&mut self, plan: &StepPlan, now: InputOutcome) {
        let before = &self.input_outcome;
        if now.input != before.input || now.failures_reacted_to != before.failures_reacted_to {
            self.assertions.clear();
        } else if now.failures > before.failures {
            // A page can reset a checkbox or a field without changing the DOM, so no reaction is
            // seen. A new assertion on the same element then shows that the test expects the reset,
            // so the earlier assertions on that element are dropped.
            self.assertions.retain(|earlier| !earlier.plan.has_same_locator_as(plan));
        }
        self.input_outcome = now;
    }

    /// Stores an assertion that has just passed, in place of an earlier one of the same thing. An
    /// assertion with `.settle(false)` does not wait for the page, is meant to catch a short-lived
    /// state, and is not stored. Nor is an assertion before the page's first input, or one in a
    /// locator handler (the test's callback for an overlay such as a cookie banner).
    pub(super) fn store(&mut self, assertion: PassedAssertion) {
        let follows_input = self.input_outcome.input != 0;
        if follows_input && assertion.plan.options.settle != Some(false) && !is_in_locator_handler()
        {
            self.assertions.retain(|earlier| !earlier.plan.asserts_same_thing_as(&assertion.plan));
            push_within_limit(&mut self.assertions, assertion);
        }
    }
}

/// The assertions of a count, and the checks of absence, that have passed while a server may still
/// have had more to send.
///
/// An answer over a WebSocket may look complete and be only an acknowledgement, such as "Queued". A
/// check does not hold up the test for its whole timeout to find that out. It passes
/// *provisionally*: the test goes on, and the check is run again before the test's next navigation
/// or at its end, once the check's timeout is over or no more messages can come. The check is
/// dropped if the test sends more mouse or keyboard input first.
#[derive(Default)]
pub(crate) struct ProvisionalChecks {
    pub checks: Vec<PassedAssertion>,
    /// When the last of the checks' timeouts is over.
    pub until: Option<Instant>,
    /// Whether the assertion that has just passed did so provisionally, and is to be stored.
    is_last_pass_provisional: bool,
}

impl ProvisionalChecks {
    /// Call this when an assertion of any kind has passed. It drops the stored checks of the same
    /// element, or of the same property of the page. If the assertion has passed only
    /// provisionally, `until` is the end of its timeout.
    pub fn note_pass(&mut self, plan: &StepPlan, until: Option<Instant>) {
        self.checks.retain(|earlier| !earlier.plan.is_replaced_by(plan));
        self.is_last_pass_provisional = until.is_some() && !is_in_locator_handler();
        self.until = self.until.max(until);
    }

    /// Stores the check that has just passed, if it did so provisionally and outside a locator
    /// handler.
    pub(super) fn store(&mut self, check: PassedAssertion) {
        if std::mem::take(&mut self.is_last_pass_provisional) {
            push_within_limit(&mut self.checks, check);
        }
    }
}
