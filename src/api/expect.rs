//! Assertions, which look again until they hold or their time is up.

use std::sync::Arc;

use super::step::Draft;
use super::text::Comparison;
use super::{Locator, Page, Pattern, Step};
use crate::dom::{Matcher, normalise};
use crate::driver::{Attempt, Obstacle};
use crate::heal::{Property, Purpose};
use crate::ladder::{Intent, Looks, Operation, Turn};
use crate::secret::MASK;

const LONGEST_SHOWN: usize = 400;

/// Starts an assertion about a [`Locator`] or a [`Page`], or a reference to either.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// expect(page.get_by_role(Role::Status)).to_have_text("Saved").await?;
/// expect(page.get_by_label("Remember me")).not().to_be_checked().await?;
/// expect(&page).to_have_url("/settings").await?;
/// # Ok(()) }
/// ```
pub fn expect<S: Expectable>(subject: S) -> Expect<S::Subject> {
    Expect { subject: subject.into_subject(), is_negated: false }
}

/// What [`expect`] takes: a [`Locator`] or a [`Page`], or a reference to either.
pub trait Expectable: sealed::IntoSubject {}

mod sealed {
    pub trait IntoSubject {
        type Subject;
        fn into_subject(self) -> Self::Subject;
    }
}

macro_rules! expectable {
    ($($given:ty => $subject:ty),*) => {$(
        impl Expectable for $given {}

        impl sealed::IntoSubject for $given {
            type Subject = $subject;

            fn into_subject(self) -> $subject {
                <$subject>::clone(&self)
            }
        }
    )*};
}

expectable!(Locator => Locator, &Locator => Locator, Page => Page, &Page => Page);

/// An assertion that has its subject, and waits for a `to_…` method.
#[derive(Debug)]
#[must_use = "`expect(…)` checks nothing by itself: add a `to_…` method and `.await?`"]
pub struct Expect<S> {
    subject: S,
    is_negated: bool,
}

impl<S> Expect<S> {
    /// Asserts the opposite. A negated check of text or state still needs the element.
    #[allow(clippy::should_implement_trait, reason = "it must work without importing a trait")]
    pub fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    fn step(self, mut draft: Draft, claim: Claim) -> Step {
        let not = if self.is_negated { "not " } else { "" };
        draft.plan.expected = Some(format!("{not}{}", claim.describe()));
        draft.step(Assertion { claim, is_negated: self.is_negated })
    }

    fn name(&self, method: &str) -> String {
        format!("{}{method}", if self.is_negated { "not()." } else { "" })
    }
}

impl Expect<Locator> {
    /// The element's whole text is `text`, with white space normalised, or matches a regex.
    #[track_caller]
    pub fn to_have_text(self, text: impl Into<Pattern>) -> Step {
        let text = text.into().reveal(&self.subject.scene.record);
        self.assert("to_have_text", Claim::Text(Comparison::WholeText, text))
    }

    /// The element's text contains `text`, with its case, or matches a regex.
    #[track_caller]
    pub fn to_contain_text(self, text: impl Into<Pattern>) -> Step {
        let text = text.into().reveal(&self.subject.scene.record);
        self.assert("to_contain_text", Claim::Text(Comparison::PartOfText, text))
    }

    /// The field's value is exactly `value`, or matches a regex.
    #[track_caller]
    pub fn to_have_value(self, value: impl Into<Pattern>) -> Step {
        let value = value.into().reveal(&self.subject.scene.record);
        self.assert("to_have_value", Claim::Value(value))
    }

    /// Exactly `count` elements match, once the page has settled.
    #[track_caller]
    pub fn to_have_count(self, count: usize) -> Step {
        self.assert("to_have_count", Claim::Count(count))
    }

    /// The element has an area and is not hidden by style.
    #[track_caller]
    pub fn to_be_visible(self) -> Step {
        self.assert("to_be_visible", Claim::Visible(true))
    }

    /// The element is hidden or not there at all, once the page has settled.
    #[track_caller]
    pub fn to_be_hidden(self) -> Step {
        self.assert("to_be_hidden", Claim::Visible(false))
    }

    /// The checkbox, radio button or switch is checked.
    #[track_caller]
    pub fn to_be_checked(self) -> Step {
        self.assert("to_be_checked", Claim::Checked)
    }

    #[track_caller]
    fn assert(self, method: &str, claim: Claim) -> Step {
        let draft = self.subject.draft(&self.name(method), claim.intent(self.is_negated));
        self.step(draft, claim)
    }
}

impl Expect<Page> {
    /// The page's URL is `url`, or matches a regex. A relative `url` is resolved against
    /// `base_url` or, if none is set, against the root of the page's own site.
    #[track_caller]
    pub fn to_have_url(self, url: impl Into<Pattern>) -> Step {
        let scene = &self.subject.scene;
        let claim = Claim::Url(url.into().reveal(&scene.record), scene.settings.base_url.clone());
        let draft = self.subject.draft(&self.name("to_have_url"), claim.intent(self.is_negated));
        self.step(draft, claim)
    }

