//! The errors and warnings that the page has logged or thrown.

use std::collections::VecDeque;

use serde_json::Value;

use super::preflight::TRIAL_FRAGMENT;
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
        let (level, message) = printed_message(method, params);
        let list = match level.as_str() {
            "error" => &mut self.errors,
            "warning" => &mut self.warnings,
            _ => return,
        };
        if method != "Log.entryAdded" {
            if list.len() == MESSAGES_KEPT {
                list.pop_front();
            }
            list.push_back(message.clone());
        }
        if level == "error" {
            self.note_distinct(message);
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

/// The level and the text of a console call, an uncaught exception, or a report of the browser's.
pub(super) fn printed_message(method: &str, params: &Value) -> (String, String) {
    let text = |path| text_at(params, path);
    match method {
        "Runtime.exceptionThrown" => {
            ("error".to_owned(), format!("Uncaught {}", thrown(&params["exceptionDetails"])))
        }
        "Log.entryAdded" if params["entry"]["source"] == "network" => {
            let url = text("/entry/url").replace(TRIAL_FRAGMENT, "");
            (text("/entry/level"), format!("{}: {url}", text("/entry/text")))
        }
        "Log.entryAdded" => (text("/entry/level"), text("/entry/text").replace(TRIAL_FRAGMENT, "")),
        _ => {
            let arguments = params["args"].as_array().into_iter().flatten();
            (
                text("/type").replace("assert", "error"),
                arguments.map(printed).collect::<Vec<_>>().join(" "),
            )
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
        // A panic hook of Rust's adds a stack to its message.
        (Value::String(text), _) => {
            text.split("\n\nStack:\n").next().unwrap_or_default().to_owned()
        }
        (_, Some(description)) => {
            description.split("\n    at ").next().unwrap_or_default().to_owned()
        }
        _ if object["type"] == "undefined" => "undefined".to_owned(),
        (value, None) => value.to_string(),
    }
}
