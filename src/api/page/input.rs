//! [`Keyboard`], [`Mouse`] and [`Touchscreen`], for input that is aimed at no element.
//!
//! Each method returns a [`Step`], which sends the input when the test awaits it.

use std::sync::Arc;

use crate::api::step::options::StepOption;
use crate::api::{Page, Step, Text};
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
pub struct Keyboard(pub(crate) Page);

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
pub struct Mouse(pub(crate) Page);

/// Touches points of the viewport, in CSS pixels. Nothing checks what is there, so prefer
/// [`Locator::tap`](crate::Locator::tap) and [`Locator::swipe`](crate::Locator::swipe).
#[derive(Clone, Debug)]
pub struct Touchscreen(pub(crate) Page);

impl Touchscreen {
    /// Touches a point, and lifts the finger again.
    #[track_caller]
    pub fn tap(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        input_step(
            &self.0,
            "touchscreen.tap",
            &[],
            checked_point([x.into(), y.into()]).map(RawInput::Tap),
        )
    }

    /// Draws a finger from one point to another.
    #[track_caller]
    pub fn swipe<N: Into<f64>>(&self, from: (N, N), to: (N, N)) -> Step {
        let [from, to] = [from, to].map(|(x, y)| checked_point([x.into(), y.into()]));
        let swipe = from.and_then(|from| Ok(RawInput::Swipe([from, to?])));
        input_step(&self.0, "touchscreen.swipe", &[StepOption::Steps], swipe)
    }
}

fn checked_point([x, y]: [f64; 2]) -> Result<ViewportPoint, String> {
    match x.is_finite() && y.is_finite() {
        true => Ok(ViewportPoint { x, y }),
        false => Err("the point is not a number".to_owned()),
    }
}

impl Keyboard {
    /// Presses and releases a key, or a combination such as `Control+A`. Keys are named as for
    /// [`Locator::press`](crate::Locator::press).
    #[track_caller]
    pub fn press(&self, key: impl AsRef<str>) -> Step {
        self.send_key("keyboard.press", &[StepOption::Delay], key.as_ref(), RawInput::Press)
    }

    /// Holds a key down. A modifier applies to all later keys and clicks. A key that is already
    /// down repeats.
    #[track_caller]
    pub fn down(&self, key: impl AsRef<str>) -> Step {
        self.send_key("keyboard.down", &[], key.as_ref(), RawInput::Down)
    }

    /// Releases a key.
    #[track_caller]
    pub fn up(&self, key: impl AsRef<str>) -> Step {
        self.send_key("keyboard.up", &[], key.as_ref(), RawInput::Up)
    }

    /// Types key by key. A Shift that is held does not change the text.
    #[track_caller]
    pub fn type_text(&self, text: impl Into<Text>) -> Step {
        self.send_text("keyboard.type_text", &[StepOption::Delay], text.into(), RawInput::Type)
    }

    /// Enters text at once, without any key event.
    #[track_caller]
    pub fn insert_text(&self, text: impl Into<Text>) -> Step {
        self.send_text("keyboard.insert_text", &[], text.into(), RawInput::Insert)
    }

    #[track_caller]
    fn send_key(
        &self,
        name: &str,
        options: &'static [StepOption],
        key: &str,
        input: fn(Chord) -> RawInput,
    ) -> Step {
        input_step(&self.0, name, options, Chord::parse(key).map(input))
    }

    #[track_caller]
    fn send_text(
        &self,
        name: &str,
        options: &'static [StepOption],
        text: Text,
        input: fn(String) -> RawInput,
    ) -> Step {
        let text = text.into_string(self.0.scope.record());
        input_step(&self.0, name, options, Ok(input(text)))
    }
}

const BUTTON_OPTIONS: &[StepOption] = &[StepOption::Button, StepOption::ClickCount];

impl Mouse {
    /// Moves to a point, in one move or in as many as [`steps`](Step::steps) says.
    #[track_caller]
    pub fn move_to(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        self.send_at("mouse.move_to", &[StepOption::Steps], [x.into(), y.into()], RawInput::Move)
    }

    /// Moves to a point, and clicks there.
    #[track_caller]
    pub fn click(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        let options = &[StepOption::Button, StepOption::ClickCount, StepOption::Delay];
        self.send_at("mouse.click", options, [x.into(), y.into()], |at| RawInput::Click(at, 1))
    }

    /// Moves to a point, and double-clicks there.
    #[track_caller]
    pub fn dblclick(&self, x: impl Into<f64>, y: impl Into<f64>) -> Step {
        self.send_at(
            "mouse.dblclick",
            &[StepOption::Button, StepOption::Delay],
            [x.into(), y.into()],
            |at| RawInput::Click(at, 2),
        )
    }

    /// Holds a button down where the mouse is.
    #[track_caller]
    pub fn down(&self) -> Step {
        input_step(&self.0, "mouse.down", BUTTON_OPTIONS, Ok(RawInput::ButtonDown))
    }

    /// Releases a button, which drops whatever is being dragged.
    #[track_caller]
    pub fn up(&self) -> Step {
        input_step(&self.0, "mouse.up", BUTTON_OPTIONS, Ok(RawInput::ButtonUp))
    }

    /// Scrolls what is under the mouse, by CSS pixels to the right and down.
    #[track_caller]
    pub fn wheel(&self, right: impl Into<f64>, down: impl Into<f64>) -> Step {
        self.send_at("mouse.wheel", &[], [right.into(), down.into()], RawInput::Wheel)
    }

    #[track_caller]
    fn send_at(
        &self,
        name: &str,
        options: &'static [StepOption],
        point: [f64; 2],
        input: fn(ViewportPoint) -> RawInput,
    ) -> Step {
        input_step(&self.0, name, options, checked_point(point).map(input))
    }
}

/// Builds a step that sends `input`. If `input` is an error, the step fails with that message.
#[track_caller]
fn input_step(
    page: &Page,
    name: &str,
    options: &'static [StepOption],
    input: Result<RawInput, String>,
) -> Step {
    let builder = page
        .step_builder(name, StepKind::Act(Some(ActionKind::Press), Purpose::Act))
        .accepting(options);
    match input {
        Ok(input) => {
            builder.step_with((input, Arc::clone(&page.scope)), |attempt, (input, scope)| {
                Box::pin(async move {
                    if let RawInput::Type(text) | RawInput::Insert(text) = input {
                        scope.test.inputs.note_typed(text);
                        scope.mask_if_password_is_focused(text).await;
                    }
                    driver::input::send_raw(
                        attempt.scope.page()?,
                        input,
                        &attempt.target.options,
                        attempt.input_sent,
                    )
                    .await
                })
            })
        }
        Err(mistake) => builder.invalid_step(mistake),
    }
}
