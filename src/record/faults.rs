//! Collects faults: failures that no step returns, and that fail the test when it ends. An uncaught
//! error in the page is one, and so is a failed assertion whose error the test has ignored.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

use std::sync::Mutex;

use crate::error::{Error, ReadFlag};
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Faults {
    reports: Mutex<Vec<String>>,
    /// For each assertion that has failed: whether the test has read its error, and its report.
    failed_assertions: Mutex<Vec<(ReadFlag, String)>>,
    /// For each request of the test's own that got an error status: whether the test has looked at
    /// the response, and the fault to add if it never does.
    error_responses: Mutex<Vec<(ReadFlag, String)>>,
}

impl Faults {
    /// Adds a fault, unless one with the same report is there already.
    pub fn add(&self, report: String) {
        let reports = &mut *lock(&self.reports);
        if !reports.contains(&report) {
            reports.push(report);
        }
    }

    pub fn all(&self) -> Vec<String> {
        lock(&self.reports).clone()
    }

    /// Starts to watch whether the test reads `error`, which means that it formats the error or
    /// asks for its `kind()`. Call this just before the error of a failed assertion, or of a wait
    /// for an event, is returned to the test.
    pub fn watch_failed_assertion(&self, error: &Error) {
        let (flag, report) = error.watch_for_reading();
        let failed = &mut *lock(&self.failed_assertions);
        failed.retain(|(known, _)| !known.is_set() && !known.is_of_same_error(&flag));
        failed.push((flag, report));
    }

    /// Returns a flag to set when the test looks at a response with an error status. If it never
    /// does, `report` becomes a fault.
    pub fn watch_error_response(&self, report: String) -> ReadFlag {
        let flag = ReadFlag::default();
        let responses = &mut *lock(&self.error_responses);
        responses.retain(|(known, _)| !known.is_set());
        responses.push((flag.clone(), report));
        flag
    }

    /// Whether there is a failed assertion or an error status that the test has not looked at.
    pub fn has_unread_failures(&self) -> bool {
        [&self.failed_assertions, &self.error_responses]
            .into_iter()
            .any(|failures| lock(failures).iter().any(|(flag, _)| !flag.is_set()))
    }

    /// Adds a fault for each response with an error status that the test has not looked at.
    pub fn add_unread_responses(&self) {
        let responses = std::mem::take(&mut *lock(&self.error_responses));
        for (_, report) in responses.into_iter().filter(|(flag, _)| !flag.is_set()) {
            self.add(report);
        }
    }

    /// Adds a fault for each failed assertion whose error was never read, as happens when a helper
    /// function lacks a `?`.
    pub fn add_unread_assertions(&self) {
        let failed = std::mem::take(&mut *lock(&self.failed_assertions));
        for (_, report) in failed.iter().filter(|(flag, _)| !flag.is_set()) {
            self.add(format!(
                "an assertion failed, and its error was never read. Add a `?` after its `.await`. \
                 To ask without asserting, use `.holds()`, or read the error's `kind()`.\n{report}"
            ));
        }
    }
}
