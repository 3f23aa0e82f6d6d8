//! Tests of browser contexts: their isolation, cookies, storage state and `sign_in_once`, and the
//! emulation of locales, devices and locations.

use std::sync::atomic::{AtomicU32, Ordering};

use mendwright::ErrorKind::{Browser as BrowserFailure, Settings, Usage};
use mendwright::prelude::*;
use mendwright::{Browser, ColorScheme, Context, Cookie, SameSite, StorageState};
use serde_json::{Value, json};

use crate::support::site::Site;
use crate::support::{assert_error, fetch_text};

const READ_STORAGE: &str = "`${document.cookie}|${localStorage.user ?? ''}`";

#[resilient_test]
async fn storage_is_shared_within_a_context_but_not_between_contexts(
    page: Page,
    browser: Browser,
) -> Result {
    let site = Site::show(&page, "").await?;
    page.evaluate::<()>("document.cookie = 'user=ada'; localStorage.user = 'ada'").await?;
    let (tab, other_user) = (page.context().new_page().await?, browser.new_page().await?);
    for (page, expected) in [(&tab, "user=ada|ada"), (&other_user, "|")] {
        page.goto(site.url("/")).await?;
        page.expect_poll(async || Ok(page.evaluate::<String>(READ_STORAGE).await?))
            .to_equal(expected)
            .await?;
    }
    assert_eq!(browser.contexts().len(), 2);
    other_user.context().close().await?;
    assert_error(other_user.title().await, BrowserFailure, "closed");
    assert_eq!(browser.contexts().len(), 1);
    Ok(())
}

#[resilient_test]
async fn cookies_are_set_read_and_cleared(page: Page, context: Context) -> Result {
    Site::show(&page, "").await?;
    let mut session = Cookie::new("session", "s3").with_domain("127.0.0.1");
    (session.http_only, session.same_site) = (true, SameSite::Strict);
    context.add_cookies([session.clone()]).await?;
    assert_eq!(fetch_text(&page, "/api/echo?header=cookie").await?, "GET session=s3");
    assert_eq!(page.evaluate::<String>("document.cookie").await?, "");
    assert_eq!(context.cookies().await?, [session.clone()]);
    assert!(!format!("{session:?}").contains("s3"));
    context.clear_cookies().await?;
    assert_eq!(context.cookies().await?, []);

    assert_error(context.add_cookies([Cookie::new("a", "b")]).await, Usage, "no domain");
    let mut insecure = Cookie::new("a", "b").with_domain("example.test");
    insecure.same_site = SameSite::None;
    assert_error(context.add_cookies([insecure]).await, Usage, "cookie");
    Ok(())
}

