//! Tests that an option of a step, such as `.timeout()` or `.settle()`, either takes effect or is
//! an error. To settle is to wait for the page's pending requests, timers and other work.

use mendwright::ErrorKind::{Assertion, Timeout, Usage};
use mendwright::prelude::*;
use mendwright::{Context, MouseButton};

use crate::support::{BRIEF, assert_error, show};

#[resilient_test]
async fn a_positive_assertion_settles_if_it_is_told_to(page: Page) -> Result {
    let html = "<button onclick=\"innerText = 'Saved'; setTimeout(() => innerText = 'Lost', 900)\">Go</button>";
    show(&page, html).await?;
    page.locator("button").click().await?;
    let saved = expect(page.locator("button")).to_have_text("Saved").settle(true);
    assert_error(saved.timeout(Duration::from_secs(2)).await, Assertion, "\"Lost\"");
    Ok(())
}

#[resilient_test]
async fn every_step_keeps_to_its_timeout(page: Page, context: Context) -> Result {
    assert_error(
        context.new_page().timeout(Duration::from_nanos(1)).await,
        Timeout,
        "new_page failed after",
    );
    let long = page.wait_for_timeout(Duration::from_secs(50));
    assert_error(long.timeout(BRIEF).await, Timeout, "failed after 300ms");
    context.new_page().timeout(Duration::MAX).await.map(drop)
}

#[resilient_test]
async fn an_option_that_a_step_would_ignore_is_an_error(page: Page, context: Context) -> Result {
    show(&page, "<p>Here</p>").await?;
    let (text, other) = (page.locator("p"), context.new_page().await?);
    let pause = || page.wait_for_timeout(Duration::ZERO);
    for (step, words) in [
        (pause().settle(true), "takes no .settle(true)"),
        (pause().button(MouseButton::Right), "takes no .button"),
        (pause().ai(true), "takes no .ai(true)"),
        (page.pause().times(1), "takes no .times"),
        (page.reload().heal(true), "takes no .heal(true), since it has no locator"),
        (expect(&text).to_have_count(1).heal(true), "never heals"),
        (expect(&text).to_be_hidden().heal(true), "never heals"),
        (context.clear_cookies().ai(true), "takes no .ai(true)"),
        (text.drag_to(&text).target_position(f64::NAN, 0), "not a number"),
    ] {
        assert_error(step.await, Usage, words);
    }
    assert_error(page.expect_poll(async || Ok(())).to_pass().ai(true).await, Usage, "never asks");
    assert_error(page.screenshot().mask(other.locator("p")).await, Usage, "on another page");
    assert_error(
        assert_page_snapshot!(page).redact(other.locator("p"), "x").await,
        Usage,
        "on another page",
    );
    // Turning off something that the step never does is allowed.
    pause().settle(false).heal(false).ai(false).await
}
