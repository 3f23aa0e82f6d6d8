use mendwright::prelude::*;

#[resilient_test]
async fn returns_a_verdict(_page: Page) -> bool {
    false
}

#[resilient_test]
async fn takes_no_fixture(_page: Page, _count: u8) {}
