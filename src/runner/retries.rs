//! The retry loop. It runs a failed test again, up to the number of times that the `retries`
//! setting allows. Each run of the test is called a try.

use super::one_try::{FinishedTry, StartBody, run_try};
use super::queue::ConcurrencySlot;
use super::setup::{TestDefinition, TestSetup};
use super::snapshots::SnapshotTracker;
use super::verdict;
use crate::redact::{Redacted, Redactor, terminal};

/// Tries the test until it passes or may not be tried again, and returns the last try.
/// `expected_panic` is set for a `#[should_panic]` test, which is never retried. Returns
/// `None` if the test is left out, because its package is not part of the project that is running.
pub(super) fn run_with_retries(
    test: &TestDefinition,
    start_body: StartBody<'_, '_>,
    expected_panic: Option<&'static str>,
) -> Option<FinishedTry> {
    let mut setup = TestSetup::new(test, expected_panic);
    if let Some(project) = &setup.settings.left_out_of_project {
        let text = format!("{} is left out: its package has no project {project}", setup.name);
        terminal::notice(&Redactor::default(), &text);
        return None;
    }
    let retries_allowed = if expected_panic.is_none() { setup.settings.retries } else { 0 };
    // The groups come first, so that a test which waits for one does not hold a slot meanwhile.
    let _serial_locks = setup.lock_serial_groups(test);
    let _slot = ConcurrencySlot::acquire(setup.settings.pool.concurrency);
    let mut snapshots =
        SnapshotTracker::new(test.path, setup.package_dir.clone(), setup.settings.project.clone());
    let mut earlier_failures: Vec<Redacted> = Vec::new();
    loop {
        let retry = earlier_failures.len() as u32;
        let is_last = retry == retries_allowed;
        let finished = snapshots.during_try(|| run_try(&setup, start_body, retry, is_last));
        let print = |text: &str| terminal::print_to_test_output(&finished.redactor, text);

        let Some(failure) = finished.verdict.failure() else {
            if !earlier_failures.is_empty() {
                verdict::print_flake_notice(&finished.redactor, &setup.name, &earlier_failures);
            }
            return Some(finished);
        };
        if is_last || finished.verdict.is_final_failure() {
            return Some(finished);
        }
        if let Some(reason) = why_retry_is_impossible(&finished, failure, &snapshots) {
            print(&format!("The test is not tried again, since {reason}."));
            return Some(finished);
        }
        print(&format!("Try {} failed: {failure}\n", retry + 1));
        earlier_failures.push(failure.clone());
    }
}

/// Returns why a test that has retries left still cannot be run again, or `None` if it can.
fn why_retry_is_impossible(
    finished: &FinishedTry,
    failure: &Redacted,
    snapshots: &SnapshotTracker,
) -> Option<String> {
    if finished.has_moved_an_argument {
        return Some("one of its arguments is not `Clone`".to_owned());
    }
    snapshots.why_retry_is_unsafe(failure)
}
