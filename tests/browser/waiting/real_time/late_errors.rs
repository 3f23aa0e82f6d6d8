//! Tests that a check of absence, such as `to_be_hidden`, does not miss an error that appears late:
//! the check waits for pending work of every kind, but no longer than that work lasts.

use mendwright::ErrorKind::Assertion;

use super::*;
use crate::support::assert_error;

/// Asserts for each script that the check "`#error` is hidden" fails. Each script must show the
/// error within a step's timeout, by calling `fail` or by passing the message "failed" to `show`.
fn assert_error_is_seen(scripts: &[(&str, &str)]) {
    assert_each_passes(scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        assert_error(expect_no_error(&page).await, Assertion, "visible");
        Ok(())
    });
}

#[test]
fn a_late_error_from_a_server_is_seen() {
    assert_error_is_seen(&[
        ("slow answer", "const s = connect(); go.onclick = () => s.send('3500:failed')"),
        (
            "among heartbeats",
            "const s = connect('?tick=200'); s.onopen = () => setInterval(() => s.send('50:ack'), 300); go.onclick = () => s.send('3000:failed')",
        ),
        (
            "among heartbeats that are drawn",
            "const s = connect('?tick=300'); s.addEventListener('message', () => out.textContent = Date.now()); go.onclick = () => s.send('3000:failed')",
        ),
        (
            "in bytes",
            "const s = connect('?tick=200'); s.binaryType = 'arraybuffer'; s.onmessage = e => e.data.byteLength && fail(); go.onclick = () => s.send(bytes('3000:x'))",
        ),
        (
            "in a blob",
            "const s = connect(); s.onmessage = async e => show({ data: await e.data.text() }); go.onclick = () => s.send(bytes('50:ack|3000:failed'))",
        ),
        (
            "after an acknowledgement",
            "const s = connect(); go.onclick = () => s.send('50:ack|3000:failed')",
        ),
        (
            "after progress",
            "const s = connect(); go.onclick = () => s.send('50:Saving…|3000:failed')",
        ),
        (
            "just after an answer",
            "const s = connect(); go.onclick = () => s.send('50:Saved|500:failed')",
        ),
        (
            "after many parts",
            "const s = connect(); go.onclick = () => s.send('10:One|20:Two|30:Three|3000:failed')",
        ),
        (
            "to the second of two",
            "const s = connect(); go.onclick = () => { s.send('50:Saved'); s.send('3000:failed') }",
        ),
        (
            "at the end of a chain",
            "const s = connect(), next = ['1200:b', '1200:failed']; s.onopen = () => s.send('1200:a'); s.addEventListener('message', () => next.length && s.send(next.shift()))",
        ),
        ("in a greeting", "connect('?tick=3000').onmessage = fail"),
        (
            "on a socket that the click opens",
            "go.onclick = () => { const s = connect(); s.onopen = () => s.send('50:Started|3000:failed') }",
        ),
        (
            "in a request that an answer makes",
            "const s = connect(); s.onmessage = () => ask(3500).then(fail); go.onclick = () => s.send('700:ack')",
        ),
        (
            "after a 202",
            "new EventSource('/api/events').onmessage = show; go.onclick = () => fetch('/api/publish?ms=3000&body=failed')",
        ),
        (
            "on an event stream at load",
            "new EventSource('/api/stream?sse&part=0:Started&part=3000:failed').onmessage = show",
        ),
        (
            "in a piped body",
            "go.onclick = async () => (await fetch('/api/stream?part=0:a&part=3500:b')).body.pipeThrough(new TextDecoderStream).pipeTo(new WritableStream).then(fail)",
        ),
        (
            "in a body at load",
            "fetch('/api/stream?part=0:a&part=3500:b').then(async r => { for await (const _ of r.body); fail() })",
        ),
        (
            "after a reconnection",
            "go.onclick = () => { let n = 0; new EventSource('/api/stream?sse&part=0:Begun%0Aretry:%201500').onmessage = () => n++ && fail() }",
        ),
        (
            "after a queued message",
            "const s = connect(), queue = []; setInterval(() => queue.length && s.send(queue.pop()), 50); go.onclick = () => queue.push('3000:failed')",
        ),
        ("in a slow first request", "ask(4000).then(fail)"),
        (
            "in a job's poll",
            "go.onclick = async () => { for (let n = 0; n < 7; n++) await ask(10), await sleep(500); fail() }",
        ),
        (
            "in a poll at load",
            "let n = 0; setInterval(() => ask(10).then(() => ++n == 4 && fail()), 800)",
        ),
        (
            "in retries at load",
            "(async () => { for (const ms of [500, 1000, 2000]) await ask(10, 503), await sleep(ms); fail() })()",
        ),
        (
            "in an image",
            "go.onclick = () => Object.assign(new Image, { onerror: fail, src: '/api/delay?ms=3800' })",
        ),
        (
            "in a style sheet",
            "go.onclick = () => document.head.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', onerror: fail, href: '/api/delay?ms=3500&code=404' }))",
        ),
    ]);
}

