//! Describes a step's healing for the record and the trace.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *healer* is the `heal` module,
//! which picks that element. The *record* is the log of a test's steps. The *trace* holds the
//! screenshots and other details that the report shows for a test. *Memory* is a file for each test
//! that describes the elements which its passing runs used.

use std::sync::Arc;

use super::prepare::with_heal_request;
use super::state::{CheckedHeal, ConsideredElements, HealQuestion};
use crate::driver::{CandidateNodes, Target};
use crate::heal::{self, Evidence};
use crate::record::Fix;
use crate::record::format::{HealAttempt, Strategy};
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

/// Returns a description of the element that the step's last heal has taken.
pub(in crate::step) fn healed_element(run: &StepRun<'_>) -> Option<String> {
    run.healing.applied.last().map(|heal| heal.element.clone())
}

/// Ranks the elements in the copy of the page that the healer was last given. The healer does not
/// keep its own ranking, since only a trace needs it. Returns `None` if the step has not asked the
/// healer.
pub(in crate::step) fn considered_elements<'a>(
    run: &'a StepRun<'_>,
) -> Option<&'a ConsideredElements> {
    let question = run.healing.last_question.as_ref()?;
    Some(question.considered.get_or_init(|| rank_elements(run, question)))
}

fn rank_elements(run: &StepRun<'_>, question: &HealQuestion) -> ConsideredElements {
    let HealQuestion { target, segment, capture, .. } = question;
    with_heal_request(run, target, *segment, |request| {
        let Ok(request) = request else { return ConsideredElements::default() };
        let remembered = request.memory.map(|remembered| {
            let old = &remembered.element;
            let id = if old.id.is_empty() { String::new() } else { format!(" #{}", old.id) };
            old.describe() + &id
        });
        // Rules choose the element of a heal, and not scores. So that element comes first, with the
        // heal's own confidence and reasons.
        let taken = run.healing.applied.last().and_then(|heal| {
            let ((picked_in, node), fix) = (&heal.picked, heal.fixes.first()?);
            let is_same_copy = picked_in.as_ptr() == Arc::as_ptr(capture);
            is_same_copy.then(|| (*node, fix.confidence, fix.reasons.join(", and ")))
        });
        ConsideredElements {
            remembered,
            candidates: heal::closest_candidates(capture, request, taken),
        }
    })
}

/// Returns the candidates for a DOM snapshot to mark, with the target and the segment in whose
/// document they are.
pub(in crate::step) fn candidates_to_mark<'a>(
    run: &'a StepRun<'_>,
) -> Option<(&'a Target, usize, CandidateNodes)> {
    let HealQuestion { target, segment, capture, .. } = run.healing.last_question.as_ref()?;
    let nodes = considered_elements(run)?.candidates.iter().map(|(node, _)| *node).collect();
    Some((target, *segment, CandidateNodes { nodes, capture_size: capture.nodes.len() }))
}
