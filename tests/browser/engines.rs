//! Tests that name their engine: what Firefox refuses, and what the two engines share. Every other
//! test runs in the engine that `scripts/test --engine` chooses.

use mendwright::ErrorKind::Unsupported;
use mendwright::prelude::*;
use mendwright::{Browser, ColorScheme};
use rstest::rstest;

use crate::support::engines::left_out_in_firefox;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{assert_error, fetch_text, show};

const FIREFOX: (&str, &str) = ("engine", "firefox");
const CHROMIUM: (&str, &str) = ("engine", "chromium");

#[test]
fn fewer_than_one_test_in_ten_is_left_out_in_firefox() {
    let listing =
        std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output();
    let listing = String::from_utf8(listing.unwrap().stdout).unwrap();
    let tests = Vec::from_iter(listing.lines().filter_map(|line| line.strip_suffix(": test")));
    let mut left_out = 0;
    for name in left_out_in_firefox() {
        let matches = tests.iter().filter(|test| test.contains(name)).count();
        // `in_parallel` checks the name of a case.
        let is_case = tests.iter().any(|test| name.starts_with(&format!("{test}::")));
        assert!(matches > 0 || is_case, "not-in-firefox.txt lists the unknown test {name}");
        left_out += matches.max(1);
    }
    assert!(left_out * 10 < tests.len(), "{left_out} of {} tests are left out", tests.len());
}

#[rstest]
#[case(CHROMIUM, "Chrome/")]
#[case(FIREFOX, "Firefox/")]
fn the_setting_chooses_the_engine(#[case] engine: (&'static str, &str), #[case] product: &str) {
    let outcome = TestRuns::new().run_with(&[engine], async |page| {
        assert!(page.evaluate::<String>("navigator.userAgent").await?.contains(product));
        Ok(())
    });
    outcome.unwrap();
}

#[resilient_test(engine = "firefox")]
async fn what_firefox_cannot_do_is_an_error_that_names_it(page: Page, browser: Browser) -> Result {
    show(&page, "<input type=file webkitdirectory>").await?;
    let context = page.context();
    for (outcome, feature) in [
        (page.emulate_color_scheme(ColorScheme::Dark).await, "`color_scheme`"),
        (page.emulate_reduced_motion(true).await, "`reduced_motion`"),
        (page.emulate_print(true).await, "`print`"),
        (context.grant_permissions(["camera"]).await, "`camera`"),
        (page.locator("input").set_input_files("docs").await, "uploading a folder"),
        (browser.new_context().device("Pixel 7").await.map(drop), "a mobile device"),
        (browser.new_context().java_script_enabled(false).await.map(drop), "`java_script_enabled"),
        (page.keyboard().press("MediaPlayPause").await, "MediaPlayPause"),
        (page.goto("about:blank").referer("http://example.test/").await.map(drop), "`referer`"),
    ] {
        let error = assert_error(outcome, Unsupported, feature);
        assert!(error.to_string().contains("not supported in Firefox"), "{error}");
    }
    Ok(())
}

#[test]
fn a_route_that_firefox_cannot_carry_out_fails_the_test() {
    let outcome = TestRuns::new().run_with(&[FIREFOX], async |page| {
        let site = Site::show(&page, "").await?;
        page.route("**/old", |route| route.continue_().url("/new")).await?;
        assert_eq!(fetch_text(&page, "/old").await?, "failed");
        assert_eq!(site.requests_for("/old") + site.requests_for("/new"), 0);
        Ok(())
    });
    assert!(outcome.unwrap_err().contains("changing the URL of a routed request is not supported"));
}

/// Firefox hides what such a worker does, so each of these steps could otherwise pass wrongly.
#[resilient_test(engine = "firefox")]
#[rstest]
#[case::service("navigator.serviceWorker.register('/worker.js')")]
#[case::shared("new SharedWorker('/worker.js')")]
async fn firefox_refuses_what_a_hidden_worker_would_escape(
    page: Page,
    #[case] start: &str,
) -> Result {
    let _site = Site::show_with_logging_worker(&page, start).await?;
    assert_error(expect(&page).to_have_no_console_errors().await, Unsupported, "the console");

    page.context().set_offline(true).await?;
    assert_error(page.title().await, Unsupported, "going offline");
    page.context().set_offline(false).await?;
    page.route("**/data", |route| route.abort()).await?;
    assert_error(page.title().await, Unsupported, "a route");
    Ok(())
}

