//! Sends real keyboard input to an element, and uses scripts for the changes that keys cannot make,
//! such as choosing an option or setting a date.
//!
//! Keyboard input is guarded: the page scripts check that the first event reaches the intended
//! element, and keep it from the page if it would reach another element.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document. An input is one
//! action of the test, whether it is done with keys or by a script. To announce an input is to tell
//! the page's documents that the input is coming, so that they can attribute the requests and
//! timers that follow to that input. `input_sent` is marked just before anything is sent that
//! cannot be undone, so that a retry of the action does not send it twice.

use serde_json::Value;

use super::locate::resolve;
use super::target::Target;
use crate::driver::input::guard::{ActiveInput, require_landed};
use crate::driver::input::keyboard::PageKeyboard;
use crate::driver::input::raw::{RawInput, send_raw};
use crate::driver::{Attempt, BrowserPage, Chord, InputSentMarker, Obstacle};
use crate::injected::calls::fields::{self, Caret, OptionChoice};
use crate::injected::calls::input::{self, GuardedEvents, InputDelivery};
use crate::injected::calls::read::{self, Visibility};
use crate::injected::calls::{ElementQuery, PendingCall};
use crate::sync::join_all;

/// A keyboard input whose field has been given the focus.
struct FocusedInput<'a> {
    input: ActiveInput<'a>,
    is_password: bool,
}

/// Replaces the content of a field with `text`. Returns true if the field is a password field.
pub(crate) async fn fill(
    page: &BrowserPage,
    target: &Target,
    text: &str,
    input_sent: &InputSentMarker,
) -> Attempt<bool> {
    let field = resolve_in_usable_frames(page, target).await?;
    let Some(mut focused) = focus(page, &field, Some(text), Caret::End).await? else {
        change_by_script(page, &field, input_sent, &|| fields::pick_value(&field, text)).await?;
        return Ok(false);
    };
    input_sent.mark_sent();
    if text.is_empty() {
        PageKeyboard(page).press(&Chord::parse("Delete").map_err(Obstacle::mistake)?).await?;
    } else {
        PageKeyboard(page).insert_text(&field.context, text).await?;
    }
    let delivery = match focused.input.remove_guards().await {
        // If the guard saw no event, the text has reached no field. That is treated like an input
        // that the guard has blocked, which may be sent again.
        InputDelivery::Unseen => InputDelivery::Blocked,
        delivery => delivery,
    };
    require_landed(page, delivery)?;
    Ok(focused.is_password)
}

/// Focuses the element, and presses and releases keys. Escape during a drag only cancels the drag,
/// and does not move the focus.
pub(crate) async fn press(
    page: &BrowserPage,
    target: &Target,
    chord: &Chord,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let field = resolve_in_usable_frames(page, target).await?;
    let cancels_drag = page.devices().is_drag_cancelled_by(chord);
    if cancels_drag {
        return send_raw(page, &RawInput::Press(chord.clone()), &target.options, input_sent).await;
    }
    let focused = focus(page, &field, None, Caret::Start).await?;
    let mut input = focused.ok_or_else(Obstacle::document_replaced)?.input;
    input_sent.mark_sent();
    PageKeyboard(page).press_for(chord, target.options.delay, input_sent).await?;
    require_landed(page, input.remove_guards().await)
}

/// Focuses the element, and types `text` key by key.
pub(crate) async fn type_text(
    page: &BrowserPage,
    target: &Target,
    text: &str,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let field = resolve_in_usable_frames(page, target).await?;
    let input = focus(page, &field, None, Caret::End).await?.map(|focused| focused.input);
    PageKeyboard(page)
        .type_text(&field.context, text, target.options.delay, input_sent, input)
        .await
}

/// Returns whether keys would now go to a password field, in any frame.
pub(crate) async fn is_password_focused(page: &BrowserPage) -> bool {
    let documents = page.responsive_contexts();
    let calls = join_all(documents.iter().map(fields::is_password_focused));
    let answers = page.unless_leaving(calls).await.unwrap_or_default();
    answers.iter().any(|answer| matches!(answer, Ok(true)))
}

