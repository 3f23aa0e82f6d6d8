//! Elements of one sort and one name, such as the Cancel button of each row. Only the words near
//! them tell them apart or, lacking those, their order.

use super::profile::{Bag, Profile};
use super::{Candidate, Field};
use crate::dom::{Likeness, NodeId};
use crate::heal::words::words;

const KEYS_KEPT: usize = 6;

/// Whether the two were stamped from one template. Elements that share only a name are told apart
/// by their scores.
pub(super) fn is_twin(field: &Field<'_>, a: &Profile, b: &Profile) -> bool {
    let (x, y) = (&a.print, &b.print);
    let is_alike = |a: &Bag, b: &Bag| {
        a.likeness(b, &field.scorer.rarity).is_none_or(|likeness| likeness >= 0.5)
    };
    // Generated classes and ids may be all that differs between two rows.
    let are_in_rows = x.path == y.path && !x.row.is_empty() && !y.row.is_empty();
    x.sort == y.sort
        && x.tag == y.tag
        && a.captions == b.captions
        && (!a.name.is_empty() || (a.icon == b.icon && a.class == b.class && x.name == y.name))
        && (are_in_rows || (is_alike(&a.class, &b.class) && is_alike(&a.ancestors, &b.ancestors)))
}

/// One of each family among the visible twins of `of`, in document order.
fn twins_of<'a>(field: &'a Field<'_>, of: &Profile) -> Vec<&'a Candidate> {
    let mut twins: Vec<_> = field
        .candidates
        .iter()
        .filter(|other| field.is_visible(other) && is_twin(field, of, &other.profile))
        .collect();
    twins.dedup_by_key(|twin| twin.family);
    twins
}

/// The target's place among its twins and their number, and the words that set it apart.
pub(super) fn note(field: &Field<'_>, target: &Profile, family: NodeId) -> (Vec<usize>, String) {
    let twins = twins_of(field, target);
    let Some(place) =
        twins.iter().position(|twin| twin.family == family).filter(|_| twins.len() > 1)
    else {
        return Default::default();
    };
    let print = &target.print;
    let near = [&print.row, &print.heading].into_iter().chain(print.around.iter().take(3));
    let is_key = |word: &String| {
        let own = nearness(target, word);
        twins.iter().all(|twin| twin.family == family || nearness(&twin.profile, word) < own * 0.55)
    };
    let mut keys: Vec<String> = Vec::new();
    for word in near.flat_map(|text| words(text)).filter(is_key) {
        if !keys.contains(&word) && keys.len() < KEYS_KEPT {
            keys.push(word);
        }
    }
    (vec![place + 1, twins.len()], keys.join(" "))
}

/// A heading outweighs the same word in any text nearby.
fn nearness(profile: &Profile, word: &str) -> f32 {
    profile.around.weight_of(word).max(profile.heading.weight_of(word) * 1.9)
}

/// Whether the candidate is shown to be the remembered one of several twins; an error if it is
/// shown not to be, or if nothing shows it. False where it is left to the scores.
pub(super) fn judge(
    field: &Field<'_>,
    likeness: &Likeness,
    target: &Profile,
    candidate: &Candidate,
) -> Result<bool, String> {
    let &[place, count] = likeness.twins.as_slice() else { return Ok(false) };
    let is_in_same_place = || {
        let twins = twins_of(field, &candidate.profile);
        twins.len() == count
            && twins.get(place.wrapping_sub(1)).is_some_and(|twin| twin.family == candidate.family)
    };
    let keys: Vec<&str> = likeness.keys.split_whitespace().collect();
    let is_kept =
        |key: &&&str| nearness(&candidate.profile, key) >= nearness(target, key).min(1.0) * 0.6;
    let kept = keys.iter().filter(is_kept).count();
    // The first is the nearest: the row's number, the card's title.
    if kept * 2 >= keys.len() && keys.first().is_some_and(|key| is_kept(&key)) {
        // Words from further off may be near every twin once the page has been rearranged.
        let is_own = |key: &&str| target.row.has(key) || target.heading.has(key);
        return Ok(keys.first().is_some_and(is_own) || is_in_same_place());
    }
    let is_in_row = !likeness.element.row.is_empty() && !keys.is_empty();
    if keys.is_empty() && is_in_same_place() {
        return Ok(true);
    }
    let is_set_apart = super::vetoes::shares_handle(&likeness.element, &candidate.profile.print)
        && !likeness
            .look_alikes
            .iter()
            .any(|other| super::vetoes::shares_handle(other, &candidate.profile.print));
    match keys.is_empty() {
        _ if is_set_apart && !is_in_row => Ok(false),
        true => Err(format!("there were {count} like it, and nothing says which this is")),
        false => Err(format!("it is not the one beside {:?}", likeness.keys)),
    }
}
