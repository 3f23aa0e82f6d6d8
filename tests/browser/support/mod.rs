//! Helpers that the browser tests share.

pub mod engines;
pub mod parallel;
pub mod site;
mod streaming_endpoints;
pub mod test_runs;

use std::fmt::Debug;

use mendwright::prelude::*;
use mendwright::{Error, ErrorKind};

/// A short timeout, for a step that is meant to time out.
pub const BRIEF: Duration = Duration::from_millis(300);

/// Sets the page's content to `html` and waits until the page has no pending work, so that a
/// following step with a short timeout sees the finished page.
pub async fn show(page: &Page, html: &str) -> Result {
    page.set_content(format!("<!doctype html>{html}")).await?;
    page.wait_for_settled().await
}

/// Asserts that a step failed with an error of this `kind` whose message contains `words`, and
/// returns the error.
#[track_caller]
pub fn assert_error<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) -> Error {
    let error = outcome.expect_err("the step should have failed");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "no {words:?} in:\n{error}");
    error
}

/// Returns the ids of all elements that the locator matches, separated by spaces.
pub async fn ids(locator: Locator) -> Result<String> {
    let mut ids = Vec::new();
    for index in 0..locator.count().await? {
        ids.push(locator.nth(index).evaluate::<String>("el => el.id").await?);
    }
    Ok(ids.join(" "))
}

/// Fetches `url` from the page. Returns the response's text, or `failed` if the request failed.
pub async fn fetch_text(page: &Page, url: &str) -> Result<String> {
    page.evaluate("url => fetch(url).then(it => it.text(), () => 'failed')").arg(url).await
}

/// Empties the page's global `log` array, and returns its entries separated by spaces.
pub async fn take_log(page: &Page) -> Result<String> {
    page.evaluate("log.splice(0).join(' ')").await
}
