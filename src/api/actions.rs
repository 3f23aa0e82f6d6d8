//! What a locator can do.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::step::Draft;
use super::{Locator, SelectOption, Step, Text};
use crate::config::ActionKind;
use crate::driver::{self, Attempt, Chord, Gesture, Obstacle};
use crate::heal::Purpose;
use crate::operation::{AttemptContext, Operation, StepKind};
use crate::redact::Secret;
use crate::session::StepScope;
use futures_util::future::BoxFuture;

/// Typing may have started a navigation, and then the field does not answer.
const READ_BACK_TIME: Duration = Duration::from_millis(500);

/// A page that has hung must not keep a failed drag from being reported.
const LET_GO_TIME: Duration = Duration::from_secs(1);

const CLICKING: &[&str] = &["button", "click_count", "modifiers", "position", "force", "steps"];
const POINTING: &[&str] = &["modifiers", "position", "force"];

impl Locator {
    /// Clicks with the real mouse, once the element is visible, still, enabled and not covered.
    #[track_caller]
    pub fn click(&self) -> Step {
        self.point("click", ActionKind::Click, Gesture::Click)
    }

    /// Double-clicks, with the checks of [`click`](Self::click).
    #[track_caller]
    pub fn dblclick(&self) -> Step {
        self.point("dblclick", ActionKind::Click, Gesture::DoubleClick)
    }

    /// Moves the mouse onto the element, which may be a disabled one.
    #[track_caller]
    pub fn hover(&self) -> Step {
        self.point("hover", ActionKind::Hover, Gesture::Hover)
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
        self.point("tap", ActionKind::Click, Gesture::Tap)
    }

    /// Clicks a checkbox, radio button or switch unless it is checked, and waits until it is. A
    /// styled box that is hidden behind its label is clicked through the label.
    #[track_caller]
    pub fn check(&self) -> Step {
        self.tick("check", true)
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
        self.tick("uncheck", false)
    }

    /// [`check`](Self::check) or [`uncheck`](Self::uncheck).
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_label("Newsletter").set_checked(true).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn set_checked(&self, checked: bool) -> Step {
        self.tick("set_checked", checked)
    }

