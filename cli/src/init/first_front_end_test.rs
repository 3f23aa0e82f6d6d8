// Makes a forgotten `.await` or `?` a compile error in helper functions too, not only in tests.
#![deny(unused_must_use)]

use mendwright::prelude::*;

// A panic in the page fails the test too, even though no step looks for one.
#[resilient_test]
async fn the_app_starts(page: Page) -> Result<()> {
    expect(&page.goto("/").response().await?).to_be_ok().await?;
    page.wait_for_settled().await?;
    expect(page.locator("body")).not().to_have_text("").use_inner_text(true).await?;
    Ok(())
}
