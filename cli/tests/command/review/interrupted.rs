//! Tests of commands that are killed or that cannot write their files. They must lose no data, and
//! the next command must be able to finish the work.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use crate::support::project::{Project, assert_contains_all, run_to_end};
use crate::support::records::Record;
use crate::support::run_files::{heal, project_with_source};

const SAVE: &str = r##"locator("#save")"##;
const OPEN: &str = r##"locator("#open")"##;

/// Creates a project with two heals (locator repairs) that wait for review. Its source file is
/// longer than the 512 bytes that `mendwright_on_a_full_disk` can write.
fn with_two_heals(name: &str) -> Project {
    let source = format!("fn a() {{\npage.{SAVE};\npage.{OPEN};\n}}\n{}", "// Text.\n".repeat(200));
    let project = project_with_source(name, &source);
    let fixes = [(2, SAVE, "get_by_text(\"Save\")"), (3, OPEN, "get_by_text(\"Open\")")]
        .map(|(line, old, new)| heal(&[project.call(line, old)], new, json!({})));
    project.write_last_run("saves", json!({ "fixes": fixes }));
    project
}

#[test]
fn a_killed_accept_leaves_no_file_among_the_sources() {
    let project = with_two_heals("accept-killed");
    let sources = project.files("tests");
    let killed = project.mendwright_on_a_full_disk("").arg("accept").output().unwrap();
    assert!(killed.status.signal().is_some(), "{killed:?}");
    assert_eq!(project.files("tests"), sources);
    assert_contains_all(&project.run("accept", "", 0), &["2 accepted."]);
}

/// Runs a review that accepts one heal and rejects the other. The review writes the source, and
/// then fails to write the memory file because its folder is a broken link. The link is repaired
/// before returning.
fn interrupted_review(name: &str) -> Project {
    let project = with_two_heals(name);
    std::os::unix::fs::symlink("mounted", project.0.join("memory")).unwrap();
    assert_contains_all(
        &project.run("review", "a\nr\n", 2),
        &["memory/saves.toml", "makes the rest"],
    );
    assert_contains_all(&project.read("tests/e2e.rs"), &["get_by_text(\"Save\")", OPEN]);
    std::fs::create_dir(project.0.join("mounted")).unwrap();
    project
}

#[test]
fn the_next_accept_finishes_a_review_that_failed_halfway() {
    let project = interrupted_review("review-failed");
    assert_contains_all(&project.run("accept", "", 0), &["Finished the changes", "No heal waits"]);
    assert_contains_all(&project.read("memory/saves.toml"), &["rejected", "Open"]);
    assert_eq!(project.read("output/decisions.jsonl").lines().count(), 2);
    assert!(!project.run("accept", "", 0).contains("Finished"));
}

#[test]
fn finishing_a_review_overwrites_no_later_edit() {
    let project = interrupted_review("review-overtaken");
    project.write("tests/e2e.rs", "// Mine.");
    assert_contains_all(&project.run("accept", "", 1), &["Kept tests/e2e.rs, which has changed"]);
    assert_eq!(project.read("tests/e2e.rs"), "// Mine.");
}

#[test]
fn a_full_disk_is_not_blamed_on_the_history() {
    let project = Project::empty("history-on-full-disk");
    Record::new(1, "buys", 0).passes().save(&project, "out");
    project.run("stats out", "", 0);
    Record::new(2, "buys", 0).passes().save(&project, "out");
    let printed =
        run_to_end(project.mendwright_on_a_full_disk("trap '' XFSZ").args(["stats", "out"]), "", 2);
    assert!(printed.contains("its disk has room") && !printed.contains("aside"), "{printed}");
    assert_contains_all(&project.run("stats out --json", "", 0), &["\"runs\": 2"]);
}
