//! The loop itself.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use tracing::Instrument;

use super::healing::{Healing, Moment};
use super::model::Advising;
use super::remembering::Remembering;
use super::settling::Settling;
use super::telling::Telling;
use super::{Intent, Operation, Overlay, Plan, Scene, Turn};
use crate::config::LONGEST_WAIT;
use crate::driver::{Acting, Attempt, Busy, Highlight, Obstacle, Progress, Target};
use crate::error::Result;
use crate::record::WaitLog;
use crate::record::format::Rung;

/// The extra time for healing, and for acting on the heal.
const HEAL_TIME: Duration = Duration::from_secs(2);
/// So often a step looks again as soon as the page has changed.
const EAGER_WAITS: u32 = 3;

/// Most waits end within this, and nobody asks what they were for.
const YOUNG: Duration = Duration::from_millis(250);

/// An attempt that began in time may take this long, so that every step gets one whole look.
const ATTEMPT_TIME: Duration = Duration::from_secs(1);

/// The longest that memory may take to look at an element, which for a new one means the whole page.
const LOOK_TIME: Duration = Duration::from_secs(5);

/// Runs a step to its end.
pub(crate) async fn climb<O: Operation>(
    scene: &Scene,
    plan: Plan,
    mut operation: O,
) -> Result<O::Output> {
    let locator =
        plan.subject.as_ref().map(|subject| scene.record.scrub(&subject.selector.to_string()));
    let span = tracing::info_span!("step", name = %plan.call.name, locator = locator.as_ref().map(tracing::field::display), at = %plan.call.site);
    let run = async {
        let number = scene.record.logbook.step_began(&plan.call, locator.clone(), false);
        let mut climb = Climb::new(scene, &plan, number);
        let mut remembering = Remembering::new(scene, &plan);
        let outcome = climb.run(&mut operation, &mut remembering).await;
        remembering.conclude(&climb.url, outcome.is_ok(), climb.healing.has_healed());
        match outcome {
            Ok(output) => {
                tracing::debug!(elapsed = ?climb.started.elapsed(), "done");
                scene.record.step_done(plan.outline());
                climb.tell_end(None);
                climb.keep_decisions();
                climb.healing.conclude(&climb.target, climb.url);
                scene.tell_heals().map(|()| output)
            }
            Err(stop) => {
                let error = climb.fail(stop).await;
                climb.tell_end(Some(&error));
                Err(error)
            }
        }
    };
    run.instrument(span).await
}

/// Why a step is not done.
pub(super) enum Stop {
    Obstacle(Obstacle),
    /// The work that it waits for.
    Busy(Vec<Busy>),
    /// An attempt did not come back.
    NoAnswer,
}

pub(super) struct Climb<'a> {
    pub scene: &'a Scene,
    pub plan: &'a Plan,
    pub target: Target,
    pub timeout: Duration,
    pub deadline: Instant,
    pub progress: Progress,
    pub settling: Settling<'a>,
    pub healing: Healing<'a>,
    pub advising: Advising,
    pub log: WaitLog,
    /// The overlays whose handlers have run, and which have not been seen to go.
    pub handled: Vec<Arc<Overlay>>,
    pub overlays_cleared: u32,
    acting: Option<Acting<'a>>,
    pub telling: Telling,
    pub started: Instant,
    /// Where the page was at the last attempt, since the step itself may take it elsewhere.
    pub url: String,
    failures: u32,
    waits: u32,
    is_shown: bool,
}

