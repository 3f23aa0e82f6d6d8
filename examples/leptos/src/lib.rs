//! A page that splits a bill. The server renders it, and WebAssembly then hydrates it.

use leptos::prelude::*;
use leptos::task::spawn_local;

/// The whole bill, in euros.
const BILL: u32 = 60;

/// Pays a share, and returns the receipt.
#[server]
pub async fn pay(euros: u32) -> Result<String, ServerFnError> {
    Ok(format!("Paid €{euros}"))
}

/// Puts off paying a share, and returns a reminder.
#[server]
pub async fn pay_later(euros: u32) -> Result<String, ServerFnError> {
    Ok(format!("You owe €{euros}"))
}

#[component]
pub fn App() -> impl IntoView {
    let people = RwSignal::new(2_u32);
    let status = RwSignal::new(String::new());
    // This division has a deliberate bug for the tests to find: it panics when nobody is left.
    let share = move || BILL / people.get();
    let show = move |answer: Result<String, ServerFnError>| {
        status.set(answer.unwrap_or_else(|_| "The payment failed".to_owned()));
    };
    let pay_now = move |_| {
        let euros = share();
        spawn_local(async move { show(pay(euros).await) });
    };
    let put_off = move |_| {
        let euros = share();
        spawn_local(async move { show(pay_later(euros).await) });
    };

    view! {
        <h1>"Split the bill"</h1>
        <button on:click=move |_| *people.write() += 1>"Add a person"</button>
        <button on:click=move |_| *people.write() -= 1>"Remove a person"</button>
        <p data-testid="share">{people} " pay €" {share} " each"</p>
        <button on:click=pay_now>"Pay now"</button>
        <button on:click=put_off>"Pay later"</button>
        <p role="status">{status}</p>
    }
}

/// The entry point in the browser.
#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    // Without this hook, a panic fails a test with only the word "unreachable".
    console_error_panic_hook::set_once();
    leptos::mount::hydrate_body(App);
}
