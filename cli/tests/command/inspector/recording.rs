//! Records flows with `cargo mendwright record`, and runs the tests that it has written.

use std::path::Path;

use serde_json::Value;

use super::person::{PANEL, Person};
use crate::support::project::{Project, assert_contains_all, run_to_end};

/// Serves the project's folder `site`.
const FOLDER_SERVER: &str = "output_dir = 'output'\n[web_server]\n\
    command = 'python3 -m http.server {port} --bind 127.0.0.1 --directory site'\n\
    url = 'http://127.0.0.1:{port}/'";

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Creates a project without tests, whose web server serves a copy of a folder of `fixtures`.
pub fn project_for(name: &str, fixture: &str) -> Project {
    let project = Project::new(name, "");
    std::fs::remove_file(project.0.join("tests/e2e.rs")).unwrap();
    project.write("src/lib.rs", "");
    project.write("rustfmt.toml", "use_small_heuristics = 'Max'");
    project.write("mendwright.toml", FOLDER_SERVER);
    for file in repository().join("fixtures").join(fixture).read_dir().unwrap().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap();
        project.write(&format!("site/{}", file.file_name().display()), &text);
    }
    project
}

fn record(project: &Project, arguments: &[&str]) -> Person {
    Person::starts(project, project.mendwright().arg("record").args(arguments))
}

/// Runs the recorded tests with these variables, and asserts whether they pass.
#[track_caller]
fn run_recorded(project: &Project, variables: &[(&str, &str)], passes: bool) -> String {
    println!("{}", project.read("tests/recorded.rs"));
    let mut cargo = project.command(env!("CARGO"));
    cargo.args(["test", "--test", "recorded"]).envs(variables.iter().copied());
    if !passes {
        cargo.env("MENDWRIGHT_TIMEOUT", "3s");
    }
    run_to_end(&mut cargo, "", if passes { 0 } else { 101 })
}

#[track_caller]
fn assert_is_written_nowhere(project: &Project, password: &str) {
    for file in project.files("") {
        let bytes = std::fs::read(&file).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(password), "{}", file.display());
    }
}

