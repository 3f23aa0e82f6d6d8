//! The model's rung. The model advises and this decides: what it may be offered, when memory's
//! answer will do instead, and when to give up.

mod briefing;
mod looks;
mod moves;
mod remedies;
mod survey;
mod trouble;

pub(crate) use looks::Looks;

use tokio::time::Instant;

use super::Intent;
use super::climb::{Climb, Stop};
use super::remembering::key_of;
use crate::ai::{Advice, Verdict};
use crate::driver::Obstacle;
use crate::error::ErrorKind;
use crate::memory::{Decision, Key};
use crate::record::Remedy;
use survey::{Pin, Survey};
use trouble::Trouble;

/// One step's dealings with the model.
#[derive(Default)]
pub(super) struct Advising {
    /// For the step's failure: what the model said, and what came of it.
    pub notes: Vec<String>,
    /// To be remembered if the step works.
    decided: Vec<(Key, Decision)>,
    replayed: Vec<Decision>,
    /// What has been done for this step, each in words.
    tried: Vec<String>,
    waits: u32,
    ways: u32,
    has_used_handler: bool,
    is_validated: bool,
    has_hurried: bool,
    has_given_up: bool,
    /// Another element, named before the step had waited for its own.
    put_off: Option<Counsel>,
}

/// A remedy whose elements are tied to the live page.
struct Counsel {
    remedy: Remedy<Pin>,
    reason: String,
    confidence: f64,
    /// The decision in memory that it comes from.
    recalled: Option<Decision>,
}

