//! Tests that routes do not hide CORS errors: a preflight is granted without the server only for a
//! request whose response is mocked.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, Uri};
use mendwright::prelude::*;
use mendwright::{Server, serve};

use crate::support::engines::by_engine;
use crate::support::fetch_text;
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

type Requests = Arc<Mutex<Vec<String>>>;

/// Starts a cross-origin API, and returns it with the list of requests that it receives. Every
/// response allows the page's origin. Only the preflight of `/good` allows a PUT, and no preflight
/// allows credentials.
async fn serve_api() -> Result<(Server, Requests)> {
    let requests = Requests::default();
    let log = Arc::clone(&requests);
    let answer = async move |method: Method, uri: Uri, sent: HeaderMap, body: String| {
        log.lock().unwrap().push(format!("{method} {uri} {body}").trim().to_owned());
        let methods = if uri.path() == "/good" { "PUT" } else { "GET" };
        let headers = [
            ("access-control-allow-origin", sent["origin"].to_str().unwrap().to_owned()),
            ("access-control-allow-credentials", (method != Method::OPTIONS).to_string()),
            ("access-control-allow-methods", methods.to_owned()),
            ("access-control-allow-headers", "x-note".to_owned()),
        ];
        (headers, "real")
    };
    let server = serve(|it| axum::serve(it, axum::Router::new().fallback(answer))).await?;
    Ok((server, requests))
}

/// Sends a PUT that needs a preflight. Returns the response's text, or `failed`.
async fn put(page: &Page, url: String) -> Result<String> {
    let script = "url => fetch(url, { method: 'PUT', headers: { 'x-note': '1' }, body: 'tea' })
        .then(it => it.text(), () => 'failed')";
    page.evaluate(script).arg(url).await
}

#[resilient_test]
#[rstest::rstest]
async fn a_route_that_passes_a_request_on_leaves_the_preflight_to_the_server(
    page: Page,
    #[values(true, false)] falls_back: bool,
) -> Result {
    let (api, requests) = serve_api().await?;
    Site::show(&page, "").await?;
    let pass_on =
        move |it: mendwright::Route| if falls_back { it.fallback() } else { it.continue_() };
    page.route(api.url("/*"), pass_on).await?;
    page.route(api.url("/bad"), |route| route.fulfill().body("mocked")).times(1).await?;
    assert_eq!(put(&page, api.url("/bad")).await?, "mocked");
    assert_eq!(*requests.lock().unwrap(), [""; 0]);

    assert_eq!(put(&page, api.url("/bad")).await?, "failed");
    let request = page.wait_for_request(api.url("/good"));
    assert_eq!(put(&page, api.url("/good")).await?, "real");
    assert_eq!(request.await?.post_data(), Some("tea"));
    assert_eq!(*requests.lock().unwrap(), ["OPTIONS /bad", "OPTIONS /good", "PUT /good tea"]);
    let errors = expect(&page).to_have_no_console_errors().await.unwrap_err().to_string();
    let reason = by_engine("Method PUT", "Cross-Origin Request Blocked");
    assert!(errors.contains("/bad") && errors.contains(reason), "{errors}");
    Ok(())
}

#[test]
fn a_route_that_fetches_needs_the_servers_permission_too() {
    TestRuns::new().assert_fails("refused the CORS preflight", async |page| {
        let (api, _) = serve_api().await?;
        Site::show(&page, "").await?;
        page.route(api.url("/*"), async |mut route| {
            let answer = route.fetch().await?;
            route.fulfill().response(&answer).await
        })
        .await?;
        assert_eq!(put(&page, api.url("/good")).await?, "real");
        assert_eq!(put(&page, api.url("/bad")).await?, "failed");
        Ok(())
    });
}

#[resilient_test]
async fn a_request_with_credentials_needs_a_preflight_that_allows_them(page: Page) -> Result {
    let (api, requests) = serve_api().await?;
    Site::show(&page, "").await?;
    page.route(api.url("/*"), |route| route.continue_()).await?;
    let send = "async url => {
        await fetch(url + '?fetch', { method: 'PUT', credentials: 'include' }).catch(() => {});
        const xhr = Object.assign(new XMLHttpRequest(), { withCredentials: true });
        xhr.open('PUT', url + '?xhr');
        await new Promise(done => { xhr.onloadend = done; xhr.send() });
    }";
    page.evaluate::<()>(send).arg(api.url("/good")).await?;
    assert_eq!(*requests.lock().unwrap(), ["OPTIONS /good?fetch", "OPTIONS /good?xhr"]);
    Ok(())
}

#[test]
fn a_synchronous_request_is_answered_and_its_preflight_is_checked() {
    let run = |path: &str, with_credentials: bool| {
        TestRuns::new().run_with(&[], async |page| {
            let (api, requests) = serve_api().await?;
            Site::show(&page, "").await?;
            page.route(api.url("/*"), |route| route.fallback()).await?;
            let send = "([url, withCredentials]) => {
                const xhr = Object.assign(new XMLHttpRequest(), { withCredentials });
                xhr.open('PUT', url, false);
                xhr.send();
                return xhr.responseText;
            }";
            let answer = page.evaluate::<String>(send).arg((api.url(path), with_credentials));
            assert_eq!(answer.await?, "real");
            page.expect_poll(async || Ok(requests.lock().unwrap().len())).to_equal(2).await
        })
    };
    run("/good", false).unwrap();
    // In Firefox the request itself fails, since the preflight has really gone to the server.
    let refusal = by_engine("refused the CORS preflight", "NetworkError");
    assert!(run("/bad", false).unwrap_err().contains(refusal));
    assert!(run("/good", true).unwrap_err().contains(refusal));
}

#[resilient_test]
async fn a_request_that_outlives_its_page_reaches_the_server(page: Page) -> Result {
    let (api, requests) = serve_api().await?;
    let site = Site::new(&[("/", "")]).await;
    page.route(api.url("/*"), |route| route.fallback()).await?;
    for round in 1..=5 {
        page.goto(site.url("/")).await?;
        let send = "url => { fetch(url, { method: 'PUT', keepalive: true }); location = '/?next' }";
        page.evaluate::<()>(send).arg(api.url("/good")).await?;
        let puts = || requests.lock().unwrap().iter().filter(|it| it.starts_with("PUT")).count();
        page.expect_poll(async || Ok(puts())).to_equal(round).await?;
    }
    Ok(())
}

#[resilient_test]
async fn an_intercepted_request_names_its_origin_after_a_redirect(page: Page) -> Result {
    let echo = async |headers: HeaderMap| {
        let origin = headers.get("origin").map_or("-", |it| it.to_str().unwrap()).to_owned();
        (
            [("access-control-allow-origin", "*")],
            format!("{origin} {}", headers.contains_key("authorization")),
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let redirect = format!("/api/redirect?to=http://{}/", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(echo)).into_future());
    let site = Site::show(&page, "").await?;
    let expected = format!("{} false", site.url("").trim_end_matches('/'));
    assert_eq!(fetch_text(&page, &redirect).await?, expected);
    page.route("**/*", |route| route.continue_()).times(1).await?;
    assert_eq!(fetch_text(&page, &redirect).await?, expected);
    page.set_extra_http_headers([("authorization", "Bearer abc")]).await?;
    assert_eq!(fetch_text(&page, &redirect).await?, expected);
    Ok(())
}