#[test]
fn a_late_error_from_a_worker_is_seen() {
    assert_error_is_seen(&[
        (
            "after computing",
            "const w = new Worker('/worker.js'); w.onmessage = show; go.onclick = () => w.postMessage(`say('Begun'); for (const end = Date.now() + 3000; Date.now() < end;); say('failed')`)",
        ),
        (
            "after a timer",
            "const w = new Worker('/worker.js'); w.onmessage = show; go.onclick = () => w.postMessage(`say('Begun'); setTimeout(say, 3000, 'failed')`)",
        ),
        (
            "after a request",
            "const w = new Worker('/worker.js'); w.onmessage = show; go.onclick = () => w.postMessage(`say('Begun'); fetch('/api/delay?ms=3500').then(() => say('failed'))`)",
        ),
        (
            "after its socket",
            "const w = new SharedWorker('/shared.js'); w.port.onmessage = show; go.onclick = () => w.port.postMessage(`say('Begun'); const s = new WebSocket('ws://${location.host}/api/socket'); s.onopen = () => s.send('3000:failed'); s.onmessage = e => say(e.data)`)",
        ),
        (
            "on a port",
            "const w = new Worker('/worker.js'); go.onclick = () => { const c = new MessageChannel; c.port1.onmessage = show; w.postMessage(`say('Begun'); setTimeout(say, 3000, 'failed')`, [c.port2]) }",
        ),
        (
            "of a service worker",
            "const c = navigator.serviceWorker; c.register('/service.js'); c.onmessage = show; go.onclick = async () => (await c.ready).active.postMessage(`say('Begun'); setTimeout(say, 2500, 'failed')`)",
        ),
        (
            "after slices",
            "const w = new Worker('/worker.js'); w.onmessage = show; go.onclick = () => w.postMessage(`say('Begun'); const c = new MessageChannel, end = Date.now() + 2500; c.port1.onmessage = () => Date.now() < end ? c.port2.postMessage(0) : say('failed'); c.port2.postMessage(0)`)",
        ),
        (
            "unasked",
            "new Worker(URL.createObjectURL(new Blob([`setTimeout(postMessage, 3000, 'failed')`]))).onmessage = show",
        ),
        (
            "by broadcast",
            "new Worker(URL.createObjectURL(new Blob([`const b = new BroadcastChannel('b'); b.onmessage = () => setTimeout(() => b.postMessage('failed'), 3000)`]))); const b = new BroadcastChannel('b'); b.onmessage = show; go.onclick = () => b.postMessage('save')",
        ),
    ]);
}

#[test]
fn a_late_error_from_a_timer_or_another_browser_api_is_seen() {
    assert_error_is_seen(&[
        (
            "timer of a helper",
            "const later = (then, ms) => setTimeout(() => then(), ms); later(() => later(fail, 3000), 0)",
        ),
        ("long timer", "go.onclick = () => setTimeout(fail, 4000)"),
        ("long timer at load", "setTimeout(fail, 3500)"),
        ("string timer", "go.onclick = () => setTimeout('fail()', 1000)"),
        ("countdown", "go.onclick = () => { let n = 4; setInterval(() => --n || fail(), 900) }"),
        ("posted task", "go.onclick = () => scheduler.postTask(fail, { delay: 3500 })"),
        ("idle callback", "go.onclick = () => requestIdleCallback(() => ask(500).then(fail))"),
        (
            "long animation",
            "go.onclick = () => out.animate({ opacity: [0, 1] }, 3500).onfinish = fail",
        ),
        (
            "lock",
            "navigator.locks.request('l', () => new Promise(free => Object.assign(new Audio('/api/delay?ms=3500'), { onerror: free }))); go.onclick = () => navigator.locks.request('l', fail)",
        ),
        (
            "cache",
            "go.onclick = async () => { await (await caches.open('c')).add('/api/delay?ms=3500'); fail() }",
        ),
        (
            "navigation API",
            "navigation.onnavigate = e => e.intercept({ handler: () => e.navigationType == 'traverse' && ask(500).then(fail) }); go.onclick = async () => { await navigation.navigate('/a').finished; navigation.back() }",
        ),
    ]);
}

