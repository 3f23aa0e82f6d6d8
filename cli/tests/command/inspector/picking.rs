//! Picks and tries locators with `cargo mendwright pick`, and uses the inspector in a paused test.

use super::person::{PANEL, Person};
use super::recording::project_for;
use crate::support::project::assert_contains_all;

const APP: &str = "Widgets";
/// The colour of the mark over a white element that a typed locator matches.
const MATCH_COLOUR: [u8; 3] = [194, 218, 242];

#[test]
fn pointing_gives_a_locator_and_typing_one_shows_its_matches() {
    let project = project_for("pick", "recorder");
    let person = Person::starts(&project, project.mendwright().arg("pick"));
    let locator_has = |text: &str| format!("locator.value.includes({text:?})");
    person.points_at(APP, "#rename").sees_that(PANEL, &locator_has(r#"name("Rename")"#));
    person.clicks(APP, "tr:nth-child(2) button").sees(PANEL, "1 element").photograph("picked");
    person.clicks(APP, "iframe >> button").sees_that(PANEL, &locator_has("Pay"));
    // The page has had none of these clicks, and holds nothing of the inspector's.
    person.sees(APP, "Nothing yet").sees_that(APP, "!window.sendCommand && !window.opener");
    person
        .clicks(PANEL, "#locator")
        .turns_to_window()
        .presses("ctrl+a")
        .types("body")
        .sees_colour(MATCH_COLOUR);
    person.presses("ctrl+a").types(r#"get_by_role(Role::Button).name("Edit")"#);
    person.sees(PANEL, "2 elements").photograph("matches");
    person.presses("ctrl+a").types("get_by_role(Role::Buton)").sees(PANEL, "no role");
    person.clicks(PANEL, "#finish");
    let (has_succeeded, printed) = person.waits_for_the_end();
    assert!(has_succeeded, "{printed}");
    insta::assert_snapshot!(printed);
}

#[test]
fn a_paused_test_is_stepped_through_and_recorded_into_and_its_failure_is_inspected() {
    let project = project_for("pause", "recorder");
    let source = |recorded: &str| {
        format!(
            r##"use mendwright::prelude::*;

#[resilient_test(timeout = "2s")]
async fn pauses(tab: Page) -> Result {{
    tab.goto("/").await?;
{recorded}    tab.pause().await?;
    tab.get_by_text("Five stars").click().await?;
    expect(tab.get_by_role(Role::Status)).to_have_text("Unrated").await?;
    Ok(())
}}
"##
        )
    };
    project.write("tests/paused.rs", &source(""));
    // `script` gives the test a terminal.
    let mut in_terminal = project.command("script");
    in_terminal.args(["-qec", "\"$CARGO\" test --test paused -- --headful", "/dev/null"]);
    let person = Person::starts(&project, in_terminal.env("CARGO", env!("CARGO")));
    person.sees(PANEL, "tests/paused.rs:6").clicks(PANEL, "#record").sees(PANEL, "Recording");
    person.clicks(APP, "[type=checkbox]").takes_offer("Wrapped");
    person
        .clicks(PANEL, "#step")
        .sees(PANEL, "Five stars")
        .sees(APP, "Wrapped")
        .photograph("paused");
    person.clicks(PANEL, "#step").sees(PANEL, "to_have_text").sees(APP, "Rated");
    person.clicks(PANEL, "#finish").sees_printed("Its window stays open");
    person.sees(PANEL, "The test has failed").clicks(PANEL, "#pick").sees(PANEL, "Point at");
    person.clicks(APP, "[role=status]").sees(PANEL, "1 element").photograph("failed");
    person.clicks(PANEL, "#finish");
    let (has_succeeded, printed) = person.waits_for_the_end();
    assert!(!has_succeeded);
    assert_contains_all(&printed, &["1 failed"]);
    let recorded = r#"    tab.get_by_label("Gift wrap").exact().check().await?;
    expect(tab.get_by_role(Role::Status)).to_have_text("Wrapped").await?;
"#;
    assert_eq!(project.read("tests/paused.rs"), source(recorded));
}
