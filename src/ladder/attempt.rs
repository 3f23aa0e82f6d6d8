//! One attempt at a step: settling, memory's look at the element, and the operation within its time.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::climb::{Climb, Stop};
use super::plan::AnyOperation;
use super::remembering::Remembering;
use super::{Intent, Turn};
use crate::driver::{Attempt, Highlight, Obstacle};

/// Most waits end within this, and nobody asks what they were for.
const YOUNG: Duration = Duration::from_millis(250);

/// An attempt that began in time may take this long, so that every step gets one whole look.
const ATTEMPT_TIME: Duration = Duration::from_secs(1);

/// The longest that memory may take to look at an element, which for a new one means the whole page.
const LOOK_TIME: Duration = Duration::from_secs(5);

impl Climb<'_> {
    /// Rung 1: let the page settle, then try once.
    pub(super) async fn attempt(
        &mut self,
        operation: &mut dyn AnyOperation,
        remembering: &mut Remembering<'_>,
    ) -> Result<(), Stop> {
        self.scene.tab.check_alive().map_err(Stop::Obstacle)?;
        if self.plan.intent != Intent::Navigate {
            timeout_at(self.attempt_limit(), self.scene.tab.equip())
                .await
                .or(Err(Stop::NoAnswer))?;
        }
        // An action may take its element away, so memory looks before it; and after anything else.
        let is_as_written = !self.healing.has_healed();
        let acts = matches!(self.plan.intent, Intent::Act(..));
        let glimpsed = remembering.glimpsed(&self.target);
        let is_wanted = self.plan.options.settle != Some(false);
        let settles = is_wanted
            && !matches!(self.plan.intent, Intent::Assert(_) | Intent::Poll)
            && self.progress.last_advance().is_none();
        if settles {
            let subject = (acts && self.plan.subject.is_some()).then_some(&glimpsed);
            let busy = self.settling.look(subject).await;
            if !busy.is_empty() {
                return Err(Stop::Busy(busy));
            }
        }
        if self.clear_overlays().await.map_err(Stop::Obstacle)?
            || self.validate().await.map_err(Stop::Obstacle)?
        {
            // The page has had time to change, so it must settle again.
            return Box::pin(self.attempt(operation, remembering)).await;
        }
        let _highlight = self.show().await;
        self.url = self.scene.tab.last_url();
        if acts && is_as_written && self.progress.last_advance().is_none() {
            let looked = timeout(LOOK_TIME, remembering.look(&self.target, &glimpsed)).await;
            if let Ok(Err(obstacle @ (Obstacle::Missing { .. } | Obstacle::Pending(_)))) = looked {
                return Err(self.after_miss(obstacle, settles).await);
            }
        }
        if acts && self.progress.last_advance().is_none() {
            self.look_for_the_record().await;
        }
        let claim = self.is_input().then(|| self.scene.tab.claim_input());
        let _claim = claim.transpose().map_err(Stop::Obstacle)?;
        self.note_acted(true);
        let target = if acts { &self.target } else { &glimpsed };
        let turn = Turn { tab: &self.scene.tab, target, progress: &self.progress };
        match self.within_time(operation.attempt(turn)).await {
            Some(Ok(())) => {
                if !acts && self.plan.subject.is_some() {
                    // The word of a route that the last input took may have come only now.
                    self.url = self.scene.tab.last_url();
                }
                if !acts && is_as_written {
                    let _ = timeout(LOOK_TIME, remembering.look(&self.target, &glimpsed)).await;
                }
                if !acts {
                    self.look_for_the_record().await;
                }
                Ok(())
            }
            Some(Err(obstacle)) => Err(self.after_miss(obstacle, settles).await),
            None => {
                self.settling.look(None).await;
                Err(Stop::NoAnswer)
            }
        }
    }

    /// A step that did not settle still needs to know what is busy, to heal or to explain itself.
    async fn after_miss(&mut self, obstacle: Obstacle, has_settled: bool) -> Stop {
        let is_young = self.started.elapsed() < YOUNG && Instant::now() + YOUNG < self.deadline;
        let needs_to_know = match obstacle {
            Obstacle::Fatal(..) => false,
            Obstacle::Mismatch(_) | Obstacle::Pending(_) => !is_young,
            _ => true,
        };
        if !has_settled && needs_to_know {
            self.settling.look(None).await;
        }
        Stop::Obstacle(obstacle)
    }

    fn is_input(&self) -> bool {
        matches!(self.plan.intent, Intent::Act(Some(_), _))
    }

    fn attempt_limit(&self) -> Instant {
        self.deadline.max(Instant::now() + ATTEMPT_TIME)
    }

    /// Cuts an attempt off when its time is up, so that no input goes out after a timeout. Input
    /// that has begun is not cut short while the page keeps taking it.
    pub async fn within_time<T>(
        &self,
        attempt: impl Future<Output = Attempt<T>>,
    ) -> Option<Attempt<T>> {
        let mut attempt = std::pin::pin!(attempt);
        let mut limit = self.attempt_limit();
        loop {
            if let Ok(outcome) = timeout_at(limit, &mut attempt).await {
                return Some(outcome);
            }
            let advanced = self.progress.last_advance().filter(|_| self.is_input())?;
            limit =
                Some(advanced + self.timeout.max(ATTEMPT_TIME)).filter(|later| *later > limit)?;
        }
    }

    /// For a person who is watching: marks the element once it is there, and pauses for `slow_mo`.
    async fn show(&mut self) -> Option<Highlight> {
        if self.is_shown {
            return None;
        }
        let mut highlight = None;
        if self.plan.subject.is_some() {
            let shown = timeout(ATTEMPT_TIME, self.scene.tab.highlight(&self.target)).await;
            highlight = Some(shown.ok()?.ok()?);
        }
        self.is_shown = true;
        sleep(self.scene.settings.slow_mo).await;
        self.deadline += self.scene.settings.slow_mo;
        highlight
    }
}
