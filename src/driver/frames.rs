//! The tab's frames: their documents, script contexts and navigations under way.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::world::{World, text_at};
use crate::injected::bundle;
use crate::protocol::cdp::Session;

/// The browser takes up a navigation at once or never, as with `mailto:`.
const UNHEEDED_NAVIGATION: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Frames {
    main_id: String,
    main_session: Option<Session>,
    by_id: HashMap<String, Frame>,
    /// By loader. A loader stands for one document, from its request on.
    documents: HashMap<String, Document>,
    arrivals: Arrivals,
    /// Counted by the dialog as it is answered: the browser reports that only after the navigation's end.
    pub refusals: Arc<AtomicU64>,
}

/// How often the tab has come to another address.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arrivals {
    /// With a new document in the main frame.
    pub documents: u64,
    /// With a new document in any frame.
    pub commits: u64,
    /// In any frame, with a new document or without.
    pub all: u64,
    /// How often it has stayed instead, since the question before leaving was dismissed.
    pub refused: u64,
}

#[derive(Default)]
pub(super) struct Frame {
    parent: Option<String>,
    pub url: String,
    pub loader: String,
    pub has_loaded: bool,
    /// The address that could not be loaded, if this is the browser's error page.
    pub unreachable: Option<String>,
    /// The test chose this document, so it counts as loaded even if it is blank.
    pub is_chosen: bool,
    pub own_world: Option<World>,
    pub page_world: Option<World>,
    navigation: Option<Navigation>,
}

#[derive(Clone, Copy, Default)]
struct Document {
    status: Option<u64>,
    is_committed: bool,
    /// The test has shown that it means to be on this document.
    is_accepted: bool,
}

pub(super) struct Navigation {
    pub url: String,
    pub since: Instant,
    /// The last input before it began; 0 if there was none in the frame's document.
    pub input: u64,
    loader: Option<String>,
}

impl Frames {
    pub fn new(main_id: String, session: Session) -> Self {
        let main = Frame { url: "about:blank".to_owned(), has_loaded: true, ..Frame::default() };
        let by_id = HashMap::from([(main_id.clone(), main)]);
        Self { by_id, main_id, main_session: Some(session), ..Self::default() }
    }

