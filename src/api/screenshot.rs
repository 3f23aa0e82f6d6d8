//! The steps that take a screenshot, and that compare one with a stored screenshot.
//!
//! A step is one awaited call of a test, such as a click or an assertion. A page has settled when
//! its pending work, such as requests and timers, has ended. Setting `plan.mistake` makes a step
//! fail with that message when it is awaited.

use std::pin::Pin;
use std::sync::Arc;

use super::Locator;
use super::expect::builder::AssertionBuilder;
use super::step::builder::StepBuilder;
use super::step::options::step_options;
use crate::assertions::screenshot_comparison::Tolerance;
use crate::assertions::soft::defer_soft_failure;
use crate::assertions::stored_screenshot::StoredScreenshot;
use crate::driver::{self, ScreenshotOptions, Target};
use crate::error::Result;
use crate::operation::StepKind;
use crate::session::evidence;

/// A step that gives a PNG, with one pixel for each CSS pixel. It hides the caret, finishes the
/// animations that have an end, and shows endless ones at their start.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct Screenshot {
    builder: StepBuilder,
    options: ScreenshotOptions,
}

/// The step that [`to_have_screenshot`](crate::Expect::to_have_screenshot) makes.
#[must_use = "a step does nothing until it is awaited: add `.await?`"]
pub struct ScreenshotAssertion {
    builder: StepBuilder,
    options: ScreenshotOptions,
    /// The test's name and the name that the test gave the screenshot, joined by `-`. The file's
    /// name also has the operating system's name.
    name: String,
    tolerance: Tolerance,
    is_soft: bool,
}

/// Adds the options that both kinds of screenshot step have.
macro_rules! screenshot_options {
    ($($name:ident),*) => {$(
        step_options!($name);

        impl $name {
            /// Sets whether a page's screenshot covers all that can be scrolled to, and not just
            /// the viewport.
            pub fn full_page(mut self, full_page: bool) -> Self {
                if self.builder.plan.locator.is_some() {
                    self.builder.plan.mistake =
                        Some("an element's screenshot takes no .full_page(…)".to_owned());
                }
                self.options.is_full_page = full_page;
                self
            }

            /// Paints over every element that `locator` matches, such as a clock or an avatar.
            pub fn mask(mut self, locator: impl Into<Locator>) -> Self {
                add_mask(&mut self.builder, &mut self.options, locator.into());
                self
            }
        }
    )*};
}

screenshot_options!(Screenshot, ScreenshotAssertion);

fn add_mask(builder: &mut StepBuilder, options: &mut ScreenshotOptions, locator: Locator) {
    if let Some(mistake) = locator.mistake_on(&builder.scope) {
        builder.plan.mistake = Some(format!("in a mask, {mistake}"));
    }
    let selector = locator.definition.selector;
    options.masks.push(Target { selector, ..Target::default() });
}

/// Adds `screenshot` to `Page` or `Locator`.
macro_rules! screenshot_method {
    ($subject:ty) => {
        impl $subject {
            /// Takes a screenshot, once the page has settled. It does not wait for a spinner to go.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// std::fs::write("cart.png", page.screenshot().full_page(true).await?)?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn screenshot(&self) -> $crate::Screenshot {
                $crate::Screenshot::new(self.step_builder("screenshot", StepKind::Snapshot))
            }
        }
    };
}
pub(crate) use screenshot_method;

/// Adds `to_have_screenshot` to `Expect<Page>` or `Expect<Locator>`.
macro_rules! screenshot_assertion_method {
    ($subject:ty) => {
        impl Expect<$subject> {
            /// Asserts that the page or the element looks like the stored screenshot of this name,
            /// once two screenshots in a row are the same.
            ///
            /// The insta crate stores the screenshot in `snapshots/` beside the source file, one
            /// for each operating system. So `cargo insta review` shows a new or a changed one, and
            /// `INSTA_UPDATE=always` writes it. A failure leaves an image of the differences. An
            /// element that shows a secret is painted over, as one that is given to `mask` is.
            ///
            /// ```no_run
            /// # use mendwright::prelude::*;
            /// # async fn example(page: Page) -> Result {
            /// expect(&page).to_have_screenshot("cart").mask(page.locator("time")).await?;
            /// expect(page.locator("canvas")).to_have_screenshot("chart").max_diff_pixels(20).await?;
            /// # Ok(()) }
            /// ```
            #[track_caller]
            pub fn to_have_screenshot(self, name: impl AsRef<str>) -> $crate::ScreenshotAssertion {
                $crate::ScreenshotAssertion::new(self.start("to_have_screenshot"), name.as_ref())
            }
        }
    };
}
pub(crate) use screenshot_assertion_method;

