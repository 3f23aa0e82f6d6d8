//! Tests of assertions about JavaScript properties and pseudo-elements, and of the parts of a
//! failure that a program can read.

use mendwright::ErrorKind::{Assertion, NotFound, Other, Usage};
use mendwright::prelude::*;
use serde_json::{Value, json};

use crate::support::{BRIEF, assert_error, show};

#[resilient_test]
async fn a_javascript_property_is_compared_as_json(page: Page) -> Result {
    show(
        &page,
        "<input required onclick=1><input type=password value=hunter2><script>
        setTimeout(() => document.querySelector('input').data = { sizes: [1, 2.5] }, 100)</script>",
    )
    .await?;
    let field = || expect(page.locator("[required]"));
    field().to_have_js_property("data", json!({ "sizes": [1.0, 2.5] })).await?;
    field().to_have_js_property("validity.valid", false).await?;
    field().to_have_js_property("onblur", Value::Null).await?;
    field().not().to_have_js_property("required", "true").await?;
    // JSON would turn each of these values into null.
    for (name, actual) in
        [("nothing", "no property"), ("onclick", "a function"), ("valueAsNumber", "NaN")]
    {
        let check = field().to_have_js_property(name, Value::Null).timeout(BRIEF);
        assert_error(check.await, Assertion, actual);
    }
    let password = expect(page.locator("[type=password]")).to_have_js_property("value", "a");
    let error = assert_error(password.timeout(BRIEF).await, Assertion, "value");
    assert!(!error.to_string().contains("hunter2"), "{error}");
    Ok(())
}

#[resilient_test]
async fn the_style_of_a_pseudo_element_is_checked(page: Page) -> Result {
    show(&page, "<style>p::before { content: '*'; color: red }</style><p>a").await?;
    let red = || expect(page.locator("p")).to_have_css("color", "rgb(255, 0, 0)");
    red().pseudo("::before").await?;
    red().pseudo("before").await?;
    assert_error(red().pseudo("::after").timeout(BRIEF).await, Assertion, "::after");
    let misspelt = expect(page.locator("p")).not().to_have_css("color", "red").pseudo("befor");
    assert_error(misspelt.await, Usage, "no pseudo-element \"::befor\"");
    assert_error(expect(page.locator("p")).to_be_visible().pseudo("before").await, Usage, "pseudo");
    Ok(())
}

#[resilient_test]
async fn an_error_offers_its_parts(page: Page) -> Result {
    show(&page, "<p>Two</p>").await?;
    let (check, line) = (expect(page.locator("p")).to_have_text("One"), line!());
    let error = assert_error(check.timeout(BRIEF).await, Assertion, "One");
    assert_eq!(
        [error.locator(), error.expected(), error.actual()],
        [Some("locator(\"p\")"), Some("\"One\""), Some("\"Two\"")]
    );
    assert_eq!(error.place().map(|place| (place.file(), place.line())), Some((file!(), line)));

    let missing = expect(page.locator("h1")).to_have_text("One").timeout(BRIEF);
    let error = assert_error(missing.await, NotFound, "no element");
    assert_eq!([error.locator(), error.actual()], [Some("locator(\"h1\")"), None]);

    let (parse, line) = (|text: &str| -> Result<u8> { Ok(text.parse()?) }, line!());
    assert_eq!(parse("3")?, 3);
    let error = assert_error(parse("three"), Other, "invalid digit");
    assert_eq!((error.locator(), error.place().map(|place| place.line())), (None, Some(line)));
    Ok(())
}
