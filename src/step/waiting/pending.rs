//! Collects the pending work that matters to a step: that of its own page and, for a check of a
//! page, that of the test's last input (a mouse or keyboard action) if the input went to another
//! page.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Pending work* is what
//! a page has not finished, such as requests and timers. A *check* here is a count, a snapshot or
//! an assertion that something is absent.

use super::policy::{self, OutlastedWaits, WaitClass, WaitLimits};
use crate::config::LONGEST_WAIT;
use crate::driver::{Attempt, Cause, PendingWork, Scope, Target, Work, WorkKind, WorkQuery};
use crate::session::StepScope;

/// Returns all pending work, whether or not the step waits for it. `element` is the element that
/// the step is about to act on.
///
/// Also updates the list of work that is taken to be endless, which steps stop waiting for. Work
/// that has ended after all is removed. A loop that the page started by itself and that makes no
/// requests (`WorkKind::Clock`) is added, for all the tests of the run.
pub(in crate::step) async fn pending_work(
    scope: &StepScope,
    limits: &WaitLimits,
    element: Option<&Target>,
) -> Attempt<Vec<Work>> {
    // The steps of a browser context, such as `cookies`, read nothing that a page shows. So they
    // ignore signs that a page is busy, such as spinners, and the last input on another page.
    let is_check_of_page = limits.class.is_check() && scope.driver.as_page().is_some();
    let query = WorkQuery {
        target: element,
        reads_busy_signs: is_check_of_page,
        timeout: limits.timeout.max(scope.settings().timeout),
    };
    let mut pending = scope.driver.pending_work(query).await?;
    policy::confirm_busy_indicators(&mut pending.work);
    if is_check_of_page {
        pending.append(work_of_input_on_other_page(scope, query).await?);
    }
    let endless_work = &scope.test.endless_work;
    for signature in &pending.ended {
        endless_work.forget(signature);
    }
    for clock in pending.work.iter().filter(|work| work.kind == WorkKind::Clock) {
        endless_work.remember_for_run(clock, LONGEST_WAIT);
    }
    Ok(pending.work)
}

/// The work that the test's last input has started, if that input went to another page. Timers that
/// probably only remove a toast (a brief notification) are left out. What one user does may reach
/// another user's page a moment after the server has answered the first user. So the result also
/// has a `RecentActivity` entry, which makes a check wait briefly after that input and its
/// requests.
async fn work_of_input_on_other_page(
    scope: &StepScope,
    query: WorkQuery<'_>,
) -> Attempt<PendingWork> {
    let inputs = &scope.test.inputs;
    let Some(page) =
        inputs.page_of_last_input().filter(|page| Some(page.id()) != scope.driver.page_id())
    else {
        return Ok(PendingWork::default());
    };
    let mut pending = Scope::Page(page).pending_work(WorkQuery { target: None, ..query }).await?;
    pending.work.retain(|work| work.cause == Cause::LastInput && work.kind != WorkKind::Toast);
    // A check can fail if work with the cause `LastInput` never ends. That is meant only for an
    // input to the check's own page. With the cause `EarlierInput`, the check still waits for the
    // other page's work, but goes on if the work never ends.
    for work in &mut pending.work {
        work.cause = Cause::EarlierInput;
    }
    let is_loading =
        |work: &Work| work.kind.is_loading() && scope.driver.longest_expired_wait(work).is_zero();
    if pending.work.iter().any(is_loading) {
        inputs.note_last_input_is_active();
    }
    if let Some(duration) = inputs.time_since_active() {
        let description = "the effects of the last input, which went to another page";
        let mut effects = Work::new("input elsewhere", WorkKind::RecentActivity, description);
        effects.duration = duration;
        pending.work.push(effects);
    }
    Ok(pending)
}

/// The work that `page.wait_for_settled()` waits for. It includes work that an earlier step has
/// stopped waiting for, unless the work is taken to be endless because similar work, such as a
/// request to the same path, has outlasted a wait at least as long as this one.
pub(crate) async fn unsettled_work(scope: &StepScope) -> Attempt<Vec<Work>> {
    let limits = WaitLimits::new(scope.settings(), WaitClass::Navigation, scope.settings().timeout);
    let mut pending = pending_work(scope, &limits, None).await?;
    pending.retain(|work| {
        let by_similar_work = scope.test.endless_work.outlasted_by_similar(work);
        let outlasted = OutlastedWaits { by_similar_work, ..OutlastedWaits::default() };
        policy::wait_for(work, &limits, outlasted).is_some()
    });
    if !pending.is_empty() {
        scope.driver.expect_queued_tasks();
    }
    Ok(pending)
}
