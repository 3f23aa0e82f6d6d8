//! Scripts of the user's own.

use std::any::TypeId;
use std::marker::PhantomData;
use std::pin::Pin;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::step::{Draft, step_options};
use super::{Locator, Page};
use crate::driver::{self, Attempt, InputSentMarker, Obstacle, Script, ScriptResult};
use crate::error::{ErrorKind, Result};
use crate::heal::Purpose;
use crate::operation::{AttemptContext, Operation, StepKind};
use futures_util::future::BoxFuture;

const INTENT: StepKind = StepKind::Act(None, Purpose::Act);

/// A step that runs a script and gives its value as a `T`.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Evaluate<T> {
    draft: Draft,
    script: Script,
    output: PhantomData<fn() -> T>,
}

step_options!(Evaluate<T>);

impl Page {
    /// Runs an expression or a function in the page's own world, at most once, and awaits a promise
    /// that it gives. `evaluate::<()>` discards the value.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let theme: Option<String> = page.evaluate("key => localStorage[key]").arg("theme").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        Evaluate::new(self.draft("evaluate", INTENT), script.as_ref())
    }

    /// Runs an expression or a function again and again, in whatever document the page has, until
    /// its value is truthy. It fails at once if the script throws.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.wait_for_function("count => window.chart?.points >= count").arg(12).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_function(&self, script: impl AsRef<str>) -> Evaluate<()> {
        let mut waiting = Evaluate::new(
            self.draft("wait_for_function", StepKind::Wait).waiting_for_outcome(),
            script.as_ref(),
        );
        waiting.script.result = ScriptResult::Truth;
        waiting
    }
}

impl Locator {
    /// Like [`Page::evaluate`], with the element as the function's first argument.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let width = page.locator("canvas").evaluate::<u32>("el => el.width").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        Evaluate::new(self.draft("evaluate", INTENT), script.as_ref())
    }
}

impl<T: 'static> Evaluate<T> {
    fn new(draft: Draft, source: &str) -> Self {
        draft.scope.record().reject_formatted_secret(&source);
        let wanted = if TypeId::of::<T>() == TypeId::of::<()>() {
            ScriptResult::Nothing
        } else {
            ScriptResult::Value
        };
        let script = Script { source: source.to_owned(), arguments: Vec::new(), result: wanted };
        Self { draft, script, output: PhantomData }
    }

    /// Adds an argument for the function. It travels as data, never as source.
    pub fn arg(mut self, argument: impl Serialize) -> Self {
        match serde_json::to_value(argument) {
            Ok(value) => {
                self.draft.scope.record().reject_formatted_secret(&value);
                self.script.arguments.push(value);
            }
            Err(error) => {
                self.draft.plan.mistake =
                    Some(format!("the argument cannot be sent as JSON: {error}"))
            }
        }
        self
    }
}

impl<T: DeserializeOwned + Send + 'static> IntoFuture for Evaluate<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let has_element = self.draft.plan.locator.is_some();
        Box::pin(self.draft.climb(Run { script: self.script, has_element, output: self.output }))
    }
}

struct Run<T> {
    script: Script,
    has_element: bool,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + Send + 'static> Operation for Run<T> {
    type Output = T;

    fn attempt<'a>(&'a mut self, turn: AttemptContext<'a>) -> BoxFuture<'a, Attempt<T>> {
        Box::pin(async move {
            let target = self.has_element.then_some(turn.target);
            let value = match self.script.result {
                ScriptResult::Value => {
                    driver::page::evaluate(
                        turn.scope.page()?,
                        target,
                        &self.script,
                        turn.input_sent,
                    )
                    .await?
                }
                ScriptResult::Nothing => driver::page::evaluate(
                    turn.scope.page()?,
                    target,
                    &self.script,
                    turn.input_sent,
                )
                .await
                .map(|_| Value::Null)?,
                ScriptResult::Truth => {
                    match driver::page::evaluate(
                        turn.scope.page()?,
                        target,
                        &self.script,
                        &InputSentMarker::default(),
                    )
                    .await
                    {
                        Ok(Value::Bool(true)) => Value::Null,
                        Ok(_) => {
                            return Err(Obstacle::Pending(
                                "the script's value is not truthy".to_owned(),
                            ));
                        }
                        Err(error) => return Err(error.for_repeatable_script()),
                    }
                }
            };
            T::deserialize(value).map_err(|error| {
                let reason =
                    format!("the script's value is no {}: {error}", std::any::type_name::<T>());
                Obstacle::Fatal(ErrorKind::Script, reason)
            })
        })
    }
}
