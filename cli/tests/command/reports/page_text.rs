//! Tests that text from a tested page cannot break a report, send control sequences to the
//! terminal, or give a command to a CI service.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all, run_to_end};
use crate::support::records::{self, Record};
use crate::support::run_files::{heal, project_with_source, proposal};

/// Text with CI commands, terminal escapes, a right-to-left override and line breaks in it.
const TEXT: &str = " ::error::a ##[error]b ##vso[task.complete]c \u{1b}[2J\u{9b}2J\u{202e}\r::warning::d\n::notice::e";

/// Runs the command and returns its output. Asserts that `TEXT` is shown, but without its dangerous
/// parts.
#[track_caller]
fn run_and_assert_escaped(project: &Project, arguments: &str, code: i32) -> String {
    let printed = run_to_end(
        project.mendwright().args(arguments.split(' ')).env("CLICOLOR_FORCE", "1"),
        "",
        code,
    );
    for part in ["##[", "##vso[", "\u{1b}[2J", "\u{9b}", "\u{202e}", "\r"] {
        assert!(!printed.contains(part), "{part:?} in {printed:?}");
    }
    assert!(!printed.lines().any(|line| line.trim_start().starts_with("::")), "{printed:?}");
    assert_contains_all(&printed, &["error::a"]);
    printed
}

#[test]
fn stats_escapes_page_text_and_its_json_keeps_the_value() {
    let project = Project::empty("text-in-stats");
    let end = json!({ "heals": [records::heal("memory", Some(TEXT))], "brittle": TEXT });
    Record::new(1, "buys", 0).click(TEXT, 1, end).passes().save(&project, "out");
    run_and_assert_escaped(&project, "stats out", 0);
    let figures: Value =
        serde_json::from_str(&run_and_assert_escaped(&project, "stats out --json", 0)).unwrap();
    assert_eq!(figures["selectors"][0]["locator"], TEXT);
}

#[test]
fn review_escapes_page_text() {
    let project = project_with_source("text-in-review", "fn a() { page.locator(\"#a\"); }");
    let fix =
        heal(&[project.call(1, "locator(\"#a\")")], &format!("get_by_text({TEXT:?})"), json!({}));
    let mut fix = proposal(fix, "no_match", false);
    fix["proposed"]["found"] = json!(TEXT);
    fix["reasons"] = json!([TEXT]);
    project.write_last_run("proposes", json!({ "proposals": [fix] }));
    project.write_last_run("is_damaged", json!({ "ending": TEXT }));
    run_and_assert_escaped(&project, "review", 1);
}

#[test]
fn an_error_escapes_the_text_that_it_quotes() {
    let project = Project::empty("text-in-error");
    project.write("mendwright.toml", &format!("heal = {}", json!(TEXT)));
    run_and_assert_escaped(&project, "doctor", 1);
    run_and_assert_escaped(&project, "install", 2);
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
    assert_contains_all(&junit, &["message=\"a\u{fffd}b\u{fffd}cd\u{1f600}\""]);
}
