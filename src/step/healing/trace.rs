//! Describes a step's healing for the record and the trace.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *healer* is the `heal` module,
//! which picks that element. The *record* is the log of a test's steps. The *trace* holds the
//! screenshots and other details that the report shows for a test. *Memory* is a file for each test
//! that describes the elements which its passing runs used.

use super::prepare::with_heal_request;
use super::state::{CheckedHeal, HealQuestion};
use crate::heal::{self, Evidence};
use crate::record::Fix;
use crate::record::format::{Candidate, HealAttempt, Strategy};
use crate::step::step_run::StepRun;

fn strategy_of(heal: &CheckedHeal) -> Strategy {
    match heal.evidence {
        Evidence::Model => Strategy::Model,
        Evidence::Spelling => Strategy::Spelling,
        _ => Strategy::Memory,
    }
}

/// Returns an entry for each heal that is reported to the user, with what found its element:
/// memory, a similar spelling or an AI model. There is also an entry for each detour (something
/// done on a model's advice, such as closing a dialog), and there may be one for the healer's
/// refusal to pick an element. `has_failed_to_find` says that the step has failed because its
/// element was not found.
pub(in crate::step) fn heal_attempts(
    run: &StepRun<'_>,
    has_failed_to_find: bool,
) -> Vec<HealAttempt> {
    let healing = &run.healing;
    let successful = |strategy, fix: &Fix, replacement| HealAttempt {
        strategy,
        replacement: Some(replacement),
        confidence: Some(fix.confidence),
        reason: Some(fix.reasons.join(", and ")),
    };
    let mut attempts = Vec::new();
    for heal in healing.reported_heals() {
        if let Some(fix) = heal.fixes.first() {
            attempts.push(successful(strategy_of(heal), fix, run.target.selector.to_string()));
        }
    }
    for fix in &healing.detours {
        attempts.push(successful(Strategy::Detour, fix, fix.proposal()));
    }
    // The healer's refusal is listed only if it mattered: the step failed to find its element, or
    // went on by another strategy, such as a model's advice. It is never listed if the step may not
    // heal, or if its whole locator is a `page.find("…")`.
    if let Some(HealQuestion { strategy, .. }) = healing.last_question
        && run.may_heal()
        && !run.plan.is_find()
        && (has_failed_to_find || !attempts.is_empty())
        && attempts.iter().all(|attempt| attempt.strategy != strategy)
    {
        let reason = healing.refusal.clone();
        attempts.insert(0, HealAttempt { strategy, replacement: None, confidence: None, reason });
    }
    attempts
}

/// The elements that the healer has compared.
#[derive(Default)]
pub(in crate::step) struct ConsideredElements {
    /// A description of the element that memory has for the locator.
    pub remembered: Option<String>,
    /// The elements on the page that are most like it, best first.
    pub candidates: Vec<Candidate>,
}

/// Ranks the elements in the copy of the page that the healer was last given. The healer does not
/// keep its own ranking, since only a trace needs it. The result is empty if the step has not asked
/// the healer.
pub(in crate::step) fn considered_elements(run: &StepRun<'_>) -> ConsideredElements {
    let Some(HealQuestion { target, segment, capture, .. }) = &run.healing.last_question else {
        return ConsideredElements::default();
    };
    with_heal_request(run, target, *segment, |request| {
        let Ok(request) = request else { return ConsideredElements::default() };
        let remembered = request.memory.map(|remembered| {
            let old = &remembered.element;
            let id = if old.id.is_empty() { String::new() } else { format!(" #{}", old.id) };
            old.describe() + &id
        });
        // If the step's last heal went to an element with the remembered kind, name and
        // surroundings (dialog, heading, row and nearby texts), rules chose that element and not
        // scores. A ranking would mislead there, so only that element is listed.
        let last_heal = run.healing.applied.last();
        let candidates = if let Some(heal) = last_heal
            && heal.segment == *segment
            && heal.evidence == Evidence::SameElement
            && let Some(fix) = heal.fixes.first()
        {
            let reason = fix.reasons.join(", and ");
            vec![Candidate { element: heal.element.clone(), score: fix.confidence, reason }]
        } else {
            heal::closest_candidates(capture, request)
        };
        ConsideredElements { remembered, candidates }
    })
}
