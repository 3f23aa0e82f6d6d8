//! Carries out a remedy for a stuck step (such as a click or an assertion that cannot go on). A
//! fresh answer from the model and a *decision* (a remedy that memory has stored from an earlier
//! run) are handled alike: the page's elements are read again, and the remedy is checked against
//! them.
//!
//! A *remedy* is what an AI model advises for a stuck step, such as using another element or
//! waiting longer. *Memory* is a file for each test that keeps what its passing runs have learned.
//! A *move* is a small action that brings an element within reach, such as scrolling or opening a
//! menu. A *detour* is something done on an AI model's advice to make a step work, such as closing
//! a dialog. A *pinned* element is kept by the page's scripts under a number, so that later calls
//! can name it.

use tokio::time::Instant;

use super::frame_captures::{CapturedElement, FrameCaptures, PinnedElement, read_page};
use super::moves::{self, RunStep, first_line};
use super::recovery_request::{RecoveryRequest, RemedyHistory};
use crate::driver::Target;
use crate::heal::ModelChoice;
use crate::memory::{Decision, MemoryKey, StuckReason};
use crate::naming::digest;
use crate::record::{Detour, MoveKind, Rejection, Remedy};
use crate::step::deadline::{Extension, TIME_FOR_REMEDY};
use crate::step::healing::model_choice::{self, ModelReason};
use crate::step::step_run::StepRun;
use crate::step::waiting::settling::Settling;

/// A remedy whose elements have been pinned in the live page.
pub(super) struct ResolvedRemedy {
    pub remedy: Remedy<PinnedElement>,
    /// The model's reason, without secrets.
    pub reason: String,
    /// How sure the model was, from 0 to 1.
    pub confidence: f64,
    /// The decision in memory that the remedy comes from. `None` for a fresh answer.
    pub from_memory: Option<Decision>,
}

/// The key under which memory stores the model's decisions for this step.
pub(super) fn decision_key(run: &StepRun<'_>) -> MemoryKey {
    match run.plan.selector() {
        Some(selector) => run.memory_key(selector.segments().len() - 1),
        None => run.scope.test.memory_key(&run.plan.call.name, &run.scope.driver.last_url()),
    }
}

/// The state of the page at the time of a decision. A decision from memory is replayed only if its
/// elements are found and this state is as it was. The state is compared by `stuck_reason` and
/// `dialogs` if there is a `stuck_reason`, and otherwise by `page_digest`.
struct DecisionBasis {
    /// A digest of the screenshot if the model chose a point, or else of the page's visible
    /// controls and headings. Empty if the model chose an element without a point, a wait, or moves
    /// for a step that had been tried.
    page_digest: String,
    /// How the step was stuck: its element was missing, or was not ready. Set only for a wait or
    /// for moves, and only if the model was asked after the step had been tried.
    stuck_reason: Option<StuckReason>,
    /// A digest of the dialogs that were open. Set only for moves that have a `stuck_reason`.
    dialogs: Option<String>,
}

impl DecisionBasis {
    async fn of(
        run: &StepRun<'_>,
        remedy: &Remedy<CapturedElement>,
        captures: &FrameCaptures,
        request: &RecoveryRequest,
    ) -> Result<Self, String> {
        let page_digest = match remedy {
            Remedy::Element { point: Some(_), .. } => {
                digest(&read_page(run.scope.masked_screenshot()).await?.png)
            }
            Remedy::Proceed | Remedy::Handler { .. } => captures.page_digest(run.scope),
            Remedy::Moves { .. } if request.is_before_attempt => captures.page_digest(run.scope),
            Remedy::Element { .. } | Remedy::Wait | Remedy::Moves { .. } => String::new(),
        };
        let is_stuck = !request.is_before_attempt;
        let is_moves = matches!(remedy, Remedy::Moves { .. });
        let is_wait = matches!(remedy, Remedy::Wait);
        Ok(Self {
            page_digest,
            stuck_reason: (is_stuck && (is_moves || is_wait)).then_some(request.stuck_reason),
            dialogs: (is_stuck && is_moves).then(|| captures.dialogs_digest(run.scope)),
        })
    }

