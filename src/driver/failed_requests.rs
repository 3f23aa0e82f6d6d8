//! Notes which failed requests the test itself has caused, by aborting them, going offline or
//! leaving the page. An error that a page throws for such a request is no fault of the app's.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Group;
use super::tab::Tracker;
use super::world::text_at;
use crate::protocol::cdp::Session;

/// A rejection that comes within this time of a failed request may be the result of it.
const AFTER_FAILED_REQUEST: Duration = Duration::from_secs(1);

/// How the messages of the browser and of webpack begin when a request has got no answer.
const NO_ANSWER_ERRORS: [&str; 5] = [
    "ChunkLoadError",
    "NetworkError",
    "ProgressEvent",
    "TypeError: Failed to fetch",
    "TypeError: network error",
];
/// The endings of axios's messages for such a request. Their beginnings depend on the build.
const NO_ANSWER_ENDINGS: [&str; 2] = [": Network Error", ": Request aborted"];

/// When and why the requests of a context have last failed.
#[derive(Default)]
pub(super) struct FailedRequests {
    /// The browser's ids of the requests that the test has aborted, until they are reported failed.
    aborted_by_test: HashSet<String>,
    /// When the test last made a request fail, for each of the browser's types such as `Image`.
    cut_off_at: HashMap<String, Instant>,
    /// When a request of a script last failed for any other reason.
    failed_at: Option<Instant>,
}

/// Whether a failed request of this type can be the cause of an error that says `what`.
fn may_cause(request_type: &str, what: &str) -> bool {
    match request_type {
        "Fetch" | "XHR" | "Script" => true,
        "Font" => what.starts_with("NetworkError"),
        "Stylesheet" => what.starts_with("ChunkLoadError"),
        _ => false,
    }
}

impl Tracker {
    /// Whether an error says that a request got no answer, and the test is why: it has aborted the
    /// request, cut the network off or left the page. That is a rejection, or with an `await` at
    /// the top of a module, an exception.
    pub(super) fn has_test_caused_error(
        &self,
        session: &Session,
        details: &Value,
        what: &str,
    ) -> bool {
        let is_recent =
            |at: Option<Instant>| at.is_some_and(|at| at.elapsed() < AFTER_FAILED_REQUEST);
        let is_leaving = {
            let frames = &self.state().frames;
            let context = details["executionContextId"].as_i64().unwrap_or_default();
            let own = frames.frame_of_context(session, context);
            frames.navigations().any(|(frame, _)| frame == self.id || Some(frame) == own)
        };
        let requests = &self.group.state().failed_requests;
        let says_no_answer = NO_ANSWER_ERRORS.iter().any(|start| what.starts_with(start))
            || NO_ANSWER_ENDINGS.iter().any(|end| what.ends_with(end));
        let was_cut_off = requests
            .cut_off_at
            .iter()
            .any(|(kind, at)| may_cause(kind, what) && is_recent(Some(*at)));
        let is_from_leaving = is_leaving && (says_no_answer || what.starts_with("AbortError"));
        (is_from_leaving || (says_no_answer && was_cut_off)) && !is_recent(requests.failed_at)
    }

    /// Takes the event `Log.entryAdded`. The browser reports no request for a `fetch` that it
    /// refuses to send, and only logs the refusal.
    pub(super) fn note_refused_fetch(&self, params: &Value) {
        if text_at(params, "/entry/text").starts_with("Fetch API cannot load") {
            self.group.state().failed_requests.failed_at = Some(Instant::now());
        }
    }

    /// Takes the event `Network.loadingFailed`.
    pub(super) fn note_failed_request(&self, params: &Value) {
        let has_allow_list = self.group.settings.profile.allowed_hosts.is_some();
        let is_leaving = self.state().frames.navigations().next().is_some();
        let state = &mut *self.group.state();
        let was_aborted =
            state.failed_requests.aborted_by_test.remove(&text_at(params, "/requestId"));
        let is_cut_off = match params["errorText"].as_str().unwrap_or_default() {
            "net::ERR_INTERNET_DISCONNECTED" => true,
            "net::ERR_PROXY_CONNECTION_FAILED" => has_allow_list,
            _ => was_aborted || state.offline,
        };
        let has_failed = match params["type"].as_str() {
            Some("Fetch" | "XHR") => params["canceled"] != true,
            // The browser reports a script with a status such as 404 as cancelled.
            Some("Script") => true,
            _ => false,
        };
        if is_cut_off {
            state.failed_requests.cut_off_at.insert(text_at(params, "/type"), Instant::now());
        } else if has_failed && !(is_leaving && params["canceled"] == true) {
            state.failed_requests.failed_at = Some(Instant::now());
        }
    }
}

impl Group {
    /// The test is about to fail the request that has this id in the `Network` domain.
    pub(super) fn note_abort_by_test(&self, request: String) {
        self.state().failed_requests.aborted_by_test.insert(request);
    }
}
