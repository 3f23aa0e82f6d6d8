//! [`Settling`], which tracks one step's wait for the page to settle.
//!
//! Each *look* asks the page for its pending work, and finds in the table in `policy.rs` how long
//! the step waits for each piece. Work that is still there when its wait is over has *outlasted*
//! that wait. It is noted as *endless*, so that later steps do not wait for it again. *Required*
//! work is the exception: the step fails if such work has not ended in time.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A page has *settled*
//! when it has no *pending work*, such as requests and timers, left to wait for. A *check* here is
//! a count, a snapshot or an assertion that something is absent. To *heal* is to go on with the
//! element that a broken locator was meant to find.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::pending::pending_work;
use super::policy::{self, OutlastedWaits, WaitClass, WaitLimits, WorkWait};
use crate::driver::{Attempt, Cause, Target, Work, WorkKind};
use crate::operation::StepPlan;
use crate::session::StepScope;

/// Work has outlasted a wait if it was pending for at least this share of the wait. Less than all
/// is enough, since the work may have begun a little after the step.
const OUTLASTING_SHARE: f64 = 0.8;

/// For healing, a page has settled if a look within this time has found nothing to wait for but
/// rendering.
const RECENTLY_SETTLED: Duration = Duration::from_millis(500);

pub(in crate::step) struct Settling<'a> {
    scope: &'a StepScope,
    limits: WaitLimits,
    /// When the wait began. While the app's own code is still loading, each look resets this to the
    /// current time, so that the start does not use up the wait.
    began: Instant,
    /// The work that the step has been waiting for, by its id: since when, and the step's wait for
    /// it.
    awaited: HashMap<String, (Instant, WorkWait)>,
    last_look: Instant,
    /// When a look last found nothing to wait for but rendering.
    last_settled: Option<Instant>,
    /// All work that was pending at the last look, each with the step's wait for it, if it has one.
    pending: Vec<(Work, Option<WorkWait>)>,
    /// Whether the wait had run out at the last look.
    has_expired: bool,
}

