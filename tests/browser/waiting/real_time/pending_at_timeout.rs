//! Tests of what a check of absence does when its timeout is over and the page still has pending
//! work: some kinds of work fail the check, and others let it pass. The last tests are about the
//! scripts that track the work in the page.

use mendwright::ErrorKind::{Script, Timeout};

use super::*;
use crate::support::assert_error;

const SHORT: Duration = Duration::from_secs(2);

/// Asserts for each script that the check times out with `words` in its error, although `#error` is
/// hidden.
fn check_fails_saying(words: &str, scripts: &[(&str, &str)]) {
    assert_each_passes(scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        assert_error(expect_no_error(&page).timeout(SHORT).await, Timeout, words);
        expect_no_error(&page).settle(false).await
    });
}

#[test]
fn a_pending_retry_fails_a_check() {
    check_fails_saying(
        "a request of the last input has failed, and a retry of GET",
        &[
            (
                "first pause, announced",
                "go.onclick = async () => { await ask(0, 503); note.textContent = 'Trying again soon'; await sleep(20000) }",
            ),
            (
                "first pause",
                "go.onclick = async () => { await ask(0, 503); await sleep(20000); await ask(0, 503) }",
            ),
            (
                "with progress shown",
                "const load = async pause => { await ask(0, 500); note.textContent = `Again in ${pause}`; await sleep(pause); await load(pause * 100) }; go.onclick = () => load(2)",
            ),
            (
                "XHR",
                "const load = pause => { const r = new XMLHttpRequest; r.onloadend = () => { note.textContent = pause; setTimeout(load, pause, pause * 100) }; r.open('GET', '/api/status?code=502'); r.send() }; go.onclick = () => load(2)",
            ),
        ],
    );
}

#[test]
fn a_page_that_shows_that_it_is_busy_fails_a_check() {
    check_fails_saying(
        "the page still shows that it is busy",
        &[
            ("beside a request", "note.ariaBusy = true; fetch('/api/hang')"),
            (
                "beside a message",
                "const s = connect(); go.onclick = () => { note.innerHTML = '<progress></progress>'; s.send('hello') }",
            ),
            (
                "since the click",
                "go.onclick = () => note.innerHTML = '<i role=progressbar>wait</i>'",
            ),
            (
                "below the fold",
                "go.onclick = () => { note.style.marginTop = '3000px'; note.ariaBusy = true }",
            ),
            ("after a failure", "note.ariaBusy = true; ask(0, 500)"),
            (
                "in a shadow root",
                "note.attachShadow({ mode: 'open' }).innerHTML = '<progress></progress>'; fetch('/api/hang')",
            ),
        ],
    );
}

#[test]
fn other_work_lets_a_check_pass_at_its_deadline() {
    let scripts = [
        (
            "bar with a value",
            "note.innerHTML = '<i role=progressbar aria-valuenow=2>2</i>'; fetch('/api/hang')",
        ),
        (
            "hidden bar",
            "note.innerHTML = '<progress hidden></progress><progress style=opacity:0></progress>'; fetch('/api/hang')",
        ),
        (
            "decoration",
            "note.innerHTML = '<progress></progress>'; go.onclick = () => ask(50).then(finish)",
        ),
        (
            "toast after a failure",
            "go.onclick = async () => { await ask(0, 500); note.innerHTML = '<b role=alert>Sorry</b>'; setTimeout(() => note.textContent = '', 8000) }",
        ),
        ("timer after an expected 404", "go.onclick = () => ask(0, 404).then(() => sleep(10000))"),
        ("202 and no event", "new EventSource('/api/events'); go.onclick = () => ask(0, 202)"),
        (
            "retries of the page's own",
            "(async () => { for (;;) await ask(0, 503), await sleep(700) })()",
        ),
    ];
    assert_each_passes(&scripts, async |page, script| {
        let _site = open_and_click(&page, script).await?;
        expect_no_error(&page).timeout(SHORT).await
    });
}

#[test]
fn a_screenshot_is_taken_despite_endless_work() {
    assert_each_passes(
        &[("socket", "const s = connect(); go.onclick = () => s.send('hello')")],
        async |page, script| {
            let _site = open_and_click(&page, script).await?;
            assert!(page.screenshot().timeout(SHORT).await?.starts_with(b"\x89PNG"));
            Ok(())
        },
    );
}

/// The script uses the entry point that the page's hooks provide for the fake clock to report an
/// unknown kind of work, which makes the script that tracks pending work throw.
#[resilient_test]
async fn an_exception_in_the_tracker_fails_steps(page: Page) -> Result {
    let script = "Performance[Symbol.for('mendwright.clock')](({ report }) => void report('start', 1, 'unknown'))";
    let _site = open(&page, "").await?;
    page.evaluate::<()>(format!("void {script}")).await?;
    assert_error(expect_no_error(&page).await, Script, "pending work could not be followed");
    assert_error(page.locator("#go").click().await, Script, "pending work could not be followed");
    Ok(())
}

#[resilient_test]
async fn the_hooks_for_messages_change_nothing_for_the_page(page: Page) -> Result {
    let _site = open(&page, "").await?;
    let facts: Vec<String> = page
        .evaluate(
            "async () => {
              class Mine extends WebSocket {}
              const socket = new Mine(`ws://${location.host}/api/socket`);
              const thrown = code => { try { code() } catch (error) { return error.name } };
              return [
                `${socket instanceof Mine} ${socket instanceof WebSocket} ${WebSocket.OPEN} ${connect().constructor === WebSocket}`,
                `${thrown(() => socket.send('early'))} ${thrown(() => Worker('a.js'))} ${thrown(() => new Worker('/worker.js').postMessage(fail))}`,
                await navigator.locks.request('a', { mode: 'shared' }, lock => lock.mode),
                await scheduler.postTask(() => 'posted'),
                await Response.prototype.text.call({}).catch(error => error.name),
                await new Promise(resolve => { globalThis.resolve = resolve; setTimeout('resolve(typeof this)') }),
              ]
            }",
        )
        .await?;
    let refused = "InvalidStateError TypeError DataCloneError";
    assert_eq!(facts, ["true true 1 true", refused, "shared", "posted", "TypeError", "object"]);
    page.locator("#go").click().await
}
