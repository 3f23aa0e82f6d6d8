//! The methods of [`Locator`] that read from an element, or wait for it to appear or disappear.
//!
//! Each returns a step, a call that runs when the test awaits it. Some reads can report that
//! nothing is there: a count of 0, an empty list of texts, or an element that is not visible.
//! Before they do, `confirm_absence` makes them wait for any of the page's pending work, such as
//! requests and timers, that could still add the element.

use std::panic::Location;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::api::evaluate::ScriptSubject;
use crate::api::expect::builder::AssertionBuilder;
use crate::api::screenshot::screenshot_method;
use crate::api::step::builder::StepBuilder;
use crate::api::{Evaluate, Locator, Step};
use crate::assertions::aria;
use crate::assertions::expectation::Expectation;
use crate::driver::{self, Attempt, Obstacle, Visibility};
use crate::heal::{Property, Purpose};
use crate::operation::{AttemptContext, StepKind};
use crate::session::evidence;

/// Where an element is, in CSS pixels from the top left corner of the page's viewport.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoundingBox {
    /// The left edge.
    pub x: f64,
    /// The top edge.
    pub y: f64,
    /// The width.
    pub width: f64,
    /// The height.
    pub height: f64,
}

const fn read_kind(property: Property) -> StepKind {
    StepKind::Read(Purpose::Read(property))
}

