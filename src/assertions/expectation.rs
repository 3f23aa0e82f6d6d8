//! [`Expectation`], what an assertion says about the page. From an expectation, this file derives
//! how the step waits, and the `expected` line of the step's failure message. `check.rs` compares
//! the expectation with the page.
//!
//! A step is one awaited call of a test, such as a click or an assertion. The step loop, in
//! `crate::step`, attempts a step again and again until it works or time is up. To heal is to find
//! the element in another way when its locator matches nothing.

use super::aria::template::Template;
use super::text_comparison::TextComparison;
use super::wording::{
    self, describe_attached, describe_checked, describe_count, describe_matcher,
    describe_visibility,
};
use crate::dom::Matcher;
use crate::driver::UrlMatcher;
use crate::heal::{Property, Purpose};
use crate::operation::{StepKind, StepPlan};

/// What an assertion expects. Whether it is negated is kept separately.
pub(crate) enum Expectation {
    Text(TextComparison, Matcher),
    /// The texts of all matches, in order.
    Texts(TextComparison, Vec<Matcher>),
    Value(Matcher),
    /// The values of the chosen options of a `<select>`.
    Values(Vec<Matcher>),
    Count(usize),
    /// The element is visible, or with `false` hidden or absent.
    Visible(bool),
    Attached,
    Checked,
    /// The element is in this state, or with `false` is not.
    State(BooleanState, bool),
    /// At least this share of the element, from 0 to 1, is in the viewport.
    InViewport(f64),
    /// An attribute's name and value. With no matcher, any value will do.
    Attribute(String, Option<Matcher>),
    /// The element has each of these space-separated classes.
    Classes(String),
    /// The `class` attributes of all matches, with one matcher for each. Depending on the
    /// comparison, a matcher gives either the whole attribute or some classes that the attribute
    /// must include.
    ClassLists(TextComparison, Vec<Matcher>),
    /// A CSS property's name and computed value.
    Css(String, Matcher),
    /// The name of a JavaScript property, in which dots lead to nested ones, and its value.
    JsProperty(String, serde_json::Value),
    Role(&'static str),
    /// The accessible name.
    Name(Matcher),
    AccessibleText(AccessibleText, Matcher),
    Aria(Template),
    /// The page's URL, and the base against which a relative one is resolved.
    Url(Matcher, Option<url::Url>),
    /// The page's URL fits `matcher`. `pattern` is how the test has written it, for the message.
    UrlMatching {
        pattern: String,
        matcher: UrlMatcher,
    },
    Title(Matcher),
    /// The page has logged no errors, except those that one of the matchers allows.
    NoErrors(Vec<Matcher>),
}

/// A state that an element either has or lacks.
#[derive(Clone, Copy)]
pub(crate) enum BooleanState {
    Editable,
    Empty,
    Enabled,
    Focused,
    Indeterminate,
}

impl BooleanState {
    /// The name under which the page script `readProperty` reads the state.
    pub(super) fn property_name(self) -> &'static str {
        match self {
            Self::Editable => "editable",
            Self::Empty => "empty",
            Self::Enabled => "enabled",
            Self::Focused => "focused",
            Self::Indeterminate => "indeterminate",
        }
    }

    /// Returns the words for an element that has the state, or that lacks it.
    pub(super) fn describe(self, has_state: bool) -> String {
        match (self, has_state) {
            (_, true) => self.property_name().to_owned(),
            (Self::Enabled, false) => "disabled".to_owned(),
            (_, false) => format!("not {}", self.property_name()),
        }
    }
}

/// A text that assistive technology reads for an element, other than its name.
#[derive(Clone, Copy)]
pub(crate) enum AccessibleText {
    Description,
    ErrorMessage,
}

impl AccessibleText {
    /// The name under which the page script `readProperty` reads the text.
    pub(super) fn property_name(self) -> &'static str {
        match self {
            Self::Description => "description",
            Self::ErrorMessage => "errorMessage",
        }
    }
}

impl Expectation {
    /// Parses the template of `to_match_aria_snapshot`. The error is a message for the user.
    pub fn from_aria_template(template: &str, is_negated: bool) -> Result<Self, String> {
        let template = Template::parse(template)?;
        // An invalid regex in a template is compared as plain text, which the page is unlikely to
        // have. A negated assertion would then wrongly pass, so it is refused.
        if is_negated && let Some(problem) = template.unreadable_regex() {
            return Err(problem);
        }
        Ok(Self::Aria(template))
    }

    /// Writes into `plan` all that the step loop needs to know about this assertion.
    pub fn fill_in_plan(&self, plan: &mut StepPlan, is_negated: bool) {
        plan.kind = self.step_kind(is_negated);
        let not = if is_negated { "not " } else { "" };
        plan.expected = Some(format!("{not}{}", self.describe()));
        plan.read_attribute = self.attribute();
        plan.mistake = self.mistake().map(str::to_owned);
        let is_positive = match plan.kind {
            StepKind::Assert(_) => true,
            kind => kind != StepKind::Absence && !is_negated,
        };
        // `asserts_content` marks an assertion that some content is present. If such an assertion
        // passes, the test evidently means to be on this document, even if the server sent the
        // document with an HTTP error status. An assertion about the URL is not marked, since an
        // error page has the requested URL too.
        plan.asserts_content =
            is_positive && !matches!(self, Self::Url(..) | Self::UrlMatching { .. });
    }

