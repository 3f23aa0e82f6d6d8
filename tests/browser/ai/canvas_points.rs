//! Tests that a point which a model chooses in a canvas is clicked in the right place. Some models
//! give coordinates from 0 to 1000, and others in pixels of the screenshot.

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

fn in_large_viewport(api: ProviderApi, answers: impl IntoIterator<Item = Value>) -> AiSetup {
    AiSetup::new(api, answers).with("viewport", "1920x1080")
}

#[rstest]
#[case(Gemini, "seer")]
#[case(OpenAi, "google/gemini-3-flash")]
#[case(OpenAi, "qwen3-vl:8b")]
fn some_models_count_from_0_to_1000(#[case] api: ProviderApi, #[case] model: &'static str) {
    let setup = in_large_viewport(api, [point(750, 750)]).with("ai.model", model);
    setup.provider.serve_model(model, model);
    setup.assert_passes(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    let request = &setup.provider.requests()[0];
    assert!(request.instructions.contains("from 0 to 1000"), "{}", request.instructions);
    assert!(request.text.contains("at 100,100 size 50x50"), "{}", request.text);
}

#[test]
fn other_models_count_pixels_of_a_screenshot_that_is_scaled_down_first() {
    let setup = in_large_viewport(Anthropic, [point(960, 540)]);
    setup.assert_passes(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    let request = &setup.provider.requests()[0];
    for words in ["Screenshot: 1280x720 pixels", "at 128,72 size 64x36"] {
        assert!(request.text.contains(words), "no {words:?} in {}", request.text);
    }
    let mut reader = png::Decoder::new(Cursor::new(&request.png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 1280);
    assert_eq!(pixels[(540 * 1280 + 960) * 3..][..3], [255, 0, 0]);
}

#[test]
fn a_point_is_asked_for_again_if_a_gateway_names_another_kind_of_model() {
    let setup = in_large_viewport(OpenAi, [point(500, 500), point(750, 750)]);
    setup.provider.serve_model("seer", "gemini-3-flash");
    setup.assert_passes(async |page| click(page, CANVAS, "#start", &["1440,810"]).await);
    assert_eq!(setup.calls(), 2);
}

#[test]
fn a_point_outside_the_screenshot_is_not_clicked() {
    in_large_viewport(Gemini, [point(1440, 810)])
        .assert_fails("is outside the screenshot", async |page| {
            click(page, CANVAS, "#start", &[]).await
        });
}
