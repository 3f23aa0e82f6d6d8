//! The JSON Schemas for a model's answers, and the parsers for those answers. A model is asked
//! either what to do about a step, or whether the screen fits a description.
//!
//! The schemas use only the features that the APIs of OpenAI, Anthropic and Gemini all support.
//! They are built as text, since a `serde_json::Value` would sort the fields. The order matters: a
//! model fills in the fields in the schema's order, and should give its reason before its verdict.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *model* is an AI
//! model that can be shown the page and asked for advice.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::record::{FailureKind, Move};

/// The most characters that are kept of a model's reason or of an error message.
const LONGEST_LINE: usize = 300;
/// The most moves, such as scrolling or opening a menu, that a model may propose at once.
const MOST_MOVES: usize = 3;

/// A model's answer to the question of what to do about a step.
pub(crate) struct StepAdvice {
    pub reason: String,
    /// The model's diagnosis of what went wrong.
    pub failure: FailureKind,
    /// From 0 to 1.
    pub confidence: f64,
    pub verdict: StepVerdict,
}

/// What the model says to do. Elements are given by their numbers in the prompt's list.
#[derive(Debug, PartialEq)]
pub(crate) enum StepVerdict {
    /// Do the step on the page as it is.
    Proceed,
    /// Wait longer, since the page is still loading.
    Retry,
    /// Do the step on this element.
    Element(usize),
    /// Do the step at this point of a canvas, given as x and y in the unit that the model was asked
    /// to use for the screenshot.
    Point([i32; 2]),
    /// Make these moves first, to bring the step's element within reach.
    Moves(Vec<Move<usize>>),
    /// The step cannot be done.
    Fail,
}

/// A model's answer to the question of whether the screen fits a description, which `to_look_like`
/// asks.
#[derive(Deserialize)]
pub(crate) struct AppearanceAnswer {
    pub reason: String,
    /// `yes`, `no` or `not_yet`.
    verdict: String,
    pub confidence: f64,
}

/// Returns the schema of an object that has exactly these properties, given as names and schemas.
fn object_schema(properties: &[(&str, String)]) -> String {
    let each = |write: fn(&(&str, String)) -> String| {
        properties.iter().map(write).collect::<Vec<_>>().join(",")
    };
    let fields = each(|(name, schema)| format!("{name:?}:{schema}"));
    let names = each(|(name, _)| format!("{name:?}"));
    format!(
        r#"{{"type":"object","properties":{{{fields}}},"required":[{names}],"additionalProperties":false}}"#
    )
}

