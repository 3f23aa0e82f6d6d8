//! One attempt at a step in the browser.
//!
//! An attempt checks that the page has settled, if the step needs that. It clears overlays, such as
//! a cookie banner, and then calls the step's operation. Around that call, the attempt compares the
//! element with the one that passing runs of the test have used, and notes it for later runs. The
//! code calls that *letting memory look* at the element.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step's *operation* is
//! the part that touches the page, such as the click itself. A page has *settled* when it has no
//! *pending work*, such as requests and timers, left to wait for. *Memory* is a file for each test
//! that describes the elements which its passing runs used. To *heal* is to go on with the element
//! that a broken locator was meant to find.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::blocker::Blocker;
use super::deadline::{Extension, LEAST_ATTEMPT_TIME};
use super::healing::other_element::{self, RenameOutcome};
use super::healing::{stale_check, trial};
use super::learning::click_effects;
use super::learning::observer::MemoryObserver;
use super::model::advisor::ModelAdvisor;
use super::operation_call::call_operation;
use super::overlays::OverlayClearer;
use super::reporting::details::StepDetails;
use super::step_run::StepRun;
use crate::driver::{self, ActionSpan, Attempt, Highlight, Obstacle, Target, WorkKind};
use crate::error::ErrorKind;
use crate::operation::{AnyOperation, StepKind};

/// Most assertions pass within this time. Until then, an attempt that fails with `Mismatch` or
/// `Pending` does not ask the page for its pending work, unless the step is about to time out.
const SHORT_WAIT: Duration = Duration::from_millis(250);

/// The longest that memory may take to look at an element. The check for an out-of-date selector in
/// `look_after_passing` has the same limit.
const MEMORY_LOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// A step that is running in the browser: the state that its stages (wait, heal, ask an AI model
/// for advice) share, and the state of each.
pub(super) struct BrowserStep<'a> {
    pub run: StepRun<'a>,
    pub operation: &'a mut AnyOperation<'a>,
    pub memory: MemoryObserver,
    pub overlays: OverlayClearer,
    pub model: ModelAdvisor,
    pub details: StepDetails,
    /// For an action or a navigation: its entry in the browser context's log of events, such as
    /// requests and downloads. A `wait_for_…` uses that entry to tell which events the action has
    /// caused.
    pub action_span: Option<ActionSpan<'a>>,
    /// Whether the element is still to be highlighted for a person who watches the browser.
    pub needs_highlight: bool,
}

/// How a pass through an attempt has ended, if nothing has blocked it.
enum AttemptEnd {
    Passed,
    /// The page has had time to change, or the locator has changed, so the attempt begins again.
    StartOver,
}

