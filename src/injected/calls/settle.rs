//! The calls into Mendwright's scripts in the page that ask a document whether it has settled, that
//! is, whether it still has pending work such as requests, timers or animations.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{LocatorQuery, PendingCall, ScriptContext, Work};
use crate::dom::ElementCapture;

/// A report of pending work.
#[derive(Default, Deserialize)]
pub(crate) struct PendingWork {
    pub work: Vec<Work>,
    /// The signatures (see [`Work::signature`]) of the work that has ended since the last report.
    pub ended: Vec<String>,
}

impl PendingWork {
    /// Returns a report with a single piece of work.
    pub fn of(work: Work) -> Self {
        Self { work: vec![work], ended: Vec::new() }
    }

    pub fn append(&mut self, other: Self) {
        self.work.extend(other.work);
        self.ended.extend(other.ended);
    }
}

/// The options of [`report_work`].
#[derive(Clone, Copy)]
pub(crate) struct ReportOptions {
    /// Let the page's queued tasks run first, since they may start more work.
    pub runs_queued_tasks: bool,
    /// Count the time until the next animation frame as work.
    pub awaits_frame: bool,
    /// Count that time as work also if no animation frame has been drawn since the last input.
    pub awaits_frame_after_input: bool,
    /// Also look for toasts, and for elements such as spinners that show that the page is busy.
    pub reads_busy_signs: bool,
}

/// The document's pending work, and the capture of an element if the call asked for one.
pub(crate) type WorkReport = (PendingWork, Option<ElementCapture>);

/// Returns the document's pending work. With `element`, the call also captures that element for
/// recognising it in later runs, unless the element is missing or the page is still changing.
pub(crate) fn report_work(
    context: &ScriptContext,
    options: ReportOptions,
    element: Option<&LocatorQuery>,
) -> PendingCall<WorkReport> {
    let options = json!({
        "flush": options.runs_queued_tasks,
        "render": options.awaits_frame,
        "rendersAfterInput": options.awaits_frame_after_input,
        "readsSigns": options.reads_busy_signs,
        "query": element.map(LocatorQuery::to_json),
    });
    context.call("reportWorkAndCaptureElement", options)
}

/// Describes the last change to the DOM, or returns `None` if there was none within that time.
pub(crate) fn recent_change(
    context: &ScriptContext,
    within: Duration,
) -> PendingCall<Option<String>> {
    context.call("recentChange", json!(within.as_millis()))
}

/// Returns whether a one-off timer of any length may fire within that time.
pub(crate) fn has_timer_within(context: &ScriptContext, within: Duration) -> PendingCall<bool> {
    context.call("hasTimerWithin", json!(within.as_millis()))
}

/// Makes the document stop reporting the work with this id, which was waiting for a worker.
pub(crate) fn finish_worker_job(context: &ScriptContext, work_id: &str) {
    drop(context.send("finishWorkerJobs", json!([work_id])));
}

/// Waits for the document's next animation frame.
pub(crate) fn next_frame(context: &ScriptContext) -> PendingCall<()> {
    context.call("nextFrame", Value::Null)
}
