//! Tests of runs that must be reported as failed although every browser test with a record passed,
//! as when a process is killed or a shard is missing.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use mendwright::prelude::*;
use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all};
use crate::support::records::Record;

/// Three tests, which run in the order of their names. The file `ending` says how the second ends.
const TESTS: &str = r#"
#[resilient_test]
async fn a_passes(page: Page) -> Result { open(&page).await }

#[test]
fn b_is_no_browser_test() {
    match std::fs::read_to_string("ending").unwrap().as_str() {
        "abort" => std::process::abort(),
        "exit" => std::process::exit(3),
        ending => assert_eq!(ending, "pass"),
    }
}

#[resilient_test]
async fn c_dies_once(page: Page) -> Result {
    if std::env::var("NEXTEST_ATTEMPT").is_ok_and(|attempt| attempt == "1") {
        std::process::abort();
    }
    open(&page).await
}
"#;

/// Asserts that the last report has no failed test, and that its JSON and JUnit files have a run
/// error with the text `error`, or none if `error` is `None`.
#[track_caller]
fn assert_report(project: &Project, error: Option<&str>) {
    let report: Value = serde_json::from_str(&project.read("output/report/report.json")).unwrap();
    let junit = project.read("output/report/junit.xml");
    assert_eq!(
        (&report["passed"], &report["counts"]["failed"]),
        (&json!(error.is_none()), &json!(0))
    );
    assert_eq!(junit.contains("<error"), error.is_some(), "{junit}");
    for text in [junit, report["run_errors"].to_string()] {
        assert_contains_all(&text, error.as_slice());
    }
}

#[test]
fn the_report_fails_whenever_the_test_command_did() {
    let project = Project::new("ends-badly", TESTS);
    project.write("app.html", "");
    for (ending, error) in [
        ("abort", Some("was killed")),
        ("exit", Some("exited with 3")),
        ("fail", Some("exited with 101")),
        ("pass", None),
    ] {
        project.write("ending", ending);
        let (cargo_code, code) = match (ending, error) {
            ("exit", _) => (3, 1),
            (_, Some(_)) => (101, 1),
            (_, None) => (0, 0),
        };
        project.cargo("test -- --test-threads=1", cargo_code);
        assert_contains_all(&project.run("report", "", code), error.as_slice());
        assert_report(&project, error);
        assert_contains_all(&project.run("test -- --test-threads=1", "", code), error.as_slice());
        assert_report(&project, error);
    }

    assert_contains_all(&project.run("test --nextest --retries 1", "", 0), &["1 flaky, 1 passed."]);
    assert_report(&project, None);
    // A command that passes without a browser test does not hide the run before it.
    project.run("test b_is", "", 0);
    assert_contains_all(&project.run("report", "", 0), &["1 flaky, 1 passed."]);

    project.write("tests/e2e.rs", "does not compile");
    for command in ["test", "report"] {
        assert_contains_all(
            &project.run(command, "", 1),
            &["none has run", "cargo test: it exited with 101"],
        );
        assert_report(&project, Some("exited with 101"));
    }
}

#[test]
fn a_test_command_that_is_killed_leaves_a_run_that_failed() {
    let waits = r#"#[test] fn waits() { println!("\nready"); std::io::stdin().lines().count(); }"#;
    let project = crate::support::run_files::project_with_source("command-killed", waits);
    let mut command = project.mendwright();
    command.args(["test", "--", "--nocapture"]).env("CARGO_TARGET_DIR", "target");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "ready"));
    child.kill().unwrap();
    // `wait` closes standard input, which lets the waiting test end, and then Cargo.
    child.wait().unwrap();
    lines.for_each(drop);
    assert!(project.0.join("target/CACHEDIR.TAG").exists());
    assert_contains_all(&project.run("report", "", 1), &["cargo test: it was killed"]);
}

#[resilient_test]
async fn the_page_of_a_run_that_lacks_a_shard_says_so(page: Page) -> Result {
    let project = Project::empty("shard-missing");
    for number in [1, 3] {
        let shard =
            json!({ "shard": number.to_string(), "partition": { "number": number, "total": 3 } });
        Record::new(1, "buys", number).with(shard).passes().save(&project, "output");
    }
    assert_contains_all(
        &project.run("report output", "", 1),
        &["2 passed", "shard 2 of 3: it has no"],
    );
    assert_report(&project, Some("shard 2 of 3"));
    page.goto(project.url("output/report/index.html")).await?;
    expect(&page).to_have_title("Run failed, 2 passed · Mendwright").await?;
    expect(page.get_by_role(Role::Alert)).to_contain_text("shard 2 of 3").await
}

#[test]
fn the_binaries_of_one_cargo_test_are_one_run() {
    let test = |name| {
        format!("#[resilient_test] async fn {name}(page: Page) -> Result {{ open(&page).await }}")
    };
    let project = Project::new("two-binaries", &test("in_e2e"));
    project.write("app.html", "");
    project.write("tests/other.rs", &project.read("tests/e2e.rs").replace("in_e2e", "in_other"));
    project.test("", true);
    assert_contains_all(&project.run("report", "", 0), &["2 passed."]);
    project.cargo("test --test other", 0);
    assert_contains_all(&project.run("report", "", 0), &["1 passed."]);
}
