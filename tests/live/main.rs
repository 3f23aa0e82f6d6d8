//! A real model, which `scripts/test-model` sets up. It is too small to judge well, so these tests
//! show that the plumbing works, and nothing about accuracy.

#[allow(dead_code, reason = "shared with the browser tests")]
#[path = "../browser/support/test_runs.rs"]
mod test_runs;

use mendwright::prelude::*;
use serde_json::json;
use test_runs::TestRuns;

/// An error's lines about the model.
fn notes(report: &str) -> &str {
    let from = report
        .split_once("\n  model ")
        .unwrap_or_else(|| panic!("no model was asked:\n{report}"))
        .1;
    from.split("\n  screenshot").next().unwrap_or_default()
}

async fn click_what_is_gone(page: Page) -> Result {
    page.set_content("<h1>Account</h1><button onclick='this.remove()'>Delete draft</button>")
        .await?;
    let outcome = page.locator("#delete-account").click().timeout(Duration::from_millis(300)).await;
    assert_eq!(page.locator("button").count().await?, 1, "the wrong button was clicked");
    outcome
}

#[test]
fn the_image_arrives() {
    // So small a model rambles, so its reason is held to one of a few words. Only the picture says which.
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
    let history = TestRuns::new();
    let report = history.run_with(&[("viewport", "512x512")], click_what_is_gone).unwrap_err();
    println!("{report}");
    assert!(report.contains("no element matches") && notes(&report).contains("(confidence "));
}

#[test]
fn a_reply_that_is_cut_short_is_reported() {
    let settings = [("viewport", "512x512"), ("ai.max_output_tokens", "3")];
    let report = TestRuns::new().run_with(&settings, click_what_is_gone).unwrap_err();
    assert!(notes(&report).contains("cut short"), "{report}");
}
