//! A browser context, its pages and its shared workers. They refer to each other, and so share this
//! file.
//!
//! These types do little themselves. Their state is split into parts, such as the event log and the
//! downloads, and each part has its own lock, because the thread that reads the browser's events
//! writes to the parts while the test reads them. The locks are not reentrant. Hold only one at a
//! time, and never across an `await` or while a user's handler is called or dropped.
//!
//! Rules are the routes, init scripts, handlers, headers and emulation that a test has set.
//! A step is one awaited call of a test, such as a click or an assertion.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Instant;

use futures_util::future::{Either, select};

use super::changes::ChangeNotifier;
use super::context::clipboard::Clipboard;
use super::context::clock_setting::ClockSetting;
use super::context::downloads::{BrowserDownload, Downloads};
use super::context::event_log::EventLog;
use super::context::page_errors::PageErrorLog;
use super::history::entries::{History, LoggedError, LoggedMessage, RunningWorker, WatchedSocket};
use super::history::listeners::Listeners;
use super::input::devices::InputDevices;
use super::network::credentials::{AppOrigins, SentCredentials};
use super::network::exchange::{NetworkRequest, RequestIndex};
use super::network::failed_requests::FailedRequests;
use super::network::held_requests::HeldRequests;
use super::network::interception::Interception;
use super::network::requests::OpenRequests;
use super::page::console::{ConsoleHistory, ConsoleMessage, ConsoleProblems};
use super::page::dialogs::{BrowserDialog, FileChooserField};
use super::page::settle_state::ExpiredWaits;
use super::page::tracker::PageTracker;
use super::rules::{ContextOverrides, Rules};
use super::sorted_strings::SortedStrings;
use super::{Attempt, Obstacle};
use crate::config::{Settings, ViewportSize};
use crate::injected::calls::ScriptContext;
use crate::protocol::{Context, NetworkConditions, Page, ProtocolError, Realm, Reply};
use crate::record::Record;
use crate::sync::lock;

/// Something that has happened in a context, and that a test can wait for.
#[derive(Clone)]
pub(crate) enum ContextEvent {
    Request(Arc<NetworkRequest>),
    Response(Arc<NetworkRequest>),
    /// A request has finished, has been redirected or has failed.
    RequestEnded(Arc<NetworkRequest>),
    // The events that may hold long texts refer to them weakly. The context's history owns those,
    // and limits their total size.
    Console(Weak<LoggedMessage>),
    PageError(Weak<LoggedError>),
    Socket(Arc<WatchedSocket>),
    Worker(Arc<RunningWorker>),
    /// A socket has had a message or has closed, or a worker or a page has ended. This event is
    /// not logged.
    StateChanged,
    /// The main frame's document has loaded. This event is not logged.
    Loaded,
    /// A page has opened.
    Page(BrowserPage),
    Dialog(Arc<BrowserDialog>),
    Download(Arc<BrowserDownload>),
    FileChooser(FileChooserField),
    /// The scripts in a frame have sent the inspector this JSON. This event is not logged.
    Inspector {
        page: BrowserPage,
        frame: String,
        message: Arc<str>,
    },
}

