//! Tests of `#[resilient_test]`: its arguments, the signatures that it accepts, and its use
//! together with `should_panic`, rstest and test-log. Its effect on a whole run is tested in
//! `tests/process`.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

use mendwright::prelude::*;
use rstest::{fixture, rstest};

use crate::support::{BRIEF, assert_error, show};

fn base() -> String {
    "file:///no/such/folder/".to_owned()
}

#[resilient_test(viewport = "390x844", timeout = "200ms", navigation_timeout = "1.5 min", heal = false, base_url = base())]
async fn arguments_are_settings(page: Page) -> Result {
    page.set_content("<p id=a-b>x</p>").await?;
    assert_eq!(
        page.evaluate::<[u32; 2]>("[innerWidth, innerHeight]").timeout(Duration::MAX).await?,
        [390, 844]
    );
    let error = assert_error(
        page.locator("#aB").click().await,
        mendwright::ErrorKind::NotFound,
        "healing is off",
    );
    assert!(error.to_string().contains("after 200ms"), "{error}");
    assert_error(
        page.goto("page").await,
        mendwright::ErrorKind::Navigation,
        "file:///no/such/folder/page",
    );
    Ok(())
}

#[resilient_test]
async fn may_return_nothing_and_hand_steps_to_other_tasks(page: Page) {
    let sum = tokio::spawn(page.evaluate::<u8>("1 + 1").into_future());
    assert_eq!(sum.await.unwrap().unwrap(), 2);
}

#[resilient_test]
async fn may_return_any_error(
    page: mendwright::Page,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    assert_eq!(page.evaluate::<String>("'7'").await?.parse::<u8>()?, 7);
    Ok(())
}

#[resilient_test]
#[should_panic(expected = "its own words")]
async fn should_panic_sees_a_panic(_page: Page) {
    panic!("its own words");
}

#[should_panic(expected = "no element matches")]
#[resilient_test]
async fn should_panic_sees_an_error(page: Page) -> Result {
    page.locator("#none").click().timeout(BRIEF).await
}

#[resilient_test]
#[should_panic(
    expected = "never run; add `.await?` to:\n  to_be_visible at tests/browser/runner/attribute.rs"
)]
async fn a_step_that_is_dropped_fails_the_test(page: Page) {
    let _ = expect(page.locator("#none")).to_be_visible();
}

#[resilient_test]
#[should_panic(expected = "never run")]
async fn a_step_that_is_never_polled_fails_the_test(page: Page) {
    drop(assert_page_snapshot!(page).into_future());
}

#[resilient_test(test_timeout = "1s")]
#[should_panic(
    expected = "test_timeout of 1s\n  still in     click at tests/browser/runner/attribute.rs"
)]
async fn a_test_that_runs_out_of_time_names_its_step(page: Page) -> Result {
    page.locator("#none").click().timeout(Duration::MAX).await
}

#[resilient_test(heal = "strict")]
#[should_panic(
    expected = "- locator(\"#saveAll\")\n  + get_by_role(Role::Button).name(\"Save\").exact()"
)]
async fn strict_healing_fails_the_test_at_its_end(page: Page) -> Result {
    show(&page, "<button id=save-all>Save</button>").await?;
    page.locator("#saveAll").click().timeout(BRIEF).await.expect("the step itself passes");
    Ok(())
}

#[fixture]
fn two() -> u8 {
    2
}

#[resilient_test]
#[rstest]
#[case(1, 3)]
#[case(5, 7)]
async fn above_rstest(#[case] given: u8, page: Page, two: u8, #[case] sum: u8) -> Result {
    assert_eq!(page.evaluate::<u8>("(a, b) => a + b").arg(given).arg(two).await?, sum);
    Ok(())
}

#[rstest]
#[case("One")]
#[case("Two")]
#[mendwright::test]
async fn below_rstest(#[case] text: &str, #[ignore] page: Page) -> Result {
    show(&page, text).await?;
    assert_page_snapshot!(page).await
}

fn assert_first_run(runs: &AtomicUsize) {
    assert_eq!(runs.fetch_add(1, Ordering::Relaxed), 0, "the test ran twice");
}

#[test_log::test(resilient_test)]
async fn within_test_log(_page: Page) {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    assert_first_run(&RUNS);
}

#[test_log::test]
#[resilient_test]
async fn below_test_log(_page: Page) {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    assert_first_run(&RUNS);
}

#[resilient_test]
#[test_log::test]
async fn above_test_log(_page: Page) {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    assert_first_run(&RUNS);
}
