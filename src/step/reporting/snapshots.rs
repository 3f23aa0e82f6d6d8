//! Takes the DOM snapshots of a step for the trace. A DOM snapshot is a copy of the page, which the
//! report draws again. With `trace = "always"` every step on a page gets snapshots, and otherwise
//! only a step that fails or heals.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::driver::{self, SnapshotMarks};
use crate::operation::StepKind;
use crate::record::SnapshotMoment;
use crate::session::evidence;
use crate::step::healing::trace as healing_trace;
use crate::step::step_run::StepRun;

const COUNT_TIMEOUT: Duration = Duration::from_secs(1);

/// Whether the step looks at the page. A handler's steps run while the page may be waiting for the
/// handler, and so not answering.
fn is_about_page(run: &StepRun<'_>) -> bool {
    let is_setup_or_event = run.plan.kind == StepKind::Wait && run.plan.locator.is_none();
    !is_setup_or_event && !run.plan.call.is_in_handler
}

fn wants_snapshots(run: &StepRun<'_>) -> bool {
    is_about_page(run) && (run.scope.record().writer.always_traces() || run.healing.has_healed())
}

/// Call this when the page is ready for an action or a navigation, before anything is sent. Returns
/// false if the next attempt should call it again, since the step has no snapshot with its element.
pub(super) async fn before_action(run: &mut StepRun<'_>) -> bool {
    let is_missing = match run.scope.driver.as_page() {
        Some(page) if wants_snapshots(run) && run.plan.locator.is_some() => {
            let counting = timeout(COUNT_TIMEOUT, driver::element::count(page, &run.target));
            !matches!(counting.await, Ok(Ok(1..)))
        }
        _ => false,
    };
    if !is_missing {
        take_if_wanted(run, SnapshotMoment::BeforeAction(run.log.step_number())).await;
    }
    !is_missing
}

/// Call this when the first attempt of a step that is no action has not worked. The app runs on
/// during the snapshot, so its time counts against the step's timeout. Otherwise an app that is too
/// slow could pass only because it is being traced.
pub(super) async fn before_wait(run: &StepRun<'_>) {
    if wants_snapshots(run) {
        let taking = take(run, SnapshotMoment::BeforeWait(run.log.step_number()));
        let _ = timeout(run.deadline.time_left() / 2, taking).await;
    }
}

/// Call this when the step has ended.
pub(in crate::step) async fn after_step(run: &mut StepRun<'_>, has_passed: bool) {
    let moment = SnapshotMoment::After(run.log.step_number());
    if !has_passed {
        take(run, moment).await;
    } else if !run.plan.kind.changes_page() {
        take_if_wanted(run, moment).await;
    }
    let page = run.scope.driver.as_page().filter(|_| run.plan.kind.is_input());
    if let Some(point) = page.and_then(driver::page::take_last_point) {
        let writer = &run.scope.record().writer;
        writer.edit_step_trace(run.log.step_number(), |step| step.point = Some(point));
    }
}

/// A step that wants no snapshot still takes one if the last action lacks one of its result. The
/// time does not count against the step's timeout.
async fn take_if_wanted(run: &mut StepRun<'_>, moment: SnapshotMoment) {
    let began = Instant::now();
    if wants_snapshots(run) {
        take(run, moment).await;
    } else if let Some(page) = run.scope.driver.as_page()
        && is_about_page(run)
        && run.scope.record().writer.lacks_snapshot_after_action(page.id())
    {
        let (moment, marks) = (SnapshotMoment::BetweenSteps, SnapshotMarks::default());
        evidence::add_snapshot(&run.scope.test, page, moment, marks).await;
    } else {
        return;
    }
    run.deadline.exclude_time_since(began);
}

async fn take(run: &StepRun<'_>, moment: SnapshotMoment) {
    if let Some(page) = run.scope.driver.as_page().filter(|_| run.scope.record().writer.may_trace())
    {
        let target = run.plan.locator.as_ref().map(|_| &run.target);
        let marks = SnapshotMarks { target, candidates: healing_trace::candidates_to_mark(run) };
        evidence::add_snapshot(&run.scope.test, page, moment, marks).await;
    }
}
