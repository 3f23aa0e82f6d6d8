//! What the user has registered to run when a model names a kind of failure.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::Result;

type Run = dyn Fn() -> Pin<Box<dyn Future<Output = Result> + Send>> + Send + Sync;

pub(crate) struct Handler {
    run: Box<Run>,
    is_running: AtomicBool,
}

impl Handler {
    pub fn new(run: Box<Run>) -> Arc<Self> {
        Arc::new(Self { run, is_running: AtomicBool::new(false) })
    }

    /// A handler's own steps may fail in the same way, and must not start it again.
    pub(super) fn is_free(&self) -> bool {
        !self.is_running.load(Ordering::Relaxed)
    }

    pub(super) async fn run(&self) -> Result {
        self.is_running.store(true, Ordering::Relaxed);
        let outcome = (self.run)().await;
        self.is_running.store(false, Ordering::Relaxed);
        outcome
    }
}
