//! The state of a Firefox, its contexts, its pages and their frames. They refer to each other, and
//! so share this file.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde_json::Value;

use super::closing::{Cleanup, ClosingContexts};
use super::connection::{Connection, unsupported};
use super::network::OpenRequests;
use super::realm::BidiRealm;
use crate::protocol::interface::{
    BrowserInfo, ContextSetup, DeclaredRules, Event, Listener, MediaRule, NavigationStart,
    ProtocolError, Reply, ViewportPoint,
};
use crate::protocol::local::BrowserResources;
use crate::sync::lock;

pub(super) struct FirefoxBrowser {
    pub info: BrowserInfo,
    /// The colour scheme and the preference for reduced motion, which are fixed at the start.
    pub media: MediaRule,
    /// Whether the addresses of this machine go through a proxy, which is fixed at the start too.
    pub proxies_local_addresses: bool,
    pub registry: Arc<Registry>,
    pub resources: BrowserResources,
    /// A pipe whose closing ends a browser that no other process will use. The mutex only makes the
    /// field `Sync`.
    pub _pipe_to_helper: Option<Mutex<Box<dyn Write + Send>>>,
}

/// Knows the browser's contexts and frames by the ids that its events use.
pub(super) struct Registry {
    pub connection: Arc<Connection>,
    /// The id of the blank tab that Firefox has opened at its start. No test uses this tab. It
    /// keeps the browser's first window open, and sends the requests of `marker_request.rs`.
    pub first_tab: String,
    pub contexts: Mutex<Vec<Weak<BidiContext>>>,
    /// The frames of all open pages, the main frames included.
    pub frames: Mutex<HashMap<String, Frame>>,
    /// The owner of each running worker, by the id of its realm. `None` for a shared worker or a
    /// service worker.
    pub workers: Mutex<HashMap<String, Option<WorkerOwner>>>,
    pub closing: ClosingContexts,
}

/// The frame whose document has started a dedicated worker.
#[derive(Clone)]
pub(super) struct WorkerOwner {
    pub page: Arc<BidiPage>,
    pub frame: String,
}

pub(super) struct BidiContext {
    pub id: String,
    /// Keeps the browser running. `None` once the context has been closed.
    pub browser: Mutex<Option<Arc<FirefoxBrowser>>>,
    pub registry: Arc<Registry>,
    pub setup: ContextSetup,
    pub listener: OnceLock<Weak<dyn Listener>>,
    pub rules: Mutex<DeclaredRules>,
    /// What outlives the context in the browser unless it is removed: for each thing, the command
    /// that removes it, with its parameters. `None` once the context has been closed.
    pub cleanups: Arc<Mutex<Option<Vec<Cleanup>>>>,
    /// Whether the browser has been told to pause every request.
    pub is_intercepting: AtomicBool,
    /// Held while a page is being created.
    pub page_creation_lock: tokio::sync::Mutex<()>,
    /// Whether the page that is being created is one that the test must not see.
    pub opens_hidden_page: AtomicBool,
    /// Whether a shared worker or a service worker has started while the context was open. Firefox
    /// does not say which of a test's contexts such a worker belongs to, so it counts for them all.
    pub has_background_worker: AtomicBool,
    pub permissions: Mutex<GrantedPermissions>,
    pub requests: Arc<OpenRequests>,
    pub downloads_folder: PathBuf,
    /// The downloads that have not ended, oldest first.
    pub downloads: Mutex<Vec<RunningDownload>>,
}

/// Firefox grants a permission only to one origin at a time.
#[derive(Default)]
pub(super) struct GrantedPermissions {
    pub names: Vec<&'static str>,
    /// The origins of all the documents that the context has requested.
    pub origins: Vec<String>,
    /// Each permission that only one origin has been granted, with that origin.
    pub of_single_origins: Vec<(&'static str, String)>,
}

pub(super) struct BidiPage {
    pub id: String,
    pub this: Weak<Self>,
    pub context: Weak<BidiContext>,
    pub registry: Arc<Registry>,
    /// The id of the frame that has opened this page, if it is a popup.
    pub opener_frame: Option<String>,
    /// Whether this page only serves to reach an origin's storage, and the test must not see it.
    pub is_hidden: bool,
    pub rules: Mutex<DeclaredRules>,
    pub bypasses_cache: AtomicBool,
    /// Whether the browser has had another page since this one was opened, which may have taken the
    /// focus.
    pub may_lack_focus: AtomicBool,
    /// Whether Firefox knows where the mouse is. It may forget that when the document is replaced.
    pub knows_mouse_position: AtomicBool,
    /// The last navigation of the main frame that has not led to a document: its id, and what
    /// became of it.
    pub navigation_without_document: Mutex<Option<(String, NavigationStart)>>,
    pub drag: Mutex<Option<HtmlDrag>>,
}

/// An HTML drag that is under way.
#[derive(Clone)]
pub(super) struct HtmlDrag {
    /// What is being dragged, as `js/drag.js` has described it.
    pub data: Value,
    pub source_frame: String,
    /// The frame that the mouse is over, and the mouse's position in it.
    pub over: (String, ViewportPoint),
}

pub(super) struct Frame {
    pub page: Arc<BidiPage>,
    pub parent: Option<String>,
    /// The id of the frame's document, which is the id of the navigation that has loaded it. For a
    /// frame's first, blank document, it is the frame's own id.
    pub document: String,
    /// The id and the URL of the navigation that is under way.
    pub navigation: Option<(String, String)>,
    /// Whether the document has asked to navigate away, and that has not been cancelled.
    pub is_leaving: bool,
    /// Whether the document has stopped loading, with or without a `load` event.
    pub is_complete: bool,
    pub page_realm: Option<Arc<BidiRealm>>,
    pub isolated_realm: Option<Arc<BidiRealm>>,
    /// The unhandled rejections that the document has reported, and that the browser has not logged
    /// yet.
    pub rejections: Vec<Rejection>,
    /// The uncaught exceptions that the document has reported, and that the browser has not logged
    /// yet.
    pub exceptions: Vec<Exception>,
}

/// A download that has begun and not ended.
pub(super) struct RunningDownload {
    pub id: String,
    /// What the browser's events for the beginning and the end of the download have in common.
    pub key: String,
    /// The name of the file that the browser is writing, which no other running download has.
    pub file_name: String,
}

pub(super) struct Exception {
    /// The text that the browser's log will have.
    pub text: String,
    pub stack: String,
}

pub(super) struct Rejection {
    pub id: String,
    pub message: String,
    /// The `stack` of the reason, if that is an `Error`.
    pub stack: String,
    /// Whether the page has handled the rejection meanwhile.
    pub is_handled: bool,
}

impl Registry {
    /// Creates the registry, and starts to pass it the connection's events.
    pub fn new(connection: Arc<Connection>, first_tab: String) -> Arc<Self> {
        let registry = Arc::new(Self {
            connection,
            first_tab,
            contexts: Mutex::default(),
            frames: Mutex::default(),
            workers: Mutex::default(),
            closing: ClosingContexts::default(),
        });
        registry.connection.set_handler(Arc::downgrade(&registry) as _);
        registry
    }

