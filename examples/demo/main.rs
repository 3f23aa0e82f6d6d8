//! A demonstration of healing: one test, which `scripts/demo` runs against the original, a
//! redesigned and a broken version of a shop.

mod shop;

#[cfg(test)]
use mendwright::prelude::*;

// On the broken shop, a step fails only after its whole timeout. A short one keeps the demo quick.
#[cfg(test)]
#[resilient_test(base_url = shop::serve(), timeout = "2s")]
async fn buys_tea(page: Page) -> Result {
    page.goto("/").await?;
    page.locator("#customerName").fill("Ada").await?;
    page.get_by_label("E-mail").fill("ada@example.test").await?;
    page.get_by_label("Password").fill(Secret::new("hunter2")).await?;
    page.locator("#login-btn").click().await?;
    page.locator("#add-sencha").click().await?;
    expect(page.locator("#basket-total")).to_have_text("6.00").await?;
    assert_page_snapshot!(page.get_by_role(Role::Paragraph)).await
}

/// `cargo run --example demo` serves the shop, to look at in your own browser.
fn main() {
    println!("The shop is at {}. Ctrl-C stops it.", shop::serve());
    loop {
        std::thread::park();
    }
}
