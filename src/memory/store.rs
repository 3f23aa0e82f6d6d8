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

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::format::{FoundElement, MemoryEntry, MemoryFile, PartMatch};
use super::key::{pattern_of, without_generated, without_numbers};
use super::other_files::OtherTests;
use super::redaction::redact_entry;
use super::{Decision, MemoryError, MemoryKey};
use crate::config::MemoryMode;
use crate::dom::{ClickEffect, ElementCapture, RememberedElement};
use crate::naming::digest;
use crate::record::Rejection;
use crate::redact::Redactor;
use crate::sorting;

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

/// The result of looking up a locator's element in memory.
pub(crate) enum MemoryLookup {
    /// No earlier run has stored an element for the locator.
    Nothing,
    Found(Box<FoundElement>),
    /// Memory may have the element but cannot be used, for this reason. The element must then not
    /// be guessed from the locator's own text or by an AI model either.
    Refused(String),
}

/// An element that a locator has matched in this run, without any healing.
#[derive(Clone)]
pub(crate) struct MatchedElement {
    pub key: MemoryKey,
    /// An exact and a rough digest of the element. The rough one ignores id, classes and numbers,
    /// except for the numbers in a name that contains a price.
    digests: [String; 2],
    /// A random number that identifies the DOM node.
    serial: f64,
    /// Where the element's full description is. `None` until that has been determined.
    pub source: Option<FingerprintSource>,
}

/// Refers to an element that this run has added to its memory.
#[derive(Clone)]
pub(crate) struct FoundElementId {
    key: MemoryKey,
    /// The element's index in the `found` list of the key's entry.
    index: usize,
}

/// Where to get the full description (the fingerprint) of an element that a locator has matched.
#[derive(Clone)]
pub(crate) enum FingerprintSource {
    /// This run has found the element before. Holds its index among this run's elements for the
    /// key.
    Earlier(usize),
    /// The memory file has the element. Holds its index among the stored elements for the key.
    Stored(usize),
    /// The element is new to memory, and has just been described.
    New(Box<RememberedElement>),
}

impl MatchedElement {
    /// Computes the element's digests. Secrets are masked first, since a secret could be found
    /// from its digest by trying guesses.
    pub fn new(key: MemoryKey, capture: &ElementCapture, redactor: &Redactor) -> Self {
        let ElementCapture { node, row, serial } = capture;
        // The text of an element that is not a control, such as a heading or a total, may change
        // while the element stays the same. So that text is left out of the digests.
        let name = if node.interactive { node.name.as_str() } else { "" };
        let row = if node.interactive { row.clone() } else { row.replace(&node.text, "") };
        let attributes = |names: [&str; 2]| {
            without_numbers(&names.map(|name| node.attribute(name).unwrap_or_default()).join(" "))
        };
        let own = format!("{} {} {}", node.tag, node.role, attributes(["data-testid", "name"]));
        let name = redactor.mask_secrets(name);
        let row = redactor.mask_secrets(&row);
        // Controls that differ in a price are different controls, so a price keeps its digits.
        let is_amount = name.contains(['$', '€', '£', '¥']);
        let bare_name = if is_amount { name.to_string() } else { without_numbers(&name) };
        let texts = [
            without_generated(&format!("{} {name} {row}", attributes(["id", "class"]))),
            format!("{bare_name} {}", without_numbers(&row)),
        ];
        let digests = texts.map(|text| digest(format!("{own} {text}").as_bytes()));
        Self { key, digests, serial: *serial, source: None }
    }

    /// Returns a digest of the element that ignores its id, classes and numbers, except for the
    /// numbers in a name that contains a price.
    pub fn rough_digest(&self) -> &str {
        &self.digests[1]
    }

