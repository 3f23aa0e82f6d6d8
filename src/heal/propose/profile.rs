//! Fingerprints as bags of hashed words, which are quick to compare.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::dom::Fingerprint;
use crate::heal::words::{each_word, hash_word};

/// The hashes of some words, sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bag(Vec<u32>);

impl Bag {
    pub fn of(text: &str) -> Self {
        let mut words = Vec::new();
        each_word(text, |word| {
            // A script without spaces has whole phrases for words, so pairs of its letters stand
            // in.
            let letters: Vec<char> = word.chars().filter(|letter| *letter >= '\u{2e80}').collect();
            words.extend(letters.windows(2).map(|pair| hash_word(&String::from_iter(pair))));
            words.push(hash_word(word));
        });
        Self::sorted(words)
    }

    /// Without the numbers, which in an id or a class are mostly generated.
    pub fn of_names(text: &str) -> Self {
        let mut words = Vec::new();
        each_word(text, |word| {
            if word.len() > 1 && !word.starts_with(char::is_numeric) {
                words.push(hash_word(word));
            }
        });
        Self::sorted(words)
    }

    fn sorted(mut words: Vec<u32>) -> Self {
        words.sort_unstable();
        words.dedup();
        Self(words)
    }

    fn union(bags: &[&Self]) -> Self {
        Self::sorted(bags.iter().flat_map(|bag| bag.0.iter().copied()).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Dice's coefficient, in which rare words count more. `None` if both are empty.
    pub fn likeness(&self, other: &Self, rarity: &Rarity) -> Option<f32> {
        let worth = |word: &u32| rarity.of(*word);
        let all: f32 = self.0.iter().chain(&other.0).map(worth).sum();
        let shared: f32 =
            self.0.iter().filter(|it| other.0.binary_search(it).is_ok()).map(worth).sum();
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
        for word in profiles.flat_map(|profile| &profile.everything.0) {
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
    pub fingerprint: Fingerprint,
    pub name: Bag,
    /// The name and the hints.
    pub captions: Bag,
    pub id: Bag,
    pub href: Bag,
    pub class: Bag,
    pub icon: Bag,
    /// All of its own words, wherever they stand.
    pub everything: Bag,
    pub beside: Bag,
    pub row: Bag,
    pub heading: Bag,
    pub ancestors: Bag,
}

impl Profile {
    pub fn of(fingerprint: Fingerprint) -> Self {
        let name = Bag::of(&fingerprint.name);
        let captions = Bag::union(&[&name, &Bag::of(&fingerprint.hints.join(" "))]);
        let (id, href) = (Bag::of_names(&fingerprint.id), Bag::of(&fingerprint.href));
        let (class, icon) =
            (Bag::of_names(&fingerprint.class), Bag::of_names(&fingerprint.icon.join(" ")));
        let handles = Bag::of_names(&format!("{} {}", fingerprint.test_id, fingerprint.field));
        Self {
            everything: Bag::union(&[&captions, &id, &href, &class, &icon, &handles]),
            beside: Bag::of(&format!(
                "{} {} {}",
                fingerprint.caption,
                fingerprint.column,
                fingerprint.beside.join(" ")
            )),
            row: Bag::of(&fingerprint.row.join(" ")),
            heading: Bag::of(&fingerprint.heading),
            ancestors: Bag::of_names(&fingerprint.ancestors),
            name,
            captions,
            id,
            href,
            class,
            icon,
            fingerprint,
        }
    }
}
