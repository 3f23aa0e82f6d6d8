//! Collects the pending work that bears on a step: that of its own page, and that of the test's last input.

use tokio::time::Instant;

use super::policy::{self, Limits, Outlasted, WaitClass};
use crate::config::LONGEST_WAIT;
use crate::driver::{Attempt, Cause, PendingWork, Scope, Target, Work, WorkKind, WorkQuery};
use crate::step::Scene;
use crate::sync::lock;

/// Where a test's last input went.
pub(in crate::step) struct LastInput {
    scope: Scope,
    /// When it was sent, or when a request that it started was last seen open.
    active_at: Instant,
}

impl Scene {
    /// All pending work, of which the test's memory of endless work takes note.
    pub(super) async fn pending_work(
        &self,
        limits: &Limits,
        target: Option<&Target>,
    ) -> Attempt<Vec<Work>> {
        let inspection = WorkQuery {
            target,
            // The steps of a context, such as `cookies`, read nothing that a page shows.
            reads_busy_signs: limits.class.is_check() && self.scope.as_page().is_some(),
            timeout: limits.timeout.max(self.settings.timeout),
        };
        let mut pending = self.scope.pending_work(inspection).await?;
        policy::confirm_busy_indicators(&mut pending.work);
        if limits.class.is_check() && self.scope.as_page().is_some() {
            pending.append(self.work_of_input_elsewhere(inspection).await?);
        }
        pending.ended.iter().for_each(|signature| self.endless_work.forget(signature));
        let clocks = pending.work.iter().filter(|work| work.kind == WorkKind::Clock);
        clocks.for_each(|clock| self.endless_work.remember_for_run(clock, LONGEST_WAIT));
        Ok(pending.work)
    }

    /// Notes that a step has sent input to this page.
    pub(in crate::step) fn note_input(&self) {
        if self.scope.as_page().is_some() {
            let input = LastInput { scope: self.scope.clone(), active_at: Instant::now() };
            *lock(&self.last_input) = Some(input);
        }
    }

    /// What the test's last input has started, if that went to another page. What one user does may
    /// reach another user's page, a moment after the server has answered the first.
    async fn work_of_input_elsewhere(&self, inspection: WorkQuery<'_>) -> Attempt<PendingWork> {
        let scope = lock(&self.last_input).as_ref().map(|input| input.scope.clone());
        let Some(scope) = scope.filter(|scope| scope.page_id() != self.scope.page_id()) else {
            return Ok(PendingWork::default());
        };
        let mut pending = scope.pending_work(WorkQuery { target: None, ..inspection }).await?;
        pending.work.retain(|work| work.cause == Cause::LastInput && work.kind != WorkKind::Toast);
        // It holds up the check, but only the page's own input can make it fail.
        pending.work.iter_mut().for_each(|work| work.cause = Cause::EarlierInput);
        let is_loading = pending
            .work
            .iter()
            .any(|work| work.kind.is_loading() && self.scope.longest_outlasted(work).is_zero());
        if let Some(input) = &mut *lock(&self.last_input) {
            if is_loading {
                input.active_at = Instant::now();
            }
            let what = "the effects of the last input, which went to another page";
            let mut effects = Work::new("input elsewhere", WorkKind::RecentActivity, what);
            effects.duration = input.active_at.elapsed();
            pending.work.push(effects);
        }
        Ok(pending)
    }

    /// The work that an explicit wait would wait for, even if an earlier step has stopped waiting.
    pub async fn unsettled_work(&self) -> Attempt<Vec<Work>> {
        let limits = Limits::new(&self.settings, WaitClass::Navigation, self.settings.timeout);
        let mut all = self.pending_work(&limits, None).await?;
        all.retain(|work| {
            let by_like_work = self.endless_work.outlasted_by_like(work);
            let outlasted = Outlasted { by_like_work, ..Outlasted::default() };
            policy::wait_for(work, &limits, outlasted).is_some()
        });
        if !all.is_empty() {
            self.scope.expect_queued_tasks();
        }
        Ok(all)
    }
}
