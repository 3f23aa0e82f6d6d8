//! Tells apart *twins*: elements that have the same name and the same *place*, such as two "Save"
//! buttons under one heading. An element's place is not its position, but its dialog, heading, row
//! and neighbouring texts. When a locator breaks, this file picks the twin that passing runs
//! remembered. The words near the twins decide first, then their markup, and after that their order
//! or their other similarities to the remembered element.
//!
//! The *keys* of a remembered element are the words that were near it and near none of its twins.

use super::candidate::MemoryCandidate;
use super::look_alikes::neighbours_kept;
use super::same_markup::{shares_class, shares_identifier};
use crate::dom::{Fingerprint, NodeId, RememberedElement};
use crate::heal::fingerprint::fingerprinter::Fingerprinter;
use crate::heal::fingerprint::rows::{row_of, times_in_row};
use crate::heal::geometry::is_far;
use crate::heal::text::words::words;

/// The most keys that are stored for an element.
const KEYS_KEPT: usize = 6;

/// Returns the words around an element, most specific first: those of its row, its caption, the
/// texts beside it and its headings, and last the times in its row.
fn words_near(page: &Fingerprinter<'_>, candidate: &MemoryCandidate) -> Vec<String> {
    let fingerprint = &candidate.fingerprint;
    let mut texts = row_of(page, candidate.node).map(|(_, texts)| texts).unwrap_or_default();
    texts.push(fingerprint.caption.clone());
    texts.extend_from_slice(&fingerprint.beside);
    texts.push(fingerprint.heading.clone());
    texts.push(fingerprint.section.clone());
    let mut near = Vec::new();
    for text in &texts {
        for word in words(text) {
            if !near.contains(&word) {
                near.push(word);
            }
        }
    }
    near.extend(times_in_row(page, candidate.node));
    near
}

/// Returns the keys of `target`: the first few words near it that are near none of its `twins`. If
/// there are no such words, the words in the name of the control before `target` are tried instead.
pub(super) fn distinguishing_words(
    page: &Fingerprinter<'_>,
    target: &MemoryCandidate,
    twins: &[&MemoryCandidate],
) -> Vec<String> {
    let own_words = |words_of: fn(&Fingerprinter<'_>, &MemoryCandidate) -> Vec<String>| {
        let mut keys = words_of(page, target);
        for twin in twins {
            let shared = [words_near(page, twin), words_of_previous_control(page, twin)].concat();
            keys.retain(|word| !shared.contains(word));
        }
        keys.truncate(KEYS_KEPT);
        Some(keys).filter(|keys| !keys.is_empty())
    };
    own_words(words_near).or_else(|| own_words(words_of_previous_control)).unwrap_or_default()
}

/// Returns the words in the name of the control just before the element, such as the link to a
/// post's author.
fn words_of_previous_control(page: &Fingerprinter<'_>, candidate: &MemoryCandidate) -> Vec<String> {
    let tree = page.tree;
    let container = tree.ancestors(candidate.node).find(|id| tree.children(*id).len() > 1);
    let earlier = container.unwrap_or(candidate.node)..candidate.node;
    let control =
        earlier.rev().find(|id| page.control_of(*id) == Some(*id) && tree.node(*id).visible);
    control.map(|id| words(&page.name_of(id).text)).unwrap_or_default()
}

/// Whether the first remembered key, and at least half of all keys, are near the candidate or in
/// the name of the control before it. Returns true if no keys were remembered.
pub(super) fn has_keys(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    candidate: &MemoryCandidate,
) -> bool {
    let Some(first) = remembered.keys.first() else { return true };
    let near = [words_near(page, candidate), words_of_previous_control(page, candidate)].concat();
    let kept = remembered.keys.iter().filter(|key| near.contains(key)).count();
    near.contains(first) && kept * 2 >= remembered.keys.len()
}

