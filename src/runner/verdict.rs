//! Whether a test passed, and what is said about it.

use std::any::Any;
use std::fmt;

use super::aftermath;
use crate::config::HealMode;
use crate::record::{Call, Heal, RunEnding};
use crate::session::TestState;
use crate::session::evidence;

/// What a test may return.
#[diagnostic::on_unimplemented(
    message = "a #[resilient_test] must return `()` or `Result<(), E>` where `E: Debug`",
    label = "returns `{Self}`"
)]
pub trait Outcome {
    /// The failure, as it will be printed.
    fn into_result(self) -> Result<(), String>;
}

impl Outcome for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

impl<E: fmt::Debug> Outcome for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| format!("{error:?}"))
    }
}

/// Why a test failed. The harness prints its `Debug`.
pub struct Report(String);

impl Report {
    pub(super) fn new(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub(super) enum Ending {
    Returned(Result<(), String>),
    Panicked(Box<dyn Any + Send>),
    /// With the steps that were under way.
    TimedOut(Vec<Call>),
}

pub(super) enum Verdict {
    Passed,
    Failed {
        report: String,
        /// It is a mistake in the test, which another try cannot cure.
        is_final: bool,
    },
    /// With the test's own panic, to be resumed, and what may be shown of it.
    Panicked(Box<dyn Any + Send>, String),
}

impl Verdict {
    pub fn failure(&self) -> Option<String> {
        match self {
            Self::Passed => None,
            Self::Failed { report, .. } => Some(report.clone()),
            Self::Panicked(_, text) => Some(text.clone()),
        }
    }
}

/// The line that names a screenshot of a failure, unless a failed step has just named one.
pub(super) fn evidence_for<'a>(
    test_state: &'a TestState,
    ending: &Ending,
) -> impl Future<Output = String> + use<'a> {
    let has_passed =
        matches!(ending, Ending::Returned(Ok(()))) && !test_state.has_unread_page_errors();
    let is_wanted = !has_passed && !test_state.record.steps.has_failure_screenshot();
    async move {
        evidence::learn_credentials(test_state).await;
        let path = if is_wanted {
            evidence::save_failure_screenshot(test_state, None, None).await.ok()
        } else {
            None
        };
        if has_passed {
            evidence::add_final_screenshot_to_trace(test_state).await;
        }
        path.map(|path| format!("\n  screenshot   {}", path.display())).unwrap_or_default()
    }
}

pub(super) fn judge(
    test_state: &TestState,
    ending: Ending,
    evidence: String,
    is_meant_to_pass: bool,
) -> Verdict {
    let record = &test_state.record;
    test_state.fail_for_page_errors();
    if matches!(ending, Ending::Returned(Ok(()))) {
        record.faults.add_unread_assertions();
    }
    let (heals, faults) = (record.healing.heals(), record.faults.all());
    let has_failed = !matches!(ending, Ending::Returned(Ok(()))) || !faults.is_empty();
    let fails_for_heals = !has_failed && heals.iter().any(|heal| heal.strict);
    if !fails_for_heals {
        aftermath::announce(test_state, &heals);
    }
    aftermath::annotate(test_state, &heals);
    aftermath::announce_cost(test_state);
    let is_trying = test_state.settings.heal_for_step(None) == HealMode::Try;
    if is_meant_to_pass {
        let has_worked = !has_failed && record.problems_at_end().is_empty();
        let run_ending = match (is_trying, has_worked) {
            (false, true) => RunEnding::Passed,
            (false, false) => RunEnding::Failed,
            (true, true) => RunEnding::TriedAndPassed,
            (true, false) => RunEnding::TriedAndFailed,
        };
        aftermath::leave_run(test_state, &heals, run_ending);
    }
    // A handler that has failed is often why a later step did.
    let problems = match ending {
        Ending::Panicked(panic) => {
            let routes = unused_routes(test_state, "");
            let context = faults.join("\n") + &evidence + &routes;
            crate::redact::terminal::print_to_test_output(
                &record.redactor,
                context.trim_start_matches('\n'),
            );
            let cause = format!("it panicked: {}{routes}", crate::panic::message_of(&*panic));
            let text = record.redactor.for_terminal(&[faults, vec![cause]].concat().join("\n\n"));
            return Verdict::Panicked(panic, text.into());
        }
        Ending::Returned(Err(problem)) => [faults, vec![problem + &evidence]].concat(),
        Ending::TimedOut(running) => {
            [faults, vec![timed_out(test_state, &running) + &evidence]].concat()
        }
        Ending::Returned(Ok(())) => {
            let mut problems = record.problems_at_end();
            if let Some(last) = problems.last_mut() {
                last.push_str(&evidence);
            }
            // The test that has asked for a sign-in goes on, and is failed in its stead.
            let is_sign_in = test_state.info.name.starts_with(super::SIGN_IN_CRATE);
            problems.extend(
                (is_trying && is_meant_to_pass && !is_sign_in).then(|| try_failure(test_state)),
            );
            problems.extend(fails_for_heals.then(|| strict_failure(&heals)));
            problems
        }
    };
    if !problems.is_empty() {
        let report = problems.join("\n\n");
        let routes = unused_routes(test_state, &report);
        let is_final = !has_failed || is_trying;
        return Verdict::Failed {
            report: record.redactor.for_terminal(&(report + &routes)).into(),
            is_final,
        };
    }
    if is_meant_to_pass && !is_trying {
        aftermath::remember(test_state);
    }
    Verdict::Passed
}

/// A line for each route that no request has matched, unless a failed step has named it in
/// `report`.
fn unused_routes(test_state: &TestState, report: &str) -> String {
    let routes = test_state.record.unused_routes();
    let unnamed = routes.iter().filter(|route| !report.contains(*route));
    unnamed.map(|route| format!("\n  no request   {route}")).collect()
}

fn timed_out(test_state: &TestState, running: &[Call]) -> String {
    let mut lines: Vec<_> = running.iter().map(|call| format!("\n  still in     {call}")).collect();
    let last = test_state
        .record
        .steps
        .last_started()
        .filter(|last| running.iter().all(|call| call.site != last.site));
    lines.extend(last.map(|call| format!("\n  last step    {call}")));
    format!(
        "the test did not end within its test_timeout of {:?}{}",
        test_state.settings.test_timeout,
        lines.concat()
    )
}

fn try_failure(test_state: &TestState) -> String {
    let followed = test_state
        .record
        .healing
        .proposals()
        .into_iter()
        .filter(|fix| fix.proposed.as_ref().is_some_and(|it| it.was_followed));
    let listed: String =
        followed.map(|fix| format!("\n  - {}\n  + {}", fix.old(), fix.proposal())).collect();
    let outcome = match listed.is_empty() {
        true => "It needed no proposal.".to_owned(),
        false => format!(
            "It followed these proposals:{listed}\nAccept or reject each with `cargo mendwright review`."
        ),
    };
    format!("the test reached its end, but `heal` is `try`, under which no test passes. {outcome}")
}

fn strict_failure(heals: &[Heal]) -> String {
    let fixes: String = heals.iter().map(|heal| format!("\n{heal}")).collect();
    let next = Heal::NEXT_COMMAND;
    format!("the test passed only by healing, and `heal` is `strict`:{fixes}\n{next}")
}
