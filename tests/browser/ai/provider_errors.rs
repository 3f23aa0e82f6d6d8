//! Tests with a model provider that is down, is slow, refuses the request or gives an invalid
//! answer. The step must fail with its own error, and a note about the provider.

use serde_json::json;

use super::mock_provider::{ScriptedReply, StopReason, element, plain_verdict, verdict};
use super::*;

const RETRY_AT_ONCE: &[(&str, &str)] = &[("retry-after", "0")];

fn error_body(code: u16) -> String {
    json!({ "error": { "code": code, "message": "Not today" } }).to_string()
}

/// Runs a click on a missing element, and asserts that the report has the step's own error and
/// `note`.
#[track_caller]
fn assert_fails_with_note(setup: &AiSetup, note: &str) {
    let report =
        setup.assert_fails(note, async |page| click(page, LOG_IN, "#signin-btn", &[]).await);
    assert!(report.starts_with("click failed after 400ms: no element matches"), "{report}");
}

#[rstest]
fn a_transient_error_is_retried_twice(#[values(OpenAi, Anthropic, Gemini)] api: ProviderApi) {
    for (status, code) in [(429, 429), (500, 500), (200, 502)] {
        let setup = AiSetup::new(api, []);
        (0..3).for_each(|_| {
            setup.provider.queue(ScriptedReply::Http(status, RETRY_AT_ONCE, error_body(code)))
        });
        assert_fails_with_note(&setup, &format!("it answered with an error ({code}): Not today"));
        assert_eq!(setup.calls(), 3);

        setup.provider.queue(ScriptedReply::Http(status, &[], error_body(code)));
        setup.provider.queue_answer(element("Log in"));
        setup.assert_passes(async |page| click(page, LOG_IN, "#signin-btn", &["Log in"]).await);
    }
}

#[test]
fn after_max_tokens_is_refused_the_other_field_name_is_used() {
    let setup = AiSetup::new(OpenAi, [plain_verdict("yes"), element("Log in")]);
    setup.provider.refuse_max_tokens();
    setup.assert_passes(async |page| {
        show(&page, LOG_IN).await?;
        expect(&page).to_look_like("a greeting").await?;
        page.locator("#signin-btn").click().await
    });
    assert_eq!((setup.provider.refusals(), setup.calls()), (1, 2));
}

#[rstest]
fn any_other_error_is_not_retried(#[values(OpenAi, Anthropic, Gemini)] api: ProviderApi) {
    let good = || element(1).to_string();
    let whole = |answer: Value| ScriptedReply::Text(answer.to_string(), StopReason::Complete);
    let faults = [
        (ScriptedReply::Http(429, &[("retry-after", "3600")], error_body(429)), "(429): Not today"),
        (ScriptedReply::Http(401, &[], error_body(401)), "(401): Not today"),
        (ScriptedReply::Http(200, &[], error_body(402)), "(402): Not today"),
        (ScriptedReply::Http(307, &[("location", "/elsewhere")], String::new()), "error (307)"),
        (ScriptedReply::Http(200, &[], "<html>".to_owned()), "its reply is not JSON"),
        (ScriptedReply::Http(200, &[], "{}".to_owned()), "it stopped without an answer"),
        (ScriptedReply::Http(200, &[], " ".repeat(5 << 20)), "its reply is over 4 MB"),
        (ScriptedReply::Text(good(), StopReason::CutShort), "cut short"),
        (ScriptedReply::Text(good(), StopReason::Refused), "it refused to answer"),
        (ScriptedReply::Text(good(), StopReason::Unknown), "it stopped without an answer"),
        (
            ScriptedReply::Text("Click it!".to_owned(), StopReason::Complete),
            "not the JSON that was asked for",
        ),
        (whole(element(1_000_000_000)), "there is no element 1000000000"),
        (whole(element(0)), "there is no element 0"),
        (whole(element(-1)), "not the JSON that was asked for"),
        (whole(plain_verdict("element")), "named none"),
        (whole(plain_verdict("way")), "its plan has 0 moves"),
        (whole(plain_verdict("skip")), "\"skip\" is no verdict"),
        (whole(plain_verdict("proceed")), "cannot be skipped"),
        (whole(verdict("element", json!({ "element": 1, "confidence": 90 }))), "less sure than"),
        (
            whole(verdict("way", json!({ "moves": [{ "move": "goto", "element": null }] }))),
            "unknown variant `goto`",
        ),
    ];
    let setup = AiSetup::new(api, []);
    for (number, (reply, note)) in faults.into_iter().enumerate() {
        setup.provider.queue(reply);
        assert_fails_with_note(&setup, note);
        assert_eq!(setup.calls(), number + 1, "{note}");
    }
}

#[rstest]
fn a_provider_that_is_silent_or_down_is_given_up_on(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, []).with("ai.timeout", "1s");
    setup.provider.queue(ScriptedReply::NoResponse);
    assert_fails_with_note(&setup, "did not answer within the `ai.timeout` of 1s");

    // This server closes every connection without a response.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://ada:hunter2@{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let setup = AiSetup::new(api, []).with("ai.base_url", url.leak());
    let report = setup.assert_fails("it could not be reached", async |page| {
        click(page, LOG_IN, "#signin-btn", &[]).await
    });
    assert!(!report.contains("hunter2"), "{report}");
}
