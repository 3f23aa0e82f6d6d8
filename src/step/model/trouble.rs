//! What is wrong with a step, and which verdicts could be acted on.

use crate::config::{ActionKind, HealMode};
use crate::driver::Obstacle;
use crate::memory::Impediment;
use crate::record::Remedy;
use crate::step::Intent;
use crate::step::climb::{Climb, Stop};

/// A menu may hold another, which the model can see only once the first is open.
const MOST_WAYS: u32 = 2;

pub(super) struct Trouble {
    /// The segment of the locator at which the step is stuck.
    pub segment: usize,
    pub cause: String,
    pub impediment: Impediment,
    pub actual: Option<String>,
    /// The step has not been tried yet.
    pub is_ahead: bool,
    /// Each verdict, with the reason if it is ruled out.
    verdicts: [(&'static str, Option<&'static str>); 6],
}

fn verdict_of<E>(remedy: &Remedy<E>) -> &'static str {
    match remedy {
        Remedy::Proceed => "proceed",
        Remedy::Wait => "retry",
        Remedy::Element { point: None, .. } => "element",
        Remedy::Element { .. } => "point",
        Remedy::Way { .. } => "way",
        Remedy::Handler { .. } => "handler",
    }
}

impl Trouble {
    pub fn offered(&self) -> Vec<&'static str> {
        self.verdicts.iter().filter(|(_, bar)| bar.is_none()).map(|(name, _)| *name).collect()
    }

    pub fn allows(&self, verdict: &str) -> bool {
        self.offered().contains(&verdict)
    }

    pub fn allows_remedy<E>(&self, remedy: &Remedy<E>) -> bool {
        self.allows(verdict_of(remedy))
    }

    pub fn check<E>(&self, remedy: &Remedy<E>) -> Result<(), String> {
        let bar = self
            .verdicts
            .iter()
            .find(|(name, _)| *name == verdict_of(remedy))
            .and_then(|(_, bar)| *bar);
        bar.map_or(Ok(()), |why| Err(why.to_owned()))
    }
}

impl Climb<'_> {
    fn heals(&self) -> bool {
        self.scene.settings.heal_for_step(self.plan.options.heal) != HealMode::Off
    }

    /// `None` if the model has no part in this step, or in this failure.
    pub(super) fn trouble(&self, stop: &Stop) -> Option<Trouble> {
        let Stop::Obstacle(obstacle) = stop else { return None };
        let (segment, is_unfound) = match obstacle {
            Obstacle::Missing { segment } => (*segment, true),
            Obstacle::Many { .. } if self.plan.is_find() => (0, true),
            Obstacle::Many { .. } | Obstacle::Fatal(..) | Obstacle::Unjudged => return None,
            _ => (self.target.selector.segments().len() - 1, false),
        };
        let is_wanted = self.heals() || (self.plan.is_find() && is_unfound);
        if self.plan.options.ai == Some(false) || self.plan.intent == Intent::Wait || !is_wanted {
            return None;
        }
        let actual =
            if let Obstacle::Mismatch(actual) = obstacle { Some(actual.clone()) } else { None };
        Some(Trouble {
            segment,
            cause: self.explain(stop).1,
            impediment: if is_unfound { Impediment::Missing } else { Impediment::NotReady },
            actual,
            is_ahead: false,
            verdicts: self.verdicts(is_unfound, false),
        })
    }

    pub(super) fn trouble_ahead(&self) -> Option<Trouble> {
        (self.plan.options.ai != Some(false)).then(|| Trouble {
            segment: self.target.selector.segments().len() - 1,
            cause: "none yet; say whether the step can be done".to_owned(),
            impediment: Impediment::NotReady,
            actual: None,
            is_ahead: true,
            verdicts: self.verdicts(true, true),
        })
    }

    fn verdicts(
        &self,
        is_unfound: bool,
        is_ahead: bool,
    ) -> [(&'static str, Option<&'static str>); 6] {
        let (ai, advising, intent) = (&self.scene.settings.ai, &self.advising, self.plan.intent);
        let unless = |holds: bool, why: &'static str| (!holds).then_some(why);
        let may_change = unless(self.heals(), "healing is off").or(unless(
            self.progress.last_sent_at().is_none(),
            "the step's input has gone out already",
        ));
        let is_action = matches!(intent, Intent::Act(..));
        let only_if = |is_right_sort| {
            unless(is_right_sort, "a model may not change what a step checks or reads")
                .or(may_change)
        };
        // With `find`, the test itself has left the choice to the model.
        let is_left_to_it = self.plan.is_find() && intent.purpose().is_some();
        let element = only_if(is_action)
            .filter(|_| !is_left_to_it)
            .or(unless(ai.vision_matching, "`ai.vision_matching` is off"))
            .or(unless(
                is_unfound,
                "the step's own element is there, and is never swapped for another",
            ));
        let is_pointed =
            matches!(intent, Intent::Act(Some(ActionKind::Click | ActionKind::Hover), _));
        let goes_somewhere = is_action || intent == Intent::Navigate;
        [
            ("proceed", unless(is_ahead, "the step has been tried, and cannot be skipped")),
            (
                "retry",
                only_if(goes_somewhere || matches!(intent, Intent::Read(_)))
                    .or(unless(advising.waits < ai.retry_limit, "the `ai.retry_limit` is reached")),
            ),
            ("element", element),
            ("point", element.or(unless(is_pointed, "a point may only be clicked or hovered"))),
            (
                "way",
                only_if(is_action)
                    .or(unless(ai.alternative_plans, "`ai.alternative_plans` is off"))
                    .or(unless(advising.ways < MOST_WAYS, "two plans have failed already")),
            ),
            (
                "handler",
                only_if(goes_somewhere)
                    .or(unless(!advising.has_used_handler, "a handler has been tried already")),
            ),
        ]
    }
}
