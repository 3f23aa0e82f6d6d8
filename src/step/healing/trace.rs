//! What the record and the trace say of a step's healing.

use std::sync::Arc;

use futures_util::future::join;

use super::Healing;
use crate::dom::Capture;
use crate::driver::{Attempt, CaptureExtent, DocumentCapture, Target};
use crate::heal::{self, Evidence};
use crate::memory::Recall;
use crate::record::Fix;
use crate::record::format::{self, Candidate, StepTrace, Strategy};
use crate::step::Intent;

pub(super) struct Asked {
    target: Target,
    segment: usize,
    capture: Arc<Capture>,
    strategy: Strategy,
}

impl Healing<'_> {
    /// How the healer goes about a segment when no model helps.
    fn own_strategy(&self, segment: usize) -> Strategy {
        match self.scene.memory().recall(&self.key(segment)) {
            Recall::Nothing => Strategy::Spelling,
            _ => Strategy::Memory,
        }
    }

    /// Captures the page. For an action the browser meanwhile takes the trace's picture, unless
    /// that has secrets to hide, for which it would draw on the page.
    pub(super) async fn capture_for_heal(
        &mut self,
        target: &Target,
        segment: usize,
        extent: CaptureExtent<'_>,
    ) -> Attempt<DocumentCapture> {
        let (scene, record) = (self.scene, &self.scene.record);
        let is_action = matches!(self.plan.intent, Intent::Act(..));
        let is_pictured =
            is_action && self.may_heal() && record.logbook.may_trace() && !record.has_secrets();
        let picture = async {
            if is_pictured { scene.picture_of(scene.scope.as_page()?).await } else { None }
        };
        let (captured, picture) = join(scene.capture(target, segment, extent), picture).await;
        self.picture = picture;
        captured
    }

    pub(super) fn note_asked(
        &mut self,
        target: &Target,
        segment: usize,
        captured: &DocumentCapture,
    ) {
        let (target, capture) = (target.clone(), Arc::clone(&captured.capture));
        self.asked = Some(Asked { target, segment, capture, strategy: self.own_strategy(segment) });
    }

    pub fn fixes(&self) -> Vec<Fix> {
        self.detours.iter().chain(self.reported().flat_map(|made| &made.fixes)).cloned().collect()
    }

    /// Each strategy that was tried. `target` is what the step ended with.
    pub fn tries(&self, target: &Target, has_lost_element: bool) -> Vec<format::Healing> {
        let made = |strategy, fix: &Fix, replacement| format::Healing {
            strategy,
            replacement: Some(replacement),
            confidence: Some(fix.confidence),
            reason: Some(fix.reasons.join(", and ")),
        };
        let mut tries: Vec<_> = self
            .reported()
            .filter_map(|it| {
                Some(made(it.strategy(), it.fixes.first()?, target.selector.to_string()))
            })
            .collect();
        tries.extend(self.detours.iter().map(|fix| made(Strategy::Detour, fix, fix.proposal())));
        let may_heal = self.may_heal() && !self.plan.is_find();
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
                old.describe() + &id
            });
            // No score has had a say in a heal to the same thing.
            let same_thing = self
                .made
                .last()
                .filter(|it| it.segment == *segment && it.evidence == Evidence::SameThing);
            let candidates = match same_thing.and_then(|made| Some((made, made.fixes.first()?))) {
                Some((made, fix)) => vec![Candidate {
                    element: made.element.clone(),
                    score: fix.confidence,
                    reason: fix.reasons.join(", and "),
                }],
                None => heal::candidates(capture, request),
            };
            StepTrace { remembered, candidates, ..StepTrace::default() }
        })
    }
}
