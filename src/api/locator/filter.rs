//! [`Filter`], the conditions that [`Locator::filter`] takes.

use crate::api::{Locator, Pattern};
use crate::dom::{Query, SelectorPart};
use crate::record::Record;

/// A condition for [`Locator::filter`].
///
/// Text converts to [`Filter::has_text`] and a locator to [`Filter::has`], so the two usual filters
/// need no import.
#[derive(Clone, Debug)]
pub struct Filter(FilterKind);

#[derive(Clone, Debug)]
enum FilterKind {
    HasText(Pattern),
    HasNotText(Pattern),
    Has(Locator),
    HasNot(Locator),
    Visible(bool),
}

impl Filter {
    /// Keeps the elements with this text anywhere within them. For a string, upper and lower case
    /// count as the same.
    pub fn has_text(text: impl Into<Pattern>) -> Self {
        Self(FilterKind::HasText(text.into()))
    }

    /// Keeps the elements without this text.
    pub fn has_not_text(text: impl Into<Pattern>) -> Self {
        Self(FilterKind::HasNotText(text.into()))
    }

    /// Keeps the elements within which `inner` matches something.
    pub fn has(inner: impl Into<Locator>) -> Self {
        Self(FilterKind::Has(inner.into()))
    }

    /// Keeps the elements within which `inner` matches nothing.
    pub fn has_not(inner: impl Into<Locator>) -> Self {
        Self(FilterKind::HasNot(inner.into()))
    }

    /// Keeps the visible elements, or with `false` the hidden ones.
    pub fn visible(visible: bool) -> Self {
        Self(FilterKind::Visible(visible))
    }

    /// Returns the selector part that applies this filter to the matches of `outer`.
    pub(crate) fn into_part(self, outer: &Locator, record: &Record) -> SelectorPart {
        let inner_of = |inner: &Locator| {
            inner.definition.selector.within_frames_of(&outer.definition.selector)
        };
        let filter_part = |name: &str, argument: String, query| {
            SelectorPart::new("filter", format!("Filter::{name}({argument})"), query)
        };
        match self.0 {
            FilterKind::HasText(text) => SelectorPart::has_text(text.into_matcher(record)),
            FilterKind::HasNotText(text) => {
                let matcher = text.into_matcher(record);
                filter_part("has_not_text", matcher.to_string(), Query::HasNotText(matcher))
            }
            FilterKind::Has(inner) => SelectorPart::has(inner_of(&inner)),
            FilterKind::HasNot(inner) => {
                filter_part("has_not", format!("page.{inner}"), Query::HasNot(inner_of(&inner)))
            }
            FilterKind::Visible(visible) => {
                filter_part("visible", visible.to_string(), Query::Visible(visible))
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