/// One browser context: a set of pages that share cookies and storage.
pub(crate) struct BrowserContext {
    in_browser: Arc<dyn Context>,
    settings: Arc<Settings>,
    record: Arc<Record>,
    app_origins: Arc<AppOrigins>,
    /// The test's Tokio runtime, for work that the thread which reads the browser's events cannot
    /// wait for.
    runtime: tokio::runtime::Handle,
    this: Weak<Self>,
    changes: ChangeNotifier,
    is_closed: AtomicBool,
    /// The open pages, oldest first.
    pages: Mutex<Vec<BrowserPage>>,
    /// Open pages that the test is not shown. Their events are still handled.
    hidden_pages: Mutex<Vec<BrowserPage>>,
    /// `None` until the first shared worker or service worker starts.
    workers: Mutex<Option<Arc<ContextWorkers>>>,
    rules: Mutex<Rules>,
    /// Held while the network rules are worked out and declared. Other locks may be taken
    /// meanwhile, but this one is never taken while another is held.
    declaring_turn: Mutex<()>,
    overrides: Mutex<ContextOverrides>,
    clipboard: Clipboard,
    /// `None` while the pages use the real clock.
    clock: Mutex<Option<ClockSetting>>,
    events: Mutex<EventLog<ContextEvent>>,
    history: Mutex<History>,
    listeners: Mutex<Listeners<ContextEvent>>,
    downloads: Mutex<Downloads>,
    console_history: Mutex<ConsoleHistory>,
    page_errors: Mutex<PageErrorLog>,
    failed_requests: Mutex<FailedRequests>,
    held_requests: Mutex<HeldRequests>,
    sent_credentials: Mutex<SentCredentials>,
    /// The origins whose local storage may hold something.
    storage_origins: Mutex<SortedStrings>,
    /// How long steps of the context itself, such as `cookies`, have waited in vain for each
    /// unfinished request, timer or other work of the pages.
    outlasted_waits: Mutex<ExpiredWaits>,
    /// Whether a step on the whole context is sending input, so that another such step must wait.
    /// Moving the fake clock counts as input, since it makes the pages react just as a click does.
    is_input_locked: AtomicBool,
}

/// One page (a tab or a popup) of a context. Clones refer to the same page.
#[derive(Clone)]
pub(crate) struct BrowserPage(Arc<PageParts>);

/// The state that the clones of a [`BrowserPage`] share.
struct PageParts {
    in_browser: Arc<dyn Page>,
    opener: Option<BrowserPage>,
    context: Arc<BrowserContext>,
    changes: ChangeNotifier,
    /// The realms of the page's dedicated workers.
    worker_realms: Mutex<Vec<Arc<dyn Realm>>>,
    rules: Mutex<Rules>,
    tracker: Arc<Mutex<PageTracker>>,
    devices: Mutex<InputDevices>,
    console: Mutex<ConsoleProblems>,
    request_index: Mutex<RequestIndex>,
    interception: Mutex<Interception>,
    /// For each origin whose saved session storage the page has yet to get, the id of the script
    /// that writes it.
    session_storage_scripts: Mutex<Vec<(String, String)>>,
    /// While a video is being recorded: when it began, and the browser's answer to its start.
    video: Mutex<Option<(Instant, Reply<()>)>>,
    /// Whether a step is using the page's mouse and keyboard.
    is_input_locked: AtomicBool,
}

/// The service workers and shared workers of a context, which belong to no single page.
pub(super) struct ContextWorkers {
    context: Arc<BrowserContext>,
    realms: Mutex<Vec<Arc<dyn Realm>>>,
    requests: Mutex<OpenRequests>,
    console: Mutex<ConsoleProblems>,
    request_index: Mutex<RequestIndex>,
    interception: Mutex<Interception>,
}

/// Replaces the value with its default. The old value is dropped after the lock is released, since
/// it may hold a user's handler.
fn reset<T: Default>(part: &Mutex<T>) {
    let old = std::mem::take(&mut *lock(part));
    drop(old);
}

impl BrowserContext {
    /// Creates the state for a context that the browser has just made, and starts to receive that
    /// context's events.
    pub fn new(
        in_browser: Arc<dyn Context>,
        settings: Arc<Settings>,
        record: Arc<Record>,
        app_origins: Arc<AppOrigins>,
    ) -> Arc<Self> {
        let profile = &settings.profile;
        let overrides = ContextOverrides {
            network: NetworkConditions { is_offline: profile.offline, ..Default::default() },
            geolocation: profile.geolocation,
            http_credentials: profile.http_credentials.clone(),
            ..ContextOverrides::default()
        };
        let rules = Rules::with_headers(profile.extra_http_headers.clone());
        let context = Arc::new_cyclic(|this| Self {
            in_browser,
            settings,
            record,
            app_origins,
            runtime: tokio::runtime::Handle::current(),
            this: this.clone(),
            changes: ChangeNotifier::for_context(),
            is_closed: AtomicBool::new(false),
            pages: Mutex::default(),
            hidden_pages: Mutex::default(),
            workers: Mutex::default(),
            rules: Mutex::new(rules),
            declaring_turn: Mutex::default(),
            overrides: Mutex::new(overrides),
            clipboard: Clipboard::default(),
            clock: Mutex::default(),
            events: Mutex::default(),
            history: Mutex::default(),
            listeners: Mutex::default(),
            downloads: Mutex::default(),
            console_history: Mutex::default(),
            page_errors: Mutex::default(),
            failed_requests: Mutex::default(),
            held_requests: Mutex::default(),
            sent_credentials: Mutex::default(),
            storage_origins: Mutex::default(),
            outlasted_waits: Mutex::default(),
            is_input_locked: AtomicBool::new(false),
        });
        context.in_browser.listen(context.this.clone());
        context
    }

