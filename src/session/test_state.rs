//! [`TestState`], which holds all that the steps of one try of a test share, across its pages.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *try* is one
//! execution of a test; a failed test may be tried again. The *trace* holds the screenshots and
//! other details that the report shows for a test. A *fault* is a failure that no step returns, and
//! that fails the test at its end. *Memory* is a file for each test that describes the elements
//! which its passing runs used. To *heal* is to go on with the element that a broken locator was
//! meant to find.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use url::Url;

use super::context_state::{ContextState, within_open_timeout};
use super::endless_work::EndlessWork;
use super::handlers::BackgroundHandlers;
use super::input_history::InputHistory;
use super::locator_findings::LocatorFindings;
use super::panel_window::PanelWindow;
use super::passed_assertions::ProvisionalChecks;
use super::servers::TestServers;
use super::trace_activity::TraceActivity;
use crate::ai::Models;
use crate::config::Settings;
use crate::dom::Selector;
use crate::driver::{self, BrowserPage};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Decision, Memory, MemoryFile, MemoryKey};
use crate::naming;
use crate::protocol::Browser;
use crate::record::Record;
use crate::record::format::RecordLine;
use crate::redact::terminal;
use crate::sync::lock;

/// Says which test is running.
#[derive(Clone)]
pub(crate) struct TestInfo {
    /// The test's path, starting with the name of its binary.
    pub name: String,
    pub package_dir: PathBuf,
    /// How many tries of the test have failed before this one.
    pub retry: u32,
    /// Whether a program uses the browser outside any test. Nothing runs at the end of such a
    /// program to report heals and faults, so they are reported as they happen.
    pub is_standalone: bool,
}

pub(crate) struct TestState {
    pub info: TestInfo,
    pub settings: Arc<Settings>,
    pub record: Arc<Record>,
    pub servers: TestServers,
    pub models: Models,
    /// The test's runtime. The test's background handlers, such as the closures that answer routed
    /// requests, are spawned on it.
    pub runtime: tokio::runtime::Handle,
    pub background_handlers: BackgroundHandlers,
    pub inputs: InputHistory,
    pub endless_work: EndlessWork,
    pub screenshots: ScreenshotState,
    contexts: Contexts,
    memory: Mutex<Memory>,
    locator_findings: Mutex<LocatorFindings>,
    /// How many page snapshots without a name of their own have been taken.
    unnamed_snapshots: AtomicUsize,
    /// Whether the test's own code has failed or has skipped the test.
    has_body_ended_early: AtomicBool,
    stepping_window: Mutex<Option<PanelWindow>>,
}

/// The test's browser and its contexts. A context is a set of pages with their own cookies and
/// storage.
struct Contexts {
    /// `None` once the test's state is closed.
    browser: Mutex<Option<Arc<dyn Browser>>>,
    open: Mutex<Vec<OpenContext>>,
    /// The sign-ins that run with this test's routes and exposed functions.
    sign_ins: Mutex<Vec<Weak<TestState>>>,
    /// How many contexts have been opened, including those that are closed again.
    opened_count: AtomicU32,
    activity_of_closed: Mutex<TraceActivity>,
}

struct OpenContext {
    state: Arc<ContextState>,
    /// An open context keeps its test's state alive, on purpose. A program may drop its handles and
    /// still read a downloaded file, so a browser that is not closed lasts until the program ends.
    _test: Arc<TestState>,
}

/// What is needed to take the screenshots that Mendwright takes by itself: for a failure, for the
/// trace and for an AI model.
#[derive(Default)]
pub(crate) struct ScreenshotState {
    /// The elements that the test has hidden from AI models with `page.mask_for_ai`.
    masks: Mutex<Vec<Selector>>,
    /// The page of the latest step, which is the one that a failure's screenshot shows.
    last_used_page: Mutex<Option<BrowserPage>>,
    failure_count: AtomicUsize,
}

impl ScreenshotState {
    pub fn add_mask(&self, selector: Selector) {
        lock(&self.masks).push(selector);
    }

    pub fn masks(&self) -> Vec<Selector> {
        lock(&self.masks).clone()
    }

    pub fn set_last_used_page(&self, page: &BrowserPage) {
        *lock(&self.last_used_page) = Some(page.clone());
    }

    pub(super) fn last_used_page(&self) -> Option<BrowserPage> {
        lock(&self.last_used_page).clone()
    }

