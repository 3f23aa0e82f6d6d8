//! Tests that input waits for hydration, on server-rendered pages whose controls do nothing until
//! their WebAssembly module has started.

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::Query;
use axum::response::{Html, Response};
use axum::routing::get;
use futures_util::{StreamExt, stream};
use mendwright::ErrorKind::Timeout;
use mendwright::prelude::*;
use rstest::rstest;

use crate::support::assert_error;
use crate::support::parallel::in_parallel;
use crate::support::test_runs::TestRuns;

/// A WebAssembly module that calls the page's `hydrate` when it starts, and exports `next`:
///
/// `(module (import "app" "hydrate" (func $h)) (func $s (call $h)) (start $s)
///   (func (export "next") (param i32) (result i32) (i32.add (local.get 0) (i32.const 1))))`
const MODULE: &[&[u8]] = &[
    b"\0asm\x01\0\0\0",
    b"\x01\x09\x02\x60\0\0\x60\x01\x7f\x01\x7f",
    b"\x02\x0f\x01\x03app\x07hydrate\0\0",
    b"\x03\x03\x02\0\x01",
    b"\x07\x08\x01\x04next\0\x02",
    b"\x08\x01\x01",
    b"\x0a\x0e\x02\x04\0\x10\0\x0b\x07\0\x20\0\x41\x01\x6a\x0b",
];

/// A delay in milliseconds that is longer than a step's default timeout, and longer than the age at
/// which an open request is taken for a long poll.
const SLOW: u64 = 5500;

/// Responds with `MODULE`. The query parameters `head` and `body` delay the headers and the rest of
/// the body by that many milliseconds. Only a path under `/app` gets the WebAssembly type.
async fn serve_module(
    uri: axum::http::Uri,
    Query(query): Query<std::collections::HashMap<String, u64>>,
) -> Response {
    let wait = |name: &str| {
        tokio::time::sleep(Duration::from_millis(query.get(name).copied().unwrap_or(0)))
    };
    wait("head").await;
    let (start, rest, pause) = (MODULE[0].to_vec(), MODULE[1..].concat(), wait("body"));
    let pieces = stream::once(async { start }).chain(stream::once(async {
        pause.await;
        rest
    }));
    let body = Body::from_stream(pieces.map(Ok::<_, Infallible>));
    let kind = if uri.path().starts_with("/app") { "application/wasm" } else { "text/plain" };
    Response::builder().header("content-type", kind).body(body).unwrap()
}

/// Opens a page that loads its module with the JavaScript expression `load`.
async fn open(page: &Page, load: &str) -> Result {
    open_with(page, "", 0, load).await
}

/// Like `open`, for a page that starts with the markup `head`, and whose loading script arrives
/// after `script_delay` milliseconds.
async fn open_with(page: &Page, head: &str, script_delay: u64, load: &str) -> Result {
    let glue = format!(
        "export default async () => {{
            const imports = {{ app: {{ hydrate() {{
                field.value = '';
                field.oninput = () => echo.innerText = field.value;
                count.onclick = () => count.innerText = instance.exports.next(count.innerText);
            }} }} }};
            const {{ instance }} = await ({load});
        }}"
    );
    let html = "<button id=count>0</button><input id=field><p id=echo></p>
        <script type=module>requestIdleCallback(() => import('/app.js').then(app => app.default()))</script>";
    let app = axum::Router::new()
        .route("/", get(Html(format!("{head}{html}"))))
        .route(
            "/app.js",
            get(async move || {
                tokio::time::sleep(Duration::from_millis(script_delay)).await;
                ([("content-type", "text/javascript")], glue)
            }),
        )
        .fallback(serve_module);
    mendwright::serve(|listener| axum::serve(listener, app)).await?;
    page.goto("/").await
}