    /// Closes the context in the browser, marks the pages as closed, and drops the state. The pages
    /// and the user's handlers refer to the context, so the context would otherwise never be freed.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let mut pages = std::mem::take(&mut *lock(&self.pages));
        pages.append(&mut lock(&self.hidden_pages));
        for page in &pages {
            page.mark_ended(ProtocolError::Detached);
        }
        reset(&self.workers);
        reset(&self.rules);
        reset(&self.overrides);
        reset(&self.clock);
        reset(&self.events);
        reset(&self.history);
        reset(&self.listeners);
        reset(&self.downloads);
        reset(&self.console_history);
        reset(&self.page_errors);
        reset(&self.failed_requests);
        reset(&self.held_requests);
        reset(&self.sent_credentials);
        reset(&self.storage_origins);
        self.in_browser.close();
        self.changes.notify();
    }

    /// Fails if the context has been closed, or if the browser has exited.
    pub fn check_alive(&self) -> Attempt<()> {
        self.check_not_closed()?;
        match self.in_browser.is_connected() {
            true => Ok(()),
            false => Err(ProtocolError::Disconnected.into()),
        }
    }

    fn check_not_closed(&self) -> Attempt<()> {
        if self.is_closed.load(Ordering::SeqCst) { Err(Obstacle::context_closed()) } else { Ok(()) }
    }

    /// Returns a shared reference to the context, or `None` if the context has been closed.
    pub(super) fn if_open(&self) -> Option<Arc<Self>> {
        self.check_not_closed().ok()?;
        self.this.upgrade()
    }

    /// Returns the open pages, oldest first.
    pub fn pages(&self) -> Vec<BrowserPage> {
        lock(&self.pages).clone()
    }

    /// Returns the open page with this id, even if it is hidden.
    pub fn page_with_id(&self, id: &str) -> Option<BrowserPage> {
        [&self.pages, &self.hidden_pages]
            .into_iter()
            .find_map(|pages| lock(pages).iter().find(|page| page.id() == id).cloned())
    }

    pub(super) fn add_page(&self, page: BrowserPage) {
        lock(&self.pages).push(page);
    }

    /// Forgets a page that has closed.
    pub(super) fn remove_page(&self, page: &BrowserPage) {
        for pages in [&self.pages, &self.hidden_pages] {
            lock(pages).retain(|known| known.id() != page.id());
        }
    }

    /// Takes an open page off the list that [`Self::pages`] returns.
    pub(super) fn hide_page(&self, page: &BrowserPage) {
        self.remove_page(page);
        lock(&self.hidden_pages).push(page.clone());
    }

    pub(super) fn workers(&self) -> Option<Arc<ContextWorkers>> {
        lock(&self.workers).clone()
    }

    pub(super) fn workers_or_new(self: &Arc<Self>) -> Arc<ContextWorkers> {
        Arc::clone(lock(&self.workers).get_or_insert_with(|| ContextWorkers::new(self)))
    }

    /// Passes an event to its listeners, adds it to the log, and wakes whatever waits for events.
    /// `page_id` is the id of the page in which the event happened, if there is such a page.
    pub(super) fn log_event(&self, page_id: Option<&str>, event: ContextEvent) {
        let request = match &event {
            ContextEvent::Request(request) => Some(Arc::clone(request)),
            _ => None,
        };
        let listeners = self.listeners().for_event_in(page_id);
        for listener in listeners {
            listener(&event);
        }
        if !matches!(
            event,
            ContextEvent::StateChanged | ContextEvent::Loaded | ContextEvent::Inspector { .. }
        ) {
            self.events().add(page_id, event, request.as_ref());
        }
        match page_id.and_then(|id| self.page_with_id(id)) {
            Some(page) => page.changes().notify(),
            None => self.changes.notify(),
        }
    }

    /// Returns the latest requests of the pages and workers, followed by the test's own.
    pub fn requests(&self) -> Vec<Arc<NetworkRequest>> {
        let history = self.history();
        history.requests.kept(None).chain(history.own_requests.kept(None)).cloned().collect()
    }

    /// Returns the latest console messages of all pages and shared workers, oldest first.
    pub fn console_entries(&self) -> Vec<ConsoleMessage> {
        self.console_history().entries()
    }

    /// Returns whether `url` is on one of the origins of the app under test.
    pub(super) fn belongs_to_app(&self, url: &str) -> bool {
        self.app_origins.contains(url, &self.settings)
    }

    /// Returns whether outgoing requests are being held back, so that a click which is made only to
    /// see what an element does cannot reach the server (see `network/hold.rs`). A hold ends when
    /// the page that began the hold closes.
    pub(super) fn is_holding_requests(&self) -> bool {
        let page_id = self.held_requests().page_id().map(str::to_owned);
        page_id.is_some_and(|id| self.page_with_id(&id).is_some())
    }

    pub(super) fn in_browser(&self) -> &Arc<dyn Context> {
        &self.in_browser
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(super) fn record(&self) -> &Arc<Record> {
        &self.record
    }

    pub(super) fn app_origins(&self) -> &AppOrigins {
        &self.app_origins
    }

    pub(super) fn runtime(&self) -> &tokio::runtime::Handle {
        &self.runtime
    }

    /// Returns the notifier that wakes at a change in any of the context's pages.
    pub(super) fn changes(&self) -> &ChangeNotifier {
        &self.changes
    }

    pub(super) fn clipboard(&self) -> &Clipboard {
        &self.clipboard
    }

    pub(super) fn is_input_locked(&self) -> &AtomicBool {
        &self.is_input_locked
    }

    pub(super) fn rules(&self) -> MutexGuard<'_, Rules> {
        lock(&self.rules)
    }

    pub(super) fn declaring_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.declaring_turn)
    }

    pub(super) fn overrides(&self) -> MutexGuard<'_, ContextOverrides> {
        lock(&self.overrides)
    }

    pub(super) fn clock(&self) -> MutexGuard<'_, Option<ClockSetting>> {
        lock(&self.clock)
    }

    pub fn events(&self) -> MutexGuard<'_, EventLog<ContextEvent>> {
        lock(&self.events)
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        lock(&self.history)
    }

    pub fn listeners(&self) -> MutexGuard<'_, Listeners<ContextEvent>> {
        lock(&self.listeners)
    }

    pub(super) fn downloads(&self) -> MutexGuard<'_, Downloads> {
        lock(&self.downloads)
    }

    pub(super) fn console_history(&self) -> MutexGuard<'_, ConsoleHistory> {
        lock(&self.console_history)
    }

    pub fn page_errors(&self) -> MutexGuard<'_, PageErrorLog> {
        lock(&self.page_errors)
    }

    pub(super) fn failed_requests(&self) -> MutexGuard<'_, FailedRequests> {
        lock(&self.failed_requests)
    }

    pub(super) fn held_requests(&self) -> MutexGuard<'_, HeldRequests> {
        lock(&self.held_requests)
    }

    pub fn sent_credentials(&self) -> MutexGuard<'_, SentCredentials> {
        lock(&self.sent_credentials)
    }

    pub(super) fn storage_origins(&self) -> MutexGuard<'_, SortedStrings> {
        lock(&self.storage_origins)
    }

    pub(super) fn outlasted_waits(&self) -> MutexGuard<'_, ExpiredWaits> {
        lock(&self.outlasted_waits)
    }
}