    fn is_that_of(&self, decision: &Decision) -> bool {
        match self.stuck_reason {
            Some(_) => {
                decision.stuck_reason == self.stuck_reason
                    && (decision.dialogs.is_none() || decision.dialogs == self.dialogs)
            }
            None => decision.page_digest == self.page_digest,
        }
    }
}

/// Carries out a remedy, and gives the step time to try again. Returns the decision for memory to
/// store if the step then passes, or why the remedy could not be followed.
pub(super) async fn carry_out(
    run: &mut StepRun<'_>,
    resolved: ResolvedRemedy,
    request: &RecoveryRequest,
    history: &mut RemedyHistory,
    run_step: RunStep,
) -> Result<(MemoryKey, Decision), String> {
    let key = decision_key(run);
    let captures = FrameCaptures::take(run, request.segment).await?;
    let remedy = captures.find_pinned(&resolved.remedy).await?;
    let basis = DecisionBasis::of(run, &remedy, &captures, request).await?;
    let source = match &resolved.from_memory {
        Some(decision) if !basis.is_that_of(decision) => {
            return Err("the page is not as it was".to_owned());
        }
        Some(_) => "a model said in an earlier run",
        None => "the model said",
    };
    let reason = ModelReason {
        text: format!("{source}: {}", resolved.reason),
        confidence: resolved.confidence,
    };

    let mut began = Instant::now();
    match (&remedy, &resolved.remedy) {
        (Remedy::Element { element, point }, _) => {
            use_element(run, &captures, *element, *point, &key, reason).await?;
            if resolved.from_memory.is_none() && run.healing.is_first_find {
                let site = run.plan.call.site;
                let found = &run.target.selector;
                run.scope
                    .test
                    .notice(&format!("{site}: the model took {} to be {found}", key.written));
            }
        }
        (Remedy::Moves { moves }, Remedy::Moves { moves: pinned_moves }) => {
            let detour = moves::check_moves(run, &captures, moves).await?;
            let first_kind = moves.first().map(|first| first.kind);
            if !matches!(first_kind, Some(MoveKind::ScrollUp | MoveKind::ScrollDown)) {
                require_untried(&detour, history)?;
            }
            begin_detour(run, detour, &key, history, reason)?;
            history.moves_count += 1;
            let deadline = began + TIME_FOR_REMEDY;
            moves::make_moves(run, run_step, &captures, moves, pinned_moves, deadline).await?;
        }
        (&Remedy::Handler { failure }, _) => {
            let handler = run
                .scope
                .state
                .idle_failure_handler(failure)
                .ok_or("there is no handler for it")?;
            let detour = Detour::by_hand(
                format!("ran the handler for {:?} first", failure.to_string()),
                Rejection::Handler { failure },
                "find out why the test needs it",
            );
            require_untried(&detour, history)?;
            begin_detour(run, detour, &key, history, reason)?;
            history.has_run_handler = true;
            let outcome = handler.run().await;
            outcome.map_err(|error| format!("its handler failed: {}", first_line(&error)))?;
            // The handler's steps have had their own timeouts, so the time that this step gets for
            // trying again is counted from the handler's end.
            began = Instant::now();
        }
        (Remedy::Wait, _) => {
            let detour = Detour::by_hand(
                "waited past its timeout".to_owned(),
                Rejection::Wait,
                "give the step a longer `.timeout(…)`",
            );
            begin_detour(run, detour, &key, history, reason)?;
            history.wait_count += 1;
        }
        (Remedy::Proceed | Remedy::Moves { .. }, _) => {}
    }
    run.deadline.extend(Extension::Remedy { began });
    run.settling = Settling::for_step(run.scope, run.plan, run.deadline.time_left());
    run.heal_timing.restart_wait();

    // A decision from memory is stored again unchanged. If it were rebuilt from the current page,
    // small changes to its elements could add up from run to run, until it described other elements
    // than the model chose.
    let decision = resolved.from_memory.unwrap_or_else(|| Decision {
        written: key.written.clone(),
        page_digest: basis.page_digest,
        stuck_reason: basis.stuck_reason,
        dialogs: basis.dialogs,
        percent: (resolved.confidence * 100.0).round() as u8,
        is_agreed: run.scope.test.models.needs_agreement(),
        reason: resolved.reason,
        remedy: captures.remember(&remedy, run.plan),
    });
    Ok((key, decision))
}

