//! Runs a test once, which is called a try. A try has its own tokio runtime, and its own record:
//! the file of what happened, from which reports are made. The try runs the test's body under a
//! time limit, tears down the fixtures, and gets the verdict: whether the test has passed.
//!
//! A step is one awaited call of the test, such as a click. A fault is a failure that no step
//! returns, such as a panic in a spawned task. A fault fails the test when the test ends.

use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, join, select};
use tokio::time::{Instant, sleep_until, timeout};

use super::fixtures::arguments::{TestTry, TryProgress};
use super::fixtures::{Fixtures, Teardown};
use super::setup::TestSetup;
use super::skip;
use super::task_panics::TaskPanics;
use super::verdict::{self, BodyEnding, TestVerdict, VerdictSubject};
use crate::error::{Error, Result};
use crate::record::{Record, TryResult};
use crate::redact::{Redactor, terminal};
use crate::session::TestState;
use crate::step::test_end;
use crate::{inspector, panic, pool, server};

/// The time limit for setting up all fixtures, and for each teardown. If `test_timeout` is longer,
/// that is the limit instead.
const FIXTURE_TIMEOUT: Duration = Duration::from_secs(60);

/// Sets up a test's fixtures and then runs its body. The future is boxed, so that the runner is
/// compiled once and not for every test.
pub type BodyFuture<'a> = Pin<Box<dyn Future<Output = Result<(), String>> + 'a>>;

/// The closure that `#[resilient_test]` generates. It makes the [`BodyFuture`] for one try.
pub(super) type StartBody<'a, 'b> = &'b mut dyn FnMut(TestTry) -> BodyFuture<'a>;

/// The result of one try of a test.
pub(super) struct FinishedTry {
    pub verdict: TestVerdict,
    /// Whether the fixtures were set up, so that the test's own code was reached.
    pub has_body_started: bool,
    /// Whether the try has used up an argument that cannot be cloned, which rules out a retry.
    pub has_moved_an_argument: bool,
    /// Masks the secrets that the try has used.
    pub redactor: Arc<Redactor>,
}

/// Runs one try, and blocks until it has ended. `retry` is the number of tries before this one, and
/// `is_last` says that no retry is left.
pub(super) fn run_try(
    setup: &TestSetup,
    start_body: StartBody<'_, '_>,
    retry: u32,
    is_last: bool,
) -> FinishedTry {
    let record = setup.open_record(retry);
    let task_panics = TaskPanics::watch(&record);
    let runner = TryRunner { setup, record, task_panics, retry, is_last };
    runner.run_on_new_runtime(start_body).unwrap_or_else(|error| runner.fail_before_start(&error))
}

/// What the stages of one try share.
struct TryRunner<'a> {
    setup: &'a TestSetup,
    record: Arc<Record>,
    task_panics: TaskPanics,
    retry: u32,
    is_last: bool,
}

