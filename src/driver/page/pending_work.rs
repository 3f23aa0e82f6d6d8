//! Collects a page's pending work: everything that the page has started and not finished, such as
//! requests, timers and navigations. The code that runs a test's steps calls this to learn whether
//! the page has settled, that is, has no work left that is worth waiting for. A scope is one page
//! or one whole context.
//!
//! The work comes from the scripts in every frame, from the browser's events, and from the workers.

use std::time::Duration;

use super::workers;
use crate::driver::{Attempt, BrowserPage, Obstacle, Scope, Target};
use crate::error::ErrorKind;
use crate::injected::calls::settle::{self, PendingWork, ReportOptions};
use crate::injected::calls::{CallError, Cause, ScriptContext, Work, WorkKind};
use crate::protocol::ProtocolError;
use crate::sync::join_all;
use crate::web::origin_of;

/// A frame that takes longer than this to answer is running a script, or is held up by a
/// navigation.
const ANSWER_TIME: Duration = Duration::from_secs(1);

/// The options of a check for pending work.
#[derive(Clone, Copy)]
pub(crate) struct WorkQuery<'a> {
    /// The element that the step is about to act on.
    pub target: Option<&'a Target>,
    /// Whether to look for toasts, and for elements such as spinners that show that the page is
    /// busy.
    pub reads_busy_signs: bool,
    /// A worker does not count as busy if all that it has left are timers of this length or longer.
    pub timeout: Duration,
}

