//! Tests of the listeners for requests, console messages, errors, sockets and workers, and of the
//! lists of those events.

use std::sync::{Arc, Mutex};

use mendwright::ErrorKind::Unsupported;
use mendwright::prelude::*;
use mendwright::{AbortReason, WebSocketMessage};

use crate::support::engines::{by_engine, is_firefox};
use crate::support::site::{Site, closed_port};
use crate::support::test_runs::TestRuns;
use crate::support::{assert_error, fetch_text};

/// The lines that a test's listeners have noted.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// Returns a listener that notes the line which `describe` gives for its event.
    fn listener<T>(&self, describe: fn(T) -> String) -> impl Fn(T) + Clone + use<T> {
        let log = self.clone();
        move |event| log.0.lock().unwrap().push(describe(event))
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn last_part(url: &str) -> &str {
    url.rsplit('/').next().unwrap()
}

#[resilient_test]
async fn a_request_is_followed_from_its_start_to_its_end(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    let log = Log::default();
    let on_request = page
        .on_request(log.listener(|it: mendwright::Request| format!("> {}", last_part(it.url()))));
    page.on_response(log.listener(|it: mendwright::Response| format!("< {}", it.status())));
    page.on_request_finished(log.listener(|_| "finished".to_owned()));
    page.context().on_request_failed(log.listener(|_| "failed".to_owned()));

    fetch_text(&page, "/api/redirect?to=delay%3Fms=50%26code=404").await?;
    let requests = page.requests().await?;
    let hops = ["> redirect?to=delay%3Fms=50%26code=404", "> delay?ms=50&code=404"];
    assert_eq!(log.take(), [hops[0], "< 302", "finished", hops[1], "< 404", "finished"]);
    let [document, _, last] = &requests[..] else { panic!("{requests:?}") };
    assert!(document.is_navigation_request() && !last.is_navigation_request());
    assert_eq!((last.failure(), last.response().await?.unwrap().status()), (None, 404));
    let timing = last.timing();
    assert!(timing.response_start.is_some() && timing.response_start <= timing.response_end);
    assert_eq!(last.frame().await?.url().await?, site.url("/"));
    assert_eq!(page.responses().await?.len(), 3);

    on_request.remove();
    let (port, _socket) = closed_port();
    fetch_text(&page, &format!("http://127.0.0.1:{port}/")).await?;
    let failed = page.failed_requests().await?;
    assert_eq!((log.take(), failed.len()), (vec!["failed".to_owned()], 1));
    assert!(failed[0].failure().unwrap().contains("CONNECTION_REFUSED"));
    assert!(failed[0].response().await?.is_none());

    page.clear_requests().await?;
    fetch_text(&page, "/api/status?code=204").await?;
    assert_eq!((page.requests().await?.len(), page.failed_requests().await?.len()), (1, 0));
    Ok(())
}

#[test]
fn a_route_aborts_with_the_reason_that_it_is_given() {
    let outcome = TestRuns::new().run_with(&[], async |page| {
        Site::show(&page, "").await?;
        page.route("**/slow", |route| route.abort_with(AbortReason::TimedOut)).await?;
        let failed = page.wait_for_request_failed("**/slow");
        assert_eq!(fetch_text(&page, "/slow").await?, "failed");
        assert_eq!(
            failed.await?.failure().unwrap(),
            by_engine("net::ERR_TIMED_OUT", "NS_ERROR_ABORT")
        );
        Ok(())
    });
    let report = outcome.err().unwrap_or_default();
    assert_eq!(report.is_empty(), !is_firefox(), "{report}");
    assert!(report.contains(by_engine("", "aborting with `AbortReason::TimedOut`")), "{report}");
}

#[resilient_test]
async fn console_messages_and_errors_are_heard_and_listed(page: Page) -> Result {
    let log = Log::default();
    page.on_console(log.listener(|it: mendwright::ConsoleMessage| format!("{} {it}", it.kind())));
    page.on_page_error(log.listener(|it: mendwright::PageError| it.message().to_owned()));
    let html = format!(
        "<script>console.log('key', '{}', 1); console.warn('low')</script>
        <button onclick=\"setTimeout(() => {{ throw new TypeError('late') }}, 100)\">Go</button>",
        Secret::new("hunter2").expose()
    );
    let site = Site::show(&page, &html).await?;
    page.locator("button").click().await?;
    let errors = page.page_errors().await?;
    assert_eq!(log.take(), ["log key [secret] 1", "warning low", "TypeError: late"]);
    let [error] = &errors[..] else { panic!("{errors:?}") };
    assert!(error.stack()[0].starts_with(&site.url("/")), "{:?}", error.stack());

    // A list outlasts the document.
    page.goto("about:blank").await?;
    let messages = page.console_messages().await?;
    assert_eq!(Vec::from_iter(messages.iter().map(|it| it.text())), ["key hunter2 1", "low"]);
    assert!(!format!("{messages:?}").contains("hunter2"));
    let other = page.context().new_page().await?;
    let logged = page.context().wait_for_console_message();
    other.evaluate::<()>("console.info('other')").await?;
    assert_eq!(logged.await?.text(), "other");
    page.clear_console_messages().await?;
    assert!(page.console_messages().await?.is_empty() && log.take().is_empty());
    assert_eq!(page.context().console_messages().await?.len(), 3);
    Ok(())
}

#[test]
fn a_failing_listener_fails_the_test_and_listening_excuses_no_error() {
    let report = TestRuns::new().assert_fails("the listener at", async |page| {
        page.on_response(|response| assert!(response.status() < 500, "a server error"));
        page.on_page_error(|error| {
            if error.message().contains("Harmless") {
                error.allow();
            }
        });
        let html = "<script>throw Error('Harmless')</script><script>throw Error('Serious')</script>
            <button onclick=\"fetch('/api/delay?ms=100&code=500')\">Go</button>";
        Site::show(&page, html).await?;
        page.clear_page_errors().await?;
        page.locator("button").click().await
    });
    assert!(report.contains("a server error") && report.contains("Serious"), "{report}");
    assert!(!report.contains("Harmless"), "{report}");
}

#[test]
fn a_socket_and_its_messages_are_watched() {
    let outcome = TestRuns::new().run_with(&[], async |page| {
        let log = Log::default();
        let note = log.listener(|message: WebSocketMessage| format!("{message:?}"));
        page.on_web_socket(move |socket| drop(socket.on_frame_received(note)));
        let opened = page.wait_for_web_socket();
        let html = "<script>socket = new WebSocket(`ws://${location.host}/api/socket`);
            socket.onopen = () => socket.send('0:hello');
            socket.onmessage = ({ data }) => {
                document.body.append('Answered');
                if (data != 'hello') socket.close();
            }</script>
            <button onclick=\"socket.send(new TextEncoder().encode('50:b'))\">Send</button>";
        Site::show(&page, html).await?;
        if is_firefox() {
            assert_error(opened.await, Unsupported, "watching a WebSocket");
            assert_error(page.web_sockets().await, Unsupported, "watching a WebSocket");
            return Ok(());
        }
        let socket = opened.await?;
        socket.wait_for_frame_received(|message| message.as_text() == Some("hello")).await?;
        assert!(!socket.is_closed() && socket.url().ends_with("/api/socket"));
        page.locator("button").click().await?;
        assert_eq!(socket.frames_received().await?, ["hello".into(), b"b".to_vec().into()]);
        assert_eq!(socket.frames_sent().await?, ["0:hello".into(), b"50:b".to_vec().into()]);
        assert_eq!(log.take(), ["Text(\"hello\")", "Binary([98])"]);
        socket.wait_for_close().await?;
        assert_eq!(page.web_sockets().await?.len(), 1);
        Ok(())
    });
    // In Firefox, the listener would never be called, so adding it fails the test.
    let report = outcome.err().unwrap_or_default();
    assert_eq!(report.is_empty(), !is_firefox(), "{report}");
    assert!(report.contains(by_engine("", "watching a WebSocket")), "{report}");
    assert!(!report.contains("panicked"), "{report}");
}

#[resilient_test]
async fn a_worker_is_listed_while_it_runs(page: Page) -> Result {
    let site = Site::show(&page, "").await?;
    site.put("/worker.js", "answer = 42; postMessage(0)");
    let log = Log::default();
    page.on_worker(log.listener(|it: mendwright::Worker| last_part(it.url()).to_owned()));
    let started = page.wait_for_worker();
    let start = "new Promise(done => (worker = new Worker('/worker.js')).onmessage = () => done())";
    page.evaluate::<()>(start).await?;
    let worker = started.await?;
    assert_eq!((page.workers().await?.len(), log.take()), (1, vec!["worker.js".to_owned()]));
    let answer = worker.evaluate::<u32>("answer").await;
    if is_firefox() {
        assert_error(answer, Unsupported, "worker");
    } else {
        assert_eq!(answer?, 42);
    }
    worker.on_close(log.listener(|_| "closed".to_owned()));
    page.goto("about:blank").await?;
    worker.wait_for_close().await?;
    assert_eq!((page.workers().await?.len(), log.take()), (0, vec!["closed".to_owned()]));

    page.goto(site.url("/")).await?;
    page.evaluate::<()>(start).await?;
    let worker = page.workers().await?.remove(0);
    page.close().await?;
    worker.wait_for_close().await?;
    assert_eq!(page.context().workers().await?.len(), 0);
    Ok(())
}
