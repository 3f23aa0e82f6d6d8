//! Tests that assertions about text, classes, states and visibility follow Playwright's rules.

use mendwright::prelude::*;
use mendwright::{ErrorKind, Regex, Step};

use crate::support::{assert_error, show};

/// Asserts that the assertion fails on its first attempt, with `actual` in its message.
async fn assert_fails(assertion: Step, actual: &str) {
    assert_error(assertion.timeout(Duration::ZERO).await, ErrorKind::Assertion, actual);
}

#[resilient_test(heal = "off")]
async fn text_is_compared_as_written_or_as_drawn(page: Page) -> Result {
    show(&page, "<p style=text-transform:uppercase>\n  Total <b hidden>old</b>9\n</p>").await?;
    let total = page.locator("p");
    expect(&total).to_have_text(Regex::new(r"^\s+Total old9\n$")?).await?;
    assert_fails(expect(&total).to_have_text(Regex::new("^Total")?), r#""\n  Total old9\n""#).await;
    expect(&total).to_have_text("TOTAL 9").use_inner_text(true).await?;
    expect(&total).soft().to_have_texts(["TOTAL 9"]).use_inner_text(true).await?;
    expect(&total).not().to_contain_text("OLD").use_inner_text(true).await?;
    assert_fails(expect(&total).to_contain_text("old").use_inner_text(true), "TOTAL 9").await;
    assert_error(
        expect(&total).to_be_visible().use_inner_text(true).await,
        ErrorKind::Usage,
        "takes no",
    );
    Ok(())
}

#[resilient_test(heal = "off")]
async fn the_classes_of_a_list_are_compared_one_by_one(page: Page) -> Result {
    show(&page, "<p class='tab on'>A<p class=tab>B").await?;
    let tabs = page.locator("p");
    expect(&tabs).to_have_classes(["tab on", "tab"]).await?;
    expect(&tabs).to_contain_classes(["on tab", "tab"]).await?;
    assert_fails(expect(&tabs).to_have_classes(["tab", "tab"]), r#"["tab on", "tab"]"#).await;
    assert_fails(expect(&tabs).to_contain_classes(["tab", "on"]), "tab on").await;
    assert_fails(expect(&tabs).to_contain_classes(["tab"]), "tab on").await;
    assert_error(
        expect(&tabs).to_contain_classes(["tab", " "]).await,
        ErrorKind::Usage,
        "no class",
    );
    let of_nothing = expect(page.locator("li")).not().to_have_classes(["on"]);
    assert_error(of_nothing.timeout(Duration::ZERO).await, ErrorKind::NotFound, "");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn states_are_read_from_the_control_around_an_element(page: Page) -> Result {
    show(
        &page,
        "<input id=all type=checkbox><script>document.getElementById('all').indeterminate = true</script>
        <div role=checkbox aria-checked=mixed><b>Some</b></div>
        <div role=button aria-disabled=true><i>Pay</i></div><p role=menuitem aria-disabled=true><i>Go</i></p><input id=note aria-readonly=true>",
    )
    .await?;
    expect(page.locator("#all")).to_be_indeterminate().await?;
    expect(page.locator("#all")).not().to_be_checked().await?;
    expect(page.get_by_text("Some")).to_be_indeterminate().await?;
    expect(page.get_by_text("Pay")).to_be_disabled().await?;
    expect(page.get_by_text("Go")).to_be_disabled().await?;
    expect(page.locator("#note")).to_be_editable().await?;
    page.locator("#all").check().await?;
    assert_fails(expect(page.locator("#all")).to_be_indeterminate(), "not indeterminate").await;
    assert_error(
        expect(page.locator("#note")).not().to_be_indeterminate().await,
        ErrorKind::Usage,
        "not a checkbox",
    );
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_field_has_a_description_and_an_error_message(page: Page) -> Result {
    show(&page, "<input required aria-describedby='a b' aria-errormessage=e><p id=a>Four<p id=b hidden>digits<p id=e>Missing").await?;
    let pin = page.locator("input");
    expect(&pin).to_have_accessible_description("Four digits").await?;
    assert_fails(expect(&pin).to_have_accessible_description("Four"), "Four digits").await;
    expect(&pin).to_have_accessible_error_message("Missing").await?;
    pin.fill("1234").await?;
    expect(&pin).to_have_accessible_error_message("").await
}

#[resilient_test(heal = "off")]
async fn unlike_playwright_content_that_spills_out_keeps_an_element_from_being_hidden(
    page: Page,
) -> Result {
    show(
        &page,
        "<div id=open style=overflow:hidden><div style=display:contents><p style=position:fixed>Delete it?</div></div>
        <div id=faded style=height:0;opacity:0><p>Help</p></div>
        <div id=clipped style=height:0;overflow:hidden><p>Help</p></div>",
    )
    .await?;
    assert_eq!(page.locator("body > div:visible").count().await?, 0);
    assert_fails(expect(page.locator("#open")).to_be_visible(), "no area of its own").await;
    assert_fails(expect(page.locator("#open")).to_be_hidden(), "no area of its own").await;
    expect(page.locator("#faded")).to_be_hidden().await?;
    expect(page.locator("#clipped")).to_be_hidden().await?;

    for (wrapper, content, is_seen) in [
        ("overflow:hidden", "position:absolute", true),
        ("overflow:hidden;position:relative", "position:absolute", false),
        ("overflow-x:clip", "", true),
        ("contain:layout", "", true),
        ("contain:paint", "position:absolute", false),
    ] {
        show(&page, &format!("<div style=height:0;{wrapper}><p style='{content}'>Help")).await?;
        let hidden = expect(page.locator("div")).to_be_hidden();
        match is_seen {
            true => assert_fails(hidden, "no area of its own").await,
            false => hidden.await?,
        }
    }

    show(&page, "<div id=bare style=height:0>Error</div>").await?;
    assert_fails(expect(page.locator("#bare")).to_be_hidden(), "no area of its own").await;
    for style in ["overflow:hidden", "opacity:0", "font-size:0", "visibility:hidden"] {
        show(&page, &format!("<div style=height:0;{style}>Error</div>")).await?;
        expect(page.locator("div")).to_be_hidden().await?;
    }
    Ok(())
}
