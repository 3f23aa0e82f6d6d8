//! A test that leans on a vision model. Name one, and run it:
//!
//! ```sh
//! export MENDWRIGHT_AI_PROVIDER=anthropic MENDWRIGHT_AI_MODEL=… ANTHROPIC_API_KEY=…
//! cargo test --example vision --features rustls
//! ```

#[cfg(test)]
use mendwright::prelude::*;

#[cfg(test)]
#[resilient_test]
async fn empties_the_cart(page: Page) -> Result {
    page.set_content(include_str!("cart.html")).await?;
    page.mask_for_ai(page.locator(".card-number"));

    // The accessibility tree has this one, so it costs no call.
    page.find("the Coupon field").fill("TEA10").await?;
    // This button has moved into a menu, which the model should open.
    page.get_by_role(Role::Button).name("Empty cart").click().await?;
    expect(&page).to_look_like("an empty cart").await
}

fn main() {
    println!("This example is a test: run `cargo test --example vision`.");
}
