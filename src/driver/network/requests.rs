//! Follows a page's open requests from the browser's events, to report them as pending work and to
//! list failed requests in error messages. Pending work is what a step (one awaited call of a test,
//! such as a click or an assertion) may wait for.
//!
//! The page's own `fetch` and XHR calls are not pending work here, unless a document (not a worker)
//! loads WebAssembly with them. Mendwright's scripts in the page follow those calls, since only the
//! scripts know what caused a call and when its response has been used. This file covers the rest:
//! scripts, styles, images, fonts, WebAssembly and the requests of workers.
//!
//! An input is one click, fill, key press or the like that the test sends. A page's inputs are
//! numbered from 1.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use crate::config::SettleSettings;
use crate::driver::page::frames::Frames;
use crate::injected::calls::settle::PendingWork;
use crate::injected::calls::{Cause, Work, WorkKind};
use crate::protocol::{RequestChange, RequestStart};
use crate::web::without_fragment;

const FAILURES_KEPT: usize = 200;

/// After this many waited-for requests for one URL (without its query) have ended with no input or
/// navigation in between, further requests for that URL count as polling. They are not waited for,
/// unless they load WebAssembly.
const POLL_ROUNDS: u32 = 3;

/// A script that has arrived runs within this time, or never will.
const SCRIPT_START: Duration = Duration::from_secs(2);

/// The requests of a page, or of a context's shared workers, that have not ended.
#[derive(Default)]
pub(in crate::driver) struct OpenRequests {
    open: HashMap<String, OpenRequest>,
    /// The latest requests that failed or got an error status. Requests for the favicon are left
    /// out, and being cancelled does not count as failing.
    failed: VecDeque<RequestSummary>,
    /// For each URL (without its query), how many requests that were waited for have ended since
    /// the last input or navigation.
    rounds: HashMap<String, u32>,
    /// When each recently loaded script arrived, by URL.
    scripts_arrived: HashMap<String, Instant>,
    /// The signatures (see `OpenRequest::signature`) of the waited-for requests that have ended
    /// since `pending_work` was last called.
    ended: HashSet<String>,
    /// For each URL of a script, how many workers the page has terminated before they began to run.
    /// Chromium reports no end for the request for such a worker's script.
    terminated_workers: HashMap<String, usize>,
    /// When a request last began or ended.
    active_at: Option<Instant>,
    /// The number of the last input that the main frame's document has had, or 0 if it has had
    /// none.
    input_in_document: u64,
}

/// The facts about a request that messages show.
#[derive(Clone, Debug)]
pub(crate) struct RequestSummary {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    pub error: Option<String>,
}

struct OpenRequest {
    summary: RequestSummary,
    /// The resource type, such as `script` or `image`.
    kind: String,
    is_favicon: bool,
    frame: String,
    /// The id of the document that sent the request. Empty for a worker's request.
    document: String,
    since: Instant,
    /// The number of the last input before the request, or 0 if there was none in the document.
    input: u64,
    is_waited_for: bool,
    /// Whether a document is loading WebAssembly with this request. The page's controls may not
    /// work before that has loaded.
    is_wasm: bool,
}

impl OpenRequest {
    fn url_without_query(&self) -> String {
        self.summary.url.split('?').next().unwrap_or_default().to_owned()
    }

    /// Returns a text that is the same each time the app repeats this request, so that a request
    /// that never ends, such as a long poll, can be recognised again. Of the requests that are
    /// waited for here, only a worker's `fetch` or XHR can be a long poll. Returns `None` for any
    /// other request, and also for one that follows an input or by which a document loads
    /// WebAssembly. Call this only for a request that is waited for.
    fn signature(&self) -> Option<String> {
        let is_own_of_worker = self.input == 0 && matches!(self.kind.as_str(), "fetch" | "xhr");
        (is_own_of_worker && !self.is_wasm)
            .then(|| format!("worker {} {}", self.summary.method, self.url_without_query()))
    }

