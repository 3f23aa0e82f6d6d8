//! Makes one attempt at an assertion: reads the page, and compares it with an [`Expectation`].
//!
//! An assertion holds if the page fits the expectation or, with `.not()`, if it does not. A check
//! of absence is an assertion that something is not on the page. An `Obstacle` says why an attempt
//! has not worked; all but `Fatal` ones allow another attempt.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::aria::template::Template;
use super::expectation::Expectation;
use super::text_comparison::TextComparison;
use super::wording::{
    bracketed_list, clip, describe_attached, describe_checked, describe_count, describe_visibility,
    quote, quote_as_compared,
};
use super::{aria, js_property};
use crate::dom::{Matcher, normalise};
use crate::driver::{self, Attempt, BrowserPage, Obstacle, Target, Visibility};
use crate::error::ErrorKind;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::record::Record;
use crate::redact::MASK;

/// How many console errors a failure message lists.
const ERRORS_SHOWN: usize = 5;

/// Checks one assertion. The step loop (`crate::step`) calls `attempt` until it passes or time is
/// up.
pub(crate) struct ExpectationCheck {
    pub expectation: Arc<Expectation>,
    pub is_negated: bool,
    /// False for an assertion about the whole page.
    pub has_element: bool,
    pub record: Arc<Record>,
}

/// The result of one look at the page.
struct Observation {
    /// Whether the expectation holds, before any negation.
    holds: bool,
    /// What the page shows, in the words of the failure message.
    actual: String,
}

impl Observation {
    fn new(holds: bool, actual: String) -> Self {
        Self { holds, actual }
    }
}

impl Operation for ExpectationCheck {
    type Output = ();

    fn attempt<'a>(&'a mut self, attempt: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = attempt.scope.page()?;
            let Observation { holds, actual } = match self.has_element {
                true => self.observe_element(page, &attempt).await?,
                false => self.observe_page(page).await?,
            };
            if holds == self.is_negated { Err(Obstacle::Mismatch(actual)) } else { Ok(()) }
        })
    }
}

impl ExpectationCheck {
    fn is_absence_check(&self) -> bool {
        self.expectation.step_kind(self.is_negated) == StepKind::Absence
    }

