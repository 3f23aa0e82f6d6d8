//! Tests of skipping, serial groups and shared fixtures, as a whole run shows them.

use crate::subject::Subject;

#[test]
fn a_skip_is_printed_with_its_secrets_masked() {
    let printed = Subject::new("skipped_").expect(true, "2 passed");
    assert!(printed.contains("skipped_midway is skipped: the key "), "{printed}");
    assert!(printed.contains("skipped_before_its_panic is skipped: not today"), "{printed}");
    assert!(!printed.contains("hunter2"), "{printed}");
}

#[test]
fn a_skip_in_a_retry_does_not_undo_the_failure() {
    Subject::new("hides_a_failure_with_a_retry").expect(false, "its earlier failure stands");
}

#[test]
fn a_serial_group_holds_across_threads_and_processes() {
    let script =
        r#""$0" takes_its_turn --test-threads 3 & "$0" takes_its_turn --test-threads 3 && wait $!"#;
    let printed = Subject::like_nextest(script).expect(true, "3 passed");
    assert_eq!(printed.matches("3 passed").count(), 2, "{printed}");
}

#[test]
fn a_shared_fixture_is_set_up_once_and_torn_down_after_those_that_use_it() {
    let mut run = Subject::new("shares_fixtures --test-threads 3").start();
    assert!(run.finish().success(), "{}", run.printed);
    let lines = Vec::from_iter(run.printed.lines().filter(|line| line.starts_with("counter: ")));
    // Each of three tests sends a request, and the account sends one at either end.
    assert_eq!(lines, ["counter: set up", "counter: torn down at 5"]);
    assert_eq!(run.temp_files(), Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_broken_shared_fixture_fails_the_run() {
    let run = |part| Subject::new("shares_fixtures::_user_1").env("BREAK", part);
    let printed = run("teardown").expect(false, "the teardown is broken");
    assert!(printed.contains("1 passed"), "{printed}");
    run("handler").expect(false, "the handler is broken");
    run("await").expect(false, "a step was built but never run");
    let with_retry = run("secret").settings("retries = 1");
    let printed = with_retry.expect(false, "it panicked: [secret] is refused");
    assert!(!printed.contains("hunter2"), "{printed}");
    run("cycle").expect(false, "a fixture needs itself");
    run("skip").expect(true, "is skipped: there is no database");
}

#[test]
fn a_teardown_that_closes_the_context_does_not_update_the_har_of_a_failed_test() {
    Subject::new("stops_while_updating_a_har").expect(false, "app.har is left as it is");
}