    /// Returns whether this request is for the script of a starting worker: one that a frame has
    /// asked for, and that Chromium creates only when the script has arrived.
    fn is_for_starting_worker(&self) -> bool {
        self.kind == "script"
            && self.document.is_empty()
            && !self.frame.is_empty()
            && self.summary.status.is_none()
    }

    fn is_code(&self) -> bool {
        matches!(self.kind.as_str(), "script" | "stylesheet")
    }

    /// Returns whether a document is loading this script by itself, before any input. A URL such as
    /// `/poll?callback=show` does not count, since it is a request for data that may be a long
    /// poll.
    fn is_startup_script(&self) -> bool {
        let is_file = self.summary.url.split_once('?').is_none_or(|(path, _)| {
            let extension = path.rsplit('.').next().unwrap_or_default();
            ["js", "mjs", "jsx", "ts", "tsx", "vue", "svelte"].contains(&extension)
        });
        self.kind == "script" && is_file && self.input == 0 && !self.document.is_empty()
    }

    /// Returns true for a name such as `app.wasm`, and also for `app.wasm.br`, which the page
    /// unpacks itself.
    fn is_named_wasm(&self) -> bool {
        self.url_without_query()
            .rsplit('/')
            .next()
            .is_some_and(|name| name.split('.').skip(1).any(|extension| extension == "wasm"))
    }

    /// The type `other` is that of `<link rel=preload as=fetch>`. The page's `fetch` of a preloaded
    /// file makes no request of its own.
    fn may_be_wasm(&self, settle: &SettleSettings) -> bool {
        !self.document.is_empty()
            && matches!(self.kind.as_str(), "fetch" | "xhr" | "script" | "other")
            && !settle.ignores(&self.summary.url)
    }
}

fn is_xml(mime_type: &str) -> bool {
    mime_type.ends_with("xml") || mime_type.ends_with("xsl")
}

impl OpenRequests {
    /// Attributes later requests to the input with this number.
    pub fn input_began(&mut self, input: u64) {
        self.input_in_document = input;
        self.rounds.clear();
    }

    /// Attributes later requests to the page itself, and not to an input.
    pub fn document_replaced(&mut self) {
        self.input_began(0);
    }

    /// Applies a change of the request with this id. Returns true if the change has ended a request
    /// that was being waited for, since the page is then likely to act on the result.
    pub fn apply_change(
        &mut self,
        id: &str,
        change: &RequestChange,
        settle: &SettleSettings,
    ) -> bool {
        match change {
            RequestChange::Began(start) => self.begin(id, start, settle),
            RequestChange::Responded { head, mime_type } => {
                return self.record_response(id, head.status, mime_type, settle);
            }
            RequestChange::Finished(_) => return self.finish(id),
            RequestChange::Failed(failure) => {
                if let Some(request) = self.open.get(id).filter(|_| !failure.is_cancelled) {
                    let error = Some(failure.error.name.clone());
                    // A request with an error status was added to the failures when its response
                    // came.
                    if !request.is_favicon && request.summary.status.is_none_or(|s| s < 400) {
                        self.record_failure(RequestSummary { error, ..request.summary.clone() });
                    }
                }
                return self.finish(id);
            }
            RequestChange::Abandoned => drop(self.open.remove(id)),
            RequestChange::SentHeaders(_)
            | RequestChange::ReceivedHeaders(_)
            | RequestChange::BodyReceived(_) => {}
        }
        false
    }

