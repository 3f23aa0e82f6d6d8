// Outside a test build, `#[test]` would drop the function unchecked. An inert attribute named
// `test` stands in for it.
use mendwright::prelude::*;

#[resilient_test]
#[rustfmt::test]
async fn returns_a_verdict(_page: Page) -> bool {
    false
}

#[resilient_test]
#[rustfmt::test]
async fn takes_no_fixture(_page: Page, _count: u8) {}

fn main() {}
