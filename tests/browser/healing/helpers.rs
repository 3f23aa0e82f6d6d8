//! Helpers for the tests that heal from memory, the file in which a passing run stores what each
//! locator found. In their pages, the attribute `right` marks the element that a healed step must
//! use.

use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// Serves and opens `html`, with a script that sets `window.hit` to whether the last click was on
/// the element that is marked `right`.
pub async fn show(page: &Page, html: &str) -> Result<Site> {
    let watch = "<script>addEventListener('click', event => window.hit = event.composedPath().some(el => el.hasAttribute?.('right')), true)</script>";
    Site::show(page, &format!("{watch}{html}")).await
}

pub async fn click(page: Page, html: &str, selector: &str) -> Result {
    show(&page, html).await?;
    page.locator(selector).click().await
}

/// Clicks `selector` in `html`, and asserts that the element that is marked `right` got the click.
pub async fn click_marked(page: Page, html: &str, selector: &str) -> Result {
    click(page.clone(), html, selector).await?;
    assert!(page.evaluate::<bool>("hit").await?, "{selector} healed to the wrong element");
    Ok(())
}

/// Runs a test that clicks `selector` in `html`, so that later runs remember that element.
pub fn after_passing_run(html: &str, selector: &str) -> TestRuns {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| click(page, html, selector).await);
    runs
}
