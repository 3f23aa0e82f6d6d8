//! [`Worker`], a worker that a page has started.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::listening::on_close_method;
use crate::api::evaluate::ScriptSubject;
use crate::api::step::builder::StepBuilder;
use crate::api::{Evaluate, Step};
use crate::driver::{Obstacle, RunningWorker};
use crate::operation::StepKind;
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
        let builder = StepBuilder::new(&self.scope, "worker.wait_for_close", StepKind::Wait, None);
        builder.observing_only().waiting_for_outcome().step_with(self.clone(), |_, worker| {
            let running = || Obstacle::Pending("the worker is still running".to_owned());
            Box::pin(std::future::ready(worker.is_closed().then_some(()).ok_or_else(running)))
        })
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
