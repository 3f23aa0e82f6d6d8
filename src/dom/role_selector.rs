//! Reads what follows `role=` in a selector, such as `button[name="Save" i][pressed]`.

use std::sync::LazyLock;

use regex::Regex;

use super::selector_syntax::{regex_literal, unquote};
use super::{Matcher, Query, normalise};

const STATES: [&str; 5] = ["checked", "disabled", "expanded", "pressed", "selected"];

/// Captures a name, an operator, a value, and the flag for case.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;
    let regex = r"/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])*/[a-z]*";
    let comparison = format!(r"([*^$|~]?=)\s*({quoted}|{regex}|[^\s\]]+)\s*([iIsS])?");
    Regex::new(&format!(r"^\s*\[\s*([\w-]+)\s*(?:{comparison})?\s*\]")).expect("a valid pattern")
});

/// The role, and then a query for each condition. Fails with a reason for the user.
pub(super) fn parse(selector: &str) -> Result<Vec<Query>, String> {
    let (role, mut rest) = selector.split_at(selector.find('[').unwrap_or(selector.len()));
    let role = role.trim().to_lowercase();
    let mut queries = vec![Query::Role(role.clone())];
    while !rest.trim().is_empty() {
        let condition = CONDITION
            .captures(rest)
            .ok_or_else(|| format!("`{rest}` is not a condition such as [name=\"Save\"]"))?;
        let piece = |index| condition.get(index).map(|piece| piece.as_str());
        let (name, operator, value) = (&condition[1], piece(2).unwrap_or("="), piece(3));
        let ignores_case = piece(4).is_some_and(|flag| flag.eq_ignore_ascii_case("i"));
        let text = |value| text_matcher(operator, value, ignores_case);
        let state = STATES.into_iter().find(|state| *state == name);
        let plain_value = value.map_or("true".to_owned(), |it| unquote(it).unwrap_or(it.into()));
        match (name, value, state, plain_value.as_str()) {
            ("name", Some(value), ..) => queries.push(Query::Name(text(value)?)),
            ("description", Some(value), ..) => queries.push(Query::Description(text(value)?)),
            _ if operator != "=" => return Err(format!("[{name}] takes no `{operator}`")),
            ("include-hidden", .., "true") => queries[0] = Query::RoleEvenIfHidden(role.clone()),
            ("include-hidden", .., "false") => {}
            ("level", .., level) if level.parse::<u32>().is_ok() => {
                queries.push(Query::State("level", plain_value));
            }
            (_, _, Some(state), "true" | "false")
            | ("checked" | "pressed", _, Some(state), "mixed") => {
                queries.push(Query::State(state, plain_value));
            }
            _ => {
                return Err(format!(
                    "a role has no condition {}; it takes name, description, level, \
                     include-hidden, {}",
                    condition[0].trim(),
                    STATES.join(", ")
                ));
            }
        }
        rest = &rest[condition[0].len()..];
    }
    Ok(queries)
}

/// The operators are those of CSS attribute selectors.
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
