//! A route grants a CORS preflight only for an answer that it mocks.

use std::sync::{Arc, Mutex};

use axum::http::{Method, Uri};
use mendwright::prelude::*;
use mendwright::{Server, serve};

use crate::history::History;
use crate::site::Site;

type Requests = Arc<Mutex<Vec<String>>>;

/// Each of its answers allows any origin, but only the preflight of `/good` allows a PUT.
async fn serve_api() -> Result<(Server, Requests)> {
    let requests = Requests::default();
    let noted = Arc::clone(&requests);
    let answer = async move |method: Method, uri: Uri, body: String| {
        noted.lock().unwrap().push(format!("{method} {uri} {body}").trim().to_owned());
        let methods = if uri.path() == "/good" { "PUT" } else { "GET" };
        let headers = [
            ("access-control-allow-origin", "*"),
            ("access-control-allow-methods", methods),
            ("access-control-allow-headers", "x-note"),
        ];
        (headers, "real")
    };
    let server = serve(|it| axum::serve(it, axum::Router::new().fallback(answer))).await?;
    Ok((server, requests))
}

async fn put(page: &Page, url: String) -> Result<String> {
    let script = "url => fetch(url, { method: 'PUT', headers: { 'x-note': '1' }, body: 'tea' })
        .then(it => it.text(), () => 'failed')";
    page.evaluate(script).arg(url).await
}

#[resilient_test]
#[rstest::rstest]
async fn a_route_that_only_watches_leaves_the_preflight_to_the_server(
    page: Page,
    #[values(true, false)] falls_back: bool,
) -> Result {
    let (api, requests) = serve_api().await?;
    Site::show(&page, "").await?;
    let watch =
        move |it: mendwright::Route| if falls_back { it.fallback() } else { it.continue_() };
    page.route(api.url("/*"), watch).await?;
    page.route(api.url("/bad"), |route| route.fulfill().body("mocked")).times(1).await?;
    assert_eq!(put(&page, api.url("/bad")).await?, "mocked");
    assert_eq!(*requests.lock().unwrap(), [""; 0]);

    assert_eq!(put(&page, api.url("/bad")).await?, "failed");
    let request = page.wait_for_request(api.url("/good"));
    assert_eq!(put(&page, api.url("/good")).await?, "real");
    assert_eq!(request.await?.post_data(), Some("tea"));
    assert_eq!(*requests.lock().unwrap(), ["OPTIONS /bad", "OPTIONS /good", "PUT /good tea"]);
    let errors = expect(&page).to_have_no_console_errors().await.unwrap_err().to_string();
    assert!(errors.contains("/bad' from origin") && errors.contains("Method PUT"), "{errors}");
    Ok(())
}

#[test]
fn a_route_that_fetches_needs_the_servers_leave_too() {
    History::new().fail("refused the CORS preflight", async |page| {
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
