//! A list of what has happened in a context, which drops its oldest entries when it is full.
//!
//! The list remembers that it has dropped entries. A test that looks for something in a list and
//! finds nothing must not conclude that it never happened.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::driver::{Attempt, Obstacle};

const ENTRIES_KEPT: usize = 10_000;

/// The most bytes of text that one list keeps. The newest entry is kept whatever its size.
const BYTES_KEPT: usize = 32 << 20;

struct Entry<T> {
    /// Entries are numbered from 1.
    number: u64,
    /// `None` for what a shared worker or a service worker has done.
    page_id: Option<String>,
    value: Arc<T>,
    bytes: usize,
}

/// A `page_id` of `None` in the methods that read or clear the list stands for the whole context.
pub(crate) struct BoundedList<T> {
    entries: VecDeque<Entry<T>>,
    bytes: usize,
    last_number: u64,
    /// For each page, the number of its newest entry that has been dropped.
    last_dropped: HashMap<Option<String>, u64>,
    /// For each page and for the context, the number of the newest entry when it was last cleared.
    /// Clearing removes nothing, since the context's list and the failure's report still need the
    /// entries that one page has cleared.
    last_cleared: HashMap<Option<String>, u64>,
}

impl<T> Default for BoundedList<T> {
    fn default() -> Self {
        Self {
            entries: VecDeque::new(),
            bytes: 0,
            last_number: 0,
            last_dropped: HashMap::new(),
            last_cleared: HashMap::new(),
        }
    }
}

fn is_in_scope(owner: &Option<String>, page_id: Option<&str>) -> bool {
    page_id.is_none() || owner.as_deref() == page_id
}

impl<T> BoundedList<T> {
    pub(in crate::driver) fn add(&mut self, page_id: Option<&str>, value: &Arc<T>, bytes: usize) {
        self.bytes += bytes;
        while (self.entries.len() >= ENTRIES_KEPT || self.bytes > BYTES_KEPT)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.bytes;
            self.last_dropped.insert(oldest.page_id, oldest.number);
        }
        let page_id = page_id.map(str::to_owned);
        self.last_number += 1;
        self.entries.push_back(Entry {
            number: self.last_number,
            page_id,
            value: Arc::clone(value),
            bytes,
        });
    }

    /// Returns the entries that are still kept, oldest first, including those that were cleared.
    pub fn kept(&self, page_id: Option<&str>) -> impl DoubleEndedIterator<Item = &Arc<T>> {
        let in_scope = self.entries.iter().filter(move |it| is_in_scope(&it.page_id, page_id));
        in_scope.map(|entry| &entry.value)
    }

    /// Like `kept`, but only the entries since the list was last cleared.
    pub fn since_clearing(&self, page_id: Option<&str>) -> Vec<Arc<T>> {
        let cleared = self.cleared_up_to(page_id);
        let new = self
            .entries
            .iter()
            .filter(|it| it.number > cleared && is_in_scope(&it.page_id, page_id));
        new.map(|entry| Arc::clone(&entry.value)).collect()
    }

    /// Clearing the context's list clears those of its pages too.
    fn cleared_up_to(&self, page_id: Option<&str>) -> u64 {
        let scopes = [None, page_id.map(str::to_owned)];
        scopes.iter().filter_map(|scope| self.last_cleared.get(scope).copied()).max().unwrap_or(0)
    }

    /// Like `since_clearing`, but fails if entries have been dropped. `advice` says what to do
    /// about that.
    pub fn all_if_complete(&self, page_id: Option<&str>, advice: &str) -> Attempt<Vec<Arc<T>>> {
        let cleared = self.cleared_up_to(page_id);
        if self
            .last_dropped
            .iter()
            .any(|(owner, last)| *last > cleared && is_in_scope(owner, page_id))
        {
            return Err(Obstacle::mistake(format!(
                "the oldest entries are gone, since a list keeps at most {ENTRIES_KEPT} entries \
                 and {} MiB; {advice}",
                BYTES_KEPT >> 20
            )));
        }
        Ok(self.since_clearing(page_id))
    }

    pub fn clear(&mut self, page_id: Option<&str>) {
        self.last_cleared.insert(page_id.map(str::to_owned), self.last_number);
    }

    pub(in crate::driver) fn remove_values(&mut self, is_meant: &dyn Fn(&T) -> bool) {
        self.entries.retain(|entry| !is_meant(&entry.value));
        self.bytes = self.entries.iter().map(|entry| entry.bytes).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_has_dropped_entries_is_incomplete_until_it_is_cleared() {
        let mut list = BoundedList::default();
        list.add(Some("first"), &Arc::new(0), 0);
        for number in 1..=ENTRIES_KEPT {
            list.add(Some("second"), &Arc::new(number), 0);
        }
        assert!(
            list.all_if_complete(Some("first"), "").is_err()
                && list.all_if_complete(None, "").is_err()
        );
        assert_eq!(list.all_if_complete(Some("second"), "").unwrap().len(), ENTRIES_KEPT);
        list.clear(Some("first"));
        assert!(
            list.all_if_complete(Some("first"), "").is_ok()
                && list.all_if_complete(None, "").is_err()
        );
        list.clear(None);
        assert_eq!(list.all_if_complete(None, "").unwrap().len(), 0);
    }

    #[test]
    fn clearing_a_page_leaves_its_entries_to_the_context() {
        let mut list = BoundedList::default();
        list.add(Some("page"), &Arc::new("old"), 0);
        list.clear(Some("page"));
        list.add(Some("page"), &Arc::new("new"), 0);
        assert_eq!(list.since_clearing(Some("page")), [Arc::new("new")]);
        assert_eq!(list.since_clearing(None).len(), 2);
        list.clear(None);
        assert_eq!((list.since_clearing(Some("page")).len(), list.kept(None).count()), (0, 2));
    }

    #[test]
    fn large_entries_push_older_ones_out() {
        let mut list = BoundedList::default();
        list.add(None, &Arc::new("old"), 1);
        list.add(None, &Arc::new("huge"), BYTES_KEPT * 2);
        assert_eq!(Vec::from_iter(list.kept(None).map(|value| **value)), ["huge"]);
    }
}