#[test]
fn an_earlier_input_is_waited_for_too() {
    let scripts = [
        ("request", "go.onclick = () => ask(4000).then(fail)"),
        (
            "progress",
            "const s = connect(); s.onmessage = e => e.data == 'Saved' ? finish() : show(e); go.onclick = () => s.send('0:10%|4000:failed'); other.onclick = () => sleep(300).then(() => s.send('50:Saved'))",
        ),
        (
            "message",
            "const s = connect(); go.onclick = () => s.send('4000:failed'); other.onclick = () => s.send('50:Saved')",
        ),
    ];
    assert_each_passes(&scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        page.locator("#other").click().settle(false).await?;
        assert_error(expect_no_error(&page).await, Assertion, "visible");
        Ok(())
    });
}

/// The first check waits for the page's event stream, socket or poll, which then counts as
/// background work. A result that arrives that way after a click must still be waited for.
#[test]
fn a_result_on_a_background_channel_is_waited_for_after_a_click() {
    let scripts = [
        (
            "progress shown",
            "new EventSource('/api/events').onmessage = show; go.onclick = () => fetch('/api/publish?ms=2500&body=failed&code=200', { method: 'POST' }).then(() => note.textContent = 'Exporting…')",
        ),
        (
            "on a socket",
            "let isDue; connect('?tick=8000').onmessage = () => isDue && fail(); go.onclick = () => ask(0, 201, 'POST').then(() => isDue = true)",
        ),
        (
            "by a poll",
            "let isDue; setInterval(() => ask(10).then(() => isDue && ++isDue > 3 && fail()), 700); go.onclick = () => ask(0, 202).then(() => isDue = 1)",
        ),
    ];
    assert_each_passes(&scripts, async |page, script| {
        let _site = open(&page, script).await?;
        expect_no_error(&page).await?;
        page.locator("#go").click().await?;
        assert_error(expect_no_error(&page).await, Assertion, "visible");
        Ok(())
    });
}

#[test]
fn an_error_after_an_answer_that_looked_complete_fails_the_test() {
    let script = "const s = connect(); go.onclick = () => s.send('50:Queued|3500:failed')";
    let endings = ["end", "reload", "close", "read"].map(|ending| (ending, ending));
    let test = async |page: Page, ending: &str| {
        let _site = open_and_click(&page, script).await?;
        if ending == "read" {
            assert!(page.locator("#error").is_visible().await?);
        }
        expect_no_error(&page).await?;
        match ending {
            "reload" => page.reload().await,
            "close" => page.close().await,
            _ => Ok(()),
        }
    };
    run_each(&endings, test, |result| {
        let report = result.expect_err("the test should have failed");
        assert!(report.contains("to_be_hidden failed") && report.contains("visible"), "{report}");
    });
}

#[test]
fn a_request_after_an_answer_that_looked_complete_fails_the_test() {
    let script = "const s = connect(); fetch('/orders');
        go.onclick = () => s.send('50:Queued|3500:failed');
        s.addEventListener('message', ({ data }) => data === 'failed' && fetch('/orders', { method: 'DELETE' }))";
    let test = async |page: Page, script: &str| {
        let _site = open_and_click(&page, script).await?;
        expect(&page).not().to_have_requested("**/orders").method("DELETE").await?;
        // This is about other requests for the same URL, so the check above still has to hold.
        expect(&page).to_have_requested("**/orders").method("GET").await
    };
    run_each(&[("delete", script)], test, |result| {
        let report = result.expect_err("the test should have failed");
        assert!(report.contains(".method(\"DELETE\") failed"), "{report}");
    });
}

#[test]
fn a_test_may_go_on_to_cause_or_to_assert_what_was_absent() {
    let scripts = [
        (
            "cause",
            "const s = connect(); go.onclick = () => s.send('50:Queued'); other.onclick = fail",
        ),
        ("assert", "const s = connect(); go.onclick = () => s.send('50:Queued|4000:failed')"),
    ];
    assert_each_passes(&scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        expect_no_error(&page).await?;
        match script.contains("other") {
            true => page.locator("#other").click().await,
            false => expect(page.locator("#error")).to_be_visible().await,
        }
    });
}

#[test]
fn input_to_another_page_is_waited_for() {
    let script = "new EventSource('/api/events').onmessage = show;
        go.onclick = () => ask(2000).then(() => fetch('/api/publish?ms=200&body=failed&code=200'))";
    assert_each_passes(&[("two users", script)], async |page, script| {
        let site = open(&page, script).await?;
        let other = page.context().new_page().await?;
        other.goto(site.url("/")).await?;
        // After this check, the other page's event stream counts as background work and is not
        // waited for.
        expect_no_error(&other).await?;
        page.locator("#go").click().await?;
        assert_error(expect_no_error(&other).await, Assertion, "visible");
        Ok(())
    });
}