impl Screenshot {
    pub(crate) fn new(mut builder: StepBuilder) -> Self {
        builder.plan.allows_busy_page = true;
        Self { builder, options: ScreenshotOptions::default() }
    }
}

impl IntoFuture for Screenshot {
    type Output = Result<Vec<u8>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let has_element = self.builder.plan.locator.is_some();
        let step = self.builder.step_with(
            (has_element, self.options),
            |attempt, (has_element, options)| {
                Box::pin(async move {
                    driver::screenshot::take_stable(
                        attempt.scope.page()?,
                        has_element.then_some(attempt.target),
                        options,
                    )
                    .await
                })
            },
        );
        step.into_future()
    }
}

impl ScreenshotAssertion {
    pub(crate) fn new(assertion: AssertionBuilder, name: &str) -> Self {
        let AssertionBuilder { mut builder, is_negated, is_soft } = assertion;
        builder.plan.kind = StepKind::Snapshot;
        if is_negated {
            builder.plan.mistake = Some(
                "any broken page differs from a screenshot, so this cannot be negated".to_owned(),
            );
        }
        let name = format!(
            "{}-{}",
            builder.scope.test.info.name,
            name.strip_suffix(".png").unwrap_or(name)
        );
        let tolerance = Tolerance { threshold: 0.1, pixels: None, ratio: None };
        Self { builder, options: ScreenshotOptions::default(), name, tolerance, is_soft }
    }

    /// Sets by how much a pixel's red, green or blue may change and still count as the same, as a
    /// share of the full range: at least 0 and less than 1. The default is 0.1.
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.tolerance.threshold = self.checked_fraction(threshold);
        self
    }

    /// Sets how many pixels may differ. The default is none.
    pub fn max_diff_pixels(mut self, pixels: usize) -> Self {
        self.tolerance.pixels = Some(pixels);
        self
    }

    /// Sets what share of the pixels may differ: at least 0 and less than 1. If `max_diff_pixels`
    /// is set too, the tighter limit applies.
    pub fn max_diff_pixel_ratio(mut self, ratio: f64) -> Self {
        self.tolerance.ratio = Some(self.checked_fraction(ratio));
        self
    }

    /// Returns `share` as it is, and makes the step fail if it is out of range.
    fn checked_fraction(&mut self, share: f64) -> f64 {
        if !(0.0..1.0).contains(&share) {
            self.builder.plan.mistake =
                Some(format!("a tolerance is at least 0 and less than 1, not {share}"));
        }
        share
    }

    async fn check(self) -> Result {
        let Self { mut builder, mut options, name, tolerance, .. } = self;
        let scope = Arc::clone(&builder.scope);
        // The user commits the image to their repository, so it must not show a secret.
        evidence::learn_credentials(&scope.test).await;
        options.secrets = Some(Arc::clone(scope.record()));
        let stored = StoredScreenshot::load(&scope, builder.plan.call.site, &name)?;
        let has_element = builder.plan.locator.is_some();
        let mut comparison = stored.comparison(has_element, options, tolerance);
        builder.plan.expected = Some(stored.path.display().to_string());
        let outcome = builder.run(&mut comparison).await;
        stored.conclude(&scope, comparison, outcome)
    }
}

impl IntoFuture for ScreenshotAssertion {
    type Output = Result;
    type IntoFuture = Pin<Box<dyn Future<Output = Result> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        let test_state = Arc::clone(&self.builder.scope.test);
        let is_soft = self.is_soft;
        Box::pin(async move { defer_soft_failure(&test_state, is_soft, self.check().await) })
    }
}
