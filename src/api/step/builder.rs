//! [`StepBuilder`], which holds a step from the call that creates it until it is awaited, and then
//! hands it to the step loop.
//!
//! Every step passes through this file, and a generic function is compiled anew for each type that
//! it is used with. So the generic functions here are kept as small as possible.
//!
//! A step is one awaited call of a test, such as a click or an assertion. The step loop, in
//! `crate::step`, attempts a step again and again until it works or time is up. The step's plan
//! holds its locator and its options. The record holds what has happened in the test so far, and
//! the secrets to mask in its output. To heal is to find the element in another way when its
//! locator matches nothing.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::group::current_group_path;
use super::options::StepOption;
use crate::api::Step;
use crate::api::handlers::task::is_in_handler;
use crate::driver::Attempt;
use crate::error::{Error, ErrorKind, Result};
use crate::inspector;
use crate::operation::{
    AnyOperation, AttemptContext, Operation, StepKind, StepLocator, StepPlan, WithOutput,
};
use crate::record::format::StepEnd;
use crate::record::{Call, Record, StepId};
use crate::session::StepScope;
use crate::step::{run_step, test_end};

/// A step that has not run yet. The test's record knows of it already, so that a step which is
/// never awaited can fail the test.
pub(crate) struct StepBuilder {
    pub scope: Arc<StepScope>,
    pub plan: StepPlan,
    /// The options that the step takes besides `timeout`, `heal`, `ai` and `settle`.
    pub accepted_options: &'static [StepOption],
    /// Whether the step is an assertion that `.holds()` may turn into a question, which gives a
    /// `bool` and does not fail.
    pub can_be_question: bool,
    /// See [`Self::observing_only`].
    only_observes: bool,
    id: StepId,
}

/// Makes one attempt at a step, given the step's data of type `D`.
type AttemptFunction<D, T> = for<'a> fn(AttemptContext<'a>, &'a D) -> BoxFuture<'a, Attempt<T>>;

impl StepBuilder {
    /// Starts a step at the caller's source position. `name` is the method that the test called.
    #[track_caller]
    pub fn new(
        scope: &Arc<StepScope>,
        name: &str,
        kind: StepKind,
        locator: Option<&StepLocator>,
    ) -> Self {
        let call = Call {
            name: name.to_owned(),
            site: Location::caller(),
            within: None,
            is_in_handler: false,
        };
        let id = scope.record().steps.note_built(&call);
        let plan = StepPlan { locator: locator.cloned(), ..StepPlan::new(call, kind) };
        Self::with_defaults(scope, plan, id)
    }

    /// Starts a step that sets something up in the browser, such as a route. Such a step has no
    /// need to wait for the page.
    #[track_caller]
    pub fn for_setup(scope: &Arc<StepScope>, name: &str) -> Self {
        Self::new(scope, name, StepKind::Wait, None).without_settling()
    }

    /// Starts the second part of a call that has two, such as the drop of `drag_to`.
    pub fn second_part(&self, locator: &StepLocator) -> Self {
        let plan = StepPlan {
            locator: Some(locator.clone()),
            options: self.plan.options,
            ..StepPlan::new(self.plan.call.clone(), self.plan.kind)
        };
        Self::with_defaults(&self.scope, plan, self.id)
    }

    fn with_defaults(scope: &Arc<StepScope>, plan: StepPlan, id: StepId) -> Self {
        Self {
            scope: Arc::clone(scope),
            plan,
            accepted_options: &[],
            can_be_question: false,
            only_observes: false,
            id,
        }
    }

    pub fn accepting(self, accepted_options: &'static [StepOption]) -> Self {
        Self { accepted_options, ..self }
    }

    /// Makes the step skip the wait for the page's unfinished work, such as requests and timers,
    /// unless the test gives the step `.settle(true)`.
    pub fn without_settling(mut self) -> Self {
        self.plan.options.settle = Some(false);
        self
    }

