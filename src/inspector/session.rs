//! Runs the inspector until the person is done: takes the messages of the app's pages and the
//! commands of the inspector's window, keeps the recording and its file up to date, and shows both.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

use super::code::{Statement, StatementCall};
use super::recording::{Origin, PageContent, Recording};
use super::source_file::SourceFile;
use super::state::{PanelCommand, PanelState, Purpose, ShownStep, panel_html};
use super::suggestions::{has_secret, read_page, update_account, url_in_test};
use crate::dom::rust_literal;
use crate::driver::{
    self, Arrival, BrowserDialog, BrowserPage, ContextEvent, FileChooserField, InputSentMarker,
    InspectorMessage, InspectorMode, OfferedAssertion, Upload,
};
use crate::error::Result;
use crate::session::{PanelWindow, StepScope};
use crate::step::unsettled_work;

/// How often the window's commands are read.
const TICK: Duration = Duration::from_millis(30);
/// How often the page is read after an action, and for how long. It is then read less often, so that
/// the next action is compared with a recent state.
const READ_INTERVAL: Duration = Duration::from_millis(250);
const TIME_TO_REACT: Duration = Duration::from_secs(5);
const IDLE_READ_INTERVAL: Duration = Duration::from_secs(1);
/// A page with pending work shows passing states such as "Saving…", which make bad assertions. So it
/// is not read, unless the work goes on for longer than this.
const LONGEST_PENDING_WORK: Duration = Duration::from_secs(3);
/// A document that arrives this soon after an action is taken to be that action's result.
const NAVIGATION_TIME: Duration = Duration::from_secs(1);
/// A page does not answer while it shows a dialog or is being left.
const ANSWER_TIME: Duration = Duration::from_secs(2);
const MOST_FILES_LISTED: usize = 300;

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
    last_read: Instant,
    last_action: Instant,
    open_dialog: Option<Arc<BrowserDialog>>,
    open_chooser: Option<FileChooserField>,
    on_picked: fn(&str),
}

