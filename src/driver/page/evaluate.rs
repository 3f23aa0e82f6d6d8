//! Runs a user's script in the same JavaScript context as the page's own scripts, and converts its
//! value to JSON.
//!
//! A *step* is one awaited call of a test, such as `evaluate`. A *target* is a step's locator
//! together with the step's options. `input_sent` is a flag that is set just before the script is
//! sent. It keeps the step from trying again, which would run the script twice. The exception is
//! `wait_for_function`, which ignores the flag, since its script is meant to run repeatedly.

use std::sync::Arc;

use serde_json::Value;

use crate::driver::element::locate;
use crate::driver::{Attempt, BrowserPage, InputSentMarker, Obstacle, Target};
use crate::error::ErrorKind;
use crate::injected::calls::{RemoteObject, ScriptContext, read};
use crate::protocol::{ProtocolError, Reply, Returned};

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

/// Runs `script`. With a `target`, the script runs in that element's document, and a script that is
/// a function gets the element as its first argument.
pub(crate) async fn evaluate(
    page: &BrowserPage,
    target: Option<&Target>,
    script: &Script,
    input_sent: &InputSentMarker,
) -> Result<Value, EvaluateError> {
    let (context, element) = match target {
        Some(target) => {
            let (context, element) = element_in_page_context(page, target).await?;
            (context, Some(element))
        }
        None => (page.page_context_beside(&page.main_context()?)?, None),
    };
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

/// Finds the element with Mendwright's scripts. Returns the context of the page's own scripts in
/// the element's document, and a reference to the element that is valid in that context.
async fn element_in_page_context(
    page: &BrowserPage,
    target: &Target,
) -> Attempt<(ScriptContext, RemoteObject)> {
    let query = locate::resolve(page, target).await?.element;
    let isolated = read::element(&query).await?;
    let context = page.page_context_beside(&query.context)?;
    let node = isolated.realm.reference_to(&isolated.id).await?;
    let id = context.realm.resolve(&node).await?;
    let element = RemoteObject { realm: Arc::clone(&context.realm), id };
    Ok((context, element))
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
