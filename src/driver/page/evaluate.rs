//! Runs a user's script in the same JavaScript context as the page's own scripts, and converts its
//! value to JSON.
//!
//! A *step* is one awaited call of a test, such as `evaluate`. A *target* is a step's locator
//! together with the step's options. `input_sent` is a flag that is set just before the script is
//! sent. It keeps the step from trying again, which would run the script twice. The exception is
//! `wait_for_function`, which ignores the flag, since its script is meant to run repeatedly.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::driver::element::locate;
use crate::driver::json::{items_of, text_at};
use crate::driver::{Attempt, BrowserPage, InputSentMarker, Obstacle, Target};
use crate::error::ErrorKind;
use crate::injected::calls::{RemoteObject, ScriptContext, describe_exception, read};
use crate::protocol::cdp::commands::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use crate::protocol::cdp::runtime::{
    CallArgument, CallFunctionOnParams, CompileScriptParams, EvaluateParams, ExecutionContextId,
    SerializationOptions, SerializationOptionsSerialization,
};
use crate::protocol::cdp::{CdpError, PendingReply};

/// The largest number up to which a double holds every integer.
const LARGEST_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;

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
    let evaluate = EvaluateParams {
        unique_context_id: Some(context.unique_id.clone()),
        user_gesture: Some(true),
        ..EvaluateParams::new(enclose(&context, &script.source).await?)
    };
    page.tracker().settling.expect_queued_tasks();
    input_sent.mark_sent();
    let evaluated = match context.session.call(evaluate).await {
        // The document had gone before the script could start, so the step may try again.
        Err(CdpError::Refused(reason)) if reason.contains("uniqueContextId not found") => {
            input_sent.clear();
            return Err(Obstacle::document_replaced().into());
        }
        reply => result_of(reply)?,
    };
    let Some(id) = evaluated["objectId"].as_str() else {
        let value = primitive(&evaluated)?;
        let special = evaluated["unserializableValue"].as_str();
        let is_infinite = special.is_some_and(|name| name.ends_with("Infinity"));
        let is_truthy =
            is_infinite || !(value.is_null() || value == false || value == 0 || value == "");
        return Ok(if script.result == ScriptResult::Truth { is_truthy.into() } else { value });
    };
    let remote_object =
        |id: &str| RemoteObject { session: context.session.clone(), id: id.to_owned() };
    let object = remote_object(id);
    let result = result_of(call_and_await(&object, element.as_ref(), script).await)?;
    if script.result == ScriptResult::Nothing {
        return Ok(Value::Null);
    }
    let _released_on_drop = result["objectId"].as_str().map(remote_object);
    Ok(to_json(&result["deepSerializedValue"], &mut HashMap::new())?)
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
    let describe =
        DescribeNodeParams { object_id: Some(isolated.id.clone().into()), ..Default::default() };
    let node = context.session.call(describe).await?["node"]["backendNodeId"].as_i64();
    let resolve =
        ResolveNodeParams { backend_node_id: node.map(BackendNodeId::new), ..Default::default() };
    let id = text_at(&context.session.call(resolve).await?, "/object/objectId");
    Ok((context.clone(), RemoteObject { session: context.session, id }))
}

/// Returns the source in a form that can be evaluated. An expression goes in parentheses, so that
/// `{a: 1}` and `function () {}` are values. Statements go in a block, so that their `const` does
/// not clash with the next script's.
async fn enclose(context: &ScriptContext, source: &str) -> Attempt<String> {
    let expression = format!("({source}\n)");
    let compile = CompileScriptParams {
        execution_context_id: Some(ExecutionContextId::new(context.id)),
        ..CompileScriptParams::new(&expression, "", false)
    };
    let is_expression = context.session.call(compile).await?.get("exceptionDetails").is_none();
    Ok(if is_expression { expression } else { format!("{{{source}\n}}") })
}