    /// Returns `failure-1.png`, then `failure-2.png`, and so on.
    pub(super) fn next_failure_file_name(&self) -> String {
        format!("failure-{}.png", self.failure_count.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

impl TestState {
    /// `web_servers` has the name and the URL of each `[web_server]` in the settings. Call
    /// [`Self::close`] at the end, since the state is not dropped while it has an open context.
    pub fn new(
        info: TestInfo,
        settings: Settings,
        record: Arc<Record>,
        web_servers: Vec<(String, Url)>,
        browser: Arc<dyn Browser>,
    ) -> Arc<Self> {
        let memory_folder = info.package_dir.join(&settings.memory_dir);
        let memory_path =
            MemoryFile::path_in_project(&memory_folder, &info.name, settings.project.as_deref());
        record.writer.write(RecordLine::Browser {
            id: browser.info().id.clone(),
            version: browser.info().version.clone(),
        });
        Arc::new(Self {
            servers: TestServers::new(web_servers),
            models: Models::new(settings.ai.clone(), record.writer.run_folder()),
            runtime: tokio::runtime::Handle::current(),
            background_handlers: BackgroundHandlers::default(),
            inputs: InputHistory::default(),
            endless_work: EndlessWork::default(),
            screenshots: ScreenshotState::default(),
            contexts: Contexts {
                sign_ins: Mutex::default(),
                browser: Mutex::new(Some(browser)),
                open: Mutex::default(),
                opened_count: AtomicU32::new(0),
                activity_of_closed: Mutex::default(),
            },
            memory: Mutex::new(Memory::open(memory_path, &info.name, settings.memory)),
            locator_findings: Mutex::default(),
            unnamed_snapshots: AtomicUsize::new(0),
            has_body_ended_early: AtomicBool::new(false),
            stepping_window: Mutex::default(),
            settings: Arc::new(settings),
            record,
            info,
        })
    }

    pub fn browser(&self) -> Result<Arc<dyn Browser>> {
        let closed = || Error::new(ErrorKind::Browser, "the browser was closed");
        lock(&self.contexts.browser).clone().ok_or_else(closed)
    }

    pub async fn open_context(
        self: &Arc<Self>,
        settings: Arc<Settings>,
    ) -> Result<Arc<ContextState>> {
        let opening = ContextState::open(self.browser()?, settings, &self.record, &self.servers);
        let context = Arc::new(opening.await?);
        // The browser may have been closed while the context was being opened.
        self.browser()?;
        self.contexts.opened_count.fetch_add(1, Ordering::Relaxed);
        // The context is added to `open` before its permissions are granted, so that it is closed
        // with the test even if granting them fails.
        lock(&self.contexts.open)
            .push(OpenContext { state: Arc::clone(&context), _test: Arc::clone(self) });
        context.apply_initial_rules().await?;
        Ok(context)
    }

    /// The contexts that are open, oldest first.
    pub fn contexts(&self) -> Vec<Arc<ContextState>> {
        lock(&self.contexts.open).iter().map(|open| Arc::clone(&open.state)).collect()
    }

    /// Notes that the pages of `sign_in` call this test's handlers.
    pub fn add_sign_in(&self, sign_in: &Arc<Self>) {
        lock(&self.contexts.sign_ins).push(Arc::downgrade(sign_in));
    }

    /// The sign-ins of this test that are under way.
    pub fn sign_ins(&self) -> Vec<Arc<Self>> {
        lock(&self.contexts.sign_ins).iter().filter_map(Weak::upgrade).collect()
    }

    /// How many contexts the test has opened, including those that it has closed again.
    pub fn opened_context_count(&self) -> u32 {
        self.contexts.opened_count.load(Ordering::Relaxed)
    }

    /// Notes that the test's own code has failed or has skipped the test, so that its recordings
    /// are incomplete. Call this before the teardowns run, since one of them may close a context.
    pub fn note_early_end(&self) {
        self.has_body_ended_early.store(true, Ordering::Relaxed);
    }

    /// Writes the files that a context has been recording, and adds a fault for each that cannot be
    /// written.
    pub async fn finish_recordings(&self, context: &ContextState) {
        for page in context.driver.pages() {
            self.save_video(&page).await;
        }
        for finish in context.take_recordings() {
            let has_passed = !self.has_body_ended_early.load(Ordering::Relaxed)
                && self.record.problems_at_end().is_empty()
                && !self.record.faults.has_unread_failures()
                && !self.has_unread_page_errors();
            if let Err(error) = finish(has_passed).await {
                self.add_fault(error.to_string());
            }
        }
    }

    /// Ends and saves the page's video, if it has one. A video that cannot be had, as after a
    /// crash, gives a notice and does not change the test's result.
    pub async fn save_video(&self, page: &BrowserPage) {
        match within_open_timeout(driver::video::finish(page)).await {
            Ok(Some(video)) => self.record.writer.add_video(video.began..video.ended, &video.mp4),
            Ok(None) => {}
            Err(error) => self.notice(&format!("a video of {} is lost: {error}", self.info.name)),
        }
    }

    /// Calls [`Self::finish_recordings`] for each open context.
    pub async fn finish_all_recordings(&self) {
        for context in self.contexts() {
            self.finish_recordings(&context).await;
        }
    }

    /// Closes a context. First adds a fault for the uncaught page errors that the test has neither
    /// read nor expected, and keeps the credentials that the context has sent so that they stay
    /// masked. If the test may get a trace, also saves the context's console messages and requests.
    pub fn close_context(&self, context: &Arc<ContextState>) {
        self.fail_for_page_errors_of(context);
        context.drop_scope_states();
        self.record.add_tokens(context.driver.sent_credentials().take());
        if self.record.writer.may_trace() {
            lock(&self.contexts.activity_of_closed).add(&context.driver, &self.record);
        }
        context.driver.close();
        lock(&self.contexts.open).retain(|open| !Arc::ptr_eq(&open.state, context));
    }

    /// Closes every context, and releases the browser.
    pub fn close(&self) {
        for context in self.contexts() {
            self.close_context(&context);
        }
        lock(&self.screenshots.last_used_page).take();
        self.stepping_window().take();
        self.inputs.forget_last_input();
        lock(&self.contexts.browser).take();
    }

    /// Brings the console messages, the requests and the dialogs in the trace up to date.
    pub fn update_trace_activity(&self) {
        let mut activity = lock(&self.contexts.activity_of_closed).clone();
        for context in self.contexts() {
            activity.add(&context.driver, &self.record);
        }
        activity.put_in_trace(&self.record);
    }

    /// Forgets the provisional checks of all pages. These are assertions that passed while a server
    /// might still send more, and were to be run again. This is called for each new mouse or
    /// keyboard action. That action may be the cause of any later change to a page, so such a
    /// change does not show that the assertions were wrong.
    pub fn drop_provisional_checks(&self) {
        for state in self.contexts().iter().flat_map(|context| context.scope_states()) {
            *state.provisional_checks() = ProvisionalChecks::default();
        }
    }

    /// Reports a failure that no step can return. It fails the test when the test ends. In a
    /// program that is not a test (`is_standalone`), it is printed at once.
    pub fn add_fault(&self, report: String) {
        if self.info.is_standalone {
            self.notice(&report);
        }
        self.record.faults.add(report);
    }

    /// Prints a notice that the user sees even if the test passes.
    pub fn notice(&self, text: &str) {
        terminal::notice(&self.record.redactor, text);
    }

    /// Adds faults for the pages' uncaught JavaScript errors, except those that the test has read
    /// or expected.
    pub fn fail_for_page_errors(&self) {
        for context in self.contexts() {
            self.fail_for_page_errors_of(&context);
        }
    }

    fn fail_for_page_errors_of(&self, context: &ContextState) {
        let reports = context.driver.page_errors().take_unread();
        for report in reports {
            self.add_fault(report);
        }
    }

    pub fn has_unread_page_errors(&self) -> bool {
        self.contexts().iter().any(|context| context.driver.page_errors().has_unread())
    }

    /// What passing runs of this test have stored about its elements, and what this run adds.
    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.memory)
    }

    /// The key under which memory stores what it knows of `locator` on the page at `url`.
    pub fn memory_key(&self, locator: &str, url: &str) -> MemoryKey {
        MemoryKey::new(locator, url, &self.record.redactor)
    }

    /// What models have decided for the steps with this key, and may be repeated. With `ai.second`,
    /// that leaves out the decisions of one model alone.
    pub fn stored_decisions(&self, key: &MemoryKey) -> Vec<Decision> {
        let mut decisions = self.memory().decisions(key);
        decisions.retain(|decision| decision.is_agreed || !self.models.needs_agreement());
        decisions
    }

    /// Whether the setting `ai.mask` or the test hides any elements from AI models.
    pub fn has_masks(&self) -> bool {
        !self.settings.ai.mask.is_empty() || !self.screenshots.masks().is_empty()
    }

    /// The inspector's window, while a person is running the test one step at a time.
    pub fn stepping_window(&self) -> MutexGuard<'_, Option<PanelWindow>> {
        lock(&self.stepping_window)
    }

    pub fn locator_findings(&self) -> MutexGuard<'_, LocatorFindings> {
        lock(&self.locator_findings)
    }

    /// Returns the test's name for the first page snapshot that has no name of its own, and then
    /// the same with `-2`, `-3` and so on.
    pub fn next_snapshot_name(&self) -> String {
        let stem = naming::file_stem(&self.info.name);
        match self.unnamed_snapshots.fetch_add(1, Ordering::Relaxed) + 1 {
            1 => stem,
            number => format!("{stem}-{number}"),
        }
    }
}
