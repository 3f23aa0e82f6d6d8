//! Tests of routes, of waits for requests and responses, and of a context's network settings: extra
//! headers, HTTP credentials, offline mode and allowed hosts.

use std::sync::Arc;

use mendwright::ErrorKind::{Navigation, Timeout, Usage};
use mendwright::prelude::*;
use mendwright::{Browser, Context, Regex};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::support::engines::by_engine;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text};

#[resilient_test]
async fn a_route_fulfils_aborts_or_passes_on(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    site.put("/real", "real");
    page.route("**/json", |route| route.fulfill().status(201).header("x-a", "1").json(json!([1])))
        .await?;
    page.route(Regex::new(r"/gone\d")?, |route| route.abort()).await?;
    page.route("/file", |route| route.fulfill().path("LICENSE-MIT")).await?;
    page.route("**/real", |route| route.continue_()).await?;
    let seen: Value = page
        .evaluate("fetch('/json').then(async it => [it.status, it.headers.get('x-a'), it.headers.get('content-type'), await it.json()])")
        .await?;
    assert_eq!(seen, json!([201, "1", "application/json", [1]]));
    assert_eq!(fetch_text(&page, "/gone1").await?, "failed");
    assert_eq!(fetch_text(&page, "/file").await?, std::fs::read_to_string("LICENSE-MIT")?);
    assert_eq!(fetch_text(&page, "/real").await?, "real");
    assert_eq!([site.requests_for("/json"), site.requests_for("/gone1")], [0, 0]);
    Ok(())
}

#[resilient_test]
async fn a_route_changes_the_method_headers_and_body_of_a_request(page: Page) -> Result {
    Site::show(&page, "").await?;
    page.route("**/api/echo*", |route| {
        route.continue_().method("put").header("X-B", "2").post_data("new")
    })
    .await?;
    assert_eq!(fetch_text(&page, "/api/echo?header=x-b").await?, "PUT 2 new");
    Ok(())
}