    pub fn open_contexts(&self) -> Vec<Arc<BidiContext>> {
        lock(&self.contexts).iter().filter_map(Weak::upgrade).collect()
    }

    pub fn page_of(&self, frame: &str) -> Option<Arc<BidiPage>> {
        lock(&self.frames).get(frame).map(|frame| Arc::clone(&frame.page))
    }

    /// Returns the open pages of all contexts, except for hidden ones.
    pub fn pages(&self) -> Vec<Arc<BidiPage>> {
        let mut pages = Vec::new();
        for frame in lock(&self.frames).values() {
            if frame.parent.is_none() && !frame.page.is_hidden {
                pages.push(Arc::clone(&frame.page));
            }
        }
        pages
    }

    /// Calls `change` with the frame that has this id, and returns its result. Returns `None` if
    /// the frame is unknown. `change` must not emit an event, since the frames are locked
    /// meanwhile.
    pub fn update_frame<T>(&self, id: &str, change: impl FnOnce(&mut Frame) -> T) -> Option<T> {
        lock(&self.frames).get_mut(id).map(change)
    }
}

impl BidiContext {
    /// Returns the error that `feature` is not supported, if the context has had a shared worker or
    /// a service worker. Firefox hides the requests and the console of such a worker.
    pub fn unsupported_with_background_worker(&self, feature: &str) -> Option<ProtocolError> {
        self.has_background_worker.load(SeqCst).then(|| {
            unsupported(format!("{feature} in an app with a service worker or a shared worker"))
        })
    }

    /// Passes an event to the context's listener. No lock may be held, since the listener may call
    /// back.
    pub fn emit(&self, page: Option<&str>, event: Event) {
        if let Some(listener) = self.listener.get().and_then(Weak::upgrade) {
            listener.on_event(page, event);
        }
    }

    pub fn call(&self, method: &str, params: Value) -> Reply<Value> {
        self.registry.connection.call(method, params)
    }

    /// Sends a command that applies to this context, whose id is added to `params`.
    pub fn configure(&self, method: &str, mut params: Value) -> Reply<Value> {
        params["userContexts"] = [self.id.as_str()].into();
        self.call(method, params)
    }
}

impl BidiPage {
    /// Passes an event of this page to its context's listener, unless the page is hidden.
    pub fn emit(&self, event: Event) {
        if let Some(context) = self.context.upgrade().filter(|_| !self.is_hidden) {
            context.emit(Some(&self.id), event);
        }
    }

    /// Sends a command that applies to this page, whose id is added to `params`.
    pub fn call(&self, method: &str, mut params: Value) -> Reply<Value> {
        params["context"] = self.id.as_str().into();
        self.registry.connection.call_for_page(&self.id, method, params)
    }

    /// Returns one of the realms of `frame`'s document, whichever document that is by the time a
    /// call arrives.
    pub fn current_realm(&self, frame: &str, is_isolated: bool) -> BidiRealm {
        BidiRealm::current(&self.registry.connection, &self.id, frame, is_isolated)
    }
}

impl Frame {
    pub fn new(page: Arc<BidiPage>, id: &str, parent: Option<String>) -> Self {
        Self {
            page,
            parent,
            document: id.to_owned(),
            navigation: None,
            is_leaving: false,
            is_complete: false,
            page_realm: None,
            isolated_realm: None,
            rejections: Vec::new(),
            exceptions: Vec::new(),
        }
    }

    /// Returns the frame's realm that has this id.
    pub fn realm(&self, id: &str) -> Option<&Arc<BidiRealm>> {
        [&self.page_realm, &self.isolated_realm].into_iter().flatten().find(|realm| realm.id == id)
    }
}
