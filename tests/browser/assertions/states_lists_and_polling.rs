//! Tests of the assertions about attributes, states, lists, console errors and ARIA snapshots, and
//! of `expect_poll` and soft assertions. Each assertion is shown to be able to fail too.

use std::sync::atomic::{AtomicU32, Ordering};

use mendwright::ErrorKind::{Assertion, NotFound, Timeout, Usage};
use mendwright::prelude::*;
use mendwright::{Expect, Regex, Step};

use crate::support::site::Site;
use crate::support::test_runs::TestRuns;
use crate::support::{BRIEF, assert_error, show};

type MakeAssertion = fn(Expect<Locator>) -> Step;

#[resilient_test]
async fn each_assertion_holds_for_one_element_and_fails_for_another(page: Page) -> Result {
    show(
        &page,
        "<button id=a class='big  red' data-n=1 style=color:red autofocus>Save</button>
        <input id=b class=bigger data-n=12 disabled aria-label='Save all' value=x lang=''>
        <input id=c style='margin-top:2000px;display:block'><input id=d readonly value=y>",
    )
    .await?;
    // Each case has a selector for which the assertion holds, a selector for which it fails, the
    // assertion, and the actual value that the failure must show.
    let cases: &[(&str, &str, MakeAssertion, &str)] = &[
        ("#a", "#b", |element| element.to_have_attribute("data-n", "1"), "data-n: \"12\""),
        (
            "#b",
            "#c",
            |element| element.to_have_attribute("data-n", Regex::new("2$").unwrap()),
            "no attribute data-n",
        ),
        ("#b", "#a", |element| element.to_have_attribute("lang", ""), "no attribute lang"),
        ("#b", "#a", |element| element.to_have_attribute_named("lang"), "no attribute lang"),
        ("#a", "#b", |element| element.to_have_class("big red"), "class: \"bigger\""),
        ("#a", "#b", |element| element.to_contain_class("big"), "class: \"bigger\""),
        ("#a", "#b", |element| element.to_have_id("a"), "id: \"b\""),
        ("#a", "#c", |element| element.to_have_css("color", "rgb(255, 0, 0)"), "rgb(0, 0, 0)"),
        ("#a", "#b", |element| element.to_have_role(Role::Button), "the role textbox"),
        ("#a", "#b", |element| element.to_have_accessible_name("Save"), "\"Save all\""),
        ("#a", "#b", |element| element.to_be_enabled(), "disabled"),
        ("#b", "#a", |element| element.to_be_disabled(), "enabled"),
        ("#c", "#d", |element| element.to_be_editable(), "not editable"),
        ("#a", "#c", |element| element.to_be_focused(), "not focused"),
        ("#c", "#d", |element| element.to_be_empty(), "not empty"),
        ("#c", "#a", |element| element.to_be_empty(), "not empty"),
        ("#a", "#c", |element| element.to_be_in_viewport(), "0% in the viewport"),
    ];
    for (holds, fails, assertion, actual) in cases {
        assertion(expect(page.locator(holds))).await?;
        assertion(expect(page.locator(fails)).not()).await?;
        let error = assert_error(
            assertion(expect(page.locator(fails))).timeout(Duration::ZERO).await,
            Assertion,
            actual,
        );
        assert!(error.to_string().contains("actual"), "{error}");
        assert_error(
            assertion(expect(page.locator(holds)).not()).timeout(Duration::ZERO).await,
            Assertion,
            "not ",
        );
        // If the element is missing, the negated assertion fails too.
        assert_error(
            assertion(expect(page.locator("nav")).not()).timeout(Duration::ZERO).await,
            NotFound,
            "no element",
        );
    }
    expect(page.locator("#c")).to_be_attached().await?;
    expect(page.locator("nav")).not().to_be_attached().await?;
    assert_error(
        expect(page.locator("#c")).not().to_be_attached().timeout(BRIEF).await,
        Assertion,
        "attached",
    );
    assert_error(
        expect(page.locator("#a")).not().to_have_css("fontSize", "1px").await,
        Usage,
        "no CSS property",
    );
    assert_error(expect(page.locator("#a")).not().to_be_editable().await, Usage, "not a field");
    Ok(())
}

