//! Assertions, which look again until they hold or their time is up.

use std::sync::Arc;

use super::aria::Template;
use super::claim::Claim;
use super::step::Draft;
use super::text::Comparison;
use super::{Locator, Page, Pattern, Role, Step, UrlPattern};
use crate::dom::Matcher;
use crate::driver::{Attempt, Obstacle};
use crate::error::{ErrorKind, Result};
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::record::Record;
use crate::session::{StepScope, TestState};
use crate::step::AppearanceCheck;
use futures_util::future::BoxFuture;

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
    Expect { subject: subject.into_subject(), is_negated: false, is_soft: false }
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
    pub(super) subject: S,
    pub(super) is_negated: bool,
    pub(super) is_soft: bool,
}

impl<S> Expect<S> {
    /// Asserts the opposite. A negated check of text or state still needs the element.
    #[allow(clippy::should_implement_trait, reason = "it must work without importing a trait")]
    pub fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// Lets the test go on if the assertion fails. The test then fails at its end, with every such
    /// failure. Outside a test, it changes nothing.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("#total")).soft().to_have_text("$12").await?;
    /// expect(page.locator("#tax")).soft().to_have_text("$2").await?;
    /// # Ok(()) }
    /// ```
    pub fn soft(self) -> Self {
        Self { is_soft: true, ..self }
    }

    fn match_outline(self, mut draft: Draft, template: &str) -> Step {
        let template = Template::parse(template).and_then(|template| {
            template.unreadable_regex().filter(|_| self.is_negated).map_or(Ok(template), Err)
        });
        match template.map(Claim::Aria) {
            Ok(claim) => {
                draft.plan.kind = claim.kind(self.is_negated);
                self.step(draft, claim)
            }
            Err(mistake) => self.finish(draft.refuse(mistake)),
        }
    }

    fn step(self, mut draft: Draft, claim: Claim) -> Step {
        let not = if self.is_negated { "not " } else { "" };
        draft.plan.expected = Some(format!("{not}{}", claim.describe()));
        draft.plan.read_attribute = claim.attribute();
        draft.plan.mistake = claim.mistake().map(str::to_owned);
        let is_positive = match draft.plan.kind {
            StepKind::Assert(_) => true,
            kind => kind != StepKind::Absence && !self.is_negated,
        };
        // An error page has the URL that was asked for, too.
        draft.plan.asserts_content =
            is_positive && !matches!(claim, Claim::Url(..) | Claim::UrlMatching(..));
        draft.plan.can_check_again = !draft.scope.test.info.is_standalone;
        if matches!(claim, Claim::Text(..) | Claim::Texts(..)) {
            draft.takes = &["use_inner_text"];
        }
        let assertion = Assertion {
            claim: Arc::new(claim),
            is_negated: self.is_negated,
            has_element: draft.plan.locator.is_some(),
            record: Arc::clone(&draft.scope.record()),
        };
        self.finish(Step::new(draft, |draft| {
            Box::pin(async move {
                let (scope, plan) = (Arc::clone(&draft.scope), draft.plan.clone());
                draft.climb(assertion.clone()).await?;
                if !plan.is_question {
                    scope.state.store_passed_assertion(crate::session::PassedAssertion {
                        plan,
                        operation: Box::new(assertion),
                    });
                }
                Ok(())
            })
        }))
    }

    fn finish(&self, mut step: Step) -> Step {
        step.draft.can_be_question = !self.is_soft;
        let (test_state, is_soft) = (Arc::clone(&step.draft.scope.test), self.is_soft);
        step.map(move |outcome| soften(&test_state, is_soft, outcome))
    }

    pub(super) fn name(&self, method: &str) -> String {
        format!("{}{method}", if self.is_negated { "not()." } else { "" })
    }
}

/// Puts the failure of a soft assertion off until the end of the test.
pub(super) fn soften(test_state: &TestState, is_soft: bool, outcome: Result) -> Result {
    match outcome {
        Err(error)
            if is_soft
                && !test_state.info.is_standalone
                && !matches!(
                    error.kind_without_reading(),
                    ErrorKind::Usage | ErrorKind::Browser
                ) =>
        {
            test_state.add_fault(format!("soft: {error}"));
            Ok(())
        }
        other => other,
    }
}

fn reveal_all(texts: impl IntoIterator<Item: Into<Pattern>>, scope: &StepScope) -> Vec<Matcher> {
    texts.into_iter().map(|text| text.into().reveal(&scope.record())).collect()
}

const ENABLED: [&str; 2] = ["enabled", "disabled"];