    /// The settled screen fits `description`, such as "an empty cart", in the judgement of the
    /// vision model. Without one it fails, unless memory has the answer for this very screenshot.
    #[track_caller]
    pub fn to_look_like(self, description: impl AsRef<str>) -> Step {
        let (description, scene) =
            (description.as_ref().to_owned(), Arc::clone(&self.subject.scene));
        let mut draft = self.subject.draft(&self.name("to_look_like"), Intent::Absence);
        draft.plan.expected =
            Some(format!("{}{description:?}", if self.is_negated { "not " } else { "" }));
        let looks = Looks::new(scene, description, self.is_negated);
        Step::new(draft, |mut draft| {
            // The model judges this step, and is not also asked why it failed.
            if draft.plan.options.ai.replace(false) == Some(false) {
                draft.plan.mistake =
                    Some("it needs a vision model, and the step has `.ai(false)`".to_owned());
            }
            Box::pin(draft.climb(looks))
        })
    }
}

enum Claim {
    Text(Comparison, Matcher),
    Value(Matcher),
    Count(usize),
    Visible(bool),
    Checked,
    Url(Matcher, Option<url::Url>),
}

impl Claim {
    fn intent(&self, is_negated: bool) -> Intent {
        let (property, is_absence) = match self {
            // That there is no text yet proves as little as that there is no element yet.
            Self::Text(_, text) => {
                (Property::Text, Comparison::WholeText.holds(text, "") || is_negated)
            }
            Self::Value(value) => {
                (Property::Value, Comparison::Verbatim.holds(value, "") || is_negated)
            }
            Self::Count(count) if *count == 0 && !is_negated => return Intent::Absence,
            Self::Count(_) => return Intent::Count,
            Self::Visible(visible) => (Property::Visibility, *visible == is_negated),
            Self::Checked | Self::Url(..) => (Property::Checked, is_negated),
        };
        if is_absence { Intent::Absence } else { Intent::Assert(Purpose::Read(property)) }
    }

    fn describe(&self) -> String {
        let shown = |matcher: &Matcher| match matcher {
            Matcher::Regex(regex) => format!("a match for /{regex}/"),
            other => format!("{:?}", other.text().unwrap_or_default()),
        };
        match self {
            Self::Text(Comparison::PartOfText, text) => format!("text with {}", shown(text)),
            Self::Text(_, text) | Self::Value(text) | Self::Url(text, _) => shown(text),
            Self::Count(count) => describe_count(*count),
            Self::Visible(visible) => describe_visible(*visible),
            Self::Checked => "checked".to_owned(),
        }
    }
}

fn describe_count(count: usize) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}

fn describe_visible(is_visible: bool) -> String {
    if is_visible { "visible" } else { "hidden" }.to_owned()
}

fn quote(text: &str) -> String {
    let shown: String = text.chars().take(LONGEST_SHOWN).collect();
    format!("{:?}", if shown.len() < text.len() { shown + "…" } else { shown })
}

struct Assertion {
    claim: Claim,
    is_negated: bool,
}

impl Operation for Assertion {
    type Output = ();

    async fn attempt(&mut self, Turn { tab, target, .. }: Turn<'_>) -> Attempt<()> {
        let (holds, actual) = match &self.claim {
            Claim::Text(comparison, expected) => {
                let text = tab.text(target).await?;
                (comparison.holds(expected, &text), quote(&normalise(&text)))
            }
            Claim::Value(expected) => {
                let value = tab.value(target).await?;
                let is_masked = value.is_password && !value.text.is_empty();
                let shown = if is_masked { MASK.to_owned() } else { quote(&value.text) };
                (Comparison::Verbatim.holds(expected, &value.text), shown)
            }
            Claim::Count(expected) => {
                let count = tab.count(target).await?;
                (count == *expected, describe_count(count))
            }
            Claim::Visible(expected) => {
                let is_visible = match *expected == self.is_negated {
                    true => !tab.is_hidden_or_absent(target).await?,
                    false => tab.is_visible(target).await?,
                };
                (is_visible == *expected, describe_visible(is_visible))
            }
            Claim::Checked => {
                let is_checked = tab.is_checked(target).await?;
                (is_checked, if is_checked { "checked" } else { "not checked" }.to_owned())
            }
            Claim::Url(expected, base) => {
                let url = if self.is_negated {
                    tab.url_of_loaded_document().await?
                } else {
                    tab.url().await?
                };
                (is_same_url(expected, base.as_ref(), &url), quote(&url))
            }
        };
        if holds == self.is_negated { Err(Obstacle::Mismatch(actual)) } else { Ok(()) }
    }
}

fn is_same_url(expected: &Matcher, base: Option<&url::Url>, actual: &str) -> bool {
    let (Some(text), Ok(actual)) = (expected.text(), url::Url::parse(actual)) else {
        return Comparison::Verbatim.holds(expected, actual);
    };
    // Against the page's own root, so that "" or "#top" cannot match just any page.
    let base = base.cloned().or_else(|| actual.join("/").ok());
    url::Url::options().base_url(base.as_ref()).parse(text).is_ok_and(|expected| expected == actual)
}
