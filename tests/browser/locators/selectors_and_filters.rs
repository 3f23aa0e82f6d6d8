//! Tests of which elements selectors, `get_by_*` methods, chains and filters match.

use mendwright::prelude::*;
use mendwright::{ErrorKind, Filter, Regex};

use crate::support::{BRIEF, assert_error, ids, show};

#[resilient_test]
async fn css_has_our_pseudo_classes_at_any_depth(page: Page) -> Result {
    show(
        &page,
        "<ul id=u><li id=a>Apple <b id=x>new</b><li id=b hidden>Banana<li id=c>Cherry</ul>",
    )
    .await?;
    for (selector, expected) in [
        ("li:has-text('  APPLE ')", "a"),
        ("li:visible", "a c"),
        ("li:not(:visible)", "b"),
        ("li:has(> b:has-text('new')) ~ li:visible", "c"),
        ("li:has(+ li:has-text('cherry'))", "b"),
        ("#c, li:has-text('apple'), b", "a x c"),
        (":is(#a, #b):visible", "a"),
        ("ul > li:nth-child(2n + 1)", "a c"),
        ("css=#a + li", "b"),
    ] {
        assert_eq!(ids(page.locator(selector)).await?, expected, "{selector}");
    }
    Ok(())
}

#[resilient_test]
async fn text_and_xpath_selectors(page: Page) -> Result {
    show(&page, r#"<div id=d><p id=a>Log in</p><p id=b>Log <i>in</i> "now"</p></div><script>'Log in'</script>"#).await?;
    for (selector, expected) in [
        ("text=log IN", "a b"),
        ("text='Log in'", "a"),
        (r#"text="\"now\"""#, "b"),
        ("text=/^log in$/i", "a"),
        ("xpath=//p[i]", "b"),
        ("//p[1]", "a"),
    ] {
        assert_eq!(ids(page.locator(selector)).await?, expected, "{selector}");
    }
    assert_eq!(ids(page.locator("#a").locator("..")).await?, "d");
    assert_eq!(ids(page.locator("#a").locator("xpath=//p")).await?, "");
    Ok(())
}

#[resilient_test]
async fn a_chain_stays_within_its_scope_and_keeps_document_order(page: Page) -> Result {
    show(&page, "<div id=o><div id=i><p id=a></p></div><p id=b></p></div><p id=c></p>").await?;
    assert_eq!(ids(page.locator("div").locator("p")).await?, "a b");
    assert_eq!(ids(page.locator("#i").locator("div p")).await?, "");
    assert_eq!(ids(page.locator("#o").locator("> p")).await?, "b");
    assert_eq!(ids(page.locator("#o").locator(":scope + p")).await?, "c");
    assert_eq!(ids(page.locator("p").last()).await?, "c");
    assert_eq!(ids(page.locator("p").nth(usize::MAX)).await?, "");
    Ok(())
}

#[resilient_test]
async fn get_by_methods_match_what_a_person_reads(page: Page) -> Result {
    show(
        &page,
        r#"<label>Email <input id=a placeholder="you@site"></label> <label for=b>Backup email</label><input id=b>
        <span id=t>Town</span><input id=c aria-labelledby=t> <input id=d aria-label="Post code" data-testid=zip>
        <label>Size <select id=s><option>Large</select></label>
        <img id=e alt="A red fox"> <abbr id=f title="Tax number">TIN</abbr> <input id=g type=submit value=Send>
        <p id=h data-testid=zip-help>Größe: 12 <b>cm</b></p>"#,
    )
    .await?;
    for (locator, expected) in [
        (page.get_by_label("email"), "a b"),
        (page.get_by_label("Email").exact(), "a"),
        (page.get_by_label("Town"), "c"),
        (page.get_by_label("post code"), "d"),
        (page.get_by_label("Size").exact(), "s"),
        (page.get_by_placeholder("you@"), "a"),
        (page.get_by_alt_text("red fox"), "e"),
        (page.get_by_title("tax"), "f"),
        (page.get_by_test_id("zip"), "d"),
        (page.get_by_text("Send"), "g"),
        (page.get_by_text("12 cm"), "h"),
        (page.get_by_text(Regex::new(r"(?i)^\w{5}\b: \d+ CM$")?), "h"),
        (page.get_by_role(Role::Textbox).name("EMAIL"), "a b"),
        (page.locator("input").name("Town"), "c"),
    ] {
        assert_eq!(ids(locator.clone()).await?, expected, "{locator}");
    }
    Ok(())
}

#[resilient_test]
async fn roles_leave_out_what_is_hidden_from_assistive_technology(page: Page) -> Result {
    show(
        &page,
        "<button id=a>x</button><button hidden>x</button><div aria-hidden=true><button>x</button></div>
        <button style=visibility:hidden>x</button><details><button>x</button></details>
        <div role=button id=b style=display:contents>x</div><select><option id=o>y</select>",
    )
    .await?;
    assert_eq!(ids(page.get_by_role(Role::Button)).await?, "a b");
    assert_eq!(ids(page.get_by_role(Role::Option)).await?, "o");
    Ok(())
}

#[resilient_test]
async fn filters_narrow_by_text_content_and_visibility(page: Page) -> Result {
    show(
        &page,
        "<ul><li id=a>Tea <button>Buy</button><li id=b>Coffee<li id=c hidden>Green tea</ul>",
    )
    .await?;
    let (items, buy) = (page.locator("li"), page.get_by_role(Role::Button));
    for (locator, expected) in [
        (items.filter("tea"), "a c"),
        (items.filter("Coffee").exact(), "b"),
        (items.filter(Regex::new("^Tea")?), "a"),
        (items.filter(&buy), "a"),
        (items.filter(Filter::has_not(&buy)), "b c"),
        (items.filter(Filter::has_not_text("tea")), "b"),
        (items.filter(Filter::visible(false)), "c"),
    ] {
        assert_eq!(ids(locator.clone()).await?, expected, "{locator}");
    }
    Ok(())
}

#[resilient_test]
async fn locators_pierce_open_shadow_roots(page: Page) -> Result {
    show(
        &page,
        "<x-card id=host>Save</x-card><p id=out></p><script>
        host.attachShadow({ mode: 'open' }).innerHTML =
          '<label for=f>Note</label><input id=f><button id=b><slot></slot></button><i id=i>Inner</i>';
        host.shadowRoot.querySelector('button').onclick = () => out.textContent = 'saved';
        </script>",
    )
    .await?;
    assert_eq!(ids(page.get_by_label("Note")).await?, "f");
    assert_eq!(ids(page.get_by_text("Inner")).await?, "i");
    assert_eq!(ids(page.locator("body > x-card > button")).await?, "b");
    assert_eq!(ids(page.locator("x-card:has(input)")).await?, "host");
    page.get_by_role(Role::Button).name("Save").click().await?;
    expect(page.locator("#out")).to_have_text("saved").await
}

#[resilient_test]
async fn fields_named_like_dom_properties_hide_nothing(page: Page) -> Result {
    let names = [
        "id",
        "children",
        "childNodes",
        "parentNode",
        "labels",
        "action",
        "localName",
        "matches",
        "closest",
        "attributes",
    ];
    let fields: String = names.map(|name| format!("<input name={name}>")).concat();
    show(
        &page,
        &format!(
            "<form aria-label=Edit>{fields}<button type=button>Go</button></form><img name=body>"
        ),
    )
    .await?;
    page.get_by_role(Role::Form).name("Edit").get_by_role(Role::Button).click().await?;
    expect(page.locator("body form:visible input")).to_have_count(names.len()).await?;
    assert_eq!(page.state().await?.forms[0].fields.len(), names.len());
    Ok(())
}

#[resilient_test]
async fn special_characters_in_a_locators_text_are_matched_literally(page: Page) -> Result {
    let text = r#"'"`${x}\ </script> \u0000"#;
    show(&page, "<p id=a></p>").await?;
    page.locator("p").evaluate::<()>("(p, text) => p.textContent = text").arg(text).await?;
    assert_eq!(ids(page.get_by_text(text).exact()).await?, "a");
    Ok(())
}

#[resilient_test]
async fn two_matches_are_an_error_that_lists_them(page: Page) -> Result {
    show(&page, "<button id=a>Save</button><button id=b>Save draft</button>").await?;
    let save = page.get_by_text("Save");
    assert_error(save.click().await, ErrorKind::Ambiguous, r#"<button id="b">Save draft</button>"#);
    assert_error(expect(&save).to_be_visible().await, ErrorKind::Ambiguous, "2 elements match");
    assert_error(expect(&save).to_be_hidden().await, ErrorKind::Ambiguous, "2 elements match");
    Ok(())
}

#[resilient_test]
async fn a_malformed_locator_never_passes_as_absent(page: Page) -> Result {
    show(&page, "<p>text</p>").await?;
    for locator in [
        page.locator(""),
        page.locator("p >"),
        page.locator("p:frist-child"),
        page.locator("[a=]"),
        page.locator("#none").locator("p:has(:nope)"),
        page.locator("#none").filter(page.locator("xpath=//[")),
        page.locator("xpath=count(//p)"),
        page.locator("text=/(/"),
        page.locator("p").exact(),
    ] {
        assert_error(expect(&locator).to_be_hidden().timeout(BRIEF).await, ErrorKind::Usage, "");
    }
    Ok(())
}

#[resilient_test]
async fn exact_text_includes_the_text_of_child_elements(page: Page) -> Result {
    show(&page, "<p id=a>Paid <b>not</b> in full</p><p id=b>Inbox <span>3</span></p>").await?;
    for (text, by_text, quoted) in
        [("Paid in full", "", ""), ("Paid not in full", "a", ""), ("Inbox", "", "b")]
    {
        assert_eq!(ids(page.get_by_text(text).exact()).await?, by_text, "{text}");
        assert_eq!(ids(page.locator(format!("text={text:?}"))).await?, quoted, "{text}");
    }
    Ok(())
}