impl<'a> Climb<'a> {
    fn new(scene: &'a Scene, plan: &'a Plan, number: u32) -> Self {
        let usual = match plan.intent {
            Intent::Navigate => scene.settings.navigation_timeout,
            _ => scene.settings.timeout,
        };
        let timeout = plan.options.timeout.unwrap_or(usual).min(LONGEST_WAIT);
        // Steps that never heal follow earlier heals, so that a renamed element is not taken for gone.
        let aliases =
            if plan.intent.purpose().is_none() { scene.findings().aliases() } else { Vec::new() };
        let selector =
            plan.subject.as_ref().map(|subject| subject.selector.clone()).unwrap_or_default();
        let started = Instant::now();
        scene.note_use(&scene.tab);
        let acts = matches!(plan.intent, Intent::Act(..) | Intent::Navigate);
        let handling = plan.handling.clone();
        let target = Target { selector, aliases, handling, ..Target::default() };
        Self {
            scene,
            plan,
            telling: Telling::new(number, &target),
            target,
            handled: Vec::new(),
            overlays_cleared: 0,
            acting: acts.then(|| scene.tab.begin_action()),
            timeout,
            deadline: started + timeout,
            progress: Progress::default(),
            settling: Settling::new(scene, plan.intent, timeout),
            healing: Healing::new(scene, plan),
            advising: Advising::default(),
            log: WaitLog::default(),
            started,
            url: String::new(),
            failures: 0,
            waits: 0,
            is_shown: !scene.settings.headful,
        }
    }

    async fn run<O: Operation>(
        &mut self,
        operation: &mut O,
        remembering: &mut Remembering<'_>,
    ) -> Result<O::Output, Stop> {
        if let Some(mistake) = self.plan.mistake.as_deref().or(self.target.selector.mistake()) {
            return Err(Stop::Obstacle(Obstacle::mistake(mistake)));
        }
        let parts = self.target.selector.parts();
        if self.plan.intent.purpose().is_none()
            && let Some(doubt) =
                parts.iter().find_map(|part| self.scene.findings().doubt_about(part))
        {
            return Err(Stop::Obstacle(Obstacle::mistake(doubt)));
        }
        loop {
            let mut changes = self.scene.tab.changes();
            let began = Instant::now();
            let stop = match self.attempt(operation, remembering).await {
                Ok(output) => return Ok(output),
                Err(stop) => stop,
            };
            self.note(&stop);
            self.note_acted(self.progress.last_advance().is_some());
            self.allow_for_hydration();
            if matches!(stop, Stop::Obstacle(Obstacle::Missing { .. })) && self.settling.is_quiet()
            {
                remembering.delay = self.started.elapsed();
            }
            // Read once, so that time cannot run out between two rungs and skip one.
            let left = self.deadline.duration_since(Instant::now());
            let is_stuck = match &stop {
                Stop::NoAnswer | Stop::Obstacle(Obstacle::Fatal(..)) => return Err(stop),
                // On a busy page, one of two matches may be on its way out.
                Stop::Obstacle(Obstacle::Many { .. }) if self.settling.is_quiet() => true,
                Stop::Obstacle(Obstacle::Transient(..)) => !self.back_off().await,
                Stop::Obstacle(Obstacle::Unjudged) => {
                    let asked = Instant::now();
                    operation.consult().await;
                    self.deadline += asked.elapsed();
                    false
                }
                Stop::Obstacle(Obstacle::Missing { segment })
                    if self.heal(*segment, left).await =>
                {
                    false
                }
                _ if left.is_zero() => true,
                _ if self.consult_early(&stop).await => false,
                _ => {
                    self.wait(&mut changes, began.elapsed()).await;
                    false
                }
            };
            if is_stuck && !self.consult(&stop).await {
                return Err(stop);
            }
            self.tell_of_model();
            if self.healing.has_taken_detour() {
                remembering.delay = Duration::ZERO;
            }
        }
    }

    /// Rung 1: let the page settle, then try once.
    async fn attempt<O: Operation>(
        &mut self,
        operation: &mut O,
        remembering: &mut Remembering<'_>,
    ) -> Result<O::Output, Stop> {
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
        self.note_acted(true);
        let target = if acts { &self.target } else { &glimpsed };
        let turn = Turn { tab: &self.scene.tab, target, progress: &self.progress };
        match self.within_time(operation.attempt(turn)).await {
            Some(Ok(output)) => {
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
                Ok(output)
            }
            Some(Err(obstacle)) => Err(self.after_miss(obstacle, settles).await),
            None => {
                self.settling.look(None).await;
                Err(Stop::NoAnswer)
            }
        }
    }

