//! Tests of each verdict that a model can give for a step that is about to fail: use another
//! element, click a point, make some moves first, retry, or fail. A decision that worked is stored,
//! and later runs replay it without asking the model.

use mendwright::ai::{FailureKind, Provider, ProviderError, Question, Reply};
use serde_json::json;

use super::mock_provider::{element, plain_verdict, plan_of, verdict};
use super::*;

const MENU: &str = "<h1>Files</h1><button aria-haspopup=menu onclick='items.hidden = false'>Actions</button>\
    <div id=items hidden><button id=a>Export</button></div>";
const COOKIES: &str = "<button id=a>Buy</button><div class=consent style='position: fixed; inset: 0'>We use cookies.\
    <button onclick='this.parentNode.remove()'>Accept all</button></div>";
const CANVAS: &str = "<body style='margin: 50px'><canvas width=400 height=300 \
    onclick='this.textContent = clicked[0] = `${event.offsetX},${event.offsetY}`'></canvas>";

#[rstest]
fn choosing_another_element_is_a_heal_and_needs_only_one_model_call(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [element("Log in")]);
    setup.assert_passes(async |page| click(page, SIGN_IN, "#a", &["Sign in"]).await);
    assert_eq!(setup.calls(), 0);
    setup.assert_passes(async |page| click(page, LOG_IN, "#a", &["Log in"]).await);
    assert_eq!(setup.runs.fixes(), [r#"get_by_role(Role::Button).name("Log in").exact()"#]);
    let cost = setup.runs.last_run().model_calls[0];
    assert_eq!((cost.input_tokens, cost.output_tokens), (700, 30));
    let prompt = &setup.provider.requests()[0].text;
    for words in [
        "click on locator(\"#a\")",
        "no element matches",
        "- goto",
        "it was: a button \"Sign in\"",
        "1. button \"Log in\"",
    ] {
        assert!(prompt.contains(words), "no {words} in {prompt}");
    }

    // The stored decision is replayed with no provider, and without waiting for the step's timeout.
    let memory = setup.runs.memory();
    let settings = [("timeout", "1h"), ("test_timeout", "30s")];
    setup
        .runs
        .run_with(&settings, async |page| click(page, LOG_IN, "#a", &["Log in"]).await)
        .unwrap();
    assert_eq!(setup.runs.memory(), memory);
    let setup = setup.with("heal", "strict");
    setup.assert_fails("a model said in an earlier run: I looked.", async |page| {
        click(page, LOG_IN, "#a", &["Log in"]).await
    });
    assert_eq!(setup.calls(), 1);

    // The stored decision is checked against the page, so it is not replayed on another button.
    setup.assert_fails("no element matches", async |page| {
        click(page, &LOG_IN.replace("Log in", "Log out"), "#a", &[]).await
    });
    assert_eq!(setup.calls(), 2);
}

#[test]
fn another_element_needs_no_memory_and_may_be_in_a_frame() {
    let api = OpenAi;
    AiSetup::new(api, [element("Postcode")]).assert_passes(async |page| {
        show(&page, "<iframe srcdoc='<label>Town <input></label><label>Postcode <input id=p></label>'></iframe>").await?;
        page.frame_locator("iframe").get_by_label("Zip").fill("N1").await?;
        expect(page.frame_locator("iframe").locator("#p")).to_have_value("N1").await
    });
}

#[test]
fn a_rewording_is_followed_and_so_is_the_check_after_it() {
    let api = Anthropic;
    for (old, new) in [
        ("Previous", "Back"),
        ("Submit order", "Buy now"),
        ("Forgot password?", "Reset password"),
        ("Empty cart", "Clear cart"),
    ] {
        let setup = AiSetup::new(api, [element(new)]);
        setup.assert_passes(async |page| {
            click(page, &SIGN_IN.replace("Sign in", old), "#a", &[old]).await
        });
        setup.assert_passes(async |page| {
            click(page.clone(), &LOG_IN.replace("Log in", new), "#a", &[new]).await?;
            expect(page.locator("#a")).to_be_visible().await
        });
        assert_eq!(setup.calls(), 1);
    }
}

#[rstest]
fn a_point_in_a_canvas_is_clicked_and_replayed_for_the_same_picture(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [point_at(api, 82, 252)]);
    for _ in 0..2 {
        setup.assert_passes(async |page| click(page, CANVAS, "#start", &["32,202"]).await);
        assert_eq!(setup.runs.fixes(), [r#"pointed at 32,202 within locator("canvas")"#]);
    }
    assert_eq!(setup.calls(), 1);
    let repainted = CANVAS.replace("<canvas", "<canvas style='background: red'");
    setup.assert_fails("I looked", async |page| click(page, &repainted, "#start", &[]).await);
}

#[rstest]
fn a_plan_is_followed_reported_and_replayed(#[values(OpenAi, Anthropic, Gemini)] api: ProviderApi) {
    let escapable = "<button id=a>Go</button><dialog>News</dialog><script>document.querySelector('dialog').showModal()</script>";
    let lazy = "<body style='height: 1300px' onscroll=\"document.body.innerHTML = '<button id=a>Go</button>'\"><p>Feed";
    let hovered =
        "<style>p:not(:hover) button { display: none }</style><p>Account <button id=a>Go</button>";
    for (html, one_move, clicks, fix) in [
        (
            MENU,
            ("open", "Actions"),
            &["Actions", "Export"][..],
            r#"clicked get_by_role(Role::Button).name("Actions").exact() first"#,
        ),
        (
            COOKIES,
            ("close", "Accept all"),
            &["Accept all", "Buy"],
            r#"clicked get_by_role(Role::Button).name("Accept all").exact() first"#,
        ),
        (escapable, ("press_escape", ""), &["Go"], "pressed Escape first"),
        (lazy, ("scroll_down", ""), &["Go"], "scrolled down first"),
        (hovered, ("hover", "Account"), &["Go"], r#"hovered get_by_role(Role::Paragraph) first"#),
    ] {
        let setup = AiSetup::new(api, [plan_of(&[one_move])]);
        for _ in 0..2 {
            setup.assert_passes(async |page| click(page, html, "#a", clicks).await);
            assert_eq!((setup.runs.fixes(), setup.calls()), (vec![fix.to_owned()], 1));
        }
        setup
            .with("heal", "strict")
            .assert_fails(fix, async |page| click(page, html, "#a", clicks).await);
    }
}

#[test]
fn retry_waits_a_little_more_and_only_so_often() {
    let api = Gemini;
    let setup = AiSetup::new(api, [plain_verdict("retry")]);
    setup.assert_passes(async |page| {
        show(&page, "<p>Loading").await?;
        let arrive = async {
            while setup.calls() == 0 {
                tokio::task::yield_now().await;
            }
            page.evaluate::<()>("document.body.innerHTML = '<button id=a>Go</button>'").await
        };
        let (clicked, arrived) =
            futures_util::future::join(page.locator("#a").click().into_future(), arrive).await;
        clicked.and(arrived)
    });
    assert_eq!(setup.runs.fixes(), ["waited past its timeout"]);

    let setup =
        AiSetup::new(api, [plain_verdict("retry"), plain_verdict("retry"), plain_verdict("retry")]);
    setup.assert_fails("the `ai.retry_limit` is reached", async |page| {
        click(page, "<p>Loading", "#a", &[]).await
    });
    assert_eq!(setup.calls(), 2);
    assert!(!setup.provider.requests()[1].instructions.contains("`retry`"));
}

#[test]
fn fail_adds_its_reason_to_the_original_error() {
    let api = OpenAi;
    let setup = AiSetup::new(
        api,
        [verdict(
            "fail",
            json!({ "failure": "unexpected_page", "reason": "This is the help page." }),
        )],
    );
    let report = setup.assert_fails("click failed after 400ms: no element matches", async |page| {
        click(page, "<h1>Help", "#a", &[]).await
    });
    assert!(
        report.contains("model        unexpected page (confidence 90%): This is the help page."),
        "{report}"
    );
    assert_eq!(setup.calls(), 1);
}

#[test]
fn a_handler_runs_for_its_kind_of_failure_and_is_announced() {
    let api = Anthropic;
    let test = async |page: Page| {
        page.on_failure(FailureKind::NetworkError, async |_| panic!("the wrong handler"));
        page.on_failure(FailureKind::SignInRequired, async |page| {
            page.get_by_text("Enter").click().await
        });
        let html = "<button onclick=\"document.body.innerHTML = '<button id=a>Go</button>'\">Enter</button>";
        click(page, html, "#a", &["Enter", "Go"]).await
    };
    let setup = AiSetup::new(api, [verdict("fail", json!({ "failure": "sign_in_required" }))]);
    setup.assert_passes(test);
    let setup = setup.with("heal", "strict");
    setup.assert_fails("+ ran the handler for \"sign-in required\" first", test);
    assert_eq!(setup.calls(), 1);
}

#[test]
fn a_handler_that_fails_in_the_same_way_does_not_run_again() {
    let api = Gemini;
    let lost = || verdict("fail", json!({ "failure": "sign_in_required" }));
    let setup = AiSetup::new(api, [lost(), lost(), lost()]);
    setup.assert_fails("its handler failed: click failed", async |page| {
        page.on_failure(FailureKind::SignInRequired, async |page| page.locator("#b").click().await);
        click(page, "<p>Sign in", "#a", &[]).await
    });
    assert_eq!(setup.calls(), 2);
}

#[test]
fn validation_asks_before_each_action_and_adapts() {
    let api = OpenAi;
    let validating = |answer| {
        AiSetup::new(api, [answer]).with("ai.validate_steps", "true").with("timeout", "1h")
    };
    let setup = validating(plain_verdict("proceed"));
    for _ in 0..2 {
        setup.assert_passes(async |page| click(page, SIGN_IN, "#a", &["Sign in"]).await);
        assert_eq!((setup.calls(), setup.runs.fixes().len()), (1, 0));
    }
    validating(plan_of(&[("open", "Actions")]))
        .assert_passes(async |page| click(page, MENU, "#a", &["Actions", "Export"]).await);
    validating(plain_verdict("fail"))
        .assert_fails("cannot be done", async |page| click(page, SIGN_IN, "#a", &[]).await);
    // Validation does not replace an element that the locator matches. If the locator matches
    // nothing, the step waits for its timeout before the model is asked.
    validating(element("Help"))
        .assert_passes(async |page| click(page, SIGN_IN, "#a", &["Sign in"]).await);
    let setup = validating(element("Log in")).with("timeout", "400ms");
    setup.assert_passes(async |page| click(page, LOG_IN, "#signin-btn", &["Log in"]).await);
    assert_eq!(setup.calls(), 1);
}

#[test]
fn each_ai_setting_and_call_limit_is_obeyed() {
    let api = Anthropic;
    let renamed = async |page| click(page, LOG_IN, "#signin-btn", &[]).await;
    for (key, value, words, calls) in [
        ("ai.enabled", "false", "no element matches", 0),
        ("heal", "off", "healing is off", 0),
        ("ai.vision_matching", "false", "`ai.vision_matching` is off", 1),
        ("ai.min_confidence", "0.95", "less sure than", 1),
        ("ai.max_calls_per_test", "0", "`ai.max_calls_per_test` of 0", 0),
        ("ai.max_calls_per_run", "0", "`ai.max_calls_per_run` of 0", 0),
    ] {
        let setup = AiSetup::new(api, [element("Log in")]).with(key, value);
        setup.assert_fails(words, renamed);
        assert_eq!(setup.calls(), calls, "{key}");
    }
    let setup =
        AiSetup::new(api, [plan_of(&[("open", "Actions")])]).with("ai.alternative_plans", "false");
    setup.assert_fails("`ai.alternative_plans` is off", async |page| {
        click(page, MENU, "#a", &[]).await
    });
    setup.assert_fails("no element matches", async |page| {
        page.locator("#a").click().ai(false).await
    });
    assert_eq!(setup.calls(), 1);
}

#[test]
fn without_a_provider_no_request_is_made() {
    let provider = MockProvider::start(ProviderApi::OpenAi);
    let settings = [
        ("ai.base_url", provider.url.as_str()),
        ("ai.model", "seer"),
        ("ai.validate_steps", "true"),
        ("timeout", "300ms"),
    ];
    let report = TestRuns::new()
        .run_with(&settings, async |page| click(page, LOG_IN, "#signin-btn", &[]).await)
        .unwrap_err();
    assert!(!report.contains("model") && provider.requests().is_empty(), "{report}");
}

#[test]
fn a_failed_test_keeps_no_decision_and_a_rejected_one_is_not_made_again() {
    let open = || plan_of(&[("open", "Actions")]);
    let setup = AiSetup::new(ProviderApi::OpenAi, [open(), plain_verdict("fail"), open(), open()]);
    setup.assert_fails("not as expected", async |page| {
        click(page.clone(), MENU, "#a", &["Actions", "Export"]).await?;
        expect(page.locator("h1")).to_have_text("Exported").await
    });
    assert_eq!(setup.runs.memory(), "");
    setup.assert_passes(async |page| click(page, MENU, "#a", &["Actions", "Export"]).await);
    setup.runs.reject_fixes();
    setup.assert_fails("was rejected in a review", async |page| click(page, MENU, "#a", &[]).await);
}

/// A provider that takes as long to answer as the whole test below is allowed to take.
struct SlowProvider;

impl Provider for SlowProvider {
    async fn ask(&self, question: &Question) -> Result<Reply, ProviderError> {
        assert!(
            question.screenshot.starts_with(b"\x89PNG") && question.schema.contains("\"verdict\"")
        );
        tokio::time::sleep(Duration::from_secs(6)).await;
        Ok(Reply::new(element(1).to_string()).tokens(5, 6))
    }
}

#[test]
fn a_custom_provider_is_asked_and_its_time_does_not_count_against_the_test() {
    let test = async |page: Page, clicks: &[&str]| {
        page.set_ai_provider(SlowProvider);
        click(page, "<button>Log in</button>", "#signin-btn", clicks).await
    };
    let settings =
        [("timeout", "300ms"), ("test_timeout", "6s"), ("ai.max_calls_per_run", "100000")];
    TestRuns::new().run_with(&settings, async |page| test(page, &["Log in"]).await).unwrap();
    TestRuns::new()
        .run_with(&[settings[0], ("ai.enabled", "false")], async |page| test(page, &[]).await)
        .unwrap_err();
}
