//! Turns an element's fingerprint (its name, markup and surrounding texts) into sets of hashed
//! words, which are quick to compare. The sets are used to score how similar two elements are, so
//! that Mendwright can suggest the likeliest element to the user when a locator has broken.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::dom::Fingerprint;
use crate::heal::text::words::{for_each_word, hash_word};

/// A set of words, stored as their sorted hashes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct WordSet(Vec<u32>);

impl WordSet {
    /// Returns the words of a text that is shown on the page.
    pub fn of(text: &str) -> Self {
        let mut words = Vec::new();
        for_each_word(text, |word| {
            // Chinese, Japanese and similar scripts have no spaces, so a whole phrase arrives as
            // one word. Each pair of adjacent characters is therefore added as a word too.
            let letters: Vec<char> = word.chars().filter(|letter| *letter >= '\u{2e80}').collect();
            words.extend(letters.windows(2).map(|pair| hash_word(&String::from_iter(pair))));
            words.push(hash_word(word));
        });
        Self::sorted(words)
    }

    /// Returns the words of ids or classes. Leaves out words that start with a digit, which are
    /// mostly generated, and single ASCII letters.
    pub fn of_identifiers(text: &str) -> Self {
        let mut words = Vec::new();
        for_each_word(text, |word| {
            if word.len() > 1 && !word.starts_with(char::is_numeric) {
                words.push(hash_word(word));
            }
        });
        Self::sorted(words)
    }

    fn sorted(mut words: Vec<u32>) -> Self {
        // This runs many times for each element of a page, so it uses the fastest sort.
        words.sort_unstable();
        words.dedup();
        Self(words)
    }

    fn union(bags: &[&Self]) -> Self {
        let mut words = Vec::with_capacity(bags.iter().map(|bag| bag.0.len()).sum());
        for bag in bags {
            words.extend_from_slice(&bag.0);
        }
        Self::sorted(words)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the overlap of two sets from 0 to 1: Dice's coefficient, with rare words counting
    /// more. Returns `None` if both sets are empty.
    pub fn similarity(&self, other: &Self, weights: &WordWeights) -> Option<f32> {
        let mut all = 0.0;
        let mut shared = 0.0;
        for word in &self.0 {
            let weight = weights.of(*word);
            all += weight;
            if other.0.binary_search(word).is_ok() {
                shared += weight;
            }
        }
        for word in &other.0 {
            all += weights.of(*word);
        }
        (all > 0.0).then(|| 2.0 * shared / all)
    }
}

/// A cheap hasher for keys that are already hashes of words. It only spreads a `u32` over 64 bits.
#[derive(Default)]
struct WordHashHasher(u64);

impl Hasher for WordHashHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {}

    fn write_u32(&mut self, word: u32) {
        self.0 = u64::from(word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

/// The weight of each word on one page. The more elements have a word, the less it weighs.
pub(super) struct WordWeights(HashMap<u32, f32, BuildHasherDefault<WordHashHasher>>);

impl WordWeights {
    /// Computes the weights from the profiles of the page's elements.
    pub fn among<'a>(profiles: impl Iterator<Item = &'a WordProfile>) -> Self {
        let mut weights = HashMap::default();
        for profile in profiles {
            for word in &profile.everything.0 {
                *weights.entry(*word).or_insert(0.0) += 1.0;
            }
        }
        for count in weights.values_mut() {
            *count = 1.0 / (1.0 + 0.3 * f32::ln(*count));
        }
        Self(weights)
    }

    fn of(&self, word: u32) -> f32 {
        self.0.get(&word).copied().unwrap_or(1.0)
    }
}

/// A fingerprint with its texts as word sets. Most sets come from the field of the same name.
pub(super) struct WordProfile {
    pub fingerprint: Fingerprint,
    pub name: WordSet,
    /// The words of the name and of the hints, such as the title and the placeholder.
    pub captions: WordSet,
    pub id: WordSet,
    pub href: WordSet,
    pub class: WordSet,
    pub icon: WordSet,
    /// All words of the element itself, so that a word still counts if it moves to another
    /// attribute.
    pub everything: WordSet,
    /// The words of the fingerprint's `caption` (the few words just before the element, unrelated
    /// to `captions` above), of the column header, and of the texts next to the element.
    pub beside: WordSet,
    pub row: WordSet,
    pub heading: WordSet,
    pub ancestors: WordSet,
}

impl WordProfile {
    /// Splits the fingerprint's texts into word sets.
    pub fn of(fingerprint: Fingerprint) -> Self {
        let name = WordSet::of(&fingerprint.name);
        let captions = WordSet::union(&[&name, &WordSet::of(&fingerprint.hints.join(" "))]);
        let id = WordSet::of_identifiers(&fingerprint.id);
        let href = WordSet::of(&fingerprint.href);
        let class = WordSet::of_identifiers(&fingerprint.class);
        let icon = WordSet::of_identifiers(&fingerprint.icon.join(" "));
        let identifiers =
            WordSet::of_identifiers(&format!("{} {}", fingerprint.test_id, fingerprint.field));
        Self {
            everything: WordSet::union(&[&captions, &id, &href, &class, &icon, &identifiers]),
            beside: WordSet::of(&format!(
                "{} {} {}",
                fingerprint.caption,
                fingerprint.column,
                fingerprint.beside.join(" ")
            )),
            row: WordSet::of(&fingerprint.row.join(" ")),
            heading: WordSet::of(&fingerprint.heading),
            ancestors: WordSet::of_identifiers(&fingerprint.ancestors),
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
