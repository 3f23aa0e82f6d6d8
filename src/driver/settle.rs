//! Asks every frame, and the network, what work is pending.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::workers::WorkerJob;
use super::world::{World, read_value};
use super::{Attempt, Cause, Obstacle, Tab, Target, Work, WorkKind};
use crate::error::ErrorKind;

/// A frame that takes longer to answer is running a script, or is held up by a navigation.
const ANSWER_TIME: Duration = Duration::from_secs(1);

/// What a step wants to know of the page.
#[derive(Clone, Copy)]
pub(crate) struct Inspection<'a> {
    /// The element that the step is about to act on.
    pub target: Option<&'a Target>,
    /// Whether to look for toasts, and for elements that say that the page is busy.
    pub reads_signs: bool,
    /// A worker that has only timers of this length or more is not busy.
    pub timeout: Duration,
}

#[derive(Default, Deserialize)]
pub(crate) struct PendingWork {
    pub work: Vec<Work>,
    /// The signatures of the work that has ended since the last look.
    pub ended: Vec<String>,
}

impl PendingWork {
    fn of(work: Work) -> Self {
        Self { work: vec![work], ended: Vec::new() }
    }

    pub fn append(&mut self, other: Self) {
        self.work.extend(other.work);
        self.ended.extend(other.ended);
    }
}

/// Stands for whatever the page does about something that has just happened.
fn reaction() -> Work {
    Work::new("loaded", WorkKind::Render, "changes to the DOM")
}

impl Tab {
    /// Everything that is pending, background work included, but for what `settle.ignore` lists.
    pub async fn pending_work(&self, inspection: Inspection<'_>) -> Attempt<PendingWork> {
        let members = self.members();
        let own = members.iter().map(|tab| tab.own_pending_work(inspection));
        let of_opener = Inspection { target: None, ..inspection };
        let opener = self.drawing_opener().map(|tab| tab.own_pending_work(of_opener));
        let mut all = PendingWork::default();
        for pending in join_all(own.chain(opener)).await {
            all.append(pending?);
        }
        Ok(all)
    }

    /// A popup with no address of its own is drawn by its opener's scripts, as a React portal is.
    fn drawing_opener(&self) -> Option<&Self> {
        self.opener().filter(|_| matches!(&*self.last_url(), "" | "about:blank"))
    }

    async fn own_pending_work(&self, inspection: Inspection<'_>) -> Attempt<PendingWork> {
        if self.state().ended.is_some() || self.state().is_bare {
            return Ok(PendingWork::default());
        }
        let flush = std::mem::take(&mut self.state().needs_flush);
        let first = self.look(inspection, flush).await?;
        let is_changing =
            |work: &Work| matches!(work.kind, WorkKind::Render | WorkKind::HungScript);
        if !flush || self.state().frames.worlds().len() < 2 || first.work.iter().any(is_changing) {
            return Ok(first);
        }
        // One frame may have sent another a message just after that one had answered.
        let mut second = self.look(inspection, flush).await?;
        second.ended.extend(first.ended);
        Ok(second)
    }

    /// Has the next look first let the page run its queued tasks, which work that ends may leave.
    pub fn flush_before_next_look(&self) {
        for tab in self.members().iter().chain(self.drawing_opener()) {
            tab.state().needs_flush = true;
        }
    }

    /// Notes that a step has waited this long for the work, and that it did not end.
    pub fn note_outlasted(&self, work: &Work, wait: Duration) {
        let outlasted = &mut self.state().outlasted;
        let longest = outlasted.entry(work.id.clone()).or_default();
        *longest = wait.max(*longest);
    }

    /// The longest wait that this very work has outlasted.
    pub fn longest_outlasted(&self, work: &Work) -> Duration {
        let of = |tab: &Self| tab.state().outlasted.get(&work.id).copied();
        self.members().iter().chain([self]).filter_map(of).max().unwrap_or_default()
    }

    /// Describes the last change to the DOM of any frame, if it was within `quiet`.
    pub async fn recent_change(&self, quiet: Duration) -> Attempt<Option<String>> {
        let worlds = self.answering_worlds();
        let asked = worlds.iter().map(|world| world.call("recentChange", json!(quiet.as_millis())));
        let changes: Attempt<Vec<Option<String>>> = join_all(asked).await.into_iter().collect();
        Ok(changes?.into_iter().flatten().next())
    }

