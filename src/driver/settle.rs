//! Asks every frame, and the network, what work is pending. `docs/waiting.md` has the rules.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::world::{World, read_value};
use super::{Attempt, Obstacle, Tab, Target};
use crate::error::ErrorKind;

/// A frame that takes longer to answer is running a script, or is held up by a navigation.
const ANSWER_TIME: Duration = Duration::from_secs(1);

/// Work that a page is waited for.
#[derive(Clone, Debug)]
pub(crate) struct Busy {
    /// The same for the same work, from one look to the next.
    pub key: String,
    pub kind: BusyKind,
    pub what: String,
    /// A request that the last input started.
    pub owed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BusyKind {
    /// A request or a navigation.
    Request,
    /// WebAssembly that is being fetched or compiled.
    Wasm,
    /// A timer or other callback.
    Task,
    /// A script that has arrived and not yet run.
    Script,
    /// An animation, or scrolling.
    Motion,
    /// A change that the next frame completes.
    Passing,
    /// A change that the next frame only shows, as nothing in the page reacts to frames.
    Paint,
}

impl BusyKind {
    /// Whether any page has it between two frames.
    pub fn is_fleeting(self) -> bool {
        matches!(self, Self::Passing | Self::Paint)
    }
}

/// How long a timer or loop that input started may be, and still be waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Covers a debounce, but does not sit out a toast whose button the test wants to click.
    Usual = 1500,
    /// For steps to which more waiting can only bring more certainty.
    Long = 2500,
}

#[derive(Deserialize)]
struct Reported {
    key: String,
    kind: BusyKind,
    what: String,
    url: Option<String>,
    #[serde(default)]
    owed: bool,
}

impl Tab {
    /// Everything that is pending. An empty list means that the page has settled.
    pub async fn busy(&self, patience: Patience) -> Vec<Busy> {
        self.busy_before(None, patience).await
    }

    /// The same, for a step that is about to act on `target`.
    pub async fn busy_before(&self, target: Option<&Target>, patience: Patience) -> Vec<Busy> {
        let members = self.members();
        let own = members.iter().map(|tab| tab.busy_itself(target, patience));
        // A popup with no address of its own is drawn by its opener's scripts, as a React portal is.
        let opener = self.opener().filter(|_| matches!(&*self.last_url(), "" | "about:blank"));
        join_all(own.chain(opener.map(|tab| tab.busy_itself(None, patience)))).await.concat()
    }

    async fn busy_itself(&self, target: Option<&Target>, patience: Patience) -> Vec<Busy> {
        if self.state().ended.is_some() || self.state().is_bare {
            return Vec::new();
        }
        let flush = std::mem::take(&mut self.state().needs_flush);
        let mut busy = self.look(target, patience, flush).await;
        // One frame may have sent another a message just after that one had answered.
        if busy.is_empty() && flush && self.state().frames.worlds().len() > 1 {
            busy = self.look(target, patience, flush).await;
        }
        self.state().needs_flush |= !busy.is_empty();
        busy
    }

    /// Later steps will not wait for this work again.
    pub fn give_up_on(&self, busy: &Busy) {
        self.state().given_up.insert(busy.key.clone());
    }

    pub fn has_given_up_on(&self, busy: &Busy) -> bool {
        let has = |tab: &Self| tab.state().given_up.contains(&busy.key);
        has(self) || self.members().iter().any(has)
    }

    /// Describes the last change to the DOM of any frame, if it was within `quiet`.
    pub async fn recent_change(&self, quiet: Duration) -> Attempt<Option<String>> {
        let worlds = self.answering_worlds();
        let asked = worlds.iter().map(|world| world.call("recentChange", json!(quiet.as_millis())));
        let changes: Attempt<Vec<Option<String>>> = join_all(asked).await.into_iter().collect();
        Ok(changes?.into_iter().flatten().next())
    }

    /// Whether a request or a timer that settling does not wait for could yet bring an element.
    pub async fn may_bring_more(&self, within: Duration) -> bool {
        let unanswered = self.state().network.unanswered();
        if unanswered.iter().any(|request| !self.settings().settle.ignores(&request.url)) {
            return true;
        }
        let worlds = self.answering_worlds();
        let asked = worlds
            .iter()
            .map(|world| world.call::<bool>("hasTimerWithin", json!(within.as_millis())));
        let answers = tokio::time::timeout(ANSWER_TIME, join_all(asked)).await;
        !answers.is_ok_and(|answers| answers.iter().all(|answer| matches!(answer, Ok(false))))
    }

