//! Tests of the network features that follow Playwright: URL predicates, removing one route, the
//! referer of `goto`, and mocked pages that load from a local server.

use mendwright::prelude::*;
use mendwright::{Context, ErrorKind, UrlPattern};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{assert_error, fetch_text};

fn with_query(query: &'static str) -> UrlPattern {
    UrlPattern::predicate(move |url| url.query() == Some(query))
}

#[resilient_test]
async fn a_predicate_works_wherever_a_url_pattern_does(page: Page) -> Result {
    let site = Site::show(&page, "<p>Home</p>").await?;
    let (first, second) = (with_query("1"), with_query("2"));
    page.route(&first, |route| route.fulfill().body("one")).times(1).await?;
    page.route(&second, |route| route.fulfill().body("two")).await?;
    let answered = page.wait_for_response(&first);
    assert_eq!(fetch_text(&page, "/api/echo?2").await?, "two");
    assert_eq!(fetch_text(&page, "/api/echo?3").await?, "GET -");
    assert_eq!(fetch_text(&page, "/api/echo?1").await?, "one");
    assert_eq!(answered.await?.text().await?, "one");

    assert_error(
        page.unroute(with_query("2")).await,
        ErrorKind::Usage,
        "no route the predicate at",
    );
    page.unroute(&second).await?;
    page.goto(site.url("/?2")).await?;
    expect(page.locator("p")).to_have_text("Home").await?;
    page.wait_for_url(&second).await?;
    expect(&page).to_have_url_matching(&second).await?;
    let other = expect(&page).to_have_url_matching(&first).timeout(Duration::ZERO);
    assert_error(other.await, ErrorKind::Assertion, "/?2");
    Ok(())
}

#[test]
fn a_predicate_that_panics_fails_its_test() {
    TestRuns::new().assert_fails("the URL predicate at", async |page| {
        page.route(UrlPattern::predicate(|_| panic!("on purpose")), |route| route.abort()).await?;
        Site::show(&page, "<p>Home</p>").await.map(drop)
    });
}

#[resilient_test]
async fn one_route_is_removed_by_its_label(page: Page) -> Result {
    Site::show(&page, "").await?;
    for name in ["usual", "outage"] {
        page.route("**/api", move |route| route.fulfill().body(name)).label(name).await?;
    }
    assert_error(page.unroute("**/api").label("other").await, ErrorKind::Usage, "label \"other\"");
    assert_eq!(fetch_text(&page, "/api").await?, "outage");
    page.unroute("**/api").label("outage").await?;
    assert_eq!(fetch_text(&page, "/api").await?, "usual");
    Ok(())
}

#[resilient_test]
async fn goto_sends_a_whole_referer(page: Page) -> Result {
    let site = Site::new(&[]).await;
    let (url, referer) = (site.url("/api/echo?header=referer"), "https://search.test/find?q=tea");
    page.goto(&url).referer(referer).await?;
    expect(page.locator("body")).to_have_text(format!("GET {referer}")).await?;
    assert_eq!(page.evaluate::<String>("document.referrer").await?, referer);
    assert_error(page.goto(&url).referer("/find").await, ErrorKind::Usage, "not a whole");
    Ok(())
}

/// Chromium's Local Network Access check blocks requests from public pages to loopback addresses. A
/// mocked page comes from no IP address, so it would be blocked too.
#[resilient_test]
async fn a_page_that_a_route_has_fulfilled_reaches_loopback(
    page: Page,
    context: Context,
) -> Result {
    let site =
        Site::new(&[("/app.js", "document.title = 'Loaded'"), ("/frame", "<p>Inner</p>")]).await;
    let html = format!(
        "<script src={}></script><iframe src={}></iframe>",
        site.url("/app.js"),
        site.url("/frame")
    );
    page.route("**/mocked", move |route| route.fulfill().content_type("text/html").body(html))
        .await?;
    for origin in ["https://shop.test".to_owned(), site.foreign_url("")] {
        page.goto(format!("{origin}/mocked")).await?;
        expect(&page).to_have_title("Loaded").await?;
        expect(page.frame_locator("iframe").locator("p")).to_have_text("Inner").await?;
        context.clear_permissions().await?;
        context.grant_permissions(["geolocation"]).await?;
        let before = site.requests_for("/api/echo");
        page.evaluate::<()>("async url => { await fetch(url, { mode: 'no-cors' }) }")
            .arg(site.url("/api/echo"))
            .await?;
        assert_eq!(site.requests_for("/api/echo"), before + 1, "{origin}");
    }

    let permission =
        "navigator.permissions.query({ name: 'local-network-access' }).then(it => it.state)";
    assert_eq!(page.evaluate::<String>(permission).await?, "granted");
    page.goto(site.url("/frame")).await?;
    assert_ne!(page.evaluate::<String>(permission).await?, "granted");
    Ok(())
}
