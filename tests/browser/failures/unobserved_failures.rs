//! Tests that a test fails even when its own code never sees the failure: an ignored error, a panic
//! in a task or a server, or a step that is still running. Also tests what the report says about
//! unused routes, and that it escapes text from the page.

use axum::routing::get;
use mendwright::ErrorKind::{Ambiguous, Assertion, Usage};
use mendwright::prelude::*;
use mendwright::{Regex, serve};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, fetch_text, show};

#[test]
fn a_failed_assertion_whose_error_is_never_read_fails_the_test() {
    let report = TestRuns::new().assert_fails("its error was never read", async |page| {
        show(&page, "<p>Open</p>").await?;
        let text = || expect(page.locator("p"));
        let _ = text().to_have_text("first").await;
        assert!(page.step("closing", text().to_have_text("second")).await.is_err());
        tokio::spawn(text().to_have_text("third").into_future()).await.unwrap().ok();
        let _ = text().to_match_aria_snapshot("- [fourth").await;
        assert_eq!(text().to_have_text("fifth").await.unwrap_err().kind(), Assertion);
        // `count` is not an assertion, so ignoring its error is not reported.
        let _ = page.locator("p[").count().await;
        Ok(())
    });
    assert_eq!(report.matches("never read").count(), 4, "{report}");
    assert!(report.contains("expected     \"second\"") && !report.contains("fifth"), "{report}");
}

#[test]
fn a_failed_wait_whose_error_is_never_read_fails_the_test() {
    let report = TestRuns::new().assert_fails("its error was never read", async |page| {
        let _ = page.wait_for_url("**/done").timeout(BRIEF).await;
        let _ = page.wait_for_response("**/saved").timeout(BRIEF).await;
        let _ = page.wait_for_function("window.isReady").timeout(BRIEF).await;
        let _ = page.wait_for_close().timeout(BRIEF).await;
        Ok(())
    });
    assert_eq!(report.matches("never read").count(), 4, "{report}");
}

#[test]
fn a_failed_sign_in_whose_error_is_never_read_fails_the_test() {
    TestRuns::new().assert_fails("signing in as \"nobody\"", async |page| {
        let _ =
            page.sign_in_once("nobody", async |page| page.locator("#none").wait_for().await).await;
        Ok(())
    });
}

#[resilient_test]
async fn holds_returns_a_boolean_without_failing_the_test(page: Page) -> Result {
    show(&page, "<p>Open</p><i>1</i><i>2</i><script>setTimeout(() => document.title = 'Late', 2600)</script>").await?;
    let text = || expect(page.locator("p"));
    assert!(expect(&page).to_have_title("Late").holds().await?);
    assert!(!text().to_have_text("Shut").timeout(BRIEF).holds().await?);
    assert!(!page.locator("#none").wait_for().timeout(BRIEF).holds().await?);
    assert!(expect(page.locator("#none")).to_be_hidden().holds().await?);
    assert_error(
        expect(page.locator("i")).to_be_visible().holds().await,
        Ambiguous,
        "one is needed",
    );
    assert_error(text().soft().to_be_hidden().holds().await, Usage, "takes no .holds");
    assert_error(page.locator("p").click().holds().await, Usage, "click takes no .holds");
    Ok(())
}

async fn panicking_handler() -> &'static str {
    panic!("no such order")
}

#[test]
fn a_panic_in_a_handler_of_a_served_app_fails_the_test() {
    let report = TestRuns::new().assert_fails("no such order", async |page| {
        let html = axum::response::Html("<a onclick=\"fetch('/order').catch(() => {})\">Order</a>");
        let app = axum::Router::new().route("/", get(html)).route("/order", get(panicking_handler));
        serve(|listener| axum::serve(listener, app)).await?;
        page.goto("/").await?;
        page.locator("a").click().await
    });
    assert!(
        report.contains("panicked at tests/browser/failures/unobserved_failures.rs"),
        "{report}"
    );
}