#[resilient_test]
async fn lists_of_texts_keep_their_order_and_length(page: Page) -> Result {
    show(&page, "<li>Green tea<li> Milk <li>Bread").await?;
    let items = || expect(page.locator("li"));
    items().to_have_texts(["Green tea", "Milk", "Bread"]).await?;
    items().to_have_texts([Regex::new("tea")?, Regex::new("^ M")?, Regex::new("d$")?]).await?;
    items().to_contain_texts(["tea", "Bre"]).await?;
    for wrong in [
        items().to_have_texts(["Green tea", "Milk"]),
        items().to_have_texts(["Milk", "Green tea", "Bread"]),
        items().to_have_texts([""; 0]),
        items().to_contain_texts(["Bread", "Milk"]),
        items().to_contain_texts(["Milk", "Milk"]),
    ] {
        assert_error(
            wrong.timeout(Duration::ZERO).await,
            Assertion,
            r#"["Green tea", "Milk", "Bread"]"#,
        );
    }
    assert_error(
        expect(page.locator("dd")).not().to_have_texts(["a"]).timeout(BRIEF).await,
        NotFound,
        "no element",
    );
    assert_error(items().to_contain_texts([""; 0]).await, Usage, "empty");
    Ok(())
}

#[resilient_test]
async fn every_check_of_absence_fails_on_a_blank_page(page: Page) -> Result {
    for assertion in [
        expect(&page).not().to_have_title("Error"),
        expect(&page).to_have_no_console_errors(),
        expect(&page).not().to_match_aria_snapshot("- alert"),
        expect(page.locator("p")).not().to_be_attached(),
        expect(page.locator("p")).to_have_texts([""; 0]),
    ] {
        assert_error(assertion.timeout(BRIEF).await, Assertion, "proves nothing");
    }
    Ok(())
}

#[resilient_test]
async fn console_errors_of_every_kind_are_noticed(page: Page) -> Result {
    Site::show(
        &page,
        "<title> My  shop</title><script>console.warn('fine')</script>
        <button onclick=\"setTimeout(() => { throw Error('late') }, 300)\">Go</button>",
    )
    .await?;
    expect(&page).to_have_title("My shop").await?;
    expect(&page).to_have_no_console_errors().await?;
    page.locator("button").click().await?;
    assert_error(
        expect(&page).to_have_no_console_errors().await,
        Assertion,
        "Uncaught Error: late",
    );
    page.evaluate::<()>("console.error('logged'); fetch('/missing')").await?;
    assert_error(
        expect(&page).to_have_no_console_errors_except(["late", "logged"]).await,
        Assertion,
        "/missing",
    );
    assert_error(
        expect(&page).to_have_no_console_errors_except(["late", "/missing"]).await,
        Assertion,
        "logged",
    );
    expect(&page).to_have_no_console_errors_except(["late", "logged", "/missing"]).await
}

