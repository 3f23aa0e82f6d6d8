//! Puts into words what has blocked a step: for the first line of its failure, and for the list of
//! what it has waited for.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Pending work* is what
//! a page has not finished, such as requests and timers. A *segment* is the part of a locator that
//! searches one frame.

use crate::driver::{self, Obstacle, RequestSummary, Scope, Target, Work, WorkKind};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::step::blocker::Blocker;
use crate::step::step_run::StepRun;

/// A list in a failure message has at most this many lines.
pub(in crate::step) const MOST_LINES_IN_LIST: usize = 5;

/// Why a step fails.
pub(in crate::step) struct FailureCause {
    pub kind: ErrorKind,
    pub description: String,
    /// What the user could do about it.
    pub advice: Option<&'static str>,
}

impl FailureCause {
    fn new(kind: ErrorKind, description: &str) -> Self {
        Self { kind, description: description.to_owned(), advice: None }
    }
}

/// Says why the step would fail if `blocker` were still in its way when the step ends.
pub(in crate::step) fn describe(run: &StepRun<'_>, blocker: &Blocker) -> FailureCause {
    let step_kind = run.plan.kind;
    let is_navigation = step_kind == StepKind::Navigate;
    let timeout_kind = if is_navigation { ErrorKind::Navigation } else { ErrorKind::Timeout };
    let obstacle = match blocker {
        Blocker::Obstacle(obstacle) => obstacle,
        Blocker::Busy(pending) => {
            let (description, advice) = describe_required_work(pending);
            return FailureCause { kind: timeout_kind, description, advice: Some(advice) };
        }
        Blocker::NoAnswer => {
            let description = match (step_kind, run.has_sent_input()) {
                (StepKind::Navigate, _) => "the server did not answer",
                (StepKind::Poll, _) => "the closure did not finish",
                (StepKind::Act(None, _), true) => "the script did not finish",
                (_, true) => "the page did not answer after the input was sent",
                (_, false) => "the page did not answer",
            };
            return FailureCause::new(timeout_kind, description);
        }
    };
    match obstacle {
        Obstacle::Missing { segment } => {
            let missing = frame_or_element(&run.target, *segment);
            FailureCause::new(ErrorKind::NotFound, &format!("no {missing} matches"))
        }
        Obstacle::Many { reason, .. } => FailureCause {
            kind: ErrorKind::Ambiguous,
            description: format!("{reason}, and one is needed"),
            advice: Some(
                "narrow the locator with .filter(…), .name(…) or .exact(), or pick one with \
                 .first() or .nth(…)",
            ),
        },
        Obstacle::Unready(reason) => FailureCause::new(ErrorKind::NotActionable, reason),
        Obstacle::Mismatch(_) if step_kind == StepKind::Poll => {
            FailureCause::new(ErrorKind::Assertion, "the closure's result is not as expected")
        }
        Obstacle::Mismatch(_) => {
            FailureCause::new(ErrorKind::Assertion, "the page is not as expected")
        }
        Obstacle::Pending(reason) if run.plan.expected.is_some() && !is_navigation => {
            FailureCause::new(ErrorKind::Assertion, reason)
        }
        Obstacle::Pending(reason) => FailureCause::new(timeout_kind, reason),
        Obstacle::NeedsModel => FailureCause::new(timeout_kind, "the model was not asked in time"),
        Obstacle::Transient(kind, reason) | Obstacle::Fatal(kind, reason) => {
            FailureCause::new(*kind, reason)
        }
    }
}

/// Returns the cause and the advice for a step that must not go on before this work has ended.
fn describe_required_work(pending: &[Work]) -> (String, &'static str) {
    let find = |is_wanted: fn(WorkKind) -> bool| pending.iter().find(|work| is_wanted(work.kind));
    if find(|kind| kind == WorkKind::Wasm).is_some() {
        let advice = "the page's controls may be dead until it has started; \
                      if the step does not depend on it, add its URL to settle.ignore";
        return ("WebAssembly is still loading".to_owned(), advice);
    }
    if let Some(request) = find(WorkKind::is_loading) {
        let cause = format!("{}, which the last input started, has no answer yet", request.what);
        let advice = "its answer could still change the page; allow more time with .timeout(…), \
                      or if it is meant to stay open, add its URL to settle.ignore";
        return (cause, advice);
    }
    if let Some(retry) = find(|kind| kind == WorkKind::Retry) {
        let cause =
            format!("a request of the last input has failed, and {} is pending", retry.what);
        let advice = "the page may show an error once it gives up; allow more time with \
                      .timeout(…), or if the request does not matter, add its URL to settle.ignore";
        return (cause, advice);
    }
    let indicator = pending.first().map_or("", |indicator| &indicator.what);
    let advice = "allow more time with .timeout(…), or to check the page while it is busy, \
                  use .settle(false)";
    (format!("the page still shows that it is busy, with {indicator}"), advice)
}

/// The lines that `blocker` adds to the list of what the step has waited for.
pub(in crate::step) fn wait_log_lines(blocker: &Blocker, target: &Target) -> Vec<String> {
    let obstacle = match blocker {
        Blocker::Obstacle(obstacle) => obstacle,
        Blocker::Busy(pending) => {
            return lasting_work(pending).map(|what| format!("for {what}")).collect();
        }
        Blocker::NoAnswer => return Vec::new(),
    };
    let line = match obstacle {
        Obstacle::Missing { segment } => {
            format!("for the {} to appear", frame_or_element(target, *segment))
        }
        // A value of several lines would make the list too long. The failure message shows the last
        // value that the step saw under "actual" anyway.
        Obstacle::Mismatch(actual) if actual.contains('\n') => return Vec::new(),
        Obstacle::Mismatch(actual) => format!("while it was {actual}"),
        Obstacle::Unready(reason) | Obstacle::Pending(reason) | Obstacle::Many { reason, .. } => {
            format!("while {reason}")
        }
        Obstacle::Transient(_, reason) => reason.clone(),
        Obstacle::Fatal(..) | Obstacle::NeedsModel => return Vec::new(),
    };
    vec![line]
}

/// The descriptions of pending work, without the rendering that ends with the next animation frame
/// and that any page has at times.
pub(super) fn lasting_work<'a>(
    pending: impl IntoIterator<Item = &'a Work>,
) -> impl Iterator<Item = &'a str> {
    pending
        .into_iter()
        .filter(|work| !work.kind.ends_with_next_frame())
        .map(|work| work.what.as_str())
}

/// What a segment of the locator looks for. Every segment but the last finds a frame.
fn frame_or_element(target: &Target, segment: usize) -> &'static str {
    if segment + 1 < target.selector.segments().len() { "frame" } else { "element" }
}

/// One line for each of the page's latest requests that have failed.
pub(in crate::step) fn failed_requests(scope: &Scope) -> Vec<String> {
    let failed = driver::page::diagnostics(scope).failed;
    let latest = failed.iter().skip(failed.len().saturating_sub(MOST_LINES_IN_LIST));
    let describe = |request: &RequestSummary| {
        let outcome = request.error.clone().or(request.status.map(|status| status.to_string()));
        format!("{} {} ({})", request.method, request.url, outcome.unwrap_or_default())
    };
    latest.map(describe).collect()
}