impl Expect<Locator> {
    /// The element's whole text is `text`, with white space normalised, or matches a regex, which
    /// sees the text as it is written. See also [`use_inner_text`](Step::use_inner_text).
    #[track_caller]
    pub fn to_have_text(self, text: impl Into<Pattern>) -> Step {
        let text = text.into().reveal(&self.subject.scope.record());
        self.assert("to_have_text", Claim::Text(Comparison::WholeText, text))
    }

    /// The element's text contains `text`, with its case, or matches a regex.
    #[track_caller]
    pub fn to_contain_text(self, text: impl Into<Pattern>) -> Step {
        let text = text.into().reveal(&self.subject.scope.record());
        self.assert("to_contain_text", Claim::Text(Comparison::PartOfText, text))
    }

    /// The field's value is exactly `value`, or matches a regex.
    #[track_caller]
    pub fn to_have_value(self, value: impl Into<Pattern>) -> Step {
        let value = value.into().reveal(&self.subject.scope.record());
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

    /// The element is hidden or not there at all, once the page has settled. One that has no area
    /// is not hidden while a person sees content that spills out of it.
    #[track_caller]
    pub fn to_be_hidden(self) -> Step {
        self.assert("to_be_hidden", Claim::Visible(false))
    }

    /// The checkbox, radio button or switch is checked.
    #[track_caller]
    pub fn to_be_checked(self) -> Step {
        self.assert("to_be_checked", Claim::Checked)
    }

    /// The checkbox is indeterminate, or has `aria-checked="mixed"`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Select all")).to_be_indeterminate().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_indeterminate(self) -> Step {
        let words = ["indeterminate", "not indeterminate"];
        self.assert("to_be_indeterminate", Claim::Is("indeterminate", true, words))
    }

