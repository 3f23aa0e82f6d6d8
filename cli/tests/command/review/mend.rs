//! Tests of which tests `cargo mendwright mend` runs again, and with which settings. Plain Rust
//! tests stand in for browser tests.

use serde_json::json;

use crate::support::project::{Project, assert_contains_all, run_to_end};

/// The source of the stand-in tests. Each logs how it was run to the file `ran`, and leaves the
/// files that a browser test leaves under `heal = "try"`.
const TESTS: &str = r##"
fn ran(name: &str) {
    use std::io::Write;
    let (package, test) = (env!("CARGO_PKG_NAME"), format!("{}::{name}", env!("CARGO_CRATE_NAME")));
    let (heal, extra) = (std::env::var("MENDWRIGHT_HEAL").unwrap(), cfg!(feature = "extra"));
    let mut log = std::fs::File::options().create(true).append(true).open("../ran").unwrap();
    log.write_all(format!("{package} {test} {heal} {extra}\n").as_bytes()).unwrap();

    let path = format!("../output/{package}/{}/run.json", test.replace("::", "__"));
    let run = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, run.replace("\"failed\"", "\"tried_and_passed\"")).unwrap();

    let id = std::env::var("MENDWRIGHT_RUN_ID").unwrap();
    let begin = format!(r#"{{"version":1,"id":"a","run":"{id}","shard":"","package":"","test":"","attempt":1,"started":1,"expects_failure":false}}"#);
    std::fs::create_dir_all(format!("../output/runs.d/{id}")).unwrap();
    std::fs::write(format!("../output/runs.d/{id}/a.jsonl"), begin).unwrap();
    panic!("a tried test always fails");
}
#[test] fn saves() { ran("saves") }
#[test] fn saves_twice() { ran("saves_twice") }
"##;

/// Creates a workspace of two packages. Each has the same two tests in three test binaries.
fn workspace(name: &str) -> Project {
    let project = Project::empty(name);
    project.write("Cargo.toml", "[workspace]\nmembers = ['shop', 'blog']\nresolver = '3'");
    project.write("mendwright.toml", "output_dir = 'output'");
    for package in ["shop", "blog"] {
        let manifest =
            format!("[package]\nname = '{package}'\nedition = '2024'\n[features]\nextra = []");
        project.write(&format!("{package}/Cargo.toml"), &manifest);
        for file in ["src/lib.rs", "tests/e2e.rs", "tests/sign-in.rs"] {
            project.write(&format!("{package}/{file}"), TESTS);
        }
    }
    project
}

/// Writes the `run.json` that says how the last run of `test` ended.
fn write_last_run(project: &Project, package: &str, test: &str, ending: &str) {
    let run = json!({
        "version": 2, "test": test, "ending": ending, "memory": null,
        "sources": [], "fixes": [], "sound": [], "model_calls": [],
    });
    let folder = test.replace("::", "__");
    project.write(&format!("output/{package}/{folder}/run.json"), &run.to_string());
}

#[test]
fn exactly_the_failed_tests_are_tried_after_a_warning() {
    let project = workspace("mend-selects");
    write_last_run(&project, "shop", "e2e::saves", "failed");
    write_last_run(&project, "shop", "e2e::saves_twice", "passed");
    write_last_run(&project, "shop", "sign_in::saves_twice", "tried_and_failed");
    write_last_run(&project, "blog", "blog::saves", "failed");
    write_last_run(&project, "blog", "e2e::deleted", "failed");
    write_last_run(&project, "blog", "sign_in_once::ada", "failed");

    let printed = project.run("mend --features extra -- --nocapture", "", 1);
    assert!(printed.starts_with("`mend` will press what it proposes"), "{printed}");
    assert!(printed.contains("\nRun it only against an app whose data can be lost."), "{printed}");
    assert_contains_all(
        &printed,
        &[
            "Trying 4 failed tests",
            "e2e::saves reached its end",
            "sign_in::saves_twice still fails",
            "e2e::deleted did not run",
        ],
    );
    assert_eq!(
        project.read("ran"),
        "blog blog::saves try true\nshop e2e::saves try true\nshop sign_in::saves_twice try true\n"
    );
    assert!(project.files("output/runs.d").is_empty());
}

#[test]
fn nothing_runs_unless_a_test_failed_and_trying_is_allowed() {
    let project = workspace("mend-refuses");
    write_last_run(&project, "shop", "e2e::saves", "passed");
    assert_contains_all(&project.run("mend", "", 0), &["No test failed in its last run"]);

    write_last_run(&project, "shop", "e2e::saves", "failed");
    for mode in ["off", "strict", "false"] {
        let printed =
            run_to_end(project.mendwright().arg("mend").env("MENDWRIGHT_HEAL", mode), "", 2);
        assert_contains_all(&printed, &[&format!("MENDWRIGHT_HEAL is `{mode}`")]);
    }
    assert_contains_all(&project.run("mend --workspace", "", 2), &["Leave out `--workspace`"]);
    assert_contains_all(
        &project.run("mend --features absent", "", 2),
        &["none of the failed tests ran"],
    );
    assert!(!project.0.join("ran").exists());
}
