//! The assertions about a whole page. Each method's description says when it passes.
//!
//! Each method written out here returns a [`Step`], which checks the page repeatedly once it is
//! awaited. A page has settled when its pending work, such as requests and timers, has ended.

use crate::api::screenshot::screenshot_assertion_method;
use crate::api::{Expect, Page, Pattern, Step, UrlPattern};
use crate::assertions::expectation::Expectation;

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
