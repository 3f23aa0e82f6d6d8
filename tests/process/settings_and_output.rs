//! Tests of a whole run as a user sees it: settings from files and variables, what is printed, the
//! files that are left, and retries.

use std::io::{Read, Write};

use crate::subject::{Subject, files_in};

/// Starts a server that answers every request with an empty page, except that it never answers
/// `/hang`. Returns its URL.
fn serve() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = |mut socket: std::net::TcpStream| {
        let mut request = [0; 4096];
        while socket.read(&mut request).is_ok_and(|length| length > 0) {
            if !request.starts_with(b"GET /hang") {
                let _ = socket.write_all(
                    b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 0\r\n\r\n",
                );
            }
        }
    };
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            std::thread::spawn(move || answer(socket));
        }
    });
    url
}

#[test]
fn tests_share_a_browser_but_no_storage() {
    let mut run = Subject::new("--test-threads 1 stores_")
        .browser_script(r#"echo >> "$0.starts"; exec "$browser" "$@""#)
        .settings(&format!("base_url = '{}'", serve()))
        .start();
    assert!(run.finish().success() && run.printed.contains("2 passed"), "{}", run.printed);
    assert_eq!(std::fs::read_to_string(run.folder.path().join("browser.starts")).unwrap(), "\n");
}

#[test]
fn the_record_agrees_with_the_harness_about_an_expected_panic() {
    for (test, passes) in [("should_panic", true), ("panics_with_other_words", false)] {
        let mut run = Subject::new(test).start();
        assert_eq!(run.finish().success(), passes, "{}", run.printed);
        let files = files_in(&files_in(&run.folder.path().join("output/runs.d"))[0]);
        let record = files.iter().find(|file| file.extension().is_some_and(|it| it == "jsonl"));
        let record = std::fs::read_to_string(record.unwrap()).unwrap();
        assert!(record.contains(&format!("\"passed\":{passes}")), "{record}");
    }
}

/// A script in front of the browser misspells the CDP command that applies the setting, so that the
/// browser refuses the command.
#[rstest::rstest]
#[case("offline = true", "Network.emulateNetworkConditions", "`offline`")]
#[case("extra_http_headers.x-tenant = 'a'", "Network.setExtraHTTPHeaders", "`extra_http_headers`")]
#[case("http_credentials = 'a:b'", "Fetch.enable", "routes and credentials")]
fn a_setting_that_the_browser_refuses_fails_the_test(
    #[case] setting: &str,
    #[case] command: &str,
    #[case] name: &str,
) {
    let script = format!(r#"sed -uz 's/{command}/&X/' <&3 4>&- | "$browser" "$@" 3<&0"#);
    let subject = Subject::new("passes --exact").settings(setting).browser_script(&script);
    subject.expect(false, &format!("refused to set up {name}"));
}

#[test]
fn files_and_request_bodies_take_bounded_memory() {
    eprintln!("{}", Subject::new("sends_large_data").expect(true, "1 passed"));
}

#[test]
fn ignored_tests_run_only_when_asked() {
    Subject::new("is_ignored").expect(true, "1 ignored");
    Subject::new("is_ignored --ignored").expect(false, "it ran");
}

#[test]
fn a_heal_is_announced_though_output_is_captured() {
    let printed = Subject::new("heals").expect(true, "mendwright: healed tests/subjects/main.rs:");
    assert!(printed.contains("  + get_by_role(Role::Button).name(\"Save\").exact()"), "{printed}");
}

#[test]
fn on_github_actions_a_heal_is_also_an_annotation() {
    let printed = Subject::new("heals").env("GITHUB_ACTIONS", "true").expect(true, "healed");
    let line = printed
        .lines()
        .find(|line| line.starts_with("::warning file=tests/subjects/main.rs,line="));
    assert!(
        line.is_some_and(|line| line.contains("::- locator(\"#saveAll\")%0A+ get_by_role")),
        "{printed}"
    );
    assert!(!Subject::new("heals").expect(true, "healed").contains("::warning"));
}

#[test]
fn memory_is_not_written_in_ci_or_by_a_second_try() {
    for (name, value, is_written) in
        [("NEXTEST_ATTEMPT", "1", true), ("NEXTEST_ATTEMPT", "2", false), ("CI", "true", false)]
    {
        let mut run = Subject::new("is_remembered").env(name, value).start();
        assert!(run.finish().success(), "{}", run.printed);
        let file = run.folder.path().join("tests/mendwright/subjects.is_remembered.toml");
        assert_eq!(file.exists(), is_written, "{name}={value}");
    }
}

#[test]
fn the_heal_variable_overrides_the_attribute_and_the_step() {
    Subject::new("heals").env("MENDWRIGHT_HEAL", "off").expect(false, "healing is off");
    Subject::new("heals").env("MENDWRIGHT_HEAL", "strict").expect(false, "passed only by healing");
    Subject::new("heals").settings("heal = 'off'").expect(true, "healed");
}

#[test]
fn bad_settings_and_unknown_variables_fail_and_are_recorded() {
    let in_file = Subject::new("passes").settings("\r\ntimout = '1s'");
    let in_variable = Subject::new("passes").env("MENDWRIGHT_TIMOUT", "1s");
    for (subject, words) in [
        (in_file, "mendwright.toml:2: unknown setting"),
        (in_variable, "did you mean MENDWRIGHT_TIMEOUT?"),
    ] {
        let mut run = subject.env("MENDWRIGHT_RUN_ID", "ci").start();
        assert!(!run.finish().success() && run.printed.contains(words), "{}", run.printed);
        let files = files_in(&run.folder.path().join("output/runs.d/ci"));
        let has_failure = |file| std::fs::read_to_string(file).unwrap().contains(words);
        assert!(files.iter().any(has_failure), "{files:?}");
    }
}

#[test]
fn an_ignored_request_is_not_waited_for() {
    let subject = || Subject::new("ignores_an_open_request").env("MENDWRIGHT_BASE_URL", serve());
    subject().expect(false, "/hang?id=1, which the last input started");
    subject().settings("settle.ignore = ['/hang']").expect(true, "1 passed");
}

#[test]
fn a_browser_that_will_not_start_is_explained_and_passes_no_test() {
    Subject::new("passes")
        .browser_script("echo 'libnss3.so is missing' >&2")
        .expect(false, "exited at once\n  | libnss3.so is missing");
    Subject::new("passes")
        .env("MENDWRIGHT_BROWSER", "/no/such")
        .expect(false, "which is not a program");
    Subject::new("should_panic")
        .env("MENDWRIGHT_BROWSER", "/no/such")
        .expect(false, "which is not a program");
}

#[test]
fn a_failure_leaves_its_screenshot_in_the_output_folder() {
    let mut run = Subject::new("--exact fails").start();
    assert!(!run.finish().success());
    let screenshot = run.folder.path().join("output/mendwright/subjects__fails/failure-1.png");
    assert!(screenshot.is_file());
    assert!(run.printed.contains(screenshot.to_str().unwrap()), "{}", run.printed);
}

#[test]
fn a_retry_by_nextest_keeps_the_screenshots_of_the_earlier_tries() {
    let kept_after = |attempts: &str| {
        let script =
            format!(r#"for n in {attempts}; do NEXTEST_ATTEMPT=$n "$0" --exact fails; done"#);
        let mut run = Subject::like_nextest(&script).start();
        assert!(!run.finish().success());
        let folder = run.folder.path().join("output/mendwright/subjects__fails");
        ["failure-1.png", "retry-1-failure-1.png"].map(|name| folder.join(name).exists())
    };
    assert_eq!(kept_after("1 2"), [true, true]);
    assert_eq!(kept_after("2 1"), [true, false]);
}

#[test]
fn steps_are_tracing_spans_without_secrets() {
    let subject = Subject::new("logs --nocapture").env("RUST_LOG", "trace").env("NO_COLOR", "1");
    let printed = subject
        .expect(true, r#"step{name=fill locator=locator("input") at=tests/subjects/main.rs:"#);
    assert!(!printed.contains("hunter2"), "{printed}");
}

#[test]
fn a_new_snapshot_fails_and_waits_for_review() {
    let subject = Subject::new("has_a_new_snapshot");
    let workspace = subject.folder.path().to_owned();
    let mut run = subject.env("INSTA_WORKSPACE_ROOT", &workspace).start();
    assert!(!run.finish().success());
    let pending = workspace.join("tests/subjects/snapshots/subjects__has_a_new_snapshot.snap.new");
    assert!(std::fs::read_to_string(pending).unwrap().ends_with("- heading \"New\" [level=1]\n"));
}

#[test]
fn a_pass_on_a_later_try_is_reported_and_writes_no_memory() {
    Subject::new("is_flaky").expect(false, "\"Wait\"");
    let mut run =
        Subject::new("is_flaky").settings("retries = 2").env("GITHUB_ACTIONS", "true").start();
    assert!(run.finish().success());
    for words in [
        "subjects::is_flaky is flaky: it passed on try 2",
        "try 1: to_have_text failed",
        "::warning title=Flaky",
    ] {
        assert!(run.printed.contains(words), "no {words:?} in:\n{}", run.printed);
    }
    let screenshot =
        run.printed.lines().find_map(|line| line.trim().strip_prefix("screenshot")).unwrap();
    assert!(std::path::Path::new(screenshot.trim()).exists());
    assert!(!run.folder.path().join("tests").exists());
    Subject::new("--exact fails").settings("retries = 1").expect(false, "retry-1-failure-1.png");
}

#[test]
fn nextests_processes_wait_for_a_long_poll_once_and_print_how_to_ignore_it() {
    let twice = r#"for n in 1 2; do "$0" checks_beside_a_long_poll || exit; done"#;
    let line = r#"settle.ignore = ["/updates"]"#;
    let printed = Subject::like_nextest(twice).expect(true, line);
    let waits: Vec<_> =
        printed.lines().filter_map(|it| it.strip_prefix("whole timeout: ")).collect();
    assert_eq!((waits, printed.matches(line).count()), (vec!["true", "false"], 1));
    Subject::new("checks_beside_a_long_poll").settings(line).expect(true, "whole timeout: false");
}

#[test]
fn an_unexpected_message_of_an_expected_panic_is_printed_without_its_secret() {
    let printed = Subject::new("gives_its_panic_a_password")
        .expect(false, r#"its panic should have held "these words": it was [secret]"#);
    assert!(!printed.contains("hunter2"), "{printed}");
}
