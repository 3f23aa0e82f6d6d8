//! Nothing outlives a run.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rstest::rstest;

use crate::subject::{Running, Subject, eventually, files_in};

struct Process {
    id: i32,
    parent: i32,
    command: String,
}

/// All but zombies, which only wait for someone to read their exit code.
fn living_processes() -> Vec<Process> {
    let read = |path: std::path::PathBuf| {
        let id = path.file_name()?.to_str()?.parse().ok()?;
        let stat = fs::read_to_string(path.join("stat")).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let parent =
            fields.next().filter(|state| *state != "Z").and(fields.next())?.parse().ok()?;
        let command = String::from_utf8_lossy(&fs::read(path.join("cmdline")).ok()?).into_owned();
        Some(Process { id, parent, command })
    };
    files_in("/proc".as_ref()).into_iter().filter_map(read).collect()
}

/// The run's descendants, and any process that left the family but names the run's folder.
fn started_by(run: &Running) -> Vec<Process> {
    let folder = run.folder.path().to_str().unwrap();
    let (mut family, mut others) = (Vec::<Process>::new(), living_processes());
    loop {
        let is_kin = |process: &mut Process| {
            process.parent == run.child.id() as i32
                || process.command.contains(folder)
                || family.iter().any(|member| member.id == process.parent)
        };
        let kin: Vec<_> = others.extract_if(.., is_kin).collect();
        if kin.is_empty() {
            return family;
        }
        family.extend(kin);
    }
}

fn open(browser: &str) -> (Running, Vec<Process>) {
    let mut run = Subject::new("ends_as_told").env("MENDWRIGHT_BROWSER", browser).start();
    run.await_words("ready");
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

/// An empty setting is no setting, so the browser is the one that is found.
const FOUND: &str = "";

fn full_browser() -> &'static str {
    let names = ["chromium", "google-chrome", "chromium-browser"];
    let is_installed =
        |name: &&str| std::process::Command::new(name).arg("--version").output().is_ok();
    names.into_iter().find(is_installed).expect("a full browser; scripts/test installs one")
}

#[rstest]
fn a_run_that_ends_leaves_nothing(
    #[values("pass", "panic", "exit")] ending: &str,
    #[values(FOUND, full_browser())] browser: &str,
) {
    let (mut run, processes) = open(browser);
    run.tell(ending);
    assert_eq!(run.finish().success(), ending == "pass");
    assert_eq!(run.temp_files(), [""; 0].map(std::path::PathBuf::from));
    assert_all_end(&processes);
}

#[rstest]
fn a_run_that_is_interrupted_leaves_nothing(#[values(libc::SIGINT, libc::SIGTERM)] sent: i32) {
    let (mut run, processes) = open(FOUND);
    signal(run.child.id() as i32, sent);
    let stdin = run.child.stdin.take();
    assert_eq!(run.child.wait().unwrap().signal(), Some(sent));
    drop(stdin);
    assert!(run.temp_files().is_empty());
    assert_all_end(&processes);
}

#[test]
fn a_run_that_is_killed_leaves_nothing() {
    let (mut run, processes) = open(FOUND);
    run.child.kill().unwrap();
    assert_all_end(&processes);
    assert!(run.temp_files().is_empty());
}

#[test]
fn without_its_janitor_the_browser_still_ends_and_the_next_run_sweeps() {
    let (mut run, processes) = open(FOUND);
    signal(
        processes.iter().find(|process| process.command.contains("mendwright-janitor")).unwrap().id,
        libc::SIGKILL,
    );
    run.child.kill().unwrap();
    assert_all_end(&processes);
    assert_eq!(run.temp_files().len(), 1);
    Subject::new("passes").env("TMPDIR", run.folder.path().join("tmp")).expect(true, "1 passed");
    assert!(run.temp_files().is_empty());
}

#[test]
fn a_browser_that_dies_fails_its_test_and_is_replaced() {
    let mut run = Subject::new("--test-threads 1 ends_as_told passes").start();
    run.await_words("ready");
    signal(browser_among(&started_by(&run)), libc::SIGKILL);
    run.tell("step");
    run.finish();
    for words in ["title failed: the browser has exited", "1 passed; 1 failed"] {
        assert!(run.printed.contains(words), "{}", run.printed);
    }
    assert!(run.temp_files().is_empty());
}

#[test]
fn a_browser_that_is_frozen_fails_its_test_and_is_replaced() {
    let subject = Subject::new("--test-threads 1 ends_as_told passes");
    let mut run = subject.settings("timeout = '2s'\npool.health_timeout = '1s'").start();
    run.await_words("ready");
    let processes = started_by(&run);
    signal(browser_among(&processes), libc::SIGSTOP);
    run.tell("step");
    run.finish();
    for words in ["the page did not answer", "1 passed; 1 failed"] {
        assert!(run.printed.contains(words), "{}", run.printed);
    }
    assert_all_end(&processes);
}

/// A nextest run, between its first test and its last.
fn between_tests(first: &str) -> (Running, Vec<Process>) {
    let script = format!(r#"{first}; echo between; read -r _; "$0" passes; echo after; read -r _"#);
    let mut run = Subject::like_nextest(&script)
        .env("NEXTEST_TEST_THREADS", "1")
        .settings("pool.health_timeout = '1s'")
        .start();
    run.await_words("between");
    let processes = started_by(&run);
    assert!(processes.iter().any(is_browser));
    (run, processes)
}

#[test]
fn a_browser_that_is_handed_on_ends_with_nextest_though_that_is_killed() {
    let (mut run, processes) = between_tests(r#""$0" passes"#);
    run.child.kill().unwrap();
    run.child.wait().unwrap();
    assert_all_end(&processes);
    assert!(run.temp_files().is_empty());
}

#[test]
fn a_browser_that_is_handed_on_ends_with_its_keeper() {
    let (run, processes) = between_tests(r#""$0" passes"#);
    let is_keeper = |it: &&Process| it.command.contains("janitor") && it.command.contains("lease-");
    signal(processes.iter().find(is_keeper).unwrap().id, libc::SIGKILL);
    assert_all_end(&processes);
    drop(run);
}

#[rstest]
#[case::its_test_broke_off(r#"echo exit | "$0" ends_as_told"#, 0)]
#[case::dead(r#""$0" passes"#, libc::SIGKILL)]
#[case::frozen(r#""$0" passes"#, libc::SIGSTOP)]
fn a_browser_in_doubt_is_not_handed_on(#[case] first: &str, #[case] sent: i32) {
    let (mut run, processes) = between_tests(first);
    signal(browser_among(&processes), sent);
    run.printed.clear();
    run.tell("");
    run.await_words("after");
    assert!(run.printed.contains("1 passed"), "{}", run.printed);
    assert_all_end(&processes);
}

fn is_browser(process: &Process) -> bool {
    process.command.contains("--remote-debugging-pipe") && !process.command.contains("--type=")
}

/// A wrapper script has the same arguments, and ids wrap around, so only the children tell.
fn browser_among(processes: &[Process]) -> i32 {
    let has_helpers =
        |id| processes.iter().any(|it| it.parent == id && it.command.contains("--type="));
    processes.iter().find(|it| is_browser(it) && has_helpers(it.id)).unwrap().id
}
