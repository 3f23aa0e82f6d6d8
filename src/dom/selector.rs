//! Represents a locator as data: the list of calls that built it, such as
//! `get_by_role(Role::Button)` followed by `name("Save")`.
//!
//! A [`Selector`] is sent as JSON to our scripts in the browser page (the page scripts), which find
//! its elements. It is also printed as Rust code in messages, and is taken apart by the code that
//! heals a broken locator, which means finding the element that it meant.

use std::fmt;
use std::panic::Location;

use serde::Serialize;

use super::{Css, Matcher, rust_literal};

/// The default attribute for `get_by_test_id`. A `get_by_test_id` query always stores this name,
/// even if the `test_id_attribute` setting names another attribute. In such a query, `data-testid`
/// stands for whichever attribute the setting names.
pub(crate) const TEST_ID: &str = "data-testid";

/// The greatest length, in bytes of Rust code, of a call that takes another locator.
const LONGEST_NESTED_LOCATOR: usize = 100_000;
/// How deeply locators may be nested in each other.
const DEEPEST_NESTING: usize = 50;

/// A whole locator: its parts in the order of the calls.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Selector(pub(super) Vec<SelectorPart>);

/// One call in a locator, together with an `.exact()` or `.include_hidden(…)` that modifies it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SelectorPart {
    /// The call as Rust code, such as `get_by_label("Email").exact()`.
    pub written: String,
    /// Where the user's code made the call, if known.
    #[serde(skip)]
    pub site: Option<&'static Location<'static>>,
    #[serde(flatten)]
    pub query: Query,
}

/// What one part of a locator does. Most queries search from the elements that were found so far,
/// filter those, or combine them with another locator's elements.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "camelCase")]
pub(crate) enum Query {
    Css(Css),
    Xpath(String),
    Role(String),
    RoleEvenIfHidden(String),
    /// A description in plain words, as `page.find("the Save button")` takes.
    Described(String),
    /// One specific DOM element, which the page scripts have stored ("pinned") under this number.
    Pinned(u64),
    Text(Matcher),
    Label(Matcher),
    /// The name of an attribute, and a matcher for its value.
    Attribute(&'static str, Matcher),
    /// Filters by the accessible name.
    Name(Matcher),
    /// Filters by the accessible description.
    Description(Matcher),
    HasText(Matcher),
    HasNotText(Matcher),
    Has(Selector),
    HasNot(Selector),
    /// Runs another locator, starting from each element that was found so far.
    Within(Selector),
    /// The pieces of a selector string such as `a >> b`. They run as if each were a separate call.
    Chain(Selector),
    And(Selector),
    Or(Selector),
    /// Filters by an ARIA state such as `checked`, and the value that the state must have.
    State(&'static str, String),
    Visible(bool),
    Nth(usize),
    /// Like `Nth`, counting back from the last match.
    NthFromEnd(usize),
    /// The element that was found so far is a frame, and later parts search in its document.
    EnterFrame,
    /// The call was invalid for this reason. Building a locator cannot fail, so the action or
    /// assertion that uses the locator reports the error.
    Invalid(String),
}

/// A replacement for a piece of a locator that matches nothing. An earlier step (action or
/// assertion) of the test found the replacement while healing its locator, and later locators with
/// the same piece can use it too.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ClauseReplacement {
    /// The piece that matches nothing, as written: a simple CSS selector, or a whole part.
    pub clause: String,
    /// The locator that finds what the piece was meant to find.
    pub meaning: Selector,
    /// The number under which the page scripts have stored the element that the earlier step healed
    /// to. `None` if the piece described an ancestor of that element, and not the element itself.
    pub pin: Option<u64>,
}

impl Query {
    /// Returns the locator that is nested in this query, if there is one.
    pub fn inner(&self) -> Option<&Selector> {
        match self {
            Self::Has(inner)
            | Self::HasNot(inner)
            | Self::Within(inner)
            | Self::Chain(inner)
            | Self::And(inner)
            | Self::Or(inner) => Some(inner),
            Self::Css(_)
            | Self::Xpath(_)
            | Self::Role(_)
            | Self::RoleEvenIfHidden(_)
            | Self::Described(_)
            | Self::Pinned(_)
            | Self::Text(_)
            | Self::Label(_)
            | Self::Attribute(..)
            | Self::Name(_)
            | Self::Description(_)
            | Self::HasText(_)
            | Self::HasNotText(_)
            | Self::State(..)
            | Self::Visible(_)
            | Self::Nth(_)
            | Self::NthFromEnd(_)
            | Self::EnterFrame
            | Self::Invalid(_) => None,
        }
    }

