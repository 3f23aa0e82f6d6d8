//! What a locator can read. A read looks once, at a settled page; to check something, `expect` it.

use serde::de::DeserializeOwned;

use super::{Locator, Step};
use crate::driver::{self, Attempt, Obstacle, Visibility};
use crate::heal::{Property, Purpose};
use crate::operation::{AttemptContext, StepKind};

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

const fn reading(property: Property) -> StepKind {
    StepKind::Read(Purpose::Read(property))
}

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
        self.draft("text_content", reading(Property::Text)).step_with((), |turn, ()| {
            Box::pin(async move { driver::element::text(turn.scope.page()?, turn.target).await })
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
        let mut step = self.read("get_attribute", Property::State, "attribute", name.as_ref());
        step.draft.plan.read_attribute = Some(name.as_ref().to_owned());
        step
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
        self.draft("input_value", reading(Property::Value)).step_with((), |turn, ()| {
            Box::pin(async move {
                Ok(driver::element::value(turn.scope.page()?, turn.target).await?.text)
            })
        })
    }

    /// Reads where the element is, through any frames. One that style hides has no box.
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
        self.draft("bounding_box", reading(Property::State)).step_with((), |turn, ()| {
            Box::pin(async move {
                let found = driver::element::bounding_box(turn.scope.page()?, turn.target).await?;
                Ok(found.map(|[x, y, width, height]| BoundingBox { x, y, width, height }))
            })
        })
    }

    /// Whether the element is there and visible. It does not wait for it to be.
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
        self.visibility("is_visible")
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
        self.visibility("is_hidden").map(|visible| Ok(!visible?))
    }

    /// Whether the element is not disabled.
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

    /// Whether the element is disabled, by HTML or by ARIA.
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
            .map(|enabled| Ok(!enabled?))
    }

    /// Whether the field is neither disabled nor read-only.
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

    /// Whether the checkbox, radio button or switch is checked.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let was_on = page.get_by_role(Role::Switch).is_checked().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn is_checked(&self) -> Step<bool> {
        self.draft("is_checked", reading(Property::Checked)).step_with((), |turn, ()| {
            Box::pin(
                async move { driver::element::is_checked(turn.scope.page()?, turn.target).await },
            )
        })
    }

    /// Counts the matches once the page has settled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let rows = page.get_by_role(Role::Row).count().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn count(&self) -> Step<usize> {
        self.counted("count")
    }

    /// A locator for each present match, by its place among them.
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
        let (whole, site) = (self.clone(), std::panic::Location::caller());
        self.counted("all")
            .map(move |count| Ok((0..count?).map(|index| whole.nth_at(index, site)).collect()))
    }

    /// The [`text_content`](Self::text_content) of each match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let names = page.get_by_role(Role::Listitem).all_text_contents().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all_text_contents(&self) -> Step<Vec<String>> {
        self.draft("all_text_contents", StepKind::Count)
            .step_with((), |turn, ()| Box::pin(texts_of_all(turn, false)))
    }

    /// The [`inner_text`](Self::inner_text) of each match.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let names = page.get_by_role(Role::Listitem).all_inner_texts().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn all_inner_texts(&self) -> Step<Vec<String>> {
        self.draft("all_inner_texts", StepKind::Count)
            .step_with((), |turn, ()| Box::pin(texts_of_all(turn, true)))
    }

    #[track_caller]
    fn counted(&self, name: &str) -> Step<usize> {
        self.draft(name, StepKind::Count).step_with((), |turn, ()| {
            Box::pin(async move {
                match driver::element::count(turn.scope.page()?, turn.target).await? {
                    0 => turn.confirm_absence().map(|()| 0),
                    count => Ok(count),
                }
            })
        })
    }

    #[track_caller]
    fn visibility(&self, name: &str) -> Step<bool> {
        self.draft(name, StepKind::Count).step_with((), |turn, ()| {
            Box::pin(async move {
                let is_hidden = match driver::element::is_hidden_or_absent(
                    turn.scope.page()?,
                    turn.target,
                    Visibility::OwnBox,
                )
                .await
                {
                    Err(Obstacle::Missing { .. }) => {
                        driver::page::require_loaded_document(turn.scope.page()?)
                            .await
                            .map(|()| true)?
                    }
                    is_hidden => is_hidden?,
                };
                if is_hidden { turn.confirm_absence().map(|()| false) } else { Ok(true) }
            })
        })
    }

    #[track_caller]
    fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        step: &str,
        looks_at: Property,
        property: &'static str,
        name: &str,
    ) -> Step<T> {
        self.draft(step, reading(looks_at)).step_with(
            (property, name.to_owned()),
            |turn, (property, name)| {
                Box::pin(async move {
                    driver::element::property(turn.scope.page()?, turn.target, property, name).await
                })
            },
        )
    }
}

async fn texts_of_all(turn: AttemptContext<'_>, is_as_drawn: bool) -> Attempt<Vec<String>> {
    let texts = driver::element::texts(turn.scope.page()?, turn.target, is_as_drawn).await?;
    if texts.is_empty() {
        turn.confirm_absence()?;
    }
    Ok(texts)
}
