//! Tests of `click`, `fill`, `press`, `check` and `select_option`: the events that they send, and
//! how they wait until an element is ready for input.

use mendwright::ErrorKind::{NotActionable, Usage};
use mendwright::prelude::*;
use rstest::rstest;

use crate::support::{BRIEF, assert_error, show};

/// Returns a script that records each event of the given types as `type@id`, with a leading `!` if
/// the event is untrusted (dispatched by a script).
fn event_recorder(types: &str) -> String {
    format!(
        "<script>var seen = []; for (const type of '{types}'.split(' '))
        document.addEventListener(type, e => seen.push((e.isTrusted ? '' : '!') + type + '@' + e.target.id), true)</script>"
    )
}

/// Returns the events that were recorded since the last call, separated by spaces.
async fn take_events(page: &Page) -> Result<String> {
    page.evaluate("seen.splice(0).join(' ')").await
}

#[resilient_test]
async fn mouse_actions_send_trusted_events(page: Page) -> Result {
    show(
        &page,
        &format!(
            "<button id=a>Go</button>{}",
            event_recorder("mouseover mousedown focus mouseup click dblclick")
        ),
    )
    .await?;
    page.locator("#a").hover().await?;
    assert_eq!(take_events(&page).await?, "mouseover@a");
    page.locator("#a").click().await?;
    assert_eq!(take_events(&page).await?, "mousedown@a focus@a mouseup@a click@a");
    page.locator("#a").dblclick().await?;
    assert_eq!(
        take_events(&page).await?,
        "mousedown@a mouseup@a click@a mousedown@a mouseup@a click@a dblclick@a"
    );
    Ok(())
}

#[resilient_test]
async fn keyboard_actions_send_trusted_events(page: Page) -> Result {
    show(
        &page,
        &format!("<input id=a value=old><input id=b>{}", event_recorder("keydown input change")),
    )
    .await?;
    let field = page.locator("#a");
    field.fill("new").await?;
    field.press_sequentially("A!").await?;
    assert_eq!(field.input_value().await?, "newA!");
    field.press("ControlOrMeta+a").await?;
    field.press("Shift+KeyZ").await?;
    field.press("Tab").await?;
    assert_eq!(field.input_value().await?, "Z");
    assert_eq!(
        take_events(&page).await?,
        "input@a keydown@a input@a keydown@a input@a keydown@a keydown@a keydown@a keydown@a input@a keydown@a change@a"
    );
    field.fill("").await?;
    expect(&field).to_have_value("").await?;
    assert_error(field.press("enter").await, Usage, "did you mean \"Enter\"?");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::hidden("<button id=a hidden>Go</button>", "is not visible")]
#[case::disabled("<button id=a disabled>Go</button>", "is disabled")]
#[case::in_disabled_fieldset(
    "<fieldset disabled><button id=a>Go</button></fieldset>",
    "is disabled"
)]
#[case::aria_disabled("<div aria-disabled=true><a href=# id=a>Go</a></div>", "is disabled")]
#[case::inert("<div inert><button id=a>Go</button></div>", "is inert")]
#[case::no_pointer_events("<button id=a style=pointer-events:none>Go</button>", "pointer-events")]
#[case::off_screen(
    "<button id=a style='position:fixed;left:-200px'>Go</button>",
    "outside the viewport"
)]
#[case::covered(
    "<button id=a>Go</button><div id=veil style='position:fixed;inset:0'></div>",
    "covered by <div id=\"veil\">"
)]
#[case::travelling(
    "<style>@keyframes go { to { left: 900px } }</style><button id=a style='position:relative;left:0;animation:go 2s linear infinite'>Go</button>",
    "is moving"
)]
async fn an_element_that_is_not_ready_gets_no_click(
    page: Page,
    #[case] html: &str,
    #[case] reason: &str,
) -> Result {
    show(&page, &format!("{html}{}", event_recorder("pointerdown click"))).await?;
    assert_error(page.locator("#a").click().timeout(BRIEF).await, NotActionable, reason);
    assert_eq!(take_events(&page).await?, "");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::sticky_footer(
    "<div style=height:690px></div><button id=a>Go</button><div style=height:900px></div><div style='position:fixed;inset:300px 0 0'></div>"
)]
#[case::nested_scrollers(
    "<div style='margin-top:2000px;height:99px;overflow:auto'><div style='margin-top:999px;width:99px;overflow:auto'><button id=a style=margin-left:999px>Go</button></div></div>"
)]
#[case::taller_than_the_viewport("<div id=a style=height:5000px></div>")]
#[case::centre_under_a_badge(
    "<button id=a style=width:200px;height:60px>Go</button><div style='position:absolute;left:90px;top:20px;width:40px;height:40px'></div>"
)]
#[case::rotated("<button id=a style='margin:99px;width:200px;rotate:45deg'>Go</button>")]
#[case::clipped_by_parent(
    "<div style='width:20px;overflow:clip'><button id=a style=width:90px>Go</button></div>"
)]
#[case::display_contents("<a id=a href=# style=display:contents>Go</a>")]
#[case::svg("<svg width=99 height=99><circle id=a cx=50 cy=50 r=30 /></svg>")]
#[case::skipped_rendering(
    "<div style=height:9000px></div><div style=content-visibility:auto><button id=a>Go</button></div>"
)]
#[case::bobbing(
    "<style>@keyframes bob { to { translate: 0 10px } }</style><button id=a style='height:50px;animation:bob .3s linear infinite alternate'>Go</button>"
)]
async fn an_element_that_is_hard_to_reach_is_clicked(page: Page, #[case] html: &str) -> Result {
    show(&page, &format!("{html}{}", event_recorder("click"))).await?;
    page.locator("#a").click().await?;
    assert_eq!(take_events(&page).await?, "click@a");
    Ok(())
}

