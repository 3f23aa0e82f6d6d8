//! Tests of automatic waiting that take seconds of real time, and so run many pages at once. This
//! file has the page and the helpers that they share.

mod endless_work;
mod late_errors;
mod navigation_and_error_pages;
mod optimistic_updates;
mod pending_at_timeout;
mod slow_responses;
mod streamlit_app;

use mendwright::Step;
use mendwright::prelude::*;

use crate::support::parallel::{LARGE_POOL, in_parallel};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// The start of each page in these tests. In its script:
///
/// `fail` shows `#error`, and `finish` sets `#out` to "done". `show` handles a message: "failed"
/// calls `fail`, "done" calls `finish`, "tick" and "ack" are ignored, and other text is shown.
/// `ask` sends a request that takes `ms` milliseconds. `connect` opens a WebSocket, on which the
/// server answers a message `MS:TEXT` with TEXT after MS milliseconds.
const PAGE_WITH_HELPERS: &str = "<!doctype html><button id=go>Go</button><button id=other>Other</button>
    <p id=out>working</p><p id=note></p><p id=error hidden>Broken</p><script>
    const fail = () => error.hidden = false;
    const finish = () => out.textContent = 'done';
    const show = ({ data }) => data == 'failed' ? fail() : data == 'done' ? finish() : data == 'tick' || data == 'ack' || (note.textContent = data);
    const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
    const ask = (ms, code = 200, method = 'GET') => fetch(`/api/delay?ms=${ms}&code=${code}`, { method });
    const connect = (query = '') => Object.assign(new WebSocket(`ws://${location.host}/api/socket${query}`), { onmessage: show });
    const bytes = text => new TextEncoder().encode(text);
    </script>";

/// Scripts for a dedicated, a shared and a service worker. Each runs the code that it is sent, in
/// which `say(message)` replies to the sender.
const WORKERS: [(&str, &str); 3] = [
    (
        "/worker.js",
        "onmessage = ({ data, ports: [port = self] }) => Function('say', data)(it => port.postMessage(it))",
    ),
    (
        "/shared.js",
        "onconnect = ({ ports: [port] }) => port.onmessage = ({ data }) => Function('say', data)(it => port.postMessage(it))",
    ),
    (
        "/service.js",
        "onmessage = ({ data, source }) => Function('say', data)(it => source.postMessage(it))",
    ),
];

/// Opens a page that consists of [`PAGE_WITH_HELPERS`] and `script`.
async fn open(page: &Page, script: &str) -> Result<Site> {
    let site = Site::new(&WORKERS).await;
    site.put("/", &format!("{PAGE_WITH_HELPERS}<script>{script}</script>"));
    page.goto(site.url("/")).await?;
    Ok(site)
}

/// Opens the page, and clicks `#go` if the script gives that button a click handler.
async fn open_and_click(page: &Page, script: &str) -> Result<Site> {
    let site = open(page, script).await?;
    if script.contains("go.onclick") {
        page.locator("#go").click().await?;
    }
    Ok(site)
}

/// Asserts that `#error` is hidden. As a check of absence, it first waits for pending work.
fn expect_no_error(page: &Page) -> Step {
    expect(page.locator("#error")).to_be_hidden()
}

/// Runs `test` as a whole test for each named script, in parallel, and passes the result of each
/// run to `check_result`.
fn run_each(
    scripts: &[(&str, &str)],
    test: impl AsyncFn(Page, &str) -> Result + Sync,
    check_result: impl Fn(Result<(), String>) + Sync,
) {
    in_parallel(scripts, |script| {
        check_result(
            TestRuns::new().run_with(&[LARGE_POOL], async |page| test(page, script).await),
        );
    });
}

/// Runs `test` as a whole test for each named script, in parallel, and asserts that all runs pass.
fn assert_each_passes(scripts: &[(&str, &str)], test: impl AsyncFn(Page, &str) -> Result + Sync) {
    run_each(scripts, test, |result| result.unwrap_or_else(|report| panic!("{report}")));
}
