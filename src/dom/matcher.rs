//! Text that a locator or an assertion looks for.

use std::fmt;

use regex::Regex;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::js_regex;

#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    /// Without `exact`, a substring in any case.
    Text {
        text: String,
        exact: bool,
    },
    /// The `"…"` of a `text=` selector: all that one of an element's own text nodes says.
    OwnText(String),
    Regex(Regex),
    /// The `/…/flags` of a `text=` selector, which only the page can run.
    JsRegex {
        source: String,
        flags: String,
    },
}

impl Matcher {
    pub fn loose(text: &str) -> Self {
        Self::Text { text: text.to_owned(), exact: false }
    }

    pub fn exact(text: &str) -> Self {
        Self::Text { text: text.to_owned(), exact: true }
    }

    /// The text, unless this is a regular expression.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } | Self::OwnText(text) => Some(text),
            _ => None,
        }
    }

    /// Whether a locator with this matcher would accept `actual`.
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

/// As it would be written in Rust.
impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { text, .. } | Self::OwnText(text) => f.write_str(&rust_literal(text)),
            Self::Regex(regex) => write!(f, "Regex::new({})?", rust_literal(regex.as_str())),
            Self::JsRegex { source, flags } => write!(f, "/{source}/{flags}"),
        }
    }
}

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

/// Folds white space, and drops the invisible characters that only guide line breaks.
pub(crate) fn normalise(text: &str) -> String {
    let text = text.replace(['\u{200b}', '\u{ad}'], "");
    let words = text.split(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A Rust string literal for `text`: a raw one where that saves escapes.
pub(crate) fn rust_literal(text: &str) -> String {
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
