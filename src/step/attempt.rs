//! One attempt at a step: settling, memory's look at the element, and the operation within its time.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::climb::{Climb, Stop};
use super::plan::AnyOperation;
use super::remembering::Remembering;
use super::{Intent, Turn};
use crate::driver::{self, Attempt, Highlight, Obstacle, Target, WorkKind};
use crate::error::ErrorKind;
use crate::sync::lock;

/// Most waits end within this, and nobody asks what they were for.
const YOUNG: Duration = Duration::from_millis(250);

/// An attempt that began in time may take this long, so that every step gets one whole look.
const ATTEMPT_TIME: Duration = Duration::from_secs(1);

/// The time that a snapshot gets after it has waited for its whole timeout.
const SNAPSHOT_EXTRA_TIME: Duration = Duration::from_secs(2);

/// How often in a row a check is made while documents come, or requests fail, during each.
const RECHECKS: u32 = 5;

/// The longest that memory may take to look at an element. That time is not the step's own.
const LOOK_TIME: Duration = Duration::from_secs(10);

impl Climb<'_> {
    /// Rung 1: let the page settle, then try once.
    pub(super) async fn attempt(
        &mut self,
        operation: &mut dyn AnyOperation,
        remembering: &mut Remembering<'_>,
    ) -> Result<(), Stop> {
        self.scene.scope.check_alive().map_err(Stop::Obstacle)?;
        if self.plan.intent != Intent::Navigate {
            timeout_at(
                self.attempt_limit(),
                driver::page::install_missing_scripts(&self.scene.scope),
            )
            .await
            .or(Err(Stop::NoAnswer))?;
        }
        // An action may take its element away, so memory looks before it; and after anything else.
        let is_as_written = !self.healing.has_healed();
        let acts = matches!(self.plan.intent, Intent::Act(..));
        let glimpsed = remembering.glimpsed(&self.target);
        let settles_by_default = !matches!(self.plan.intent, Intent::Assert(_) | Intent::Poll);
        let settles = self.plan.options.settle.unwrap_or(settles_by_default)
            && self.progress.last_sent_at().is_none();
        if settles {
            let subject = (acts && self.plan.subject.is_some()).then_some(&glimpsed);
            self.settle(subject).await?;
        }
        if self.clear_overlays().await.map_err(Stop::Obstacle)?
            || self.validate().await.map_err(Stop::Obstacle)?
        {
            // The page has had time to change, so it must settle again.
            return Box::pin(self.attempt(operation, remembering)).await;
        }
        let _highlight = self.show().await;
        self.url = self.scene.scope.last_url();
        if self.is_input() || self.plan.intent == Intent::Navigate {
            let began = Instant::now();
            self.scene.learn_last_click().await;
            self.deadline += began.elapsed();
        }
        if acts && is_as_written && self.progress.last_sent_at().is_none() {
            match self.let_memory_look(remembering, &glimpsed).await {
                Ok(false) => {}
                Ok(true) => return Box::pin(self.attempt(operation, remembering)).await,
                Err(obstacle) => return Err(self.after_miss(obstacle, settles).await),
            }
        }
        if acts && self.progress.last_sent_at().is_none() {
            self.look_for_the_record().await;
        }
        let claim = self.is_input().then(|| self.scene.scope.lock_input());
        let _claim = claim.transpose().map_err(Stop::Obstacle)?;
        self.note_acted(true);
        if acts || self.plan.intent == Intent::Navigate {
            self.scene.record.action_started(&self.plan.call);
        }
        if self.progress.last_sent_at().is_none() {
            remembering.input_mark = self.scene.scope.context().events().next_position();
        }
        let outcome = match self.healing.effect_to_compare() {
            Some(expected) => self.try_control(operation, &expected).await,
            None => {
                let target = if acts { &self.target } else { &glimpsed };
                self.within_time(self.run_operation(operation, target)).await
            }
        };
        match outcome {
            Some(Ok(())) => {
                if !acts && self.plan.subject.is_some() {
                    // The word of a route that the last input took may have come only now.
                    self.url = self.scene.scope.last_url();
                }
                if !acts && is_as_written {
                    match self.let_memory_look(remembering, &glimpsed).await {
                        Ok(true) => return Box::pin(self.attempt(operation, remembering)).await,
                        Err(other @ Obstacle::Fatal(..)) => return Err(Stop::Obstacle(other)),
                        _ => {}
                    }
                }
                self.check_selector_of_absence().await?;
                if !acts {
                    self.look_for_the_record().await;
                }
                Ok(())
            }
            Some(Err(obstacle)) => Err(self.after_miss(obstacle, settles).await),
            None => {
                self.settling.look(None, self.deadline).await.map_err(Stop::Obstacle)?;
                Err(Stop::NoAnswer)
            }
        }
    }

    /// Lets memory look at the element, in time that is not the step's. Returns whether the step
    /// has another locator now. The errors are a missing element, and another element than the
    /// remembered one.
    async fn let_memory_look(
        &mut self,
        remembering: &mut Remembering<'_>,
        glimpsed: &Target,
    ) -> Attempt<bool> {
        let began = Instant::now();
        let looked = timeout(LOOK_TIME, remembering.look(&self.target, glimpsed)).await;
        let outcome = match (looked, remembering.renamed.take()) {
            (Ok(Err(obstacle @ (Obstacle::Missing { .. } | Obstacle::Pending(_)))), _) => {
                Err(obstacle)
            }
            (_, Some(renamed)) => self.require_same_element(renamed).await,
            _ => Ok(false),
        };
        // A step that misses again and again must still come to its end.
        if outcome.is_ok() {
            self.deadline += began.elapsed();
        }
        outcome
    }

    /// Fails if the selector is stale. A page that is too large to capture cannot show that.
    async fn check_selector_of_absence(&mut self) -> Result<(), Stop> {
        match timeout(LOOK_TIME, self.require_fresh_selector()).await {
            Ok(Err(
                obstacle @ (Obstacle::Fatal(ErrorKind::Assertion, _) | Obstacle::Pending(_)),
            )) => Err(Stop::Obstacle(obstacle)),
            _ => Ok(()),
        }
    }

    /// Looks at the page once, and stops the attempt if there is work to wait for.
    async fn settle(&mut self, subject: Option<&Target>) -> Result<(), Stop> {
        let had_expired = self.settling.has_expired();
        let mut busy = self.settling.look(subject, self.deadline).await.map_err(Stop::Obstacle)?;
        // Input is aimed by a fresh layout, and checked as it lands.
        if subject.is_some() && self.is_input() {
            busy.retain(|work| work.kind != WorkKind::Paint);
        }
        if self.plan.allows_busy_page {
            busy.retain(|work| work.kind != WorkKind::BusyIndicator);
        }
        if !busy.is_empty() {
            return Err(Stop::Busy(busy));
        }
        // A screenshot takes several attempts, for which a wait until the deadline has left no time.
        if self.plan.intent == Intent::Snapshot && self.settling.has_expired() && !had_expired {
            self.deadline += self.timeout.min(SNAPSHOT_EXTRA_TIME);
        }
        Ok(())
    }

    /// Runs the operation once. If it works, and so shows that the test is on the right page, that
    /// page's status no longer counts against it.
    pub(super) async fn run_operation(
        &self,
        operation: &mut dyn AnyOperation,
        target: &Target,
    ) -> Attempt<()> {
        let scope = &self.scene.scope;
        let is_evidence = self.is_input() || self.plan.asserts_content;
        // Asked first, since an action may lead to another document.
        let doubted = if is_evidence {
            driver::page::doubted_documents(scope, target).await
        } else {
            Vec::new()
        };
        let unfinished = self.settling.toast_timer();
        let turn = Turn { scope, target, progress: &self.progress, unfinished };
        match self.plan.intent {
            Intent::Assert(_) | Intent::Count | Intent::Absence => {
                self.check(operation, turn).await?
            }
            _ => operation.attempt(turn).await?,
        }
        if self.is_input() {
            self.scene.note_input();
            self.scene.findings().note_input(scope, target);
            self.scene.venue.stage.drop_provisional_checks();
        }
        doubted.iter().for_each(|document| scope.accept_document(document));
        if self.plan.expected.is_some() && self.plan.is_assertion() {
            lock(&self.scene.last_assertions).note_pass(self.plan, scope.input_outcome());
            lock(&self.scene.provisional_checks)
                .note_pass(self.plan, self.settling.provisional_until());
        }
        Ok(())
    }

    /// Makes a check that does not pass on a document which is being left. If the page reacts to a
    /// failed request meanwhile, the check is made again, so that it is known to have come after.
    async fn check(&self, operation: &mut dyn AnyOperation, turn: Turn<'_>) -> Attempt<()> {
        let Turn { scope, target, .. } = turn;
        if self.plan.options.settle == Some(false) {
            return operation.attempt(turn).await;
        }
        let events = || (scope.documents_committed(), scope.input_outcome().failures_drawn);
        for _ in 0..RECHECKS {
            driver::page::require_staying(scope, target).await?;
            let before = events();
            operation.attempt(turn).await?;
            driver::page::require_staying(scope, target).await?;
            if events() == before {
                return Ok(());
            }
        }
        Err(Obstacle::Pending(
            "the page kept loading documents, or requests kept failing".to_owned(),
        ))
    }

    /// A step that did not settle still needs to know what is busy, to heal or to explain itself.
    async fn after_miss(&mut self, obstacle: Obstacle, has_settled: bool) -> Stop {
        let is_young = self.started.elapsed() < YOUNG && Instant::now() + YOUNG < self.deadline;
        let needs_to_know = match obstacle {
            Obstacle::Fatal(..) => false,
            Obstacle::Mismatch(_) | Obstacle::Pending(_) => !is_young,
            _ => true,
        };
        if !has_settled
            && needs_to_know
            && let Err(fault) = self.settling.look(None, self.deadline).await
        {
            return Stop::Obstacle(fault);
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
            let advanced = self.progress.last_sent_at().filter(|_| self.is_input())?;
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
            let shown = timeout(
                ATTEMPT_TIME,
                driver::screenshot::highlight(self.scene.scope.as_page()?, &self.target),
            )
            .await;
            highlight = Some(shown.ok()?.ok()?);
        }
        self.is_shown = true;
        sleep(self.scene.settings.slow_mo).await;
        self.deadline += self.scene.settings.slow_mo;
        highlight
    }
}
