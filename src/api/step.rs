//! A step: built by a method, tuned by its options, run by `.await`.

use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;

use super::errand;
use crate::driver::Attempt;
use crate::error::{Error, ErrorKind, Result};
use crate::operation::{AttemptContext, Operation, StepKind, StepLocator, StepPlan};
use crate::record::format::StepEnd;
use crate::record::{Call, StepId};
use crate::session::StepScope;
use crate::step::run_step;
use crate::step::test_end;
use futures_util::future::BoxFuture;

pub(super) type Running<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

/// One attempt, boxed so that a closure can borrow from its [`Turn`].
pub(super) type Trying<'a, T> = Pin<Box<dyn Future<Output = Attempt<T>> + Send + 'a>>;

/// A step that is on the test's record, but has not run.
pub(super) struct Draft {
    pub scope: Arc<StepScope>,
    pub plan: StepPlan,
    /// The options beyond the usual four that make sense for it.
    pub takes: &'static [&'static str],
    /// It is an assertion that `.holds()` may turn into a question.
    pub can_be_question: bool,
    is_onlooking: bool,
    id: StepId,
}

tokio::task_local! {
    /// The `page.step(…)`s that are under way, as they are shown.
    pub(super) static WITHIN: String;
}

impl Draft {
    #[track_caller]
    pub fn new(
        scope: &Arc<StepScope>,
        name: &str,
        kind: StepKind,
        subject: Option<&StepLocator>,
    ) -> Self {
        let call = Call {
            name: name.to_owned(),
            site: Location::caller(),
            within: None,
            is_in_handler: false,
        };
        let id = scope.record().steps.note_built(&call);
        let plan = StepPlan { locator: subject.cloned(), ..StepPlan::new(call, kind) };
        Self {
            scope: Arc::clone(scope),
            plan,
            takes: &[],
            can_be_question: false,
            is_onlooking: false,
            id,
        }
    }

    pub fn taking(self, takes: &'static [&'static str]) -> Self {
        Self { takes, ..self }
    }

    /// For a step that has no reason to wait for the page, unless it is told to.
    pub fn unsettled(mut self) -> Self {
        self.plan.options.settle = Some(false);
        self
    }

    /// For a wait for something that the app is to do. Its failure counts as an assertion's.
    pub fn waiting_for_outcome(mut self) -> Self {
        self.plan.waits_for_outcome = true;
        self.unsettled()
    }

    /// For a step that only reads what has happened. Any other stands between a wait and an action.
    pub fn onlooking(mut self) -> Self {
        self.is_onlooking = true;
        self.unsettled()
    }

    pub fn follows_action(&self) -> bool {
        self.scope.record().steps.directly_follows_action(self.id)
    }

    /// Makes the step fail, since it would ignore an option that it has been given.
    pub fn reject_option(&mut self, option: &str, reason: &str) {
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

    /// Notes the named steps and the handler that the step runs in, now that it is awaited.
    fn note_surroundings(&mut self) {
        self.plan.call.within = WITHIN.try_with(String::clone).ok();
        self.plan.call.is_in_handler = errand::is_in_handler();
    }

    /// Runs `work` as this step, or as a group of steps. For what does not climb the ladder.
    pub async fn run<T>(
        mut self,
        is_group: bool,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.note_surroundings();
        if self.plan.options.settle == Some(true) {
            self.reject_option("settle(true)", "it does not look at a page");
        }
        let (record, StepPlan { call, mistake, options, .. }) = (&self.scope.record(), &self.plan);
        let _under_way = record.steps.note_started(self.id, call, is_group);
        let (number, began) = (record.writer.step_began(call, None, is_group), record.writer.now());
        let failure = |kind, cause: &str| {
            Error::new(kind, format!("{} failed{cause}\n  at           {}", call.name, call.site))
        };
        let outcome = match (mistake, options.timeout) {
            (Some(mistake), _) => Err(failure(ErrorKind::Usage, &format!(": {mistake}"))),
            (None, Some(limit)) => tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
                Err(failure(ErrorKind::Timeout, &format!(" after {limit:?}: it had not ended")))
            }),
            (None, None) => work.await,
        };
        if !is_group {
            record.steps.note_ended(false);
        }
        let kind = outcome.as_ref().err().map(Error::kind_without_reading);
        record.writer.step_ended(StepEnd {
            number,
            duration: record.writer.now() - began,
            error: kind.map(|kind| kind.stored_name().to_owned()),
            ..StepEnd::default()
        });
        outcome
    }

    pub async fn climb<O: Operation>(mut self, mut operation: O) -> Result<O::Output> {
        self.note_surroundings();
        let record = &self.scope.record();
        let _under_way = record.steps.note_started(self.id, &self.plan.call, false);
        if self.plan.kind == StepKind::Navigate {
            test_end::confirm_provisional_checks(&self.scope).await;
        }
        let is_action = matches!(self.plan.kind, StepKind::Act(..) | StepKind::Navigate);
        let is_assertion = self.plan.is_assertion();
        let outcome = run_step(&self.scope, self.plan, &mut operation).await;
        if let Some(error) = outcome.as_ref().err().filter(|_| is_assertion) {
            record.faults.watch_failed_assertion(error);
        }
        if !self.is_onlooking {
            record.steps.note_ended(is_action);
        }
        outcome
    }

    /// A step of the same call, for one that has two parts.
    pub fn sequel(&self, subject: &StepLocator) -> Self {
        let plan = StepPlan {
            locator: Some(subject.clone()),
            options: self.plan.options,
            ..StepPlan::new(self.plan.call.clone(), self.plan.kind)
        };
        Self {
            scope: Arc::clone(&self.scope),
            plan,
            takes: &[],
            can_be_question: false,
            is_onlooking: false,
            id: self.id,
        }
    }

    pub fn step<O: Operation + 'static>(self, operation: O) -> Step<O::Output> {
        Step::new(self, |draft| Box::pin(draft.climb(operation)))
    }

    /// A step whose attempts share nothing but `data`.
    pub fn step_with<D, T>(
        self,
        data: D,
        attempt: for<'a> fn(AttemptContext<'a>, &'a D) -> Trying<'a, T>,
    ) -> Step<T>
    where
        D: Send + Sync + 'static,
        T: Send + 'static,
    {
        self.step(Stateless { data, attempt })
    }

    /// A step that fails at once when it is run.
    pub fn refuse<T: Send + 'static>(mut self, mistake: String) -> Step<T> {
        self.plan.mistake = Some(mistake);
        self.step_with((), |_, ()| Box::pin(std::future::pending()))
    }
}

