//! Writes the locators that are suggested to the user in place of a broken one.

pub(super) mod locators;
mod simple_locator;
mod stale_links;
