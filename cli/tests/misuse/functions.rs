use mendwright::prelude::*;

#[resilient_test]
fn not_async(_page: Page) {}

#[resilient_test]
async fn generic<T>(_page: Page) {}

#[resilient_test]
async fn borrowed(_page: &Page) {}

#[resilient_test]
async fn two_pages(_a: Page, _b: Page) {}

#[resilient_test]
#[tokio::test]
async fn second_runtime(_page: Page) {}

#[resilient_test]
#[resilient_test]
async fn twice(_page: Page) {}

#[resilient_test]
struct NoFunction;
