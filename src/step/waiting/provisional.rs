//! Checks that have passed for now. A server's answer over a socket may look complete and be only an
//! acknowledgement, such as "Queued". A check does not hold up the test for its whole timeout to find
//! out. It passes, and is run again at the end of that time, unless the test has sent more input.

use tokio::time::{Instant, sleep_until};

use super::policy::{Limits, WaitClass};
use crate::driver::WorkKind;
use crate::step::climb::climb_any;
use crate::step::overlays::is_in_handler;
use crate::step::plan::AnyOperation;
use crate::step::{Plan, Scene, Stage};
use crate::sync::lock;

const CHECKS_KEPT: usize = 50;

/// The provisional checks on one page since the test's last input.
#[derive(Default)]
pub(in crate::step) struct ProvisionalChecks {
    checks: Vec<(Plan, Box<dyn AnyOperation>)>,
    /// When the last of their timeouts is over.
    until: Option<Instant>,
    /// Whether the assertion that has just passed is one of them.
    is_last_pass_provisional: bool,
}

impl ProvisionalChecks {
    /// An assertion of any sort has passed, and takes the place of earlier ones about its element.
    /// With `until`, it has passed only for now.
    pub fn note_pass(&mut self, plan: &Plan, until: Option<Instant>) {
        self.checks.retain(|(earlier, _)| !earlier.is_replaced_by(plan));
        self.is_last_pass_provisional = until.is_some() && !is_in_handler();
        self.until = self.until.max(until);
    }

    /// Keeps the check that has just passed, if it is provisional.
    pub(super) fn keep(&mut self, plan: Plan, operation: Box<dyn AnyOperation>) {
        if std::mem::take(&mut self.is_last_pass_provisional) {
            self.checks.drain(..self.checks.len().saturating_sub(CHECKS_KEPT));
            self.checks.push((plan, operation));
        }
    }
}

impl Scene {
    /// Waits out the provisional checks' timeouts, and fails the test unless they still hold.
    pub async fn confirm_provisional_checks(&self) {
        let ProvisionalChecks { checks, until, .. } =
            std::mem::take(&mut *lock(&self.provisional_checks));
        let Some(until) = until.filter(|_| !checks.is_empty()) else { return };
        while Instant::now() < until && self.may_get_more_messages().await {
            sleep_until(until.min(Instant::now() + self.settings.settle.poll_interval)).await;
        }
        for (mut plan, mut operation) in checks {
            if self.scope.check_alive().is_err() {
                return;
            }
            plan.options.settle = Some(false);
            if let Err(error) = climb_any(self, plan, &mut *operation).await {
                return self.fault(format!(
                    "a check passed after a server's first answer. The server then sent more, and \
                     the check no longer holds.\n{error}"
                ));
            }
        }
    }

    /// Whether an answer is still open to more messages, or the page is still drawing the last one.
    async fn may_get_more_messages(&self) -> bool {
        use WorkKind::{Answered, Message, Paint, PartialAnswer, Render, Request};
        let limits = Limits::new(&self.settings, WaitClass::Action, self.settings.timeout);
        self.scope.expect_queued_tasks();
        let pending = self.pending_work(&limits, None).await.unwrap_or_else(|obstacle| {
            self.fault(obstacle.into_error().to_string());
            Vec::new()
        });
        let mut kinds = pending.iter().map(|work| work.kind);
        kinds.any(|kind| {
            matches!(kind, Answered | PartialAnswer | Message | Request | Render | Paint)
        })
    }
}

impl Stage {
    /// What any page shows from now on may be the doing of new input.
    pub(in crate::step) fn drop_provisional_checks(&self) {
        for scene in self.venues().iter().flat_map(|venue| venue.scenes()) {
            *lock(&scene.provisional_checks) = ProvisionalChecks::default();
        }
    }
}