#[resilient_test]
async fn storage_state_is_playwrights_json(page: Page, browser: Browser) -> Result {
    let site = Site::new(&[("/", "")]).await;
    for (url, user) in [(site.url("/"), "ada"), (site.foreign_url("/"), "grace")] {
        page.goto(url).await?;
        page.evaluate::<()>("user => localStorage.user = user").arg(user).await?;
    }
    page.evaluate::<()>("document.cookie = 'id=7'").await?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("auth/state.json");
    page.context().storage_state().await?.save(&file)?;
    let origin = |url: String, user: &str| json!({ "origin": url, "localStorage": [{ "name": "user", "value": user }] });
    let expected = json!({
        "cookies": [{ "name": "id", "value": "7", "domain": "localhost", "path": "/", "expires": -1.0, "httpOnly": false, "secure": false, "sameSite": "Lax" }],
        "origins": [origin(site.url(""), "ada"), origin(site.foreign_url(""), "grace")],
    });
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(&file)?)?, expected);
    assert_eq!((page.context().pages().len(), site.requests_for("/")), (1, 2));

    let again = browser.new_context().storage_state(&file).await?.new_page().await?;
    again.goto(site.foreign_url("/")).await?;
    assert_eq!(again.evaluate::<String>(READ_STORAGE).await?, "id=7|grace");
    again.context().set_storage_state(&StorageState::default()).await?;
    again.reload().await?;
    assert_eq!(again.evaluate::<String>(READ_STORAGE).await?, "|");

    std::fs::write(&file, r#"{ "name": "a package" }"#)?;
    assert_error(
        browser.new_context().storage_state(&file).await,
        Settings,
        "state.json cannot be read",
    );
    let cookie = |more: &str| {
        format!(r#"{{ "cookies": [{{ "name": "id", "domain": "localhost", {more} }}] }}"#)
    };
    for (json, words) in [
        (
            cookie(r#""value": "", "sameSite": "hunter2""#),
            "one of `Strict`, `Lax`, `None` at line 1",
        ),
        (cookie(r#""value": "", "expires": "hunter2""#), "expected f64 at line 1 column"),
        (cookie(r#""path": "/""#), "missing field `value`"),
        (cookie(r#""value": "hunter2","#), "trailing comma"),
        (cookie(r#""value": "hunter2;""#), r#"refused the cookie "id" for "localhost""#),
    ] {
        std::fs::write(&file, json)?;
        let report = browser.new_context().storage_state(&file).await.unwrap_err().to_string();
        assert!(report.contains(words) && !report.contains("hunter2"), "{report}");
    }
    Ok(())
}

#[resilient_test]
async fn a_sign_in_runs_once_and_is_kept_only_if_it_succeeds(browser: Browser) -> Result {
    let site = Site::new(&[("/", "")]).await;
    let runs = AtomicU32::new(0);
    let new_page = async || browser.new_context().base_url(site.url("/")).await?.new_page().await;
    for name in ["ada", "ada", "grace"] {
        let page = new_page().await?;
        page.sign_in_once(name, async |page| {
            runs.fetch_add(1, Ordering::Relaxed);
            page.goto("/").await?;
            page.evaluate::<()>(
                "user => { document.cookie = `id=${user}`; localStorage.user = user }",
            )
            .arg(name)
            .await
        })
        .await?;
        page.goto("/").await?;
        assert_eq!(page.evaluate::<String>(READ_STORAGE).await?, format!("id={name}|{name}"));
    }
    assert_eq!(runs.load(Ordering::Relaxed), 2);
    let page = new_page().await?;
    assert_error(
        page.sign_in_once("nobody", async |page| page.goto("/").await).await,
        Usage,
        "left no cookie",
    );
    let failing = page.sign_in_once("nobody", async |page| page.evaluate::<()>("throw 1").await);
    assert_error(failing.await, mendwright::ErrorKind::Script, "signing in as \"nobody\"");
    Ok(())
}

const READ_EMULATED_SETTINGS: &str = "() => [navigator.language, (1234.5).toLocaleString(), new Date(0).getHours(),
    matchMedia('(prefers-color-scheme: dark)').matches, matchMedia('(prefers-reduced-motion)').matches, navigator.userAgent].join(' ')";

#[resilient_test(
    locale = "de-DE",
    timezone_id = "Asia/Tokyo",
    color_scheme = "dark",
    reduced_motion = true,
    user_agent = "probe"
)]
async fn emulation_applies_in_frames_and_popups(page: Page) -> Result {
    let site = Site::new(&[("/in", "<p>")]).await;
    site.put("/", &format!("<iframe src={}></iframe>", site.foreign_url("/in")));
    page.goto(site.url("/")).await?;
    page.evaluate::<()>("open('/in')").await?;
    let popup = page.wait_for_popup().await?;
    for body in
        [page.locator("body"), page.frame_locator("iframe").locator("body"), popup.locator("body")]
    {
        assert_eq!(
            body.evaluate::<String>(READ_EMULATED_SETTINGS).await?,
            "de-DE 1.234,5 9 true true probe"
        );
    }
    assert_eq!(fetch_text(&page, "/api/echo?header=accept-language").await?, "GET de-DE");
    Ok(())
}

#[resilient_test(locale = "de-DE", timezone_id = "Asia/Tokyo")]
async fn the_locale_and_the_time_zone_apply_in_a_worker(page: Page) -> Result {
    let worker =
        "postMessage([navigator.language, navigator.languages[0], (1234.5).toLocaleString(),
        new Date(0).getHours()].join(' '))";
    let site = Site::new(&[("/", "<p>"), ("/worker.js", worker)]).await;
    page.goto(site.url("/")).await?;
    let ask = "new Promise(answer => new Worker('/worker.js').onmessage = it => answer(it.data))";
    assert_eq!(page.evaluate::<String>(ask).await?, "de-DE de-DE 1.234,5 9");
    Ok(())
}

#[resilient_test(color_scheme = "dark", reduced_motion = true)]
async fn the_emulated_media_can_change_within_a_test(page: Page) -> Result {
    page.emulate_color_scheme(ColorScheme::Light).await?;
    page.emulate_reduced_motion(false).await?;
    page.emulate_print(true).await?;
    let emulated = page.evaluate::<String>(READ_EMULATED_SETTINGS).await?;
    assert!(emulated.starts_with("en-US 1,234.5 0 false false "), "{emulated}");
    assert!(page.evaluate::<bool>("matchMedia('print').matches").await?);
    Ok(())
}

#[resilient_test]
async fn a_device_is_a_preset_that_other_options_change(browser: Browser) -> Result {
    let site = Site::new(&[("/", "<meta name=viewport content='width=device-width'>")]).await;
    let probe = "[innerWidth, innerHeight, devicePixelRatio, navigator.maxTouchPoints > 0, matchMedia('(hover: none)').matches, /Android.*Chrome.\\d+.*Mobile/.test(navigator.userAgent)]";
    for (context, expected) in [
        (browser.new_context().device("Pixel 7"), json!([412, 839, 2.625, true, true, true])),
        (
            browser.new_context().viewport(300, 500).device("iPhone 15"),
            json!([300, 500, 3, true, true, false]),
        ),
        (
            browser.new_context().device("pixel 5 landscape"),
            json!([727, 393, 2.75, true, true, true]),
        ),
        (
            browser.new_context().device_scale_factor(2.0),
            json!([1280, 720, 2, false, false, false]),
        ),
    ] {
        let page = context.await?.new_page().await?;
        page.goto(site.url("/")).await?;
        assert_eq!(page.evaluate::<Value>(probe).await?, expected);
        page.set_viewport_size(500, 400).await?;
        assert_eq!(
            page.evaluate::<(u32, u32)>("[innerWidth, innerHeight]").await?,
            page.viewport_size()
        );
    }
    assert_error(
        browser.new_context().device("Pixel7").await,
        Settings,
        "the nearest is `Pixel 7`",
    );
    assert_error(
        browser.new_context().timezone_id("Mars/Base").await?.new_page().await,
        Settings,
        "no `Mars/Base`",
    );
    Ok(())
}

#[resilient_test(geolocation = (48.5, -2.25), permissions = ["geolocation"])]
async fn the_geolocation_is_available_only_with_permission(page: Page, context: Context) -> Result {
    Site::show(&page, "").await?;
    let place = "new Promise(done => navigator.geolocation.getCurrentPosition(({ coords }) => done(`${coords.latitude} ${coords.longitude}`), () => done('denied')))";
    assert_eq!(page.evaluate::<String>(place).await?, "48.5 -2.25");
    context.set_geolocation(1.0, 2.0).await?;
    context.grant_permissions(["notifications"]).await?;
    assert_eq!(page.evaluate::<String>(place).await?, "1 2");
    let notifications =
        "navigator.permissions.query({ name: 'notifications' }).then(it => it.state)";
    assert_eq!(page.evaluate::<String>(notifications).await?, "granted");
    context.clear_permissions().await?;
    context.grant_permissions(["notifications"]).await?;
    assert_eq!(page.evaluate::<String>(place).await?, "denied");
    assert_error(
        context.grant_permissions(["geolocaton"]).await,
        Usage,
        "nearest is `geolocation`",
    );
    Ok(())
}

#[resilient_test(java_script_enabled = false)]
async fn a_form_works_without_scripts(page: Page) -> Result {
    Site::show(&page, "<script>document.write('<p>script')</script><form method=post action=/api/echo><input name=q><button>Go</button></form>").await?;
    expect(page.locator("p")).to_have_count(0).await?;
    page.locator("input").fill("tea").await?;
    page.locator("button").click().await?;
    expect(page.locator("body")).to_have_text("POST - q=tea").await
}

#[test]
fn a_browser_is_driven_without_the_attribute() -> Result {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let program = runtime.spawn(async {
        let browser = Browser::launch().setting("timeout", "300ms").await?;
        let page = browser.new_page().await?;
        page.route("**/*", |route| {
            route
                .fulfill()
                .content_type("text/html")
                .body("<button onclick=this.remove()>Go</button>")
        })
        .await?;
        page.goto(Site::new(&[]).await.url("/")).await?;
        page.locator("button").click().timeout(Duration::from_secs(5)).await?;
        assert!(expect(page.locator("button")).soft().to_be_visible().await.is_err());
        drop(page.reload());
        assert_error(browser.close().await, Usage, "never run");
        assert_error(page.title().await, BrowserFailure, "closed");
        assert_error(
            Browser::launch().setting("timout", "1s").await,
            Settings,
            "did you mean `timeout`",
        );
        Ok(())
    });
    runtime.block_on(program).unwrap()
}
