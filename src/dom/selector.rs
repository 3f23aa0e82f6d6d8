//! A locator as data: the calls that built it, in order.

use std::fmt;
use std::panic::Location;

use serde::Serialize;

use super::selector_syntax::parse;
use super::{Css, Matcher, rust_literal};

/// Stands in a locator for the attribute that `get_by_test_id` reads, and is its default.
pub(crate) const TEST_ID: &str = "data-testid";

#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Selector(Vec<Part>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Part {
    /// The call in Rust, such as `get_by_label("Email").exact()`.
    pub written: String,
    /// Where the user made that call.
    #[serde(skip)]
    pub site: Option<&'static Location<'static>>,
    #[serde(flatten)]
    pub query: Query,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "camelCase")]
pub(crate) enum Query {
    Css(Css),
    Xpath(String),
    Role(String),
    RoleEvenIfHidden(String),
    /// Plain words, as `find` takes.
    Described(String),
    /// The one element that the page has been given this number for.
    Pinned(u64),
    Text(Matcher),
    Label(Matcher),
    Attribute(&'static str, Matcher),
    Name(Matcher),
    /// The accessible description.
    Description(Matcher),
    HasText(Matcher),
    HasNotText(Matcher),
    Has(Selector),
    HasNot(Selector),
    /// Another locator, followed from each element found so far.
    Within(Selector),
    /// The pieces of one selector, such as `a >> b`, followed as if each were a call of its own.
    Chain(Selector),
    And(Selector),
    Or(Selector),
    /// An ARIA state, and its value.
    State(&'static str, String),
    Visible(bool),
    Nth(usize),
    Last,
    /// What follows is looked for in the document of the frame found so far.
    EnterFrame,
    /// A mistake in building the locator, reported by the step that uses it.
    Invalid(String),
}

/// What a clause that no longer matches was found to mean, by a heal earlier in the test.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Alias {
    /// A simple CSS selector, or a whole part, as written.
    pub clause: String,
    pub meaning: Selector,
    /// The page's number for the very element that was healed to.
    pub pin: Option<u64>,
}

impl Query {
    /// The locator that it was given, if any.
    pub fn inner(&self) -> Option<&Selector> {
        match self {
            Self::Has(inner)
            | Self::HasNot(inner)
            | Self::Within(inner)
            | Self::Chain(inner)
            | Self::And(inner)
            | Self::Or(inner) => Some(inner),
            _ => None,
        }
    }

    /// Whether it goes on to other elements, rather than narrowing those found so far.
    pub fn starts_link(&self) -> bool {
        match self {
            Self::Chain(pieces) => pieces.parts().iter().any(|piece| piece.query.starts_link()),
            other => matches!(
                other,
                Self::Css(_)
                    | Self::Xpath(_)
                    | Self::Role(_)
                    | Self::RoleEvenIfHidden(_)
                    | Self::Described(_)
                    | Self::Text(_)
                    | Self::Label(_)
                    | Self::Attribute(..)
                    | Self::Within(_)
            ),
        }
    }
}

impl Part {
    pub fn new(method: &str, argument: impl fmt::Display, query: Query) -> Self {
        Self { written: format!("{method}({argument})"), site: None, query }
    }

    pub fn locator(selector: &str) -> Self {
        Self::new("locator", rust_literal(selector), parse(selector))
    }

    /// `role` is the ARIA name, such as `menuitemcheckbox`, which is also the variant's.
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
        Self::matching("get_by_text", matcher, Query::Text)
    }

    pub fn label(matcher: Matcher) -> Self {
        Self::matching("get_by_label", matcher, Query::Label)
    }

    pub fn placeholder(matcher: Matcher) -> Self {
        Self::matching("get_by_placeholder", matcher, |m| Query::Attribute("placeholder", m))
    }

    pub fn alt_text(matcher: Matcher) -> Self {
        Self::matching("get_by_alt_text", matcher, |m| Query::Attribute("alt", m))
    }

    pub fn title(matcher: Matcher) -> Self {
        Self::matching("get_by_title", matcher, |m| Query::Attribute("title", m))
    }

    pub fn test_id(matcher: Matcher) -> Self {
        let whole = matcher.text().map(Matcher::exact).unwrap_or(matcher);
        Self::new("get_by_test_id", whole.to_string(), Query::Attribute(TEST_ID, whole))
    }

    pub fn name(matcher: Matcher) -> Self {
        Self::matching("name", matcher, Query::Name)
    }

    pub fn description(matcher: Matcher) -> Self {
        Self::matching("description", matcher, Query::Description)
    }

    pub fn has_text(matcher: Matcher) -> Self {
        Self::matching("filter", matcher, Query::HasText)
    }

    pub fn has(inner: Selector) -> Self {
        Self::new("filter", format_args!("page.{inner}"), Query::Has(inner.clone()))
    }

