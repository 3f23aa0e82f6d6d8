//! [`Text`] and [`Pattern`], the kinds of text that methods such as `fill` and `to_have_text` take.
//! Either may hold a secret, such as a password. The test's `Record` is told of each secret, so
//! that it can mask the secret in all output.

use std::borrow::Cow;
use std::fmt;

use super::Regex;
use crate::dom::Matcher;
use crate::record::Record;
use crate::redact::{MASK, Secret};

/// Text to enter: a `&str`, a `String` or a [`Secret`].
#[derive(Clone)]
pub struct Text(TextKind);

#[derive(Clone)]
enum TextKind {
    Plain(String),
    Secret(Secret),
}

/// Text to look for: a `&str`, a `String`, a [`Secret`] or a [`Regex`].
#[derive(Clone, Debug)]
pub struct Pattern(PatternKind);

#[derive(Clone, Debug)]
enum PatternKind {
    Text(Text),
    Regex(Regex),
}

macro_rules! text_from {
    ($($source:ty => |$text:ident| $kind:expr;)*) => {$(
        impl From<$source> for Text {
            fn from($text: $source) -> Self {
                Self($kind)
            }
        }

        impl From<$source> for Pattern {
            fn from(text: $source) -> Self {
                Self(PatternKind::Text(text.into()))
            }
        }
    )*};
}

text_from! {
    &str => |text| TextKind::Plain(text.to_owned());
    &&str => |text| TextKind::Plain((*text).to_owned());
    String => |text| TextKind::Plain(text);
    &String => |text| TextKind::Plain(text.clone());
    Cow<'_, str> => |text| TextKind::Plain(text.into_owned());
    Secret => |secret| TextKind::Secret(secret);
    &Secret => |secret| TextKind::Secret(secret.clone());
}

impl From<Regex> for Pattern {
    fn from(regex: Regex) -> Self {
        Self(PatternKind::Regex(regex))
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
            TextKind::Plain(text) => text.fmt(f),
            TextKind::Secret(_) => f.write_str(MASK),
        }
    }
}

impl Text {
    pub(crate) fn is_secret(&self) -> bool {
        matches!(self.0, TextKind::Secret(_))
    }

    /// Returns the text as a string, without masking. This is the only way to get the string, so a
    /// secret is always registered with `record` for masking before it is used. Fails the test if a
    /// plain text was made by formatting a `Secret`, since formatting gives only the mask.
    pub(crate) fn into_string(self, record: &Record) -> String {
        match self.0 {
            TextKind::Plain(text) => {
                record.reject_formatted_secret(&text);
                text
            }
            TextKind::Secret(secret) => {
                record.add_secret(&secret);
                secret.expose().to_owned()
            }
        }
    }
}

impl Pattern {
    /// Returns a matcher for the pattern. A secret is registered with `record` for masking.
    pub(crate) fn into_matcher(self, record: &Record) -> Matcher {
        match self.0 {
            PatternKind::Text(text) => Matcher::loose(&text.into_string(record)),
            PatternKind::Regex(regex) => Matcher::Regex(regex.0),
        }
    }
}
