//! Decides whether a locator that matches nothing can be healed by its spelling alone, which is
//! tried when no earlier passing run of the test has saved a description of the element. To heal is
//! to go on with the element that the locator meant. Each candidate element needs some *edits* to
//! the locator, such as `#logIn` to `#log-in`, and each edit lowers the candidate's confidence. An
//! edit may also carry a *veto*, a reason why it is unsafe.

use super::edit::{LocatorEdit, SpellingCandidate};
use super::locator_chain::LocatorChain;
use super::match_chain::spelling_candidates;
use super::weight;
use crate::dom::{CaptureTree, NodeId};
use crate::heal::describe::describe;
use crate::heal::heal_request::{HealRequest, Property, Purpose};
use crate::heal::outcome::{Evidence, HealRefusal, ScoredElement, Substitute};
use crate::sorting;

/// Returns every candidate, best first, with its confidence and the edits that lead to it.
pub(in crate::heal) fn explain_spelling_candidates(
    tree: &CaptureTree<'_>,
    request: &HealRequest<'_>,
) -> Vec<ScoredElement> {
    let Ok(chain) = LocatorChain::read(tree, request) else { return Vec::new() };
    let mut candidates = spelling_candidates(tree, &chain);
    sort_best_first(&mut candidates);
    let explain = |candidate: &SpellingCandidate| {
        let reason = |edit: &LocatorEdit| match &edit.veto {
            Some(veto) => format!("{}; but {veto}", edit.reason),
            None => edit.reason.clone(),
        };
        ScoredElement {
            node: candidate.node,
            score: candidate.confidence(),
            reason: candidate.edits.iter().map(reason).collect::<Vec<_>>().join(", and "),
        }
    };
    candidates.iter().map(explain).collect()
}

/// Returns the element to heal to, going by the locator's words alone. Refuses if the locator has
/// an unsupported part such as an XPath, if there is no candidate, or if the best one is hidden.
/// Also refuses, but suggests the best candidate to the user, if that candidate has a veto, a close
/// rival, or too little confidence.
pub(in crate::heal) fn decide_by_spelling(
    tree: &CaptureTree<'_>,
    request: &HealRequest<'_>,
) -> Result<Substitute, HealRefusal> {
    let chain = LocatorChain::read(tree, request)?;
    let mut candidates = spelling_candidates(tree, &chain);
    candidates.retain(|candidate| {
        suits_purpose(tree, candidate.node, request.purpose) || candidate.edits.is_empty()
    });
    sort_best_first(&mut candidates);
    let [best, others @ ..] = candidates.as_slice() else {
        return Err("no element is another spelling of it".to_owned().into());
    };

    let node = tree.node(best.node);
    let closest = describe(node);
    // An element that needs no edit matches the locator as written, so the test can only have
    // missed it because it is hidden.
    if best.edits.is_empty() || !node.visible {
        return Err(format!("{closest} is there, but hidden").into());
    }
    let mut reasons: Vec<String> = best.edits.iter().map(|edit| edit.reason.clone()).collect();
    reasons.dedup();
    let confidence = best.confidence();
    let substitute = Substitute {
        confidence,
        reasons,
        repairs: best.edits.iter().map(|edit| edit.repair.clone()).collect(),
        ..Substitute::new(best.node, Evidence::Spelling)
    };
    let is_read = matches!(request.purpose, Purpose::Read(_)) && !request.was_healed_before;
    let rival = others.first().filter(|rival| confidence - rival.confidence() < weight::MARGIN);
    let required = if is_read { weight::ENOUGH_TO_READ } else { weight::ENOUGH_TO_ACT };
    let doubt = if let Some(veto) = best.edits.iter().find_map(|edit| edit.veto.clone()) {
        veto
    } else if let Some(rival) = rival {
        format!("it and {} fit about equally", describe(tree.node(rival.node)))
    } else if confidence < required {
        let step = if is_read { "a read or an assertion" } else { "an action" };
        format!("the evidence is too weak for {step}")
    } else {
        return Ok(substitute);
    };
    Err(HealRefusal {
        reason: format!("closest was {closest}, but {doubt}"),
        proposal: Some(Box::new(Substitute {
            evidence: Evidence::ProposalOnly,
            reasons: vec![doubt],
            ..substitute
        })),
    })
}

/// Returns a reason, based on the locator's spelling, to reject `node`, which an AI model has
/// chosen: either some candidate is hidden and may be the intended element, or `node` needs an edit
/// that has a veto. Returns `None` if there is no such reason.
pub(in crate::heal) fn spelling_objection(
    tree: &CaptureTree<'_>,
    request: &HealRequest<'_>,
    node: NodeId,
) -> Option<String> {
    let candidates = spelling_candidates(tree, &LocatorChain::read(tree, request).ok()?);
    let is_hidden =
        |other: &&SpellingCandidate| other.edits.is_empty() || !tree.node(other.node).visible;
    if let Some(hidden) = candidates.iter().find(is_hidden) {
        return Some(format!("{} is there, hidden", describe(tree.node(hidden.node))));
    }
    let chosen = candidates.iter().find(|candidate| candidate.node == node)?;
    chosen.edits.iter().find_map(|edit| edit.veto.clone())
}

fn sort_best_first(candidates: &mut [SpellingCandidate]) {
    sorting::sort_by(candidates, |a, b| b.confidence().total_cmp(&a.confidence()));
}

/// Whether the test could use this type of element for `purpose` at all. Only an editable element
/// can be filled, for example.
fn suits_purpose(tree: &CaptureTree<'_>, id: NodeId, purpose: Purpose) -> bool {
    let node = tree.node(id);
    match purpose {
        Purpose::Fill => node.editable,
        Purpose::EnterFrame => matches!(node.tag.as_str(), "iframe" | "frame"),
        Purpose::Read(Property::Value) => {
            matches!(node.tag.as_str(), "input" | "select" | "textarea")
        }
        Purpose::Act | Purpose::Read(_) => true,
    }
}