    /// This part, or a mistake in its place if the locator within it is past the limits. That keeps
    /// every recursion over a locator shallow.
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

    fn matching(method: &str, matcher: Matcher, query: fn(Matcher) -> Query) -> Self {
        let is_exact = matches!(matcher, Matcher::Text { exact: true, .. });
        let mut part = Self::new(method, matcher.to_string(), query(matcher));
        if is_exact {
            part.written.push_str(".exact()");
        }
        part
    }
}

impl Selector {
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    #[must_use]
    pub fn then(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }

    /// Goes on within the frame that `selector` names.
    #[must_use]
    pub fn then_frame(self, selector: &str, site: Option<&'static Location<'static>>) -> Self {
        self.then(Part {
            site,
            ..Part::new("frame_locator", rust_literal(selector), parse(selector))
        })
        .then(Part { written: String::new(), site: None, query: Query::EnterFrame })
    }

    /// The locator as far as the end of one segment.
    #[must_use]
    pub fn up_to_segment(&self, index: usize) -> Self {
        let length: usize =
            self.segments().iter().take(index + 1).map(|parts| parts.len() + 1).sum();
        Self(self.0[..length - 1].to_vec())
    }

    /// Makes the last part's text matcher exact.
    #[must_use]
    pub fn exact(mut self) -> Self {
        use Query::{Attribute, Description, HasNotText, HasText, Label, Name, Text};
        if let Some(Part { written, query, .. }) = self.0.last_mut()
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
        self.then(Part::new("exact", "", Query::Invalid(reason.to_owned())))
    }

    /// Makes the last part, which must be a role, find hidden elements too or not.
    #[must_use]
    pub fn include_hidden(mut self, include: bool) -> Self {
        if let Some(Part { written, query, .. }) = self.0.last_mut()
            && let Query::Role(role) = query
        {
            if include {
                *query = Query::RoleEvenIfHidden(std::mem::take(role));
            }
            written.push_str(&format!(".include_hidden({include})"));
            return self;
        }
        let reason = ".include_hidden(…) must directly follow get_by_role(…)";
        self.then(Part::new("include_hidden", include, Query::Invalid(reason.to_owned())))
    }

    /// The stretches between frames: one for each document on the way to the element.
    pub fn segments(&self) -> Vec<&[Part]> {
        self.0.split(|part| matches!(part.query, Query::EnterFrame)).collect()
    }

    /// The same locator with another stretch in one document.
    #[must_use]
    pub fn with_segment(&self, index: usize, replacement: &Self) -> Self {
        let mut result = Self::default();
        let mut entries = self.0.iter().filter(|part| matches!(part.query, Query::EnterFrame));
        for (at, segment) in self.segments().into_iter().enumerate() {
            match (at == index, entries.next(), replacement.parts()) {
                (false, entry, _) => result.0.extend(segment.iter().chain(entry).cloned()),
                (true, None, parts) => result.0.extend_from_slice(parts),
                (true, Some(entry), parts) if !entry.written.is_empty() => {
                    result.0.extend(parts.iter().chain([entry]).cloned());
                }
                (true, Some(_), [Part { query: Query::Css(css), .. }]) => {
                    result = result.then_frame(&css.source, None);
                }
                (true, Some(_), parts) => {
                    result.0.extend_from_slice(parts);
                    result = result.then_frame(":scope", None);
                }
            }
        }
        result
    }

    /// This locator as seen from the document of `outer`, if both lead through the same frames.
    #[must_use]
    pub fn within_frames_of(&self, outer: &Self) -> Self {
        let frames = outer.0.iter().rposition(|part| matches!(part.query, Query::EnterFrame));
        let path = &outer.0[..frames.map_or(0, |at| at + 1)];
        let is_shared = path.len() < self.0.len()
            && path.iter().zip(&self.0).all(|(a, b)| a.written == b.written);
        Self(self.0[if is_shared { path.len() } else { 0 }..].to_vec())
    }

    /// How many levels of other locators it holds.
    fn depth(&self) -> usize {
        let inner = self.0.iter().filter_map(|part| part.query.inner());
        inner.map(|inner| inner.depth() + 1).max().unwrap_or(0)
    }

    /// What is wrong with the locator, if anything.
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

impl FromIterator<Part> for Selector {
    fn from_iter<T: IntoIterator<Item = Part>>(parts: T) -> Self {
        parts.into_iter().fold(Self::default(), Self::then)
    }
}

impl From<Part> for Selector {
    fn from(part: Part) -> Self {
        Self(vec![part])
    }
}

/// As it would be written in Rust, after `page.`.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = self.0.iter().map(|part| part.written.as_str()).filter(|call| !call.is_empty());
        f.write_str(&calls.collect::<Vec<_>>().join("."))
    }
}

const LONGEST_NESTED_LOCATOR: usize = 100_000;
const DEEPEST_NESTING: usize = 50;