impl Climb<'_> {
    fn decision_key(&self) -> Key {
        let url = self.scene.scope.last_url();
        match &self.plan.subject {
            Some(subject) => {
                key_of(self.scene, self.plan, subject.selector.segments().len() - 1, &url)
            }
            None => Key::new(&self.plan.call.name, &self.scene.record.scrub(&url)),
        }
    }

    /// Rung 4: says whether the step now has reason to try again.
    pub(super) async fn consult(&mut self, stop: &Stop) -> bool {
        let Some(trouble) = self.trouble(stop) else { return false };
        if let Some(counsel) = self.advising.put_off.take() {
            return self.follow(counsel, &trouble).await;
        }
        self.replay(&trouble, true).await || self.ask_and_follow(&trouble).await
    }

    /// A decision in memory, or a `find`, need not wait out the timeout on a page with nothing to come.
    pub(super) async fn consult_early(&mut self, stop: &Stop) -> bool {
        let is_stuck =
            matches!(stop, Stop::Obstacle(Obstacle::Missing { .. } | Obstacle::Unready(_)));
        if !is_stuck || self.advising.has_hurried || !self.settling.is_quiet() {
            return false;
        }
        let has_decisions = || !self.scene.memory().decisions(&self.decision_key()).is_empty();
        let Some(trouble) = self.trouble(stop).filter(|_| self.plan.is_find() || has_decisions())
        else {
            return false;
        };
        if self.may_bring_more().await {
            return false;
        }
        let needs_finding = self.plan.is_find() && trouble.allows("element");
        let goes_on = self.replay(&trouble, false).await
            || (needs_finding && self.ask_and_follow(&trouble).await);
        self.advising.has_hurried = !goes_on;
        goes_on
    }

    /// For `ai.validate_steps`: asks once whether an action can be done, before it is tried. Says
    /// whether it did.
    pub(super) async fn validate(&mut self) -> Result<bool, Obstacle> {
        let is_wanted = self.scene.settings.ai.validate_steps
            && matches!(self.plan.intent, Intent::Act(Some(_), _));
        if !is_wanted || std::mem::replace(&mut self.advising.is_validated, true) {
            return Ok(false);
        }
        let Some(trouble) = self.trouble_ahead() else { return Ok(false) };
        if !self.replay(&trouble, true).await {
            match self.ask(&trouble).await {
                Some(Err(())) => {
                    let reason = "the model judged that the step cannot be done";
                    return Err(Obstacle::Fatal(ErrorKind::NotActionable, reason.to_owned()));
                }
                Some(Ok(counsel @ Counsel { remedy: Remedy::Element { .. }, .. })) => {
                    self.advising.put_off = Some(counsel)
                }
                // The step waits anyway.
                Some(Ok(Counsel { remedy: Remedy::Wait, .. })) | None => {}
                Some(Ok(counsel)) => drop(self.follow(counsel, &trouble).await),
            }
        }
        self.deadline = self.deadline.max(Instant::now() + self.timeout);
        Ok(true)
    }

    async fn replay(&mut self, trouble: &Trouble, may_wait: bool) -> bool {
        let mut decisions = self.scene.memory().decisions(&self.decision_key());
        decisions.retain(|decision| {
            trouble.allows_remedy(&decision.remedy)
                && !self.advising.replayed.contains(decision)
                && (may_wait || decision.remedy != Remedy::Wait)
        });
        if decisions.is_empty() {
            return false;
        }
        let Ok(survey) = Survey::take(self, trouble.segment).await else { return false };
        let mut found: Vec<_> = decisions
            .into_iter()
            .filter_map(|decision| {
                Some((survey.find_again(&decision.remedy, self.plan)?, decision))
            })
            .collect();
        // In a loop, one locator may have been given several elements.
        let elements: Vec<_> = found
            .iter()
            .map(|(remedy, _)| remedy)
            .filter(|remedy| matches!(remedy, Remedy::Element { point: None, .. }))
            .collect();
        if elements.windows(2).any(|pair| pair[0] != pair[1]) && !self.plan.is_find() {
            found.retain(|(remedy, _)| !matches!(remedy, Remedy::Element { .. }));
        }
        let pinned: Vec<_> = found
            .into_iter()
            .map(|(remedy, decision)| (survey.pin(&remedy, self.scene), decision))
            .collect();
        for (remedy, decision) in pinned {
            let (reason, confidence) =
                (decision.reason.clone(), f64::from(decision.percent) / 100.0);
            let counsel = Counsel { remedy, reason, confidence, recalled: Some(decision.clone()) };
            if self.apply(counsel, trouble).await.is_ok() {
                self.advising.replayed.push(decision);
                return true;
            }
        }
        false
    }

    async fn ask_and_follow(&mut self, trouble: &Trouble) -> bool {
        let goes_on = match self.ask(trouble).await {
            Some(Ok(counsel)) => self.follow(counsel, trouble).await,
            _ => false,
        };
        self.advising.has_given_up = !goes_on;
        goes_on
    }

    async fn follow(&mut self, counsel: Counsel, trouble: &Trouble) -> bool {
        let outcome = self.apply(counsel, trouble).await;
        outcome.map_err(|why| self.advising.notes.push(format!("not followed: {why}"))).is_ok()
    }

    /// `None` if there is no answer that can be used, and an error if the answer is to fail.
    async fn ask(&mut self, trouble: &Trouble) -> Option<Result<Counsel, ()>> {
        if self.advising.has_given_up {
            return None;
        }
        if let Some(why) = self.scene.model.why_off() {
            self.advising.has_given_up = true;
            self.advising.notes.extend(
                (self.plan.is_find() && trouble.allows("element"))
                    .then(|| format!("not asked: {why}")),
            );
            return None;
        }
        let started = Instant::now();
        let answer = self.put_question(trouble).await;
        if self.deadline > started {
            self.deadline += started.elapsed();
        }
        let (advice, survey) =
            answer.map_err(|why| self.advising.notes.push(format!("no advice: {why}"))).ok()?;
        let Advice { reason, failure, confidence, .. } = &advice;
        self.advising
            .notes
            .push(format!("{failure} (confidence {:.0}%): {reason}", confidence * 100.0));
        let counsel = self.counsel(&advice, &survey, trouble).await;
        counsel
            .map_err(|why| self.advising.notes.push(format!("not followed: {why}")))
            .ok()
            .map(|counsel| counsel.ok_or(()))
    }

    /// `None` for a verdict to fail.
    async fn counsel(
        &self,
        advice: &Advice,
        survey: &Survey,
        trouble: &Trouble,
    ) -> Result<Option<Counsel>, String> {
        let least = self.scene.settings.ai.min_confidence;
        let is_sure = advice.confidence >= least;
        let has_handler =
            is_sure && trouble.allows("handler") && self.scene.handler(advice.failure).is_some();
        let numbered = match &advice.verdict {
            Verdict::Proceed => Remedy::Proceed,
            _ if has_handler => Remedy::Handler { failure: advice.failure },
            Verdict::Fail if is_sure || !trouble.is_ahead => return Ok(None),
            _ if !is_sure => {
                return Err(format!("it is less sure than the `ai.min_confidence` of {least}"));
            }
            Verdict::Retry | Verdict::Fail => Remedy::Wait,
            Verdict::Element(number) => Remedy::Element { element: *number, point: None },
            Verdict::Point(point) => Remedy::Element { element: 0, point: Some(*point) },
            Verdict::Way(moves) => Remedy::Way { moves: moves.clone() },
        };
        trouble.check(&numbered)?;
        let remedy = match numbered {
            Remedy::Element { point: Some(point), .. } => {
                survey.pin_canvas_at(point, self.scene).await?
            }
            numbered => {
                survey.pin(&numbered.try_map(|number| survey.numbered(*number))?, self.scene)
            }
        };
        Ok(Some(Counsel {
            remedy,
            reason: self.scene.record.scrub(&advice.reason),
            confidence: advice.confidence,
            recalled: None,
        }))
    }

    /// The step has worked: what led to that need not be paid for again.
    pub(super) fn keep_decisions(&mut self) {
        let decided = std::mem::take(&mut self.advising.decided);
        let last = decided.len().saturating_sub(1);
        // A wait that something else had to follow was of no use.
        for (_, (key, decision)) in decided
            .into_iter()
            .enumerate()
            .filter(|(at, (_, decision))| *at == last || decision.remedy != Remedy::Wait)
        {
            self.scene.memory().note_decision(&key, decision);
        }
    }
}
