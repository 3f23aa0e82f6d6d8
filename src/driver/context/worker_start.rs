//! Reports a worker whose script was loaded but could not be run, as with a syntax error.
//!
//! Firefox logs nothing for such a worker, and Chromium nothing if the mistake is in an imported
//! module. The page gets the same `error` event as for a script that cannot be loaded, which is no
//! page error. So the requests have to show which of the two has happened.

use std::sync::Arc;
use std::time::Duration;

use crate::driver::BrowserPage;
use crate::driver::network::exchange::NetworkRequest;
use crate::protocol::{ConsoleEvent, ConsoleSource, StackFrame};
use crate::sync::join_all;
use crate::web::origin_of;

/// A worker that has not started answers or ends at once. This limit is for another worker with the
/// same script, which may be in the middle of a long computation.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// Returns a future that ends when the workers with this script have reported all the requests that
/// they have made so far.
///
/// Chromium's reports from a page can overtake those from its workers. So when the page's `error`
/// event arrives, the request for a missing import may not be known yet. The reports of one worker
/// are in order, so they have all arrived when that worker has answered a call or has ended.
pub(in crate::driver) fn await_request_reports(
    page: &BrowserPage,
    script_url: &str,
) -> impl Future<Output = ()> + use<> {
    let mut workers = page.context().history().workers.clone();
    workers.retain(|worker| without_fragment(&worker.url) == without_fragment(script_url));
    let answers = join_all(workers.iter().map(|worker| worker.realm.evaluate("0")));
    async move { drop(tokio::time::timeout(ANSWER_TIME, answers).await) }
}

fn without_fragment(url: &str) -> &str {
    url.split('#').next().unwrap_or_default()
}

/// Returns the exceptions for the page's workers that have not started. A worker is kept for a
/// later call while a request that may be for its script or an import has no response.
pub(in crate::driver) fn take_exceptions(page: &BrowserPage) -> Vec<ConsoleEvent> {
    let workers = std::mem::take(&mut page.tracker().unstarted_workers);
    let mut exceptions = Vec::new();
    for (frame, url) in workers {
        let requests = script_requests_since(page, &url);
        if requests.iter().any(|it| it.received.get().is_none() && !it.has_ended()) {
            page.tracker().unstarted_workers.push((frame, url));
        } else if was_loaded(&url, &requests) {
            exceptions.push(exception_for(page, frame, url));
        }
    }
    exceptions
}

/// Returns the latest request for the worker's script, and all later requests for scripts from the
/// same origin, which may be for modules that the worker imports. The list is empty for a `blob:`
/// or `data:` URL, and for a shared worker in Firefox.
fn script_requests_since(page: &BrowserPage, script_url: &str) -> Vec<Arc<NetworkRequest>> {
    let script_url = without_fragment(script_url);
    let origin = origin_of(script_url);
    let mut requests = Vec::new();
    for request in page.context().history().requests.kept(None).rev() {
        let is_for_worker = request.sent.url == script_url;
        let may_be_import =
            request.sent.resource_type == "script" && origin_of(&request.sent.url) == origin;
        if is_for_worker || may_be_import {
            requests.push(Arc::clone(request));
        }
        if is_for_worker {
            return requests;
        }
    }
    Vec::new()
}

/// Returns the exception to report for a worker that has not started. `url` is the worker's script,
/// and `frame` is the frame that has created the worker.
fn exception_for(page: &BrowserPage, frame: Option<String>, url: String) -> ConsoleEvent {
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