#[resilient_test]
#[rstest]
#[case::css("a.animate({ left: ['0px', '600px'] }, { duration: 2000, fill: 'forwards' })")]
#[case::frames(
    "let x = 0; (function f() { a.style.left = (x += 5) + 'px'; if (x < 600) requestAnimationFrame(f) })()"
)]
#[case::timer(
    "let x = 0, t = setInterval(() => { a.style.left = (x += 10) + 'px'; if (x == 600) clearInterval(t) }, 30)"
)]
async fn a_moving_element_is_clicked_where_it_stops(page: Page, #[case] motion: &str) -> Result {
    let html = "<button id=go>Start</button><br><button id=a style=position:relative onclick='this.textContent = getComputedStyle(this).left'>Go</button>";
    show(&page, &format!("{html}<script>go.onclick = () => {{ {motion} }}</script>")).await?;
    page.locator("#go").click().await?;
    page.locator("#a").click().timeout(Duration::from_secs(20)).await?;
    expect(page.locator("#a")).to_have_text("600px").await
}

#[resilient_test]
async fn an_overlay_that_appears_on_hover_gets_no_click(page: Page) -> Result {
    let html = "<button id=a onmouseover='this.onmouseover = null; veil.hidden = false; setTimeout(() => veil.hidden = true, 200)'>Go</button>
        <div id=veil hidden style='position:fixed;inset:0'></div>";
    show(&page, &format!("{html}{}", event_recorder("pointerdown mousedown click"))).await?;
    page.locator("#a").click().await?;
    assert_eq!(take_events(&page).await?, "pointerdown@a mousedown@a click@a");
    Ok(())
}

#[resilient_test]
async fn a_row_that_is_inserted_under_the_mouse_gets_no_click(page: Page) -> Result {
    let html = "<div id=list><button id=a style=display:block>Delete</button></div><script>
        list.addEventListener('mouseover', () => a.insertAdjacentHTML('beforebegin', '<button id=b style=display:block>Delete</button>'), { once: true })</script>";
    show(&page, &format!("{html}{}", event_recorder("click"))).await?;
    page.locator("#a").click().await?;
    assert_eq!(take_events(&page).await?, "click@a");
    Ok(())
}

#[resilient_test]
async fn no_click_lands_after_its_timeout(page: Page) -> Result {
    show(
        &page,
        &format!(
            "<button id=a disabled>Go</button><button id=b>Other</button>{}",
            event_recorder("click")
        ),
    )
    .await?;
    assert_error(page.locator("#a").click().timeout(BRIEF).await, NotActionable, "disabled");
    page.evaluate::<()>("a.disabled = false").await?;
    page.locator("#b").click().await?;
    assert_eq!(take_events(&page).await?, "click@b");
    Ok(())
}

