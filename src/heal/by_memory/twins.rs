//! Tells apart elements that have one name and one place, such as two Save buttons under one
//! heading. The words near them decide; then their markup; and lacking both, their order.

use super::Candidate;
use super::identity::{shares_class, shares_handle};
use super::place::neighbours_kept;
use crate::dom::{Fingerprint, Likeness};
use crate::heal::fingerprint::Fingerprinter;
use crate::heal::propose::is_far;
use crate::heal::words::words;

const KEYS_KEPT: usize = 6;

/// The words that say which element this is, the most telling first.
fn words_near(page: &Fingerprinter<'_>, candidate: &Candidate) -> Vec<String> {
    let fingerprint = &candidate.fingerprint;
    let row = page.row_of(candidate.node).map(|(_, texts)| texts).unwrap_or_default();
    let texts = row
        .iter()
        .chain([&fingerprint.caption])
        .chain(&fingerprint.beside)
        .chain([&fingerprint.heading, &fingerprint.section]);
    let mut near = Vec::new();
    for word in texts.flat_map(|text| words(text)) {
        if !near.contains(&word) {
            near.push(word);
        }
    }
    near.extend(page.times_in_row(candidate.node));
    near
}

/// The words near `target` that are near none of its `twins`.
pub(super) fn keys(
    page: &Fingerprinter<'_>,
    target: &Candidate,
    twins: &[&Candidate],
) -> Vec<String> {
    let own_words = |words_of: fn(&Fingerprinter<'_>, &Candidate) -> Vec<String>| {
        let mut keys = words_of(page, target);
        for twin in twins {
            let shared = [words_near(page, twin), words_of_neighbour(page, twin)].concat();
            keys.retain(|word| !shared.contains(word));
        }
        keys.truncate(KEYS_KEPT);
        Some(keys).filter(|keys| !keys.is_empty())
    };
    own_words(words_near).or_else(|| own_words(words_of_neighbour)).unwrap_or_default()
}

/// The name of the control that comes just before, such as the link to a post's author.
fn words_of_neighbour(page: &Fingerprinter<'_>, candidate: &Candidate) -> Vec<String> {
    let tree = page.tree;
    let holder = tree.ancestors(candidate.node).find(|it| tree.children(*it).len() > 1);
    let earlier = holder.unwrap_or(candidate.node)..candidate.node;
    let control =
        earlier.rev().find(|it| page.control_of(*it) == Some(*it) && tree.node(*it).visible);
    control.map(|it| words(&page.name_of(it).text)).unwrap_or_default()
}

/// The first key, and half of all, must be near the candidate.
pub(super) fn has_keys(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    candidate: &Candidate,
) -> bool {
    let Some(first) = likeness.keys.first() else { return true };
    let near = [words_near(page, candidate), words_of_neighbour(page, candidate)].concat();
    let kept = likeness.keys.iter().filter(|key| near.contains(key)).count();
    near.contains(first) && kept * 2 >= likeness.keys.len()
}

/// The one of `candidates` that is the remembered element. All have its name and its place.
pub(super) fn choose<'c>(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    mut candidates: Vec<&'c Candidate>,
) -> Result<&'c Candidate, String> {
    let old = &likeness.element;
    if !likeness.keys.is_empty() {
        candidates.retain(|candidate| has_keys(page, likeness, candidate));
        if candidates.is_empty() {
            return Err(format!("it is not the one beside {:?}", likeness.keys.join(" ")));
        }
    }
    let with_handle: Vec<_> =
        candidates.iter().filter(|it| has_own_markup(old, &it.fingerprint)).collect();
    if let [only] = with_handle[..] {
        return Ok(only);
    }
    match (&likeness.twins[..], &candidates[..]) {
        (&[place, count], _) if likeness.keys.is_empty() => {
            // Rows come and go, so their order says nothing.
            let has_fixed_order =
                candidates.len() == count && !candidates.iter().all(|it| is_in_row(page, it));
            let by_order = candidates.get(place.wrapping_sub(1)).filter(|_| has_fixed_order);
            let has_same_words =
                |it: &&&Candidate| it.fingerprint.beside.first() == old.beside.first();
            let unclear =
                || "there were several like it, and nothing says which this is".to_owned();
            by_order.filter(has_same_words).copied().ok_or_else(unclear)
        }
        (_, [only]) => Ok(only),
        _ => break_tie(page, likeness, &candidates)
            .ok_or_else(|| format!("{} elements fit equally", candidates.len())),
    }
}

/// Whether the element is in a row, or in a list item that has more than this element.
fn is_in_row(page: &Fingerprinter<'_>, candidate: &Candidate) -> bool {
    let (tree, own) = (page.tree, page.tree.within(candidate.node));
    let is_other_content = |id| {
        !own.contains(&id)
            && (tree.node(id).editable
                || !tree.node(id).own_text.is_empty()
                || !tree.node(id).picture.is_empty())
    };
    tree.ancestors(candidate.node).take(4).any(|above| match &*tree.node(above).role {
        "listitem" => tree.within(above).any(is_other_content),
        role => role == "row",
    })
}

/// Whether the element has an id or an address that only the remembered one had.
fn has_own_markup(old: &Fingerprint, new: &Fingerprint) -> bool {
    let is_only_link = !old.href.is_empty() && !old.shares_href && !new.shares_href;
    shares_handle(old, new) || (is_only_link && old.href == new.href)
}

/// The candidate that is ahead of every other in some way, and behind in none.
fn break_tie<'c>(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    candidates: &[&'c Candidate],
) -> Option<&'c Candidate> {
    let signs_of = |it: &&Candidate| {
        let is_near = !is_far(&likeness.element.bounds, &it.fingerprint.bounds);
        [&similarities(page, likeness, it)[..], &[is_near]].concat()
    };
    let signs: Vec<_> = candidates.iter().map(signs_of).collect();
    let is_ahead = |one: usize, other: usize| {
        signs[one] != signs[other] && signs[one].iter().zip(&signs[other]).all(|(a, b)| a >= b)
    };
    let all = || 0..candidates.len();
    let best = all().find(|one| all().all(|other| other == *one || is_ahead(*one, other)));
    best.map(|best| candidates[best])
}

/// In which ways a candidate is like the remembered element, beyond its name and place.
pub(super) fn similarities(
    page: &Fingerprinter<'_>,
    likeness: &Likeness,
    candidate: &Candidate,
) -> [bool; 8] {
    let (old, new) = (&likeness.element, &candidate.fingerprint);

    [
        old.tag == new.tag,
        old.heading == new.heading,
        old.landmark == new.landmark,
        old.caption == new.caption,
        old.beside.first() == new.beside.first(),
        neighbours_kept(page, likeness, candidate.node) > 0,
        shares_class(old, new),
        !old.href.is_empty() && old.href == new.href,
    ]
}
