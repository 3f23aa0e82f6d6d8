//! Runs a step from start to end. It logs the step's start, and attempts the step on the real
//! browser. Between attempts it may wait, replace a broken locator ("heal" it) or ask an AI model.
//! In the end it stores what a passed step has found out, such as which element its locator
//! matched, or builds the error of a failed step.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *record* is the log
//! of a test's steps.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{BoxFuture, Either, select};
use tokio::sync::watch;
use tracing::Instrument;

use super::attempt::BrowserStep;
use super::blocker::Blocker;
use super::deadline::{Deadline, Extension};
use super::healing::{empty_counts, heal_stage, results};
use super::learning::observer::MemoryObserver;
use super::model::advisor::ModelAdvisor;
use super::overlays::OverlayClearer;
use super::reporting::details::StepDetails;
use super::reporting::{cause, failure, snapshots, step_end};
use super::step_loop::{HealOutcome, LoopSettings, StepDriver, WaitStatus, run_loop};
use super::step_run::StepRun;
use crate::driver::{ActionSpan, InputSentMarker, Obstacle};
use crate::error::Result;
use crate::operation::{AnyOperation, Operation, StepKind, StepPlan, WithOutput};
use crate::record::format::Stage;
use crate::session::StepScope;

/// Runs a step to its end, and returns the output of the attempt that has worked.
pub(crate) async fn run_step<T: Send>(
    scope: &StepScope,
    plan: StepPlan,
    operation: &mut dyn Operation<Output = T>,
) -> Result<T> {
    let mut with_output = WithOutput { operation, output: None };
    run_step_without_output(scope, plan, &mut with_output).await?;
    Ok(with_output.output.expect("a step passes only once an attempt has worked"))
}

pub(super) fn run_step_without_output<'a>(
    scope: &'a StepScope,
    plan: StepPlan,
    operation: &'a mut AnyOperation<'a>,
) -> BoxFuture<'a, Result> {
    let record = scope.record();
    let locator =
        plan.selector().map(|selector| record.redactor.for_message(&selector.to_string()));
    let span = tracing::info_span!(
        "step",
        name = %plan.call.name,
        locator = locator.as_ref().map(tracing::field::display),
        at = %plan.call.site,
    );
    let running = async move {
        let number = record.writer.step_began(&plan.call, locator, false);
        scope.mark_as_last_used();
        let run = StepRun::start(scope, &plan, number);
        let mut step = BrowserStep {
            operation: &mut *operation,
            memory: MemoryObserver::default(),
            overlays: OverlayClearer::default(),
            model: ModelAdvisor::new(run_step_without_output),
            details: StepDetails::new(&run.target),
            action_span: plan
                .kind
                .changes_page()
                .then(|| ActionSpan::begin(scope.driver.context())),
            needs_highlight: scope.settings().headful,
            run,
        };
        let settings = LoopSettings {
            poll_interval: scope.settings().settle.poll_interval,
            retry: scope.settings().retry_for(plan.kind.action_kind()),
        };
        let outcome = match find_mistake(&step.run) {
            Some(mistake) => Err(Obstacle::mistake(mistake).into()),
            None => run_loop(&mut step, &settings).await,
        };
        finish(step, outcome).await
    };
    Box::pin(running.instrument(span))
}

/// Returns why the step cannot be run at all, if it cannot.
fn find_mistake(run: &StepRun<'_>) -> Option<String> {
    let selector = &run.target.selector;
    if let Some(mistake) = run.plan.mistake.as_deref().or(selector.mistake()) {
        return Some(mistake.to_owned());
    }
    if run.plan.kind.purpose().is_some() {
        return None;
    }
    let findings = run.scope.test.locator_findings();
    selector.parts().iter().find_map(|part| findings.why_unusable_for_check(part))
}

