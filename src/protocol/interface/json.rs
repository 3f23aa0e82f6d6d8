//! Parses and reads the browser's events and replies, which the back ends keep as untyped JSON.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};
use serde_json::Value;

use super::error::ProtocolError;

/// Returns the string at a path of keys, such as `/frame/id`. Returns an empty string if there is
/// no string at that path.
pub(in crate::protocol) fn text_at(value: &Value, path: &str) -> String {
    let found = path.split('/').skip(1).fold(value, |value, key| &value[key]);
    found.as_str().unwrap_or_default().to_owned()
}

/// Returns the items of an array. Returns no items for any other value.
pub(in crate::protocol) fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// Parses one message from a browser. JavaScript strings may hold one half of a surrogate pair, but
/// Rust strings cannot, so each such half becomes U+FFFD.
pub(in crate::protocol) fn parse_message(bytes: &[u8]) -> serde_json::Result<Value> {
    match std::str::from_utf8(bytes).map(serde_json::from_str) {
        Ok(Ok(message)) => Ok(message),
        _ => serde_json::from_str(&without_lone_surrogates(bytes)),
    }
}

fn without_lone_surrogates(bytes: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        // Matches a whole pair, a lone half (group 1), or any other escape. The last case keeps an
        // escaped backslash from being read as the start of an escape.
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("a valid pattern")
    });
    let replace = |escape: &Captures| match escape.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => escape[0].to_owned(),
    };
    ESCAPE.replace_all(&String::from_utf8_lossy(bytes), replace).into_owned()
}

/// Reads the id of a reply that begins with `prefix` and then its id, without parsing the rest.
pub(in crate::protocol) fn id_after(prefix: &[u8], message: &[u8]) -> Option<u64> {
    let rest = message.strip_prefix(prefix)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    std::str::from_utf8(&rest[..digits]).ok()?.parse().ok()
}

/// Decodes the base64 `data` of a screenshot or a PDF.
pub(in crate::protocol) fn decode_base64_data(reply: &Value) -> Result<Vec<u8>, ProtocolError> {
    let bytes = STANDARD.decode(reply["data"].as_str().unwrap_or_default());
    bytes.map_err(|error| ProtocolError::Unreadable(format!("its data is damaged: {error}")))
}
