//! Tests the table of how long actions, navigations and assertions wait for pending work, and
//! checks that the manual has the same table.
//!
//! *Pending work* is what a page has not finished, such as requests and timers. A *check of
//! absence* asserts that something is not there, as `to_be_hidden` does. The *cause* of work is the
//! test's last mouse or keyboard input, an earlier input, or the page itself.

use super::*;
use crate::driver::Cause::{EarlierInput, LastInput, Page};
use crate::driver::WorkKind::*;

const ALL_CAUSES: &[Cause] = &[LastInput, EarlierInput, Page];
const INPUTS: &[Cause] = &[LastInput, EarlierInput];
const OTHERS: &[Cause] = &[EarlierInput, Page];

/// For each row of the table in `docs/waiting.md`: how its first cell begins, and the kinds and
/// causes of work that it is about.
const DOCUMENTED: &[(&str, &[WorkKind], &[Cause])] = &[
    ("A request or a navigation of the last input", &[Navigation, Code, Request], &[LastInput]),
    ("Any other navigation", &[Navigation, Code, ScriptStart, ExposedCall, HungScript], OTHERS),
    ("A change to the DOM", &[Render, Paint, Scroll], ALL_CAUSES),
    ("Any other request", &[Request, Resource, Task], OTHERS),
    ("A retry of the last input's", &[Retry], &[LastInput]),
    ("A timer or an animation that an input", &[Timer, Toast], INPUTS),
    ("A timer or an animation of the page's own", &[Timer, Toast], &[Page]),
    ("A loop of timers", &[Loop, Retry], OTHERS),
    ("A message", &[Message, Broadcast, PartialAnswer, WorkerJob], ALL_CAUSES),
    ("A stream", &[Stream, Lock, ServiceWorker], ALL_CAUSES),
    ("More after an answer", &[Answered], ALL_CAUSES),
    ("Effects of a server", &[RecentActivity], ALL_CAUSES),
    ("The first tick", &[FirstTick], &[Page]),
    ("A poll", &[Poll, Feed], &[Page]),
    ("[WebAssembly]", &[Wasm], ALL_CAUSES),
    ("Scripts from the page's own origin", &[StartupScript], &[Page]),
    ("Files that are fetched beside", &[StartupFile], &[Page]),
    ("Other requests beside WebAssembly", &[StartupRequest], &[Page]),
    ("A sign that the page is busy", &[BusyIndicator], ALL_CAUSES),
    ("A clock", &[Clock, DecorativeIndicator], ALL_CAUSES),
];

