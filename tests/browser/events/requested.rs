//! Tests of `to_have_requested`, and of its negative, which is a check of absence.

use mendwright::ErrorKind::{Assertion, Timeout, Usage};
use mendwright::prelude::*;

use crate::support::engines::{by_engine, is_firefox};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text};

#[resilient_test]
async fn requests_are_counted_by_url_method_and_condition(page: Page) -> Result {
    let html =
        "<button onclick=\"setTimeout(fetch, 100, '/api/echo', { method: 'POST', body: 'Tea' })\">
        Order</button>";
    let site = Site::show(&page, html).await?;
    let ordered = || expect(&page).to_have_requested("**/api/echo").timeout(BRIEF);
    expect(&page).not().to_have_requested("**/api/echo").await?;
    page.locator("button").click().await?;
    expect(&page).to_have_requested("**/api/echo").method("post").times(1).await?;
    let with_body = expect(&page).to_have_requested("**/api/echo");
    with_body.matching(|request| request.post_data() == Some("Tea")).await?;
    assert_error(ordered().method("PUT").await, Assertion, "POST http");
    page.locator("button").click().await?;
    expect(&page).to_have_requested("**/api/echo").times(2).await?;
    assert_error(ordered().times(1).await, Assertion, "exactly 1 request");

    // Neither another page's requests nor the test's own are this page's.
    page.clear_requests().await?;
    page.context().new_page().await?.goto(site.url("/api/echo")).await?;
    page.request().get(site.url("/api/echo")).await?;
    expect(&page).not().to_have_requested("**/api/echo").await?;
    // The context still has the two requests that the page has cleared from its own list.
    expect(&page.context()).to_have_requested("**/api/echo").times(3).await?;

    // None of these could ever fail.
    let never = |url| expect(&page).not().to_have_requested(url);
    for (assertion, words) in [
        (never("**/a").times(2), "do not go together"),
        (never("**/a#part"), "no `#` part"),
        (never("ws://**"), "a WebSocket is no request"),
        (never("**/a").method("GET POST"), "is not a method"),
        (never("*.png"), "did you mean \"**/*.png\"?"),
        (never("*/api/**"), "did you mean \"**/api/**\"?"),
        (never("*.ads.test/**"), "did you mean \"**/*.ads.test/**\"?"),
        (never("ads.test/**"), "write \"**/ads.test/**\""),
        (never("ads.test"), "write \"**/ads.test/**\""),
        (never("//ads.test/**"), "write \"*://ads.test/**\""),
        (expect(&page).to_have_requested("https://ads.test").times(0), "only the path `/`"),
        (never("https://ads.test"), "write \"https://ads.test/**\""),
        (never("relative"), "no base URL is set"),
    ] {
        assert_error(assertion.await, Usage, words);
    }
    fetch_text(&page, "/café au lait").await?;
    assert_error(never("**/café au lait").timeout(BRIEF).await, Assertion, "caf%C3%A9");
    Ok(())
}

/// An assertion is run again if a request that was open when it passed has since failed.
#[resilient_test]
async fn clearing_the_list_does_not_undo_an_earlier_assertion(page: Page) -> Result {
    let html = "<button onclick=\"fetch('/api/delay?ms=300&code=500')\">Save</button>";
    Site::show(&page, html).await?;
    page.locator("button").click().await?;
    expect(&page).to_have_requested("**/api/delay*").await?;
    page.clear_requests().await
}

#[resilient_test]
async fn the_negative_waits_for_all_that_could_send_the_request(page: Page) -> Result {
    let site = Site::new(&[("/worker.js", "fetch('/track')")]).await;
    site.put("/frame", "<img src=/track>");
    let frame = format!("<iframe src={}>", site.foreign_url("/frame"));
    for send in [
        "setTimeout(() => navigator.sendBeacon('/track?id=1'), 150)",
        "fetch('/api/delay?ms=150').then(() => new Image().src = '/track')",
        "fetch('/api/redirect?to=/track')",
        "new Worker('/worker.js?slow=100')",
        &format!("document.body.innerHTML = '{frame}'"),
    ] {
        site.put("/", &format!("<button onclick=\"{send}\">Send</button>"));
        page.goto(site.url("/")).await?;
        page.clear_requests().await?;
        page.locator("button").click().await?;
        let absent = expect(&page).not().to_have_requested("**/track").timeout(BRIEF);
        assert!(matches!(absent.await.expect_err(send).kind(), Assertion | Timeout), "{send}");
        expect(&page).to_have_requested("**/track*").await?;
    }
    Ok(())
}

