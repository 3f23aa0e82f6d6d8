//! The steps that a person has recorded so far, and how each new action or event changes them.

use std::sync::Arc;
use std::time::Instant;

use super::code::{
    CodeWriter, DialogAnswer, Effect, Passwords, Statement, StatementCall, files_argument,
    unused_name,
};
use crate::driver::{BrowserDialog, BrowserPage, ReportedAction};
use crate::record::{OutlineEntry, StepAccount};
use crate::redact::Redactor;

/// A page as it was at one moment.
#[derive(Clone, Default)]
pub(super) struct PageContent {
    pub url: String,
    pub outline: Option<Arc<[OutlineEntry]>>,
    /// How many documents the page's frames had loaded.
    pub documents: u64,
}

/// Where and when the person has done something.
#[derive(Clone)]
pub(super) struct Origin {
    pub page: BrowserPage,
    /// The id of the frame.
    pub frame: String,
    pub at: Instant,
}

pub(super) struct RecordedStep {
    /// The page script's id for the action. Empty for any other step.
    id: String,
    pub statement: Statement,
    pub origin: Origin,
    pub page_before: PageContent,
    pub account: StepAccount,
    is_on_file_field: bool,
}

impl RecordedStep {
    fn new(statement: Statement, origin: Origin, page_before: PageContent) -> Self {
        let (id, account) = (String::new(), StepAccount::default());
        Self { id, statement, origin, page_before, account, is_on_file_field: false }
    }
}

pub(super) struct Recording {
    pub steps: Vec<RecordedStep>,
    /// The pages that the test has a variable for.
    variables: Vec<(BrowserPage, String)>,
    /// The passwords of steps that were undone or erased, which the page may still show.
    earlier_passwords: Vec<String>,
    /// The test's own secrets, if the recording is made within a paused test.
    secrets_of_test: Arc<Redactor>,
    surrounding_source: String,
}

/// Whether a text has a number that will probably be different in the next run, such as a time.
pub fn has_changing_number(text: &str) -> bool {
    text.split(' ').any(|word| word.bytes().filter(u8::is_ascii_digit).count() >= 4)
}

/// Whether the question of a `prompt` dialog asks for a secret.
pub fn asks_for_password(question: &str) -> bool {
    let question = question.to_lowercase();
    question.split(|letter: char| !letter.is_alphabetic()).any(|word| {
        ["passw", "passphrase", "passcode"].iter().any(|start| word.starts_with(start))
            || ["pin", "secret", "token", "key"].contains(&word)
    })
}

impl Recording {
    /// `variable` holds `page` in `surrounding_source`, which the steps will become part of.
    pub fn new(
        page: BrowserPage,
        variable: String,
        surrounding_source: String,
        secrets_of_test: Arc<Redactor>,
    ) -> Self {
        Self {
            steps: Vec::new(),
            variables: vec![(page, variable)],
            earlier_passwords: Vec::new(),
            secrets_of_test,
            surrounding_source,
        }
    }

    /// Returns `None` for a page that no recorded step has opened.
    pub fn variable_of(&self, page: &BrowserPage) -> Option<&str> {
        self.variables.iter().find(|(known, _)| known.id() == page.id()).map(|(_, it)| it.as_str())
    }

    /// Returns what has been typed as a password in the recorded steps.
    fn typed_passwords(&self) -> Passwords {
        let mut passwords = Passwords::default();
        for step in &self.steps {
            if let StatementCall::Fill(typed) = &step.statement.call
                && let Some(label) = &typed.secret_name
            {
                passwords.add(&typed.text, label);
            }
            for effect in &step.statement.effects {
                if let Effect::Dialog { answer: DialogAnswer::Password(text), .. } = effect {
                    passwords.add(text, "password");
                }
            }
        }
        passwords
    }

