//! Reads the TOML text of a memory file into the types that describe its format. A memory file
//! describes the elements that one test's locators found in passing runs.
//!
//! The text is first converted to a JSON value, and serde reads the types from that. Reading them
//! with the `toml` crate's own deserializer would add a tenth to the time that this crate takes to
//! compile.

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error as _};
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

/// The key of the list that the file's `[[entry]]` tables form.
const ENTRIES: &str = "entry";

/// A text that is valid TOML. Errors are messages for the user, which name a line if it is known.
pub(super) struct TomlDocument {
    content: Value,
    /// The line on which each `[[entry]]` starts.
    entry_lines: Vec<usize>,
}

impl TomlDocument {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(offset, _)| offset + 1));
        let line_of = |offset: usize| line_starts.partition_point(|start| *start <= offset);
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_of(error.span().map_or(0, |span| span.start));
            format!("line {line}: {}", error.message())
        })?;
        let mut entry_lines = Vec::new();
        if let Some(DeValue::Array(entries)) =
            table.get_ref().get(ENTRIES).map(|list| list.get_ref())
        {
            entry_lines.extend(entries.iter().map(|entry| line_of(entry.span().start)));
        }
        let content = table_to_json(table.get_ref()).map_err(|offset| {
            format!("line {}: expected a text, a number, true or false", line_of(offset))
        })?;
        Ok(Self { content, entry_lines })
    }

    /// Reads the number of the file's format, which decides what type the rest is read as.
    pub fn version(&self) -> Result<u32, String> {
        let version = self.content.get("version").ok_or("missing field `version`")?;
        u32::deserialize(version).map_err(|error| error.to_string())
    }

    /// Reads the whole document as a `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_value(self.content.clone()).map_err(|error| {
            self.describe_error(&error, &|content| serde_json::from_value::<T>(content).err())
        })
    }

    /// Returns the message for `error`, with the line of the entry that has caused it if there is
    /// one. A JSON value knows no line numbers. So to find the entry, this reads the document again
    /// with no entries, and then with one entry at a time.
    fn describe_error(
        &self,
        error: &serde_json::Error,
        error_in: &dyn Fn(Value) -> Option<serde_json::Error>,
    ) -> String {
        let mut without_entries = self.content.clone();
        let Value::Array(entries) = without_entries[ENTRIES].take() else {
            return error.to_string();
        };
        let error_with = |entries: Vec<Value>| {
            let mut content = without_entries.clone();
            content[ENTRIES] = Value::Array(entries);
            error_in(content)
        };
        if let Some(error) = error_with(Vec::new()) {
            return error.to_string();
        }
        for (entry, line) in entries.into_iter().zip(&self.entry_lines) {
            if let Some(error) = error_with(vec![entry]) {
                return format!("the entry that starts on line {line}: {error}");
            }
        }
        error.to_string()
    }
}

/// Converts a table to a JSON object. If it has a value that no memory file holds, such as a date,
/// the error is that value's offset in the text.
fn table_to_json(table: &DeTable<'_>) -> Result<Value, usize> {
    let mut fields = Map::new();
    for (key, value) in table {
        fields.insert(key.get_ref().to_string(), value_to_json(value)?);
    }
    Ok(Value::Object(fields))
}

fn value_to_json(value: &toml::Spanned<DeValue<'_>>) -> Result<Value, usize> {
    let offset = value.span().start;
    match value.get_ref() {
        DeValue::String(text) => Ok(Value::from(&**text)),
        DeValue::Boolean(flag) => Ok(Value::from(*flag)),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).map(Value::from).or(Err(offset))
        }
        DeValue::Float(number) => number.as_str().parse::<f64>().map(Value::from).or(Err(offset)),
        DeValue::Datetime(_) => Err(offset),
        DeValue::Table(table) => table_to_json(table),
        DeValue::Array(items) => {
            let mut list = Vec::new();
            for item in items.iter() {
                list.push(value_to_json(item)?);
            }
            Ok(Value::Array(list))
        }
    }
}

/// Reads a field as a JSON value, and then a `T` from that value. This saves compile time. serde
/// reads the fields within a tagged enum with a deserializer of its own, so without this function
/// the code that reads a large `T` would be compiled a second time, for that deserializer.
pub(super) fn through_json_value<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    serde_json::from_value(Value::deserialize(deserializer)?).map_err(D::Error::custom)
}