/// Calls `object` if it is a function, awaits the result if that is a promise, and asks for what
/// `script.result` names: the value, whether it is truthy, or nothing.
fn call_and_await(
    object: &RemoteObject,
    element: Option<&RemoteObject>,
    script: &Script,
) -> PendingReply {
    let mut arguments = Vec::new();
    if let Some(element) = element {
        arguments.push(CallArgument {
            object_id: Some(element.id.clone().into()),
            ..Default::default()
        });
    }
    for value in &script.arguments {
        arguments.push(CallArgument { value: Some(value.clone()), ..Default::default() });
    }
    // The arguments are named one by one, since spreading would use the page's array iterator,
    // which the page may have replaced.
    let names =
        (0..arguments.len()).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
    let value = format!("await (typeof it === 'function' ? it({names}) : it)");
    let body = match script.result {
        ScriptResult::Value => {
            format!("const v = {value}; return v instanceof DOMRectReadOnly ? v.toJSON() : v")
        }
        ScriptResult::Truth => format!("return !!({value})"),
        ScriptResult::Nothing => value,
    };
    object.session.call(CallFunctionOnParams {
        object_id: Some(object.id.clone().into()),
        arguments: Some(arguments),
        await_promise: Some(true),
        user_gesture: Some(true),
        // The browser serialises the value, since the page may have replaced `JSON` or added
        // `toJSON`.
        serialization_options: Some(SerializationOptions::new(
            SerializationOptionsSerialization::Deep,
        )),
        ..CallFunctionOnParams::new(format!(
            "async function ({names}) {{ const it = this; {body}; }}"
        ))
    })
}

fn script_error(reason: impl Into<String>) -> Obstacle {
    Obstacle::Fatal(ErrorKind::Script, reason.into())
}

/// Returns the protocol's description of the script's value, given the browser's reply. Fails if
/// the reply is an error, or if the script threw.
fn result_of(reply: Result<Value, CdpError>) -> Result<Value, EvaluateError> {
    let mut reply = reply.map_err(|error| match (Obstacle::from(error.clone()), error) {
        (Obstacle::Pending(_), _) => EvaluateError::PageLeft,
        (_, CdpError::Refused(reason) | CdpError::Unreadable(reason)) => {
            script_error(format!("the script gave no value that could be read: {reason}")).into()
        }
        (obstacle, _) => obstacle.into(),
    })?;
    match reply.get("exceptionDetails") {
        Some(details) => {
            Err(script_error(format!("the script threw {}", describe_exception(details))).into())
        }
        None => Ok(reply["result"].take()),
    }
}

/// Converts the protocol's description of a value that is not an object.
fn primitive(object: &Value) -> Attempt<Value> {
    if object["subtype"] == "null" {
        return Ok(Value::Null);
    }
    let mut serialised = object.clone();
    if let Some(special) = object["unserializableValue"].as_str() {
        serialised["value"] = special.trim_end_matches('n').into();
    }
    to_json(&serialised, &mut HashMap::new())
}

/// Converts the browser's deep serialisation to JSON. The browser sends an object that occurs twice
/// only once, so `seen` keeps the objects that have been converted.
fn to_json(serialised: &Value, seen: &mut HashMap<u64, Value>) -> Attempt<Value> {
    let reference = serialised["weakLocalObjectReference"].as_u64();
    let value = &serialised["value"];
    if let (Some(reference), None) = (reference, serialised.get("value")) {
        let known = seen.get(&reference).cloned();
        return known.ok_or_else(|| script_error("the script's value contains itself"));
    }
    let items = items_of(value);
    let json = match serialised["type"].as_str().unwrap_or_default() {
        "array" | "set" => {
            let mut array = Vec::new();
            for item in items {
                array.push(to_json(item, seen)?);
            }
            Value::Array(array)
        }
        "object" | "map" if value.is_array() => {
            let mut object = Map::new();
            for entry in items {
                let key =
                    if entry[0].is_string() { entry[0].clone() } else { to_json(&entry[0], seen)? };
                let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                object.insert(key, to_json(&entry[1], seen)?);
            }
            Value::Object(object)
        }
        "number" | "bigint" => number(value),
        "string" | "boolean" | "date" => value.clone(),
        "null" | "undefined" | "function" | "symbol" => Value::Null,
        kind => {
            let kind = if kind.ends_with("object") { "browser object" } else { kind };
            return Err(script_error(format!(
                "the script's value holds a {kind}, which cannot leave the page; \
                 return plain data, or use evaluate::<()>"
            )));
        }
    };
    if let Some(reference) = reference {
        seen.insert(reference, json.clone());
    }
    Ok(json)
}

/// Converts a number or a `BigInt`. Whole numbers become integers, unless they are too large to be
/// exact. NaN and the infinities become null, as in JSON.
fn number(value: &Value) -> Value {
    match (value.as_str(), value.as_f64()) {
        (Some("-0"), _) => 0.into(),
        (Some(digits), _) => digits.parse().map_or(Value::Null, Value::Number),
        (_, Some(number)) if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT_INTEGER => {
            (number as i64).into()
        }
        _ => value.clone(),
    }
}
