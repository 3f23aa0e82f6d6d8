//! Reads text out of the browser's events and replies, which the driver keeps as untyped JSON.

use serde_json::Value;

/// Returns the string at a path of keys, such as `/frame/id`. Returns an empty string if there is
/// no string at that path.
pub(super) fn text_at(value: &Value, path: &str) -> String {
    let found = path.split('/').skip(1).fold(value, |value, key| &value[key]);
    found.as_str().unwrap_or_default().to_owned()
}

/// Returns the items of an array. Returns no items for any other value.
pub(super) fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}
