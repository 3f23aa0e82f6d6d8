//! Tests the step loop, which repeats a call such as a click until it passes or fails, against a
//! fake driver. The clock is paused, and jumps ahead whenever the loop sleeps, so times are exact
//! and the tests take no real time.
//!
//! To *heal* is to go on with the element that a broken locator was meant to find. *Pending work*
//! is what a page has not finished, such as requests and timers. A *remedy* is what an AI model
//! advises for a stuck step, such as using another element or waiting longer. *Memory* is a file
//! for each test that keeps what its passing runs have learned. An *obstacle* is the reason why one
//! attempt has not worked. *Input* is a click, a key press or the like.

use std::collections::VecDeque;

use super::*;
use crate::driver::Attempt;
use crate::error::ErrorKind;
use crate::step::deadline::Extension;

const POLL_INTERVAL_MS: u64 = 100;

/// One thing that a fake attempt does.
#[derive(Clone, Copy)]
enum Does {
    Sleep(u64),
    SendInput,
    /// Reports pending work, unless the deadline had passed when the attempt began. The step then
    /// stops waiting for such work, and goes on.
    FindBusyPage,
    /// Reports pending work even after the deadline. This stands for work that the step must not go
    /// on without. For example, a count of elements fails if a request that the last click started
    /// does not end.
    FindRequiredWork,
    Meet(fn() -> Obstacle),
}
use Does::{FindBusyPage, FindRequiredWork, Meet, SendInput, Sleep};

const MISSING: Does = Meet(|| Obstacle::Missing { segment: 0 });
const COVERED: Does = Meet(|| Obstacle::Unready("it is covered".to_owned()));
const AMBIGUOUS: Does = Meet(|| Obstacle::Many { reason: String::new(), matches: Vec::new() });
const NO_EFFECT: Does = Meet(|| Obstacle::Transient(ErrorKind::NotActionable, String::new()));
const FATAL: Does = Meet(|| Obstacle::Fatal(ErrorKind::NotActionable, String::new()));

struct FakeDriver {
    /// What each attempt does. The last entry is repeated. An attempt passes unless it meets an
    /// obstacle, reports pending work, or is cut off for taking too long.
    attempts: VecDeque<Vec<Does>>,
    deadline: Deadline,
    input_sent: InputSentMarker,
    changes: watch::Sender<()>,
    status: WaitStatus,
    /// Whether the next heal after the deadline works. Any heal after that one does not.
    can_heal: bool,
    /// The outcome of the first heal before the deadline.
    early_heal: Option<HealOutcome>,
    /// Whether memory holds a remedy from an earlier run. Such a remedy can be used before the
    /// deadline, without asking the model.
    has_stored_decision: bool,
    /// How many times the model has a remedy.
    remedies: u32,
    /// What has happened, and how many milliseconds after the start.
    events: Vec<(&'static str, u64)>,
}

impl FakeDriver {
    fn new(timeout_ms: u64, attempts: &[&[Does]]) -> Self {
        Self {
            attempts: attempts.iter().map(|attempt| attempt.to_vec()).collect(),
            deadline: Deadline::start(Duration::from_millis(timeout_ms)),
            input_sent: InputSentMarker::default(),
            changes: watch::Sender::new(()),
            status: WaitStatus { is_quiet: true, has_expired: false },
            can_heal: false,
            early_heal: None,
            has_stored_decision: false,
            remedies: 0,
            events: Vec::new(),
        }
    }

    /// Runs the loop. An attempt that meets a `Transient` obstacle is made three times at most,
    /// with pauses of 100 and 200 ms in between.
    async fn run(&mut self) -> Result<(), Blocker> {
        let settings = LoopSettings {
            poll_interval: Duration::from_millis(POLL_INTERVAL_MS),
            retry: RetrySettings {
                attempts: 3,
                initial_delay: Duration::from_millis(100),
                max_delay: Duration::from_secs(1),
            },
        };
        run_loop(self, &settings).await
    }

    fn now(&self) -> u64 {
        self.deadline.started().elapsed().as_millis() as u64
    }

