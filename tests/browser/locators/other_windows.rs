//! Tests of elements that were made with one window's document and are shown in another's, as a
//! framework's portal does. Such an element keeps the JavaScript classes of the first window.

use mendwright::prelude::*;

use crate::support::assert_error;
use crate::support::site::Site;

#[resilient_test]
async fn an_element_that_the_page_has_put_into_a_frame_is_found(page: Page) -> Result {
    let _site = Site::show(&page, "<iframe id=portal></iframe>").await?;
    page.evaluate::<()>(
        "() => {
            const form = document.createElement('form');
            form.append('Payment failed', document.createElement('input'));
            portal.contentDocument.body.append(form);
        }",
    )
    .await?;
    let portal = page.frame_locator("#portal");
    expect(portal.locator("form")).to_have_count(1).await?;
    expect(portal.locator("body")).to_contain_text("Payment failed").await?;
    portal.get_by_role(Role::Textbox).fill("Ada").await?;
    expect(portal.locator("input")).to_have_value("Ada").await
}

#[resilient_test]
async fn an_element_that_has_moved_out_of_a_frame_is_found(page: Page) -> Result {
    let html = "<iframe id=source srcdoc='<div><button>Delete</button></div>'></iframe>
        <button>Delete</button>";
    let _site = Site::show(&page, html).await?;
    // Mendwright's scripts first meet the elements in the frame. The page holds on to them.
    expect(page.frame_locator("#source").get_by_text("Delete")).to_be_visible().await?;
    page.evaluate::<()>("document.body.prepend(source.contentDocument.querySelector('div'))")
        .await?;

    expect(page.get_by_text("Delete")).to_have_count(2).await?;
    let click = page.get_by_role(Role::Button).name("Delete").click();
    let outcome = click.timeout(Duration::from_millis(300)).await;
    assert_error(outcome, mendwright::ErrorKind::Ambiguous, "2 elements match");
    page.locator("div button").click().await
}

#[resilient_test]
async fn a_shadow_root_that_another_window_attaches_later_is_searched(page: Page) -> Result {
    let _site = Site::show(&page, "<iframe id=portal></iframe>").await?;
    let add_host =
        "portal.contentDocument.body.append(window.host = document.createElement('div'))";
    page.evaluate::<()>(add_host).await?;
    let message = page.frame_locator("#portal").locator("p");
    expect(&message).to_have_count(0).await?;
    page.evaluate::<()>("void (host.attachShadow({ mode: 'open' }).innerHTML = '<p>Failed</p>')")
        .await?;
    expect(&message).to_have_text("Failed").await
}
