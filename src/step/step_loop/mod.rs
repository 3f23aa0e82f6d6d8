//! The loop that every step runs. It makes an attempt, and if that does not work, picks a stage:
//!
//! 1. **Wait** until the page changes, while the step has time left.
//! 2. **Retry**, after a pause, an input or a navigation that had no effect.
//! 3. **Heal** a locator that matches nothing.
//! 4. **Ask** a vision model, or replay its decision from an earlier run.
//! 5. **Fail**.
//!
//! The loop only decides. All that touches a page is behind [`StepDriver`], so these rules are
//! tested without a browser.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step's *operation* is
//! the part that touches the page, such as the click itself. To *heal* is to go on with the element
//! that a broken locator was meant to find. A *segment* is the part of a locator that searches one
//! frame. A page has *settled* when it has no *pending work*, such as requests and timers, left to
//! wait for. A *remedy* is what an AI model advises for a stuck step, such as using another element
//! or waiting longer. *Memory* is a file for each test that keeps what its passing runs have
//! learned. *Input* is what a step sends to the page as a user would, such as a click or a key
//! press.

#[cfg(test)]
mod tests;

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::blocker::Blocker;
use super::deadline::Deadline;
use crate::config::RetrySettings;
use crate::driver::{InputSentMarker, Obstacle};

/// For this many waits, a step makes its next attempt as soon as the page has changed. Later waits
/// also have a minimum length, so that the attempts do not keep a page that never stops changing
/// from running its own scripts.
const WAITS_AT_FULL_SPEED: u32 = 3;

/// What the loop needs from a step.
pub(super) trait StepDriver: Send {
    fn deadline(&mut self) -> &mut Deadline;

    fn input_sent(&self) -> &InputSentMarker;

    /// Returns a receiver that wakes whenever something happens in the page from now on.
    fn page_changes(&self) -> watch::Receiver<()>;

    /// Lets the page settle, and then tries the step's operation once.
    fn attempt(&mut self) -> BoxFuture<'_, Result<(), Blocker>>;

    /// How the wait for the page's pending work stood at the last attempt.
    fn wait_status(&self) -> WaitStatus;

    /// Adds to the step's log that the step will be tried again after `pause`.
    fn note_retry(&mut self, pause: Duration);

    /// Looks for another locator for the segment that matches nothing. While the step has time
    /// left, this heals only if it is sure that the element as written will not come.
    fn heal(&mut self, segment: usize, has_time_left: bool) -> BoxFuture<'_, HealOutcome>;

    /// Has the model answer the question that the operation has prepared. For example, the
    /// assertion `to_look_like` asks whether a screenshot fits a description.
    fn ask_model_for_operation(&mut self) -> BoxFuture<'_, ()>;

    /// Like [`Self::ask_model`], while the step has time left. It only acts where waiting would be
    /// of no use, as when memory already holds the model's decision.
    fn ask_model_early<'a>(&'a mut self, blocker: &'a Blocker) -> BoxFuture<'a, bool>;

    /// Asks the model for a remedy and carries it out. Returns whether the step should try again.
    fn ask_model<'a>(&'a mut self, blocker: &'a Blocker) -> BoxFuture<'a, bool>;
}

