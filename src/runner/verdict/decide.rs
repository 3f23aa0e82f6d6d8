//! Decides whether a test has passed. Besides an error, a panic or a timeout of its body, these
//! things fail a test:
//!
//! - a fault, which is a failure that no step (an action or assertion of the test) returns, such as
//!   an uncaught error in the page;
//! - a step that was built and never awaited;
//! - a heal (another element used in place of a locator's missing one) under `heal = "strict"`;
//! - `heal = "try"`, a mode in which a test goes on even with the replacement locators that healing
//!   is unsure of, only to show whether they work. No test passes in that mode.

use std::any::Any;

use super::types::{BodyEnding, TestVerdict, VerdictSubject};
use super::{failure_text, report};
use crate::config::HealMode;
use crate::panic;
use crate::record::RunEnding;
use crate::redact::terminal;
use crate::session::{TestState, evidence};

/// Takes the screenshot at the end of a test, while its pages are still open. Here a test counts as
/// failed only if its body has failed, or a page has an uncaught error that the test has not read.
/// For a failed test, returns the line of the report that names the file. Any other test gets a
/// screenshot only under `trace = "always"`, in the recording of its steps. Returns an empty string
/// if the test does not count as failed, if a failed step has just saved its own screenshot, or if
/// none could be taken.
///
/// This is not an `async fn`, because a future that borrowed `ending` would not be `Send`.
pub(crate) fn take_last_screenshot<'a>(
    test: &'a TestState,
    ending: &BodyEnding,
) -> impl Future<Output = String> + use<'a> {
    let has_passed = !ending.has_failed() && !test.has_unread_page_errors();
    let needs_failure_screenshot = !has_passed && !test.record.steps.has_failure_screenshot();
    async move {
        // Collect the browser's cookies and tokens now, so that their values can be hidden in the
        // report and the trace.
        evidence::learn_credentials(test).await;
        let shows_end = needs_failure_screenshot || test.record.writer.always_traces();
        evidence::add_final_snapshots(test, shows_end).await;
        if has_passed {
            evidence::add_final_screenshot_to_trace(test).await;
        }
        if needs_failure_screenshot
            && let Ok(path) = evidence::save_failure_screenshot(test, None, None).await
        {
            return format!("\n  screenshot   {}", path.display());
        }
        String::new()
    }
}

/// Returns the verdict. Also prints the test's heals and the cost of its calls to an AI model.
/// Unless the test is expected to panic, saves its locator fixes for `cargo mendwright review` and,
/// if it has passed without a retry, the descriptions of its elements, by which later runs heal.
/// `screenshot_line` comes from [`take_last_screenshot`].
pub(crate) fn decide_and_report(
    test: &TestState,
    ending: BodyEnding,
    screenshot_line: &str,
    subject: VerdictSubject,
) -> TestVerdict {
    let record = &test.record;
    test.fail_for_page_errors();
    // This is done even if the body has failed, since data that was never seeded may be why.
    record.faults.add_unread_responses();
    if !ending.has_failed() {
        record.faults.add_unread_assertions();
    }
    let is_skipped = matches!(ending, BodyEnding::Skipped(_));
    if is_skipped && record.writer.is_retry() {
        test.add_fault("a retry has skipped the test, so its earlier failure stands".to_owned());
    }
    let heals = record.healing.heals();
    let faults = record.faults.all();
    let has_error_or_fault = ending.has_failed() || !faults.is_empty();
    let fails_for_heals = !has_error_or_fault && heals.iter().any(|heal| heal.strict);
    let is_try_mode = test.settings.heal_for_step(None) == HealMode::Try;
    let is_meant_to_pass = subject != VerdictSubject::ShouldPanicTest;

    // The heals are not printed here if they fail the test, because the failure's text lists them.
    if !fails_for_heals {
        report::print_heals(test, &heals);
    }
    report::annotate_heals_on_github(test, &heals);
    report::print_model_cost(test);
    if is_meant_to_pass && !is_skipped {
        let have_steps_worked = !has_error_or_fault && record.problems_at_end().is_empty();
        let run_ending = match (is_try_mode, have_steps_worked) {
            (false, true) => RunEnding::Passed,
            (false, false) => RunEnding::Failed,
            (true, true) => RunEnding::TriedAndPassed,
            (true, false) => RunEnding::TriedAndFailed,
        };
        report::save_run_file(test, &heals, run_ending);
    }

    // Faults are listed first, since a fault such as a failed route handler is often the reason why
    // a later step has failed.
    let problems = match ending {
        BodyEnding::Panicked(payload) => {
            return verdict_for_panic(test, payload, faults, screenshot_line);
        }
        BodyEnding::Returned(Err(error)) => [faults, vec![error + screenshot_line]].concat(),
        BodyEnding::TimedOut { running_steps } => {
            let timeout = failure_text::timeout(test, &running_steps);
            [faults, vec![timeout + screenshot_line]].concat()
        }
        BodyEnding::Skipped(_) if fails_for_heals => vec![failure_text::strict_mode(&heals)],
        BodyEnding::Skipped(_) if has_error_or_fault => vec![faults.join("\n\n") + screenshot_line],
        BodyEnding::Skipped(reason) => {
            test.notice(&format!("{} is skipped: {reason}", test.info.name));
            return TestVerdict::Skipped { reason: record.redactor.for_terminal(&reason) };
        }
        BodyEnding::Returned(Ok(())) => {
            let mut problems = record.problems_at_end();
            if let Some(last) = problems.last_mut() {
                last.push_str(screenshot_line);
            }
            // The `subject` may also be the closure that a test has passed to `sign_in_once`.
            // `heal = "try"` does not fail that closure, so that the test which has asked for the
            // sign-in goes on. `heal = "try"` then fails that test when the test itself ends.
            if is_try_mode && subject == VerdictSubject::Test {
                problems.push(failure_text::try_mode(test));
            }
            if fails_for_heals {
                problems.push(failure_text::strict_mode(&heals));
            }
            problems
        }
    };
    if problems.is_empty() {
        if is_meant_to_pass && !is_try_mode {
            report::save_memory(test);
        }
        return TestVerdict::Passed;
    }
    let text = problems.join("\n\n");
    let routes = failure_text::unused_routes(test, &text);
    TestVerdict::Failed {
        report: record.redactor.for_terminal(&(text + &routes)),
        // A final failure is not retried. A failure is final under `heal = "try"`, or if it comes
        // only from a step that was never awaited or from a heal under `heal = "strict"`. A retry
        // would fail in the same way.
        is_final: !has_error_or_fault || is_try_mode,
    }
}

/// Returns the verdict for a test that has panicked. Also prints the faults, the screenshot's path
/// and the test's network routes that no request has matched, because the test harness prints no
/// report for a panic. The panic hook has printed the panic's message already.
fn verdict_for_panic(
    test: &TestState,
    payload: Box<dyn Any + Send>,
    faults: Vec<String>,
    screenshot_line: &str,
) -> TestVerdict {
    let redactor = &test.record.redactor;
    let routes = failure_text::unused_routes(test, "");
    let details = faults.join("\n") + screenshot_line + &routes;
    terminal::print_to_test_output(redactor, details.trim_start_matches('\n'));

    let mut problems = faults;
    problems.push(format!("it panicked: {}{routes}", panic::message_of(&*payload)));
    TestVerdict::Panicked { payload, report: redactor.for_terminal(&problems.join("\n\n")) }
}