/// The check's timeout is longer than the whole test's, so the test fails if the check goes on
/// waiting after the work has ended.
#[test]
fn a_check_ends_when_the_work_does() {
    let scripts = [
        (
            "socket",
            "const s = connect(); s.onopen = () => s.send('0:Online'); go.onclick = () => s.send('1800:done')",
        ),
        (
            "socket with heartbeats",
            "const s = connect('?tick=100'); s.onopen = () => s.send('0:Online'); go.onclick = () => s.send('1800:done')",
        ),
        (
            "acknowledged socket",
            "const s = connect(); s.onopen = () => s.send('0:Online'); go.onclick = () => s.send('50:ack|1800:done')",
        ),
        (
            "closed socket",
            "go.onclick = () => { const s = connect(); s.onopen = () => s.send('1800:done'); s.addEventListener('message', () => s.close()) }",
        ),
        (
            "event stream",
            "go.onclick = () => { const s = new EventSource('/api/stream?sse&open&part=1800:done'); s.onmessage = e => (show(e), s.close()) }",
        ),
        (
            "body",
            "go.onclick = async () => { for await (const _ of (await fetch('/api/stream?part=0:a&part=1800:b')).body); finish() }",
        ),
        (
            "worker",
            "const w = new Worker('/worker.js'); w.onmessage = show; go.onclick = () => w.postMessage(`say('Begun'); setTimeout(say, 1800, 'done')`)",
        ),
        (
            "shared worker",
            "const w = new SharedWorker('/shared.js'); w.port.onmessage = show; go.onclick = () => w.port.postMessage(`say('Begun'); setTimeout(say, 1800, 'done')`)",
        ),
        (
            "service worker",
            "const c = navigator.serviceWorker; c.register('/service.js'); c.onmessage = show; go.onclick = async () => (await c.ready).active.postMessage(`setTimeout(say, 1800, 'done')`)",
        ),
        (
            "broadcast to nobody",
            "go.onclick = () => { new BroadcastChannel('b').postMessage('signed out'); finish() }",
        ),
        (
            "retry that works",
            "go.onclick = async () => { await ask(10, 503); await sleep(1800); await ask(10); finish() }",
        ),
        (
            "cancelled string timer",
            "go.onclick = () => { clearInterval(setInterval('fail()', 100)); finish() }",
        ),
        (
            "aborted task",
            "go.onclick = () => scheduler.postTask(fail, { delay: 1e5, signal: AbortSignal.abort() }).catch(finish)",
        ),
        (
            "beside a clock",
            "setInterval(() => note.textContent = Date.now(), 300); go.onclick = finish",
        ),
    ];
    assert_each_passes(&scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        expect_no_error(&page).timeout(Duration::from_secs(600)).await?;
        assert_eq!(page.locator("#out").text_content().settle(false).await?, "done");
        Ok(())
    });
}

#[test]
fn a_count_sees_a_toast_and_a_later_read_still_waits_for_its_timer() {
    let script = "go.onclick = () => { note.innerHTML = '<b role=status>Saved</b>'; setTimeout(() => { note.textContent = ''; fail() }, 4500) }";
    assert_each_passes(&[("toast", script)], async |page, script| {
        let _site = open_and_click(&page, script).await?;
        expect(page.get_by_role(Role::Status)).to_have_count(1).await?;
        assert!(page.locator("#error").is_visible().await?);
        Ok(())
    });
}

#[test]
fn a_negated_count_of_no_elements_waits_for_a_toasts_timer() {
    let script = "go.onclick = () => { note.innerHTML = '<b role=status>Saved</b>'; setTimeout(() => { note.textContent = ''; fail() }, 3000) }";
    assert_each_passes(&[("toast", script)], async |page, script| {
        let _site = open_and_click(&page, script).await?;
        let result = expect(page.locator("#error:visible")).not().to_have_count(1).await;
        assert_error(result, Assertion, "1 element");
        Ok(())
    });
}

#[test]
fn a_locator_does_not_heal_while_its_element_may_be_on_its_way() {
    let page_with = |script: &str| {
        format!(
            "{script}; const draw = () => note.innerHTML = '<button id=save onclick=finish()>Save</button>'"
        )
    };
    let decoy =
        "out.insertAdjacentHTML('afterend', '<p><button id=keep onclick=fail()>Save</button></p>')";
    let scripts = [
        (
            "socket",
            "const s = connect(); s.onmessage = () => draw(); s.onopen = () => s.send('3500:ack')",
        ),
        ("slow first request", "ask(4000).then(() => draw())"),
    ];
    in_parallel(&scripts, |script| {
        let runs = TestRuns::new();
        for script in ["queueMicrotask(() => draw())".to_owned(), format!("{decoy}; {script}")] {
            let result = runs.run_with(&[LARGE_POOL, ("heal", "strict")], async |page| {
                let _site = open(&page, &page_with(&script)).await?;
                page.locator("#save").click().await?;
                expect(page.locator("#out")).to_have_text("done").await
            });
            assert_eq!(result, Ok(()));
        }
    });
}
