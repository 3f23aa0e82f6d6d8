//! [`expect`], which starts an assertion. An assertion is checked again and again until it holds or
//! its time is up.
//!
//! The `to_…` methods are in `on_locator.rs` and `on_page.rs`.

pub(super) mod builder;
mod on_locator;
mod on_page;
pub(super) mod poll;
pub(super) mod requested;
mod response_status;

use self::builder::AssertionBuilder;
use super::{Context, Locator, Page, Pattern, Response, Step};
use crate::assertions::expectation::Expectation;
use crate::dom::Matcher;
use crate::operation::StepKind;

/// Starts an assertion about a [`Locator`], a [`Page`], a [`Context`] or a [`Response`], or a
/// reference to one.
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

/// The argument of [`expect`]: a [`Locator`], a [`Page`], a [`Context`] or a [`Response`], or a
/// reference to one.
#[diagnostic::on_unimplemented(
    message = "`expect` cannot check a `{Self}`",
    label = "compare a plain value with `assert_eq!(value, expected)`",
    note = "`expect` takes a `Locator`, a `Page`, a `Context` or a `Response`; to wait for a value, use `page.expect_poll(…)`"
)]
pub trait Expectable: sealed::IntoSubject {}

/// Private, so that no other crate can implement [`Expectable`].
mod sealed {
    #[diagnostic::on_unimplemented(
        message = "`expect` cannot check a `{Self}`",
        label = "compare a plain value with `assert_eq!(value, expected)`",
        note = "`expect` takes a `Locator`, a `Page`, a `Context` or a `Response`; to wait for a value, use `page.expect_poll(…)`"
    )]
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
expectable!(Context => Context, &Context => Context, Response => Response, &Response => Response);

/// An assertion that has its subject, and still needs a `to_…` method.
#[derive(Debug)]
#[must_use = "`expect(…)` checks nothing by itself: add a `to_…` method and `.await?`"]
pub struct Expect<S> {
    subject: S,
    is_negated: bool,
    is_soft: bool,
}

impl<S> Expect<S> {
    /// Asserts the opposite. A negated check of text or state still needs the element:
    /// `.not().to_be_checked()` fails if the locator matches nothing.
    #[allow(clippy::should_implement_trait, reason = "it must work without importing a trait")]
    pub fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// Lets the test go on if the assertion fails. The test then fails at its end, and lists every
    /// such failure. A misuse of the API or a failure of the browser is still returned at once.
    /// Outside a test, `soft` changes nothing.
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

    /// Returns the name under which messages show the assertion, such as `not().to_have_text`.
    fn step_name(&self, method: &str) -> String {
        format!("{}{method}", if self.is_negated { "not()." } else { "" })
    }
}

/// Adds the helpers that the `to_…` methods of both subjects use.
macro_rules! assertion_helpers {
    ($($subject:ty),*) => {$(
        impl Expect<$subject> {
            #[track_caller]
            fn assert(self, method: &str, expectation: Expectation) -> Step {
                self.start(method).check(expectation)
            }

            /// Starts the assertion named `method`. Its `StepKind` decides how long it waits for
            /// the page to finish its work. The kind is at first `Absence`, which is for assertions
            /// that something is not there and waits longest. Most assertions then set a kind of
            /// their own.
            #[track_caller]
            fn start(self, method: &str) -> AssertionBuilder {
                let builder = self.subject.step_builder(&self.step_name(method), StepKind::Absence);
                AssertionBuilder { builder, is_negated: self.is_negated, is_soft: self.is_soft }
            }

            fn matcher(&self, pattern: Pattern) -> Matcher {
                pattern.into_matcher(self.subject.scope.record())
            }

            fn matchers(&self, patterns: Vec<Pattern>) -> Vec<Matcher> {
                patterns.into_iter().map(|pattern| self.matcher(pattern)).collect()
            }
        }
    )*};
}

assertion_helpers!(Locator, Page);
