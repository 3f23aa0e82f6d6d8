//! Tests of the basic assertions (text, value, count, checked, visibility and URL), and that an
//! element does not pass as absent when the page failed to load or the user can see the element.

use mendwright::ErrorKind::{Assertion, NotFound, Usage};
use mendwright::prelude::*;
use mendwright::{Regex, Step};

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show};

const PAGE: &str = "<p id=text>  Total:\n <b>48.00</b><style>b {}</style></p><input id=field value=' a '>
    <input id=on type=checkbox checked><input id=off type=checkbox><p id=hidden hidden>x</p><p id=empty></p>";

/// Returns assertions that all hold for `PAGE`, or with `negate` assertions that all fail.
fn assertions(page: &Page, negate: bool) -> Result<Vec<Step>> {
    let that = |selector: &str, holds: bool| match expect(page.locator(selector)) {
        assertion if holds == negate => assertion.not(),
        assertion => assertion,
    };
    Ok(vec![
        that("#text", true).to_have_text("Total: 48.00"),
        that("#text", false).to_have_text("Total"),
        that("#text", false).to_have_text("total: 48.00"),
        that("#text", true).to_have_text(Regex::new(r"^\s*Total:\s+\d+")?),
        that("#text", true).to_contain_text(String::from("48")),
        that("#text", false).to_contain_text("TOTAL"),
        that("#field", true).to_have_value(" a "),
        that("#field", false).to_have_value("a"),
        that("input", true).to_have_count(3),
        that("input", false).to_have_count(0),
        that("#on", true).to_be_checked(),
        that("#off", false).to_be_checked(),
        that("#text", true).to_be_visible(),
        that("#empty", false).to_be_visible(),
        that("#hidden", true).to_be_hidden(),
        that("#text", false).to_be_hidden(),
    ])
}

#[resilient_test]
async fn true_assertions_pass_and_their_negations_fail(page: Page) -> Result {
    show(&page, PAGE).await?;
    for assertion in assertions(&page, false)? {
        assertion.await?;
    }
    for assertion in assertions(&page, true)? {
        assert_error(assertion.timeout(Duration::ZERO).await, Assertion, "actual");
    }
    Ok(())
}

#[resilient_test]
async fn only_visibility_and_counts_can_pass_without_the_element(page: Page) -> Result {
    show(&page, PAGE).await?;
    let none = || expect(page.locator("#none"));
    none().to_be_hidden().await?;
    none().not().to_be_visible().await?;
    none().to_have_count(0).await?;
    for assertion in [
        none().not().to_have_text("x"),
        none().not().to_contain_text("x"),
        none().not().to_have_value("x"),
        none().not().to_be_checked(),
        none().not().to_be_hidden(),
        none().to_have_text(""),
    ] {
        assert_error(assertion.timeout(Duration::ZERO).await, NotFound, "no element matches");
    }
    assert_error(
        expect(page.locator("#text")).not().to_be_checked().await,
        Usage,
        "is not a checkbox",
    );
    assert_error(
        expect(page.locator("#text")).not().to_have_value("x").await,
        Usage,
        "has no value",
    );
    Ok(())
}

#[resilient_test]
async fn an_assertion_waits_for_a_change_that_raises_no_event(page: Page) -> Result {
    show(&page, "<input id=a><script>setTimeout('a.value = 1', 300)</script>").await?;
    expect(page.locator("#a")).to_have_value("1").await
}

#[resilient_test]
async fn checks_of_absence_fail_on_a_page_that_did_not_load(page: Page) -> Result {
    let absent = || expect(page.locator("#error")).to_be_hidden().timeout(BRIEF);
    assert_error(absent().await, Assertion, "nothing has been loaded");

    let site = Site::new(&[]).await;
    page.goto(site.url("/api/status?code=500")).await?;
    assert_error(absent().await, Assertion, "status 500");
    let body = || expect(page.locator("body")).not();
    assert_error(body().to_contain_text("Failed").timeout(BRIEF).await, Assertion, "status 500");
    assert_error(body().to_contain_class("failed").timeout(BRIEF).await, Assertion, "status 500");
    assert_error(
        expect(page.locator("li")).to_have_count(0).timeout(BRIEF).await,
        Assertion,
        "status 500",
    );
    assert_error(
        expect(&page).not().to_have_url("/login").timeout(BRIEF).await,
        Assertion,
        "status 500",
    );

    page.set_content("").await?;
    absent().await?;
    assert_error(
        expect(page.frame_locator("#none").locator("p")).to_be_hidden().timeout(BRIEF).await,
        NotFound,
        "no frame",
    );
    Ok(())
}

#[resilient_test]
async fn a_url_is_compared_whole(page: Page) -> Result {
    let site = Site::new(&[("/a/b", "x")]).await;
    page.goto(site.url("/a/b?q=1")).await?;
    expect(&page).to_have_url(site.url("/a/b?q=1")).await?;
    expect(&page).to_have_url("/a/b?q=1").await?;
    expect(&page).to_have_url(Regex::new("/b")?).await?;
    for other in ["/a/b", "", "?q=1", &site.foreign_url("/a/b?q=1")] {
        expect(&page).not().to_have_url(other).await?;
    }
    Ok(())
}

#[resilient_test]
async fn what_a_person_sees_does_not_pass_as_absent(page: Page) -> Result {
    let html = "<div id=toast><p style=position:fixed>Cafe\u{301} failed</p></div><x-note id=note>Unslotted</x-note><x-b id=b>Save</x-b>
        <script>note.attachShadow({ mode: 'open' }).innerHTML = 'Error'; b.attachShadow({ mode: 'open' }).innerHTML = '<b><slot>Default</slot></b>'</script>";
    show(&page, html).await?;
    for seen in [
        page.locator("#toast"),
        page.get_by_text("Café"),
        page.locator("xpath=//p/text()"),
        page.get_by_text("Save"),
        page.locator("text=failed >> visible=true"),
    ] {
        assert_error(
            expect(seen).to_be_hidden().timeout(Duration::ZERO).await,
            Assertion,
            "visible",
        );
    }
    expect(page.locator("#note")).to_have_text("Error").await?;
    expect(page.locator("#b")).to_have_text("Save").await
}
