//! Holds a test's memory while the test runs.
//!
//! Memory is a committed file that describes the elements that the test's locators found in earlier
//! passing runs. A step is one awaited call of the test, such as a click. Steps look elements up in
//! the file to heal a broken locator, which means to find the same element again. Steps also report
//! the elements that they find. In `MemoryMode::Update`, the file is rewritten from those reports
//! if the test passes.
//!
//! The file has one entry for each locator and route. A route is the path of the page's URL, with
//! `*` in place of record ids. A `MemoryKey` names an entry. Locators such as `#cancel-17` and
//! `#cancel-42` share the entry `#cancel-*`, and the `written` fields tell them apart.

mod lookup;
mod saving;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::format::{FoundElement, MemoryEntry, MemoryFile, PartMatch};
use super::key::pattern_of;
use super::other_files::OtherTests;
use super::{Decision, FingerprintSource, MatchedElement, MemoryError, MemoryKey};
use crate::config::MemoryMode;
use crate::dom::{ClickEffect, RememberedElement};
use crate::naming::digest;
use crate::sorting;
pub(crate) use lookup::MemoryLookup;

/// The time that an element took to appear is rounded up to one of these values before it is
/// stored, so that small differences in timing do not change the file. A time above the last value
/// is stored as it is.
const DELAY_BUCKETS_MS: [u64; 7] = [0, 500, 1000, 2000, 5000, 15_000, 60_000];

/// The memory of one running test.
pub(crate) struct Memory {
    pub path: PathBuf,
    mode: MemoryMode,
    /// Why the file could not be read, if reading failed.
    pub problem: Option<String>,
    /// The content of the file when the test started.
    stored: MemoryFile,
    /// What this run has learned so far, which replaces `stored` if the test passes.
    next: MemoryFile,
    /// The distinct elements that this run has found, each with its index in the `found` list of
    /// its entry in `next`.
    seen: Vec<(MatchedElement, usize)>,
    /// The elements of `stored` that this run has found again, as a key and an index in `found`.
    claimed: Vec<(MemoryKey, usize)>,
    /// Locators that this run used without learning an element, for example because they were
    /// healed. Their stored elements are kept unchanged.
    kept: Vec<MemoryKey>,
    /// Each click of this run: the clicked element, and the requests that the click caused.
    effects: Vec<(FoundElementId, ClickEffect)>,
    /// A digest of the test's actions and navigations so far. The digest tells apart the uses of a
    /// locator that finds different elements at different points of the test.
    input_digest: String,
    /// The results of the searches in other tests' files so far.
    searched: RefCell<Vec<(MemoryKey, Arc<OtherTests>)>>,
}

/// Refers to an element that this run has added to its memory.
#[derive(Clone)]
pub(crate) struct FoundElementId {
    key: MemoryKey,
    /// The element's index in the `found` list of the key's entry.
    index: usize,
}

impl Memory {
    /// Reads the memory file of `test`, unless memory is off. If reading fails, the memory is empty
    /// and `problem` holds the reason.
    pub fn open(path: PathBuf, test: &str, mode: MemoryMode) -> Self {
        let read = if mode == MemoryMode::Off { Ok(None) } else { MemoryFile::read(&path) };
        let problem = read.as_ref().err().map(MemoryError::to_string);
        let stored = read.ok().flatten().unwrap_or_else(|| MemoryFile::new(test));
        Self {
            path,
            mode,
            problem,
            stored,
            next: MemoryFile::new(test),
            seen: Vec::new(),
            claimed: Vec::new(),
            kept: Vec::new(),
            effects: Vec::new(),
            input_digest: String::new(),
            searched: RefCell::default(),
        }
    }

    /// Returns whether the file will be updated if the test passes.
    pub fn is_learning(&self) -> bool {
        self.mode == MemoryMode::Update && self.problem.is_none()
    }

    /// Returns whether steps need to read the details of their elements from the page, either to
    /// store them or to compare them with stored elements.
    pub fn is_in_use(&self) -> bool {
        self.is_learning() || !self.stored.entries.is_empty()
    }

    /// Like [`Self::is_in_use`], but for the steps of one locator.
    pub fn is_in_use_for(&self, key: &MemoryKey) -> bool {
        self.is_learning() || self.all_found(key).next().is_some()
    }

