//! Records what a model has changed in a step (one awaited call of a test, such as a click). An
//! element that the model has chosen goes through the same checks as any heal, and anything else
//! that was done on its advice becomes a *detour*. Both are reported to the user and wait for
//! review. The exception is the choice of an element for a `page.find("…")` that memory has no
//! element for, which is not reported.
//!
//! The *model* is an AI model that can be shown the page and asked for advice. To *heal* is to go
//! on with the element that a broken locator was meant to find. A *segment* is the part of a
//! locator that searches one frame. *Memory* is a file for each test that describes the elements
//! which its passing runs used. In a *review* (`cargo mendwright review`), a person accepts or
//! rejects changes to a test.

use super::fixes::call_and_site;
use super::prepare::{
    check_heal, check_heal_allowed, check_page_is_usable, why_used_by_other_step, with_heal_request,
};
use crate::dom::Selector;
use crate::driver::DocumentCapture;
use crate::heal::{self, ModelChoice, Substitute};
use crate::memory::{MemoryKey, MemoryLookup};
use crate::record::{Detour, Fix};
use crate::step::step_run::StepRun;

/// Why a model has advised something, and how sure it was, from 0 to 1.
#[derive(Clone)]
pub(in crate::step) struct ModelReason {
    pub text: String,
    pub confidence: f64,
}

/// Heals `segment` to the element that a model has chosen, and returns the step's new locator.
/// Fails with the reason if the rules of healing do not allow that element, or if the element can
/// no longer be found in the live page.
pub(in crate::step) async fn heal_to_choice(
    run: &mut StepRun<'_>,
    segment: usize,
    document: &DocumentCapture,
    choice: &ModelChoice,
    reason: ModelReason,
) -> Result<Selector, String> {
    let is_first_find = run.plan.is_find()
        && matches!(
            run.scope.test.memory().look_up_own(&run.memory_key(segment)),
            MemoryLookup::Nothing
        );
    let is_settled = run.has_settled_for_heal();
    // `page.find("…")` describes its element in words. If memory has no element for it and the step
    // has not healed yet, the model's answer replaces no locator, so it is allowed even with
    // healing off.
    match is_first_find && !run.healing.has_healed() {
        true => check_page_is_usable(document, is_settled)?,
        false => check_heal_allowed(run, segment, document, is_settled)?,
    }
    let substitute = with_heal_request(run, &run.target, segment, |request| {
        heal::check_model_choice(&document.capture, request?, choice)
    })?;
    let redrawn = |_| "the element that it chose was redrawn";
    // Refuse an element that an earlier step has used under another locator. A `find` that memory
    // has no element for is exempt: the test has left the choice to the model, and may well mean an
    // element that it has used before.
    if !is_first_find
        && let Some(refusal) =
            why_used_by_other_step(run, segment, document, choice.node).await.map_err(redrawn)?
    {
        return Err(refusal);
    }
    let substitute =
        Substitute { confidence: reason.confidence, reasons: vec![reason.text], ..substitute };
    let mut heal = check_heal(run, segment, document, substitute).await.map_err(redrawn)??;
    if choice.is_point {
        // The model has chosen a point on a canvas, so the element is the whole canvas. Do not pass
        // that element on to later steps with this locator: they may mean something else that is
        // drawn on the canvas.
        heal.reworded_element = None;
    }
    let selector = heal.selector.clone();
    run.healing.applied.push(heal);
    run.healing.is_first_find = is_first_find;
    run.healing.proposal = None;
    Ok(selector)
}

/// Adds `detour` to what the step reports for review. `key` is the step's key in memory.
pub(in crate::step) fn note_detour(
    run: &mut StepRun<'_>,
    detour: Detour,
    key: &MemoryKey,
    reason: ModelReason,
) {
    let parts = run.plan.selector().into_iter().flat_map(Selector::parts);
    let written_parts = parts.filter(|part| !part.written.is_empty());
    let mut calls: Vec<_> = written_parts.map(|part| call_and_site(run, part)).collect();
    if calls.is_empty() {
        calls.push((run.plan.call.name.clone(), run.plan.call.site.into()));
    }
    run.healing.detours.push(Fix {
        frames: String::new(),
        calls,
        replacements: Vec::new(),
        detour: Some(detour),
        route: key.route.clone(),
        confidence: reason.confidence,
        reasons: vec![reason.text],
        proposed: None,
    });
}

/// Keeps the last heal from being reported, and reports `detour` in its place. This is for a point
/// on a canvas, where the new locator alone would not fix the test.
///
/// Neither is reported for a `page.find(…)` that memory had no element for, since asking the model
/// is how `find` normally works.
pub(in crate::step) fn report_detour_instead_of_heal(
    run: &mut StepRun<'_>,
    detour: Detour,
    key: &MemoryKey,
    reason: ModelReason,
) {
    if let Some(heal) = run.healing.applied.last_mut() {
        heal.is_reported = false;
    }
    if !run.healing.is_first_find {
        note_detour(run, detour, key, reason);
    }
}
