//! Tests of the less common actions (uncheck, focus, tap, drag, scroll, dispatch), of the options
//! of a click, and of `page.mouse()` and `page.keyboard()`.

use mendwright::ErrorKind::{NotActionable, NotFound, Usage};
use mendwright::MouseButton;
use mendwright::prelude::*;
use serde_json::json;

use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show, take_log};

/// Returns a script that pushes `what`, a JavaScript expression of the event `e`, to the page's
/// `log` for each of the space-separated `events`.
fn event_logger(events: &str, what: &str) -> String {
    format!(
        "<script>log = []; for (const type of '{events}'.split(' ')) addEventListener(type, e => log.push({what}), true)</script>"
    )
}

#[resilient_test]
async fn boxes_are_unchecked_and_fields_cleared(page: Page) -> Result {
    show(&page, "<input id=tick type=checkbox checked><input id=stuck type=checkbox checked onclick='return false'>
        <input type=radio checked><input id=text value=abc>").await?;
    let tick = page.locator("#tick");
    tick.uncheck().await?;
    tick.uncheck().await?;
    assert!(!tick.is_checked().await?);
    tick.set_checked(true).await?;
    assert!(tick.is_checked().await?);
    assert_error(
        page.locator("#stuck").uncheck().timeout(BRIEF).await,
        NotActionable,
        "still checked",
    );
    assert_error(page.get_by_role(Role::Radio).uncheck().await, Usage, "radio button");
    page.locator("#text").clear().await?;
    expect(page.locator("#text")).to_be_empty().await
}

#[resilient_test]
async fn focus_and_blur_move_the_focus(page: Page) -> Result {
    show(
        &page,
        &format!(
            "<input><p>text</p>{}",
            event_logger("focus blur", "e.target.localName && e.type")
        ),
    )
    .await?;
    let field = page.locator("input");
    field.focus().await?;
    expect(&field).to_be_focused().await?;
    field.blur().await?;
    expect(&field).not().to_be_focused().await?;
    assert_eq!(take_log(&page).await?.trim(), "focus blur");
    assert_error(page.locator("p").focus().timeout(BRIEF).await, NotActionable, "takes no focus");
    Ok(())
}

#[resilient_test]
async fn a_click_takes_buttons_modifiers_and_a_position(page: Page) -> Result {
    let log = event_logger(
        "click auxclick contextmenu",
        "`${e.type}:${e.button}:${e.detail}:${+e.shiftKey}${+e.altKey}:${e.offsetX},${e.offsetY}`",
    );
    show(&page, &format!("<div style='width:100px;height:40px;border:5px solid' oncontextmenu='return false'></div>{log}")).await?;
    let div = page.locator("div");
    div.click().position(7, 9).modifiers("Shift+Alt").await?;
    div.click().await?;
    assert_eq!(take_log(&page).await?, "click:0:1:11:7,9 click:0:1:00:50,20");
    div.click().button(MouseButton::Right).await?;
    assert!(take_log(&page).await?.starts_with("contextmenu:2"));
    div.click().button(MouseButton::Middle).await?;
    assert!(take_log(&page).await?.starts_with("auxclick:1"));
    div.click().click_count(3).await?;
    assert!(take_log(&page).await?.ends_with("click:0:3:00:50,20"));
    assert_error(div.click().modifiers("a").await, Usage, "no modifier");
    assert_error(div.hover().button(MouseButton::Right).await, Usage, "hover takes no .button");
    assert_error(div.click().position(500, 5).timeout(BRIEF).await, NotActionable, "covered");
    Ok(())
}

#[resilient_test]
async fn force_skips_the_checks(page: Page) -> Result {
    let log = event_logger("click", "e.target.id");
    show(&page, &format!("<button id=under>a</button><div id=veil style='position:fixed;inset:0 0 auto;height:40px'></div>
        <p style=margin-top:2000px><button id=far aria-disabled=true>b</button><button id=gone hidden></button>
        <select hidden><option>x<option>y</select>{log}")).await?;
    page.locator("#under").click().force(true).await?;
    page.locator("#far").click().force(true).await?;
    assert_eq!(take_log(&page).await?, "veil far");
    page.locator("select").select_option("y").force(true).await?;
    expect(page.locator("select")).to_have_value("y").await?;
    assert_error(
        page.locator("#gone").click().force(true).timeout(BRIEF).await,
        NotActionable,
        "not visible",
    );
    Ok(())
}

#[resilient_test(has_touch = true)]
async fn a_tap_is_a_touch_and_then_a_click(page: Page) -> Result {
    show(
        &page,
        &format!(
            "<button>a</button>{}",
            event_logger("touchstart touchend click", "e.type + (e.pointerType ?? '')")
        ),
    )
    .await?;
    page.locator("button").tap().await?;
    assert_eq!(take_log(&page).await?, "touchstart touchend clicktouch");
    Ok(())
}

#[resilient_test]
async fn a_tap_needs_a_touch_screen(page: Page) -> Result {
    show(&page, "<button>a</button>").await?;
    assert_error(page.locator("button").tap().await, Usage, "has_touch");
    Ok(())
}

#[resilient_test(device = "Pixel 7")]
async fn a_page_that_is_zoomed_out_on_a_phone_is_hit_in_the_right_place(page: Page) -> Result {
    Site::show(
        &page,
        &format!(
            "<button id=a style='margin:3000px 0 0 800px'>a</button>{}",
            event_logger("click", "e.target.id")
        ),
    )
    .await?;
    page.locator("#a").tap().await?;
    page.locator("#a").click().await?;
    assert_eq!(take_log(&page).await?, "a a");
    Ok(())
}

/// A draggable card, and a drop target that is far below it.
const BOARD: &str = "<script>log = []</script>
    <p id=card draggable=true ondragstart='event.dataTransfer.setData(`text`, `ace`)' ondragend='log.push(`end`)' onclick='log.push(`click`)'>Card</p>
    <div id=pile style='margin-top:2000px;height:80px' ondragover='event.preventDefault()'
        ondrop='event.preventDefault(); log.push(event.dataTransfer.getData(`text`), event.offsetY)'></div>";

#[resilient_test]
async fn html_drag_and_drop_carries_its_data(page: Page) -> Result {
    show(&page, BOARD).await?;
    let card = page.locator("#card");
    card.drag_to(page.locator("#pile")).await?;
    assert_eq!(take_log(&page).await?, "ace 40 end");
    card.drag_to(page.locator("#pile")).position(5, 5).target_position(9, 7).await?;
    assert_eq!(take_log(&page).await?, "ace 7 end");

    show(&page, &BOARD.replace("2000px", "0")).await?;
    card.hover().await?;
    page.mouse().down().await?;
    page.locator("#pile").hover().await?;
    page.mouse().up().await?;
    assert_eq!(take_log(&page).await?, "ace 40 end");

    assert_error(card.drag_to(page.locator("#none")).timeout(BRIEF).await, NotFound, "#none");
    card.click().await?;
    assert_eq!(take_log(&page).await?, "end click");
    Ok(())
}

#[resilient_test]
async fn a_drags_data_is_hidden_until_the_drop(page: Page) -> Result {
    let reads_early = "if (event.dataTransfer.getData(`text`)) event.preventDefault()'\n";
    show(&page, &BOARD.replacen("event.preventDefault()'\n", reads_early, 1)).await?;
    page.locator("#card").drag_to(page.locator("#pile")).await?;
    page.wait_for_function("log.includes('end')").await?;
    assert_eq!(take_log(&page).await?, "end");
    Ok(())
}

#[resilient_test]
async fn drag_to_works_with_pointer_events(page: Page) -> Result {
    show(&page, "<div id=a style=height:50px></div><div id=b style=height:300px></div><script>log = []; let moves = 0;
        onpointerdown = e => log.push(e.target.id); onpointermove = e => moves += e.buttons;
        onpointerup = e => log.push(moves > 2, e.target.id)</script>").await?;
    page.locator("#a").drag_to(page.locator("#b")).await?;
    assert_eq!(take_log(&page).await?, "a true b");
    Ok(())
}

#[resilient_test]
async fn the_mouse_api_moves_clicks_and_scrolls(page: Page) -> Result {
    let log = event_logger(
        "mousemove mousedown mouseup dblclick",
        "`${e.type.slice(-4)}${e.x},${e.y}:${e.buttons}`",
    );
    show(&page, &format!("<body style=height:3000px>{log}")).await?;
    let mouse = page.mouse();
    mouse.move_to(10, 10).await?;
    mouse.down().await?;
    mouse.move_to(30, 50.0).steps(2).await?;
    mouse.up().await?;
    assert_eq!(
        take_log(&page).await?,
        "move10,10:0 down10,10:1 move20,30:1 move30,50:1 seup30,50:0"
    );
    mouse.dblclick(5, 6).await?;
    assert!(take_log(&page).await?.ends_with("lick5,6:0"));
    mouse.wheel(0, 250).await?;
    assert_eq!(page.evaluate::<u32>("scrollY").await?, 250);
    Ok(())
}

#[resilient_test]
async fn the_mouse_api_makes_an_html_drag(page: Page) -> Result {
    let mouse = page.mouse();
    show(&page, &BOARD.replace("2000px", "0")).await?;
    let [card, pile] = [
        page.locator("#card").bounding_box().await?.unwrap(),
        page.locator("#pile").bounding_box().await?.unwrap(),
    ];
    mouse.move_to(card.x + 5.0, card.y + 5.0).await?;
    mouse.down().await?;
    mouse.move_to(pile.x + 5.0, pile.y + 30.0).steps(3).await?;
    mouse.up().await?;
    assert_eq!(take_log(&page).await?, "ace 30 end");
    Ok(())
}

#[resilient_test]
async fn the_keyboard_holds_its_modifiers(page: Page) -> Result {
    show(&page, &format!("<input><button>b</button>{}", event_logger("click", "e.shiftKey")))
        .await?;
    let (keyboard, field) = (page.keyboard(), page.locator("input"));
    keyboard.press("Tab").await?;
    keyboard.type_text("Hello").await?;
    keyboard.down("Shift").await?;
    keyboard.press("ArrowLeft").await?;
    keyboard.press("ArrowLeft").await?;
    keyboard.up("Shift").await?;
    keyboard.insert_text("p 🙂").await?;
    expect(&field).to_have_value("Help 🙂").await?;
    keyboard.press("Numpad1").await?;
    keyboard.press("NumpadAdd").await?;
    expect(&field).to_have_value("Help 🙂1+").await?;
    keyboard.press("ControlOrMeta+a").await?;
    keyboard.press("Backspace").await?;
    expect(&field).to_be_empty().await?;
    keyboard.down("Shift").await?;
    page.locator("button").click().await?;
    keyboard.up("Shift").await?;
    page.locator("button").click().await?;
    assert_eq!(take_log(&page).await?, "true false");
    assert_error(keyboard.press("Escap").await, Usage, "did you mean \"Escape\"");
    Ok(())
}

#[resilient_test]
async fn several_options_are_selected(page: Page) -> Result {
    show(&page, "<select id=many multiple><option value=r>Red<option value=g selected>Green<option value=b>Blue</select>
        <select id=one><option>a<option>b</select>").await?;
    let many = page.locator("#many");
    many.select_options(["Blue", "r"]).await?;
    expect(&many).to_have_values(["r", "b"]).await?;
    expect(&many).not().to_have_values(["r"]).await?;
    many.select_options([""; 0]).await?;
    expect(&many).to_have_values([""; 0]).await?;
    assert_error(
        many.select_options(["r", "pink"]).timeout(BRIEF).await,
        NotActionable,
        "no such option",
    );
    assert_error(page.locator("#one").select_options(["a", "b"]).await, Usage, "takes one option");
    Ok(())
}

#[resilient_test]
async fn scrolling_into_view_triggers_intersection_observers(page: Page) -> Result {
    show(&page, "<div style='height:100px;overflow:auto;margin-top:2000px'><p style=margin-top:900px>End</p></div>
        <script>new IntersectionObserver(([it]) => document.title = it.isIntersecting).observe(document.querySelector('p'))</script>").await?;
    expect(page.locator("p")).not().to_be_in_viewport().await?;
    page.locator("p").scroll_into_view_if_needed().await?;
    expect(page.locator("p")).to_be_in_viewport_by(1.0).await?;
    expect(&page).to_have_title("true").await
}

#[resilient_test]
async fn dispatch_event_sends_built_in_and_custom_events(page: Page) -> Result {
    show(
        &page,
        &format!("<p hidden></p>{}", event_logger("keydown picked", "e.key ?? e.detail.id")),
    )
    .await?;
    page.locator("p").dispatch_event("keydown", json!({ "key": "x" })).await?;
    page.locator("p").dispatch_event("picked", json!({ "detail": { "id": 7 } })).await?;
    assert_eq!(take_log(&page).await?, "x 7");
    Ok(())
}
