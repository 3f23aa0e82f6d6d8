//! How alike two elements are: a weighted mean over the properties that either has.

use super::portrait::sort;
use super::profile::{Profile, Rarity};
use crate::heal::words::squashed;

/// The properties that are compared, with the words for them in a heal's reasons.
pub const PROPERTIES: [&str; 20] = [
    "test id",
    "name",
    "hints",
    "field name",
    "value",
    "role",
    "tag",
    "type",
    "address",
    "id",
    "class",
    "icon",
    "data attributes",
    "words",
    "row",
    "neighbours",
    "heading",
    "ancestors",
    "place in the tree",
    "position",
];

/// What the matcher can be tuned by. `benches/` cross-validates it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// One for each of `PROPERTIES`, then one for size.
    pub weights: [f32; 21],
    /// What a property weighs, as a share, when only one of the two elements has it.
    pub one_sided: f32,
    /// The least score that heals.
    pub threshold: f32,
    /// How far the best must be ahead of the next.
    pub lead: f32,
    /// How much more like the target than like any look-alike it must be.
    pub look_alike_margin: f32,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            weights: [
                5.0, 4.0, 1.0, 2.0, 2.0, 1.0, 0.5, 1.0, 1.5, 1.5, 1.0, 1.5, 1.0, 1.5, 2.0, 1.5,
                1.0, 1.0, 0.75, 1.0, 0.5,
            ],
            one_sided: 0.5,
            threshold: 0.58,
            lead: 0.04,
            look_alike_margin: 0.03,
        }
    }
}

/// How alike one property is, and whether both elements have it. `None` if neither does.
pub(super) type Agreement = Option<(f32, bool)>;

pub(super) struct Scorer<'a> {
    pub tuning: &'a Tuning,
    pub rarity: Rarity,
}

impl Scorer<'_> {
    pub fn score(&self, old: &Profile, new: &Profile) -> f32 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (agreement, weight) in self.agreements(old, new).into_iter().zip(self.tuning.weights) {
            if let Some((likeness, both_have_it)) = agreement {
                let weight = if both_have_it { weight } else { weight * self.tuning.one_sided };
                sum += likeness * weight;
                total += weight;
            }
        }
        sum / total
    }

    /// Whether, boxes aside, `a` is more like `old` than `b` is in some way, and less in none.
    pub fn outdoes(&self, old: &Profile, a: &Profile, b: &Profile) -> bool {
        const NOISE: f32 = 0.25;
        let likenesses = |new| {
            let [others @ .., _position, _size] = self.agreements(old, new);
            others.map(|agreement| agreement.map_or(1.0, |(likeness, _)| likeness))
        };
        let leads = || likenesses(a).into_iter().zip(likenesses(b)).map(|(a, b)| a - b);
        leads().any(|lead| lead > NOISE) && !leads().any(|lead| lead < -NOISE)
    }

    pub fn agreements(&self, old: &Profile, new: &Profile) -> [Agreement; 21] {
        let (a, b) = (&old.print, &new.print);
        let words = |of: fn(&Profile) -> &super::profile::Bag| {
            let (a, b) = (of(old), of(new));
            Some((a.likeness(b, &self.rarity)?, !a.is_empty() && !b.is_empty()))
        };
        let same = |a: &str, b: &str| {
            let both = !a.is_empty() && !b.is_empty();
            (!a.is_empty() || !b.is_empty())
                .then(|| (f32::from(both && squashed(a).eq(squashed(b))), both))
        };
        let has_hints = !a.hint.is_empty() || !b.hint.is_empty();
        let is_kin = a.sort == b.sort && a.sort != sort::CONTENT;
        [
            same(&a.test_id, &b.test_id),
            self.names(old, new),
            words(|profile| &profile.captions).filter(|_| has_hints),
            same(&a.field, &b.field),
            same(&a.value, &b.value),
            Some((
                if a.role == b.role && a.sort == b.sort {
                    1.0
                } else if is_kin {
                    0.7
                } else {
                    0.0
                },
                true,
            )),
            Some((f32::from(a.tag == b.tag), true)),
            same(&a.input_type, &b.input_type),
            words(|profile| &profile.href),
            words(|profile| &profile.id),
            words(|profile| &profile.class),
            words(|profile| &profile.icon),
            words(|profile| &profile.data),
            words(|profile| &profile.everything),
            words(|profile| &profile.row),
            words(|profile| &profile.around),
            words(|profile| &profile.heading),
            words(|profile| &profile.ancestors),
            Some((path_likeness(&a.path, &b.path), true)),
            geometry(&a.bounds, &b.bounds, nearness),
            geometry(&a.bounds, &b.bounds, size_likeness),
        ]
    }

    /// A name may have become a hint, or a hint the name.
    pub fn names(&self, old: &Profile, new: &Profile) -> Agreement {
        let (a, b) = (&old.print, &new.print);
        let is_same =
            |a: &str, b: &str| squashed(a).next().is_some() && squashed(a).eq(squashed(b));
        if (!a.name.is_empty() && a.name == b.name) || is_same(&a.name, &b.name) {
            return Some((1.0, true));
        }
        if is_same(&a.name, &b.hint) || is_same(&a.hint, &b.name) {
            return Some((0.9, true));
        }
        let both = !old.name.is_empty() && !new.name.is_empty();
        Some((old.name.likeness(&new.name, &self.rarity)?, both))
    }
}

/// The longest run of tags that both have in order, as a share of their lengths.
fn path_likeness(a: &str, b: &str) -> f32 {
    const LONGEST: usize = 12;
    if a == b {
        return 1.0;
    }
    let (mut tags, mut count) = ([""; LONGEST], 0);
    for tag in b.split(' ').take(LONGEST) {
        tags[count] = tag;
        count += 1;
    }
    let (mut row, mut length) = ([0u8; LONGEST + 1], 0);
    for tag in a.split(' ').take(LONGEST) {
        length += 1;
        let mut diagonal = 0;
        for at in 1..=count {
            let best = if tag == tags[at - 1] { diagonal + 1 } else { row[at].max(row[at - 1]) };
            diagonal = std::mem::replace(&mut row[at], best);
        }
    }
    2.0 * f32::from(row[count]) / (length + count) as f32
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
