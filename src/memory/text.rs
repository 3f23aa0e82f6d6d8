//! Writes a memory file as TOML: the same bytes for the same content, and one line for each element.

use std::fmt::Write;

use serde_json::Value;

use super::{MemoryFile, Remembered};

pub(super) fn of(file: &MemoryFile) -> String {
    let mut text =
        "# What Mendwright remembers of a test's elements. Commit this file.\n".to_owned();
    add_pairs(&mut text, &value_of(file), &["version", "test"]);
    for entry in &file.entries {
        text.push_str("\n[[entry]]\n");
        add_pairs(&mut text, &value_of(entry), &["locator", "route", "healed_to", "rejected"]);
        if !entry.decided.is_empty() {
            add_lines(&mut text, "decided", &entry.decided);
        }
        entry.found.iter().for_each(|found| add_found(&mut text, found));
    }
    text
}

fn add_found(text: &mut String, found: &Remembered) {
    text.push_str("\n[[entry.found]]\n");
    add_pairs(text, &value_of(found), &["written", "glance", "after", "delay_ms"]);
    text.push_str("[entry.found.likeness]\n");
    add_pairs(text, &value_of(&found.likeness), &["element", "twins", "keys"]);
    add_lines(text, "look_alikes", &found.likeness.look_alikes);
}

fn add_lines(text: &mut String, key: &str, items: &[impl serde::Serialize]) {
    let _ = writeln!(text, "{key} = [");
    for item in items {
        let _ = writeln!(text, "  {},", inline(&value_of(item)));
    }
    text.push_str("]\n");
}

fn value_of(data: &impl serde::Serialize) -> Value {
    serde_json::to_value(data).unwrap_or_default()
}

fn is_default(value: &Value) -> bool {
    value.is_null()
        || *value == ""
        || *value == 0
        || *value == false
        || value.as_array().is_some_and(Vec::is_empty)
}

fn add_pairs(text: &mut String, table: &Value, keys: &[&str]) {
    let is_required = |key: &str| ["test", "locator", "route", "written"].contains(&key);
    for key in keys.iter().filter(|key| is_required(key) || !is_default(&table[key])) {
        let _ = writeln!(text, "{key} = {}", inline(&table[key]));
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text)
            if text.contains('"') && !text.contains(|c: char| c == '\'' || c.is_control()) =>
        {
            format!("'{text}'")
        }
        // JSON's escapes are TOML's, but JSON leaves DEL bare.
        Value::String(_) => value.to_string().replace('\u{7f}', "\\u007f"),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            // Sorted here, since an app may have turned on serde_json's `preserve_order`.
            let mut fields: Vec<_> =
                fields.iter().filter(|(_, value)| !is_default(value)).collect();
            fields.sort_by_key(|(key, _)| {
                (!["tag", "name", "reason", "verdict", "move"].contains(&key.as_str()), *key)
            });
            let pairs: Vec<_> =
                fields.iter().map(|(key, value)| format!("{key} = {}", inline(value))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}
