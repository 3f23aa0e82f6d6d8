//! [`Record`], which holds all that is known about one try of a test.
//!
//! A *try* is one execution of a test; a failed test may be tried again. A *step* is one awaited
//! call of a test, such as a click or an assertion. A *fault* is a failure that no step returns,
//! and that fails the test at its end.

use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use super::faults::Faults;
use super::healing_results::HealingResults;
use super::model_calls::ModelCalls;
use super::output::writer::{RecordWriter, TryInfo};
use super::step_tracker::StepTracker;
use crate::config::Settings;
use crate::redact::{self, MASK, Redactor, Secret, secret};
use crate::sync::lock;

/// The error of `reject_formatted_secret` quotes this many characters of the text that comes before
/// the mask.
const CHARACTERS_QUOTED: usize = 30;

type SecretObserver = Box<dyn Fn(&str) + Send + Sync>;

/// What has happened so far in one try of a test.
pub(crate) struct Record {
    pub writer: Arc<RecordWriter>,
    /// Masks the secrets that this test has used: it replaces them in text with the mask, `MASK`.
    pub redactor: Arc<Redactor>,
    pub steps: StepTracker,
    pub faults: Faults,
    pub healing: HealingResults,
    pub model_calls: ModelCalls,
    /// The descriptions of the routes (the test's `route(…)` handlers) that no request has matched
    /// so far. Failure messages list them.
    unused_routes: Mutex<Vec<String>>,
    /// A function that is called with each secret and token when the test first uses it. A token is
    /// the value of a cookie or of an authorization header.
    secret_observer: Arc<OnceLock<SecretObserver>>,
}

impl Record {
    /// Starts the record of a try, and creates its file.
    pub fn open(info: &TryInfo<'_>, settings: &Settings) -> Self {
        let redactor = Arc::default();
        let writer = Arc::new(RecordWriter::open(info, settings, Arc::clone(&redactor)));
        Self::new(writer, redactor, Arc::default())
    }

    /// A record for steps whose failures are kept apart from this test's, such as the steps of a
    /// sign-in that several tests share. The steps are written to this test's file, and both
    /// records mask the same secrets.
    pub fn for_separate_steps(&self) -> Self {
        let observer = Arc::clone(&self.secret_observer);
        Self::new(Arc::clone(&self.writer), Arc::clone(&self.redactor), observer)
    }

    fn new(
        writer: Arc<RecordWriter>,
        redactor: Arc<Redactor>,
        secret_observer: Arc<OnceLock<SecretObserver>>,
    ) -> Self {
        Self {
            writer,
            redactor,
            steps: StepTracker::default(),
            faults: Faults::default(),
            healing: HealingResults::default(),
            model_calls: ModelCalls::default(),
            unused_routes: Mutex::default(),
            secret_observer,
        }
    }

    /// Masks `secret` from now on, and also in what has been written to the record's file so far.
    pub fn add_secret(&self, secret: &Secret) {
        if self.redactor.add_secret(secret.without_prefix()) {
            self.notify_secret_observer(secret.without_prefix());
            self.writer.mask_file_again();
        }
    }

    /// Like [`Self::add_secret`], for the values of cookies and of authorization headers. A value
    /// that could be an ordinary word of the page is left out.
    pub fn add_tokens(&self, tokens: impl IntoIterator<Item = String>) {
        let mut has_new_token = false;
        for token in tokens {
            if redact::is_distinctive(&token) && self.redactor.add_token(&token) {
                self.notify_secret_observer(&token);
                has_new_token = true;
            }
        }
        if has_new_token {
            self.writer.mask_file_again();
        }
    }

    /// Has `observer` called with each new secret and token from now on. Does nothing if the record
    /// has an observer already.
    pub fn observe_secrets(&self, observer: impl Fn(&str) + Send + Sync + 'static) {
        let _ = self.secret_observer.set(Box::new(observer));
    }

    fn notify_secret_observer(&self, text: &str) {
        if let Some(observe) = self.secret_observer.get() {
            observe(text);
        }
    }

    /// Adds a fault if `text`, which is about to go to the page, seems to have been made by
    /// formatting a `Secret`: it contains the mask, and this thread has formatted a secret.
    /// Formatting gives only the mask, so the page would get the wrong text.
    pub fn reject_formatted_secret(&self, text: &dyn Display) {
        if secret::has_been_formatted()
            && let Some((before, _)) = text.to_string().split_once(MASK)
        {
            let skipped = before.chars().count().saturating_sub(CHARACTERS_QUOTED);
            let shown: String = before.chars().skip(skipped).chain(MASK.chars()).collect();
            self.faults.add(format!(
                "a step was given {shown:?}, since formatting a `Secret` gives only {MASK}; use \
                 `secret.with_prefix(…)` or `secret.expose()`"
            ));
        }
    }

    /// Adds a fault for each step that is still running after the test's body has returned, which
    /// means that the test has spawned a task and not awaited it. A step within the handler of a
    /// route, a dialog or an exposed function is no fault, since handlers run alongside the test.
    pub fn fail_for_running_steps(&self) {
        for call in self.steps.running().iter().filter(|call| !call.is_in_handler) {
            self.faults.add(format!(
                "the test returned while a task was still running {call}; await that task's handle \
                 and the step's result"
            ));
        }
    }

    /// The reasons to fail a test whose body has returned without an error: its faults, and the
    /// steps that it has built and never run.
    pub fn problems_at_end(&self) -> Vec<String> {
        let mut problems = self.faults.all();
        let never_run = self.steps.never_run();
        if !never_run.is_empty() {
            let calls: String = never_run.iter().map(|call| format!("\n  {call}")).collect();
            problems.push(format!("a step was built but never run; add `.await?` to:{calls}"));
        }
        problems
    }

    /// Notes a new route, which counts as unused until [`Self::note_route_used`] is called.
    pub fn note_route_added(&self, description: String) {
        let unused = &mut *lock(&self.unused_routes);
        if !unused.contains(&description) {
            unused.push(description);
        }
    }

    pub fn note_route_used(&self, description: &str) {
        lock(&self.unused_routes).retain(|known| known != description);
    }

    pub fn unused_routes(&self) -> Vec<String> {
        lock(&self.unused_routes).clone()
    }
}
