//! Tests that methods and selectors with Playwright's names behave as they do in Playwright. A test
//! that says "unlike Playwright" covers a difference that `docs/from-playwright.md` lists.

mod aria_snapshots;
mod assertions;
mod basics;
mod input;
mod network;
mod roles;
mod selectors;

use mendwright::prelude::*;

/// Asserts that each locator matches the elements with the given space-separated ids, in order.
async fn assert_ids(cases: impl IntoIterator<Item = (Locator, &str)>) -> Result {
    for (locator, expected) in cases {
        assert_eq!(crate::support::ids(locator.clone()).await?, expected, "{locator}");
    }
    Ok(())
}

async fn assert_ids_of_selectors(page: &Page, cases: &[(&str, &str)]) -> Result {
    assert_ids(cases.iter().map(|(selector, ids)| (page.locator(selector), *ids))).await
}