    /// Returns whether the query searches for other elements, starting from the elements that were
    /// found so far. Returns false for a query that only filters or combines them, and for
    /// `Pinned`, `EnterFrame` and `Invalid`.
    pub fn starts_search(&self) -> bool {
        match self {
            Self::Chain(pieces) => pieces.parts().iter().any(|piece| piece.query.starts_search()),
            Self::Css(_)
            | Self::Xpath(_)
            | Self::Role(_)
            | Self::RoleEvenIfHidden(_)
            | Self::Described(_)
            | Self::Text(_)
            | Self::Label(_)
            | Self::Attribute(..)
            | Self::Within(_) => true,
            Self::Pinned(_)
            | Self::Name(_)
            | Self::Description(_)
            | Self::HasText(_)
            | Self::HasNotText(_)
            | Self::Has(_)
            | Self::HasNot(_)
            | Self::And(_)
            | Self::Or(_)
            | Self::State(..)
            | Self::Visible(_)
            | Self::Nth(_)
            | Self::NthFromEnd(_)
            | Self::EnterFrame
            | Self::Invalid(_) => false,
        }
    }
}

impl SelectorPart {
    /// Returns a part that is printed as `method(argument)`.
    pub fn new(method: &str, argument: impl fmt::Display, query: Query) -> Self {
        Self { written: format!("{method}({argument})"), site: None, query }
    }

    /// Returns the part for `get_by_role`. `role` is the ARIA name, such as `menuitemcheckbox`.
    /// With a capital first letter, it is also the name of the `Role` variant that is printed.
    pub fn role(role: &str) -> Self {
        let (first, rest) = role.split_at(role.len().min(1));
        let variant = format!("Role::{}{rest}", first.to_uppercase());
        Self::new("get_by_role", variant, Query::Role(role.to_owned()))
    }

    pub fn described(words: &str) -> Self {
        let query = match words.contains(char::is_alphanumeric) {
            true => Query::Described(words.to_owned()),
            false => Query::Invalid("the description has no words".to_owned()),
        };
        Self::new("find", rust_literal(words), query)
    }

    pub fn pinned(pin: u64) -> Self {
        Self::new("pinned", pin, Query::Pinned(pin))
    }

    pub fn text(matcher: Matcher) -> Self {
        Self::with_matcher("get_by_text", matcher, Query::Text)
    }

    pub fn label(matcher: Matcher) -> Self {
        Self::with_matcher("get_by_label", matcher, Query::Label)
    }

    pub fn placeholder(matcher: Matcher) -> Self {
        Self::with_matcher("get_by_placeholder", matcher, |m| Query::Attribute("placeholder", m))
    }

    pub fn alt_text(matcher: Matcher) -> Self {
        Self::with_matcher("get_by_alt_text", matcher, |m| Query::Attribute("alt", m))
    }

    pub fn title(matcher: Matcher) -> Self {
        Self::with_matcher("get_by_title", matcher, |m| Query::Attribute("title", m))
    }

    pub fn test_id(matcher: Matcher) -> Self {
        let whole = matcher.text().map(Matcher::exact).unwrap_or(matcher);
        Self::new("get_by_test_id", whole.to_string(), Query::Attribute(TEST_ID, whole))
    }

    pub fn name(matcher: Matcher) -> Self {
        Self::with_matcher("name", matcher, Query::Name)
    }

    pub fn description(matcher: Matcher) -> Self {
        Self::with_matcher("description", matcher, Query::Description)
    }

    pub fn has_text(matcher: Matcher) -> Self {
        Self::with_matcher("filter", matcher, Query::HasText)
    }

    pub fn has(inner: Selector) -> Self {
        Self::new("filter", format_args!("page.{inner}"), Query::Has(inner.clone()))
    }

