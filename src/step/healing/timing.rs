//! When a step whose element is missing asks for a heal.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{Answer, AppliedHeal, HealConditions, has_match};
use crate::driver::{self, CaptureExtent, Obstacle, Target, WorkKind};
use crate::heal::Evidence;
use crate::memory::Recall;
use crate::record::format::Rung;
use crate::step::Intent;
use crate::step::climb::Climb;
use crate::step::plan::AnyOperation;

/// The extra time for acting on a heal, and for asking again while the page redraws itself.
pub(super) const HEAL_TIME: Duration = Duration::from_secs(2);
/// The longest that the page may take to be captured. A hundred thousand elements need some of it.
const CAPTURE_TIME: Duration = Duration::from_secs(60);
/// An assertion that waits looks this often for an element that may show only briefly.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);
const MOST_WATCHES: u32 = 12;

/// What a step does after a miss.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::step) enum Next {
    /// It makes another attempt at once.
    Retry,
    /// It has passed, on an element that it saw while it waited.
    Pass,
    /// It goes on as if there were no healing.
    Wait,
}

#[derive(Default)]
pub(in crate::step) struct HealTiming {
    /// Segments for which a heal before the timeout was tried.
    tried_early: HashSet<usize>,
    /// Work that is still required at the deadline, and so may yet bring the element.
    is_held_up: bool,
    /// The element has come at the deadline, and the step has had one more attempt for it.
    has_had_last_attempt: bool,
    watches: u32,
    next_watch: Option<Instant>,
    /// A heal with which the assertion held while the page was still busy.
    passed_with: Option<Box<AppliedHeal>>,
}

