//! Tests of `ai.second`, with which an answer counts only if two models give it.

use mendwright::ai::{FailureKind, Provider, ProviderError, Question, Reply};
use serde_json::json;

use super::mock_provider::{ScriptedReply, element, plain_verdict, verdict};
use super::*;

/// Returns a setup whose first model gives the answers `first`, and the provider of its second
/// model, which speaks another API and gives the answers `second`.
fn two_models(first: Vec<Value>, second: Vec<Value>) -> (AiSetup, MockProvider) {
    let provider = MockProvider::start(Gemini);
    second.into_iter().for_each(|answer| provider.queue_answer(answer));
    let setup = AiSetup::new(OpenAi, first)
        .with("ai.second.provider", "gemini")
        .with("ai.second.model", "seer")
        .with("ai.second.base_url", provider.url.clone().leak());
    (setup, provider)
}

fn because(reason: &str, mut answer: Value) -> Value {
    answer["reason"] = reason.into();
    answer
}

#[test]
fn an_element_that_both_models_pick_is_used_and_later_runs_ask_neither() {
    let (setup, second) = two_models(vec![element("Log in")], vec![element("Log in")]);
    for _ in 0..2 {
        setup.assert_passes(async |page| click(page, LOG_IN, "#a", &["Log in"]).await);
        assert_eq!((setup.calls(), second.requests().len()), (1, 1));
    }
    second.assert_requests_were_valid();
}

#[test]
fn a_disagreement_clicks_nothing_and_shows_both_reasons() {
    let first = because("It is the same control.", element("Log in"));
    let (setup, _) = two_models(vec![first], vec![because("It asks for help.", element("Help"))]);
    let report = setup
        .assert_fails("the models disagree", async |page| click(page, LOG_IN, "#a", &[]).await);
    for part in [
        "the first model: element not found (confidence 90%): It is the same control.",
        "the second model: element not found (confidence 90%): It asks for help.",
        r#"the first would use button "Log in""#,
        r#"the second would use button "Help""#,
    ] {
        assert!(report.contains(part), "no {part:?} in:\n{report}");
    }
}

#[test]
fn one_answer_alone_never_counts() {
    let unsure = verdict("element", json!({ "element": "Log in", "confidence": 0.3 }));
    for (reply, words) in [
        (ScriptedReply::Answer(plain_verdict("fail")), "the second would fail the step"),
        (ScriptedReply::Answer(unsure), "the second model: it is less sure"),
        (ScriptedReply::Http(401, &[], String::new()), "`ai.second.api_key_env`"),
    ] {
        let (setup, second) = two_models(vec![element("Log in")], Vec::new());
        second.queue(reply);
        setup.assert_fails(words, async |page| click(page, LOG_IN, "#a", &[]).await);
    }
    let unnamed = AiSetup::new(OpenAi, [element("Log in")]).with("ai.second.provider", "openai");
    unnamed.assert_fails("`ai.second.model` is not set", async |page| {
        click(page, LOG_IN, "#a", &[]).await
    });
}

#[test]
fn a_decision_of_one_model_is_not_replayed_once_a_second_must_agree() {
    let alone = AiSetup::new(OpenAi, [element("Log in"), element("Log in")]);
    alone.assert_passes(async |page| click(page, LOG_IN, "#a", &["Log in"]).await);
    // The second model is on the same server, and gets its next answer, which is `fail`.
    let both = alone.with("ai.second.model", "seer");
    both.assert_fails("the models disagree", async |page| click(page, LOG_IN, "#a", &[]).await);
}

#[test]
fn both_calls_count_against_the_limit_and_neither_is_made_without_room_for_both() {
    let (setup, second) = two_models(vec![element("Log in")], vec![element("Log in")]);
    let setup = setup.with("ai.max_calls_per_test", "1");
    setup.assert_fails("ai.max_calls_per_test", async |page| click(page, LOG_IN, "#a", &[]).await);
    assert_eq!((setup.calls(), second.requests().len()), (0, 0));
}

#[test]
fn a_handler_runs_only_for_a_failure_that_both_models_name() {
    let needs_sign_in = || verdict("fail", json!({ "failure": "sign_in_required" }));
    let (setup, _) = two_models(vec![needs_sign_in()], vec![plain_verdict("fail")]);
    setup.assert_fails("the models disagree", async |page| {
        page.on_failure(FailureKind::SignInRequired, async |page| {
            page.get_by_text("Help").click().await
        });
        click(page, LOG_IN, "#a", &[]).await
    });
}

#[test]
fn points_are_compared_in_the_pixels_of_the_page() {
    let canvas = "<body style='margin: 0'><canvas width=1280 height=700>Map</canvas>";
    let at = |second_x| {
        two_models(vec![point_at(OpenAi, 640, 360)], vec![point_at(Gemini, second_x, 360)]).0
    };
    at(645).assert_passes(async |page| click(page, canvas, "#start", &["Map"]).await);
    at(700)
        .assert_fails("the models disagree", async |page| click(page, canvas, "#start", &[]).await);
}

#[test]
fn a_screen_passes_only_if_it_does_for_both_models() {
    let says =
        |word: &str, reason: &str| json!({ "reason": reason, "verdict": word, "confidence": 0.9 });
    let check = async |page: Page| {
        show(&page, LOG_IN).await?;
        expect(&page).to_look_like("a greeting").await
    };
    let (setup, _) = two_models(vec![says("yes", "It greets.")], vec![says("no", "It is a form.")]);
    let report = setup.assert_fails("the models disagree", check);
    assert!(report.contains(r#""It greets.", the first model says"#), "{report}");
    assert!(report.contains(r#""It is a form.", the second model says"#), "{report}");
    two_models(vec![says("yes", "A")], vec![says("yes", "B")]).0.assert_passes(check);
}

/// A first model that answers only once the second has been asked too.
struct WaitsForSecond(MockProvider);

impl Provider for WaitsForSecond {
    async fn ask(&self, _: &Question) -> Result<Reply, ProviderError> {
        while self.0.requests().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(Reply::new(element(1).to_string()))
    }
}

#[test]
fn the_two_models_are_asked_at_once() {
    let (setup, second) = two_models(Vec::new(), vec![element(1)]);
    setup.assert_passes(async |page| {
        page.set_ai_provider(WaitsForSecond(second));
        click(page, LOG_IN, "#a", &["Log in"]).await
    });
}