    fn begin(&mut self, id: &str, start: &RequestStart, settle: &SettleSettings) {
        let (method, url) = (start.sent.method.clone(), start.sent.url.clone());
        if url.starts_with("data:") {
            return;
        }
        let mut request = OpenRequest {
            summary: RequestSummary { method, url, status: None, error: None },
            kind: start.sent.resource_type.clone(),
            is_favicon: start.sent.is_favicon(),
            frame: start.frame.clone(),
            document: start.document.clone(),
            since: Instant::now(),
            input: self.input_in_document,
            is_waited_for: false,
            is_wasm: false,
        };
        let is_in_worker = request.document.is_empty();
        request.is_wasm = request.may_be_wasm(settle) && request.is_named_wasm();
        let is_followed_here = match request.kind.as_str() {
            "script" | "stylesheet" | "image" | "font" => true,
            "fetch" | "xhr" => is_in_worker,
            _ => false,
        };
        let is_poll =
            self.rounds.get(&request.url_without_query()).is_some_and(|n| *n >= POLL_ROUNDS);
        request.is_waited_for = request.is_wasm
            || (is_followed_here && !is_poll && !settle.ignores(&request.summary.url));
        self.active_at = Some(request.since);
        self.open.insert(id.to_owned(), request);
    }

    fn record_response(
        &mut self,
        id: &str,
        status: u16,
        mime_type: &str,
        settle: &SettleSettings,
    ) -> bool {
        let Some(request) = self.open.get_mut(id) else { return false };
        request.summary.status = Some(status);
        request.is_wasm = request.may_be_wasm(settle)
            && status == 200
            && (request.is_wasm || mime_type == "application/wasm");
        request.is_waited_for |= request.is_wasm;
        // The browser reports no end for a stream, or for a response whose body a worker does not
        // read. So a multipart stream, and a `fetch` or XHR other than a document's load of
        // WebAssembly, count as finished as soon as their response begins.
        let is_endless = (matches!(request.kind.as_str(), "fetch" | "xhr") && !request.is_wasm)
            || mime_type == "multipart/x-mixed-replace"
            // An XSL style sheet counts as finished too, since it replaces the document that would
            // have reported its end.
            || (request.kind == "stylesheet" && is_xml(mime_type));
        let failed = request.summary.status.is_some_and(|s| s >= 400) && !request.is_favicon;
        if let Some(failure) = failed.then(|| request.summary.clone()) {
            self.record_failure(failure);
        }
        is_endless && self.finish(id)
    }

    /// Removes a request. Returns true if the request was being waited for.
    fn finish(&mut self, id: &str) -> bool {
        self.active_at = Some(Instant::now());
        let Some(request) = self.open.remove(id).filter(|request| request.is_waited_for) else {
            return false;
        };
        *self.rounds.entry(request.url_without_query()).or_default() += 1;
        self.ended.extend(request.signature());
        if request.kind == "script" {
            self.scripts_arrived.retain(|_, at| at.elapsed() < SCRIPT_START);
            self.scripts_arrived.insert(request.summary.url, Instant::now());
        }
        true
    }

    fn record_failure(&mut self, failure: RequestSummary) {
        if self.failed.len() == FAILURES_KEPT {
            self.failed.pop_front();
        }
        self.failed.push_back(failure);
    }

    /// Drops the requests of documents that have gone, for which the browser reports no end.
    pub fn forget_replaced_documents(&mut self, frames: &Frames) {
        self.open.retain(|_, request| {
            let is_current =
                |document: &str| document == request.document || request.kind == "document";
            request.document.is_empty()
                || frames.get(&request.frame).is_some_and(|f| is_current(&f.document))
        });
    }

    /// Drops the requests for the scripts of workers that the document of this frame was starting.
    /// That document has gone, and the browser reports no end for them.
    pub fn forget_starting_workers(&mut self, frame: &str) {
        let is_gone = |_: &String, request: &mut OpenRequest| {
            request.frame == frame && request.is_for_starting_worker()
        };
        for (_, request) in self.open.extract_if(is_gone) {
            self.terminated_workers.remove(&request.summary.url);
        }
    }

    /// Returns whether the request with this id is for the script of a starting worker, which the
    /// browser has not created yet.
    pub fn has_request_for_starting_worker(&self, id: &str) -> bool {
        self.open.get(id).is_some_and(OpenRequest::is_for_starting_worker)
    }

