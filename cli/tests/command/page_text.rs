//! Text from a page must not break a report, steer the terminal or give CI a command.

use serde_json::{Value, json};

use crate::project::{Project, assert_has, finish};
use crate::records::{self, Record};
use crate::run_files::{heal, project_with, proposal};

const TEXT: &str = " ::error::a ##[error]b ##vso[task.complete]c \u{1b}[2J\u{9b}2J\u{202e}\r::warning::d\n::notice::e";

#[track_caller]
fn run_harmlessly(project: &Project, arguments: &str, code: i32) -> String {
    let printed =
        finish(project.ours().args(arguments.split(' ')).env("CLICOLOR_FORCE", "1"), "", code);
    for part in ["##[", "##vso[", "\u{1b}[2J", "\u{9b}", "\u{202e}", "\r"] {
        assert!(!printed.contains(part), "{part:?} in {printed:?}");
    }
    assert!(!printed.lines().any(|line| line.trim_start().starts_with("::")), "{printed:?}");
    assert_has(&printed, &["error::a"]);
    printed
}

#[test]
fn stats_shows_page_text_harmlessly_and_its_json_keeps_it() {
    let project = Project::empty("text-in-stats");
    let end = json!({ "heals": [records::heal("memory", Some(TEXT))], "brittle": TEXT });
    Record::new(1, "buys", 0).click(TEXT, 1, end).passes().save(&project, "out");
    run_harmlessly(&project, "stats out", 0);
    let figures: Value =
        serde_json::from_str(&run_harmlessly(&project, "stats out --json", 0)).unwrap();
    assert_eq!(figures["selectors"][0]["locator"], TEXT);
}

#[test]
fn review_shows_page_text_harmlessly() {
    let project = project_with("text-in-review", "fn a() { page.locator(\"#a\"); }");
    let fix =
        heal(&[project.call(1, "locator(\"#a\")")], &format!("get_by_text({TEXT:?})"), json!({}));
    let mut fix = proposal(fix, "no_match", false);
    (fix["proposed"]["found"], fix["reasons"]) = (json!(TEXT), json!([TEXT]));
    project.leave_run("proposes", json!({ "proposals": [fix] }));
    project.leave_run("is_damaged", json!({ "ending": TEXT }));
    run_harmlessly(&project, "review", 1);
}

#[test]
fn an_error_shows_what_it_quotes_harmlessly() {
    let project = Project::empty("text-in-error");
    project.write("mendwright.toml", &format!("heal = {}", json!(TEXT)));
    run_harmlessly(&project, "doctor", 1);
    run_harmlessly(&project, "install", 2);
}

#[test]
fn junit_holds_no_character_that_xml_forbids() {
    let project = Project::empty("text-in-junit");
    let text = "a\u{fffe}b\u{ffff}c\u{0}\u{8}\u{1f}d\u{1f600}";
    let healed = json!({ "heals": [records::heal("memory", Some(text))] });
    let record = Record::new(1, "buys", 0).with(json!({ "test": text, "package": text }));
    let path = record.click(text, 1, healed).fails().save(&project, "out");
    project.write(&path, &project.read(&path).replace("\"it broke\"", &json!(text).to_string()));
    project.run("report out", "", 1);
    let junit = project.read("out/report/junit.xml");
    assert!(!junit.contains(['\u{fffe}', '\u{ffff}', '\u{0}', '\u{8}', '\u{1f}']), "{junit:?}");
    assert_has(&junit, &["message=\"a\u{fffd}b\u{fffd}cd\u{1f600}\""]);
}
