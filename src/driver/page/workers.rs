//! Finds out when workers have finished the jobs that a page has given them.
//!
//! A document reports a message to a worker as pending work, which actions and assertions wait for.
//! The document cannot tell when the job is over, since a worker's first reply may be only a
//! progress report. So this file asks the workers themselves, and then lets the document know.

use std::time::Duration;

use futures_util::FutureExt;

use super::settle_state::{WorkerJob, WorkerQuery};
use crate::driver::{Attempt, BrowserPage, Obstacle};
use crate::injected::calls::{ScriptContext, Work, WorkKind, settle};
use crate::protocol::{ProtocolError, Returned};
use crate::sync::join_all;

/// How long one call of `finish_jobs` waits for the workers' answers. A worker that is computing
/// answers only when it is done, and a later call picks that answer up.
const ANSWER_TIME: Duration = Duration::from_millis(20);

/// A message reaches its worker within this time, so a worker that is idle after that has dealt
/// with the message.
const DELIVERY_TIME: Duration = Duration::from_millis(30);

/// Returns the job that `work` stands for, if the work is waiting for a worker and is old enough to
/// ask about.
pub(super) fn job_of(
    page: &BrowserPage,
    document: &ScriptContext,
    work: &Work,
) -> Option<WorkerJob> {
    // A broadcast counts as a job only if the context has a single page. With several pages,
    // another page may still answer it, so idle workers do not show that it is over.
    let is_job = work.kind == WorkKind::WorkerJob
        || (work.kind == WorkKind::Broadcast && page.context().pages().len() == 1);
    let sent_at = work.sent_at.filter(|_| is_job && work.duration >= DELIVERY_TIME)?;
    let needs_worker = work.url.is_some();
    Some(WorkerJob { document: document.clone(), work_id: work.id.clone(), sent_at, needs_worker })
}

/// A service worker that is still being registered is pending work, and steps stop waiting for it
/// once its `duration` passes a limit. This counts that duration from the workers' last request, if
/// that came later, so that steps keep waiting while a worker fetches the files for its cache.
pub(super) fn reset_age_of_active_registrations(page: &BrowserPage, pending: &mut [Work]) {
    for work in pending.iter_mut().filter(|work| work.kind == WorkKind::ServiceWorker) {
        let active_at = page.context().workers().and_then(|workers| workers.requests().active_at());
        if let Some(active_at) = active_at {
            work.duration = work.duration.min(active_at.elapsed());
        }
    }
}

/// Lets the documents know which of the jobs are over, and returns true if any job is. A job is
/// over when no worker has pending work that began at or after the time at which the job was sent,
/// unless the job's worker has yet to start. Timers of `timeout` or longer do not count as pending
/// work. If the workers did not answer an earlier call in time, this call judges the jobs of that
/// call in place of `jobs`.
pub(super) async fn finish_jobs(
    page: &BrowserPage,
    jobs: Vec<WorkerJob>,
    timeout: Duration,
) -> Attempt<bool> {
    let unanswered = page.tracker().settling.take_worker_query();
    if jobs.is_empty() {
        return Ok(false);
    }
    let mut query = unanswered.unwrap_or_else(|| ask_workers(page, jobs));
    let Ok(replies) = tokio::time::timeout(ANSWER_TIME, &mut query.replies).await else {
        page.tracker().settling.keep_worker_query(query);
        return Ok(false);
    };
    let mut newest_work = f64::NEG_INFINITY;
    // A worker that has ended does no more work.
    for reply in replies.iter().filter(|reply| !matches!(reply, Err(ProtocolError::Detached))) {
        newest_work = newest_work.max(newest_work_in(reply, timeout)?);
    }
    let mut has_any_ended = false;
    for job in &query.jobs {
        let has_worker_yet_to_start = job.needs_worker && replies.is_empty();
        if job.sent_at > newest_work && !has_worker_yet_to_start {
            settle::finish_worker_job(&job.document, &job.work_id);
            has_any_ended = true;
        }
    }
    Ok(has_any_ended)
}

/// Asks the page's workers, and the shared workers and service workers of its context, for their
/// pending work.
fn ask_workers(page: &BrowserPage, jobs: Vec<WorkerJob>) -> WorkerQuery {
    const LIST_WORK: &str = "Performance[Symbol.for('mendwright.work')]?.()";
    let mut realms = page.worker_realms().clone();
    if let Some(shared) = page.context().workers() {
        realms.extend_from_slice(&shared.realms());
    }
    let replies = realms.iter().map(|realm| realm.evaluate(LIST_WORK));
    WorkerQuery { jobs, replies: join_all(replies).boxed() }
}

/// Returns when the newest of a worker's pending work began, ignoring timers of `timeout` or
/// longer. Returns negative infinity if the worker has no other work, and infinity if the worker
/// cannot say.
fn newest_work_in(reply: &Result<Returned, ProtocolError>, timeout: Duration) -> Attempt<f64> {
    let json = match reply {
        Ok(Returned::Primitive { value: serde_json::Value::String(json), .. }) => json,
        Err(ProtocolError::Thrown(problem)) => return Err(Obstacle::own_script_failed(problem)),
        _ => return Ok(f64::INFINITY),
    };
    // Each pair has the time at which a piece of work began, and the length of its timer, in
    // milliseconds.
    let pending: Vec<(f64, f64)> = serde_json::from_str(json)
        .map_err(|error| Obstacle::own_script_failed(&error.to_string()))?;
    let due_in_time =
        pending.into_iter().filter(|(_, pause)| pause / 1000.0 < timeout.as_secs_f64());
    Ok(due_in_time.map(|(since, _)| since).fold(f64::NEG_INFINITY, f64::max))
}
