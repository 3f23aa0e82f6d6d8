//! Tests of combining locators with `and` and `or`, of narrowing them by state, and of the methods
//! that read from an element or wait for its state.

use mendwright::ErrorKind::{Ambiguous, NotFound, Usage};
use mendwright::prelude::*;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, ids, show};

#[resilient_test]
async fn locators_combine(page: Page) -> Result {
    show(
        &page,
        "<button id=a title=Go>A</button><a id=b href=# title=Go>B</a><button id=c>C</button>",
    )
    .await?;
    let (buttons, titled) = (page.get_by_role(Role::Button), page.get_by_title("Go"));
    assert_eq!(ids(buttons.and(&titled)).await?, "a");
    assert_eq!(ids(buttons.or(&titled)).await?, "a b c");
    assert_eq!(ids(titled.or(&buttons).last()).await?, "c");
    assert_eq!(ids(page.locator("#none").or(page.locator("#b"))).await?, "b");
    assert_eq!(
        ids(page.locator("body").filter(page.locator("#none").or(&titled)).locator("a")).await?,
        "b"
    );
    assert_error(buttons.or(&titled).click().await, Ambiguous, "3 elements");
    assert_error(buttons.or(page.locator("p[")).count().await, Usage, "CSS");
    assert_error(
        page.locator("#none").and(page.locator(":nonsense")).count().await,
        Usage,
        "nonsense",
    );
    assert_error(
        buttons.or(page.frame_locator("iframe").locator("p")).count().await,
        Usage,
        "same page and frame",
    );
    Ok(())
}

#[resilient_test]
async fn roles_narrow_by_state(page: Page) -> Result {
    show(&page, "<h1 id=h1>A</h1><h2 id=h2>B</h2><div id=h3 role=heading aria-level=3>C</div>
        <input id=on type=checkbox checked><input id=off type=checkbox><i id=mixed role=checkbox aria-checked=mixed>m</i>
        <button id=down aria-pressed=true>a</button><button id=open aria-expanded=true>b</button>
        <button id=shut aria-expanded=false>c</button><fieldset disabled><button id=dead>d</button></fieldset>
        <p id=t1 role=tab aria-selected=true>1<p id=t2 role=tab>2").await?;
    let by = |role| page.get_by_role(role);
    for (locator, expected) in [
        (by(Role::Heading).level(2), "h2"),
        (by(Role::Heading).level(3), "h3"),
        (by(Role::Checkbox).checked(true), "on"),
        (by(Role::Checkbox).checked(false), "off"),
        (by(Role::Button).pressed(true), "down"),
        (by(Role::Button).pressed(false), "open shut dead"),
        (by(Role::Button).expanded(true), "open"),
        (by(Role::Button).expanded(false), "shut"),
        (by(Role::Button).disabled(true), "dead"),
        (by(Role::Button).name("b").disabled(false), "open"),
        (by(Role::Tab).selected(true), "t1"),
        (by(Role::Tab).selected(false), "t2"),
    ] {
        assert_eq!(ids(locator.clone()).await?, expected, "{locator}");
    }
    Ok(())
}

#[resilient_test]
async fn a_state_in_a_locator_is_never_healed_away(page: Page) -> Result {
    show(&page, "<button id=mute-all aria-pressed=false>Mute</button>").await?;
    for stale in [page.locator("#muteAll").pressed(true), page.locator("#mute-all").pressed(true)] {
        assert_error(expect(stale).to_be_visible().timeout(BRIEF).await, NotFound, "no element");
    }
    Ok(())
}

#[resilient_test(test_id_attribute = "data-hook")]
async fn the_test_id_attribute_can_be_set(page: Page) -> Result {
    show(&page, "<p id=a data-hook=total>1<p id=b data-testid=total>2<p><b data-hook=save-all onclick=this.remove()>x</b>").await?;
    assert_eq!(ids(page.get_by_test_id("total")).await?, "a");
    assert_eq!(ids(page.locator("[data-testid=total]")).await?, "b");
    page.get_by_test_id("saveAll").click().timeout(BRIEF).await?;
    expect(page.locator("b")).to_have_count(0).await
}

#[resilient_test]
async fn elements_are_read(page: Page) -> Result {
    show(&page, "<body style=margin:0><p title='' style='margin:10px 20px;width:50px;height:30px;text-transform:uppercase'>a<b hidden>b</b></p>
        <input disabled><input type=checkbox checked><textarea readonly></textarea><li>1<li> 2 </li>").await?;
    let p = page.locator("p");
    assert_eq!(
        [p.text_content().await?, p.inner_text().await?, p.inner_html().await?],
        ["ab", "A", "a<b hidden=\"\">b</b>"]
    );
    assert_eq!(
        [p.get_attribute("title").await?, p.get_attribute("id").await?],
        [Some(String::new()), None]
    );
    let bounds = p.bounding_box().await?.unwrap();
    assert_eq!([bounds.x, bounds.y, bounds.width, bounds.height], [20.0, 10.0, 50.0, 30.0]);
    assert_eq!(page.locator("b").bounding_box().await?, None);
    assert!(
        p.is_visible().await?
            && page.locator("b").is_hidden().await?
            && !page.locator("#none").is_visible().await?
    );
    let [disabled, checkbox] = page.locator("input").all().await?.try_into().unwrap();
    assert!(
        disabled.is_disabled().await?
            && checkbox.is_enabled().await?
            && checkbox.is_checked().await?
    );
    assert!(!page.locator("textarea").is_editable().await? && !disabled.is_editable().await?);
    assert_eq!(page.locator("li").all_text_contents().await?, ["1", " 2 "]);
    assert_eq!(page.locator("li").all_inner_texts().await?, ["1", "2"]);
    assert!(page.content().await?.starts_with("<!DOCTYPE html><html>"));
    assert_error(page.locator("li").is_visible().await, Ambiguous, "2 elements");
    Ok(())
}

#[resilient_test]
async fn a_bounding_box_in_a_frame_is_in_the_pages_coordinates(page: Page) -> Result {
    let site =
        Site::new(&[("/in", "<body style=margin:5px><div style='width:10px;height:20px'></div>")])
            .await;
    let src = site.foreign_url("/in");
    site.put("/", &format!("<body style=margin:0><iframe title=Inner style='margin:100px;border:2px solid' src={src}></iframe>"));
    page.goto(site.url("/")).await?;
    let bounds =
        page.get_by_title("Inner").content_frame().locator("div").bounding_box().await?.unwrap();
    assert_eq!([bounds.x, bounds.y, bounds.width, bounds.height], [107.0, 107.0, 10.0, 20.0]);
    Ok(())
}

#[resilient_test]
async fn each_state_can_be_waited_for(page: Page) -> Result {
    show(&page, "<p hidden>x</p>").await?;
    let p = page.locator("p");
    p.wait_for_attached().await?;
    p.wait_for_hidden().await?;
    assert!(!p.wait_for().timeout(BRIEF).holds().await?);
    assert!(!p.wait_for_detached().timeout(BRIEF).holds().await?);
    page.evaluate::<()>("setTimeout(() => document.querySelector('p').hidden = false, 100)")
        .await?;
    p.wait_for().await?;
    assert!(!p.wait_for_hidden().timeout(BRIEF).holds().await?);
    page.evaluate::<()>("setTimeout(() => document.querySelector('p').remove(), 100)").await?;
    p.wait_for_detached().await
}
