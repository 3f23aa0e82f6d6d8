//! Runs a handler, such as the closure that a test passes to `route` to answer requests, in a task
//! beside the test. If the handler fails or panics, the test fails.

use std::panic::Location;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use crate::error::Result;
use crate::panic;
use crate::session::{StepScope, TestState};
use crate::sync::lock;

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
    /// Ends when the last call of `run_after_earlier_calls` has ended.
    last_call: Arc<Mutex<Option<oneshot::Receiver<()>>>>,
}

impl HandlerTask {
    #[track_caller]
    pub fn new(scope: &StepScope, what: &str) -> Self {
        Self::at(scope, what, Location::caller())
    }

    pub fn at(scope: &StepScope, what: &str, site: &Location<'_>) -> Self {
        let name = format!("{what} at {site}").into();
        scope.test.background_handlers.note_registered();
        Self { test_state: Arc::clone(&scope.test), name, last_call: Arc::default() }
    }

    /// Returns a copy whose calls of `run_after_earlier_calls` do not wait for those of this one.
    pub fn with_own_order(&self) -> Self {
        Self { last_call: Arc::default(), ..self.clone() }
    }

    /// Like `run`, but `work` starts only when the earlier calls of this method have ended.
    pub fn run_after_earlier_calls(&self, work: BoxFuture<'static, Result>) {
        let (ending, ended) = oneshot::channel();
        let earlier = lock(&self.last_call).replace(ended);
        self.run(Box::pin(async move {
            let _ending = ending;
            if let Some(earlier) = earlier {
                let _ = earlier.await;
            }
            work.await
        }));
    }

    /// Like `run`, for a call of a listener. No step ends before `work` has run up to its first
    /// `await`.
    pub fn run_listener(&self, work: BoxFuture<'static, Result>) {
        let test_state = Arc::clone(&self.test_state);
        test_state.background_handlers.note_listener_spawned();
        self.run(Box::pin(async move {
            // On the test's own thread, no step can go on between this note and that `await`.
            test_state.background_handlers.note_listener_started();
            work.await
        }));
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
