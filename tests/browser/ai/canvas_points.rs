//! A point in a canvas, in the coordinates of each kind of model.

use std::io::Cursor;

use serde_json::json;

use super::mock_provider::verdict;
use super::*;

/// A canvas over the whole viewport, with a red square whose middle is at 1440,810.
const CANVAS: &str = "<body style='margin: 0'><canvas width=1920 height=1080 style='display: block' \
    onclick='clicked[0] = `${event.offsetX},${event.offsetY}`'></canvas>\
    <button style='position: absolute; inset: 108px 192px; width: 96px; height: 54px'>Help</button>\
    <script>pen = document.querySelector('canvas').getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(1434, 804, 12, 12)</script>";

fn point(x: i32, y: i32) -> Value {
    verdict("point", json!({ "x": x, "y": y }))
}

fn in_large_viewport(wire: Wire, answers: impl IntoIterator<Item = Value>) -> Rig {
    Rig::new(wire, answers).with("viewport", "1920x1080")
}

#[rstest]
#[case(Gemini, "seer")]
#[case(OpenAi, "google/gemini-3-flash")]
#[case(OpenAi, "qwen3-vl:8b")]
fn some_models_count_from_0_to_1000(#[case] wire: Wire, #[case] model: &'static str) {
    let rig = in_large_viewport(wire, [point(750, 750)]).with("ai.model", model);
    rig.server.serve_model(model, model);
    rig.pass(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    let asked = &rig.server.asked()[0];
    assert!(asked.instructions.contains("from 0 to 1000"), "{}", asked.instructions);
    assert!(asked.text.contains("at 100,100 size 50x50"), "{}", asked.text);
}

#[test]
fn other_models_count_the_pixels_of_a_picture_that_no_provider_shrinks() {
    let rig = in_large_viewport(Anthropic, [point(960, 540)]);
    rig.pass(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    let asked = &rig.server.asked()[0];
    for words in ["Screenshot: 1280x720 pixels", "at 128,72 size 64x36"] {
        assert!(asked.text.contains(words), "no {words:?} in {}", asked.text);
    }
    let mut reader = png::Decoder::new(Cursor::new(&asked.png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 1280);
    assert_eq!(pixels[(540 * 1280 + 960) * 3..][..3], [255, 0, 0]);
}

#[test]
fn a_point_is_asked_for_again_if_a_gateway_names_another_kind_of_model() {
    let rig = in_large_viewport(OpenAi, [point(500, 500), point(750, 750)]);
    rig.server.serve_model("seer", "gemini-3-flash");
    rig.pass(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    assert_eq!(rig.calls(), 2);
}

#[test]
fn a_point_outside_the_screenshot_is_not_clicked() {
    in_large_viewport(Gemini, [point(1440, 810)])
        .fail("is outside the screenshot", async |page| click(page, CANVAS, "#start", &[]).await);
}
