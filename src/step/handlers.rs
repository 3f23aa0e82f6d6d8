//! What the user has registered to run in the middle of a step.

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
        let _running = Running(&self.is_running);
        (self.run)().await
    }
}

/// Frees the handler, also if its step is cut off.
struct Running<'a>(&'a AtomicBool);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