#[resilient_test]
#[rstest]
#[case::at_once("WebAssembly.instantiateStreaming(await fetch('/app.wasm'), imports)".to_owned())]
#[case::slow_to_answer(format!("WebAssembly.instantiateStreaming(await fetch('/app.wasm?head={SLOW}'), imports)"))]
#[case::slow_to_arrive(format!("WebAssembly.instantiate(await (await fetch('/app?body={SLOW}')).arrayBuffer(), imports)"))]
#[case::packed(format!("WebAssembly.instantiate(await (await fetch('/packed.wasm.br?head={SLOW}')).arrayBuffer(), imports)"))]
#[case::under_any_name(format!("WebAssembly.instantiateStreaming(fetch('/app?head={SLOW}'), imports)"))]
#[case::with_a_slow_file_beside_it(format!("Promise.all([WebAssembly.compileStreaming(fetch('/app.wasm')), fetch('/data.bin?head={SLOW}')]).then(([it]) => WebAssembly.instantiate(it, imports)).then(instance => ({{ instance }}))"))]
#[case::with_a_request_just_after("WebAssembly.instantiateStreaming(fetch('/app.wasm'), { app: { hydrate() {} } }).then(it => fetch('/config?head=3800').then(() => (imports.app.hydrate(), it)))".to_owned())]
#[case::with_a_long_poll_beside_it("(fetch('/poll?head=999999'), WebAssembly.instantiateStreaming(fetch('/app.wasm?head=300'), imports))".to_owned())]
async fn input_waits_until_the_module_has_started(page: Page, #[case] load: String) -> Result {
    open(&page, &load).await?;
    page.locator("#field").fill("typed").await?;
    page.locator("#count").click().await?;
    assert_eq!(page.locator("#count, #echo").all_text_contents().await?, ["1", "typed"]);
    Ok(())
}

#[resilient_test(navigation_timeout = "6s", timeout = "1s")]
async fn a_module_that_never_loads_fails_the_step_and_is_named(page: Page) -> Result {
    open(&page, "fetch('/app.wasm?head=999999')").await?;
    let error = assert_error(
        page.locator("#count").click().await,
        Timeout,
        "after 6s: WebAssembly is still loading",
    );
    assert!(error.to_string().contains("/app.wasm"), "{error}");
    assert_error(
        expect(page.locator("#error")).to_be_hidden().timeout(Duration::from_secs(1)).await,
        Timeout,
        "after 1s",
    );
    Ok(())
}

/// These limits are far shorter than `LATE`, so that only the wait for the app's start is enough.
const SHORT_WAITS: [(&str, &str); 2] = [("settle.timeout", "300ms"), ("heal", "off")];
/// A delay in milliseconds that is also longer than the usual wait at the end of a test.
const LATE: u64 = 3000;

fn preload_of(url: &str) -> String {
    format!("<link rel=preload as=fetch crossorigin href='{url}'>")
}

#[test]
fn a_late_start_loses_no_click_and_hides_no_panic() {
    let late_module = format!("/app.wasm?head={LATE}");
    let cases = [
        ("click_with_late_module", (&*late_module, 0, false)),
        ("panic_with_late_module", (&*late_module, 0, true)),
        ("click_with_late_script", ("/app.wasm", LATE, false)),
        ("panic_with_late_script", ("/app.wasm", LATE, true)),
    ];
    in_parallel(&cases, |&(url, script_delay, does_panic)| {
        let start = if does_panic {
            "{ app: { hydrate() { throw Error('mismatch') } } }"
        } else {
            "imports"
        };
        let load = format!("WebAssembly.instantiateStreaming(fetch('{url}'), {start})");
        let result = TestRuns::new().run_with(&SHORT_WAITS, async |page| {
            open_with(&page, &preload_of(url), script_delay, &load).await?;
            if does_panic {
                return expect(page.locator("#count")).to_be_visible().await;
            }
            page.locator("#count").click().await?;
            expect(page.locator("#count")).to_have_text("1").timeout(Duration::ZERO).await
        });
        match does_panic {
            true => assert!(result.expect_err(url).contains("mismatch")),
            false => result.unwrap_or_else(|report| panic!("{url}: {report}")),
        }
    });
}

#[resilient_test]
async fn a_preloaded_module_may_be_aborted(page: Page) -> Result {
    page.route("**/*.wasm", |route| route.abort()).await?;
    let load = "WebAssembly.instantiateStreaming(fetch('/app.wasm'), imports)";
    open_with(&page, &preload_of("/app.wasm"), 0, load).await?;
    page.locator("#count").click().await?;
    expect(page.locator("#count")).to_have_text("0").await
}

#[resilient_test(navigation_timeout = "10s")]
async fn a_large_preloaded_module_that_is_never_used_holds_up_nothing(page: Page) -> Result {
    let html = preload_of("/unused.wasm") + "<button onclick='this.remove()'>Go</button>";
    let module = ([("content-type", "application/wasm")], vec![0_u8; 20_000_000]);
    let app = axum::Router::new().route("/", get(Html(html))).route("/unused.wasm", get(module));
    mendwright::serve(|listener| axum::serve(listener, app)).await?;
    page.goto("/").await?;
    page.locator("button").click().await?;
    expect(page.locator("button")).to_be_hidden().await
}
