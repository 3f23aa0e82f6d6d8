//! Assertions about anything that a closure can find out, such as a row in a database.

use std::fmt::{self, Debug};
use std::pin::Pin;
use std::sync::Arc;

use super::Page;
use super::claim::clip;
use super::expect::soften;
use super::step::{Draft, step_options};
use crate::driver::{Attempt, Obstacle};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::panic;
use futures_util::future::BoxFuture;

type AnyError = Box<dyn std::error::Error + Send + Sync>;
type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
type Probe<'a, T> = Box<dyn FnMut() -> Boxed<'a, Result<T, AnyError>> + Send + 'a>;

/// An assertion about a closure's result, which waits for a `to_…` method.
#[must_use = "`expect_poll(…)` checks nothing by itself: add a `to_…` method and `.await?`"]
pub struct ExpectPoll<'a, T> {
    page: Page,
    probe: Probe<'a, T>,
    is_soft: bool,
}

/// The step that an [`ExpectPoll`] makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Polling<'a> {
    draft: Draft,
    run: Box<dyn FnOnce(Draft) -> Boxed<'a, Result> + Send + 'a>,
}

step_options!(Polling<'a>);

impl Page {
    /// Starts an assertion that calls `probe` again and again, until its result is as expected or
    /// time is up. An error or a failed `assert!` counts as "not yet", and `?` works on any error.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// # async fn count_orders() -> std::io::Result<u32> { Ok(1) }
    /// page.expect_poll(async || Ok(count_orders().await?)).to_equal(1).await?;
    /// page.expect_poll(async || {
    ///     page.reload().await?;
    ///     Ok(page.get_by_role(Role::Row).count().await?)
    /// })
    /// .to_satisfy(|rows| *rows > 1)
    /// .timeout(Duration::from_secs(30))
    /// .await?;
    /// # Ok(()) }
    /// ```
    pub fn expect_poll<'a, T, F>(
        &self,
        mut probe: impl FnMut() -> F + Send + 'a,
    ) -> ExpectPoll<'a, T>
    where
        F: Future<Output = Result<T, Box<dyn std::error::Error + Send + Sync>>> + Send + 'a,
    {
        ExpectPoll {
            page: self.clone(),
            probe: Box::new(move || Box::pin(probe())),
            is_soft: false,
        }
    }
}

impl<'a, T: Debug + 'a> ExpectPoll<'a, T> {
    /// As [`Expect::soft`](crate::Expect::soft).
    pub fn soft(self) -> Self {
        Self { is_soft: true, ..self }
    }

    /// The result equals `expected`.
    #[track_caller]
    pub fn to_equal<E: Debug + Send + 'a>(self, expected: E) -> Polling<'a>
    where
        T: PartialEq<E>,
    {
        self.step("to_equal", clip(&format!("{expected:?}")), move |actual| *actual == expected)
    }

    /// The result meets `condition`.
    #[track_caller]
    pub fn to_satisfy(self, condition: impl FnMut(&T) -> bool + Send + 'a) -> Polling<'a> {
        self.step("to_satisfy", "a result that meets the condition".to_owned(), condition)
    }

    #[track_caller]
    fn step(
        self,
        name: &str,
        expected: String,
        holds: impl FnMut(&T) -> bool + Send + 'a,
    ) -> Polling<'a> {
        let Self { page, probe, is_soft } = self;
        let mut draft = page.draft(&format!("expect_poll(…).{name}"), StepKind::Poll);
        draft.plan.expected = Some(expected);
        let run = move |mut draft: Draft| -> Boxed<'a, Result> {
            // The closure's business is not on the screen.
            draft.plan.options.ai = Some(false);
            let test_state = Arc::clone(&draft.scope.test);
            let probing = Probing { probe, holds: Box::new(holds) };
            Box::pin(async move { soften(&test_state, is_soft, draft.climb(probing).await) })
        };
        Polling { draft, run: Box::new(run) }
    }
}

impl<'a> ExpectPoll<'a, ()> {
    /// The closure ends without an error.
    #[track_caller]
    pub fn to_pass(self) -> Polling<'a> {
        self.step("to_pass", "no error".to_owned(), |()| true)
    }
}

impl<T> Debug for ExpectPoll<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ExpectPoll(on {:?})", self.page)
    }
}

impl<'a> IntoFuture for Polling<'a> {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send + 'a>>;

    fn into_future(self) -> Self::IntoFuture {
        (self.run)(self.draft)
    }
}

struct Probing<'a, T> {
    probe: Probe<'a, T>,
    holds: Box<dyn FnMut(&T) -> bool + Send + 'a>,
}

impl<T: Debug> Operation for Probing<'_, T> {
    type Output = ();

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let probed = panic::catch((self.probe)()).await;
            match probed.unwrap_or_else(|message| Err(message.into())) {
                Ok(actual) if (self.holds)(&actual) => Ok(()),
                Ok(actual) => Err(Obstacle::Mismatch(clip(&format!("{actual:?}")))),
                Err(error) => Err(Obstacle::Mismatch(format!("an error: {error}"))),
            }
        })
    }
}
