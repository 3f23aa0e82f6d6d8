//! The keyboard and the mouse, for input that is aimed at no element.

use std::sync::Arc;

use super::{Page, Step, Text};
use crate::config::ActionKind;
use crate::driver::{self, Chord, RawInput, ViewportPoint};
use crate::heal::Purpose;
use crate::operation::StepKind;

/// Sends keys to whatever has the focus. Nothing checks where they land, so prefer
/// [`Locator::press`](crate::Locator::press).
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.keyboard().type_text("Hello").await?;
/// page.keyboard().down("Shift").await?;
/// page.keyboard().press("ArrowLeft").await?;
/// page.keyboard().up("Shift").await?;
/// page.keyboard().insert_text("🙂").await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Keyboard(Page);

/// Moves and clicks at points of the viewport, in CSS pixels. Nothing checks what is there, so
/// prefer a [`Locator`](crate::Locator).
///
/// ```no_run
/// # use mendwright::prelude::*;
/// # async fn example(page: Page) -> Result {
/// page.mouse().move_to(20, 20).await?;
/// page.mouse().down().await?;
/// page.mouse().move_to(200, 80).steps(10).await?;
/// page.mouse().up().await?;
/// page.mouse().dblclick(200, 80).await?;
/// page.mouse().wheel(0, 400).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Mouse(Page);

impl Page {
    /// The page's keyboard.
    pub fn keyboard(&self) -> Keyboard {
        Keyboard(self.clone())
    }

    /// The page's mouse.
    pub fn mouse(&self) -> Mouse {
        Mouse(self.clone())
    }

    #[track_caller]
    fn strike(
        &self,
        name: &str,
        takes: &'static [&'static str],
        stroke: Result<RawInput, String>,
    ) -> Step {
        let draft =
            self.draft(name, StepKind::Act(Some(ActionKind::Press), Purpose::Act)).taking(takes);
        match stroke {
            Ok(stroke) => {
                draft.step_with((stroke, Arc::clone(&self.scope)), |turn, (stroke, scope)| {
                    Box::pin(async move {
                        if let RawInput::Type(text) | RawInput::Insert(text) = stroke {
                            scope.test.inputs.note_typed(text);
                            scope.mask_if_password_is_focused(text).await;
                        }
                        driver::input::send_raw(
                            turn.scope.page()?,
                            stroke,
                            &turn.target.options,
                            turn.input_sent,
                        )
                        .await
                    })
                })
            }
            Err(mistake) => draft.refuse(mistake),
        }
    }
}

impl Keyboard {
    /// Presses and releases a key or a chord, named as for [`Locator::press`](crate::Locator::press).
    #[track_caller]
    pub fn press(&self, key: impl AsRef<str>) -> Step {
        self.0.strike("keyboard.press", &[], Chord::parse(key.as_ref()).map(RawInput::Press))
    }

    /// Holds a key down. A modifier applies to all later keys and clicks. A key that is already
    /// down repeats.
    #[track_caller]
    pub fn down(&self, key: impl AsRef<str>) -> Step {
        self.0.strike("keyboard.down", &[], Chord::parse(key.as_ref()).map(RawInput::Down))
    }

    /// Releases a key.
    #[track_caller]
    pub fn up(&self, key: impl AsRef<str>) -> Step {
        self.0.strike("keyboard.up", &[], Chord::parse(key.as_ref()).map(RawInput::Up))
    }

    /// Types key by key. A Shift that is held does not change the text.
    #[track_caller]
    pub fn type_text(&self, text: impl Into<Text>) -> Step {
        let text = text.into().reveal(&self.0.scope.record());
        self.0.strike("keyboard.type_text", &[], Ok(RawInput::Type(text)))
    }

    /// Enters text at once, without any key event.
    #[track_caller]
    pub fn insert_text(&self, text: impl Into<Text>) -> Step {
        let text = text.into().reveal(&self.0.scope.record());
        self.0.strike("keyboard.insert_text", &[], Ok(RawInput::Insert(text)))
    }
}

fn point(x: impl Into<f64>, y: impl Into<f64>) -> Result<ViewportPoint, String> {
    let point = Some(ViewportPoint { x: x.into(), y: y.into() });
    point
        .filter(|ViewportPoint { x, y }| x.is_finite() && y.is_finite())
        .ok_or_else(|| "the point is not a number".to_owned())
}

impl Mouse {
    /// Moves to a point, in one move or in as many as [`steps`](Step::steps) says.
    #[track_caller]
    pub fn move_to(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        self.0.strike("mouse.move_to", &["steps"], point(x, y).map(RawInput::Move))
    }

    /// Moves to a point, and clicks there.
    #[track_caller]
    pub fn click(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        self.0.strike(
            "mouse.click",
            &["button", "click_count"],
            point(x, y).map(|at| RawInput::Click(at, 1)),
        )
    }

    /// Moves to a point, and double-clicks there.
    #[track_caller]
    pub fn dblclick(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        self.0.strike("mouse.dblclick", &["button"], point(x, y).map(|at| RawInput::Click(at, 2)))
    }

    /// Holds a button down where the mouse is.
    #[track_caller]
    pub fn down(&self) -> Step {
        self.0.strike("mouse.down", &["button", "click_count"], Ok(RawInput::ButtonDown))
    }

    /// Releases a button, which drops whatever is being dragged.
    #[track_caller]
    pub fn up(&self) -> Step {
        self.0.strike("mouse.up", &["button", "click_count"], Ok(RawInput::ButtonUp))
    }

    /// Scrolls what is under the mouse, by CSS pixels to the right and down.
    #[track_caller]
    pub fn wheel(&self, right: impl Into<f64>, down: impl Into<f64>) -> Step {
        self.0.strike("mouse.wheel", &[], point(right, down).map(RawInput::Wheel))
    }
}
