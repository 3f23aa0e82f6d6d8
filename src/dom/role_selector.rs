//! Parses the text after `role=` in one of Playwright's selector strings, such as
//! `button[name="Save" i][pressed]`.

use std::sync::LazyLock;

use regex::Regex;

use super::selector_literals::{regex_literal, unquote};
use super::{Matcher, Query, normalise};

/// The ARIA states that a condition such as `[pressed]` may name.
const STATES: [&str; 5] = ["checked", "disabled", "expanded", "pressed", "selected"];

/// Matches one condition in square brackets. Its groups are the name, the operator, the value, and
/// the flag for letter case (`i` or `s`). Only the name is required.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;
    let regex = r"/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])*/[a-z]*";
    let comparison = format!(r"([*^$|~]?=)\s*({quoted}|{regex}|[^\s\]]+)\s*([iIsS])?");
    Regex::new(&format!(r"^\s*\[\s*([\w-]+)\s*(?:{comparison})?\s*\]")).expect("a valid pattern")
});

/// Returns a query for the role, followed by queries for the conditions. The error says what is
/// wrong, in words for the user.
pub(super) fn parse(selector: &str) -> Result<Vec<Query>, String> {
    let (role, mut rest) = selector.split_at(selector.find('[').unwrap_or(selector.len()));
    // In ARIA, `presentation` is another name for the role `none`.
    let role = role.trim().to_lowercase().replace("presentation", "none");
    let mut queries = vec![Query::Role(role.clone())];
    while !rest.trim().is_empty() {
        let condition = CONDITION
            .captures(rest)
            .ok_or_else(|| format!("`{rest}` is not a condition such as [name=\"Save\"]"))?;
        let piece = |index| condition.get(index).map(|piece| piece.as_str());
        let (name, operator, value) = (&condition[1], piece(2).unwrap_or("="), piece(3));
        let ignores_case = piece(4).is_some_and(|flag| flag.eq_ignore_ascii_case("i"));
        let text = |value| text_matcher(operator, value, ignores_case);
        match (name, value) {
            ("name", Some(value)) => queries.push(Query::Name(text(value)?)),
            ("description", Some(value)) => queries.push(Query::Description(text(value)?)),
            _ if operator != "=" => return Err(format!("[{name}] takes no `{operator}`")),
            ("include-hidden", None | Some("true")) => {
                queries[0] = Query::RoleEvenIfHidden(role.clone());
            }
            ("include-hidden", Some("false")) => {}
            _ => queries.push(state_query(name, value.unwrap_or("true")).ok_or_else(|| {
                format!(
                    "a role has no condition {}; it takes name, description, level, \
                     include-hidden, {}",
                    condition[0].trim(),
                    STATES.join(", ")
                )
            })?),
        }
        rest = &rest[condition[0].len()..];
    }
    Ok(queries)
}

/// Returns the query for a condition such as `[checked=mixed]` or `[level=2]`. Returns `None` if
/// `name` is not a known state, or if the state cannot have this value.
fn state_query(name: &str, value: &str) -> Option<Query> {
    let value = unquote(value).unwrap_or(value.to_owned());
    if name == "level" {
        return Some(Query::State("level", value.parse::<u32>().ok()?.to_string()));
    }
    let state = STATES.into_iter().find(|state| *state == name)?;
    let is_possible =
        matches!((state, value.as_str()), (_, "true" | "false") | ("checked" | "pressed", "mixed"));
    is_possible.then_some(Query::State(state, value))
}

/// Returns the matcher for a `name` or `description` condition. The operators mean the same as in
/// CSS attribute selectors: `^=` is "starts with", and so on. If `value` is a `/pattern/`, the
/// operator and `ignores_case` have no effect.
fn text_matcher(operator: &str, value: &str, ignores_case: bool) -> Result<Matcher, String> {
    if let Some(regex) = regex_literal(value) {
        return Ok(regex);
    }
    let text = regex::escape(&normalise(&unquote(value).unwrap_or(value.to_owned())));
    let (before, after) = match operator {
        "*=" => ("", ""),
        "^=" => ("^", ""),
        "$=" => ("", "$"),
        "|=" => ("^", "(?:$|-)"),
        "~=" => ("(?:^| )", "(?:$| )"),
        _ => ("^", "$"),
    };
    let flags = if ignores_case { "(?i)" } else { "" };
    let regex = Regex::new(&format!("{flags}{before}{text}{after}"));
    regex.map(Matcher::Regex).map_err(|_| "the text in the selector is too long".to_owned())
}
