//! Options that only some steps take.

use super::Step;
use super::step::Draft;
use crate::driver::{Chord, MouseButton};
use crate::error::ErrorKind;
use crate::operation::StepPlan;

/// The options of some steps. A step that has no use for one fails if it is given it.
///
/// ```no_run
/// # use mendwright::{prelude::*, MouseButton};
/// # async fn example(page: Page) -> Result {
/// let row = page.get_by_role(Role::Row).first();
/// row.click().button(MouseButton::Right).await?;
/// row.click().modifiers("Control+Shift").position(10, 4).await?;
/// row.click().click_count(3).force(true).await?;
/// # Ok(()) }
/// ```
impl Step {
    /// Which button a click, or `mouse().down()` and `up()`, uses.
    pub fn button(self, button: MouseButton) -> Self {
        self.with("button", |plan| plan.operation_options.button = button)
    }

    /// How often to click: three times selects a paragraph. For `mouse().down()` and `up()`, it is
    /// the count that the event carries.
    pub fn click_count(self, count: u32) -> Self {
        self.with("click_count", |plan| match count {
            1..=100 => plan.operation_options.click_count = Some(count),
            _ => plan.mistake = Some("a click_count is from 1 to 100".to_owned()),
        })
    }

    /// The keys to hold during a click, a hover or a tap, such as `Shift` or `ControlOrMeta+Alt`.
    /// Any other modifier that the keyboard holds is released for that long, so `""` means none.
    pub fn modifiers(self, keys: impl AsRef<str>) -> Self {
        self.with("modifiers", |plan| match Chord::parse_modifiers(keys.as_ref()) {
            Ok(keys) => plan.operation_options.modifiers = Some(keys),
            Err(mistake) => plan.mistake = Some(mistake),
        })
    }

    /// Where to point, in CSS pixels from the top left corner of the element's padding.
    pub fn position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        let position = [x.into(), y.into()];
        self.with("position", |plan| match position.iter().all(|side| side.is_finite()) {
            true => plan.operation_options.position = Some(position),
            false => plan.mistake = Some("the position is not a number".to_owned()),
        })
    }

    /// Where [`drag_to`](crate::Locator::drag_to) lets go, as [`position`](Self::position) says
    /// where it grabs.
    pub fn target_position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        let position = [x.into(), y.into()];
        self.with("target_position", |plan| match position.iter().all(|side| side.is_finite()) {
            true => plan.operation_options.drop_position = Some(position),
            false => plan.mistake = Some("the target position is not a number".to_owned()),
        })
    }

    /// Acts without waiting until the element is enabled, still and uncovered. The input goes to
    /// whatever is on top, so only what follows can show that it worked.
    pub fn force(self, force: bool) -> Self {
        self.with("force", |plan| plan.operation_options.force = force)
    }

    /// In how many moves the mouse gets there, for a click, [`drag_to`](crate::Locator::drag_to) or
    /// [`Mouse::move_to`](crate::Mouse::move_to).
    pub fn steps(self, steps: u32) -> Self {
        self.with("steps", |plan| plan.operation_options.steps = Some(steps.max(1)))
    }

    /// Has an assertion of text read the text as it is drawn, without hidden parts.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// expect(page.locator("#total")).to_have_text("TOTAL 9").use_inner_text(true).await?;
    /// # Ok(()) }
    /// ```
    pub fn use_inner_text(self, use_inner_text: bool) -> Self {
        self.with("use_inner_text", |plan| plan.operation_options.uses_inner_text = use_inner_text)
    }

    /// The whole URL that [`goto`](crate::Page::goto) sends as its `Referer`.
    pub fn referer(self, url: impl AsRef<str>) -> Self {
        let url = url.as_ref();
        self.draft.scope.record().reject_formatted_secret(&url);
        self.with("referer", |plan| match url::Url::parse(url) {
            Ok(parsed) if ["http", "https"].contains(&parsed.scheme()) => {
                plan.operation_options.referer = Some(parsed.into());
            }
            _ => plan.mistake = Some(format!("the referer {url:?} is not a whole http(s) URL")),
        })
    }

    /// Names a route, so that `unroute` can remove it and leave the others with its pattern.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.route("**/api/**", |route| route.fulfill().status(503)).label("outage").await?;
    /// page.unroute("**/api/**").label("outage").await?;
    /// # Ok(()) }
    /// ```
    pub fn label(self, label: impl AsRef<str>) -> Self {
        self.with("label", |plan| plan.label = Some(label.as_ref().to_owned()))
    }

    /// How often a route's or a locator's handler runs before it is removed.
    pub fn times(self, times: u32) -> Self {
        self.with("times", |plan| plan.options.times = Some(times))
    }

    /// Asks whether an assertion holds, and does not assert it. The step waits as the assertion
    /// would, and gives `false` where that would fail. A mistake in the test, several matches and a
    /// page that stays busy are still errors.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// let tour = page.get_by_role(Role::Dialog).name("Tour");
    /// if expect(&tour).to_be_visible().timeout(Duration::from_secs(1)).holds().await? {
    ///     tour.get_by_text("Skip").click().await?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn holds(self) -> Step<bool> {
        let question = self.with("holds", |plan| {
            plan.is_question = true;
            plan.can_check_again = false;
        });
        question.map(|outcome| match outcome {
            Ok(()) => Ok(true),
            Err(error) => match error.kind_without_reading() {
                ErrorKind::Assertion | ErrorKind::NotFound => Ok(false),
                _ => Err(error),
            },
        })
    }

    fn with(mut self, option: &str, set: impl FnOnce(&mut StepPlan)) -> Self {
        let Draft { plan, takes, can_be_question, .. } = &mut self.draft;
        match takes.contains(&option) || (option == "holds" && *can_be_question) {
            true => set(plan),
            false => plan.mistake = Some(format!("{} takes no .{option}(…)", plan.call.name)),
        }
        self
    }
}
