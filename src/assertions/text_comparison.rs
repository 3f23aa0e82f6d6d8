//! How assertions compare the text of a page with the expected text.

use crate::dom::{Matcher, normalise};

/// How an assertion compares plain text. The variant makes no difference if a regular expression is
/// expected: that is matched against the actual text with its white space unchanged, and may match
/// anywhere in it.
#[derive(Clone, Copy)]
pub(crate) enum TextComparison {
    /// The texts are equal once their white space is normalised: each text is trimmed, each run of
    /// white space becomes one space, and zero-width spaces and soft hyphens are removed.
    WholeText,
    /// The actual text contains the expected one, once their white space is normalised.
    PartOfText,
    /// The texts are equal, white space included.
    Verbatim,
}

impl TextComparison {
    pub fn holds(self, expected: &Matcher, actual: &str) -> bool {
        match (expected.text(), self) {
            (Some(text), Self::WholeText) => normalise(actual) == normalise(text),
            (Some(text), Self::PartOfText) => normalise(actual).contains(&normalise(text)),
            (Some(text), Self::Verbatim) => actual == text,
            (None, _) => expected.matches(actual),
        }
    }
}
