//! `find` and `to_look_like`.

use mendwright::ErrorKind;
use serde_json::json;

use super::mock_provider::{Line, element};
use super::*;
use crate::support::{BRIEF, refusal};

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
    refusal(page.find("the Save button").click().await, ErrorKind::Ambiguous, "2 elements");
    for words in ["the Remove button for oats", "the red Submit button", "the Submit heading"] {
        refusal(
            page.find(words).click().timeout(BRIEF).await,
            ErrorKind::NotFound,
            "no `ai.provider` is set",
        );
    }
    refusal(
        expect(page.find("the error message")).to_be_hidden().await,
        ErrorKind::Usage,
        "cannot count",
    );
    page.locator("#sl").evaluate::<()>("el => el.remove()").await?;
    expect(page.find("submit link")).to_be_hidden().await
}

fn looks(verdict: &str) -> Value {
    json!({ "reason": "The cart has tea in it.", "verdict": verdict, "confidence": 0.9 })
}

async fn is_empty_cart(page: Page, html: &str) -> Result {
    show(&page, html).await?;
    expect(&page).to_look_like("an empty cart").await
}

#[rstest]
fn find_asks_once_and_that_is_no_heal(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let rig = Rig::new(wire, [element("Log in")]).with("heal", "strict").with("timeout", "1h");
    for _ in 0..2 {
        rig.pass(async |page| {
            show(&page, LOG_IN).await?;
            let door = page.find("the button for returning customers");
            door.click().await?;
            expect(&door).to_have_text("Log in").await?;
            assert_eq!(page.evaluate::<Vec<String>>("clicked").await?, ["Log in"]);
            refusal(
                expect(&door).to_be_hidden().timeout(BRIEF).ai(false).await,
                ErrorKind::Assertion,
                "visible",
            );
            Ok(())
        });
    }
    assert_eq!(rig.calls(), 1);
}

#[rstest]
fn find_is_guarded_and_is_asked_again_when_the_rows_change(
    #[values(OpenAi, Anthropic, Gemini)] wire: Wire,
) {
    let rig = Rig::new(
        wire,
        [element("Jam Remove"), element("Green tea Remove"), element("Oats Remove")],
    );
    let press = async |page: Page, html: &str, words: &str| {
        show(&page, html).await?;
        page.find(words).click().await
    };
    rig.fail("nothing says that it is the one meant", async |page| {
        press(page, FORMS, "the Remove button for oats").await
    });
    rig.pass(async |page| press(page, FORMS, "the first Remove button").await);
    let longer = FORMS.replace("<table>", "<table><tr><td>Oats<td><button>Remove</button>");
    rig.pass(async |page| press(page, &longer, "the first Remove button").await);
    assert_eq!(rig.calls(), 3);
}

#[rstest]
fn find_is_not_replayed_onto_another_message(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let rig = Rig::new(wire, [element("Profile saved")]);
    let test = async |page: Page, words: &str| {
        show(&page, &format!("<h1>Profile</h1><p role=status>{words}")).await?;
        expect(page.find("the success message")).to_contain_text("saved").await
    };
    rig.pass(async |page| test(page, "Profile saved").await);
    rig.fail("no element matches", async |page| test(page, "Profile could not be saved").await);
}

#[rstest]
fn find_reaches_into_a_canvas(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    Rig::new(wire, [point_at(wire, 38, 28)]).with("heal", "strict").pass(async |page| {
        show(&page, "<canvas onclick='hit = [event.offsetX, event.offsetY]'></canvas>").await?;
        page.find("the red square").click().await?;
        assert_eq!(page.evaluate::<[u32; 2]>("hit").await?, [30, 20]);
        Ok(())
    });
}

#[rstest]
fn a_look_is_paid_for_once_for_each_screenshot(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let rig = Rig::new(wire, [looks("yes"), looks("no")]);
    rig.pass(async |page| is_empty_cart(page, "<h1>Nothing here").await);
    assert!(rig.server.asked()[0].text.contains("\"an empty cart\""));
    rig.history.pass(async |page| is_empty_cart(page, "<h1>Nothing here").await);
    rig.history.fail("it needs a vision model, and no `ai.provider` is set", async |page| {
        is_empty_cart(page, "<h1>Nothing here.").await
    });
    rig.fail("actual       \"The cart has tea in it.\"", async |page| {
        is_empty_cart(page, "<h1>Tea").await
    });
    assert_eq!(rig.calls(), 2);
}

#[rstest]
fn a_look_waits_out_a_passing_state(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let rig = Rig::new(wire, [looks("not_yet"), looks("yes")]).with("timeout", "1h");
    rig.pass(async |page| {
        show(&page, "<h1>Loading").await?;
        let load = async {
            while rig.calls() == 0 {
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
    assert_eq!(rig.calls(), 2);
}

#[rstest]
fn only_a_sure_answer_passes_a_look(#[values(OpenAi, Anthropic, Gemini)] wire: Wire) {
    let rig = Rig::new(
        wire,
        [
            json!({ "reason": "Hm.", "verdict": "yes", "confidence": 0.4 }),
            looks("not_yet"),
            looks("no"),
        ],
    );
    let is_not_empty = async |page: Page| {
        show(&page, "<h1>Tea").await?;
        expect(&page).not().to_look_like("an empty cart").await
    };
    rig.fail("confidence 40%", async |page| is_empty_cart(page, "<h1>Tea").await);
    rig.fail("not as expected", is_not_empty);
    rig.pass(is_not_empty);
    rig.server.will(Line::Http(401, &[], String::new()));
    rig.fail("the model gave no answer", async |page| is_empty_cart(page, "<h1>Tea").await);
    rig.fail("`.ai(false)`", async |page| expect(&page).to_look_like("a page").ai(false).await);
    rig.fail("proves nothing", async |page| expect(&page).to_look_like("an empty cart").await);
}