#[resilient_test]
async fn a_route_changes_the_url_or_the_answer_of_a_request(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    page.route("**/old", |route| {
        route
            .continue_()
            .url("/api/echo?header=x-b")
            .method("put")
            .header("X-B", "2")
            .post_data("new")
    })
    .await?;
    assert_eq!(fetch_text(&page, "/old").await?, "PUT 2 new");

    site.put("/me", r#"{"plan":"free","name":"Ada"}"#);
    page.route("**/me", async |mut route| {
        let response = route.fetch().await?;
        let mut me: Value = response.json().await?;
        me["plan"] = "pro".into();
        route.fulfill().response(&response).json(me).await
    })
    .await?;
    assert_eq!(fetch_text(&page, "/me").await?, r#"{"name":"Ada","plan":"pro"}"#);
    assert_eq!(site.requests_for("/me"), 1);
    Ok(())
}

#[resilient_test]
async fn the_latest_route_is_asked_first(page: Page, context: Context) -> Result {
    let site = Site::show(&page, "").await?;
    site.put("/x", "real");
    page.route("**/x", |route| route.fulfill().body("page")).times(1).await?;
    context
        .route("**/x", async |route| {
            let by = route.request().header("via").unwrap_or("nobody").to_owned();
            route.fulfill().body(format!("context via {by}")).await
        })
        .await?;
    page.route("**/*", |route| route.fallback().header("via", "fallback")).await?;
    assert_eq!(
        [fetch_text(&page, "/x").await?, fetch_text(&page, "/x").await?],
        ["page", "context via fallback"]
    );
    page.unroute("**/*").await?;
    assert_eq!(fetch_text(&page, "/x").await?, "context via nobody");
    assert_error(page.unroute("**/y").await, Usage, "there is no route");
    context.unroute_all().await?;
    assert_eq!(fetch_text(&page, "/x").await?, "real");
    Ok(())
}

#[resilient_test]
async fn routes_cover_frames_workers_popups_and_other_origins(page: Page) -> Result {
    let asks = "<body><script>fetch('/data').then(it => it.text()).then(it => document.body.append(it))</script>";
    let site = Site::new(&[
        ("/asks", asks),
        ("/worker.js", "fetch('/data').then(it => it.text()).then(postMessage)"),
    ])
    .await;
    let foreign = site.foreign_url("/asks");
    site.put("/", &format!("<iframe src={foreign}></iframe><a href={foreign} target=_blank>Open</a><a href=/mocked target=_blank>Mock</a>"));
    page.route("**/data", |route| route.fulfill().body("mock")).await?;
    page.route("**/mocked", |route| {
        route.fulfill().content_type("text/html").body("<title>Mocked</title>")
    })
    .await?;
    page.goto(site.url("/")).await?;
    expect(page.frame_locator("iframe").locator("body")).to_have_text("mock").await?;
    assert_eq!(
        page.evaluate::<String>(
            "new Promise(done => new Worker('/worker.js').onmessage = e => done(e.data))"
        )
        .await?,
        "mock"
    );
    let with_preflight =
        "url => fetch(url, { method: 'PUT', headers: { 'x-key': '1' } }).then(it => it.text())";
    assert_eq!(
        page.evaluate::<String>(with_preflight).arg(site.foreign_url("/data")).await?,
        "mock"
    );

    page.get_by_text("Open").click().await?;
    expect(page.wait_for_popup().await?.locator("body")).to_have_text("mock").await?;
    page.get_by_text("Mock").click().await?;
    expect(page.wait_for_popup().await?).to_have_title("Mocked").await?;
    assert_eq!([site.requests_for("/data"), site.requests_for("/mocked")], [0, 0]);
    Ok(())
}

#[resilient_test]
async fn a_held_request_shows_the_loading_state(page: Page) -> Result {
    Site::show(&page, "<button onclick=\"this.innerText = 'Loading'; fetch('/slow').then(() => this.innerText = 'Done')\">Go</button>").await?;
    let gate = Arc::new(Notify::new());
    let held = Arc::clone(&gate);
    page.route("**/slow", async move |route| {
        held.notified().await;
        route.fulfill().await
    })
    .await?;
    page.locator("button").click().await?;
    expect(page.locator("button")).to_have_text("Loading").await?;
    gate.notify_one();
    expect(page.locator("button")).to_have_text("Done").await
}

#[test]
fn a_handler_that_fails_fails_the_test() {
    async fn ask(page: &Page) -> Result {
        Site::show(page, "").await?;
        assert_eq!(fetch_text(page, "/x").await?, "failed");
        Ok(())
    }
    TestRuns::new().assert_fails("panicked: wrong body", async |page| {
        page.route("**/x", async |_route| panic!("wrong body")).await?;
        ask(&page).await
    });
    TestRuns::new().assert_fails("/x unanswered", async |page| {
        page.route("**/x", async |_route| Ok(())).await?;
        ask(&page).await
    });
    TestRuns::new().assert_fails("no-such.json cannot be read", async |page| {
        page.route("**/x", |route| route.fulfill().path("no-such.json")).await?;
        ask(&page).await
    });
}

/// A button that posts `[1]` on its first click, `[2]` on its second, and so on.
const ORDER: &str = "<button onclick=\"fetch('/api/echo?header=x-n', { method: 'POST', body: '[' + ++this.value + ']', headers: { 'X-N': 'n' } }).then(it => it.text())\">Go</button>";

#[resilient_test]
async fn requests_and_responses_are_waited_for_without_a_race(page: Page) -> Result {
    Site::show(&page, ORDER).await?;
    let (request, response) =
        (page.wait_for_request("**/api/echo*"), page.wait_for_response("**/api/echo*"));
    page.locator("button").click().await?;
    page.wait_for_settled().await?;
    let (request, response) = (request.await?, response.await?);
    assert_eq!(
        (request.method(), request.header("x-N"), request.resource_type()),
        ("POST", Some("n"), "fetch")
    );
    assert_eq!(request.post_data_json::<[u8; 1]>()?, [1]);
    assert_eq!(
        (response.status(), response.ok(), response.header("Cache-Control")),
        (200, true, Some("no-store"))
    );
    assert_eq!(response.text().await?, "POST n [1]");

    page.locator("button").click().await?;
    assert_eq!(page.wait_for_response("**/api/echo*").await?.body().await?, b"POST n [2]");
    // The previous wait consumed the second click's response, and responses from before that click
    // do not count.
    assert_error(
        page.wait_for_response("**/api/echo*").timeout(BRIEF).await,
        Timeout,
        "no response for",
    );

    let never =
        page.wait_for_response("**/api/echo*").matching(|it| it.status() == 500).timeout(BRIEF);
    page.locator("button").click().await?;
    assert_error(never.await, Timeout, "meets the condition, only POST");
    Ok(())
}

#[resilient_test]
async fn a_wait_does_not_take_what_an_earlier_action_caused(page: Page) -> Result {
    Site::show(&page, "<input oninput=\"setTimeout(() => fetch('/search?' + this.value), 300)\"><button>Dead</button>").await?;
    page.locator("input").fill("a").await?;
    let search = page.wait_for_request("**/search*").timeout(BRIEF);
    page.locator("button").click().await?;
    assert_error(search.await, Timeout, "no request");
    Ok(())
}

#[resilient_test]
async fn a_body_can_be_read_even_if_the_page_ignores_it_or_navigates(page: Page) -> Result {
    let site = Site::show(&page, "<button id=ignore onclick=\"fetch('/api/delay?body=unread')\">a</button>
        <button id=leave onclick=\"fetch('/api/delay?body=left').then(it => it.text()).then(() => location = '/next')\">b</button>").await?;
    site.put("/next", "<title>Next</title>");
    page.locator("#ignore").click().await?;
    assert_eq!(page.wait_for_response("**/api/delay*").await?.text().await?, "unread");
    let response = page.wait_for_response("**/api/delay*");
    page.locator("#leave").click().await?;
    expect(&page).to_have_title("Next").await?;
    assert_eq!(response.await?.text().await?, "left");

    page.goto(site.url("/api/redirect?to=/missing")).await?;
    assert_eq!(page.wait_for_response("**/api/redirect?to=**").await?.status(), 302);
    assert_eq!(page.wait_for_response("/missing").await?.status(), 404);
    Ok(())
}

#[resilient_test]
async fn headers_are_added_by_page_and_context(page: Page, context: Context) -> Result {
    let site = Site::show(&page, "").await?;
    context.set_extra_http_headers([("X-A", "context"), ("x-b", "context")]).await?;
    page.set_extra_http_headers([("x-a", "page")]).await?;
    assert_eq!(fetch_text(&page, "/api/echo?header=x-a").await?, "GET page");
    assert_eq!(fetch_text(&page, "/api/echo?header=x-b").await?, "GET context");
    page.evaluate::<()>("url => open(url)").arg(site.foreign_url("/api/echo?header=x-b")).await?;
    expect(page.wait_for_popup().await?.locator("body")).to_have_text("GET context").await?;
    assert_error(page.set_extra_http_headers([("x", "a\r\nb: c")]).await, Usage, "line break");
    Ok(())
}

#[resilient_test(http_credentials = "ada:hunter2")]
async fn a_challenge_for_a_password_is_answered(page: Page, browser: Browser) -> Result {
    let site = Site::new(&[]).await;
    page.goto(site.url("/api/private")).await?;
    expect(page.locator("body")).to_have_text("welcome").await?;

    let stranger = browser.new_context().http_credentials("ada", "wrong").await?.new_page().await?;
    stranger.goto(site.url("/api/private")).await?;
    expect(stranger.locator("body")).to_have_text("who?").await?;
    stranger.context().set_http_credentials("ada", Secret::new("hunter2")).await?;
    stranger.reload().await?;
    expect(stranger.locator("body")).to_have_text("welcome").await
}

#[resilient_test]
async fn a_context_goes_offline_with_its_frames(page: Page, context: Context) -> Result {
    let site = Site::new(&[("/x", "x")]).await;
    site.put("/", &format!("<iframe src={}></iframe>", site.foreign_url("/x")));
    page.goto(site.url("/")).await?;
    let inner = page.frame_locator("iframe").locator("body");
    let probe = "async () => [navigator.onLine, await fetch('/x').then(it => it.ok, () => false)]";
    for is_online in [false, true] {
        context.set_offline(!is_online).await?;
        assert_eq!(page.evaluate::<[bool; 2]>(probe).await?, [is_online; 2]);
        assert_eq!(inner.evaluate::<[bool; 2]>(probe).await?, [is_online; 2]);
    }
    context.set_offline(true).await?;
    assert_error(
        context.new_page().await?.goto(site.url("/")).await,
        Navigation,
        by_engine("INTERNET_DISCONNECTED", "OFFLINE"),
    );
    Ok(())
}

#[resilient_test]
async fn an_allow_list_shuts_out_every_other_host(browser: Browser) -> Result {
    let (ours, other) = (Site::new(&[("/x", "x")]).await, Site::new(&[("/x", "x")]).await);
    let (url, port) = (other.url("/x"), other.port());
    ours.put(
        "/worker.js",
        &format!(
            "fetch('{url}', {{ mode: 'no-cors' }}).then(() => postMessage(0), () => postMessage(0))"
        ),
    );
    ours.put(
        "/",
        &format!("<img src={url}><iframe src={url}></iframe><img src=/api/redirect?to={url}>"),
    );
    let page = browser
        .new_context()
        .base_url(ours.url("/"))
        .allowed_hosts([format!("localhost:{}", ours.port())])
        .await?
        .new_page()
        .await?;
    page.route("**/mocked", |route| route.fulfill().body("mock")).await?;
    page.goto("/").await?;
    page.evaluate::<()>("new Promise(done => new Worker('/worker.js').onmessage = done)").await?;
    page.evaluate::<()>(format!(
        "new Promise(done => new WebSocket('ws://127.0.0.1:{port}/x').onclose = done)"
    ))
    .await?;
    page.evaluate::<()>("url => open(url)").arg(&url).await?;
    page.wait_for_popup().await?.wait_for_settled().await?;
    assert_eq!(fetch_text(&page, &other.url("/mocked")).await?, "mock");
    assert_error(page.goto(&url).await, Navigation, "allowed_hosts");
    assert_eq!(other.requests_for("/x"), 0);
    page.goto(ours.foreign_url("/x")).await?;
    expect(page.locator("body")).to_have_text("x").await
}

#[resilient_test]
async fn a_wait_sees_earlier_requests_only_directly_after_an_action(page: Page) -> Result {
    Site::show(&page, "<script>fetch('/feed')</script>").await?;
    page.wait_for_settled().await?;
    assert_error(page.wait_for_request("**/feed").timeout(BRIEF).await, Timeout, "no request");
    Ok(())
}

#[test]
fn a_handler_that_the_last_step_triggers_can_still_fail_the_test() {
    TestRuns::new().assert_fails("panicked: too late", async |page| {
        page.route("**/x", async |_route| {
            tokio::time::sleep(Duration::from_millis(100)).await;
            panic!("too late")
        })
        .await?;
        Site::show(&page, "<button onclick=\"setTimeout(() => fetch('/x'), 200)\">Go</button>")
            .await?;
        page.locator("button").click().await
    });
}

#[resilient_test]
async fn requests_and_responses_expose_cookies_and_blob_bodies(page: Page) -> Result {
    let site = Site::show(&page, "<script>document.cookie = 'a=1'</script>").await?;
    site.put("/set", "");
    site.put("/set.headers.json", r#"{"set-cookie": "b=2"}"#);
    page.evaluate::<()>(
        "fetch('/api/redirect?to=/set').then(() => fetch('/up', { method: 'POST', body: new Blob(['blob']) }))",
    )
    .await?;
    assert_eq!(page.wait_for_request("/up").await?.post_data(), Some("blob"));
    let response = page.wait_for_response("/set").await?;
    assert!(response.all_headers().await?.contains(&("set-cookie".to_owned(), "b=2".to_owned())));
    assert!(
        response.request().all_headers().await?.contains(&("cookie".to_owned(), "a=1".to_owned()))
    );
    Ok(())
}

#[resilient_test]
async fn offline_mode_and_routes_apply_to_shared_and_service_workers(
    page: Page,
    context: Context,
) -> Result {
    let ask = "fetch('/data').then(it => it.text(), () => 'failed')";
    let site = Site::new(&[
        ("/", "<script>shared = new SharedWorker('/shared.js').port</script>"),
        ("/data", "real"),
        ("/shared.js", &format!("onconnect = ({{ ports: [port] }}) => port.onmessage = async () => port.postMessage(await {ask})")),
        ("/service.js", &format!("onmessage = async e => e.source.postMessage(await {ask})")),
    ])
    .await;
    // The browser cannot intercept the requests of a shared worker that started while there was no
    // route, so add a route first.
    context.route("**/unused", |route| route.abort()).await?;
    page.goto(site.url("/")).await?;
    page.wait_for_settled().await?;
    page.evaluate::<()>(
        "navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready)",
    )
    .await?;
    let ask_both = "async () => [
        await new Promise(done => { shared.onmessage = e => done(e.data); shared.postMessage(0) }),
        await new Promise(async done => { navigator.serviceWorker.onmessage = e => done(e.data); (await navigator.serviceWorker.ready).active.postMessage(0) })]";
    assert_eq!(page.evaluate::<[String; 2]>(ask_both).await?, ["real"; 2]);
    context.set_offline(true).await?;
    assert_eq!(page.evaluate::<[String; 2]>(ask_both).await?, ["failed"; 2]);
    context.set_offline(false).await?;
    context.route("**/data", |route| route.fulfill().body("mock")).await?;
    assert_eq!(page.evaluate::<[String; 2]>(ask_both).await?, ["mock"; 2]);
    Ok(())
}

/// The browser decides whether a shared worker's requests can be paused at the moment when the
/// worker's script arrives. So the script must not arrive before the worker has been set up.
#[resilient_test]
async fn a_shared_worker_is_set_up_before_its_script_arrives(
    page: Page,
    context: Context,
) -> Result {
    let script = "onconnect = async ({ ports: [port] }) => port.postMessage(await (await fetch('/data')).text())";
    let site = Site::new(&[("/", ""), ("/data", "real"), ("/shared.js", script)]).await;
    context.route("**/data", |route| route.fulfill().body("mock")).await?;
    page.goto(site.url("/")).await?;
    // Mendwright is still reading the long messages when the browser reports the worker.
    let start_worker = "name => new Promise(done => {
        for (let count = 0; count < 4; count++) console.debug('x'.repeat(500_000));
        setTimeout(() => new SharedWorker('/shared.js', name).port.onmessage = event => done(event.data), 20);
    })";
    for name in ["first", "second", "third", "fourth", "fifth"] {
        assert_eq!(page.evaluate::<String>(start_worker).arg(name).await?, "mock");
    }
    Ok(())
}

#[resilient_test]
async fn a_challenge_without_a_password_does_not_hang(page: Page) -> Result {
    Site::show(&page, "").await?;
    assert_eq!(fetch_text(&page, "/api/private").await?, "who?");
    Ok(())
}

#[resilient_test]
async fn sign_in_once_uses_the_tests_routes(page: Page) -> Result {
    let site = Site::new(&[("/", "")]).await;
    page.route("**/login", |route| {
        route.fulfill().content_type("text/html").header("set-cookie", "user=mock")
    })
    .await?;
    page.sign_in_once("mocked", async |page| page.goto(site.url("/login")).await).await?;
    page.goto(site.url("/")).await?;
    assert_eq!(page.evaluate::<String>("document.cookie").await?, "user=mock");
    Ok(())
}