#[derive(Clone, Copy, Default)]
pub(super) struct WaitStatus {
    /// The page had no pending work that the step waits for.
    pub is_quiet: bool,
    /// The step had stopped waiting for pending work, because the time for that wait had run out.
    /// Only *required* work still held the step up, which is work that fails the step if it does
    /// not end in time.
    pub has_expired: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HealOutcome {
    /// The step has another locator now, or its own element has come after all.
    TryAgain,
    /// The step is an assertion, and has already held on a replacement element while the page was
    /// still busy. No further attempt is made, since that element may have been shown only briefly.
    Passed,
    NotHealed,
}

/// The settings that the loop follows.
pub(super) struct LoopSettings {
    /// The longest wait between two attempts. The wait needs a limit, since some changes of a page
    /// raise no event.
    pub poll_interval: Duration,
    pub retry: RetrySettings,
}

/// What the loop does next.
#[derive(Clone, Copy)]
enum Next {
    Attempt,
    Wait,
    Retry,
    Heal { segment: usize },
    AskModelForOperation,
    AskModelEarly,
    AskModel,
    Pass,
    Fail,
}

/// Runs a step until it passes, or returns what it has failed on.
pub(super) async fn run_loop(
    step: &mut dyn StepDriver,
    settings: &LoopSettings,
) -> Result<(), Blocker> {
    let mut wait_count = 0;
    let mut retry_count = 0;
    loop {
        // Subscribing before the attempt means that a change during the attempt ends the wait too.
        let mut changes = step.page_changes();
        let began = Instant::now();
        let Err(blocker) = step.attempt().await else { return Ok(()) };
        // The time is read once, so that it cannot run out between two stages and skip the heal.
        let has_time_left = !step.deadline().has_passed();
        let has_sent_input = step.input_sent().last_sent_at().is_some();
        let mut next = first_stage(&blocker, step.wait_status(), has_time_left, has_sent_input);
        loop {
            next = match next {
                Next::Attempt => break,
                Next::Wait => {
                    wait_count += 1;
                    wait(step, &mut changes, settings, began.elapsed(), wait_count).await
                }
                Next::Retry => {
                    retry_count += 1;
                    retry(step, settings, retry_count).await
                }
                Next::Heal { segment } => match step.heal(segment, has_time_left).await {
                    HealOutcome::TryAgain => Next::Attempt,
                    HealOutcome::Passed => Next::Pass,
                    HealOutcome::NotHealed => wait_or_ask(has_time_left),
                },
                Next::AskModelForOperation => {
                    let asked_at = Instant::now();
                    step.ask_model_for_operation().await;
                    step.deadline().exclude_time_since(asked_at);
                    Next::Attempt
                }
                Next::AskModelEarly => match step.ask_model_early(&blocker).await {
                    true => Next::Attempt,
                    false => Next::Wait,
                },
                Next::AskModel => match step.ask_model(&blocker).await {
                    true => Next::Attempt,
                    false => Next::Fail,
                },
                Next::Pass => return Ok(()),
                Next::Fail => return Err(blocker),
            };
        }
    }
}

/// Picks the stage that follows an attempt which has not worked.
fn first_stage(
    blocker: &Blocker,
    status: WaitStatus,
    has_time_left: bool,
    has_sent_input: bool,
) -> Next {
    let obstacle = match blocker {
        // An attempt that was cut off may already have acted, so it must not be repeated.
        Blocker::NoAnswer => return Next::Fail,
        // The deadline passed just after the attempt had found the page busy, so the operation has
        // not been tried. One more attempt is made, which sees that the time is up and tries the
        // operation unless required work is still pending.
        Blocker::Busy(_) if !has_time_left && !status.has_expired => return Next::Attempt,
        Blocker::Busy(_) => return wait_or_ask(has_time_left),
        Blocker::Obstacle(obstacle) => obstacle,
    };
    match obstacle {
        Obstacle::Fatal(..) => Next::Fail,
        Obstacle::Transient(..) => Next::Retry,
        Obstacle::NeedsModel => Next::AskModelForOperation,
        // A heal after input has gone out would send that input again, to another element.
        Obstacle::Missing { segment } if !has_sent_input => Next::Heal { segment: *segment },
        // Waiting helps an ambiguous locator only on a busy page, where one of the matches may be
        // about to disappear. On a quiet page, the model is asked at once.
        Obstacle::Many { .. } if status.is_quiet => Next::AskModel,
        Obstacle::Missing { .. }
        | Obstacle::Many { .. }
        | Obstacle::Unready(_)
        | Obstacle::Mismatch(_)
        | Obstacle::Pending(_) => wait_or_ask(has_time_left),
    }
}

/// With time left, the step waits, unless `ask_model_early` can already help. With no time left,
/// the model is asked before the step fails.
fn wait_or_ask(has_time_left: bool) -> Next {
    if has_time_left { Next::AskModelEarly } else { Next::AskModel }
}

/// Sleeps until the page changes, the poll interval is over, or the deadline has come. After the
/// first `WAITS_AT_FULL_SPEED` waits, a change of the page no longer ends the sleep at once.
async fn wait(
    step: &mut dyn StepDriver,
    changes: &mut watch::Receiver<()>,
    settings: &LoopSettings,
    attempt_took: Duration,
    wait_count: u32,
) -> Next {
    let now = Instant::now();
    let deadline = step.deadline().ends_at();
    let _ = timeout_at(deadline.min(now + settings.poll_interval), changes.changed()).await;
    if wait_count > WAITS_AT_FULL_SPEED {
        // The wait lasts at least as long as the attempt took, up to the poll interval. So quick
        // attempts use no more than half of the page's time.
        sleep_until(deadline.min(now + attempt_took.min(settings.poll_interval))).await;
    }
    Next::Attempt
}

/// Pauses before the next attempt, if the settings allow another one and it would begin before the
/// deadline. Otherwise the loop goes on to ask the model.
async fn retry(step: &mut dyn StepDriver, settings: &LoopSettings, retry_count: u32) -> Next {
    // A retry follows `Obstacle::Transient`, which means that input never reached the page, or that
    // a navigation's connection failed. Either may be repeated, so the step no longer counts as
    // having sent input.
    step.input_sent().clear();
    match settings.retry.pause_after(retry_count) {
        Some(pause) if pause < step.deadline().time_left() => {
            step.note_retry(pause);
            sleep(pause).await;
            Next::Attempt
        }
        _ => Next::AskModel,
    }
}