    pub fn arrivals(&self) -> Arrivals {
        Arrivals { refused: self.refusals.load(Ordering::SeqCst), ..self.arrivals }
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

    pub fn worlds(&self) -> Vec<World> {
        self.by_id.values().filter_map(|frame| frame.own_world.clone()).collect()
    }

    pub fn page_worlds(&self) -> impl Iterator<Item = &World> {
        self.by_id.values().filter_map(|frame| frame.page_world.as_ref())
    }

    /// The id of the frame that has this script context.
    pub fn frame_of_context(&self, session: &Session, context: i64) -> Option<&str> {
        let worlds = self.by_id.values().flat_map(|it| it.page_world.iter().chain(&it.own_world));
        let mut found = worlds.filter(|world| world.id == context && world.session == *session);
        found.next().map(|world| world.frame.as_str())
    }

    /// The URL of the frame or, if no server has sent its document, of the nearest frame around it
    /// whose document a server has sent.
    pub fn nearest_served_url(&self, id: &str) -> Option<&str> {
        let parent = |frame: &&Frame| self.get(frame.parent.as_deref()?);
        let urls = std::iter::successors(self.get(id), parent).map(|frame| frame.url.as_str());
        urls.take(self.by_id.len()).find(|url| url.starts_with("http"))
    }

    pub fn status_of(&self, id: &str) -> Option<u64> {
        self.documents.get(&self.get(id)?.loader)?.status
    }

    /// The loader of the frame's document, if its status is from 400 to 499 and it is not accepted.
    pub fn doubted_document(&self, id: &str) -> Option<String> {
        let loader = &self.get(id)?.loader;
        let document = self.documents.get(loader)?;
        (matches!(document.status, Some(400..500)) && !document.is_accepted).then(|| loader.clone())
    }

    pub fn has_doubted_document(&self) -> bool {
        self.by_id.keys().any(|id| self.doubted_document(id).is_some())
    }

    pub fn accept_document(&mut self, loader: &str) {
        if let Some(document) = self.documents.get_mut(loader) {
            document.is_accepted = true;
        }
    }

    pub fn has_committed(&self, loader: &str) -> bool {
        self.documents.get(loader).is_some_and(|document| document.is_committed)
    }

    /// The navigations under way, each with its frame's id.
    pub fn navigations(&self) -> impl Iterator<Item = (&str, &Navigation)> {
        let all = self.by_id.iter();
        all.filter_map(|(id, frame)| Some((id.as_str(), frame.navigation.as_ref()?))).filter(
            |(_, going)| going.loader.is_some() || going.since.elapsed() < UNHEEDED_NAVIGATION,
        )
    }

    /// The test has put a document of its choice in the main frame.
    pub fn choose_main(&mut self, keeps_status: bool) {
        let Some(main) = self.by_id.get_mut(&self.main_id) else { return };
        main.is_chosen = true;
        if let Some(document) = self.documents.get_mut(&main.loader).filter(|_| !keeps_status) {
            document.status = None;
        }
    }

    pub fn forget_contexts_of(&mut self, session: &Session) {
        self.forget_contexts(|world| world.session == *session);
    }

    pub fn note(&mut self, session: &Session, method: &str, params: &Value, input: u64) {
        let text = |path| text_at(params, path);
        if matches!(method, "Page.frameNavigated" | "Page.navigatedWithinDocument") {
            self.arrivals.all += 1;
            self.arrivals.commits += u64::from(method == "Page.frameNavigated");
            self.arrivals.documents += u64::from(params["frame"]["id"] == self.main_id);
        }
        match method {
            "Runtime.executionContextCreated" => self.context_created(session, &params["context"]),
            "Runtime.executionContextDestroyed" => {
                let gone = text("/executionContextUniqueId");
                self.forget_contexts(|world| world.unique_id == gone);
            }
            "Runtime.executionContextsCleared" => self.forget_contexts_of(session),
            "Page.frameAttached" => {
                self.frame(text("/frameId")).parent = Some(text("/parentFrameId"))
            }
            // A frame that moves to another process is "swapped", and lives on.
            "Page.frameDetached" if params["reason"] != "swap" => self.remove(&text("/frameId")),
            "Page.frameNavigated" => self.committed(&params["frame"]),
            "Page.loadEventFired" if self.main_session.as_ref() == Some(session) => {
                self.frame(self.main_id.clone()).has_loaded = true;
            }
            "Network.responseReceived" if params["type"] == "Document" => {
                let status = params["response"]["status"].as_u64();
                self.documents.entry(text("/loaderId")).or_default().status = status;
            }
            // After any other failure, the browser's error page replaces the document.
            "Network.loadingFailed"
                if params["type"] == "Document" && params["canceled"] == true =>
            {
                let loader = Some(text("/requestId"));
                for frame in self.by_id.values_mut() {
                    frame.navigation.take_if(|going| going.loader == loader);
                }
            }
            _ => {
                if let Some(frame) =
                    params["frameId"].as_str().and_then(|id| self.by_id.get_mut(id))
                {
                    frame.note_navigation(method, params, input);
                }
            }
        }
    }

    fn frame(&mut self, id: String) -> &mut Frame {
        self.by_id.entry(id).or_default()
    }

    fn context_created(&mut self, session: &Session, context: &Value) {
        let world = World {
            session: session.clone(),
            frame: text_at(context, "/auxData/frameId"),
            id: context["id"].as_i64().unwrap_or_default(),
            unique_id: text_at(context, "/uniqueId"),
        };
        let frame = self.frame(world.frame.clone());
        if context["name"] == bundle::WORLD {
            frame.own_world = Some(world);
        } else if context["auxData"]["isDefault"] == true {
            frame.page_world = Some(world);
        }
    }

    fn forget_contexts(&mut self, is_gone: impl Fn(&World) -> bool) {
        for frame in self.by_id.values_mut() {
            frame.own_world.take_if(|world| is_gone(world));
            frame.page_world.take_if(|world| is_gone(world));
        }
    }

    fn committed(&mut self, described: &Value) {
        let text = |path| text_at(described, path);
        self.remove_children(&text("/id"));
        self.documents.entry(text("/loaderId")).or_default().is_committed = true;
        let frame = self.frame(text("/id"));
        frame.url = text("/url") + &text("/urlFragment");
        frame.loader = text("/loaderId");
        frame.unreachable = described["unreachableUrl"].as_str().map(str::to_owned);
        frame.has_loaded = false;
        frame.is_chosen = false;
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
    fn note_navigation(&mut self, method: &str, params: &Value, input: u64) {
        let begin = |loader| {
            Some(Navigation { url: text_at(params, "/url"), since: Instant::now(), input, loader })
        };
        match method {
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                // The browser's own report of it can overtake this one from the renderer.
                let started = self.navigation.take().filter(|going| going.loader.is_some());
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
                self.navigation.take_if(|going| going.loader.is_none() && going.url == self.url);
            }
            "Page.frameStoppedLoading" => {
                self.has_loaded = true;
                self.navigation.take_if(|going| going.loader.is_some());
            }
            _ => {}
        }
    }
}
