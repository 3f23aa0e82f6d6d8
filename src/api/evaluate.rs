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
use crate::driver::{
    self, Attempt, EvaluateError, InputSentMarker, Obstacle, RunningWorker, Script, ScriptPlace,
    ScriptResult, Target,
};
use crate::error::{ErrorKind, Result};
use crate::heal::Purpose;
use crate::operation::{AttemptContext, Operation, StepKind, StepLocator};
use crate::session::StepScope;

/// A step that runs a script and gives its value as a `T`.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Evaluate<T> {
    builder: StepBuilder,
    script: Script,
    subject: ScriptSubject,
    output: PhantomData<fn() -> T>,
}

step_options!(Evaluate<T>);

/// What a script is run on.
pub(crate) enum ScriptSubject {
    Page,
    /// The one element of the step's locator.
    Element,
    /// All the matches of the step's locator.
    AllElements,
    /// The document that this target, which ends in a frame, leads into.
    Frame(Box<Target>),
    Worker(Arc<RunningWorker>),
}

impl<T: 'static> Evaluate<T> {
    /// Builds the step for `evaluate` or `evaluate_all`. `locator` is given if the script gets
    /// elements.
    #[track_caller]
    pub(crate) fn new(
        scope: &Arc<StepScope>,
        subject: ScriptSubject,
        locator: Option<&StepLocator>,
        source: &str,
    ) -> Self {
        let builder = match subject {
            // A list of the matches is only right once the page has settled, as a count is.
            ScriptSubject::AllElements => {
                StepBuilder::new(scope, "evaluate_all", StepKind::Count, locator)
            }
            // The page may be waiting for the handler that runs the script, as for a binding.
            ScriptSubject::Page | ScriptSubject::Frame(_) => {
                StepBuilder::new(scope, "evaluate", StepKind::Act(None, Purpose::Act), locator)
                    .settling_outside_handlers()
            }
            _ => StepBuilder::new(scope, "evaluate", StepKind::Act(None, Purpose::Act), locator),
        };
        let result = match TypeId::of::<T>() == TypeId::of::<()>() {
            true => ScriptResult::Nothing,
            false => ScriptResult::Value,
        };
        Self { builder, script: new_script(scope, source, result), subject, output: PhantomData }
    }

    /// Adds an argument for the function that the script defines. The argument is sent as data,
    /// never as source code.
    pub fn arg(mut self, argument: impl Serialize) -> Self {
        add_argument(&mut self.builder, &mut self.script, serde_json::to_value(argument));
        self
    }
}

impl Evaluate<()> {
    /// Builds the step `name`, which runs a function of Mendwright's own as a test's script is run.
    #[track_caller]
    pub(crate) fn of_own_script(scope: &Arc<StepScope>, name: &str, source: &str) -> Self {
        Self {
            builder: StepBuilder::new(scope, name, StepKind::Act(None, Purpose::Act), None),
            script: new_script(scope, source, ScriptResult::Nothing),
            subject: ScriptSubject::Page,
            output: PhantomData,
        }
    }

    pub(crate) fn with_mistake(mut self, mistake: String) -> Self {
        self.builder.plan.mistake = Some(mistake);
        self
    }

    /// Builds the step for `wait_for_function`.
    #[track_caller]
    pub(crate) fn until_truthy(scope: &Arc<StepScope>, source: &str) -> Self {
        let builder = StepBuilder::new(scope, "wait_for_function", StepKind::Wait, None)
            .waiting_for_outcome();
        Self {
            builder,
            script: new_script(scope, source, ScriptResult::Truth),
            subject: ScriptSubject::Page,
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
        let Self { builder, script, subject, .. } = self;
        Box::pin(async move {
            let mut output = None;
            let mut operation = ScriptOperation {
                script,
                subject,
                has_value: false,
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
    subject: ScriptSubject,
    /// Whether the script has run and its value is stored. The step may make another attempt after
    /// that, if the script has started a navigation.
    has_value: bool,
    /// The name of the output type, for the message if the value does not fit it.
    output_type: &'static str,
    store_output: &'a mut (dyn FnMut(Value) -> serde_json::Result<()> + Send),
}

impl Operation for ScriptOperation<'_> {
    type Output = ();

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            if self.has_value {
                return Ok(());
            }
            // `input_sent` notes that the script has reached the page, so that the step does not
            // send the script again when it retries. The script of `wait_for_function` is meant to
            // run repeatedly, so it gets a marker that nothing reads.
            let unused_marker = InputSentMarker::default();
            let input_sent = match self.script.result {
                ScriptResult::Value | ScriptResult::Nothing => attempt.input_sent,
                ScriptResult::Truth => &unused_marker,
            };
            let outcome = run_script(&self.subject, &self.script, attempt, input_sent).await;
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
            self.has_value = true;
            (self.store_output)(value).map_err(|error| {
                let reason = format!("the script's value is no {}: {error}", self.output_type);
                Obstacle::Fatal(ErrorKind::Script, reason)
            })
        })
    }
}

async fn run_script(
    subject: &ScriptSubject,
    script: &Script,
    attempt: AttemptContext<'_>,
    input_sent: &InputSentMarker,
) -> Result<Value, EvaluateError> {
    let place = match subject {
        ScriptSubject::Worker(worker) => {
            return Ok(driver::page::evaluate_in_worker(worker, script).await?);
        }
        ScriptSubject::Page => ScriptPlace::MainFrame,
        ScriptSubject::Element => ScriptPlace::Element(attempt.target),
        ScriptSubject::Frame(frame) => ScriptPlace::DocumentOf(frame),
        ScriptSubject::AllElements => {
            if driver::element::count(attempt.scope.page()?, attempt.target).await? == 0 {
                attempt.confirm_absence()?;
            }
            ScriptPlace::AllElements(attempt.target)
        }
    };
    driver::page::evaluate(attempt.scope.page()?, place, script, input_sent).await
}
