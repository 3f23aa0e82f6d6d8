//! The methods of [`Locator`] that act on an element, such as `click` and `fill`.
//!
//! Each returns a [`Step`], which runs when the test awaits it, and first waits for the element. A
//! `mistake` is a message that says how the test has misused the API; the step fails with it when
//! awaited.

use serde::Serialize;
use serde_json::Value;

use super::action_operations::{self, EntryMethod, SetChecked, TextEntry};
use crate::api::step::builder::StepBuilder;
use crate::api::step::options::StepOption;
use crate::api::{Files, Locator, SelectOption, Step, Text};
use crate::config::ActionKind;
use crate::driver::{self, Chord, FingerMove, Gesture, ViewportPoint};
use crate::heal::Purpose;
use crate::operation::StepKind;

const CLICK_OPTIONS: &[StepOption] = &[
    StepOption::Button,
    StepOption::ClickCount,
    StepOption::Modifiers,
    StepOption::Position,
    StepOption::Force,
    StepOption::Steps,
    StepOption::Delay,
    StepOption::Trial,
];
const POINTER_OPTIONS: &[StepOption] =
    &[StepOption::Modifiers, StepOption::Position, StepOption::Force, StepOption::Trial];

/// Actions.
impl Locator {
    /// Clicks with the real mouse, once the element is visible, still, enabled and not covered.
    #[track_caller]
    pub fn click(&self) -> Step {
        self.gesture_step("click", ActionKind::Click, Gesture::Click)
    }

    /// Double-clicks, with the checks of [`click`](Self::click).
    #[track_caller]
    pub fn dblclick(&self) -> Step {
        self.gesture_step("dblclick", ActionKind::Click, Gesture::DoubleClick)
    }

    /// Moves the mouse onto the element, which may be a disabled one.
    #[track_caller]
    pub fn hover(&self) -> Step {
        self.gesture_step("hover", ActionKind::Hover, Gesture::Hover)
    }

