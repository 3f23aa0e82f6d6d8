//! Finds the element of the current page that a passing run remembered. The element must have the
//! remembered kind, name and place, and be distinguishable from its *twins*, which have all three
//! too. An element's *kind* is a broad class such as clickable or field, and its *place* is its
//! dialog, heading, row and neighbouring texts.
//!
//! Throughout, `old` is the fingerprint (the stored description) of the remembered element.

use super::candidate::MemoryCandidate;
use super::same_markup::{shares_class, shares_identifier};
use super::same_name::{elements_with_same_name, is_name_asserted};
use super::same_place::place_difference;
use super::twins::{choose_among_twins, has_keys, similarities};
use crate::dom::{ElementKind, Fingerprint, MASKED, NodeId, RememberedElement};
use crate::heal::describe::describe;
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::headings::may_be_under;
use crate::heal::heal_request::Purpose;
use crate::heal::text::compare::{is_same_text, letters_of};

/// Why no element of the page is the remembered one.
pub(in crate::heal) struct IdentifyFailure {
    /// The full explanation for the user.
    pub reason: String,
    /// What rules out the closest element, if there is one. `reason` includes this text.
    pub objection: Option<String>,
    /// Whether an element with the remembered name is on the page. If so, the remembered element
    /// has not been renamed. If the test reads or asserts the text that is the name, this says
    /// instead whether an element that fits in other ways was found, but is hidden or ruled out.
    pub has_same_name: bool,
    /// Whether the remembered element is on the page but hidden. If so, no other element may
    /// replace it.
    pub is_hidden: bool,
}

impl IdentifyFailure {
    /// Returns the failure for an element that has the remembered name but is ruled out.
    pub fn ruled_out(page: &Fingerprinter<'_>, closest: NodeId, objection: String) -> Self {
        let reason = format!("closest was {}, but {objection}", describe(page.tree.node(closest)));
        Self { reason, objection: Some(objection), has_same_name: true, is_hidden: false }
    }
}

/// Whether two elements are the same, or one contains the other.
pub(super) fn is_nested(page: &Fingerprinter<'_>, a: NodeId, b: NodeId) -> bool {
    page.tree.subtree(a).contains(&b) || page.tree.subtree(b).contains(&a)
}

/// Returns the elements of the remembered kind and name that pass `is_wanted` and may be under the
/// remembered heading. If the test reads or asserts the text that is the name, the role is compared
/// instead of the name. Of an element and its wrappers with the same name, only the one whose
/// markup is most like the remembered element's is listed.
pub(super) fn same_name_candidates(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
    is_wanted: &dyn Fn(NodeId) -> bool,
) -> Vec<MemoryCandidate> {
    let tree = page.tree;
    let old = &remembered.element;
    // The tuples are compared in order, so the strongest sign comes first.
    let markup_similarity = |id: NodeId| {
        let new = page.fingerprint_without_place(id);
        (
            shares_identifier(old, &new),
            new.role == old.role,
            new.tag == old.tag,
            shares_class(old, &new),
            new.class.is_empty() == old.class.is_empty(),
        )
    };
    let mut chosen: Vec<NodeId> = Vec::new();
    for id in elements_with_same_name(page, old, purpose).into_iter().filter(|id| is_wanted(*id)) {
        let is_wrapper = |outer: &&mut NodeId| {
            tree.subtree(**outer).contains(&id)
                && (!is_name_asserted(old, purpose)
                    || tree.node(**outer).text == tree.node(id).text)
        };
        match chosen.last_mut().filter(is_wrapper) {
            Some(outer) if markup_similarity(id) >= markup_similarity(*outer) => *outer = id,
            Some(_) => {}
            None => chosen.push(id),
        }
    }
    chosen.retain(|id| may_be_under(page, *id, &old.heading));
    chosen
        .into_iter()
        .map(|node| MemoryCandidate { node, fingerprint: page.fingerprint(node) })
        .collect()
}

