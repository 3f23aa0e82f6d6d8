//! Conditions for [`Locator::filter`].

use super::{Locator, Pattern};
use crate::dom::{Query, SelectorPart};
use crate::record::Record;

/// A condition for [`Locator::filter`].
///
/// Text converts to [`Filter::has_text`] and a locator to [`Filter::has`], so the two usual
/// filters need no import.
#[derive(Clone, Debug)]
pub struct Filter(Condition);

#[derive(Clone, Debug)]
enum Condition {
    HasText(Pattern),
    HasNotText(Pattern),
    Has(Locator),
    HasNot(Locator),
    Visible(bool),
}

impl Filter {
    /// Keeps the elements with this text anywhere within them, in any case.
    pub fn has_text(text: impl Into<Pattern>) -> Self {
        Self(Condition::HasText(text.into()))
    }

    /// Keeps the elements without this text.
    pub fn has_not_text(text: impl Into<Pattern>) -> Self {
        Self(Condition::HasNotText(text.into()))
    }

    /// Keeps the elements within which `inner` matches something.
    pub fn has(inner: impl Into<Locator>) -> Self {
        Self(Condition::Has(inner.into()))
    }

    /// Keeps the elements within which `inner` matches nothing.
    pub fn has_not(inner: impl Into<Locator>) -> Self {
        Self(Condition::HasNot(inner.into()))
    }

    /// Keeps the visible elements, or with `false` the hidden ones.
    pub fn visible(visible: bool) -> Self {
        Self(Condition::Visible(visible))
    }

    pub(super) fn into_part(self, outer: &Locator, record: &Record) -> SelectorPart {
        let inner_of =
            |inner: &Locator| inner.subject.selector.within_frames_of(&outer.subject.selector);
        let call = |name: &str, argument: String, query| {
            SelectorPart::new("filter", format!("Filter::{name}({argument})"), query)
        };
        match self.0 {
            Condition::HasText(text) => SelectorPart::has_text(text.reveal(record)),
            Condition::HasNotText(text) => {
                let matcher = text.reveal(record);
                call("has_not_text", matcher.to_string(), Query::HasNotText(matcher))
            }
            Condition::Has(inner) => SelectorPart::has(inner_of(&inner)),
            Condition::HasNot(inner) => {
                call("has_not", format!("page.{inner}"), Query::HasNot(inner_of(&inner)))
            }
            Condition::Visible(visible) => {
                call("visible", visible.to_string(), Query::Visible(visible))
            }
        }
    }
}

impl<T: Into<Pattern>> From<T> for Filter {
    fn from(text: T) -> Self {
        Self::has_text(text)
    }
}

impl From<Locator> for Filter {
    fn from(inner: Locator) -> Self {
        Self::has(inner)
    }
}

impl From<&Locator> for Filter {
    fn from(inner: &Locator) -> Self {
        Self::has(inner)
    }
}
