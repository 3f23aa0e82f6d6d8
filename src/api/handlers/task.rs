//! Runs a handler, such as the closure that a test passes to `route` to answer requests, in a task
//! beside the test. If the handler fails or panics, the test fails.

use std::panic::Location;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::error::Result;
use crate::panic;
use crate::session::{StepScope, TestState};

tokio::task_local! {
    static IN_HANDLER: ();
}

/// Whether the calling code is part of a handler that runs beside the test.
pub(crate) fn is_in_handler() -> bool {
    IN_HANDLER.try_with(|()| ()).is_ok()
}

/// Starts the calls of one registered handler, and reports their failures.
#[derive(Clone)]
pub(crate) struct HandlerTask {
    test_state: Arc<TestState>,
    /// Names the handler in failures, such as `the route's handler at tests/e2e.rs:9:10`.
    name: Arc<str>,
}

impl HandlerTask {
    #[track_caller]
    pub fn new(scope: &StepScope, what: &str) -> Self {
        let name = format!("{what} at {}", Location::caller()).into();
        scope.test.background_handlers.note_registered();
        Self { test_state: Arc::clone(&scope.test), name }
    }

    /// Spawns one call of the handler on the test's runtime. Any thread may call this.
    pub fn run(&self, work: BoxFuture<'static, Result>) {
        let task = self.clone();
        let running = self.test_state.background_handlers.count_as_running();
        let call: BoxFuture<'static, ()> = Box::pin(async move {
            let _running = running;
            match panic::catch(IN_HANDLER.scope((), work)).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => task.fail(&format!("failed: {error}")),
                Err(message) => task.fail(&format!("panicked: {message}")),
            }
        });
        self.test_state.runtime.spawn(call);
    }

    /// Fails the test. `problem` continues a sentence that starts with the handler's name.
    pub fn fail(&self, problem: &str) {
        self.test_state.add_fault(format!("{} {problem}", self.name));
    }
}
