//! What happened in one test: the one source for its messages, its trace and its history.

mod advice;
mod failure;
mod faults;
mod files;
pub mod format;
mod heal;
mod log;
mod logbook;
mod parent;
mod process;
mod rejection;
mod replace;
mod run;
mod secrets;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

pub use advice::{FailureKind, ModelCall, Move, MoveKind, Remedy};
pub(crate) use failure::Failure;
pub(crate) use files::target_folder;
pub use files::{make_private_folder, open_private, write_private};
pub(crate) use heal::Heal;
pub(crate) use log::WaitLog;
pub(crate) use logbook::{Heading, Logbook};
pub(crate) use process::record_this_process;
pub use process::{ProcessFile, partition_in};
pub use rejection::Rejection;
pub use replace::replace_file;
pub use run::{
    Check, Detour, Fix, ProposalCause, Proposed, Replacement, Run, RunEnding, Site, Source,
};

use crate::config::Settings;
use crate::error::ReadFlag;
use crate::redact::Scrubber;
use crate::sync::lock;

/// A step as the user wrote it.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Such as `click` or `to_have_text`.
    pub name: String,
    pub site: &'static Location<'static>,
    /// The `page.step(…)`s that it runs in, outermost first.
    pub within: Option<String>,
    /// A handler of a route, a dialog or an exposed function runs it, beside the test's own steps.
    pub is_in_handler: bool,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.site)?;
        self.within.iter().try_for_each(|within| write!(f, ", in {within}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StepId(u64);

type SecretObserver = Box<dyn Fn(&str) + Send + Sync>;

pub(crate) struct Record {
    pub logbook: Arc<Logbook>,
    scrubber: Arc<Mutex<Scrubber>>,
    /// A function that is called with each secret and token when the test first uses it.
    secret_observer: Arc<OnceLock<SecretObserver>>,
    facts: Mutex<Facts>,
}

#[derive(Default)]
struct Facts {
    steps_built: u64,
    never_run: BTreeMap<StepId, Call>,
    running: BTreeMap<StepId, Call>,
    /// The same for `page.step(…)`s.
    groups: BTreeMap<StepId, Call>,
    last_started: Option<Call>,
    faults: Vec<String>,
    last_action: Option<Call>,
    actions_started: u64,
    /// The report of each assertion that has failed, and whether the test has read its error.
    failed_assertions: Vec<(ReadFlag, String)>,
    /// The routes that no request has matched so far, as a failure names them.
    unused_routes: Vec<String>,
    is_after_action: bool,
    heals: Vec<Heal>,
    proposals: Vec<Fix>,
    checks: Vec<Check>,
    sound: BTreeSet<&'static Location<'static>>,
    has_evidence: bool,
    steps_done: Vec<String>,
    model_calls: Vec<ModelCall>,
}

pub(crate) struct UnderWay<'a>(&'a Record, StepId);

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        let mut facts = self.0.facts();
        facts.running.remove(&self.1);
        facts.groups.remove(&self.1);
    }
}

impl Record {
    pub fn open(heading: &Heading<'_>, settings: &Settings) -> Self {
        let scrubber = Arc::default();
        let logbook = Arc::new(Logbook::open(heading, settings, Arc::clone(&scrubber)));
        Self { logbook, scrubber, secret_observer: Arc::default(), facts: Mutex::default() }
    }

    /// For steps that are judged by themselves, though they are part of this test's story.
    pub fn aside(&self) -> Self {
        Self {
            logbook: Arc::clone(&self.logbook),
            scrubber: Arc::clone(&self.scrubber),
            secret_observer: Arc::clone(&self.secret_observer),
            facts: Mutex::default(),
        }
    }

    pub fn step_built(&self, call: &Call) -> StepId {
        let mut facts = self.facts();
        facts.steps_built += 1;
        let id = StepId(facts.steps_built);
        facts.never_run.insert(id, call.clone());
        id
    }

    /// The step counts as running until the result is dropped.
    pub fn step_started(&self, id: StepId, call: &Call, is_group: bool) -> UnderWay<'_> {
        let mut facts = self.facts();
        facts.never_run.remove(&id);
        if is_group {
            facts.groups.insert(id, call.clone());
        } else {
            facts.running.insert(id, call.clone());
            facts.last_started = Some(call.clone());
            facts.has_evidence = false;
        }
        UnderWay(self, id)
    }

    /// The steps under way or, if the test is between steps, the innermost group.
    pub fn running(&self) -> Vec<Call> {
        let facts = self.facts();
        let group = facts.groups.values().next_back().filter(|_| facts.running.is_empty());
        facts.running.values().chain(group).cloned().collect()
    }

    pub fn action_started(&self, call: &Call) {
        let mut facts = self.facts();
        facts.last_action = Some(call.clone());
        facts.actions_started += 1;
    }

    /// A number that grows with each attempt at an action.
    pub fn actions_started(&self) -> u64 {
        self.facts().actions_started
    }

    /// Says which step is under way and which action came before it, for something that has just
    /// happened in a page.
    pub fn describe_moment(&self) -> Vec<String> {
        let facts = self.facts();
        let running = facts.running.values().next_back();
        let action = facts.last_action.as_ref().or(facts.last_started.as_ref());
        let earlier = action.filter(|action| running.is_none_or(|it| it.site != action.site));
        let during = running.map(|call| format!("during       {call}"));
        during.into_iter().chain(earlier.map(|call| format!("after        {call}"))).collect()
    }

    /// Notes whether the step that has just ended was an action.
    pub fn set_after_action(&self, is_after_action: bool) {
        self.facts().is_after_action = is_after_action;
    }

    /// Whether the step was built just after an action had ended, and none has been built since.
    pub fn follows_action(&self, id: StepId) -> bool {
        let facts = self.facts();
        facts.is_after_action
            && id.0 == facts.steps_built
            && facts.running.is_empty()
            && facts.never_run.len() == 1
    }

    pub fn last_started(&self) -> Option<Call> {
        self.facts().last_started.clone()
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

    /// A step has failed with this proposal, or has followed it.
    pub fn proposed(&self, fix: Fix) {
        let proposals = &mut self.facts().proposals;
        proposals.extend((!proposals.contains(&fix)).then_some(fix));
    }

    pub fn proposals(&self) -> Vec<Fix> {
        self.facts().proposals.clone()
    }

    /// A count or a check of absence has run with a locator that matched nothing as written.
    pub fn checked(&self, check: Check) {
        let checks = &mut self.facts().checks;
        checks.extend((!checks.contains(&check)).then_some(check));
    }

    pub fn checks(&self) -> Vec<Check> {
        self.facts().checks.clone()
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

    fn facts(&self) -> MutexGuard<'_, Facts> {
        lock(&self.facts)
    }
}