    pub fn stored_entry(&self, key: &MemoryKey) -> Option<&MemoryEntry> {
        self.stored
            .entries
            .iter()
            .find(|entry| entry.locator == key.locator && entry.route == key.route)
    }

    /// Returns every element that earlier passing runs found with exactly this locator on this
    /// route.
    pub fn all_found(&self, key: &MemoryKey) -> impl Iterator<Item = &FoundElement> {
        let found = self.stored_entry(key).into_iter().flat_map(|entry| &entry.found);
        found.filter(move |found| found.written == key.written)
    }

    /// Returns whether this run has already found an element with the locator.
    pub fn has_seen(&self, key: &MemoryKey) -> bool {
        self.seen.iter().any(|(seen, _)| seen.key == *key)
    }

    /// Returns the stored elements of the key's entry that this run has not found again yet, each
    /// with its index.
    fn unclaimed(&self, key: &MemoryKey) -> impl Iterator<Item = (usize, &FoundElement)> {
        let is_free = move |(at, _): &(usize, &FoundElement)| {
            !self.claimed.iter().any(|(other, taken)| {
                taken == at && other.locator == key.locator && other.route == key.route
            })
        };
        self.stored_entry(key)
            .into_iter()
            .flat_map(|entry| entry.found.iter().enumerate())
            .filter(is_free)
    }

    /// Returns whether the element should be described anew, because the file is being updated and
    /// the element was stored in format 1, the older file format. That format lacks some of the
    /// element's surroundings, such as its dialog.
    fn needs_relearning(&self, found: &FoundElement) -> bool {
        found.remembered.is_from_format_1 && self.is_learning()
    }

    /// Looks for the matched element in memory by its digests alone, which is cheap. Returns `None`
    /// if that is not enough to recognise the element.
    pub fn find_by_digest(&self, matched: &MatchedElement) -> Option<FingerprintSource> {
        let earlier = self.seen.iter().find(|(seen, _)| seen.is_same_as(matched));
        let is_same_element = |(_, found): &(usize, &FoundElement)| {
            found.written == matched.key.written
                && found.digests[0] == matched.digests[0]
                && !self.needs_relearning(found)
        };
        let stored = || {
            self.unclaimed(&matched.key)
                .find(is_same_element)
                .map(|(at, _)| FingerprintSource::Stored(at))
        };
        earlier.map(|(_, at)| FingerprintSource::Earlier(*at)).or_else(stored)
    }

    /// Looks for the matched element among the stored elements by their full descriptions.
    ///
    /// `identifies_this_element` searches the current page with a stored description. It returns
    /// `Some(true)` if it finds the matched element, `Some(false)` if it finds another element, and
    /// `None` if it finds none.
    pub fn find_by_fingerprint(
        &self,
        matched: &MatchedElement,
        identifies_this_element: impl Fn(&RememberedElement) -> Option<bool>,
    ) -> Option<FingerprintSource> {
        // If a description finds no element, the rough digests decide.
        let is_same_element = |(_, found): &(usize, &FoundElement)| {
            !self.needs_relearning(found)
                && identifies_this_element(&found.remembered)
                    .unwrap_or(found.digests[1] == matched.digests[1])
        };
        self.unclaimed(&matched.key)
            .find(is_same_element)
            .map(|(at, _)| FingerprintSource::Stored(at))
    }

    /// Records that a step has succeeded with the matched element. `delay` is how long the element
    /// took to appear. Returns `None`, and keeps the locator's stored elements, if the matched
    /// element has no `source`.
    pub fn note_match(
        &mut self,
        mut matched: MatchedElement,
        delay: Duration,
    ) -> Option<FoundElementId> {
        let key = matched.key.clone();
        let delay = u64::try_from(delay.as_millis()).unwrap_or(u64::MAX);
        let delay_ms =
            DELAY_BUCKETS_MS.into_iter().find(|bucket| delay <= *bucket).unwrap_or(delay);
        let index = match matched.source.take() {
            None => {
                self.keep(&key);
                return None;
            }
            Some(FingerprintSource::Earlier(index)) => index,
            Some(FingerprintSource::New(description)) => {
                let found = FoundElement {
                    written: key.written.clone(),
                    digests: matched.digests.clone(),
                    after: Vec::new(),
                    delay_ms,
                    remembered: *description,
                    effect: None,
                };
                self.add_found(matched, found)
            }
            Some(FingerprintSource::Stored(stored_index)) => {
                self.claimed.push((key.clone(), stored_index));
                let stored = self
                    .stored_entry(&key)
                    .map(|entry| entry.found[stored_index].clone())
                    .unwrap_or_default();
                self.add_found(matched, FoundElement { after: Vec::new(), ..stored })
            }
        };
        let found = &mut self.next.entry(&key.locator, &key.route).found[index];
        // Only a much longer delay replaces the stored one, so that the file rarely changes.
        if delay > 2 * found.delay_ms + 1000 {
            found.delay_ms = delay_ms;
        }
        if !found.after.contains(&self.input_digest) {
            found.after.push(self.input_digest.clone());
        }
        Some(FoundElementId { key, index })
    }