    /// Drags the element onto another with the real mouse. That serves HTML's drag and drop as
    /// well as pages that follow the pointer themselves.
    ///
    /// ```no_run
    /// # use mendwright::prelude::*;
    /// # async fn example(page: Page) -> Result {
    /// page.get_by_text("Write the report").drag_to(page.get_by_test_id("done")).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn drag_to(&self, target: impl Into<Locator>) -> Step {
        let draft = self.action("drag_to", ActionKind::Click, Purpose::Act);
        let draft = draft.taking(&["position", "target_position", "force", "steps"]);
        let target = target.into();
        if !self.is_on_page_of(&target) {
            return draft.refuse("the target is on another page".to_owned());
        }
        Step::new(draft, move |mut grab| {
            let mut drop = grab.sequel(&target.subject);
            drop.plan.operation_options.position = grab.plan.operation_options.drop_position;
            drop.plan.operation_options.force = grab.plan.operation_options.force;
            drop.plan.operation_options.steps = grab.plan.operation_options.steps;
            if let Some(mistake) = target.subject.selector.mistake() {
                grab.plan.mistake = Some(format!("in the target, {mistake}"));
            }
            Box::pin(async move {
                grab.climb(Point(Gesture::Grab)).await?;
                let dropped = drop
                    .step_with((), |turn, ()| {
                        Box::pin(async move {
                            driver::element::drop_on(
                                turn.scope.page()?,
                                turn.target,
                                turn.input_sent,
                            )
                            .await
                        })
                    })
                    .await;
                if dropped.is_err()
                    && let Some(page) = target.scope.driver.as_page()
                {
                    let _ =
                        tokio::time::timeout(LET_GO_TIME, driver::input::abandon_drag(page)).await;
                }
                dropped
            })
        })
    }

    /// Scrolls until the element is in sight, as every action does by itself. It is for pages that
    /// load more as they are scrolled.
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
            |turn, ()| {
                Box::pin(async move {
                    driver::element::scroll_into_view(turn.scope.page()?, turn.target).await
                })
            },
        )
    }

    /// Gives the element the focus, and fails if it can take none.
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
        self.action("clear", ActionKind::Fill, Purpose::Fill)
            .taking(&["force"])
            .step(self.entry("".into(), false))
    }

    /// Fires an event from a script, whether or not a person could. `init` holds its properties,
    /// or is `()`.
    ///
    /// ```no_run
    /// # use mendwright::{prelude::*, serde_json::json};
    /// # async fn example(page: Page) -> Result {
    /// page.locator("canvas").dispatch_event("wheel", json!({ "deltaY": 120 })).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn dispatch_event(&self, kind: impl AsRef<str>, init: impl Serialize) -> Step {
        let draft = self.action("dispatch_event", ActionKind::Press, Purpose::Act);
        match serde_json::to_value(init).ok().filter(|init| init.is_object() || init.is_null()) {
            Some(init) => {
                draft.step_with((kind.as_ref().to_owned(), init), |turn, (kind, init)| {
                    Box::pin(async move {
                        driver::element::dispatch_event(
                            turn.scope.page()?,
                            turn.target,
                            kind,
                            init,
                            turn.input_sent,
                        )
                        .await
                    })
                })
            }
            None => draft.refuse("the event's properties must be a JSON object, or ()".to_owned()),
        }
    }

    /// Replaces the text of a field or of editable content, as pasting would.
    ///
    /// Date, time, colour and range fields take their value in HTML's format, such as `2031-03-09`.
    #[track_caller]
    pub fn fill(&self, text: impl Into<Text>) -> Step {
        self.action("fill", ActionKind::Fill, Purpose::Fill)
            .taking(&["force"])
            .step(self.entry(text.into(), false))
    }

    /// Types key by key after what the field already holds, for masks and other key handlers.
    #[track_caller]
    pub fn press_sequentially(&self, text: impl Into<Text>) -> Step {
        self.action("press_sequentially", ActionKind::Press, Purpose::Act)
            .step(self.entry(text.into(), true))
    }

    /// Focuses the element and presses a key such as `Enter`, `a` or `ArrowDown`, or a chord such
    /// as `Shift+Tab` or `ControlOrMeta+a`.
    ///
    /// An `<input>` that did not have the focus gets its caret at the start, and a `<textarea>`
    /// keeps its own. If the element takes no focus, the key goes to the one that has it.
    #[track_caller]
    pub fn press(&self, key: impl AsRef<str>) -> Step {
        let draft = self.action("press", ActionKind::Press, Purpose::Act);
        match Chord::parse(key.as_ref()) {
            Ok(chord) => draft.step_with(chord, |turn, chord| {
                Box::pin(async move {
                    driver::element::press(turn.scope.page()?, turn.target, chord, turn.input_sent)
                        .await
                })
            }),
            Err(mistake) => draft.refuse(mistake),
        }
    }

    /// Chooses the first option of a `<select>` that has this value or label, or the one that a
    /// [`SelectOption`] names. The focus stays where it is.
    #[track_caller]
    pub fn select_option(&self, option: impl Into<SelectOption>) -> Step {
        self.select("select_option", vec![option.into()])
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
        self.select("select_options", options.into_iter().map(Into::into).collect())
    }

    #[track_caller]
    fn select(&self, name: &str, wanted: Vec<SelectOption>) -> Step {
        let wanted: Vec<_> =
            wanted.into_iter().map(|option| option.reveal(&self.scope.record())).collect();
        let mut draft = self.action(name, ActionKind::Fill, Purpose::Act).taking(&["force"]);
        draft.plan.expected = Some(match wanted.as_slice() {
            [one] => format!("an option {one}"),
            several => {
                let names: Vec<_> = several.iter().map(ToString::to_string).collect();
                format!("the options [{}]", names.join(", "))
            }
        });
        draft.step_with(wanted, |turn, wanted| {
            Box::pin(async move {
                driver::element::select(turn.scope.page()?, turn.target, wanted, turn.input_sent)
                    .await
            })
        })
    }

    #[track_caller]
    fn tick(&self, name: &str, wanted: bool) -> Step {
        self.action(name, ActionKind::Check, Purpose::Act)
            .taking(&["position", "force"])
            .step(Check(wanted))
    }

    #[track_caller]
    fn move_focus(&self, name: &str, has_focus: bool) -> Step {
        self.action(name, ActionKind::Press, Purpose::Act).step_with(
            has_focus,
            |turn, has_focus| {
                Box::pin(async move {
                    driver::element::set_focus(
                        turn.scope.page()?,
                        turn.target,
                        *has_focus,
                        turn.input_sent,
                    )
                    .await
                })
            },
        )
    }

    fn entry(&self, text: Text, by_key: bool) -> Entry {
        let (is_secret, scope) = (text.is_secret(), Arc::clone(&self.scope));
        Entry { text: text.reveal(&self.scope.record()), by_key, is_secret, scope }
    }

    #[track_caller]
    pub(super) fn action(&self, name: &str, kind: ActionKind, purpose: Purpose) -> Draft {
        self.draft(name, StepKind::Act(Some(kind), purpose))
    }

    #[track_caller]
    fn point(&self, name: &str, kind: ActionKind, gesture: Gesture) -> Step {
        let is_click = matches!(gesture, Gesture::Click | Gesture::DoubleClick);
        self.action(name, kind, Purpose::Act)
            .taking(if is_click { CLICKING } else { POINTING })
            .step(Point(gesture))
    }
}

struct Point(Gesture);

impl Operation for Point {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            driver::element::perform_gesture(page, target, self.0, input_sent).await
        })
    }
}

struct Entry {
    text: String,
    by_key: bool,
    is_secret: bool,
    scope: Arc<StepScope>,
}

impl Operation for Entry {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            self.scope.test.inputs.note_typed(&self.text);
            if self.by_key {
                driver::element::type_text(page, target, &self.text, input_sent).await?;
                self.scope.mask_if_password_is_focused(&self.text).await;
            } else if driver::element::fill(page, target, &self.text, input_sent).await? {
                self.scope.mask_password(&self.text);
            }
            // A mask or a `maxlength` gives the secret another form. One box of a code is too short to
            // look for.
            if self.is_secret
                && let Ok(Ok(value)) =
                    tokio::time::timeout(READ_BACK_TIME, driver::element::value(page, target)).await
                && value.text.len() >= 4
            {
                self.scope.record().add_secret(&Secret::new(value.text));
            }
            Ok(())
        })
    }
}

/// Holds the state that is wanted.
struct Check(bool);

impl Operation for Check {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            // After the click, later attempts only watch: a second click would undo the first.
            if input_sent.last_sent_at().is_none() {
                if driver::element::is_checked(page, target).await? == self.0 {
                    return Ok(());
                }
                if !self.0 && driver::element::property(page, target, "radio", "").await? {
                    return Err(Obstacle::mistake(
                        "a radio button cannot be unchecked; check another",
                    ));
                }
                driver::element::perform_gesture(page, target, Gesture::Click, input_sent).await?;
            }
            match driver::element::has_become_checked(page, target, self.0).await? {
                true => Ok(()),
                false if self.0 => {
                    Err(Obstacle::Unready("it was clicked, but is not checked".to_owned()))
                }
                false => Err(Obstacle::Unready("it was clicked, but is still checked".to_owned())),
            }
        })
    }
}
