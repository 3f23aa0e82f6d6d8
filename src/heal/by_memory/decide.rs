//! Decides whether a locator that matches nothing can be healed from *memory*: the description of
//! its element that a passing run stored. To heal is to go on with the element that the locator
//! meant.

use super::candidate::MemoryCandidate;
use super::identify::{IdentifyFailure, changed_text_objection, identify_remembered};
use super::locator_constraints::LocatorConstraints;
use super::renamed_control::{is_worth_a_trial, same_destination};
use super::same_name::is_name_asserted;
use super::twins::is_one_of_many;
use crate::dom::{NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::heal_request::{HealRequest, Purpose};
use crate::heal::outcome::{Evidence, HealRefusal, Substitute};
use crate::heal::propose::ranking::{best_proposal, rank_by_similarity, visible_differences};

/// Returns the element to heal to, going by what passing runs remembered. The options are, in
/// order: the same element, the only link to the same destination, and a renamed control that needs
/// a trial click (a click whose network requests are held back and compared with the remembered
/// ones). The link is an option only for an action, and the renamed control only for a click. If no
/// option applies, returns a refusal, which suggests the most similar element to the user if there
/// is one. The refusal comes at once, with no suggestion, if the remembered element is on the page
/// but hidden, or if the locator has a part that may be there to check the element's state and that
/// only a browser can test, such as `:checked`. A class or an attribute, such as `.done`, is tested
/// on the element that is found.
pub(in crate::heal) fn decide_by_memory(
    page: &Fingerprinter<'_>,
    request: &HealRequest<'_>,
    remembered: &RememberedElement,
) -> Result<Substitute, HealRefusal> {
    let old = &remembered.element;
    let constraints = LocatorConstraints::read(page.tree, request)?;
    let failure = match heal_to_same_element(page, request, remembered, &constraints) {
        Ok(substitute) => return Ok(substitute),
        Err(failure) if failure.is_hidden => return Err(failure.reason.into()),
        Err(failure) => failure,
    };
    let substitute = |node, evidence, reasons| Substitute {
        reasons,
        repairs: constraints.repairs(old, node, is_one_of_many(remembered)),
        ..Substitute::new(node, evidence)
    };
    let may_be_reworded = |node: NodeId| {
        request.purpose == Purpose::Act
            && !failure.has_same_name
            && constraints.is_in_scope(node)
            && constraints.unmet_constraint(old, node, &page.fingerprint(node)).is_none()
    };
    let link = same_destination(page, remembered, request.effect);
    if let Some(link) = link.filter(|link| may_be_reworded(*link)) {
        let reason = format!("it is the only link to {}, where {:?} led", old.href, old.name);
        return Ok(substitute(link, Evidence::SameDestination, vec![reason]));
    }
    let ranking = rank_by_similarity(page, remembered, request.purpose);
    let Some(best) = best_proposal(remembered, &ranking, |node| constraints.is_in_scope(node))
    else {
        return Err(failure.reason.into());
    };
    let mut differences = visible_differences(page, remembered, best);
    if differences.is_empty() {
        differences.push(failure.objection.as_ref().unwrap_or(&failure.reason).clone());
    }
    let effect = request.effect.filter(|_| request.is_click && may_be_reworded(best.node));
    if effect.is_some_and(|effect| is_worth_a_trial(page, remembered, effect, best.node)) {
        return Ok(substitute(best.node, Evidence::NeedsTrial, differences));
    }
    let proposal = substitute(best.node, Evidence::ProposalOnly, differences);
    let proposal = Substitute { confidence: f64::from(best.score), ..proposal };
    Err(HealRefusal { reason: failure.reason, proposal: Some(Box::new(proposal)) })
}

/// Returns a heal to the remembered element, if that element is on the page and meets what the
/// broken locator still requires, such as a state or an enclosing element.
fn heal_to_same_element(
    page: &Fingerprinter<'_>,
    request: &HealRequest<'_>,
    remembered: &RememberedElement,
    constraints: &LocatorConstraints<'_>,
) -> Result<Substitute, IdentifyFailure> {
    let old = &remembered.element;
    let MemoryCandidate { node, fingerprint } =
        identify_remembered(page, remembered, request.purpose, &|id| constraints.is_in_scope(id))?;
    // If the test reads or asserts the element's text, other words than the remembered ones can
    // rule the element out. That applies only to the test's first heal of this locator, because
    // later the test's own actions may have changed the text.
    let is_first_heal = !request.was_healed_before;
    let objection = changed_text_objection(old, &fingerprint, request.purpose)
        .filter(|_| is_first_heal)
        .or_else(|| constraints.unmet_constraint(old, node, &fingerprint));
    if let Some(why) = objection {
        return Err(IdentifyFailure::ruled_out(page, node, why));
    }
    let known_by = match () {
        _ if is_name_asserted(old, request.purpose) => "role and place",
        _ if !old.name.is_empty() && !fingerprint.name.is_empty() => "name and place",
        _ if !old.icon.is_empty() => "icon and place",
        _ => "type and place",
    };
    Ok(Substitute {
        reasons: vec![format!("it has the remembered element's {known_by}")],
        repairs: constraints.repairs(old, node, is_one_of_many(remembered)),
        ..Substitute::new(node, Evidence::SameElement)
    })
}
