//! Tests of `cargo mendwright stats` and the history database, on records that are written by hand.

use serde_json::{Value, json};

use crate::support::project::{Project, assert_contains_all};
use crate::support::records::{Record, heal};

/// Creates the records of three runs of three tests, and of one more test that is meant to fail.
/// Also logs one accepted and one rejected heal.
fn series(name: &str) -> Project {
    let project = Project::empty(name);
    let fine = || json!({});
    let brittle = || json!({ "brittle": "the id looks generated", "steadier": "by_label" });
    let call = json!({ "milliseconds": 700, "input_tokens": 1000, "output_tokens": 20 });
    let lost = || json!({ "error": "NotFound", "heals": [heal("spelling", None)], "page": "/pay" });
    let by_model = json!({ "heals": [heal("memory", None), heal("model", Some("wrong"))] });
    let records = [
        Record::new(1, "buys", 0).click("#buy", 100, fine()).passes(),
        Record::new(1, "pays", 50).click("#pay-now", 200, fine()).passes(),
        Record::new(1, "lists", 60).click("#ember123", 300, brittle()).passes(),
        Record::new(2, "buys", 0)
            .click("#buy", 400, json!({ "heals": [heal("memory", Some("right"))] }))
            .passes(),
        Record::new(2, "pays", 1000).click("#pay-now", 5000, lost()).fails(),
        Record::new(2, "pays", 7000)
            .with(json!({ "attempt": 2 }))
            .click("#pay-now", 600, json!({ "retries": 1 }))
            .passes(),
        Record::new(2, "lists", 8000).click("#ember123", 700, brittle()).passes(),
        Record::new(3, "buys", 0).click("#buy", 800, by_model).end(true, json!([call, call])),
        Record::new(3, "pays", 1000).click("#pay-now", 5000, lost()).fails(),
        Record::new(3, "lists", 7000).click("#ember123", 4000, brittle()).passes(),
        Record::new(3, "refuses", 12_000)
            .with(json!({ "expects_failure": true }))
            .click("#none", 10, lost())
            .passes(),
    ];
    for record in records {
        record.save(&project, "out");
    }
    let decisions = [("right", true), ("wrong", false)].map(|(replacement, accepted)| {
        let decision = json!({
            "id": replacement, "at": 1_800_000_000_000_u64, "test": "buys", "locator": "#buy",
            "replacement": replacement, "accepted": accepted,
        });
        format!("{decision}\n")
    });
    project.write("out/decisions.jsonl", &decisions.concat());
    project
}

/// Returns the output of `stats --json`. `more` is appended to the command line.
fn figures(project: &Project, more: &str) -> Value {
    serde_json::from_str(&project.run(&format!("stats out --json{more}"), "", 0)).unwrap()
}

/// Returns the values of the named columns in each row. `names` are separated by spaces.
fn columns(table: &Value, names: &str) -> Value {
    let pick = |row: &Value| names.split(' ').map(|name| row[name].clone()).collect::<Value>();
    table.as_array().unwrap().iter().map(pick).collect()
}

#[test]
fn a_known_series_gives_its_figures_however_often_it_is_loaded() {
    let project = series("known-series");
    let all = figures(&project, "");
    let expect =
        |table: &str, names, rows| assert_eq!(columns(&all[table], names), rows, "{table}");
    expect("results", "runs tests passed healed flaky failed", json!([[3, 10, 6, 2, 1, 1]]));
    expect(
        "results",
        "success_rate flake_rate heal_rate recovery_rate",
        json!([[0.9, 0.1, 0.2, 0.6]]),
    );
    expect(
        "selectors",
        "locator reliability_rate uses healed failed reason steadier",
        json!([
            ["#buy", 1.0 / 3.0, 3, 2, 0, "it went stale, and its heal was rejected", "right"],
            ["#pay-now", 0.5, 4, 0, 2, "it matched nothing", null],
        ]),
    );
    expect("brittle", "locator at steadier", json!([["#ember123", "tests/e2e.rs:9", "by_label"]]));
    expect("near_timeout", "at uses close slowest_ms", json!([["tests/e2e.rs:9", 3, 1, 4000]]));
    expect("failures", "page kind failures tests", json!([["/pay", "NotFound", 2, 1]]));
    expect(
        "strategies",
        "strategy tried healed rejected success_rate",
        json!([["memory", 2, 1, 0, 0.5], ["model", 1, 1, 1, 0.0], ["spelling", 2, 0, 0, 0.0]]),
    );
    expect("reviews", "accepted rejected false_heal_rate", json!([[1, 1, 0.5]]));
    expect(
        "steps",
        "step uses median_ms p95_ms total_ms",
        json!([["click", 10, 650, 5000, 17_100]]),
    );
    expect(
        "tests",
        "test median_ms slowest_ms",
        json!([
            ["pays", 5000, 5600],
            ["lists", 700, 4000],
            ["buys", 400, 800],
            ["refuses", 10, 10]
        ]),
    );
    expect("browsers", "launches tries contexts peak_concurrency", json!([[3, 11, 11, 3]]));
    expect("model", "calls input_tokens output_tokens total_ms", json!([[2, 2000, 40, 1400]]));
    expect("runs", "run passed failed", json!([["r3", 2, 1], ["r2", 1, 0], ["r1", 3, 0]]));

    assert_eq!(figures(&project, ""), all);
    // The figures stay the same when all runs are loaded again, from a folder that is named twice.
    let database = rusqlite::Connection::open(project.0.join("out/history.sqlite")).unwrap();
    database.execute("DELETE FROM loaded", []).unwrap();
    assert_eq!(figures(&project, " out"), all);
    assert_eq!(columns(&figures(&project, " --last 1")["results"], "runs tests"), json!([[1, 4]]));
    std::fs::remove_dir_all(project.0.join("out/runs.d/r1")).unwrap();
    assert_eq!(figures(&project, ""), all);

    let printed = project.run("stats out", "", 0);
    assert_contains_all(
        &printed,
        &["Selectors, least reliable first", "33.3%", "steadier by_label", "4.0 s"],
    );
    assert!(!printed.contains('\x1b'));
}