fn limits(class: WaitClass) -> WaitLimits {
    let settings = Settings::default();
    WaitLimits::new(&settings, class, settings.timeout)
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn work(kind: WorkKind, cause: Cause, duration: f64) -> Work {
    let mut work = Work::new("id", kind, "work");
    (work.cause, work.duration) = (cause, seconds(duration));
    work
}

fn timer(kind: WorkKind, cause: Cause, length: f64) -> Work {
    let mut timer = work(kind, cause, length);
    timer.pause = timer.duration;
    timer
}

/// Whether an action, a navigation, a count of elements and a check of absence each wait for
/// `work`. `outlasted` says how long earlier steps have waited for this work or similar work
/// without seeing it end.
fn waiting(work: &Work, outlasted: OutlastedWaits) -> [bool; 4] {
    [WaitClass::Action, WaitClass::Navigation, WaitClass::Count, WaitClass::Absence]
        .map(|class| wait_for(work, &limits(class), outlasted).is_some())
}

fn first_time(work: &Work) -> [bool; 4] {
    waiting(work, OutlastedWaits::default())
}

fn after_similar_work_of(wait: f64) -> OutlastedWaits {
    OutlastedWaits { by_similar_work: seconds(wait), ..OutlastedWaits::default() }
}

#[test]
fn the_manual_has_this_table() {
    let manual = include_str!("../../../../docs/waiting.md");
    let cell = |limit| match limit {
        Limit::Never => "No".to_owned(),
        Limit::UpTo(most) => format!("{} s", most.as_secs_f64()),
        Limit::UntilEnd => "Until it ends".to_owned(),
        Limit::Required => "Until it ends, or fails".to_owned(),
        Limit::RequiredBeforeStep(most) => format!("{} s more, or fails", most.as_secs_f64()),
        Limit::BeforeStep(most) => format!("{} s more", most.as_secs_f64()),
    };
    for (start, kinds, causes) in DOCUMENTED {
        let row = manual.lines().find(|line| line.starts_with(&format!("| {start}")));
        let row = row.unwrap_or_else(|| panic!("no row begins with {start:?}"));
        for (kind, cause) in kinds.iter().flat_map(|kind| causes.iter().map(move |it| (kind, it))) {
            let rule = rule_for(*kind, *cause, &limits(WaitClass::Action));
            let cells = [rule.action, rule.navigation, rule.check].map(cell).join(" | ");
            assert!(
                row.ends_with(&format!("| {cells} |")),
                "{kind:?} of {cause:?} is {cells}\n{row}"
            );
        }
    }
}

#[test]
fn uncertain_work_gets_more_time_the_more_a_step_has_to_lose() {
    for kind in [Message, PartialAnswer, WorkerJob, Stream, Lock, ServiceWorker] {
        assert_eq!(first_time(&work(kind, LastInput, 1.4)), [true; 4]);
        assert_eq!(first_time(&work(kind, LastInput, 1.6)), [false, true, true, true]);
        assert_eq!(first_time(&work(kind, EarlierInput, 60.0)), [false, false, true, true]);
    }
}

#[test]
fn only_a_check_fails_for_work_and_only_for_these_kinds() {
    let is_required = |work: Work, class| {
        let endless = OutlastedWaits { itself: seconds(99.0), by_similar_work: seconds(99.0) };
        wait_for(&work, &limits(class), endless).is_some_and(|wait| wait.is_required)
    };
    for kind in [Request, Navigation, Code, Retry, BusyIndicator] {
        assert!(is_required(timer(kind, LastInput, 8.0), WaitClass::Count), "{kind:?}");
        assert!(!is_required(work(kind, LastInput, 1.0), WaitClass::Action), "{kind:?}");
    }
    for (kind, cause) in
        [(Request, EarlierInput), (Retry, Page), (Message, LastInput), (Stream, LastInput)]
    {
        assert!(!is_required(work(kind, cause, 1.0), WaitClass::Absence), "{kind:?}");
    }
}

#[test]
fn a_check_waits_for_a_timer_that_fires_within_its_timeout() {
    let mut nearly_due = timer(Timer, LastInput, 60.0);
    nearly_due.pause = seconds(1.0);
    assert_eq!(first_time(&nearly_due), [false, false, true, true]);
    assert_eq!(first_time(&timer(Timer, LastInput, 4.9)), [false, false, true, true]);
    assert_eq!(first_time(&timer(Timer, LastInput, 5.0)), [false; 4]);
    assert_eq!(first_time(&timer(Toast, LastInput, 3.0)), [false, false, false, true]);
    assert_eq!(first_time(&timer(Timer, Page, 2.0)), [false, false, true, true]);
}

#[test]
fn work_is_not_waited_for_again_unless_the_step_would_wait_longer() {
    let message = work(Message, LastInput, 0.0);
    assert_eq!(waiting(&message, after_similar_work_of(1.5)), [false, true, true, true]);
    assert_eq!(waiting(&message, after_similar_work_of(5.0)), [false; 4]);
    let patient = WaitLimits::new(&Settings::default(), WaitClass::Absence, seconds(20.0));
    assert!(wait_for(&message, &patient, after_similar_work_of(5.0)).is_some());
}

#[test]
fn a_request_like_an_endless_one_still_gets_a_moment() {
    assert_eq!(waiting(&work(Request, Page, 0.1), after_similar_work_of(5.0)), [true; 4]);
    assert_eq!(waiting(&work(Request, Page, 0.4), after_similar_work_of(5.0)), [false; 4]);
}

#[test]
fn a_short_timer_is_waited_for_though_its_loop_is_known_to_be_endless() {
    assert_eq!(waiting(&timer(Timer, Page, 1.0), after_similar_work_of(5.0)), [true; 4]);
    assert_eq!(waiting(&timer(FirstTick, Page, 1.0), after_similar_work_of(5.0)), [false; 4]);
}

#[test]
fn an_assertion_that_can_be_checked_again_listens_only_briefly_after_an_answer() {
    let mut limits = limits(WaitClass::Absence);
    let waits = |limits: &WaitLimits| {
        [0.5, 2.0].map(|age| {
            wait_for(&work(Answered, LastInput, age), limits, OutlastedWaits::default()).is_some()
        })
    };
    assert_eq!(waits(&limits), [true, true]);
    limits.can_check_again = true;
    assert_eq!(waits(&limits), [true, false]);
}

#[test]
fn a_sign_is_believed_beside_other_work_but_not_beside_a_clock() {
    let sign_beside = |other| {
        let mut pending = [work(DecorativeIndicator, Page, 0.0), work(other, Page, 9.0)];
        confirm_busy_indicators(&mut pending);
        pending[0].kind
    };
    assert_eq!(
        [Request, Timer, Clock, Render].map(sign_beside),
        [BusyIndicator, BusyIndicator, DecorativeIndicator, DecorativeIndicator]
    );
}
