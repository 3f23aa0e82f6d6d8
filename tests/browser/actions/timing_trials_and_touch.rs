//! Tests of `.delay()` and `.trial()`, of swipes and pinches, and of targets with an unusual shape.

use mendwright::ErrorKind::{NotActionable, Unsupported, Usage};
use mendwright::prelude::*;

use crate::support::engines::{by_engine, is_firefox};
use crate::support::site::Site;
use crate::support::{BRIEF, assert_error, show, take_log};

#[resilient_test]
async fn a_delay_holds_the_button_or_the_key_down(page: Page) -> Result {
    show(&page, "<button>a</button><input><script>log = [];
        onmousedown = onkeydown = () => down = performance.now();
        onmouseup = onkeyup = e => log.push(`${e.key ?? e.detail}:${performance.now() - down >= 45}`);
        onclick = e => log.push(e.shiftKey ? 'shift-click' : 'click');
        ondblclick = () => log.push('dblclick')</script>").await?;
    let (button, field) = (page.locator("button"), page.locator("input"));
    let delay = Duration::from_millis(50);
    let double_click = button.dblclick().delay(delay).await;
    if is_firefox() {
        assert_error(double_click, Unsupported, "a `delay` in a double click");
    } else {
        double_click?;
    }
    assert_eq!(take_log(&page).await?, by_engine("1:true click 2:true click dblclick", ""));
    field.press_sequentially("ab").delay(delay).await?;
    field.press("c").delay(delay).await?;
    page.keyboard().type_text("d").delay(delay).await?;
    assert_eq!(take_log(&page).await?, "a:true b:true c:true d:true");
    expect(&field).to_have_value("abcd").await?;
    // The delay may be longer than the step's timeout.
    button.click().modifiers("Shift").delay(BRIEF * 2).timeout(BRIEF).await?;
    assert!(take_log(&page).await?.contains("1:true shift-click"));
    assert_error(field.fill("a").delay(delay).await, Usage, "delay");
    Ok(())
}

#[resilient_test]
async fn a_trial_makes_the_checks_and_sends_no_input(page: Page) -> Result {
    show(&page, "<button id=off disabled>a</button><input type=checkbox>
        <div style='position:relative'><button id=covered>b</button><p style='position:absolute;inset:0;margin:0'></div>
        <button id=far style='margin-top:3000px'>c</button><script>log = [];
        for (const type of ['mousedown', 'mouseup', 'click']) addEventListener(type, () => log.push(type))
        </script>").await?;
    let (far, tick) = (page.locator("#far"), page.locator("input"));
    tick.check().trial().await?;
    tick.drag_to(&far).trial().await?;
    page.locator("#off").hover().trial().await?;
    far.click().trial().await?;
    expect(&far).to_be_in_viewport().await?;
    for (target, reason) in [("#off", "disabled"), ("#covered", "<p")] {
        let trial = page.locator(target).click().trial().timeout(BRIEF);
        assert_error(trial.await, NotActionable, reason);
    }
    assert!(!tick.is_checked().await?);
    assert_eq!(take_log(&page).await?, "");

    show(&page, "<input type=radio checked>").await?;
    assert_error(page.locator("input").uncheck().trial().await, Usage, "cannot be unchecked");
    Ok(())
}

#[resilient_test]
async fn text_is_selected_and_an_element_is_highlighted(page: Page) -> Result {
    show(&page, "<p>Some <b>text</b></p><label>Name <input value=Ada></label><i hidden>a</i>")
        .await?;
    let paragraph = page.locator("p");
    paragraph.select_text().await?;
    assert_eq!(page.evaluate::<String>("`${getSelection()}`").await?, "Some text");
    page.get_by_text("Name").select_text().await?;
    page.keyboard().type_text("G").await?;
    expect(page.locator("input")).to_have_value("G").await?;
    page.locator("input").blur().await?;
    assert_error(page.locator("i").select_text().timeout(BRIEF).await, NotActionable, "visible");

    let (html, plain) = (page.content().await?, page.screenshot().await?);
    paragraph.highlight().await?;
    assert!(page.screenshot().await? != plain, "the screenshot shows no highlight");
    assert_eq!(page.content().await?, html);
    page.hide_highlight().await?;
    assert!(page.screenshot().await? == plain, "the highlight is still there");
    Ok(())
}

#[resilient_test]
async fn an_area_of_an_image_map_is_clicked_within_its_shape(page: Page) -> Result {
    let image = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
    show(
        &page,
        &format!(
            "<map name=m>
        <area href=# alt=Box coords=0,0,40,40><area href=# alt=Disc shape=circle coords=80,20,15>
        <area href=# alt=Corner shape=poly coords=0,100,200,100,200,130,30,130,30,200,0,200>
        <area href=# alt=Under coords=5,5,30,30></map>
        <map name=unused><area id=unused href=# coords=0,0,40,40></map>
        <img usemap=#m width=200 height=200 style='margin-top:2000px' src=\"{image}\">
        <script>log = []; onclick = e => {{ e.preventDefault(); log.push(e.target.alt) }}</script>"
        ),
    )
    .await?;
    let disc = page.locator("[alt=Disc]");
    expect(&disc).not().to_be_in_viewport().await?;
    for name in ["Box", "Disc", "Corner"] {
        page.get_by_role(Role::Link).name(name).click().await?;
    }
    expect(&disc).to_be_visible().await?;
    expect(&disc).to_be_in_viewport_by(1.0).await?;
    assert_eq!(disc.bounding_box().await?.map(|bounds| bounds.width), Some(30.0));
    assert_error(page.locator("[alt=Under]").click().timeout(BRIEF).await, NotActionable, "<area");
    assert_error(page.locator("#unused").click().timeout(BRIEF).await, NotActionable, "visible");
    assert_eq!(take_log(&page).await?, "Box Disc Corner");
    Ok(())
}

#[resilient_test]
async fn a_click_lands_in_a_frame_that_is_tilted(page: Page) -> Result {
    let buttons = "<body style=margin:0><script>for (let n = 0; n < 150; n++) document.write(
        `<button id=b${n} style='width:20px;height:20px;float:left' onclick='parent.postMessage(id, \"*\")'></button>`)</script>";
    let site = Site::new(&[("/buttons", buttons)]).await;
    let frame = |url: String| {
        format!(
            "<iframe src={url} width=300 height=200 style='margin:60px;padding:7px;
            transform:perspective(400px) rotateY(40deg) rotateX(20deg)'></iframe>"
        )
    };
    let frames = frame(site.url("/buttons")) + &frame(site.foreign_url("/buttons"));
    site.put("/", &format!("{frames}<script>log = []; onmessage = e => log.push(e.data)</script>"));
    page.goto(site.url("/")).await?;
    for frame in ["iframe >> nth=0", "iframe >> nth=1"] {
        for button in ["#b0", "#b149"] {
            page.frame_locator(frame).locator(button).click().await?;
        }
    }
    page.wait_for_function("log.length === 4").await?;
    assert_eq!(take_log(&page).await?, "b0 b149 b0 b149");
    Ok(())
}

#[resilient_test]
async fn fingers_swipe_and_pinch(page: Page) -> Result {
    show(&page, "<p>a</p>").await?;
    assert_error(page.locator("p").swipe(10, 0).await, Usage, "has_touch");
    assert_error(page.locator("p").pinch(0.0).await, Usage, "from 0.1 to 10");
    let context = page.context().browser().new_context().has_touch(true).await;
    if is_firefox() {
        assert_error(context, Unsupported, "touch");
        return Ok(());
    }
    let page = context?.new_page().await?;
    show(
        &page,
        "<body style=margin:0><div style='width:400px;height:200px;touch-action:none'></div>
        <script>log = []; const pad = document.querySelector('div');
        const measure = ([a, b]) => b ? Math.abs(b.clientX - a.clientX) : [a.clientX, a.clientY];
        pad.addEventListener('touchstart', e => from = measure(e.touches));
        pad.addEventListener('touchmove', e => to = measure(e.touches));
        pad.addEventListener('touchend', e => e.touches.length ||
            log.push(from.length ? `${from}>${to}` : (to / from).toFixed(1)));
        </script>",
    )
    .await?;
    let pad = page.locator("div");
    pad.swipe(-100, 50).steps(3).await?;
    pad.pinch(2.0).steps(3).await?;
    pad.pinch(0.5).steps(3).await?;
    page.touchscreen().swipe((10, 10), (90, 10)).steps(3).await?;
    assert_eq!(take_log(&page).await?, "200,100>100,150 2.0 0.5 10,10>90,10");

    let add_cover = "pad => {
        const cover = document.createElement('p');
        cover.style = 'position:fixed;inset:0;margin:0';
        for (const type of ['touchstart', 'touchmove', 'touchend', 'pointerdown', 'click'])
            cover.addEventListener(type, () => log.push(type));
        document.body.append(cover);
    }";
    pad.evaluate::<()>(add_cover).await?;
    assert_error(pad.swipe(50, 0).timeout(BRIEF).await, NotActionable, "<p");
    assert_eq!(take_log(&page).await?, "");

    // Only the right finger would come down on the cover.
    page.locator("p").evaluate::<()>("cover => cover.style.left = '220px'").await?;
    assert_error(pad.pinch(2.0).timeout(BRIEF).await, NotActionable, "<p");
    assert_eq!(take_log(&page).await?, "");
    Ok(())
}
