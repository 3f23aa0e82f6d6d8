//! Tests of `route.stream()`.

use mendwright::ErrorKind::{Navigation, Unsupported, Usage};
use mendwright::prelude::*;
use mendwright::{Route, Step};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::support::assert_error;
use crate::support::engines::is_firefox;
use crate::support::site::Site;

/// An app that lists what it reads. The piece `fail` shows an alert a little later.
const READER: &str = "<p></p><script>
    const fail = () => document.body.insertAdjacentHTML('beforeend', '<b role=alert>No</b>');
    function note(text) {
        document.querySelector('p').append(`${text};`);
        if (text === 'fail') setTimeout(fail, 150);
    }
    async function read(url, options) {
        document.querySelector('p').textContent = '';
        try {
            response = await fetch(url, options);
            for await (const text of response.body.pipeThrough(new TextDecoderStream())) note(text);
            note('end');
        } catch { note('failed') }
    }
    function listen(url) {
        events = new EventSource(url);
        events.onmessage = ({ data }) => note(data.replace('\\n', '+'));
        events.addEventListener('price', ({ data }) => note(`price ${data}`));
    }</script>";

/// Shows the app, and adds a route that hands its requests to the test.
async fn show_reader(page: &Page) -> Result<(Site, UnboundedReceiver<Route>)> {
    let (sender, routes) = unbounded_channel();
    page.route("**/feed", async move |route| Ok(sender.send(route)?)).await?;
    Ok((Site::show(page, READER).await?, routes))
}

async fn start(page: &Page, call: &str) -> Result {
    page.evaluate(format!("void {call}")).settle(false).await
}

async fn expect_read(page: &Page, pieces: &str) -> Result {
    expect(page.locator("p")).to_have_text(pieces).await
}

/// Asserts that a count, which waits as a check of absence does, sees the alert that `send_fail`
/// leads to. The piece is sent three times, since repeated pieces must not be taken for a server's
/// heartbeat.
async fn assert_alerts_are_seen(page: &Page, send_fail: impl Fn() -> Step) -> Result {
    let alert = page.get_by_role(Role::Alert);
    for _ in 0..3 {
        send_fail().await?;
        // The first count waits for the open stream until its timeout. The others do not.
        assert_eq!(alert.count().timeout(Duration::from_secs(2)).await?, 1);
        alert.evaluate::<()>("it => it.remove()").settle(false).await?;
    }
    Ok(())
}

#[resilient_test]
async fn a_body_arrives_piece_by_piece(page: Page) -> Result {
    let (site, mut routes) = show_reader(&page).await?;
    start(&page, "read('/feed', { method: 'POST', body: 'a', headers: { 'x-a': 'b' } })").await?;
    let started = routes.recv().await.unwrap().stream().status(201).header("x-model", "m").await;
    if is_firefox() {
        assert_error(started, Unsupported, "`route.stream()`");
        return expect_read(&page, "failed;").await;
    }
    let stream = started?;
    stream.write("one").await?;
    expect_read(&page, "one;").await?;
    let head = "[response.url, response.status, response.redirected, response.headers.get('x-model')].join()";
    assert_eq!(page.evaluate::<String>(head).await?, site.url("/feed,201,false,m"));
    assert_alerts_are_seen(&page, || stream.write("fail")).await?;
    stream.end().await?;
    expect_read(&page, "one;fail;fail;fail;end;").await?;
    assert_error(stream.write("late").await, Navigation, "the response has ended");
    expect(&page).to_have_requested(site.url("/feed")).await?;

    let other_origin = site.foreign_url("/feed");
    for call in [
        format!("read('{other_origin}', {{ credentials: 'include', headers: {{ 'x-a': 'b' }} }})"),
        format!("read('{other_origin}')"),
        "read('/feed', { mode: 'same-origin' })".to_owned(),
    ] {
        start(&page, &call).await?;
        let route = routes.recv().await.unwrap();
        let stream = route.stream().header("access-control-allow-origin", site.url("")).await?;
        stream.write("two").await?;
        drop(stream);
        expect_read(&page, "two;end;").await?;
    }
    start(&page, "read('/feed')").await?;
    let with_cookie = routes.recv().await.unwrap().stream().header("Set-Cookie", "a=b");
    assert_error(with_cookie.await, Usage, "use `add_cookies`");
    assert_eq!(site.requests_for("/feed"), 0);
    Ok(())
}

#[resilient_test(allowed_hosts = "127.0.0.1")]
async fn server_sent_events_arrive_one_by_one(page: Page) -> Result {
    let (_site, mut routes) = show_reader(&page).await?;
    start(&page, "listen('/feed')").await?;
    let started = routes.recv().await.unwrap().stream().await;
    if is_firefox() {
        assert_error(started, Unsupported, "`route.stream()`");
        return start(&page, "events.close()").await;
    }
    let stream = started?;
    stream.send_event("two\nlines").await?;
    stream.send_named_event("price", "7").await?;
    expect_read(&page, "two+lines;price 7;").await?;
    assert_alerts_are_seen(&page, || stream.send_event("fail")).await?;
    assert_error(stream.send_named_event("a\nb", "").await, Usage, "line break");
    start(&page, "events.close()").await?;
    assert_error(stream.send_event("late").await, Navigation, "stopped reading");

    page.route("**/answer", async |route| {
        let stream = route.stream().await?;
        stream.write("whole").await
    })
    .await?;
    start(&page, "read('/answer')").await?;
    expect_read(&page, "whole;end;").await
}

#[resilient_test]
async fn a_stream_follows_its_request_into_a_sign_in(page: Page) -> Result {
    if is_firefox() {
        return Ok(());
    }
    let (site, mut routes) = show_reader(&page).await?;
    page.sign_in_once("reader of a stream", async |page| {
        page.goto(site.url("/")).await?;
        start(&page, "read('/feed')").await?;
        let stream = routes.recv().await.unwrap().stream().await?;
        // A write that does not learn of its delivery takes a second.
        let began = std::time::Instant::now();
        for _ in 0..10 {
            stream.write("a").await?;
        }
        assert!(began.elapsed() < Duration::from_secs(10));
        stream.end().await?;
        expect_read(&page, &("a;".repeat(10) + "end;")).await?;
        page.evaluate("localStorage.user = 'ada'").await
    })
    .await
}
