//! Tests that need browsers with different command-line switches, which `tests/process/launch.rs`
//! runs. The global `gc` exists only in a browser that was started with `--expose-gc`.

use mendwright::prelude::*;

async fn assert_gc_is(page: &Page, expected: &str) -> Result {
    assert_eq!(page.evaluate::<String>("typeof gc").await?, expected);
    Ok(())
}

#[resilient_test]
async fn a_plain(page: Page) -> Result {
    assert_gc_is(&page, "undefined").await
}

#[resilient_test(browser_args = ["--lang=de", "--js-flags=--no-opt --expose-gc"])]
async fn b_with_gc(page: Page) -> Result {
    assert_gc_is(&page, "function").await
}

#[resilient_test]
async fn c_plain(page: Page) -> Result {
    assert_gc_is(&page, "undefined").await
}
