//! Tests of reading all matches at once, of reading the accessibility tree, and of less common ways
//! to pick matches.

use mendwright::ErrorKind::Usage;
use mendwright::prelude::*;

use crate::support::{assert_error, ids, show};

#[resilient_test(test_id_attribute = "data-qa, data-Test")]
async fn matches_are_picked_and_read_together(page: Page) -> Result {
    show(&page, "<li id=a data-qa=row>1<li id=b data-test=row>2<li id=c data-testid=row hidden>3</li><div></div>
        <select multiple><option selected value=x>X<option>Y<option selected>Z</select>
        <iframe srcdoc='<li id=inner>'></iframe>
        <script>document.querySelector('div').attachShadow({ mode: 'open' }).innerHTML = '<li id=d>4'</script>
        <button onclick='setTimeout(() => this.after(document.createElement(`hr`)), 100)'>Add</button>").await?;
    for (locator, expected) in [
        (page.get_by_test_id("row"), "a b"),
        (page.get_by_role(Role::Listitem), "a b d"),
        (page.get_by_role(Role::Listitem).include_hidden(true), "a b c d"),
        (page.locator("li >> nth=-1"), "d"),
        (page.locator("li >> nth=-4"), "a"),
        (page.locator("li >> nth=-5"), ""),
        (page.frame_locator("iframe").locator("li"), "inner"),
    ] {
        let joined = locator.evaluate_all::<String>("(all, gap) => all.map(it => it.id).join(gap)");
        assert_eq!(joined.arg(" ").await?, expected, "{locator}");
        assert_eq!(ids(locator).await?, expected);
    }
    page.locator("button").click().await?;
    assert_eq!(page.locator("hr").evaluate_all::<u8>("all => all.length").await?, 1);
    assert_eq!(page.locator("select").selected_values().await?, ["x", "Z"]);
    assert_error(page.locator("#a").selected_values().await, Usage, "select");
    Ok(())
}

#[resilient_test]
async fn an_aria_snapshot_is_read_in_the_form_that_the_assertion_takes(page: Page) -> Result {
    show(&page, "<h1>Shop</h1><ul><li>Tea<li hidden>Gone</ul><input type=password aria-label=PIN>")
        .await?;
    assert_eq!(page.locator("ul").aria_snapshot().await?.trim_end(), "- list:\n  - listitem: Tea");
    page.get_by_label("PIN").fill(Secret::new("hunter2-hunter2")).await?;
    let whole = page.aria_snapshot().await?;
    assert!(whole.starts_with("- heading \"Shop\" [level=1]\n"), "{whole}");
    assert!(!whole.contains("hunter2"), "{whole}");
    expect(page.locator("body")).to_match_aria_snapshot(whole).await
}
