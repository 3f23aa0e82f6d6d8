//! Decides what healing does after an attempt has found no element.
//!
//! A step normally waits out its whole timeout before it heals, since its element may only be late.
//! It heals earlier if the page has nothing left to do, and the element is overdue compared with
//! passing runs or, if memory has no description of the element, the locator has been healed
//! before.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *healer* is the `heal` module,
//! which picks that element. *Memory* is a file for each test that describes the elements which its
//! passing runs used. A *segment* is the part of a locator that searches one frame. A page has
//! *settled* when it has no *pending work*, such as requests and timers, left to wait for.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::ask_healer::{HealConditions, HealerAnswer, ask_healer};
use super::fixes::join_calls;
use super::prepare::{check_heal_allowed, has_match};
use super::state::CheckedHeal;
use crate::driver::{CaptureExtent, Obstacle, Target};
use crate::heal::Evidence;
use crate::memory::MemoryLookup;
use crate::operation::{AnyOperation, StepKind};
use crate::record::format::Stage;
use crate::step::deadline::Extension;
use crate::step::operation_call::call_operation;
use crate::step::step_loop::HealOutcome;
use crate::step::step_run::StepRun;

/// The longest that copying the page's elements (a capture) and asking the healer about them may
/// take. Capturing a page of 100,000 elements takes many seconds.
const CAPTURE_TIMEOUT: Duration = Duration::from_secs(60);
/// For how long the healer is asked again while the page keeps redrawing the element.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(2);
/// An assertion that is waiting looks at most this often for a replacement for its element, in case
/// the replacement shows only briefly, as a toast does.
const BRIEF_ELEMENT_INTERVAL: Duration = Duration::from_millis(250);
const MOST_BRIEF_ELEMENT_LOOKS: u32 = 12;

/// Tries to heal the segment of the locator that matches nothing, if the step's time has run out or
/// an early heal is due. Otherwise an assertion may look for an element that shows only briefly.
pub(in crate::step) async fn heal(
    run: &mut StepRun<'_>,
    operation: &mut AnyOperation<'_>,
    segment: usize,
    has_time_left: bool,
) -> HealOutcome {
    if has_time_left {
        if !is_early_heal_due(run, segment).await {
            look_for_brief_element(run, operation, segment).await;
            return HealOutcome::NotHealed;
        }
        run.heal_timing.tried_early.insert(segment);
    } else if run.plan.kind.purpose().is_some() {
        run.heal_timing.look_at_deadline(&run.deadline).await;
    }
    let conditions =
        HealConditions { is_settled: run.has_settled_for_heal(), is_early: has_time_left };
    if let Some(heal) = run.heal_timing.passed_with.take()
        && is_still_healable(run, segment, conditions).await
    {
        apply(run, *heal);
        return HealOutcome::Passed;
    }
    match ask_until_answered(run, segment, conditions).await {
        HealerAnswer::Healed(heal) => {
            apply(run, *heal);
            run.deadline.extend(Extension::Healed);
            HealOutcome::TryAgain
        }
        HealerAnswer::MatchesAsWritten if !has_time_left => {
            // The element has come just at the deadline. The step gets one more attempt for it, and
            // only one, so that an element which flickers cannot keep the step from ending.
            let has_had_it = std::mem::replace(&mut run.heal_timing.has_had_last_attempt, true);
            if has_had_it { HealOutcome::NotHealed } else { HealOutcome::TryAgain }
        }
        HealerAnswer::MatchesAsWritten | HealerAnswer::Refused => HealOutcome::NotHealed,
    }
}

/// Makes the step go on with the healed locator.
pub(super) fn apply(run: &mut StepRun<'_>, heal: CheckedHeal) {
    run.log.add_to_message_only("healed");
    run.log.add_to_trace_only(Stage::Heal, format!("healed to {}", heal.selector));
    run.target.selector = heal.selector.clone();
    run.healing.proposal = None;
    run.healing.applied.push(heal);
}

async fn is_early_heal_due(run: &mut StepRun<'_>, segment: usize) -> bool {
    let timing = &run.heal_timing;
    (!timing.tried_early.contains(&segment) || timing.passed_with.is_some())
        && run.settling.is_quiet()
        && run.may_heal()
        && has_reason_to_heal_early(run, segment)
        && !run.heal_timing.could_element_still_come(&run.deadline).await
}

