//! `to_have_js_property`, which compares a JavaScript property of an element with a JSON value.

use serde_json::Value;

use super::wording::clip;
use crate::driver::{
    self, Attempt, BrowserPage, EvaluateError, InputSentMarker, Script, ScriptPlace, ScriptResult,
    Target,
};
use crate::redact::MASK;

/// Gives null if the property is undefined. Otherwise gives its `value` and whether that
/// `isPassword`, or a `description` of a value that JSON would turn into null.
const READ_PROPERTY: &str = "(element, name) => {
    const value = name.split('.').reduce((owner, key) => owner?.[key], element);
    if (value === undefined) return null;
    if (['function', 'symbol'].includes(typeof value)) return { description: `a ${typeof value}` };
    if (typeof value === 'number' && !isFinite(value)) return { description: `${value}` };
    return { value, isPassword: name === 'value' && element.type === 'password' };
}";

/// Returns whether the property has the expected value, and its value in the words of a failure.
pub(super) async fn compare(
    page: &BrowserPage,
    target: &Target,
    name: &str,
    expected: &Value,
) -> Attempt<(bool, String)> {
    let script = Script {
        source: READ_PROPERTY.to_owned(),
        arguments: vec![name.into()],
        result: ScriptResult::Value,
    };
    // Reading may be repeated, so nothing needs to know that the script was sent.
    let unused_marker = InputSentMarker::default();
    let reading =
        driver::page::evaluate(page, ScriptPlace::Element(target), &script, &unused_marker);
    let found = reading.await.map_err(EvaluateError::for_repeatable_script)?;
    if found.is_null() {
        return Ok((false, format!("no property {name}")));
    }
    if let Some(description) = found["description"].as_str() {
        return Ok((false, format!("{name}: {description}")));
    }
    let value = &found["value"];
    let shown =
        if found["isPassword"] == true { MASK.to_owned() } else { clip(&value.to_string()) };
    Ok((is_same(value, expected), format!("{name}: {shown}")))
}

/// Like `==`, except that 1 and 1.0 are the same, as they are in JavaScript.
fn is_same(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(actual), Value::Number(expected)) => actual.as_f64() == expected.as_f64(),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(actual), Value::Object(expected)) => {
            let has_same =
                |(key, a): (&String, &Value)| expected.get(key).is_some_and(|b| is_same(a, b));
            actual.len() == expected.len() && actual.iter().all(has_same)
        }
        _ => actual == expected,
    }
}
