//! The calls into Mendwright's scripts in the page that ask a document whether it has settled, that
//! is, whether it has no pending work left, such as requests, timers or animations.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{LocatorQuery, PendingCall, ScriptContext, Work};
use crate::dom::ElementCapture;

/// A report of pending work.
#[derive(Default, Deserialize)]
pub(crate) struct PendingWork {
    pub work: Vec<Work>,
    /// The signatures (see [`Work::signature`]) of the work that has ended since the last report. A
    /// signature is a text that is the same for similar work, such as requests to one path.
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
    /// Count the time until the next animation frame as work once after each mouse or keyboard
    /// input, even without `awaits_frame`. The input's effects may only appear with that frame.
    pub awaits_frame_after_input: bool,
    /// Also look for toasts, and for elements such as spinners that show that the page is busy.
    pub reads_busy_signs: bool,
}

/// The document's pending work, and a description of an element if the call asked for one and the
/// element could be described.
pub(crate) type WorkReport = (PendingWork, Option<ElementCapture>);

/// Returns the document's pending work. With `element`, the call also describes that element, so
/// that later runs of the test can recognise it. There is no description if the locator does not
/// lead to exactly one element, or if rendering or a request is still pending.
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

/// Describes the element in which the DOM last changed. Returns `None` if the DOM has not changed
/// for the time `within`.
pub(crate) fn recent_change(
    context: &ScriptContext,
    within: Duration,
) -> PendingCall<Option<String>> {
    context.call("recentChange", json!(within.as_millis()))
}

/// Returns whether a one-off timer of any length is due before the time `within` has passed.
pub(crate) fn has_timer_within(context: &ScriptContext, within: Duration) -> PendingCall<bool> {
    context.call("hasTimerWithin", json!(within.as_millis()))
}

/// Makes the document stop counting its wait for a worker, which has the id `work_id`, as pending
/// work. This is called when the worker has nothing left to do for the document's message.
pub(crate) fn finish_worker_job(context: &ScriptContext, work_id: &str) {
    drop(context.send("finishWorkerJobs", json!([work_id])));
}

/// Waits for the document's next animation frame.
pub(crate) fn next_frame(context: &ScriptContext) -> PendingCall<()> {
    context.call("nextFrame", Value::Null)
}

/// Tells a document that the test writes the response for `url` piece by piece. Steps then wait for
/// the effects of each piece, even if the pieces look like a server's heartbeat.
pub(crate) fn note_mocked_stream(context: &ScriptContext, url: &str) {
    drop(context.send("noteMockedStream", url.into()));
}
