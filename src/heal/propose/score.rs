//! Scores how similar an element is to the one that a broken locator found in passing runs, as a
//! weighted mean over the properties that at least one of them has. The score orders the elements
//! that are suggested to the user when an action or an assertion fails. A high score alone never
//! makes the test use an element in place of the missing one.

use super::word_profile::{WordProfile, WordSet, WordWeights};
use crate::heal::geometry::{nearness, parse_box, size_similarity};
use crate::heal::text::compare::is_same_text;

/// The share of its weight that a property keeps when only one of the two elements has it.
const ONE_SIDED_WEIGHT: f32 = 0.5;

/// How two elements compare in one property that at least one of them has.
struct PropertyMatch {
    /// From 0 to 1.
    similarity: f32,
    both_have_it: bool,
}

/// Returns the similarity of two elements, from 0 to 1.
pub(super) fn similarity_score(old: &WordProfile, new: &WordProfile, weights: &WordWeights) -> f32 {
    let (a, b) = (&old.fingerprint, &new.fingerprint);
    let words = |of: fn(&WordProfile) -> &WordSet| {
        let (a, b) = (of(old), of(new));
        Some(PropertyMatch {
            similarity: a.similarity(b, weights)?,
            both_have_it: !a.is_empty() && !b.is_empty(),
        })
    };
    let same = |a: &str, b: &str| {
        let both_have_it = !a.is_empty() && !b.is_empty();
        (!a.is_empty() || !b.is_empty())
            .then(|| PropertyMatch { similarity: f32::from(a == b), both_have_it })
    };
    let all_or_nothing = |is_equal: bool| {
        Some(PropertyMatch { similarity: f32::from(is_equal), both_have_it: true })
    };
    let is_same_name = !a.name.is_empty()
        && (is_same_text(&a.name, &b.name)
            || a.hints.contains(&b.name)
            || b.hints.contains(&a.name));
    let has_hints = !a.hints.is_empty() || !b.hints.is_empty();
    // The weight and the comparison of each property. `None` leaves a property out: neither element
    // has it or, for the captions, neither has `hints` (texts such as a placeholder or a title).
    let weighted: [(f32, Option<PropertyMatch>); 19] = [
        (5.0, same(&a.test_id, &b.test_id)),
        (4.0, if is_same_name { all_or_nothing(true) } else { words(|profile| &profile.name) }),
        (1.0, words(|profile| &profile.captions).filter(|_| has_hints)),
        (2.0, same(&a.field, &b.field)),
        (1.0, all_or_nothing(a.kind == b.kind)),
        (0.5, all_or_nothing(a.role == b.role)),
        (0.5, all_or_nothing(a.tag == b.tag)),
        (1.0, same(&a.input_type, &b.input_type)),
        (1.5, words(|profile| &profile.href)),
        (1.5, words(|profile| &profile.id)),
        (1.0, words(|profile| &profile.class)),
        (1.5, words(|profile| &profile.icon)),
        (1.5, words(|profile| &profile.everything)),
        (2.0, words(|profile| &profile.row)),
        (1.5, words(|profile| &profile.beside)),
        (1.0, words(|profile| &profile.heading)),
        (1.0, words(|profile| &profile.ancestors)),
        (1.5, compare_boxes(&a.bounds, &b.bounds, nearness)),
        (0.5, compare_boxes(&a.bounds, &b.bounds, size_similarity)),
    ];
    let (mut sum, mut total) = (0.0, 0.0);
    for (weight, comparison) in weighted {
        if let Some(PropertyMatch { similarity, both_have_it }) = comparison {
            let weight = if both_have_it { weight } else { weight * ONE_SIDED_WEIGHT };
            sum += similarity * weight;
            total += weight;
        }
    }
    sum / total
}

/// Compares two bounding boxes with `measure`. Returns `None` if neither element has a box.
fn compare_boxes(
    a: &[i32],
    b: &[i32],
    measure: fn([f32; 4], [f32; 4]) -> f32,
) -> Option<PropertyMatch> {
    match (parse_box(a), parse_box(b)) {
        (Some(a), Some(b)) => Some(PropertyMatch { similarity: measure(a, b), both_have_it: true }),
        (None, None) => None,
        _ => Some(PropertyMatch { similarity: 0.0, both_have_it: false }),
    }
}