#[resilient_test]
async fn a_click_that_removes_its_element_or_opens_a_dialog_is_sent_once(page: Page) -> Result {
    let html = "<button id=a onmousedown=this.remove()>Go</button><button id=b onclick='this.textContent = confirm()'>Ask</button>";
    show(&page, &format!("{html}{}", event_recorder("mousedown"))).await?;
    page.locator("#a").click().await?;
    page.locator("#b").click().await?;
    expect(page.locator("#b")).to_have_text("false").await?;
    assert_eq!(take_events(&page).await?, "mousedown@a mousedown@b");
    Ok(())
}

#[resilient_test]
async fn check_clicks_once_and_verifies_the_state(page: Page) -> Result {
    let html = "<input type=checkbox id=on checked>
        <input type=checkbox id=late onclick='event.preventDefault(); setTimeout(() => this.checked = true, 200)'>
        <input type=checkbox id=stuck onclick='return false'>
        <input type=checkbox id=leaves onchange=this.remove()>
        <div role=switch id=aria aria-checked=false onclick='this.ariaChecked = true'>Wi-Fi</div>
        <label id=l><input type=checkbox id=styled hidden>I accept <a href=# id=terms>all of the very long terms</a></label>";
    show(&page, &format!("{html}{}", event_recorder("click"))).await?;
    for id in ["#on", "#late", "#leaves", "#aria", "#styled"] {
        page.locator(id).check().await?;
    }
    assert_error(
        page.locator("#stuck").check().timeout(BRIEF).await,
        NotActionable,
        "is not checked",
    );
    assert_error(page.locator("#terms").check().await, Usage, "is not a checkbox");
    assert_eq!(
        take_events(&page).await?,
        "click@late click@leaves click@aria click@l click@styled click@stuck"
    );
    Ok(())
}

#[resilient_test]
async fn fill_takes_every_kind_of_field(page: Page) -> Result {
    show(
        &page,
        "<textarea id=area>old</textarea><div id=rich contenteditable><p>old</p></div><label id=l>Name <input id=named></label>
        <input id=time type=time><input id=colour type=color><input id=range type=range><input id=number type=number value=1>",
    )
    .await?;
    for (id, text) in [
        ("#area", "a\nb"),
        ("#l", "Ada"),
        ("#time", "13:45"),
        ("#colour", "#00ff00"),
        ("#range", "7"),
        ("#number", "-1.5"),
    ] {
        page.locator(id).fill(text).await?;
        expect(page.locator(id)).to_have_value(text).await?;
    }
    page.locator("#rich").fill("new").await?;
    page.locator("#rich").press_sequentially("er").await?;
    expect(page.locator("#rich")).to_have_text("newer").await
}

#[resilient_test]
async fn fill_refuses_what_a_person_could_not_fill(page: Page) -> Result {
    show(
        &page,
        "<div id=div>x</div><input id=box type=checkbox><input id=date type=date><input id=number type=number>
        <input id=locked readonly><input id=thief onfocus=other.focus()><input id=other>",
    )
    .await?;
    for (id, reason) in [
        ("#div", "is not an <input>"),
        ("#box", "use check()"),
        ("#date", "as a date"),
        ("#number", "as a number"),
    ] {
        assert_error(page.locator(id).fill("soon").await, Usage, reason);
    }
    assert_error(
        page.locator("#locked").fill("x").timeout(BRIEF).await,
        NotActionable,
        "read-only",
    );
    assert_error(
        page.locator("#thief").fill("x").timeout(BRIEF).await,
        NotActionable,
        "does not keep the focus",
    );
    expect(page.locator("#other")).to_have_value("").await
}

#[resilient_test]
async fn a_backdrop_stops_typing_but_a_suggestion_list_does_not(page: Page) -> Result {
    show(
        &page,
        "<input id=a><div id=over style='position:absolute;inset:0;width:300px;height:60px'></div>",
    )
    .await?;
    page.locator("#a").fill("reached with Tab").await?;
    page.evaluate::<()>("a.blur(); over.style = 'position:fixed;inset:0'").await?;
    assert_error(page.locator("#a").fill("x").timeout(BRIEF).await, NotActionable, "covered by");
    expect(page.locator("#a")).to_have_value("reached with Tab").await
}