impl BrowserPage {
    /// Creates the state for a new page. With `lacks_scripts`, the page's blank first document has
    /// not been given Mendwright's scripts.
    pub(super) fn new(
        context: Arc<BrowserContext>,
        in_browser: Arc<dyn Page>,
        opener: Option<Self>,
        lacks_scripts: bool,
    ) -> Self {
        let tracker = PageTracker::new(in_browser.id().to_owned(), lacks_scripts);
        Self(Arc::new(PageParts {
            in_browser,
            opener,
            changes: ChangeNotifier::for_page(&context.changes),
            context,
            worker_realms: Mutex::default(),
            rules: Mutex::default(),
            tracker: Arc::new(Mutex::new(tracker)),
            devices: Mutex::default(),
            console: Mutex::default(),
            request_index: Mutex::default(),
            interception: Mutex::default(),
            session_storage_scripts: Mutex::default(),
            video: Mutex::default(),
            is_input_locked: AtomicBool::new(false),
        }))
    }

    /// Closes the page, and waits until the browser has reported that.
    pub async fn close(&self) {
        // An error is ignored, since the page may have closed itself already.
        let _ = self.in_browser().close().await;
        self.changes().until(|| self.is_closed()).await;
    }

    /// Records that the page has closed or crashed, or that the browser has gone.
    pub(super) fn mark_ended(&self, cause: ProtocolError) {
        let has_crashed = matches!(cause, ProtocolError::Crashed);
        self.tracker().page_ended(cause);
        reset(&self.0.interception);
        reset(&self.0.worker_realms);
        if !has_crashed {
            self.context().remove_page(self);
            // The rules are dropped, since a handler in them may hold the page, which would
            // otherwise never be freed.
            reset(&self.0.rules);
        }
        self.context().log_event(Some(self.id()), ContextEvent::StateChanged);
        self.changes().notify();
    }

