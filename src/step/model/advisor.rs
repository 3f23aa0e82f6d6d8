//! Decides when a step asks an AI model for help. A *decision* is a remedy that has worked and been
//! stored. A decision from an earlier run is tried first, since that costs nothing. The model is
//! asked only if no such decision helps.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer. *Memory* is
//! a file for each test that keeps what its passing runs have learned. A *pinned* element is kept
//! by the page's scripts under a number, so that later calls can name it.

use tokio::time::Instant;

use super::agreement::agreed_remedy;
use super::frame_captures::FrameCaptures;
use super::moves::RunStep;
use super::note::ModelNote;
use super::question::{self, AnsweredQuestion};
use super::recovery_request::{RecoveryRequest, RemedyHistory, RemedyKind};
use super::remedies::{self, ResolvedRemedy, decision_key};
use crate::ai::StepAdvice;
use crate::driver::{Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::memory::{Decision, MemoryKey};
use crate::record::Remedy;
use crate::record::format::Stage;
use crate::session::StepScope;
use crate::step::blocker::Blocker;
use crate::step::deadline::Extension;
use crate::step::step_run::StepRun;

/// What one step has asked the model, and done on its advice.
pub(in crate::step) struct ModelAdvisor {
    run_step: RunStep,
    notes: Vec<ModelNote>,
    history: RemedyHistory,
    /// The decisions that have been carried out. Memory stores them if the step passes.
    decisions: Vec<(MemoryKey, Decision)>,
    /// The decisions from memory that have been carried out. None of them is carried out a second
    /// time in this step.
    replayed: Vec<Decision>,
    has_validated: bool,
    /// Whether `recover_early` has looked for a remedy and carried out none, so that it does not
    /// look again.
    has_tried_early: bool,
    /// Whether the model has been of no use, so that it is not asked again for this step.
    has_given_up: bool,
    /// An element that the model has named in place of the step's own, when `validate` asked it
    /// before the first attempt. It is used only if the step would otherwise fail.
    postponed: Option<ResolvedRemedy>,
}

enum ModelAnswer {
    Remedy(Box<ResolvedRemedy>),
    /// The model says that the step cannot be done.
    Fail,
    /// The model was not asked, gave no answer, or advised something that is not allowed.
    Unusable,
}

impl ModelAdvisor {
    pub fn new(run_step: RunStep) -> Self {
        Self {
            run_step,
            notes: Vec::new(),
            history: RemedyHistory::default(),
            decisions: Vec::new(),
            replayed: Vec::new(),
            has_validated: false,
            has_tried_early: false,
            has_given_up: false,
            postponed: None,
        }
    }

    pub fn notes(&self) -> &[ModelNote] {
        &self.notes
    }

    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    fn add_note(&mut self, run: &StepRun<'_>, note: ModelNote) {
        run.log.add_to_trace_only(Stage::Model, note.to_string());
        self.notes.push(note);
    }

    /// Looks for a remedy for a step that would otherwise fail, and carries it out. Returns whether
    /// the step should try again.
    pub async fn recover(&mut self, run: &mut StepRun<'_>, blocker: &Blocker) -> bool {
        let Some(request) = RecoveryRequest::for_stuck_step(run, blocker, &self.history) else {
            return false;
        };
        if let Some(postponed) = self.postponed.take() {
            return self.follow(run, postponed, &request).await;
        }
        self.replay(run, &request, true).await || self.ask_and_follow(run, &request).await
    }

    /// Like [`Self::recover`], but for a step whose timeout is not over yet.
    ///
    /// If the page has nothing left to do, two cases need not wait out the timeout: memory holds a
    /// decision for the step, or the step uses `page.find("…")`, which describes its element in
    /// words and is expected to need the model. Only in the second case may the model be asked. A
    /// stored decision to wait longer is not used here.
    pub async fn recover_early(&mut self, run: &mut StepRun<'_>, blocker: &Blocker) -> bool {
        let is_stuck =
            matches!(blocker, Blocker::Obstacle(Obstacle::Missing { .. } | Obstacle::Unready(_)));
        if !is_stuck || self.has_tried_early || !run.settling.is_quiet() {
            return false;
        }
        let Some(request) = RecoveryRequest::for_stuck_step(run, blocker, &self.history) else {
            return false;
        };
        let is_find = run.plan.is_find();
        if !is_find && stored_decisions(run).is_empty() {
            return false;
        }
        if run.heal_timing.could_element_still_come(&run.deadline).await {
            return false;
        }
        let needs_element = is_find && request.allows(RemedyKind::Element);
        let has_recovered = self.replay(run, &request, false).await
            || (needs_element && self.ask_and_follow(run, &request).await);
        self.has_tried_early = !has_recovered;
        has_recovered
    }

    /// With `ai.validate_steps`, asks once before an action is tried whether it can be done. Only
    /// actions that send mouse or keyboard input are checked. If a decision in memory fits, it is
    /// carried out and the model is not asked. Returns false if the check was skipped, and fails if
    /// the model says no.
    pub async fn validate(&mut self, run: &mut StepRun<'_>) -> Attempt<bool> {
        if self.has_validated
            || !run.scope.settings().ai.validate_steps
            || !run.plan.kind.is_input()
        {
            return Ok(false);
        }
        self.has_validated = true;
        let Some(request) = RecoveryRequest::before_attempt(run, &self.history) else {
            return Ok(false);
        };
        if !self.replay(run, &request, true).await {
            match self.ask(run, &request).await {
                ModelAnswer::Fail => {
                    let reason = "the model judged that the step cannot be done";
                    return Err(Obstacle::Fatal(ErrorKind::NotActionable, reason.to_owned()));
                }
                ModelAnswer::Remedy(resolved) => match resolved.remedy {
                    Remedy::Element { .. } => self.postponed = Some(*resolved),
                    // Advice to wait is ignored, since the step is about to wait for its element
                    // anyway.
                    Remedy::Wait => {}
                    _ => _ = self.follow(run, *resolved, &request).await,
                },
                ModelAnswer::Unusable => {}
            }
        }
        run.deadline.extend(Extension::Validated);
        Ok(true)
    }

    /// Carries out the first decision in memory that fits the page. Returns whether there was one.
    /// Without `may_wait`, a decision to wait longer is passed over.
    async fn replay(
        &mut self,
        run: &mut StepRun<'_>,
        request: &RecoveryRequest,
        may_wait: bool,
    ) -> bool {
        let mut decisions = stored_decisions(run);
        decisions.retain(|decision| {
            request.allows(RemedyKind::of(&decision.remedy))
                && !self.replayed.contains(decision)
                && (may_wait || decision.remedy != Remedy::Wait)
        });
        if decisions.is_empty() {
            return false;
        }
        let Ok(captures) = FrameCaptures::take(run, request.segment).await else { return false };
        for resolved in resolve_decisions(run, &captures, decisions) {
            let decision = resolved.from_memory.clone();
            if self.carry_out(run, resolved, request).await.is_ok() {
                self.replayed.extend(decision);
                return true;
            }
        }
        false
    }

    async fn ask_and_follow(&mut self, run: &mut StepRun<'_>, request: &RecoveryRequest) -> bool {
        let has_recovered = match self.ask(run, request).await {
            ModelAnswer::Remedy(resolved) => self.follow(run, *resolved, request).await,
            ModelAnswer::Fail | ModelAnswer::Unusable => false,
        };
        self.has_given_up = !has_recovered;
        has_recovered
    }

    /// Carries out a remedy that the model has just given, or notes why not. Returns whether the
    /// remedy was carried out.
    async fn follow(
        &mut self,
        run: &mut StepRun<'_>,
        resolved: ResolvedRemedy,
        request: &RecoveryRequest,
    ) -> bool {
        let Err(why) = self.carry_out(run, resolved, request).await else { return true };
        self.add_note(run, ModelNote::NotFollowed(why));
        false
    }

    async fn carry_out(
        &mut self,
        run: &mut StepRun<'_>,
        resolved: ResolvedRemedy,
        request: &RecoveryRequest,
    ) -> Result<(), String> {
        let carrying_out =
            remedies::carry_out(run, resolved, request, &mut self.history, self.run_step);
        self.decisions.push(Box::pin(carrying_out).await?);
        Ok(())
    }

    async fn ask(&mut self, run: &mut StepRun<'_>, request: &RecoveryRequest) -> ModelAnswer {
        if self.has_given_up {
            return ModelAnswer::Unusable;
        }
        if let Some(why) = run.scope.test.models.disabled_reason() {
            self.has_given_up = true;
            // Most tests have no model, so the step's notes mention the lack of a model only if the
            // step needs one to find its element, as `page.find("…")` does.
            if run.plan.is_find() && request.allows(RemedyKind::Element) {
                self.add_note(run, ModelNote::NotAsked(why));
            }
            return ModelAnswer::Unusable;
        }
        let had_time_left = !run.deadline.has_passed();
        let began = Instant::now();
        let answer = Box::pin(question::ask_about_step(run, request, &self.history)).await;
        if had_time_left {
            run.deadline.exclude_time_since(began);
        }
        let AnsweredQuestion { advice, captures, .. } = match answer {
            Ok(answer) => answer,
            Err(why) => {
                self.add_note(run, ModelNote::NoAdvice(why));
                return ModelAnswer::Unusable;
            }
        };
        let models = &run.scope.test.models;
        for (index, StepAdvice { failure, confidence, reason, .. }) in advice.iter().enumerate() {
            let model = models.needs_agreement().then(|| models.title(index));
            let (failure, confidence, reason) = (*failure, *confidence, reason.clone());
            self.add_note(run, ModelNote::Diagnosis { model, failure, confidence, reason });
        }
        resolve_advice(run.scope, &advice, &captures, request).await.unwrap_or_else(|why| {
            self.add_note(run, ModelNote::NotFollowed(why));
            ModelAnswer::Unusable
        })
    }

    /// Stores the decisions of a step that has passed, so that later runs need not ask the model.
    pub fn remember_decisions(self, scope: &StepScope) {
        let count = self.decisions.len();
        for (index, (key, decision)) in self.decisions.into_iter().enumerate() {
            // A wait that had to be followed by another remedy was of no use, and is not stored.
            if index + 1 == count || decision.remedy != Remedy::Wait {
                scope.test.memory().note_decision(&key, decision);
            }
        }
    }
}

fn stored_decisions(run: &StepRun<'_>) -> Vec<Decision> {
    run.scope.test.stored_decisions(&decision_key(run))
}

/// Returns those of memory's decisions whose elements are on the page, with the elements pinned.
/// Decisions to use another element are left out if they disagree on which one, except for a step
/// that uses `page.find("…")`.
fn resolve_decisions(
    run: &StepRun<'_>,
    captures: &FrameCaptures,
    decisions: Vec<Decision>,
) -> Vec<ResolvedRemedy> {
    let mut found: Vec<_> = decisions
        .into_iter()
        .filter_map(|decision| {
            Some((captures.find_remembered(&decision.remedy, run.plan)?, decision))
        })
        .collect();
    // In a loop, one locator may have been given another element each time round. If several of
    // those are on the page, nothing says which is meant now, so none is used. This rule does not
    // apply to `page.find("…")`.
    let remedies = found.iter().map(|(remedy, _)| remedy);
    let elements: Vec<_> =
        remedies.filter(|remedy| RemedyKind::of(remedy) == RemedyKind::Element).collect();
    if elements.windows(2).any(|pair| pair[0] != pair[1]) && !run.plan.is_find() {
        found.retain(|(remedy, _)| !matches!(remedy, Remedy::Element { .. }));
    }
    let resolve = |(remedy, decision): (_, Decision)| ResolvedRemedy {
        remedy: captures.pin(&remedy, run.scope),
        reason: decision.reason.clone(),
        confidence: f64::from(decision.percent) / 100.0,
        from_memory: Some(decision),
    };
    found.into_iter().map(resolve).collect()
}

/// Turns the advice of the models into a remedy with its elements pinned, or into
/// `ModelAnswer::Fail`. Fails with the reason if the advice does not count, is not allowed for this
/// step, or names an element that was not listed.
async fn resolve_advice(
    scope: &StepScope,
    advice: &[StepAdvice],
    captures: &FrameCaptures,
    request: &RecoveryRequest,
) -> Result<ModelAnswer, String> {
    let Some(by_number) = agreed_remedy(scope, advice, captures, request)? else {
        return Ok(ModelAnswer::Fail);
    };
    request.check(RemedyKind::of(&by_number))?;
    let remedy = match by_number {
        Remedy::Element { point: Some(point), .. } => captures.pin_canvas_at(point, scope).await?,
        _ => captures.pin(&by_number.try_map(|number| captures.listed_element(*number))?, scope),
    };
    let reasons = Vec::from_iter(advice.iter().map(|it| it.reason.as_str()));
    let reason = reasons.join(" The second model agrees: ");
    Ok(ModelAnswer::Remedy(Box::new(ResolvedRemedy {
        remedy,
        reason: scope.record().redactor.mask_secrets(&reason).into(),
        confidence: advice.iter().map(|it| it.confidence).fold(1.0, f64::min),
        from_memory: None,
    })))
}