    fn note_acted(&self, has_acted: bool) {
        self.acting.iter().for_each(|acting| acting.set_acted(has_acted));
    }

    /// Loading WebAssembly is part of loading the page, so the step's own time starts after it.
    fn is_time_suspended(&self) -> bool {
        self.plan.options.timeout.is_none() && self.settling.is_hydrating()
    }

    fn allow_for_hydration(&mut self) {
        if self.is_time_suspended() {
            let limit = self.started + self.scene.settings.navigation_timeout;
            self.deadline = self.deadline.max(limit.min(Instant::now() + self.timeout));
        }
    }

    /// How long the step has been allowed.
    pub fn time_allowed(&self) -> Duration {
        match self.is_time_suspended() {
            true => self.timeout.max(self.scene.settings.navigation_timeout),
            false => self.timeout,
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
            let is_input = matches!(self.plan.intent, Intent::Act(Some(_), _));
            let advanced = self.progress.last_advance().filter(|_| is_input)?;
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

    /// Sleeps until the page changes, with a slow poll for changes that raise no event.
    async fn wait(&mut self, changes: &mut watch::Receiver<()>, attempt_took: Duration) {
        let now = Instant::now();
        let poll = self.scene.settings.settle.poll_interval;
        let _ = timeout_at(self.deadline.min(now + poll), changes.changed()).await;
        self.waits += 1;
        // A page that never stops changing gets at least half of the time to itself.
        if self.waits > EAGER_WAITS {
            sleep_until(self.deadline.min(now + attempt_took.min(poll))).await;
        }
    }

    /// Rung 2: pauses before another try, and says whether there is to be one.
    async fn back_off(&mut self) -> bool {
        self.failures += 1;
        self.progress.reset();
        let retry = self.scene.settings.retry_for(self.plan.intent.kind());
        let pause = retry
            .pause_after(self.failures)
            .filter(|pause| Instant::now() + *pause < self.deadline);
        let Some(pause) = pause else { return false };
        self.telling.retries += 1;
        self.tell(Rung::Retry, format!("trying again in {pause:?}"));
        sleep(pause).await;
        true
    }

    /// Rung 3: says whether the step now has another locator to try.
    async fn heal(&mut self, segment: usize, left: Duration) -> bool {
        let waited = self.started.elapsed();
        let moment = Moment { is_settled: self.settling.has_settled(), is_early: !left.is_zero() };
        let is_due = !moment.is_early
            || (self.settling.is_quiet()
                && self.healing.may_hurry(&self.target, segment, waited, left).await);
        if !is_due || self.progress.last_advance().is_some() {
            return false;
        }
        let limit = Instant::now() + HEAL_TIME;
        // A page that redraws itself can change between the capture and the check of a heal.
        let replacement = loop {
            match timeout_at(limit, self.healing.try_heal(&self.target, segment, moment)).await {
                Ok(Err(Obstacle::Pending(_))) => {}
                Ok(Ok(Some(replacement))) => break replacement,
                _ => return false,
            }
            sleep(self.scene.settings.settle.poll_interval).await;
        };
        self.log.push("healed".to_owned());
        self.scene.record.logbook.climbed(
            self.telling.number,
            Rung::Heal,
            format!("healed to {replacement}"),
        );
        self.target.selector = replacement;
        self.deadline = self.deadline.max(limit);
        true
    }

    fn note(&mut self, stop: &Stop) {
        let lines = match stop {
            Stop::Busy(busy) => {
                super::failure::worth_naming(busy).map(|what| format!("for {what}")).collect()
            }
            Stop::Obstacle(obstacle) => {
                self.healing.observe(obstacle);
                super::failure::log_line(obstacle, &self.target).into_iter().collect()
            }
            Stop::NoAnswer => Vec::new(),
        };
        for line in lines {
            self.tell(Rung::Wait, line);
        }
    }
}
