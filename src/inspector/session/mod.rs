//! Runs the inspector until the person is done: takes the messages of the app's pages and the
//! commands of the inspector's window, keeps the recording and its file up to date, and shows both.

mod page_events;
mod panel_commands;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::code::Statement;
use super::recording::{Origin, PageContent, Recording};
use super::source_file::SourceFile;
use super::state::{PanelCommand, PanelState, Purpose, ShownStep, panel_html};
use crate::driver::{
    self, Arrival, BrowserDialog, BrowserPage, ContextEvent, FileChooserField, InspectorMode,
};
use crate::error::{Error, ErrorKind, Result};
use crate::session::{PanelWindow, StepScope};
use crate::sync::lock;

/// How often the window's commands are read.
const TICK: Duration = Duration::from_millis(30);
/// A page does not answer while it shows a dialog or is being left.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// How a person has left the inspector.
#[derive(PartialEq, Eq)]
pub(crate) enum Leaving {
    Finished,
    /// The paused test is to run one step, and to pause again.
    Step,
}

/// Something that has happened in one of the app's pages, with its time.
type TimedEvent = (Instant, ContextEvent);

pub(crate) struct InspectorSession {
    scope: Arc<StepScope>,
    /// The page that the person has used last.
    page: BrowserPage,
    state: PanelState,
    /// A copy of `state.mode` for the thread that reads the browser's events.
    mode_for_new_documents: Arc<Mutex<InspectorMode>>,
    recording: Recording,
    /// Where recorded code goes, or why nothing can be recorded.
    file: Result<SourceFile, String>,
    written: Vec<String>,
    offers: Vec<Statement>,
    /// Whether the offers are for an element that the person has chosen, and must stay as they are.
    are_offers_chosen: bool,
    /// The latest content of each page, and the calls that lead into each frame, by their ids.
    contents: HashMap<String, PageContent>,
    frame_calls: HashMap<String, String>,
    /// The ids of the pages in which the app has started a navigation that has not arrived yet.
    navigating_pages: HashSet<String>,
    last_read: Instant,
    last_action: Instant,
    open_dialog: Option<Arc<BrowserDialog>>,
    open_chooser: Option<FileChooserField>,
    on_picked: fn(&str),
}

impl InspectorSession {
    /// `scope` is that of the page to begin with. `subject` and `detail` are shown at the top.
    /// `file` is where recorded code goes, or a sentence that says why nothing can be recorded.
    pub fn new(
        scope: Arc<StepScope>,
        purpose: Purpose,
        subject: String,
        detail: String,
        file: Result<SourceFile, String>,
    ) -> Result<Self> {
        let page = scope.driver.page().map_err(driver::Obstacle::into_error)?.clone();
        let (variable, source) = file.as_ref().map_or((None, ""), SourceFile::surroundings);
        let (variable, secrets) =
            (variable.unwrap_or("page").to_owned(), Arc::clone(&scope.record().redactor));
        let recording = Recording::new(page.clone(), variable, source.to_owned(), secrets);
        let package_dir = &scope.test.info.package_dir;
        let shown =
            |path: &Path| path.strip_prefix(package_dir).unwrap_or(path).display().to_string();
        let state = PanelState {
            purpose,
            mode: match purpose {
                Purpose::Record => InspectorMode::Record,
                Purpose::Pick => InspectorMode::Pick,
                Purpose::Paused | Purpose::Failed => InspectorMode::Off,
            },
            subject,
            detail,
            file: file.as_ref().ok().map(|file| shown(file.path())),
            steps: Vec::new(),
            can_undo: false,
            offers: Vec::new(),
            variables: Vec::new(),
            pointed: None,
            pick_count: 0,
            picked: String::new(),
            matches: String::new(),
            files: None,
            problem: None,
        };
        Ok(Self {
            scope,
            page,
            mode_for_new_documents: Arc::new(Mutex::new(state.mode)),
            state,
            recording,
            file,
            written: Vec::new(),
            offers: Vec::new(),
            are_offers_chosen: false,
            contents: HashMap::new(),
            frame_calls: HashMap::new(),
            navigating_pages: HashSet::new(),
            last_read: Instant::now(),
            last_action: Instant::now(),
            open_dialog: None,
            open_chooser: None,
            on_picked: |_| {},
        })
    }

    /// Has `function` called with the locator of each element that the person picks.
    pub fn on_picked(&mut self, function: fn(&str)) {
        self.on_picked = function;
    }

    /// Makes a `goto` the first step. Call this when the page has arrived at `url`.
    pub fn begin_with_goto(&mut self, url: &str) {
        let origin = Origin {
            page: self.page.clone(),
            frame: self.page.id().to_owned(),
            at: Instant::now(),
        };
        self.add_navigation(Arrival::Address, url, origin);
        let empty = PageContent { outline: Some(Arc::from([])), ..PageContent::default() };
        self.recording.last_action().into_iter().for_each(|step| step.page_before = empty.clone());
    }

