//! Tests of fixtures, the values that a test takes as arguments, and of how they are set up anew
//! when a failed test is tried again.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};

use mendwright::__private::{TestDefinition, TestTry, run};
use mendwright::prelude::*;
use mendwright::{Context, Error, Fixture, Fixtures};
use rstest::rstest;

thread_local! {
    /// The set-ups and teardowns that have run on this thread, in order.
    static EVENTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn record_event(event: impl Into<String>) {
    EVENTS.with_borrow_mut(|events| events.push(event.into()));
}

#[derive(Clone)]
struct Shop(Page);

impl Fixture for Shop {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page: Page = fixtures.get().await?;
        page.set_content("<title>Shop</title>").await?;
        record_event("shop");
        let shop = Self(page.clone());
        fixtures.on_teardown(async move {
            page.title().await.map(|title| record_event(format!("close {title}")))
        });
        Ok(shop)
    }
}

/// A fixture that depends on `Shop`, and whose teardown fails.
#[derive(Clone)]
struct Cart;

impl Fixture for Cart {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        fixtures.get::<Shop>().await?;
        fixtures.on_teardown(async {
            record_event("empty cart");
            Err(Error::other("it is stuck"))
        });
        Ok(Self)
    }
}

#[derive(Clone)]
struct Circular;

impl Fixture for Circular {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        fixtures.get().await
    }
}

#[resilient_test]
async fn fixtures_share_the_tests_page(Shop(shop): Shop, context: Context, page: Page) -> Result {
    assert_eq!([shop.title().await?, page.title().await?], ["Shop"; 2]);
    assert_eq!(context.pages().len(), 1);
    Ok(())
}

#[resilient_test]
#[rstest]
#[case("Shop")]
async fn beside_rstest_a_fixture_is_marked(#[fixture] shop: Shop, #[case] title: &str) -> Result {
    expect(&shop.0).to_have_title(title).await
}

/// Runs `body` as a test with this many retries, and returns the printed form of its result.
fn report_of(retries: u32, body: impl AsyncFn(&TestTry) -> Result<(), String>) -> String {
    let test = TestDefinition {
        path: "browser::run",
        package_dir: env!("CARGO_MANIFEST_DIR"),
        arguments: vec![("retries", retries.to_string())],
    };
    let body = &body;
    format!("{:?}", run(test, |attempt| Box::pin(async move { body(&attempt).await })))
}

#[test]
fn teardowns_run_in_reverse_after_any_ending() {
    let report = report_of(1, async |attempt| {
        let _ = (attempt.get::<Cart>().await?, attempt.get::<Shop>().await?);
        Err("the body failed".to_owned())
    });
    assert!(
        report.contains("fixtures::Cart failed: it is stuck") && report.contains("the body failed"),
        "{report}"
    );
    assert_eq!(EVENTS.take(), ["shop", "empty cart", "close Shop"].repeat(2));
}

#[test]
fn a_fixture_that_needs_itself_is_refused() {
    let report = report_of(0, async |attempt| attempt.get::<Circular>().await.map(drop));
    assert!(
        report.contains("needs itself: browser::runner::fixtures::Circular → browser::runner::fixtures::Circular"),
        "{report}"
    );
}

#[resilient_test(retries = 2)]
#[rstest]
#[case("kept".to_owned())]
async fn each_try_gets_a_new_page_and_the_same_arguments(
    page: Page,
    #[case] argument: String,
) -> Result {
    static TRIES: AtomicU32 = AtomicU32::new(0);
    assert_eq!((page.title().await?.as_str(), argument.as_str()), ("", "kept"));
    page.set_content("<title>Used</title>").await?;
    match TRIES.fetch_add(1, Ordering::Relaxed) {
        0 => panic!("on purpose"),
        1 => Err(Error::other("on purpose")),
        _ => Ok(()),
    }
}