    /// The matches have these whole texts, in this order, and there are no others.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Listitem)).to_have_texts(["Tea", "Milk"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_texts(self, texts: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let texts = reveal_all(texts, &self.subject.scope);
        self.assert("to_have_texts", Claim::Texts(Comparison::WholeText, texts))
    }

    /// Some of the matches contain these texts, one each, in this order.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Row)).to_contain_texts(["Ada", "Grace"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_texts(self, texts: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let texts = reveal_all(texts, &self.subject.scope);
        self.assert("to_contain_texts", Claim::Texts(Comparison::PartOfText, texts))
    }

    /// The chosen options of a `<select>` have just these values, in the order of the list.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Toppings")).to_have_values(["olives", "basil"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_values(self, values: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let values = reveal_all(values, &self.subject.scope);
        self.assert("to_have_values", Claim::Values(values))
    }

    /// The attribute is exactly `value`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_text("Help")).to_have_attribute("href", "/help").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_attribute(self, name: impl AsRef<str>, value: impl Into<Pattern>) -> Step {
        self.attribute("to_have_attribute", name.as_ref(), value.into())
    }

    /// The element has the attribute, with any value.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("details")).not().to_have_attribute_named("open").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_attribute_named(self, name: impl AsRef<str>) -> Step {
        self.assert("to_have_attribute_named", Claim::Attribute(name.as_ref().to_owned(), None))
    }

    /// The `id` is exactly `id`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Main)).to_have_id("content").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_id(self, id: impl Into<Pattern>) -> Step {
        self.attribute("to_have_id", "id", id.into())
    }

    /// The whole `class` attribute is `classes`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_have_class("toast error").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_class(self, classes: impl Into<Pattern>) -> Step {
        self.attribute("to_have_class", "class", classes.into())
    }

    /// The element has each of these classes, among others and in any order.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tab).first()).to_contain_class("active").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_class(self, classes: impl AsRef<str>) -> Step {
        self.assert("to_contain_class", Claim::Classes(classes.as_ref().to_owned()))
    }

    /// The matches have these whole `class` attributes, in this order, and there are no others.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Tab)).to_have_classes(["tab active", "tab"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_classes(self, lists: impl IntoIterator<Item: Into<Pattern>>) -> Step {
        let lists = reveal_all(lists, &self.subject.scope);
        self.assert("to_have_classes", Claim::ClassLists(Comparison::WholeText, lists))
    }

    /// Each match has the classes of one entry, among others. There is one entry for each match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Row)).to_contain_classes(["paid", "late unpaid"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_contain_classes(self, lists: impl IntoIterator<Item: AsRef<str>>) -> Step {
        let lists = lists.into_iter().map(|list| Matcher::exact(list.as_ref())).collect();
        self.assert("to_contain_classes", Claim::ClassLists(Comparison::PartOfText, lists))
    }

    /// The computed value of a CSS property is exactly `value`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_have_css("color", "rgb(255, 0, 0)").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_css(self, property: impl AsRef<str>, value: impl Into<Pattern>) -> Step {
        let value = value.into().reveal(&self.subject.scope.record());
        self.assert("to_have_css", Claim::Css(property.as_ref().to_owned(), value))
    }

    /// The element has this ARIA role.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_test_id("save")).to_have_role(Role::Button).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_role(self, role: Role) -> Step {
        self.assert("to_have_role", Claim::Role(role.name()))
    }

    /// The element's whole accessible name is `name`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_test_id("save")).to_have_accessible_name("Save the note").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_name(self, name: impl Into<Pattern>) -> Step {
        let name = name.into().reveal(&self.subject.scope.record());
        self.assert("to_have_accessible_name", Claim::Name(name))
    }

    /// The element's whole accessible description is `description`, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("PIN")).to_have_accessible_description("Four digits").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_description(self, description: impl Into<Pattern>) -> Step {
        let text = description.into().reveal(&self.subject.scope.record());
        self.assert("to_have_accessible_description", Claim::AccessibleText("description", text))
    }

    /// The field is invalid, and its `aria-errormessage` points at this whole text or a match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("PIN")).to_have_accessible_error_message("Too short").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_accessible_error_message(self, message: impl Into<Pattern>) -> Step {
        let text = message.into().reveal(&self.subject.scope.record());
        self.assert("to_have_accessible_error_message", Claim::AccessibleText("errorMessage", text))
    }

    /// The element is not disabled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Button).name("Pay")).to_be_enabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_enabled(self) -> Step {
        self.assert("to_be_enabled", Claim::Is("enabled", true, ENABLED))
    }

    /// The element is disabled: by its own attribute, by a `<fieldset>` or by `aria-disabled`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Button).name("Pay")).to_be_disabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_disabled(self) -> Step {
        self.assert("to_be_disabled", Claim::Is("enabled", false, ENABLED))
    }

    /// The field is neither disabled nor read-only.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Name")).to_be_editable().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_editable(self) -> Step {
        self.assert("to_be_editable", Claim::Is("editable", true, ["editable", "not editable"]))
    }

    /// The element has the focus.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("Search")).to_be_focused().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_focused(self) -> Step {
        self.assert("to_be_focused", Claim::Is("focused", true, ["focused", "not focused"]))
    }

    /// The field has no value, or the element no text, once the page has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_label("New note")).to_be_empty().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_empty(self) -> Step {
        self.assert("to_be_empty", Claim::Is("empty", true, ["empty", "not empty"]))
    }

    /// The element is in the document, visible or not.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("#spinner")).not().to_be_attached().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_attached(self) -> Step {
        self.assert("to_be_attached", Claim::Attached)
    }

    /// Some of the element is in the viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Alert)).to_be_in_viewport().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_in_viewport(self) -> Step {
        self.assert("to_be_in_viewport", Claim::InViewport(0.0))
    }

    /// At least this share of the element, from 0 to 1, is in the viewport.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Dialog)).to_be_in_viewport_by(1.0).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_in_viewport_by(self, ratio: f64) -> Step {
        self.assert("to_be_in_viewport_by", Claim::InViewport(ratio))
    }

    /// The element's accessibility outline holds what `template` lists, in that order, and perhaps
    /// more. A name or a text between slashes is a regex; `- /children: equal` allows no more.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.get_by_role(Role::Main))
    ///     .to_match_aria_snapshot(
    ///         r#"
    ///         - heading "Orders" [level=1]
    ///         - list:
    ///           - listitem: /Order \d+/
    ///         "#,
    ///     )
    ///     .await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_match_aria_snapshot(self, template: impl AsRef<str>) -> Step {
        let draft = self.subject.draft(&self.name("to_match_aria_snapshot"), StepKind::Snapshot);
        self.match_outline(draft, template.as_ref())
    }

    #[track_caller]
    fn attribute(self, method: &str, name: &str, value: Pattern) -> Step {
        let value = value.reveal(&self.subject.scope.record());
        self.assert(method, Claim::Attribute(name.to_owned(), Some(value)))
    }

    #[track_caller]
    fn assert(self, method: &str, claim: Claim) -> Step {
        let draft = self.subject.draft(&self.name(method), claim.kind(self.is_negated));
        self.step(draft, claim)
    }
}

impl Locator {
    /// Waits until the element is visible. It is [`to_be_visible`](Expect::to_be_visible) by
    /// another name, as the three below are of other assertions.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_text("Imported 40 rows").wait_for().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for(&self) -> Step {
        expect(self).assert("wait_for", Claim::Visible(true))
    }

    /// Waits until the element is hidden or gone.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Progressbar).wait_for_hidden().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_hidden(&self) -> Step {
        expect(self).assert("wait_for_hidden", Claim::Visible(false))
    }

    /// Waits until the element is in the document.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.locator("body[data-hydrated]").wait_for_attached().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_attached(&self) -> Step {
        expect(self).assert("wait_for_attached", Claim::Attached)
    }

    /// Waits until the element is not in the document.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_test_id("skeleton").wait_for_detached().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for_detached(&self) -> Step {
        expect(self).not().step(self.draft("wait_for_detached", StepKind::Absence), Claim::Attached)
    }
}

