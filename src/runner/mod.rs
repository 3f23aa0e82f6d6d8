//! What `#[resilient_test]` calls: settings, servers, fixtures, the test's body, and the verdict.

mod aftermath;
mod arguments;
mod checkup;
mod fixtures;
mod flag;
mod panics;
#[cfg(test)]
mod parser_tests;
mod queue;
mod serve;
mod server_output;
mod setup;
mod sign_in;
mod snapshots;
mod verdict;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, join, select};
use tokio::time::{Instant, sleep_until};

pub use arguments::{Cloned, Moved, Reusable, Try};
pub use checkup::Checkup;
pub use fixtures::{Fixture, Fixtures};
pub use flag::take_headful_flag;
pub use serve::{ServeFolder, Server, serve, serve_folder, web_server};
pub use sign_in::SIGN_IN_CRATE;
pub use verdict::{Outcome, Report};

use crate::error::Error;
use crate::panic;
use crate::redact::secret;
use crate::redact::{Redactor, terminal};
use crate::session::TestState;
use crate::step::test_end;
use arguments::Progress;
use panics::TaskPanics;
use setup::Setup;
use snapshots::Snapshots;
use verdict::{Ending, Verdict};

/// Fixtures get this long, or `test_timeout` if that is longer, to be set up; and so does each teardown.
const FIXTURE_TIME: Duration = Duration::from_secs(60);

/// A test as its attribute describes it.
pub struct Test {
    /// The module path and the function's name, from the crate's name on.
    pub path: &'static str,
    /// `CARGO_MANIFEST_DIR` when the test was built.
    pub package_dir: &'static str,
    /// The attribute's arguments, as settings.
    pub arguments: Vec<(&'static str, String)>,
}

/// A test's body at work. Boxed, so that the runner is compiled once and not for every test.
pub type Running<'a> = std::pin::Pin<Box<dyn Future<Output = Result<(), String>> + 'a>>;

type Body<'a, 'b> = &'b mut dyn FnMut(Try) -> Running<'a>;

/// What came of one try.
struct Tried {
    verdict: Verdict,
    /// Whether the test's own code was reached.
    has_begun: bool,
    /// Masks the secrets that the try has used.
    redactor: Arc<Redactor>,
}

/// Runs a test that returns its failure.
pub fn run<'a>(test: Test, mut body: impl FnMut(Try) -> Running<'a>) -> Result<(), Report> {
    match run_tries(&test, &mut body, None).verdict {
        Verdict::Passed => Ok(()),
        Verdict::Failed { report, .. } => Err(Report::new(report)),
        Verdict::Panicked(panic, _) => resume_unwind(panic),
    }
}

/// Runs a `#[should_panic]` test, which the harness wants to return nothing. The harness passes it
/// only if its panic holds `expected`.
#[track_caller]
pub fn run_expecting_panic<'a>(
    test: Test,
    expected: &'static str,
    mut body: impl FnMut(Try) -> Running<'a>,
) {
    let Tried { verdict, has_begun, redactor } = run_tries(&test, &mut body, Some(expected));
    match verdict {
        Verdict::Failed { report, .. } if has_begun => panic!("{report}"),
        Verdict::Panicked(panic, _) if has_begun => resume_unwind(panic),
        // A panic here would pass a test that never ran.
        Verdict::Failed { report, .. } => {
            terminal::print_to_test_output(&redactor, &format!("Error: {report}"))
        }
        Verdict::Passed | Verdict::Panicked(..) => {}
    }
}

impl Tried {
    /// Whether the test harness counts the try as passed, and what it has failed with.
    fn as_harness_sees_it(&self, expected_panic: Option<&str>) -> (bool, Option<String>) {
        let failure = self.verdict.failure();
        let Some(expected) = expected_panic else { return (failure.is_none(), failure) };
        let message = match &self.verdict {
            Verdict::Passed => return (false, Some("it should have panicked".to_owned())),
            _ if !self.has_begun => return (false, failure),
            Verdict::Failed { report, .. } => report,
            Verdict::Panicked(panic, _) => panic::message_of(&**panic),
        };
        match message.contains(expected) {
            true => (true, failure),
            false => {
                let wrong = |failure| format!("its panic should have held {expected:?}: {failure}");
                (false, failure.map(wrong))
            }
        }
    }
}

