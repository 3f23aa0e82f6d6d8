//! Tests of healing, which lets a step go on with the right element when its locator matches
//! nothing. The tests in which a model chooses the element are in `ai`.

mod by_memory;
mod by_spelling;
mod fixes_and_stale_selectors;
mod helpers;
mod memory_files;
mod other_tests;
mod proposals;
mod random_page_changes;
mod reworded_controls;
