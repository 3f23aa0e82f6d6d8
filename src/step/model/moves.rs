//! Checks and makes the *moves* that an AI model plans to bring an element within reach: scrolling,
//! hovering, pressing Escape, and clicking to open a menu or close a dialog.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *detour* is something
//! done on an AI model's advice to make a step work, such as closing a dialog. In a *review*
//! (`cargo mendwright review`), a person accepts or rejects changes to a test.

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::frame_captures::{CapturedElement, FrameCaptures, PinnedElement, read_page};
use crate::dom::Selector;
use crate::driver::{self, Attempt, Gesture, Target};
use crate::error::{Error, Result};
use crate::heal::{self, Purpose};
use crate::operation::{AnyOperation, AttemptContext, Operation, StepKind, StepOptions, StepPlan};
use crate::record::{Detour, Move, MoveKind, Rejection};
use crate::session::StepScope;
use crate::step::healing::{holds_secret, trial};
use crate::step::step_run::StepRun;

/// The function that runs a step. Each move is run as a step of its own, in the middle of the step
/// that asked the model. The function is passed in, so that this module does not depend on the
/// module that runs steps, which calls this one.
pub(in crate::step) type RunStep =
    for<'a> fn(&'a StepScope, StepPlan, &'a mut AnyOperation<'a>) -> BoxFuture<'a, Result>;

/// Checks that each move is allowed, and describes them as a detour for the user to review.
pub(super) async fn check_moves(
    run: &StepRun<'_>,
    captures: &FrameCaptures,
    moves: &[Move<CapturedElement>],
) -> Result<Detour, String> {
    let scope = &run.scope.driver;
    // After the test's mouse or keyboard input, or after a failed request, a dialog may be the
    // app's answer to the test. Closing it could hide a failure, so `check_move` then refuses to
    // close any dialog but a consent notice.
    let may_show_outcome = scope.as_page().is_some_and(driver::page::has_had_input)
        || !driver::page::diagnostics(scope).failed.is_empty();
    let mut descriptions = Vec::new();
    let mut calls = Vec::new();
    let mut stored_moves = Vec::new();
    for &Move { kind, element } in moves {
        let capture = captures.capture(element.map_or(0, |element| element.segment));
        heal::check_move(capture, kind, element.map(|element| element.node), may_show_outcome)?;
        let (method, stored_kind, element) = match (kind, element) {
            (MoveKind::Open | MoveKind::Close, Some(element)) => ("click", MoveKind::Open, element),
            (MoveKind::Hover, Some(element)) => ("hover", MoveKind::Hover, element),
            _ => {
                let description = match kind {
                    MoveKind::PressEscape => "pressed Escape",
                    MoveKind::ScrollUp => "scrolled up",
                    _ => "scrolled down",
                };
                descriptions.push(description.to_owned());
                stored_moves.push(Move { kind, element: None });
                continue;
            }
        };
        let locator = locator_for(run, captures, element).await?;
        descriptions.push(format!("{method}ed {locator}"));
        calls.push(format!("{locator}.{method}()"));
        stored_moves.push(Move { kind: stored_kind, element: Some(locator.to_string()) });
    }
    let mut detour = Detour::by_hand(
        format!("{} first", descriptions.join(", ")),
        Rejection::Moves { moves: stored_moves },
        "add that to the test",
    );
    // A review can write the detour into the test only if every move is a call on a locator.
    if calls.len() == moves.len() {
        detour.steps = calls;
    }
    Ok(detour)
}

/// A locator that finds this element and no other in the live page.
async fn locator_for(
    run: &StepRun<'_>,
    captures: &FrameCaptures,
    CapturedElement { segment, node }: CapturedElement,
) -> Result<Selector, String> {
    let mut locators = heal::locators_for(captures.capture(segment), node);
    locators.retain(|locator| !holds_secret(run, &locator.selector));
    let document = &captures.documents[segment];
    let unique = read_page(document.unique(node, locators, |locator| &locator.selector, 1)).await?;
    let best = unique.first().ok_or("the element that it chose has changed since")?;
    Ok(run.target.selector.up_to_segment(segment).with_segment(segment, &best.selector))
}

/// Makes the moves, all before `deadline`. `moves` and `pinned_moves` are the same moves. The
/// elements of `moves` are in `captures`, the copies of the page's documents that were taken for
/// the model. The elements of `pinned_moves` are in the live page. The requests that a click causes
/// are held back, and the move fails if one of them would change something on the server.
pub(super) async fn make_moves(
    run: &StepRun<'_>,
    run_step: RunStep,
    captures: &FrameCaptures,
    moves: &[Move<CapturedElement>],
    pinned_moves: &[Move<PinnedElement>],
    deadline: Instant,
) -> Result<(), String> {
    for (&Move { kind, element }, pinned) in moves.iter().zip(pinned_moves) {
        let in_main_frame = element.filter(|element| element.segment == 0);
        let bounds =
            in_main_frame.and_then(|element| captures.capture(0).bounds_in_viewport(element.node));
        let mut operation = MakeMove {
            kind,
            target: pinned.element.as_ref().map(|pin| pin.target(&run.target)).unwrap_or_default(),
            scroll_at: bounds.map(|[x, y, width, height]| [x + width / 2, y + height / 2]),
        };
        let mut plan = StepPlan::new(run.plan.call.clone(), StepKind::Act(None, Purpose::Act));
        plan.options = StepOptions {
            timeout: Some(deadline.duration_since(Instant::now())),
            heal: Some(false),
            ai: Some(false),
            ..StepOptions::default()
        };
        let making = async {
            let outcome = run_step(run.scope, plan, &mut operation).await;
            outcome.map_err(|error| format!("a move of its plan failed: {}", first_line(&error)))
        };
        match kind {
            MoveKind::Open | MoveKind::Close => {
                trial::without_changing_state(run.scope, deadline, making).await?;
            }
            _ => making.await?,
        }
    }
    Ok(())
}

pub(super) fn first_line(error: &Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

struct MakeMove {
    kind: MoveKind,
    /// The element to hover over or to click.
    target: Target,
    /// The point of the viewport at which to turn the mouse wheel. `None` means the centre.
    scroll_at: Option<[i32; 2]>,
}

impl Operation for MakeMove {
    type Output = ();

    fn attempt<'a>(&'a mut self, context: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = context.scope.page()?;
            let gesture = match self.kind {
                MoveKind::ScrollDown | MoveKind::ScrollUp => {
                    let is_down = self.kind == MoveKind::ScrollDown;
                    return driver::input::scroll_by_screen(page, self.scroll_at, is_down).await;
                }
                MoveKind::PressEscape => return driver::input::press_escape(page).await,
                MoveKind::Hover => Gesture::Hover,
                MoveKind::Open | MoveKind::Close => Gesture::Click,
            };
            driver::element::perform_gesture(page, &self.target, gesture, context.input_sent).await
        })
    }
}
