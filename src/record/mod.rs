//! What happened in one test: the one source for its failure messages and notices.

mod advice;
mod failure;
mod heal;
mod log;
mod run;
mod scrub;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use advice::{FailureKind, ModelCall, Move, MoveKind, Remedy};
pub(crate) use failure::Failure;
pub(crate) use heal::Heal;
pub(crate) use log::WaitLog;
pub use run::{Detour, Fix, Replacement, Run, Site, Source};
pub(crate) use scrub::{Scrubber, without_credentials, without_url_secrets};

use crate::secret::{MASK, Secret};

/// A step as the user wrote it.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Such as `click` or `to_have_text`.
    pub name: String,
    pub site: &'static Location<'static>,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.site)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StepId(u64);

#[derive(Default)]
pub(crate) struct Record(Mutex<Facts>);

#[derive(Default)]
struct Facts {
    steps_built: u64,
    never_run: BTreeMap<StepId, Call>,
    last_started: Option<Call>,
    heals: Vec<Heal>,
    sound: BTreeSet<&'static Location<'static>>,
    scrubber: scrub::Scrubber,
    has_evidence: bool,
    steps_done: Vec<String>,
    model_calls: Vec<ModelCall>,
}

impl Record {
    pub fn step_built(&self, call: &Call) -> StepId {
        let mut facts = self.facts();
        facts.steps_built += 1;
        let id = StepId(facts.steps_built);
        facts.never_run.insert(id, call.clone());
        id
    }

    pub fn step_started(&self, id: StepId) {
        let mut facts = self.facts();
        facts.last_started = facts.never_run.remove(&id);
        facts.has_evidence = false;
    }

    pub fn last_started(&self) -> Option<Call> {
        self.facts().last_started.clone()
    }

    pub fn never_run(&self) -> Vec<Call> {
        self.facts().never_run.values().cloned().collect()
    }

    /// Notes that the last step failed, with a screenshot.
    pub fn evidence_kept(&self) {
        self.facts().has_evidence = true;
    }

    pub fn has_evidence(&self) -> bool {
        self.facts().has_evidence
    }

    /// A step in a loop heals many times, and is reported once.
    pub fn healed(&self, heal: Heal) {
        let mut facts = self.facts();
        if !facts
            .heals
            .iter()
            .any(|known| (known.site, &known.old, &known.new) == (heal.site, &heal.old, &heal.new))
        {
            facts.heals.push(heal);
        }
    }

    /// The calls at these sites built a locator that matched as written.
    pub fn matched(&self, sites: impl Iterator<Item = &'static Location<'static>>) {
        self.facts().sound.extend(sites);
    }

    pub fn sound_sites(&self) -> Vec<Site> {
        self.facts().sound.iter().map(|site| Site::from(*site)).collect()
    }

    pub fn heals(&self) -> Vec<Heal> {
        self.facts().heals.clone()
    }

    /// A step has worked. `step` names its locator, and never what it typed.
    pub fn step_done(&self, step: String) {
        self.facts().steps_done.push(step);
    }

    pub fn steps_done(&self) -> Vec<String> {
        self.facts().steps_done.clone()
    }

    /// Until it ends, the call counts as taking all of its `limit`.
    pub fn model_call_began(&self, limit: Duration) -> usize {
        let calls = &mut self.facts().model_calls;
        calls.push(ModelCall { milliseconds: limit.as_millis() as u64, ..ModelCall::default() });
        calls.len() - 1
    }

    pub fn model_call_ended(&self, number: usize, call: ModelCall) {
        self.facts().model_calls[number] = call;
    }

    pub fn model_calls(&self) -> Vec<ModelCall> {
        self.facts().model_calls.clone()
    }

    pub fn model_time(&self) -> Duration {
        self.facts().model_calls.iter().map(|call| Duration::from_millis(call.milliseconds)).sum()
    }

    /// How many secrets and credentials `text` shows.
    pub fn count_private(&self, text: &str) -> usize {
        let masks = |text: &str| text.matches(MASK).count();
        masks(&without_credentials(&self.scrub(text))).saturating_sub(masks(text))
    }

    pub fn keep_secret(&self, secret: &Secret) {
        self.facts().scrubber.add(secret.expose());
    }

    /// `text` without any secret that this test has used.
    pub fn scrub(&self, text: &str) -> String {
        self.facts().scrubber.scrub(text)
    }

    fn facts(&self) -> MutexGuard<'_, Facts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
