//! Tests of the HTTP client with which a test sends requests of its own.

use mendwright::ErrorKind::{Assertion, Navigation, Other, Timeout, Usage};
use mendwright::prelude::*;
use mendwright::serde_json::{Value, json};
use mendwright::{ApiRequest, ApiRequestContext, Browser, Context, Cookie, Files, SameSite};

use crate::support::site::{Site, closed_port};
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text};

async fn text_of(request: ApiRequest) -> Result<String> {
    request.await?.text().await
}

/// Makes the site answer `path` with an empty body and with these headers, among which `status`
/// sets the status.
fn answer_with(site: &Site, path: &str, headers: &Value) {
    site.put(path, "");
    site.put(&format!("{path}.headers.json"), &headers.to_string());
}

#[resilient_test]
async fn a_test_without_a_page_sends_each_kind_of_body(
    api: ApiRequestContext,
    context: Context,
) -> Result {
    let site = Site::new(&[("/note", "\u{feff}{\"id\":7}")]).await;
    let echo = site.url("/api/echo?header=content-type");
    for (request, sent) in [
        (api.post(&echo).json(json!({ "a": "é" })), r#"POST application/json {"a":"é"}"#),
        (
            api.put(&echo).form([("a", "1 &")]).form([("b", "é")]),
            "PUT application/x-www-form-urlencoded a=1+%26&b=%C3%A9",
        ),
        (api.patch(&echo).body("x").header("Content-Type", "text/csv"), "PATCH text/csv x"),
        (api.delete(&echo), "DELETE -"),
        (api.fetch("options", &echo), "OPTIONS -"),
        (api.head(&echo), ""),
        (api.get(site.url("/api/delay?ms=0")).query([("body", "a&b=é")]), "a&b=é"),
    ] {
        assert_eq!(text_of(request).await?, sent);
    }

    let file = Files::from_bytes("a\".txt", "text/plain", "Meow");
    let upload = api.post(&echo).multipart([("album", "Cats")]).multipart_file("photo", file);
    let sent = text_of(upload).await?;
    let boundary = sent.split([' ', '=']).nth(3).unwrap();
    assert_eq!(
        sent.replace(boundary, "B").replace("\r\n", "|"),
        "POST multipart/form-data; boundary=B \
         --B|Content-Disposition: form-data; name=\"album\"||Cats|\
         --B|Content-Disposition: form-data; name=\"photo\"; filename=\"a%22.txt\"|\
         Content-Type: text/plain||Meow|--B--"
    );

    let note = api.get(site.url("/note")).await?;
    expect(&note).to_be_ok().await?;
    assert_eq!(note.json::<Value>().await?["id"], 7);
    assert_eq!(note.header("Cache-Control"), Some("no-store"));
    assert!(context.pages().is_empty());
    Ok(())
}

#[resilient_test]
async fn cookies_are_shared_with_the_pages_in_both_directions(page: Page) -> Result {
    let script = "<script>document.cookie = 'page=1'; document.cookie = 'far=1; path=/x'</script>";
    let site = Site::show(&page, script).await?;
    let (api, echo) = (page.request(), site.url("/api/echo?header=cookie"));
    let assert_sent = async |cookies: &str| -> Result {
        assert_eq!(text_of(api.get(&echo)).await?, format!("GET {cookies}"));
        assert_eq!(fetch_text(&page, &echo).await?, format!("GET {cookies}"));
        Ok(())
    };
    assert_sent("page=1").await?;
    assert_eq!(text_of(api.get(site.foreign_url("/api/echo?header=cookie"))).await?, "GET -");

    // The cookie of a redirect goes with the very next request.
    let cookie = "sid=2; Path=/api; HttpOnly; SameSite=Strict; Max-Age=60";
    answer_with(&site, "/in", &json!({ "status": "303", "location": echo, "set-cookie": cookie }));
    assert_eq!(text_of(api.post(site.url("/in"))).await?, "GET sid=2; page=1");
    assert_sent("sid=2; page=1").await?;
    let cookies = page.context().cookies().await?;
    let sid = cookies.iter().find(|cookie| cookie.name == "sid").unwrap();
    assert_eq!((&*sid.path, sid.http_only, sid.same_site), ("/api", true, SameSite::Strict));
    assert!(sid.expires > 0.0);

    for (header, left) in [
        ("sid=; Path=/api; Max-Age=0", "page=1"),
        ("page=3", "page=3"),
        ("other=4; Domain=other.test", "page=3"),
        ("__Host-bad=5", "page=3"),
        ("page=; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "-"),
    ] {
        answer_with(&site, "/set", &json!({ "set-cookie": header }));
        api.get(site.url("/set")).await?;
        assert_sent(left).await?;
    }
    assert_eq!(page.context().cookies().await?.len(), 1);
    page.context().add_cookies([Cookie::new("added", "6").with_domain("127.0.0.1")]).await?;
    assert_sent("added=6").await
}

#[resilient_test]
async fn a_request_waits_for_the_page_unless_the_page_is_waiting_for_it(page: Page) -> Result {
    let html = "<button onclick=\"setTimeout(fetch, 100, '/api/command')\">Save</button>";
    let site = Site::show(&page, html).await?;
    let (api, echo) = (page.request(), site.url("/api/echo"));
    page.locator("button").click().await?;
    api.get(&echo).await?;
    assert_eq!(site.requests_for("/api/command"), 1);

    let (in_handler, url) = (api.clone(), echo.clone());
    page.route("**/mocked", async move |route| {
        route.fulfill().response(&in_handler.put(url).await?).await
    })
    .await?;
    assert_eq!(fetch_text(&page, "/mocked").await?, "PUT -");
    page.context().close().await?;
    assert_error(api.get(&echo).await, mendwright::ErrorKind::Browser, "closed");
    assert_eq!(site.requests_for("/api/echo"), 2);
    Ok(())
}

#[resilient_test]
async fn credentials_go_only_to_the_app_even_through_redirects(browser: Browser) -> Result {
    let site = Site::new(&[]).await;
    let context = browser.new_context().base_url(site.url("/")).user_agent("Tester");
    let headers = [("x-api-key", "k1"), ("x-tenant", "acme")];
    let context = context.extra_http_headers(headers).http_credentials("ada", "hunter2").await?;
    let api = context.request();
    let via_redirect =
        |path: &str| api.get("/api/redirect").query([("to", site.foreign_url(path))]);
    for (name, own, other) in
        [("x-api-key", "k1", "-"), ("x-tenant", "acme", "acme"), ("user-agent", "Tester", "Tester")]
    {
        let echo = format!("/api/echo?header={name}");
        assert_eq!(text_of(api.get(&echo)).await?, format!("GET {own}"));
        assert_eq!(text_of(api.get(site.foreign_url(&echo))).await?, format!("GET {other}"));
        assert_eq!(text_of(via_redirect(&echo)).await?, format!("GET {other}"));
    }
    let echo = "/api/echo?header=authorization";
    let within_app = api.get("/api/redirect").query([("to", echo)]);
    assert_eq!(text_of(within_app.bearer("t1")).await?, "GET Bearer t1");
    assert_eq!(text_of(via_redirect(echo).bearer("t1")).await?, "GET -");
    assert_eq!(text_of(api.get("/api/private")).await?, "welcome");
    assert_eq!(text_of(via_redirect("/api/private")).await?, "who?");
    Ok(())
}

#[resilient_test]
async fn credentials_and_permissions_can_be_for_one_origin(page: Page) -> Result {
    let site = Site::new(&[("/", "<body>")]).await;
    let (context, named) = (page.context(), site.foreign_url(""));
    context.set_http_credentials("ada", "hunter2").origin(&named).await?;
    context.grant_permissions(["geolocation"]).origin(&named).await?;
    let is_granted = |name: &str| {
        page.evaluate::<bool>(
            "async name => (await navigator.permissions.query({ name })).state == 'granted'",
        )
        .arg(name)
    };
    for (origin, answer) in [(site.url(""), "who?"), (named.clone(), "welcome")] {
        page.goto(&origin).await?;
        assert_eq!(is_granted("geolocation").await?, origin == named);
        assert_eq!(fetch_text(&page, "/api/private").await?, answer);
        assert_eq!(text_of(page.request().get(format!("{origin}/api/private"))).await?, answer);
    }
    context.grant_permissions(["notifications"]).await?;
    assert!(is_granted("geolocation").await?, "a later grant to all origins keeps it");
    context.clear_permissions().await?;
    assert!(!is_granted("geolocation").await?);
    let with_path = context.grant_permissions(["geolocation"]).origin(site.url("/map"));
    assert_error(with_path.await, Usage, "is not an origin");
    Ok(())
}

#[resilient_test]
async fn redirects_are_followed_as_in_a_browser_and_only_to_allowed_hosts(
    browser: Browser,
) -> Result {
    let site = Site::new(&[]).await;
    let context = browser.new_context().base_url(site.url("/")).allowed_hosts(["127.0.0.1"]);
    let api = context.await?.request();
    for (status, sent) in [("302", "GET -"), ("307", "POST application/json 1")] {
        let location = "/api/echo?header=content-type";
        answer_with(&site, "/old", &json!({ "status": status, "location": location }));
        let response = api.post("/old").json(1).await?;
        assert_eq!((response.text().await?, response.url()), (sent.into(), &*site.url(location)));
        assert_eq!(response.request().redirected_from().unwrap().url(), site.url("/old"));
    }
    assert_eq!(api.get("/old").max_redirects(0).await?.status(), 307);
    answer_with(&site, "/loop", &json!({ "status": "302", "location": "/loop" }));
    assert_error(api.get("/loop").max_redirects(2).await, Navigation, "more than 2 redirects");
    assert_eq!(site.requests_for("/loop"), 3);

    let forbidden = site.foreign_url("/api/forbidden");
    for request in [api.get(&forbidden), api.get("/api/redirect").query([("to", &forbidden)])] {
        assert_error(request.await, Navigation, "`allowed_hosts`");
    }
    assert_eq!(site.requests_for("/api/forbidden"), 0);
    Ok(())
}

#[resilient_test]
async fn a_failure_names_the_request_and_the_cause(api: ApiRequestContext) -> Result {
    let site = Site::new(&[("/page", "<!doctype html>")]).await;
    let broken = api.get(site.url("/api/status?code=500")).await?;
    let error = assert_error(expect(&broken).to_be_ok().await, Assertion, "500 Internal Server");
    assert!(error.to_string().contains("code=500: status 500"), "{error}");
    expect(&broken).not().to_be_ok().await?;
    let page = api.get(site.url("/page")).await?;
    assert_error(expect(&page).not().to_be_ok().await, Assertion, "200 OK");
    let error = assert_error(page.json::<Value>().await, Other, "not JSON");
    assert!(error.to_string().contains("line 1 column 1"), "{error}");
    assert!(error.to_string().contains(&site.url("/page")), "{error}");

    let (port, _socket) = closed_port();
    let echo = site.url("/api/echo");
    for (request, kind, words) in [
        (api.get(site.url("/missing")).fail_on_status_code(true), Assertion, "404 Not Found"),
        (api.get(format!("http://127.0.0.1:{port}")), Navigation, "refused"),
        (api.post(site.url("/api/hang")).timeout(BRIEF * 2), Timeout, "has not come"),
        (api.get("/relative"), Usage, "no base URL is set"),
        (api.get("data:,a"), Usage, "only http and https"),
        (api.fetch("GET /", &echo), Usage, "is not a method"),
        (api.get(&echo).header("a", "b\nc"), Usage, "header"),
        (api.post(&echo).json(1).form([("a", "b")]), Usage, "two bodies"),
        (api.post(&echo).multipart_file("a", "missing.png"), Usage, "missing.png"),
    ] {
        assert_error(request.await, kind, words);
    }
    // The request that timed out has not been repeated. On a busy machine it may not have been
    // sent.
    assert!(site.requests_for("/api/hang") <= 1);
    assert_eq!(site.requests_for("/api/echo"), 0);
    Ok(())
}

#[test]
fn an_error_status_that_is_never_read_fails_the_test_and_no_secret_is_shown() {
    const TOKEN: &str = "9f8a7b6c5d4e3f2a1b0c";
    let runs = TestRuns::new();
    let report = runs.run_with(&[("trace", "always")], async |page| {
        let (site, api) = (Site::new(&[]).await, page.request());
        api.get(site.url("/api/status?code=404")).fail_on_status_code(false).await?;
        assert_eq!(api.get(site.url("/api/status?code=403")).await?.status(), 403);
        let seed = api.post(site.url("/api/status?code=422&access_token=in-the-url"));
        seed.query([("note", Secret::new("hunter2 &é"))]).await?;
        let echo = api.post(site.url("/api/echo?header=authorization")).bearer(TOKEN);
        let echo = echo.form([("note", Secret::new("swordfish/1"))]).await?;
        let error = assert_error(expect(&echo).not().to_be_ok().await, Assertion, "[secret]");
        assert!(!format!("{error:?} {echo:?}").contains(TOKEN), "{error}");
        Ok(())
    });
    let report = report.unwrap_err();
    assert!(report.contains("422 Unprocessable Entity for POST"), "{report}");
    assert!(report.contains("never looked at") && report.contains(file!()), "{report}");
    assert!(!report.contains("code=40"), "{report}");
    let output = runs.output();
    assert!(output.contains("code=422"), "the trace should list the request:\n{output}");
    for secret in [TOKEN, "hunter2", "swordfish", "in-the-url"] {
        assert!(
            !report.contains(secret) && !output.contains(secret),
            "{secret}:\n{report}{output}"
        );
    }
}