impl Scope {
    /// Returns all the pending work in the scope, except for what the setting `settle.ignore`
    /// lists. That setting never hides a navigation of the main frame. The caller decides which of
    /// the returned work is worth waiting for.
    pub async fn pending_work(&self, query: WorkQuery<'_>) -> Attempt<PendingWork> {
        let pages = self.pages();
        let mut checks: Vec<(&BrowserPage, WorkQuery<'_>)> = Vec::new();
        for page in pages.iter() {
            checks.push((page, query));
        }
        if let Some(opener) = self.opener_of_blank_popup() {
            checks.push((opener, WorkQuery { target: None, ..query }));
        }
        let mut all = PendingWork::default();
        for pending in join_all(checks.iter().map(|(page, query)| work_of_page(page, *query))).await
        {
            all.append(pending?);
        }
        Ok(all)
    }

    /// Returns the opener of a popup that has no URL of its own. The opener's scripts draw such a
    /// popup, as with a React portal, so the opener's work counts too.
    fn opener_of_blank_popup(&self) -> Option<&BrowserPage> {
        let page = self.as_page()?;
        page.opener().filter(|_| page.is_blank())
    }

    /// Makes the next check for pending work first let the pages run the tasks in their event
    /// loops. A request or a timer that has just ended may have queued such a task, which may start
    /// more work.
    pub fn expect_queued_tasks(&self) {
        for page in self.pages().iter() {
            page.tracker().settling.expect_queued_tasks();
        }
        if let Some(opener) = self.opener_of_blank_popup() {
            opener.tracker().settling.expect_queued_tasks();
        }
    }

    /// Records that a step has waited this long for the work, and that the work did not end.
    pub fn record_expired_wait(&self, work: &Work, wait: Duration) {
        match self {
            Self::Page(page) => page.tracker().settling.outlasted.add(&work.id, wait),
            Self::Context(context) => context.outlasted_waits().add(&work.id, wait),
        }
    }

    /// Returns the longest time that a step in this scope has waited for this very work without
    /// seeing it end.
    pub fn longest_expired_wait(&self, work: &Work) -> Duration {
        let of_page = |page: &BrowserPage| page.tracker().settling.outlasted.longest(&work.id);
        let of_pages = self.pages().iter().filter_map(of_page).max();
        let of_context = match self {
            Self::Page(_) => None,
            Self::Context(context) => context.outlasted_waits().longest(&work.id),
        };
        of_pages.max(of_context).unwrap_or_default()
    }
}

/// Describes the element that changed last in the first frame whose DOM has changed in the past
/// `within`. Returns `None` if no frame's DOM has. Child frames that have hung are not asked.
pub(crate) async fn recent_change(page: &BrowserPage, within: Duration) -> Attempt<Option<String>> {
    let documents = page.responsive_contexts();
    let calls = documents.iter().map(|document| settle::recent_change(document, within));
    let mut first_change = None;
    for change in join_all(calls).await {
        first_change = first_change.or(change?);
    }
    Ok(first_change)
}

/// Returns whether a one-off timer is due in the next `within`, however long ago it was set. Also
/// returns true if a frame does not answer in time, or the call to it fails. Child frames that are
/// known to have hung are not asked.
pub(crate) async fn has_timer_within(page: &BrowserPage, within: Duration) -> bool {
    let documents = page.responsive_contexts();
    let calls = documents.iter().map(|document| settle::has_timer_within(document, within));
    let answers = tokio::time::timeout(ANSWER_TIME, join_all(calls)).await;
    !answers.is_ok_and(|answers| answers.iter().all(|answer| matches!(answer, Ok(false))))
}

/// Waits for the main frame's next animation frame.
pub(crate) async fn next_frame(page: &BrowserPage) -> Attempt<()> {
    Ok(settle::next_frame(&page.main_context()?).await?)
}

/// Returns work that stands for whatever the page is about to do in reaction to something that has
/// just happened.
fn reaction() -> Work {
    Work::new("loaded", WorkKind::Render, "changes to the DOM")
}

async fn work_of_page(page: &BrowserPage, query: WorkQuery<'_>) -> Attempt<PendingWork> {
    let has_ended = page.tracker().end_cause().is_some();
    if has_ended || page.tracker().lacks_scripts() {
        return Ok(PendingWork::default());
    }
    let runs_queued_tasks = page.tracker().settling.take_expects_queued_tasks();
    let first = collect_once(page, query, runs_queued_tasks).await?;
    let has_one_frame = page.tracker().frames.isolated_contexts().len() < 2;
    let is_changing = |work: &Work| matches!(work.kind, WorkKind::Render | WorkKind::HungScript);
    if !runs_queued_tasks || has_one_frame || first.work.iter().any(is_changing) {
        return Ok(first);
    }
    // Ask the frames a second time: one frame may have sent a message to another frame just after
    // the other frame had answered.
    let mut second = collect_once(page, query, runs_queued_tasks).await?;
    second.ended.extend(first.ended);
    Ok(second)
}

async fn collect_once(
    page: &BrowserPage,
    query: WorkQuery<'_>,
    runs_queued_tasks: bool,
) -> Attempt<PendingWork> {
    let mut pending = PendingWork::default();
    let mut worker_jobs = Vec::new();
    let main_document = || page.main_context().ok().map(|document| document.id().to_owned());
    let main_document_before = main_document();
    // The documents of a page that is navigating away are not asked, because Chromium holds back
    // calls to such a page.
    let was_leaving = page.is_leaving();
    if !was_leaving {
        let options = ReportOptions {
            runs_queued_tasks,
            awaits_frame: page.tracker().settling.take_expects_frame(),
            awaits_frame_after_input: query.target.is_none(),
            reads_busy_signs: query.reads_busy_signs,
        };
        let documents = page.responsive_contexts();
        let reports = documents
            .iter()
            .map(|document| work_of_document(page, document, options, query.target));
        for (document, report) in documents.iter().zip(join_all(reports).await) {
            let mut report = report?;
            for work in &mut report.work {
                worker_jobs.extend(workers::job_of(page, document, work));
                // The scripts' ids are unique only within one document, so the document's id is put
                // in front. The id of a `HungScript` is the document's id already.
                if work.kind != WorkKind::HungScript {
                    work.id = format!("{} {}", document.id(), work.id);
                }
            }
            pending.append(report);
        }
        let reported = page.in_browser().flush_request_events();
        match tokio::time::timeout(ANSWER_TIME, reported).await {
            Ok(outcome) => outcome?,
            Err(_) => {
                let what = "the browser's report of the page's requests";
                pending.work.push(Work::new("request reports", WorkKind::HungScript, what));
            }
        }
    }
    workers::reset_age_of_active_registrations(page, &mut pending.work);
    if page.tracker().workers_being_asked > 0 {
        let what = "the browser's report of a worker that has not started";
        pending.work.push(Work::new("worker reports", WorkKind::Code, what));
    }
    pending.work.extend(pending_navigations(page));
    pending.append(pending_requests(page));
    pending.work.extend(page.tracker().settling.pending_exposed_calls());
    // A job is a worker's start or a message to a worker. No job is declared over while code is
    // loading, since a worker whose script has not arrived looks idle but has not begun its job.
    let is_code_loading = pending
        .work
        .iter()
        .any(|work| matches!(work.kind, WorkKind::Code | WorkKind::StartupScript));
    let has_job_ended =
        !is_code_loading && workers::finish_jobs(page, worker_jobs, query.timeout).await?;
    // Something may have loaded since the frames answered, and may start more work.
    let has_loaded_since = page.tracker().settling.expects_frame();
    // A main document that has arrived during this check has not been asked for its work.
    let was_main_document_asked =
        !was_leaving && main_document_before.is_some() && main_document() == main_document_before;
    if has_job_ended || has_loaded_since || !(was_main_document_asked || page.is_leaving()) {
        pending.work.push(reaction());
    }
    Ok(pending)
}

/// Asks one document for its pending work. If this is the main frame's document, and the target is
/// in it and has a `capture_slot`, the same call stores a description of the element in that slot.
/// Later runs of the test can recognise the element by that description.
async fn work_of_document(
    page: &BrowserPage,
    document: &ScriptContext,
    options: ReportOptions,
    target: Option<&Target>,
) -> Attempt<PendingWork> {
    let captured_target = target.filter(|target| {
        document.frame == page.id()
            && target.selector.segments().len() == 1
            && target.capture_slot.is_some()
    });
    let element = captured_target.map(|target| target.query(0));
    let mut call = settle::report_work(document, options, element.as_ref());
    let Ok(report) = tokio::time::timeout(ANSWER_TIME, &mut call).await else {
        page.tracker().settling.keep_overdue_report(document, call);
        let what = "a script that keeps the page from answering";
        return Ok(PendingWork::of(Work::new(document.id(), WorkKind::HungScript, what)));
    };
    let has_crashed = matches!(report, Err(CallError::Protocol(ProtocolError::Crashed)));
    let (mut pending, capture) = match report.map_err(Obstacle::from) {
        Ok(report) => report,
        Err(Obstacle::Pending(_)) => return Ok(PendingWork::of(reaction())),
        // A frame that has crashed does no more work, and nor does a page that is gone.
        Err(Obstacle::Fatal(ErrorKind::Browser, _))
            if has_crashed || page.check_alive().is_err() =>
        {
            return Ok(PendingWork::default());
        }
        // A frame whose work is unknown must not be treated as idle.
        Err(obstacle) => return Err(obstacle),
    };
    if let Some(slot) = captured_target.and_then(|target| target.capture_slot.as_ref()) {
        slot.set(capture);
    }
    pending.work.retain(|work| is_relevant(page, work));
    Ok(pending)
}

/// Returns false for reported work that `settle.ignore` lists. The start of a script is an
/// exception: it counts if, and only if, the script's file has just arrived.
fn is_relevant(page: &BrowserPage, work: &Work) -> bool {
    let is_ignored = |url: &String| page.settings().settle.ignores(url);
    if work.channel_urls.as_ref().is_some_and(|urls| urls.iter().all(is_ignored)) {
        return false;
    }
    match &work.url {
        // A script element that was never fetched, such as one from `innerHTML`, never runs.
        Some(url) if work.kind == WorkKind::ScriptStart => {
            page.tracker().requests.has_just_delivered_script(url)
        }
        Some(url) => !is_ignored(url),
        None => true,
    }
}

/// Returns the requests that the browser reports. A script counts as part of the app's start only
/// if it is from the page's own origin. A script from elsewhere, such as analytics, may never
/// arrive, and a test may hold one in a route to see the page without it.
fn pending_requests(page: &BrowserPage) -> PendingWork {
    let mut pending = page.tracker().requests.pending_work();
    for work in pending.work.iter_mut().filter(|work| work.kind == WorkKind::StartupScript) {
        let url = work.url.as_deref().unwrap_or_default();
        if origin_of(url) != origin_of(&page.last_url())
            || Scope::Page(page.clone()).has_route_for(url)
        {
            work.kind = WorkKind::Code;
        }
    }
    pending
}

fn pending_navigations(page: &BrowserPage) -> Vec<Work> {
    let tracker = page.tracker();
    let mut pending = Vec::new();
    for (frame, navigation) in tracker.frames.navigations() {
        let is_main = frame == page.id();
        if is_main || !page.settings().settle.ignores(&navigation.url) {
            let what = format!("the navigation to {}", navigation.url);
            let kind = if is_main { WorkKind::Navigation } else { WorkKind::Request };
            pending.push(Work {
                cause: Cause::of_input(navigation.input, tracker.inputs.last_begun()),
                url: (!is_main).then(|| navigation.url.clone()),
                duration: navigation.since.elapsed(),
                ..Work::new(format!("{frame} {} {what}", navigation.input), kind, what)
            });
        }
    }
    pending
}
