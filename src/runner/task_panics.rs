//! A panic hook with two purposes.
//!
//! It collects the panics of the tasks that a test spawns, which include the request handlers of a
//! server that the test runs. tokio would only print those panics, and the test could still pass.
//!
//! It also masks the test's secrets in the message that any panic of the test prints.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::PanicHookInfo;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

use crate::panic;
use crate::record::Record;
use crate::redact::terminal;
use crate::session::{TestState, evidence};
use crate::sync::lock;

/// Limits the length of each list of panics. A test keeps its first panics, and the list for
/// threads outside tests keeps the latest.
const PANICS_KEPT: usize = 10;

thread_local! {
    /// Collects the panics for the test whose runtime uses this thread, if there is such a test.
    static PANICS_OF_CURRENT_TEST: RefCell<Option<TaskPanics>> = const { RefCell::new(None) };
}

/// The time and the report of the latest panics on threads that belong to no test, such as the
/// worker threads that actix-web starts.
static PANICS_OUTSIDE_TESTS: Mutex<VecDeque<(Instant, String)>> = Mutex::new(VecDeque::new());

/// Collects the panics of the tasks of one try (one run) of a test.
#[derive(Clone)]
pub(super) struct TaskPanics {
    reports: Arc<Mutex<Vec<String>>>,
    /// The try's record, which knows its secrets. The reference is weak because the thread-local
    /// copy of this value outlives the try.
    record: Weak<Record>,
    started_at: Instant,
}

impl TaskPanics {
    /// Starts to collect the panics of tasks that run on this thread.
    pub fn watch(record: &Arc<Record>) -> Self {
        static INSTALL_HOOK: Once = Once::new();
        INSTALL_HOOK.call_once(install_hook);
        let panics = Self {
            reports: Arc::default(),
            record: Arc::downgrade(record),
            started_at: Instant::now(),
        };
        panics.watch_this_thread();
        panics
    }

    /// Collects the panics on the calling thread too. Each thread that the test's runtime starts
    /// for blocking tasks calls this method.
    pub fn watch_this_thread(&self) {
        PANICS_OF_CURRENT_TEST.set(Some(self.clone()));
    }

    /// Adds each panic that the test's tasks have had so far to the test's faults, which fail the
    /// test when it ends.
    pub fn add_as_faults(&self, test: &TestState) {
        for report in std::mem::take(&mut *lock(&self.reports)) {
            test.add_fault(format!("a task of the test, or a handler of its server, {report}"));
        }
        let mut outside_tests = lock(&PANICS_OUTSIDE_TESTS).clone();
        outside_tests.retain(|(panicked_at, _)| *panicked_at >= self.started_at);
        // There is no way to know which test started a thread that has panicked. But a handler that
        // panics leaves its request unanswered. So the panics on threads outside tests count
        // against this test if it runs a server in this process, and one of its requests was left
        // unanswered.
        if !outside_tests.is_empty()
            && test.servers.in_process().is_some()
            && evidence::has_dropped_request(test)
        {
            for (_, report) in outside_tests {
                test.add_fault(format!("a request got no answer, and a server's thread {report}"));
            }
        }
    }
}

fn install_hook() {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        // `try_with` fails if the thread panics while its thread-locals are being destroyed.
        let panics = PANICS_OF_CURRENT_TEST.try_with(|panics| panics.borrow().clone());
        let panics = panics.ok().flatten();
        let report = describe(info);
        match panics.as_ref().and_then(|panics| panics.record.upgrade()) {
            // The previous hook would print the message unmasked. For example, a failed
            // `assert_eq!` on a field's value would show the password that was typed there.
            Some(record) if *record.redactor.for_message(&report) != *report => {
                terminal::print_to_test_output(&record.redactor, &format!("\nthe test {report}"));
            }
            _ => previous_hook(info),
        }
        match panics {
            Some(panics) => keep_panic_of_test(&panics, report),
            None => keep_panic_outside_tests(report),
        }
    }));
}

/// Returns `panicked at FILE:LINE:COLUMN:`, with the panic's message indented below.
fn describe(info: &PanicHookInfo<'_>) -> String {
    let place = info.location().map(|location| format!(" at {location}")).unwrap_or_default();
    let message = panic::message_of(info.payload()).replace('\n', "\n    ");
    format!("panicked{place}:\n    {message}")
}

/// Keeps the report of a panic on one of a test's threads, unless other code handles that panic,
/// the same report is already kept, or the test already has `PANICS_KEPT` reports.
fn keep_panic_of_test(panics: &TaskPanics, report: String) {
    // The test's body does not run as a task. Its panic reaches the test harness anyway.
    let is_in_body = tokio::task::try_id().is_none();
    if is_in_body || panic::would_be_caught() {
        return;
    }
    let reports = &mut *lock(&panics.reports);
    if reports.len() < PANICS_KEPT && !reports.contains(&report) {
        reports.push(report);
    }
}

fn keep_panic_outside_tests(report: String) {
    let panics = &mut *lock(&PANICS_OUTSIDE_TESTS);
    panics.drain(..panics.len().saturating_sub(PANICS_KEPT));
    panics.push_back((Instant::now(), report));
}
