//! [`StepRun`], the state of one running step that all of its stages (wait, retry, heal, ask an AI
//! model, fail) work on.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step's *operation* is
//! the part that touches the page, such as the click itself, and an *attempt* is one try of the
//! operation. To *heal* is to go on with the element that a broken locator was meant to find. A
//! page has *settled* when it has no *pending work*, such as requests and timers, left to wait for.
//! *Memory* is a file for each test that describes the elements which its passing runs used. A
//! *check of absence* asserts that something is not there, as `to_be_hidden` does.

use std::time::Duration;

use futures_util::future::BoxFuture;

use super::deadline::Deadline;
use super::healing::state::HealingState;
use super::healing::timing::HealTiming;
use super::step_log::StepLog;
use super::waiting::settling::Settling;
use crate::config::{HealMode, LONGEST_WAIT};
use crate::dom::{Selector, SelectorPart};
use crate::driver::{Attempt, InputSentMarker, Target};
use crate::memory::MemoryKey;
use crate::operation::{StepKind, StepPlan};
use crate::session::StepScope;

pub(super) struct StepRun<'a> {
    pub scope: &'a StepScope,
    pub plan: &'a StepPlan,
    /// What the operation acts on: the locator that the test wrote, or the one that it has been
    /// healed to.
    pub target: Target,
    pub deadline: Deadline,
    pub input_sent: InputSentMarker,
    /// The step's wait for the page's pending work.
    pub settling: Settling<'a>,
    pub healing: HealingState,
    pub heal_timing: HealTiming<'a>,
    pub log: StepLog<'a>,
    /// The page's URL at the last attempt. The step itself may take the page to another one.
    pub url: String,
}

impl<'a> StepRun<'a> {
    /// Creates the step's state, and starts counting its timeout. `number` is the step's number in
    /// the test's list of steps.
    pub fn start(scope: &'a StepScope, plan: &'a StepPlan, number: u32) -> Self {
        let default_timeout = match plan.kind {
            StepKind::Navigate => scope.settings().navigation_timeout,
            _ => scope.settings().timeout,
        };
        let timeout = plan.options.timeout.unwrap_or(default_timeout).min(LONGEST_WAIT);
        let selector = plan.selector().cloned().unwrap_or_default();
        let mut target = Target { options: plan.operation_options.clone(), ..Target::default() };
        match plan.kind.purpose() {
            Some(_) => target.written = Some(selector.to_string()),
            // A step of a kind that never heals is told which parts of locators the heals of
            // earlier steps have replaced, such as an old id by a new one. Otherwise a check of
            // absence would conclude that an element is gone when it was only renamed.
            None => target.aliases = scope.test.locator_findings().clause_replacements(),
        }
        target.selector = selector;
        Self {
            scope,
            plan,
            target,
            deadline: Deadline::start(timeout),
            input_sent: InputSentMarker::default(),
            settling: Settling::for_step(scope, plan, timeout),
            healing: HealingState::default(),
            heal_timing: HealTiming::new(scope, timeout),
            log: StepLog::new(scope.record(), number),
            url: String::new(),
        }
    }

    pub fn has_sent_input(&self) -> bool {
        self.input_sent.last_sent_at().is_some()
    }

    /// Runs an attempt, and returns `None` if it had to be cut off for lack of time. Mouse or
    /// keyboard input that is still going out, such as a long text, may go past the deadline.
    pub async fn limit_attempt<T>(&self, attempt: BoxFuture<'_, Attempt<T>>) -> Option<Attempt<T>> {
        let input_sent = self.plan.kind.is_input().then_some(&self.input_sent);
        self.deadline.limit_attempt(input_sent, attempt).await
    }

    /// Whether the step's deadline is to be put off because the app's scripts or WebAssembly are
    /// still loading. Always false if the test has set a timeout on the step itself.
    pub fn is_waiting_for_app_start(&self) -> bool {
        self.plan.options.timeout.is_none() && self.settling.is_app_starting()
    }

    /// The timeout to state in the step's error and in the test's results. While the step waits for
    /// the app to start, that is at least the `navigation_timeout` setting.
    pub fn time_allowed(&self) -> Duration {
        match self.is_waiting_for_app_start() {
            true => self.deadline.timeout().max(self.scope.settings().navigation_timeout),
            false => self.deadline.timeout(),
        }
    }

    /// The `heal` setting, with the step's own `.heal(…)` applied.
    pub fn heal_mode(&self) -> HealMode {
        self.scope.settings().heal_for_step(self.plan.options.heal)
    }

    /// Whether healing is on, and the step is of a kind that may heal.
    pub fn may_heal(&self) -> bool {
        self.heal_mode() != HealMode::Off && self.plan.kind.purpose().is_some()
    }

    /// Whether the page had settled when it was last checked, so that an element which is missing
    /// can be taken not to be on its way. False if work that could bring the element was still
    /// pending when the step's time ran out.
    pub fn has_settled_for_heal(&self) -> bool {
        self.settling.has_settled() && !self.heal_timing.was_busy_at_deadline
    }

    /// The index of the locator's last segment. A locator has one segment for each frame that it
    /// enters, and a last one for the document that holds its element.
    pub fn last_segment(&self) -> usize {
        self.target.selector.segments().len() - 1
    }

    /// The parts of one segment of the target's locator.
    pub fn segment_parts(&self, segment: usize) -> &[SelectorPart] {
        self.target.selector.segments()[segment]
    }

    /// A target in the same frame as the step's, with `parts` as its last segment and with no
    /// earlier heal applied.
    pub fn target_in_same_frame(&self, parts: &[SelectorPart]) -> Target {
        let last_segment = parts.iter().cloned().collect::<Selector>();
        let selector = self.target.selector.with_segment(self.last_segment(), &last_segment);
        Target { selector, ..Target::default() }
    }

    /// The key under which memory stores the locator as the test wrote it, up to and including
    /// `segment`, for the current page.
    pub fn memory_key(&self, segment: usize) -> MemoryKey {
        self.memory_key_at(segment, &self.scope.driver.last_url())
    }

    /// Like [`Self::memory_key`], for the page at `url`.
    pub fn memory_key_at(&self, segment: usize, url: &str) -> MemoryKey {
        let locator = self.plan.selector().map(|all| all.up_to_segment(segment).to_string());
        self.scope.test.memory_key(&locator.unwrap_or_default(), url)
    }
}
