//! The operations behind a locator's mouse and touch actions, text entry and checking of boxes. A
//! step is one awaited call of a test. Its operation makes one attempt at it, and `crate::step`
//! calls the operation again and again until it works or time is up.
//!
//! To mask a text is to hide it in all of the test's output.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::api::step::builder::StepBuilder;
use crate::api::{Locator, Text};
use crate::driver::{self, Attempt, Gesture, Obstacle};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation};
use crate::redact::Secret;
use crate::session::StepScope;

/// The longest wait for a field's value after a secret was entered. Entering the text may have
/// started a navigation, during which the page does not answer.
const READ_BACK_TIME: Duration = Duration::from_millis(500);

/// After a secret is entered, the field's value is masked only if it has at least this many bytes.
/// A shorter value, such as one digit of a code that is split over several fields, would also be
/// found in unrelated text.
const SHORTEST_MASKED_VALUE: usize = 4;

/// The longest wait for the mouse button's release after a failed drag. A page that has hung must
/// not keep the failure from being reported.
const RELEASE_TIME: Duration = Duration::from_secs(1);

/// Clicks, hovers over or taps an element, or grabs it: presses the mouse button to begin a drag.
pub(super) struct PointerGesture(pub Gesture);

impl Operation for PointerGesture {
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

/// Runs `drag_to` as two steps, the grab and the drop, so that each waits for its own element.
pub(super) fn drag_and_drop(mut grab: StepBuilder, target: Locator) -> BoxFuture<'static, Result> {
    let mut drop = grab.second_part(&target.definition);
    drop.plan.operation_options.position = grab.plan.operation_options.drop_position;
    drop.plan.operation_options.force = grab.plan.operation_options.force;
    drop.plan.operation_options.steps = grab.plan.operation_options.steps;
    let is_trial = grab.plan.operation_options.is_trial;
    drop.plan.operation_options.is_trial = is_trial;
    if let Some(mistake) = target.definition.selector.mistake() {
        grab.plan.mistake = Some(format!("in the target, {mistake}"));
    }
    Box::pin(async move {
        grab.run(&mut PointerGesture(Gesture::Grab)).await?;
        let dropped = drop
            .step_with((), |attempt, ()| {
                Box::pin(async move {
                    driver::element::drop_on(
                        attempt.scope.page()?,
                        attempt.target,
                        attempt.input_sent,
                    )
                    .await
                })
            })
            .await;
        if dropped.is_err()
            && !is_trial
            && let Some(page) = target.scope.driver.as_page()
        {
            let _ = tokio::time::timeout(RELEASE_TIME, driver::input::abandon_drag(page)).await;
        }
        dropped
    })
}

pub(super) enum EntryMethod {
    /// Replaces the field's text at once.
    Fill,
    /// Appends to the field's text with one key press for each character.
    KeyByKey,
}

/// Enters text in a field. A secret is masked. So is text that goes into a password field, unless
/// it is so short or common, like "admin", that it would also be found in unrelated text.
pub(super) struct TextEntry {
    text: String,
    method: EntryMethod,
    is_secret: bool,
    scope: Arc<StepScope>,
}

impl TextEntry {
    pub fn new(scope: &Arc<StepScope>, text: Text, method: EntryMethod) -> Self {
        let is_secret = text.is_secret();
        Self { text: text.into_string(scope.record()), method, is_secret, scope: Arc::clone(scope) }
    }
}

impl Operation for TextEntry {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            self.scope.test.inputs.note_typed(&self.text);
            match self.method {
                EntryMethod::KeyByKey => {
                    driver::element::type_text(page, target, &self.text, input_sent).await?;
                    self.scope.mask_if_password_is_focused(&self.text).await;
                }
                EntryMethod::Fill => {
                    let is_password =
                        driver::element::fill(page, target, &self.text, input_sent).await?;
                    if is_password {
                        self.scope.mask_password(&self.text);
                    }
                }
            }
            // The field's formatting script or its `maxlength` may have changed the secret, so the
            // field's value is masked too.
            if self.is_secret
                && let Ok(Ok(value)) =
                    tokio::time::timeout(READ_BACK_TIME, driver::element::value(page, target)).await
                && value.text.len() >= SHORTEST_MASKED_VALUE
            {
                self.scope.record().add_secret(&Secret::new(value.text));
            }
            Ok(())
        })
    }
}

/// Clicks a checkbox or a radio button if it is not in the wanted state, and then waits for that
/// state. Fails without a click if a checked radio button is to be unchecked.
pub(super) struct SetChecked {
    pub checked: bool,
}

impl Operation for SetChecked {
    type Output = ();

    fn attempt<'a>(
        &'a mut self,
        AttemptContext { scope, target, input_sent, .. }: AttemptContext<'a>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let page = scope.page()?;
            // After the click, later attempts only watch: a second click would undo the first.
            if input_sent.last_sent_at().is_none() {
                if driver::element::is_checked(page, target).await? == self.checked {
                    return Ok(());
                }
                if !self.checked && driver::element::property(page, target, "radio", "").await? {
                    return Err(Obstacle::mistake(
                        "a radio button cannot be unchecked; check another",
                    ));
                }
                driver::element::perform_gesture(page, target, Gesture::Click, input_sent).await?;
            }
            if target.options.is_trial {
                return Ok(());
            }
            match driver::element::has_become_checked(page, target, self.checked).await? {
                true => Ok(()),
                false if self.checked => {
                    Err(Obstacle::Unready("it was clicked, but is not checked".to_owned()))
                }
                false => Err(Obstacle::Unready("it was clicked, but is still checked".to_owned())),
            }
        })
    }
}