#[resilient_test]
async fn typing_waits_for_a_mask_that_moves_the_caret_later(page: Page) -> Result {
    show(
        &page,
        r"<input id=a><script>
        const later = at => setTimeout(() => a.setSelectionRange(at, at));
        a.onfocus = () => { a.value = '+1 '; a.setSelectionRange(0, 0); later(3) };
        a.oninput = () => { a.value = a.value.replace(/(\d{3})(\d)/, '$1-$2'); a.setSelectionRange(0, 0); later(a.value.length) };
        </script>",
    )
    .await?;
    page.locator("#a").press_sequentially("555012").await?;
    expect(page.locator("#a")).to_have_value("+1 555-012").await
}

#[resilient_test]
async fn typing_follows_the_focus_from_box_to_box(page: Page) -> Result {
    show(&page, &"<input maxlength=1 oninput='this.nextSibling?.focus()'>".repeat(3)).await?;
    page.locator("input").first().press_sequentially("123").await?;
    expect(page.locator("input").last()).to_have_value("3").await
}

#[resilient_test]
async fn keys_sent_to_an_unfocusable_element_reach_the_page(page: Page) -> Result {
    show(
        &page,
        &format!("<body id=page><input id=a><p id=text>Text</p>{}", event_recorder("keydown")),
    )
    .await?;
    page.locator("body").press("Escape").await?;
    page.locator("#a").fill("x").await?;
    page.locator("#text").press("+").await?;
    assert_eq!(take_events(&page).await?, "keydown@page keydown@a");
    Ok(())
}

#[resilient_test]
async fn select_option_takes_a_value_or_a_label(page: Page) -> Result {
    let html = "<select id=a><option value=1>One<option value=2>Two<option value=3 disabled>Three</select>";
    show(&page, &format!("{html}{}", event_recorder("change"))).await?;
    let select = page.locator("#a");
    select.select_option("2").await?;
    expect(&select).to_have_value("2").await?;
    select.select_option("1").await?;
    select.select_option("Two").await?;
    expect(&select).to_have_value("2").await?;
    assert_error(select.select_option("Three").timeout(BRIEF).await, NotActionable, "is disabled");
    assert_error(
        select.select_option("Four").timeout(BRIEF).await,
        NotActionable,
        r#"only "One", "Two", "Three""#,
    );
    assert_eq!(take_events(&page).await?, "!change@a !change@a !change@a");
    Ok(())
}

#[resilient_test]
async fn a_click_that_misses_because_of_a_layout_shift_fails(page: Page) -> Result {
    let html =
        "<style>#a:focus + p { height: 60px }</style><input id=a><p></p><button id=b>Go</button>";
    show(&page, &format!("{html}{}", event_recorder("click"))).await?;
    page.locator("#a").fill("x").await?;
    assert_error(
        page.locator("#b").click().await,
        NotActionable,
        "moved away while the button was down",
    );
    assert_eq!(take_events(&page).await?, "");
    Ok(())
}

#[resilient_test]
async fn a_menu_that_opens_over_its_button_does_not_fail_the_click(page: Page) -> Result {
    let veil = "<div id=veil hidden style='position:fixed;inset:0'></div>";
    show(&page, &format!("<button onmousedown='veil.hidden = false'>Open</button><input oninput='veil.hidden = false' onkeydown='veil.hidden = true'>{veil}")).await?;
    page.locator("input").fill("suggest").await?;
    page.locator("input").press("Enter").await?;
    page.locator("button").click().await?;
    expect(page.locator("#veil")).to_be_visible().await
}

#[resilient_test]
async fn concurrent_steps_do_not_interleave_their_input(page: Page) -> Result {
    for _ in 0..5 {
        let script = "var log = []; onclick = event => log.push(event.target.id)";
        show(&page, &format!("<input id=a><input id=b><script>{script}</script>")).await?;
        let (a, b) = (page.locator("#a"), page.locator("#b"));
        tokio::try_join!(a.fill("one"), b.fill("two"), a.click(), b.click())?;
        assert_eq!([a.input_value().await?, b.input_value().await?], ["one", "two"]);
        assert_eq!(page.evaluate::<Vec<String>>("log.splice(0).sort()").await?, ["a", "b"]);
    }
    Ok(())
}

#[resilient_test]
async fn a_field_that_turns_read_only_on_focus_is_not_filled(page: Page) -> Result {
    show(&page, "<input onfocus='this.readOnly = true'>").await?;
    let filled = page.locator("input").fill("Ada").timeout(BRIEF).await;
    assert_error(filled, mendwright::ErrorKind::NotActionable, "is read-only");
    Ok(())
}
