//! The one table of how long each sort of step waits for each kind of work. Nothing here touches a
//! page or a clock. A test holds the table in `docs/waiting.md` to this one.

use std::time::Duration;

use crate::config::Settings;
use crate::driver::{Cause, Work, WorkKind};
use crate::step::Intent;

/// Covers a debounce, but does not sit out a toast whose button the test wants to click.
const ACTION_WAIT: Duration = Duration::from_millis(1500);
const NAVIGATION_WAIT: Duration = Duration::from_millis(2500);
/// An interval with a longer period is a clock or a poll, and no part of loading the page.
const SHORT_INTERVAL: Duration = Duration::from_millis(250);
/// How long a check listens for effects that cannot be traced.
const AFTER_ACTIVITY: Duration = Duration::from_secs(1);
/// Work like that which was endless before still gets this long. It may have been only slow then, as
/// on a server that had just started.
const LEAST_WAIT_FOR_ENDLESS: Duration = Duration::from_millis(300);
/// The longest debounce that a test's end waits for, to see the request that follows it.
const LAST_DEBOUNCE: Duration = Duration::from_secs(1);
/// The longest timer or animation that is taken for part of a page's reaction to a failure.
const REACTION_TIMER: Duration = Duration::from_millis(500);

/// The sorts of step, by how much they have to lose from not waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::step) enum WaitClass {
    /// Input, a read of one element, or a positive assertion that has missed.
    Action,
    /// A navigation or an explicit wait, to which more waiting only brings more certainty.
    Navigation,
    /// A count or a snapshot.
    Count,
    /// A check of absence, or the decision to heal.
    Absence,
}

impl WaitClass {
    pub fn of(intent: Intent) -> Self {
        match intent {
            Intent::Absence => Self::Absence,
            Intent::Count | Intent::Snapshot => Self::Count,
            Intent::Navigate | Intent::Wait => Self::Navigation,
            Intent::Act(..) | Intent::Read(_) | Intent::Assert(_) | Intent::Poll => Self::Action,
        }
    }

    /// Whether the step could pass falsely if it went on too soon.
    pub fn is_check(self) -> bool {
        matches!(self, Self::Count | Self::Absence)
    }
}

/// The times of one step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub class: WaitClass,
    pub timeout: Duration,
    /// How long the step waits for all of its work together.
    pub whole_wait: Duration,
    /// The step is an assertion that can pass for now, and be checked again when its timeout is over.
    pub can_check_again: bool,
    settle_timeout: Duration,
    long_poll_age: Duration,
    navigation_timeout: Duration,
}

impl Limits {
    pub fn new(settings: &Settings, class: WaitClass, timeout: Duration) -> Self {
        let settle = &settings.settle;
        Self {
            class,
            timeout,
            whole_wait: if class.is_check() { timeout } else { settle.bound_within(timeout) },
            can_check_again: false,
            settle_timeout: settle.timeout,
            long_poll_age: settle.long_poll_age(),
            navigation_timeout: settings.navigation_timeout,
        }
    }
}

/// One cell of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Never,
    /// Only while the work is known to take no longer than this.
    UpTo(Duration),
    /// For as long as the step waits at all.
    UntilEnd,
    /// The same, and a check fails if the work outlasts that.
    Required,
    /// Like `UpTo`, and the step's own time starts afterwards.
    BeforeStep(Duration),
    /// The same, and the step fails if the work outlasts that.
    RequiredBeforeStep(Duration),
}

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    action: Limit,
    navigation: Limit,
    check: Limit,
}

fn rule_for(kind: WorkKind, cause: Cause, limits: &Limits) -> Rule {
    use Cause::{LastInput, Page};
    use Limit::{BeforeStep, Never, Required, RequiredBeforeStep, UntilEnd, UpTo};
    use WorkKind::*;

    let (short, longer) = (UpTo(ACTION_WAIT), UpTo(NAVIGATION_WAIT));
    let until_long_poll = UpTo(limits.long_poll_age);
    let loading = BeforeStep(limits.navigation_timeout);
    let required_loading = RequiredBeforeStep(limits.navigation_timeout);
    let starting = BeforeStep(limits.settle_timeout);
    let (action, navigation, check) = match (kind, cause) {
        (Navigation | Code | Request, LastInput) => (UntilEnd, UntilEnd, Required),
        (Navigation | Code | ScriptStart | ExposedCall | HungScript, _) => {
            (UntilEnd, UntilEnd, UntilEnd)
        }
        (Render | Paint | Scroll, _) => (UntilEnd, UntilEnd, UntilEnd),
        (Request | Resource | Task, _) => (until_long_poll, until_long_poll, UntilEnd),
        (Retry, LastInput) => (short, UntilEnd, Required),
        (Timer | Toast, Page) => (short, short, UntilEnd),
        (Timer | Toast | Loop | Retry, _) => (short, longer, UntilEnd),
        (Message | Broadcast | PartialAnswer | WorkerJob, _) => (short, longer, UntilEnd),
        (Stream | Lock | ServiceWorker, _) => (short, longer, UntilEnd),
        (Answered, _) => (Never, Never, UntilEnd),
        (RecentActivity, _) => (Never, Never, UpTo(AFTER_ACTIVITY)),
        (FirstTick, _) => (UpTo(SHORT_INTERVAL), UpTo(SHORT_INTERVAL), UntilEnd),
        (Poll | Feed, _) => (Never, Never, UntilEnd),
        // A control that is dead until its code has started would swallow the input.
        (Wasm, _) => (required_loading, UntilEnd, required_loading),
        (StartupFile, _) => (loading, UntilEnd, loading),
        (StartupRequest, _) => (starting, until_long_poll, starting),
        (BusyIndicator, _) => (Never, Never, Required),
        (Clock | DecorativeIndicator, _) => (Never, Never, Never),
    };
    Rule { action, navigation, check }
}

