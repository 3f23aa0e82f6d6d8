//! Tests against a real vision model, which `scripts/test-model` sets up. The model is too small to
//! judge pages well, so these tests show only that requests and replies work, and nothing about
//! accuracy.

#[allow(dead_code, reason = "shared with the browser tests")]
#[path = "../browser/support/test_runs.rs"]
mod test_runs;

use mendwright::prelude::*;
use serde_json::json;
use test_runs::TestRuns;

/// Returns the part of a failure report that is about the model's answer.
fn model_lines(report: &str) -> &str {
    let from = report
        .split_once("\n  model ")
        .unwrap_or_else(|| panic!("no model was asked:\n{report}"))
        .1;
    from.split("\n  screenshot").next().unwrap_or_default()
}

async fn click_missing_button(page: Page) -> Result {
    page.set_content("<h1>Account</h1><button onclick='this.remove()'>Delete draft</button>")
        .await?;
    let outcome = page.locator("#delete-account").click().timeout(Duration::from_millis(300)).await;
    assert_eq!(page.locator("button").count().await?, 1, "the wrong button was clicked");
    outcome
}

#[test]
fn the_model_receives_the_screenshot() {
    // Such a small model gives unpredictable free text, so the schema limits its `reason` to one of
    // a few words. Only the screenshot shows which word is right.
    let words = ["BICYCLE", "TEAPOT", "GIRAFFE", "LANTERN", "WINDOW"];
    let schema = json!({
        "type": "object",
        "properties": { "confidence": { "enum": [1] }, "reason": { "enum": words }, "verdict": { "enum": ["no"] } },
        "required": ["confidence", "reason", "verdict"],
    });
    let body =
        json!({ "temperature": 0, "response_format": { "json_schema": { "schema": schema } } })
            .to_string();
    for word in &words[1..4] {
        let settings = [("viewport", "512x512"), ("timeout", "1s"), ("ai.extra_body", &body)];
        let report = TestRuns::new().run_with(&settings, async |page| {
            page.set_content(format!(
                "<h1 style='font: bold 90px sans-serif; margin-top: 200px'>{word}</h1>"
            ))
            .await?;
            expect(&page).to_look_like("a page with one word").await
        });
        let report = report.unwrap_err();
        assert!(
            report.contains(&format!("actual       {word:?}")),
            "the model did not read {word}:\n{report}"
        );
    }
}

#[test]
fn the_reply_parses_and_a_poor_verdict_fails_safely() {
    let runs = TestRuns::new();
    let report = runs.run_with(&[("viewport", "512x512")], click_missing_button).unwrap_err();
    println!("{report}");
    assert!(report.contains("no element matches") && model_lines(&report).contains("(confidence "));
}

#[test]
fn a_reply_that_is_cut_short_is_reported() {
    let settings = [("viewport", "512x512"), ("ai.max_output_tokens", "3")];
    let report = TestRuns::new().run_with(&settings, click_missing_button).unwrap_err();
    assert!(model_lines(&report).contains("cut short"), "{report}");
}
