//! Tests of the `[web_server]` setting: the server is started once for a run, its failures are
//! explained, and it ends with the run. Also tests that secrets are masked in a run's output.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::subject::{PROGRAM, RunningSubject, Subject, eventually, files_in};

/// Returns the `command` setting that starts the small web server in `tests/subjects`.
fn app_command() -> String {
    format!("command = \"'{}' --ignored runs_the_web_server\"", PROGRAM.display())
}

fn is_running(process: &str) -> bool {
    std::fs::read(format!("/proc/{process}/cmdline")).is_ok_and(|line| !line.is_empty())
}

/// Returns the process ids that were written to the file `starts`. At each start, the server writes
/// its own id and that of a daemon that it spawns.
fn processes(folder: &Path) -> Vec<String> {
    let starts = std::fs::read_to_string(folder.join("starts")).unwrap_or_default();
    starts.split_whitespace().map(str::to_owned).collect()
}

#[track_caller]
fn assert_server_ends(run: &RunningSubject) {
    let processes = processes(run.folder.path());
    assert_eq!(processes.len(), 2, "it should start once:\n{}", run.printed);
    eventually("the server's tree ends", || !processes.iter().any(|process| is_running(process)));
    eventually("the run's folder goes", || run.temp_files().is_empty());
}

#[test]
fn threads_share_one_server_and_one_sign_in() {
    let settings = format!("[web_server]\n{}\nenv = {{ TITLE = 'on {{port}}' }}", app_command());
    let mut run = Subject::new("visits_the_app --test-threads=3").settings(&settings).start();
    assert!(run.finish().success(), "{}", run.printed);
    assert_eq!(
        (run.printed.matches("title: on ").count(), run.printed.matches("signing in").count()),
        (3, 1)
    );
    assert!(!run.printed.contains("{port}"));
    // After a normal exit, the temporary files are gone as soon as the process has ended.
    assert!(run.temp_files().is_empty());
    assert_server_ends(&run);
}

/// Mendwright recognises nextest by `NEXTEST_RUN_ID`, and takes each test's parent process to be
/// nextest, so a shell can imitate it. CI runs `examples/notes` under the real nextest.
#[test]
fn the_processes_of_a_nextest_run_share_one_server_and_one_sign_in() {
    let mut runner = Command::new("sh");
    let script =
        r#""$0" visitor_1 & "$0" visitor_2 && wait $! && "$0" visitor_3 && echo done && read -r _"#;
    runner.args(["-c", script]).arg(&*PROGRAM);
    let settings = format!("[web_server]\n{}", app_command());
    let mut run = Subject::of(runner).env("NEXTEST_RUN_ID", "one").settings(&settings).start();
    run.wait_for_output("done");
    assert_eq!(run.printed.matches("signing in").count(), 1);
    assert!(processes(run.folder.path()).iter().all(|process| is_running(process)));
    run.finish();
    assert_server_ends(&run);
}

#[test]
fn the_server_ends_when_the_run_is_killed() {
    let mut run = Subject::new("ends_as_stdin_says")
        .settings(&format!("[web_server]\n{}", app_command()))
        .start();
    run.wait_for_output("ready");
    run.child.kill().unwrap();
    assert_server_ends(&run);
}

#[test]
fn several_servers_know_each_others_ports() {
    let command = app_command();
    let settings = format!(
        "base_url = 'http://127.0.0.1:{{web.port}}'\nallowed_hosts = []
        [[web_server]]\nname = 'api'\n{command}\nenv.TITLE = 'api'
        [[web_server]]\nname = 'web'\n{command}\nenv.TITLE = 'talks to {{api.port}}'"
    );
    Subject::new("visits_the_api").settings(&settings).expect(true, "1 passed");
    Subject::new("visits_the_api")
        .settings(&settings.replace("api.port", "db.port"))
        .expect(false, "{db.port} names the port of no web server");
}

#[test]
fn a_server_that_does_not_come_up_shows_its_output_to_every_test() {
    for (rest, words) in [
        ("exit 3'", "exited with status 3 before http://127.0.0.1:"),
        ("sleep 600'\ntimeout = '1s'", "within its `timeout` of 1s: nothing is listening"),
    ] {
        let settings =
            format!("[web_server]\ncommand = 'echo 1 >> starts; echo no database >&2; {rest}");
        let mut run = Subject::new("visits_the_app").settings(&settings).start();
        assert!(!run.finish().success());
        assert_eq!(
            [words, "\n  | no database"].map(|words| run.printed.matches(words).count()),
            [3, 3],
            "{}",
            run.printed
        );
        assert_eq!(processes(run.folder.path()).len(), 1);
    }
}

#[test]
fn a_running_server_is_used_only_if_that_is_asked_for() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let folder = tempfile::tempdir().unwrap();
    let mut app = Command::new(&*PROGRAM);
    // No test run owns this server, so nothing would end the daemon that it starts with `setsid`.
    // Replace `setsid` with a program that does nothing.
    std::os::unix::fs::symlink("/bin/true", folder.path().join("setsid")).unwrap();
    app.args(["--ignored", "runs_the_web_server"]).current_dir(&folder).stdout(Stdio::null());
    let mut app = app
        .env("PATH", folder.path())
        .env("PORT", port.to_string())
        .env("TITLE", "old")
        .spawn()
        .unwrap();
    eventually("it listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());

    let settings = format!("[web_server]\ncommand = 'exit 1'\nurl = 'http://127.0.0.1:{port}'");
    let subject = || Subject::new("visitor_1").settings(&settings);
    let outcomes = std::panic::catch_unwind(|| {
        subject().expect(false, "something is already listening");
        subject().env("MENDWRIGHT_WEB_SERVER_REUSE", "true").expect(true, "title: old");
    });
    let survived = app.try_wait().unwrap().is_none();
    app.kill().and_then(|()| app.wait()).unwrap();
    assert!(outcomes.is_ok() && survived);
}

