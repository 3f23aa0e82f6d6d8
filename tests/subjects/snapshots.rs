//! Tests that use insta's own macros together with page snapshots and retries.
//! `tests/process/snapshots.rs` runs them, and checks which snapshot files they use.

use std::sync::atomic::{AtomicBool, Ordering};

use mendwright::insta::{self, assert_debug_snapshot};
use mendwright::prelude::*;

/// Panics if the variable `FAIL_AT` equals `place`, but only once, so that the next try passes.
fn may_fail_once(place: &str) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    let is_due = std::env::var("FAIL_AT").is_ok_and(|it| it == place);
    assert!(!is_due || HAS_FAILED.swap(true, Ordering::Relaxed), "failed at {place}");
}

/// Returns the variable `CHANGED` if it is set, or else `usual`. A run sets the variable to make a
/// snapshot differ from the stored one.
fn changed_or(usual: &str) -> String {
    std::env::var("CHANGED").unwrap_or(usual.to_owned())
}

fn check_inline() {
    insta::assert_snapshot!("helper", @"helper");
}

fn check_unnamed(text: &str) {
    // This snapshot is unnamed, although its source text contains the name that insta derives for
    // it.
    insta::assert_snapshot!(text.trim_start_matches("check_unnamed"));
}

fn check_named() {
    insta::assert_snapshot!("check_named", "named");
}

#[resilient_test]
async fn mixed(page: Page) -> Result {
    page.set_content("<title>first</title><h1>Page</h1>").await?;
    assert_page_snapshot!(page).await?;
    insta::assert_snapshot!(page.title().await?);
    assert_page_snapshot!(page.locator("h1")).await?;
    assert_debug_snapshot!(changed_or("last"));
    Ok(())
}

/// insta drops the prefix `test_` from a snapshot's name and a page snapshot keeps it, so the two
/// kinds of snapshot get different files without being numbered together.
#[resilient_test]
async fn test_prefixed(page: Page) -> Result {
    page.set_content("<h1>Page</h1>").await?;
    insta::assert_snapshot!(changed_or("inline"), @"inline");
    assert_page_snapshot!(page).await?;
    insta::assert_yaml_snapshot!([1]);
    Ok(())
}

#[resilient_test(retries = 1)]
async fn repeated(_page: Page) {
    insta::assert_snapshot!("one");
    may_fail_once("start");
    insta::assert_snapshot!("inline", @"inline");
    check_inline();
    (0..2).for_each(|_| check_named());
    may_fail_once("middle");
    insta::with_settings!({ snapshot_suffix => "dark" }, {
        for text in ["two", "three"] {
            insta::assert_snapshot!(text);
        }
    });
    insta::assert_binary_snapshot!(".bin", b"four".to_vec());
    insta::assert_snapshot!(changed_or("five"));
    may_fail_once("end");
}

/// Takes its unnamed snapshots in a helper function.
#[resilient_test(retries = 1)]
async fn delegated(_page: Page) {
    check_inline();
    may_fail_once("start");
    check_unnamed("before");
    check_unnamed(&changed_or("after"));
}

#[resilient_test(retries = 1)]
async fn threaded(_page: Page) {
    std::thread::spawn(|| insta::assert_snapshot!("inline", @"inline")).join().unwrap();
    may_fail_once("end");
}

/// A user's own macro around insta's, which hides the snapshot from `#[resilient_test]`.
macro_rules! filtered {
    ($filter:expr, $($arguments:tt)*) => {
        insta::with_settings!({ filters => vec![($filter, "[id]")] }, {
            insta::assert_snapshot!($($arguments)*)
        })
    };
}

#[resilient_test(retries = 1)]
async fn wrapped_unnamed(_page: Page) {
    filtered!(r"\d+", "before");
    insta::assert_snapshot!("inline", @"inline");
    filtered!(r"\d+", changed_or("after"));
}

#[resilient_test(retries = 1)]
async fn wrapped_inline(_page: Page) {
    insta::assert_snapshot!("one");
    filtered!(r"\d+", "inline", @"inline");
    may_fail_once("middle");
    insta::assert_snapshot!("two");
    insta::assert_snapshot!("three");
}

#[resilient_test]
async fn wrapped_after_page(page: Page) -> Result {
    page.set_content("<h1>Page</h1>").await?;
    assert_page_snapshot!(page).await?;
    if std::env::var("CHANGED").is_ok() {
        filtered!(r"\d+", "text");
    }
    Ok(())
}
