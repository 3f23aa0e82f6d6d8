//! What Playwright's names mean. A test that says "unlike Playwright" pins a difference that
//! `docs/from-playwright.md` lists.

mod aria_snapshots;
mod assertions;
mod basics;
mod input;
mod network;
mod roles;
mod selectors;

use mendwright::prelude::*;

/// Asserts the ids of all that each locator matches, in order and with spaces between.
async fn assert_ids(cases: impl IntoIterator<Item = (Locator, &str)>) -> Result {
    for (locator, expected) in cases {
        assert_eq!(crate::support::ids(locator.clone()).await?, expected, "{locator}");
    }
    Ok(())
}

async fn assert_ids_of_selectors(page: &Page, cases: &[(&str, &str)]) -> Result {
    assert_ids(cases.iter().map(|(selector, ids)| (page.locator(selector), *ids))).await
}
