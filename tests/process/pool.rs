//! Tests of the browser pool: how many tests run at once, and when tests share a browser. Also
//! tests that a failure to write records does not change a test's result.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::subject::{Subject, eventually, files_in};

/// One run of one test. The times are in milliseconds.
#[derive(Clone)]
struct RecordedTry {
    start: u64,
    end: u64,
    browser_id: String,
}

/// Runs the tests, and reads from their records when each ran and in which browser.
fn tries_of(subject: Subject) -> Vec<RecordedTry> {
    let mut run = subject.env("MENDWRIGHT_OUTPUT_DIR", "records").start();
    assert!(run.finish().success(), "{}", run.printed);
    eventually("the browsers' folders go", || run.temp_files().is_empty());
    let runs = files_in(&run.folder.path().join("records/runs.d"));
    let read = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let lines: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let started = lines[0]["started"].as_u64().unwrap();
        let duration = lines[lines.len() - 1]["duration"].as_u64().unwrap();
        RecordedTry {
            start: started,
            end: started + duration,
            browser_id: lines[1]["id"].to_string(),
        }
    };
    runs.iter().flat_map(|run| files_in(run)).map(read).collect()
}

fn most_at_once(tries: &[RecordedTry]) -> usize {
    // The recorded times are rounded, so count the tests that are running 5 ms after each start.
    let running_at = |at| tries.iter().filter(|test| (test.start..test.end).contains(&at)).count();
    tries.iter().map(|test| running_at(test.start + 5)).max().unwrap()
}

#[test]
fn sixty_four_threads_wait_their_turn() {
    let tries =
        tries_of(Subject::new("--test-threads 64 one_of_many").settings("pool.concurrency = 3"));
    assert_eq!((tries.len(), most_at_once(&tries)), (64, 3));
}

#[test]
fn nextests_processes_wait_their_turn() {
    let subject = Subject::like_nextest(r#"for n in 1 2 3 4; do "$0" passes & done; wait"#);
    let subject = subject.env("NEXTEST_TEST_THREADS", "4");
    let tries = tries_of(subject.settings("pool.concurrency = 1"));
    assert_eq!((tries.len(), most_at_once(&tries)), (4, 1));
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
    let three = "one_of_many::a_1_0::b_1_0 one_of_many::a_1_0::b_2_1 one_of_many::a_1_0::b_3_2";
    let subject = match runner {
        "cargo" => Subject::new(&format!("--test-threads 2 {three}")),
        _ => Subject::like_nextest(&format!(r#"for test in {three}; do "$0" $test || exit; done"#)),
    };
    let tries = tries_of(subject.settings(settings));
    assert_eq!(
        (tries.len(), BTreeSet::from_iter(tries.iter().map(|test| &test.browser_id)).len()),
        (3, browsers)
    );
}

/// A Firefox serves one test at a time, and is then used again.
#[rstest::rstest]
fn tests_that_run_at_once_have_a_firefox_each(#[values("cargo", "nextest")] runner: &str) {
    let subject = match runner {
        "cargo" => Subject::new("--test-threads 2 one_of_many::a_1_0"),
        _ => Subject::like_nextest(
            r#"for n in 1 2; do (for n in 1 2 3 4; do "$0" passes; done) & done; wait"#,
        ),
    };
    let subject = subject.env("NEXTEST_TEST_THREADS", "2");
    let tries = tries_of(subject.settings("engine = 'firefox'\npool.concurrency = 2"));
    let browsers = BTreeSet::from_iter(tries.iter().map(|test| test.browser_id.clone()));
    assert_eq!((tries.len(), browsers.len()), (8, 2));
    for browser in browsers {
        let in_browser = tries.iter().filter(|test| test.browser_id == browser);
        assert_eq!(most_at_once(&Vec::from_iter(in_browser.cloned())), 1);
    }
}

#[test]
fn an_output_folder_that_cannot_be_written_changes_no_result() {
    let unwritable = |test| Subject::new(test).env("MENDWRIGHT_OUTPUT_DIR", "/proc/none");
    unwritable("passes").expect(true, "records cannot be written to /proc/none");
    let printed = unwritable("--exact fails").expect(false, "no element matches");
    assert!(printed.contains("could not be written"), "{printed}");
}

#[test]
fn a_page_that_was_opened_in_advance_is_fresh() {
    Subject::new("--test-threads 1 gets_a_fresh_page").expect(true, "4 passed");
}

#[test]
fn a_full_disk_changes_no_result() {
    for (ending, words) in [("pass", "1 passed"), ("panic", "as told")] {
        // A file size limit of zero imitates the full disk. With SIGXFSZ ignored, a write fails and
        // does not kill the process.
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", r#"trap '' XFSZ; exec "$0" ends_as_stdin_says"#])
            .arg(&*crate::subject::PROGRAM);
        let mut run = Subject::of(shell).start();
        run.wait_for_output("ready");
        let id = run.child.id().cast_signed();
        let full = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit outlives the call, and the process is one that this test started.
        let status = unsafe { libc::prlimit(id, libc::RLIMIT_FSIZE, &full, std::ptr::null_mut()) };
        assert_eq!(status, 0);
        run.send_line(ending);
        assert_eq!(run.finish().success(), ending == "pass");
        for words in [words, "records cannot be written"] {
            assert!(run.printed.contains(words), "{}", run.printed);
        }
    }
}
