//! Tests with pages that hang or close themselves, and with input that exceeds a size limit. Each
//! gives a clear error, and leaves the browser usable.

use mendwright::Browser;
use mendwright::ErrorKind::{Browser as BrowserFailure, Navigation, NotFound, Timeout, Usage};
use mendwright::prelude::*;

use crate::support::{BRIEF, assert_error, show};

async fn assert_usable(browser: &Browser) -> Result {
    let page = browser.new_page().await?;
    show(&page, "<button onclick=this.remove()>Go</button>").await?;
    page.locator("button").click().await?;
    expect(page.locator("button")).to_be_hidden().await
}

#[resilient_test]
async fn an_endless_script_fails_each_step_by_its_deadline(page: Page, browser: Browser) -> Result {
    show(&page, "<button onclick='for (;;);'>Go</button>").await?;
    assert_error(
        page.locator("button").click().timeout(Duration::from_secs(2)).await,
        Timeout,
        "did not answer",
    );
    assert_error(
        expect(page.locator("#none")).to_be_hidden().timeout(BRIEF).await,
        Timeout,
        "did not",
    );
    page.context().close().await?;
    assert_usable(&browser).await
}

#[resilient_test]
async fn a_page_that_closes_itself_fails_the_step_that_waits_in_it(page: Page) -> Result {
    show(&page, "<button onclick='other = window.open()'>Open</button>").await?;
    page.locator("button").click().await?;
    let popup = page.wait_for_popup().await?;
    let waiting = expect(popup.locator("#never")).to_be_visible().timeout(Duration::MAX);
    let (waited, closed) = tokio::join!(waiting, page.evaluate::<()>("other.close()"));
    assert_error(waited, BrowserFailure, "closed");
    closed?;
    expect(page.locator("button")).to_be_visible().await
}

#[resilient_test]
async fn endless_dialogs_fail_the_step_at_its_timeout(page: Page, browser: Browser) -> Result {
    let html = "<a onclick='for (let n = 0; n < 50; n++) alert(n); this.remove()'>Some</a>\
        <b onclick='for (;;) alert(1)'>Endless</b>";
    show(&page, html).await?;
    page.locator("a").click().timeout(Duration::from_secs(30)).await?;
    expect(page.locator("a")).to_be_hidden().await?;
    assert_error(
        page.locator("b").click().timeout(Duration::from_secs(2)).await,
        Timeout,
        "did not answer",
    );
    page.context().close().await?;
    assert_usable(&browser).await
}

/// This test has a browser of its own, because a message of this size blocks every test that shares
/// the connection to the browser.
#[resilient_test(timeout = "30s", isolation = "process")]
async fn oversized_input_is_refused_and_the_page_stays_usable(page: Page) -> Result {
    show(&page, "<p>Here</p>").await?;
    assert_error(page.locator("p".repeat(10_001)).count().await, Usage, "limit of 10000 bytes");
    assert_error(
        page.evaluate::<String>("'x'.repeat(97 << 20)").await,
        BrowserFailure,
        "limit of 96 MiB",
    );
    let sent = page.evaluate::<usize>("text => text.length").arg("x".repeat(97 << 20)).await;
    assert_error(sent, BrowserFailure, "what was to go to the browser is over the limit of 96 MiB");
    expect(page.locator("p")).to_have_text("Here").await
}

#[resilient_test(timeout = "30s", isolation = "process")]
async fn a_body_past_the_limit_reaches_the_page_but_cannot_be_read(page: Page) -> Result {
    let app = axum::Router::new()
        .route("/", axum::routing::get(async || "Here"))
        .route("/large", axum::routing::get(async || vec![b'x'; 65 << 20]));
    let server = mendwright::serve(|listener| axum::serve(listener, app)).await?;
    page.goto(server.url("/")).await?;
    let size = "fetch('/large').then(it => it.arrayBuffer()).then(it => it.byteLength)";
    assert_eq!(page.evaluate::<usize>(size).await?, 65 << 20);
    let response = page.wait_for_response("**/large").await?;
    assert_error(response.body().await.map(|body| body.len()), Navigation, "64 MiB");
    Ok(())
}

#[resilient_test(heal = "on")]
async fn a_document_past_the_limits_works_but_is_not_healed(page: Page) -> Result {
    let many = "box.innerHTML = '<i></i>'.repeat(100_000)";
    let deep = "let at = box; for (let n = 0; n < 1000; n++) at = at.appendChild(document.createElement('i'))";
    for (script, limit) in [(many, "limit of 100000 elements"), (deep, "limit of 1000 levels")] {
        show(&page, &format!("<button id=save-all>Save</button><p id=box hidden></p><script>{{ {script} }}</script>")).await?;
        page.locator("#save-all").click().timeout(Duration::from_secs(30)).await?;
        assert_error(
            page.locator("#saveAll").click().timeout(Duration::from_secs(3)).await,
            NotFound,
            limit,
        );
    }
    Ok(())
}

#[resilient_test]
async fn locators_that_are_nested_past_the_limit_are_refused(page: Page) -> Result {
    show(&page, &format!("{}<p>Deep</p>", "<div>".repeat(50))).await?;
    let nested = |levels: usize, wrap: fn(Locator, Locator) -> Locator| {
        (0..levels).fold(page.locator("p"), |inner, _| wrap(page.locator(":scope > div"), inner))
    };
    assert_eq!(
        page.locator("body").filter(nested(49, |outer, inner| outer.filter(inner))).count().await?,
        1
    );
    for wrap in
        [|outer: Locator, inner| outer.filter(inner), |outer: Locator, inner| outer.or(inner)]
    {
        assert_error(nested(500, wrap).count().await, Usage, "limit of 50 levels");
    }
    assert_error(
        nested(40, |_, inner| inner.filter(&inner)).count().await,
        Usage,
        "limit of 100000 bytes",
    );
    let chained = (0..500).fold(page.locator("body"), |outer, _| outer.filter(page.locator("p")));
    expect(chained).to_have_count(1).await
}
