//! A list of what has happened in a context, which drops its oldest entries when it is full.
//!
//! The list remembers that it has dropped entries. A test that looks for something in a list and
//! finds nothing must not conclude that it never happened.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use crate::driver::{Attempt, Obstacle};

const ENTRIES_KEPT: usize = 10_000;

/// The most bytes of text that one list keeps. The newest entry is kept whatever its size.
const BYTES_KEPT: usize = 32 << 20;

struct Entry<T> {
    /// `None` for what a shared worker or a service worker has done.
    page_id: Option<String>,
    value: Arc<T>,
    bytes: usize,
}

/// A `page_id` of `None` in the methods that read or clear the list stands for the whole context.
pub(crate) struct BoundedList<T> {
    entries: VecDeque<Entry<T>>,
    bytes: usize,
    /// The pages of which entries have been dropped.
    incomplete_pages: HashSet<Option<String>>,
}

impl<T> Default for BoundedList<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), bytes: 0, incomplete_pages: HashSet::new() }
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
            self.incomplete_pages.insert(oldest.page_id);
        }
        let page_id = page_id.map(str::to_owned);
        self.entries.push_back(Entry { page_id, value: Arc::clone(value), bytes });
    }

    /// Returns the entries that are still kept, oldest first.
    pub fn kept(&self, page_id: Option<&str>) -> impl DoubleEndedIterator<Item = &Arc<T>> {
        let in_scope = self.entries.iter().filter(move |it| is_in_scope(&it.page_id, page_id));
        in_scope.map(|entry| &entry.value)
    }

    /// Like `kept`, but fails if entries have been dropped. `advice` says what to do about that.
    pub fn whole(&self, page_id: Option<&str>, advice: &str) -> Attempt<Vec<Arc<T>>> {
        if self.incomplete_pages.iter().any(|owner| is_in_scope(owner, page_id)) {
            return Err(Obstacle::mistake(format!(
                "the oldest entries are gone, since a list keeps at most {ENTRIES_KEPT} entries \
                 and {} MiB; {advice}",
                BYTES_KEPT >> 20
            )));
        }
        Ok(self.kept(page_id).cloned().collect())
    }

    pub fn clear(&mut self, page_id: Option<&str>) {
        self.incomplete_pages.retain(|owner| !is_in_scope(owner, page_id));
        self.remove(&|entry| is_in_scope(&entry.page_id, page_id));
    }

    pub(in crate::driver) fn remove_values(&mut self, is_meant: &dyn Fn(&T) -> bool) {
        self.remove(&|entry| is_meant(&entry.value));
    }

    fn remove(&mut self, is_meant: &dyn Fn(&Entry<T>) -> bool) {
        self.entries.retain(|entry| !is_meant(entry));
        self.bytes = self.entries.iter().map(|entry| entry.bytes).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_has_dropped_entries_is_not_whole_until_it_is_cleared() {
        let mut list = BoundedList::default();
        list.add(Some("first"), &Arc::new(0), 0);
        for number in 1..=ENTRIES_KEPT {
            list.add(Some("second"), &Arc::new(number), 0);
        }
        assert!(list.whole(Some("first"), "").is_err() && list.whole(None, "").is_err());
        assert_eq!(list.whole(Some("second"), "").unwrap().len(), ENTRIES_KEPT);
        list.clear(Some("first"));
        assert_eq!(list.whole(None, "").unwrap().len(), ENTRIES_KEPT);
    }

    #[test]
    fn large_entries_push_older_ones_out() {
        let mut list = BoundedList::default();
        list.add(None, &Arc::new("old"), 1);
        list.add(None, &Arc::new("huge"), BYTES_KEPT * 2);
        assert_eq!(Vec::from_iter(list.kept(None).map(|value| **value)), ["huge"]);
    }
}
