//! Tests of `serve` and `serve_folder`, which run a server in the test's own process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::routing::get;
use mendwright::ErrorKind::Usage;
use mendwright::prelude::*;
use mendwright::{serve, serve_folder};

use crate::support::test_runs::TestRuns;
use crate::support::{assert_error, fetch_text};

#[resilient_test(allowed_hosts = [])]
async fn a_test_shares_state_with_its_own_server(page: Page) -> Result {
    let stock = Arc::new(AtomicU32::new(3));
    let shown = Arc::clone(&stock);
    let app = axum::Router::new()
        .route("/stock", get(async move || shown.load(Ordering::Relaxed).to_string()));
    let shop = serve(|listener| axum::serve(listener, app)).await?;
    let other =
        serve(|listener| axum::serve(listener, axum::Router::new().fallback("other"))).await?;
    stock.store(7, Ordering::Relaxed);
    page.goto("/stock").await?;
    expect(&page).to_have_url(shop.url("stock")).await?;
    expect(page.locator("body")).to_have_text("7").await?;
    page.goto(other.url("/")).await?;
    expect(page.locator("body")).to_have_text("other").await
}

#[test]
fn a_server_that_fails_fails_the_test() {
    TestRuns::new().assert_fails("has failed: \"no database\"", async |page| {
        serve(async |_listener| Err("no database")).await?;
        page.set_content("").await
    });
}

#[resilient_test]
async fn a_folder_is_served_and_nothing_outside_it(page: Page) -> Result {
    let parent = tempfile::tempdir()?;
    let root = parent.path().join("dist");
    std::fs::create_dir_all(root.join("my docs"))?;
    for (name, text) in [
        ("../private.txt", "private"),
        ("index.html", "<script type=module src=/app.js></script>"),
        ("app.js", "document.title = 'Äpp at ' + location.pathname"),
        ("my docs/index.html", "<title>Docs</title>"),
    ] {
        std::fs::write(root.join(name), text)?;
    }
    serve_folder(&root).fallback("index.html").await?;
    page.goto("/orders/7").await?;
    expect(&page).to_have_title("Äpp at /orders/7").await?;
    for path in ["/missing.js", "/..%2fprivate.txt", "/%2e%2e%2fprivate.txt"] {
        assert_eq!(fetch_text(&page, path).await?, "404 Not Found");
    }
    page.goto("/my docs?a=1").await?;
    expect(&page).to_have_title("Docs").await?;
    expect(&page).to_have_url("/my docs/?a=1").await?;
    assert_error(serve_folder("no-such").await, Usage, "no-such is not a folder");
    Ok(())
}
