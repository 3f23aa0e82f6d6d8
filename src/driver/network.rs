//! The requests of a tab, as the browser reports them.
//!
//! The page's own `fetch` and XHR calls are followed in the page, which knows what caused them and
//! when their answers have been used. Here we follow the rest: scripts, styles, images and fonts,
//! and what workers ask for.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::frames::Frames;
use super::settle::PendingWork;
use super::world::text_at;
use super::{Cause, Work, WorkKind};
use crate::config::Settle;
use crate::protocol::cdp::Session;

const FAILURES_KEPT: usize = 200;

/// After this many answers from one address with no input in between, its requests are a poll.
const POLL_ROUNDS: u32 = 3;

/// A script that has arrived runs within this time, or never will.
const SCRIPT_START: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Network {
    open: HashMap<String, Request>,
    failed: VecDeque<RequestSummary>,
    /// Answers by address, since the last input or navigation.
    rounds: HashMap<String, u32>,
    scripts_arrived: HashMap<String, Instant>,
    /// The signatures of the requests that have ended since the last look.
    ended: HashSet<String>,
    /// When a request last began or ended.
    pub active_at: Option<Instant>,
    /// The last input that the top document has seen; 0 for none.
    input_in_document: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct RequestSummary {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    pub error: Option<String>,
}

struct Request {
    summary: RequestSummary,
    session: Session,
    kind: String,
    frame: String,
    loader: String,
    since: Instant,
    input: u64,
    is_waited_for: bool,
    /// WebAssembly for a document, which may be what makes its controls work.
    is_wasm: bool,
}

impl Request {
    fn address(&self) -> String {
        self.summary.url.split('?').next().unwrap_or_default().to_owned()
    }

    /// Only a worker's request may be a long poll, so only that can be remembered as endless.
    fn signature(&self) -> Option<String> {
        let is_own_of_worker = self.input == 0 && matches!(self.kind.as_str(), "Fetch" | "XHR");
        (is_own_of_worker && !self.is_wasm)
            .then(|| format!("worker {} {}", self.summary.method, self.address()))
    }

    fn is_code(&self) -> bool {
        matches!(self.kind.as_str(), "Script" | "Stylesheet")
    }

    /// Also `app.wasm.br` and the like, which the page unpacks itself.
    fn is_named_wasm(&self) -> bool {
        self.address()
            .rsplit('/')
            .next()
            .is_some_and(|name| name.split('.').skip(1).any(|it| it == "wasm"))
    }

    fn may_be_wasm(&self, settle: &Settle) -> bool {
        !self.loader.is_empty()
            && matches!(self.kind.as_str(), "Fetch" | "XHR" | "Script")
            && !settle.ignores(&self.summary.url)
    }

    /// The browser asks for it whether or not the page has one.
    fn is_favicon(&self) -> bool {
        self.kind == "Other" && self.summary.url.ends_with("/favicon.ico")
    }
}

fn is_xml(mime_type: &str) -> bool {
    mime_type.ends_with("xml") || mime_type.ends_with("xsl")
}

impl Network {
    pub fn input_began(&mut self, input: u64) {
        self.input_in_document = input;
        self.rounds.clear();
    }

    pub fn document_replaced(&mut self) {
        self.input_began(0);
    }

    /// Returns whether something has just arrived that the page will now act on.
    pub fn note(
        &mut self,
        session: &Session,
        method: &str,
        params: &Value,
        settle: &Settle,
    ) -> bool {
        let id = text_at(params, "/requestId");
        match method {
            "Network.requestWillBeSent" => self.begin(id, session, params, settle),
            "Network.responseReceived" => return self.answered(&id, &params["response"], settle),
            "Network.loadingFinished" => return self.finish(&id),
            "Network.loadingFailed" => {
                if let Some(request) = self.open.get(&id).filter(|_| params["canceled"] != true) {
                    let error = Some(text_at(params, "/errorText"));
                    // An error status has been noted already.
                    if !request.is_favicon() && request.summary.status.is_none_or(|s| s < 400) {
                        self.note_failure(RequestSummary { error, ..request.summary.clone() });
                    }
                }
                return self.finish(&id);
            }
            _ => {}
        }
        false
    }

    fn begin(&mut self, id: String, session: &Session, params: &Value, settle: &Settle) {
        let text = |path| text_at(params, path);
        let (method, url) = (text("/request/method"), text("/request/url"));
        if url.starts_with("data:") {
            return;
        }
        let mut request = Request {
            summary: RequestSummary { method, url, status: None, error: None },
            session: session.clone(),
            kind: text("/type"),
            frame: text("/frameId"),
            loader: text("/loaderId"),
            since: Instant::now(),
            input: self.input_in_document,
            is_waited_for: false,
            is_wasm: false,
        };
        let is_in_worker = request.loader.is_empty();
        request.is_wasm = request.may_be_wasm(settle) && request.is_named_wasm();
        let is_followed_here = match request.kind.as_str() {
            "Script" | "Stylesheet" | "Image" | "Font" => true,
            "Fetch" | "XHR" => is_in_worker,
            _ => false,
        };
        let is_poll = self.rounds.get(&request.address()).is_some_and(|n| *n >= POLL_ROUNDS);
        request.is_waited_for = request.is_wasm
            || (is_followed_here && !is_poll && !settle.ignores(&request.summary.url));
        self.active_at = Some(request.since);
        self.open.insert(id, request);
    }

    fn answered(&mut self, id: &str, response: &Value, settle: &Settle) -> bool {
        let Some(request) = self.open.get_mut(id) else { return false };
        request.summary.status = response["status"].as_u64().and_then(|s| s.try_into().ok());
        request.is_wasm = request.may_be_wasm(settle)
            && response["status"] == 200
            && (request.is_wasm || response["mimeType"] == "application/wasm");
        request.is_waited_for |= request.is_wasm;
        // Streams never finish, and nor does a worker's response whose body it does not read.
        let is_endless = (matches!(request.kind.as_str(), "Fetch" | "XHR") && !request.is_wasm)
            || response["mimeType"] == "multipart/x-mixed-replace"
            // An XSL style sheet replaces the document that would have reported its end.
            || (request.kind == "Stylesheet" && is_xml(&text_at(response, "/mimeType")));
        let failed = request.summary.status.is_some_and(|s| s >= 400) && !request.is_favicon();
        if let Some(failure) = failed.then(|| request.summary.clone()) {
            self.note_failure(failure);
        }
        is_endless && self.finish(id)
    }

    fn finish(&mut self, id: &str) -> bool {
        self.active_at = Some(Instant::now());
        let Some(request) = self.open.remove(id).filter(|request| request.is_waited_for) else {
            return false;
        };
        *self.rounds.entry(request.address()).or_default() += 1;
        self.ended.extend(request.signature());
        if request.kind == "Script" {
            self.scripts_arrived.retain(|_, at| at.elapsed() < SCRIPT_START);
            self.scripts_arrived.insert(request.summary.url, Instant::now());
        }
        true
    }

    fn note_failure(&mut self, failure: RequestSummary) {
        if self.failed.len() == FAILURES_KEPT {
            self.failed.pop_front();
        }
        self.failed.push_back(failure);
    }

    /// The browser reports no end for the requests of a document that is gone.
    pub fn keep_only_current(&mut self, frames: &Frames) {
        self.open.retain(|_, request| {
            let is_current = |loader: &str| loader == request.loader || request.kind == "Document";
            request.loader.is_empty()
                || frames.get(&request.frame).is_some_and(|f| is_current(&f.loader))
        });
    }

    pub fn forget_session(&mut self, session: &Session) {
        self.open.retain(|_, request| request.session != *session);
    }

    pub fn input_in_document(&self) -> u64 {
        self.input_in_document
    }

    pub fn has_open_fetch_since_input(&self) -> bool {
        let is_fetch = |request: &Request| matches!(request.kind.as_str(), "Fetch" | "XHR");
        self.open
            .values()
            .any(|it| is_fetch(it) && it.input != 0 && it.input == self.input_in_document)
    }

    pub fn has_just_delivered_script(&self, url: &str) -> bool {
        self.scripts_arrived.get(url).is_some_and(|at| at.elapsed() < SCRIPT_START)
    }

    pub fn pending_work(&mut self) -> PendingWork {
        let work_of = |(id, request): (&String, &Request)| {
            let kind = match request {
                _ if request.is_wasm => WorkKind::Wasm,
                // A worker may be where the app runs, though it may also be only a helper.
                _ if request.loader.is_empty() && request.is_named_wasm() => WorkKind::StartupFile,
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
        let waited_for = self.open.iter().filter(|(_, request)| request.is_waited_for);
        PendingWork { work: waited_for.map(work_of).collect(), ended: self.ended.drain().collect() }
    }

    /// Requests that have had no answer yet, oldest first.
    pub fn unanswered(&self) -> Vec<RequestSummary> {
        let mut open: Vec<_> = self.open.values().collect();
        open.retain(|request| request.summary.status.is_none() && !request.is_favicon());
        open.sort_by_key(|request| request.since);
        open.into_iter().map(|request| request.summary.clone()).collect()
    }

    pub fn failed(&self) -> Vec<RequestSummary> {
        self.failed.iter().cloned().collect()
    }
}
