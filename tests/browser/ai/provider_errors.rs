//! A provider that is down, slow, refusing or talking nonsense.

use serde_json::json;

use super::mock_provider::{Ending, Line, element, just, verdict};
use super::*;

const AT_ONCE: &[(&str, &str)] = &[("retry-after", "0")];

fn error(code: u16) -> String {
    json!({ "error": { "code": code, "message": "Not today" } }).to_string()
}

/// The step must keep its own error, with `note` beside it.
#[track_caller]
fn leaves_a_note(rig: &Rig, note: &str) {
    let report = rig.fail(note, async |page| click(page, LOG_IN, "#signin-btn", &[]).await);
    assert!(report.starts_with("click failed after 400ms: no element matches"), "{report}");
}

#[rstest]
fn an_error_that_may_pass_is_tried_twice_more(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    for (status, code) in [(429, 429), (500, 500), (200, 502)] {
        let rig = Rig::new(wire, []);
        (0..3).for_each(|_| rig.server.will(Line::Http(status, AT_ONCE, error(code))));
        leaves_a_note(&rig, &format!("it answered with an error ({code}): Not today"));
        assert_eq!(rig.calls(), 3);

        rig.server.will(Line::Http(status, &[], error(code)));
        rig.server.will_say(element("Log in"));
        rig.pass(async |page| click(page, LOG_IN, "#signin-btn", &["Log in"]).await);
    }
}

#[test]
fn a_refused_name_of_the_output_limit_is_replaced_for_the_rest_of_the_test() {
    let rig = Rig::new(OpenAi, [just("yes"), element("Log in")]);
    rig.server.refuse_max_tokens();
    rig.pass(async |page| {
        show(&page, LOG_IN).await?;
        expect(&page).to_look_like("a greeting").await?;
        page.locator("#signin-btn").click().await
    });
    assert_eq!((rig.server.refusals(), rig.calls()), (1, 2));
}

#[rstest]
fn any_other_fault_costs_one_request(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let good = || element(1).to_string();
    let whole = |answer: Value| Line::Stop(answer.to_string(), Ending::Whole);
    let faults = [
        (Line::Http(429, &[("retry-after", "3600")], error(429)), "(429): Not today"),
        (Line::Http(401, &[], error(401)), "(401): Not today"),
        (Line::Http(200, &[], error(402)), "(402): Not today"),
        (Line::Http(307, &[("location", "/elsewhere")], String::new()), "error (307)"),
        (Line::Http(200, &[], "<html>".to_owned()), "its reply is not JSON"),
        (Line::Http(200, &[], "{}".to_owned()), "it stopped without an answer"),
        (Line::Http(200, &[], " ".repeat(5 << 20)), "its reply is over 4 MB"),
        (Line::Stop(good(), Ending::Cut), "cut short"),
        (Line::Stop(good(), Ending::Refused), "it refused to answer"),
        (Line::Stop(good(), Ending::Unknown), "it stopped without an answer"),
        (Line::Stop("Click it!".to_owned(), Ending::Whole), "not the JSON that was asked for"),
        (whole(element(1_000_000_000)), "there is no element 1000000000"),
        (whole(element(0)), "there is no element 0"),
        (whole(element(-1)), "not the JSON that was asked for"),
        (whole(just("element")), "named none"),
        (whole(just("way")), "its plan has 0 moves"),
        (whole(just("skip")), "\"skip\" is no verdict"),
        (whole(just("proceed")), "cannot be skipped"),
        (whole(verdict("element", json!({ "element": 1, "confidence": 90 }))), "less sure than"),
        (
            whole(verdict("way", json!({ "moves": [{ "move": "goto", "element": null }] }))),
            "unknown variant `goto`",
        ),
    ];
    let rig = Rig::new(wire, []);
    for (number, (line, note)) in faults.into_iter().enumerate() {
        rig.server.will(line);
        leaves_a_note(&rig, note);
        assert_eq!(rig.calls(), number + 1, "{note}");
    }
}

#[rstest]
fn a_provider_that_is_silent_or_down_is_given_up_on(
    #[values(OpenAi, Anthropic, Gemini)] wire: Wire,
) {
    let rig = Rig::new(wire, []).with("ai.timeout", "1s");
    rig.server.will(Line::Silence);
    leaves_a_note(&rig, "did not answer within the `ai.timeout` of 1s");

    // A server of ours that hangs up on everyone.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://ada:hunter2@{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let rig = Rig::new(wire, []).with("ai.base_url", url.leak());
    let report = rig.fail("it could not be reached", async |page| {
        click(page, LOG_IN, "#signin-btn", &[]).await
    });
    assert!(!report.contains("hunter2"), "{report}");
}
