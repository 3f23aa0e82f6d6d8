//! Tests of work that never ends, such as a poll or an open socket. The first check of absence
//! waits its whole timeout for such work. Later checks skip that work, but still wait for any
//! other.

use std::time::Instant;

use mendwright::ErrorKind::Assertion;

use super::*;
use crate::support::assert_error;

/// Runs a check of absence, and returns whether it took the whole default timeout of 5 s, as a
/// check that waits for endless work always does.
async fn waits_whole_timeout(page: &Page) -> Result<bool> {
    let started = Instant::now();
    expect_no_error(page).await?;
    Ok(started.elapsed() >= Duration::from_secs(5))
}

#[test]
fn background_work_is_waited_for_once_in_a_run() {
    // Endless work is remembered for the whole process. The word `once` makes this work differ from
    // that of all other tests, so none of them has waited for it yet.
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
            let result = TestRuns::new().run_with(&[LARGE_POOL], async |page| {
                let _site = open(&page, script).await?;
                assert_eq!(waits_whole_timeout(&page).await?, is_first);
                assert!(!waits_whole_timeout(&page).await?);
                Ok(())
            });
            assert_eq!(result, Ok(()));
        }
    });
}

#[test]
fn each_kind_of_message_is_waited_for_once_in_a_test() {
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
    assert_each_passes(&scripts, async |page, script| {
        let _site = open(&page, script).await?;
        for is_first in [true, false] {
            page.locator("#go").click().await?;
            assert_eq!(waits_whole_timeout(&page).await?, is_first);
        }
        page.locator("#other").click().await?;
        assert_error(expect_no_error(&page).await, Assertion, "visible");
        Ok(())
    });
}

#[test]
fn similar_work_of_another_app_is_still_waited_for() {
    let script =
        "document.title = location.search; navigator.serviceWorker.register('/install.js');
        navigator.serviceWorker.ready.then(fail)";
    assert_each_passes(&[("two apps", script)], async |page, script| {
        for (name, request) in [("endless", "/api/hang"), ("slow", "/api/delay?ms=2000")] {
            let worker = format!("oninstall = event => event.waitUntil(fetch('{request}'))");
            let html = format!("{PAGE_WITH_HELPERS}<script>{script}</script>");
            let site = Site::new(&[("/", &html), ("/install.js", &worker)]).await;
            page.goto(site.url(&format!("/?{name}"))).await?;
            assert_eq!(expect_no_error(&page).holds().await?, name == "endless");
        }
        Ok(())
    });
}

#[test]
fn a_request_that_has_been_seen_to_end_is_waited_for_again() {
    let script = "fetch('/list.js?slow=5600').then(r => r.ok ? fail() : finish())";
    assert_each_passes(&[("slow list", script)], async |page, script| {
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
    assert_each_passes(
        &[("held", "fetch('/api/delay?ms=1000&held').then(fail)")],
        async |page, script| {
            page.route("**/api/delay*", async |_route| std::future::pending().await)
                .times(1)
                .await?;
            let _site = open(&page, script).await?;
            expect_no_error(&page).await?;
            page.reload().await?;
            assert_error(expect_no_error(&page).await, Assertion, "visible");
            Ok(())
        },
    );
}
