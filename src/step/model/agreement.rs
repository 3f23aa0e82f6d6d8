//! Decides which remedy the advice of a step's models amounts to. Advice counts only if its model
//! is sure enough and, with `ai.second`, if both models advise the same.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *remedy* is what an
//! AI model advises for a stuck step, such as using another element or waiting longer.

use super::frame_captures::FrameCaptures;
use super::recovery_request::{RecoveryRequest, RemedyKind};
use crate::ai::{StepAdvice, StepVerdict};
use crate::record::{Move, Remedy};
use crate::session::StepScope;

/// Two points of a canvas count as the same if they are at most this many CSS pixels apart along
/// each side. That is half the smallest size that WCAG allows for a control.
const POINT_TOLERANCE: u32 = 12;

/// A remedy whose elements are numbers in the list that the models were shown. `None` says that the
/// step cannot be done.
type Choice = Option<Remedy<usize>>;

/// Returns what all the models advise, or why their advice does not count.
pub(super) fn agreed_remedy(
    scope: &StepScope,
    advice: &[StepAdvice],
    captures: &FrameCaptures,
    request: &RecoveryRequest,
) -> Result<Choice, String> {
    let mut choices = scope
        .test
        .models
        .all_or_first_problem(advice.iter().map(|it| choice_of(scope, it, request)))?;
    match &choices[..] {
        [first, second] if !are_same(first, second) => Err(format!(
            "the models disagree: the first would {}, and the second would {}",
            describe(first, captures),
            describe(second, captures)
        )),
        _ => Ok(choices.swap_remove(0)),
    }
}

/// Returns what one model advises. Fails if it is too unsure. Two kinds of advice are never too
/// unsure: to proceed with the step as it is, and to fail a step that has been tried already.
fn choice_of(
    scope: &StepScope,
    advice: &StepAdvice,
    request: &RecoveryRequest,
) -> Result<Choice, String> {
    let least_confidence = scope.settings().ai.min_confidence;
    let is_sure = advice.confidence >= least_confidence;
    // A handler that the test has registered for this kind of failure comes before the model's
    // remedy.
    let has_handler = is_sure
        && request.allows(RemedyKind::Handler)
        && scope.state.idle_failure_handler(advice.failure).is_some();
    Ok(Some(match &advice.verdict {
        StepVerdict::Proceed => Remedy::Proceed,
        _ if has_handler => Remedy::Handler { failure: advice.failure },
        // An unsure `fail` must not stop a step that has not even been tried.
        StepVerdict::Fail if is_sure || !request.is_before_attempt => return Ok(None),
        _ if !is_sure => {
            return Err(format!(
                "it is less sure than the `ai.min_confidence` of {least_confidence}"
            ));
        }
        StepVerdict::Retry | StepVerdict::Fail => Remedy::Wait,
        StepVerdict::Element(number) => Remedy::Element { element: *number, point: None },
        // A point has no element number. The caller looks up its canvas.
        StepVerdict::Point(point) => Remedy::Element { element: 0, point: Some(*point) },
        StepVerdict::Moves(moves) => Remedy::Moves { moves: moves.clone() },
    }))
}

fn are_same(first: &Choice, second: &Choice) -> bool {
    match (first, second) {
        (
            Some(Remedy::Element { point: Some(one), .. }),
            Some(Remedy::Element { point: Some(other), .. }),
        ) => one.iter().zip(other).all(|(one, other)| one.abs_diff(*other) <= POINT_TOLERANCE),
        _ => first == second,
    }
}

/// Returns words that follow "the model would".
fn describe(choice: &Choice, captures: &FrameCaptures) -> String {
    let element = |number: usize| {
        captures.describe_listed(number).unwrap_or_else(|_| "an element that was not listed".into())
    };
    match choice {
        None => "fail the step".to_owned(),
        Some(Remedy::Proceed) => "go ahead".to_owned(),
        Some(Remedy::Wait) => "wait".to_owned(),
        Some(Remedy::Handler { failure }) => format!("run the handler for {failure}"),
        Some(Remedy::Element { point: Some([x, y]), .. }) => format!("use the point {x},{y}"),
        Some(Remedy::Element { element: number, .. }) => format!("use {}", element(*number)),
        Some(Remedy::Moves { moves }) => {
            let describe_move = |it: &Move<usize>| {
                let kind =
                    serde_json::json!(it.kind).as_str().unwrap_or_default().replace('_', " ");
                it.element.map_or(kind.clone(), |number| format!("{kind} {}", element(number)))
            };
            Vec::from_iter(moves.iter().map(describe_move)).join(", then ")
        }
    }
}
