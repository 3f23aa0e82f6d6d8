//! Tests of proposals. When an element is a likely replacement for the remembered one but is not
//! certainly the same, the step fails and proposes a locator for a person to review. Only with
//! `heal = "try"` does a test go on with the proposed element, and that test still fails.

use mendwright::prelude::*;

use super::helpers::{after_passing_run, click, click_marked, show};
use crate::support::test_runs::TestRuns;

const SIGN_IN: &str = "<h1>Welcome</h1><button id=a>Sign in</button> <button>Help</button>";
const LOG_IN: &str = "<h1>Welcome</h1><button id=z right>Log in</button> <button>Help</button>";
const PROPOSAL: &str = r#"get_by_role(Role::Button).name("Log in").exact()"#;

#[test]
fn a_rewording_fails_without_acting_and_is_left_for_review() {
    let runs = after_passing_run(SIGN_IN, "#a");
    let report = runs.assert_fails(r#"it is named "Log in", not "Sign in""#, async |page| {
        let outcome = click(page.clone(), LOG_IN, "#a").await;
        assert!(page.evaluate::<bool>("window.hit === undefined").await?);
        outcome
    });
    assert!(report.contains(&format!("proposed     {PROPOSAL}")), "{report}");
    assert_eq!((runs.proposals(), runs.fixes()), (vec![PROPOSAL.to_owned()], vec![]));
}

#[test]
fn a_rejected_proposal_is_not_made_again() {
    let runs = after_passing_run(SIGN_IN, "#a");
    runs.assert_fails("  proposed  ", async |page| click(page, LOG_IN, "#a").await);
    runs.reject_fixes();
    let report =
        runs.assert_fails("rejected in a review", async |page| click(page, LOG_IN, "#a").await);
    assert!(!report.contains("  proposed  "), "{report}");
}

#[test]
fn heal_try_follows_every_proposal_and_still_fails() {
    let test = async |page: Page, html: &str| {
        click(page.clone(), html, "#a").await?;
        page.locator("#b").click().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| {
        test(page, &SIGN_IN.replace("<button>", "<button id=b>")).await
    });
    let memory = runs.memory();
    let settings = [("heal", "try"), ("timeout", "700ms")];
    let reworded = LOG_IN.replace("Help", "Get help");
    runs.run_with(&settings, async |page| test(page, &reworded).await).unwrap_err();
    let proposals = runs.last_run().proposals;
    assert_eq!(proposals.len(), 2);
    assert!(proposals.iter().all(|fix| fix.proposed.as_ref().unwrap().was_followed));
    assert_eq!(runs.memory(), memory);
}

#[test]
fn a_heal_in_a_test_that_later_fails_is_left_for_review() {
    let runs = after_passing_run(SIGN_IN, "#a");
    runs.assert_fails("not as expected", async |page| {
        click(page.clone(), &SIGN_IN.replace("id=a", "id=z"), "#a").await?;
        expect(page.locator("h1")).to_have_text("Signed in").await
    });
    assert_eq!(runs.fixes().len(), 1);
}

/// Returns a page with a button for each name. The attribute `right` marks "Archive" as the button
/// that the test means.
fn toolbar(names: &[&str]) -> String {
    let button = |name: &&str| {
        format!("<button {}>{name}</button>", if *name == "Archive" { "right" } else { "" })
    };
    format!("<h1>Mail</h1><div>{}</div>", names.iter().map(button).collect::<String>())
}

const SECOND: &str = "button:nth-child(2)";

#[test]
fn a_locator_that_now_matches_another_element_fails_until_the_proposal_is_rejected() {
    let runs = after_passing_run(&toolbar(&["Reply", "Archive", "Delete"]), SECOND);
    let shifted = toolbar(&["Archive", "Delete"]);
    runs.assert_fails("matches another element", async |page| {
        let outcome = click(page.clone(), &shifted, SECOND).await;
        assert!(page.evaluate::<bool>("window.hit === undefined").await?);
        outcome
    });
    assert_eq!(runs.proposals(), [r#"get_by_role(Role::Button).name("Archive").exact()"#]);
    runs.reject_fixes();
    for _ in 0..2 {
        runs.assert_passes(async |page| click(page, &shifted, SECOND).await);
    }
    assert!(runs.memory().contains(r#"name = "Delete""#), "{}", runs.memory());
}

#[test]
fn a_locator_that_matches_a_reworded_or_moved_element_passes() {
    let runs = after_passing_run(&toolbar(&["Reply", "Archive", "Delete"]), SECOND);
    runs.assert_passes(async |page| {
        click_marked(page, &toolbar(&["Forward", "Archive"]), SECOND).await
    });
    runs.assert_passes(async |page| {
        click(page, &toolbar(&["Reply", "Put away", "Delete"]), SECOND).await
    });
}

#[test]
fn the_first_row_of_a_list_may_be_another_row() {
    let test = async |page: Page, names: [&str; 2]| {
        let row = |name| format!("<li><a href=#>{name}</a> <button>Open</button>");
        show(&page, &format!("<h1>Inbox</h1><ul>{}</ul>", names.map(row).concat())).await?;
        page.locator("li button").first().click().await?;
        page.locator("li a").first().click().await
    };
    let runs = TestRuns::new();
    runs.assert_passes(async |page| test(page, ["Ada", "Bob"]).await);
    runs.assert_passes(async |page| test(page, ["Cleo", "Ada"]).await);
}
