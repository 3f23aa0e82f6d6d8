//! Tests that large bodies and many requests make nothing hang, and that a wait does not lose its
//! request among them. A large message blocks every test that shares the connection to the browser,
//! so each of these tests has a browser of its own.

use axum::extract::{DefaultBodyLimit, Path};
use axum::routing::{get, post};
use mendwright::ErrorKind::Browser;
use mendwright::prelude::*;

use crate::support::assert_error;
use crate::support::test_runs::TestRuns;

const SETTINGS: [(&str, &str); 3] =
    [("isolation", "process"), ("timeout", "100s"), ("test_timeout", "200s")];

async fn open(page: &Page) -> Result {
    let app = axum::Router::new()
        .route("/", get("Here"))
        .route("/upload", post(async |body: axum::body::Bytes| body.len().to_string()))
        .route("/bytes/{count}", get(async |Path(count): Path<usize>| vec![b'x'; count]))
        .layer(DefaultBodyLimit::disable());
    mendwright::serve(|listener| axum::serve(listener, app)).await?;
    page.goto("/").await
}

async fn upload(page: &Page, megabytes: usize) -> Result<String> {
    let script =
        "size => fetch('/upload', { method: 'POST', body: new Uint8Array(size).fill(120) })
        .then(it => it.text())";
    page.evaluate(script).arg(megabytes * 1_000_000).await
}

#[test]
fn an_upload_gets_past_a_route_or_its_step_names_the_limit() {
    let outcome = TestRuns::new().run_with(&SETTINGS, async |page| {
        open(&page).await?;
        page.route("**/*.{png,jpg}", |route| route.abort()).await?;
        assert_eq!(upload(&page, 100).await?, "100000000");
        page.route("**/upload", |route| route.continue_()).await?;
        assert_eq!(upload(&page, 50).await?, "50000000");
        assert_error(upload(&page, 70).await, Browser, "over the limit of 64 MiB");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn an_answer_of_a_route_that_is_too_large_names_the_limit() {
    let outcome = TestRuns::new().run_with(&SETTINGS, async |page| {
        open(&page).await?;
        page.route("**/mocked", |route| route.fulfill().body(vec![b'x'; 100_000_000])).await?;
        page.route("**/bytes/*", async |mut route| {
            let answer = route.fetch().await?;
            route.fulfill().response(&answer).await
        })
        .await?;
        let size = "url => fetch(url).then(it => it.blob()).then(it => it.size)";
        assert_eq!(page.evaluate::<usize>(size).arg("/bytes/3000000").await?, 3_000_000);
        for url in ["/mocked", "/bytes/100000000"] {
            assert_error(
                page.evaluate::<usize>(size).arg(url).await,
                Browser,
                "over the limit of 72 MiB",
            );
        }
        Ok(())
    });
    assert!(outcome.unwrap_err().contains("failed: a route's body for"));
}

#[resilient_test(isolation = "process", timeout = "100s", test_timeout = "200s")]
async fn a_pending_wait_keeps_its_request_and_body_among_many_others(page: Page) -> Result {
    open(&page).await?;
    let (request, response) =
        (page.wait_for_request("**/upload?first"), page.wait_for_response("**/upload?first"));
    let script = "async () => {
        const send = (url, body) => fetch(url, { method: 'POST', body });
        await send('/upload?first', 'first');
        for (let n = 0; n < 4; n++) await send('/upload?large', String(n).repeat(3e6));
    }";
    page.evaluate::<()>(script).await?;
    page.evaluate::<()>(
        "Promise.all(Array.from({ length: 2600 }, () => fetch(URL.createObjectURL(new Blob()))))",
    )
    .await?;
    page.evaluate::<()>("fetch('/')").await?;
    assert_eq!(request.await?.post_data(), Some("first"));
    assert_eq!(response.await?.status(), 200);
    Ok(())
}

#[resilient_test(isolation = "process", timeout = "60s")]
async fn a_body_that_is_no_longer_kept_comes_from_the_browser(page: Page) -> Result {
    open(&page).await?;
    let script = "async () => { for (let n = 0; n < 4; n++)
        await fetch('/upload', { method: 'POST', body: String(n).repeat(3e6) }) }";
    page.evaluate::<()>(script).await?;
    assert!(page.wait_for_request("**/upload").await?.post_data() == Some(&"0".repeat(3_000_000)));
    Ok(())
}
