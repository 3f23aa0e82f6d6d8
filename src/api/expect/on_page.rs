//! The assertions about a whole page, and about its requests and responses. Each method's
//! description says when it passes.
//!
//! Each method written out here returns a [`Step`], which checks the page repeatedly once it is
//! awaited. A page has settled when its pending work, such as requests and timers, has ended.

use super::builder::apply_softness;
use super::response_status::check_status;
use crate::api::screenshot::screenshot_assertion_method;
use crate::api::step::builder::StepBuilder;
use crate::api::{Context, Expect, Page, Pattern, RequestAssertion, Response, Step, UrlPattern};
use crate::assertions::expectation::Expectation;
use crate::operation::StepKind;

impl Expect<Page> {
    /// The page's URL is `url`, or matches a regex. A relative `url` is resolved against
    /// `base_url` or, if none is set, against the root of the page's own site.
    #[track_caller]
    pub fn to_have_url(self, url: impl Into<Pattern>) -> Step {
        let expectation = Expectation::Url(self.matcher(url.into()), self.subject.scope.base_url());
        self.assert("to_have_url", expectation)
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
        self.start("to_have_url_matching").match_url(url.into())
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
        let title = self.matcher(title.into());
        self.assert("to_have_title", Expectation::Title(title))
    }

    /// The settled page has had no error since it was opened: no `console.error`, no uncaught
    /// exception, and no error that the browser logs itself, as it does for a failed request.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_have_no_console_errors().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_have_no_console_errors(self) -> Step {
        self.assert("to_have_no_console_errors", Expectation::NoErrors(Vec::new()))
    }

    /// The page has had no error, except those that contain one of these texts or match one of
    /// these regexes.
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
        let allowed = self.matchers(allowed.into_iter().map(Into::into).collect());
        self.assert("to_have_no_console_errors_except", Expectation::NoErrors(allowed))
    }

    /// The page's accessibility tree contains what `template` lists: one element to a line, such as
    /// `- heading "Orders"`. The syntax is that of `to_match_aria_snapshot` on a locator.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(&page).to_match_aria_snapshot("- banner\n- main\n- contentinfo").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_match_aria_snapshot(self, template: impl AsRef<str>) -> Step {
        self.start("to_match_aria_snapshot").match_aria_template(template.as_ref())
    }

    /// The settled screen fits `description`, such as "an empty cart", in the judgement of the
    /// vision model, an AI model that is shown a screenshot. Without a model the step fails, unless
    /// the test's memory file (where its passing runs store what they saw) holds the model's answer
    /// for exactly this screenshot.
    #[track_caller]
    pub fn to_look_like(self, description: impl AsRef<str>) -> Step {
        self.start("to_look_like").look_like(description.as_ref())
    }
}

screenshot_assertion_method!(Page);

macro_rules! to_have_requested {
    ($($subject:ty),*) => {$(
        impl Expect<$subject> {
            /// A request for `url` has been sent since the page or the context was opened, or since
            /// `clear_requests`. It counts whatever became of it. A page's requests include those
            /// of its frames and workers, and not those of its popups.
            ///
            /// With `.not()`, this is a check of absence, which first waits for everything that
            /// could still send the request. A glob then also covers its URLs with any query, so
            /// that `**/track` does not overlook `/track?id=1`. The same goes for `times`.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// expect(&page).to_have_requested("**/api/orders").method("POST").times(1).await?;
            /// expect(&page).not().to_have_requested("https://analytics.example.com/**").await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn to_have_requested(self, url: impl Into<UrlPattern>) -> RequestAssertion {
                let name = self.step_name("to_have_requested");
                let scope = &self.subject.scope;
                RequestAssertion::new(scope, &name, url.into(), self.is_negated, self.is_soft)
            }
        }
    )*};
}

to_have_requested!(Page, Context);

impl Expect<Response> {
    /// The status is from 200 to 299. A failure shows the start of the body.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let response = page.goto("/orders").response().await?;
    /// expect(&response).to_be_ok().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn to_be_ok(self) -> Step {
        let scope = &self.subject.request.context_scope;
        let mut builder =
            StepBuilder::new(scope, &self.step_name("to_be_ok"), StepKind::Wait, None)
                .observing_only()
                .waiting_for_outcome();
        let not = if self.is_negated { "not " } else { "" };
        builder.plan.expected = Some(format!("{not}a status from 200 to 299"));
        let step = builder
            .step_with((self.subject, self.is_negated), |_, (response, is_negated)| {
                Box::pin(check_status(response, *is_negated))
            });
        apply_softness(step, self.is_soft)
    }
}
