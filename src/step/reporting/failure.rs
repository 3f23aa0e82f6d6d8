//! Builds the error of a step that has failed and will not be attempted again. The error has all
//! that could help the user to find the cause, including a screenshot if the page can explain the
//! failure.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *proposal* is a
//! replacement locator that is too uncertain to use until a person accepts it. The *record* is the
//! log of a test's steps.

use super::cause::{self, MOST_LINES_IN_LIST};
use super::details::element_box;
use crate::driver::{self, Obstacle};
use crate::error::{Error, ErrorKind, ErrorParts};
use crate::operation::StepLocator;
use crate::record::StepFailure;
use crate::session::{StepScope, evidence};
use crate::sorting;
use crate::step::blocker::Blocker;
use crate::step::healing::empty_counts;
use crate::step::model::note::ModelNote;
use crate::step::step_run::StepRun;

/// A console error is cut off after this many characters.
const LONGEST_CONSOLE_ERROR: usize = 1000;

const PROPOSAL_ADVICE: &str = "accept or reject the proposal with `cargo mendwright review`, or \
                               try it with `cargo mendwright mend`";

/// Builds the error, and adds the step's proposal to the record if it has one.
pub(in crate::step) async fn build_error(
    run: &StepRun<'_>,
    blocker: Blocker,
    model_notes: &[ModelNote],
) -> Error {
    let StepRun { scope, plan, healing, .. } = run;
    evidence::learn_credentials(&scope.test).await;
    let cause = cause::describe(run, &blocker);
    let has_timed_out = run.deadline.has_passed();
    let was_retried = matches!(blocker, Blocker::Obstacle(Obstacle::Transient(..)));
    // The page's URL, errors and screenshot are left out where they cannot explain the failure: for
    // a mistake in the test, a dead browser, or a navigation that never got as far as a new
    // document. For a step such as `goto`, `has_sent_input` means that it did get that far.
    let has_not_navigated = cause.kind == ErrorKind::Navigation && !run.has_sent_input();
    let is_about_page =
        !has_not_navigated && !matches!(cause.kind, ErrorKind::Usage | ErrorKind::Browser);

    let mut failure = StepFailure {
        call: plan.call.clone(),
        after: has_timed_out.then(|| run.time_allowed()),
        cause: cause.description,
        locator: plan.locator.as_ref().map(describe_locator),
        healed_to: healing.has_healed().then(|| run.target.selector.to_string()),
        expected: plan.expected.clone(),
        actual: None,
        matches: Vec::new(),
        page: scope.driver.as_page().filter(|_| is_about_page).map(|page| page.last_url()),
        waited: if has_timed_out || was_retried { run.log.lines() } else { Vec::new() },
        busy: unfinished_work(run),
        page_errors: if is_about_page { page_errors(scope) } else { Vec::new() },
        unused_routes: scope.record().unused_routes(),
        not_healed: None,
        proposed: Vec::new(),
        nearest: Vec::new(),
        unmatched_call: Vec::new(),
        model: model_notes.iter().map(ModelNote::to_string).collect(),
        advice: cause.advice.map(str::to_owned),
        screenshot: None,
    };
    match blocker {
        Blocker::Obstacle(Obstacle::Mismatch(actual)) => {
            failure.actual = Some(actual);
            failure.unmatched_call = empty_counts::describe_unmatched_call(run).await;
        }
        Blocker::Obstacle(Obstacle::Many { matches, .. }) => failure.matches = matches,
        Blocker::Obstacle(Obstacle::Missing { .. }) => {
            failure.not_healed = healing.refusal.clone();
            failure.nearest = healing.similar_elements.clone();
        }
        _ => {}
    }
    if let Some(proposal) = &healing.proposal {
        failure.not_healed = healing.refusal.clone();
        failure.proposed.clone_from(&proposal.lines);
        failure.nearest.clear();
        failure.advice = Some(PROPOSAL_ADVICE.to_owned());
        proposal.add_to(scope.record());
    }
    if is_about_page {
        let step = Some(run.log.step_number());
        let saved = evidence::save_failure_screenshot(&scope.test, step, element_box(run).await);
        failure.screenshot = Some(match saved.await {
            Ok(path) => path.display().to_string(),
            Err(reason) => format!("none: {reason}"),
        });
    }
    tracing::debug!(kind = ?cause.kind, "failed");
    let redactor = &scope.record().redactor;
    let masked = |text: &String| String::from(redactor.for_message(text));
    let parts = ErrorParts {
        locator: plan.selector().map(ToString::to_string).as_ref().map(masked),
        expected: failure.expected.as_ref().map(masked),
        actual: failure.actual.as_ref().map(masked),
        place: plan.call.site,
    };
    Error::new(cause.kind, redactor.for_terminal(&failure.to_string())).with_parts(parts)
}

fn describe_locator(locator: &StepLocator) -> String {
    match &locator.description {
        Some(description) => format!("{} ({description})", locator.selector),
        None => locator.selector.to_string(),
    }
}

fn unfinished_work(run: &StepRun<'_>) -> Vec<String> {
    let mut lines: Vec<String> =
        cause::lasting_work(run.settling.work_to_report()).map(str::to_owned).collect();
    sorting::sort(&mut lines);
    lines.dedup();
    lines.truncate(MOST_LINES_IN_LIST);
    lines
}

/// The page's latest failed requests and console errors, which often are the real cause.
fn page_errors(scope: &StepScope) -> Vec<String> {
    let mut lines = cause::failed_requests(&scope.driver);
    for message in driver::page::diagnostics(&scope.driver).errors {
        // Secrets are masked before the message is cut, so that the cut cannot go through one.
        let mut message = String::from(scope.record().redactor.mask_secrets(&message));
        if let Some((end, _)) = message.char_indices().nth(LONGEST_CONSOLE_ERROR) {
            message.replace_range(end.., "…");
        }
        lines.push(message);
    }
    lines.dedup();
    lines.split_off(lines.len().saturating_sub(MOST_LINES_IN_LIST))
}
