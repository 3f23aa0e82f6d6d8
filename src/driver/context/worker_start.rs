//! Reports a worker whose script was loaded but could not be run, as with a syntax error.
//!
//! Firefox logs nothing for such a worker, and Chromium nothing if the mistake is in an imported
//! module. The page gets the same `error` event as for a script that cannot be loaded, which is no
//! page error. So the requests have to show which of the two has happened.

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

/// Whether the latest request for the worker's script has had neither a response nor an end.
fn is_unanswered(page: &BrowserPage, script_url: &str) -> bool {
    let script_url = script_url.split('#').next().unwrap_or_default();
    let history = page.context().history();
    let request = history.requests.kept(None).rfind(|request| request.sent.url == script_url);
    request.is_some_and(|request| request.received.get().is_none() && !request.has_ended())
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
    let script_url = script_url.split('#').next().unwrap_or_default();
    let has_failed = |request: &NetworkRequest| {
        request.error().is_some() || request.received.get().is_some_and(|head| head.status >= 400)
    };
    let mut has_later_script_failed = false;
    let history = page.context().history();
    for request in history.requests.kept(None).rev() {
        if request.sent.url == script_url {
            return !has_failed(request) && !has_later_script_failed;
        }
        has_later_script_failed |= request.sent.resource_type == "script" && has_failed(request);
    }
    // A script in a `blob:` or `data:` URL has no request, and Firefox hides a shared worker's.
    true
}