    fn note(&mut self, event: &'static str) {
        self.events.push((event, self.now()));
    }

    fn times_of(&self, wanted: &str) -> Vec<u64> {
        self.events.iter().filter(|(event, _)| *event == wanted).map(|(_, at)| *at).collect()
    }
}

impl StepDriver for FakeDriver {
    fn deadline(&mut self) -> &mut Deadline {
        &mut self.deadline
    }

    fn input_sent(&self) -> &InputSentMarker {
        &self.input_sent
    }

    fn page_changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    fn attempt(&mut self) -> BoxFuture<'_, Result<(), Blocker>> {
        self.note("attempt");
        let script = self.attempts[0].clone();
        if self.attempts.len() > 1 {
            self.attempts.pop_front();
        }
        Box::pin(async move {
            let Self { deadline, input_sent, events, status, .. } = self;
            status.has_expired = deadline.has_passed();
            let is_busy = match script.last() {
                Some(FindBusyPage) => !status.has_expired,
                last => matches!(last, Some(FindRequiredWork)),
            };
            let operation = async {
                for action in script {
                    match action {
                        Sleep(milliseconds) => sleep(Duration::from_millis(milliseconds)).await,
                        SendInput => {
                            input_sent.mark_sent();
                            events.push(("input", deadline.started().elapsed().as_millis() as u64));
                        }
                        FindBusyPage | FindRequiredWork => {}
                        Meet(obstacle) => return Err(obstacle()),
                    }
                }
                Attempt::Ok(())
            };
            let outcome = deadline.limit_attempt(Some(input_sent), Box::pin(operation)).await;
            outcome.ok_or(Blocker::NoAnswer)??;
            if is_busy { Err(Blocker::Busy(Vec::new())) } else { Ok(()) }
        })
    }

    fn wait_status(&self) -> WaitStatus {
        self.status
    }

    fn note_retry(&mut self, _pause: Duration) {
        self.note("retry");
    }

