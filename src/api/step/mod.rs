//! [`Step`], which most methods of a page or a locator return. A step is built by such a method,
//! adjusted by its options, and run by `.await`.

pub(super) mod builder;
pub(super) mod group;
pub(super) mod options;

use std::pin::Pin;

use futures_util::future::BoxFuture;

use self::builder::StepBuilder;
use self::options::step_options;
use crate::error::Result;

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
    pub(crate) builder: StepBuilder,
    run: DeferredRun<T>,
}

/// Runs a step. It is called when the step is awaited, so the builder has all its options by then.
type DeferredRun<T> = Box<dyn FnOnce(StepBuilder) -> BoxFuture<'static, Result<T>> + Send>;

// These methods take boxed closures, so that they are compiled once for each output type and not
// once for each caller.
impl<T: Send + 'static> Step<T> {
    pub(crate) fn new(builder: StepBuilder, run: DeferredRun<T>) -> Self {
        Self { builder, run }
    }

    /// Returns the same step, with `map` applied to its result.
    pub(crate) fn map<U: Send + 'static>(
        self,
        map: Box<dyn FnOnce(Result<T>) -> Result<U> + Send>,
    ) -> Step<U> {
        let Self { builder, run } = self;
        Step::new(builder, Box::new(|builder| Box::pin(async { map(run(builder).await) })))
    }
}

impl Step {
    /// Returns the same step, which first runs `preparation` to its end when it is awaited.
    pub(crate) fn after(self, preparation: BoxFuture<'static, ()>) -> Self {
        let Self { builder, run } = self;
        Step::new(
            builder,
            Box::new(|builder| {
                Box::pin(async {
                    preparation.await;
                    run(builder).await
                })
            }),
        )
    }

    /// Returns the same step, which runs `clean_up` to its end once it has passed or failed.
    pub(crate) fn followed_by(self, clean_up: BoxFuture<'static, ()>) -> Self {
        let Self { builder, run } = self;
        Step::new(
            builder,
            Box::new(|builder| {
                Box::pin(async {
                    let outcome = run(builder).await;
                    clean_up.await;
                    outcome
                })
            }),
        )
    }
}

step_options!(Step<T>);

impl<T> IntoFuture for Step<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        (self.run)(self.builder)
    }
}
