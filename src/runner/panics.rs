//! Notices the panics that the test's own code never sees: those of the tasks that it spawns, and
//! so those of the handlers of a server that it runs. The runtime would only print them. Also
//! keeps the test's secrets out of what any of its panics prints.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::PanicHookInfo;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

use crate::panic;
use crate::record::Record;
use crate::session::TestState;
use crate::session::evidence;
use crate::sync::lock;

const PANICS_KEPT: usize = 10;

thread_local! {
    /// The list of panics of the test whose runtime runs on this thread.
    static OF_TEST: RefCell<Option<TaskPanics>> = const { RefCell::new(None) };
}

/// The latest panics on threads that belong to no test, such as the workers that actix-web starts.
static OF_OTHER_THREADS: Mutex<VecDeque<(Instant, String)>> = Mutex::new(VecDeque::new());

/// The panics of the tasks of one try of a test.
#[derive(Clone)]
pub(super) struct TaskPanics {
    panics: Arc<Mutex<Vec<String>>>,
    record: Weak<Record>,
    since: Instant,
}

impl TaskPanics {
    /// Starts to collect the panics of tasks that run on this thread.
    pub fn watch(record: &Arc<Record>) -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let earlier = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| {
                let test = OF_TEST.try_with(|test| test.borrow().clone()).ok().flatten();
                let report = describe(info);
                let record = test.as_ref().and_then(|test| test.record.upgrade());
                // An `assert_eq!` on a field's value would print the secret that was typed there.
                let redactor = record.as_ref().map(|record| &record.redactor);
                match redactor.filter(|redactor| *redactor.for_message(&report) != *report) {
                    Some(redactor) => crate::redact::terminal::print_to_test_output(
                        redactor,
                        &format!(
                            "
the test {report}"
                        ),
                    ),
                    None => earlier(info),
                }
                keep_report(report, test);
            }));
        });
        let watched =
            Self { panics: Arc::default(), record: Arc::downgrade(record), since: Instant::now() };
        watched.watch_this_thread();
        watched
    }

    /// For a thread on which the test's runtime runs blocking tasks.
    pub fn watch_this_thread(&self) {
        OF_TEST.set(Some(self.clone()));
    }

    /// Fails the test for each panic so far.
    pub fn fail_test(&self, test_state: &TestState) {
        for panic in std::mem::take(&mut *lock(&self.panics)) {
            test_state
                .add_fault(format!("a task of the test, or a handler of its server, {panic}"));
        }
        let mut others = lock(&OF_OTHER_THREADS).clone();
        others.retain(|(at, _)| *at >= self.since);
        // Nothing says whose thread that was, but a handler that panics drops its request.
        if !others.is_empty()
            && test_state.servers.in_process().is_some()
            && evidence::has_dropped_request(test_state)
        {
            for (_, panic) in others {
                test_state
                    .add_fault(format!("a request got no answer, and a server's thread {panic}"));
            }
        }
    }
}

fn describe(info: &PanicHookInfo<'_>) -> String {
    let place = info.location().map(|at| format!(" at {at}")).unwrap_or_default();
    let message = panic::message_of(info.payload()).replace('\n', "\n    ");
    format!("panicked{place}:\n    {message}")
}

/// Keeps the report of a panic until its test ends. `test` is the test whose thread has panicked,
/// if the thread belongs to one.
fn keep_report(report: String, test: Option<TaskPanics>) {
    match test {
        // The test's body is not a task, and its panic reaches the harness.
        Some(_) if tokio::task::try_id().is_none() || panic::would_be_caught() => {}
        Some(test) => {
            let panics = &mut *lock(&test.panics);
            if panics.len() < PANICS_KEPT && !panics.contains(&report) {
                panics.push(report);
            }
        }
        None => {
            let others = &mut *lock(&OF_OTHER_THREADS);
            others.drain(..others.len().saturating_sub(PANICS_KEPT));
            others.push_back((Instant::now(), report));
        }
    }
}
