//! Writes a memory file as TOML. A memory file describes the elements that one test's locators
//! found in passing runs.
//!
//! Users commit and review these files. So this writer, unlike a general TOML serializer, always
//! gives the same bytes for the same content, leaves out default values, and keeps lines short.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::MemoryFile;
use crate::sorting;

const LINE_WIDTH: usize = 100;

/// Keys are written in this order. Keys that are not listed follow alphabetically.
const KEY_ORDER: &str = "version test locator route written part reason verdict move method name role sort \
    name_from hints icon href dialog step screen section heading group landmark column row row_number caption beside";

pub(super) fn to_toml(file: &MemoryFile) -> String {
    let mut text =
        "# What Mendwright remembers of a test's elements. Commit this file.\n".to_owned();
    let mut file = file.clone();
    for entry in &mut file.entries {
        // Each entry holds a locator and the elements that it found. An element's own copy of the
        // locator, `written`, is left out if it equals the entry's. Reading the file restores it.
        for found in &mut entry.found {
            if found.written == entry.locator {
                found.written.clear();
            }
        }
    }
    if let Ok(Value::Object(table)) = serde_json::to_value(file) {
        add_table(&mut text, "", &table);
    }
    text
}

/// Returns whether the key can be left out of the file, because reading falls back to this value.
fn is_default(key: &str, value: &Value) -> bool {
    match (key, value) {
        ("test" | "locator" | "route", Value::String(_)) => false,
        ("sort", _) => *value == "content",
        ("name_from", _) => *value == "text",
        ("fields", Value::Object(fields)) => fields.is_empty(),
        (_, Value::Array(items)) => items.is_empty(),
        _ => value.is_null() || *value == "" || *value == 0 || *value == false,
    }
}

/// Returns the keys and values to write, in order. The map's own order cannot be relied on, since
/// the user's app may have turned on serde_json's `preserve_order` feature.
fn pairs_of(table: &Map<String, Value>) -> Vec<(&str, &Value)> {
    let pairs = table.iter().map(|(key, value)| (key.as_str(), value));
    let mut pairs: Vec<_> = pairs.filter(|(key, value)| !is_default(key, value)).collect();
    let rank = |key: &str| {
        KEY_ORDER.split_whitespace().position(|listed| listed == key).unwrap_or(usize::MAX)
    };
    sorting::sort_by_key(&mut pairs, |(key, _)| (rank(key), *key));
    pairs
}

/// Appends the content of `table`: first its `key = value` lines, then the nested tables that get a
/// header. `path` is the table's dotted name with a final `.`, or empty at the top level.
fn add_table(text: &mut String, path: &str, table: &Map<String, Value>) {
    let needs_header = |(key, value): &(&str, &Value)| {
        let holds_tables = value.is_object()
            || value.as_array().is_some_and(|items| items.iter().all(Value::is_object));
        holds_tables
            && (matches!(*key, "entry" | "found") || inline(value).len() + key.len() > LINE_WIDTH)
    };
    let (tables, lines): (Vec<_>, Vec<_>) = pairs_of(table).into_iter().partition(needs_header);
    for (key, value) in lines {
        add_line(text, &quoted_key(key), value);
    }
    for (key, value) in tables {
        let path = format!("{path}{}", quoted_key(key));
        let (header, items) = match value {
            Value::Array(items) => (format!("[[{path}]]"), items.as_slice()),
            single => (format!("[{path}]"), std::slice::from_ref(single)),
        };
        for item in items.iter().filter_map(Value::as_object) {
            let mut content = String::new();
            add_table(&mut content, &format!("{path}."), item);
            // The header of a table that holds only tables is left out, since TOML does not need
            // it. An item of a list always gets its header, which is what starts a new item.
            if value.is_array() || !content.starts_with('[') {
                let _ = writeln!(text, "{}{header}", if key == "entry" { "\n" } else { "" });
            }
            text.push_str(&content);
        }
    }
}

/// Appends `key = value`. A list that is too long for one line is wrapped.
fn add_line(text: &mut String, key: &str, value: &Value) {
    let line = format!("{key} = {}\n", inline(value));
    let Some(items) = value.as_array().filter(|_| line.len() > LINE_WIDTH) else {
        return text.push_str(&line);
    };
    let _ = write!(text, "{key} = [");
    let mut width = LINE_WIDTH;
    for item in items.iter().map(inline) {
        if width + item.len() + 2 > LINE_WIDTH {
            text.push_str("\n ");
            width = 1;
        }
        let _ = write!(text, " {item},");
        width += item.len() + 2;
    }
    text.push_str("\n]\n");
}

fn quoted_key(key: &str) -> String {
    let is_bare =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_bare { key.to_owned() } else { inline(&Value::from(key)) }
}

/// Returns `value` as TOML on a single line.
fn inline(value: &Value) -> String {
    match value {
        Value::String(text)
            if text.contains('"') && !text.contains(|c: char| c == '\'' || c.is_control()) =>
        {
            format!("'{text}'")
        }
        // JSON's escapes are valid in TOML. TOML also requires the character DEL to be escaped,
        // which JSON does not.
        Value::String(_) => value.to_string().replace('\u{7f}', "\\u007f"),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(table) => {
            let pair =
                |(key, value): (&str, &Value)| format!("{} = {}", quoted_key(key), inline(value));
            format!(
                "{{ {} }}",
                pairs_of(table).into_iter().map(pair).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}
