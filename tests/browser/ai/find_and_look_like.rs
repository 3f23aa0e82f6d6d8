//! Tests of `page.find`, which locates an element by a description in plain words, and of
//! `to_look_like`, which asks a model whether a screenshot fits a description.

use mendwright::ErrorKind;
use serde_json::json;

use super::mock_provider::{ScriptedReply, element};
use super::*;
use crate::support::{BRIEF, assert_error};

const FORMS: &str = "<h1 id=h>Your details</h1>\
    <form aria-label=Billing><label>Email <input id=be></label><button id=bs>Save</button></form>\
    <section><h2>Shipping</h2><button id=ss>Save</button><button id=sa>Save all</button></section>\
    <a id=sl href=#>Submit</a><input id=sb type=submit><input id=c type=checkbox aria-label='Sign me up for news'>\
    <table><tr><td>Green tea<td><button id=rt>Remove</button><tr><td>Jam<td><button id=rj>Remove</button></table>";

#[resilient_test]
async fn find_needs_no_model_where_the_accessibility_tree_will_do(page: Page) -> Result {
    show(&page, FORMS).await?;
    for (words, id) in [
        ("the Submit button", "sb"),
        ("submit link", "sl"),
        ("the email field", "be"),
        ("Save all", "sa"),
        ("the Save button in the Billing form", "bs"),
        ("the \"Save\" button under Shipping", "ss"),
        ("the Remove button for green tea", "rt"),
        ("the checkbox", "c"),
        ("the Sign me up for news checkbox", "c"),
        ("the Your details heading", "h"),
    ] {
        assert_eq!(page.find(words).evaluate::<String>("el => el.id").await?, id, "{words}");
    }
    assert_error(page.find("the Save button").click().await, ErrorKind::Ambiguous, "2 elements");
    for words in ["the Remove button for oats", "the red Submit button", "the Submit heading"] {
        assert_error(
            page.find(words).click().timeout(BRIEF).await,
            ErrorKind::NotFound,
            "no `ai.provider` is set",
        );
    }
    assert_error(
        expect(page.find("the error message")).to_be_hidden().await,
        ErrorKind::Usage,
        "cannot count",
    );
    page.locator("#sl").evaluate::<()>("el => el.remove()").await?;
    expect(page.find("submit link")).to_be_hidden().await
}

fn look_like_answer(verdict: &str) -> Value {
    json!({ "reason": "The cart has tea in it.", "verdict": verdict, "confidence": 0.9 })
}

async fn expect_empty_cart(page: Page, html: &str) -> Result {
    show(&page, html).await?;
    expect(&page).to_look_like("an empty cart").await
}

#[rstest]
fn find_asks_the_model_once_and_does_not_count_as_a_heal(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [element("Log in")]).with("heal", "strict").with("timeout", "1h");
    for _ in 0..2 {
        setup.assert_passes(async |page| {
            show(&page, LOG_IN).await?;
            let button = page.find("the button for returning customers");
            button.click().await?;
            expect(&button).to_have_text("Log in").await?;
            assert_eq!(page.evaluate::<Vec<String>>("clicked").await?, ["Log in"]);
            assert_error(
                expect(&button).to_be_hidden().timeout(BRIEF).ai(false).await,
                ErrorKind::Assertion,
                "visible",
            );
            Ok(())
        });
    }
    assert_eq!(setup.calls(), 1);
}

#[test]
fn find_does_not_take_what_the_same_words_meant_in_another_test() {
    let setup = AiSetup::new(OpenAi, [element("Save"), element("Send")]);
    let press = async |page: Page, expected: &str| {
        show(&page, "<button>Save</button> <button>Send</button>").await?;
        page.find("the way to go on").click().await?;
        assert_eq!(page.evaluate::<Vec<String>>("clicked").await?, [expected]);
        Ok(())
    };
    // A test is named after its thread.
    std::thread::scope(|scope| {
        let other_test = std::thread::Builder::new().name("saves".to_owned());
        let save = || setup.assert_passes(async |page| press(page, "Save").await);
        other_test.spawn_scoped(scope, save).unwrap();
    });
    setup.assert_passes(async |page| press(page, "Send").await);
    assert_eq!(setup.calls(), 2);
}

