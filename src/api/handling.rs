//! Options that say how an action is done.

use super::Step;
use super::step::Draft;
use crate::driver::{Chord, MouseButton};
use crate::ladder::Plan;

/// The options of some actions. A step that has no use for one fails if it is given it.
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
        self.with("button", |plan| plan.handling.button = button)
    }

    /// How often to click: three times selects a paragraph.
    pub fn click_count(self, count: u32) -> Self {
        self.with("click_count", |plan| match count {
            1..=100 => plan.handling.click_count = Some(count),
            _ => plan.mistake = Some("a click_count is from 1 to 100".to_owned()),
        })
    }

    /// The keys to hold during a click, a hover or a tap, such as `Shift` or `ControlOrMeta+Alt`.
    pub fn modifiers(self, keys: impl AsRef<str>) -> Self {
        self.with("modifiers", |plan| match Chord::parse_modifiers(keys.as_ref()) {
            Ok(keys) => plan.handling.modifiers = keys,
            Err(mistake) => plan.mistake = Some(mistake),
        })
    }

    /// Where to point, in CSS pixels from the top left corner of the element's padding.
    pub fn position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        let position = [x.into(), y.into()];
        self.with("position", |plan| match position.iter().all(|side| side.is_finite()) {
            true => plan.handling.position = Some(position),
            false => plan.mistake = Some("the position is not a number".to_owned()),
        })
    }

    /// Where [`drag_to`](crate::Locator::drag_to) lets go, as [`position`](Self::position) says
    /// where it grabs.
    pub fn target_position(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        self.with("target_position", |plan| {
            plan.handling.drop_position = Some([x.into(), y.into()])
        })
    }

    /// Acts without waiting until the element is enabled, still and uncovered. The input goes to
    /// whatever is on top, so only what follows can show that it worked.
    pub fn force(self, force: bool) -> Self {
        self.with("force", |plan| plan.handling.force = force)
    }

    /// In how many moves [`Mouse::move_to`](crate::Mouse::move_to) gets there.
    pub fn steps(self, steps: u32) -> Self {
        self.with("steps", |plan| plan.handling.steps = Some(steps.max(1)))
    }

    /// How often a route's or a locator's handler runs before it is removed.
    pub fn times(self, times: u32) -> Self {
        self.with("times", |plan| plan.options.times = Some(times))
    }

    fn with(mut self, option: &str, set: impl FnOnce(&mut Plan)) -> Self {
        let Draft { plan, takes, .. } = &mut self.draft;
        match takes.contains(&option) {
            true => set(plan),
            false => plan.mistake = Some(format!("{} takes no .{option}(…)", plan.call.name)),
        }
        self
    }
}
