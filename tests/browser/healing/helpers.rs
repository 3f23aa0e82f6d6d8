//! x

use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// Shows `html`, with `hit` set to whether the last click was on `[right]`.
pub async fn show(page: &Page, html: &str) -> Result<Site> {
    let watch = "<script>addEventListener('click', event => window.hit = event.composedPath().some(el => el.hasAttribute?.('right')), true)</script>";
    Site::show(page, &format!("{watch}{html}")).await
}

pub async fn click(page: Page, html: &str, selector: &str) -> Result {
    show(&page, html).await?;
    page.locator(selector).click().await
}

pub async fn click_right(page: Page, html: &str, selector: &str) -> Result {
    click(page.clone(), html, selector).await?;
    assert!(page.evaluate::<bool>("hit").await?, "{selector} healed to the wrong element");
    Ok(())
}

pub fn learned(html: &str, selector: &str) -> TestRuns {
    let history = TestRuns::new();
    history.pass(async |page| click(page, html, selector).await);
    history
}
