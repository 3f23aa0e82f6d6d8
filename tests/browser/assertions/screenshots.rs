//! Tests of what a screenshot shows. The comparison with a stored screenshot is tested in
//! `tests/process`.

use mendwright::prelude::*;
use mendwright::{Browser, ErrorKind};

use crate::support::site::Site;
use crate::support::{assert_error, show};

/// Decodes a PNG, and returns its size and the RGB colour at each of the points.
fn size_and_colours<const N: usize>(
    png: Vec<u8>,
    points: [(usize, usize); N],
) -> ((u32, u32), [[u8; 3]; N]) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let image = reader.next_frame(&mut pixels).unwrap();
    let at = |(x, y)| {
        pixels[y * image.line_size + x * image.color_type.samples()..][..3].try_into().unwrap()
    };
    ((image.width, image.height), points.map(at))
}

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
/// The colour with which a screenshot covers masked elements.
const MASK: [u8; 3] = [255, 0, 255];

#[resilient_test]
#[rstest::rstest]
#[case::desktop(None)]
#[case::phone(Some("iPhone 15"))]
async fn a_screenshot_is_of_the_viewport_the_page_or_an_element(
    #[fixture] browser: Browser,
    #[case] device: Option<&str>,
) -> Result {
    let site = Site::new(&[("/", "<!doctype html><meta name=viewport content='width=device-width'><body style='margin:0;height:2000px;background:red'>
        <div style='position:absolute;top:1500px;left:50px;width:100px;height:80px;background:blue'><p style='margin:0;height:20px'></div>")]).await;
    let context = device.map_or(browser.new_context(), |name| browser.new_context().device(name));
    let page = context.viewport(400, 300).await?.new_page().await?;
    page.goto(site.url("/")).await?;
    assert_eq!(size_and_colours(page.screenshot().await?, [(60, 60)]), ((400, 300), [RED]));
    let whole = page.screenshot().full_page(true).mask(page.locator("p")).await?;
    assert_eq!(
        size_and_colours(whole, [(60, 1499), (60, 1510), (60, 1530)]),
        ((400, 2000), [RED, MASK, BLUE])
    );
    let element = page
        .locator("div")
        .screenshot()
        .mask(page.locator("p"))
        .mask(page.locator("#none"))
        .await?;
    assert_eq!(
        size_and_colours(element, [(0, 0), (99, 21), (99, 79)]),
        ((100, 80), [MASK, BLUE, BLUE])
    );
    Ok(())
}

#[resilient_test]
async fn animations_are_stopped_for_a_screenshot_and_then_resume(page: Page) -> Result {
    show(&page, "<style>@keyframes tint { from { background: red } to { background: blue } } div { height: 50px }</style><body style=margin:0>
        <div style='animation: tint 1s infinite'></div><div style='animation: tint 100s forwards'></div>").await?;
    assert_eq!(size_and_colours(page.screenshot().await?, [(5, 5), (5, 55)]).1, [RED, BLUE]);
    page.wait_for_function("document.getAnimations()[0].currentTime > 0").await?;
    assert_error(
        expect(&page).not().to_have_screenshot("x").await,
        ErrorKind::Usage,
        "cannot be negated",
    );
    Ok(())
}
