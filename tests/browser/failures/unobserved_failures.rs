//! Failures that the test's own code never sees, and what a failure says.

use axum::routing::get;
use mendwright::ErrorKind::{Ambiguous, Assertion, Usage};
use mendwright::prelude::*;
use mendwright::{Regex, serve};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, fetched, refusal, show};

#[test]
fn a_failed_assertion_whose_error_is_never_read_fails_the_test() {
    let report = TestRuns::new().fail("its error was never read", async |page| {
        show(&page, "<p>Open</p>").await?;
        let text = || expect(page.locator("p"));
        let _ = text().to_have_text("first").await;
        assert!(page.step("closing", text().to_have_text("second")).await.is_err());
        tokio::spawn(text().to_have_text("third").into_future()).await.unwrap().ok();
        let _ = text().to_match_aria_snapshot("- [fourth").await;
        assert_eq!(text().to_have_text("fifth").await.unwrap_err().kind(), Assertion);
        // A read expects nothing.
        let _ = page.locator("p[").count().await;
        Ok(())
    });
    assert_eq!(report.matches("never read").count(), 4, "{report}");
    assert!(report.contains("expected     \"second\"") && !report.contains("fifth"), "{report}");
}

#[test]
fn so_does_a_failed_wait_for_something_to_happen() {
    let report = TestRuns::new().fail("its error was never read", async |page| {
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
    TestRuns::new().fail("signing in as \"nobody\"", async |page| {
        let _ =
            page.sign_in_once("nobody", async |page| page.locator("#none").wait_for().await).await;
        Ok(())
    });
}

#[resilient_test]
async fn holds_asks_without_asserting(page: Page) -> Result {
    show(&page, "<p>Open</p><i>1</i><i>2</i><script>setTimeout(() => document.title = 'Late', 2600)</script>").await?;
    let text = || expect(page.locator("p"));
    assert!(expect(&page).to_have_title("Late").holds().await?);
    assert!(!text().to_have_text("Shut").timeout(BRIEF).holds().await?);
    assert!(!page.locator("#none").wait_for().timeout(BRIEF).holds().await?);
    assert!(expect(page.locator("#none")).to_be_hidden().holds().await?);
    refusal(expect(page.locator("i")).to_be_visible().holds().await, Ambiguous, "one is needed");
    refusal(text().soft().to_be_hidden().holds().await, Usage, "takes no .holds");
    refusal(page.locator("p").click().holds().await, Usage, "click takes no .holds");
    Ok(())
}

async fn panicking_handler() -> &'static str {
    panic!("no such order")
}

#[test]
fn a_panic_in_a_handler_of_a_served_app_fails_the_test() {
    let report = TestRuns::new().fail("no such order", async |page| {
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

/// As under actix-web, whose handlers run on threads of its own.
#[test]
fn a_panic_on_a_thread_of_a_served_app_fails_the_test() {
    TestRuns::new().fail("a server's thread panicked", async |page| {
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
        assert_eq!(fetched(&page, "/order").await?, "failed");
        Ok(())
    });
}

#[test]
fn a_panic_in_a_spawned_task_fails_the_test() {
    let report = TestRuns::new().fail("in a task", async |page| {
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
    TestRuns::new().fail(
        "still running to_be_visible at tests/browser/failures/unobserved_failures.rs",
        async |page| {
            tokio::spawn(async move { expect(page.locator("#none")).to_be_visible().await });
            Ok(())
        },
    );
    TestRuns::new().pass(async |page| {
        let waiting = tokio::spawn(page.locator("#none").click().into_future());
        page.set_content("").await?;
        waiting.abort();
        Ok(())
    });
}

#[test]
fn any_failure_names_a_route_that_never_matched() {
    for is_in_step in [true, false] {
        let report =
            TestRuns::new().fail("no request   for the route \"**/api/note\"", async |page| {
                page.route("**/api/note", |route| route.fulfill()).await?;
                page.route("**/api/notes", |route| route.fulfill()).await?;
                Site::show(&page, "<script>fetch('/api/notes')</script>").await?;
                assert_eq!(page.title().await?, "");
                match is_in_step {
                    true => page.locator("#none").click().await,
                    false => Err(mendwright::Error::other("of its own")),
                }
            });
        assert_eq!(report.matches("for the route").count(), 1, "{report}");
    }
}

#[test]
fn page_text_cannot_command_a_terminal_or_a_ci_system() {
    let text = r"'\x1b[2Jx\r\n::error::a ##[error]b\u202e'";
    let html = format!(
        "<b></b><b></b><div style='position: fixed; inset: 0'></div><script>
         for (const it of document.querySelectorAll('b, div')) it.id = it.textContent = {text};
         console.error({text}); throw {text}</script>"
    );
    let report = TestRuns::new().fail("the page threw an error", async |page| {
        show(&page, &html).await?;
        let errors = [
            page.locator("b").click().await.unwrap_err(),
            page.locator("b").first().click().await.unwrap_err(),
            page.evaluate::<()>(format!("() => {{ throw {text} }}")).await.unwrap_err(),
        ];
        errors.iter().for_each(|error| assert_harmless(&error.to_string()));
        Ok(())
    });
    assert_harmless(&report);
}

#[track_caller]
fn assert_harmless(printed: &str) {
    let harmful = Regex::new(r"(?m)[\x1b\r\u202e]|^\s*::|##\[").unwrap();
    assert!(printed.contains(r"\u{1b}[2Jx") && !harmful.is_match(printed), "{printed:?}");
}
