//! A test that was written for an earlier version of `shop.html`. `scripts/demo` runs it.

mod shop;

#[cfg(test)]
use mendwright::prelude::*;

// A locator is healed only after its timeout, so a short one keeps the demo brisk.
#[cfg(test)]
#[resilient_test(base_url = shop::serve(), timeout = "2s")]
async fn buys_tea(page: Page) -> Result {
    page.goto("/").await?;
    page.locator("#customerName").fill("Ada").await?;
    page.get_by_label("E-mail").fill("ada@example.test").await?;
    page.get_by_label("Password").fill(Secret::new("hunter2")).await?;
    page.locator("#login-btn-4821").click().await?;

    let sencha = page.get_by_role(Role::Listitem).filter("Sencha");
    sencha.get_by_role(Role::Button).name("Add").click().await?;
    expect(page.locator("#basket-total")).to_have_text("6.00").await?;
    assert_page_snapshot!(page).await
}

/// `cargo run --example demo` serves the shop, to look at in your own browser.
fn main() {
    println!("The shop is at {}. Ctrl-C stops it.", shop::serve());
    loop {
        std::thread::park();
    }
}
