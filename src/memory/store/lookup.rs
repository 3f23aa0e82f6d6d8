//! Looks up the element to heal a broken locator to, in the test's own memory and in that of the
//! other tests.

use std::sync::Arc;

use super::Memory;
use crate::config::MemoryMode;
use crate::dom::{ClickEffect, RememberedElement};
use crate::memory::format::{FoundElement, MemoryEntry};
use crate::memory::key::{MemoryKey, pattern_of};
use crate::memory::other_files::OtherTests;
use crate::record::Rejection;

/// The result of looking up a locator's element in memory.
pub(crate) enum MemoryLookup {
    /// No earlier run has stored an element for the locator.
    Nothing,
    Found(Box<FoundElement>),
    /// Memory may have the element but cannot be used, for this reason. The element must then not
    /// be guessed from the locator's own text or by an AI model either.
    Refused(String),
}

impl Memory {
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

    /// Returns the locators that a review has written in place of this one in the test's source.
    /// Each is in the form of [`MemoryKey::written`].
    pub fn accepted_replacements(&self, key: &MemoryKey) -> Vec<String> {
        let all = self.stored_entry(key).into_iter().flat_map(|entry| &entry.replaced_by);
        all.filter(|it| it.old == key.written).map(|it| it.new.clone()).collect()
    }

    /// Returns whether a person has rejected this change to the locator in
    /// `cargo mendwright review`.
    pub fn is_rejected(&self, key: &MemoryKey, change: &Rejection) -> bool {
        let change = change.map_texts(pattern_of);
        self.stored_entry(key).is_some_and(|entry| entry.rejected.contains(&change))
            || self.other_tests(key).is_some_and(|others| others.rejected.contains(&change))
    }
}