impl TryRunner<'_> {
    /// Returns an error only if the try could not start.
    fn run_on_new_runtime(&self, start_body: StartBody<'_, '_>) -> Result<FinishedTry> {
        let runtime = new_runtime(&self.task_panics)?;
        let finished = runtime.block_on(self.run(start_body));
        runtime.block_on(pool::release_after_test(&self.setup.settings));
        // Shut down without waiting. Simply dropping the runtime would wait for any blocking task
        // that the test has left running.
        runtime.shutdown_background();
        finished
    }

    async fn run(&self, start_body: StartBody<'_, '_>) -> Result<FinishedTry> {
        let active = self.setup.start_try(self.retry, Arc::clone(&self.record)).await?;
        let test = &active.state;
        let fixtures = Fixtures::new(Arc::clone(test));
        let progress = Rc::new(TryProgress::default());
        let body = start_body(TestTry {
            fixtures: fixtures.share(),
            is_last: self.is_last,
            progress: Rc::clone(&progress),
        });

        let ending = run_body(test, body, &progress).await;
        if !ending.is_ok() {
            test.note_early_end();
        }
        if !ending.has_failed() {
            wait_for_late_failures(test).await;
        }
        self.task_panics.add_as_faults(test);
        // The web servers were started before the body, so this call only checks that they are
        // still running. The test may have crashed one of them.
        if let Err(error) = server::start(&self.setup.settings.web_servers) {
            test.add_fault(error.to_string());
        }
        let screenshot_line = verdict::take_last_screenshot(test, &ending).await;
        keep_window_open_after_failure(test, &ending).await;
        tear_down_fixtures(test, &fixtures).await;
        test.finish_all_recordings().await;
        // More tasks may have panicked during the teardown.
        self.task_panics.add_as_faults(test);

        let subject = match self.setup.expected_panic {
            Some(_) => VerdictSubject::ShouldPanicTest,
            None => VerdictSubject::Test,
        };
        let verdict = verdict::decide_and_report(test, ending, &screenshot_line, subject);
        let verdict = verdict::add_server_output(verdict, test);
        if self.record.writer.may_trace() {
            test.update_trace_activity();
        }
        let finished = FinishedTry {
            verdict,
            has_body_started: progress.body_started_at.get().is_some(),
            has_moved_an_argument: progress.has_moved_an_argument.get(),
            redactor: Arc::clone(&self.record.redactor),
        };
        self.close_record(&finished, test.opened_context_count());
        Ok(finished)
    }

    /// Ends a try that could not start, for example because of a bad setting or a missing browser.
    fn fail_before_start(&self, error: &Error) -> FinishedTry {
        // No code of the test has run, so there are no secrets to mask yet.
        let redactor = Arc::new(Redactor::default());
        let report = redactor.for_terminal(&error.to_string());
        let finished = FinishedTry {
            verdict: TestVerdict::Failed { report, is_final: true },
            has_body_started: false,
            has_moved_an_argument: false,
            redactor,
        };
        self.close_record(&finished, 0);
        finished
    }

    /// Writes the result to the record, as the test harness is going to count it: a
    /// `#[should_panic]` test passes by failing in the expected way.
    fn close_record(&self, finished: &FinishedTry, context_count: u32) {
        let result = match (&finished.verdict, self.setup.expected_panic) {
            (TestVerdict::Skipped { reason }, _) => TryResult::Skipped(reason.clone()),
            (_, Some(expected)) => result_of_should_panic_test(finished, expected),
            (verdict, None) => {
                verdict.failure().cloned().map_or(TryResult::Passed, TryResult::Failed)
            }
        };
        let model_calls = self.record.model_calls.all();
        self.record.writer.close(result, context_count, model_calls);
    }
}

/// Returns the runtime for one try. A current-thread runtime keeps the body on the test's own
/// thread, where the test harness captures output and insta finds its settings.
pub(super) fn new_runtime(task_panics: &TaskPanics) -> std::io::Result<tokio::runtime::Runtime> {
    let task_panics = task_panics.clone();
    tokio::runtime::Builder::new_current_thread()
        .on_thread_start(move || task_panics.watch_this_thread())
        .enable_all()
        .build()
}

/// Returns how the test harness counts the try of a `#[should_panic]` test.
fn result_of_should_panic_test(finished: &FinishedTry, expected: &str) -> TryResult {
    let FinishedTry { verdict, redactor, .. } = finished;
    let Some(report) = verdict.failure().cloned() else {
        return TryResult::Failed(redactor.mask_secrets("it should have panicked"));
    };
    if !finished.has_body_started {
        return TryResult::Failed(report);
    }
    let panic_message = match verdict {
        TestVerdict::Panicked { payload, .. } => panic::message_of(&**payload),
        _ => &report,
    };
    // libtest makes this same search for `expected` in the panic's message, but only after the
    // record is closed, so its answer has to be worked out here too.
    if panic_message.contains(expected) {
        return TryResult::FailedAsExpected(report);
    }
    let mismatch = redactor.mask_secrets(&format!("its panic should have held {expected:?}: "));
    TryResult::Failed([mismatch, report].into_iter().collect())
}

