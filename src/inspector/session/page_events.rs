//! Turns what happens in the app's pages into recorded steps, picked locators and offered
//! assertions.

use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::panel_commands::files_of_project;
use super::{ANSWER_TIME, InspectorSession, TimedEvent};
use crate::driver::{
    self, Arrival, ContextEvent, InspectorMessage, InspectorMode, OfferedAssertion,
};
use crate::inspector::code::{Statement, StatementCall};
use crate::inspector::recording::{Origin, PageContent};
use crate::inspector::state::Purpose;
use crate::inspector::suggestions::{has_secret, read_page, update_account, url_in_test};
use crate::step::unsettled_work;

/// How often the page is read after an action, and for how long. It is then read less often, so
/// that the next action is compared with a recent state.
const READ_INTERVAL: Duration = Duration::from_millis(250);
const TIME_TO_REACT: Duration = Duration::from_secs(5);
const IDLE_READ_INTERVAL: Duration = Duration::from_secs(1);
/// A page with pending work shows short-lived texts such as "Saving…", which make bad assertions.
/// So it is not read, unless the work goes on for longer than this.
const LONGEST_PENDING_WORK: Duration = Duration::from_secs(3);

impl InspectorSession {
    pub(super) fn note_answered_dialog(&mut self) {
        if let Some(dialog) = self.open_dialog.take_if(|dialog| dialog.outcome.get().is_some())
            && self.is_recording()
        {
            self.recording.add_dialog(&dialog);
            self.last_action = Instant::now();
        }
    }

    pub(super) async fn on_event(&mut self, at: Instant, event: ContextEvent) {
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
            ContextEvent::Page(popup) if self.is_recording() => {
                self.navigating_pages.insert(popup.id().to_owned());
                self.recording.add_popup(&popup);
            }
            ContextEvent::Download(download) if self.is_recording() => {
                self.navigating_pages.clear();
                self.recording.add_download(&download.suggested_name);
            }
            _ => {}
        }
    }

    /// Returns the calls that lead into a frame. An action may remove its own frame, so the last
    /// answer is kept for when there is no new one.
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
            // The listener in `run` has answered this message already.
            InspectorMessage::Ready => {}
            InspectorMessage::Entered => drop(self.calls_into(&origin).await),
            InspectorMessage::Leaving => {
                self.navigating_pages.insert(origin.page.id().to_owned());
            }
            InspectorMessage::Arrived { arrival, url } => {
                // A `goto` in place of the app's own navigation would hide that the app is broken.
                let is_by_app = self.navigating_pages.remove(origin.page.id());
                if self.is_recording() && !is_by_app {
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
                    self.state.pick_count += 1;
                    self.state.picked = code;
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

    /// Forgets what belonged to the previous action, and returns the page as it was before this
    /// one.
    fn note_action(&mut self, origin: &Origin) -> PageContent {
        (self.offers, self.are_offers_chosen, self.last_action) = (Vec::new(), false, origin.at);
        (self.state.files, self.state.problem) = (None, None);
        self.contents.get(origin.page.id()).cloned().unwrap_or_default()
    }

    pub(super) fn add_navigation(&mut self, arrival: Arrival, url: &str, origin: Origin) {
        let Some(page) = self.recording.variable_of(&origin.page).map(str::to_owned) else {
            return;
        };
        let call = match arrival {
            Arrival::Link => return,
            Arrival::Address => {
                StatementCall::Goto(url_in_test(url, self.scope.base_url().as_ref()))
            }
            Arrival::Reload => StatementCall::Action("reload()".to_owned()),
            Arrival::Back => StatementCall::Action("go_back()".to_owned()),
            Arrival::Forward => StatementCall::Action("go_forward()".to_owned()),
        };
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

    /// Reads the pages as a recording begins, so that its first action has a state to be compared
    /// with.
    pub(super) async fn remember_pages(&mut self) {
        for page in self.scope.context.driver.pages() {
            self.contents.insert(page.id().to_owned(), read_page(&page).await);
        }
    }

    /// Reads the pages if that is due, and works out what the last action has done.
    pub(super) async fn read_pages(&mut self, events: &UnboundedReceiver<TimedEvent>) {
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
            // Keep the offers when the page has nothing new any more, as when a toast has gone. The
            // recorded test will make its check while the toast is still there.
            if !offers.is_empty() && !self.are_offers_chosen {
                self.offers = offers;
            }
            self.contents.insert(page.id().to_owned(), content);
        }
    }
}