#[resilient_test]
async fn an_aria_template_matches_a_subset_of_the_page(page: Page) -> Result {
    show(&page, "<main><h1>Orders: 2</h1><ul><li>Order 17<li><a href=/new>New</a></ul><input type=checkbox checked aria-label=Paid>
        <table><tr><th>Name<th>Sum<tr><td>Ada<td>4</table></main>").await?;
    for (template, fits) in [
        ("- 'heading \"Orders: 2\" [level=1]'\n- checkbox \"Paid\" [checked]", true),
        (
            "  - list:\n    - listitem: /Order \\d+/\n    - listitem:\n      - link \"New\":\n        - /url: /new",
            true,
        ),
        ("- main:\n  - heading /^Orders/\n  - table", true),
        ("- row \"Ada 4\":\n  - cell \"Ada\"", true),
        ("- heading \"Orders\"", false),
        ("- heading [level=2]", false),
        ("- checkbox [checked=false]", false),
        ("- checkbox\n- heading", false),
        ("- link:\n  - /url: /old", false),
        ("- listitem: Order", false),
        ("- list:\n  - /children: equal\n  - listitem", false),
        ("- row \"Ada 5\"", false),
    ] {
        let outcome = expect(page.locator("main"))
            .to_match_aria_snapshot(template)
            .timeout(Duration::ZERO)
            .await;
        match fits {
            true => outcome?,
            false => drop(assert_error(outcome, Assertion, "- listitem: Order 17")),
        }
    }
    expect(&page).to_match_aria_snapshot("- main").await?;
    for (template, words) in [
        ("", "empty"),
        ("- buton", "no role buton"),
        ("- list [open]", "[open]"),
        ("list", "starts with"),
    ] {
        assert_error(expect(&page).not().to_match_aria_snapshot(template).await, Usage, words);
    }
    Ok(())
}

#[resilient_test]
async fn a_closure_is_polled_until_it_holds(page: Page) -> Result {
    let calls = AtomicU32::new(0);
    let count = async || Ok(calls.fetch_add(1, Ordering::Relaxed) + 1);
    page.expect_poll(count).to_equal(3).await?;
    page.expect_poll(count).to_satisfy(|count| *count > 5).await?;
    assert_eq!(calls.load(Ordering::Relaxed), 6);
    let asserting = async || {
        assert!(calls.fetch_add(1, Ordering::Relaxed) > 6);
        Ok(())
    };
    page.expect_poll(asserting).to_pass().await?;

    page.evaluate::<()>("setTimeout(() => document.title = '7', 200)").await?;
    page.expect_poll(async || Ok(page.title().settle(false).await?.parse::<u8>().map(drop)?))
        .to_pass()
        .await?;
    assert_error(
        page.expect_poll(async || Ok("a")).to_equal("b").timeout(BRIEF).await,
        Assertion,
        "actual       \"a\"",
    );
    assert_error(
        page.expect_poll(async || Err("down".into())).to_pass().timeout(BRIEF).await,
        Assertion,
        "an error: down",
    );
    assert_error(
        page.expect_poll(std::future::pending).to_pass().timeout(BRIEF).await,
        Timeout,
        "did not finish",
    );
    Ok(())
}

#[test]
fn soft_assertions_fail_the_test_at_its_end() {
    let runs = TestRuns::new();
    let report = runs.run_with(&[("timeout", "200ms")], async |page| {
        show(&page, "<p>One</p>").await?;
        expect(page.locator("p")).soft().to_have_text("Two").await?;
        expect(page.locator("p")).soft().to_have_text("One").await?;
        page.expect_poll(async || Ok(1)).soft().to_equal(3).await?;
        expect(&page).soft().to_have_title("Four").await
    });
    let report = report.expect_err("it should fail");
    assert_eq!(report.matches("soft: ").count(), 3, "{report}");
    assert!(report.contains("\"Two\"") && report.contains("\"Four\""), "{report}");
    assert_eq!(runs.memory(), "");
}

#[test]
fn healing_ignores_the_attribute_that_is_asserted() {
    let run = |html: &'static str| {
        async move |page: Page| {
            show(&page, html).await?;
            expect(page.locator("#total")).to_have_attribute("data-testid", "sum").await
        }
    };
    let runs = TestRuns::new();
    runs.assert_passes(run("<p id=total data-testid=sum>4</p><p id=tax>1</p>"));
    runs.assert_fails(
        "no element matches",
        run("<p id=tax>1</p><div><b data-testid=sum>Other</b></div>"),
    );
}

#[resilient_test]
async fn an_assertion_of_a_state_heals_a_renamed_locator(page: Page) -> Result {
    show(&page, "<button id=pay-now disabled>Pay</button><button id=back>Back</button>").await?;
    expect(page.locator("#payNow")).to_be_disabled().timeout(BRIEF).await?;
    assert_error(
        expect(page.locator("#payNow")).to_be_enabled().timeout(BRIEF).await,
        Assertion,
        "disabled",
    );
    assert_error(
        expect(page.locator("#payNow")).to_have_id("pay-now").timeout(BRIEF).await,
        NotFound,
        "there to check",
    );
    Ok(())
}

#[resilient_test]
async fn an_impossible_state_in_an_aria_template_is_a_usage_error(page: Page) -> Result {
    show(&page, "<input type=checkbox checked>").await?;
    for mark in ["checked=yes", "level", "disabled=mixed"] {
        let outline = format!("- checkbox [{mark}]");
        assert_error(expect(&page).not().to_match_aria_snapshot(outline).await, Usage, "is never");
    }
    Ok(())
}

#[resilient_test]
#[rstest::rstest]
#[case::service("navigator.serviceWorker.register('/worker.js')")]
#[case::shared("new SharedWorker('/worker.js')")]
async fn a_worker_of_the_context_has_console_errors_too(page: Page, #[case] start: &str) -> Result {
    let _site = Site::show_with_logging_worker(&page, start).await?;
    assert_error(expect(&page).to_have_no_console_errors().await, Assertion, "No cache");
    Ok(())
}