/// Runs `body` until it returns, panics or runs out of time.
async fn run_body(test: &TestState, body: BodyFuture<'_>, progress: &TryProgress) -> BodyEnding {
    let body = pin!(AssertUnwindSafe(body).catch_unwind());
    match select(body, pin!(wait_until_timeout(test, progress))).await {
        Either::Left((Ok(result), _)) => BodyEnding::Returned(result),
        Either::Left((Err(payload), _)) => match skip::reason_in(&*payload) {
            Some(reason) => BodyEnding::Skipped(reason),
            None => BodyEnding::Panicked(payload),
        },
        Either::Right(_) => BodyEnding::TimedOut { running_steps: test.record.steps.running() },
    }
}

/// Returns when the test has run out of time. `test_timeout` counts from the start of the body.
/// Before the body starts, the limit for setting up fixtures applies (see `FIXTURE_TIMEOUT`). The
/// time spent waiting for an AI model is not counted. With a visible browser window there is no
/// limit, since a person may be inspecting the page.
async fn wait_until_timeout(test: &TestState, progress: &TryProgress) {
    if test.settings.headful {
        return std::future::pending().await;
    }
    let test_timeout = test.settings.test_timeout;
    let fixture_deadline = Instant::now() + test_timeout.max(FIXTURE_TIMEOUT);
    let deadline = || {
        let without_model_calls = match progress.body_started_at.get() {
            Some(started_at) => started_at + test_timeout,
            None => fixture_deadline,
        };
        without_model_calls + test.record.model_calls.total_time()
    };
    while Instant::now() < deadline() {
        // The deadline may become earlier when the body starts, so no sleep is longer than
        // `test_timeout`.
        sleep_until(deadline().min(Instant::now() + test_timeout)).await;
    }
}

/// Waits for the work that could still fail the test after its body has returned `Ok` or skipped:
/// work in its pages, and the callbacks that it has registered. Adds a fault for each step that a
/// spawned task is still running.
pub(super) async fn wait_for_late_failures(test: &Arc<TestState>) {
    // Yielding lets a task that was just spawned begin its step, and lets a task that was just
    // aborted drop its step.
    tokio::task::yield_now().await;
    test.record.fail_for_running_steps();
    join(test_end::finish_all_pages(test), test_end::await_last_work(test)).await;
    test.record.fail_for_running_steps();
}

/// Runs every teardown, and adds a fault for each that fails, panics or takes too long.
pub(super) async fn tear_down_fixtures(test: &TestState, fixtures: &Fixtures) {
    let limit = test.settings.test_timeout.max(FIXTURE_TIMEOUT);
    while let Some(Teardown { fixture_name, work }) = fixtures.next_teardown() {
        let problem = match timeout(limit, panic::catch(work)).await {
            Ok(Ok(Ok(()))) => continue,
            Ok(Ok(Err(error))) => format!("failed: {error}"),
            Ok(Err(panic_message)) => format!("panicked: {panic_message}"),
            Err(_elapsed) => format!("did not end within {limit:?}"),
        };
        test.add_fault(format!("the teardown of {fixture_name} {problem}"));
    }
}

/// If the test has failed in a visible browser window and a person is at the terminal, opens the
/// inspector, so that the person can look at the page.
async fn keep_window_open_after_failure(test: &Arc<TestState>, ending: &BodyEnding) {
    if !test.settings.headful || !terminal::is_interactive() {
        return;
    }
    let faults = test.record.faults.all();
    let cause = match ending {
        BodyEnding::Returned(Err(problem)) => problem.clone(),
        BodyEnding::Returned(Ok(())) if !faults.is_empty() => faults.join("\n"),
        BodyEnding::Returned(Ok(())) if test.has_unread_page_errors() => {
            "the page threw an error".to_owned()
        }
        BodyEnding::Returned(Ok(())) | BodyEnding::Skipped(_) => return,
        // A test with a visible window has no time limit, so it cannot have timed out.
        BodyEnding::Panicked(_) | BodyEnding::TimedOut { .. } => "it panicked".to_owned(),
    };
    inspector::pause_after_failure(test, &cause).await;
}
