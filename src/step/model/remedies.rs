//! Checks a remedy against the page as it is now, carries it out, and puts it on record.

use std::time::Duration;

use tokio::time::Instant;

use super::Counsel;
use super::moves::first_line;
use super::survey::{Spot, Survey, look};
use super::trouble::Trouble;
use crate::driver::{self, Target};
use crate::heal::Choice;
use crate::memory::{Decision, Key};
use crate::naming::digest;
use crate::record::{Detour, MoveKind, Rejection, Remedy};
use crate::redact::terminal;
use crate::step::Intent;
use crate::step::climb::Climb;
use crate::step::waiting::Settling;

/// For carrying out a remedy, and trying the step again.
const EXTRA_TIME: Duration = Duration::from_secs(3);

impl Climb<'_> {
    pub(super) async fn apply(
        &mut self,
        counsel: Counsel,
        trouble: &Trouble,
    ) -> Result<(), String> {
        let key = self.decision_key();
        let survey = Survey::take(self, trouble.segment).await?;
        let remedy = survey.unpin(&counsel.remedy).await?;
        let premise = self.premise(&remedy, &survey, trouble).await?;
        let is_for_stuck_step =
            !trouble.is_ahead && matches!(remedy, Remedy::Wait | Remedy::Way { .. });
        let impediment = is_for_stuck_step.then_some(trouble.impediment);
        let dialogs =
            (is_for_stuck_step && remedy != Remedy::Wait).then(|| survey.dialogs(self.scene));
        let holds_now = |decision: &Decision| match is_for_stuck_step {
            true => {
                decision.impediment == impediment
                    && (decision.dialogs.is_none() || decision.dialogs == dialogs)
            }
            false => decision.premise == premise,
        };
        if counsel.recalled.as_ref().is_some_and(|decision| !holds_now(decision)) {
            return Err("the page is not as it was".to_owned());
        }
        let source = if counsel.recalled.is_some() {
            "a model said in an earlier run"
        } else {
            "the model said"
        };
        let why = (format!("{source}: {}", counsel.reason), counsel.confidence);

        let mut until = Instant::now() + EXTRA_TIME;
        match (&remedy, &counsel.remedy) {
            (Remedy::Element { element, point }, _) => {
                self.take_element(&survey, *element, *point, &key, why.clone()).await?
            }
            (Remedy::Way { moves }, Remedy::Way { moves: pinned }) => {
                let detour = self.check_way(&survey, moves).await?;
                let first = moves.first().map(|first| first.kind);
                let scrolls = matches!(first, Some(MoveKind::ScrollUp | MoveKind::ScrollDown));
                self.take_detour(detour, scrolls, &key, why.clone())?;
                self.advising.ways += 1;
                self.make_moves(&survey, moves, pinned, until).await?;
            }
            (Remedy::Handler { failure }, _) => {
                let handler = self.scene.handler(*failure).ok_or("there is no handler for it")?;
                let advice = "find out why the test needs it";
                self.take_detour(
                    Detour::by_hand(
                        format!("ran the handler for {:?} first", failure.to_string()),
                        Rejection::Handler { failure: *failure },
                        advice,
                    ),
                    false,
                    &key,
                    why.clone(),
                )?;
                self.advising.has_used_handler = true;
                handler
                    .run()
                    .await
                    .map_err(|error| format!("its handler failed: {}", first_line(&error)))?;
                until = Instant::now() + EXTRA_TIME;
            }
            (Remedy::Wait, _) => {
                let detour = Detour::by_hand(
                    "waited past its timeout".to_owned(),
                    Rejection::Wait,
                    "give the step a longer `.timeout(…)`",
                );
                self.take_detour(detour, true, &key, why.clone())?;
                self.advising.waits += 1;
            }
            _ => {}
        }
        if counsel.recalled.is_none()
            && matches!(remedy, Remedy::Element { .. })
            && self.healing.is_only_finding()
        {
            terminal::notice(&self.scene.record.mask(&format!(
                "{}: the model took {} to be {}",
                self.plan.call.site, key.written, self.target.selector
            )));
        }
        self.deadline = self.deadline.max(until);
        self.settling = Settling::of_step(self.scene, self.plan, self.deadline - Instant::now());
        self.settling_for_heal.restart();
        let percent = (counsel.confidence * 100.0).round() as u8;
        let fresh = || Decision {
            written: key.written.clone(),
            premise,
            impediment,
            dialogs,
            percent,
            reason: counsel.reason,
            remedy: survey.remember(&remedy, self.plan),
        };
        // A recalled decision stays as it was, so that it cannot drift run by run.
        let decision = counsel.recalled.unwrap_or_else(fresh);
        self.advising.decided.push((key, decision));
        Ok(())
    }

    /// A digest of what a decision rests on, beyond finding its elements again.
    async fn premise(
        &self,
        remedy: &Remedy<Spot>,
        survey: &Survey,
        trouble: &Trouble,
    ) -> Result<String, String> {
        let scene = self.scene;
        Ok(match remedy {
            Remedy::Element { point: Some(_), .. } => digest(
                &look(async {
                    driver::screenshot::masked_viewport(
                        scene.scope.page()?,
                        &scene.masks(),
                        &scene.record,
                    )
                    .await
                })
                .await?
                .png,
            ),
            Remedy::Proceed | Remedy::Handler { .. } => survey.gist(scene),
            Remedy::Way { .. } if trouble.is_ahead => survey.gist(scene),
            Remedy::Element { .. } | Remedy::Wait | Remedy::Way { .. } => String::new(),
        })
    }

    async fn take_element(
        &mut self,
        survey: &Survey,
        spot: Spot,
        point: Option<[i32; 2]>,
        key: &Key,
        why: (String, f64),
    ) -> Result<(), String> {
        let (last, document) = (survey.documents.len() - 1, &survey.documents[spot.segment]);
        let matches = document.capture.matches.last().map_or(&[][..], Vec::as_slice);
        match matches {
            _ if spot.segment != last => {
                return Err("it chose an element outside the step's frame".to_owned());
            }
            [] => {}
            // The step's own element came while the model was thinking.
            [_] => return Ok(()),
            _ if matches.contains(&spot.node) => {}
            _ => return Err("it chose none of the elements that fit the description".to_owned()),
        }
        let action = if let Intent::Act(action, _) = self.plan.intent { action } else { None };
        let choice = Choice { node: spot.node, is_point: point.is_some(), action };
        let is_settled = self.has_settled_for_heal();
        let selector = self
            .healing
            .take_choice(&self.target, last, document, &choice, is_settled, why.clone())
            .await?;
        if let Some([x, y]) = point {
            // No locator can say this, so there is no replacement to offer.
            let detour = Detour::by_hand(
                format!("pointed at {x},{y} within {selector}"),
                Rejection::Point { at: format!("{x},{y}"), within: selector.to_string() },
                "use `page.find(…)` for what is drawn there",
            );
            self.check_not_rejected(&detour, key)?;
            self.healing.replace_fix(detour, key, why);
        }
        self.target = Target { selector, point, aliases: Vec::new(), ..self.target.clone() };
        Ok(())
    }

    fn check_not_rejected(&self, detour: &Detour, key: &Key) -> Result<(), String> {
        let mut memory = self.scene.memory();
        memory.keep(key);
        match detour.facts.as_ref().is_some_and(|facts| memory.is_rejected(key, facts)) {
            true => Err(format!("that it {} was rejected in a review", detour.what)),
            false => Ok(()),
        }
    }

    /// Only waiting and scrolling may be of use twice.
    fn take_detour(
        &mut self,
        detour: Detour,
        may_repeat: bool,
        key: &Key,
        why: (String, f64),
    ) -> Result<(), String> {
        self.check_not_rejected(&detour, key)?;
        if self.advising.tried.contains(&detour.what) && !may_repeat {
            return Err("that has been tried already".to_owned());
        }
        self.advising.tried.push(detour.what.clone());
        self.healing.note_detour(detour, key, why);
        Ok(())
    }
}
