//! The loop itself.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, Either, select};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::Instrument;

use super::healing::{HealTiming, Healing, Next};
use super::model::Advising;
use super::plan::AnyOperation;
use super::remembering::Remembering;
use super::telling::Telling;
use super::waiting::{Settling, WaitClass};
use super::{Intent, Operation, Overlay, Plan, Scene};
use crate::config::LONGEST_WAIT;
use crate::driver::{ActionSpan, InputSentMarker, Obstacle, Target, Work};
use crate::error::Result;
use crate::record::WaitLog;
use crate::record::format::Rung;
use crate::sync::lock;

/// So often a step looks again as soon as the page has changed.
const EAGER_WAITS: u32 = 3;

/// Runs a step to its end.
pub(crate) async fn climb<O: Operation>(
    scene: &Scene,
    plan: Plan,
    operation: O,
) -> Result<O::Output> {
    let mut with_output = (operation, None);
    climb_any(scene, plan, &mut with_output).await?;
    Ok(with_output.1.expect("a step is done only once an attempt has worked"))
}

pub(super) fn climb_any<'a>(
    scene: &'a Scene,
    plan: Plan,
    operation: &'a mut dyn AnyOperation,
) -> BoxFuture<'a, Result> {
    let locator =
        plan.subject.as_ref().map(|subject| scene.record.mask(&subject.selector.to_string()));
    let span = tracing::info_span!("step", name = %plan.call.name, locator = locator.as_ref().map(tracing::field::display), at = %plan.call.site);
    let run = async move {
        let number = scene.record.logbook.step_began(&plan.call, locator.clone(), false);
        let mut climb = Climb::new(scene, &plan, number);
        let mut remembering = Remembering::new(scene, &plan);
        let outcome = climb.run(operation, &mut remembering).await;
        climb.record_check().await;
        climb.telling.changed = climb.telling.changed.take().or(remembering.advice.take());
        remembering.conclude(
            &climb.target,
            &climb.url,
            outcome.is_ok(),
            climb.healing.has_healed(),
        );
        match outcome {
            Ok(()) => {
                tracing::debug!(elapsed = ?climb.started.elapsed(), "done");
                scene.record.step_done(plan.outline());
                climb.tell_end(None);
                if plan.intent == Intent::Navigate {
                    lock(&scene.last_assertions).clear();
                }
                climb.keep_decisions();
                climb.healing.conclude(&climb.target, climb.url);
                scene.tell_heals()
            }
            Err(stop) => {
                let error = climb.fail(stop).await;
                climb.tell_end(Some(&error));
                Err(error)
            }
        }
    };
    Box::pin(run.instrument(span))
}

/// Why a step is not done.
pub(super) enum Stop {
    Obstacle(Obstacle),
    /// The work that it waits for.
    Busy(Vec<Work>),
    /// An attempt did not come back.
    NoAnswer,
}

pub(super) struct Climb<'a> {
    pub scene: &'a Scene,
    pub plan: &'a Plan,
    pub target: Target,
    pub timeout: Duration,
    pub deadline: Instant,
    pub progress: InputSentMarker,
    pub settling: Settling<'a>,
    /// The longer wait that comes before the decision to heal.
    pub settling_for_heal: Settling<'a>,
    pub heal_timing: HealTiming,
    pub healing: Healing<'a>,
    pub advising: Advising,
    pub log: WaitLog,
    /// The overlays whose handlers have run, and which have not been seen to go.
    pub handled: Vec<Arc<Overlay>>,
    pub overlays_cleared: u32,
    acting: Option<ActionSpan<'a>>,
    pub telling: Telling,
    pub started: Instant,
    /// Where the page was at the last attempt, since the step itself may take it elsewhere.
    pub url: String,
    failures: u32,
    waits: u32,
    pub is_shown: bool,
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
        scene.note_use(&scene.scope);
        let acts = matches!(plan.intent, Intent::Act(..) | Intent::Navigate);
        let options = plan.handling.clone();
        let written = plan.intent.purpose().map(|_| selector.to_string());
        let target = Target { selector, aliases, options, written, ..Target::default() };
        Self {
            scene,
            plan,
            telling: Telling::new(number, &target),
            target,
            handled: Vec::new(),
            overlays_cleared: 0,
            acting: acts.then(|| ActionSpan::begin(scene.scope.context())),
            timeout,
            deadline: started + timeout,
            progress: InputSentMarker::default(),
            settling: Settling::of_step(scene, plan, timeout),
            settling_for_heal: Settling::new(scene, WaitClass::Absence, timeout),
            heal_timing: HealTiming::default(),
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

    async fn run(
        &mut self,
        operation: &mut dyn AnyOperation,
        remembering: &mut Remembering<'_>,
    ) -> Result<(), Stop> {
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
            let mut changes = self.scene.scope.changes();
            let began = Instant::now();
            // A request that is over a limit may never end, so the attempt is not waited for.
            let over_limit = pin!(self.scene.scope.next_request_over_limit());
            let stop = match select(over_limit, pin!(self.attempt(operation, remembering))).await {
                Either::Left((obstacle, _)) => Stop::Obstacle(obstacle),
                Either::Right((Err(stop), _)) => stop,
                Either::Right((Ok(()), _)) => return Ok(()),
            };
            self.note(&stop);
            self.note_acted(self.progress.last_sent_at().is_some());
            self.allow_for_hydration();
            if matches!(stop, Stop::Obstacle(Obstacle::Missing { .. })) && self.settling.is_quiet()
            {
                remembering.delay = self.started.elapsed();
            }
            // Read once, so that time cannot run out between two rungs and skip one.
            let left = self.deadline.duration_since(Instant::now());
            let next = match stop {
                Stop::Obstacle(Obstacle::Missing { segment }) => {
                    self.heal(segment, !left.is_zero(), operation).await
                }
                _ => Next::Wait,
            };
            let is_stuck = match &stop {
                _ if next == Next::Pass => return Ok(()),
                _ if next == Next::Retry => false,
                Stop::NoAnswer | Stop::Obstacle(Obstacle::Fatal(..)) => return Err(stop),
                // The deadline came just after the look, so the step has not yet tried to go on.
                Stop::Busy(_) if left.is_zero() && !self.settling.has_expired() => false,
                // On a busy page, one of two matches may be on its way out.
                Stop::Obstacle(Obstacle::Many { .. }) if self.settling.is_quiet() => true,
                Stop::Obstacle(Obstacle::Transient(..)) => !self.back_off().await,
                Stop::Obstacle(Obstacle::Unjudged) => {
                    let asked = Instant::now();
                    operation.consult().await;
                    self.deadline += asked.elapsed();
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

    pub fn note_acted(&self, has_acted: bool) {
        self.acting.iter().for_each(|acting| acting.set_acted(has_acted));
    }

    /// Loading WebAssembly is part of loading the page, so the step's own time starts after it.
    fn is_time_suspended(&self) -> bool {
        self.plan.options.timeout.is_none() && self.settling.is_wasm_starting()
    }

    fn allow_for_hydration(&mut self) {
        if self.is_time_suspended() {
            self.settling_for_heal.restart();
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
        self.progress.clear();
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