/// Narrows the candidates if the test reads or asserts the element's text, and otherwise returns
/// them all. A text that is being checked must not identify the element, so many elements may fit
/// the place. Keeps those with the remembered caption (the words just before the element), id, test
/// id or field name. If any of these has the remembered tag, keeps only the ones with that tag.
pub(super) fn narrow_if_text_is_checked<'c>(
    remembered: &RememberedElement,
    purpose: Purpose,
    mut all: Vec<&'c MemoryCandidate>,
) -> Vec<&'c MemoryCandidate> {
    let old = &remembered.element;
    if is_name_asserted(old, purpose) {
        all.retain(|candidate| {
            shares_identifier(old, &candidate.fingerprint)
                || is_same_text(&candidate.fingerprint.caption, &old.caption)
        });
        if all.iter().any(|candidate| candidate.fingerprint.tag == old.tag) {
            all.retain(|candidate| candidate.fingerprint.tag == old.tag);
        }
    }
    all
}

/// Returns the visible element that a user would take for the remembered one, or why there is none.
/// `is_in_scope` says whether an element is inside what the locator's unbroken first part matches,
/// such as the form for `locator("form").locator(".old")`. It is always true if no part matches.
pub(in crate::heal) fn identify_remembered(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
    is_in_scope: &dyn Fn(NodeId) -> bool,
) -> Result<MemoryCandidate, IdentifyFailure> {
    let tree = page.tree;
    let old = &remembered.element;
    let difference = |candidate: &MemoryCandidate| {
        place_difference(page, remembered, candidate.node, &candidate.fingerprint)
    };
    let refusal =
        |closest: &MemoryCandidate, why| IdentifyFailure::ruled_out(page, closest.node, why);
    let shown = same_name_candidates(page, remembered, purpose, &|id| tree.node(id).visible);
    let in_place = shown.iter().filter(|candidate| difference(candidate).is_none()).collect();
    let in_place = narrow_if_text_is_checked(remembered, purpose, in_place);
    let chosen = match in_place.first().copied() {
        Some(first) => choose_among_twins(page, remembered, in_place.clone())
            .or_else(|why| {
                // If exactly one of several twins is in scope, that one is meant. It must still
                // have its keys nearby: the remembered words that set it apart from its twins.
                let mut in_scope = in_place.iter().filter(|candidate| is_in_scope(candidate.node));
                let (first_in_scope, second_in_scope) = (in_scope.next(), in_scope.next());
                let only =
                    first_in_scope.filter(|_| second_in_scope.is_none() && in_place.len() > 1);
                only.copied().filter(|candidate| has_keys(page, remembered, candidate)).ok_or(why)
            })
            .map_err(|why| refusal(first, why)),
        None => Err(explain_no_candidate(page, remembered, purpose)),
    };
    if let Some(original) =
        find_hidden_original(page, remembered, purpose, chosen.as_ref().ok().copied())
    {
        let reason = format!("{} is there, but hidden", describe(tree.node(original.node)));
        return Err(IdentifyFailure {
            reason,
            objection: None,
            has_same_name: true,
            is_hidden: true,
        });
    }
    let chosen = chosen?;
    if let Some(why) =
        why_unidentifiable(old, purpose).filter(|_| !shares_identifier(old, &chosen.fingerprint))
    {
        return Err(refusal(chosen, why.to_owned()));
    }
    match is_in_scope(chosen.node) {
        true => Ok(MemoryCandidate { node: chosen.node, fingerprint: chosen.fingerprint.clone() }),
        false => Err(refusal(chosen, "it is outside what the locator looks in".to_owned())),
    }
}

