//! Tests that no browser process and no temporary file outlives a test run, however the run ends,
//! and that a browser which has died or frozen is replaced.
//!
//! Mendwright starts a cleanup process beside the browser, which kills the browser and removes its
//! folder when the run ends. Under nextest, that process also keeps the browser open from one
//! test's process to the next.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rstest::rstest;

use crate::subject::{RunningSubject, Subject, eventually, files_in};

struct Process {
    id: i32,
    parent: i32,
    command: String,
}

/// Returns all processes except zombies, which have already exited.
fn living_processes() -> Vec<Process> {
    let read = |path: std::path::PathBuf| {
        let id = path.file_name()?.to_str()?.parse().ok()?;
        let stat = fs::read_to_string(path.join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let state = fields.next()?;
        if state == "Z" {
            return None;
        }
        let parent = fields.next()?.parse().ok()?;
        let command = String::from_utf8_lossy(&fs::read(path.join("cmdline")).ok()?).into_owned();
        Some(Process { id, parent, command })
    };
    files_in("/proc".as_ref()).into_iter().filter_map(read).collect()
}

/// Returns the run's descendants, and any detached process whose command line names the run's
/// folder, with its descendants.
fn started_by(run: &RunningSubject) -> Vec<Process> {
    let folder = run.folder.path().to_str().unwrap();
    let mut started = Vec::<Process>::new();
    let mut others = living_processes();
    loop {
        let belongs_to_run = |process: &mut Process| {
            process.parent == run.child.id() as i32
                || process.command.contains(folder)
                || started.iter().any(|member| member.id == process.parent)
        };
        let found: Vec<_> = others.extract_if(.., belongs_to_run).collect();
        if found.is_empty() {
            return started;
        }
        started.extend(found);
    }
}

/// Starts a test that opens a page and then waits for a line on stdin. Returns the run and the
/// processes that it has started.
fn start_run(browser: &str) -> (RunningSubject, Vec<Process>) {
    let mut run = Subject::new("ends_as_stdin_says").env("MENDWRIGHT_BROWSER", browser).start();
    run.wait_for_output("ready");
    let processes = started_by(&run);
    assert!(processes.len() >= 3 && run.temp_files().len() == 1);
    (run, processes)
}

fn signal(id: i32, signal: i32) {
    // SAFETY: `kill` touches no memory, and the process is one that this test started.
    assert_eq!(unsafe { libc::kill(id, signal) }, 0);
}

#[track_caller]
fn assert_all_end(processes: &[Process]) {
    let is_ours = |living: &Process| processes.iter().any(|ours| ours.id == living.id);
    eventually("every process ends", || !living_processes().iter().any(is_ours));
}

/// An empty `MENDWRIGHT_BROWSER` counts as unset, so Mendwright looks for a browser by itself.
const DEFAULT_BROWSER: &str = "";

/// Returns the command of an installed full Chromium, as opposed to the headless shell.
fn full_browser() -> &'static str {
    first_installed(&["chromium", "google-chrome", "chromium-browser"])
}

/// Returns the command of Firefox. As `MENDWRIGHT_BROWSER`, it also chooses the engine.
fn firefox() -> &'static str {
    first_installed(&["firefox", "firefox-esr"])
}

