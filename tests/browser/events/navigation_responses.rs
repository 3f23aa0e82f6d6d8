//! Tests of `wait_until`, and of the response that a navigation gives.

use mendwright::ErrorKind::{Assertion, Navigation, Timeout, Usage};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error};

#[resilient_test]
async fn a_navigation_gives_the_response_of_its_document(page: Page) -> Result {
    let site = Site::new(&[("/", "First<iframe src=/api/status?code=500></iframe>")]).await;
    let response = page.goto(site.url("/api/redirect?to=/")).response().await?;
    assert_eq!((response.status(), response.url()), (200, &*site.url("/")));
    assert!(response.text().await?.starts_with("First"));
    assert!(response.request().is_navigation_request());
    let redirect = response.request().redirected_from().unwrap();
    assert_eq!(redirect.response().await?.unwrap().status(), 302);
    assert_eq!(redirect.redirected_to().unwrap().url(), site.url("/"));

    site.put("/", "Second");
    assert_eq!(page.reload().response().await?.text().await?, "Second");
    let missing = page.goto(site.url("/missing")).response().await?;
    assert_error(expect(&missing).to_be_ok().await, Assertion, "/missing: not found");
    assert!(!expect(&missing).to_be_ok().holds().await?);
    assert_eq!(page.go_back().response().await?.url(), site.url("/"));
    assert_eq!(page.go_forward().response().await?.status(), 404);

    let within = page.goto(site.url("/missing#part")).response();
    assert_error(within.await, Navigation, "it stayed within the document");
    assert_error(page.go_back().response().await, Navigation, "it stayed within the document");
    assert_error(page.goto("about:blank").response().await, Navigation, "no server was asked");
    assert_error(page.set_content("").response().await, Usage, "response");
    Ok(())
}

#[resilient_test]
async fn a_navigation_ends_at_the_point_that_it_is_given(context: mendwright::Context) -> Result {
    let site = Site::new(&[
        ("/script", "<p>Text</p><script src=/api/hang></script>"),
        ("/image", ""),
        ("/app.js", ""),
        ("/late", "<script>onload = () => fetch('/api/delay?ms=200')</script>"),
    ])
    .await;
    // Each part has a new page, since a navigation would first wait for the old document's
    // requests.
    let page = context.new_page().await?;
    let committed = page.goto(site.url("/script")).wait_until(WaitUntil::Commit);
    assert_eq!(committed.response().await?.status(), 200);
    let parsed = page.wait_for_url("**/script").wait_until(WaitUntil::DomContentLoaded);
    assert_error(parsed.timeout(BRIEF).await, Timeout, "DOMContentLoaded");
    // The end of the test would wait for the script, as it does for any app that is starting.
    page.close().settle(false).await?;

    let page = context.new_page().await?;
    page.goto(site.url("/image")).await?;
    site.put("/image", "<script defer src=/app.js?slow=100></script><img src=/api/hang?image>");
    let script = page.wait_for_response("**/app.js*");
    page.reload().wait_until(WaitUntil::DomContentLoaded).await?;
    script.timeout(Duration::ZERO).await?;
    assert_error(page.wait_for_url("**/image").timeout(BRIEF).await, Timeout, "its load event");

    let page = context.new_page().await?;
    let late = page.wait_for_response("**/api/delay*");
    page.goto(site.url("/late")).wait_until(WaitUntil::NetworkIdle).await?;
    assert!(late.timeout(Duration::ZERO).await?.ok());
    Ok(())
}