    /// Marks the step as a wait for something that the app should do. Its failure then counts as a
    /// failed assertion.
    pub fn waiting_for_outcome(mut self) -> Self {
        self.plan.waits_for_outcome = true;
        self.without_settling()
    }

    /// Marks the step as one that only reads what has happened already. `follows_action` ignores
    /// such a step once it has ended. So if it comes between a click and a wait for an event, the
    /// wait still sees the events of the click.
    pub fn observing_only(mut self) -> Self {
        self.only_observes = true;
        self.without_settling()
    }

    /// Makes the step skip the wait for the page if a handler builds it. The page may be waiting
    /// for that very handler.
    pub fn settling_outside_handlers(self) -> Self {
        if is_in_handler() { self.without_settling() } else { self }
    }

    /// Whether the test has built this step right after an action, with no other step in between
    /// except for those marked with `observing_only`.
    pub fn follows_action(&self) -> bool {
        self.scope.record().steps.directly_follows_action(self.id)
    }

    /// Makes the step fail, since it would ignore an option that it has been given.
    fn reject_option(&mut self, option: &str, reason: &str) {
        let name = &self.plan.call.name;
        self.plan.mistake = Some(format!("{name} takes no .{option}, since {reason}"));
    }

    pub fn set_heal(&mut self, heal: bool) {
        self.plan.options.heal = Some(heal);
        match (heal, &self.plan.locator, self.plan.kind.purpose()) {
            (true, None, _) => self.reject_option("heal(true)", "it has no locator"),
            (true, _, None) => {
                self.reject_option("heal(true)", "a count or a check of absence never heals");
            }
            _ => {}
        }
    }

    pub fn set_ai(&mut self, ai: bool) {
        self.plan.options.ai = Some(ai);
        let has_no_screen = self.scope.driver.as_page().is_none();
        if ai && (has_no_screen || matches!(self.plan.kind, StepKind::Wait | StepKind::Poll)) {
            self.reject_option("ai(true)", "it never asks the model");
        }
    }

