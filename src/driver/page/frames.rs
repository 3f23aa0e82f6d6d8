//! Keeps track of a page's frames from the browser's events: each frame's document, its script
//! contexts, and any navigation that is under way.
//!
//! A script context is a realm: a JavaScript global scope. Each document has one for the page's own
//! scripts, and an isolated one for Mendwright's scripts. An input is one click, fill, key press or
//! the like that the test sends. A page's inputs are numbered from 1.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::injected::calls::ScriptContext;
use crate::protocol::FrameEvent;

/// When a page requests a navigation, the browser starts it either at once or never (for a
/// `mailto:` link, for example). A request that is older than this and has not started is ignored.
const NAVIGATION_START_TIME: Duration = Duration::from_secs(1);

pub(in crate::driver) struct Frames {
    main_id: String,
    by_id: HashMap<String, Frame>,
    /// The documents by id. The browser gives each document an id, from the moment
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
    /// The id of the frame's document.
    pub document: String,
    /// Whether the document has fired its `DOMContentLoaded` event.
    pub is_parsed: bool,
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
    /// Whether the connection broke before all of the document had come.
    is_truncated: bool,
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
    /// The id of the new document. `None` until the browser has started the navigation.
    document: Option<String>,
}

impl Frames {
    pub fn new(main_id: String) -> Self {
        let main = Frame { url: "about:blank".to_owned(), has_loaded: true, ..Frame::default() };
        let by_id = HashMap::from([(main_id.clone(), main)]);
        Self {
            by_id,
            main_id,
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

    /// Returns the frame whose own scripts run in the realm with this id.
    pub fn frame_with_realm(&self, realm_id: &str) -> Option<(&String, &Frame)> {
        let has_realm =
            |frame: &Frame| frame.page_context.as_ref().is_some_and(|it| it.id() == realm_id);
        self.by_id.iter().find(|(_, frame)| has_realm(frame))
    }

    pub fn page_contexts(&self) -> impl Iterator<Item = &ScriptContext> {
        self.by_id.values().filter_map(|frame| frame.page_context.as_ref())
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
        self.documents.get(&self.get(id)?.document)?.status
    }

    /// Returns whether the frame with this id shows only the beginning of its document.
    pub fn is_truncated(&self, id: &str) -> bool {
        let shown = self.get(id).filter(|frame| frame.unreachable.is_none());
        shown
            .and_then(|frame| self.documents.get(&frame.document))
            .is_some_and(|it| it.is_truncated)
    }

    /// Returns the id of the frame's document if the document may be an error page: its
    /// status is from 400 to 499, and the test has not shown that it means to be there (see
    /// `DocumentRecord::is_accepted`).
    pub fn unconfirmed_error_document(&self, id: &str) -> Option<String> {
        let document_id = &self.get(id)?.document;
        let document = self.documents.get(document_id)?;
        (matches!(document.status, Some(400..500)) && !document.is_accepted)
            .then(|| document_id.clone())
    }

    pub fn has_unconfirmed_error_document(&self) -> bool {
        self.by_id.keys().any(|id| self.unconfirmed_error_document(id).is_some())
    }

    pub fn accept_document(&mut self, id: &str) {
        if let Some(document) = self.documents.get_mut(id) {
            document.is_accepted = true;
        }
    }

    pub fn has_committed(&self, id: &str) -> bool {
        self.documents.get(id).is_some_and(|document| document.is_committed)
    }

    /// Returns the navigations that are under way, each with its frame's id.
    pub fn navigations(&self) -> impl Iterator<Item = (&str, &FrameNavigation)> {
        let all = self.by_id.iter();
        all.filter_map(|(id, frame)| Some((id.as_str(), frame.navigation.as_ref()?))).filter(
            |(_, navigation)| {
                navigation.document.is_some() || navigation.since.elapsed() < NAVIGATION_START_TIME
            },
        )
    }

    /// Records that the test has put a document of its choice in the main frame. Without
    /// `keeps_status`, the HTTP status of the earlier content is forgotten.
    pub fn mark_main_set_by_test(&mut self, keeps_status: bool) {
        let Some(main) = self.by_id.get_mut(&self.main_id) else { return };
        main.is_set_by_test = true;
        if let Some(document) = self.documents.get_mut(&main.document).filter(|_| !keeps_status) {
            document.status = None;
            document.is_truncated = false;
        }
    }

    pub fn set_isolated_context(&mut self, context: ScriptContext) {
        let frame = self.frame_or_new(&context.frame);
        frame.isolated_context = Some(context);
    }

    pub fn set_page_context(&mut self, context: ScriptContext) {
        let frame = self.frame_or_new(&context.frame);
        frame.page_context = Some(context);
    }

    /// Forgets the script context with this id, which has been destroyed.
    pub fn forget_context(&mut self, id: &str) {
        self.forget_contexts(&|context| context.id() == id);
    }

    pub fn forget_contexts(&mut self, is_gone: &dyn Fn(&ScriptContext) -> bool) {
        for frame in self.by_id.values_mut() {
            frame.isolated_context.take_if(|context| is_gone(context));
            frame.page_context.take_if(|context| is_gone(context));
        }
    }

    /// Applies one of the browser's events. `input` is the number of the page's last input, or 0.
    pub fn apply_event(&mut self, event: &FrameEvent, input: u64) {
        match event {
            FrameEvent::Attached { frame, parent } => {
                self.frame_or_new(frame).parent = Some(parent.clone());
            }
            FrameEvent::Removed { frame } => self.remove(frame),
            FrameEvent::Committed { frame, url, document, unreachable } => {
                self.commit_document(frame, url, document, unreachable.clone());
            }
            FrameEvent::ResponseReceived { document, status } => {
                self.documents.entry(document.clone()).or_default().status = *status;
            }
            FrameEvent::Truncated { document } => {
                self.documents.entry(document.clone()).or_default().is_truncated = true;
            }
            FrameEvent::Cancelled { document } => {
                for frame in self.by_id.values_mut() {
                    frame.navigation.take_if(|it| it.document.as_ref() == Some(document));
                }
            }
            FrameEvent::Requested { frame, .. }
            | FrameEvent::Started { frame, .. }
            | FrameEvent::NavigatedWithinDocument { frame, .. }
            | FrameEvent::Parsed { frame }
            | FrameEvent::Loaded { frame }
            | FrameEvent::StoppedLoading { frame } => {
                let is_navigation = matches!(event, FrameEvent::NavigatedWithinDocument { .. });
                self.navigation_counts.all += u64::from(is_navigation);
                if let Some(frame) = self.by_id.get_mut(frame) {
                    frame.apply_event(event, input);
                }
            }
        }
    }

    fn frame_or_new(&mut self, id: &str) -> &mut Frame {
        self.by_id.entry(id.to_owned()).or_default()
    }

    fn commit_document(
        &mut self,
        id: &str,
        url: &str,
        document: &str,
        unreachable: Option<String>,
    ) {
        self.navigation_counts.all += 1;
        self.navigation_counts.commits += 1;
        self.navigation_counts.documents += u64::from(id == self.main_id);
        self.remove_children(id);
        self.documents.entry(document.to_owned()).or_default().is_committed = true;
        let frame = self.frame_or_new(id);
        frame.url = url.to_owned();
        frame.document = document.to_owned();
        frame.unreachable = unreachable;
        frame.is_parsed = false;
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
    /// Returns whether the frame has no URL of its own, as when it has just been created.
    pub fn is_blank(&self) -> bool {
        matches!(&*self.url, "" | "about:blank")
    }

    /// Applies an event that concerns only this frame.
    fn apply_event(&mut self, event: &FrameEvent, input: u64) {
        let begin = |url: &String, document| {
            Some(FrameNavigation { url: url.clone(), since: Instant::now(), input, document })
        };
        match event {
            FrameEvent::Requested { url, .. } => {
                // `Started` comes from another process, and can arrive before this event. So keep a
                // navigation that has already started.
                let started = self.navigation.take().filter(|it| it.document.is_some());
                self.navigation = started.or_else(|| begin(url, None));
            }
            FrameEvent::Started { url, document, .. } => {
                self.navigation = begin(url, Some(document.clone()));
            }
            FrameEvent::NavigatedWithinDocument { url, .. } => {
                self.url.clone_from(url);
                self.navigation.take_if(|it| it.document.is_none() && it.url == *url);
            }
            FrameEvent::Parsed { .. } => self.is_parsed = true,
            FrameEvent::Loaded { .. } => self.has_loaded = true,
            FrameEvent::StoppedLoading { .. } => {
                self.has_loaded = true;
                self.navigation.take_if(|navigation| navigation.document.is_some());
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "http://a.test/";

    fn frames_after(events: &[FrameEvent]) -> Frames {
        let mut frames = Frames::new("main".to_owned());
        for event in events {
            frames.apply_event(event, 0);
        }
        frames
    }

    fn started() -> FrameEvent {
        FrameEvent::Started { frame: "main".into(), url: URL.into(), document: "D".into() }
    }

    fn committed() -> FrameEvent {
        let (frame, url, document) = ("main".into(), URL.into(), "D".into());
        FrameEvent::Committed { frame, url, document, unreachable: None }
    }

    #[test]
    fn a_navigation_lasts_until_it_commits_or_is_cancelled() {
        assert_eq!(frames_after(&[started()]).navigations().count(), 1);
        assert_eq!(frames_after(&[started(), committed()]).navigations().count(), 0);
        for (document, left) in [("D", 0), ("another", 1)] {
            let cancelled = FrameEvent::Cancelled { document: document.into() };
            assert_eq!(frames_after(&[started(), cancelled]).navigations().count(), left);
        }
    }

    #[test]
    fn a_new_document_removes_the_child_frames() {
        let attached = || FrameEvent::Attached { frame: "child".into(), parent: "main".into() };
        assert!(frames_after(&[attached(), started()]).get("child").is_some());
        assert!(frames_after(&[attached(), committed()]).get("child").is_none());
    }

    #[test]
    fn a_document_with_status_404_is_in_doubt_until_it_is_accepted() {
        let answered = FrameEvent::ResponseReceived { document: "D".into(), status: Some(404) };
        let mut frames = frames_after(&[answered, committed()]);
        assert_eq!(frames.unconfirmed_error_document("main").as_deref(), Some("D"));
        frames.accept_document("D");
        assert!(!frames.has_unconfirmed_error_document());
    }
}