    /// Returns whether the page has closed. A page that has crashed is not closed.
    pub fn is_closed(&self) -> bool {
        self.tracker().end_cause().is_some_and(|cause| !matches!(cause, ProtocolError::Crashed))
    }

    /// Fails if the page or its context has closed, if the page has crashed, if the connection to
    /// the browser is lost, or if the browser has refused to set the page up.
    pub fn check_alive(&self) -> Attempt<()> {
        self.context().check_not_closed()?;
        let end_cause = self.tracker().end_cause().cloned();
        let is_connected = self.context().in_browser.is_connected();
        let error = end_cause.or_else(|| (!is_connected).then_some(ProtocolError::Disconnected));
        match error.or_else(|| self.in_browser().setup_error()) {
            Some(error) => Err(Obstacle::Fatal(error.kind(), error.to_string())),
            None => Ok(()),
        }
    }

    /// Returns the URL that the browser last reported, without asking the page.
    pub fn last_url(&self) -> String {
        self.tracker().frames.main().map(|frame| frame.url.clone()).unwrap_or_default()
    }

    /// Returns whether the main frame has no URL of its own, as when the page has just been opened.
    pub fn is_blank(&self) -> bool {
        self.tracker().frames.main().is_none_or(|frame| frame.is_blank())
    }

    /// Returns whether the main frame is navigating to another document.
    pub fn is_leaving(&self) -> bool {
        self.tracker().frames.navigations().any(|(frame, _)| frame == self.id())
    }

    /// Awaits a call to the page. Returns `None` if the page starts to navigate away first, since
    /// the browser holds back calls to a page that is being left.
    pub(super) async fn unless_leaving<T>(&self, call: impl Future<Output = T>) -> Option<T> {
        let is_leaving = std::pin::pin!(self.changes().until(|| self.is_leaving()));
        match select(std::pin::pin!(call), is_leaving).await {
            Either::Left((reply, _)) => Some(reply),
            Either::Right(_) => None,
        }
    }

    /// Returns the realm of Mendwright's scripts in the main frame.
    pub(super) fn main_context(&self) -> Attempt<ScriptContext> {
        self.tracker().frames.isolated_context(self.id()).ok_or_else(Obstacle::document_replaced)
    }