impl Climb<'_> {
    /// Whether any work could bring a missing element before the deadline.
    pub(in crate::step) async fn may_bring_more(&mut self) -> bool {
        let pending = self.settling_for_heal.look(None, self.deadline).await;
        !pending.is_ok_and(|work| work.iter().all(|work| work.kind == WorkKind::Paint))
            || match self.scene.scope.as_page() {
                Some(page) => {
                    driver::page::has_timer_within(
                        page,
                        self.deadline.duration_since(Instant::now()),
                    )
                    .await
                }
                None => false,
            }
    }

    /// Whether an element that is missing can be taken not to be on its way.
    pub(in crate::step) fn has_settled_for_heal(&self) -> bool {
        self.settling.has_settled() && !self.heal_timing.is_held_up
    }

    /// Heals the segment if it is time for that. `is_early` says that the step has time left.
    pub(in crate::step) async fn heal(
        &mut self,
        segment: usize,
        is_early: bool,
        operation: &mut dyn AnyOperation,
    ) -> Next {
        if self.progress.last_sent_at().is_some() {
            return Next::Wait;
        }
        if is_early && !self.is_early_heal_due(segment).await {
            self.watch_for_brief_element(segment, operation).await;
            return Next::Wait;
        }
        if is_early {
            self.heal_timing.tried_early.insert(segment);
        } else if self.plan.intent.purpose().is_some() {
            let required = self.settling_for_heal.look(None, self.deadline).await;
            self.heal_timing.is_held_up = !required.is_ok_and(|work| work.is_empty());
        }
        let conditions = HealConditions { is_settled: self.has_settled_for_heal(), is_early };
        if let Some(made) = self.heal_timing.passed_with.take()
            && self.is_still_missing(segment, conditions).await
        {
            self.go_on_with(*made);
            return Next::Pass;
        }
        match self.ask_until_answered(segment, conditions).await {
            Answer::Healed(made) => {
                self.go_on_with(*made);
                self.deadline = self.deadline.max(Instant::now() + HEAL_TIME);
                Next::Retry
            }
            Answer::MatchesAsWritten if is_early => Next::Wait,
            Answer::MatchesAsWritten
                if !std::mem::replace(&mut self.heal_timing.has_had_last_attempt, true) =>
            {
                Next::Retry
            }
            Answer::MatchesAsWritten | Answer::Refused => Next::Wait,
        }
    }

    async fn is_early_heal_due(&mut self, segment: usize) -> bool {
        let HealTiming { tried_early, passed_with, .. } = &self.heal_timing;
        (!tried_early.contains(&segment) || passed_with.is_some())
            && self.settling.is_quiet()
            && self.healing.may_heal()
            && self.healing.may_heal_early(&self.target, segment, self.started.elapsed())
            && !self.may_bring_more().await
    }

    /// A page that redraws itself can change between the capture and the check of a heal.
    async fn ask_until_answered(&mut self, segment: usize, conditions: HealConditions) -> Answer {
        let mut limit = None;
        loop {
            match timeout(CAPTURE_TIME, self.healing.ask(&self.target, segment, conditions)).await {
                Ok(Ok(answer)) => return answer,
                Ok(Err(Obstacle::Pending(_)))
                    if Instant::now() < *limit.get_or_insert(Instant::now() + HEAL_TIME) => {}
                Ok(Err(Obstacle::Pending(why) | Obstacle::Fatal(_, why))) => {
                    self.healing.refusal = Some(why);
                    return Answer::Refused;
                }
                Ok(Err(_)) => return Answer::Refused,
                Err(_) => {
                    self.healing.refusal =
                        Some(format!("the page could not be captured within {CAPTURE_TIME:?}"));
                    return Answer::Refused;
                }
            }
            sleep(self.scene.settings.settle.poll_interval).await;
        }
    }

    pub(super) fn go_on_with(&mut self, made: AppliedHeal) {
        self.log.push("healed".to_owned());
        let text = format!("healed to {}", made.selector);
        self.scene.record.logbook.climbed(self.telling.number, Rung::Heal, text);
        self.target.selector = made.selector.clone();
        self.healing.proposal = None;
        self.healing.made.push(made);
    }

    /// A toast may be gone before the page has settled. So an assertion is tried on the remembered
    /// element while it waits, and the result is kept until nothing else can come.
    async fn watch_for_brief_element(&mut self, segment: usize, operation: &mut dyn AnyOperation) {
        let timing = &self.heal_timing;
        let is_due = matches!(self.plan.intent, Intent::Assert(_))
            && Instant::now() >= timing.next_watch.unwrap_or(self.started + WATCH_INTERVAL)
            && timing.watches < MOST_WATCHES
            && timing.passed_with.is_none()
            && segment + 1 == self.target.selector.segments().len()
            && !self.settling.is_loading()
            && self.healing.may_heal()
            && matches!(self.scene.memory().recall(&self.healing.key(segment)), Recall::Found(_));
        if !is_due {
            return;
        }
        let began = Instant::now();
        // The page is asked as if it had settled, since the answer is used only once it has.
        let answer = self
            .ask_until_answered(segment, HealConditions { is_settled: true, is_early: true })
            .await;
        if let Answer::Healed(made) = answer
            && matches!(made.evidence, Evidence::SameThing | Evidence::ProposalOnly)
        {
            let target = Target { selector: made.selector.clone(), ..self.target.clone() };
            let outcome = self.within_time(self.run_operation(operation, &target)).await;
            self.heal_timing.passed_with = matches!(outcome, Some(Ok(()))).then_some(made);
        }
        self.heal_timing.watches += 1;
        // On a large page, the captures take at most a fifth of the time.
        self.heal_timing.next_watch =
            Some(Instant::now() + WATCH_INTERVAL.max(began.elapsed() * 4));
    }

    async fn is_still_missing(&mut self, segment: usize, conditions: HealConditions) -> bool {
        let captured = timeout(
            CAPTURE_TIME,
            self.scene.capture(&self.target, segment, CaptureExtent::AroundMatch),
        )
        .await;
        let Ok(Ok(captured)) = captured else { return false };
        !has_match(&captured)
            && self.healing.check_allowed(segment, &captured, conditions.is_settled).is_ok()
    }
}
