//! One step's wait for pending work: it looks at the page, applies the policy, and notes which work
//! has outlasted the wait.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::policy::{self, Limits, Outlasted, Wait, WaitClass};
use crate::driver::{Attempt, Cause, Target, Work, WorkKind};
use crate::redact::terminal;
use crate::step::{Plan, Scene};

/// Work has outlasted a wait if it was pending for this share of it. It may have begun a little late.
const OUTLASTING_SHARE: f64 = 0.8;

/// A page counts as settled for healing if, within this time, only rendering was pending.
const RECENT_REST: Duration = Duration::from_millis(500);

pub(in crate::step) struct Settling<'a> {
    scene: &'a Scene,
    limits: Limits,
    /// When the wait began, or when the WebAssembly that came before it had started.
    began: Instant,
    /// For each piece of work that has been waited for, by its id: since when, and how.
    awaited: HashMap<String, (Instant, Wait)>,
    looked_at: Instant,
    rested_at: Option<Instant>,
    /// All that was pending at the last look, each with the step's wait for it.
    pending: Vec<(Work, Option<Wait>)>,
    /// Whether the wait had run out at the last look.
    has_expired: bool,
}

impl<'a> Settling<'a> {
    pub fn new(scene: &'a Scene, class: WaitClass, timeout: Duration) -> Self {
        Self {
            scene,
            limits: Limits::new(&scene.settings, class, timeout),
            began: Instant::now(),
            awaited: HashMap::new(),
            looked_at: Instant::now(),
            rested_at: None,
            pending: Vec::new(),
            has_expired: false,
        }
    }

    /// The wait of a step with this plan.
    pub fn of_step(scene: &'a Scene, plan: &Plan, timeout: Duration) -> Self {
        let mut settling = Self::new(scene, WaitClass::of(plan.intent), timeout);
        settling.limits.can_check_again = plan.can_check_again && settling.limits.class.is_check();
        settling
    }

    /// If a check has gone on while a server may have more to say: the end of its whole wait.
    pub fn provisional_until(&self) -> Option<Instant> {
        let is_answered = self.pending.iter().any(|(work, _)| work.kind == WorkKind::Answered);
        (is_answered && self.limits.can_check_again && !self.has_expired)
            .then(|| self.began + self.limits.whole_wait)
    }

    /// Looks at the page, and returns the work that the step should still wait for. `target` is the
    /// element that the step is about to act on.
    pub async fn look(&mut self, target: Option<&Target>, deadline: Instant) -> Attempt<Vec<Work>> {
        let all = self.scene.pending_work(&self.limits, target).await?;
        let now = Instant::now();
        self.looked_at = now;
        self.pending = all.into_iter().map(|work| self.judge(work)).collect();
        if self.is_wasm_starting() {
            self.began = now;
        }
        self.has_expired = now >= deadline.min(self.began + self.limits.whole_wait);
        self.note_outlasting_work();
        if self.waits().next().is_some() {
            self.scene.scope.expect_queued_tasks();
        }
        if self.waits().all(|(work, _)| work.kind.is_fleeting()) {
            self.rested_at = Some(now);
        }
        let holding_up = self.waits().filter(|(_, wait)| wait.is_required || !self.has_expired);
        Ok(holding_up.map(|(work, _)| work.clone()).collect())
    }

    fn judge(&self, work: Work) -> (Work, Option<Wait>) {
        let mut outlasted = Outlasted {
            itself: self.scene.scope.longest_outlasted(&work),
            by_like_work: self.scene.endless_work.outlasted_by_like(&work),
        };
        if !outlasted.by_like_work.is_zero() && self.is_routed(&work) {
            outlasted.by_like_work = Duration::ZERO;
        }
        let wait = policy::wait_for(&work, &self.limits, outlasted);
        (work, wait)
    }

    /// What one of the test's routes answers is not like what the app's server does.
    fn is_routed(&self, work: &Work) -> bool {
        work.url.as_ref().is_some_and(|url| self.scene.scope.has_route_for(url))
    }

    /// Starts the wait anew, after time that was not the step's own.
    pub fn restart(&mut self) {
        self.began = Instant::now();
    }

    /// The work that the step was waiting for at the last look, whether or not time was left.
    fn waits(&self) -> impl Iterator<Item = (&Work, Wait)> {
        self.pending.iter().filter_map(|(work, wait)| Some((work, (*wait)?)))
    }