    async fn observe_element(
        &self,
        page: &BrowserPage,
        attempt: &AttemptContext<'_>,
    ) -> Attempt<Observation> {
        let target = attempt.target;
        let is_negated = self.is_negated;
        let is_about_presence = matches!(
            *self.expectation,
            Expectation::Count(_)
                | Expectation::Texts(..)
                | Expectation::ClassLists(..)
                | Expectation::Visible(_)
                | Expectation::Attached
        );
        // A check of absence must not pass on a blank page or an error page, where everything is
        // absent. For the expectations in `is_about_presence`, the `driver::element` functions that
        // are called below make sure of that themselves.
        if self.is_absence_check() && !is_about_presence {
            driver::page::require_loaded_document_of(page, target).await?;
        }
        let exactly =
            |expected: &Matcher, actual: &str| TextComparison::Verbatim.holds(expected, actual);
        // A negated assertion about a list must not pass merely because the locator matches
        // nothing.
        let require_match_if_negated = |found: &[String]| match found.is_empty() && is_negated {
            true => Err(Obstacle::Missing { segment: target.selector.segments().len() - 1 }),
            false => Ok(()),
        };
        Ok(match &*self.expectation {
            Expectation::Text(comparison, expected) => {
                let text = match target.options.uses_inner_text {
                    true => driver::element::property(page, target, "innerText", "").await?,
                    false => driver::element::text(page, target).await?,
                };
                Observation::new(
                    comparison.holds(expected, &text),
                    quote_as_compared(&text, expected),
                )
            }
            Expectation::Texts(comparison, expected) => {
                let texts =
                    driver::element::texts(page, target, target.options.uses_inner_text).await?;
                require_match_if_negated(&texts)?;
                compare_texts(*comparison, expected, &texts)
            }
            Expectation::ClassLists(comparison, expected) => {
                let lists = driver::element::class_lists(page, target).await?;
                require_match_if_negated(&lists)?;
                compare_class_lists(*comparison, expected, &lists)
            }
            Expectation::Value(expected) => {
                let value = driver::element::value(page, target).await?;
                let is_masked = value.is_password && !value.text.is_empty();
                let shown = if is_masked { MASK.to_owned() } else { quote(&value.text) };
                Observation::new(exactly(expected, &value.text), shown)
            }
            Expectation::Values(expected) => {
                let values: Vec<String> =
                    driver::element::property(page, target, "values", "").await?;
                let holds = values.len() == expected.len()
                    && expected
                        .iter()
                        .zip(&values)
                        .all(|(expected, value)| exactly(expected, value));
                Observation::new(holds, clip(&Value::from(values).to_string()))
            }
            Expectation::Count(expected) => {
                let count = driver::element::count(page, target).await?;
                // `.not().to_have_count(2)` holds if there are no elements, but the page may be
                // about to add two. So `confirm_absence` holds the assertion back while the page
                // has unfinished work.
                if count == 0 && is_negated && *expected > 0 {
                    attempt.confirm_absence()?;
                }
                Observation::new(count == *expected, describe_count(count))
            }
            Expectation::Visible(expected) => {
                observe_visibility(page, target, *expected, is_negated).await?
            }
            Expectation::Attached => {
                let is_attached = match is_negated {
                    true => driver::element::is_attached(page, target).await?,
                    false => driver::element::is_visible(page, target, Visibility::OwnBox)
                        .await
                        .map(|_| true)?,
                };
                Observation::new(is_attached, describe_attached(is_attached).to_owned())
            }
            Expectation::Checked => {
                let is_checked = driver::element::is_checked(page, target).await?;
                Observation::new(is_checked, describe_checked(is_checked).to_owned())
            }
            Expectation::State(state, wanted) => {
                let has_state: bool =
                    driver::element::property(page, target, state.property_name(), "").await?;
                Observation::new(has_state == *wanted, state.describe(has_state))
            }
            Expectation::InViewport(ratio) => {
                let share: f64 =
                    driver::element::property(page, target, "shareInViewport", "").await?;
                Observation::new(
                    share > 0.0 && share >= ratio - 1e-6,
                    format!("{:.0}% in the viewport", share * 100.0),
                )
            }
            Expectation::Attribute(name, expected) => {
                let value: Option<String> =
                    driver::element::property(page, target, "attribute", name).await?;
                compare_attribute(name, expected.as_ref(), value.as_deref())
            }
            Expectation::Classes(expected) => {
                let value: Option<String> =
                    driver::element::property(page, target, "attribute", "class").await?;
                let holds = has_classes(value.as_deref().unwrap_or_default(), expected);
                Observation::new(holds, describe_attribute("class", value.as_deref()))
            }
            Expectation::Css(name, expected) => {
                let pseudo_element = target.options.pseudo_element.as_ref();
                let name = pseudo_element.map_or(name.clone(), |pseudo| format!("{pseudo} {name}"));
                let value: String = driver::element::property(page, target, "css", &name).await?;
                Observation::new(exactly(expected, &value), format!("{name}: {}", quote(&value)))
            }
            Expectation::JsProperty(name, expected) => {
                let (holds, actual) = js_property::compare(page, target, name, expected).await?;
                Observation::new(holds, actual)
            }
            Expectation::Role(expected) => {
                let roles: Vec<String> =
                    driver::element::property(page, target, "roles", "").await?;
                let role = roles.iter().find(|role| !role.is_empty());
                Observation::new(
                    roles.iter().any(|role| role == expected),
                    role.map_or("no role".to_owned(), |role| format!("the role {role}")),
                )
            }
            Expectation::Name(expected) => {
                let names: Vec<String> =
                    driver::element::property(page, target, "names", "").await?;
                let fitting =
                    names.iter().find(|name| TextComparison::WholeText.holds(expected, name));
                Observation::new(
                    fitting.is_some(),
                    quote(fitting.or(names.first()).map_or("", String::as_str)),
                )
            }
            Expectation::AccessibleText(kind, expected) => {
                let text: String =
                    driver::element::property(page, target, kind.property_name(), "").await?;
                Observation::new(TextComparison::WholeText.holds(expected, &text), quote(&text))
            }
            Expectation::Aria(template) => self.observe_aria(template, page, Some(target)).await?,
            Expectation::Url(..)
            | Expectation::UrlMatching { .. }
            | Expectation::Title(_)
            | Expectation::NoErrors(_) => self.observe_page(page).await?,
        })
    }

    async fn observe_page(&self, page: &BrowserPage) -> Attempt<Observation> {
        if self.is_absence_check() {
            driver::page::require_loaded_document(page).await?;
        }
        Ok(match &*self.expectation {
            Expectation::Url(expected, base) => {
                let url = driver::page::url(page).await?;
                Observation::new(is_same_url(expected, base.as_ref(), &url), quote(&url))
            }
            Expectation::UrlMatching { matcher, .. } => {
                let url = driver::page::url(page).await?;
                Observation::new(matcher.is_match(&url), quote(&url))
            }
            Expectation::Title(expected) => {
                let title = driver::page::title(page).await?;
                Observation::new(TextComparison::WholeText.holds(expected, &title), quote(&title))
            }
            Expectation::Aria(template) => self.observe_aria(template, page, None).await?,
            Expectation::NoErrors(allowed) => observe_errors(page, allowed, self.is_negated)?,
            _ => return Err(Obstacle::mistake("the assertion needs an element")),
        })
    }

    async fn observe_aria(
        &self,
        template: &Template,
        page: &BrowserPage,
        element: Option<&Target>,
    ) -> Attempt<Observation> {
        let aria::TemplateMatch { fits, tree } =
            aria::match_template(template, page, element, &self.record).await?;
        Ok(Observation::new(fits, tree))
    }
}