/// Picks the remembered element from `candidates`, which all have its name and its place. Returns
/// the reason for the user if none can be picked safely.
pub(super) fn choose_among_twins<'c>(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    mut candidates: Vec<&'c MemoryCandidate>,
) -> Result<&'c MemoryCandidate, String> {
    let old = &remembered.element;
    if !remembered.keys.is_empty() {
        candidates.retain(|candidate| has_keys(page, remembered, candidate));
        if candidates.is_empty() {
            return Err(format!("it is not the one beside {:?}", remembered.keys.join(" ")));
        }
    }
    let with_own_markup: Vec<_> =
        candidates.iter().filter(|candidate| has_own_markup(old, &candidate.fingerprint)).collect();
    if let [only] = with_own_markup[..] {
        return Ok(only);
    }
    match (&remembered.twins[..], &candidates[..]) {
        // The element had twins and no keys, so only its position among them can identify it.
        (&[position, count], _) if remembered.keys.is_empty() => {
            // The position counts only if there are as many twins as before, and they are not all
            // in rows. Rows come and go, so their order proves nothing. The twin at that position
            // must also have the same first text beside it as the remembered element had.
            let has_fixed_order = candidates.len() == count
                && !candidates.iter().all(|candidate| is_in_row(page, candidate));
            let by_order = candidates.get(position.wrapping_sub(1)).filter(|_| has_fixed_order);
            let has_same_words = |candidate: &&&MemoryCandidate| {
                candidate.fingerprint.beside.first() == old.beside.first()
            };
            let unclear =
                || "there were several like it, and nothing says which this is".to_owned();
            by_order.filter(has_same_words).copied().ok_or_else(unclear)
        }
        (_, [only]) => Ok(only),
        _ => break_tie(page, remembered, &candidates)
            .ok_or_else(|| format!("{} elements fit equally", candidates.len())),
    }
}

/// Whether one of the element's four nearest ancestors is a table row, or a list item that has
/// other content too.
fn is_in_row(page: &Fingerprinter<'_>, candidate: &MemoryCandidate) -> bool {
    let tree = page.tree;
    let own = page.tree.subtree(candidate.node);
    let is_other_content = |id| {
        !own.contains(&id)
            && (tree.node(id).editable
                || !tree.node(id).own_text.is_empty()
                || !tree.node(id).picture.is_empty())
    };
    tree.ancestors(candidate.node).take(4).any(|above| match &*tree.node(above).role {
        "listitem" => tree.subtree(above).any(is_other_content),
        role => role == "row",
    })
}

/// Whether the element `new` has an id, test id, field name or link address that only the
/// remembered element `old` had.
fn has_own_markup(old: &Fingerprint, new: &Fingerprint) -> bool {
    let is_only_link = !old.href.is_empty() && !old.shares_href && !new.shares_href;
    shares_identifier(old, new) || (is_only_link && old.href == new.href)
}

/// Returns the candidate that has every similarity to the remembered element that any other
/// candidate has, and at least one more than each. Returns `None` if there is no such candidate.
fn break_tie<'c>(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    candidates: &[&'c MemoryCandidate],
) -> Option<&'c MemoryCandidate> {
    let signs_of = |candidate: &&MemoryCandidate| {
        let is_near = !is_far(&remembered.element.bounds, &candidate.fingerprint.bounds);
        [&similarities(page, remembered, candidate)[..], &[is_near]].concat()
    };
    let signs: Vec<_> = candidates.iter().map(signs_of).collect();
    let is_ahead = |one: usize, other: usize| {
        signs[one] != signs[other] && signs[one].iter().zip(&signs[other]).all(|(a, b)| a >= b)
    };
    let all = || 0..candidates.len();
    let best = all().find(|one| all().all(|other| other == *one || is_ahead(*one, other)));
    best.map(|best| candidates[best])
}

/// Returns, for each of several properties other than the name, whether the candidate shares it
/// with the remembered element.
pub(super) fn similarities(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    candidate: &MemoryCandidate,
) -> [bool; 8] {
    let (old, new) = (&remembered.element, &candidate.fingerprint);
    [
        old.tag == new.tag,
        old.heading == new.heading,
        old.landmark == new.landmark,
        old.caption == new.caption,
        old.beside.first() == new.beside.first(),
        neighbours_kept(page, remembered, candidate.node) > 0,
        shares_class(old, new),
        !old.href.is_empty() && old.href == new.href,
    ]
}
/// Whether the words near `node` show that it is the remembered element and not one of that
/// element's twins. Always true if the remembered element had no twins. Always false if it had
/// twins but no keys.
pub(in crate::heal) fn is_distinct_from_twins(
    page: &Fingerprinter<'_>,
    remembered: &RememberedElement,
    node: NodeId,
) -> bool {
    let candidate = MemoryCandidate { node, fingerprint: page.fingerprint(node) };
    (remembered.twins.is_empty() || !remembered.keys.is_empty())
        && has_keys(page, remembered, &candidate)
}

/// Whether the remembered element was in a row, or had twins with the same name and place.
pub(in crate::heal) fn is_one_of_many(remembered: &RememberedElement) -> bool {
    !remembered.twins.is_empty() || !remembered.element.row.is_empty()
}