#[test]
fn a_failed_build_fails_every_test_with_the_compilers_error() {
    let compiler = "echo 1 >> builds; echo 'error[E0425]: cannot find value'; seq 100; \
                    echo 'error: could not compile `app`'";
    let app = format!("'{}' --ignored runs_the_web_server", PROGRAM.display());
    for (keys, words) in [
        (
            format!("build = \"{compiler}; exit 101\"\ncommand = \"{app}\""),
            "failed with status 101",
        ),
        // Like `trunk serve`, this command reports a failed build and then serves the previous one.
        (format!("command = \"{compiler}; {app}\""), "could not compile the app"),
    ] {
        let mut run =
            Subject::new("visits_the_app").settings(&format!("[web_server]\n{keys}")).start();
        assert!(!run.finish().success());
        let words = format!("{words}\n  | error[E0425]: cannot find value");
        assert_eq!(run.printed.matches(&words).count(), 3, "{}", run.printed);
        assert_eq!(std::fs::read_to_string(run.folder.path().join("builds")).unwrap(), "1\n");
    }
    let keys = format!(
        "build = 'echo $MARK > built'\nenv.MARK = 'new'\ncommand = \"TITLE=$(cat built) {app}\""
    );
    Subject::new("visitor_1").settings(&format!("[web_server]\n{keys}")).expect(true, "title: new");
}

#[test]
fn a_base_url_that_does_not_point_at_the_server_is_an_error() {
    let settings = format!("base_url = 'http://localhost:1'\n[web_server]\n{}", app_command());
    Subject::new("passes --exact")
        .settings(&settings)
        .expect(false, "sends the tests to http://localhost:1");
    Subject::new("passes --exact")
        .settings(&settings)
        .env("MENDWRIGHT_BASE_URL", "https://staging.example.test")
        .expect(true, "1 passed");
}

#[test]
fn a_failure_shows_what_the_server_has_printed_during_the_test() {
    let settings = format!("[web_server]\n{}\nenv.API_TOKEN = 'from-the-settings'", app_command());
    let mut run = Subject::new("makes_the_app_print --test-threads=1").settings(&settings).start();
    assert!(!run.finish().success());
    let printed = "printed during this test:\n  | second: [secret] [secret] [secret] \\u{7}\n";
    assert!(run.printed.contains(printed) && !run.printed.contains("first:"), "{}", run.printed);
    let runs = files_in(&run.folder.path().join("output/runs.d"));
    let is_trace = |file: &std::path::PathBuf| file.to_string_lossy().ends_with(".trace.json");
    let trace = std::fs::read_to_string(files_in(&runs[0]).into_iter().find(is_trace).unwrap());
    assert!(trace.unwrap().contains(r#""server_output":["second: [secret] [secret] [secret]"#));
}

#[test]
fn a_command_is_shown_without_its_secrets() {
    let command =
        "API_TOKEN=first-42 DB=postgres://ada:second@db false --api-key third-42 --port 1";
    let shown = "`API_TOKEN=[secret] DB=postgres://[secret]@db false --api-key [secret] --port 1`";
    Subject::new("stores_first")
        .settings(&format!("web_server.command = '{command}'"))
        .expect(false, shown);
}

#[test]
fn neither_a_panic_nor_a_trace_shows_a_credential() {
    let subject = Subject::new("compares_a_secret");
    // A trace quotes the source, which it looks for in the package's folder.
    let sources = subject.folder.path().join("tests/subjects");
    std::fs::create_dir_all(&sources).unwrap();
    std::fs::write(sources.join("main.rs"), include_str!("../subjects/main.rs")).unwrap();
    let mut run = subject.start();
    assert!(!run.finish().success());
    assert!(run.printed.contains(r#"left: "[secret]""#), "{}", run.printed);
    let runs = files_in(&run.folder.path().join("output/runs.d"));
    let files = files_in(&runs[0]).into_iter().filter_map(|it| std::fs::read_to_string(it).ok());
    let all = files.collect::<String>() + &run.printed;
    assert!(all.matches("/a?token=[secret]").count() >= 2, "{all}");
    for credential in ["typed-42", "token=logged", "token=written"] {
        assert!(!all.contains(credential), "{credential} is in {all}");
    }
}

#[test]
fn an_app_on_a_free_port_gets_the_local_storage_that_was_saved_on_another() {
    let origin = |port| {
        format!(
            r#"{{"origin":"http://127.0.0.1:{port}","localStorage":[{{"name":"mark","value":"saved"}}]}}"#
        )
    };
    for (origins, words) in
        [(origin(2), "left: \"saved\""), (origin(2) + "," + &origin(3), "several other ports")]
    {
        let settings = format!("storage_state = 'state.json'\n[web_server]\n{}", app_command());
        let subject = Subject::new("stores_first").settings(&settings);
        std::fs::write(
            subject.folder.path().join("state.json"),
            format!(r#"{{"origins":[{origins}]}}"#),
        )
        .unwrap();
        subject.expect(false, words);
    }
}