    /// Returns all the texts that the code must read from variables: the typed passwords, any other
    /// text that holds a secret, and any URL with credentials.
    fn passwords(&self) -> Passwords {
        let (mut passwords, mask) = (self.typed_passwords(), self.secret_mask());
        let has_credentials = |url: &str| *Redactor::default().for_message(url) != *url;
        for RecordedStep { statement, .. } in &self.steps {
            match &statement.call {
                StatementCall::Fill(typed) if mask(&typed.text) != typed.text => {
                    passwords.add(&typed.text, "secret");
                }
                StatementCall::Goto(url) if mask(url) != *url || has_credentials(url) => {
                    passwords.add(url, "url");
                }
                _ => {}
            }
            for effect in &statement.effects {
                if let Effect::Dialog { answer: DialogAnswer::AcceptWith(text), .. } = effect
                    && mask(text) != *text
                {
                    passwords.add(text, "secret");
                }
            }
        }
        passwords
    }

    /// The environment variables that the recorded code reads.
    pub fn password_variables(&self) -> Vec<String> {
        self.passwords().variables()
    }

    /// Returns a function that masks the typed passwords and the test's secrets in a text.
    pub fn secret_mask(&self) -> impl Fn(&str) -> String + use<> {
        let mut passwords = self.typed_passwords();
        for password in &self.earlier_passwords {
            passwords.add(password, "");
        }
        let (own, of_test) = (passwords.redactor(), Arc::clone(&self.secrets_of_test));
        move |text| own.mask_secrets(&of_test.mask_secrets(text)).into()
    }

    /// Returns `start` followed by the first of an element's locators that holds no secret.
    pub fn code_for(&self, start: &str, locators: &[String]) -> Option<String> {
        let mask = self.secret_mask();
        // The last locator is a path of tags, which has no text of the page.
        let locator = locators.iter().find(|it| mask(it) == **it).or(locators.last())?;
        Some(format!("{start}{locator}"))
    }

    /// Returns the lines of Rust for each step.
    pub fn lines(&self) -> Vec<Vec<String>> {
        self.lines_of(&Vec::from_iter(self.steps.iter().map(|step| &step.statement)))
    }

    pub fn lines_of(&self, statements: &[&Statement]) -> Vec<Vec<String>> {
        let (passwords, surrounding_source) = (&self.passwords(), &self.surrounding_source);
        CodeWriter { passwords, surrounding_source }.lines(statements)
    }

    pub fn add(&mut self, statement: Statement, origin: Origin, page_before: PageContent) {
        self.steps.push(RecordedStep::new(statement, origin, page_before));
    }

    /// Adds an action in place of those that it replaces. `page` is the variable of its page, and
    /// `start` is the code that its locators follow.
    pub fn add_action(
        &mut self,
        action: ReportedAction,
        (page, start): (&str, &str),
        mut origin: Origin,
        mut page_before: PageContent,
    ) {
        let mut effects = Vec::new();
        while let Some(replaced) = self.steps.pop_if(|last| action.replaces.contains(&last.id)) {
            (origin.at, page_before) = (replaced.origin.at, replaced.page_before);
            effects.splice(..0, replaced.statement.effects);
            // Remember a password that has been erased, since the page may still show it. One that
            // has only grown by another character is the start of the new step's password.
            if let StatementCall::Fill(old) = replaced.statement.call
                && old.secret_name.is_some()
                && !action.typed.as_ref().is_some_and(|new| new.text.starts_with(&old.text))
            {
                self.earlier_passwords.push(old.text);
            }
        }
        let destination = action.destination.and_then(|locators| self.code_for(start, &locators));
        let call = match (action.typed, destination) {
            (Some(typed), _) => StatementCall::Fill(typed),
            (_, Some(to)) => StatementCall::Action(format!("drag_to({to}){}", action.call)),
            _ => StatementCall::Action(action.call),
        };
        let statement = Statement {
            page: page.to_owned(),
            hovers: action.hovers.iter().filter_map(|it| self.code_for(start, it)).collect(),
            subject: self
                .code_for(start, &action.locators)
                .unwrap_or_else(|| format!("{page}.keyboard()")),
            call,
            effects,
        };
        self.steps.push(RecordedStep {
            id: action.id,
            is_on_file_field: action.is_file_field,
            ..RecordedStep::new(statement, origin, page_before)
        });
    }