impl From<Error> for Tried {
    fn from(error: Error) -> Self {
        Self {
            verdict: Verdict::Failed { report: error.to_string(), is_final: true },
            has_begun: false,
            redactor: Arc::default(),
        }
    }
}

fn run_tries(test: &Test, body: Body<'_, '_>, expected_panic: Option<&'static str>) -> Tried {
    let setup = Setup::new(test, expected_panic);
    let retries = if expected_panic.is_none() { setup.settings.retries } else { 0 };
    let _turn = queue::Turn::wait(setup.settings.pool.concurrency);
    let mut failures = Vec::new();
    let mut snapshots = Snapshots::new(test.path, setup.package_dir.clone());
    loop {
        let retry = failures.len() as u32;
        let (tried, can_repeat) =
            snapshots.during_try(|| try_once(&setup, body, retry, retry == retries));
        let print = |text: &str| terminal::print_to_test_output(&tried.redactor, text);
        match (tried.verdict.failure(), &tried.verdict) {
            (None, _) if retry > 0 => {
                aftermath::announce_flake(&tried.redactor, &setup.name, &failures)
            }
            (None, _) | (_, Verdict::Failed { is_final: true, .. }) => {}
            _ if retry == retries => {}
            _ if !can_repeat => {
                print("The test is not tried again, since one of its arguments is not `Clone`.");
            }
            (Some(failure), _) => {
                if let Some(reason) = snapshots.why_no_retry(&failure) {
                    print(&format!("The test is not tried again, since {reason}."));
                    return tried;
                }
                print(&format!("Try {} failed: {failure}\n", retry + 1));
                failures.push(failure);
                continue;
            }
        }
        return tried;
    }
}

/// Also says whether the test still has its arguments.
fn try_once(setup: &Setup, body: Body<'_, '_>, retry: u32, is_last: bool) -> (Tried, bool) {
    let (record, progress) = (setup.open_record(retry), Rc::new(Progress::default()));
    let close_record = |tried: &Tried, contexts| {
        let (passed, failure) = tried.as_harness_sees_it(setup.expected_panic);
        record.writer.close(passed, failure, contexts, record.model_calls.all());
    };
    let task_panics = TaskPanics::watch(&record);
    let run = async {
        let (test_state, server_logs) = setup.open(retry, Arc::clone(&record)).await?;
        let test_state = Open(test_state);
        let fixtures = Fixtures::new(Arc::clone(&test_state.0));
        let attempt = Try { fixtures: fixtures.share(), is_last, progress: Rc::clone(&progress) };
        let ending = play(&test_state.0, body(attempt), &progress.began).await;
        if matches!(ending, Ending::Returned(Ok(()))) {
            finish_last_work(&test_state.0).await;
        }
        task_panics.fail_test(&test_state.0);
        // The test may be what has brought a server down.
        if let Err(error) = crate::server::start(&setup.settings.web_servers) {
            test_state.0.add_fault(error.to_string());
        }
        let evidence = verdict::evidence_for(&test_state.0, &ending).await;
        hold_window_open(&test_state.0, &ending).await;
        tear_down(&test_state.0, &fixtures).await;
        task_panics.fail_test(&test_state.0);
        let is_meant_to_pass = setup.expected_panic.is_none();
        let verdict = verdict::judge(&test_state.0, ending, evidence, is_meant_to_pass);
        let verdict = server_output::add_to(verdict, &record, &server_logs);
        if record.writer.keeps_trace(verdict.failure().is_some()) {
            test_state.0.update_trace_activity();
        }
        let tried = Tried {
            verdict,
            has_begun: progress.began.get().is_some(),
            redactor: Arc::clone(&record.redactor),
        };
        close_record(&tried, test_state.0.opened_context_count());
        Ok::<_, Error>(tried)
    };
    // The body stays on the test's own thread, where the harness captures output and insta finds
    // its settings.
    let on_blocking_thread = task_panics.clone();
    let tried = tokio::runtime::Builder::new_current_thread()
        .on_thread_start(move || on_blocking_thread.watch_this_thread())
        .enable_all()
        .build()
        .map_err(Error::from)
        .and_then(|runtime| {
            let tried = runtime.block_on(run);
            runtime.block_on(crate::pool::release_after_test(&setup.settings));
            // A blocking task that the test left behind must not keep it from ending.
            runtime.shutdown_background();
            tried
        });
    let tried = tried.unwrap_or_else(|error| {
        let tried = Tried::from(error);
        close_record(&tried, 0);
        tried
    });
    (tried, !progress.has_spent_an_argument.get())
}

