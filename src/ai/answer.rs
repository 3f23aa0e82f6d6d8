//! The shapes of a model's answers, and their reading.
//!
//! The schemas use only what all three APIs take. They are text, since a model fills the fields in
//! the schema's order and should give its reason first.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::record::{FailureKind, Move};

const LONGEST_TEXT: usize = 300;
const MOST_MOVES: usize = 3;

/// What the model says of a step.
pub(crate) struct Advice {
    pub reason: String,
    pub failure: FailureKind,
    pub confidence: f64,
    pub verdict: Verdict,
}

/// Elements are as numbered in the prompt.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Proceed,
    Retry,
    Element(usize),
    Point([i32; 2]),
    Way(Vec<Move<usize>>),
    Fail,
}

/// What the model says of a screen.
#[derive(Deserialize)]
pub(crate) struct Opinion {
    pub reason: String,
    verdict: String,
    pub confidence: f64,
}

fn object(properties: &[(&str, String)]) -> String {
    let each = |write: fn(&(&str, String)) -> String| {
        properties.iter().map(write).collect::<Vec<_>>().join(",")
    };
    let (fields, names) =
        (each(|(name, shape)| format!("{name:?}:{shape}")), each(|(name, _)| format!("{name:?}")));
    format!(
        r#"{{"type":"object","properties":{{{fields}}},"required":[{names}],"additionalProperties":false}}"#
    )
}

fn plain(kind: &str) -> String {
    format!(r#"{{"type":{kind:?}}}"#)
}

fn one_of(words: &[&str]) -> String {
    format!(r#"{{"type":"string","enum":{words:?}}}"#)
}

pub(super) fn step_schema(verdicts: &[&str]) -> String {
    let number = || format!(r#"{{"anyOf":[{},{}]}}"#, plain("integer"), plain("null"));
    let failures = [
        "element_not_found",
        "page_not_loaded",
        "unexpected_page",
        "network_error",
        "sign_in_required",
        "unknown",
    ];
    let moves = ["scroll_down", "scroll_up", "hover", "press_escape", "open", "close"];
    let one_move = object(&[("move", one_of(&moves)), ("element", number())]);
    object(&[
        ("reason", plain("string")),
        ("failure", one_of(&failures)),
        ("verdict", one_of(verdicts)),
        ("element", number()),
        ("x", number()),
        ("y", number()),
        ("moves", format!(r#"{{"type":"array","items":{one_move}}}"#)),
        ("confidence", plain("number")),
    ])
}

pub(super) fn looks_schema() -> String {
    let verdict = one_of(&["yes", "no", "not_yet"]);
    object(&[("reason", plain("string")), ("verdict", verdict), ("confidence", plain("number"))])
}

/// Text from outside, fit for a terminal.
pub(super) fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn read<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    fn lower_choices(value: &mut Value) {
        match value {
            Value::String(text) => *text = text.to_lowercase(),
            Value::Array(items) => items.iter_mut().for_each(lower_choices),
            Value::Object(fields) => {
                fields
                    .iter_mut()
                    .filter(|(name, _)| *name != "reason")
                    .for_each(|(_, field)| lower_choices(field));
            }
            _ => {}
        }
    }
    let unusable =
        |error| one_line(&format!("its reply is not the JSON that was asked for: {error}"));
    let bare = reply.trim().trim_start_matches("```json").trim_matches('`');
    let mut value: Value = serde_json::from_str(bare).map_err(unusable)?;
    lower_choices(&mut value);
    serde_json::from_value(value).map_err(unusable)
}

/// No schema that all APIs take can bound a number. One out of bounds says nothing.
fn bounded(confidence: f64) -> f64 {
    if (0.0..=1.0).contains(&confidence) { confidence } else { 0.0 }
}

impl Advice {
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
        let Fields { reason, failure, verdict, element, x, y, moves, confidence } = read(reply)?;
        let moves = moves.unwrap_or_default();
        let verdict = match (verdict.as_str(), element, x.zip(y)) {
            ("proceed", ..) => Verdict::Proceed,
            ("retry", ..) => Verdict::Retry,
            ("fail", ..) => Verdict::Fail,
            ("element", Some(number), _) => Verdict::Element(number),
            ("element", None, _) => {
                return Err("it chose another element, and named none".to_owned());
            }
            ("point", _, Some((x, y))) => Verdict::Point([x, y]),
            ("point", _, None) => return Err("it chose a point, and named none".to_owned()),
            ("way", ..) if (1..=MOST_MOVES).contains(&moves.len()) => Verdict::Way(moves),
            ("way", ..) => {
                return Err(format!("its plan has {} moves, not 1 to {MOST_MOVES}", moves.len()));
            }
            (other, ..) => return Err(one_line(&format!("{other:?} is no verdict"))),
        };
        Ok(Self { reason: one_line(&reason), failure, confidence: bounded(confidence), verdict })
    }
}

impl Opinion {
    pub fn read(reply: &str) -> Result<Self, String> {
        let opinion: Self = read(reply)?;
        match opinion.verdict.as_str() {
            "yes" | "no" | "not_yet" => Ok(Self {
                reason: one_line(&opinion.reason),
                confidence: bounded(opinion.confidence),
                ..opinion
            }),
            other => Err(one_line(&format!("{other:?} is no verdict"))),
        }
    }

    /// `None` while the screen is in a passing state.
    pub fn holds(&self) -> Option<bool> {
        (self.verdict != "not_yet").then_some(self.verdict == "yes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_and_capitals_are_tolerated_and_a_reason_cannot_reach_the_terminal() {
        let json = r#"{"reason":"A\u001b[2J\n::error::B","failure":"Unknown","verdict":"RETRY","confidence":1}"#;
        let advice = Advice::read(&format!("```json\n{json}\n```")).unwrap();
        assert_eq!((advice.reason.as_str(), advice.verdict), ("A [2J ::error::B", Verdict::Retry));
    }
}
