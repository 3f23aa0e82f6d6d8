//! The arguments of the tools. `tools.json` describes them to the agent.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::answer::{Answer, ToolResult};

/// One call may have this many steps or checks.
const MOST_STEPS: usize = 50;

/// Reads a tool's arguments. The error names the argument that is unknown, missing or wrong.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> ToolResult<T> {
    T::deserialize(arguments).map_err(|error| Answer::error(format!("Bad arguments: {error}.")))
}

fn steps<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    let steps = Vec::deserialize(input)?;
    match steps.len() {
        1..=MOST_STEPS => Ok(steps),
        count => Err(serde::de::Error::custom(format!(
            "the list has {count} entries, and must have from 1 to {MOST_STEPS}"
        ))),
    }
}

/// Agents often give a number where its digits are wanted.
fn text_or_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(serde::de::Error::custom("`value` must be a string")),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    pub url: Option<String>,
    #[serde(default)]
    pub restart: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Look {
    pub within: Option<String>,
    pub find: Option<String>,
    pub offset: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Act {
    #[serde(deserialize_with = "steps")]
    pub steps: Vec<ActStep>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActStep {
    pub action: Action,
    pub target: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    pub value: Option<String>,
    /// The name of an environment variable.
    pub secret: Option<String>,
    pub dialog: Option<DialogChoice>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Click,
    Dblclick,
    Hover,
    Fill,
    Type,
    Press,
    #[serde(alias = "select_option")]
    Select,
    Check,
    Uncheck,
    Upload,
    Drag,
    Back,
    Forward,
    Reload,
    SwitchPage,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DialogChoice {
    Accept,
    Dismiss,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checks {
    #[serde(deserialize_with = "steps")]
    pub checks: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub expect: Expectation,
    pub target: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    pub value: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    Visible,
    Hidden,
    Text,
    ContainsText,
    Value,
    Count,
    Checked,
    Unchecked,
    Enabled,
    Disabled,
    Url,
    Title,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evaluate {
    pub script: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WriteTest {
    pub name: String,
    pub path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunTests {
    pub filter: Option<String>,
    pub project: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExplainFailure {
    pub test: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ReviewHeals {
    pub action: ReviewAction,
    pub ids: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    #[default]
    List,
    Accept,
    Reject,
}
