//! Reports a worker whose script was loaded but could not be run, as with a syntax error.
//!
//! Firefox logs nothing for such a worker, and Chromium nothing if the mistake is in an imported
//! module. The page gets the same `error` event as for a script that cannot be loaded, which is no
//! page error. So the requests have to show which of the two has happened.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::BrowserPage;
use crate::driver::network::exchange::NetworkRequest;
use crate::driver::page::tracker::UnstartedWorker;
use crate::protocol::{ConsoleEvent, ConsoleSource, StackFrame};
use crate::sync::join_all;
use crate::web::{origin_of, without_fragment};

/// A worker that has not started answers or ends at once. This limit is for another worker with the
/// same script, which may be in the middle of a long computation.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// Returns a future that ends when the workers with this script have reported all the requests
/// that they have made so far, or else after `ANSWER_TIME`.
///
/// Chromium's reports from a page can overtake those from its workers. So when the page's
/// `error` event arrives, the request for a missing import may not be known yet. The reports of
/// one worker are in order, so all have arrived when it has answered a call or has ended.
pub(in crate::driver) fn requests_reported(
    page: &BrowserPage,
    worker: &UnstartedWorker,
) -> impl Future<Output = ()> + use<> {
    let mut workers = page.context().history().workers.clone();
    workers.retain(|running| without_fragment(&running.url) == without_fragment(&worker.url));
    let answers = join_all(workers.iter().map(|running| running.realm.evaluate("0")));
    async move { drop(tokio::time::timeout(ANSWER_TIME, answers).await) }
}

/// Returns the request for the worker's script. There is none for a `blob:` or `data:` URL, or for
/// a shared worker in Firefox.
fn script_request_of(page: &BrowserPage, worker: &UnstartedWorker) -> Option<Arc<NetworkRequest>> {
    let is_for_script = |request: &&Arc<NetworkRequest>| {
        request.sent.url == without_fragment(&worker.url) && request.began <= worker.reported_at
    };
    let requests =
        Vec::from_iter(page.context().history().requests.kept(None).filter(is_for_script).cloned());
    // The page's `error` listener may start the same script again. Chromium can report that request
    // before the event, but it belongs to the new worker, which the browser has not created yet.
    let open_requests = &page.tracker().requests;
    let of_earlier_worker =
        requests.iter().rfind(|it| !open_requests.has_request_for_starting_worker(&it.id));
    of_earlier_worker.or(requests.last()).cloned()
}

/// Returns the request for the worker's script, and those that may be for its imports.
fn requests_of(page: &BrowserPage, worker: &UnstartedWorker) -> Vec<Arc<NetworkRequest>> {
    let Some(script_request) = script_request_of(page, worker) else { return Vec::new() };
    let may_be_import = |request: &&Arc<NetworkRequest>| {
        request.began >= script_request.began
            && request.sent.resource_type == "script"
            && request.sent.url != script_request.sent.url
            && origin_of(&request.sent.url) == origin_of(&worker.url)
    };
    let history = page.context().history();
    let mut requests = Vec::from_iter(history.requests.kept(None).filter(may_be_import).cloned());
    // Chromium reports a worker's requests without a frame. Firefox reports them as the page's,
    // but before the page's `error` event.
    if requests.iter().any(|request| request.frame.is_empty()) {
        requests.retain(|request| request.frame.is_empty());
    } else {
        requests.retain(|request| request.began <= worker.reported_at);
    }
    requests.push(script_request);
    requests
}

/// Returns the exceptions for the page's workers that have not started. A worker is kept for a
/// later call while a request that may be for its script or an import has no response.
pub(in crate::driver) fn take_exceptions(page: &BrowserPage) -> Vec<ConsoleEvent> {
    let workers = std::mem::take(&mut page.tracker().unstarted_workers);
    let mut exceptions = Vec::new();
    for worker in workers {
        let requests = requests_of(page, &worker);
        if requests.iter().any(|it| it.received.get().is_none() && !it.has_ended()) {
            page.tracker().unstarted_workers.push(worker);
        } else if was_loaded(&worker.url, &requests) {
            exceptions.push(exception_for(page, worker));
        }
    }
    exceptions
}

/// Returns the exception to report for a worker that has not started.
fn exception_for(page: &BrowserPage, worker: UnstartedWorker) -> ConsoleEvent {
    let UnstartedWorker { frame, url, .. } = worker;
    ConsoleEvent {
        source: ConsoleSource::Exception,
        level: "error".to_owned(),
        text: format!(
            "Error: the worker {url} did not start; look for a syntax error in it, or in what it \
             imports"
        ),
        thread: page.id().to_owned(),
        frame,
        stack: vec![StackFrame { url, line: 1, column: 1 }],
        is_repeated_by_browser: false,
    }
}

/// Returns whether all the `requests` for a worker's script and its imports are known to have
/// succeeded. When a worker ends at once, its requests may end without a report of their responses.
fn was_loaded(script_url: &str, requests: &[Arc<NetworkRequest>]) -> bool {
    // Pages use the URL `blob://`, which leads nowhere, to test which options a worker may have.
    script_url != "blob://"
        && requests.iter().all(|it| it.received.get().is_some_and(|head| head.status < 400))
}