fn type_schema(kind: &str) -> String {
    format!(r#"{{"type":{kind:?}}}"#)
}

fn enum_schema(words: &[&str]) -> String {
    format!(r#"{{"type":"string","enum":{words:?}}}"#)
}

/// Returns the schema for an answer about a step, in which the model may choose among `verdicts`.
pub(super) fn step_schema(verdicts: &[&str]) -> String {
    let number = || format!(r#"{{"anyOf":[{},{}]}}"#, type_schema("integer"), type_schema("null"));
    let failures = [
        "element_not_found",
        "page_not_loaded",
        "unexpected_page",
        "network_error",
        "sign_in_required",
        "unknown",
    ];
    let moves = ["scroll_down", "scroll_up", "hover", "press_escape", "open", "close"];
    let one_move = object_schema(&[("move", enum_schema(&moves)), ("element", number())]);
    object_schema(&[
        ("reason", type_schema("string")),
        ("failure", enum_schema(&failures)),
        ("verdict", enum_schema(verdicts)),
        ("element", number()),
        ("x", number()),
        ("y", number()),
        ("moves", format!(r#"{{"type":"array","items":{one_move}}}"#)),
        ("confidence", type_schema("number")),
    ])
}

/// Returns the schema for an answer about whether the screen fits a description.
pub(super) fn appearance_schema() -> String {
    let verdict = enum_schema(&["yes", "no", "not_yet"]);
    object_schema(&[
        ("reason", type_schema("string")),
        ("verdict", verdict),
        ("confidence", type_schema("number")),
    ])
}

/// Makes text from a model or a server safe to print: one line of limited length, without control
/// characters.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// Parses a model's reply. Tolerates a Markdown code fence around the JSON, and capitals in values
/// such as the verdict.
fn parse_json<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    fn lowercase_all_but_reason(value: &mut Value) {
        match value {
            Value::String(text) => *text = text.to_lowercase(),
            Value::Array(items) => items.iter_mut().for_each(lowercase_all_but_reason),
            Value::Object(fields) => {
                fields
                    .iter_mut()
                    .filter(|(name, _)| *name != "reason")
                    .for_each(|(_, field)| lowercase_all_but_reason(field));
            }
            _ => {}
        }
    }
    let unusable =
        |error| one_line(&format!("its reply is not the JSON that was asked for: {error}"));
    let bare = reply.trim().trim_start_matches("```json").trim_matches('`');
    let mut value: Value = serde_json::from_str(bare).map_err(unusable)?;
    lowercase_all_but_reason(&mut value);
    serde_json::from_value(value).map_err(unusable)
}

/// Returns `confidence` if it is from 0 to 1, and otherwise 0. The schema cannot enforce that
/// range, since not every API supports limits on numbers.
fn checked_confidence(confidence: f64) -> f64 {
    if (0.0..=1.0).contains(&confidence) { confidence } else { 0.0 }
}

impl StepAdvice {
    /// Parses the model's reply. The error says why the reply cannot be used.
    pub fn read(reply: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Fields {
            reason: String,
            failure: FailureKind,
            verdict: String,
            element: Option<usize>,
            x: Option<i32>,
            y: Option<i32>,
            moves: Option<Vec<Move<usize>>>,
            confidence: f64,
        }
        let Fields { reason, failure, verdict, element, x, y, moves, confidence } =
            parse_json(reply)?;
        let moves = moves.unwrap_or_default();
        let verdict = match (verdict.as_str(), element, x.zip(y)) {
            ("proceed", ..) => StepVerdict::Proceed,
            ("retry", ..) => StepVerdict::Retry,
            ("fail", ..) => StepVerdict::Fail,
            ("element", Some(number), _) => StepVerdict::Element(number),
            ("element", None, _) => {
                return Err("it chose another element, and named none".to_owned());
            }
            ("point", _, Some((x, y))) => StepVerdict::Point([x, y]),
            ("point", _, None) => return Err("it chose a point, and named none".to_owned()),
            ("way", ..) if (1..=MOST_MOVES).contains(&moves.len()) => StepVerdict::Moves(moves),
            ("way", ..) => {
                return Err(format!("its plan has {} moves, not 1 to {MOST_MOVES}", moves.len()));
            }
            (other, ..) => return Err(one_line(&format!("{other:?} is no verdict"))),
        };
        Ok(Self {
            reason: one_line(&reason),
            failure,
            confidence: checked_confidence(confidence),
            verdict,
        })
    }
}

impl AppearanceAnswer {
    /// Parses the model's reply. The error says why the reply cannot be used.
    pub fn read(reply: &str) -> Result<Self, String> {
        let opinion: Self = parse_json(reply)?;
        match opinion.verdict.as_str() {
            "yes" | "no" | "not_yet" => Ok(Self {
                reason: one_line(&opinion.reason),
                confidence: checked_confidence(opinion.confidence),
                ..opinion
            }),
            other => Err(one_line(&format!("{other:?} is no verdict"))),
        }
    }

    /// Returns whether the screen fits the description, or `None` if the model says that the page
    /// is still loading or changing.
    pub fn fits_description(&self) -> Option<bool> {
        (self.verdict != "not_yet").then_some(self.verdict == "yes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_fence_and_capitals_are_tolerated_and_control_characters_are_removed() {
        let json = r#"{"reason":"A\u001b[2J\n::error::B","failure":"Unknown","verdict":"RETRY","confidence":1}"#;
        let advice = StepAdvice::read(&format!("```json\n{json}\n```")).unwrap();
        assert_eq!(
            (advice.reason.as_str(), advice.verdict),
            ("A [2J ::error::B", StepVerdict::Retry)
        );
    }
}