/// Makes the step use the element that the model has chosen. If there is a `point`, the element is
/// a canvas, and the step uses that point on it. Changes nothing if the step's own locator now
/// matches exactly one element. Fails if the choice is outside the step's frame, is not among the
/// locator's several matches, or is refused as a replacement for the locator.
async fn use_element(
    run: &mut StepRun<'_>,
    captures: &FrameCaptures,
    element: CapturedElement,
    point: Option<[i32; 2]>,
    key: &MemoryKey,
    reason: ModelReason,
) -> Result<(), String> {
    if element.segment != captures.documents.len() - 1 {
        return Err("it chose an element outside the step's frame".to_owned());
    }
    let document = &captures.documents[element.segment];
    match document.capture.matches.last().map_or(&[][..], Vec::as_slice) {
        [] => {}
        // The step's own element has appeared while the model was being asked.
        [_] => return Ok(()),
        several if several.contains(&element.node) => {}
        _ => return Err("it chose none of the elements that fit the description".to_owned()),
    }
    let action = run.plan.kind.action_kind().filter(|_| run.plan.kind.is_action());
    let choice = ModelChoice { node: element.node, is_point: point.is_some(), action };
    let selector =
        model_choice::heal_to_choice(run, element.segment, document, &choice, reason.clone())
            .await?;
    if let Some([x, y]) = point {
        // The point is reported as a detour, for the user to fix by hand. No locator can name a
        // point on a canvas, so `cargo mendwright review` has no replacement to offer.
        let detour = Detour::by_hand(
            format!("pointed at {x},{y} within {selector}"),
            Rejection::Point { at: format!("{x},{y}"), within: selector.to_string() },
            "use `page.find(…)` for what is drawn there",
        );
        require_not_rejected(run, &detour, key)?;
        model_choice::report_detour_instead_of_heal(run, detour, key, reason);
    }
    run.target = Target { selector, point, aliases: Vec::new(), ..run.target.clone() };
    Ok(())
}

fn require_not_rejected(run: &StepRun<'_>, detour: &Detour, key: &MemoryKey) -> Result<(), String> {
    let mut memory = run.scope.test.memory();
    memory.keep(key);
    match detour.facts.as_ref().is_some_and(|facts| memory.is_rejected(key, facts)) {
        true => Err(format!("that it {} was rejected in a review", detour.what)),
        false => Ok(()),
    }
}

/// Fails if the step has made this detour already. It is not called for waiting or for moves that
/// begin with scrolling, since those can help when they are repeated.
fn require_untried(detour: &Detour, history: &RemedyHistory) -> Result<(), String> {
    match history.detours.contains(&detour.what) {
        true => Err("that has been tried already".to_owned()),
        false => Ok(()),
    }
}

/// Adds a detour that is about to be made to the step's history, and to the changes that are
/// reported to the user. Fails if a person has rejected it in `cargo mendwright review`.
fn begin_detour(
    run: &mut StepRun<'_>,
    detour: Detour,
    key: &MemoryKey,
    history: &mut RemedyHistory,
    reason: ModelReason,
) -> Result<(), String> {
    require_not_rejected(run, &detour, key)?;
    history.detours.push(detour.what.clone());
    model_choice::note_detour(run, detour, key, reason);
    Ok(())
}
