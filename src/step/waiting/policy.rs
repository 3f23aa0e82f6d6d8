//! The table of how long each class of step waits for each kind of pending work, such as a request
//! or a timer. Nothing here touches a page or a clock. A test checks that the table in
//! `docs/waiting.md` says the same.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A *check* here is a
//! count, a snapshot or an assertion that something is absent. To *heal* is to go on with the
//! element that a broken locator was meant to find. An *input* is a mouse or keyboard action of the
//! test, and a *toast* is a brief message that the page removes by itself.

use std::time::Duration;

use crate::config::Settings;
use crate::driver::{Cause, Work, WorkKind};
use crate::operation::StepKind;

/// How long an action waits for work that may or may not matter to it. That is long enough for a
/// debounce, and short enough that a toast is still there if the test wants to click its button.
const ACTION_WAIT: Duration = Duration::from_millis(1500);
/// How long a navigation waits for such work.
const NAVIGATION_WAIT: Duration = Duration::from_millis(2500);
/// Actions and navigations wait for the first tick of a `setInterval` if its period is at most this
/// long. An interval with a longer period is a clock or a poll, and no part of loading the page.
/// Checks wait for the first tick of a longer interval too.
const SHORT_INTERVAL: Duration = Duration::from_millis(250);
/// How long a check waits, after an input or a server's answer on a socket, for effects that cannot
/// be tracked, such as a further message that the server pushes.
const AFTER_ACTIVITY: Duration = Duration::from_secs(1);
/// Work that a page starts by itself is waited for until it is this old, even if similar work has
/// outlasted an earlier wait and is therefore taken for endless. The earlier work may only have
/// been slow, as on a server that had just started.
const LEAST_WAIT_FOR_ENDLESS: Duration = Duration::from_millis(300);
/// The end of a test waits for the last input's timers up to this length. Such a timer may be a
/// debounce, whose request could still fail.
const LAST_DEBOUNCE: Duration = Duration::from_secs(1);
/// A timer or an animation up to this length may be part of a page's reaction to a failed request.
const REACTION_TIMER: Duration = Duration::from_millis(500);

/// The classes of step. The worse it would be to go on too soon, the longer a class waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::step) enum WaitClass {
    /// An action, a read of one element, or a positive assertion that has not held at once.
    Action,
    /// A navigation or an explicit wait. Waiting longer cannot make these miss anything.
    Navigation,
    /// A count or a snapshot.
    Count,
    /// A check of absence, or the decision to heal.
    Absence,
}

impl WaitClass {
    pub fn of(kind: StepKind) -> Self {
        match kind {
            StepKind::Absence => Self::Absence,
            StepKind::Count | StepKind::Snapshot => Self::Count,
            StepKind::Navigate | StepKind::Wait => Self::Navigation,
            StepKind::Act(..) | StepKind::Read(_) | StepKind::Assert(_) | StepKind::Poll => {
                Self::Action
            }
        }
    }

    /// Whether the step could pass falsely if it went on too soon.
    pub fn is_check(self) -> bool {
        matches!(self, Self::Count | Self::Absence)
    }
}

/// The class and the time limits of one step's wait.
#[derive(Clone, Copy, Debug)]
pub(in crate::step) struct WaitLimits {
    pub class: WaitClass,
    pub timeout: Duration,
    /// How long the step waits for all of its work together.
    pub whole_wait: Duration,
    /// Whether the step is an assertion that can be run again before the next navigation or at the
    /// end of the test. Such a check waits only `AFTER_ACTIVITY` for more of an answer on a socket,
    /// since the second run notices a later change. There is no second run if the test has sent
    /// more input by then.
    pub can_check_again: bool,
    settle_timeout: Duration,
    /// A request that the last input has not started is taken for a long poll once it is this old.
    /// Actions and navigations then stop waiting for it.
    long_poll_age: Duration,
    navigation_timeout: Duration,
}

impl WaitLimits {
    pub fn new(settings: &Settings, class: WaitClass, timeout: Duration) -> Self {
        let settle = &settings.settle;
        Self {
            class,
            timeout,
            whole_wait: if class.is_check() {
                timeout
            } else {
                settle.limit_within_timeout(timeout)
            },
            can_check_again: false,
            settle_timeout: settle.timeout,
            long_poll_age: settle.long_poll_age(),
            navigation_timeout: settings.navigation_timeout,
        }
    }
}

/// One cell of the table: how long a step waits for a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Never,
    /// The step waits only while the work is not known to take longer than this.
    UpTo(Duration),
    /// The step waits until the work ends, or until its whole wait is over. It does not wait for a
    /// timer that is due only after a time as long as the whole wait.
    UntilEnd,
    /// The step waits until the work ends, and fails if its whole wait is over first.
    Required,
    /// Like `UpTo`, but the step's own timeout begins only afterwards.
    BeforeStep(Duration),
    /// The step waits up to this long, and fails if the work has not ended by then. The step's own
    /// timeout begins only afterwards.
    RequiredBeforeStep(Duration),
}

/// One row of the table: the limits for one kind of work with one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    action: Limit,
    navigation: Limit,
    check: Limit,
}

