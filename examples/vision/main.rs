//! An example of a test that uses a vision model. To run it, name a provider and a model:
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

    // This description matches a role and a name in the accessibility tree, so no model is asked.
    page.find("the Coupon field").fill("TEA10").await?;
    // This button has moved into a menu, which the model should open.
    page.get_by_role(Role::Button).name("Empty cart").click().await?;
    expect(&page).to_look_like("an empty cart").await
}

fn main() {
    println!("This example is a test: run `cargo test --example vision`.");
}