    /// Returns this part, or a [`Query::Invalid`] part if the locator that is nested in it is too
    /// deep, too long or invalid itself. The limits keep recursion over a locator from overflowing
    /// the stack.
    #[must_use]
    pub fn within_limits(self) -> Self {
        let Some(inner) = self.query.inner() else { return self };
        let reason = if inner.depth() >= DEEPEST_NESTING {
            format!("locators are nested deeper than the limit of {DEEPEST_NESTING} levels")
        } else if self.written.len() > LONGEST_NESTED_LOCATOR {
            format!("a nested locator is over the limit of {LONGEST_NESTED_LOCATOR} bytes")
        } else if let Some(mistake) = inner.mistake() {
            mistake.to_owned()
        } else {
            return self;
        };
        let start: String = self.written.chars().take(100).collect();
        let written = if start == self.written { start } else { start + "…" };
        Self { written, site: self.site, query: Query::Invalid(reason) }
    }

    /// Returns the part for a method that takes a text or a pattern, such as `get_by_text`.
    fn with_matcher(method: &str, matcher: Matcher, query: fn(Matcher) -> Query) -> Self {
        let is_exact = matches!(matcher, Matcher::Text { exact: true, .. });
        let mut part = Self::new(method, matcher.to_string(), query(matcher));
        if is_exact {
            part.written.push_str(".exact()");
        }
        part
    }
}

impl Selector {
    pub fn parts(&self) -> &[SelectorPart] {
        &self.0
    }

    /// Appends a part.
    #[must_use]
    pub fn then(mut self, part: SelectorPart) -> Self {
        self.0.push(part);
        self
    }

    /// Makes the last part's text matcher exact, unless the matcher is a regular expression.
    /// Appends an invalid part instead if the last part does not match text.
    #[must_use]
    pub fn exact(mut self) -> Self {
        use Query::{Attribute, Description, HasNotText, HasText, Label, Name, Text};
        if let Some(SelectorPart { written, query, .. }) = self.0.last_mut()
            && let Text(matcher)
            | Label(matcher)
            | Attribute(_, matcher)
            | Name(matcher)
            | Description(matcher)
            | HasText(matcher)
            | HasNotText(matcher) = query
        {
            if let Matcher::Text { exact, .. } = matcher {
                *exact = true;
            }
            written.push_str(".exact()");
            return self;
        }
        let reason = ".exact() must directly follow a call that matches text, \
                      such as get_by_text(…) or .name(…)";
        self.then(SelectorPart::new("exact", "", Query::Invalid(reason.to_owned())))
    }

    /// Sets whether the last part, a `get_by_role`, also finds hidden elements. Appends an invalid
    /// part instead if the last part is anything else.
    #[must_use]
    pub fn include_hidden(mut self, include: bool) -> Self {
        if let Some(SelectorPart { written, query, .. }) = self.0.last_mut()
            && let Query::Role(role) = query
        {
            if include {
                *query = Query::RoleEvenIfHidden(std::mem::take(role));
            }
            written.push_str(&format!(".include_hidden({include})"));
            return self;
        }
        let reason = ".include_hidden(…) must directly follow get_by_role(…)";
        self.then(SelectorPart::new("include_hidden", include, Query::Invalid(reason.to_owned())))
    }

    /// Splits the locator wherever it enters a frame. Returns one segment for each document on the
    /// way to the element, so a locator without frames has one segment.
    pub fn segments(&self) -> Vec<&[SelectorPart]> {
        self.0.split(|part| matches!(part.query, Query::EnterFrame)).collect()
    }

    /// Returns how many levels of other locators are nested in this locator.
    fn depth(&self) -> usize {
        let inner = self.0.iter().filter_map(|part| part.query.inner());
        inner.map(|inner| inner.depth() + 1).max().unwrap_or(0)
    }

    /// Returns the reason why the locator is invalid, or `None` if it is valid.
    pub fn mistake(&self) -> Option<&str> {
        self.0.iter().find_map(|part| match &part.query {
            Query::Invalid(reason) => Some(reason.as_str()),
            other => other.inner().and_then(|inner| match inner.segments().len() {
                1 => inner.mistake(),
                _ => Some("a locator that is given to another must be in the same frame"),
            }),
        })
    }
}

impl FromIterator<SelectorPart> for Selector {
    fn from_iter<T: IntoIterator<Item = SelectorPart>>(parts: T) -> Self {
        parts.into_iter().fold(Self::default(), Self::then)
    }
}

impl From<SelectorPart> for Selector {
    fn from(part: SelectorPart) -> Self {
        Self(vec![part])
    }
}

/// Prints the locator as the Rust code that would follow `page.`.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = self.0.iter().map(|part| part.written.as_str()).filter(|call| !call.is_empty());
        f.write_str(&calls.collect::<Vec<_>>().join("."))
    }
}
