//! The errors and warnings that the page has logged or thrown.

use std::collections::VecDeque;

use serde_json::Value;

use super::world::text_at;

const MESSAGES_KEPT: usize = 200;
const DISTINCT_KEPT: usize = 2000;

#[derive(Default)]
pub(super) struct Console {
    pub errors: VecDeque<String>,
    pub warnings: VecDeque<String>,
    /// Each error once, with those that the browser itself reports, such as a blocked script.
    pub distinct_errors: Vec<String>,
}

impl Console {
    pub fn note(&mut self, method: &str, params: &Value) {
        let arguments = || {
            let arguments = params["args"].as_array().into_iter().flatten();
            arguments.map(printed).collect::<Vec<_>>().join(" ")
        };
        let (list, message) = match params["type"].as_str() {
            Some("error" | "assert") => (&mut self.errors, arguments()),
            Some("warning") => (&mut self.warnings, arguments()),
            _ if method == "Runtime.exceptionThrown" => {
                (&mut self.errors, format!("Uncaught {}", thrown(&params["exceptionDetails"])))
            }
            _ => return,
        };
        if list.len() == MESSAGES_KEPT {
            list.pop_front();
        }
        list.push_back(message.clone());
        if params["type"] != "warning" {
            self.note_distinct(message);
        }
    }

    pub fn note_report(&mut self, entry: &Value) {
        let (text, url) = (text_at(entry, "/text"), text_at(entry, "/url"));
        if entry["level"] == "error" && !url.ends_with("/favicon.ico") {
            self.note_distinct(if entry["source"] == "network" {
                format!("{text}: {url}")
            } else {
                text
            });
        }
    }

    fn note_distinct(&mut self, error: String) {
        // An error that is dropped must not pass as one that was allowed.
        let is_full = self.distinct_errors.len() >= DISTINCT_KEPT;
        let error = if is_full { "(more errors than are kept)".to_owned() } else { error };
        if !self.distinct_errors.contains(&error) {
            self.distinct_errors.push(error);
        }
    }
}

/// What an exception says, from the protocol's details of it.
pub(super) fn thrown(details: &Value) -> String {
    details.get("exception").map_or_else(|| text_at(details, "/text"), printed)
}

/// A value as the console prints it, but without an error's stack.
fn printed(object: &Value) -> String {
    match (&object["value"], object["description"].as_str()) {
        (Value::String(text), _) => text.clone(),
        (_, Some(description)) => {
            description.split("\n    at ").next().unwrap_or_default().to_owned()
        }
        _ if object["type"] == "undefined" => "undefined".to_owned(),
        (value, None) => value.to_string(),
    }
}