#[test]
fn a_flow_on_the_notes_app_passes_unedited_and_fails_when_notes_are_not_stored() {
    let project = project_for("record-notes", "recorder");
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("notes.db");
    let settings = format!(
        "output_dir = 'output'\n[web_server]\ncommand = 'cargo run --quiet --manifest-path {:?}'\n\
         url = 'http://127.0.0.1:{{port}}/sign-in'\ntimeout = '15m'\nenv = {{ DATABASE = {database:?} }}",
        repository().join("examples/notes/Cargo.toml")
    );
    project.write("mendwright.toml", &settings);
    let existing = "// Someone's own file.\nuse mendwright::prelude::*;\n";
    project.write("tests/recorded.rs", existing);

    let person = record(&project, &["--name", "adds_a_note"]);
    person.clicks("Sign in", "[name=name]").types("ada").presses("Tab").types("analytical");
    person.clicks("Sign in", "button").takes_offer(r#"to_have_url("/boards/home")"#);
    person.clicks("Notes", "[name=text]").types("Buy milk").presses("Return");
    person.takes_offer(r#"to_have_text("1 note")"#);
    person.clicks("Notes", "[name=text]").types("Call Grace").clicks("Notes", "form button");
    person.sees(PANEL, r#"to_have_text("2 notes")"#).photograph("light");
    person
        .clicks(PANEL, "#theme")
        .sees_that(PANEL, "theme.ariaPressed == 'true'")
        .photograph("dark");
    person.clicks("Notes", "li:first-child button").answers_dialog("Return");
    person.takes_offer("to_be_hidden()").clicks(PANEL, "#finish");
    let (has_succeeded, printed) = person.waits_for_the_end();
    assert!(has_succeeded, "{printed}");
    assert_contains_all(&printed, &["Recorded adds_a_note in", "E2E_PASSWORD=… cargo test"]);
    assert_is_written_nowhere(&project, "analytical");
    let source = project.read("tests/recorded.rs");
    assert!(source.starts_with(existing));
    insta::assert_snapshot!(source);

    let change_database =
        |sql: &str| rusqlite::Connection::open(&database).unwrap().execute_batch(sql).unwrap();
    change_database("DELETE FROM notes");
    run_recorded(&project, &[("E2E_PASSWORD", "analytical")], true);
    change_database(
        "DELETE FROM notes; CREATE TRIGGER lose BEFORE INSERT ON notes BEGIN SELECT RAISE(IGNORE); END",
    );
    let failure = run_recorded(&project, &[("E2E_PASSWORD", "analytical")], false);
    assert_contains_all(&failure, &["1 note", "0 notes"]);
}

fn record_and_break_the_task_list(framework: &str) {
    let project =
        project_for(&format!("record-{framework}"), &format!("frameworks/built/{framework}"));
    project
        .write("site/api/tasks", r#"[{"title":"Tea","done":false},{"title":"Milk","done":false}]"#);
    project.write("tests/tasks.txt", "Jam,Rice");
    let person = record(&project, &[]);
    person.clicks("Tasks", "li:nth-child(2) input").takes_offer(r#"to_have_text("1 left")"#);
    person.clicks("Tasks", "form input").types("Toast").clicks("Tasks", "form button");
    person.takes_offer(r#"to_have_text("2 left")"#);
    person.points_at("Tasks", "li:nth-child(3)").uses_mouse("mousedown 1");
    person.points_at("Tasks", "li:nth-child(2)").points_at("Tasks", "li:first-child");
    person.uses_mouse("mouseup 1").sees_step("drag_to(");
    person.clicks(PANEL, "#assert").sees(PANEL, "Choose what to assert");
    person.clicks("Tasks", "[role=status]").takes_offer("to_be_visible()");
    person.clicks(PANEL, "#undo").sees_that(PANEL, "!steps.textContent.includes('to_be_visible')");
    person.clicks("Tasks", "[type=file]").clicks(PANEL, "#path").types("tests/tasks.txt\n");
    person.takes_offer(r#"to_have_text("4 left")"#);
    person.clicks("Tasks", "li:nth-child(2) button").clicks("Tasks", "[role=dialog] button");
    person.takes_offer(r#"to_have_text("3 left")"#);
    person.presses_ctrl_c_in_the_terminal();
    person.waits_for_the_end();
    // Both apps have the same markup.
    insta::allow_duplicates!(insta::assert_snapshot!(
        "task_list",
        project.read("tests/recorded.rs")
    ));

    run_recorded(&project, &[], true);
    // The app now counts the finished tasks too.
    let script = project.read("site/main.js");
    let count = mendwright::Regex::new(r"\.filter\(\(?\w+\)? ?=> ?!\w+\.done\)").unwrap();
    project.write("site/main.js", &count.replace(&script, ""));
    assert_contains_all(&run_recorded(&project, &[], false), &["1 left", "2 left"]);

    // The trace of that failure has the server's lines under the step that caused them.
    let traces = project.files("output/runs.d");
    let trace = traces.iter().find(|path| path.to_string_lossy().ends_with(".trace.json"));
    let trace: Value = serde_json::from_slice(&std::fs::read(trace.unwrap()).unwrap()).unwrap();
    let lines = trace["server_output"].as_array().unwrap();
    let line = lines.iter().position(|line| line.to_string().contains("GET /main.js")).unwrap();
    assert_eq!(trace["server_output_steps"][line], 1);
}

#[test]
fn a_flow_on_the_react_app_passes_unedited_and_fails_when_the_app_is_broken() {
    record_and_break_the_task_list("react");
}

#[test]
fn a_flow_on_the_vue_app_passes_unedited_and_fails_when_the_app_is_broken() {
    record_and_break_the_task_list("vue");
}

#[test]
fn each_kind_of_action_is_recorded_as_code_that_repeats_it() {
    let project = project_for("record-widgets", "recorder");
    project.write("tests/photo.txt", "");
    let address = "/?access_token=abcd1234efgh5678";
    let person = record(&project, &[address]);
    let app = "Widgets";
    let status = |text: &str| person.takes_offer(&format!("to_have_text({text:?})"));
    person.clicks(app, "[type=checkbox]");
    status("Wrapped");
    person.clicks(app, "label:nth-child(3) input").types("two wordz").presses("BackSpace");
    person.types("s").presses("Escape");
    status("Escaped");
    // The page goes on showing a password that has been erased.
    person.clicks(app, "[type=password]").types("erased-horse").presses("ctrl+a");
    person.presses("BackSpace").sees_step(r#"fill("")"#).clicks(PANEL, "#assert");
    person.sees(PANEL, "Choose what").clicks(app, "[role=status]").sees(PANEL, "to_be_visible");
    person.sees_that(PANEL, "!offers.textContent.includes('horse')");
    person.clicks(app, "[type=password]").types("correct-horse").clicks(app, "#reveal");
    person.sees(app, "Yours is correct-horse").sees_step("Show");
    person.clicks(app, "select").presses("Down").presses("Return");
    status("Size is Large");
    person.clicks(app, "#odd").takes_offer("panic!");
    person.clicks(app, "#rename").answers_dialog("Escape");
    status("Kept");
    person.clicks(app, "#unlock").answers_dialog("Return");
    status("Unlocked");
    person.clicks(app, "#attach").clicks(PANEL, "#path").types("tests/photo.txt\n");
    status("Attached photo.txt");
    person.points_at(app, "#twice").uses_mouse("click --repeat 2 --delay 60 1");
    status("Opened");
    person.clicks(app, "tr:nth-child(2) button");
    status("Editing Milk");
    person.clicks(app, "#tags").types("red,");
    status("Tagged red");
    person.clicks(app, "star-rating >> button");
    status("Rated");
    person.clicks(app, "iframe >> button");
    status("Paid");
    person.points_at(app, "nav span").clicks(app, "#out");
    status("Signed out");
    person.clicks(app, "[target]").clicks("Terms", "button").sees(app, "Agreed");
    person.clicks(app, "[download]").sees_step("suggested_filename");
    // The app's own navigation is no step, even if it comes late. Those of the person are.
    person.clicks(app, "#later").takes_offer("to_have_url");
    person.clicks("Terms", "#details").takes_offer(r#"print").exact()).to_be_visible()"#);
    // The page behind the dialog comes back into the outline, but was on the screen all along.
    person.clicks("Terms", "[role=dialog] button").sees(PANEL, "to_be_hidden");
    person.sees_that(PANEL, "!offers.textContent.includes('to_be_visible')");
    person.takes_offer(r#"print").exact()).to_be_hidden()"#);
    person.clicks("Terms", "h1").turns_to_window().presses("alt+Left").sees_step("go_back");
    person.points_at(app, "[role=status]").presses("F5").sees_step("reload");
    person.clicks(PANEL, "#finish");
    assert!(person.waits_for_the_end().0);
    let secrets =
        [("E2E_PASSPHRASE", "correct-horse"), ("E2E_PASSWORD", "848484"), ("E2E_URL", address)];
    for secret in ["-horse", "848484", "abcd1234efgh5678"] {
        assert_is_written_nowhere(&project, secret);
    }
    insta::assert_snapshot!(project.read("tests/recorded.rs"));
    run_recorded(&project, &secrets, true);
}

#[test]
fn a_file_that_is_not_rust_and_a_name_that_is_none_are_refused() {
    let project = Project::empty("record-refusals");
    project.write("notes.md", "mine");
    assert_contains_all(&project.run("record -o notes.md", "", 2), &["notes.md"]);
    assert_contains_all(&project.run("record --name fn", "", 2), &["such as `signs_in`"]);
    assert_eq!(project.read("notes.md"), "mine");
}