/// Returns a hidden element with the remembered name and place, if it is more like the remembered
/// element than the visible `chosen` one is, or if none was chosen. A `chosen` element that has the
/// remembered id, test id or field name always counts as more like it. If the test reads or asserts
/// the element's text, the hidden element needs one of those three instead of the name.
fn find_hidden_original(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
    chosen: Option<&MemoryCandidate>,
) -> Option<MemoryCandidate> {
    let old = &remembered.element;
    let count_similarities = |candidate: &MemoryCandidate| {
        similarities(page, remembered, candidate)
            .into_iter()
            .filter(|is_similar| *is_similar)
            .count()
    };
    let is_original = |hidden: &MemoryCandidate| {
        let has_identifier = shares_identifier(old, &hidden.fingerprint);
        let is_likelier_than = |chosen: &MemoryCandidate| {
            !shares_identifier(old, &chosen.fingerprint)
                && (has_identifier || count_similarities(hidden) > count_similarities(chosen))
        };
        (has_identifier || !is_name_asserted(old, purpose))
            && place_difference(page, remembered, hidden.node, &hidden.fingerprint).is_none()
            && chosen.is_none_or(is_likelier_than)
    };
    same_name_candidates(page, remembered, purpose, &|id| !page.tree.node(id).visible)
        .into_iter()
        .find(is_original)
}

/// Returns the reason if the remembered name and place are not enough to identify an element.
fn why_unidentifiable(old: &Fingerprint, purpose: Purpose) -> Option<&'static str> {
    if old.name.contains(MASKED) || old.row.iter().any(|text| text.contains(MASKED)) {
        return Some("the text that it would be known by is masked");
    }
    let is_featureless =
        old.name.is_empty() && old.icon.is_empty() && !is_name_asserted(old, purpose);
    let is_known_by_place = !old.row.is_empty()
        || !old.column.is_empty()
        || old.tag == "canvas"
        || (old.kind != ElementKind::Clickable
            && (old.kind != ElementKind::Content || !old.role.is_empty()));
    (is_featureless && !is_known_by_place).then_some("it has no name or icon to be known by")
}

/// Builds the failure for a page on which no visible element has both the remembered name and
/// place. If a visible element has the name, the failure says how its place differs, unless the
/// name is the text that the test reads or asserts.
fn explain_no_candidate(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
) -> IdentifyFailure {
    let tree = page.tree;
    let old = &remembered.element;
    let mut same_name = elements_with_same_name(page, old, purpose);
    same_name.retain(|id| page.kind_of(*id) == old.kind && !is_name_asserted(old, purpose));
    let difference = |id: &NodeId| {
        let why = place_difference(page, remembered, *id, &page.fingerprint(*id))?;
        Some(IdentifyFailure::ruled_out(page, *id, why))
    };
    let elsewhere = same_name.iter().filter(|id| tree.node(**id).visible).find_map(difference);
    elsewhere.unwrap_or_else(|| IdentifyFailure {
        reason: format!("nothing on the page is the {}", old.describe()),
        objection: None,
        has_same_name: !same_name.is_empty(),
        is_hidden: false,
    })
}

/// Returns the other visible elements of the same kind and name as `node`, anywhere on the page.
/// The ancestors and descendants of `node` are left out.
pub(in crate::heal) fn others_with_same_name<'p>(
    page: &'p Fingerprinter<'_>,
    node: NodeId,
) -> impl Iterator<Item = NodeId> + 'p {
    let same_name =
        elements_with_same_name(page, &page.fingerprint_without_place(node), Purpose::Act);
    same_name
        .into_iter()
        .filter(move |other| page.tree.node(*other).visible && !is_nested(page, *other, node))
}

/// Returns why `new` is not the remembered element, if the test reads or asserts the element's
/// text, the letters of that text have changed, and no id, test id or field name shows it to be the
/// same element. The checked text is never evidence that this is the right element, but different
/// words are evidence that it is not: when an app fails, an error message often appears where the
/// expected message would.
pub(in crate::heal) fn changed_text_objection(
    old: &Fingerprint,
    new: &Fingerprint,
    purpose: Purpose,
) -> Option<String> {
    let is_open_to_doubt = is_name_asserted(old, purpose) && !shares_identifier(old, new);
    (is_open_to_doubt && letters_of(&old.name) != letters_of(&new.name))
        .then(|| format!("it says something else than {:?}", old.name))
}
