//! Fingerprints as bags of hashed words, which are quick to compare.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::dom::Fingerprint;
use crate::heal::words::{each_word, hash_word};

/// Words with their weights, sorted by hash.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bag(Vec<(u32, f32)>);

/// How much each level of surrounding text counts, nearest first.
const NEARNESS: [f32; 4] = [1.0, 0.7, 0.45, 0.3];

impl Bag {
    pub fn of(text: &str) -> Self {
        Self::weighted([(text, 1.0)], true)
    }

    /// Without the numbers, which in an id or a class are mostly generated.
    pub fn of_names(text: &str) -> Self {
        Self::weighted([(text, 1.0)], false)
    }

    fn weighted<'a>(texts: impl IntoIterator<Item = (&'a str, f32)>, with_numbers: bool) -> Self {
        let mut words = Vec::new();
        for (text, weight) in texts {
            each_word(text, |word| {
                if with_numbers || (word.len() > 1 && !word.starts_with(char::is_numeric)) {
                    words.push((hash_word(word), weight));
                }
            });
        }
        Self::sorted(words)
    }

    fn sorted(mut words: Vec<(u32, f32)>) -> Self {
        words.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        words.dedup_by_key(|(word, _)| *word);
        Self(words)
    }

    fn union(bags: &[&Self]) -> Self {
        Self::sorted(bags.iter().flat_map(|bag| bag.0.iter().copied()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.weight_of(word) > 0.0
    }

    pub fn weight_of(&self, word: &str) -> f32 {
        self.0
            .binary_search_by_key(&hash_word(word), |(word, _)| *word)
            .map_or(0.0, |at| self.0[at].1)
    }

    /// Dice's coefficient, in which rare words count more. `None` if both are empty.
    pub fn likeness(&self, other: &Self, rarity: &Rarity) -> Option<f32> {
        let (mut shared, mut all) = (0.0, 0.0);
        let mut theirs = other.0.iter().peekable();
        for &(word, weight) in &self.0 {
            let worth = rarity.of(word);
            all += weight * worth;
            while theirs.next_if(|(other, _)| *other < word).is_some() {}
            if let Some((_, other)) = theirs.peek().filter(|(other, _)| *other == word) {
                shared += weight.min(*other) * worth;
            }
        }
        all += other.0.iter().map(|(word, weight)| weight * rarity.of(*word)).sum::<f32>();
        (all > 0.0).then(|| 2.0 * shared / all)
    }
}

/// The words are hashes already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {}

    fn write_u32(&mut self, word: u32) {
        self.0 = u64::from(word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

/// What each word is worth on one page: less, the more of its elements have it.
pub(super) struct Rarity(HashMap<u32, f32, BuildHasherDefault<Unhashed>>);

impl Rarity {
    pub fn among<'a>(profiles: impl Iterator<Item = &'a Profile>) -> Self {
        let mut worth = HashMap::default();
        for (word, _) in profiles.flat_map(|profile| &profile.everything.0) {
            *worth.entry(*word).or_insert(0.0) += 1.0;
        }
        worth.values_mut().for_each(|count: &mut f32| *count = 1.0 / (1.0 + 0.3 * count.ln()));
        Self(worth)
    }

    fn of(&self, word: u32) -> f32 {
        self.0.get(&word).copied().unwrap_or(1.0)
    }
}

pub(super) struct Profile {
    pub print: Fingerprint,
    pub name: Bag,
    /// The name and the hints.
    pub captions: Bag,
    pub id: Bag,
    pub href: Bag,
    pub class: Bag,
    pub icon: Bag,
    pub data: Bag,
    /// All of its own words, wherever they stand.
    pub everything: Bag,
    pub around: Bag,
    pub row: Bag,
    pub heading: Bag,
    pub ancestors: Bag,
}

impl Profile {
    /// With `without_text`, the text within the element is no evidence.
    pub fn of(mut print: Fingerprint, without_text: bool) -> Self {
        if without_text && print.name_is_text {
            print.name.clear();
        }
        let name = Bag::of(&print.name);
        let captions = Bag::union(&[&name, &Bag::of(&print.hint)]);
        let (id, href) = (Bag::of_names(&print.id), Bag::of(&print.href));
        let (class, icon, data) =
            (Bag::of_names(&print.class), Bag::of_names(&print.icon), Bag::of_names(&print.data));
        let handles = Bag::weighted([(print.test_id.as_str(), 1.0), (&print.field, 1.0)], false);
        Self {
            everything: Bag::union(&[&captions, &id, &href, &class, &icon, &data, &handles]),
            around: Bag::weighted(print.around.iter().map(String::as_str).zip(NEARNESS), true),
            row: Bag::of(&print.row),
            heading: Bag::of(&print.heading),
            ancestors: Bag::of_names(&print.ancestors),
            name,
            captions,
            id,
            href,
            class,
            icon,
            data,
            print,
        }
    }
}
