//! What a page remembers from one check for pending work to the next. Pending work is whatever the
//! page has started and not finished. Steps (the test's actions and assertions) wait for it to end.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::injected::calls::settle::WorkReport;
use crate::injected::calls::{PendingCall, ScriptContext, Work, WorkKind};
use crate::protocol::{ProtocolError, Returned};

/// For each piece of work, by its id: the longest time that a step has waited for the work without
/// seeing it end.
#[derive(Default)]
pub(in crate::driver) struct ExpiredWaits(HashMap<String, Duration>);

impl ExpiredWaits {
    pub fn add(&mut self, work_id: &str, wait: Duration) {
        let longest = self.0.entry(work_id.to_owned()).or_default();
        *longest = wait.max(*longest);
    }

    pub fn longest(&self, work_id: &str) -> Option<Duration> {
        self.0.get(work_id).copied()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// A message to a worker, or a worker's start, that a document reports as pending work. The job is
/// over once no worker has unfinished work that began when the job began or later, except as
/// `needs_worker` says.
pub(super) struct WorkerJob {
    /// The document that reports the job.
    pub document: ScriptContext,
    pub work_id: String,
    /// When the job began, in milliseconds since 1970 by the browser's clock.
    pub sent_at: f64,
    /// Whether the message certainly went to a worker. If so, the job stays open while no worker
    /// has started yet. False for a message on a `MessagePort` or a `BroadcastChannel`, which may
    /// have gone to a frame instead.
    pub needs_worker: bool,
}

/// A call that asks all workers for their pending work.
pub(super) struct WorkerQuery {
    /// The jobs that were open when the call was sent.
    pub jobs: Vec<WorkerJob>,
    pub replies: BoxFuture<'static, Vec<Result<Returned, ProtocolError>>>,
}

#[derive(Default)]
pub(in crate::driver) struct SettleState {
    pub outlasted: ExpiredWaits,
    /// Whether tasks may be queued in the page that will start more work.
    expects_queued_tasks: bool,
    /// Whether something has loaded or changed that the page may react to in its next animation
    /// frame.
    expects_frame: bool,
    /// The names of the exposed functions (the test's closures from `expose_function`) that the
    /// page has called and that have not returned, by the number of the call.
    exposed_calls: HashMap<u64, String>,
    /// The calls for pending work that frames have not answered in time, by the unique id of each
    /// frame's script context.
    overdue_reports: HashMap<String, PendingCall<WorkReport>>,
    /// The call for pending work that some worker has not answered yet.
    worker_query: Option<WorkerQuery>,
}

impl SettleState {
    /// Makes the next check first let the page run its queued tasks.
    pub fn expect_queued_tasks(&mut self) {
        self.expects_queued_tasks = true;
    }

    pub(super) fn take_expects_queued_tasks(&mut self) -> bool {
        std::mem::take(&mut self.expects_queued_tasks)
    }

    /// Makes the next check report pending work until the page's next animation frame has come.
    pub fn expect_frame(&mut self) {
        self.expects_frame = true;
    }

    pub(super) fn expects_frame(&self) -> bool {
        self.expects_frame
    }

    pub(super) fn take_expects_frame(&mut self) -> bool {
        std::mem::take(&mut self.expects_frame)
    }

    pub(super) fn exposed_call_began(&mut self, number: u64, function_name: String) {
        self.exposed_calls.insert(number, function_name);
    }

    pub(super) fn exposed_call_ended(&mut self, number: u64) {
        self.exposed_calls.remove(&number);
        self.expect_frame();
    }

    /// Returns a piece of work for each call to an exposed function that has not returned.
    pub(super) fn pending_exposed_calls(&self) -> Vec<Work> {
        let work_of = |(number, name)| {
            let what = format!("a call to the exposed function {name}");
            Work::new(format!("call {number}"), WorkKind::ExposedCall, what)
        };
        self.exposed_calls.iter().map(work_of).collect()
    }

    /// Keeps a call for pending work that a frame has not answered in time, so that
    /// `forget_answered_reports` can notice when the frame answers again.
    pub(super) fn keep_overdue_report(
        &mut self,
        context: &ScriptContext,
        report: PendingCall<WorkReport>,
    ) {
        self.overdue_reports.insert(context.id().to_owned(), report);
    }

    /// Forgets that a frame has hung (stopped answering), for each frame whose overdue report has
    /// come. `outlasted` lists a hung frame under the unique id of the frame's script context.
    pub(super) fn forget_answered_reports(&mut self) {
        let answered = self.overdue_reports.extract_if(|_, report| report.now_or_never().is_some());
        for (context_id, _) in answered {
            self.outlasted.0.remove(&context_id);
        }
    }

    pub(super) fn keep_worker_query(&mut self, query: WorkerQuery) {
        self.worker_query = Some(query);
    }

    pub(super) fn take_worker_query(&mut self) -> Option<WorkerQuery> {
        self.worker_query.take()
    }
}
