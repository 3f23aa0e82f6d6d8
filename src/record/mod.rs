//! What happened in one test: the one source for its failure messages and notices.

mod failure;
mod heal;
mod log;
mod run;
mod scrub;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use failure::Failure;
pub(crate) use heal::Heal;
pub(crate) use log::WaitLog;
pub use run::{Fix, Replacement, Run, Site, Source};

use crate::secret::Secret;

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