/// Methods that read from an element. A read waits for the page to finish its pending work, such as
/// requests and timers, and returns what it finds then. It does not wait for a certain value: to
/// check something, use [`expect`](crate::expect()).
impl Locator {
    /// Reads the text within the element, white space and hidden parts included.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let total = page.locator("#total").text_content().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn text_content(&self) -> Step<String> {
        self.step_builder("text_content", read_kind(Property::Text)).step_with((), |attempt, ()| {
            Box::pin(
                async move { driver::element::text(attempt.scope.page()?, attempt.target).await },
            )
        })
    }

    /// Reads the element's text as it is drawn.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let address = page.locator("address").inner_text().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn inner_text(&self) -> Step<String> {
        self.read("inner_text", Property::Text, "innerText", "")
    }

    /// Reads the markup within the element.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// assert!(page.locator(".preview").inner_html().await?.contains("<em>"));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn inner_html(&self) -> Step<String> {
        self.read("inner_html", Property::Text, "html", "")
    }

    /// Reads an attribute, if the element has it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let href = page.get_by_role(Role::Link).name("Invoice").get_attribute("href").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn get_attribute(&self, name: impl AsRef<str>) -> Step<Option<String>> {
        self.read_attribute(name.as_ref())
    }

    /// Reads the value of an `<input>`, a `<textarea>` or a `<select>`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let code = page.get_by_label("Invitation code").input_value().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn input_value(&self) -> Step<String> {
        self.step_builder("input_value", read_kind(Property::Value)).step_with((), |attempt, ()| {
            Box::pin(async move {
                Ok(driver::element::value(attempt.scope.page()?, attempt.target).await?.text)
            })
        })
    }

    /// Reads where the element is in the page's viewport, even if the element is inside a frame. An
    /// element that CSS hides has no box.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let handle = page.get_by_role(Role::Slider).bounding_box().await?.expect("it is visible");
    /// page.mouse().click(handle.x + 2.0, handle.y + handle.height / 2.0).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn bounding_box(&self) -> Step<Option<BoundingBox>> {
        self.step_builder("bounding_box", read_kind(Property::State)).step_with(
            (),
            |attempt, ()| {
                Box::pin(async move {
                    let found =
                        driver::element::bounding_box(attempt.scope.page()?, attempt.target)
                            .await?;
                    Ok(found.map(|[x, y, width, height]| BoundingBox { x, y, width, height }))
                })
            },
        )
    }

    /// Reads whether the element is there and visible. It first waits for the page's pending work,
    /// such as requests and timers, but does not go on waiting for the element to appear.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// if page.get_by_text("What's new").is_visible().await? {
    ///     page.keyboard().press("Escape").await?;
    /// }
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_visible(&self) -> Step<bool> {
        self.read_visibility("is_visible")
    }

    /// The opposite of [`is_visible`](Self::is_visible).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let is_collapsed = page.get_by_role(Role::Navigation).is_hidden().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_hidden(&self) -> Step<bool> {
        self.read_visibility("is_hidden").map(Box::new(|visible| Ok(!visible?)))
    }

    /// Reads whether the element is not disabled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let has_more = page.get_by_role(Role::Button).name("Next").is_enabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_enabled(&self) -> Step<bool> {
        self.read("is_enabled", Property::State, "enabled", "")
    }

    /// Reads whether the element is disabled, by HTML or by ARIA.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let is_last = page.get_by_role(Role::Button).name("Next").is_disabled().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_disabled(&self) -> Step<bool> {
        self.read::<bool>("is_disabled", Property::State, "enabled", "")
            .map(Box::new(|enabled| Ok(!enabled?)))
    }

    /// Reads whether the field is neither disabled nor read-only.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let may_rename = page.get_by_label("Name").is_editable().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_editable(&self) -> Step<bool> {
        self.read("is_editable", Property::State, "editable", "")
    }

    /// Reads whether the checkbox, radio button or switch is checked.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let was_on = page.get_by_role(Role::Switch).is_checked().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_checked(&self) -> Step<bool> {
        self.step_builder("is_checked", read_kind(Property::Checked)).step_with(
            (),
            |attempt, ()| {
                Box::pin(async move {
                    driver::element::is_checked(attempt.scope.page()?, attempt.target).await
                })
            },
        )
    }

    /// Counts the matches once the page has finished its pending work, such as requests and timers.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let rows = page.get_by_role(Role::Row).count().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn count(&self) -> Step<usize> {
        self.read_count("count")
    }

    /// Gives one locator for each current match. Each finds its element by position, as `nth` does.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// for tick in page.get_by_role(Role::Checkbox).all().await? {
    ///     tick.check().await?;
    /// }
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all(&self) -> Step<Vec<Locator>> {
        let locator = self.clone();
        let site = Location::caller();
        self.read_count("all").map(Box::new(move |count| {
            Ok((0..count?).map(|index| locator.nth_at(index, site)).collect())
        }))
    }

    /// Reads the [`text_content`](Self::text_content) of each match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let names = page.get_by_role(Role::Listitem).all_text_contents().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all_text_contents(&self) -> Step<Vec<String>> {
        self.step_builder("all_text_contents", StepKind::Count)
            .step_with((), |attempt, ()| Box::pin(texts_of_all(attempt, false)))
    }

    /// Reads the [`inner_text`](Self::inner_text) of each match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let names = page.get_by_role(Role::Listitem).all_inner_texts().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all_inner_texts(&self) -> Step<Vec<String>> {
        self.step_builder("all_inner_texts", StepKind::Count)
            .step_with((), |attempt, ()| Box::pin(texts_of_all(attempt, true)))
    }

    /// Like [`Page::evaluate`](crate::Page::evaluate), with the element as the function's first
    /// argument.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let width = page.locator("canvas").evaluate::<u32>("el => el.width").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn evaluate<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        Evaluate::new(&self.scope, ScriptSubject::Element, Some(&self.definition), script.as_ref())
    }

    /// Like [`evaluate`](Self::evaluate), with an array of all matches as the function's first
    /// argument. It first waits for the page's pending work, as [`count`](Self::count) does.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let links = page.get_by_role(Role::Link);
    /// let targets = links.evaluate_all::<Vec<String>>("all => all.map(link => link.href)").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn evaluate_all<T: DeserializeOwned + Send + 'static>(
        &self,
        script: impl AsRef<str>,
    ) -> Evaluate<T> {
        Evaluate::new(
            &self.scope,
            ScriptSubject::AllElements,
            Some(&self.definition),
            script.as_ref(),
        )
    }

    /// Reads the values of the chosen options of a `<select>`.
    #[track_caller]
    pub fn selected_values(&self) -> Step<Vec<String>> {
        self.read("selected_values", Property::Value, "values", "")
    }

    /// Reads the element's accessibility tree, in the form that
    /// [`to_match_aria_snapshot`](crate::Expect::to_match_aria_snapshot) takes. Secrets are masked.
    #[track_caller]
    pub fn aria_snapshot(&self) -> Step<String> {
        aria_snapshot_step(self.step_builder("aria_snapshot", StepKind::Snapshot))
    }

    #[track_caller]
    fn read_attribute(&self, name: &str) -> Step<Option<String>> {
        let mut step = self.read("get_attribute", Property::State, "attribute", name);
        step.builder.plan.read_attribute = Some(name.to_owned());
        step
    }

    #[track_caller]
    fn read_count(&self, name: &str) -> Step<usize> {
        self.step_builder(name, StepKind::Count).step_with((), |attempt, ()| {
            Box::pin(async move {
                match driver::element::count(attempt.scope.page()?, attempt.target).await? {
                    0 => attempt.confirm_absence().map(|()| 0),
                    count => Ok(count),
                }
            })
        })
    }

    #[track_caller]
    fn read_visibility(&self, name: &str) -> Step<bool> {
        self.step_builder(name, StepKind::Count).step_with((), |attempt, ()| {
            Box::pin(async move {
                let is_hidden = match driver::element::is_hidden_or_absent(
                    attempt.scope.page()?,
                    attempt.target,
                    Visibility::OwnBox,
                )
                .await
                {
                    Err(Obstacle::Missing { .. }) => {
                        driver::page::require_loaded_document(attempt.scope.page()?)
                            .await
                            .map(|()| true)?
                    }
                    is_hidden => is_hidden?,
                };
                if is_hidden { attempt.confirm_absence().map(|()| false) } else { Ok(true) }
            })
        })
    }

    /// Builds the step named `method`, which gets `property` from `readProperty`, a function of
    /// Mendwright's JavaScript in the page. `name` is the attribute's name, or empty. `reads` tells
    /// healing, the search for an element whose locator no longer matches, which property it must
    /// not choose the element by.
    #[track_caller]
    fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        method: &str,
        reads: Property,
        property: &'static str,
        name: &str,
    ) -> Step<T> {
        self.step_builder(method, read_kind(reads)).step_with(
            (property, name.to_owned()),
            |attempt, (property, name)| {
                Box::pin(async move {
                    driver::element::property(attempt.scope.page()?, attempt.target, property, name)
                        .await
                })
            },
        )
    }
}

