use mendwright::prelude::*;

#[resilient_test]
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
