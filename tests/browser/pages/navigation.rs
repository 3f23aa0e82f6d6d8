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

/// Starts a server that sends `response` for every request, and then closes the connection. Returns
/// its URL.
async fn serve_raw(response: &'static str) -> String {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/orders", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut connection, _)) = listener.accept().await {
            tokio::spawn(async move {
                let mut lines = BufReader::new(&mut connection).lines();
                while lines
                    .next_line()
                    .await
                    .is_ok_and(|line| line.is_some_and(|it| !it.is_empty()))
                {}
                let _ = connection.write_all(response.as_bytes()).await;
            });
        }
    });
    url
}

#[resilient_test]
async fn a_url_that_could_not_be_loaded_is_not_the_pages_url(page: Page) -> Result {
    let url = serve_raw("").await;
    let _site = Site::show(&page, &format!("<a href={url}>Orders</a>")).await?;
    page.get_by_text("Orders").click().await?;
    let outcome = expect(&page).to_have_url(&url).timeout(Duration::from_secs(2)).await;
    assert_error(outcome, mendwright::ErrorKind::Assertion, "error");
    Ok(())
}

#[resilient_test]
async fn nothing_counts_as_absent_from_a_document_that_was_cut_short(page: Page) -> Result {
    let url = serve_raw(
        "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 5000\r\n\r\n\
         <!doctype html><meta charset=utf-8><h1>Your orders</h1>",
    )
    .await;
    let _site = Site::show(&page, &format!("<a href={url}>Orders</a>")).await?;
    page.get_by_text("Orders").click().await?;
    expect(page.locator("h1")).to_have_text("Your orders").await?;
    let check = expect(page.locator(".error")).to_be_hidden().timeout(Duration::from_secs(1));
    let report = check.await.unwrap_err().to_string();
    assert!(report.contains("so an absence proves nothing"), "{report}");
    Ok(())
}
