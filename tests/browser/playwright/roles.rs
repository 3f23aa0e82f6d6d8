//! Tests that `get_by_role` and the `role=` selector follow Playwright's rules for states, names
//! and descriptions.

use mendwright::ErrorKind;
use mendwright::prelude::*;

use super::{assert_ids, assert_ids_of_selectors};
use crate::support::{assert_error, show};

#[resilient_test(heal = "off")]
async fn roles_are_narrowed_by_state_and_description(page: Page) -> Result {
    show(
        &page,
        "<input id=a type=checkbox checked><input id=b type=checkbox><script>b.indeterminate = true</script>
        <button id=c aria-pressed=mixed aria-describedby=hint>Bold text</button><p id=hint hidden>Some is bold</p>
        <button id=d title='Clears all' hidden>Reset</button><div inert><button id=e>Back</button></div>
        <h2 id=f aria-level=4>Title</h2><p id=g role=treeitem>Leaf</p><u id=h aria-pressed=true role=presentation></u>",
    )
    .await?;
    let (boxes, buttons) = (page.get_by_role(Role::Checkbox), page.get_by_role(Role::Button));
    assert_ids([
        (boxes.checked_mixed(), "b"),
        (boxes.checked(false), ""),
        (buttons.clone(), "c e"),
        (buttons.pressed_mixed(), "c"),
        (page.locator("u").pressed(true), "h"),
        (buttons.description("IS BOLD"), "c"),
        (buttons.description("is bold").exact(), ""),
        (buttons.include_hidden(true).name("Reset").description("Clears"), "d"),
        (page.get_by_role(Role::Heading).level(2), "f"),
        (page.get_by_role(Role::Treeitem).checked(false), "g"),
    ])
    .await?;
    assert_ids_of_selectors(
        &page,
        &[
            ("role=checkbox[checked]", "a"),
            ("role=checkbox[checked=mixed]", "b"),
            (r#"role=button[name="Bold"]"#, ""),
            (r#"role=button[name="bold TEXT" i]"#, "c"),
            ("role=button[name^='B'][pressed=false]", "e"),
            ("role=button[name=/^re/i][include-hidden]", "d"),
            ("role=heading[level=02]", "f"),
            ("role=presentation", "h"),
        ],
    )
    .await?;
    assert_error(
        expect(buttons.selected(true)).to_have_count(0).await,
        ErrorKind::Usage,
        "has no state",
    );
    assert_error(
        buttons.first().include_hidden(true).count().await,
        ErrorKind::Usage,
        "directly follow",
    );
    Ok(())
}

#[resilient_test(heal = "off")]
async fn unlike_playwright_the_browsers_role_and_name_count_too(page: Page) -> Result {
    show(
        &page,
        "<a id=a href=/><img alt=Tea src=data:,>Shop</a><form id=f></form><article><aside id=s></aside></article>
        <label>Email <input id=i aria-label=Address></label>",
    )
    .await?;
    let links = page.get_by_role(Role::Link);
    assert_ids([
        (links.name("TeaShop").exact(), "a"),
        (links.name("Tea Shop").exact(), "a"),
        (page.get_by_role(Role::Complementary), "s"),
        (page.get_by_role(Role::Form), "f"),
        (page.get_by_label("Email"), "i"),
    ])
    .await
}

#[resilient_test(heal = "off")]
async fn an_element_may_be_labelled_without_an_id(page: Page) -> Result {
    show(
        &page,
        "<b>Town</b><input id=a><script>a.ariaLabelledByElements = [a.previousSibling]</script>",
    )
    .await?;
    assert_ids([
        (page.get_by_label("Town"), "a"),
        (page.get_by_role(Role::Textbox).name("Town"), "a"),
    ])
    .await
}