    /// Returns the realm of the page's own scripts, given the isolated context in which
    /// Mendwright's scripts run in the same frame.
    pub(super) fn page_context_beside(&self, isolated: &ScriptContext) -> Attempt<ScriptContext> {
        let context =
            self.tracker().frames.get(&isolated.frame).and_then(|frame| frame.page_context.clone());
        context.ok_or_else(Obstacle::document_replaced)
    }

    /// Returns the realm of Mendwright's scripts in every frame, except for child
    /// frames that have stopped answering.
    pub(super) fn responsive_contexts(&self) -> Vec<ScriptContext> {
        let settings = self.settings();
        self.tracker().responsive_contexts(settings.settle.limit_within_timeout(settings.timeout))
    }

    /// Looks something up in the page's own rules, and then in the context's rules.
    pub(super) fn find_rule<T>(&self, find: impl Fn(&Rules) -> Option<T>) -> Option<T> {
        let own = find(&self.rules());
        own.or_else(|| find(&self.context().rules()))
    }

    pub fn viewport(&self) -> ViewportSize {
        self.rules().display().viewport.unwrap_or(self.settings().viewport)
    }

    pub fn id(&self) -> &str {
        self.0.in_browser.id()
    }

    pub fn context(&self) -> &Arc<BrowserContext> {
        &self.0.context
    }

    /// Returns the page that opened this page, if this page is a popup.
    pub fn opener(&self) -> Option<&Self> {
        self.0.opener.as_ref()
    }

    pub(super) fn in_browser(&self) -> &dyn Page {
        &*self.0.in_browser
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.context.settings
    }

    pub(super) fn changes(&self) -> &ChangeNotifier {
        &self.0.changes
    }

    pub(super) fn is_input_locked(&self) -> &AtomicBool {
        &self.0.is_input_locked
    }

    pub(super) fn shared_tracker(&self) -> Arc<Mutex<PageTracker>> {
        Arc::clone(&self.0.tracker)
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, PageTracker> {
        lock(&self.0.tracker)
    }

    pub(super) fn worker_realms(&self) -> MutexGuard<'_, Vec<Arc<dyn Realm>>> {
        lock(&self.0.worker_realms)
    }

    pub(super) fn rules(&self) -> MutexGuard<'_, Rules> {
        lock(&self.0.rules)
    }

    pub(super) fn session_storage_scripts(&self) -> MutexGuard<'_, Vec<(String, String)>> {
        lock(&self.0.session_storage_scripts)
    }

    pub(super) fn video(&self) -> MutexGuard<'_, Option<(Instant, Reply<()>)>> {
        lock(&self.0.video)
    }

    pub(super) fn devices(&self) -> MutexGuard<'_, InputDevices> {
        lock(&self.0.devices)
    }

    pub(super) fn console(&self) -> MutexGuard<'_, ConsoleProblems> {
        lock(&self.0.console)
    }

    pub(super) fn request_index(&self) -> MutexGuard<'_, RequestIndex> {
        lock(&self.0.request_index)
    }

    pub(super) fn interception(&self) -> MutexGuard<'_, Interception> {
        lock(&self.0.interception)
    }
}

impl ContextWorkers {
    fn new(context: &Arc<BrowserContext>) -> Arc<Self> {
        Arc::new(Self {
            context: Arc::clone(context),
            realms: Mutex::default(),
            requests: Mutex::default(),
            console: Mutex::default(),
            request_index: Mutex::default(),
            interception: Mutex::default(),
        })
    }

    pub fn context(&self) -> &Arc<BrowserContext> {
        &self.context
    }

    pub fn realms(&self) -> MutexGuard<'_, Vec<Arc<dyn Realm>>> {
        lock(&self.realms)
    }

    pub fn requests(&self) -> MutexGuard<'_, OpenRequests> {
        lock(&self.requests)
    }

    pub fn console(&self) -> MutexGuard<'_, ConsoleProblems> {
        lock(&self.console)
    }

    pub fn request_index(&self) -> MutexGuard<'_, RequestIndex> {
        lock(&self.request_index)
    }

    pub fn interception(&self) -> MutexGuard<'_, Interception> {
        lock(&self.interception)
    }
}