    /// Whether a one-off timer of any length may fire within that time.
    pub async fn has_timer_within(&self, within: Duration) -> bool {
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
            state.outlasted.remove(&world);
        }
        let full_wait = self.settings().settle.bound_within(self.settings().timeout);
        let has_hung = |id: &str| state.outlasted.get(id).is_some_and(|wait| *wait >= full_wait);
        let mut worlds = state.frames.worlds();
        worlds.retain(|world| world.frame == state.frames.main_id() || !has_hung(&world.unique_id));
        worlds
    }

    async fn look(&self, inspection: Inspection<'_>, flush: bool) -> Attempt<PendingWork> {
        let mut pending = PendingWork::default();
        let mut jobs = Vec::new();
        // Chromium holds back calls to a page that is being left.
        if !self.is_leaving() {
            let options = json!({
                "flush": flush,
                "render": std::mem::take(&mut self.state().needs_frame),
                "rendersAfterInput": inspection.target.is_none(),
                "readsSigns": inspection.reads_signs,
            });
            let worlds = self.answering_worlds();
            let asked = worlds.iter().map(|it| self.ask(it, options.clone(), inspection.target));
            for (world, answer) in worlds.iter().zip(join_all(asked).await) {
                let mut answer = answer?;
                for work in &mut answer.work {
                    jobs.extend(WorkerJob::of(self, world, work));
                    if work.kind != WorkKind::HungScript {
                        work.id = format!("{} {}", world.unique_id, work.id);
                    }
                }
                pending.append(answer);
            }
        }
        self.credit_service_worker_progress(&mut pending.work);
        pending.work.extend(self.pending_navigations());
        pending.append(self.state().network.pending_work());
        pending.work.extend(self.state().calls.iter().map(|(number, name)| {
            let what = format!("a call to the exposed function {name}");
            Work::new(format!("call {number}"), WorkKind::ExposedCall, what)
        }));
        // A worker whose script is still loading has not begun its job.
        let is_code_loading = pending.work.iter().any(|work| work.kind == WorkKind::Code);
        let has_job_ended =
            !is_code_loading && self.finish_worker_jobs(jobs, inspection.timeout).await?;
        // Something may have loaded, and started more, since the frames answered.
        if has_job_ended || self.state().needs_frame || self.main_world().is_err() {
            pending.work.push(reaction());
        }
        Ok(pending)
    }

    async fn ask(
        &self,
        world: &World,
        mut options: Value,
        target: Option<&Target>,
    ) -> Attempt<PendingWork> {
        let is_here = |it: &&Target| world.frame == self.id() && it.selector.segments().len() == 1;
        let target = target.filter(is_here).filter(|target| target.glimpse.is_some());
        options["query"] = target.map(|target| target.query(0)).into();
        let mut answer = world.send("reportWorkAndGlance", options);
        let Ok(reply) = tokio::time::timeout(ANSWER_TIME, &mut answer).await else {
            self.state().overdue.insert(world.unique_id.clone(), answer);
            let what = "a script that keeps the page from answering";
            return Ok(PendingWork::of(Work::new(&world.unique_id, WorkKind::HungScript, what)));
        };
        let has_crashed = matches!(reply, Err(crate::protocol::cdp::CdpError::Crashed));
        let mut pending: PendingWork =
            match reply.map_err(Obstacle::from).and_then(|it| read_value(&it)) {
                Ok((pending, glance)) => {
                    if let Some(glimpse) = target.and_then(|target| target.glimpse.as_ref()) {
                        glimpse.set(glance);
                    }
                    pending
                }
                Err(Obstacle::Pending(_)) => return Ok(PendingWork::of(reaction())),
                // A frame that has crashed does no more work, and nor does a tab that is gone.
                Err(Obstacle::Fatal(ErrorKind::Browser, _))
                    if has_crashed || self.check_alive().is_err() =>
                {
                    return Ok(PendingWork::default());
                }
                // What cannot be seen must not pass for settled.
                Err(obstacle) => return Err(obstacle),
            };
        let is_ignored = |url: &String| self.settings().settle.ignores(url);
        pending
            .work
            .retain(|work| !work.channel_urls.as_ref().is_some_and(|it| it.iter().all(is_ignored)));
        pending.work.retain(|work| match &work.url {
            // A script element that was never fetched, as from `innerHTML`, never runs.
            Some(url) if work.kind == WorkKind::ScriptStart => {
                self.state().network.has_just_delivered_script(url)
            }
            Some(url) => !is_ignored(url),
            None => true,
        });
        Ok(pending)
    }

    /// Whether the main frame is on its way to another document.
    pub fn is_leaving(&self) -> bool {
        let frames = &self.state().frames;
        frames.navigations().any(|(frame, _)| frame == frames.main_id())
    }

    fn pending_navigations(&self) -> Vec<Work> {
        let state = self.state();
        let mut pending = Vec::new();
        for (frame, going) in state.frames.navigations() {
            let is_main = frame == state.frames.main_id();
            if is_main || !self.settings().settle.ignores(&going.url) {
                let what = format!("the navigation to {}", going.url);
                let kind = if is_main { WorkKind::Navigation } else { WorkKind::Request };
                pending.push(Work {
                    cause: Cause::of_input(going.input, state.inputs.begun),
                    url: (!is_main).then(|| going.url.clone()),
                    duration: going.since.elapsed(),
                    ..Work::new(format!("{frame} {} {what}", going.input), kind, what)
                });
            }
        }
        pending
    }
}
