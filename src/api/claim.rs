//! What an assertion says of the page, and one look at whether that is so.

use serde_json::Value;

use super::UrlPattern;
use super::aria::Template;
use super::text::Comparison;
use crate::dom::{Matcher, normalise};
use crate::driver::{self, Attempt, BrowserPage, Obstacle, Target, UrlMatcher, Visibility};
use crate::heal::{Property, Purpose};
use crate::operation::StepKind;
use crate::record::Record;
use crate::redact::MASK;

const LONGEST_SHOWN: usize = 400;
const ERRORS_SHOWN: usize = 5;

pub(super) enum Claim {
    Text(Comparison, Matcher),
    Texts(Comparison, Vec<Matcher>),
    Value(Matcher),
    Values(Vec<Matcher>),
    Count(usize),
    Visible(bool),
    Attached,
    Checked,
    /// A property of the page's scripts that is true or false, and the words for each.
    Is(&'static str, bool, [&'static str; 2]),
    InViewport(f64),
    /// With no matcher, that it is there.
    Attribute(String, Option<Matcher>),
    Classes(String),
    /// The `class` attributes of all matches: each whole, or with these classes among others.
    ClassLists(Comparison, Vec<Matcher>),
    Css(String, Matcher),
    Role(&'static str),
    Name(Matcher),
    /// Another accessible text than the name, by the name of its property in the page's scripts.
    AccessibleText(&'static str, Matcher),
    Aria(Template),
    Url(Matcher, Option<url::Url>),
    UrlMatching(UrlPattern, UrlMatcher),
    Title(Matcher),
    /// But for those that match.
    NoErrors(Vec<Matcher>),
}

fn shown(matcher: &Matcher) -> String {
    match matcher {
        Matcher::Regex(regex) => format!("a match for /{regex}/"),
        other => format!("{:?}", other.text().unwrap_or_default()),
    }
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

fn describe_count(count: usize) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

fn either(holds: bool, [yes, no]: [&str; 2]) -> String {
    if holds { yes } else { no }.to_owned()
}

pub(super) fn clip(text: &str) -> String {
    let shown: String = text.chars().take(LONGEST_SHOWN).collect();
    if shown.len() < text.len() { shown + "…" } else { shown }
}

/// A regex sees the white space that a comparison with plain text folds.
fn quote_as_compared(text: &str, expected: &Matcher) -> String {
    if expected.text().is_some() { quote(&normalise(text)) } else { quote(text) }
}

fn quote(text: &str) -> String {
    format!("{:?}", clip(text))
}

const VISIBLE: [&str; 2] = ["visible", "hidden"];
const ATTACHED: [&str; 2] = ["attached", "not attached"];
const CHECKED: [&str; 2] = ["checked", "not checked"];

impl Claim {
    pub fn kind(&self, is_negated: bool) -> StepKind {
        let is_blank = |text: &Matcher| Comparison::WholeText.holds(text, "");
        let (property, is_absence) = match self {
            // That there is no text yet proves as little as that there is no element yet.
            Self::Text(_, text) | Self::Title(text) => {
                (Property::Text, is_blank(text) || is_negated)
            }
            Self::Value(value) => {
                (Property::Value, Comparison::Verbatim.holds(value, "") || is_negated)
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
            // A role and a name are how healing knows an element, so these take no substitute.
            Self::Role(_) | Self::Name(_) if is_negated => return StepKind::Absence,
            Self::Count(_)
            | Self::Texts(..)
            | Self::ClassLists(..)
            | Self::Role(_)
            | Self::Name(_) => {
                return StepKind::Count;
            }
            Self::Aria(_) if !is_negated => return StepKind::Snapshot,
            Self::Visible(visible) => (Property::Visibility, *visible == is_negated),
            Self::Attached | Self::InViewport(_) => (Property::Visibility, is_negated),
            Self::Is("empty", ..) => (Property::Text, !is_negated),
            Self::Checked | Self::Url(..) | Self::UrlMatching(..) => {
                (Property::Checked, is_negated)
            }
            Self::Is(..)
            | Self::Attribute(..)
            | Self::Classes(_)
            | Self::Css(..)
            | Self::Aria(_) => (Property::State, is_negated),
        };
        if is_absence { StepKind::Absence } else { StepKind::Assert(Purpose::Read(property)) }
    }

    pub fn attribute(&self) -> Option<String> {
        match self {
            Self::Attribute(name, _) => Some(name.clone()),
            Self::Classes(_) => Some("class".to_owned()),
            _ => None,
        }
    }

    /// Why it could never fail, or never hold.
    pub fn mistake(&self) -> Option<&'static str> {
        match self {
            Self::Texts(Comparison::PartOfText, texts) if texts.is_empty() => {
                Some("the list of texts is empty")
            }
            Self::Classes(classes) if classes.trim().is_empty() => Some("no class is named"),
            Self::ClassLists(Comparison::PartOfText, lists)
                if lists.iter().any(|list| list.matches("")) =>
            {
                Some("no class is named")
            }
            Self::Attribute(name, _) if name.trim().is_empty() => Some("no attribute is named"),
            Self::InViewport(ratio) if !(0.0..=1.0).contains(ratio) => {
                Some("a ratio is from 0 to 1")
            }
            Self::NoErrors(allowed) if allowed.iter().any(|allowed| allowed.matches("")) => {
                Some("an empty pattern would allow every error")
            }
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Text(Comparison::PartOfText, text) => format!("text with {}", shown(text)),
            Self::Texts(Comparison::PartOfText, texts) => {
                format!("texts with {}, in this order", listed(texts.iter().map(shown)))
            }
            Self::ClassLists(Comparison::PartOfText, lists) => {
                format!("classes with {}", listed(lists.iter().map(shown)))
            }
            Self::UrlMatching(pattern, _) => format!("a match for {pattern:?}"),
            Self::Texts(_, texts) | Self::ClassLists(_, texts) | Self::Values(texts) => {
                listed(texts.iter().map(shown))
            }
            Self::Text(_, text)
            | Self::Value(text)
            | Self::Url(text, _)
            | Self::Title(text)
            | Self::AccessibleText(_, text)
            | Self::Name(text) => shown(text),
            Self::Count(count) => describe_count(*count),
            Self::Visible(visible) => either(*visible, VISIBLE),
            Self::Attached => either(true, ATTACHED),
            Self::Checked => either(true, CHECKED),
            Self::Is(_, wanted, words) => either(*wanted, *words),
            Self::InViewport(ratio) if *ratio > 0.0 => {
                format!("{:.0}% in the viewport", ratio * 100.0)
            }
            Self::InViewport(_) => "in the viewport".to_owned(),
            Self::Attribute(name, None) => format!("an attribute {name}"),
            Self::Attribute(name, Some(value)) | Self::Css(name, value) => {
                format!("{name}: {}", shown(value))
            }
            Self::Classes(classes) => format!("classes with {classes:?}"),
            Self::Role(role) => format!("the role {role}"),
            Self::Aria(template) => template.to_string(),
            Self::NoErrors(_) => "no console errors".to_owned(),
        }
    }

    /// Whether it holds, and what the page shows. `target` is `None` for a claim about the page.
    pub async fn look(
        &self,
        page: &BrowserPage,
        element: Option<&Target>,
        is_negated: bool,
        record: &Record,
    ) -> Attempt<(bool, String)> {
        let Some(target) = element else {
            return self.look_at_page(page, is_negated, record).await;
        };
        let is_about_presence = matches!(
            self,
            Self::Count(_)
                | Self::Texts(..)
                | Self::ClassLists(..)
                | Self::Visible(_)
                | Self::Attached
        );
        // Those look for themselves, once they know what they have found.
        if self.kind(is_negated) == StepKind::Absence && !is_about_presence {
            driver::page::require_loaded_document_of(page, target).await?;
        }
        let exactly =
            |expected: &Matcher, actual: &str| Comparison::Verbatim.holds(expected, actual);
        let require_match_if_negated = |found: &[String]| match found.is_empty() && is_negated {
            true => Err(Obstacle::Missing { segment: target.selector.segments().len() - 1 }),
            false => Ok(()),
        };
        let attribute = async |name: &str| {
            let value: Option<String> =
                driver::element::property(page, target, "attribute", name).await?;
            let shown = value
                .as_deref()
                .map_or(format!("no attribute {name}"), |it| format!("{name}: {}", quote(it)));
            Ok::<_, Obstacle>((value, shown))
        };
        Ok(match self {
            Self::Text(comparison, expected) => {
                let text = match target.options.uses_inner_text {
                    true => driver::element::property(page, target, "innerText", "").await?,
                    false => driver::element::text(page, target).await?,
                };
                (comparison.holds(expected, &text), quote_as_compared(&text, expected))
            }
            Self::Texts(comparison, expected) => {
                let texts =
                    driver::element::texts(page, target, target.options.uses_inner_text).await?;
                require_match_if_negated(&texts)?;
                let mut rest = texts.iter();
                let holds = expected
                    .iter()
                    .all(|expected| rest.any(|text| comparison.holds(expected, text)))
                    && (matches!(comparison, Comparison::PartOfText)
                        || texts.len() == expected.len());
                let regex = expected.iter().find(|it| it.text().is_none());
                let show = |text: &String| match regex {
                    Some(regex) => quote_as_compared(text, regex),
                    None => quote(&normalise(text)),
                };
                (holds, clip(&listed(texts.iter().map(show))))
            }
            Self::ClassLists(comparison, expected) => {
                let lists = driver::element::class_lists(page, target).await?;
                require_match_if_negated(&lists)?;
                let fits = |(expected, list): (&Matcher, &String)| match comparison {
                    Comparison::PartOfText => {
                        expected.text().is_some_and(|it| has_classes(list, it))
                    }
                    _ => comparison.holds(expected, list),
                };
                let holds = lists.len() == expected.len() && expected.iter().zip(&lists).all(fits);
                (holds, clip(&listed(lists.iter().map(|list| quote(list)))))
            }
            Self::Value(expected) => {
                let value = driver::element::value(page, target).await?;
                let is_masked = value.is_password && !value.text.is_empty();
                let shown = if is_masked { MASK.to_owned() } else { quote(&value.text) };
                (exactly(expected, &value.text), shown)
            }
            Self::Values(expected) => {
                let values: Vec<String> =
                    driver::element::property(page, target, "values", "").await?;
                let holds = values.len() == expected.len()
                    && expected
                        .iter()
                        .zip(&values)
                        .all(|(expected, value)| exactly(expected, value));
                (holds, clip(&Value::from(values).to_string()))
            }
            Self::Count(expected) => {
                let count = driver::element::count(page, target).await?;
                (count == *expected, describe_count(count))
            }
            Self::Visible(expected) => {
                let is_visible = match *expected == is_negated {
                    true => {
                        !driver::element::is_hidden_or_absent(page, target, Visibility::AnyContent)
                            .await?
                    }
                    false => driver::element::is_visible(page, target, Visibility::OwnBox).await?,
                };
                let holds = is_visible == *expected;
                let shown = match holds == is_negated
                    && driver::element::has_only_overflowing_content(page, target).await
                {
                    true => {
                        "an element with no area of its own, but with visible content".to_owned()
                    }
                    false => either(is_visible, VISIBLE),
                };
                (holds, shown)
            }
            Self::Attached => {
                let is_attached = match is_negated {
                    true => driver::element::is_attached(page, target).await?,
                    false => driver::element::is_visible(page, target, Visibility::OwnBox)
                        .await
                        .map(|_| true)?,
                };
                (is_attached, either(is_attached, ATTACHED))
            }
            Self::Checked => {
                let is_checked = driver::element::is_checked(page, target).await?;
                (is_checked, either(is_checked, CHECKED))
            }
            Self::Is(property, wanted, words) => {
                let is_so: bool = driver::element::property(page, target, property, "").await?;
                (is_so == *wanted, either(is_so, *words))
            }
            Self::InViewport(ratio) => {
                let share: f64 =
                    driver::element::property(page, target, "shareInViewport", "").await?;
                (
                    share > 0.0 && share >= ratio - 1e-6,
                    format!("{:.0}% in the viewport", share * 100.0),
                )
            }
            Self::Attribute(name, expected) => {
                let (value, shown) = attribute(name).await?;
                // White space between classes means nothing.
                let comparison =
                    if name == "class" { Comparison::WholeText } else { Comparison::Verbatim };
                let value =
                    value.or_else(|| (name == "class" && expected.is_some()).then(String::new));
                (
                    value.is_some_and(|value| {
                        expected.iter().all(|it| comparison.holds(it, &value))
                    }),
                    shown,
                )
            }
            Self::Classes(expected) => {
                let (value, shown) = attribute("class").await?;
                (has_classes(&value.unwrap_or_default(), expected), shown)
            }
            Self::Css(name, expected) => {
                let value: String = driver::element::property(page, target, "css", name).await?;
                (exactly(expected, &value), format!("{name}: {}", quote(&value)))
            }
            Self::Role(expected) => {
                let roles: Vec<String> =
                    driver::element::property(page, target, "roles", "").await?;
                let role = roles.iter().find(|role| !role.is_empty());
                (
                    roles.iter().any(|role| role == expected),
                    role.map_or("no role".to_owned(), |role| format!("the role {role}")),
                )
            }
            Self::Name(expected) => {
                let names: Vec<String> =
                    driver::element::property(page, target, "names", "").await?;
                let fitting = names.iter().find(|name| Comparison::WholeText.holds(expected, name));
                (fitting.is_some(), quote(fitting.or(names.first()).map_or("", String::as_str)))
            }
            Self::AccessibleText(property, expected) => {
                let text: String = driver::element::property(page, target, property, "").await?;
                (Comparison::WholeText.holds(expected, &text), quote(&text))
            }
            Self::Aria(template) => template.look(page, element, record).await?,
            Self::Url(..) | Self::UrlMatching(..) | Self::Title(_) | Self::NoErrors(_) => {
                self.look_at_page(page, is_negated, record).await?
            }
        })
    }

    async fn look_at_page(
        &self,
        page: &BrowserPage,
        is_negated: bool,
        record: &Record,
    ) -> Attempt<(bool, String)> {
        if self.kind(is_negated) == StepKind::Absence {
            driver::page::require_loaded_document(page).await?;
        }
        Ok(match self {
            Self::Url(expected, base) => {
                let url = driver::page::url(page).await?;
                (is_same_url(expected, base.as_ref(), &url), quote(&url))
            }
            Self::UrlMatching(_, expected) => {
                let url = driver::page::url(page).await?;
                (expected.is_match(&url), quote(&url))
            }
            Self::Title(expected) => {
                let title = driver::page::title(page).await?;
                (Comparison::WholeText.holds(expected, &title), quote(&title))
            }
            Self::Aria(template) => template.look(page, None, record).await?,
            Self::NoErrors(allowed) => {
                let is_allowed = |error: &str| {
                    allowed.iter().any(|allowed| Comparison::PartOfText.holds(allowed, error))
                };
                page.context().page_errors().mark_expected(page.id(), &is_allowed);
                let mut errors = driver::page::distinct_errors(page);
                errors.retain(|error| !is_allowed(error));
                // A failure of this assertion lists the errors, so the test has read them. The
                // negated assertion only says that there is some error, so it excuses at most one.
                if !is_negated || errors.len() == 1 {
                    page.context().page_errors().mark_read(page.id(), &errors);
                }
                let shown = listed(errors.iter().take(ERRORS_SHOWN).map(|error| quote(error)));
                if !errors.is_empty() && !is_negated {
                    // An error that has been logged stays logged, so waiting cannot help.
                    let reason = format!("the page has logged {} of them: {shown}", errors.len());
                    return Err(Obstacle::Fatal(crate::ErrorKind::Assertion, reason));
                }
                (errors.is_empty(), shown)
            }
            _ => return Err(Obstacle::mistake("the assertion needs an element")),
        })
    }
}

/// Whether the `class` attribute has each of the classes that `expected` lists.
fn has_classes(attribute: &str, expected: &str) -> bool {
    expected.split_whitespace().all(|class| attribute.split_whitespace().any(|it| it == class))
}

fn is_same_url(expected: &Matcher, base: Option<&url::Url>, actual: &str) -> bool {
    let (Some(text), Ok(actual)) = (expected.text(), url::Url::parse(actual)) else {
        return Comparison::Verbatim.holds(expected, actual);
    };
    // Against the page's own root, so that "" or "#top" cannot match just any page.
    let base = base.cloned().or_else(|| actual.join("/").ok());
    url::Url::options().base_url(base.as_ref()).parse(text).is_ok_and(|expected| expected == actual)
}