#[rstest]
fn find_refuses_a_wrong_row_and_asks_again_when_the_rows_change(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(
        api,
        [element("Jam Remove"), element("Green tea Remove"), element("Oats Remove")],
    );
    let press = async |page: Page, html: &str, words: &str| {
        show(&page, html).await?;
        page.find(words).click().await
    };
    setup.assert_fails("nothing says that it is the one meant", async |page| {
        press(page, FORMS, "the Remove button for oats").await
    });
    setup.assert_passes(async |page| press(page, FORMS, "the first Remove button").await);
    let longer = FORMS.replace("<table>", "<table><tr><td>Oats<td><button>Remove</button>");
    setup.assert_passes(async |page| press(page, &longer, "the first Remove button").await);
    assert_eq!(setup.calls(), 3);
}

#[rstest]
fn find_is_not_replayed_onto_another_message(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [element("Profile saved")]);
    let test = async |page: Page, words: &str| {
        show(&page, &format!("<h1>Profile</h1><p role=status>{words}")).await?;
        expect(page.find("the success message")).to_contain_text("saved").await
    };
    setup.assert_passes(async |page| test(page, "Profile saved").await);
    setup.assert_fails("no element matches", async |page| {
        test(page, "Profile could not be saved").await
    });
}

#[rstest]
fn find_reaches_into_a_canvas(#[values(OpenAi, Anthropic, Gemini)] api: ProviderApi) {
    AiSetup::new(api, [point_at(api, 38, 28)]).with("heal", "strict").assert_passes(async |page| {
        show(&page, "<canvas onclick='hit = [event.offsetX, event.offsetY]'></canvas>").await?;
        page.find("the red square").click().await?;
        assert_eq!(page.evaluate::<[u32; 2]>("hit").await?, [30, 20]);
        Ok(())
    });
}

#[rstest]
fn to_look_like_asks_once_for_each_screenshot(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [look_like_answer("yes"), look_like_answer("no")]);
    setup.assert_passes(async |page| expect_empty_cart(page, "<h1>Nothing here").await);
    assert!(setup.provider.requests()[0].text.contains("\"an empty cart\""));
    setup.runs.assert_passes(async |page| expect_empty_cart(page, "<h1>Nothing here").await);
    setup.runs.assert_fails("it needs a vision model, and no `ai.provider` is set", async |page| {
        expect_empty_cart(page, "<h1>Nothing here.").await
    });
    setup.assert_fails("actual       \"The cart has tea in it.\"", async |page| {
        expect_empty_cart(page, "<h1>Tea").await
    });
    assert_eq!(setup.calls(), 2);
}

#[rstest]
fn to_look_like_waits_for_a_temporary_state_to_end(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(api, [look_like_answer("not_yet"), look_like_answer("yes")])
        .with("timeout", "1h");
    setup.assert_passes(async |page| {
        show(&page, "<h1>Loading").await?;
        let load = async {
            while setup.calls() == 0 {
                tokio::task::yield_now().await;
            }
            page.evaluate::<()>("document.body.innerHTML = 'Nothing here'").await
        };
        let (looked, loaded) = futures_util::future::join(
            expect(&page).to_look_like("an empty cart").into_future(),
            load,
        )
        .await;
        looked.and(loaded)
    });
    assert_eq!(setup.calls(), 2);
}

#[rstest]
fn only_a_confident_answer_passes_to_look_like(
    #[values(OpenAi, Anthropic, Gemini)] api: ProviderApi,
) {
    let setup = AiSetup::new(
        api,
        [
            json!({ "reason": "Hm.", "verdict": "yes", "confidence": 0.4 }),
            look_like_answer("not_yet"),
            look_like_answer("no"),
        ],
    );
    let expect_no_empty_cart = async |page: Page| {
        show(&page, "<h1>Tea").await?;
        expect(&page).not().to_look_like("an empty cart").await
    };
    setup.assert_fails("confidence 40%", async |page| expect_empty_cart(page, "<h1>Tea").await);
    setup.assert_fails("not as expected", expect_no_empty_cart);
    setup.assert_passes(expect_no_empty_cart);
    setup.provider.queue(ScriptedReply::Http(401, &[], String::new()));
    setup.assert_fails("the model gave no answer", async |page| {
        expect_empty_cart(page, "<h1>Tea").await
    });
    setup.assert_fails("`.ai(false)`", async |page| {
        expect(&page).to_look_like("a page").ai(false).await
    });
    setup.assert_fails("proves nothing", async |page| {
        expect(&page).to_look_like("an empty cart").await
    });
}
