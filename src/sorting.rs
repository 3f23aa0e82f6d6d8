//! Stable sorts that are cheap to compile.
//!
//! The standard library's sort is compiled again for every place that calls it, which adds about
//! 1,500 lines of LLVM code each time, and so makes the build slower for every user of Mendwright.
//! These functions sort a list of indexes instead, so the sort itself is compiled only once.

use std::cmp::Ordering;

pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, T::cmp);
}

/// `key` is called once for each item.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let mut keys = Vec::with_capacity(items.len());
    for item in items.iter() {
        keys.push(key(item));
    }
    for (a, b) in swaps_that_sort(keys.len(), &|a, b| keys[a].cmp(&keys[b])) {
        items.swap(a, b);
    }
}

pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    for (a, b) in swaps_that_sort(items.len(), &|a, b| compare(&items[a], &items[b])) {
        items.swap(a, b);
    }
}

/// Returns the pairs of indexes to swap, in order, so that a list of this length becomes sorted.
fn swaps_that_sort(
    length: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Vec<(usize, usize)> {
    // `source[place]` is the index of the item that belongs at `place`.
    let mut source: Vec<usize> = (0..length).collect();
    source.sort_by(|a, b| compare(*a, *b));
    let mut swaps = Vec::new();
    for start in 0..length {
        // Each swap puts the right item at `place`. The item that was first at `start` moves to
        // where the right item came from. The loop ends when that moving item is where it belongs.
        let mut place = start;
        while source[place] != start {
            let from = std::mem::replace(&mut source[place], place);
            swaps.push((place, from));
            place = from;
        }
        source[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let items: Vec<(u8, usize)> = (0..length).map(|at| (random.u8(..20), at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|(key, _)| *key);
            let mut by_key = items.clone();
            super::sort_by_key(&mut by_key, |(key, _)| *key);
            let mut by_comparison = items;
            super::sort_by(&mut by_comparison, |a, b| a.0.cmp(&b.0));
            assert_eq!((by_key, by_comparison), (expected.clone(), expected));
        }
    }
}
