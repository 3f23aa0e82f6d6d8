//! Ranks a page's elements by their similarity to the *remembered* element, and says how each
//! differs. The remembered element is the one that a locator found when its test last passed.
//!
//! To *heal* is to go on with the element that a broken locator was meant to find. A step (one
//! awaited call of a test) that cannot heal *proposes* the best ranked element to the user.
//! Similarity alone never leads to a heal. A *fingerprint* is a description of one element: its
//! name, its attributes and its *place* on the page, such as its dialog, heading and row.

use super::score::similarity_score;
use super::word_profile::{WordProfile, WordWeights};
use crate::dom::{ElementKind, Fingerprint, NameSource, NodeId, RememberedElement};
use crate::heal::by_memory::look_alikes::is_remembered_look_alike;
use crate::heal::by_memory::same_place::place_difference;
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::headings::may_be_under;
use crate::heal::heal_request::{Property, Purpose};
use crate::heal::outcome::ScoredElement;
use crate::heal::text::compare::is_same_text;
use crate::sorting;

/// An element with a lower score than this is not proposed.
const LEAST_SCORE: f32 = 0.3;
/// How many of the best elements are scored again with their place on the page, which is slower to
/// compute.
const RANKED_WITH_PLACE: usize = 60;

/// An element with its similarity to the remembered one.
pub(crate) struct RankedElement {
    pub node: NodeId,
    /// From 0 to 1.
    pub score: f32,
    pub fingerprint: Fingerprint,
}

/// Returns the visible elements that could replace the remembered one, most similar first, and at
/// most `RANKED_WITH_PLACE` of them.
pub(in crate::heal) fn rank_by_similarity(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
) -> Vec<RankedElement> {
    let shortlist = Shortlist::of(page, remembered, purpose);
    let fingerprints = shortlist.nodes.iter().map(|node| page.fingerprint(*node)).collect();
    shortlist.rank(fingerprints)
}

/// The elements that are most similar to the remembered one by their own words and attributes. Only
/// these are scored again with their place on the page.
pub(crate) struct Shortlist {
    pub nodes: Vec<NodeId>,
    remembered: WordProfile,
    weights: WordWeights,
    purpose: Purpose,
}

impl Shortlist {
    pub fn of(page: &Fingerprinter<'_>, remembered: &RememberedElement, purpose: Purpose) -> Self {
        let old = &remembered.element;
        let mut others: Vec<(NodeId, WordProfile)> = Vec::new();
        for id in page.tree.ids() {
            if could_replace(page, id, old, purpose) {
                others.push((id, word_profile(page.fingerprint_without_place(id), purpose)));
            }
        }
        let remembered = word_profile(old.clone(), purpose);
        let weights = WordWeights::among(others.iter().map(|(_, other)| other));
        // In a long list, many elements may have the same name, such as an "Edit" button on every
        // card. A bonus for being under the remembered heading gets the right one onto the
        // shortlist.
        let first_score = |(id, other): &(NodeId, WordProfile)| {
            similarity_score(&remembered, other, &weights)
                + f32::from(may_be_under(page, *id, &old.heading)) * 0.1
        };
        sorting::sort_by_key(&mut others, |other| {
            std::cmp::Reverse((first_score(other) * 1e6) as u32)
        });
        others.truncate(RANKED_WITH_PLACE);
        let nodes = others.iter().map(|(id, _)| *id).collect();
        Self { nodes, remembered, weights, purpose }
    }

    /// Scores the elements by their whole `fingerprints`, which are in the order of `nodes`, and
    /// returns them with the most similar first.
    pub fn rank(&self, fingerprints: Vec<Fingerprint>) -> Vec<RankedElement> {
        let mut ranked = Vec::new();
        for (&node, fingerprint) in self.nodes.iter().zip(fingerprints) {
            let profile = word_profile(fingerprint.clone(), self.purpose);
            let score = similarity_score(&self.remembered, &profile, &self.weights);
            ranked.push(RankedElement { node, score, fingerprint });
        }
        sorting::sort_by(&mut ranked, |a, b| b.score.total_cmp(&a.score));
        ranked
    }
}