impl Expect<Page> {
    /// The page's URL is `url`, or matches a regex. A relative `url` is resolved against
    /// `base_url` or, if none is set, against the root of the page's own site.
    #[track_caller]
    pub fn to_have_url(self, url: impl Into<Pattern>) -> Step {
        let scope = &self.subject.scope;
        let claim = Claim::Url(url.into().reveal(&scope.record()), scope.base_url());
        self.assert("to_have_url", claim)
    }

    /// The page's URL matches a glob, a regex or a predicate.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, UrlPattern};
    /// # async fn example(page: Page) -> Result {
    /// let has_query = UrlPattern::predicate(|url| url.query_pairs().any(|(key, _)| key == "q"));
    /// expect(&page).to_have_url_matching(has_query).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_url_matching(self, url: impl Into<UrlPattern>) -> Step {
        let (method, pattern) = ("to_have_url_matching", url.into());
        match pattern.compile(&self.subject.scope) {
            Ok(matcher) => self.assert(method, Claim::UrlMatching(pattern, matcher)),
            Err(mistake) => self
                .finish(self.subject.draft(&self.name(method), StepKind::Absence).refuse(mistake)),
        }
    }

    /// The page's whole title is `title`, with white space normalised, or matches a regex.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_have_title("Orders").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_title(self, title: impl Into<Pattern>) -> Step {
        let title = title.into().reveal(&self.subject.scope.record());
        self.assert("to_have_title", Claim::Title(title))
    }

    /// The settled page has had no error since the tab was opened: no `console.error`, no uncaught
    /// exception, and none that the browser logs itself, such as a request that failed.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_have_no_console_errors().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_no_console_errors(self) -> Step {
        self.assert("to_have_no_console_errors", Claim::NoErrors(Vec::new()))
    }

    /// The same, but for errors that contain one of these texts or match one of these regexes.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_have_no_console_errors_except(["/api/me", "ResizeObserver"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_no_console_errors_except(
        self,
        allowed: impl IntoIterator<Item: Into<Pattern>>,
    ) -> Step {
        let allowed = reveal_all(allowed, &self.subject.scope);
        self.assert("to_have_no_console_errors_except", Claim::NoErrors(allowed))
    }

    /// Like that of a locator, for the whole page.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_match_aria_snapshot("- banner\n- main\n- contentinfo").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_match_aria_snapshot(self, template: impl AsRef<str>) -> Step {
        let draft = self.subject.draft(&self.name("to_match_aria_snapshot"), StepKind::Snapshot);
        self.match_outline(draft, template.as_ref())
    }

    #[track_caller]
    fn assert(self, method: &str, claim: Claim) -> Step {
        let draft = self.subject.draft(&self.name(method), claim.kind(self.is_negated));
        self.step(draft, claim)
    }

    /// The settled screen fits `description`, such as "an empty cart", in the judgement of the
    /// vision model. Without one it fails, unless memory has the answer for this very screenshot.
    #[track_caller]
    pub fn to_look_like(self, description: impl AsRef<str>) -> Step {
        let (description, scope) =
            (description.as_ref().to_owned(), Arc::clone(&self.subject.scope));
        let mut draft = self.subject.draft(&self.name("to_look_like"), StepKind::Absence);
        draft.plan.expected =
            Some(format!("{}{description:?}", if self.is_negated { "not " } else { "" }));
        let looks = AppearanceCheck::new(scope, description, self.is_negated);
        self.finish(Step::new(draft, |mut draft| {
            // The model judges this step, and is not also asked why it failed.
            if draft.plan.options.ai.replace(false) == Some(false) {
                draft.plan.mistake =
                    Some("it needs a vision model, and the step has `.ai(false)`".to_owned());
            }
            Box::pin(draft.climb(looks))
        }))
    }
}

#[derive(Clone)]
struct Assertion {
    claim: Arc<Claim>,
    is_negated: bool,
    has_element: bool,
    record: Arc<Record>,
}

impl Operation for Assertion {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let element = self.has_element.then_some(target);
            let (holds, actual) =
                self.claim.look(scope.page()?, element, self.is_negated, &self.record).await?;
            if holds == self.is_negated { Err(Obstacle::Mismatch(actual)) } else { Ok(()) }
        })
    }
}
