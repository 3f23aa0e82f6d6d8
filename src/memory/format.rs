//! The content of a memory file, which describes the elements that one test's locators found in
//! passing runs.
//!
//! Users commit these files, and every later release must be able to read them, so the serialized
//! names must not change. `docs/healing.md` documents the format.

use serde::{Deserialize, Serialize};

use super::Decision;
use crate::dom::{ClickEffect, RememberedElement};
use crate::record::Rejection;

/// The number of the format that this release writes.
pub(super) const VERSION: u32 = 2;

/// The memory of one test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryFile {
    version: u32,
    /// The test's full path, starting with the name of its test binary.
    pub test: String,
    /// One entry for each locator and route, sorted by both.
    #[serde(default, rename = "entry")]
    pub entries: Vec<MemoryEntry>,
}

/// All that is remembered about one locator on one route (the path of the page's URL).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryEntry {
    /// The locator as Rust code, with `*` in place of hashes and of numbers of two or more digits.
    pub locator: String,
    /// The path of the page's URL, with `*` in place of record ids.
    pub route: String,
    /// The locators that have worked in place of this one when it was broken.
    #[serde(default)]
    pub healed_to: Vec<String>,
    /// The locators that a review has written in place of this one.
    #[serde(default)]
    pub replaced_by: Vec<AcceptedReplacement>,
    /// The suggested replacements and other fixes that a person has rejected in
    /// `cargo mendwright review`.
    #[serde(default)]
    pub rejected: Vec<Rejection>,
    /// What an AI model has decided for the test's actions and assertions that use this locator.
    #[serde(default)]
    pub decided: Vec<Decision>,
    /// Each distinct element that the locator has found.
    #[serde(default)]
    pub found: Vec<FoundElement>,
    /// For an assertion of absence, such as `to_be_hidden()`: the elements that the locator, or its
    /// first calls alone, matched.
    #[serde(default, rename = "part_match")]
    pub part_matches: Vec<PartMatch>,
}

impl MemoryEntry {
    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
            && self.healed_to.is_empty()
            && self.rejected.is_empty()
            && self.decided.is_empty()
            && self.part_matches.is_empty()
    }
}

/// A change that a review has made in the test's source. Both locators are Rust code with their
/// numbers, since a replacement for `#row-12` is none for `#row-13`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedReplacement {
    /// The locator that was in the source.
    pub old: String,
    /// The locator that the review has written.
    pub new: String,
}

/// An element that is related to an assertion of absence, such as `to_be_hidden()`.
///
/// Such an assertion also passes if its locator is simply out of date. To notice that, a passing
/// run stores an element that the locator matched, or that its first calls matched alone, such as
/// the list in which it looks for an item. If that element is later on the page and those same
/// calls no longer match it, the locator is out of date.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PartMatch {
    /// The assertion's locator as Rust code, without `*` in place of its numbers.
    pub written: String,
    /// A locator is a chain of searches, each within the result of the one before. This is how many
    /// of them, counted from the start and ignoring their text filters, led to the element.
    pub links: usize,
    /// If the element had been removed or hidden: a digest of its role and text.
    pub text: String,
    /// If the element was visible: a digest of it that ignores numbers, id and classes.
    #[serde(rename = "glance")]
    pub rough_digest: String,
    /// If the element was visible: its full description.
    #[serde(rename = "likeness")]
    pub remembered: Option<RememberedElement>,
}

/// One element that a locator has found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FoundElement {
    /// The locator as Rust code, without `*` in place of its numbers. Left out of the file if it
    /// equals the entry's locator.
    #[serde(default)]
    pub written: String,
    /// Two digests of the element, for recognising it without the cost of copying the whole page.
    /// The first digest includes the element's id, its classes and the numbers in its text. The
    /// second ignores those, except for the numbers in a name that contains a price.
    #[serde(rename = "glance")]
    pub digests: [String; 2],
    /// If the locator found different elements at different points of the test: for each use that
    /// found this element, a digest of the test's actions up to that use.
    #[serde(default)]
    pub after: Vec<String>,
    /// How long the element took to appear after the page had finished its pending work (requests,
    /// timers and the like), rounded up.
    #[serde(default)]
    pub delay_ms: u64,
    /// The full description, by which the element is found when the locator breaks.
    #[serde(rename = "likeness")]
    pub remembered: RememberedElement,
    /// The requests that a click on the element caused, if any.
    #[serde(default)]
    pub effect: Option<ClickEffect>,
}

impl MemoryFile {
    /// Returns a file with no entries for the test `test`.
    pub fn new(test: &str) -> Self {
        Self { version: VERSION, test: test.to_owned(), entries: Vec::new() }
    }

    /// Returns the entry for a locator and a route. A missing entry is inserted in sorted order.
    pub(super) fn entry(&mut self, locator: &str, route: &str) -> &mut MemoryEntry {
        let is_wanted = |entry: &MemoryEntry| entry.locator == locator && entry.route == route;
        let at = self.entries.iter().position(is_wanted).unwrap_or_else(|| {
            let at = self
                .entries
                .partition_point(|entry| (&*entry.locator, &*entry.route) < (locator, route));
            let (locator, route) = (locator.to_owned(), route.to_owned());
            self.entries.insert(at, MemoryEntry { locator, route, ..MemoryEntry::default() });
            at
        });
        &mut self.entries[at]
    }
}
