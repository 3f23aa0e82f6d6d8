// Outside a test build, `#[test]` would drop the function unchecked. An inert attribute named
// `test` stands in for it.
use mendwright::prelude::*;

#[resilient_test]
#[rustfmt::test]
async fn returns_a_verdict(_page: Page) -> bool {
    false
}

fn main() {}