    fn heal(&mut self, _segment: usize, has_time_left: bool) -> BoxFuture<'_, HealOutcome> {
        self.note(if has_time_left { "early heal" } else { "heal" });
        let mut outcome = HealOutcome::NotHealed;
        if has_time_left {
            outcome = self.early_heal.take().unwrap_or(outcome);
        } else if std::mem::take(&mut self.can_heal) {
            self.deadline.extend(Extension::Healed);
            outcome = HealOutcome::TryAgain;
        }
        Box::pin(async move { outcome })
    }

    fn ask_model_for_operation(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(sleep(Duration::from_secs(10)))
    }

    fn ask_model_early<'a>(&'a mut self, _: &'a Blocker) -> BoxFuture<'a, bool> {
        Box::pin(async { std::mem::take(&mut self.has_stored_decision) })
    }

    fn ask_model<'a>(&'a mut self, _: &'a Blocker) -> BoxFuture<'a, bool> {
        self.note("model");
        let has_remedy = self.remedies > 0;
        if has_remedy {
            self.remedies -= 1;
            self.deadline.extend(Extension::Remedy { began: Instant::now() });
        }
        Box::pin(async move { has_remedy })
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_on_a_ready_page_passes_without_any_delay() {
    let mut step = FakeDriver::new(5000, &[&[SendInput]]);
    step.run().await.unwrap();
    assert_eq!(step.events, [("attempt", 0), ("input", 0)]);
}

#[tokio::test(start_paused = true)]
async fn a_step_polls_until_its_deadline_and_makes_a_last_attempt_there() {
    let mut step = FakeDriver::new(250, &[&[COVERED]]);
    let blocker = step.run().await.unwrap_err();
    assert!(matches!(blocker, Blocker::Obstacle(Obstacle::Unready(_))));
    assert_eq!(step.times_of("attempt"), [0, 100, 200, 250]);
    assert_eq!(step.now(), 250);
}

#[tokio::test(start_paused = true)]
async fn a_change_of_the_page_ends_the_wait_even_if_it_came_during_the_attempt() {
    let mut step = FakeDriver::new(5000, &[&[Sleep(20), COVERED], &[]]);
    let changes = step.changes.clone();
    tokio::spawn(async move {
        sleep(Duration::from_millis(10)).await;
        changes.send_replace(());
    });
    step.run().await.unwrap();
    assert_eq!(step.times_of("attempt"), [0, 20]);
}

#[tokio::test(start_paused = true)]
async fn a_page_that_never_stops_changing_is_left_alone_for_as_long_as_an_attempt_takes() {
    let mut step = FakeDriver::new(140, &[&[Sleep(20), COVERED]]);
    let changes = step.changes.clone();
    tokio::spawn(async move {
        loop {
            sleep(Duration::from_millis(1)).await;
            changes.send_replace(());
        }
    });
    step.run().await.unwrap_err();
    assert_eq!(step.times_of("attempt"), [0, 20, 40, 60, 100, 140]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_of_zero_allows_one_whole_attempt() {
    let mut slow = FakeDriver::new(0, &[&[Sleep(900)]]);
    slow.run().await.unwrap();
    let mut covered = FakeDriver::new(0, &[&[COVERED], &[]]);
    covered.run().await.unwrap_err();
    assert_eq!(covered.times_of("attempt"), [0]);
}

#[tokio::test(start_paused = true)]
async fn the_operation_is_tried_if_the_deadline_comes_during_the_look_at_pending_work() {
    let mut step = FakeDriver::new(50, &[&[Sleep(60), FindBusyPage]]);
    step.run().await.unwrap();
    assert_eq!(step.times_of("attempt"), [0, 60]);
}

#[tokio::test(start_paused = true)]
async fn a_step_fails_if_required_work_outlasts_its_timeout() {
    let mut step = FakeDriver::new(200, &[&[FindRequiredWork]]);
    assert!(matches!(step.run().await, Err(Blocker::Busy(_))));
    assert_eq!(step.times_of("attempt"), [0, 100, 200]);
}

#[tokio::test(start_paused = true)]
async fn an_assertion_that_never_holds_is_tried_until_its_timeout_and_fails() {
    let mismatch = Meet(|| Obstacle::Mismatch(String::new()));
    let pending = Meet(|| Obstacle::Pending(String::new()));
    for obstacle in [mismatch, pending] {
        let mut step = FakeDriver::new(200, &[&[obstacle]]);
        step.run().await.unwrap_err();
        assert_eq!(step.times_of("attempt"), [0, 100, 200]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sure_heal_or_a_stored_decision_needs_no_wait() {
    let mut healed = FakeDriver::new(5000, &[&[MISSING], &[SendInput]]);
    healed.early_heal = Some(HealOutcome::TryAgain);
    healed.run().await.unwrap();
    assert_eq!(healed.times_of("input"), [0]);

    let mut passed = FakeDriver::new(5000, &[&[MISSING]]);
    passed.early_heal = Some(HealOutcome::Passed);
    passed.run().await.unwrap();
    assert_eq!(passed.events, [("attempt", 0), ("early heal", 0)]);

    let mut replayed = FakeDriver::new(5000, &[&[COVERED], &[SendInput]]);
    replayed.has_stored_decision = true;
    replayed.run().await.unwrap();
    assert_eq!(replayed.times_of("input"), [0]);
}

#[tokio::test(start_paused = true)]
async fn an_ambiguous_locator_fails_at_once_on_a_quiet_page_and_waits_on_a_busy_one() {
    let mut quiet = FakeDriver::new(5000, &[&[AMBIGUOUS], &[]]);
    quiet.run().await.unwrap_err();
    assert_eq!(quiet.now(), 0);
    let mut busy = FakeDriver::new(5000, &[&[AMBIGUOUS], &[]]);
    busy.status.is_quiet = false;
    busy.run().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn input_that_had_no_effect_is_retried_with_growing_pauses_and_then_fails() {
    let mut step = FakeDriver::new(5000, &[&[SendInput, NO_EFFECT]]);
    step.run().await.unwrap_err();
    assert_eq!(step.times_of("input"), [0, 100, 300]);
    assert_eq!(step.times_of("retry"), [0, 100]);
    assert_eq!(step.times_of("model"), [300]);
}

#[tokio::test(start_paused = true)]
async fn no_retry_begins_after_the_deadline() {
    let mut step = FakeDriver::new(250, &[&[SendInput, NO_EFFECT]]);
    step.run().await.unwrap_err();
    assert_eq!(step.times_of("input"), [0, 100]);
}

#[tokio::test(start_paused = true)]
async fn input_whose_effect_is_unknown_is_never_sent_again() {
    for attempt in [[SendInput, FATAL], [SendInput, Sleep(60_000)]] {
        let mut step = FakeDriver::new(5000, &[&attempt]);
        step.can_heal = true;
        step.remedies = 1;
        step.run().await.unwrap_err();
        assert_eq!(step.events, [("attempt", 0), ("input", 0)]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_element_that_goes_after_the_input_is_not_healed() {
    let mut step = FakeDriver::new(200, &[&[SendInput, MISSING], &[MISSING]]);
    step.can_heal = true;
    step.run().await.unwrap_err();
    assert!(step.times_of("early heal").is_empty() && step.times_of("heal").is_empty());
    assert_eq!(step.times_of("input"), [0]);
}

#[tokio::test(start_paused = true)]
async fn an_element_that_goes_after_input_without_effect_may_be_healed() {
    let mut step = FakeDriver::new(200, &[&[SendInput, NO_EFFECT], &[MISSING]]);
    step.run().await.unwrap_err();
    assert_eq!(step.times_of("heal"), [200]);
}

#[tokio::test(start_paused = true)]
async fn no_input_goes_out_after_the_step_has_timed_out() {
    let mut step = FakeDriver::new(2000, &[&[Sleep(2001), SendInput]]);
    assert!(matches!(step.run().await, Err(Blocker::NoAnswer)));
    assert_eq!(step.now(), 2000);
    sleep(Duration::from_secs(60)).await;
    assert!(step.times_of("input").is_empty());
}

#[tokio::test(start_paused = true)]
async fn long_input_is_cut_off_only_once_the_page_stops_taking_it() {
    let typing = [SendInput, Sleep(1500)].repeat(4);
    let mut steady = FakeDriver::new(2000, &[&typing]);
    steady.run().await.unwrap();
    assert_eq!(steady.now(), 6000);

    let mut stuck = FakeDriver::new(2000, &[&[&typing[..], &[Sleep(60_000)]].concat()]);
    assert!(matches!(stuck.run().await, Err(Blocker::NoAnswer)));
    assert_eq!(stuck.now(), 4500 + 2000);
}

#[tokio::test(start_paused = true)]
async fn a_heal_comes_before_the_model_and_each_gets_more_time() {
    let mut step = FakeDriver::new(200, &[&[MISSING]]);
    step.can_heal = true;
    step.remedies = 1;
    step.run().await.unwrap_err();
    step.events.retain(|(event, _)| ["heal", "model"].contains(event));
    let expected =
        [("heal", 200), ("heal", 2200), ("model", 2200), ("heal", 5200), ("model", 5200)];
    assert_eq!(step.events, expected);
}

#[tokio::test(start_paused = true)]
async fn the_time_that_a_model_takes_to_judge_the_page_is_not_counted() {
    let mut step = FakeDriver::new(200, &[&[Meet(|| Obstacle::NeedsModel)], &[COVERED]]);
    step.run().await.unwrap_err();
    assert_eq!(step.times_of("attempt"), [0, 10_000, 10_100, 10_200]);
}

#[tokio::test(start_paused = true)]
async fn an_extension_never_shortens_a_step_and_webassembly_extends_it_only_to_its_limit() {
    let mut deadline = Deadline::start(Duration::from_secs(5));
    deadline.extend(Extension::Healed);
    assert_eq!(deadline.time_left(), Duration::from_secs(5));
    let app_starting = Extension::AppStarting { limit: Duration::from_secs(12) };
    for seconds_left in [5, 4, 0] {
        sleep(Duration::from_secs(4)).await;
        deadline.extend(app_starting);
        assert_eq!(deadline.time_left(), Duration::from_secs(seconds_left));
    }
}
