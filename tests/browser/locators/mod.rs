//! Tests of which elements a locator matches, and of what can be read through a locator.

mod candidates;
mod combining_and_reading;
mod lists_and_trees;
mod other_windows;
mod roles_and_names;
mod selectors_and_filters;