#[rstest]
#[case::chromium_first(CHROMIUM, FIREFOX)]
#[case::firefox_first(FIREFOX, CHROMIUM)]
fn one_memory_serves_both_engines(
    #[case] first: (&'static str, &str),
    #[case] second: (&'static str, &str),
) {
    const APP: &str = r#"<h1>Profile</h1><form method=post action=/api/command>
        <label>Name <input id=name name=name></label>
        <select id=plan name=plan aria-label=Plan><option>Free<option>Pro</select>
        <ul><li>Tea <button type=button class=drop>Remove</button><li>Jam <button type=button class=drop>Remove</button></ul>
        <button id=save type=button onclick="fetch('/api/command', { method: 'POST', body: '{&quot;do&quot;:&quot;save&quot;}' })">Save</button>
        <button id=send>Send</button></form>"#;
    let runs = TestRuns::new();
    let run = |engine, app: &str| {
        let outcome = runs.run_with(&[engine], async |page| {
            Site::show(&page, app).await?;
            page.locator("#name").fill("Ada").await?;
            page.locator("#plan").select_option("Pro").await?;
            page.locator(".drop").nth(1).click().await?;
            page.locator("#save").click().await?;
            expect(page.locator("h1")).to_have_text("Profile").await?;
            page.locator("#send").click().await
        });
        outcome.unwrap_or_else(|report| panic!("{report}"));
    };
    run(first, APP);
    let memory = runs.memory();
    assert!(memory.contains("/api/command"), "{memory}");
    run(second, APP);
    assert_eq!(runs.memory(), memory);

    // A reworded control heals only if it sends the request that the other engine has recorded.
    let redesigned =
        APP.replace("id=name ", "").replace("id=save", "id=a").replace("id=send", "id=b");
    run(second, &redesigned.replace(">Save<", ">Store<").replace(">Send<", ">Submit<"));
    assert_eq!(runs.fixes().len(), 3);
}

/// Firefox reports a request from another process than the page's, so the report may come after the
/// page has said that it has no work, and the request's end before the page has used the response.
#[resilient_test(engine = "firefox")]
#[rstest]
#[case::module("import('/late.js?' + round)")]
#[case::module_after_a_timer("setTimeout(() => import('/late.js?' + round), 20)")]
#[case::script(
    "document.head.append(Object.assign(document.createElement('script'), { src: '/late.js?' + round }))"
)]
#[case::image(
    "Object.assign(new Image(), { src: '/none.png?' + round, onerror: () => document.body.append('Failed') })"
)]
async fn a_check_of_absence_in_firefox_waits_for_a_resource(
    page: Page,
    #[case] load: &str,
) -> Result {
    let site = Site::new(&[("/late.js", "document.body.append('Failed')")]).await;
    site.put("/", &format!("<button>Go</button><script>round = Math.random(); onclick = () => {{ {load} }}</script>"));
    let mut missed = 0;
    for _ in 0..10 {
        page.goto(site.url("/")).await?;
        page.locator("button").click().await?;
        missed += 1 - page.get_by_text("Failed").count().await?;
    }
    assert_eq!(missed, 0);
    Ok(())
}

#[resilient_test(engine = "firefox")]
async fn a_context_that_closes_sends_no_beacon_past_its_routes(browser: Browser) -> Result {
    let html = "<script>onpagehide = () => navigator.sendBeacon('/api/forbidden')</script>";
    let site = Site::new(&[("/", html), ("/other", "")]).await;
    let page = browser.new_page().await?;
    page.route("**/api/forbidden", |route| route.abort()).await?;
    page.goto(site.url("/")).await?;
    page.context().close().await?;
    // A later page opens only once the context has closed, so the beacon would have come first.
    browser.new_page().await?.goto(site.url("/other")).await?;
    assert_eq!(site.requests_for("/api/forbidden"), 0);
    Ok(())
}

#[test]
fn firefox_refuses_allowed_hosts_beside_a_service_worker() {
    let outcome =
        TestRuns::new().run_with(&[FIREFOX, ("allowed_hosts", "127.0.0.1")], async |page| {
            let site = Site::new(&[("/", ""), ("/worker.js", "")]).await;
            page.goto(site.url("/")).await?;
            page.evaluate::<()>(
                "async () => { await navigator.serviceWorker.register('/worker.js') }",
            )
            .await?;
            page.title().await.map(drop)
        });
    assert!(outcome.unwrap_err().contains("`allowed_hosts` in an app with a service worker"));
}
