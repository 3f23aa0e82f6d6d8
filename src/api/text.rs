//! The kinds of text that steps take.

use std::borrow::Cow;
use std::fmt;

use super::Regex;
use crate::dom::{Matcher, normalise};
use crate::record::Record;
use crate::redact::{MASK, Secret};

/// Text to enter: a `&str`, a `String` or a [`Secret`].
#[derive(Clone)]
pub struct Text(Entered);

#[derive(Clone)]
enum Entered {
    Plain(String),
    Secret(Secret),
}

/// Text to look for: a `&str`, a `String`, a [`Secret`] or a [`Regex`].
#[derive(Clone, Debug)]
pub struct Pattern(Sought);

#[derive(Clone, Debug)]
enum Sought {
    Text(Text),
    Regex(Regex),
}

macro_rules! text_from {
    ($($source:ty => |$text:ident| $entered:expr;)*) => {$(
        impl From<$source> for Text {
            fn from($text: $source) -> Self {
                Self($entered)
            }
        }

        impl From<$source> for Pattern {
            fn from(text: $source) -> Self {
                Self(Sought::Text(text.into()))
            }
        }
    )*};
}

text_from! {
    &str => |text| Entered::Plain(text.to_owned());
    &&str => |text| Entered::Plain((*text).to_owned());
    String => |text| Entered::Plain(text);
    &String => |text| Entered::Plain(text.clone());
    Cow<'_, str> => |text| Entered::Plain(text.into_owned());
    Secret => |secret| Entered::Secret(secret);
    &Secret => |secret| Entered::Secret(secret.clone());
}

impl From<Regex> for Pattern {
    fn from(regex: Regex) -> Self {
        Self(Sought::Regex(regex))
    }
}

impl From<&Regex> for Pattern {
    fn from(regex: &Regex) -> Self {
        regex.clone().into()
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Entered::Plain(text) => text.fmt(f),
            Entered::Secret(_) => f.write_str(MASK),
        }
    }
}

impl Text {
    pub(super) fn is_secret(&self) -> bool {
        matches!(self.0, Entered::Secret(_))
    }

    /// The only way to the text, so a secret is always on record before it is used.
    pub(super) fn reveal(self, record: &Record) -> String {
        match self.0 {
            Entered::Plain(text) => {
                record.reject_formatted_secret(&text);
                text
            }
            Entered::Secret(secret) => {
                record.add_secret(&secret);
                secret.expose().to_owned()
            }
        }
    }
}

impl Pattern {
    pub(super) fn reveal(self, record: &Record) -> Matcher {
        match self.0 {
            Sought::Text(text) => Matcher::loose(&text.reveal(record)),
            Sought::Regex(regex) => Matcher::Regex(regex.0),
        }
    }
}

/// How an assertion compares plain text. A regular expression sees the text as it is written,
/// and may match anywhere in it.
#[derive(Clone, Copy)]
pub(super) enum Comparison {
    WholeText,
    PartOfText,
    Verbatim,
}

impl Comparison {
    pub fn holds(self, expected: &Matcher, actual: &str) -> bool {
        match (expected.text(), self) {
            (Some(text), Self::WholeText) => normalise(actual) == normalise(text),
            (Some(text), Self::PartOfText) => normalise(actual).contains(&normalise(text)),
            (Some(text), Self::Verbatim) => actual == text,
            (None, _) => expected.matches(actual),
        }
    }
}
