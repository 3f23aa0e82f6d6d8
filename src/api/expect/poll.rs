//! `page.expect_poll`: assertions about anything that a closure can find out, such as a row in a
//! database.
//!
//! The closure is called again and again until its result is right or time is up. The description
//! of each `to_…` method says when it passes.

use std::fmt::{self, Debug};
use std::pin::Pin;
use std::sync::Arc;

use crate::api::Page;
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::step_options;
use crate::assertions::poll::{PollCheck, PollCondition, Probe, describe_value};
use crate::assertions::soft::defer_soft_failure;
use crate::error::Result;
use crate::operation::{AnyOperation, StepKind};

/// An assertion about a closure's result, which still needs a `to_…` method.
#[must_use = "`expect_poll(…)` checks nothing by itself: add a `to_…` method and `.await?`"]
pub struct ExpectPoll<'a, T> {
    page: Page,
    probe: Probe<'a, T>,
    is_soft: bool,
}

/// The assertion that a `to_…` method of [`ExpectPoll`] returns. Awaiting it runs the assertion.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Polling<'a> {
    builder: StepBuilder,
    check: Box<AnyOperation<'a>>,
    is_soft: bool,
}

step_options!(Polling<'a>);

impl<'a, T> ExpectPoll<'a, T> {
    pub(crate) fn new(page: &Page, probe: Probe<'a, T>) -> Self {
        Self { page: page.clone(), probe, is_soft: false }
    }
}

impl<'a, T: Debug + 'a> ExpectPoll<'a, T> {
    /// Lets the test go on if the assertion fails, as [`Expect::soft`](crate::Expect::soft) does.
    pub fn soft(self) -> Self {
        Self { is_soft: true, ..self }
    }

    /// The result equals `expected`.
    #[track_caller]
    pub fn to_equal<E: Debug + Send + 'a>(self, expected: E) -> Polling<'a>
    where
        T: PartialEq<E>,
    {
        let description = describe_value(&expected);
        self.step("to_equal", description, Box::new(move |actual| *actual == expected))
    }

    /// The result meets `condition`.
    #[track_caller]
    pub fn to_satisfy(self, condition: impl FnMut(&T) -> bool + Send + 'a) -> Polling<'a> {
        self.step("to_satisfy", "a result that meets the condition".to_owned(), Box::new(condition))
    }

    #[track_caller]
    fn step(self, name: &str, expected: String, holds: PollCondition<'a, T>) -> Polling<'a> {
        let check = Box::new(PollCheck { probe: self.probe, holds });
        Polling::new(&self.page, name, expected, check, self.is_soft)
    }
}

impl<'a> ExpectPoll<'a, ()> {
    /// The closure ends without an error.
    #[track_caller]
    pub fn to_pass(self) -> Polling<'a> {
        self.step("to_pass", "no error".to_owned(), Box::new(|()| true))
    }
}

impl<T> Debug for ExpectPoll<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ExpectPoll(on {:?})", self.page)
    }
}

impl<'a> Polling<'a> {
    #[track_caller]
    fn new(
        page: &Page,
        name: &str,
        expected: String,
        check: Box<AnyOperation<'a>>,
        is_soft: bool,
    ) -> Self {
        let mut builder = page.step_builder(&format!("expect_poll(…).{name}"), StepKind::Poll);
        builder.plan.expected = Some(expected);
        Self { builder, check, is_soft }
    }
}

impl<'a> IntoFuture for Polling<'a> {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { mut builder, mut check, is_soft } = self;
        // The AI model that explains failures from screenshots is turned off here, because what the
        // closure checks is not on the screen.
        builder.plan.options.ai = Some(false);
        let test_state = Arc::clone(&builder.scope.test);
        Box::pin(
            async move { defer_soft_failure(&test_state, is_soft, builder.run(&mut *check).await) },
        )
    }
}
