//! Elements of one sort and one name, such as the Cancel button of each row. Only the words near
//! them tell them apart or, lacking those, their order.

use std::cell::LazyCell;

use super::profile::{Bag, Profile};
use super::vetoes::shares_handle;
use super::{Candidate, Field};
use crate::dom::{Fingerprint, Likeness, NodeId};
use crate::heal::words::words;

const KEYS_KEPT: usize = 6;

/// The last part of a joint key that does not tell the target from all of its twins.
const BY_ORDER: &str = "#";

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
pub(super) fn twins_of<'a>(field: &'a Field<'_>, of: &Profile) -> Vec<&'a Candidate> {
    let mut twins: Vec<_> = field
        .candidates
        .iter()
        .filter(|other| field.is_visible(other) && is_twin(field, of, &other.profile))
        .collect();
    twins.dedup_by_key(|twin| twin.family);
    twins
}

/// The target's place among its twins and their number, and the keys that set it apart.
pub(super) fn note(field: &Field<'_>, target: &Profile, family: NodeId) -> (Vec<usize>, String) {
    let mut others = twins_of(field, target);
    let count = others.len();
    let Some(place) = others.iter().position(|twin| twin.family == family).filter(|_| count > 1)
    else {
        return Default::default();
    };
    others.retain(|twin| twin.family != family);
    let near = words_near(target);
    let is_key = |word: &&String| others.iter().all(|twin| sets_apart(word, target, &twin.profile));
    let mut keys: Vec<&str> =
        near.iter().filter(is_key).take(KEYS_KEPT).map(String::as_str).collect();
    let nearest = keys.first().map_or(0.0, |first| nearness(target, first).min(1.0));
    keys.retain(|key| nearness(target, key) >= nearest);
    let keys = if keys.is_empty() { joint_key(target, &near, others) } else { keys.join(" ") };
    (vec![place + 1, count], keys)
}

/// Where no one word will do, as for Ada's row in one of two tables: words joined by `+`, of which
/// each twin lacks one. Twins that lack none are left to their order.
fn joint_key(target: &Profile, near: &[String], mut others: Vec<&Candidate>) -> String {
    let mut parts = Vec::new();
    for word in near {
        let before = others.len();
        others.retain(|twin| is_as_near(word, target, &twin.profile));
        if others.len() < before {
            parts.push(word.as_str());
        }
    }
    parts.extend((!others.is_empty() && !parts.is_empty()).then_some(BY_ORDER));
    parts.join("+")
}

/// Each once, the nearest first.
fn words_near(profile: &Profile) -> Vec<String> {
    let print = &profile.print;
    let texts = [&print.row, &print.heading].into_iter().chain(print.around.iter().take(3));
    let mut near = Vec::new();
    for word in texts.flat_map(|text| words(text)) {
        if !near.contains(&word) {
            near.push(word);
        }
    }
    near
}

/// A heading outweighs the same word in any text nearby.
fn nearness(profile: &Profile, word: &str) -> f32 {
    profile.around.weight_of(word).max(profile.heading.weight_of(word) * 1.9)
}

fn sets_apart(word: &str, one: &Profile, other: &Profile) -> bool {
    nearness(other, word) < nearness(one, word) * 0.55
}

pub(super) fn is_as_near(word: &str, old: &Profile, new: &Profile) -> bool {
    let was = old.around.weight_of(word);
    // The title of a card that has lost its button may pass for the heading of the next one.
    let is_heading = old.heading.has(word) && new.heading.has(word) && was < 1.0;
    is_heading || (was > 0.0 && new.around.weight_of(word) >= was)
}

