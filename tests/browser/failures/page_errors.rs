//! Tests that an uncaught error in the app's scripts fails the test, and that an error which is not
//! the app's fault does not.

use mendwright::prelude::*;

use crate::support::engines::by_engine;
use crate::support::parallel::{LARGE_POOL, in_parallel};
use crate::support::site::Site;
use crate::support::test_runs::TestRuns;

/// A script that defines `trap()`, a WebAssembly function that traps. The bytes are the module
/// `(module (func (export "f") unreachable))`.
const TRAP: &str = "const trap = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(
    [0,97,115,109,1,0,0,0,1,4,1,96,0,0,3,2,1,0,7,5,1,1,102,0,0,10,5,1,3,0,0,11]))).exports.f;";

/// A script that logs a message as a panicking Rust app that is compiled to WebAssembly does.
const PANIC: &str =
    "console.error('panicked at src/lib.rs:9:5:\\nno such note\\n\\nStack:\\n\\nError\\n at x');";

/// Opens a page whose button runs `script`. The word `OTHER` in the script is replaced by another
/// origin.
async fn open(page: &Page, script: &str) -> Result<Site> {
    let site = Site::new(&[
        ("/throws.js", "throw new Error('from a file')"),
        ("/throws-later.js", "setTimeout(() => { throw new Error('from a file') })"),
        ("/rejects.js", "Promise.reject(new Error('from a file'))"),
        ("/malformed.js", "function ("),
        ("/imports-malformed.js", "import '/malformed.js'"),
        ("/imports-missing.js", "import '/missing.js'"),
        ("/library.js", "function library() { throw new Error('bad argument') }"),
        ("/throws.html", "<body onload='null.x'><script>setTimeout('null.y')</script>"),
        (
            "/closes.html",
            "<script>opener ? close() : parent.setTimeout(it => it.remove(), 0, frameElement);
             throw new Error('just before closing')</script>",
        ),
        ("/next.html", "Next"),
    ])
    .await;
    let script = script.replace("OTHER", &site.foreign_url(""));
    let library = site.foreign_url("/library.js");
    site.put(
        "/",
        &format!(
            "<!doctype html><button>Go</button><script src={library}></script><script>{TRAP}
             const add = (tag, src) => document.body.append(Object.assign(document.createElement(tag), {{ src }}));
             document.querySelector('button').onclick = () => {{ {script} }}</script>"
        ),
    );
    page.goto(site.url("/")).await?;
    Ok(site)
}

/// Returns a part of the browser's message for the script `null.x`.
fn null_x_error() -> &'static str {
    by_engine("reading 'x'", "property \"x\"")
}

fn failed_fetch_error() -> &'static str {
    by_engine("Failed to fetch", "NetworkError when attempting to fetch")
}

