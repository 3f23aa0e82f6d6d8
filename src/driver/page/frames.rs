//! Keeps track of a page's frames from the browser's events: each frame's document, its script
//! contexts, and any navigation that is under way.
//!
//! A script context is a JavaScript execution context. Each document has one for the page's own
//! scripts, and an isolated one for Mendwright's scripts. An input is one click, fill, key press or
//! the like that the test sends. A page's inputs are numbered from 1.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::driver::json::text_at;
use crate::injected::bundle;
use crate::injected::calls::ScriptContext;
use crate::protocol::cdp::Session;

/// When a page requests a navigation, the browser starts it either at once or never (for a
/// `mailto:` link, for example). A request that is older than this and has not started is ignored.
const NAVIGATION_START_TIME: Duration = Duration::from_secs(1);

pub(in crate::driver) struct Frames {
    main_id: String,
    main_session: Session,
    by_id: HashMap<String, Frame>,
    /// The documents by loader id. The browser gives each document a loader id, from the moment
    /// that the document is requested.
    documents: HashMap<String, DocumentRecord>,
    navigation_counts: NavigationCounts,
    /// How often a `beforeunload` dialog has been dismissed. The code that answers the dialog
    /// increases this count directly. The browser's event about the answer would come too late,
    /// after the cancelled navigation has ended.
    refusals: Arc<AtomicU64>,
}

/// How often a page has navigated. Comparing two readings shows whether a navigation has happened.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NavigationCounts {
    /// Navigations that gave the main frame a new document.
    pub documents: u64,
    /// Navigations that gave any frame a new document.
    pub commits: u64,
    /// All navigations in any frame, including those within a document.
    pub all: u64,
    /// Navigations that were cancelled by dismissing a `beforeunload` dialog.
    pub refused: u64,
}

#[derive(Default)]
pub(in crate::driver) struct Frame {
    parent: Option<String>,
    pub url: String,
    /// The loader id of the frame's document.
    pub loader: String,
    /// Whether the document has fired its `load` event, or has stopped loading.
    pub has_loaded: bool,
    /// The URL that could not be loaded, if the frame shows the browser's error page.
    pub unreachable: Option<String>,
    /// Whether the test chose this document with `goto` or `set_content`. An assertion that an
    /// element is absent may pass on a blank document only if the test chose it.
    pub is_set_by_test: bool,
    /// The context in which Mendwright's scripts run.
    pub isolated_context: Option<ScriptContext>,
    /// The context in which the page's own scripts run.
    pub page_context: Option<ScriptContext>,
    navigation: Option<FrameNavigation>,
}

#[derive(Clone, Copy, Default)]
struct DocumentRecord {
    status: Option<u64>,
    /// Whether a frame has begun to show the document.
    is_committed: bool,
    /// Whether the test has shown, by an action or an assertion that passed or by reading the HTTP
    /// status, that it means to be on this document even if the status is an error such as 404.
    is_accepted: bool,
}

/// A navigation that has been requested or started, and has not yet replaced the frame's document.
pub(in crate::driver) struct FrameNavigation {
    pub url: String,
    pub since: Instant,
    /// The number of the last input before the navigation, or 0 if the page's document has had no
    /// input.
    pub input: u64,
    /// The loader id of the new document. `None` until the browser has started the navigation.
    loader: Option<String>,
}

impl Frames {
    pub fn new(main_id: String, session: Session) -> Self {
        let main = Frame { url: "about:blank".to_owned(), has_loaded: true, ..Frame::default() };
        let by_id = HashMap::from([(main_id.clone(), main)]);
        Self {
            by_id,
            main_id,
            main_session: session,
            documents: HashMap::new(),
            navigation_counts: NavigationCounts::default(),
            refusals: Arc::default(),
        }
    }

    pub fn navigation_counts(&self) -> NavigationCounts {
        NavigationCounts { refused: self.refusals.load(Ordering::SeqCst), ..self.navigation_counts }
    }