fn first_installed(names: &[&'static str]) -> &'static str {
    let is_installed =
        |name: &&&str| std::process::Command::new(name).arg("--version").output().is_ok();
    names.iter().find(is_installed).expect("a browser, which scripts/test installs")
}

#[rstest]
fn a_run_that_ends_leaves_nothing(
    #[values("pass", "panic", "exit")] ending: &str,
    #[values(DEFAULT_BROWSER, full_browser(), firefox())] browser: &str,
) {
    let (mut run, processes) = start_run(browser);
    run.send_line(ending);
    assert_eq!(run.finish().success(), ending == "pass");
    assert_eq!(run.temp_files(), [""; 0].map(std::path::PathBuf::from));
    assert_all_end(&processes);
}

#[rstest]
fn a_run_that_is_interrupted_leaves_nothing(#[values(libc::SIGINT, libc::SIGTERM)] sent: i32) {
    let (mut run, processes) = start_run(DEFAULT_BROWSER);
    signal(run.child.id() as i32, sent);
    let stdin = run.child.stdin.take();
    assert_eq!(run.child.wait().unwrap().signal(), Some(sent));
    drop(stdin);
    assert!(run.temp_files().is_empty());
    assert_all_end(&processes);
}

/// The other threads go on starting browsers while the signal is being handled.
#[rstest]
fn a_run_that_is_interrupted_while_browsers_start_ends(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let subject = Subject::new("--test-threads 4 one_of_many").env("MENDWRIGHT_BROWSER", browser);
    let mut run = subject.settings("isolation = 'process'").start();
    run.wait_for_output("... ok");
    signal(run.child.id() as i32, libc::SIGTERM);
    eventually("the run ends", || run.child.try_wait().unwrap().is_some());
    eventually("every process ends", || started_by(&run).is_empty());
}

#[rstest]
fn a_run_that_is_killed_leaves_nothing(#[values(DEFAULT_BROWSER, firefox())] browser: &str) {
    let (mut run, processes) = start_run(browser);
    run.child.kill().unwrap();
    assert_all_end(&processes);
    assert!(run.temp_files().is_empty());
}

#[rstest]
fn without_the_cleanup_process_the_browser_still_ends_and_the_next_run_removes_its_folder(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let (mut run, processes) = start_run(browser);
    signal(
        processes.iter().find(|process| process.command.contains("mendwright-cleanup")).unwrap().id,
        libc::SIGKILL,
    );
    run.child.kill().unwrap();
    assert_all_end(&processes);
    assert_eq!(run.temp_files().len(), 1);
    Subject::new("passes").env("TMPDIR", run.folder.path().join("tmp")).expect(true, "1 passed");
    assert!(run.temp_files().is_empty());
}

#[rstest]
fn a_browser_that_dies_fails_its_test_and_is_replaced(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let mut run = Subject::new("--test-threads 1 ends_as_stdin_says passes")
        .env("MENDWRIGHT_BROWSER", browser)
        .start();
    run.wait_for_output("ready");
    signal(browser_among(&started_by(&run)), libc::SIGKILL);
    run.send_line("step");
    run.finish();
    for words in ["title failed: the browser has exited", "1 passed; 1 failed"] {
        assert!(run.printed.contains(words), "{}", run.printed);
    }
    assert!(run.temp_files().is_empty());
}

#[rstest]
fn a_browser_that_is_frozen_fails_its_test_and_is_replaced(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let subject = Subject::new("--test-threads 1 ends_as_stdin_says passes")
        .env("MENDWRIGHT_BROWSER", browser);
    let mut run = subject.settings("timeout = '2s'\npool.health_timeout = '1s'").start();
    run.wait_for_output("ready");
    let processes = started_by(&run);
    signal(browser_among(&processes), libc::SIGSTOP);
    run.send_line("step");
    run.finish();
    for words in ["the page did not answer", "1 passed; 1 failed"] {
        assert!(run.printed.contains(words), "{}", run.printed);
    }
    assert_all_end(&processes);
}

#[rstest]
fn a_tab_that_crashes_fails_its_test_and_no_other(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let subject = Subject::new("--test-threads 1 ends_as_stdin_says passes");
    let mut run = subject.env("MENDWRIGHT_BROWSER", browser).start();
    run.wait_for_output("ready");
    for process in started_by(&run) {
        let arguments = Vec::from_iter(process.command.split(['\0', ' ']));
        if arguments.contains(&"--type=renderer") || arguments.contains(&"tab") {
            signal(process.id, libc::SIGKILL);
        }
    }
    run.send_line("step");
    run.finish();
    for words in ["crashed", "1 passed; 1 failed"] {
        assert!(run.printed.contains(words), "{}", run.printed);
    }
}

/// Starts an imitated nextest run with the shell command `first` as its first test, and returns
/// when that has ended. The run starts its second test when it gets a line on stdin.
fn between_tests(browser: &str, first: &str) -> (RunningSubject, Vec<Process>) {
    let script = format!(r#"{first}; echo between; read -r _; "$0" passes; echo after; read -r _"#);
    let mut run = Subject::like_nextest(&script)
        .env("NEXTEST_TEST_THREADS", "1")
        .env("MENDWRIGHT_BROWSER", browser)
        .settings("pool.health_timeout = '1s'")
        .start();
    run.wait_for_output("between");
    let processes = started_by(&run);
    assert!(processes.iter().any(is_browser));
    (run, processes)
}

#[rstest]
fn a_browser_that_is_kept_between_tests_ends_when_nextest_is_killed(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let (mut run, processes) = between_tests(browser, r#""$0" passes"#);
    run.child.kill().unwrap();
    run.child.wait().unwrap();
    assert_all_end(&processes);
    assert!(run.temp_files().is_empty());
}

#[rstest]
fn a_browser_that_is_kept_between_tests_ends_with_its_cleanup_process(
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let (run, processes) = between_tests(browser, r#""$0" passes"#);
    let is_cleanup_process = |process: &&Process| {
        process.command.contains("mendwright-cleanup") && process.command.contains("lease-")
    };
    signal(processes.iter().find(is_cleanup_process).unwrap().id, libc::SIGKILL);
    assert_all_end(&processes);
    drop(run);
}

#[rstest]
#[case::its_test_exited(r#"echo exit | "$0" ends_as_stdin_says"#, 0)]
#[case::dead(r#""$0" passes"#, libc::SIGKILL)]
#[case::frozen(r#""$0" passes"#, libc::SIGSTOP)]
fn a_browser_that_may_be_broken_is_not_reused_by_the_next_test(
    #[case] first: &str,
    #[case] sent: i32,
    #[values(DEFAULT_BROWSER, firefox())] browser: &str,
) {
    let (mut run, processes) = between_tests(browser, first);
    signal(browser_among(&processes), sent);
    run.printed.clear();
    run.send_line("");
    run.wait_for_output("after");
    assert!(run.printed.contains("1 passed"), "{}", run.printed);
    assert_all_end(&processes);
}

fn is_browser(process: &Process) -> bool {
    process.command.contains("--remote-debugging-p") && !is_browser_helper(process)
}

/// Returns whether a browser has started this process, for example to draw a page.
fn is_browser_helper(process: &Process) -> bool {
    ["--type=", "-contentproc"].iter().any(|argument| process.command.contains(argument))
}

/// Returns the id of the browser's main process, which is recognised by its helper processes.
/// Arguments do not identify it, since a wrapper script has the same ones, and neither does the
/// order of ids, since they wrap around.
fn browser_among(processes: &[Process]) -> i32 {
    let has_helpers =
        |id| processes.iter().any(|process| process.parent == id && is_browser_helper(process));
    processes.iter().find(|process| is_browser(process) && has_helpers(process.id)).unwrap().id
}
