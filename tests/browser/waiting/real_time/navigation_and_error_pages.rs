//! Tests that an assertion does not pass on a document that a navigation is about to replace, and
//! that a check of absence fails on a page with an error status unless the test has shown that it
//! expects that page.

use mendwright::ErrorKind::Assertion;
use rstest::rstest;

use super::*;
use crate::support::{BRIEF, assert_error};

const FORM: &str = "<form action=/api/delay><input name=ms value=100><input name=body value=Saved>
    <button id=save>Save</button></form><a id=link href='/api/delay?ms=100&body=Saved'>Link</a>
    <button id=script onclick='location = link.href'>Script</button>
    <button id=timer onclick='setTimeout(() => location = link.href, 30)'>Timer</button>
    <a id=error href='/api/delay?ms=100&code=500'>An error with no body</a>";

/// Both documents have a `body`, so the assertion could pass on the old one. The count of `#save`
/// shows that it did not. Since this is a race, it is repeated ten times.
#[resilient_test]
#[rstest]
async fn an_assertion_waits_for_the_next_document(
    page: Page,
    #[values("#save", "#link", "#script", "#timer", "#error")] control: &str,
    #[values(false, true)] in_frame: bool,
) -> Result {
    let site = Site::new(&[("/form", FORM), ("/", "<iframe src=/form></iframe>")]).await;
    let locator = |selector| match in_frame {
        true => page.frame_locator("iframe").locator(selector),
        false => page.locator(selector),
    };
    for _ in 0..10 {
        page.goto(site.url(if in_frame { "/" } else { "/form" })).await?;
        locator(control).click().await?;
        expect(locator("body")).to_be_attached().await?;
        // On a page with an error status, a count of zero fails at its timeout, which also means
        // that the button is gone.
        let count = locator("#save").count().settle(false).timeout(Duration::from_secs(1));
        assert_eq!(count.await.unwrap_or(0), 0);
    }
    Ok(())
}

#[resilient_test]
#[rstest]
async fn a_navigation_that_replaces_nothing_holds_up_no_assertion(
    page: Page,
    #[values("/api/status?code=204", "#top", "mailto:ada@example.test")] href: &str,
) -> Result {
    let _site = Site::show(&page, &format!("<a href='{href}'>Link</a>")).await?;
    page.get_by_text("Link").click().await?;
    expect(page.get_by_text("Link")).to_be_visible().await
}

async fn site_with_status(status: u16) -> Site {
    let headers = format!(r#"{{ "status": "{status}" }}"#);
    let app = "<h1>Orders</h1><button>Refresh</button><a href=/app>Again</a>";
    let outer = "<h1>Outer</h1><iframe src=/app></iframe>";
    Site::new(&[("/app", app), ("/app.headers.json", &headers), ("/", outer)]).await
}

#[resilient_test]
#[rstest]
async fn an_absence_fails_on_an_error_page(
    page: Page,
    #[values(401, 403, 404)] status: u16,
) -> Result {
    let site = site_with_status(status).await;
    page.goto(site.url("/app")).await?;
    expect(&page).to_have_url("/app").await?;
    page.wait_for_settled().await?;
    let words = format!("the server answered with status {status}, and no action");
    assert_error(expect_no_error(&page).timeout(BRIEF).await, Assertion, &words);
    assert_error(
        expect(page.locator("li")).to_have_count(0).timeout(BRIEF).await,
        Assertion,
        &words,
    );
    assert_error(
        expect(page.locator("li")).not().to_have_count(2).timeout(BRIEF).await,
        Assertion,
        &words,
    );
    Ok(())
}

#[resilient_test]
#[rstest]
async fn an_absence_passes_on_an_error_page_that_the_test_has_used(
    page: Page,
    #[values("action", "assertion", "count", "status")] by: &str,
) -> Result {
    let site = site_with_status(404).await;
    page.goto(site.url("/app")).await?;
    match by {
        "action" => page.get_by_text("Refresh").click().await?,
        "assertion" => expect(page.locator("h1")).to_have_text("Orders").await?,
        "count" => expect(page.locator("h1")).to_have_count(1).await?,
        _ => assert_eq!(page.wait_for_response("**/app").await?.status(), 404),
    }
    expect_no_error(&page).await?;
    // What the test did on the first document does not carry over to the next, even though a click
    // led there.
    page.get_by_text("Again").click().await?;
    page.wait_for_settled().await?;
    assert_error(expect_no_error(&page).timeout(BRIEF).await, Assertion, "status 404");
    Ok(())
}

#[resilient_test]
async fn using_the_outer_page_does_not_allow_an_absence_in_an_error_frame(page: Page) -> Result {
    let site = site_with_status(404).await;
    page.goto(site.url("/")).await?;
    expect(page.locator("h1")).to_have_text("Outer").await?;
    expect_no_error(&page).await?;
    let frame = page.frame_locator("iframe");
    assert_error(
        expect(frame.locator("#error")).to_be_hidden().timeout(BRIEF).await,
        Assertion,
        "status 404",
    );
    expect(frame.locator("h1")).to_have_text("Orders").await?;
    expect(frame.locator("#error")).to_be_hidden().await
}
