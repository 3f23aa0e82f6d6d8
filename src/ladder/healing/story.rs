//! What the record and the trace say of a step's healing.

use std::sync::Arc;

use super::Healing;
use crate::config::HealMode;
use crate::dom::Capture;
use crate::driver::{Captured, Target};
use crate::heal;
use crate::memory::Recall;
use crate::record::Fix;
use crate::record::format::{self, StepTrace, Strategy};

pub(super) struct Asked {
    target: Target,
    segment: usize,
    capture: Arc<Capture>,
    strategy: Strategy,
}

impl Healing<'_> {
    /// How the healer goes about a segment when no model helps.
    pub(super) fn own_strategy(&self, segment: usize) -> Strategy {
        match self.scene.memory().recall(&self.key(segment)) {
            Recall::Nothing => Strategy::Spelling,
            _ => Strategy::Memory,
        }
    }

    pub(super) fn note_asked(&mut self, target: &Target, segment: usize, captured: &Captured) {
        let (target, capture) = (target.clone(), Arc::clone(&captured.capture));
        self.asked = Some(Asked { target, segment, capture, strategy: self.own_strategy(segment) });
    }

    pub fn fixes(&self) -> Vec<Fix> {
        let reported = self.made.iter().filter(|made| made.is_reported && !self.is_finding);
        self.detours.iter().chain(reported.map(|made| &made.fix)).cloned().collect()
    }

    /// Each strategy that was tried. `target` is what the step ended with.
    pub fn tries(&self, target: &Target, has_lost_element: bool) -> Vec<format::Healing> {
        let made = |strategy, fix: &Fix, replacement| format::Healing {
            strategy,
            replacement: Some(replacement),
            confidence: Some(fix.confidence),
            reason: Some(fix.reasons.join(", and ")),
        };
        let reported = self.made.iter().filter(|made| made.is_reported && !self.is_finding);
        let mut tries: Vec<_> =
            reported.map(|it| made(it.strategy, &it.fix, target.selector.to_string())).collect();
        tries.extend(self.detours.iter().map(|fix| made(Strategy::Detour, fix, fix.proposal())));
        let may_heal = self.mode != HealMode::Off
            && self.plan.intent.purpose().is_some()
            && !self.plan.is_find();
        if let Some(Asked { strategy, .. }) = self.asked.as_ref().filter(|_| may_heal)
            && (has_lost_element || !tries.is_empty())
            && tries.iter().all(|tried| tried.strategy != *strategy)
        {
            let reason = self.refusal.clone();
            tries.insert(
                0,
                format::Healing {
                    strategy: *strategy,
                    replacement: None,
                    confidence: None,
                    reason,
                },
            );
        }
        tries
    }

    /// The ranking is worked out again, since only a trace needs it.
    pub fn explain(&self) -> StepTrace {
        let Some(Asked { target, segment, capture, .. }) = &self.asked else {
            return StepTrace::default();
        };
        self.with_request(target, *segment, |request| {
            let Ok(request) = request else { return StepTrace::default() };
            let remembered = request.memory.map(|likeness| {
                let old = &likeness.element;
                let id = if old.id.is_empty() { String::new() } else { format!(" #{}", old.id) };
                format!(
                    "{} {:?}{id}",
                    if old.role.is_empty() { &old.tag } else { &old.role },
                    old.name
                )
            });
            StepTrace {
                remembered,
                candidates: heal::candidates(capture, request),
                ..StepTrace::default()
            }
        })
    }
}