#[test]
fn the_negative_does_not_pass_while_work_is_pending() {
    TestRuns::new().assert_fails("/api/hang", async |page| {
        let html = "<button onclick=\"fetch('/api/hang').then(() => fetch('/track'))\">Go</button>";
        Site::show(&page, html).await?;
        page.locator("button").click().timeout(BRIEF * 10).await?;
        expect(&page).not().to_have_requested("**/track").await
    });
}

#[resilient_test]
async fn the_negative_does_not_pass_after_the_page_has_left_its_site(page: Page) -> Result {
    let html = "<script>onpagehide = () => navigator.sendBeacon('/track')</script>";
    let site = Site::show(&page, html).await?;
    site.put("/other", "<p>Elsewhere</p>");
    page.goto(site.foreign_url("/other")).await?;
    let absent = || expect(&page).not().to_have_requested("**/track");
    assert_error(absent().await, Usage, "for another site");
    page.clear_requests().await?;
    absent().await
}

#[resilient_test]
async fn the_negative_does_not_pass_after_a_popup_has_closed(page: Page) -> Result {
    let site = Site::show(&page, "<button onclick=\"window.open('/popup')\">Open</button>").await?;
    let sends_beacon = "<script>onpagehide = () => navigator.sendBeacon('/track')</script>";
    site.put("/popup", &format!("{sends_beacon}<button onclick=window.close()>Close</button>"));
    page.locator("button").click().await?;
    page.wait_for_popup().await?.locator("button").click().await?;
    let context = page.context();
    let absent = || expect(&context).not().to_have_requested("**/track");
    assert_error(absent().await, Usage, "a page has closed");
    expect(&page).not().to_have_requested("**/track").await?;
    context.clear_requests().await?;
    absent().await
}

#[resilient_test]
async fn the_negative_does_not_overlook_what_a_removed_frame_sends(page: Page) -> Result {
    let site = Site::new(&[
        ("/", "<iframe src=/quiet></iframe><iframe></iframe>"),
        ("/quiet", "<p>Quiet</p>"),
        ("/sends", "<script>onpagehide = () => navigator.sendBeacon('/track')</script>"),
    ])
    .await;
    let absent = || expect(&page).not().to_have_requested("**/track");
    page.goto(site.url("/")).await?;
    page.locator("iframe").last().evaluate::<()>("frame => frame.remove()").await?;
    page.reload().await?;
    absent().await?;

    site.put("/", "<iframe src=/sends></iframe>");
    page.reload().await?;
    page.locator("iframe").evaluate::<()>("frame => frame.remove()").await?;
    if !is_firefox() {
        expect(&page).to_have_requested("**/track").await?;
    }
    let (kind, words) = by_engine((Assertion, "/track"), (Usage, "a frame has been removed"));
    assert_error(absent().timeout(BRIEF).await, kind, words);
    Ok(())
}

#[resilient_test]
async fn a_context_proves_no_absence_with_a_page_that_shows_a_server_error(page: Page) -> Result {
    let site = Site::show(&page, "<a href='/api/status?code=500'>Next</a>").await?;
    let context = page.context();
    let absent = || expect(&context).not().to_have_requested("**/track");
    context.new_page().await?;
    absent().await?;
    page.locator("a").click().await?;
    expect(&page).to_have_url(site.url("/api/status?code=500")).await?;
    let error = absent().timeout(BRIEF * 3).await.unwrap_err().to_string();
    assert!(error.contains("status 500, so an absence proves nothing"), "{error}");
    Ok(())
}
