//! What a model has changed in a step, taken as a heal.

use super::{Healing, check_page};
use crate::dom::Selector;
use crate::driver::{DocumentCapture, Target};
use crate::heal::{self, Choice, Substitute};
use crate::memory::{Key, Recall};
use crate::record::{Detour, Fix};

impl Healing<'_> {
    /// Takes an element that a model has chosen, if the rules of healing allow it.
    pub async fn take_choice(
        &mut self,
        target: &Target,
        segment: usize,
        captured: &DocumentCapture,
        choice: &Choice,
        is_settled: bool,
        (reason, confidence): (String, f64),
    ) -> Result<Selector, String> {
        // Finding an element for the first time mends nothing.
        let is_finding = self.plan.is_find()
            && matches!(self.scene.memory().recall(&self.key(segment)), Recall::Nothing);
        match is_finding && self.made.is_empty() {
            true => check_page(captured, is_settled)?,
            false => self.check_allowed(segment, captured, is_settled)?,
        }
        let substitute = self.with_request(target, segment, |request| {
            heal::vet(&captured.capture, request?, choice)
        })?;
        let redrawn = |_| "the element that it chose was redrawn";
        // With `find`, the test has left the choice to the model, and may well mean an element that
        // it has used.
        if !is_finding
            && let Some(used) = self
                .used_otherwise(target, segment, captured, choice.node)
                .await
                .map_err(redrawn)?
        {
            return Err(used);
        }
        let substitute = Substitute { confidence, reasons: vec![reason], ..substitute };
        let mut made =
            self.prepare(target, segment, captured, substitute).await.map_err(redrawn)??;
        made.successor.take_if(|_| choice.is_point);
        let selector = made.selector.clone();
        self.made.push(made);
        (self.is_finding, self.proposal) = (is_finding, None);
        Ok(selector)
    }

    pub fn is_only_finding(&self) -> bool {
        self.is_finding
    }

    pub fn has_taken_detour(&self) -> bool {
        !self.detours.is_empty()
    }

    pub fn note_detour(&mut self, detour: Detour, key: &Key, (reason, confidence): (String, f64)) {
        let (call, scrub) = (&self.plan.call, |text: &str| self.scene.record.scrub(text));
        let parts = self
            .plan
            .subject
            .iter()
            .flat_map(|subject| subject.selector.parts())
            .filter(|part| !part.written.is_empty());
        let mut calls: Vec<_> = parts
            .map(|part| (scrub(&part.written), part.site.unwrap_or(call.site).into()))
            .collect();
        calls.extend(calls.is_empty().then(|| (call.name.clone(), call.site.into())));
        let (frames, replacements, route) = (String::new(), Vec::new(), key.route.clone());
        self.detours.push(Fix {
            frames,
            calls,
            replacements,
            detour: Some(detour),
            route,
            confidence,
            reasons: vec![reason],
            proposed: None,
        });
    }

    /// The last element taken is no fix by itself, and this is reported in its place.
    pub fn replace_fix(&mut self, detour: Detour, key: &Key, why: (String, f64)) {
        if let Some(made) = self.made.last_mut() {
            made.is_reported = false;
        }
        if !self.is_finding {
            self.note_detour(detour, key, why);
        }
    }
}
