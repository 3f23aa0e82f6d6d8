//! How alike two elements are: a weighted mean over the properties that either has.

use super::profile::{Bag, Profile, Rarity};
use crate::heal::same_text::is_same_text;

/// What a property weighs, as a share, when only one of the two elements has it.
const ONE_SIDED: f32 = 0.5;

/// How alike one property is, and whether both elements have it. `None` if neither does.
type Agreement = Option<(f32, bool)>;

/// From 0 to 1.
pub(super) fn score(old: &Profile, new: &Profile, rarity: &Rarity) -> f32 {
    let (a, b) = (&old.fingerprint, &new.fingerprint);
    let words = |of: fn(&Profile) -> &Bag| {
        let (a, b) = (of(old), of(new));
        Some((a.likeness(b, rarity)?, !a.is_empty() && !b.is_empty()))
    };
    let same = |a: &str, b: &str| {
        let both = !a.is_empty() && !b.is_empty();
        (!a.is_empty() || !b.is_empty()).then(|| (f32::from(a == b), both))
    };
    let is_same_name = !a.name.is_empty()
        && (is_same_text(&a.name, &b.name)
            || a.hints.contains(&b.name)
            || b.hints.contains(&a.name));
    let has_hints = !a.hints.is_empty() || !b.hints.is_empty();
    let weighted: [(f32, Agreement); 19] = [
        (5.0, same(&a.test_id, &b.test_id)),
        (4.0, if is_same_name { Some((1.0, true)) } else { words(|it| &it.name) }),
        (1.0, words(|it| &it.captions).filter(|_| has_hints)),
        (2.0, same(&a.field, &b.field)),
        (1.0, Some((f32::from(a.sort == b.sort), true))),
        (0.5, Some((f32::from(a.role == b.role), true))),
        (0.5, Some((f32::from(a.tag == b.tag), true))),
        (1.0, same(&a.input_type, &b.input_type)),
        (1.5, words(|it| &it.href)),
        (1.5, words(|it| &it.id)),
        (1.0, words(|it| &it.class)),
        (1.5, words(|it| &it.icon)),
        (1.5, words(|it| &it.everything)),
        (2.0, words(|it| &it.row)),
        (1.5, words(|it| &it.beside)),
        (1.0, words(|it| &it.heading)),
        (1.0, words(|it| &it.ancestors)),
        (1.5, geometry(&a.bounds, &b.bounds, nearness)),
        (0.5, geometry(&a.bounds, &b.bounds, size_likeness)),
    ];
    let (mut sum, mut total) = (0.0, 0.0);
    for (weight, agreement) in weighted {
        if let Some((likeness, both_have_it)) = agreement {
            let weight = if both_have_it { weight } else { weight * ONE_SIDED };
            sum += likeness * weight;
            total += weight;
        }
    }
    sum / total
}

fn geometry(a: &[i32], b: &[i32], likeness: fn([f32; 4], [f32; 4]) -> f32) -> Agreement {
    let read = |bounds: &[i32]| {
        <[i32; 4]>::try_from(bounds).ok().map(|sides| sides.map(|side| side as f32))
    };
    match (read(a), read(b)) {
        (Some(a), Some(b)) => Some((likeness(a, b), true)),
        (None, None) => None,
        _ => Some((0.0, false)),
    }
}

/// Whether two boxes are further apart than a change of spacing would put them.
pub(in crate::heal) fn is_far(a: &[i32], b: &[i32]) -> bool {
    geometry(a, b, nearness)
        .is_some_and(|(nearness, both_have_one)| both_have_one && nearness < 0.5)
}

/// What is far down a page moves further when things above it change.
fn nearness([ax, ay, aw, ah]: [f32; 4], [bx, by, bw, bh]: [f32; 4]) -> f32 {
    let across = (ax - bx).abs().min((ax + aw / 2.0 - bx - bw / 2.0).abs());
    let down = (ay + ah / 2.0 - by - bh / 2.0).abs() / (1.0 + ay.min(by).max(0.0) / 600.0);
    1.0 / (1.0 + across.hypot(down * 1.5) / 150.0)
}

fn size_likeness([_, _, aw, ah]: [f32; 4], [_, _, bw, bh]: [f32; 4]) -> f32 {
    let ratio = |a: f32, b: f32| (a.min(b) + 1.0) / (a.max(b) + 1.0);
    (ratio(aw, bw) + ratio(ah, bh)) / 2.0
}
