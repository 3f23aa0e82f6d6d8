//! Merges what a passing run has learned with what must be kept of the stored file, and writes the
//! result.

use super::{FoundElementId, Memory};
use crate::dom::ClickEffect;
use crate::memory::format::{FoundElement, MemoryEntry, MemoryFile};
use crate::memory::redaction::redact_entry;
use crate::memory::{MemoryError, MemoryKey, pattern_of};
use crate::redact::Redactor;
use crate::sorting;

impl Memory {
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
                || stored
                    .replaced_by
                    .iter()
                    .any(|it| is_in_use(&pattern_of(&it.new), &stored.route))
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
