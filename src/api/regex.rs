//! [`Regex`], the regular expressions that locators and assertions take.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

/// A regular expression, in the syntax of the [`regex`] crate and with that crate's methods.
///
/// A locator runs the expression in the page, which gets only its pattern. So flags are written in
/// the pattern. There is no conversion from a `RegexBuilder`, whose flags the page would not get.
///
/// ```
/// let error = mendwright::Regex::new("(?i)error")?;
/// assert!(error.is_match("ERROR"));
/// # Ok::<_, mendwright::Error>(())
/// ```
///
/// ```compile_fail
/// let built = regex::RegexBuilder::new("error").case_insensitive(true).build().unwrap();
/// let pattern = mendwright::Pattern::from(built);
/// ```
#[derive(Clone)]
pub struct Regex(pub(crate) regex::Regex);

impl Regex {
    /// Compiles `pattern`. In a test, `?` works on the error.
    pub fn new(pattern: &str) -> Result<Self, regex::Error> {
        regex::Regex::new(pattern).map(Self)
    }
}

impl Deref for Regex {
    type Target = regex::Regex;

    fn deref(&self) -> &regex::Regex {
        &self.0
    }
}

impl FromStr for Regex {
    type Err = regex::Error;

    fn from_str(pattern: &str) -> Result<Self, regex::Error> {
        Self::new(pattern)
    }
}

impl fmt::Display for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