/// Whether the step has waited 1.5 times as long as its element took to appear in passing runs. If
/// memory has no description of the element, returns whether an earlier run has healed the locator,
/// or an earlier step has healed the locator or a part of it. False if memory may have the element
/// but cannot be used.
fn has_reason_to_heal_early(run: &StepRun<'_>, segment: usize) -> bool {
    let key = run.memory_key(segment);
    let test = &run.scope.test;
    let memory = test.memory();
    // How long another test has waited for the element says nothing about this one.
    match memory.look_up_own(&key) {
        MemoryLookup::Found(found) => {
            run.deadline.started().elapsed() >= Duration::from_millis(found.delay_ms) * 3 / 2
        }
        MemoryLookup::Nothing => {
            memory.stored_entry(&key).is_some_and(|entry| !entry.healed_to.is_empty())
                || test
                    .locator_findings()
                    .has_healed_part_of(&join_calls(run.segment_parts(segment)))
        }
        MemoryLookup::Refused(_) => false,
    }
}

/// Asks the healer, and asks again if the page has redrawn the element between the capture and the
/// check of the answer.
async fn ask_until_answered(
    run: &mut StepRun<'_>,
    segment: usize,
    conditions: HealConditions,
) -> HealerAnswer {
    let mut first_redraw = None;
    loop {
        let refusal = match timeout(CAPTURE_TIMEOUT, ask_healer(run, segment, conditions)).await {
            Ok(Ok(answer)) => return answer,
            Ok(Err(Obstacle::Pending(reason))) => {
                let since = *first_redraw.get_or_insert_with(Instant::now);
                if since.elapsed() < REDRAW_TIMEOUT {
                    sleep(run.scope.settings().settle.poll_interval).await;
                    continue;
                }
                reason
            }
            Ok(Err(Obstacle::Fatal(_, reason))) => reason,
            Ok(Err(_)) => return HealerAnswer::Refused,
            Err(_) => format!("the page could not be captured within {CAPTURE_TIMEOUT:?}"),
        };
        run.healing.refusal = Some(refusal);
        return HealerAnswer::Refused;
    }
}

/// Tries an assertion on the element that the healer picks, while the step is still waiting. Does
/// so only if memory describes the element, and the healer either recognises that same element or,
/// with the setting `heal = "try"`, suggests one.
///
/// A toast may be gone again before the page has settled, and so before a heal is allowed. If the
/// assertion holds now, the heal is kept in `passed_with`. When it is time to heal, the step passes
/// with that heal, provided that the locator as written still matches nothing and a heal is allowed
/// at that time.
async fn look_for_brief_element(
    run: &mut StepRun<'_>,
    operation: &mut AnyOperation<'_>,
    segment: usize,
) {
    let timing = &run.heal_timing;
    let first_look = run.deadline.started() + BRIEF_ELEMENT_INTERVAL;
    let is_due = matches!(run.plan.kind, StepKind::Assert(_))
        && Instant::now() >= timing.next_brief_element_look.unwrap_or(first_look)
        && timing.brief_element_looks < MOST_BRIEF_ELEMENT_LOOKS
        && timing.passed_with.is_none()
        && segment == run.last_segment()
        && !run.settling.is_loading()
        && run.may_heal()
        && matches!(
            run.scope.test.memory().look_up(&run.memory_key(segment)),
            MemoryLookup::Found(_)
        );
    if !is_due {
        return;
    }
    let began = Instant::now();
    // The healer is told that the page has settled, since the answer is only used once it has.
    let conditions = HealConditions { is_settled: true, is_early: true };
    if let HealerAnswer::Healed(heal) = ask_until_answered(run, segment, conditions).await
        && matches!(heal.evidence, Evidence::SameElement | Evidence::ProposalOnly)
    {
        let target = Target { selector: heal.selector.clone(), ..run.target.clone() };
        if let Some(Ok(())) = call_operation(run, operation, &target).await {
            run.heal_timing.passed_with = Some(heal);
        }
    }
    run.heal_timing.brief_element_looks += 1;
    // On a large page, a look is slow and keeps the page busy. Pausing for at least four times as
    // long as the look took leaves most of the time to the page's own scripts.
    let pause = BRIEF_ELEMENT_INTERVAL.max(began.elapsed() * 4);
    run.heal_timing.next_brief_element_look = Some(Instant::now() + pause);
}

/// Whether the locator as written still matches nothing, and the page still allows a heal.
async fn is_still_healable(run: &StepRun<'_>, segment: usize, conditions: HealConditions) -> bool {
    let capturing = run.scope.capture_document(&run.target, segment, CaptureExtent::AroundMatch);
    let Ok(Ok(document)) = timeout(CAPTURE_TIMEOUT, capturing).await else { return false };
    !has_match(&document)
        && check_heal_allowed(run, segment, &document, conditions.is_settled).is_ok()
}
