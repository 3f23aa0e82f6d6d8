//! Endless work is paid for once, and that hides no later work.

use std::time::Instant;

use mendwright::ErrorKind::Assertion;

use super::*;
use crate::support::refusal;

/// A check that waits for endless work takes all of its timeout, and never less.
async fn waits_whole_timeout(page: &Page) -> Result<bool> {
    let started = Instant::now();
    no_error(page).await?;
    Ok(started.elapsed() >= Duration::from_secs(5))
}

#[test]
fn background_work_is_waited_for_once_in_a_run() {
    // No other test makes these requests, so none has paid for them.
    let scripts = [
        ("long poll", "fetch(`/api/hang?once=poll&at=${Date.now()}`)"),
        ("poll", "setInterval(() => fetch('/api/delay?once'), 700)"),
        (
            "poll with pauses",
            "(async () => { for (;;) await fetch('/api/delay?ms=50&once'), await sleep(600) })()",
        ),
        ("silent socket", "connect('?once')"),
        ("socket with heartbeats", "connect('?tick=200&once')"),
        ("event stream", "new EventSource('/api/sse?once')"),
        (
            "streamed body",
            "fetch('/api/sse?once=body').then(async r => { for await (const _ of r.body); })",
        ),
        (
            "lock",
            "for (const _ of 'ab') navigator.locks.request('once', () => new Promise(() => {}))",
        ),
    ];
    in_parallel(&scripts, |script| {
        for is_first in [true, false] {
            let verdict = TestRuns::new().run_with(&[WIDE_POOL], async |page| {
                let _site = open(&page, script).await?;
                assert_eq!(waits_whole_timeout(&page).await?, is_first);
                assert!(!waits_whole_timeout(&page).await?);
                Ok(())
            });
            assert_eq!(verdict, Ok(()));
        }
    });
}

#[test]
fn a_kind_of_message_is_waited_for_once_in_a_test_and_other_kinds_afresh() {
    let scripts = [
        (
            "counted",
            "const s = connect('?tick=200'); let n = 0; go.onclick = () => s.send(`seen ${++n}`); other.onclick = () => s.send('2500:failed')",
        ),
        (
            "differing in a number",
            "const s = connect(); s.onmessage = fail; go.onclick = () => s.send('999999:x'); other.onclick = () => s.send('2500:x')",
        ),
        (
            "long answer",
            "const s = connect(); go.onclick = () => s.send('0:One|10:Two|20:End'); other.onclick = () => s.send('0:One|10:Two|20:Three|2500:failed')",
        ),
        (
            "after a 202",
            "new EventSource('/api/events').onmessage = show; go.onclick = () => ask(0, 202); other.onclick = () => fetch('/api/publish?ms=2500&body=failed')",
        ),
        (
            "after a response that draws nothing",
            "new EventSource('/api/events').onmessage = show; go.onclick = () => ask(0, 204, 'POST'); other.onclick = () => fetch('/api/publish?ms=2500&body=failed&code=204', { method: 'POST' })",
        ),
    ];
    each_passes(&scripts, async |page, script| {
        let _site = open(&page, script).await?;
        for is_first in [true, false] {
            page.locator("#go").click().await?;
            assert_eq!(waits_whole_timeout(&page).await?, is_first);
        }
        page.locator("#other").click().await?;
        refusal(no_error(&page).await, Assertion, "visible");
        Ok(())
    });
}

#[test]
fn another_app_with_like_work_is_waited_for() {
    let script =
        "document.title = location.search; navigator.serviceWorker.register('/install.js');
        navigator.serviceWorker.ready.then(fail)";
    each_passes(&[("two apps", script)], async |page, script| {
        for (name, request) in [("endless", "/api/hang"), ("slow", "/api/delay?ms=2000")] {
            let worker = format!("oninstall = event => event.waitUntil(fetch('{request}'))");
            let html = format!("{KIT}<script>{script}</script>");
            let site = Site::new(&[("/", &html), ("/install.js", &worker)]).await;
            page.goto(site.url(&format!("/?{name}"))).await?;
            assert_eq!(no_error(&page).holds().await?, name == "endless");
        }
        Ok(())
    });
}

#[test]
fn a_request_that_has_been_seen_to_end_is_waited_for_again() {
    let script = "fetch('/list.js?slow=5600').then(r => r.ok ? fail() : finish())";
    each_passes(&[("slow list", script)], async |page, script| {
        let site = open(&page, script).await?;
        assert!(waits_whole_timeout(&page).await?);
        expect(page.locator("#out")).to_have_text("done").await?;
        site.put("/list.js", "");
        page.reload().await?;
        assert!(waits_whole_timeout(&page).await?);
        Ok(())
    });
}

#[test]
fn a_request_that_a_route_holds_is_not_remembered() {
    each_passes(
        &[("held", "fetch('/api/delay?ms=1000&held').then(fail)")],
        async |page, script| {
            page.route("**/api/delay*", async |_route| std::future::pending().await)
                .times(1)
                .await?;
            let _site = open(&page, script).await?;
            no_error(&page).await?;
            page.reload().await?;
            refusal(no_error(&page).await, Assertion, "visible");
            Ok(())
        },
    );
}
