//! Tests that skip themselves, run in a serial group or take shared fixtures, which
//! `tests/process/scheduling.rs` runs.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use mendwright::prelude::*;
use mendwright::{ApiRequestContext, Fixture, Fixtures, Shared};

use crate::print_uncaptured;

#[resilient_test]
async fn skipped_midway(page: Page) -> Result {
    page.set_content("<input>").await?;
    page.locator("input").fill(Secret::new("hunter2")).await?;
    mendwright::skip!("the key {} is a sample", "hunter2");
}

#[resilient_test]
#[should_panic(expected = "these words")]
async fn skipped_before_its_panic(_page: Page) {
    mendwright::skip!("not today");
}

#[resilient_test(retries = 1)]
async fn hides_a_failure_with_a_retry(_page: Page) {
    static TRIES: AtomicU32 = AtomicU32::new(0);
    assert!(TRIES.fetch_add(1, SeqCst) > 0, "the first try fails");
    mendwright::skip!("the second does not try");
}

/// Fails if another test of the group is running, in this process or in another.
#[resilient_test(serial = ["mail", "database"])]
#[rstest::rstest]
async fn takes_its_turn(page: Page, #[values(1, 2, 3)] _turn: u8) -> Result {
    let marker = std::path::Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("busy");
    std::fs::create_dir(&marker)?;
    page.evaluate::<()>("new Promise(done => setTimeout(done, 300))").await?;
    Ok(std::fs::remove_dir(marker)?)
}

/// A server that counts its requests. The variable `BREAK` says what goes wrong with it.
#[derive(Clone)]
struct Counter {
    server: mendwright::Server,
}

impl Fixture for Counter {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        print_uncaptured("counter: set up");
        let count = async || {
            assert!(!is_broken("handler"), "the handler is broken");
            COUNT.fetch_add(1, SeqCst).to_string()
        };
        let app = axum::Router::new().route("/", axum::routing::post(count));
        let server = mendwright::serve(|listener| axum::serve(listener, app)).await?;
        fixtures.on_teardown(async {
            print_uncaptured(&format!("counter: torn down at {}", COUNT.load(SeqCst)));
            assert!(!is_broken("teardown"), "the teardown is broken");
            Ok(())
        });
        if is_broken("cycle") {
            fixtures.get::<Shared<Account>>().await?;
        }
        Ok(Self { server })
    }
}

fn is_broken(part: &str) -> bool {
    std::env::var("BREAK").is_ok_and(|broken| broken == part)
}

/// A shared fixture that uses another, also in its teardown.
#[derive(Clone)]
struct Account;

impl Fixture for Account {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        if is_broken("skip") {
            mendwright::skip!("there is no database");
        }
        let counter: Shared<Counter> = fixtures.get().await?;
        let api: ApiRequestContext = fixtures.get().await?;
        api.post(counter.server.url("/")).await?;
        if is_broken("await") {
            let _forgotten = api.post(counter.server.url("/"));
        }
        assert!(!is_broken("secret"), "{} is refused", Secret::new("hunter2").expose());
        fixtures.on_teardown(async move { api.post(counter.server.url("/")).await.map(drop) });
        Ok(Self)
    }
}

#[resilient_test]
#[rstest::rstest]
async fn shares_fixtures(
    #[fixture] _account: Shared<Account>,
    #[fixture] counter: Shared<Counter>,
    #[fixture] api: ApiRequestContext,
    #[values(1, 2, 3)] _user: u8,
) -> Result {
    expect(&api.post(counter.server.url("/")).await?).to_be_ok().await
}

/// A page whose teardown closes its context.
#[derive(Clone)]
struct ClosingPage(Page);

impl Fixture for ClosingPage {
    async fn set_up(fixtures: &Fixtures) -> Result<Self> {
        let page: Page = fixtures.get().await?;
        let context = page.context();
        fixtures.on_teardown(async move { context.close().await });
        Ok(Self(page))
    }
}

#[resilient_test]
async fn stops_while_updating_a_har(closing: ClosingPage) -> Result {
    closing.0.route_from_har("app.har").update(true).await?;
    Err(mendwright::Error::other("the recording is incomplete"))
}
