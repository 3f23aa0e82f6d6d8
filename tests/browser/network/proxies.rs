//! Tests of the settings `proxy` and `proxy_bypass`.

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use mendwright::ErrorKind::{Navigation, Settings, Unsupported};
use mendwright::prelude::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::engines::is_firefox;
use crate::support::site::{Site, closed_port};
use crate::support::test_runs::TestRuns;
use crate::support::{assert_error, fetch_text};

/// Starts a proxy that wants the user `ada` with the password `hunter2`, and returns its port. It
/// forwards nothing, and answers with the URL that it was asked for.
async fn start_proxy() -> u16 {
    let answer = async |uri: Uri, headers: HeaderMap| match headers.get("proxy-authorization") {
        Some(given) if given == "Basic YWRhOmh1bnRlcjI=" => {
            format!("proxied {uri}").into_response()
        }
        _ => {
            let challenge = [("proxy-authenticate", "Basic realm=\"proxy\"")];
            (StatusCode::PROXY_AUTHENTICATION_REQUIRED, challenge, "who?").into_response()
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move { axum::serve(listener, axum::Router::new().fallback(answer)).await });
    port
}

/// Starts a SOCKS 5 proxy, and returns its port. It forwards nothing, and answers each request with
/// the host name that it was asked to connect to.
async fn start_socks_proxy() -> u16 {
    async fn serve(mut stream: TcpStream) -> std::io::Result<()> {
        let mut message = [0; 4096];
        stream.read_exact(&mut message[..2]).await?;
        let methods = usize::from(message[1]);
        stream.read_exact(&mut message[..methods]).await?;
        stream.write_all(&[5, 0]).await?;
        // Five bytes come before the name, and the port's two bytes come after it.
        let length = stream.read(&mut message).await?;
        let host = String::from_utf8_lossy(message.get(5..length.saturating_sub(2)).unwrap_or(b""));
        let answer = format!("HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\nsocks {host}");
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        let _request_length = stream.read(&mut message).await?;
        stream.write_all(answer.as_bytes()).await
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    port
}

#[test]
fn pages_and_the_client_use_the_proxy_and_its_failures_name_it() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let port = runtime.block_on(start_proxy());
    let proxy = format!("http://ada:hunter2@127.0.0.1:{port}");
    let settings = [("proxy", &*proxy), ("proxy_bypass", "localhost")];
    let outcome = TestRuns::new().run_with(&settings, async |page| {
        let site = Site::new(&[]).await;
        let echo = "/api/echo?header=proxy-authorization";
        let proxied = format!("proxied {}", site.url(echo));
        for (url, answer) in [(site.url(echo), &*proxied), (site.foreign_url(echo), "GET -")] {
            page.goto(&url).await?;
            expect(page.locator("body")).to_have_text(answer).await?;
            assert_eq!(fetch_text(&page, &url).await?, answer);
            assert_eq!(page.request().get(&url).await?.text().await?, answer);
        }
        assert_eq!(site.requests_for("/api/echo"), 3);
        // A server that asks for a password does not get the proxy's.
        assert_eq!(fetch_text(&page, "/api/private").await?, "who?");

        let (closed, _socket) = closed_port();
        let browser = page.context().browser();
        let open = async |proxy: String| {
            browser.new_context().proxy(proxy).proxy_bypass([""; 0]).await?.new_page().await
        };
        let url = site.url("/api/forbidden");
        let page = open(format!("127.0.0.1:{closed}")).await?;
        assert_error(page.request().get(&url).await, Navigation, "through the `proxy`");
        assert_error(page.goto(&url).await, Navigation, "the `proxy` cannot be reached");
        // Firefox remembers a proxy's password for all its contexts, so this needs another proxy.
        let page = open(format!("ada:mistaken@127.0.0.1:{}", start_proxy().await)).await?;
        assert_eq!(page.request().get(&url).await?.status(), 407);
        let refused = page.goto(&url).response().await;
        if is_firefox() {
            assert_error(refused, Navigation, "refuses the password");
        } else {
            assert_eq!(refused?.status(), 407);
        }

        let page = open(format!("socks5://127.0.0.1:{}", start_socks_proxy().await)).await?;
        let url = site.foreign_url("/api/forbidden");
        assert_eq!(page.request().get(&url).await?.text().await?, "socks localhost");
        assert_eq!(page.goto(&url).response().await?.text().await?, "socks localhost");
        assert_eq!(site.requests_for("/api/forbidden"), 0);
        Ok(())
    });
    outcome.unwrap_or_else(|report| panic!("{report}"));
}

#[resilient_test]
async fn a_proxy_that_cannot_work_is_refused(browser: mendwright::Browser) -> Result {
    let bad = browser.new_context().proxy("http://ada:hunter2@127.0.0.1:port");
    let error = assert_error(bad.await, Settings, "invalid port number");
    let shown = format!("{error} {error:?}");
    assert!(shown.contains("proxy") && !shown.contains("hunter2"), "{shown}");

    let (port, _socket) = closed_port();
    let with_proxy = || browser.new_context().proxy(format!("127.0.0.1:{port}"));
    assert_error(with_proxy().allowed_hosts(["localhost"]).await, Settings, "`allowed_hosts`");
    if is_firefox() {
        assert_error(with_proxy().await, Unsupported, "a `proxy` for one context");
    }
    Ok(())
}