/// Runs a test whose last step is the click, so that only the check at the end of the test can
/// notice an error. Returns the report if that test fails.
fn click_with(settings: &[(&'static str, &str)], script: &str) -> Result<(), String> {
    TestRuns::new().run_with(&[settings, &[LARGE_POOL]].concat(), async |page| {
        open(&page, script).await?;
        page.locator("button").click().await
    })
}

#[test]
fn an_error_of_the_app_fails_the_test_and_names_the_step() {
    let (panic, caught) =
        (format!("{PANIC} trap()"), format!("{PANIC} try {{ trap() }} catch {{}}"));
    let syntax_error = by_engine("SyntaxError", "did not start");
    let cases = [
        ("exception", "throw new Error('first\\nsecond')", "Uncaught Error: first\n    second"),
        ("text", "throw 'just text'", "Uncaught just text"),
        ("rejection", "Promise.reject(new Error('no'))", "Uncaught (in promise) Error: no"),
        (
            "rejection with an unusual name",
            "Promise.reject(Object.assign(new Error('too old'), { name: 'Auth.Expired' }))",
            "too old",
        ),
        ("closing frame", "add('iframe', '/closes.html')", "just before"),
        ("closing popup", "open('/closes.html')", "just before"),
        ("timer", "setTimeout(() => null.x, 300)", "Uncaught TypeError"),
        ("answer", "fetch('/api/delay?ms=400').then(it => it.json())", "SyntaxError"),
        ("dead server", "fetch('http://127.0.0.1:9/')", failed_fetch_error()),
        ("panic", &panic, "an error: panicked at src/lib.rs:9:5:\n    no such note\n  "),
        ("caught panic", &caught, "no such note"),
        ("trap", "trap()", "RuntimeError: unreachable"),
        ("script", "add('script', '/throws.js')", "from a file"),
        ("worker", "new Worker('/rejects.js')", "from a file"),
        ("malformed worker", "new Worker('/malformed.js')", syntax_error),
        (
            "malformed worker from a blob",
            "new Worker(URL.createObjectURL(new Blob([')'])))",
            syntax_error,
        ),
        (
            "malformed import",
            "new Worker('/imports-malformed.js', { type: 'module' })",
            "did not start",
        ),
        (
            "malformed import beside a missing script",
            "new Worker('/imports-malformed.js?slow=300', { type: 'module' });
             setTimeout(add, 50, 'script', 'OTHER/missing.js')",
            "did not start",
        ),
        (
            "malformed import with a missing fallback",
            "new Worker('/imports-malformed.js', { type: 'module' }).onerror =
                 () => add('script', '/missing.js')",
            "did not start",
        ),
        (
            "malformed import that is tried again",
            "const start = () => new Worker('/imports-malformed.js', { type: 'module' });
             start().onerror = () => start().terminate()",
            "did not start",
        ),
        ("malformed shared worker", "new SharedWorker('/malformed.js')", syntax_error),
        ("shared worker", "new SharedWorker('/throws.js')", "from a file"),
        ("frame", "add('iframe', '/throws.html')", null_x_error()),
        ("popup", "open('/throws.html')", null_x_error()),
        ("words of a notice", "throw new Error('no ResizeObserver loop')", "no ResizeObserver"),
        ("call into a library", "library()", "bad argument"),
    ];
    in_parallel(
        &cases.map(|(name, script, words)| (name.to_owned(), (script, words))),
        |(script, words)| {
            let report = click_with(&[], script).expect_err("it should fail");
            for words in [words, "click at tests/browser/failures/page_errors.rs", "screenshot"] {
                assert!(report.contains(words), "no {words:?} in:\n{report}");
            }
            assert!(!script.contains("panicked") || !report.contains("unreachable"), "{report}");
        },
    );
}

#[test]
fn an_error_that_is_no_fault_of_the_app_passes() {
    let cases = [
        ("other origin's script", "add('script', 'OTHER/throws.js')"),
        ("other origin's rejection", "add('script', 'OTHER/rejects.js')"),
        ("other origin's timer", "add('script', 'OTHER/throws-later.js')"),
        ("other origin's frame", "add('iframe', 'OTHER/throws.html')"),
        ("missing worker", "new Worker('/missing.js')"),
        ("worker's missing import", "new Worker('/imports-missing.js', { type: 'module' })"),
        ("test for a feature", "try { new Worker('blob://', { type: 'module' }) } catch {}"),
        ("handled", "onerror = () => true; null.x"),
        ("handled late", "const late = Promise.reject(1); setTimeout(() => late.catch(() => {}), 50)"),
        ("logged", "console.error(new Error('only logged'))"),
        ("quoted panic", "console.error('The job panicked at noon')"),
        ("leaving", "fetch('/api/hang'); location = '/next.html?slow=200'"),
        ("skipped transition", "document.startViewTransition(() => {}).skipTransition()"),
        (
            "resize observer",
            "onerror = message => { throw new Error(message) }; const it = document.body;
             new ResizeObserver(() => it.style.height = Math.min(it.clientHeight + 1, 40) + 'px').observe(it)",
        ),
    ];
    in_parallel(&cases.map(|(name, script)| (name.to_owned(), script)), |script| {
        click_with(&[], script).unwrap_or_else(|report| panic!("{report}"));
    });
}

#[test]
fn a_written_popup_that_has_begun_a_download_still_has_its_errors_counted() {
    let outcome = TestRuns::new().run_with(&[], async |page| {
        let _site = open(
            &page,
            "window.popup = open('');
             popup.document.body.innerHTML = '<a href=/next.html download>Save</a><button onclick=null.x>';",
        )
        .await?;
        page.locator("button").click().await?;
        let popup = page.wait_for_popup().await?;
        let download = popup.wait_for_download();
        popup.get_by_text("Save").click().await?;
        download.await?;
        popup.locator("button").click().await?;
        popup.evaluate::<()>("new Promise(resolve => setTimeout(resolve))").await
    });
    let report = outcome.unwrap_err();
    assert!(report.contains(null_x_error()), "{report}");
}

#[test]
fn settings_let_errors_pass() {
    let script = "throw new Error('Hydration of #7 failed')";
    click_with(&[("page_errors.fail", "false")], script).unwrap();
    click_with(&[("page_errors.allow", "other, Hydration * failed")], script).unwrap();
    click_with(&[("page_errors.allow", "other")], script).unwrap_err();
    click_with(&[("page_errors.allow", "/throws.js")], "add('script', '/throws.js')").unwrap();
    click_with(&[("page_errors.allow", "no such note")], &format!("{PANIC} trap()")).unwrap();
    click_with(&[("app_origins", "*")], "add('script', 'OTHER/throws.js')").unwrap_err();
}

#[resilient_test(page_errors.allow = ["known, harmless"])]
async fn the_attribute_lets_errors_pass(page: Page) -> Result {
    open(&page, "throw new Error('known, harmless')").await?;
    page.locator("button").click().await
}

#[test]
fn a_rejection_that_the_test_has_caused_passes_but_a_bug_in_its_handling_does_not() {
    let run = |is_offline: bool, script: &str| {
        TestRuns::new().run_with(&[], async |page| {
            open(&page, script).await?;
            match is_offline {
                true => page.context().set_offline(true).await?,
                false => page.route("**/next.html", |route| route.abort()).await?,
            }
            page.locator("button").click().await
        })
    };
    for is_offline in [true, false] {
        run(is_offline, "fetch('/next.html')").unwrap();
        let report = run(is_offline, "fetch('/next.html').catch(it => it.response.status)");
        assert!(report.unwrap_err().contains(by_engine("reading 'status'", "\"status\"")));
        run(
            is_offline,
            "Object.assign(document.head.appendChild(document.createElement('script')),
            { type: 'module', text: 'await fetch(`/next.html`)' })",
        )
        .unwrap();
        let own =
            "fetch('/next.html').catch(() => Promise.reject(new Error('Failed to load: aborted')))";
        assert!(run(is_offline, own).unwrap_err().contains("Failed to load"));
    }
}

#[test]
fn an_aborting_route_does_not_hide_an_error_with_another_cause() {
    let forbid = "document.head.insertAdjacentHTML('beforeend',
        `<meta http-equiv=Content-Security-Policy content=\"connect-src 'none'\">`);";
    for (script, words) in [
        (
            "add('img', '/aborted'); setTimeout(() => { throw new TypeError('Failed to fetch') }, 200)",
            "Failed to fetch",
        ),
        (
            &format!("fetch('/aborted').catch(() => {{ {forbid} fetch('/next.html') }})"),
            failed_fetch_error(),
        ),
        (
            "fetch('/aborted').catch(() => { fetch('/', { signal: AbortSignal.abort() }) })",
            "AbortError",
        ),
    ] {
        TestRuns::new().assert_fails(words, async |page| {
            open(&page, script).await?;
            page.route("**/aborted", |route| route.abort()).await?;
            page.locator("button").click().await
        });
    }
}

