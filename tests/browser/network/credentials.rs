//! Tests that credentials are sent only to the origins of the app under test, and are masked in
//! failure messages and snapshots.

use mendwright::ErrorKind::NotFound;
use mendwright::prelude::*;
use mendwright::{Browser, Regex};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text};

/// Loads `url`, which leads to the test server's `/api/echo`, in a frame. Returns the value of the
/// header that the server echoes, or `-` if the header was not sent.
async fn header_sent(page: &Page, url: String) -> Result<String> {
    let show = "src => new Promise(onload => document.body.replaceChildren(
        Object.assign(document.createElement('iframe'), { src, onload })))";
    page.evaluate::<()>(show).arg(url).await?;
    let echo = page.frame_locator("iframe").locator("body").inner_text().await?;
    Ok(echo.trim().trim_start_matches("GET ").to_owned())
}

#[resilient_test]
async fn a_header_with_a_credential_goes_only_to_the_app(browser: Browser) -> Result {
    let context = browser.new_context().extra_http_headers([("Authorization", "Bearer abc")]);
    let page = context.await?.new_page().await?;
    let site = Site::show(&page, "<body>").await?;
    const TRACE: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let secret = Secret::new("hunter2").with_prefix("Code ");
    let more: [(_, mendwright::Text); 3] =
        [("x-gate", secret.into()), ("x-tenant", "acme".into()), ("traceparent", TRACE.into())];
    page.set_extra_http_headers(more).await?;
    for (name, own, other) in [
        ("authorization", "Bearer abc", "-"),
        ("x-gate", "Code hunter2", "-"),
        ("x-tenant", "acme", "acme"),
        ("traceparent", TRACE, TRACE),
    ] {
        let echo = format!("/api/echo?header={name}");
        let redirected = site.url(&format!("/api/redirect?to={}", site.foreign_url(&echo)));
        assert_eq!(fetch_text(&page, &echo).await?, format!("GET {own}"));
        assert_eq!(header_sent(&page, site.foreign_url(&echo)).await?, other);
        assert_eq!(header_sent(&page, redirected).await?, other);
    }
    page.goto(site.foreign_url("/api/echo?header=authorization")).await?;
    expect(page.locator("body")).to_have_text("GET Bearer abc").await
}

#[resilient_test]
async fn a_credential_does_not_follow_a_route_to_another_origin(page: Page) -> Result {
    let site = Site::show(&page, "<body>").await?;
    page.set_extra_http_headers([("authorization", "Bearer abc")]).await?;
    let echo = "/api/echo?header=authorization";
    for (url, sent) in [(site.url(echo), "Bearer abc"), (site.foreign_url(echo), "-")] {
        page.route("**/moved", move |route| route.continue_().url(&url)).await?;
        assert_eq!(header_sent(&page, site.url("/moved")).await?, sent);
    }
    Ok(())
}

#[resilient_test]
async fn the_apps_own_cookies_are_sent_with_a_credential(page: Page) -> Result {
    Site::show(&page, "<script>document.cookie = 'sid=1'</script>").await?;
    for (header, sent) in
        [(("authorization", "a"), "GET sid=1"), (("cookie", "gate=2"), "GET sid=1; gate=2")]
    {
        page.set_extra_http_headers([header]).await?;
        assert_eq!(fetch_text(&page, "/api/echo?header=cookie").await?, sent);
    }
    Ok(())
}

#[resilient_test]
async fn a_service_worker_sends_the_credentials_of_its_page(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    site.put("/worker.js", "onactivate = it => it.waitUntil(clients.claim());
        onfetch = it => it.respondWith(fetch(it.request).then(async it => new Response('by ' + await it.text())))");
    let start = "new Promise(done => { navigator.serviceWorker.oncontrollerchange = done;
        navigator.serviceWorker.register('/worker.js') })";
    page.evaluate::<()>(start).await?;
    page.set_extra_http_headers([("authorization", "Bearer abc")]).await?;
    assert_eq!(fetch_text(&page, "/api/echo?header=authorization").await?, "by GET Bearer abc");
    Ok(())
}

#[resilient_test]
async fn a_password_answers_only_the_app_and_the_origins_that_are_named(
    browser: Browser,
) -> Result {
    let site = Site::new(&[("/", "<body>")]).await;
    for (named, answer) in [(vec![], "who?"), (vec![site.foreign_url("")], "welcome")] {
        let context = browser.new_context().http_credentials("ada", "hunter2").app_origins(named);
        let page = context.await?.new_page().await?;
        page.goto(site.url("/")).await?;
        assert_eq!(fetch_text(&page, "/api/private").await?, "welcome");
        let other = site.foreign_url("/api/private");
        page.evaluate::<()>("url => void (location = url)").arg(&other).await?;
        page.wait_for_url(other).await?;
        expect(page.locator("body")).to_have_text(answer).await?;
    }
    Ok(())
}

#[resilient_test]
async fn credentials_in_urls_are_masked_wherever_they_are_shown(page: Page) -> Result {
    let html = "<a href='https://ada:hunter2@a.test/'>One</a> <a href='/a?token=hunter2&author=ada'>Two</a>
        <a href='/a?token=0b1e6a52-6f3c-4f0e-9d6a-2a7c1c9e5f10'>Three</a> <a href='/a?secret=s1'>Four</a>
        <img alt='' src='/missing.png?api_key=hunter2'>";
    let site = Site::new(&[("/", html)]).await;
    page.goto(site.url("/?page=2&access_token=hunter2")).await?;
    let error = assert_error(page.locator("b").click().timeout(BRIEF).await, NotFound, "?page=2&");
    let shown = format!("{error} {page:?} {:?}", page.state().html(true).await?);
    assert!(!shown.contains("hunter2"), "{shown}");
    assert_page_snapshot!(page).redact(Regex::new(r"secret=\w+")?, "secret=SECRET").await
}

#[test]
fn an_exposed_secret_stays_masked_and_a_formatted_one_fails_the_test() {
    let secret = Secret::new("hunter2");
    TestRuns::new().assert_fails("\"Key: [secret]\"", async |page| {
        page.set_content(format!("<p>Key: {}</p>", secret.expose())).await?;
        expect(page.locator("p")).to_have_text("other").await
    });
    TestRuns::new().assert_fails(
        "\"Bearer [secret]\", since formatting a `Secret`",
        async |page| {
            page.set_extra_http_headers([("authorization", format!("Bearer {secret}"))]).await
        },
    );
    TestRuns::new().assert_fails("since formatting a `Secret`", async |page| {
        page.evaluate::<()>("it => it").arg([[secret.to_string()]]).await
    });
}

#[test]
fn each_value_in_a_cookie_header_is_masked() {
    TestRuns::new().assert_fails("\"[secret] and [secret]\"", async |page| {
        let [session, csrf] = ["9f8a7b6c5d4e3f2a1b0c", "a1b2c3d4e5f6a7b8c9d0"];
        page.set_extra_http_headers([("cookie", format!("session={session}; csrf={csrf}"))])
            .await?;
        page.set_content(format!("<p>{session} and {csrf}</p>")).await?;
        expect(page.locator("p")).to_have_text("other").timeout(BRIEF).await
    });
}
