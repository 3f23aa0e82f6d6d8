//! [`Worker`], a worker that a page has started.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::closing::{closing_builder, closing_step};
use super::listening::on_close_method;
use crate::api::evaluate::ScriptSubject;
use crate::api::{Evaluate, Step};
use crate::driver::RunningWorker;
use crate::redact::mask_all_url_values;
use crate::session::StepScope;

/// A dedicated worker, a shared worker or a service worker.
#[derive(Clone)]
pub struct Worker {
    pub(super) scope: Arc<StepScope>,
    pub(super) running: Arc<RunningWorker>,
}

impl Worker {
    /// Returns the URL of the worker's script.
    pub fn url(&self) -> &str {
        &self.running.url
    }

    /// Returns whether the worker has ended.
    pub fn is_closed(&self) -> bool {
        self.running.is_closed()
    }

    /// Runs an expression or a function in the worker, as [`Page::evaluate`](crate::Page::evaluate)
    /// does in a page.
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        let subject = ScriptSubject::Worker(Arc::clone(&self.running));
        Evaluate::new(&self.scope, subject, None, script.as_ref())
    }

    /// Waits until the worker has ended.
    #[track_caller]
    pub fn wait_for_close(&self) -> Step {
        let builder = closing_builder(&self.scope, "worker.wait_for_close").observing_only();
        let worker = self.clone();
        closing_step(builder, "the worker is still running", Box::new(move || worker.is_closed()))
    }

    on_close_method! {
        /// Calls `listener` when the worker has ended.
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Worker({})", mask_all_url_values(self.url()))
    }
}