impl InspectorSession {
    /// `scope` is that of the page to begin with. `subject` and `detail` are shown at the top.
    pub fn new(
        scope: Arc<StepScope>,
        purpose: Purpose,
        (subject, detail): (String, String),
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
            picked: (0, String::new()),
            matches: String::new(),
            files: None,
            problem: None,
        };
        Ok(Self {
            scope,
            page,
            state,
            recording,
            file,
            written: Vec::new(),
            offers: Vec::new(),
            are_offers_chosen: false,
            contents: HashMap::new(),
            frame_calls: HashMap::new(),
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
        let listener =
            move |event: &ContextEvent| drop(sender.send((Instant::now(), event.clone())));
        let listener = context.listeners().add(None, Arc::new(listener));
        let restore_dialogs = driver::inspector::leave_dialogs_open(&context);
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
        self.print_unsaved_code();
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
        driver::inspector::set_mode(&self.scope.context.driver, mode);
    }

    async fn on_command(&mut self, command: PanelCommand) {
        self.state.problem = None;
        match command {
            PanelCommand::SetMode(mode) => self.set_mode(mode),
            PanelCommand::TryLocator(text) => self.try_locator(&text).await,
            PanelCommand::TakeOffer(code) => self.take_offer(&code),
            PanelCommand::Undo if self.can_undo() => {
                self.recording.undo();
                // What the undone step has changed must not be offered as the result of another.
                (self.offers, self.are_offers_chosen) = (Vec::new(), true);
                (self.open_chooser, self.state.files) = (None, None);
                self.set_mode(self.state.mode);
            }
            PanelCommand::ChooseFiles(paths) => self.choose_files(paths).await,
            PanelCommand::Undo | PanelCommand::Step | PanelCommand::Finish => {}
        }
    }

    /// A new test keeps its first step, which opens the page.
    fn can_undo(&self) -> bool {
        self.recording.steps.len() > usize::from(self.state.purpose == Purpose::Record)
    }

    async fn try_locator(&mut self, text: &str) {
        driver::inspector::clear_matches(&self.scope.context.driver);
        if text.trim().is_empty() {
            return self.state.matches.clear();
        }
        let marking = timeout(ANSWER_TIME, driver::inspector::mark_matches(&self.page, text));
        self.state.matches = match marking.await {
            Ok(Ok(1)) => "1 element".to_owned(),
            Ok(Ok(count)) => format!("{count} elements"),
            Ok(Err(obstacle)) => obstacle.into_error().to_string(),
            Err(_) => "the page does not answer".to_owned(),
        };
    }

    fn offer_codes(&self) -> Vec<String> {
        let lines = self.recording.lines_of(&Vec::from_iter(&self.offers));
        lines.iter().map(|lines| lines.join("\n")).collect()
    }

    fn take_offer(&mut self, code: &str) {
        let Some(index) = self.offer_codes().iter().position(|offer| offer == code) else { return };
        let origin = Origin { page: self.page.clone(), frame: String::new(), at: Instant::now() };
        self.recording.add(self.offers.remove(index), origin, PageContent::default());
        self.are_offers_chosen = true;
        self.set_mode(self.state.mode);
    }

    async fn choose_files(&mut self, paths: Vec<String>) {
        let Some(chooser) = &self.open_chooser else { return };
        let full =
            Vec::from_iter(paths.iter().map(|path| self.scope.test.info.package_dir.join(path)));
        if let Some(missing) = full.iter().find(|path| !path.exists()) {
            self.state.problem = Some(format!("There is no file {}.", missing.display()));
            return;
        }
        let (files, sent) =
            (Vec::from_iter(full.into_iter().map(Upload::Path)), InputSentMarker::default());
        if !files.is_empty()
            && let Ok(Err(obstacle)) = timeout(
                ANSWER_TIME,
                driver::element::choose_files(&self.page, chooser, &files, &sent),
            )
            .await
        {
            self.state.problem = Some(obstacle.into_error().to_string());
            return;
        }
        if self.is_recording() {
            self.recording.add_files(paths);
        }
        (self.open_chooser, self.state.files, self.last_action) = (None, None, Instant::now());
    }

    fn note_answered_dialog(&mut self) {
        if let Some(dialog) = self.open_dialog.take_if(|dialog| dialog.outcome.get().is_some())
            && self.is_recording()
        {
            self.recording.add_dialog(&dialog);
            self.last_action = Instant::now();
        }
    }

    async fn on_event(&mut self, at: Instant, event: ContextEvent) {
        self.note_answered_dialog();
        match event {
            ContextEvent::Inspector { page, frame, message } => {
                if let Ok(message) = serde_json::from_str(&message) {
                    self.on_message(message, Origin { page, frame, at }).await;
                }
            }
            ContextEvent::Dialog(dialog) => self.open_dialog = Some(dialog),
            ContextEvent::FileChooser(chooser) => {
                self.open_chooser = Some(chooser);
                self.state.files = Some(files_of_project(&self.scope.test.info.package_dir));
            }
            ContextEvent::Page(popup) if self.is_recording() => self.recording.add_popup(&popup),
            ContextEvent::Download(download) if self.is_recording() => {
                self.recording.add_download(&download.suggested_name)
            }
            _ => {}
        }
    }

    /// Returns the calls that lead into a frame. An action may remove its own frame, so the last answer
    /// is kept for when there is no new one.
    async fn calls_into(&mut self, Origin { page, frame, .. }: &Origin) -> Option<String> {
        if frame == page.id() {
            return Some(String::new());
        }
        let known = self.frame_calls.contains_key(frame);
        let time = if known { READ_INTERVAL } else { ANSWER_TIME };
        if let Ok(Ok(calls)) = timeout(time, driver::inspector::calls_into_frame(page, frame)).await
        {
            self.frame_calls.insert(frame.clone(), calls);
        }
        self.frame_calls.get(frame).cloned()
    }

    /// Returns the variable of the page, and the code that a locator in the frame follows. Shows a
    /// problem if the test cannot reach the frame.
    async fn start_of_locators(&mut self, origin: &Origin) -> Option<(String, String)> {
        self.page = origin.page.clone();
        let variable =
            self.recording.variable_of(&origin.page).or((!self.is_recording()).then_some("page"));
        let found = variable.map(str::to_owned).zip(self.calls_into(origin).await);
        if found.is_none() {
            let problem =
                "That was not recorded, since no step of the test leads to its page or frame.";
            self.state.problem = Some(problem.to_owned());
        }
        found.map(|(variable, calls)| (variable.clone(), format!("{variable}.{calls}")))
    }

    async fn on_message(&mut self, message: InspectorMessage, origin: Origin) {
        match message {
            InspectorMessage::Ready => {
                driver::inspector::set_mode_of_frame(&origin.page, &origin.frame, self.state.mode)
            }
            InspectorMessage::Entered => drop(self.calls_into(&origin).await),
            InspectorMessage::Arrived { arrival, url } => {
                let began = self.recording.last_action().map(|step| step.origin.at);
                let follows_action =
                    began.is_some_and(|_| origin.at < self.last_action + NAVIGATION_TIME);
                let is_new_popup =
                    origin.page.opener().is_some() && !self.contents.contains_key(origin.page.id());
                if self.is_recording() && !follows_action && !is_new_popup {
                    self.add_navigation(arrival, &url, origin);
                }
            }
            InspectorMessage::Action(action) => {
                let Some((variable, start)) = self.start_of_locators(&origin).await else { return };
                if self.open_chooser.take().is_some() {
                    self.recording.add_files(Vec::new());
                }
                let before = self.note_action(&origin);
                self.recording.add_action(action, (&variable, &start), origin, before);
            }
            InspectorMessage::Withdrawn { id } => self.recording.withdraw(&id),
            InspectorMessage::Pointed { locators } => {
                let start = self.start_of_locators(&origin).await;
                self.state.pointed =
                    start.and_then(|(_, start)| self.recording.code_for(&start, &locators));
            }
            InspectorMessage::Picked { locators, hovers, assertions } => {
                let Some((variable, start)) = self.start_of_locators(&origin).await else { return };
                if self.state.mode == InspectorMode::Assert {
                    self.offer_assertions((&variable, &start), &hovers, assertions);
                    self.set_mode(InspectorMode::Record);
                } else if let Some(code) = self.recording.code_for(&start, &locators) {
                    (self.on_picked)(&code);
                    self.try_locator(&code).await;
                    self.state.picked = (self.state.picked.0 + 1, code);
                    self.stop_choosing();
                }
            }
            InspectorMessage::Cancelled if self.state.mode == InspectorMode::Assert => {
                self.set_mode(InspectorMode::Record)
            }
            InspectorMessage::Cancelled if self.state.purpose == Purpose::Pick => {
                self.set_mode(InspectorMode::Off)
            }
            InspectorMessage::Cancelled => self.stop_choosing(),
        }
    }

    /// Goes back to what the inspector is for, after an element has been picked.
    fn stop_choosing(&mut self) {
        match self.state.purpose {
            Purpose::Record => self.set_mode(InspectorMode::Record),
            Purpose::Pick => {}
            Purpose::Paused | Purpose::Failed => self.set_mode(InspectorMode::Off),
        }
    }

    /// Forgets what belonged to the previous action, and returns the page as it was before this one.
    fn note_action(&mut self, origin: &Origin) -> PageContent {
        (self.offers, self.are_offers_chosen, self.last_action) = (Vec::new(), false, origin.at);
        (self.state.files, self.state.problem) = (None, None);
        self.contents.get(origin.page.id()).cloned().unwrap_or_default()
    }

    fn add_navigation(&mut self, arrival: Arrival, url: &str, origin: Origin) {
        let Some(page) = self.recording.variable_of(&origin.page).map(str::to_owned) else {
            return;
        };
        let url = self.recording.secret_mask()(&url_in_test(url, self.scope.base_url().as_ref()));
        let call = StatementCall::Action(match arrival {
            Arrival::Address => format!("goto({})", rust_literal(&url)),
            Arrival::Reload => "reload()".to_owned(),
            Arrival::Back => "go_back()".to_owned(),
            Arrival::Forward => "go_forward()".to_owned(),
        });
        let (hovers, effects) = Default::default();
        let before = self.note_action(&origin);
        self.recording.add(
            Statement { subject: page.clone(), page, hovers, call, effects },
            origin,
            before,
        );
    }

    fn offer_assertions(
        &mut self,
        (variable, start): (&str, &str),
        hovers: &[Vec<String>],
        assertions: Vec<OfferedAssertion>,
    ) {
        let code_for = |locators: &Vec<String>| self.recording.code_for(start, locators);
        let statement_for = |offer: OfferedAssertion| {
            Some(Statement {
                page: variable.to_owned(),
                hovers: hovers.iter().filter_map(code_for).collect(),
                subject: code_for(&offer.locators)?,
                call: StatementCall::Assertion(offer.call),
                effects: Vec::new(),
            })
        };
        let mask = self.recording.secret_mask();
        let offers = assertions.into_iter().filter_map(statement_for);
        self.offers = offers.filter(|offer| !has_secret(offer, &mask)).collect();
        self.are_offers_chosen = true;
    }

    /// Reads the pages if that is due, and works out what the last action has done.
    async fn read_pages(&mut self, events: &UnboundedReceiver<TimedEvent>) {
        let since_action = self.last_action.elapsed();
        let interval =
            if since_action < TIME_TO_REACT { READ_INTERVAL } else { IDLE_READ_INTERVAL };
        let is_due = self.last_read.elapsed().min(since_action * 2) >= interval;
        if !is_due || !self.is_recording() || self.open_dialog.is_some() {
            return;
        }
        self.last_read = Instant::now();
        for page in self.scope.context.driver.pages() {
            let scope = self.scope.page_scope(&page);
            let is_busy = !unsettled_work(&scope).await.is_ok_and(|work| work.is_empty());
            if page.is_leaving() || (is_busy && since_action < LONGEST_PENDING_WORK) {
                continue;
            }
            let content = read_page(&page).await;
            let origin = self.recording.last_action().map(|step| step.origin.clone());
            let mut offers = Vec::new();
            if let Some(origin) =
                origin.filter(|it| it.page.id() == page.id() && since_action < TIME_TO_REACT)
            {
                let calls = self.frame_calls.get(&origin.frame).cloned().unwrap_or_default();
                offers = update_account(&mut self.recording, &scope, &content, &calls).await;
            }
            // An action that has been reported meanwhile may have changed what was read.
            if !events.is_empty() {
                return;
            }
            // An offer stays when its message fades away, since the test will be quicker than that.
            if !offers.is_empty() && !self.are_offers_chosen {
                self.offers = offers;
            }
            self.contents.insert(page.id().to_owned(), content);
        }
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

    fn print_unsaved_code(&self) {
        let lines = self.recording.lines().concat();
        if lines != self.written {
            let problem = self.state.problem.as_deref().unwrap_or_default();
            self.scope.test.notice(&format!("{problem}. This was recorded:\n{}", lines.join("\n")));
        }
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

/// Lists some files that a test could upload, by their paths from the package's folder.
fn files_of_project(package_dir: &Path) -> Vec<String> {
    let mut files = Vec::new();
    let mut folders = std::collections::VecDeque::from([package_dir.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| files.len() < MOST_FILES_LISTED) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(MOST_FILES_LISTED) {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.')
                || name.ends_with(".rs")
                || ["target", "node_modules"].contains(&&*name)
            {
                continue;
            }
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true => folders.push_back(path),
                false => files.extend(
                    path.strip_prefix(package_dir)
                        .map(|it| it.display().to_string().replace('\\', "/")),
                ),
            }
        }
    }
    crate::sorting::sort(&mut files);
    files
}
