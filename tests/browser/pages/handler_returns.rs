//! Tests of what a handler or a listener may return. Most of the proof is that this file compiles
//! with no type annotations.

use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{fetch_text, show};

#[resilient_test]
async fn a_handler_returns_a_step_or_a_future(page: Page) -> Result {
    Site::show(&page, "<dialog open>Offer</dialog><button>Buy</button>").await?;
    page.route("**/step", |route| route.fulfill().body("step")).await?;
    page.route("**/block", |route| async move {
        let count: u8 = "3".parse()?;
        route.fulfill().body(count.to_string()).await?;
        Ok(())
    })
    .await?;
    page.route("**/closure", async |route| route.abort().await).await?;
    page.route("**/held", async |route| {
        let _held = route;
        std::future::pending().await
    })
    .await?;
    page.route("**/never", |_| async { panic!("not expected") }).await?;
    page.route("**/never", |_| panic!("not expected")).await?;
    page.on_dialog(|_| panic!("not expected"));
    page.on_page_error(|_| panic!("not expected"));
    page.on_request(|_| {});
    page.on_request(|_| Ok(()));
    page.on_request(async |_| {});
    page.on_response(async |response| {
        response.status().to_string().parse::<u16>()?;
        Ok(())
    });
    for (path, text) in [("/step", "step"), ("/block", "3"), ("/closure", "failed")] {
        assert_eq!(fetch_text(&page, path).await?, text);
    }

    // The value of a step is dropped. The type of a script's value is taken to be `()`.
    page.add_locator_handler(page.locator("#none"), |overlay| overlay.text_content()).await?;
    page.add_locator_handler(page.locator("#none"), |overlay| overlay.screenshot()).await?;
    page.add_locator_handler(page.locator("dialog"), |overlay| {
        overlay.evaluate("it => it.remove()")
    })
    .await?;
    page.locator("button").click().await?;
    expect(page.locator("dialog")).to_have_count(0).await
}

#[test]
fn a_handler_that_only_panics_fails_the_test() {
    TestRuns::new().assert_fails("panicked: no dialog is expected", async |page| {
        page.on_dialog(|_| panic!("no dialog is expected"));
        show(&page, "<button onclick=alert()>a</button>").await?;
        page.locator("button").click().await
    });
}

#[test]
fn the_end_of_a_test_waits_for_the_assertion_of_a_handler() {
    TestRuns::new().assert_fails("the dialog's handler at", async |page| {
        let thanks = page.get_by_text("Thanks");
        page.on_dialog(async move |dialog| {
            dialog.accept().await?;
            // This is longer than the end of a test waits for other work of a handler.
            expect(thanks).to_be_visible().timeout(Duration::from_millis(2300)).await
        });
        page.evaluate("alert()").await
    });
}