/// Finds the expected texts among `texts`, in order. With `PartOfText`, `texts` may have further
/// entries; with any other comparison, the two lists must be equally long.
fn compare_texts(
    comparison: TextComparison,
    expected: &[Matcher],
    texts: &[String],
) -> Observation {
    let mut rest = texts.iter();
    let holds = expected.iter().all(|expected| rest.any(|text| comparison.holds(expected, text)))
        && (matches!(comparison, TextComparison::PartOfText) || texts.len() == expected.len());
    let regex = expected.iter().find(|matcher| matcher.text().is_none());
    let show = |text: &String| match regex {
        Some(regex) => quote_as_compared(text, regex),
        None => quote(&normalise(text)),
    };
    Observation::new(holds, clip(&bracketed_list(texts.iter().map(show).collect())))
}

fn compare_class_lists(
    comparison: TextComparison,
    expected: &[Matcher],
    lists: &[String],
) -> Observation {
    let fits = |(expected, list): (&Matcher, &String)| match comparison {
        TextComparison::PartOfText => {
            expected.text().is_some_and(|classes| has_classes(list, classes))
        }
        _ => comparison.holds(expected, list),
    };
    let holds = lists.len() == expected.len() && expected.iter().zip(lists).all(fits);
    Observation::new(holds, clip(&bracketed_list(lists.iter().map(|list| quote(list)).collect())))
}

fn compare_attribute(name: &str, expected: Option<&Matcher>, value: Option<&str>) -> Observation {
    let holds = match expected {
        None => value.is_some(),
        // White space between classes means nothing, and a missing `class` is like an empty one.
        Some(expected) if name == "class" => {
            TextComparison::WholeText.holds(expected, value.unwrap_or_default())
        }
        Some(expected) => {
            value.is_some_and(|value| TextComparison::Verbatim.holds(expected, value))
        }
    };
    Observation::new(holds, describe_attribute(name, value))
}

fn describe_attribute(name: &str, value: Option<&str>) -> String {
    match value {
        Some(value) => format!("{name}: {}", quote(value)),
        None => format!("no attribute {name}"),
    }
}

/// To pass as visible, an element needs an area of its own. To pass as hidden, it must show no
/// content at all. So an element with no area but with overflowing content passes as neither.
async fn observe_visibility(
    page: &BrowserPage,
    target: &Target,
    expects_visible: bool,
    is_negated: bool,
) -> Attempt<Observation> {
    let must_be_hidden = expects_visible == is_negated;
    let is_visible = match must_be_hidden {
        true => !driver::element::is_hidden_or_absent(page, target, Visibility::AnyContent).await?,
        false => driver::element::is_visible(page, target, Visibility::OwnBox).await?,
    };
    let holds = is_visible == expects_visible;
    let has_failed = holds == is_negated;
    let actual = if has_failed && driver::element::has_only_overflowing_content(page, target).await
    {
        "an element with no area of its own, but with visible content"
    } else {
        describe_visibility(is_visible)
    };
    Ok(Observation::new(holds, actual.to_owned()))
}

/// Checks that the page has logged no errors but the `allowed` ones. Unless the assertion is
/// negated, any other error is a `Fatal` obstacle.
fn observe_errors(
    page: &BrowserPage,
    allowed: &[Matcher],
    is_negated: bool,
) -> Attempt<Observation> {
    let is_allowed = |error: &str| {
        allowed.iter().any(|allowed| TextComparison::PartOfText.holds(allowed, error))
    };
    page.context().page_errors().mark_expected(page.id(), &is_allowed);
    let mut errors = driver::page::distinct_errors(page)?;
    errors.retain(|error| !is_allowed(error));
    // An uncaught error fails the test at its end, unless it is marked as read. A failure of this
    // assertion lists the errors, so they count as read. The negated assertion only says that there
    // is some error, and not which. So it marks an error only if there is exactly one, which must
    // be the one that the test expects.
    if !is_negated || errors.len() == 1 {
        page.context().page_errors().mark_read(page.id(), &errors);
    }
    let shown =
        bracketed_list(errors.iter().take(ERRORS_SHOWN).map(|error| quote(error)).collect());
    if !errors.is_empty() && !is_negated {
        // An error that has been logged stays logged, so waiting cannot help.
        let reason = format!("the page has logged {} of them: {shown}", errors.len());
        return Err(Obstacle::Fatal(ErrorKind::Assertion, reason));
    }
    Ok(Observation::new(errors.is_empty(), shown))
}

/// Whether the `class` attribute has each of the classes that `expected` lists.
fn has_classes(attribute: &str, expected: &str) -> bool {
    expected
        .split_whitespace()
        .all(|class| attribute.split_whitespace().any(|actual| actual == class))
}

/// Whether `actual` is the expected URL. Expected text may be relative to `base`.
fn is_same_url(expected: &Matcher, base: Option<&url::Url>, actual: &str) -> bool {
    let (Some(text), Ok(actual)) = (expected.text(), url::Url::parse(actual)) else {
        return TextComparison::Verbatim.holds(expected, actual);
    };
    // Without a base URL, the expected text is resolved against the root of the page's site. If it
    // were resolved against the page's own URL, "" would match any page, and "#top" any page that
    // has that fragment.
    let base = base.cloned().or_else(|| actual.join("/").ok());
    url::Url::options().base_url(base.as_ref()).parse(text).is_ok_and(|expected| expected == actual)
}