    /// Touches the element with a finger. The context needs `has_touch`, or a `device`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Button).name("Menu").tap().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn tap(&self) -> Step {
        self.gesture_step("tap", ActionKind::Click, Gesture::Tap)
    }

    /// Puts a finger on the element, draws it this many CSS pixels to the right and down, and lifts
    /// it. The context needs `has_touch`, or a `device`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Listitem).first().swipe(-200, 0).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn swipe(&self, right: impl Into<f64>, down: impl Into<f64>) -> Step {
        let by = ViewportPoint { x: right.into(), y: down.into() };
        let is_valid = by.x.is_finite() && by.y.is_finite();
        self.finger_step(
            "swipe",
            is_valid.then_some(FingerMove::Swipe(by)),
            "the distance is not a number",
        )
    }

    /// Puts two fingers side by side on the element, and changes their distance by the factor
    /// `scale`: above 1 to zoom in, and below 1 to zoom out. The context needs `has_touch`, or a
    /// `device`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_test_id("map").pinch(2.0).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn pinch(&self, scale: f64) -> Step {
        let movement = (0.1..=10.0).contains(&scale).then_some(FingerMove::Pinch(scale));
        self.finger_step("pinch", movement, "the scale of a pinch is from 0.1 to 10")
    }

    /// Selects all the text of a field or of any other element.
    #[track_caller]
    pub fn select_text(&self) -> Step {
        self.action("select_text", ActionKind::Press, Purpose::Act).step_with((), |attempt, ()| {
            Box::pin(async move {
                driver::element::select_text(
                    attempt.scope.page()?,
                    attempt.target,
                    attempt.input_sent,
                )
                .await
            })
        })
    }

    /// Marks the element on the screen, to help with debugging. The mark stays until another
    /// element is marked or [`Page::hide_highlight`](crate::Page::hide_highlight) is called, and
    /// screenshots show it. The page's DOM does not change.
    #[track_caller]
    pub fn highlight(&self) -> Step {
        self.step_builder("highlight", StepKind::Wait).step_with((), |attempt, ()| {
            Box::pin(async move {
                driver::screenshot::mark(attempt.scope.page()?, attempt.target).await
            })
        })
    }

    /// Clicks a checkbox, radio button or switch unless it is checked, and waits until it is. A
    /// styled box that is hidden behind its label is clicked through the label.
    #[track_caller]
    pub fn check(&self) -> Step {
        self.set_checked_step("check", true)
    }

    /// The opposite of [`check`](Self::check).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Newsletter").uncheck().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn uncheck(&self) -> Step {
        self.set_checked_step("uncheck", false)
    }

    /// Calls [`check`](Self::check) for `true`, and [`uncheck`](Self::uncheck) for `false`.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Newsletter").set_checked(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_checked(&self, checked: bool) -> Step {
        self.set_checked_step("set_checked", checked)
    }

    /// Drags the element onto another with the real mouse. This works with HTML's drag and drop,
    /// and with pages that follow the pointer themselves.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_text("Write the report").drag_to(page.get_by_test_id("done")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn drag_to(&self, target: impl Into<Locator>) -> Step {
        self.drag_step(target.into())
    }

    /// Scrolls until the element is in view. An action such as `click` does that by itself, so this
    /// method is for pages that load more as they are scrolled.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_role(Role::Contentinfo).scroll_into_view_if_needed().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn scroll_into_view_if_needed(&self) -> Step {
        self.action("scroll_into_view_if_needed", ActionKind::Hover, Purpose::Act).step_with(
            (),
            |attempt, ()| {
                Box::pin(async move {
                    driver::element::scroll_into_view(attempt.scope.page()?, attempt.target).await
                })
            },
        )
    }

    /// Gives the element the focus. Fails if the element cannot take it.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Search").focus().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn focus(&self) -> Step {
        self.move_focus("focus", true)
    }

    /// Takes the focus from the element, as leaving a field does.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Email").blur().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn blur(&self) -> Step {
        self.move_focus("blur", false)
    }

    /// Empties a field.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Search").clear().await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn clear(&self) -> Step {
        self.fill_step("clear", "".into())
    }

    /// Fires an event from a script, even where a person could not cause it. `init` holds the
    /// event's properties, or is `()`.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, serde_json::json};
    /// # async fn example(page: Page) -> Result {
    /// page.locator("canvas").dispatch_event("wheel", json!({ "deltaY": 120 })).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn dispatch_event(&self, kind: impl AsRef<str>, init: impl Serialize) -> Step {
        self.dispatch_event_step(kind.as_ref(), serde_json::to_value(init).ok())
    }

    /// Replaces the text of a field or of editable content, as pasting would.
    ///
    /// Date, time, colour and range fields take their value in HTML's format, such as `2031-03-09`.
    #[track_caller]
    pub fn fill(&self, text: impl Into<Text>) -> Step {
        self.fill_step("fill", text.into())
    }

    /// Types key by key after what the field already holds. This is for fields with an input mask
    /// or another key handler.
    #[track_caller]
    pub fn press_sequentially(&self, text: impl Into<Text>) -> Step {
        self.type_step(text.into())
    }

    /// Focuses the element and presses a key such as `Enter`, `a` or `ArrowDown`, or a chord such
    /// as `Shift+Tab` or `ControlOrMeta+a`.
    ///
    /// An `<input>` that did not have the focus gets its caret at the start, and a `<textarea>`
    /// keeps its caret. If the element takes no focus, the key goes to the focused element.
    #[track_caller]
    pub fn press(&self, key: impl AsRef<str>) -> Step {
        self.press_step(key.as_ref())
    }

    /// Chooses the first option of a `<select>` that has this value or label, or the one that a
    /// [`SelectOption`] names. The focus stays where it is.
    #[track_caller]
    pub fn select_option(&self, option: impl Into<SelectOption>) -> Step {
        self.select_step("select_option", vec![option.into()])
    }

    /// Chooses just these options of a `<select multiple>`, each named as for
    /// [`select_option`](Self::select_option).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Toppings").select_options(["Olives", "Basil"]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn select_options(&self, options: impl IntoIterator<Item: Into<SelectOption>>) -> Step {
        self.select_step("select_options", options.into_iter().map(Into::into).collect())
    }

    /// Puts files in an `<input type="file">`, which may be hidden, or in the input of a `<label>`.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, Files};
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Photos").set_input_files(["tests/cat.png", "tests/dog.png"]).await?;
    /// let report = Files::from_bytes("report.csv", "text/csv", "name,total\n");
    /// page.get_by_label("Import").set_input_files(report).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_input_files(&self, files: impl Into<Files>) -> Step {
        self.set_files_step(files.into())
    }
}

// The methods that build the actions' steps. They are not generic, so they are compiled once in
// this crate, and not again in each crate of tests.
impl Locator {
    /// Returns the builder for the step of an action. `kind` selects the settings for the step's
    /// retries. `purpose` says what the element is needed for, in case the element has to be found
    /// in another way than by its locator.
    #[track_caller]
    fn action(&self, name: &str, kind: ActionKind, purpose: Purpose) -> StepBuilder {
        self.step_builder(name, StepKind::Act(Some(kind), purpose))
    }

    #[track_caller]
    fn gesture_step(&self, name: &str, kind: ActionKind, gesture: Gesture) -> Step {
        let is_click = matches!(gesture, Gesture::Click | Gesture::DoubleClick);
        self.action(name, kind, Purpose::Act)
            .accepting(if is_click { CLICK_OPTIONS } else { POINTER_OPTIONS })
            .step(Box::new(action_operations::PointerGesture(gesture)))
    }