/// Waits for as long as an action on the page would, and returns the work that is left, in words.
#[cfg(feature = "command")]
pub(crate) async fn await_settled(scope: &StepScope) -> Vec<String> {
    let timeout = scope.settings().timeout;
    let deadline = Instant::now() + timeout;
    let mut settling = Settling::new(scope, WaitClass::Action, timeout);
    scope.driver.expect_queued_tasks();
    while Instant::now() < deadline && scope.driver.check_alive().is_ok() {
        // A look fails while one document is replacing another.
        if settling.look(None, deadline).await.is_ok_and(|blocking| blocking.is_empty()) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let lasting = settling.awaited_work().filter(|(work, _)| !work.kind.ends_with_next_frame());
    lasting.map(|(work, _)| work.what.to_string()).collect()
}

impl<'a> Settling<'a> {
    pub fn new(scope: &'a StepScope, class: WaitClass, timeout: Duration) -> Self {
        Self {
            scope,
            limits: WaitLimits::new(scope.settings(), class, timeout),
            began: Instant::now(),
            awaited: HashMap::new(),
            last_look: Instant::now(),
            last_settled: None,
            pending: Vec::new(),
            has_expired: false,
        }
    }

    /// The wait of a step with this plan.
    pub fn for_step(scope: &'a StepScope, plan: &StepPlan, timeout: Duration) -> Self {
        let class = WaitClass::of(plan.kind);
        let mut settling = Self::new(scope, class, timeout);
        settling.limits.can_check_again = plan.can_check_again && class.is_check();
        settling
    }

    /// Looks at the page, and returns the work that the step should still wait for. `element` is
    /// the element that the step is about to act on.
    pub async fn look(
        &mut self,
        element: Option<&Target>,
        deadline: Instant,
    ) -> Attempt<Vec<Work>> {
        let pending = pending_work(self.scope, &self.limits, element).await?;
        let now = Instant::now();
        self.last_look = now;
        self.pending = pending.into_iter().map(|work| self.with_wait(work)).collect();
        if self.is_app_starting() {
            self.began = now;
        }
        self.has_expired = now >= deadline.min(self.began + self.limits.whole_wait);
        self.note_outlasting_work();
        if self.awaited_work().next().is_some() {
            // When the work that the step waits for ends, the page may queue tasks. The next look
            // must let those tasks run first.
            self.scope.driver.expect_queued_tasks();
        }
        if self.awaited_work().all(|(work, _)| work.kind.ends_with_next_frame()) {
            self.last_settled = Some(now);
        }
        let blocking =
            self.awaited_work().filter(|(_, wait)| wait.is_required || !self.has_expired);
        Ok(blocking.map(|(work, _)| work.clone()).collect())
    }

    fn with_wait(&self, work: Work) -> (Work, Option<WorkWait>) {
        let mut outlasted = OutlastedWaits {
            itself: self.scope.driver.longest_expired_wait(&work),
            by_similar_work: self.scope.test.endless_work.outlasted_by_similar(&work),
        };
        if !outlasted.by_similar_work.is_zero() && self.is_routed(&work) {
            outlasted.by_similar_work = Duration::ZERO;
        }
        let wait = policy::wait_for(&work, &self.limits, outlasted);
        (work, wait)
    }

    /// Whether one of the test's routes, which intercept requests, may answer this request. How
    /// long a route takes says nothing about the app's server, nor the other way round. So such a
    /// request is not taken for endless because a similar one was, and does not mark similar ones
    /// as endless.
    fn is_routed(&self, work: &Work) -> bool {
        work.url.as_ref().is_some_and(|url| self.scope.driver.has_route_for(url))
    }

    /// Starts the wait again, because the step has been given more time.
    pub fn restart(&mut self) {
        self.began = Instant::now();
    }

    /// The work for which the step had a wait at the last look, even if that wait had run out.
    fn awaited_work(&self) -> impl Iterator<Item = (&Work, WorkWait)> {
        self.pending.iter().filter_map(|(work, wait)| Some((work, (*wait)?)))
    }

    fn all_pending_work(&self) -> impl Iterator<Item = &Work> {
        self.pending.iter().map(|(work, _)| work)
    }

    /// Updates `awaited`, and notes as endless each piece of work that is not required and has
    /// outlasted its wait.
    fn note_outlasting_work(&mut self) {
        let now = self.last_look;
        let mut awaited_before = std::mem::take(&mut self.awaited);
        for (work, wait_now) in &self.pending {
            let before = awaited_before.remove(&work.id);
            let since = before.map_or(now, |(since, _)| since);
            // Some work is waited for only up to a certain age. Work that has passed that age since
            // the last look has no wait now, so its wait from the last look is used.
            let Some(wait) = wait_now.or(before.map(|(_, wait)| wait)) else { continue };
            let lasted = (now - since).max(work.duration.saturating_sub(work.pause));
            let is_too_old = wait_now.is_none() && work.duration > wait.allowance;
            let is_wait_over = (self.has_expired || is_too_old) && !wait.is_required;
            if is_wait_over && lasted >= wait.allowance.mul_f64(OUTLASTING_SHARE) {
                self.remember_endless(work, wait, now - since);
            }
            if wait_now.is_some() {
                self.awaited.insert(work.id.clone(), (since, wait));
            }
        }
    }

    /// Remembers endless work for this page, for this test and for the whole run, as far as each
    /// applies. `waited` is how long this step has waited for it.
    fn remember_endless(&self, work: &Work, wait: WorkWait, waited: Duration) {
        // These two kinds are not work that can end. Each is a period in which the step listens for
        // more to happen, such as more of a server's answer, and always lasts until its wait is
        // over.
        if matches!(work.kind, WorkKind::Answered | WorkKind::RecentActivity) {
            return;
        }
        self.scope.driver.record_expired_wait(work, wait.allowance);
        if self.is_routed(work) {
            return;
        }
        let endless_work = &self.scope.test.endless_work;
        endless_work.remember_for_test(work, wait.allowance);
        // Only a check's wait and the wait for the app to start are long enough to be worth
        // sharing with other tests, or telling the user about.
        if !self.limits.class.is_check() && !wait.is_before_step {
            return;
        }
        if work.cause == Cause::Page {
            endless_work.remember_for_run(work, wait.allowance);
        }
        // The user is not advised to ignore a socket that does answer, since steps would then no
        // longer wait for its answers.
        let is_answered = work.is_on_answering_channel || work.kind == WorkKind::PartialAnswer;
        if waited >= self.scope.settings().timeout / 2 && !is_answered {
            self.suggest_ignoring(work, wait.allowance);
        }
    }

    fn suggest_ignoring(&self, work: &Work, waited: Duration) {
        let test = &self.scope.test;
        let pattern = work.url.as_ref().and_then(|url| test.endless_work.new_ignore_pattern(url));
        let Some(pattern) = pattern else { return };
        test.notice(&format!(
            "{} waited {waited:?} for work at {pattern} that did not end.\n\
             If no test depends on what comes from there, this line at the top of mendwright.toml \
             saves the time:\n  settle.ignore = [{pattern:?}]",
            test.info.name
        ));
    }

    /// Whether the step has waited as long as it will. Only required work still blocks it then.
    pub fn has_expired(&self) -> bool {
        self.has_expired
    }

    /// Whether the last look found the app's scripts or WebAssembly still loading, in a step that
    /// waits for that before its own timeout begins.
    pub fn is_app_starting(&self) -> bool {
        self.awaited_work().any(|(_, wait)| wait.is_before_step)
    }

    /// Whether the page has settled recently and nothing is loading, so that an element which was
    /// missing at the last look is not expected to appear any more.
    pub fn has_settled(&self) -> bool {
        let is_recent = |settled: Instant| self.last_look - settled < RECENTLY_SETTLED;
        self.last_settled.is_some_and(is_recent) && !self.is_loading()
    }

    /// Whether the step had nothing at all to wait for at the last look, and nothing was loading.
    pub fn is_quiet(&self) -> bool {
        self.awaited_work().next().is_none() && !self.is_loading()
    }

    /// Whether something was loading at the last look, even if the step has stopped waiting for it.
    pub fn is_loading(&self) -> bool {
        self.work_awaited_unless_endless()
            .any(|work| work.kind.is_loading() || work.kind == WorkKind::ScriptStart)
    }

    /// The work that the step would wait for if none of it were known to be endless.
    fn work_awaited_unless_endless(&self) -> impl Iterator<Item = &Work> {
        self.all_pending_work().filter(|work| {
            policy::wait_for(work, &self.limits, OutlastedWaits::default()).is_some()
        })
    }

    /// The work that a failure lists under "still busy". A piece may occur twice.
    pub fn work_to_report(&self) -> impl Iterator<Item = &Work> {
        use WorkKind::{Lock, Message, Request, ServiceWorker, Stream, WorkerJob};
        let unanswered = self.all_pending_work().filter(|work| {
            matches!(work.kind, Request | Message | WorkerJob | Stream | Lock | ServiceWorker)
        });
        self.work_awaited_unless_endless().chain(unanswered)
    }

    /// A check may pass while a server could still send more of an answer over a socket. Such a
    /// check is run again later, in case the rest of the answer changes the page. Returns when to
    /// run it again, which is the end of its whole wait. Returns `None` if no such answer is
    /// pending, the step cannot be run again, or its wait is already over.
    pub fn provisional_until(&self) -> Option<Instant> {
        let may_get_more = self.all_pending_work().any(|work| work.kind == WorkKind::Answered);
        (may_get_more && self.limits.can_check_again && !self.has_expired)
            .then(|| self.began + self.limits.whole_wait)
    }

    /// Returns a timer that probably removes a toast (a brief notification), if the step's wait has
    /// not run out. A count does not wait long for such a timer, because it may be counting the
    /// toast. But a count that finds nothing asserts that something is absent, and must then wait
    /// for the timer like any such assertion. A timer that even such an assertion would not wait
    /// for is not returned.
    pub fn unawaited_toast_timer(&self) -> Option<&Work> {
        let as_absence =
            WaitLimits::new(self.scope.settings(), WaitClass::Absence, self.limits.timeout);
        self.all_pending_work()
            .filter(|work| work.kind == WorkKind::Toast && !self.has_expired)
            .find(|work| policy::wait_for(work, &as_absence, OutlastedWaits::default()).is_some())
    }
}