/// Whether the element is visible and of a kind that could stand in for the `old` one. Plain
/// content is ruled out if it has no text of its own and `old` is not plain content, or if the step
/// is to act on it and it is only a part of a control, such as the text within a button.
fn could_replace(
    page: &Fingerprinter<'_>,
    id: NodeId,
    old: &Fingerprint,
    purpose: Purpose,
) -> bool {
    let is_clickable_or_text = |kind| matches!(kind, ElementKind::Clickable | ElementKind::Content);
    let node = page.tree.node(id);
    let kind = page.kind_of(id);
    let is_part_of_control = kind == ElementKind::Content && page.control_of(id).is_some();
    let is_relevant = old.kind == ElementKind::Content
        || kind != ElementKind::Content
        || !node.own_text.is_empty();
    node.visible
        && is_relevant
        && !(is_part_of_control && purpose == Purpose::Act)
        && (kind == old.kind || (is_clickable_or_text(kind) && is_clickable_or_text(old.kind)))
}

/// The words by which an element is scored. If the step reads or asserts the element's text and the
/// element's name comes from that text, the name is left out, so that the expected value cannot
/// pick the element.
fn word_profile(mut fingerprint: Fingerprint, purpose: Purpose) -> WordProfile {
    if purpose == Purpose::Read(Property::Text) && fingerprint.name_from == NameSource::Text {
        fingerprint.name.clear();
    }
    WordProfile::of(fingerprint)
}

/// Returns the most similar allowed element, if it is similar enough to propose. Skips an element
/// with the name or icon of one that was near the remembered element when the test passed, since
/// such an element is taken to be that neighbour, and not the remembered element.
pub(in crate::heal) fn best_proposal<'r>(
    remembered: &RememberedElement,
    ranking: &'r [RankedElement],
    is_allowed: impl Fn(NodeId) -> bool,
) -> Option<&'r RankedElement> {
    let alike = ranking.iter().take_while(|other| other.score >= LEAST_SCORE);
    alike.into_iter().find(|other| {
        is_allowed(other.node) && !is_remembered_look_alike(remembered, &other.fingerprint)
    })
}

/// Returns the differences that a user would see between an element and the remembered one, as
/// phrases for a message.
pub(in crate::heal) fn visible_differences(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    other: &RankedElement,
) -> Vec<String> {
    let (old, new) = (&remembered.element, &other.fingerprint);
    let name = match (old.name.is_empty(), new.name.is_empty()) {
        (true, true) => (old.icon != new.icon).then(|| "it has another icon".to_owned()),
        (true, false) => {
            Some(format!("it is named {:?}, and the remembered one had no name", new.name))
        }
        (false, true) => Some(format!("it has no name, and the remembered one was {:?}", old.name)),
        (false, false) => (!is_same_text(&old.name, &new.name))
            .then(|| format!("it is named {:?}, not {:?}", new.name, old.name)),
    };
    let kind = (old.kind != new.kind).then(|| "it is another kind of element".to_owned());
    let mut differences = Vec::new();
    differences.extend(name);
    differences.extend(kind);
    differences.extend(place_difference(page, remembered, other.node, new));
    differences
}

/// Returns the `count` most similar elements, each with its score and its differences from the
/// remembered one.
pub(in crate::heal) fn explain_ranking(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    purpose: Purpose,
    count: usize,
) -> Vec<ScoredElement> {
    let explain = |other: &RankedElement| {
        let mut reasons = visible_differences(page, remembered, other);
        if is_remembered_look_alike(remembered, &other.fingerprint) {
            reasons.push("it was already there beside the remembered one".to_owned());
        }
        if reasons.is_empty() {
            reasons.push("it has the remembered name and place".to_owned());
        }
        ScoredElement {
            node: other.node,
            score: f64::from(other.score),
            reason: reasons.join(", and "),
        }
    };
    rank_by_similarity(page, remembered, purpose).iter().take(count).map(explain).collect()
}
