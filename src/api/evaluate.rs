//! [`Evaluate`], the step that runs a script of the test in the page.
//!
//! A step is one awaited call of a test, such as a click or an assertion. `reject_formatted_secret`
//! fails the test if a text was made by formatting a `Secret`, because formatting gives a
//! placeholder and not the secret's value.

use std::any::TypeId;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::step::builder::StepBuilder;
use super::step::options::step_options;
use crate::driver::{self, Attempt, InputSentMarker, Obstacle, Script, ScriptResult};
use crate::error::{ErrorKind, Result};
use crate::heal::Purpose;
use crate::operation::{AttemptContext, Operation, StepKind, StepLocator};
use crate::session::StepScope;

/// A step that runs a script and gives its value as a `T`.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Evaluate<T> {
    builder: StepBuilder,
    script: Script,
    output: PhantomData<fn() -> T>,
}

step_options!(Evaluate<T>);

impl<T: 'static> Evaluate<T> {
    /// Builds the step for `evaluate`. With a `locator`, the script gets the element as an
    /// argument.
    #[track_caller]
    pub(crate) fn new(scope: &Arc<StepScope>, locator: Option<&StepLocator>, source: &str) -> Self {
        let builder =
            StepBuilder::new(scope, "evaluate", StepKind::Act(None, Purpose::Act), locator);
        let result = match TypeId::of::<T>() == TypeId::of::<()>() {
            true => ScriptResult::Nothing,
            false => ScriptResult::Value,
        };
        Self { builder, script: new_script(scope, source, result), output: PhantomData }
    }

    /// Adds an argument for the function that the script defines. The argument is sent as data,
    /// never as source code.
    pub fn arg(mut self, argument: impl Serialize) -> Self {
        add_argument(&mut self.builder, &mut self.script, serde_json::to_value(argument));
        self
    }
}

impl Evaluate<()> {
    /// Builds the step for `wait_for_function`.
    #[track_caller]
    pub(crate) fn until_truthy(scope: &Arc<StepScope>, source: &str) -> Self {
        let builder = StepBuilder::new(scope, "wait_for_function", StepKind::Wait, None)
            .waiting_for_outcome();
        Self {
            builder,
            script: new_script(scope, source, ScriptResult::Truth),
            output: PhantomData,
        }
    }
}

fn new_script(scope: &StepScope, source: &str, result: ScriptResult) -> Script {
    scope.record().reject_formatted_secret(&source);
    Script { source: source.to_owned(), arguments: Vec::new(), result }
}

/// Adds an argument to `script`, or makes the step fail if the argument is not valid as JSON.
fn add_argument(
    builder: &mut StepBuilder,
    script: &mut Script,
    argument: serde_json::Result<Value>,
) {
    match argument {
        Ok(value) => {
            builder.scope.record().reject_formatted_secret(&value);
            script.arguments.push(value);
        }
        Err(error) => {
            builder.plan.mistake = Some(format!("the argument cannot be sent as JSON: {error}"))
        }
    }
}

impl<T: DeserializeOwned + Send + 'static> IntoFuture for Evaluate<T> {
    type Output = Result<T>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { builder, script, .. } = self;
        Box::pin(async move {
            let mut output = None;
            let mut operation = ScriptOperation {
                script,
                has_element: builder.plan.locator.is_some(),
                output_type: std::any::type_name::<T>(),
                store_output: &mut |value| {
                    output = Some(T::deserialize(value)?);
                    Ok(())
                },
            };
            builder.run(&mut operation).await?;
            Ok(output.expect("a step passes only once an attempt has worked"))
        })
    }
}

/// Runs the script. The test's output type is hidden behind `store_output`, so that this code is
/// not compiled again in the test's crate.
struct ScriptOperation<'a> {
    script: Script,
    has_element: bool,
    /// The name of the output type, for the message if the value does not fit it.
    output_type: &'static str,
    store_output: &'a mut (dyn FnMut(Value) -> serde_json::Result<()> + Send),
}

impl Operation for ScriptOperation<'_> {
    type Output = ();

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = attempt.scope.page()?;
            let target = self.has_element.then_some(attempt.target);
            // `input_sent` notes that the script has reached the page, so that the step does not
            // send the script again when it retries. The script of `wait_for_function` is meant to
            // run repeatedly, so it gets a marker that nothing reads.
            let unused_marker = InputSentMarker::default();
            let input_sent = match self.script.result {
                ScriptResult::Value | ScriptResult::Nothing => attempt.input_sent,
                ScriptResult::Truth => &unused_marker,
            };
            let outcome = driver::page::evaluate(page, target, &self.script, input_sent).await;
            let value = match self.script.result {
                ScriptResult::Value => outcome?,
                ScriptResult::Nothing => outcome.map(|_| Value::Null)?,
                ScriptResult::Truth => match outcome {
                    Ok(Value::Bool(true)) => Value::Null,
                    Ok(_) => {
                        return Err(Obstacle::Pending(
                            "the script's value is not truthy".to_owned(),
                        ));
                    }
                    Err(error) => return Err(error.for_repeatable_script()),
                },
            };
            (self.store_output)(value).map_err(|error| {
                let reason = format!("the script's value is no {}: {error}", self.output_type);
                Obstacle::Fatal(ErrorKind::Script, reason)
            })
        })
    }
}