    /// Returns the `Step` for the test to await, whose attempts `operation` makes.
    pub fn step<T: Send + 'static>(self, operation: Box<dyn Operation<Output = T>>) -> Step<T> {
        Step::new(self, Box::new(|builder| builder.run_for_output(operation)))
    }

    /// Returns a `Step` whose attempts keep no state. Each attempt calls `function` with `data`.
    pub fn step_with<D: Send + 'static, T: Send + 'static>(
        self,
        data: D,
        function: AttemptFunction<D, T>,
    ) -> Step<T> {
        self.step(Box::new(FunctionOperation { data, function }))
    }

    /// Returns a `Step` for a call that the test has made wrongly. When awaited, it fails with the
    /// message `mistake`.
    pub fn invalid_step<T: Send + 'static>(mut self, mistake: String) -> Step<T> {
        self.plan.mistake = Some(mistake);
        self.step_with((), |_, ()| Box::pin(std::future::pending()))
    }

    /// Like [`Self::run`], but returns the output of the attempt that has worked.
    pub fn run_for_output<T: Send + 'static>(
        self,
        mut operation: Box<dyn Operation<Output = T>>,
    ) -> BoxFuture<'static, Result<T>> {
        Box::pin(async move {
            let mut with_output = WithOutput { operation: &mut *operation, output: None };
            self.run(&mut with_output).await?;
            Ok(with_output.output.expect("a step passes only once an attempt has worked"))
        })
    }

    /// Runs the step in the step loop, which calls `operation` until it works or the step fails.
    pub fn run<'a>(mut self, operation: &'a mut AnyOperation<'a>) -> BoxFuture<'a, Result> {
        Box::pin(async move {
            self.note_surroundings();
            inspector::pause_if_stepping(&self.scope, &self.plan).await;
            let record = self.scope.record();
            let _running = record.steps.note_started(self.id, &self.plan.call, false);
            if self.plan.kind == StepKind::Navigate {
                // An assertion may have passed while a socket could still bring data that makes it
                // false. Such assertions are checked again now, before their document is left.
                test_end::confirm_provisional_checks(&self.scope).await;
            }
            let is_action = self.plan.kind.changes_page();
            let is_assertion = self.plan.is_assertion();
            let handlers = &self.scope.test.background_handlers;
            // The end of the test waits for a handler's assertion. It does not wait for a step such
            // as `wait_for_function`, with which a handler may hold its request for good.
            let _asserting =
                (is_assertion && self.plan.call.is_in_handler && !self.plan.waits_for_outcome)
                    .then(|| handlers.count_as_asserting());
            let outcome = run_step(&self.scope, self.plan, operation).await;
            handlers.let_listeners_start().await;
            if is_assertion && let Err(error) = &outcome {
                // The test fails at its end if it drops this error without reading it.
                record.faults.watch_failed_assertion(error);
            }
            if !self.only_observes {
                record.steps.note_ended(is_action);
            }
            outcome
        })
    }

    /// Runs `work` once as this step, without the step loop. This is for steps that do not look at
    /// a page, such as a sleep.
    pub fn run_once<'a>(mut self, work: BoxFuture<'a, Result>) -> BoxFuture<'a, Result> {
        Box::pin(async move {
            if self.plan.options.settle == Some(true) {
                self.reject_option("settle(true)", "it does not look at a page");
            }
            self.note_surroundings();
            let recording = self.start_recording(false);
            let StepPlan { call, mistake, options, .. } = &self.plan;
            let failure = |kind, cause: &str| {
                Error::new(
                    kind,
                    format!("{} failed{cause}\n  at           {}", call.name, call.site),
                )
                .at(call.site)
            };
            let outcome = match (mistake, options.timeout) {
                (Some(mistake), _) => Err(failure(ErrorKind::Usage, &format!(": {mistake}"))),
                (None, Some(limit)) => {
                    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
                        Err(failure(
                            ErrorKind::Timeout,
                            &format!(" after {limit:?}: it had not ended"),
                        ))
                    })
                }
                (None, None) => work.await,
            };
            self.scope.record().steps.note_ended(false);
            recording.finish(outcome.as_ref().err());
            outcome
        })
    }

    /// Notes where the step is awaited: in which named groups (`page.step(…)`), and whether in a
    /// handler, such as a route's.
    pub fn note_surroundings(&mut self) {
        self.plan.call.within = current_group_path();
        self.plan.call.is_in_handler = is_in_handler();
    }

    /// Lists a group of steps, or a step that does not use the step loop, as running, and writes
    /// its start to the test's record. The caller writes its end with `finish` on the result.
    pub fn start_recording(&self, is_group: bool) -> StepRecording<'_> {
        let record = self.scope.record();
        let running = record.steps.note_started(self.id, &self.plan.call, is_group);
        let number = record.writer.step_began(&self.plan.call, None, is_group);
        StepRecording { record, _running: Box::new(running), number, began: record.writer.now() }
    }
}

impl fmt::Debug for StepBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step({})", self.plan.call)
    }
}

/// A step whose start is in the test's record, and whose end is not yet.
pub(crate) struct StepRecording<'a> {
    record: &'a Record,
    /// Keeps the step listed as running, for the message of a test that times out.
    _running: Box<dyn Send + Sync + 'a>,
    number: u32,
    began: u64,
}

impl StepRecording<'_> {
    /// Records the end of the step, with its error if it has failed.
    pub fn finish(self, error: Option<&Error>) {
        let writer = &self.record.writer;
        writer.step_ended(StepEnd {
            number: self.number,
            duration: writer.now() - self.began,
            error: error.map(|error| error.kind_without_reading().stored_name().to_owned()),
            ..StepEnd::default()
        });
    }
}

/// The operation behind [`StepBuilder::step_with`].
struct FunctionOperation<D, T> {
    data: D,
    function: AttemptFunction<D, T>,
}

impl<D: Send, T: Send> Operation for FunctionOperation<D, T> {
    type Output = T;

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<T>> {
        (self.function)(attempt, &self.data)
    }
}
