//! Small tests of details in which it is easy to differ from Playwright. Each test also passes when
//! it is written for Playwright.

use mendwright::Regex;
use mendwright::prelude::*;

// In this first group, a difference from Playwright would be silent: a wrong result or a wrong
// action, with no error.

/// A text locator also matches the element that it starts from.
#[resilient_test(heal = "off")]
async fn text_matches_the_scope_itself(page: Page) -> Result {
    page.set_content("<ul><li>Paid</li><li>Overdue</li></ul>").await?;
    let overdue = page.get_by_role(Role::Listitem).filter(page.get_by_text("Overdue"));
    assert_eq!(overdue.count().await?, 1);
    Ok(())
}

/// Escape cancels a native drag, so letting go afterwards drops nothing.
#[resilient_test(heal = "off")]
async fn escape_cancels_a_drag(page: Page) -> Result {
    page.set_content(r#"<p id="card" draggable="true" ondragend="state.textContent += ' ended'">Card</p>
        <div id="bin" style="height:200px" ondragenter="event.preventDefault()" ondragover="event.preventDefault()"
          ondrop="state.textContent = 'binned'">Bin</div><output id="state">kept</output>"#).await?;
    page.locator("#card").hover().await?;
    page.mouse().down().await?;
    page.locator("#bin").hover().await?;
    page.locator("#bin").hover().position(40, 40).await?;
    page.keyboard().press("Escape").await?;
    page.mouse().up().await?;
    expect(page.locator("#state")).to_have_text("kept ended").await?;
    Ok(())
}

/// select_option takes the first option whose value or label fits, not a later one by its value.
#[resilient_test(heal = "off")]
async fn select_option_takes_the_first_that_fits(page: Page) -> Result {
    page.set_content(r#"<select><option value="">Month<option value="0">1<option value="1">2<option value="2">3</select>"#).await?;
    page.locator("select").select_option("2").await?;
    assert_eq!(page.locator("select").input_value().await?, "1");
    Ok(())
}

/// An element whose own box has no area is hidden, even if its content overflows the box.
#[resilient_test(heal = "off")]
async fn an_empty_box_is_hidden(page: Page) -> Result {
    page.set_content(
        r#"<h1>Help</h1><div id="drawer" style="height:0;opacity:0"><p>Opening hours</p></div>"#,
    )
    .await?;
    assert!(!page.locator("#drawer").is_visible().await?);
    Ok(())
}

/// press keeps the caret and the selection that a textarea already has.
#[resilient_test(heal = "off")]
async fn press_keeps_a_textareas_selection(page: Page) -> Result {
    page.set_content("<textarea>red green blue</textarea>").await?;
    let notes = page.locator("textarea");
    notes.evaluate::<()>("field => field.setSelectionRange(4, 10)").await?;
    notes.press("Backspace").await?;
    assert_eq!(notes.input_value().await?, "red blue");
    Ok(())
}

/// A locator's regex sees the text as written, with its line breaks.
#[resilient_test(heal = "off")]
async fn a_locators_regex_sees_raw_text(page: Page) -> Result {
    page.set_content("<pre>building\nerror: no space\ndone</pre>").await?;
    assert_eq!(page.get_by_text(Regex::new("(?m)^error:")?).count().await?, 1);
    Ok(())
}

/// An assertion's regex sees the text as written, so a space does not match a line break.
#[resilient_test(heal = "off")]
async fn an_assertions_regex_sees_raw_text(page: Page) -> Result {
    page.set_content("<pre>name\nprice</pre>").await?;
    expect(page.locator("pre")).not().to_have_text(Regex::new("name price")?).await?;
    Ok(())
}

/// `aria-disabled` applies only to roles that can be disabled, not to plain text inside it.
#[resilient_test(heal = "off")]
async fn only_controls_are_disabled(page: Page) -> Result {
    page.set_content(
        r#"<section aria-disabled="true"><p>Sold out</p><button>Buy</button></section>"#,
    )
    .await?;
    assert!(page.locator("button").is_disabled().await?);
    assert!(!page.locator("p").is_disabled().await?);
    Ok(())
}

/// A checked checkbox counts as checked even while it is drawn as indeterminate.
#[resilient_test(heal = "off")]
async fn checked_and_indeterminate_is_checked(page: Page) -> Result {
    page.set_content(
        r#"<input id="every" type="checkbox" checked><script>every.indeterminate = true</script>"#,
    )
    .await?;
    assert!(page.locator("#every").is_checked().await?);
    Ok(())
}

/// :scope may stand to the right of a combinator.
#[resilient_test(heal = "off")]
async fn scope_after_a_combinator(page: Page) -> Result {
    page.set_content("<h2>Terms</h2><p>Lead</p><p>Rest</p>").await?;
    assert_eq!(page.locator("p").locator("h2 + :scope").count().await?, 1);
    Ok(())
}

/// A key that goes down again while held is a repeat.
#[resilient_test(heal = "off")]
async fn a_held_key_repeats(page: Page) -> Result {
    page.set_content(r#"<output id="seen"></output><script>onkeydown = e => seen.append(e.repeat ? 'R' : 'D')</script>"#).await?;
    page.keyboard().down("ArrowRight").await?;
    page.keyboard().down("ArrowRight").await?;
    assert_eq!(page.locator("#seen").text_content().await?, "DR");
    Ok(())
}

/// Keys sent to an element that takes no focus leave the focus where it was.
#[resilient_test(heal = "off")]
async fn keys_for_an_unfocusable_element_keep_the_focus(page: Page) -> Result {
    page.set_content(r#"<input aria-label="Search"><p>Hint</p>"#).await?;
    page.get_by_label("Search").fill("te").await?;
    page.locator("p").press("a").await?;
    assert_eq!(page.get_by_label("Search").input_value().await?, "tea");
    Ok(())
}

/// select_option does not move the focus, so the field before it is not blurred.
#[resilient_test(heal = "off")]
async fn select_option_leaves_the_focus(page: Page) -> Result {
    page.set_content(r#"<input onblur="note.textContent = 'Required'"><select><option>S<option>M</select><p id="note">Fine</p>"#).await?;
    page.locator("input").focus().await?;
    page.locator("select").select_option("M").await?;
    assert_eq!(page.locator("#note").text_content().await?, "Fine");
    Ok(())
}

/// While the mouse button is down, `hover` is a single move, and sends no events to the elements on
/// the way.
#[resilient_test(heal = "off")]
async fn hover_in_a_drag_is_one_move(page: Page) -> Result {
    page.set_content(r#"<style>div{height:100px}</style><div id="from">A</div>
        <div style="height:300px" onmousemove="this.textContent = 'painted'" id="between">blank</div><div id="to">C</div>"#).await?;
    page.locator("#from").hover().await?;
    page.mouse().down().await?;
    page.locator("#to").hover().await?;
    page.mouse().up().await?;
    assert_eq!(page.locator("#between").text_content().await?, "blank");
    Ok(())
}

/// The light DOM children of a shadow host match before its shadow content does.
#[resilient_test(heal = "off")]
async fn light_matches_come_before_shadow_ones(page: Page) -> Result {
    page.set_content(r#"<div id="panel"><button>Send</button></div>
        <script>panel.attachShadow({mode: 'open'}).innerHTML = '<button>Close</button><slot></slot>'</script>"#).await?;
    assert_eq!(page.locator("#panel").locator("button").first().text_content().await?, "Send");
    Ok(())
}

/// `text="…"` needs a single text node with exactly that text, not text joined across children.
#[resilient_test(heal = "off")]
async fn quoted_text_is_one_text_node(page: Page) -> Result {
    page.set_content("<p>Total <b>9</b></p><p>Total 9</p>").await?;
    assert_eq!(page.locator(r#"text="Total 9""#).count().await?, 1);
    Ok(())
}

/// An exact match of an attribute does not trim its white space.
#[resilient_test(heal = "off")]
async fn whole_attributes_keep_their_spaces(page: Page) -> Result {
    page.set_content(r#"<p data-testid="tag ">Blank suffix</p><p data-testid="tag">Plain</p>"#)
        .await?;
    assert_eq!(page.get_by_test_id("tag").count().await?, 1);
    Ok(())
}

/// A hidden element has no accessible name.
#[resilient_test(heal = "off")]
async fn a_hidden_element_has_no_accessible_name(page: Page) -> Result {
    page.set_content("<h1>Cart</h1><button hidden>Pay</button>").await?;
    expect(page.locator("button")).to_have_accessible_name("").await?;
    Ok(())
}

/// An ARIA snapshot's names are the accessible names, with generated content and block spacing.
#[resilient_test(heal = "off")]
async fn aria_snapshot_uses_the_real_name(page: Page) -> Result {
    page.set_content(
        r#"<style>span{display:block}</style><button><span>Basic</span><span>Free</span></button>"#,
    )
    .await?;
    expect(page.locator("button")).to_have_accessible_name("Basic Free").await?;
    expect(page.locator("body")).to_match_aria_snapshot(r#"- button "Basic Free""#).await?;
    Ok(())
}

// In this second group, a difference would be an error or a timeout where Playwright succeeds.

/// A click on text with `pointer-events: none` goes to the button around it, even with a wrapper in
/// between.
#[resilient_test(heal = "off")]
async fn click_goes_through_to_the_button(page: Page) -> Result {
    page.set_content(r#"<button onclick="done.textContent = 'saved'"><div><span style="pointer-events:none">Save</span></div></button><p id="done"></p>"#).await?;
    page.get_by_text("Save").exact().click().await?;
    expect(page.locator("#done")).to_have_text("saved").await?;
    Ok(())
}

/// A button that changes its text on hover is still clicked.
#[resilient_test(heal = "off")]
async fn click_survives_a_rename_on_hover(page: Page) -> Result {
    page.set_content(
        r#"<p>Profile</p><button style="width:120px" onmouseenter="this.textContent = 'Leave'"
        onclick="done.textContent = 'left'">Joined</button><p id="done"></p>"#,
    )
    .await?;
    page.get_by_role(Role::Button).name("Joined").click().await?;
    expect(page.locator("#done")).to_have_text("left").await?;
    Ok(())
}

/// A rotated frame is clicked where its content is drawn.
#[resilient_test(heal = "off")]
async fn click_in_a_rotated_frame(page: Page) -> Result {
    page.set_content(
        r#"<iframe style="margin:150px;width:300px;height:300px;transform:rotate(30deg)"
        srcdoc="<button onclick='this.textContent = &quot;hit&quot;'>go</button>"></iframe>"#,
    )
    .await?;
    let button = page.frame_locator("iframe").locator("button");
    button.click().await?;
    expect(&button).to_have_text("hit").await?;
    Ok(())
}

/// Playwright's other text selectors and engines work.
#[resilient_test(heal = "off")]
async fn playwrights_other_selectors(page: Page) -> Result {
    page.set_content("<a>Log</a><a>Log out</a>").await?;
    assert_eq!(page.locator(r#"a:text-is("Log")"#).count().await?, 1);
    Ok(())
}

/// Playwright records an unnamed <svg> as an img.
#[resilient_test(heal = "off")]
async fn aria_snapshot_as_playwright_records_it(page: Page) -> Result {
    page.set_content(r#"<button aria-label="Menu"><svg width="16" height="16"></svg></button>"#)
        .await?;
    expect(page.locator("body")).to_match_aria_snapshot("- button \"Menu\":\n  - img").await?;
    Ok(())
}

/// An ARIA template may use all of Playwright's syntax, such as `[invalid]`.
#[resilient_test(heal = "off")]
async fn aria_template_grammar(page: Page) -> Result {
    page.set_content(r#"<input aria-label="Postcode" aria-invalid="true">"#).await?;
    expect(page.locator("body"))
        .to_match_aria_snapshot(r#"- textbox "Postcode" [invalid]"#)
        .await?;
    Ok(())
}

/// A URL that starts and ends with a slash matches itself, although it looks like a regex.
#[resilient_test(heal = "off")]
async fn aria_url_between_slashes(page: Page) -> Result {
    page.set_content(r#"<a href="/enter?next=/">Enter</a>"#).await?;
    expect(page.locator("body"))
        .to_match_aria_snapshot("- link \"Enter\":\n  - /url: /enter?next=/")
        .await?;
    Ok(())
}

/// `/children: contain` allows extra children again inside a `deep-equal` parent.
#[resilient_test(heal = "off")]
async fn aria_contain_within_deep_equal(page: Page) -> Result {
    page.set_content("<main><nav><button>Back</button><button>Next</button></nav></main>").await?;
    let outline = "- main:\n  - /children: deep-equal\n  - navigation:\n    - /children: contain\n    - button \"Next\"";
    expect(page.locator("body")).to_match_aria_snapshot(outline).await?;
    Ok(())
}

/// A widget with aria-valuenow keeps its text in an ARIA snapshot.
#[resilient_test(heal = "off")]
async fn aria_range_keeps_its_text(page: Page) -> Result {
    page.set_content(
        r#"<div role="progressbar" aria-label="Upload" aria-valuenow="40">Two of five files</div>"#,
    )
    .await?;
    expect(page.locator("body"))
        .to_match_aria_snapshot(r#"- progressbar "Upload": Two of five files"#)
        .await?;
    Ok(())
}

/// The right-hand modifiers have key names of their own.
#[resilient_test(heal = "off")]
async fn every_key_has_its_name(page: Page) -> Result {
    page.set_content(
        r#"<output id="seen"></output><script>onkeydown = e => seen.append(e.code)</script>"#,
    )
    .await?;
    page.keyboard().press("ShiftRight").await?;
    expect(page.locator("#seen")).to_have_text("ShiftRight").await?;
    Ok(())
}

/// check and uncheck work on every role that takes aria-checked.
#[resilient_test(heal = "off")]
async fn check_takes_every_checkable_role(page: Page) -> Result {
    page.set_content(r#"<ul role="tree"><li role="treeitem" onclick="this.ariaChecked = 'true'">Photos</li></ul>"#).await?;
    page.get_by_role(Role::Treeitem).check().await?;
    expect(page.get_by_role(Role::Treeitem)).to_be_checked().await?;
    Ok(())
}

/// `click` takes `.steps(n)`, the number of mouse moves on the way to the element.
#[resilient_test(heal = "off")]
async fn click_takes_the_steps_option(page: Page) -> Result {
    page.set_content(
        r#"<button style="margin:200px" onclick="this.textContent = 'hit'">go</button>"#,
    )
    .await?;
    page.locator("button").click().steps(4).await?;
    expect(page.locator("button")).to_have_text("hit").await?;
    Ok(())
}