fn rule_for(kind: WorkKind, cause: Cause, limits: &WaitLimits) -> Rule {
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
        // Until its WebAssembly has started, a control has no listener, and input to it is lost.
        (Wasm, _) => (required_loading, UntilEnd, required_loading),
        (StartupScript | StartupFile, _) => (loading, UntilEnd, loading),
        (StartupRequest, _) => (starting, until_long_poll, starting),
        (BusyIndicator, _) => (Never, Never, Required),
        (Clock | DecorativeIndicator, _) => (Never, Never, Never),
    };
    Rule { action, navigation, check }
}

/// How long earlier steps have waited in vain for a piece of work.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::step) struct OutlastedWaits {
    /// The longest wait that this very piece has outlasted.
    pub itself: Duration,
    /// The longest wait that similar earlier work, such as a request to the same path, has
    /// outlasted.
    pub by_similar_work: Duration,
}

/// A step's wait for one piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::step) struct WorkWait {
    /// The longest that the step waits for the work.
    pub allowance: Duration,
    /// Whether the step fails if the work has not ended by then.
    pub is_required: bool,
    /// Whether the step's own timeout begins only when the work has ended.
    pub is_before_step: bool,
}

/// Returns how a step waits for `work`, or `None` if it does not.
pub(in crate::step) fn wait_for(
    work: &Work,
    limits: &WaitLimits,
    outlasted: OutlastedWaits,
) -> Option<WorkWait> {
    let rule = rule_for(work.kind, work.cause, limits);
    let limit = match limits.class {
        WaitClass::Action => rule.action,
        WaitClass::Navigation => rule.navigation,
        // A count or a snapshot may be of the toast itself, so it waits for the timer that removes
        // the toast only as briefly as an action does.
        WaitClass::Count if work.kind == WorkKind::Toast => rule.action,
        _ if work.kind == WorkKind::Answered && limits.can_check_again => {
            Limit::UpTo(AFTER_ACTIVITY)
        }
        // Similar timers have outlasted a whole timeout, so this one is taken to begin an endless
        // loop. A check waits for it only as briefly as an action does.
        _ if is_timer(work) && outlasted.by_similar_work >= limits.timeout => rule.action,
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
    is_awaited.then_some(WorkWait { allowance, is_required, is_before_step })
}

fn is_timer(work: &Work) -> bool {
    matches!(work.kind, WorkKind::Timer | WorkKind::FirstTick | WorkKind::Toast)
}

/// Whether this work has already outlasted a wait as long as `allowance`, or similar work has.
/// Similar work does not count for a timer, nor for work that the page has only just started by
/// itself. Always false if `allowance` is zero.
fn is_known_endless(work: &Work, allowance: Duration, outlasted: OutlastedWaits) -> bool {
    let has_just_begun = work.cause == Cause::Page && work.duration < LEAST_WAIT_FOR_ENDLESS;
    let is_similar_to_endless =
        outlasted.by_similar_work >= allowance && !is_timer(work) && !has_just_begun;
    !allowance.is_zero() && (outlasted.itself >= allowance || is_similar_to_endless)
}

/// Turns each `DecorativeIndicator`, such as a spinner that may be mere decoration, into a
/// `BusyIndicator`, which checks wait for. That happens only if other work is pending that could
/// explain the spinner, even work that is not waited for.
pub(in crate::step) fn confirm_busy_indicators(pending: &mut [Work]) {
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
        for work in pending.iter_mut().filter(|work| work.kind == WorkKind::DecorativeIndicator) {
            work.kind = WorkKind::BusyIndicator;
        }
    }
}

/// Whether the end of a test waits for `work`, to see whether a request of the last input fails. A
/// page may show "Saved" before the server has answered. If the request then fails, the test's last
/// assertions may have passed on text that the page takes back. `has_failure` says that a request
/// of the last input has already failed.
pub(in crate::step) fn holds_up_end_of_test(
    work: &Work,
    timeout: Duration,
    has_failure: bool,
) -> bool {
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

/// Whether the end of a test waits for `work`, to see whether the app throws an error. Painting and
/// scrolling are left out. So are the first tick of an interval, a `Loop`, the timer that removes a
/// toast, and other long timers, since waiting for those would slow down every test.
pub(in crate::step) fn may_end_in_error(work: &Work) -> bool {
    use WorkKind::{FirstTick, Loop, Paint, Scroll, Timer, Toast};
    match (work.kind, work.cause) {
        (FirstTick | Loop | Paint | Scroll | Toast, _) => false,
        (Timer, Cause::LastInput) => work.duration <= LAST_DEBOUNCE,
        (Timer, _) => work.duration <= REACTION_TIMER,
        _ => true,
    }
}

/// Whether `work` may be part of a page's reaction to a failed request. Any work may be, except a
/// timer longer than `REACTION_TIMER`. Such a timer is taken to remove a toast, and waiting for it
/// would lose a message that the test may have asserted.
pub(in crate::step) fn may_be_reaction(work: &Work) -> bool {
    !is_timer(work) || work.duration <= REACTION_TIMER
}

#[cfg(test)]
mod tests;