    /// Returns the kind of the assertion's step, which decides how long it waits and whether its
    /// locator may heal. An assertion that would also pass on a page which has not loaded its
    /// content yet is a check of absence: it waits the longest, and never heals. The exception is a
    /// negated count, which has the kind `Count`.
    pub fn step_kind(&self, is_negated: bool) -> StepKind {
        let is_blank = |text: &Matcher| TextComparison::WholeText.holds(text, "");
        let (property, is_absence) = match self {
            // Expecting no text is a check of absence, just as expecting no element is.
            Self::Text(_, text) | Self::Title(text) => {
                (Property::Text, is_blank(text) || is_negated)
            }
            Self::Value(value) => {
                (Property::Value, TextComparison::Verbatim.holds(value, "") || is_negated)
            }
            Self::Values(values) => (Property::Value, values.is_empty() || is_negated),
            Self::Count(count) if *count == 0 && !is_negated => return StepKind::Absence,
            Self::AccessibleText(_, text) => (Property::State, is_blank(text) || is_negated),
            Self::Texts(_, texts) | Self::ClassLists(_, texts)
                if texts.is_empty() || is_negated =>
            {
                return StepKind::Absence;
            }
            Self::NoErrors(_) => return StepKind::Absence,
            // Healing recognises an element by its role and name, so assertions about the role or
            // the name must never heal. They get the kind `Absence` here if they are negated, and
            // otherwise `Count` in the next arm. Neither kind heals.
            // The same goes for a JavaScript property, since healing may rely on that property too.
            Self::Role(_) | Self::Name(_) | Self::JsProperty(..) if is_negated => {
                return StepKind::Absence;
            }
            Self::Count(_)
            | Self::Texts(..)
            | Self::ClassLists(..)
            | Self::JsProperty(..)
            | Self::Role(_)
            | Self::Name(_) => {
                return StepKind::Count;
            }
            Self::Aria(_) if !is_negated => return StepKind::Snapshot,
            Self::Visible(visible) => (Property::Visibility, *visible == is_negated),
            Self::Attached | Self::InViewport(_) => (Property::Visibility, is_negated),
            Self::State(BooleanState::Empty, _) => (Property::Text, !is_negated),
            Self::Checked | Self::Url(..) | Self::UrlMatching { .. } => {
                (Property::Checked, is_negated)
            }
            Self::State(..)
            | Self::Attribute(..)
            | Self::Classes(_)
            | Self::Css(..)
            | Self::Aria(_) => (Property::State, is_negated),
        };
        if is_absence { StepKind::Absence } else { StepKind::Assert(Purpose::Read(property)) }
    }

    /// Returns the attribute of a single element that is asserted, if any. Healing must not choose
    /// an element by that attribute.
    fn attribute(&self) -> Option<String> {
        match self {
            Self::Attribute(name, _) => Some(name.clone()),
            Self::Classes(_) => Some("class".to_owned()),
            _ => None,
        }
    }

    /// Returns why the assertion could never fail, or never hold, if that is so.
    fn mistake(&self) -> Option<&'static str> {
        match self {
            Self::Texts(TextComparison::PartOfText, texts) if texts.is_empty() => {
                Some("the list of texts is empty")
            }
            Self::Classes(classes) if classes.trim().is_empty() => Some("no class is named"),
            Self::ClassLists(TextComparison::PartOfText, lists)
                if lists.iter().any(|list| list.matches("")) =>
            {
                Some("no class is named")
            }
            Self::Attribute(name, _) if name.trim().is_empty() => Some("no attribute is named"),
            Self::JsProperty(name, _) if name.trim().is_empty() => Some("no property is named"),
            Self::InViewport(ratio) if !(0.0..=1.0).contains(ratio) => {
                Some("a ratio is from 0 to 1")
            }
            Self::NoErrors(allowed) if allowed.iter().any(|allowed| allowed.matches("")) => {
                Some("an empty pattern would allow every error")
            }
            _ => None,
        }
    }

    /// Returns the `expected` line of the failure message, without the "not" of a negated
    /// assertion.
    fn describe(&self) -> String {
        let list = |matchers: &[Matcher]| {
            wording::bracketed_list(matchers.iter().map(describe_matcher).collect())
        };
        match self {
            Self::Text(TextComparison::PartOfText, text) => {
                format!("text with {}", describe_matcher(text))
            }
            Self::Texts(TextComparison::PartOfText, texts) => {
                format!("texts with {}, in this order", list(texts))
            }
            Self::ClassLists(TextComparison::PartOfText, lists) => {
                format!("classes with {}", list(lists))
            }
            Self::UrlMatching { pattern, .. } => format!("a match for {pattern}"),
            Self::Texts(_, texts) | Self::ClassLists(_, texts) | Self::Values(texts) => list(texts),
            Self::Text(_, text)
            | Self::Value(text)
            | Self::Url(text, _)
            | Self::Title(text)
            | Self::AccessibleText(_, text)
            | Self::Name(text) => describe_matcher(text),
            Self::Count(count) => describe_count(*count),
            Self::Visible(visible) => describe_visibility(*visible).to_owned(),
            Self::Attached => describe_attached(true).to_owned(),
            Self::Checked => describe_checked(true).to_owned(),
            Self::State(state, wanted) => state.describe(*wanted),
            Self::InViewport(ratio) if *ratio > 0.0 => {
                format!("{:.0}% in the viewport", ratio * 100.0)
            }
            Self::InViewport(_) => "in the viewport".to_owned(),
            Self::Attribute(name, None) => format!("an attribute {name}"),
            Self::Attribute(name, Some(value)) | Self::Css(name, value) => {
                format!("{name}: {}", describe_matcher(value))
            }
            Self::Classes(classes) => format!("classes with {classes:?}"),
            Self::JsProperty(name, value) => format!("{name}: {value}"),
            Self::Role(role) => format!("the role {role}"),
            Self::Aria(template) => template.to_string(),
            Self::NoErrors(_) => "no console errors".to_owned(),
        }
    }
}