    pub fn file(&self) -> Option<&SourceFile> {
        self.file.as_ref().ok()
    }

    /// The environment variables that the recorded code reads.
    pub fn password_variables(&self) -> Vec<String> {
        self.recording.password_variables()
    }

    pub async fn open_window(scope: &StepScope) -> Result<PanelWindow> {
        let test = &scope.test;
        PanelWindow::open(test.browser()?, scope.settings(), &test.record, &panel_html()).await
    }

    /// Runs until the person finishes, closes a window, or `is_ended` says so.
    pub async fn run(
        &mut self,
        window: &mut PanelWindow,
        is_ended: &(dyn Fn() -> bool + Sync),
    ) -> Leaving {
        let context = Arc::clone(&self.scope.context.driver);
        let (sender, mut events) = unbounded_channel();
        let mode = Arc::clone(&self.mode_for_new_documents);
        let listener = move |event: &ContextEvent| {
            // This loop may be busy for a while, and a document records nothing until it knows the
            // mode. So a new document is answered here, at once.
            driver::inspector::set_mode_of_new_document(event, *lock(&mode));
            let _ = sender.send((Instant::now(), event.clone()));
        };
        let listener = context.listeners().add(None, Arc::new(listener));
        let restore_dialogs = driver::inspector::leave_dialogs_open(&context);
        self.remember_pages().await;
        self.set_mode(self.state.mode);
        let mut shown = Value::Null;
        let leaving = loop {
            if let Some(leaving) = self.take_input(window, &mut events).await {
                break leaving;
            }
            if window.is_closed() || context.pages().is_empty() || is_ended() {
                break Leaving::Finished;
            }
            self.save();
            let state = self.current_state();
            if state != shown
                && matches!(timeout(ANSWER_TIME, window.show(state.clone())).await, Ok(Ok(())))
            {
                shown = state;
            }
            let _ = timeout(ANSWER_TIME, self.read_pages(&events)).await;
        };
        drop(context.listeners().remove(listener));
        restore_dialogs(&context);
        self.open_dialog.take().inspect(|dialog| dialog.answer_by_default());
        self.set_mode(InspectorMode::Off);
        driver::inspector::clear_matches(&context);
        self.save();
        leaving
    }

    /// Waits briefly for an event, and then handles all events and commands that have come.
    async fn take_input(
        &mut self,
        window: &mut PanelWindow,
        events: &mut UnboundedReceiver<TimedEvent>,
    ) -> Option<Leaving> {
        let mut next = timeout(TICK, events.recv()).await.ok().flatten();
        self.note_answered_dialog();
        while let Some((at, event)) = next {
            self.on_event(at, event).await;
            next = events.try_recv().ok();
        }
        while let Some(command) = window.next_command() {
            match serde_json::from_value(command) {
                Ok(PanelCommand::Finish) => return Some(Leaving::Finished),
                Ok(PanelCommand::Step) => return Some(Leaving::Step),
                Ok(command) => self.on_command(command).await,
                Err(error) => self.state.problem = Some(error.to_string()),
            }
        }
        None
    }

    fn is_recording(&self) -> bool {
        matches!(self.state.mode, InspectorMode::Record | InspectorMode::Assert)
    }

    fn set_mode(&mut self, mode: InspectorMode) {
        if let (InspectorMode::Record | InspectorMode::Assert, Err(reason)) = (mode, &self.file) {
            self.state.problem = Some(reason.clone());
            return;
        }
        (self.state.mode, self.state.pointed) = (mode, None);
        *lock(&self.mode_for_new_documents) = mode;
        driver::inspector::set_mode(&self.scope.context.driver, mode);
    }

    /// Writes the recording to its file if it has changed.
    fn save(&mut self) {
        let lines = self.recording.lines().concat();
        if let Some(file) = self.file.as_mut().ok().filter(|_| lines != self.written) {
            match file.write(&lines) {
                Ok(()) => self.written = lines,
                Err(error) => self.state.problem = Some(error.to_string()),
            }
        }
    }

    /// Fails, with the recorded code in its message, if that code could not be written to its file.
    pub fn require_saved(&self) -> Result {
        let lines = self.recording.lines().concat();
        if lines == self.written {
            return Ok(());
        }
        let problem = self.state.problem.as_deref().unwrap_or_default();
        let message = format!("{problem}. This was recorded:\n{}", lines.join("\n"));
        Err(Error::new(ErrorKind::Other, message))
    }

    fn current_state(&mut self) -> Value {
        let steps = self.recording.lines().into_iter().zip(&self.recording.steps);
        let steps =
            steps.map(|(lines, step)| ShownStep { lines, requests: step.account.requests.clone() });
        self.state.steps = steps.collect();
        self.state.offers = self.offer_codes();
        self.state.variables = self.recording.password_variables();
        self.state.can_undo = self.can_undo();
        serde_json::to_value(&self.state).unwrap_or_default()
    }
}
