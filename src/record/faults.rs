//! What fails a test at its end though no step has returned it, and the routes that a failure
//! names.

use super::Record;
use crate::error::Error;

impl Record {
    /// A failure that did not stop the test. One that recurs is kept once.
    pub fn fault(&self, report: String) {
        let faults = &mut self.facts().faults;
        if !faults.contains(&report) {
            faults.push(report);
        }
    }

    pub fn faults(&self) -> Vec<String> {
        self.facts().faults.clone()
    }

    /// An assertion, or a wait for something to happen, has failed, and the test is about to be
    /// handed its error.
    pub fn assertion_failed(&self, error: &Error) {
        let (flag, report) = error.watch_for_reading();
        let failed = &mut self.facts().failed_assertions;
        failed.retain(|(known, _)| !known.is_set() && !known.is_of_same_error(&flag));
        failed.push((flag, report));
    }

    /// Fails the test for each assertion whose error was never read, as when a helper lacks a `?`.
    pub fn fail_for_unread_assertions(&self) {
        let failed = std::mem::take(&mut self.facts().failed_assertions);
        for (_, report) in failed.iter().filter(|(flag, _)| !flag.is_set()) {
            self.fault(format!(
                "an assertion failed, and its error was never read. Add a `?` after its `.await`. \
                 To ask without asserting, use `.holds()`, or read the error's `kind()`.\n{report}"
            ));
        }
    }

    /// Fails the test for each step that is under way though its body has returned. Only a task
    /// that the test has spawned can be running one.
    pub fn fail_for_running_steps(&self) {
        for call in self.running().iter().filter(|call| !call.is_in_handler) {
            self.fault(format!(
                "the test returned while a task was still running {call}; await that task's handle \
                 and the step's result"
            ));
        }
    }

    /// What speaks against a run that has come to its end: faults, and steps that never ran.
    pub fn loose_ends(&self) -> Vec<String> {
        let steps: String =
            self.facts().never_run.values().map(|call| format!("\n  {call}")).collect();
        let never_run = (!steps.is_empty())
            .then(|| format!("a step was built but never run; add `.await?` to:{steps}"));
        self.faults().into_iter().chain(never_run).collect()
    }

    /// `route` names a route that the test has added, until [`Self::route_matched`] is called.
    pub fn route_added(&self, route: String) {
        let unused = &mut self.facts().unused_routes;
        if !unused.contains(&route) {
            unused.push(route);
        }
    }

    pub fn route_matched(&self, route: &str) {
        self.facts().unused_routes.retain(|known| known != route);
    }

    pub fn unused_routes(&self) -> Vec<String> {
        self.facts().unused_routes.clone()
    }
}
