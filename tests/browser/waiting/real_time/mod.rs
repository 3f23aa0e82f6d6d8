//! Tests that spend most of their time waiting for a page, and so run many at once.

mod endless_work;
mod late_errors;
mod navigation_and_error_pages;
mod optimistic_updates;
mod pending_at_timeout;
mod slow_responses;
mod streamlit_app;

use mendwright::Step;
use mendwright::prelude::*;

use crate::support::parallel::{WIDE_POOL, in_parallel};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// Helpers for the pages of these tests. `fail` shows the error, and `finish` marks the work as done.
const KIT: &str = "<!doctype html><button id=go>Go</button><button id=other>Other</button>
    <p id=out>working</p><p id=note></p><p id=error hidden>Broken</p><script>
    const fail = () => error.hidden = false;
    const finish = () => out.textContent = 'done';
    const show = ({ data }) => data == 'failed' ? fail() : data == 'done' ? finish() : data == 'tick' || data == 'ack' || (note.textContent = data);
    const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
    const ask = (ms, code = 200, method = 'GET') => fetch(`/api/delay?ms=${ms}&code=${code}`, { method });
    const connect = (query = '') => Object.assign(new WebSocket(`ws://${location.host}/api/socket${query}`), { onmessage: show });
    const bytes = text => new TextEncoder().encode(text);
    </script>";

/// Each of these workers runs the code that it is sent, with `say` to answer.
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

/// Opens a page that has the [`KIT`] and runs `script`.
async fn open(page: &Page, script: &str) -> Result<Site> {
    let site = Site::new(&WORKERS).await;
    site.put("/", &format!("{KIT}<script>{script}</script>"));
    page.goto(site.url("/")).await?;
    Ok(site)
}

/// Opens the page, and clicks its button if the script has made that do something.
async fn open_and_click(page: &Page, script: &str) -> Result<Site> {
    let site = open(page, script).await?;
    if script.contains("go.onclick") {
        page.locator("#go").click().await?;
    }
    Ok(site)
}

fn no_error(page: &Page) -> Step {
    expect(page.locator("#error")).to_be_hidden()
}

/// Runs `test` on each named script, in a page of its own. Its result is the test's verdict.
fn verdicts(
    scripts: &[(&str, &str)],
    test: impl AsyncFn(Page, &str) -> Result + Sync,
    judge: impl Fn(Result<(), String>) + Sync,
) {
    in_parallel(scripts, |script| {
        judge(TestRuns::new().run_with(&[WIDE_POOL], async |page| test(page, script).await));
    });
}

/// The same, for a test that must pass.
fn each_passes(scripts: &[(&str, &str)], test: impl AsyncFn(Page, &str) -> Result + Sync) {
    verdicts(scripts, test, |verdict| verdict.unwrap_or_else(|report| panic!("{report}")));
}
