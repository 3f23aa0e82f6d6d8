//! Tests of `goto` and of links, also with a server that does not respond and with a page that
//! hangs or crashes.

use mendwright::ErrorKind::{Browser, Navigation, Timeout, Usage};
use mendwright::prelude::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

#[resilient_test]
async fn the_default_viewport_locale_and_time_zone_are_fixed(page: Page) -> Result {
    let _site = Site::show(&page, "").await?;
    let facts = "[innerWidth, innerHeight, devicePixelRatio, navigator.language, (1234.5).toLocaleString(),
        Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-color-scheme: light)').matches, document.hasFocus()].join(' ')";
    assert_eq!(page.evaluate::<String>(facts).await?, "1280 720 1 en-US 1,234.5 UTC true true");
    Ok(())
}

#[resilient_test]
async fn goto_ends_for_a_fragment_an_empty_answer_and_a_download(page: Page) -> Result {
    let site = Site::show(&page, "<p>Home</p>").await?;
    site.put("/file", "x");
    site.put("/file.headers.json", r#"{ "content-disposition": "attachment" }"#);
    page.goto(site.url("/#part")).await?;
    assert_error(page.goto(site.url("/api/status?code=204")).await, Navigation, "gave no page");
    assert_error(page.goto(site.url("/file")).await, Navigation, "is a download");
    page.wait_for_settled().await?;
    expect(&page).to_have_url("/#part").await
}

#[resilient_test]
async fn a_link_that_leads_to_no_page_leaves_the_page_settled(page: Page) -> Result {
    let html = "<a href='/api/status?code=204'>a</a> <a href=/file>b</a> <a href=mailto:ada@example.test>c</a>
        <a href=#x>d</a> <a href=/ target=_blank>e</a> <a href=javascript:void(0)>f</a> <a href=/ download>g</a>";
    let site = Site::show(&page, html).await?;
    site.put("/file", "x");
    site.put("/file.headers.json", r#"{ "content-disposition": "attachment" }"#);
    for index in 0..7 {
        page.locator("a").nth(index).click().await?;
        page.wait_for_settled().await?;
    }
    Ok(())
}

#[resilient_test]
async fn goto_waits_for_load_and_follows_an_early_redirect(page: Page) -> Result {
    let site = Site::new(&[
        ("/", "<script>location = '/next'</script><img src=/api/hang>"),
        ("/next", "<img src='/api/delay?ms=300'>"),
    ])
    .await;
    page.goto(site.url("/")).await?;
    let seen: String =
        page.evaluate("location.pathname + ' ' + document.readyState").settle(false).await?;
    assert_eq!(seen, "/next complete");
    Ok(())
}

#[resilient_test]
async fn a_server_that_never_answers_leaves_the_page_usable(page: Page) -> Result {
    let site = Site::show(&page, "<a href=/api/hang>Slow</a>").await?;
    assert_error(
        page.goto(site.url("/api/hang")).timeout(BRIEF).await,
        Navigation,
        "did not answer",
    );
    page.locator("a").click().await?;
    assert_error(
        expect(page.locator("#error")).to_be_hidden().timeout(BRIEF).await,
        Timeout,
        "the navigation to",
    );
    page.goto(site.url("/api/delay?body=back")).settle(false).await?;
    expect(page.locator("body")).to_have_text("back").await
}

#[resilient_test]
async fn a_dropped_connection_is_tried_again(page: Page) -> Result {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?);
    tokio::spawn(async move {
        let mut requests = 0;
        while let Ok((mut socket, _)) = listener.accept().await {
            requests += usize::from(socket.read(&mut [0; 4096]).await.unwrap_or(0) > 0);
            if requests > 2 {
                let _ = socket.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\nup").await;
            }
        }
    });
    page.goto(url).await?;
    expect(page.locator("body")).to_have_text("up").await
}

#[resilient_test]
async fn a_bad_url_fails_at_once(page: Page) -> Result {
    assert_error(page.goto("/login").await, Usage, "no base URL is set");
    assert_error(
        page.goto("localhost:3000").await,
        Usage,
        "did you mean \"http://localhost:3000\"",
    );
    assert_error(page.goto("http://").await, Usage, "is not a URL");
    Ok(())
}

#[resilient_test]
async fn goto_leaves_a_page_that_has_a_beforeunload_handler(page: Page) -> Result {
    let site =
        Site::show(&page, "<input><script>onbeforeunload = e => e.preventDefault()</script>")
            .await?;
    page.locator("input").click().await?;
    page.goto(site.url("/api/delay?body=left")).await?;
    expect(page.locator("body")).to_have_text("left").await
}

#[resilient_test]
async fn a_hung_page_fails_the_step_in_time(page: Page) -> Result {
    show(&page, "<button onclick='for (;;);'>Hang</button>").await?;
    assert_error(
        page.locator("button").click().timeout(BRIEF).await,
        Timeout,
        "did not answer after the input",
    );
    Ok(())
}

#[resilient_test]
async fn a_crashed_page_fails_every_step_at_once(page: Page) -> Result {
    show(&page, "<p>Text</p>").await?;
    assert_error(page.cdp("Page.crash", ()).timeout(Duration::MAX).await, Browser, "crashed");
    assert_error(
        expect(page.locator("#none")).to_be_hidden().timeout(Duration::MAX).await,
        Browser,
        "crashed",
    );
    page.close().await?;
    assert!(page.is_closed());
    Ok(())
}

#[resilient_test]
async fn the_first_blank_document_can_be_used_and_later_ones_are_tracked_once(
    page: Page,
) -> Result {
    let site = Site::new(&[("/", "<p>Served</p>")]).await;
    let late = "setTimeout(() => document.body.innerHTML = '<p>Late</p>', 300)";
    page.evaluate::<()>(late).await?;
    assert_eq!(page.locator("p").count().await?, 1);
    page.goto(site.url("/")).await?;
    let stack = "new Promise(resolve => setTimeout(() => resolve(new Error().stack)))";
    let stack: String = page.evaluate(stack).await?;
    // Mendwright's wrapper around a timer's callback appears once in the stack. It would appear
    // twice if the page scripts had been installed twice.
    assert_eq!(stack.matches("wrappedCallback").count(), 1, "{stack}");
    Ok(())
}