    /// Notes that the page has terminated a worker, which may or may not have begun to run.
    pub fn note_worker_terminated(&mut self, script_url: &str) {
        *self.terminated_workers.entry(without_fragment(script_url).to_owned()).or_default() += 1;
    }

    /// Notes the end of a worker that was running, and whose script had therefore arrived.
    pub fn note_running_worker_ended(&mut self, script_url: &str) {
        if let Some(count) = self.terminated_workers.get_mut(without_fragment(script_url)) {
            *count = count.saturating_sub(1);
        }
    }

    /// Returns whether the request is for the script of a worker that has been terminated. The page
    /// may have started another worker with the same script since. So if two such workers were
    /// terminated, for example, this is true only for the two oldest requests for that script.
    fn is_for_terminated_worker(&self, request: &OpenRequest) -> bool {
        let Some(count) = self.terminated_workers.get(&request.summary.url) else { return false };
        let is_older = |other: &&OpenRequest| {
            other.is_for_starting_worker()
                && other.summary.url == request.summary.url
                && other.since < request.since
        };
        request.is_for_starting_worker() && self.open.values().filter(is_older).count() < *count
    }

    pub fn forget_all(&mut self) {
        self.open.clear();
    }

    /// Returns when a request last began or ended.
    pub fn active_at(&self) -> Option<Instant> {
        self.active_at
    }

    /// Returns the number of the last input to the main frame's document, or 0 for none.
    pub fn input_in_document(&self) -> u64 {
        self.input_in_document
    }

    pub fn has_open_fetch_since_input(&self) -> bool {
        let is_fetch = |request: &OpenRequest| matches!(request.kind.as_str(), "fetch" | "xhr");
        self.open.values().any(|request| {
            is_fetch(request) && request.input != 0 && request.input == self.input_in_document
        })
    }

    pub fn has_just_delivered_script(&self, url: &str) -> bool {
        self.scripts_arrived.get(url).is_some_and(|at| at.elapsed() < SCRIPT_START)
    }

    /// Returns the open requests that a step may wait for, and the signatures of the requests that
    /// have ended since the last call.
    pub fn pending_work(&mut self) -> PendingWork {
        let work_of = |(id, request): (&String, &OpenRequest)| {
            let kind = match request {
                _ if request.is_wasm => WorkKind::Wasm,
                // WebAssembly that a worker loads may be the whole app or only a minor part. So it
                // is a `StartupFile` and not `Wasm`: a step waits for it, but does not fail if it
                // is still loading when that wait is over.
                _ if request.document.is_empty() && request.is_named_wasm() => {
                    WorkKind::StartupFile
                }
                _ if request.is_startup_script() => WorkKind::StartupScript,
                _ if request.is_code() => WorkKind::Code,
                _ => WorkKind::Resource,
            };
            let RequestSummary { method, url, .. } = &request.summary;
            Work {
                cause: Cause::of_input(request.input, self.input_in_document),
                url: Some(url.clone()),
                duration: request.since.elapsed(),
                signature: request.signature(),
                ..Work::new(id, kind, format!("{method} {url}"))
            }
        };
        let waited_for = self.open.iter().filter(|(_, request)| {
            request.is_waited_for && !self.is_for_terminated_worker(request)
        });
        PendingWork { work: waited_for.map(work_of).collect(), ended: self.ended.drain().collect() }
    }

    /// Returns the requests that have had no response yet, oldest first, except for the favicon.
    pub fn unanswered(&self) -> Vec<RequestSummary> {
        let mut open = Vec::new();
        for request in self.open.values() {
            if request.summary.status.is_none()
                && !request.is_favicon
                && !self.is_for_terminated_worker(request)
            {
                open.push(request);
            }
        }
        crate::sorting::sort_by_key(&mut open, |request| request.since);
        open.iter().map(|request| request.summary.clone()).collect()
    }

    pub fn failed(&self) -> Vec<RequestSummary> {
        self.failed.iter().cloned().collect()
    }
}