#[test]
fn a_truncated_record_is_skipped_with_a_warning() {
    let project = series("truncated");
    let path =
        Record::new(3, "cut", 20_000).click("#cut", 1, json!({})).passes().save(&project, "out");
    let whole = project.read(&path);
    for (length, line) in [(whole.len() - 9, 5), (30, 1), (0, 1)] {
        project.write(&path, &whole[..length]);
        let printed = project.run("stats out", "", 0);
        assert_contains_all(
            &printed,
            &[&format!("warning: {path} is skipped: line {line} is cut short")],
        );
        assert!(!printed.contains("#cut"), "{printed}");
    }
    project.write(&path, &whole.replace("\"version\":1", "\"version\":2"));
    assert_contains_all(&project.run("stats out", "", 0), &["a later release wrote it"]);
    project.write(&path, &format!("{whole}{{\"line\":\"of a later release\"}}\n"));
    assert_eq!(figures(&project, "")["results"][0]["tests"], 11);
}

#[test]
fn a_test_that_was_loaded_while_it_ran_is_counted_once() {
    let project = Project::empty("under-way");
    let results = || columns(&figures(&project, "")["results"], "tests failed flaky");
    Record::new(1, "buys", 0).save(&project, "out");
    assert_eq!(results(), json!([[1, 1, 0]]));
    assert_eq!(figures(&project, "")["failures"][0]["kind"], "Killed");
    Record::new(1, "buys", 0).fails().save(&project, "out");
    Record::new(1, "buys", 5).with(json!({ "attempt": 2 })).passes().save(&project, "out");
    assert_eq!(results(), json!([[1, 0, 1]]));
}

#[test]
fn the_history_keeps_500_runs_and_an_unusable_file_is_never_overwritten() {
    let project = Project::empty("bounded");
    for run in 1..=502 {
        Record::new(run, "buys", 0).passes().save(&project, "out");
    }
    let runs = figures(&project, " --last 999")["runs"].take();
    assert_eq!((runs.as_array().unwrap().len(), &runs[499]["run"]), (500, &json!("r3")));

    let database = rusqlite::Connection::open(project.0.join("out/history.sqlite")).unwrap();
    database.pragma_update(None, "user_version", 2).unwrap();
    assert_contains_all(&project.run("stats out", "", 2), &["a later release wrote"]);
    assert_contains_all(&project.run("report out", "", 0), &["no trends", "1 passed"]);
    project.write("notes.txt", "These notes are no database, and are long enough to tell.");
    assert_contains_all(&project.run("stats out --history notes.txt", "", 2), &["Move it aside"]);
    assert!(project.read("notes.txt").starts_with("These notes"));
}

#[test]
fn damaged_records_spoil_neither_the_report_nor_the_history() {
    let project = Project::empty("damaged-records");
    let healed = json!({ "heals": [heal("memory", Some("locator(\"#b\")"))] });
    for seed in 0..1500 {
        let record =
            Record::new(1, &format!("t{seed}"), seed).click("locator(\"#a\")", 70, healed.clone());
        let path = record.passes().save(&project, "output");
        project.write(&path, &crate::damage::damaged(&[&project.read(&path)], seed));
    }
    Record::new(1, "is_whole", 0).passes().save(&project, "output");
    assert_contains_all(
        &project.run("report output --all", "", 1),
        &["cannot be read whole", "Report: "],
    );
    assert_contains_all(&project.read("output/report/junit.xml"), &["is_whole"]);
    assert_contains_all(&project.run("stats output", "", 0), &["locator(\"#a\")"]);
}