    /// Returns the counter that a dismissed `beforeunload` dialog increases.
    pub fn refusal_counter(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.refusals)
    }

    pub fn main_id(&self) -> &str {
        &self.main_id
    }

    pub fn main(&self) -> Option<&Frame> {
        self.get(&self.main_id)
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.by_id.get(id)
    }

    /// Returns the context of Mendwright's scripts in the frame with this id.
    pub fn isolated_context(&self, id: &str) -> Option<ScriptContext> {
        self.get(id)?.isolated_context.clone()
    }

    /// Returns the context of Mendwright's scripts in every frame that has one.
    pub fn isolated_contexts(&self) -> Vec<ScriptContext> {
        self.by_id.values().filter_map(|frame| frame.isolated_context.clone()).collect()
    }

    pub fn page_contexts(&self) -> impl Iterator<Item = &ScriptContext> {
        self.by_id.values().filter_map(|frame| frame.page_context.as_ref())
    }

    /// Returns the id of the frame that has the script context with this number.
    pub fn frame_of_context(&self, session: &Session, context: i64) -> Option<&str> {
        for frame in self.by_id.values() {
            for candidate in [&frame.page_context, &frame.isolated_context] {
                if let Some(candidate) = candidate
                    && candidate.id == context
                    && candidate.session == *session
                {
                    return Some(&candidate.frame);
                }
            }
        }
        None
    }

    /// Returns the frame's URL if that is an HTTP URL, or else the HTTP URL of the nearest frame
    /// around the frame.
    pub fn nearest_served_url(&self, id: &str) -> Option<&str> {
        let parent = |frame: &&Frame| self.get(frame.parent.as_deref()?);
        let urls = std::iter::successors(self.get(id), parent).map(|frame| frame.url.as_str());
        urls.take(self.by_id.len()).find(|url| url.starts_with("http"))
    }

    /// Returns the HTTP status of the document in the frame with this id.
    pub fn status_of(&self, id: &str) -> Option<u64> {
        self.documents.get(&self.get(id)?.loader)?.status
    }

    /// Returns the loader id of the frame's document if the document may be an error page: its
    /// status is from 400 to 499, and the test has not shown that it means to be there (see
    /// `DocumentRecord::is_accepted`).
    pub fn unconfirmed_error_document(&self, id: &str) -> Option<String> {
        let loader = &self.get(id)?.loader;
        let document = self.documents.get(loader)?;
        (matches!(document.status, Some(400..500)) && !document.is_accepted).then(|| loader.clone())
    }

    pub fn has_unconfirmed_error_document(&self) -> bool {
        self.by_id.keys().any(|id| self.unconfirmed_error_document(id).is_some())
    }

    pub fn accept_document(&mut self, loader: &str) {
        if let Some(document) = self.documents.get_mut(loader) {
            document.is_accepted = true;
        }
    }

    pub fn has_committed(&self, loader: &str) -> bool {
        self.documents.get(loader).is_some_and(|document| document.is_committed)
    }

    /// Returns the navigations that are under way, each with its frame's id.
    pub fn navigations(&self) -> impl Iterator<Item = (&str, &FrameNavigation)> {
        let all = self.by_id.iter();
        all.filter_map(|(id, frame)| Some((id.as_str(), frame.navigation.as_ref()?))).filter(
            |(_, navigation)| {
                navigation.loader.is_some() || navigation.since.elapsed() < NAVIGATION_START_TIME
            },
        )
    }

    /// Records that the test has put a document of its choice in the main frame. Without
    /// `keeps_status`, the HTTP status of the earlier content is forgotten.
    pub fn mark_main_set_by_test(&mut self, keeps_status: bool) {
        let Some(main) = self.by_id.get_mut(&self.main_id) else { return };
        main.is_set_by_test = true;
        if let Some(document) = self.documents.get_mut(&main.loader).filter(|_| !keeps_status) {
            document.status = None;
        }
    }

    pub fn forget_contexts_of(&mut self, session: &Session) {
        self.forget_contexts(|script_context| script_context.session == *session);
    }

    /// Applies one of the browser's events. `input` is the number of the page's last input, or 0.
    pub fn apply_event(&mut self, session: &Session, method: &str, params: &Value, input: u64) {
        let text = |path| text_at(params, path);
        if matches!(method, "Page.frameNavigated" | "Page.navigatedWithinDocument") {
            self.navigation_counts.all += 1;
            self.navigation_counts.commits += u64::from(method == "Page.frameNavigated");
            self.navigation_counts.documents += u64::from(params["frame"]["id"] == self.main_id);
        }
        match method {
            "Runtime.executionContextCreated" => self.context_created(session, &params["context"]),
            "Runtime.executionContextDestroyed" => {
                let gone = text("/executionContextUniqueId");
                self.forget_contexts(|script_context| script_context.unique_id == gone);
            }
            "Runtime.executionContextsCleared" => self.forget_contexts_of(session),
            "Page.frameAttached" => {
                self.frame_or_new(text("/frameId")).parent = Some(text("/parentFrameId"))
            }
            // A frame that moves to another process is "swapped", and lives on.
            "Page.frameDetached" if params["reason"] != "swap" => self.remove(&text("/frameId")),
            "Page.frameNavigated" => self.commit_document(&params["frame"]),
            "Page.loadEventFired" if self.main_session == *session => {
                self.frame_or_new(self.main_id.clone()).has_loaded = true;
            }
            "Network.responseReceived" if params["type"] == "Document" => {
                let status = params["response"]["status"].as_u64();
                self.documents.entry(text("/loaderId")).or_default().status = status;
            }
            // A cancelled navigation leaves the old document in place. After any other failure, the
            // browser's error page replaces the document.
            "Network.loadingFailed"
                if params["type"] == "Document" && params["canceled"] == true =>
            {
                let loader = Some(text("/requestId"));
                for frame in self.by_id.values_mut() {
                    frame.navigation.take_if(|navigation| navigation.loader == loader);
                }
            }
            _ => {
                if let Some(frame) =
                    params["frameId"].as_str().and_then(|id| self.by_id.get_mut(id))
                {
                    frame.apply_navigation_event(method, params, input);
                }
            }
        }
    }

    fn frame_or_new(&mut self, id: String) -> &mut Frame {
        self.by_id.entry(id).or_default()
    }

    fn context_created(&mut self, session: &Session, context: &Value) {
        let script_context = ScriptContext {
            session: session.clone(),
            frame: text_at(context, "/auxData/frameId"),
            id: context["id"].as_i64().unwrap_or_default(),
            unique_id: text_at(context, "/uniqueId"),
        };
        let frame = self.frame_or_new(script_context.frame.clone());
        if context["name"] == bundle::ISOLATED_WORLD_NAME {
            frame.isolated_context = Some(script_context);
        } else if context["auxData"]["isDefault"] == true {
            frame.page_context = Some(script_context);
        }
    }

    fn forget_contexts(&mut self, is_gone: impl Fn(&ScriptContext) -> bool) {
        for frame in self.by_id.values_mut() {
            frame.isolated_context.take_if(|script_context| is_gone(script_context));
            frame.page_context.take_if(|script_context| is_gone(script_context));
        }
    }

    fn commit_document(&mut self, described: &Value) {
        let text = |path| text_at(described, path);
        self.remove_children(&text("/id"));
        self.documents.entry(text("/loaderId")).or_default().is_committed = true;
        let frame = self.frame_or_new(text("/id"));
        frame.url = text("/url") + &text("/urlFragment");
        frame.loader = text("/loaderId");
        frame.unreachable = described["unreachableUrl"].as_str().map(str::to_owned);
        frame.has_loaded = false;
        frame.is_set_by_test = false;
        frame.navigation = None;
    }

    fn remove(&mut self, id: &str) {
        self.by_id.remove(id);
        self.remove_children(id);
    }

    fn remove_children(&mut self, id: &str) {
        let children = self.by_id.iter().filter(|(_, frame)| frame.parent.as_deref() == Some(id));
        for child in children.map(|(child, _)| child.clone()).collect::<Vec<_>>() {
            self.remove(&child);
        }
    }
}

