//! Runs a user's script in the same JavaScript context as the page's own scripts, and converts its
//! value to JSON.
//!
//! A *step* is one awaited call of a test, such as `evaluate`. A *target* is a step's locator
//! together with the step's options. `input_sent` is a flag that is set just before the script is
//! sent. It keeps the step from trying again, which would run the script twice. The exception is
//! `wait_for_function`, which ignores the flag, since its script is meant to run repeatedly.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::driver::element::locate;
use crate::driver::history::entries::RunningWorker;
use crate::driver::{Attempt, BrowserPage, InputSentMarker, Obstacle, Target};
use crate::error::ErrorKind;
use crate::injected::calls::{ElementQuery, RemoteObject, ScriptContext, read};
use crate::naming::unique_id;
use crate::protocol::{ProtocolError, Reply, Returned, call_with_argument};

const PAGE_LEFT_MESSAGE: &str = "the page was left before the script finished";

/// A script of the user's: an expression, a function or statements.
#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub source: String,
    /// The arguments for a script that is a function.
    pub arguments: Vec<Value>,
    pub result: ScriptResult,
}

/// What the caller wants of a script's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScriptResult {
    Nothing,
    /// The value itself, which must then be data that can leave the page.
    Value,
    /// Whether the value is truthy.
    Truth,
}

/// Why a script gave no value.
pub(crate) enum EvaluateError {
    /// The script had started when its document was replaced.
    PageLeft,
    Other(Obstacle),
}

impl EvaluateError {
    /// Converts the error for a script that may safely run again: after `PageLeft`, the step waits
    /// and tries again. Converting with `From` makes `PageLeft` fail the step.
    pub fn for_repeatable_script(self) -> Obstacle {
        match self {
            Self::PageLeft => Obstacle::Pending(PAGE_LEFT_MESSAGE.to_owned()),
            Self::Other(obstacle) => obstacle,
        }
    }
}

impl From<Obstacle> for EvaluateError {
    fn from(obstacle: Obstacle) -> Self {
        Self::Other(obstacle)
    }
}

impl From<ProtocolError> for EvaluateError {
    fn from(error: ProtocolError) -> Self {
        Self::Other(match error {
            ProtocolError::Thrown(message) => script_error(format!("the script threw {message}")),
            ProtocolError::Refused(reason) | ProtocolError::Unreadable(reason) => {
                script_error(format!("the script gave no value that could be read: {reason}"))
            }
            other => match other.into() {
                Obstacle::Pending(_) => return Self::PageLeft,
                obstacle => obstacle,
            },
        })
    }
}

impl From<EvaluateError> for Obstacle {
    fn from(error: EvaluateError) -> Self {
        match error {
            EvaluateError::PageLeft => script_error(PAGE_LEFT_MESSAGE),
            EvaluateError::Other(obstacle) => obstacle,
        }
    }
}

