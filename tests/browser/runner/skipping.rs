//! Tests that `skip!` hides no failure, and leaves nothing behind that a pass would.

use crate::support::test_runs::TestRuns;

#[test]
fn a_skipped_test_stores_no_memory() {
    let runs = TestRuns::new();
    runs.assert_passes(async |page| {
        page.set_content("<button>Go</button>").await?;
        page.locator("button").click().await?;
        mendwright::skip!("enough");
    });
    assert_eq!(runs.memory(), "");
}

#[test]
fn an_earlier_error_in_the_page_fails_a_skipped_test() {
    TestRuns::new().assert_fails("broken at start", async |page| {
        page.set_content("<script>throw Error('broken at start')</script>").await?;
        mendwright::skip!("the page looks odd");
    });
}

#[test]
fn an_error_that_the_last_click_causes_fails_a_skipped_test() {
    TestRuns::new().assert_fails("not saved", async |page| {
        let reject = "setTimeout(() => Promise.reject(Error(`not saved`)), 100)";
        page.set_content(format!("<button onclick='{reject}'>Save</button>")).await?;
        page.locator("button").click().await?;
        mendwright::skip!("the rest needs a phone");
    });
}

#[test]
fn a_skip_in_a_spawned_task_fails_the_test() {
    TestRuns::new().assert_fails("works only in the body", async |_page| {
        let _ = tokio::spawn(async { mendwright::skip!("from a task") }).await;
        Ok(())
    });
}
