//! What mouse and keyboard input share: telling the frames that it is coming, and learning whether
//! it arrived where it was aimed.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{Either, join_all, select};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::tab::State;
use super::world::{World, read_value};
use super::{Attempt, Obstacle, Tab};
use crate::config::Settle;
use crate::error::ErrorKind;

/// A frame that is not the target may not hold up input for longer.
const BYSTANDER_TIME: Duration = Duration::from_millis(500);

const CAUSED_REQUESTS_KEPT: usize = 200;

/// Whether a step has done what cannot be undone, shared between its attempt and the ladder.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Option<Instant>>);

impl Progress {
    /// Notes that input, or a script, is going out now.
    pub fn advance(&self) {
        self.set(Some(Instant::now()));
    }

    /// Notes that what went out had no effect.
    pub fn reset(&self) {
        self.set(None);
    }

    pub fn last_advance(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, at: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = at;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Landed,
    /// The element was replaced between press and release.
    Lost,
    /// The element moved away between press and release.
    Missed,
    /// A guard kept it from the page.
    Blocked,
    Unseen,
}

impl Verdict {
    pub fn into_attempt(self, tab: &Tab) -> Attempt<()> {
        if self != Self::Landed {
            // A page or a browser that has gone is the greater matter.
            tab.check_alive()?;
        }
        let kind = ErrorKind::NotActionable;
        let unsure = "it is not sent again, since the page may have acted on it";
        match self {
            Self::Landed => Ok(()),
            Self::Blocked => Err(Obstacle::Transient(
                kind,
                "the input was about to hit another element, and was held back".to_owned(),
            )),
            Self::Lost => Err(Obstacle::Fatal(
                kind,
                format!("the page replaced the element while the button was down; {unsure}"),
            )),
            Self::Missed => Err(Obstacle::Fatal(
                kind,
                "the element moved away while the button was down, so it got no click, and nor \
                 would a person's; a field that loses the focus often shifts the layout so"
                    .to_owned(),
            )),
            Self::Unseen => Err(Obstacle::Fatal(
                kind,
                format!("the input was sent, but was not seen to reach the element; {unsure}"),
            )),
        }
    }
}

/// The number of the last input that has come to each stage.
#[derive(Default)]
pub(super) struct Inputs {
    planned: u64,
    pub begun: u64,
    /// Its first event has reached its target.
    landed: u64,
    /// So has all that a guard judges, after which the guard does nothing.
    done: u64,
    is_claimed: bool,
    /// How often a request of the last input has failed.
    failures: u64,
    /// How many of those failures had come when the page last changed in reaction to one.
    failures_drawn: u64,
    /// The methods and URLs of those that no retry has made good.
    failed_requests: Vec<String>,
    caused: Caused,
}

/// What the page's scripts have sent because of the last input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caused {
    /// The method and URL of each `fetch` and XHR.
    pub requests: Vec<String>,
    pub has_sent_socket_message: bool,
}

/// What has come of the requests that a tab's last input started.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputOutcome {
    /// The input's number, or 0 if there has been none.
    pub input: u64,
    pub failures: u64,
    /// How many of the failures the page has visibly reacted to.
    pub failures_drawn: u64,
    /// One has failed, and another that began after the input has no answer yet.
    pub has_open_request: bool,
    /// The method and URL of a request that has failed, and that no retry has made good.
    pub failed_request: Option<String>,
}

/// One step's hold on the tab's mouse and keyboard.
pub(crate) struct Claim<'a>(&'a Tab);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.state().inputs.is_claimed = false;
    }
}

impl State {
    /// `signal` is what our scripts have said.
    pub fn note_signal(&mut self, signal: &str, settle: &Settle) {
        let Some((event, subject)) = signal.split_once(' ') else { return };
        match (event, subject.parse()) {
            ("begun", Ok(number)) => self.note_begun(number),
            ("landed", Ok(number)) => self.inputs.landed = number,
            ("done", Ok(number)) => (self.inputs.landed, self.inputs.done) = (number, number),
            ("reacted", _) => self.inputs.failures_drawn = self.inputs.failures,
            ("caused", _) if self.inputs.caused.requests.len() < CAUSED_REQUESTS_KEPT => {
                self.inputs.caused.requests.push(subject.to_owned());
            }
            ("messaged", _) => self.inputs.caused.has_sent_socket_message = true,
            ("failed" | "recovered", _) => self.note_request(subject, event == "failed", settle),
            _ => {}
        }
    }

    /// `request` is a method and a URL. A retry may have another query than the request that failed.
    fn note_request(&mut self, request: &str, has_failed: bool, settle: &Settle) {
        if settle.ignores(request.split_once(' ').map_or(request, |(_method, url)| url)) {
            return;
        }
        let Inputs { failures, failed_requests, .. } = &mut self.inputs;
        failed_requests.retain(|other| other.split('?').next() != request.split('?').next());
        if has_failed {
            *failures += 1;
            failed_requests.push(request.to_owned());
        }
    }

    fn note_begun(&mut self, number: u64) {
        if number != self.inputs.begun {
            self.inputs.begun = number;
            (self.inputs.failures, self.inputs.failures_drawn) = (0, 0);
            self.inputs.failed_requests.clear();
            self.inputs.caused = Caused::default();
            self.network.input_began(number);
        }
    }
}

