//! The entry points for a step (such as a click or an assertion) whose locator matches nothing.
//! They decide whether to *heal* the locator, which means going on with another element, and list
//! the closest candidates.
//!
//! If passing runs have stored a description of the element (its *memory*), that description
//! decides. Otherwise healing looks for another spelling of the locator, such as `#log-in` for
//! `#logIn`. A *proposal* is an element that is too doubtful for a heal: the step fails, and
//! suggests it to the user.

use super::by_memory::decide::decide_by_memory;
use super::by_model::choice::{ModelChoice, check_choice};
use super::by_spelling::decide::{decide_by_spelling, explain_spelling_candidates};
use super::describe::describe;
use super::fingerprint::fingerprinter::Fingerprinter;
use super::fingerprint::rows::row_of;
use super::heal_request::HealRequest;
use super::outcome::{HealRefusal, ScoredElement, Substitute};
use super::propose::ranking::explain_ranking;
use super::replacement::locators::replacement_locators;
use super::similar_elements::explain_similar_elements;
use crate::dom::{Capture, CaptureTree, NodeId, Query};
use crate::record::format::Candidate;

/// Returns the element to heal the locator to, or the reason why there is none. A healed element
/// and a proposed element both come with replacement locators.
///
/// The text of elements that the user has marked as private is hidden first. If the step reads an
/// attribute, the heal is refused unless the same element is also chosen without that attribute.
pub(crate) fn decide(
    capture: &Capture,
    request: &HealRequest<'_>,
) -> Result<Substitute, HealRefusal> {
    let capture = capture.with_masked_text_hidden();
    request.confirm_with_other_tests(|request| decide_with_one_memory(&capture, request))
}

fn decide_with_one_memory(
    capture: &Capture,
    request: &HealRequest<'_>,
) -> Result<Substitute, HealRefusal> {
    request.confirm_without_read_attribute(capture, |capture| {
        let tree = CaptureTree::new(capture);
        let page = Fingerprinter::new(&tree);
        // The locator's spelling is used only when there is no memory. It must not overrule a
        // refusal that is based on memory.
        let mut outcome = match request.memory {
            Some(remembered) => decide_by_memory(&page, request, remembered),
            None => decide_by_spelling(&tree, request),
        };
        if let Ok(substitute) = &outcome {
            refuse_if_hidden_from_roles(&tree, request, substitute.node)?;
        }
        let substitute = match &mut outcome {
            Ok(substitute) => Some(substitute),
            Err(refusal) => refusal.proposal.as_deref_mut(),
        };
        if let Some(substitute) = substitute {
            substitute.replacements = replacement_locators(&page, substitute.node, request);
        }
        outcome
    })
}

/// Refuses a heal to `node` if the locator names a role, and the element with that role is under
/// `aria-hidden`. A locator with a role skips such elements, which include the page behind a
/// dialog. So the locator may have failed because a dialog has not closed, and a heal would conceal
/// that.
fn refuse_if_hidden_from_roles(
    tree: &CaptureTree<'_>,
    request: &HealRequest<'_>,
    node: NodeId,
) -> Result<(), String> {
    let with_ancestors = |node: NodeId| std::iter::once(node).chain(tree.ancestors(node));
    let is_hidden = |node: NodeId| {
        with_ancestors(node).any(|it| tree.node(it).values_of("aria-hidden").contains(&"true"))
    };
    let last_search = request.parts.iter().rposition(|part| part.query.starts_search());
    for (at, part) in request.parts.iter().enumerate() {
        let Query::Role(role) = &part.query else { continue };
        let is_meant =
            |it: &NodeId| tree.node(*it).role == *role || (*it == node && Some(at) == last_search);
        if let Some(hidden) = with_ancestors(node).filter(is_meant).find(|it| is_hidden(*it)) {
            let element = describe(tree.node(hidden));
            return Err(format!("{element} is there, but hidden by aria-hidden"));
        }
    }
    Ok(())
}

/// Checks an element that an AI model has chosen against the rules of healing. Returns the element
/// as a substitute, or the reason for rejecting the choice.
pub(crate) fn check_model_choice(
    capture: &Capture,
    request: &HealRequest<'_>,
    choice: &ModelChoice,
) -> Result<Substitute, String> {
    let capture = capture.with_masked_text_hidden();
    let checked = request.confirm_with_other_tests(|request| {
        request.confirm_without_read_attribute(&capture, |capture| {
            let substitute = check_choice(capture, request, choice)?;
            refuse_if_hidden_from_roles(&CaptureTree::new(capture), request, substitute.node)?;
            Ok(substitute)
        })
    });
    checked.map_err(|refusal| refusal.reason)
}

/// Returns the elements that came closest to a heal, best first, each with a score and an
/// explanation. If healing had no candidates, returns elements whose words or role resemble the
/// locator's. The list is only shown to the user, in the test's report, and decides nothing.
/// `taken` is the element that a heal has taken, with its confidence and its reason. It comes
/// first.
pub(crate) fn closest_candidates(
    capture: &Capture,
    request: &HealRequest<'_>,
    taken: Option<(NodeId, f64, String)>,
) -> Vec<(NodeId, Candidate)> {
    const SHOWN: usize = 5;
    let tree = CaptureTree::new(capture);
    let page = Fingerprinter::new(&tree);
    let scored = match request.memory {
        Some(remembered) => explain_ranking(&page, remembered, request.purpose, SHOWN),
        None => explain_spelling_candidates(&tree, request),
    };
    let scored =
        if scored.is_empty() { explain_similar_elements(capture, request.parts) } else { scored };
    let taken = taken.map(|(node, score, reason)| ScoredElement { node, score, reason });
    let taken_node = taken.as_ref().map(|taken| taken.node);
    let others = scored.into_iter().filter(|other| Some(other.node) != taken_node);
    let candidate = |ScoredElement { node, score, reason }| {
        let (element, is_taken) = (describe(tree.node(node)), Some(node) == taken_node);
        let row = row_of(&page, node).map(|(_, texts)| texts).unwrap_or_default();
        (node, Candidate { element, score, reason, row, is_taken })
    };
    taken.into_iter().chain(others).take(SHOWN).map(candidate).collect()
}
