//! What the tests share.

pub mod parallel;
pub mod site;
mod streaming_endpoints;
pub mod test_runs;

use std::fmt::Debug;

use mendwright::prelude::*;
use mendwright::{Error, ErrorKind};

/// For a step that is meant to run out of time.
pub const BRIEF: Duration = Duration::from_millis(300);

/// Shows `html` once it has settled, so that a brief step that follows sees all of it.
pub async fn show(page: &Page, html: &str) -> Result {
    page.set_content(format!("<!doctype html>{html}")).await?;
    page.wait_for_settled().await
}

/// The error of a step that must fail with `kind`, and say `words`.
#[track_caller]
pub fn refusal<T: Debug>(outcome: Result<T>, kind: ErrorKind, words: &str) -> Error {
    let error = outcome.expect_err("the step should have failed");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "no {words:?} in:\n{error}");
    error
}

/// The ids of all that a locator matches, with spaces between.
pub async fn ids(locator: Locator) -> Result<String> {
    let mut ids = Vec::new();
    for index in 0..locator.count().await? {
        ids.push(locator.nth(index).evaluate::<String>("el => el.id").await?);
    }
    Ok(ids.join(" "))
}

/// What `fetch` gives the page for `url`: its text, or `failed`.
pub async fn fetched(page: &Page, url: &str) -> Result<String> {
    page.evaluate("url => fetch(url).then(it => it.text(), () => 'failed')").arg(url).await
}

/// What the page has pushed to its `log`, with spaces between, and empties that.
pub async fn logged(page: &Page) -> Result<String> {
    page.evaluate("log.splice(0).join(' ')").await
}
