//! How tests share browsers, and wait their turn.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::subject::{Subject, eventually, files_in};

/// The start, the end and the browser of each test, by its record.
fn tries_of(subject: Subject) -> Vec<(u64, u64, String)> {
    let mut run = subject.env("MENDWRIGHT_OUTPUT_DIR", "records").start();
    assert!(run.finish().success(), "{}", run.printed);
    eventually("the browsers' folders go", || run.temp_files().is_empty());
    let runs = files_in(&run.folder.path().join("records/runs.d"));
    let read = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let lines: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let started = lines[0]["started"].as_u64().unwrap();
        (
            started,
            started + lines[lines.len() - 1]["duration"].as_u64().unwrap(),
            lines[1]["id"].to_string(),
        )
    };
    runs.iter().flat_map(|run| files_in(run)).map(read).collect()
}

fn peak(tries: &[(u64, u64, String)]) -> usize {
    // Both ends are rounded, so a test is taken to be running a little after its start.
    let running_at =
        |at| tries.iter().filter(|(start, end, _)| (*start..*end).contains(&at)).count();
    tries.iter().map(|(start, ..)| running_at(start + 5)).max().unwrap()
}

#[test]
fn sixty_four_threads_wait_their_turn() {
    let tries = tries_of(Subject::new("--test-threads 64 crowd").settings("pool.concurrency = 3"));
    assert_eq!((tries.len(), peak(&tries)), (64, 3));
}

#[test]
fn nextests_processes_wait_their_turn() {
    let subject = Subject::like_nextest(r#"for n in 1 2 3 4; do "$0" passes & done; wait"#);
    let subject = subject.env("NEXTEST_TEST_THREADS", "4");
    let tries = tries_of(subject.settings("pool.concurrency = 1"));
    assert_eq!((tries.len(), peak(&tries)), (4, 1));
}

#[rstest::rstest]
#[case("", 1)]
#[case("pool.max_tests = 2", 2)]
#[case("pool.max_age = '1ms'", 3)]
#[case("isolation = 'process'", 3)]
fn a_browser_is_shared_until_it_is_retired(
    #[case] settings: &str,
    #[case] browsers: usize,
    #[values("cargo", "nextest")] runner: &str,
) {
    let three = "crowd::a_1_0::b_1_0 crowd::a_1_0::b_2_1 crowd::a_1_0::b_3_2";
    let subject = match runner {
        "cargo" => Subject::new(&format!("--test-threads 2 {three}")),
        _ => Subject::like_nextest(&format!(r#"for test in {three}; do "$0" $test || exit; done"#)),
    };
    let tries = tries_of(subject.settings(settings));
    assert_eq!(
        (tries.len(), BTreeSet::from_iter(tries.iter().map(|it| &it.2)).len()),
        (3, browsers)
    );
}

#[test]
fn an_output_folder_that_cannot_be_written_changes_no_verdict() {
    let unwritable = |test| Subject::new(test).env("MENDWRIGHT_OUTPUT_DIR", "/proc/none");
    unwritable("passes").expect(true, "records cannot be written to /proc/none");
    let printed = unwritable("--exact fails").expect(false, "no element matches");
    assert!(printed.contains("could not be written"), "{printed}");
}

#[test]
fn a_page_that_was_started_ahead_is_as_new_as_any() {
    Subject::new("--test-threads 1 begins_afresh").expect(true, "4 passed");
}

#[test]
fn a_disk_that_fills_changes_no_verdict() {
    for (ending, words) in [("pass", "1 passed"), ("panic", "as told")] {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", r#"trap '' XFSZ; exec "$0" ends_as_told"#])
            .arg(&*crate::subject::PROGRAM);
        let mut run = Subject::of(shell).start();
        run.await_words("ready");
        let (id, full) = (run.child.id().cast_signed(), libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // SAFETY: the limit outlives the call, and the process is one that this test started.
        let status = unsafe { libc::prlimit(id, libc::RLIMIT_FSIZE, &full, std::ptr::null_mut()) };
        assert_eq!(status, 0);
        run.tell(ending);
        assert_eq!(run.finish().success(), ending == "pass");
        for words in [words, "records cannot be written"] {
            assert!(run.printed.contains(words), "{}", run.printed);
        }
    }
}
