//! What is not the same thing is proposed, and only `heal = "try"` follows a proposal.

use mendwright::prelude::*;

use super::helpers::{click, click_right, learned, show};
use crate::support::test_runs::TestRuns;

const SIGN_IN: &str = "<h1>Welcome</h1><button id=a>Sign in</button> <button>Help</button>";
const LOG_IN: &str = "<h1>Welcome</h1><button id=z right>Log in</button> <button>Help</button>";
const PROPOSAL: &str = r#"get_by_role(Role::Button).name("Log in").exact()"#;

#[test]
fn a_rewording_fails_without_acting_and_is_left_for_review() {
    let history = learned(SIGN_IN, "#a");
    let report = history.fail(r#"it is named "Log in", not "Sign in""#, async |page| {
        let outcome = click(page.clone(), LOG_IN, "#a").await;
        assert!(page.evaluate::<bool>("window.hit === undefined").await?);
        outcome
    });
    assert!(report.contains(&format!("proposed     {PROPOSAL}")), "{report}");
    assert_eq!((history.proposals(), history.fixes()), (vec![PROPOSAL.to_owned()], vec![]));
}

#[test]
fn a_rejected_proposal_is_not_made_again() {
    let history = learned(SIGN_IN, "#a");
    history.fail("  proposed  ", async |page| click(page, LOG_IN, "#a").await);
    history.reject_fixes();
    let report = history.fail("rejected in a review", async |page| click(page, LOG_IN, "#a").await);
    assert!(!report.contains("  proposed  "), "{report}");
}

#[test]
fn trying_follows_every_proposal_and_still_fails() {
    let test = async |page: Page, html: &str| {
        click(page.clone(), html, "#a").await?;
        page.locator("#b").click().await
    };
    let history = TestRuns::new();
    history.pass(async |page| test(page, &SIGN_IN.replace("<button>", "<button id=b>")).await);
    let memory = history.memory();
    let settings = [("heal", "try"), ("timeout", "700ms")];
    let reworded = LOG_IN.replace("Help", "Get help");
    history.run_with(&settings, async |page| test(page, &reworded).await).unwrap_err();
    let proposals = history.last_run().proposals;
    assert_eq!(proposals.len(), 2);
    assert!(proposals.iter().all(|fix| fix.proposed.as_ref().unwrap().was_followed));
    assert_eq!(history.memory(), memory);
}

#[test]
fn a_heal_in_a_test_that_later_fails_is_left_for_review() {
    let history = learned(SIGN_IN, "#a");
    history.fail("not as expected", async |page| {
        click(page.clone(), &SIGN_IN.replace("id=a", "id=z"), "#a").await?;
        expect(page.locator("h1")).to_have_text("Signed in").await
    });
    assert_eq!(history.fixes().len(), 1);
}

fn toolbar(names: &[&str]) -> String {
    let button = |name: &&str| {
        format!("<button {}>{name}</button>", if *name == "Archive" { "right" } else { "" })
    };
    format!("<h1>Mail</h1><div>{}</div>", names.iter().map(button).collect::<String>())
}

const SECOND: &str = "button:nth-child(2)";

#[test]
fn a_locator_that_now_matches_another_element_fails_until_the_proposal_is_rejected() {
    let history = learned(&toolbar(&["Reply", "Archive", "Delete"]), SECOND);
    let shifted = toolbar(&["Archive", "Delete"]);
    history.fail("matches another element", async |page| {
        let outcome = click(page.clone(), &shifted, SECOND).await;
        assert!(page.evaluate::<bool>("window.hit === undefined").await?);
        outcome
    });
    assert_eq!(history.proposals(), [r#"get_by_role(Role::Button).name("Archive").exact()"#]);
    history.reject_fixes();
    for _ in 0..2 {
        history.pass(async |page| click(page, &shifted, SECOND).await);
    }
    assert!(history.memory().contains(r#"name = "Delete""#), "{}", history.memory());
}

#[test]
fn a_locator_that_matches_a_reworded_or_moved_element_passes() {
    let history = learned(&toolbar(&["Reply", "Archive", "Delete"]), SECOND);
    history.pass(async |page| click_right(page, &toolbar(&["Forward", "Archive"]), SECOND).await);
    history
        .pass(async |page| click(page, &toolbar(&["Reply", "Put away", "Delete"]), SECOND).await);
}

#[test]
fn the_first_row_of_a_list_may_be_another_row() {
    let test = async |page: Page, names: [&str; 2]| {
        let row = |name| format!("<li><a href=#>{name}</a> <button>Open</button>");
        show(&page, &format!("<h1>Inbox</h1><ul>{}</ul>", names.map(row).concat())).await?;
        page.locator("li button").first().click().await?;
        page.locator("li a").first().click().await
    };
    let history = TestRuns::new();
    history.pass(async |page| test(page, ["Ada", "Bob"]).await);
    history.pass(async |page| test(page, ["Cleo", "Ada"]).await);
}
