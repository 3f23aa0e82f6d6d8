//! Runs the user's script in the page's own world, at most once.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::console::thrown;
use super::world::{Handle, World, text_at};
use super::{Attempt, Obstacle, Progress, Tab, Target};
use crate::error::ErrorKind;
use crate::protocol::cdp::commands::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use crate::protocol::cdp::runtime::{
    CallArgument, CallFunctionOnParams, CompileScriptParams, EvaluateParams, ExecutionContextId,
    SerializationOptions, SerializationOptionsSerialization,
};
use crate::protocol::cdp::{Answer, CdpError};

/// The largest number up to which a double holds every integer.
const LARGEST_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub source: String,
    pub arguments: Vec<Value>,
    pub wanted: Wanted,
}

/// What is wanted of a script's value. Only a `Value` must be one that can be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Nothing,
    Value,
    /// Whether it is truthy.
    Truth,
}

impl Script {
    pub const PAGE_LEFT: &str = "the page was left before the script finished";
}

impl Tab {
    /// With a `target`, its element is a function's first argument.
    pub async fn evaluate(
        &self,
        target: Option<&Target>,
        script: &Script,
        progress: &Progress,
    ) -> Attempt<Value> {
        let (world, element) = match target {
            Some(target) => self.element_in_page_world(target).await.map(|(w, e)| (w, Some(e)))?,
            None => (self.page_world(&self.main_world()?)?, None),
        };
        let evaluate = EvaluateParams {
            unique_context_id: Some(world.unique_id.clone()),
            user_gesture: Some(true),
            ..EvaluateParams::new(enclose(&world, &script.source).await?)
        };
        self.state().needs_flush = true;
        progress.advance();
        let evaluated = match world.session.call(evaluate).await {
            // The document had gone before the script could start.
            Err(CdpError::Refused(reason)) if reason.contains("uniqueContextId not found") => {
                progress.reset();
                return Err(Obstacle::replaced());
            }
            reply => result_of(reply)?,
        };
        let Some(id) = evaluated["objectId"].as_str() else {
            let value = primitive(&evaluated)?;
            let is_infinite = evaluated["unserializableValue"]
                .as_str()
                .is_some_and(|it| it.ends_with("Infinity"));
            let is_truthy =
                is_infinite || !(value.is_null() || value == false || value == 0 || value == "");
            return Ok(if script.wanted == Wanted::Truth { is_truthy.into() } else { value });
        };
        let object = Handle { session: world.session.clone(), id: id.to_owned() };
        let result = result_of(finish(&object, element.as_ref(), script).await)?;
        if script.wanted == Wanted::Nothing {
            return Ok(Value::Null);
        }
        let _release = result["objectId"]
            .as_str()
            .map(|id| Handle { session: world.session.clone(), id: id.to_owned() });
        to_json(&result["deepSerializedValue"], &mut HashMap::new())
    }

    pub(super) fn page_world(&self, own: &World) -> Attempt<World> {
        let world = self.state().frames.get(&own.frame).and_then(|frame| frame.page_world.clone());
        world.ok_or_else(Obstacle::replaced)
    }

    async fn element_in_page_world(&self, target: &Target) -> Attempt<(World, Handle)> {
        let place = self.route(target).await?.end;
        let ours = place.handle("element").await?;
        let world = self.page_world(&place.world)?;
        let describe =
            DescribeNodeParams { object_id: Some(ours.id.clone().into()), ..Default::default() };
        let node = world.session.call(describe).await?["node"]["backendNodeId"].as_i64();
        let resolve = ResolveNodeParams {
            backend_node_id: node.map(BackendNodeId::new),
            ..Default::default()
        };
        let id = text_at(&world.session.call(resolve).await?, "/object/objectId");
        Ok((world.clone(), Handle { session: world.session, id }))
    }
}

/// An expression goes in parentheses, so that `{a: 1}` and `function () {}` are values. Statements
/// go in a block, so that their `const` does not clash with the next script's.
async fn enclose(world: &World, source: &str) -> Attempt<String> {
    let expression = format!("({source}\n)");
    let compile = CompileScriptParams {
        execution_context_id: Some(ExecutionContextId::new(world.id)),
        ..CompileScriptParams::new(&expression, "", false)
    };
    let is_expression = world.session.call(compile).await?.get("exceptionDetails").is_none();
    Ok(if is_expression { expression } else { format!("{{{source}\n}}") })
}

/// Calls `object` if it is a function, awaits it if it is a promise, and sends the value back.
fn finish(object: &Handle, element: Option<&Handle>, script: &Script) -> Answer {
    let element = element.map(|element| CallArgument {
        object_id: Some(element.id.clone().into()),
        ..Default::default()
    });
    let values = script
        .arguments
        .iter()
        .map(|value| CallArgument { value: Some(value.clone()), ..Default::default() });
    let arguments: Vec<_> = element.into_iter().chain(values).collect();
    // Spelled out, since spreading would use the page's array iterator.
    let names =
        (0..arguments.len()).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
    let value = format!("await (typeof it === 'function' ? it({names}) : it)");
    let body = match script.wanted {
        Wanted::Value => {
            format!("const v = {value}; return v instanceof DOMRectReadOnly ? v.toJSON() : v")
        }
        Wanted::Truth => format!("return !!({value})"),
        Wanted::Nothing => value,
    };
    object.session.call(CallFunctionOnParams {
        object_id: Some(object.id.clone().into()),
        arguments: Some(arguments),
        await_promise: Some(true),
        user_gesture: Some(true),
        // The browser's own serialiser: the page may have replaced `JSON` or added `toJSON`.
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

fn result_of(reply: Result<Value, CdpError>) -> Attempt<Value> {
    let mut reply = reply.map_err(|error| match (Obstacle::from(error.clone()), error) {
        (Obstacle::Pending(_), _) => script_error(Script::PAGE_LEFT),
        (_, CdpError::Refused(reason) | CdpError::Unreadable(reason)) => {
            script_error(format!("the script gave no value that could be read: {reason}"))
        }
        (obstacle, _) => obstacle,
    })?;
    match reply.get("exceptionDetails") {
        Some(details) => Err(script_error(format!("the script threw {}", thrown(details)))),
        None => Ok(reply["result"].take()),
    }
}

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

/// Reads the browser's deep serialisation, in which an object that recurs is sent only once.
fn to_json(serialised: &Value, seen: &mut HashMap<u64, Value>) -> Attempt<Value> {
    let reference = serialised["weakLocalObjectReference"].as_u64();
    let value = &serialised["value"];
    if let (Some(reference), None) = (reference, serialised.get("value")) {
        let known = seen.get(&reference).cloned();
        return known.ok_or_else(|| script_error("the script's value contains itself"));
    }
    let items = value.as_array().into_iter().flatten();
    let json = match serialised["type"].as_str().unwrap_or_default() {
        "array" | "set" => items.map(|item| to_json(item, seen)).collect::<Attempt<_>>()?,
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

/// Whole numbers become integers. NaN and the infinities become null, as in JSON.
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
