//! Defines [`Matcher`], the text or pattern that a locator or an assertion looks for, and helpers
//! to normalise text and to print it as Rust code.

use std::fmt;

use regex::Regex;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::js_regex;

/// A text or a pattern to look for, and how strictly it is compared.
#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    /// With `exact`, the whole text must be equal. Otherwise `text` may be a substring, in any
    /// letter case. Either way, white space is first trimmed and collapsed in both texts.
    Text {
        text: String,
        exact: bool,
    },
    /// The quoted form of a selector, `text="…"`. One of the element's own text nodes must have
    /// exactly this text.
    OwnText(String),
    Regex(Regex),
    /// A JavaScript pattern from a selector such as `text=/…/i`. Only the page can run it.
    JsRegex {
        source: String,
        flags: String,
    },
}

impl Matcher {
    /// Returns a matcher for a substring in any letter case.
    pub fn loose(text: &str) -> Self {
        Self::Text { text: text.to_owned(), exact: false }
    }

    pub fn exact(text: &str) -> Self {
        Self::Text { text: text.to_owned(), exact: true }
    }

    /// Returns the text to look for, or `None` for a regular expression.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } | Self::OwnText(text) => Some(text),
            Self::Regex(_) | Self::JsRegex { .. } => None,
        }
    }

    /// Returns whether a locator with this matcher would accept the text `actual`. Always returns
    /// false for a JavaScript pattern, which cannot be run here.
    pub fn matches(&self, actual: &str) -> bool {
        match self {
            Self::Text { text, exact: true } | Self::OwnText(text) => {
                normalise(actual) == normalise(text)
            }
            Self::Text { text, .. } => {
                normalise(actual).to_lowercase().contains(&normalise(text).to_lowercase())
            }
            Self::Regex(regex) => regex.is_match(actual),
            Self::JsRegex { .. } => false,
        }
    }
}

/// Prints the matcher as a user would write it in Rust, or a JavaScript pattern as `/source/flags`.
impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { text, .. } | Self::OwnText(text) => f.write_str(&rust_literal(text)),
            Self::Regex(regex) => write!(f, "Regex::new({})?", rust_literal(regex.as_str())),
            Self::JsRegex { source, flags } => write!(f, "/{source}/{flags}"),
        }
    }
}

/// Writes the JSON form that our scripts in the browser page read.
impl Serialize for Matcher {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Text { text, exact } => {
                map.serialize_entry("text", text)?;
                map.serialize_entry("exact", exact)?;
            }
            Self::OwnText(text) => {
                map.serialize_entry("text", text)?;
                map.serialize_entry("exact", &true)?;
                map.serialize_entry("isOwnText", &true)?;
            }
            Self::Regex(regex) => {
                map.serialize_entry("regex", &js_regex::translate(regex))?;
                map.serialize_entry("flags", "u")?;
            }
            Self::JsRegex { source, flags } => {
                map.serialize_entry("regex", source)?;
                map.serialize_entry("flags", flags)?;
            }
        }
        map.end()
    }
}

/// Trims `text` and collapses each run of white space into one space. Also removes zero-width
/// spaces and soft hyphens, which only mark where a line may break.
pub(crate) fn normalise(text: &str) -> String {
    let text = text.replace(['\u{200b}', '\u{ad}'], "");
    let words = text.split(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Returns a Rust string literal for `text`. The literal is a raw string if that avoids escaping
/// `"` or `\`, unless the text contains `"#` or a character that cannot be printed.
pub fn rust_literal(text: &str) -> String {
    let is_printable = |letter: char| "\"'\\".contains(letter) || letter.escape_debug().len() == 1;
    if !text.contains(['"', '\\']) || text.contains("\"#") || !text.chars().all(is_printable) {
        format!("{text:?}")
    } else if text.contains('"') {
        format!("r#\"{text}\"#")
    } else {
        format!("r\"{text}\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_break_out_of_its_literal() {
        assert_eq!(rust_literal("it's"), r#""it's""#);
        assert_eq!(rust_literal(r"#\:r1"), r##"r"#\:r1""##);
        assert_eq!(rust_literal(r#"[a="b"]"#), r##"r#"[a="b"]"#"##);
        assert_eq!(rust_literal(r##"[href="#top"]"##), r##""[href=\"#top\"]""##);
        assert_eq!(rust_literal("\"\r\u{202e}"), r#""\"\r\u{202e}""#);
    }
}