    /// Adds an element that this run has not found before. Returns its index in its entry.
    fn add_found(&mut self, matched: MatchedElement, found: FoundElement) -> usize {
        let entry = self.next.entry(&matched.key.locator, &matched.key.route);
        let index = entry.found.len();
        entry.found.push(found);
        self.seen.push((matched, index));
        index
    }

    /// Returns an element that this run has added to its memory.
    pub fn found_mut(&mut self, element: &FoundElementId) -> &mut FoundElement {
        &mut self.next.entry(&element.key.locator, &element.key.route).found[element.index]
    }

    /// Records the effect of a click on the element: the requests that the click caused. The stored
    /// effect is kept if `is_same_but_for_values` finds the two alike, so that field values which
    /// vary between runs do not change the file.
    pub fn note_effect(&mut self, element: &FoundElementId, effect: ClickEffect) {
        let stored = &mut self.found_mut(element).effect;
        if !stored.as_ref().is_some_and(|stored| stored.is_same_but_for_values(&effect)) {
            *stored = Some(effect.clone());
        }
        self.effects.push((element.clone(), effect));
    }

    /// For an assertion that an element is absent, such as `to_be_hidden`: returns the elements
    /// that its locator, or a leading part of its chain of methods, matched in earlier passing
    /// runs.
    pub fn part_matches(&self, key: &MemoryKey) -> Vec<PartMatch> {
        let all = self.stored_entry(key).into_iter().flat_map(|entry| &entry.part_matches);
        all.filter(|part| part.written == key.written).cloned().collect()
    }

    /// For an assertion that an element is absent: records the elements that its locator, or a
    /// leading part of its chain of methods, have matched. Does nothing if this run has already
    /// recorded some for the locator.
    pub fn note_part_matches(&mut self, key: &MemoryKey, matches: Vec<PartMatch>) {
        let known = &mut self.next.entry(&key.locator, &key.route).part_matches;
        if known.iter().all(|part| part.written != key.written) {
            known.extend(matches);
        }
    }

    /// Keeps the locator's stored elements in the file. This is for a step that used the locator
    /// but whose element must not be stored, such as a step that was healed or that failed.
    pub fn keep(&mut self, key: &MemoryKey) {
        if !self.kept.contains(key) {
            self.kept.push(key.clone());
        }
    }

    /// Records that the locator `replacement` has worked in place of the broken locator.
    pub fn note_heal(&mut self, key: &MemoryKey, replacement: &str) {
        let healed_to = &mut self.next.entry(&key.locator, &key.route).healed_to;
        healed_to.push(pattern_of(replacement));
        sorting::sort(healed_to);
        healed_to.dedup();
    }

    /// Returns what an AI model has decided for steps with this locator, in earlier runs and in
    /// this run.
    pub fn decisions(&self, key: &MemoryKey) -> Vec<Decision> {
        let entries = self.stored.entries.iter().chain(&self.next.entries);
        let entries =
            entries.filter(|entry| entry.locator == key.locator && entry.route == key.route);
        let mut all = Vec::new();
        for decision in entries.flat_map(|entry| &entry.decided) {
            if decision.written == key.written && !all.contains(decision) {
                all.push(decision.clone());
            }
        }
        all
    }

    pub fn note_decision(&mut self, key: &MemoryKey, decision: Decision) {
        let decided = &mut self.next.entry(&key.locator, &key.route).decided;
        if !decided.contains(&decision) {
            decided.push(decision);
        }
    }

    /// Adds an action on the page, or a navigation, to the digest of what the test has done so far.
    /// `step` describes that action or navigation.
    pub fn note_input(&mut self, step: &str) {
        self.input_digest =
            digest(format!("{} {}", self.input_digest, pattern_of(step)).as_bytes());
    }
}
