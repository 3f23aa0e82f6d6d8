//! Tells whether a page's error comes from a request that the test itself has made fail, by
//! aborting it, going offline, leaving the page, or blocking its host with the setting
//! `allowed_hosts`. Such an error is not a bug in the app, and does not fail the test.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::protocol::{NetworkErrorKind, RequestFailure};

/// An error that comes within this time of a failed request may be the result of that failure.
const AFTER_FAILED_REQUEST: Duration = Duration::from_secs(1);

/// The beginnings of the error messages of Chromium, Firefox and webpack for a request that got no
/// response.
const NO_RESPONSE_BEGINNINGS: [&str; 7] = [
    "ChunkLoadError",
    "NetworkError",
    "ProgressEvent",
    "TypeError: Failed to fetch",
    "TypeError: NetworkError when attempting to fetch",
    "TypeError: error loading dynamically imported module",
    "TypeError: network error",
];
/// The endings of axios's error messages for a request that got no response. They are recognised by
/// their endings, because their beginnings depend on how the app is built.
const NO_RESPONSE_ENDINGS: [&str; 2] = [": Network Error", ": Request aborted"];

/// The state of the page and its context at the moment when a request failed.
pub(in crate::driver) struct FailureCircumstances {
    /// Whether any frame of the page is navigating.
    pub is_navigating: bool,
    pub is_offline: bool,
    /// Whether the setting `allowed_hosts` is in force. A request to any other host then fails with
    /// a proxy error.
    pub has_allowed_hosts: bool,
}

/// When and why the requests of a browser context have last failed.
#[derive(Default)]
pub(in crate::driver) struct FailedRequests {
    /// The browser's ids of the requests that the test has aborted, until the browser reports their
    /// failure.
    aborted_by_test: HashSet<String>,
    /// When the test last made a request fail, for each resource type, such as `image`.
    failed_by_test_at: HashMap<String, Instant>,
    /// When a `fetch`, an XHR or a script last failed for any other reason.
    failed_otherwise_at: Option<Instant>,
    /// Whether the test has ever taken the context offline. If not, a request that fails because
    /// this machine is offline is not the test's doing.
    has_gone_offline: bool,
}

impl FailedRequests {
    pub fn note_offline(&mut self, is_offline: bool) {
        self.has_gone_offline |= is_offline;
    }

    /// Records that the test is about to fail the request that has this id.
    pub fn expect_abort(&mut self, request_id: String) {
        self.aborted_by_test.insert(request_id);
    }

    /// Stores the time at which the request with this id has failed, as caused either
    /// by the test or by something else. Of the latter, only a `fetch`, an XHR or a script counts.
    /// A cancelled `fetch` or XHR does not count, nor does a script that is cancelled while the
    /// page is navigating.
    pub fn apply_failure(
        &mut self,
        id: &str,
        failure: &RequestFailure,
        circumstances: FailureCircumstances,
    ) {
        let was_aborted = self.aborted_by_test.remove(id);
        let is_outside_allowed_hosts =
            failure.error.kind == NetworkErrorKind::Proxy && circumstances.has_allowed_hosts;
        // The report of a failure can come after the test has gone online again.
        let was_offline = failure.error.kind == NetworkErrorKind::Offline && self.has_gone_offline;
        let is_caused_by_test =
            was_aborted || is_outside_allowed_hosts || circumstances.is_offline || was_offline;
        let is_cancelled = failure.is_cancelled;
        let has_failed = match failure.resource_type.as_str() {
            "fetch" | "xhr" => !is_cancelled,
            // A script counts even if it is cancelled, since that is how the browser reports a
            // script with a status such as 404.
            "script" => true,
            _ => false,
        };
        if is_caused_by_test {
            self.failed_by_test_at.insert(failure.resource_type.clone(), Instant::now());
        } else if has_failed && !(circumstances.is_navigating && is_cancelled) {
            self.failed_otherwise_at = Some(Instant::now());
        }
    }

    /// Notes that the browser has refused to send a `fetch`. That counts as a failure which the
    /// test has not caused.
    pub fn note_refused_fetch(&mut self) {
        self.failed_otherwise_at = Some(Instant::now());
    }

    /// Returns true if the message `error` says that a request got no response, and only the test
    /// can be the reason. `is_document_leaving` says that the document which threw the error is
    /// navigating away, in which case an `AbortError` counts too.
    ///
    /// `error` may come from an unhandled rejection, as is usual, or from an uncaught exception, as
    /// when a module awaits the request at its top level.
    pub fn has_test_caused(&self, error: &str, is_document_leaving: bool) -> bool {
        let is_recent = |at: &Instant| at.elapsed() < AFTER_FAILED_REQUEST;
        let says_no_response = NO_RESPONSE_BEGINNINGS.iter().any(|start| error.starts_with(start))
            || NO_RESPONSE_ENDINGS.iter().any(|end| error.ends_with(end));
        let has_test_failed_request =
            self.failed_by_test_at.iter().any(|(kind, at)| may_cause(kind, error) && is_recent(at));
        let is_from_leaving =
            is_document_leaving && (says_no_response || error.starts_with("AbortError"));
        let has_other_cause = self.failed_otherwise_at.as_ref().is_some_and(is_recent);
        (is_from_leaving || (says_no_response && has_test_failed_request)) && !has_other_cause
    }
}

/// Returns whether a failed request of this resource type can be the cause of the message `error`.
fn may_cause(request_type: &str, error: &str) -> bool {
    match request_type {
        "fetch" | "xhr" | "script" => true,
        // A `fetch` of a file that `<link rel=preload>` has asked for fails with that request.
        "other" => error.starts_with("TypeError"),
        "font" => error.starts_with("NetworkError"),
        "stylesheet" => error.starts_with("ChunkLoadError"),
        _ => false,
    }
}
