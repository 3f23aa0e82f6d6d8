//! Tests of hydration, server functions and panics.

// Mendwright does not build for WebAssembly.
#![cfg(not(target_arch = "wasm32"))]

use std::time::Duration;

use leptos::server_fn::ServerFn;
use mendwright::prelude::*;
use mendwright::{Locator, Regex};

/// Matches the URL of a server function, which is its name followed by a hash in decimal digits.
fn server_fn(name: &str) -> Regex {
    Regex::new(&format!(r"/api/{name}\d+(\?|$)")).unwrap()
}

fn button(page: &Page, name: &str) -> Locator {
    page.get_by_role(Role::Button).name(name)
}

#[resilient_test]
async fn the_server_renders_the_page_without_its_module(page: Page) -> Result {
    page.route("**/pkg/*.{js,wasm}", |route| route.abort()).await?;
    page.goto("/").await?;
    expect(page.get_by_test_id("share")).to_have_text("2 pay €30 each").await
}

#[resilient_test]
async fn a_click_waits_for_hydration(page: Page) -> Result {
    // On a slow network, the button is visible for seconds before it has a handler.
    page.route("**/*.wasm", async |route| {
        tokio::time::sleep(Duration::from_secs(6)).await;
        route.fallback().await
    })
    .await?;
    page.goto("/").await?;
    button(&page, "Add a person").click().await?;
    expect(page.get_by_test_id("share")).to_have_text("3 pay €20 each").await
}

#[resilient_test]
async fn the_server_takes_a_payment(page: Page) -> Result {
    page.goto("/").await?;
    button(&page, "Pay now").click().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("Paid €30").await
}

#[resilient_test]
async fn a_mock_replaces_only_its_own_server_function(page: Page) -> Result {
    page.route(server_fn("pay"), |route| route.fulfill().json("On the house")).await?;
    page.goto("/").await?;
    button(&page, "Pay now").click().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("On the house").await?;

    // The glob `**/api/pay*` would have caught `pay_later` too.
    button(&page, "Pay later").click().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("You owe €30").await
}

#[resilient_test]
async fn a_failed_payment_is_shown(page: Page) -> Result {
    // `PATH` is the function's exact path, so renaming the function is a compile error here.
    page.route(split_bill::Pay::PATH, |route| {
        route.fulfill().status(500).body("ServerError|card declined")
    })
    .await?;
    page.goto("/").await?;
    button(&page, "Pay now").click().await?;
    expect(page.get_by_role(Role::Status)).to_have_text("The payment failed").await
}

// Every step of this test succeeds. Remove `should_panic` to see the failure that the panic causes.
#[resilient_test]
#[should_panic(expected = "attempt to divide by zero")]
async fn a_panic_in_the_page_fails_the_test(page: Page) -> Result {
    page.goto("/").await?;
    button(&page, "Remove a person").click().await?;
    button(&page, "Remove a person").click().await?;
    expect(page.get_by_role(Role::Heading)).to_have_text("Split the bill").await
}