    /// Removes the last step if it is the action with this id.
    pub fn withdraw(&mut self, id: &str) {
        self.steps.pop_if(|last| last.id == id && last.statement.effects.is_empty());
    }

    /// Removes the last step. The popups that it has opened are then no longer part of the test.
    pub fn undo(&mut self) {
        let Some(RecordedStep { statement, .. }) = self.steps.pop() else { return };
        for effect in &statement.effects {
            if let Effect::Popup { variable } = effect {
                self.variables.retain(|(_, known)| known != variable);
            }
        }
        if let StatementCall::Fill(typed) = statement.call {
            self.earlier_passwords.extend(typed.secret_name.map(|_| typed.text));
        }
    }

    /// Returns the last step that is no assertion.
    pub fn last_action(&mut self) -> Option<&mut RecordedStep> {
        self.steps
            .iter_mut()
            .rfind(|step| !matches!(step.statement.call, StatementCall::Assertion(_)))
    }

    /// Returns the last action if it was made on `page`, and so may have caused an event there.
    fn cause_in(&mut self, page: &str) -> Option<&mut RecordedStep> {
        self.last_action().filter(|step| step.origin.page.id() == page)
    }

    pub fn add_popup(&mut self, popup: &BrowserPage) {
        let names = Vec::from_iter(self.variables.iter().map(|(_, variable)| variable.as_str()));
        let variable =
            unused_name("popup", &format!("{} {}", self.surrounding_source, names.join(" ")));
        if let Some(step) = popup.opener().and_then(|opener| self.cause_in(opener.id())) {
            step.statement.effects.push(Effect::Popup { variable: variable.clone() });
            self.variables.push((popup.clone(), variable));
        }
    }

    /// Returns `text` if the test can expect it again, and may have it in its source.
    fn if_assertable(&self, text: &str) -> Option<String> {
        Some(text.to_owned())
            .filter(|_| !has_changing_number(text) && self.secret_mask()(text) == text)
    }

    pub fn add_download(&mut self, name: &str) {
        let name = self.if_assertable(name);
        // A link to a download may open a popup that never gets a document. A test is never told of
        // such a popup, so the recorded code must not wait for it.
        let empty = self.variables.extract_if(1.., |(page, _)| page.is_blank());
        let empty = Vec::from_iter(empty.map(|(_, variable)| variable));
        if let Some(RecordedStep { statement, .. }) = self.last_action() {
            statement
                .effects
                .retain(|it| !matches!(it, Effect::Popup { variable } if empty.contains(variable)));
            statement.effects.push(Effect::Download { name });
        }
    }

    /// Adds a dialog that has been answered. A test accepts the question about leaving a page by
    /// itself.
    pub fn add_dialog(&mut self, dialog: &BrowserDialog) {
        let Some((is_accepted, text)) = dialog.outcome.get() else { return };
        let answer = match (dialog.kind.as_str(), is_accepted) {
            ("beforeunload", true) => return,
            ("prompt", true) if asks_for_password(&dialog.message) => {
                DialogAnswer::Password(text.clone())
            }
            ("prompt", true) => DialogAnswer::AcceptWith(text.clone()),
            (_, true) => DialogAnswer::Accept,
            (_, false) => DialogAnswer::Dismiss,
        };
        let message = self.if_assertable(&dialog.message);
        if let Some(step) = self.last_action() {
            // A test has one handler at a time, so only an action's first dialog is recorded.
            if !step.statement.effects.iter().any(|it| matches!(it, Effect::Dialog { .. })) {
                step.statement.effects.push(Effect::Dialog { message, answer });
            }
        }
    }

    /// Adds the files that the person has chosen after the last action, or with none, removes a
    /// click that has done nothing but ask for files.
    pub fn add_files(&mut self, paths: Vec<String>) {
        if paths.is_empty() {
            self.steps.pop_if(|last| last.is_on_file_field);
        } else if let Some(step) = self.last_action() {
            if std::mem::take(&mut step.is_on_file_field) {
                step.statement.call =
                    StatementCall::Action(format!("set_input_files({})", files_argument(&paths)));
            } else {
                step.statement.effects.push(Effect::FileChooser { paths });
            }
        }
    }
}