    /// Without a `movement`, the step fails with `mistake`.
    #[track_caller]
    fn finger_step(&self, name: &str, movement: Option<FingerMove>, mistake: &str) -> Step {
        let builder = self.action(name, ActionKind::Click, Purpose::Act).accepting(&[
            StepOption::Position,
            StepOption::Force,
            StepOption::Steps,
        ]);
        let Some(movement) = movement else { return builder.invalid_step(mistake.to_owned()) };
        builder.step_with(movement, |attempt, movement| {
            Box::pin(async move {
                driver::element::move_fingers(
                    attempt.scope.page()?,
                    attempt.target,
                    *movement,
                    attempt.input_sent,
                )
                .await
            })
        })
    }

    #[track_caller]
    fn set_checked_step(&self, name: &str, checked: bool) -> Step {
        self.action(name, ActionKind::Check, Purpose::Act)
            .accepting(&[StepOption::Position, StepOption::Force, StepOption::Trial])
            .step(Box::new(SetChecked { checked }))
    }

    #[track_caller]
    fn drag_step(&self, target: Locator) -> Step {
        let builder = self.action("drag_to", ActionKind::Click, Purpose::Act);
        let builder = builder.accepting(&[
            StepOption::Position,
            StepOption::TargetPosition,
            StepOption::Force,
            StepOption::Steps,
            StepOption::Trial,
        ]);
        if !self.is_on_page_of(&target) {
            return builder.invalid_step("the target is on another page".to_owned());
        }
        Step::new(builder, Box::new(|builder| action_operations::drag_and_drop(builder, target)))
    }

    #[track_caller]
    fn move_focus(&self, name: &str, has_focus: bool) -> Step {
        self.action(name, ActionKind::Press, Purpose::Act).step_with(
            has_focus,
            |attempt, has_focus| {
                Box::pin(async move {
                    driver::element::set_focus(
                        attempt.scope.page()?,
                        attempt.target,
                        *has_focus,
                        attempt.input_sent,
                    )
                    .await
                })
            },
        )
    }

    /// `init` is `None` if the test's value could not be turned into JSON.
    #[track_caller]
    fn dispatch_event_step(&self, kind: &str, init: Option<Value>) -> Step {
        let builder = self.action("dispatch_event", ActionKind::Press, Purpose::Act);
        match init.filter(|init| init.is_object() || init.is_null()) {
            Some(init) => builder.step_with((kind.to_owned(), init), |attempt, (kind, init)| {
                Box::pin(async move {
                    driver::element::dispatch_event(
                        attempt.scope.page()?,
                        attempt.target,
                        kind,
                        init,
                        attempt.input_sent,
                    )
                    .await
                })
            }),
            None => builder
                .invalid_step("the event's properties must be a JSON object, or ()".to_owned()),
        }
    }

    #[track_caller]
    fn fill_step(&self, name: &str, text: Text) -> Step {
        self.action(name, ActionKind::Fill, Purpose::Fill)
            .accepting(&[StepOption::Force])
            .step(Box::new(TextEntry::new(&self.scope, text, EntryMethod::Fill)))
    }

    #[track_caller]
    fn type_step(&self, text: Text) -> Step {
        self.action("press_sequentially", ActionKind::Press, Purpose::Act)
            .accepting(&[StepOption::Delay])
            .step(Box::new(TextEntry::new(&self.scope, text, EntryMethod::KeyByKey)))
    }

    #[track_caller]
    fn press_step(&self, key: &str) -> Step {
        let builder =
            self.action("press", ActionKind::Press, Purpose::Act).accepting(&[StepOption::Delay]);
        match Chord::parse(key) {
            Ok(chord) => builder.step_with(chord, |attempt, chord| {
                Box::pin(async move {
                    driver::element::press(
                        attempt.scope.page()?,
                        attempt.target,
                        chord,
                        attempt.input_sent,
                    )
                    .await
                })
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }

    #[track_caller]
    fn select_step(&self, name: &str, wanted: Vec<SelectOption>) -> Step {
        let wanted: Vec<_> =
            wanted.into_iter().map(|option| option.into_choice(self.scope.record())).collect();
        let mut builder =
            self.action(name, ActionKind::Fill, Purpose::Act).accepting(&[StepOption::Force]);
        builder.plan.expected = Some(match wanted.as_slice() {
            [one] => format!("an option {one}"),
            several => {
                let names: Vec<_> = several.iter().map(ToString::to_string).collect();
                format!("the options [{}]", names.join(", "))
            }
        });
        builder.step_with(wanted, |attempt, wanted| {
            Box::pin(async move {
                driver::element::select(
                    attempt.scope.page()?,
                    attempt.target,
                    wanted,
                    attempt.input_sent,
                )
                .await
            })
        })
    }

    #[track_caller]
    fn set_files_step(&self, files: Files) -> Step {
        let builder = self.action("set_input_files", ActionKind::Fill, Purpose::Act);
        match files.resolve(&self.scope.test.info.package_dir) {
            Ok(files) => builder.step_with(files, |attempt, files| {
                Box::pin(async move {
                    driver::element::set_files(
                        attempt.scope.page()?,
                        attempt.target,
                        files,
                        attempt.input_sent,
                    )
                    .await
                })
            }),
            Err(mistake) => builder.invalid_step(mistake),
        }
    }
}
