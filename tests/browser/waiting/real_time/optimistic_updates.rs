//! Tests with pages that show a result before the server has confirmed it. If the request then
//! fails, Mendwright checks the test's last assertions again, so that a rollback fails the test.

use super::*;

/// Defines `rename(request)`, which shows "Renamed" at once, and "Old" if the request fails.
const RENAME: &str = "const rename = async request => { out.textContent = 'Renamed'; if (!(await request.catch(() => 0)).ok) out.textContent = 'Old' };";

/// Clicks the button that `script` sets up, and asserts that the page shows "Renamed".
async fn rename(page: &Page, script: &str) -> Result<Site> {
    let site = open_and_click(page, &format!("{RENAME} {script}")).await?;
    expect(page.locator("#out")).to_have_text("Renamed").await?;
    Ok(site)
}

#[track_caller]
fn assert_fails_for_rollback(result: Result<(), String>) {
    let report = result.expect_err("the test should have failed");
    assert!(report.contains("no longer holds") && report.contains("\"Old\""), "{report}");
}

#[test]
fn text_that_is_rolled_back_fails_the_test() {
    let scripts = [
        (
            "aborted",
            "go.onclick = () => { const c = new AbortController; setTimeout(() => c.abort(), 1000); rename(fetch('/api/hang', c)) }",
        ),
        (
            "failed before the assertion",
            "go.onclick = () => rename(ask(0, 500).then(r => sleep(1200).then(() => r)))",
        ),
        (
            "by loading again",
            "go.onclick = () => rename(ask(0, 500).then(() => (note.append('!'), ask(1200))).then(() => ({})))",
        ),
        ("refused", "go.onclick = () => rename(ask(1000, 409, 'PUT'))"),
        ("after a debounce", "go.onclick = () => rename(sleep(900).then(() => ask(600, 500)))"),
        ("in the second request", "go.onclick = () => rename(ask(500).then(() => ask(500, 500)))"),
        (
            "after retries",
            "go.onclick = () => rename(ask(1000, 500).then(() => sleep(900)).then(() => ask(1000, 500)))",
        ),
        (
            "a moment later",
            "go.onclick = () => rename(ask(1000, 500).then(r => sleep(300).then(() => r)))",
        ),
        (
            "XHR",
            "go.onclick = () => rename(new Promise(resolve => { const r = new XMLHttpRequest; r.onload = resolve; r.open('PUT', '/api/delay?ms=1000&code=500'); r.send() }))",
        ),
    ];
    run_each(
        &scripts,
        async |page, script| rename(&page, script).await.map(drop),
        assert_fails_for_rollback,
    );
}

#[test]
fn later_reads_assertions_and_closing_the_page_do_not_hide_a_rollback() {
    let endings =
        [("read", "read"), ("assertion", "assertion"), ("page", "page"), ("context", "context")];
    let test = async |page: Page, ending: &str| {
        let _site = rename(&page, "go.onclick = () => rename(ask(1500, 500))").await?;
        match ending {
            "read" => page.title().await.map(drop),
            "assertion" => expect(page.locator("#go")).to_be_visible().await,
            "page" => page.close().await,
            _ => page.context().close().await,
        }
    };
    run_each(&endings, test, assert_fails_for_rollback);
}

#[test]
fn a_request_that_does_not_fail_leaves_the_test_passed() {
    let scripts = [
        ("accepted", "go.onclick = () => rename(ask(1000)).then(finish)"),
        (
            "accepted on a retry",
            "let n = 0; const save = () => ask(1000, n++ ? 200 : 503); go.onclick = () => rename(save().then(() => sleep(100)).then(save)).then(finish)",
        ),
        (
            "aborted and sent again",
            "go.onclick = () => { fetch('/api/delay?ms=1000&code=200', { signal: AbortSignal.abort() }).catch(() => {}); rename(ask(1000)).then(finish) }",
        ),
        (
            "body that is not JSON",
            "go.onclick = () => rename(ask(1000).then(r => r.json().catch(() => r))).then(finish)",
        ),
        ("another that fails", "go.onclick = () => { ask(500, 404); rename(ask(1000)) }"),
        (
            "passing message beside a failure",
            "go.onclick = () => { ask(0, 500); out.textContent = 'Renamed'; setTimeout(finish, 1450) }",
        ),
        ("never answered", "go.onclick = () => rename(fetch('/api/hang'))"),
    ];
    assert_each_passes(&scripts, async |page, script| rename(&page, script).await.map(drop));
}

#[test]
fn a_test_may_assert_the_rollback_or_hold_the_request() {
    let endings = [("asserted", "asserted"), ("held", "held"), ("unsettled", "unsettled")];
    assert_each_passes(&endings, async |page, ending| {
        if ending == "held" {
            page.route("**/api/delay*", async |_route| std::future::pending().await).await?;
        }
        let script = format!("{RENAME} go.onclick = () => rename(ask(1000, 500)).then(fail)");
        let _site = open_and_click(&page, &script).await?;
        let is_renamed = expect(page.locator("#out")).to_have_text("Renamed");
        if ending == "unsettled" { is_renamed.settle(false) } else { is_renamed }.await?;
        if ending == "asserted" {
            expect(page.locator("#error")).to_be_visible().await?;
        }
        Ok(())
    });
}
