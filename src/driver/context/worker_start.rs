//! Reports a worker whose script was loaded but could not be run, as with a syntax error.
//!
//! Firefox logs nothing for such a worker, and Chromium nothing if the mistake is in an imported
//! module. The page gets the same `error` event as for a script that cannot be loaded, which is no
//! page error. So the requests have to show which of the two has happened.

use crate::driver::BrowserPage;
use crate::driver::network::exchange::NetworkRequest;
use crate::protocol::{ConsoleEvent, ConsoleSource, StackFrame};

/// Returns the exception to report for a worker that has not started, or `None` if its script was
/// not loaded. `url` is that script, and `frame` is the frame that has created the worker.
pub(in crate::driver) fn exception_for(
    page: &BrowserPage,
    frame: Option<&str>,
    url: &str,
) -> Option<ConsoleEvent> {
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