async fn finish(step: BrowserStep<'_>, outcome: Result<(), Blocker>) -> Result {
    let BrowserStep { mut run, memory, model, mut details, .. } = step;
    let StepRun { scope, plan, .. } = run;
    empty_counts::record_whether_locator_matches(&run).await;
    if let Some(change) = memory.slight_change() {
        details.note_slight_change(change);
    }
    memory.finish(&run, outcome.is_ok());
    if let Err(blocker) = outcome {
        let error = failure::build_error(&run, blocker, model.notes()).await;
        snapshots::after_step(&mut run, false).await;
        step_end::record_end(&run, details, model.notes(), Some(&error));
        return Err(error);
    }
    snapshots::after_step(&mut run, true).await;
    tracing::debug!(elapsed = ?run.deadline.started().elapsed(), "done");
    scope.record().steps.note_passed(plan.summary());
    step_end::record_end(&run, details, model.notes(), None);
    if plan.kind == StepKind::Navigate {
        scope.state.optimistic_assertions().assertions.clear();
    }
    model.remember_decisions(scope);
    results::keep_results(run);
    results::report_heals_outside_test(&scope.test)
}

impl BrowserStep<'_> {
    /// Makes an attempt, but gives it up as soon as one of the page's requests turns out to be too
    /// large to intercept. Such a request may never end, and then nor would the attempt.
    async fn attempt_unless_request_is_too_large(&mut self) -> Result<(), Blocker> {
        let too_large = pin!(self.run.scope.driver.next_request_over_limit());
        match select(too_large, pin!(self.attempt_once())).await {
            Either::Left((obstacle, _)) => Err(obstacle.into()),
            Either::Right((outcome, _)) => outcome,
        }
    }

    /// Logs why an attempt has failed, and stores what later healing needs to know, such as how
    /// much of the locator matched. While the app is still starting, also extends the
    /// step's time and restarts the wait that comes before healing, unless the test has set a
    /// timeout on the step itself. Finally tells the log of browser events whether the step has
    /// sent its input, such as a click, since earlier events cannot be effects of the step.
    fn note_blocker(&mut self, blocker: &Blocker) {
        let run = &mut self.run;
        for line in cause::wait_log_lines(blocker, &run.target) {
            run.log.add(Stage::Wait, &line);
        }
        if run.is_waiting_for_app_start() {
            run.heal_timing.restart_wait();
            let limit = run.scope.settings().navigation_timeout;
            run.deadline.extend(Extension::AppStarting { limit });
        }
        if let Blocker::Obstacle(obstacle) = blocker {
            run.healing.note_obstacle(obstacle);
            if matches!(obstacle, Obstacle::Missing { .. }) && run.settling.is_quiet() {
                self.memory.note_missing_on_quiet_page(run.deadline.started().elapsed());
            }
        }
        self.set_action_has_acted(self.run.has_sent_input());
    }
}

impl StepDriver for BrowserStep<'_> {
    fn deadline(&mut self) -> &mut Deadline {
        &mut self.run.deadline
    }

    fn input_sent(&self) -> &InputSentMarker {
        &self.run.input_sent
    }

    fn page_changes(&self) -> watch::Receiver<()> {
        self.run.scope.driver.changes()
    }

    fn attempt(&mut self) -> BoxFuture<'_, Result<(), Blocker>> {
        Box::pin(async {
            let outcome = self.attempt_unless_request_is_too_large().await;
            if let Err(blocker) = &outcome {
                self.note_blocker(blocker);
                self.details.snapshot_before_wait(&self.run).await;
            }
            outcome
        })
    }

    fn wait_status(&self) -> WaitStatus {
        let settling = &self.run.settling;
        WaitStatus { is_quiet: settling.is_quiet(), has_expired: settling.has_expired() }
    }

    fn note_retry(&mut self, pause: Duration) {
        self.details.retries += 1;
        self.run.log.add(Stage::Retry, &format!("trying again in {pause:?}"));
    }

    fn heal(&mut self, segment: usize, has_time_left: bool) -> BoxFuture<'_, HealOutcome> {
        Box::pin(heal_stage::heal(&mut self.run, self.operation, segment, has_time_left))
    }

    fn ask_model_for_operation(&mut self) -> BoxFuture<'_, ()> {
        self.operation.ask_model()
    }

    fn ask_model_early<'a>(&'a mut self, blocker: &'a Blocker) -> BoxFuture<'a, bool> {
        Box::pin(self.model.recover_early(&mut self.run, blocker))
    }

    fn ask_model<'a>(&'a mut self, blocker: &'a Blocker) -> BoxFuture<'a, bool> {
        Box::pin(self.model.recover(&mut self.run, blocker))
    }
}