    /// Returns whether the same locator matched the same element both times: either the exact
    /// digests agree, or it is the same DOM node and the rough digests agree.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same_node = self.serial == other.serial && self.digests[1] == other.digests[1];
        self.key == other.key && (is_same_node || self.digests[0] == other.digests[0])
    }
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

    /// Returns whether a person has rejected this change to the locator in
    /// `cargo mendwright review`.
    pub fn is_rejected(&self, key: &MemoryKey, change: &Rejection) -> bool {
        let change = change.map_texts(pattern_of);
        self.stored_entry(key).is_some_and(|entry| entry.rejected.contains(&change))
            || self.other_tests(key).is_some_and(|others| others.rejected.contains(&change))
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

    /// Looks up the element to heal the locator to: in this test's memory or, if that has nothing
    /// on the locator, in that of the first other test that has. A heal must also agree with the
    /// rest of them, which [`Self::elements_of_other_tests`] lists.
    pub fn look_up(&self, key: &MemoryKey) -> MemoryLookup {
        let Some(others) = self.other_tests(key) else { return self.look_up_own(key) };
        let elements = others.elements(&self.input_digest);
        match (&others.problem, elements.first()) {
            (Some(problem), _) => MemoryLookup::Refused(problem.clone()),
            (None, None) => MemoryLookup::Nothing,
            (None, Some((_, first))) => {
                // A click's requests identify a control only if they are the same in every test.
                let effect = first.effect.clone().filter(|effect| {
                    let has_same_requests = |other: &ClickEffect| {
                        (&other.requests, &other.later_requests, other.is_opaque)
                            == (&effect.requests, &effect.later_requests, effect.is_opaque)
                    };
                    elements.iter().filter_map(|(_, it)| it.effect.as_ref()).all(has_same_requests)
                });
                MemoryLookup::Found(Box::new(FoundElement { effect, ..(*first).clone() }))
            }
        }
    }

    /// If this test's memory has nothing on the locator, returns each distinct description that
    /// other tests have of its element, with the name of a test that has it.
    pub fn elements_of_other_tests(&self, key: &MemoryKey) -> Vec<(String, RememberedElement)> {
        let mut distinct: Vec<(String, RememberedElement)> = Vec::new();
        let Some(others) = self.other_tests(key) else { return distinct };
        for (test, found) in others.elements(&self.input_digest) {
            if distinct.iter().all(|(_, known)| *known != found.remembered) {
                distinct.push((test.to_owned(), found.remembered.clone()));
            }
        }
        distinct
    }

    /// Returns what the other tests remember of the locator, or `None` if memory is off or this
    /// test's own memory decides.
    fn other_tests(&self, key: &MemoryKey) -> Option<Arc<OtherTests>> {
        if self.mode == MemoryMode::Off || !matches!(self.look_up_own(key), MemoryLookup::Nothing) {
            return None;
        }
        let searched = &mut *self.searched.borrow_mut();
        if searched.iter().all(|(known, _)| known != key) {
            searched.push((key.clone(), Arc::new(OtherTests::search(&self.path, key))));
        }
        searched.iter().find(|(known, _)| known == key).map(|(_, others)| Arc::clone(others))
    }

    /// Looks up the element that the locator found in earlier runs of this test. If it found
    /// several, picks the one that it found after the same actions and navigations as this run has
    /// made so far. Returns `Refused` if that does not single out one element, if the locator has
    /// found elements only on another route, or if the file could not be read.
    pub fn look_up_own(&self, key: &MemoryKey) -> MemoryLookup {
        if let Some(problem) = &self.problem {
            return MemoryLookup::Refused(problem.clone());
        }
        let has_found_element = |entry: &&MemoryEntry| {
            entry.locator == key.locator
                && entry.found.iter().any(|found| found.written == key.written)
        };
        let Some(entry) = self.stored_entry(key).filter(has_found_element) else {
            return self.stored.entries.iter().find(has_found_element).map_or(
                MemoryLookup::Nothing,
                |elsewhere| {
                    MemoryLookup::Refused(format!(
                        "it is remembered on {}, and the page is on {}",
                        elsewhere.route, key.route
                    ))
                },
            );
        };
        let mut found: Vec<_> =
            entry.found.iter().filter(|found| found.written == key.written).collect();
        let count = found.len();
        found.retain(|found| count == 1 || found.after.contains(&self.input_digest));
        match found[..] {
            [only] => MemoryLookup::Found(Box::new(only.clone())),
            _ => MemoryLookup::Refused(format!(
                "it has found {count} different elements in this test, and the steps before this one \
                 have changed, so it is unclear which is meant"
            )),
        }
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

    /// Marks the effects (the requests that a click caused) that cannot identify their control as
    /// not comparable. An effect identifies a control only if every click on the control has that
    /// effect, and no control of another name has it. For example, a page that reports each click
    /// to a server may give all buttons the same effect.
    fn drop_effects_that_identify_nothing(&mut self) {
        let effects = std::mem::take(&mut self.effects);
        let names: Vec<String> = effects
            .iter()
            .map(|(clicked, _)| self.found_mut(clicked).remembered.element.name.clone())
            .collect();
        for (one, (element, effect)) in effects.iter().enumerate() {
            let contradicts = |(other, (other_element, other_effect)): (
                usize,
                &(FoundElementId, ClickEffect),
            )| {
                let is_same_element =
                    other_element.key == element.key && other_element.index == element.index;
                let is_same_effect = other_effect.requests == effect.requests;
                if is_same_element {
                    !is_same_effect
                } else {
                    is_same_effect && names[other] != names[one]
                }
            };
            if effects.iter().enumerate().any(contradicts) {
                self.found_mut(element).effect = Some(ClickEffect::opaque());
            }
        }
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

    /// Writes what this run has learned, if the file is being updated and its content would change.
    /// Call this only when the test has passed.
    pub fn save(&mut self, redactor: &Redactor) -> Result<(), MemoryError> {
        if !self.is_learning() {
            return Ok(());
        }
        self.drop_effects_that_identify_nothing();
        let mut next = std::mem::take(&mut self.next);
        for entry in &mut next.entries {
            drop_needless_input_digests(entry);
        }
        let is_in_use = |locator: &String, route: &String| {
            next.entries.iter().any(|entry| entry.locator == *locator && entry.route == *route)
        };
        let is_worth_keeping = |stored: &MemoryEntry| {
            !stored.rejected.is_empty()
                || stored.replaced_by.iter().any(|new| is_in_use(new, &stored.route))
        };
        let are_worth_keeping = Vec::from_iter(self.stored.entries.iter().map(is_worth_keeping));
        for (stored, is_worth_keeping) in self.stored.entries.iter().zip(are_worth_keeping) {
            self.merge_stored_entry(stored, is_worth_keeping, &mut next);
        }
        next.entries.retain(|entry| !entry.is_empty());
        for entry in &mut next.entries {
            redact_entry(entry, &|text| redactor.for_storage(text).into());
        }
        if next == self.stored { Ok(()) } else { next.write(&self.path) }
    }

    /// Copies into `next` the parts of a stored entry that must survive this run: the decisions of
    /// a review, and the elements of locators that were passed to `keep`.
    ///
    /// An entry that this run has not used is dropped, unless its locator was passed to `keep` or
    /// it `is_worth_keeping`. That is so if it has a fix that a person has rejected, since the run
    /// may only have skipped the branch of the test that uses the locator. It is also so while the
    /// test uses the locator that a review has put in its place, since other tests may still have
    /// the old one.
    fn merge_stored_entry(
        &self,
        stored: &MemoryEntry,
        is_worth_keeping: bool,
        next: &mut MemoryFile,
    ) {
        let kept: Vec<_> = self.kept.iter().filter(|key| key.locator == stored.locator).collect();
        let is_used = next
            .entries
            .iter()
            .any(|entry| entry.locator == stored.locator && entry.route == stored.route);
        if kept.is_empty() && !is_used && !is_worth_keeping {
            return;
        }
        let entry = next.entry(&stored.locator, &stored.route);
        entry.rejected.clone_from(&stored.rejected);
        entry.replaced_by.clone_from(&stored.replaced_by);
        let key = MemoryKey {
            locator: stored.locator.clone(),
            route: stored.route.clone(),
            written: String::new(),
        };
        let is_kept = |found: &&FoundElement| {
            kept.iter().any(|key| key.written == found.written) || (!is_used && kept.is_empty())
        };
        entry.found.extend(self.unclaimed(&key).map(|(_, found)| found).filter(is_kept).cloned());
        // Elements keep their stored order, since the order of their use may differ between runs.
        let stored_position = |found: &FoundElement| {
            stored
                .found
                .iter()
                .position(|old| old.digests == found.digests && old.written == found.written)
        };
        sorting::sort_by_key(&mut entry.found, |found| {
            stored_position(found).unwrap_or(usize::MAX)
        });
    }
}

/// Clears `after`, the digests of the test's earlier actions, for each element that is the only one
/// that its locator has found. `after` is needed only to choose among several elements, and would
/// change with every edit of the test.
fn drop_needless_input_digests(entry: &mut MemoryEntry) {
    let locators: Vec<String> = entry.found.iter().map(|found| found.written.clone()).collect();
    for found in &mut entry.found {
        if locators.iter().filter(|locator| **locator == found.written).count() == 1 {
            found.after.clear();
        }
    }
}