    /// The frames' worlds, but for frames that have hung and not come round.
    pub(super) fn answering_worlds(&self) -> Vec<World> {
        let state = &mut *self.state();
        for (world, _) in state.overdue.extract_if(|_, answer| answer.now_or_never().is_some()) {
            state.given_up.remove(&world);
        }
        let mut worlds = state.frames.worlds();
        worlds.retain(|world| {
            world.frame == state.frames.main_id() || !state.given_up.contains(&world.unique_id)
        });
        worlds
    }

    async fn look(&self, target: Option<&Target>, patience: Patience, flush: bool) -> Vec<Busy> {
        let mut busy = Vec::new();
        // Chromium holds back calls to a page that is being left.
        if !self.is_leaving() {
            let render = std::mem::take(&mut self.state().needs_frame);
            let options = json!({
                "inputMs": patience as u32,
                "longPollMs": self.settings().settle.long_poll_age().as_millis(),
                "flush": flush,
                "render": render,
                "isSure": target.is_none(),
            });
            let worlds = self.answering_worlds();
            let asked = worlds.iter().map(|world| self.ask(world, options.clone(), target));
            busy = join_all(asked).await.concat();
        }
        busy.extend(self.busy_navigations());
        busy.extend(self.state().network.busy(&self.settings().settle));
        busy.extend(self.state().calls.iter().map(|(number, name)| Busy {
            key: format!("call {number}"),
            kind: BusyKind::Task,
            what: format!("a call to the exposed function {name}"),
            owed: false,
        }));
        // Something may have loaded, and started more, since the frames answered.
        let is_disturbed = self.state().needs_frame;
        let is_idle = busy.iter().all(|busy| busy.kind == BusyKind::Paint);
        if is_idle && (is_disturbed || self.main_world().is_err()) {
            busy.push(Self::changing());
        }
        busy
    }

    async fn ask(&self, world: &World, mut options: Value, target: Option<&Target>) -> Vec<Busy> {
        let is_here = |it: &&Target| world.frame == self.id() && it.selector.segments().len() == 1;
        let target = target.filter(is_here).filter(|target| target.glimpse.is_some());
        options["query"] = target.map(|target| target.query(0)).into();
        let stuck = |what: String, owed| {
            vec![Busy { key: world.unique_id.clone(), kind: BusyKind::Task, what, owed }]
        };
        let mut answer = world.send("busyAndGlance", options);
        let Ok(reply) = tokio::time::timeout(ANSWER_TIME, &mut answer).await else {
            self.state().overdue.insert(world.unique_id.clone(), answer);
            return stuck("a script that keeps the page from answering".to_owned(), false);
        };
        let reply = reply.map_err(Obstacle::from);
        let reported: Vec<Reported> = match reply.and_then(|reply| read_value(&reply)) {
            Ok((reported, glance)) => {
                if let Some(glimpse) = target.and_then(|target| target.glimpse.as_ref()) {
                    glimpse.set(glance);
                }
                reported
            }
            Err(Obstacle::Pending(_)) => return vec![Self::changing()],
            // What cannot be seen must not pass for settled.
            Err(Obstacle::Fatal(ErrorKind::Script, fault)) => return stuck(fault, true),
            // A frame that has crashed does no more work.
            Err(_) => return Vec::new(),
        };
        let counts = |Reported { kind, url, .. }: &Reported| match url {
            // A script element that was never fetched, as from `innerHTML`, never runs.
            Some(url) if *kind == BusyKind::Script => {
                self.state().network.has_just_delivered_script(url)
            }
            Some(url) => !self.settings().settle.ignores(url),
            None => true,
        };
        let busy = |Reported { key, kind, what, owed, .. }| Busy {
            key: format!("{} {key}", world.unique_id),
            kind,
            what,
            owed,
        };
        reported.into_iter().filter(counts).map(busy).collect()
    }

    pub(super) fn is_leaving(&self) -> bool {
        let frames = &self.state().frames;
        frames.navigations().any(|(frame, _)| frame == frames.main_id())
    }

    fn busy_navigations(&self) -> Vec<Busy> {
        let state = self.state();
        let settle = &self.settings().settle;
        let mut busy = Vec::new();
        for (frame, going) in state.frames.navigations() {
            let is_main = frame == state.frames.main_id();
            let owed = going.input != 0 && going.input == state.inputs.begun;
            let is_due = owed || going.since.elapsed() <= settle.long_poll_age();
            if is_main || (is_due && !settle.ignores(&going.url)) {
                let what = format!("the navigation to {}", going.url);
                let key = format!("{frame} {} {what}", going.input);
                busy.push(Busy { key, kind: BusyKind::Request, what, owed });
            }
        }
        busy
    }

    fn changing() -> Busy {
        let what = "changes to the DOM".to_owned();
        Busy { key: "loaded".to_owned(), kind: BusyKind::Passing, what, owed: false }
    }
}