struct Stateless<D, T> {
    data: D,
    attempt: for<'a> fn(AttemptContext<'a>, &'a D) -> Trying<'a, T>,
}

impl<D: Send + Sync + 'static, T: Send + 'static> Operation for Stateless<D, T> {
    type Output = T;

    fn attempt<'a>(&'a mut self, turn: AttemptContext<'a>) -> BoxFuture<'a, Attempt<T>> {
        Box::pin(async move { (self.attempt)(turn, &self.data).await })
    }
}

/// Gives a type with a `draft` field what every step has.
macro_rules! step_options {
    ($name:ident $(<$generic:tt>)?) => {
        impl$(<$generic>)? $name$(<$generic>)? {
            /// How long this step waits, in place of the `timeout` or `navigation_timeout` setting.
            /// With zero, it looks once.
            pub fn timeout(mut self, timeout: std::time::Duration) -> Self {
                self.draft.plan.options.timeout = Some(timeout);
                self
            }

            /// Whether this step may heal a locator that matches nothing. It cannot loosen
            /// `MENDWRIGHT_HEAL`. A step that never heals fails if it is given `true`.
            pub fn heal(mut self, heal: bool) -> Self {
                self.draft.set_heal(heal);
                self
            }

            /// Whether this step may ask the vision model, or use its earlier decisions. It cannot
            /// loosen `ai.enabled`. A step that never asks fails if it is given `true`.
            pub fn ai(mut self, ai: bool) -> Self {
                self.draft.set_ai(ai);
                self
            }

            /// Whether this step first waits for pending work. Turn it off to catch a passing
            /// state, such as a "Cancel upload" button. Turn it on to have a positive assertion
            /// wait too.
            pub fn settle(mut self, settle: bool) -> Self {
                self.draft.plan.options.settle = Some(settle);
                self
            }
        }

        impl$(<$generic>)? std::fmt::Debug for $name$(<$generic>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.draft, f)
            }
        }
    };
}
pub(super) use step_options;

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step({})", self.plan.call)
    }
}

/// An action, a read or an assertion that gives a `T` when it is awaited.
///
/// A step that is built but never awaited fails its test.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.locator("#export").click().timeout(Duration::from_secs(20)).heal(false).await?;
/// # Ok(()) }
/// ```
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Step<T = ()> {
    pub(super) draft: Draft,
    run: Box<dyn FnOnce(Draft) -> Running<T> + Send>,
}

impl<T> Step<T> {
    pub(super) fn new(
        draft: Draft,
        run: impl FnOnce(Draft) -> Running<T> + Send + 'static,
    ) -> Self {
        Self { draft, run: Box::new(run) }
    }
}

impl<T: Send + 'static> Step<T> {
    /// The same step, run once `first` has ended.
    pub(super) fn after(self, first: impl Future<Output = ()> + Send + 'static) -> Self {
        let Self { draft, run } = self;
        Step::new(draft, |draft| {
            Box::pin(async {
                first.await;
                run(draft).await
            })
        })
    }

    /// The same step, with more done to its result.
    pub(super) fn map<U>(
        self,
        map: impl FnOnce(Result<T>) -> Result<U> + Send + 'static,
    ) -> Step<U> {
        let Self { draft, run } = self;
        Step::new(draft, |draft| Box::pin(async { map(run(draft).await) }))
    }
}

step_options!(Step<T>);

impl<T> IntoFuture for Step<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        (self.run)(self.draft)
    }
}