/// Whether what set a remembered twin apart is near the candidate, and the target's own words are
/// not plainly nearer.
fn has_words_of(twin: &Profile, target: &Profile, candidate: &Profile) -> bool {
    let share = |one: &Profile, other: &Profile| {
        let own: Vec<_> =
            words_near(one).into_iter().filter(|word| sets_apart(word, one, other)).collect();
        let weight = |profile: &Profile, word: &str| {
            profile.around.weight_of(word).max(profile.heading.weight_of(word) * 0.5)
        };
        let kept = own
            .iter()
            .take(KEYS_KEPT)
            .map(|word| (weight(candidate, word) / weight(one, word)).min(1.0));
        (!own.is_empty()).then(|| kept.sum::<f32>() / own.len().min(KEYS_KEPT) as f32)
    };
    let own = share(target, twin).unwrap_or(0.0);
    share(twin, target).is_some_and(|its| its >= 0.5 && (its >= own || own < 0.9))
}

/// Whether the candidate is shown to be the remembered one of several twins; an error if it is
/// shown not to be, or if nothing shows it. False where it is left to the scores.
pub(super) fn judge(
    field: &Field<'_>,
    likeness: &Likeness,
    (target, look_alikes): (&Profile, &[Profile]),
    candidate: &Candidate,
) -> Result<bool, String> {
    let &[place, count] = likeness.twins.as_slice() else { return Ok(false) };
    let new = &candidate.profile;
    let twins = LazyCell::new(|| twins_of(field, new));
    let is_in_same_place = || {
        twins.len() == count
            && twins.get(place.wrapping_sub(1)).is_some_and(|twin| twin.family == candidate.family)
    };
    // New text may have come between a word and its element, if the other twins are all further off.
    let has_slipped = |word: &str| {
        let is = new.around.weight_of(word);
        let is_in_next_row = target.row.has(word) && !new.row.is_empty() && !new.row.has(word);
        let is_further = |twin: &&Candidate| {
            twin.family == candidate.family || twin.profile.around.weight_of(word) < is
        };
        is >= nearness(target, word).min(1.0) * 0.6
            && !is_in_next_row
            && twins.len() > 1
            && twins.iter().all(is_further)
    };
    let is_kept = |key: &str| match key.contains('+') {
        true => key.split('+').all(|part| {
            if part == BY_ORDER { is_in_same_place() } else { is_as_near(part, target, new) }
        }),
        false => is_as_near(key, target, new) || has_slipped(key),
    };
    let keys: Vec<&str> = likeness.keys.split_whitespace().collect();
    // The first two are the nearest: the row's number, the card's title. A later number may be a time.
    let is_essential =
        |at: usize, key: &str| at == 0 || (at == 1 && !key.starts_with(char::is_numeric));
    let has_keys = keys.iter().enumerate().all(|(at, key)| !is_essential(at, key) || is_kept(key))
        && keys.iter().filter(|key| is_kept(key)).count() * 2 >= keys.len();
    let mut old_twins = look_alikes.iter().filter(|other| is_twin(field, target, other));
    if let Some(first) = keys.first()
        && has_keys
        && !old_twins.any(|twin| has_words_of(twin, target, new))
    {
        // Words from further off may be near every twin once the page has been rearranged.
        let is_own = |word| target.row.has(word) || target.heading.has(word);
        return Ok(first.split('+').all(is_own) || is_in_same_place());
    }
    // Order shows nothing if the candidate carries what set one of the others apart.
    let (old, new) = (&likeness.element, &new.print);
    let is_another = |other: &Fingerprint| {
        let marks: [fn(&Fingerprint) -> &String; 3] =
            [|of| &of.data, |of| &of.href, |of| &of.value];
        marks
            .iter()
            .any(|mark| !mark(new).is_empty() && mark(new) == mark(other) && mark(new) != mark(old))
    };
    if keys.is_empty() && is_in_same_place() && !likeness.look_alikes.iter().any(is_another) {
        return Ok(true);
    }
    let is_in_row = !old.row.is_empty() && !keys.is_empty();
    let is_set_apart = shares_handle(old, new)
        && !likeness.look_alikes.iter().any(|other| shares_handle(other, new));
    match keys.is_empty() {
        _ if is_set_apart && !is_in_row => Ok(false),
        true => Err(format!("there were {count} like it, and nothing says which this is")),
        false => Err(format!(
            "it is not the one beside {:?}",
            likeness.keys.replace("+#", "").replace('+', " ")
        )),
    }
}