/// Some servers, such as actix-web, run their handlers on threads of their own.
#[test]
fn a_panic_on_a_thread_of_a_served_app_fails_the_test() {
    TestRuns::new().assert_fails("a server's thread panicked", async |page| {
        let app =
            axum::Router::new().route("/", get("Shop")).route("/order", get(panicking_handler));
        serve(async |listener| {
            let listener = listener.into_std().unwrap();
            std::thread::spawn(move || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
                runtime.unwrap().block_on(async {
                    axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).await
                })
            });
        })
        .await?;
        page.goto("/").await?;
        assert_eq!(fetch_text(&page, "/order").await?, "failed");
        Ok(())
    });
}

#[test]
fn a_panic_in_a_spawned_task_fails_the_test() {
    let report = TestRuns::new().assert_fails("in a task", async |page| {
        tokio::spawn(async { panic!("in a task") });
        let _ = tokio::task::spawn_blocking(|| panic!("on a blocking thread")).await;
        page.set_content("").await
    });
    assert!(report.contains("on a blocking thread"), "{report}");
}

#[resilient_test]
async fn a_panic_that_a_poll_catches_in_a_task_is_no_failure(page: Page) -> Result {
    let poll = async move {
        let mut tries = 0;
        let probe = || {
            tries += 1;
            let is_ready = tries > 1;
            async move {
                assert!(is_ready);
                Ok(())
            }
        };
        page.expect_poll(probe).to_pass().await
    };
    tokio::spawn(poll).await.unwrap()
}

#[test]
fn a_step_that_is_still_running_fails_the_test_unless_it_was_aborted() {
    TestRuns::new().assert_fails(
        "still running to_be_visible at tests/browser/failures/unobserved_failures.rs",
        async |page| {
            tokio::spawn(async move { expect(page.locator("#none")).to_be_visible().await });
            Ok(())
        },
    );
    TestRuns::new().assert_passes(async |page| {
        let waiting = tokio::spawn(page.locator("#none").click().into_future());
        page.set_content("").await?;
        waiting.abort();
        Ok(())
    });
}

#[test]
fn any_failure_names_a_route_that_never_matched() {
    for is_in_step in [true, false] {
        let report = TestRuns::new().assert_fails(
            "no request   for the route \"**/api/note\"",
            async |page| {
                page.route("**/api/note", |route| route.fulfill()).await?;
                page.route("**/api/notes", |route| route.fulfill()).await?;
                Site::show(&page, "<script>fetch('/api/notes')</script>").await?;
                assert_eq!(page.title().await?, "");
                match is_in_step {
                    true => page.locator("#none").click().await,
                    false => Err(mendwright::Error::other("of its own")),
                }
            },
        );
        assert_eq!(report.matches("for the route").count(), 1, "{report}");
    }
}

#[test]
fn terminal_escapes_and_ci_commands_in_page_text_are_escaped() {
    let text = r"'\x1b[2Jx\r\n::error::a ##[error]b\u202e'";
    let html = format!(
        "<b></b><b></b><div style='position: fixed; inset: 0'></div><script>
         for (const it of document.querySelectorAll('b, div')) it.id = it.textContent = {text};
         console.error({text}); throw {text}</script>"
    );
    let report = TestRuns::new().assert_fails("the page threw an error", async |page| {
        show(&page, &html).await?;
        let errors = [
            page.locator("b").click().await.unwrap_err(),
            page.locator("b").first().click().await.unwrap_err(),
            page.evaluate::<()>(format!("() => {{ throw {text} }}")).await.unwrap_err(),
        ];
        errors.iter().for_each(|error| assert_escaped(&error.to_string()));
        Ok(())
    });
    assert_escaped(&report);
}

#[track_caller]
fn assert_escaped(printed: &str) {
    let harmful = Regex::new(r"(?m)[\x1b\r\u202e]|^\s*::|##\[").unwrap();
    assert!(printed.contains(r"\u{1b}[2Jx") && !harmful.is_match(printed), "{printed:?}");
}