/// The longest waits that a piece of work is known to outlast.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outlasted {
    pub itself: Duration,
    /// By earlier work with the same signature.
    pub by_like_work: Duration,
}

/// A step's wait for one piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Wait {
    /// How long the work gets at most.
    pub allowance: Duration,
    /// The step fails rather than go on without it.
    pub is_required: bool,
    /// The step's own time starts when it has ended.
    pub is_before_step: bool,
}

/// How a step waits for `work`, if at all.
pub(super) fn wait_for(work: &Work, limits: &Limits, outlasted: Outlasted) -> Option<Wait> {
    let rule = rule_for(work.kind, work.cause, limits);
    let limit = match limits.class {
        WaitClass::Action => rule.action,
        WaitClass::Navigation => rule.navigation,
        // A count or a snapshot may be of the toast itself.
        WaitClass::Count if work.kind == WorkKind::Toast => rule.action,
        _ if work.kind == WorkKind::Answered && limits.can_check_again => {
            Limit::UpTo(AFTER_ACTIVITY)
        }
        // The first round of a loop that is known to be endless.
        _ if is_timer(work) && outlasted.by_like_work >= limits.timeout => rule.action,
        WaitClass::Count | WaitClass::Absence => rule.check,
    };
    let whole_wait = limits.whole_wait;
    let (allowance, fits) = match limit {
        Limit::Never => return None,
        Limit::UpTo(most) => (most.min(whole_wait), work.duration <= most),
        Limit::BeforeStep(most) => (most, work.duration <= most),
        Limit::UntilEnd => (whole_wait, work.pause < whole_wait),
        Limit::Required => (whole_wait, true),
        Limit::RequiredBeforeStep(most) => (most, true),
    };
    let is_required = matches!(limit, Limit::Required | Limit::RequiredBeforeStep(_));
    let is_before_step = matches!(limit, Limit::BeforeStep(_) | Limit::RequiredBeforeStep(_));
    let is_awaited = is_required || (fits && !is_known_endless(work, allowance, outlasted));
    is_awaited.then_some(Wait { allowance, is_required, is_before_step })
}

fn is_timer(work: &Work) -> bool {
    matches!(work.kind, WorkKind::Timer | WorkKind::FirstTick | WorkKind::Toast)
}

/// Whether this work, or work like it, has already outlasted a wait of that length.
fn is_known_endless(work: &Work, allowance: Duration, outlasted: Outlasted) -> bool {
    let has_just_begun = work.cause == Cause::Page && work.duration < LEAST_WAIT_FOR_ENDLESS;
    let is_like_endless = outlasted.by_like_work >= allowance && !is_timer(work) && !has_just_begun;
    !allowance.is_zero() && (outlasted.itself >= allowance || is_like_endless)
}

/// An element that says that the page is busy is believed if anything else is pending too, even work
/// that is not waited for.
pub(super) fn confirm_busy_indicators(pending: &mut [Work]) {
    let explains = |work: &Work| {
        use WorkKind::*;
        !matches!(
            work.kind,
            RecentActivity
                | Clock
                | FirstTick
                | Render
                | Paint
                | Scroll
                | DecorativeIndicator
                | BusyIndicator
        )
    };
    if pending.iter().any(explains) {
        let signs = pending.iter_mut().filter(|work| work.kind == WorkKind::DecorativeIndicator);
        signs.for_each(|sign| sign.kind = WorkKind::BusyIndicator);
    }
}

/// Whether a test whose last assertions may have seen optimistic text waits for `work` before it ends.
pub(super) fn holds_up_end_of_test(work: &Work, timeout: Duration, has_failure: bool) -> bool {
    work.cause == Cause::LastInput
        && match work.kind {
            WorkKind::Request => true,
            WorkKind::Retry => work.pause < timeout,
            WorkKind::Timer if has_failure => may_be_reaction(work),
            WorkKind::Timer => work.duration <= LAST_DEBOUNCE,
            WorkKind::Stream => work.duration <= ACTION_WAIT,
            _ => false,
        }
}

/// Whether the end of a test waits for `work`, to see whether the app throws an error. Work that
/// only draws is left out, and so are timers that would add much to the time of every test.
pub(super) fn may_end_in_error(work: &Work) -> bool {
    use WorkKind::{FirstTick, Loop, Paint, Scroll, Timer, Toast};
    match (work.kind, work.cause) {
        (FirstTick | Loop | Paint | Scroll | Toast, _) => false,
        (Timer, Cause::LastInput) => work.duration <= LAST_DEBOUNCE,
        (Timer, _) => work.duration <= REACTION_TIMER,
        _ => true,
    }
}

/// Whether `work` may be part of a page's reaction to a failed request. A longer timer is one that
/// takes away a passing message, which the test may have asserted.
pub(super) fn may_be_reaction(work: &Work) -> bool {
    !is_timer(work) || work.duration <= REACTION_TIMER
}

#[cfg(test)]
mod tests;
