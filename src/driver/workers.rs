//! Asks workers whether they are still busy, since a worker's first message may be only progress.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};

use super::console::thrown;
use super::world::{World, own_script_failed};
use super::{Attempt, Tab, Work, WorkKind};
use crate::protocol::cdp::runtime::EvaluateParams;
use crate::protocol::cdp::{CdpError, Session};

/// A worker that is computing answers only when it is done, so a look waits no longer than this.
const ANSWER_TIME: Duration = Duration::from_millis(20);

/// A message has reached its worker by now, so an idle worker has dealt with it.
const DELIVERY_TIME: Duration = Duration::from_millis(30);

/// A message to a worker, or a worker's start, that is over once the workers have nothing left of it.
pub(super) struct WorkerJob {
    world: World,
    id: String,
    sent_at: f64,
    /// It went to a worker for certain. The other end of a port or a broadcast may be a frame.
    needs_worker: bool,
}

impl WorkerJob {
    pub fn of(tab: &Tab, world: &World, work: &Work) -> Option<Self> {
        // Another tab may still answer a broadcast.
        let is_job = work.kind == WorkKind::WorkerJob
            || (work.kind == WorkKind::Broadcast && tab.group().tabs().len() == 1);
        let sent_at = work.sent_at.filter(|_| is_job && work.duration >= DELIVERY_TIME)?;
        let needs_worker = work.url.is_some();
        Some(Self { world: world.clone(), id: work.id.clone(), sent_at, needs_worker })
    }
}

/// A question to all workers, and the jobs that were open when it was put.
pub(super) struct WorkerQuery {
    jobs: Vec<WorkerJob>,
    replies: BoxFuture<'static, Vec<Result<Value, CdpError>>>,
}

impl Tab {
    /// The tab's workers, with the shared workers and service workers of its context.
    fn worker_sessions(&self) -> Vec<Session> {
        let shared = self.group().state().workers.clone();
        let sessions_of = |tab: &Self| tab.state().sessions.clone();
        let sessions = [self].into_iter().chain(&shared).flat_map(sessions_of);
        sessions.filter(|(_, process)| !process.has_documents()).map(|(it, _)| it).collect()
    }

    /// A service worker that is fetching the files it caches is making progress, so the time of its
    /// present stage counts from its last request.
    pub(super) fn credit_service_worker_progress(&self, pending: &mut [Work]) {
        for work in pending.iter_mut().filter(|work| work.kind == WorkKind::ServiceWorker) {
            let workers = self.group().state().workers.clone();
            let active_at = workers.and_then(|workers| workers.state().network.active_at);
            work.duration = active_at.map_or(work.duration, |at| work.duration.min(at.elapsed()));
        }
    }

    fn query_workers(&self, jobs: Vec<WorkerJob>) -> WorkerQuery {
        let ask = |session: &Session| {
            let list = EvaluateParams::new("Performance[Symbol.for('mendwright.work')]?.()");
            session.call(EvaluateParams { await_promise: Some(true), ..list })
        };
        let replies: Vec<_> = self.worker_sessions().iter().map(ask).collect();
        WorkerQuery { jobs, replies: join_all(replies).boxed() }
    }

    /// Tells the page which of these jobs are over, and returns whether any is. A worker's timers
    /// count only if they are shorter than `timeout`.
    pub(super) async fn finish_worker_jobs(
        &self,
        jobs: Vec<WorkerJob>,
        timeout: Duration,
    ) -> Attempt<bool> {
        let unanswered = self.state().worker_query.take();
        if jobs.is_empty() {
            return Ok(false);
        }
        let mut query = unanswered.unwrap_or_else(|| self.query_workers(jobs));
        let Ok(replies) = tokio::time::timeout(ANSWER_TIME, &mut query.replies).await else {
            self.state().worker_query = Some(query);
            return Ok(false);
        };
        let mut newest_work = f64::NEG_INFINITY;
        // A worker whose session has ended does no more work.
        for reply in replies.iter().filter(|reply| !matches!(reply, Err(CdpError::Detached))) {
            newest_work = newest_work.max(newest_work_in(reply, timeout)?);
        }
        let is_over = |job: &&WorkerJob| {
            job.sent_at > newest_work && !(job.needs_worker && replies.is_empty())
        };
        let over: Vec<_> = query.jobs.iter().filter(is_over).collect();
        for job in &over {
            drop(job.world.send("finishWorkerJobs", json!([job.id])));
        }
        Ok(!over.is_empty())
    }
}

/// When the newest of a worker's pending work began. It is infinite if the worker cannot say.
fn newest_work_in(reply: &Result<Value, CdpError>, timeout: Duration) -> Attempt<f64> {
    let Ok(reply) = reply else { return Ok(f64::INFINITY) };
    if let Some(details) = reply.get("exceptionDetails") {
        return Err(own_script_failed(&thrown(details)));
    }
    let Some(json) = reply["result"]["value"].as_str() else { return Ok(f64::INFINITY) };
    let pending: Vec<(f64, f64)> =
        serde_json::from_str(json).map_err(|error| own_script_failed(&error.to_string()))?;
    let timely = pending.into_iter().filter(|(_, pause)| pause / 1000.0 < timeout.as_secs_f64());
    Ok(timely.map(|(since, _)| since).fold(f64::NEG_INFINITY, f64::max))
}