/// Chooses options of a `<select>`.
pub(crate) async fn select(
    page: &BrowserPage,
    target: &Target,
    choices: &[OptionChoice],
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let field = resolve_in_usable_frames(page, target).await?;
    fields::check_options(&field, choices).await?;
    change_by_script(page, &field, input_sent, &|| fields::choose_options(&field, choices)).await
}

/// Gives the element the focus, or takes the focus away.
pub(crate) async fn set_focus(
    page: &BrowserPage,
    target: &Target,
    has_focus: bool,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let element = resolve(page, target).await?.element;
    fields::check_focusable(&element, has_focus).await?;
    change_by_script(page, &element, input_sent, &|| fields::set_focus(&element, has_focus)).await
}

/// Selects all the text of the element, and focuses the element if it is a field.
pub(crate) async fn select_text(
    page: &BrowserPage,
    target: &Target,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let element = resolve(page, target).await?.element;
    if !read::is_visible(&element, Visibility::OwnBox).await? {
        return Err(Obstacle::Unready("it is not visible".to_owned()));
    }
    change_by_script(page, &element, input_sent, &|| fields::select_text(&element)).await
}

/// Dispatches a synthetic event of the type `kind` on the element. `init` has the event's
/// properties.
pub(crate) async fn dispatch_event(
    page: &BrowserPage,
    target: &Target,
    kind: &str,
    init: &Value,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let element = resolve(page, target).await?.element;
    // The answer is ignored: the call is only made because it fails unless exactly one element
    // matches. A hidden element may get events too.
    read::is_visible(&element, Visibility::OwnBox).await?;
    change_by_script(page, &element, input_sent, &|| input::dispatch_event(&element, kind, init))
        .await
}

/// Resolves the target, and checks that every frame on the way to it can take keyboard input.
async fn resolve_in_usable_frames(page: &BrowserPage, target: &Target) -> Attempt<ElementQuery> {
    let resolved = resolve(page, target).await?;
    for frame in &resolved.frames {
        fields::check_field(frame, None).await?;
    }
    Ok(resolved.element)
}

/// Checks the field, announces the input and moves the focus. Moving the focus is part of the
/// input, since leaving the previous field may start a request.
///
/// `text` is the text that is to replace the field's content, if any. Returns `None`, without
/// moving the focus, if `text` cannot be typed into the field, as with a date field.
async fn focus<'a>(
    page: &'a BrowserPage,
    field: &ElementQuery,
    text: Option<&str>,
    caret: Caret,
) -> Attempt<Option<FocusedInput<'a>>> {
    let guarded_events = Some(GuardedEvents::Keyboard);
    let mut input = ActiveInput::plan(page, &field.context).await?;
    if input.has_other_frames() {
        fields::check_field(field, text).await?;
        input.begin_in_other_frames(guarded_events).await;
    }
    let start = input.start_for_target(guarded_events);
    let Some(focused) = fields::focus_field(field, text, caret, start).await? else {
        return Ok(None);
    };
    input.mark_begun();
    if focused.focus_is_in_frame {
        // The focus has moved into an `<iframe>`, so the keys will go to the frame's document. That
        // document's guard would stop them, so the guards are removed.
        input.remove_guards().await;
    }
    Ok(Some(FocusedInput { input, is_password: focused.is_password }))
}

/// Announces an input, and then makes the call `change`, which changes the element by script.
async fn change_by_script(
    page: &BrowserPage,
    element: &ElementQuery,
    input_sent: &InputSentMarker,
    change: &(dyn Fn() -> PendingCall<()> + Sync),
) -> Attempt<()> {
    let _input = ActiveInput::begin_unguarded(page, &element.context).await?;
    input_sent.mark_sent();
    match change().await.map_err(Obstacle::from) {
        Ok(()) => Ok(()),
        // The document went away during the call, so the change may or may not have been made.
        Err(Obstacle::Pending(_)) => require_landed(page, InputDelivery::Unseen),
        // The script makes its checks before it changes anything, so nothing has happened.
        Err(other) => {
            input_sent.clear();
            Err(other)
        }
    }
}