    fn note_outlasting_work(&mut self) {
        let now = self.looked_at;
        let mut earlier = std::mem::take(&mut self.awaited);
        for (work, wait) in &self.pending {
            let known = earlier.remove(&work.id);
            let since = known.map_or(now, |(since, _)| since);
            let Some(applied) = wait.or(known.map(|(_, wait)| wait)) else { continue };
            let lasted = (now - since).max(work.duration.saturating_sub(work.pause));
            let is_past_limit = wait.is_none() && work.duration > applied.allowance;
            let has_wait_ended = (self.has_expired || is_past_limit) && !applied.is_required;
            if has_wait_ended && lasted >= applied.allowance.mul_f64(OUTLASTING_SHARE) {
                self.remember_endless(work, applied, now - since);
            }
            self.awaited.extend(wait.map(|wait| (work.id.clone(), (since, wait))));
        }
    }

    fn remember_endless(&self, work: &Work, wait: Wait, waited: Duration) {
        if matches!(work.kind, WorkKind::Answered | WorkKind::RecentActivity) {
            return;
        }
        self.scene.scope.record_outlasted(work, wait.allowance);
        if self.is_routed(work) {
            return;
        }
        self.scene.endless_work.remember_for_test(work, wait.allowance);
        if !self.limits.class.is_check() && !wait.is_before_step {
            return;
        }
        if work.cause == Cause::Page {
            self.scene.endless_work.remember_for_run(work, wait.allowance);
        }
        // Ignoring a channel that does answer would hide its answers.
        let is_answered = work.is_on_answering_channel || work.kind == WorkKind::PartialAnswer;
        if waited >= self.scene.settings.timeout / 2 && !is_answered {
            self.suggest_ignore_line(work, wait.allowance);
        }
    }

    fn suggest_ignore_line(&self, work: &Work, waited: Duration) {
        let pattern =
            work.url.as_ref().and_then(|url| self.scene.endless_work.new_ignore_pattern(url));
        let Some(pattern) = pattern else { return };
        terminal::notice(&self.scene.record.mask(&format!(
            "{} waited {waited:?} for work at {pattern} that did not end.\n\
             If no test depends on what comes from there, this line at the top of mendwright.toml \
             saves the time:\n  settle.ignore = [{pattern:?}]",
            self.scene.name
        )));
    }

    /// Whether the step has waited as long as it will, for all but required work.
    pub fn has_expired(&self) -> bool {
        self.has_expired
    }

    /// Whether a WebAssembly app that the step depends on was starting at the last look.
    pub fn is_wasm_starting(&self) -> bool {
        self.waits().any(|(_, wait)| wait.is_before_step)
    }

    /// Whether an element that was not there at the last look can be taken not to be on its way.
    pub fn has_settled(&self) -> bool {
        self.rested_at.is_some_and(|at| self.looked_at - at < RECENT_REST) && !self.is_loading()
    }

    /// Whether the step had nothing at all to wait for at the last look.
    pub fn is_quiet(&self) -> bool {
        self.waits().next().is_none() && !self.is_loading()
    }

    /// Whether something was on its way over the network, even if the step has stopped waiting for it.
    pub fn is_loading(&self) -> bool {
        self.first_time_waits().any(|it| it.kind.is_loading() || it.kind == WorkKind::ScriptStart)
    }

    /// The work that the step would wait for if no earlier step had.
    fn first_time_waits(&self) -> impl Iterator<Item = &Work> {
        let all = self.pending.iter().map(|(work, _)| work);
        all.filter(|work| policy::wait_for(work, &self.limits, Outlasted::default()).is_some())
    }

    /// The work that a failure names as a possible cause.
    pub fn still_busy(&self) -> impl Iterator<Item = &Work> {
        let unanswered = self.pending.iter().map(|(work, _)| work).filter(|work| {
            use WorkKind::{Lock, Message, Request, ServiceWorker, Stream, WorkerJob};
            matches!(work.kind, Request | Message | WorkerJob | Stream | Lock | ServiceWorker)
        });
        self.first_time_waits().chain(unanswered)
    }

    /// A timer that a count has not waited for since it may take a toast away. If nothing matches,
    /// the count is a check of absence after all, and must wait for it.
    pub fn toast_timer(&self) -> Option<&Work> {
        let as_absence = Limits::new(&self.scene.settings, WaitClass::Absence, self.limits.timeout);
        let all = self.pending.iter().map(|(work, _)| work);
        all.filter(|work| work.kind == WorkKind::Toast && !self.has_expired)
            .find(|work| policy::wait_for(work, &as_absence, Outlasted::default()).is_some())
    }
}
