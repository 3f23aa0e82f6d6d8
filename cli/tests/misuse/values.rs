use mendwright::prelude::*;

#[resilient_test]
async fn checks_a_number(_page: Page) {
    let _ = expect(3);
}

#[resilient_test]
async fn passes_on_an_unknown_error(_page: Page) -> Result {
    std::ffi::CString::new("a")?;
    Ok(())
}

#[resilient_test]
async fn drops_a_routes_answer(page: Page) -> Result {
    page.route("**", |route| drop(route.fulfill())).await
}

#[resilient_test]
async fn returns_a_value_from_a_listener(page: Page) {
    page.on_request(|request| request.url().len());
}
