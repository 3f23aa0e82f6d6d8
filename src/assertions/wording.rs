//! Formats expected and actual values for the message of a failed assertion.

use crate::dom::{Matcher, normalise};

/// The most characters of one value that a message shows.
const LONGEST_SHOWN: usize = 400;

pub(super) fn describe_matcher(matcher: &Matcher) -> String {
    match matcher {
        Matcher::Regex(regex) => format!("a match for /{regex}/"),
        other => format!("{:?}", other.text().unwrap_or_default()),
    }
}

pub(super) fn bracketed_list(items: Vec<String>) -> String {
    format!("[{}]", items.join(", "))
}

pub(super) fn describe_count(count: usize) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

pub(super) fn describe_visibility(is_visible: bool) -> &'static str {
    if is_visible { "visible" } else { "hidden" }
}

pub(super) fn describe_attached(is_attached: bool) -> &'static str {
    if is_attached { "attached" } else { "not attached" }
}

pub(super) fn describe_checked(is_checked: bool) -> &'static str {
    if is_checked { "checked" } else { "not checked" }
}

/// Cuts a long text short, and ends it with `…` if it has done so.
pub(crate) fn clip(text: &str) -> String {
    let shown: String = text.chars().take(LONGEST_SHOWN).collect();
    if shown.len() < text.len() { shown + "…" } else { shown }
}

/// Quotes `text` as the comparison saw it: with normalised white space if `expected` is plain text,
/// and as it is written if `expected` is a regex.
pub(super) fn quote_as_compared(text: &str, expected: &Matcher) -> String {
    if expected.text().is_some() { quote(&normalise(text)) } else { quote(text) }
}

pub(super) fn quote(text: &str) -> String {
    format!("{:?}", clip(text))
}