impl BrowserStep<'_> {
    pub async fn attempt_once(&mut self) -> Result<(), Blocker> {
        while let AttemptEnd::StartOver = self.prepare_and_call().await? {}
        Ok(())
    }

    async fn prepare_and_call(&mut self) -> Result<AttemptEnd, Blocker> {
        let StepRun { scope, plan, .. } = self.run;
        scope.driver.check_alive()?;
        if plan.kind != StepKind::Navigate {
            let installing = driver::page::install_missing_scripts(&scope.driver);
            timeout_at(self.run.deadline.end_of_attempt(), installing)
                .await
                .map_err(|_| Blocker::NoAnswer)?;
        }
        let is_action = plan.kind.is_action();
        let is_as_written = !self.run.healing.has_healed();
        let observed_target = self.memory.target_with_capture_slot(&self.run);

        let settles_by_default = !matches!(plan.kind, StepKind::Assert(_) | StepKind::Poll);
        let settles =
            plan.options.settle.unwrap_or(settles_by_default) && !self.run.has_sent_input();
        let documents_before_settling = scope.driver.main_documents_committed();
        if settles {
            let element = (is_action && plan.locator.is_some()).then_some(&observed_target);
            self.require_settled_page(element).await?;
        }
        if self.overlays.clear(&mut self.run).await? || self.model.validate(&mut self.run).await? {
            return Ok(AttemptEnd::StartOver);
        }
        let _highlight = self.highlight_element().await;
        self.run.url = scope.driver.last_url();
        if plan.kind.is_input() || plan.kind == StepKind::Navigate {
            let began = Instant::now();
            click_effects::learn_last_click(scope).await;
            self.run.deadline.exclude_time_since(began);
        }

        // An action may take its element away, so memory looks at the element before an action,
        // unless an earlier attempt has already sent the click, keys or the like. For any other
        // step, memory looks afterwards, and only if the step has worked. Memory does not look if
        // the locator has been healed.
        if is_action && !self.run.has_sent_input() {
            if is_as_written {
                match self.let_memory_look(&observed_target).await {
                    Ok(false) => {}
                    Ok(true) => return Ok(AttemptEnd::StartOver),
                    Err(obstacle) => return Err(self.blocker_after_miss(obstacle, settles).await),
                }
            }
            self.collect_details().await;
        }

        if plan.kind.changes_page() && !self.run.has_sent_input() {
            self.details.snapshot_before_action(&mut self.run).await;
        }
        // If a new document has arrived meanwhile, the wait above was for the old one. The new
        // document may still be starting up, so the step must make another attempt.
        if settles && scope.driver.main_documents_committed() != documents_before_settling {
            return Err(Obstacle::document_replaced().into());
        }
        let _input_lock = plan.kind.is_input().then(|| scope.driver.lock_input()).transpose()?;
        match self.call_operation(&observed_target).await {
            Some(Ok(())) if is_action => Ok(AttemptEnd::Passed),
            Some(Ok(())) => self.look_after_passing(&observed_target, is_as_written).await,
            Some(Err(obstacle)) => Err(self.blocker_after_miss(obstacle, settles).await),
            None => {
                // Look at the pending work now. `settling` keeps the result, so that the failure
                // message can list what may have kept the page from answering.
                self.run.settling.look(None, self.run.deadline.ends_at()).await?;
                Err(Blocker::NoAnswer)
            }
        }
    }

    /// Looks at the page's pending work once, and blocks the attempt if there is any to wait for.
    /// `element` is the element that an action is about to use.
    async fn require_settled_page(&mut self, element: Option<&Target>) -> Result<(), Blocker> {
        let StepRun { plan, settling, deadline, .. } = &mut self.run;
        let had_expired = settling.has_expired();
        let mut pending = settling.look(element, deadline.ends_at()).await?;
        // Mouse or keyboard input to an element need not wait for the next frame to be drawn. The
        // element is measured in a fresh layout, and Mendwright's scripts in the page check that
        // the input reaches it.
        if element.is_some() && plan.kind.is_input() {
            pending.retain(|work| work.kind != WorkKind::Paint);
        }
        if plan.allows_busy_page {
            pending.retain(|work| work.kind != WorkKind::BusyIndicator);
        }
        if !pending.is_empty() {
            return Err(Blocker::Busy(pending));
        }
        if plan.kind == StepKind::Snapshot && settling.has_expired() && !had_expired {
            deadline.extend(Extension::SnapshotWaitEnded);
        }
        Ok(())
    }

    /// Calls the step's operation. Returns `None` if it did not finish in time.
    async fn call_operation(&mut self, observed_target: &Target) -> Option<Attempt<()>> {
        let StepRun { scope, plan, .. } = self.run;
        self.set_action_has_acted(true);
        if plan.kind.changes_page() {
            scope.record().steps.note_action_attempt(&plan.call);
            let number = self.run.log.step_number();
            scope.record().writer.note_action_sent(number, plan.kind.is_input());
            scope.test.servers.note_action(number);
        }
        if !self.run.has_sent_input() {
            self.memory.note_log_position(scope.driver.context().events().next_position());
        }
        if let Some(expected) = trial::expected_effect(&self.run) {
            return trial::click_with_requests_held(&mut self.run, self.operation, &expected).await;
        }
        let target = if plan.kind.is_action() { &self.run.target } else { observed_target };
        call_operation(&self.run, self.operation, target).await
    }

    /// Finishes a step that is not an action, after its operation has worked.
    async fn look_after_passing(
        &mut self,
        observed_target: &Target,
        is_as_written: bool,
    ) -> Result<AttemptEnd, Blocker> {
        if self.run.plan.locator.is_some() {
            // Read the URL again: a navigation that the last input caused may just have been
            // reported.
            self.run.url = self.run.scope.driver.last_url();
        }
        if is_as_written {
            match self.let_memory_look(observed_target).await {
                Ok(true) => return Ok(AttemptEnd::StartOver),
                Err(other_element @ Obstacle::Fatal(..)) => return Err(other_element.into()),
                // The element may have gone since the operation read it. The step has passed
                // anyway.
                Ok(false) | Err(_) => {}
            }
        }
        let staleness = stale_check::require_current_selector(&mut self.run);
        // A selector is stale if an assertion such as `to_be_hidden` passes only because the
        // selector no longer fits the app's markup. The attempt is blocked if the check finds that,
        // or cannot tell yet. Other errors and a timeout are ignored. On a page that is too large
        // to copy, for example, nothing can show that the selector is stale.
        if let Ok(Err(
            obstacle @ (Obstacle::Fatal(ErrorKind::Assertion, _) | Obstacle::Pending(_)),
        )) = timeout(MEMORY_LOOK_TIMEOUT, staleness).await
        {
            return Err(obstacle.into());
        }
        self.collect_details().await;
        Ok(AttemptEnd::Passed)
    }

    /// Lets memory look at the element. Returns true if the locator found the wrong element and has
    /// been replaced by a locator for the remembered one, as the setting `heal = "try"` allows.
    ///
    /// Fails if the element is missing or cannot be looked at yet, or if it is another element than
    /// in passing runs and the locator was not replaced. Other errors of the look, and a timeout,
    /// are ignored.
    async fn let_memory_look(&mut self, observed_target: &Target) -> Attempt<bool> {
        let began = Instant::now();
        let look = self.memory.look(&self.run, observed_target);
        let look = timeout(MEMORY_LOOK_TIMEOUT, look).await;
        let renamed = self.memory.take_renamed_element();
        if let Ok(Err(obstacle @ (Obstacle::Missing { .. } | Obstacle::Pending(_)))) = look {
            // Return before the time of this look is added to the deadline below. Otherwise a step
            // whose element never comes would never time out.
            return Err(obstacle);
        }
        if let Some(drift) = self.memory.take_markup_drift() {
            self.details.note_drift(drift);
        }
        let mut has_new_locator = false;
        if let Some(renamed) = renamed {
            match other_element::require_same_element(&mut self.run, renamed).await? {
                RenameOutcome::SameElement { change } => self.details.note_change(change),
                RenameOutcome::FollowedRemembered => has_new_locator = true,
            }
        }
        self.run.deadline.exclude_time_since(began);
        Ok(has_new_locator)
    }

    async fn collect_details(&mut self) {
        self.details.collect(&mut self.run, self.model.has_notes()).await;
    }

    /// Turns an obstacle into the attempt's result. If the attempt has not looked at the page's
    /// pending work, it does so now, since healing and the failure message need to know it. That
    /// look is skipped for a fatal obstacle, and for a `Mismatch` or `Pending` during the first
    /// `SHORT_WAIT` of a step that has more than that time left.
    async fn blocker_after_miss(&mut self, obstacle: Obstacle, has_looked: bool) -> Blocker {
        let deadline = &self.run.deadline;
        let is_short_wait =
            deadline.started().elapsed() < SHORT_WAIT && deadline.time_left() > SHORT_WAIT;
        let needs_pending_work = match obstacle {
            Obstacle::Fatal(..) => false,
            Obstacle::Mismatch(_) | Obstacle::Pending(_) => !is_short_wait,
            _ => true,
        };
        if !has_looked
            && needs_pending_work
            && let Err(failure_to_look) = self.run.settling.look(None, deadline.ends_at()).await
        {
            return failure_to_look.into();
        }
        obstacle.into()
    }

    /// Tells the event log that the action is sending its input now or, with `false`, that it has
    /// sent nothing after all. The log does not attribute events from before the input to the
    /// action.
    pub fn set_action_has_acted(&self, has_acted: bool) {
        if let Some(span) = &self.action_span {
            span.set_acted(has_acted);
        }
    }

    /// With `--headful`, highlights the element once it is there, and pauses for `slow_mo`. The
    /// highlight stays until the result is dropped.
    async fn highlight_element(&mut self) -> Option<Highlight> {
        if !self.needs_highlight {
            return None;
        }
        let mut highlight = None;
        if self.run.plan.locator.is_some() {
            let page = self.run.scope.driver.as_page()?;
            let drawing = driver::screenshot::highlight(page, &self.run.target);
            highlight = Some(timeout(LEAST_ATTEMPT_TIME, drawing).await.ok()?.ok()?);
        }
        self.needs_highlight = false;
        let began = Instant::now();
        sleep(self.run.scope.settings().slow_mo).await;
        self.run.deadline.exclude_time_since(began);
        highlight
    }
}