struct Open(Arc<TestState>);

impl Drop for Open {
    fn drop(&mut self) {
        serve::set_host(None);
        secret::set_expose_observer(None);
        self.0.close();
    }
}

async fn play(
    test_state: &TestState,
    running: Running<'_>,
    began: &Cell<Option<Instant>>,
) -> Ending {
    let running = pin!(AssertUnwindSafe(running).catch_unwind());
    match select(running, pin!(time_runs_out(test_state, began))).await {
        Either::Left((Ok(result), _)) => Ending::Returned(result),
        Either::Left((Err(panic), _)) => Ending::Panicked(panic),
        Either::Right(_) => Ending::TimedOut(test_state.record.steps.running()),
    }
}

/// For a test whose body has returned `Ok`: waits for what could still fail it.
async fn finish_last_work(test_state: &Arc<TestState>) {
    // A task that was just spawned begins its step, and one that was just aborted drops its own.
    tokio::task::yield_now().await;
    test_state.record.fail_for_running_steps();
    join(test_end::finish_all_pages(test_state), test_end::await_last_work(test_state)).await;
    test_state.record.fail_for_running_steps();
}

/// The time that fixtures or a model take is not the test's, and nor is a person's who is watching.
async fn time_runs_out(test_state: &TestState, began: &Cell<Option<Instant>>) {
    if test_state.settings.headful {
        return std::future::pending().await;
    }
    let allowed = test_state.settings.test_timeout;
    let for_fixtures = Instant::now() + allowed.max(FIXTURE_TIME);
    let limit = || {
        began.get().map_or(for_fixtures, |began| began + allowed)
            + test_state.record.model_calls.total_time()
    };
    while Instant::now() < limit() {
        sleep_until(limit().min(Instant::now() + allowed)).await;
    }
}

async fn tear_down(test_state: &TestState, fixtures: &Fixtures) {
    let allowed = test_state.settings.test_timeout.max(FIXTURE_TIME);
    while let Some((name, work)) = fixtures.next_teardown() {
        let problem = match tokio::time::timeout(allowed, panic::catch(work)).await {
            Ok(Ok(Ok(()))) => continue,
            Ok(Ok(Err(error))) => format!("failed: {error}"),
            Ok(Err(message)) => format!("panicked: {message}"),
            Err(_) => format!("did not end within {allowed:?}"),
        };
        test_state.add_fault(format!("the teardown of {name} {problem}"));
    }
}

async fn hold_window_open(test_state: &TestState, ending: &Ending) {
    if !test_state.settings.headful || !terminal::is_interactive() {
        return;
    }
    let cause = match ending {
        Ending::Returned(Err(problem)) => problem.clone(),
        Ending::Returned(Ok(())) if !test_state.record.faults.all().is_empty() => {
            test_state.record.faults.all().join("\n")
        }
        Ending::Returned(Ok(())) if test_state.has_unread_page_errors() => {
            "the page threw an error".to_owned()
        }
        Ending::Returned(Ok(())) => return,
        _ => "it panicked".to_owned(),
    };
    let test = &test_state.info.name;
    terminal::wait_for_enter(
        &test_state.record.redactor,
        &format!("{test} failed: {cause}\nIts window stays open. Press Enter to go on."),
    )
    .await;
}
