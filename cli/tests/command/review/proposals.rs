//! Tests of how `review` and `accept` treat proposals, and the heals of tests that failed. A heal
//! is a locator repair that a test applied by itself. A proposal is one that only a person may
//! accept.

use serde_json::json;

use crate::support::project::{Project, assert_contains_all};
use crate::support::records::merged;
use crate::support::run_files::{heal, project_with_source, proposal};

const TWO_CLICKS: &str = r##"fn saves() {
    page.locator("#open").click();
    page.locator("#save").click();
}"##;
const SAVE: &str = r##"locator("#save")"##;
const STORE: &str = r#"get_by_text("Store")"#;

#[test]
fn accept_takes_the_heal_of_a_failed_test_and_leaves_its_proposal_to_review() {
    let project = project_with_source("proposal-waits", TWO_CLICKS);
    let open = heal(&[project.call(2, r##"locator("#open")"##)], "first()", json!({}));
    let save = proposal(heal(&[project.call(3, SAVE)], STORE, json!({})), "no_match", false);
    project.write_last_run(
        "saves",
        json!({ "ending": "failed", "fixes": [open], "proposals": [save] }),
    );
    project.remember("saves", SAVE);

    assert_contains_all(
        &project.run("accept", "", 1),
        &["The test e2e::saves failed later.", "1 accepted.", "1 proposal waits for `cargo"],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &["page.first()", SAVE]);

    let printed = project.run("review", "a\n", 0);
    assert_contains_all(
        &printed,
        &[
            "[1/1] proposal tests/e2e.rs:3:10 in e2e::saves",
            "remembered  button \"Save\"\n    found       button \"Store [2J\"",
            "differs     its name is another",
            "Not tried. `cargo mendwright mend`",
        ],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &[STORE]);
    assert!(!project.read("memory/saves.toml").contains("Store"));
    assert_contains_all(&project.run("review", "", 0), &["No heal or proposal waits"]);
}

#[test]
fn a_heal_in_one_test_does_not_accept_the_proposal_of_another() {
    let project = project_with_source("heal-and-proposal", TWO_CLICKS);
    let fix = heal(&[project.call(3, SAVE)], STORE, json!({}));
    let tried = [proposal(fix.clone(), "no_match", true)];
    project.write_last_run("heals", json!({ "fixes": [fix] }));
    project.write_last_run("passes", json!({ "ending": "tried_and_passed", "proposals": tried }));
    project.write_last_run("fails", json!({ "ending": "tried_and_failed", "proposals": tried }));

    assert_contains_all(&project.run("accept", "", 1), &["1 proposal waits"]);
    assert_eq!(project.read("tests/e2e.rs"), TWO_CLICKS);
    assert_contains_all(
        &project.run("review", "s\n", 0),
        &[
            "the rest of e2e::passes passed with it",
            "the rest of e2e::fails failed with it",
            "The same call was healed in e2e::heals",
        ],
    );
}

#[test]
fn a_heal_is_not_written_into_calls_that_a_proposal_also_replaces() {
    let source = r##"fn f() { page.locator("#save").first() }"##;
    let project = project_with_source("heal-within-proposal", source);
    let calls = [project.call(1, SAVE), project.call(1, "first()")];
    project
        .write_last_run("a", json!({ "fixes": [heal(&calls, STORE, json!({ "kept_after": 1 }))] }));
    let wider = proposal(heal(&calls, STORE, json!({})), "no_match", false);
    project.write_last_run("b", json!({ "ending": "failed", "proposals": [wider] }));

    assert_contains_all(
        &project.run("accept", "", 1),
        &["e2e::b has a proposal for the same call"],
    );
    assert_eq!(project.read("tests/e2e.rs"), source);
}

#[test]
fn a_proposal_without_a_replacement_can_be_rejected() {
    let project = project_with_source("other-element", TWO_CLICKS);
    let fix = merged(heal(&[project.call(3, SAVE)], "", json!({})), json!({ "replacements": [] }));
    let proposals = [proposal(fix, "other_element", false)];
    project.write_last_run("saves", json!({ "ending": "failed", "proposals": proposals }));

    assert_contains_all(
        &project.run("review", "a\nr\n", 0),
        &["matches another element", "learns the page anew", "no other locator", "1 rejected."],
    );
    assert_contains_all(&project.run("accept", "", 0), &["No heal waits"]);
}

#[test]
fn a_version_1_file_is_still_accepted() {
    let project = project_with_source("version-1", TWO_CLICKS);
    let run = r##"{"version":1,"test":"e2e::saves","memory":null,
        "sources":[{"file":"tests/e2e.rs","path":PATH,"digest":"DIGEST"}],
        "fixes":[{"frames":"",
            "calls":[["locator(\"#save\")",{"file":"tests/e2e.rs","line":3,"column":10}]],
            "replacements":[{"kept":0,"calls":"get_by_text(\"Store\")"}],
            "detour":null,"route":"/","confidence":0.8,"reasons":["it is alike"]}],
        "sound":[{"file":"tests/e2e.rs","line":2,"column":10}],"model_calls":[]}"##;
    let run = run
        .replace("DIGEST", &mendwright::__private::digest(TWO_CLICKS.as_bytes()))
        .replace("PATH", &json!(project.0.join("tests/e2e.rs")).to_string());
    project.write("output/app/e2e__saves/run.json", &run);

    assert_contains_all(&project.run("mend", "", 0), &["nothing to mend"]);
    assert_contains_all(&project.run("accept", "", 0), &["Confidence 80%", "1 accepted."]);
    assert_eq!(project.read("tests/e2e.rs"), TWO_CLICKS.replace(SAVE, STORE));
}

const PROFILE: &str = r##"
#[resilient_test(timeout = "1s")]
async fn saves(page: Page) -> Result {
    open(&page).await?;
    page.locator("#a1").fill("Ada").await?;
    page.locator("#a2").click().await?;
    page.locator("#a3").click().await?;
    expect(page.locator("#said")).to_have_text("Sent").await
}

#[resilient_test]
async fn passes(page: Page) -> Result {
    open(&page).await?;
    Ok(std::fs::write("passes-ran", "")?)
}
"##;

/// Returns the app's HTML, with ids that start with `id`, and with these labels on its two buttons.
fn profile(id: &str, save: &str, send: &str) -> String {
    format!(
        "<h1>Profile</h1><label>Name <input id={id}1></label>\
         <section><h2>Draft</h2><button id={id}2>{save}</button></section>\
         <section><h2>Post</h2><button id={id}3 onclick=\"said.textContent = 'Sent'\">{send}</button></section>\
         <p id=said></p>"
    )
}

#[test]
fn in_a_browser_a_redesign_is_mended_in_one_round() {
    let project = Project::new("redesign", PROFILE);
    project.write("app.html", &profile("a", "Save", "Send"));
    project.test("", true);
    project.write("app.html", &profile("z", "Save profile", "Send now"));
    assert_contains_all(
        &project.run("test", "", 1),
        &["proposed", "1 proposal waits for `cargo mendwright review`", "cargo mendwright mend"],
    );
    assert_contains_all(
        &project.run("review", "s\ns\n", 0),
        &["failed later", "Not tried", "2 skipped."],
    );
    assert_contains_all(&project.run("accept", "", 1), &["1 accepted.", "1 proposal waits"]);

    std::fs::remove_file(project.0.join("passes-ran")).unwrap();
    let runs = project.files("output/runs.d");
    assert_contains_all(
        &project.run("mend", "a\na\n", 0),
        &["button \"Save\"", "button \"Send now\"", "e2e::saves passed with it", "2 accepted."],
    );
    assert!(!project.0.join("passes-ran").exists());
    assert_eq!(project.files("output/runs.d"), runs);
    project.test("HEAL=strict", true);
}