screenshot_method!(Locator);

/// Methods that wait for an element. Each waits and fails just as the corresponding assertion does.
impl Locator {
    /// Waits until the element is visible, as [`to_be_visible`](crate::Expect::to_be_visible) does.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_text("Imported 40 rows").wait_for().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn wait_for(&self) -> Step {
        self.wait_until("wait_for", false, Expectation::Visible(true))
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
        self.wait_until("wait_for_hidden", false, Expectation::Visible(false))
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
        self.wait_until("wait_for_attached", false, Expectation::Attached)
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
        self.wait_until("wait_for_detached", true, Expectation::Attached)
    }

    #[track_caller]
    fn wait_until(&self, method: &str, is_negated: bool, expectation: Expectation) -> Step {
        let builder = self.step_builder(method, expectation.step_kind(is_negated));
        AssertionBuilder { builder, is_negated, is_soft: false }.check(expectation)
    }
}

/// Builds the step that reads the accessibility tree of the builder's element, or of its page.
pub(crate) fn aria_snapshot_step(builder: StepBuilder) -> Step<String> {
    let data = (Arc::clone(&builder.scope), builder.plan.locator.is_some());
    builder.step_with(data, |attempt, (scope, has_element)| {
        Box::pin(async move {
            let element = has_element.then_some(attempt.target);
            let lines = driver::element::aria_tree(attempt.scope.page()?, element).await?;
            evidence::learn_credentials(&scope.test).await;
            Ok(aria::write_tree(lines, scope.record()))
        })
    })
}

/// Reads the text of every match: only what is drawn if `is_as_drawn`, or else hidden parts too.
async fn texts_of_all(attempt: AttemptContext<'_>, is_as_drawn: bool) -> Attempt<Vec<String>> {
    let texts = driver::element::texts(attempt.scope.page()?, attempt.target, is_as_drawn).await?;
    if texts.is_empty() {
        attempt.confirm_absence()?;
    }
    Ok(texts)
}