impl Frame {
    fn apply_navigation_event(&mut self, method: &str, params: &Value, input: u64) {
        let begin = |loader| {
            Some(FrameNavigation {
                url: text_at(params, "/url"),
                since: Instant::now(),
                input,
                loader,
            })
        };
        match method {
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                // `Page.frameStartedNavigating` comes from another process, and can arrive before
                // this event. So keep a navigation that has already started.
                let started =
                    self.navigation.take().filter(|navigation| navigation.loader.is_some());
                self.navigation = started.or_else(|| begin(None));
            }
            "Page.frameStartedNavigating" => {
                let kind = text_at(params, "/navigationType").to_lowercase();
                if !kind.contains("samedocument") {
                    self.navigation = begin(Some(text_at(params, "/loaderId")));
                }
            }
            "Page.navigatedWithinDocument" => {
                self.url = text_at(params, "/url");
                self.navigation.take_if(|navigation| {
                    navigation.loader.is_none() && navigation.url == self.url
                });
            }
            "Page.frameStoppedLoading" => {
                self.has_loaded = true;
                self.navigation.take_if(|navigation| navigation.loader.is_some());
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::protocol::cdp::Connection;

    fn frames_after(events: &[(&str, Value)]) -> Frames {
        let session = Connection::new().0.root_session();
        let mut frames = Frames::new("main".to_owned(), session.clone());
        for (method, params) in events {
            frames.apply_event(&session, method, params, 0);
        }
        frames
    }

    fn started() -> (&'static str, Value) {
        (
            "Page.frameStartedNavigating",
            json!({ "frameId": "main", "url": "http://a.test/", "loaderId": "L" }),
        )
    }

    fn committed() -> (&'static str, Value) {
        (
            "Page.frameNavigated",
            json!({ "frame": { "id": "main", "url": "http://a.test/", "loaderId": "L" } }),
        )
    }

    #[test]
    fn a_navigation_lasts_until_it_commits_or_is_cancelled() {
        assert_eq!(frames_after(&[started()]).navigations().count(), 1);
        assert_eq!(frames_after(&[started(), committed()]).navigations().count(), 0);
        for (is_cancelled, left) in [(true, 0), (false, 1)] {
            let failure = json!({ "type": "Document", "canceled": is_cancelled, "requestId": "L" });
            let frames = frames_after(&[started(), ("Network.loadingFailed", failure)]);
            assert_eq!(frames.navigations().count(), left);
        }
    }

    #[test]
    fn a_new_document_removes_the_child_frames() {
        let attached =
            ("Page.frameAttached", json!({ "frameId": "child", "parentFrameId": "main" }));
        let swapped = ("Page.frameDetached", json!({ "frameId": "child", "reason": "swap" }));
        assert!(frames_after(&[attached.clone(), swapped]).get("child").is_some());
        assert!(frames_after(&[attached, committed()]).get("child").is_none());
    }

    #[test]
    fn a_document_with_status_404_is_in_doubt_until_it_is_accepted() {
        let response =
            json!({ "type": "Document", "loaderId": "L", "response": { "status": 404 } });
        let mut frames = frames_after(&[("Network.responseReceived", response), committed()]);
        assert_eq!(frames.unconfirmed_error_document("main").as_deref(), Some("L"));
        frames.accept_document("L");
        assert!(!frames.has_unconfirmed_error_document());
    }
}
