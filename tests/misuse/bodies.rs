// Outside a test build, `#[test]` would drop the function unchecked. An inert attribute named
// `test` stands in for it.
use mendwright::prelude::*;

#[resilient_test]
#[rustfmt::test]
async fn forgets(page: Page) -> Result {
    page.locator("a").click();
    page.locator("a").click().await;
    expect(page.locator("a"));
    assert_page_snapshot!(page);
    Ok(())
}

fn main() {
    let _ = forgets();
}
