//! Runs a handler of the user's beside the test, so that its failure is the test's.

use std::panic::Location;
use std::sync::Arc;

use crate::error::Result;
use crate::panic;
use crate::session::{StepScope, TestState};

tokio::task_local! {
    static IN_HANDLER: ();
}

/// Whether the calling code is part of a handler that runs beside the test.
pub(super) fn is_in_handler() -> bool {
    IN_HANDLER.try_with(|()| ()).is_ok()
}

#[derive(Clone)]
pub(super) struct Errand {
    test_state: Arc<TestState>,
    /// Such as `the route's handler at tests/e2e.rs:9:10`.
    name: Arc<str>,
}

impl Errand {
    #[track_caller]
    pub fn new(scope: &StepScope, what: &str) -> Self {
        let name = format!("{what} at {}", Location::caller()).into();
        scope.test.background_handlers.note_registered();
        Self { test_state: Arc::clone(&scope.test), name }
    }

    /// May be called on any thread.
    pub fn run(&self, work: impl Future<Output = Result> + Send + 'static) {
        let (errand, running) =
            (self.clone(), self.test_state.background_handlers.count_as_running());
        self.test_state.runtime.spawn(async move {
            let _running = running;
            match panic::catch(IN_HANDLER.scope((), work)).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => errand.fail(&format!("failed: {error}")),
                Err(message) => errand.fail(&format!("panicked: {message}")),
            }
        });
    }

    pub fn fail(&self, problem: &str) {
        self.test_state.add_fault(format!("{} {problem}", self.name));
    }
}
