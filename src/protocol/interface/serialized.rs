//! Converts a JavaScript value that a browser has serialised to JSON. Both protocols use the format
//! that WebDriver BiDi defines, in which each value is an object with a `type` and a `value`.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::error::ProtocolError;
use super::json::items_of;
use super::realm::Returned;

/// The largest number up to which a double holds every integer.
const LARGEST_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;

/// Converts a value that is not an object. `kind` is its `type`.
pub(in crate::protocol) fn primitive(kind: &str, value: Value) -> Returned {
    let is_infinite = kind == "number" && (value == "Infinity" || value == "-Infinity");
    let value = match kind {
        "number" | "bigint" => number(&value),
        "string" | "boolean" => value,
        _ => Value::Null,
    };
    let is_falsy = value.is_null() || value == false || value == 0 || value == "";
    Returned::Primitive { value, is_truthy: is_infinite || !is_falsy }
}

/// Converts any value. The browser sends the content of an object that occurs twice only once, and
/// marks all its occurrences with the same id under the key `id_key`.
pub(in crate::protocol) fn to_json(
    serialized: &Value,
    id_key: &str,
) -> Result<Value, ProtocolError> {
    convert(serialized, id_key, &mut HashMap::new()).map_err(ProtocolError::NotData)
}

/// `seen` keeps the objects that have been converted, by their ids.
fn convert(
    serialized: &Value,
    id_key: &str,
    seen: &mut HashMap<String, Value>,
) -> Result<Value, String> {
    let id = serialized.get(id_key).map(Value::to_string);
    let kind = serialized["type"].as_str().unwrap_or_default();
    let value = &serialized["value"];
    if let (Some(id), None, "array" | "set" | "object" | "map" | "date") =
        (&id, serialized.get("value"), kind)
    {
        return seen.get(id).cloned().ok_or_else(|| "the script's value contains itself".into());
    }
    let json = match kind {
        "array" | "set" => {
            let mut array = Vec::new();
            for item in items_of(value) {
                array.push(convert(item, id_key, seen)?);
            }
            Value::Array(array)
        }
        "object" | "map" if value.is_array() => {
            let mut object = Map::new();
            for entry in items_of(value) {
                let key = match &entry[0] {
                    text @ Value::String(_) => text.clone(),
                    other => convert(other, id_key, seen)?,
                };
                let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                object.insert(key, convert(&entry[1], id_key, seen)?);
            }
            Value::Object(object)
        }
        "number" | "bigint" => number(value),
        "string" | "boolean" | "date" => value.clone(),
        "null" | "undefined" | "function" | "symbol" => Value::Null,
        kind => {
            let kind = if kind.ends_with("object") { "browser object" } else { kind };
            return Err(format!(
                "the script's value holds a {kind}, which cannot leave the page; \
                 return plain data, or use evaluate::<()>"
            ));
        }
    };
    if let Some(id) = id {
        seen.insert(id, json.clone());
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
