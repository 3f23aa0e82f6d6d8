//! Tests that the keyboard, the mouse, drags and `select_option` follow Playwright's rules, and
//! that a click does not land on another control when hovering changes the page.

use mendwright::prelude::*;
use mendwright::serde_json::json;
use mendwright::{ErrorKind, SelectOption};

use crate::support::{BRIEF, assert_error, show, take_log};

#[resilient_test(heal = "off")]
async fn an_option_is_chosen_by_value_label_or_index(page: Page) -> Result {
    show(&page, "<select multiple><option value=1>2<option value=2>1<option value=3>c</select>")
        .await?;
    let select = page.locator("select");
    for (option, value) in [
        (SelectOption::from("2"), "1"),
        (SelectOption::value("2"), "2"),
        (SelectOption::label("2"), "1"),
        (SelectOption::label("1"), "2"),
        (SelectOption::index(2), "3"),
    ] {
        select.select_option(option).await?;
        expect(&select).to_have_values([value]).await?;
    }
    select.select_options([SelectOption::index(0), "c".into()]).await?;
    expect(&select).to_have_values(["1", "3"]).await?;
    let missing = select.select_option(SelectOption::index(3)).timeout(BRIEF).await;
    assert_error(missing, ErrorKind::NotActionable, "at index 3");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn keys_go_to_the_caret_of_a_field_that_gets_the_focus(page: Page) -> Result {
    show(&page, "<input value=bc><textarea>bc</textarea><button>Other</button>").await?;
    for field in [page.locator("input"), page.locator("textarea")] {
        field.press("a").await?;
        field.press("x").await?;
        expect(&field).to_have_value("axbc").await?;
        page.locator("button").focus().await?;
    }
    page.locator("textarea").press_sequentially("yz").await?;
    expect(page.locator("textarea")).to_have_value("axyzbc").await?;
    // Unlike in Playwright, which types before the existing text, the text is appended.
    page.locator("input").press_sequentially("yz").await?;
    expect(page.locator("input")).to_have_value("axbcyz").await
}

#[resilient_test(heal = "off")]
async fn keys_have_their_location_and_repeat_only_while_held(page: Page) -> Result {
    show(&page, "<textarea></textarea><script>log = [];
        onkeydown = e => log.push([e.key, e.code, e.location, e.keyCode].join() + (e.repeat ? '+' : ''))</script>").await?;
    let keyboard = page.keyboard();
    page.locator("textarea").focus().await?;
    for key in ["ControlRight+MetaRight", "MediaPlayPause", "\n", "NumpadEnter", "a", "a"] {
        keyboard.press(key).await?;
    }
    assert_eq!(
        take_log(&page).await?,
        "Control,ControlRight,2,17 Meta,MetaRight,2,92 MediaPlayPause,MediaPlayPause,0,179 \
         Enter,Enter,0,13 Enter,NumpadEnter,3,13 a,KeyA,0,65 a,KeyA,0,65"
    );
    keyboard.down("b").await?;
    keyboard.press("b").await?;
    keyboard.down("b").await?;
    assert_eq!(take_log(&page).await?, "b,KeyB,0,66 b,KeyB,0,66+ b,KeyB,0,66");
    keyboard.down("Shift").await?;
    keyboard.type_text("c1").await?;
    expect(page.locator("textarea")).to_have_value("\n\naabbbc1").await
}

#[resilient_test(heal = "off")]
async fn a_clicks_modifiers_replace_those_that_are_held(page: Page) -> Result {
    show(&page, "<button onclick='log.push(`${+event.shiftKey}${+event.altKey}`)'>Go</button><script>log = []</script>").await?;
    let button = page.locator("button");
    page.keyboard().down("Shift").await?;
    button.click().modifiers("Alt").await?;
    button.click().modifiers("").await?;
    button.click().await?;
    page.keyboard().up("Shift").await?;
    button.click().await?;
    assert_eq!(take_log(&page).await?, "01 00 10 00");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn the_mouse_takes_as_many_steps_as_it_is_told(page: Page) -> Result {
    show(&page, "<style>* { user-select: none } p { position: absolute; margin: 0; top: 0; width: 40px; height: 40px }</style>
        <p id=a style=left:80px></p><p id=b style=left:380px></p>
        <script>log = []; onmousemove = e => log.push(e.x); onmousedown = e => log.push('down' + e.detail)</script>").await?;
    let (a, b) = (page.locator("#a"), page.locator("#b"));
    a.click().steps(2).await?;
    assert_eq!(take_log(&page).await?, "50 100 down1");
    a.drag_to(&b).steps(3).await?;
    assert_eq!(take_log(&page).await?, "100 down1 200 300 400");
    a.drag_to(&b).await?;
    assert_eq!(take_log(&page).await?, "100 down1 94 89 400 400");
    page.mouse().down().click_count(2).await?;
    assert_eq!(take_log(&page).await?, "down2");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_drag_of_one_move_drops_unless_escape_has_cancelled_it(page: Page) -> Result {
    show(&page, "<p draggable=true ondragend='log.push(`end`)'>Card</p>
        <div style=height:99px ondragover='return false' ondrop='log.push(`drop`)'></div>
        <script>log = []; onkeydown = e => log.push(e.key); onclick = () => log.push('click')</script>").await?;
    for (is_cancelled, expected) in [(true, "end"), (false, "drop end")] {
        page.locator("p").hover().await?;
        page.mouse().down().await?;
        page.locator("div").hover().await?;
        if is_cancelled {
            page.locator("body").press("Escape").await?;
        }
        page.mouse().up().await?;
        page.wait_for_function("log.includes('end')").await?;
        assert_eq!(take_log(&page).await?, expected);
    }
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_caption_is_clicked_through_its_own_control_and_no_other(page: Page) -> Result {
    show(&page, "<style>u, .over { position: absolute; inset: 0 } .box { position: relative; display: block }
          #follow:hover b, .tools:not(:hover) > :not(b) { display: none } .icon::before { content: 'x' }</style>
        <button class=box onclick='log.push(`ripple`)'><b>Save</b><u></u></button>
        <button id=follow style=width:99px;height:30px onclick='log.push(`hover`)'><b>Following</b></button>
        <div class=box role=link><b>Open</b><button class=over onclick='log.push(`delete`)'></button></div>
        <div class=box role=button><b>File</b><u onclick='log.push(`remove`)'>Remove</u></div>
        <div class=box role=button><b>Menu</b><u role=menuitem onclick='log.push(`item`)'></u></div>
        <div class=box role=button><b>Icon</b><u class=icon onclick='log.push(`icon`)'></u></div>
        <div class='box tools' role=button><b>Photo</b><u onclick='log.push(`hidden`)'>Remove</u></div>
        <a class='box tools' href=#><b>Report</b><button class=over onclick='log.push(`hidden`)'></button></a>
        <script>log = []</script>").await?;
    page.get_by_text("Save").click().await?;
    page.get_by_text("Following").click().await?;
    for covered in ["Open", "File", "Menu", "Icon"] {
        let click = page.get_by_text(covered).click().timeout(BRIEF);
        assert_error(click.await, ErrorKind::NotActionable, "covered");
    }
    for covered_on_hover in ["Photo", "Report"] {
        let click = page.get_by_text(covered_on_hover).click().timeout(Duration::from_secs(1));
        assert_error(click.await, ErrorKind::NotActionable, "");
    }
    assert_eq!(take_log(&page).await?, "ripple hover");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_click_follows_a_name_that_the_hover_gives_to_another_element(page: Page) -> Result {
    show(&page, "<script>log = []; onclick = e => log.push(e.target.id)</script><p>Rows</p>
        <button id=a onmouseenter='[a.textContent, b.textContent] = [`Bob`, `Ada`]'>Ada</button><button id=b>Bob</button>").await?;
    page.get_by_text("Ada").click().await?;
    assert_eq!(take_log(&page).await?, "b");

    Ok(())
}

#[resilient_test(heal = "off")]
#[rstest::rstest]
#[case::text("li:has-text('Ada')", "who.textContent = `Bob`")]
#[case::added_text("li:not(:has-text('Locked'))", "who.after(`Locked`)")]
#[case::class("li.open", "row.className = `locked`")]
#[case::style("li:has(b:visible)", "who.style.display = `none`")]
#[case::shadow_root("li:has-text('Admin')", "badge.shadowRoot.textContent = `Guest`")]
async fn a_row_that_the_hover_turns_into_another_is_not_clicked(
    page: Page,
    #[case] row: &str,
    #[case] change: &str,
) -> Result {
    let html = format!(
        "<p>Rows</p><li id=row class=open><b id=who>Ada</b> <span id=badge></span>
        <button onmouseenter='log.push(`hover`); {change}' onclick='log.push(`click`)'>Delete</button>
        <script>log = []; badge.attachShadow({{ mode: 'open' }}).textContent = 'Admin'</script>"
    );
    show(&page, &html).await?;
    let delete = page.locator(row).get_by_role(Role::Button);
    assert_error(delete.click().timeout(Duration::from_secs(1)).await, ErrorKind::NotFound, "");
    assert_eq!(take_log(&page).await?, "hover");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_control_that_renames_itself_may_also_show_a_tooltip(page: Page) -> Result {
    show(&page, "<script>log = []</script><p>Feed</p><main><button style=width:99px onclick='log.push(`click`)'
        onmouseenter='this.textContent = `Unfollow`; document.body.append(`Tooltip`)'>Following</button></main>").await?;
    page.get_by_text("Following").click().await?;
    assert_eq!(take_log(&page).await?, "click");
    Ok(())
}

#[resilient_test(heal = "off")]
async fn a_point_in_a_transformed_frame_is_hit_exactly(page: Page) -> Result {
    let frame = "<iframe style='width:200px;height:120px;border:5px solid;padding:7px'
        srcdoc='<body style=margin:0;height:120px onclick=\"this.textContent = [event.x, event.y].map(it => Math.round(it / 5))\">'></iframe>";
    for style in [
        "transform:rotate(100deg) scale(1.5, .8)",
        "rotate:-40deg;scale:-1 1",
        "transform:skewX(30deg);zoom:1.2",
    ] {
        show(&page, &format!("<div style='margin:200px;width:230px;{style}'>{frame}</div>"))
            .await?;
        let body = page.frame_locator("iframe").locator("body");
        body.click().position(180, 20).await?;
        expect(&body).to_have_text("36,4").await?;
    }
    // Neither transform applies to the frame: a modal dialog ignores those of its ancestors, and an
    // inline `span` cannot be rotated.
    let modal = format!("<dialog id=d><span style=rotate:180deg>{frame}</span></dialog>");
    show(&page, &format!("<div style=scale:-1>{modal}</div><script>d.showModal()</script>"))
        .await?;
    let body = page.frame_locator("iframe").locator("body");
    body.click().position(180, 20).await?;
    expect(&body).to_have_text("36,4").await
}

#[resilient_test(heal = "off")]
async fn a_touch_event_is_dispatched_with_its_touches(page: Page) -> Result {
    show(&page, "<p>Map</p><script>addEventListener('touchmove', e => e.target.append(e.touches[0].clientX))</script>").await?;
    let touches = json!({ "touches": [{ "identifier": 0, "clientX": 61 }] });
    page.locator("p").dispatch_event("touchmove", touches).await?;
    expect(page.locator("p")).to_have_text("Map61").await
}

#[resilient_test(heal = "off")]
async fn an_element_with_no_area_has_a_box_and_is_scrolled_to(page: Page) -> Result {
    show(&page, "<body style=margin:0><div style=height:3000px></div><div id=end></div><script>
        new IntersectionObserver(([it]) => it.isIntersecting && end.append('More')).observe(end)</script>").await?;
    let end = page.locator("#end");
    assert_eq!(end.bounding_box().await?.map(|it| (it.y, it.height)), Some((3000.0, 0.0)));
    end.scroll_into_view_if_needed().await?;
    expect(&end).to_contain_text("More").await
}

#[resilient_test(heal = "off")]
async fn a_drag_in_steps_begins_before_the_page_scrolls_to_its_target(page: Page) -> Result {
    show(
        &page,
        "<p draggable=true>Card</p><div style='margin-top:3000px;height:99px'
        ondragover='return false' ondrop='this.append(`Dropped`)'></div>",
    )
    .await?;
    page.locator("p").drag_to(page.locator("div")).steps(5).await?;
    expect(page.locator("div")).to_have_text("Dropped").await
}
