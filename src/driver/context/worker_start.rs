//! Reports a worker whose script was loaded but could not be run, as with a syntax error.
//!
//! Firefox logs nothing for such a worker, and Chromium nothing if the mistake is in an imported
//! module. The page gets the same `error` event as for a script that cannot be loaded, which is no
//! page error. So the requests have to show which of the two has happened.

use std::sync::Arc;

use crate::driver::BrowserPage;
use crate::driver::network::exchange::NetworkRequest;
use crate::protocol::{ConsoleEvent, ConsoleSource, StackFrame};

/// Returns the exceptions for the page's workers that have not started. The page's `error` event
/// can be reported before the response to the worker's script is. Such a worker is kept for a later
/// call, since it is not known yet whether its script was loaded.
pub(in crate::driver) fn take_exceptions(page: &BrowserPage) -> Vec<ConsoleEvent> {
    let workers = std::mem::take(&mut page.tracker().unstarted_workers);
    let (undecided, decided): (Vec<_>, Vec<_>) =
        workers.into_iter().partition(|(_, url)| is_unanswered(page, url));
    page.tracker().unstarted_workers.extend(undecided);
    decided.iter().filter_map(|(frame, url)| exception_for(page, frame.as_deref(), url)).collect()
}

/// Whether a request for the worker's script, or a later one that may be for a module which it
/// imports, has had neither a response nor an end.
fn is_unanswered(page: &BrowserPage, script_url: &str) -> bool {
    let requests = script_requests_since(page, script_url);
    requests.iter().any(|request| request.received.get().is_none() && !request.has_ended())
}

/// Returns the latest request for the worker's script, and all later requests for scripts. The list
/// is empty for a `blob:` or `data:` URL, and for a shared worker in Firefox.
fn script_requests_since(page: &BrowserPage, script_url: &str) -> Vec<Arc<NetworkRequest>> {
    let script_url = script_url.split('#').next().unwrap_or_default();
    let mut requests = Vec::new();
    for request in page.context().history().requests.kept(None).rev() {
        let is_for_worker = request.sent.url == script_url;
        if is_for_worker || request.sent.resource_type == "script" {
            requests.push(Arc::clone(request));
        }
        if is_for_worker {
            return requests;
        }
    }
    Vec::new()
}

/// Returns the exception to report for a worker that has not started, or `None` if its script was
/// not loaded. `url` is that script, and `frame` is the frame that has created the worker.
fn exception_for(page: &BrowserPage, frame: Option<&str>, url: &str) -> Option<ConsoleEvent> {
    was_loaded(page, url).then(|| ConsoleEvent {
        source: ConsoleSource::Exception,
        level: "error".to_owned(),
        text: format!(
            "Error: the worker {url} did not start; look for a syntax error in it, or in what it \
             imports"
        ),
        thread: page.id().to_owned(),
        frame: frame.map(str::to_owned),
        stack: vec![StackFrame { url: url.to_owned(), line: 1, column: 1 }],
        is_repeated_by_browser: false,
    })
}

/// Returns false if the latest request for the worker's script has failed, or any later request for
/// a script, which may be for a module that the worker imports.
fn was_loaded(page: &BrowserPage, script_url: &str) -> bool {
    // Pages use the URL `blob://`, which leads nowhere, to test which options a worker may have.
    if script_url == "blob://" {
        return false;
    }
    // When a worker ends at once, its requests may end without a report of their responses.
    let has_succeeded = |request: &Arc<NetworkRequest>| {
        request.received.get().is_some_and(|head| head.status < 400)
    };
    script_requests_since(page, script_url).iter().all(has_succeeded)
}