/// Input that is planned or under way. Dropping it lifts the guards, so a step that fails leaves the
/// page usable.
pub(super) struct Input<'a> {
    tab: &'a Tab,
    number: u64,
    target: World,
    is_guarded: bool,
    guarded_bystanders: Vec<World>,
}

impl Tab {
    pub fn input_outcome(&self) -> InputOutcome {
        let State { inputs, network, .. } = &*self.state();
        InputOutcome {
            input: inputs.begun,
            failures: inputs.failures,
            failures_drawn: inputs.failures_drawn,
            has_open_request: inputs.failures > 0 && network.has_open_fetch_since_input(),
            failed_request: inputs.failed_requests.first().cloned(),
        }
    }

    pub fn caused_by_last_input(&self) -> Caused {
        self.state().inputs.caused.clone()
    }

    /// Whether the test has sent input to the document that the tab now shows.
    pub fn has_had_input(&self) -> bool {
        self.state().network.input_in_document() != 0
    }

    /// Two steps at once would share one focus and one guard.
    pub fn claim_input(&self) -> Attempt<Claim<'_>> {
        let was_claimed = std::mem::replace(&mut self.state().inputs.is_claimed, true);
        let taken = || Obstacle::Pending("another step is giving this page input".to_owned());
        (!was_claimed).then(|| Claim(self)).ok_or_else(taken)
    }

    pub(super) fn plan_input(&self, target: &World) -> Input<'_> {
        let planned = &mut self.state().inputs.planned;
        *planned += 1;
        let (number, target) = (*planned, target.clone());
        Input { tab: self, number, target, is_guarded: false, guarded_bystanders: Vec::new() }
    }

    /// From here on, the work that the page starts is put down to this input, which no guard checks.
    pub(super) async fn begin_input(&self, target: &World) -> Attempt<Input<'_>> {
        let mut input = self.plan_input(target);
        input.begin(None).await.map(|()| input)
    }

    /// Resolves once `holds`, looking again at each event.
    pub(super) async fn until(&self, holds: impl Fn() -> bool) {
        let mut changes = self.changes();
        while !holds() && changes.changed().await.is_ok() {}
    }
}

impl Input<'_> {
    fn bystanders(&self) -> Vec<World> {
        let mut worlds = self.tab.answering_worlds();
        worlds.retain(|world| world.unique_id != self.target.unique_id);
        worlds
    }

    /// Whether no other frame needs telling, so that the call which checks the target may begin it.
    pub fn is_alone(&self) -> bool {
        self.bystanders().is_empty()
    }

    /// What begins it in the target's document. With a `device`, a guard checks its first event.
    pub fn cue(&mut self, device: Option<&str>) -> Value {
        self.is_guarded = device.is_some();
        json!({ "input": self.number, "device": device, "isTarget": true })
    }

    /// The target's document has taken the cue.
    pub fn note_begun(&self) {
        self.tab.state().note_begun(self.number);
    }

    /// Begins it in every frame.
    pub async fn begin(&mut self, device: Option<&str>) -> Attempt<()> {
        let cue = self.cue(device);
        let told = self.target.send("beginInput", cue);
        self.begin_elsewhere(device).await;
        read_value(&told.await?)
    }

    /// With a `device`, the other frames turn its events away.
    pub async fn begin_elsewhere(&mut self, device: Option<&str>) {
        self.note_begun();
        let bystanders = self.bystanders();
        let cue = json!({ "input": self.number, "device": device, "isTarget": false });
        let told = join_all(bystanders.iter().map(|world| world.send("beginInput", cue.clone())));
        self.guarded_bystanders = if device.is_some() { bystanders } else { Vec::new() };
        let _ = tokio::time::timeout(BYSTANDER_TIME, told).await;
    }

    /// Lifts the guards, and says what became of the input.
    pub async fn verdict(&mut self) -> Verdict {
        let guarded = std::mem::take(&mut self.guarded_bystanders);
        let disarm = |world: &World| world.send("disarmGuard", self.number.into());
        let read = |reply: Result<Value, _>| reply.ok().and_then(|reply| read_value(&reply).ok());
        let elsewhere = join_all(guarded.iter().map(disarm));
        if !std::mem::take(&mut self.is_guarded) || self.tab.state().inputs.done == self.number {
            return Verdict::Landed;
        }
        let at_target = disarm(&self.target);

        // Input that starts a navigation gets no answer until that ends, or none at all.
        let has_landed = || self.tab.state().inputs.landed == self.number;
        let has_left = std::pin::pin!(self.tab.until(|| has_landed() && self.tab.is_leaving()));
        let at_target = match select(at_target, has_left).await {
            Either::Left((reply, _)) => read(reply),
            Either::Right(_) => None,
        };
        match at_target {
            Some(Verdict::Unseen) | None if has_landed() => Verdict::Landed,
            Some(Verdict::Unseen) | None => {
                let mut elsewhere = elsewhere.await.into_iter().map(read);
                let was_blocked = elsewhere.any(|verdict| verdict == Some(Verdict::Blocked));
                if was_blocked { Verdict::Blocked } else { Verdict::Unseen }
            }
            Some(verdict) => verdict,
        }
    }
}

impl Drop for Input<'_> {
    fn drop(&mut self) {
        let target = self.is_guarded.then_some(&self.target);
        for world in self.guarded_bystanders.iter().chain(target) {
            drop(world.send("disarmGuard", self.number.into()));
        }
        self.tab.state().needs_flush = true;
    }
}
