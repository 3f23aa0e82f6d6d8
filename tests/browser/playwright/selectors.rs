//! Tests that Playwright's selector engines and pseudo-classes match the same elements, in the same
//! order, as in Playwright.

use mendwright::prelude::*;
use mendwright::{ErrorKind, Filter, Regex};

use super::{assert_ids, assert_ids_of_selectors};
use crate::support::engines::by_engine;
use crate::support::{assert_error, show};

#[resilient_test(heal = "off")]
async fn only_text_is_looked_for_in_the_scope_itself(page: Page) -> Result {
    show(&page, "<ul><li id=a title=Late>Overdue<li id=b><b id=x>Overdue</b><li id=c>Paid</ul>")
        .await?;
    let (items, overdue) = (page.locator("li"), page.get_by_text("Overdue"));
    assert_ids([
        (items.get_by_text("Overdue"), "a x"),
        (items.locator("text='Overdue'"), "a x"),
        (items.filter(Filter::has_not(&overdue)), "c"),
        (items.locator(":text('Overdue')"), "x"),
        (items.get_by_title("Late"), ""),
    ])
    .await?;
    let absence = expect(items.first().filter(&overdue)).to_be_hidden().timeout(Duration::ZERO);
    assert_error(absence.await, ErrorKind::Assertion, "visible");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn text_pseudo_classes_and_engines(page: Page) -> Result {
    show(
        &page,
        "<div id=d><p id=a data-test='x y'>Log in<p id=b>Log <i id=i>in</i> now<p id=c>it's >> on</div>
        <input id=s type=submit value=Send>",
    )
    .await?;
    assert_ids_of_selectors(
        &page,
        &[
            (":text('LOG IN')", "a b"),
            ("div:text('log in')", ""),
            (":text-is('Log')", "b"),
            (":text-is('log in')", ""),
            ("input:text-is('Send')", "s"),
            (r#"p:text-matches("^log\\s+in$", "i")"#, "a"),
            ("'Log in'", "a"),
            ("text=/log in$/iy", "a"),
            ("id=b", "b"),
            ("data-test=x y", "a"),
            (":nth-match(p, 2)", "b"),
            (":nth-match(i, input, 2)", "s"),
            ("((//p))[2]", "b"),
            ("div >> p >> nth=-1", "c"),
            ("css=p>>text=in>>nth=1", "i"),
            ("p >> visible=false", ""),
            ("*css=p >> text=now", "b"),
            ("text=it's >> xpath=..", "d"),
            (r#"text="it's >> on""#, "c"),
            ("text=it's >>", "c"),
        ],
    )
    .await
}

#[resilient_test(heal = "off")]
async fn layout_pseudo_classes_list_the_nearest_first(page: Page) -> Result {
    let boxes = [
        ("far", 400, 100),
        ("near", 180, 100),
        ("mid", 100, 100),
        ("top", 100, 0),
        ("left", 0, 130),
    ];
    let html = boxes.map(|(id, left, top)| {
        format!("<b id={id} style='position:absolute;left:{left}px;top:{top}px;width:40px;height:40px'></b>")
    });
    show(&page, &html.concat()).await?;
    assert_ids_of_selectors(
        &page,
        &[
            ("b:right-of(#mid)", "near far"),
            ("b:right-of(#mid, 100)", "near"),
            ("b:left-of(#mid)", "left"),
            ("b:above(#mid)", "top"),
            ("b:below(#top):left-of(#near)", "mid left"),
            ("b:near(#mid)", "near"),
            ("b:near(#missing)", ""),
        ],
    )
    .await
}

#[resilient_test(heal = "off")]
async fn a_selector_stays_within_its_scope_unless_it_names_the_scope(page: Page) -> Result {
    show(&page, "<section><h2></h2><div id=d class=x><p id=a></p></div><p id=b></p></section>")
        .await?;
    let div = page.locator("div");
    assert_ids([
        (div.locator("h2 ~ :scope > p"), "a"),
        (div.locator("p + :scope"), ""),
        (div.locator(":scope:not(.x)"), ""),
        (div.locator(":scope:is(.x)"), "d"),
        (div.locator(":is(:scope > p, :scope + p)"), "a b"),
        (div.locator("p:is(section p)"), ""),
        (div.locator("+ p"), "b"),
        (div.locator(":is(:scope, p)"), "d a"),
        (div.locator(":is(:scope, p):is(.x, .y)"), "d"),
        (div.locator(":is(:scope + p):is(#b)"), "b"),
        (div.locator(":is(:scope + p):not(#b)"), ""),
    ])
    .await
}

#[resilient_test(heal = "off")]
async fn a_locator_is_followed_from_each_match_of_another(page: Page) -> Result {
    show(&page, "<ul><li id=a></li><li id=b></li></ul><ul><li id=c></li><p id=p></p></ul><p></p>")
        .await?;
    let (lists, items) = (page.locator("ul"), page.locator("li"));
    assert_ids([
        (lists.locator(items.first()), "a c"),
        (lists.locator("li >> nth=0"), "a"),
        (lists.last().locator(items.or(page.locator("p"))), "c p"),
        (page.locator(&items), "a b c"),
    ])
    .await
}

#[resilient_test(heal = "off")]
async fn shadow_content_comes_last_except_in_a_selector_list(page: Page) -> Result {
    show(
        &page,
        "<div id=host><b id=child></b></div><b id=after></b>
        <script>host.attachShadow({ mode: 'open' }).innerHTML = '<b id=inner></b><slot></slot>'</script>",
    )
    .await?;
    assert_ids([
        (page.locator("b"), "child after inner"),
        (page.locator("b, i"), "child inner after"),
        (page.locator("b").or(page.locator("i")), "child inner after"),
        (page.locator(":light(b)"), "child after"),
    ])
    .await
}

#[resilient_test(heal = "off")]
async fn regexes_and_attributes_see_white_space(page: Page) -> Result {
    show(&page, "<pre id=a title='Two  spaces'>one\ntwo </pre><label>Size\n<select id=s><option>S<option>M</select></label>").await?;
    let block = page.locator("pre");
    assert_ids([
        (block.filter(Regex::new(r"^one\ntwo $")?), "a"),
        (block.filter(Regex::new("one two")?), ""),
        (block.filter(Regex::new("(?m)one$")?), "a"),
        (block.filter(Regex::new("^two")?), ""),
        (page.locator("text=/^two/m"), "a"),
        (page.get_by_title("two  SPACES"), "a"),
        (page.get_by_title("Two spaces"), ""),
        (page.get_by_label("Size SM"), "s"),
    ])
    .await
}

#[resilient_test(heal = "off")]
async fn a_malformed_selector_never_passes_as_absent(page: Page) -> Result {
    show(&page, "<p>text</p>").await?;
    for (selector, words) in [
        ("txt=Save", "no selector engine `txt=`"),
        ("p >> nth=first", "takes an index"),
        ("p >> visible=yes", "true or false"),
        ("p >> >> b", "empty"),
        ("nth=0", "cannot start"),
        ("*css=p >> *css=b", "only one piece"),
        ("*css=p >> nth=1", "takes no `nth=`"),
        (":nth-match(p, 0)", "position from 1"),
        (":near(20)", "selector must come before"),
        (":text(Save)", "in quotes"),
        ("b:text-matches('(')", by_engine("regular expression", "unterminated parenthetical")),
        ("b >> :near(:nope)", "does not accept"),
        ("role=buton", "no role"),
        ("role=button[nmae=Save]", "no condition"),
        ("role=button[checked]", "has no state"),
    ] {
        assert_error(expect(page.locator(selector)).to_be_hidden().await, ErrorKind::Usage, words);
    }
    Ok(())
}