/// Where a script runs, and what a script that is a function gets before its own arguments.
#[derive(Clone, Copy)]
pub(crate) enum ScriptPlace<'a> {
    MainFrame,
    /// In the document of the frame that the target selects.
    DocumentOf(&'a Target),
    /// In the target's document, with the target's one element.
    Element(&'a Target),
    /// In the target's document, with an array of all the target's matches.
    AllElements(&'a Target),
}

pub(crate) async fn evaluate(
    page: &BrowserPage,
    place: ScriptPlace<'_>,
    script: &Script,
    input_sent: &InputSentMarker,
) -> Result<Value, EvaluateError> {
    let isolated = match place {
        ScriptPlace::MainFrame => page.main_context()?,
        ScriptPlace::DocumentOf(frame) => locate::document_of_frame(page, frame).await?,
        ScriptPlace::Element(target) | ScriptPlace::AllElements(target) => {
            let query = locate::resolve(page, target).await?.element;
            let context = page.page_context_beside(&query.context)?;
            let argument = match place {
                ScriptPlace::Element(_) => element_in(&context, &query).await?,
                _ => matches_in(&context, &query).await?,
            };
            return run(page, context, Some(argument), script, input_sent).await;
        }
    };
    run(page, page.page_context_beside(&isolated)?, None, script, input_sent).await
}

/// Runs `script` in a worker. Its value is turned into JSON there.
pub(crate) async fn evaluate_in_worker(worker: &RunningWorker, script: &Script) -> Attempt<Value> {
    let arguments = Value::from(Value::from(script.arguments.clone()).to_string());
    let result = if script.result == ScriptResult::Nothing { "null" } else { "value" };
    let source = format!(
        "(async it => {{ const value = await (typeof it === 'function' ? it(...JSON.parse({arguments})) : it); \
         return JSON.stringify({result}); }})(({}\n))",
        script.source.trim_end().trim_end_matches(';')
    );
    let json = match worker.realm.evaluate(&source).await.map_err(EvaluateError::from) {
        Ok(returned) => returned.into_value(),
        Err(EvaluateError::PageLeft) => return Err(script_error("the worker has ended")),
        Err(EvaluateError::Other(obstacle)) => return Err(obstacle),
    };
    serde_json::from_str(json.as_str().unwrap_or("null"))
        .map_err(|error| script_error(error.to_string()))
}

/// Runs `script` in `context`, the realm of the page's own scripts in one document.
async fn run(
    page: &BrowserPage,
    context: ScriptContext,
    element: Option<RemoteObject>,
    script: &Script,
    input_sent: &InputSentMarker,
) -> Result<Value, EvaluateError> {
    let source = enclose(&context, &script.source).await?;
    page.tracker().settling.expect_queued_tasks();
    input_sent.mark_sent();
    let id = match context.realm.evaluate_as_user(&source).await {
        // The document had gone before the script could start, so the step may try again.
        Err(ProtocolError::RealmNotFound(_)) => {
            input_sent.clear();
            return Err(Obstacle::document_replaced().into());
        }
        Err(error) => return Err(error.into()),
        Ok(Returned::Primitive { is_truthy, .. }) if script.result == ScriptResult::Truth => {
            return Ok(is_truthy.into());
        }
        Ok(Returned::Primitive { value, .. }) => return Ok(value),
        Ok(Returned::Element(id) | Returned::Object(id)) => id,
    };
    let object = RemoteObject { realm: context.realm, id };
    Ok(call_and_await(&object, element.as_ref(), script).await?)
}

/// Finds the element with Mendwright's scripts, and returns a reference to it that is valid in
/// `context`, the realm of the page's own scripts.
async fn element_in(context: &ScriptContext, query: &ElementQuery) -> Attempt<RemoteObject> {
    let isolated = read::element(query).await?;
    let node = isolated.realm.reference_to(&isolated.id).await?;
    let id = context.realm.resolve(&node).await?;
    Ok(RemoteObject { realm: Arc::clone(&context.realm), id })
}

/// Like `element_in`, for an array of all matches. Handing the elements over one by one would take
/// several commands for each. So Mendwright's scripts fire an event at each match, and a listener
/// in `context` collects the events' targets.
async fn matches_in(context: &ScriptContext, query: &ElementQuery) -> Attempt<RemoteObject> {
    const COLLECT: &str = "type => { const found = []; \
        const collect = event => event.target === window ? removeEventListener(type, collect, true) \
        : (found[found.length] = event.composedPath()[0]); \
        addEventListener(type, collect, true); return found; }";
    let event_type = format!("mendwright:match:{}", unique_id());
    // Only `evaluate_as_user` returns a reference to the array, and not a copy, in every engine.
    let collect = call_with_argument(COLLECT, &json!(event_type));
    let Returned::Object(id) = context.realm.evaluate_as_user(&collect).await? else {
        return Err(Obstacle::document_replaced());
    };
    let found = RemoteObject { realm: Arc::clone(&context.realm), id };
    let count = read::fire_at_matches(query, &event_type).await?;
    let length = found.realm.call("(_, found) => found.length", Value::Null, Some(&found.id));
    match length.await?.into_value() == count {
        true => Ok(found),
        false => {
            Err(script_error("the matches cannot be handed to a document that runs no scripts"))
        }
    }
}

/// Returns the source in a form that can be evaluated. An expression goes in parentheses, so that
/// `{a: 1}` and `function () {}` are values. Statements go in a block, so that their `const` does
/// not clash with the next script's.
async fn enclose(context: &ScriptContext, source: &str) -> Attempt<String> {
    let expression = format!("({source}\n)");
    let is_expression = context.realm.syntax_error(&expression).await?.is_none();
    Ok(if is_expression { expression } else { format!("{{{source}\n}}") })
}

/// Calls `object` if it is a function, awaits the result if that is a promise, and asks for what
/// `script.result` names: the value, whether it is truthy, or nothing.
fn call_and_await(
    object: &RemoteObject,
    element: Option<&RemoteObject>,
    script: &Script,
) -> Reply<Value> {
    let count = usize::from(element.is_some()) + script.arguments.len();
    // The arguments are named one by one, since spreading would use the page's array iterator,
    // which the page may have replaced.
    let names = (0..count).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
    let value = format!("await (typeof it === 'function' ? it({names}) : it)");
    let body = match script.result {
        ScriptResult::Value => {
            format!("const v = {value}; return v instanceof DOMRectReadOnly ? v.toJSON() : v")
        }
        ScriptResult::Truth => format!("return !!({value})"),
        ScriptResult::Nothing => value,
    };
    let function = format!("async function ({names}) {{ const it = this; {body}; }}");
    let element = element.map(|element| &element.id);
    object.realm.call_as_user(&function, &object.id, element, &script.arguments)
}

fn script_error(reason: impl Into<String>) -> Obstacle {
    Obstacle::Fatal(ErrorKind::Script, reason.into())
}