#[test]
fn asserting_some_errors_does_not_hide_others() {
    let run = |script: &str| {
        TestRuns::new().run_with(&[], async |page| {
            open(&page, script).await?;
            page.locator("button").click().await?;
            expect(&page).not().to_have_no_console_errors().await
        })
    };
    run("null.x").unwrap();
    assert!(run("console.error('invalid'); null.x").unwrap_err().contains(null_x_error()));
    TestRuns::new().assert_fails(null_x_error(), async |page| {
        let flood =
            "if (window.isLate) null.x; for (let n = 0; n < 300; n++) Promise.reject('known ' + n)";
        open(&page, flood).await?;
        page.locator("button").click().await?;
        expect(&page).to_have_no_console_errors_except(["known"]).await?;
        page.evaluate::<()>("isLate = true").await?;
        page.locator("button").click().await
    });
}

#[test]
fn an_error_that_the_test_has_read_passes_but_a_later_one_does_not() {
    let script = "throw new Error(window.said ?? 'expected')";
    TestRuns::new().assert_passes(async |page| {
        open(&page, script).await?;
        page.locator("button").click().await?;
        assert_eq!(page.state().await?.console_errors, ["Uncaught Error: expected"]);
        Ok(())
    });
    let report = TestRuns::new().assert_fails("Uncaught Error: another", async |page| {
        open(&page, script).await?;
        page.locator("button").click().await?;
        expect(&page).to_have_no_console_errors_except(["expected"]).await?;
        page.evaluate::<()>("said = 'another'").await?;
        page.locator("button").click().await
    });
    assert!(!report.contains("Error: expected"), "{report}");
    TestRuns::new().assert_fails("Uncaught Error: expected", async |page| {
        open(&page, script).await?;
        page.locator("button").click().await?;
        page.state().await?;
        page.locator("button").click().await
    });
}

#[test]
fn a_workers_error_is_not_read_with_the_pages_state() {
    TestRuns::new().assert_fails("from a file", async |page| {
        open(&page, "new Worker('/rejects.js')").await?;
        page.locator("button").click().await?;
        page.state().await.map(drop)
    });
}

#[test]
fn an_error_counts_after_a_redirect_and_after_its_context_is_closed() {
    TestRuns::new().assert_fails(null_x_error(), async |page| {
        let site = open(&page, "").await?;
        page.goto(site.url(&format!("/api/redirect?to={}", site.foreign_url("/throws.html"))))
            .await?;
        page.context().close().await
    });
}

#[test]
fn a_failed_step_shows_the_whole_message_of_a_panic() {
    TestRuns::new().assert_fails("src/lib.rs:9:5:\n               no such note", async |page| {
        open(&page, &format!("{PANIC} trap()")).await?;
        page.locator("button").click().await?;
        expect(page.locator("output")).to_be_visible().await
    });
}
