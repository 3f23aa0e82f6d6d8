//! Input that is aimed at no element, and goes wherever the mouse or the focus is, as with
//! `page.mouse()` and `page.keyboard()`. Nothing checks where such input lands.
//!
//! `send_raw` sends the input that a test has asked for, and marks `input_sent` just before. The
//! mark keeps the test's call from being tried again, which would send the input twice. Scrolling
//! and pressing Escape on an AI model's advice are not the test's input, and so set no mark.

use super::guard::ActiveInput;
use super::keyboard::PageKeyboard;
use super::keys::Chord;
use super::mouse::{FINGER_STEPS, PageMouse, require_touch_screen};
use super::sent_marker::InputSentMarker;
use crate::driver::page::next_frame;
use crate::driver::{Attempt, BrowserPage, Obstacle, OperationOptions};
use crate::injected::calls::input::await_tap_click;
use crate::protocol::ViewportPoint;

#[derive(Clone)]
pub(crate) enum RawInput {
    /// Presses keys and releases them.
    Press(Chord),
    /// Presses keys and keeps them down.
    Down(Chord),
    Up(Chord),
    /// Types text key by key.
    Type(String),
    /// Inserts text with no key events.
    Insert(String),
    Move(ViewportPoint),
    /// Clicks at a point this many times, unless the step's options give a `click_count`.
    Click(ViewportPoint, u32),
    ButtonDown,
    ButtonUp,
    /// Turns the wheel by this many pixels to the right and down.
    Wheel(ViewportPoint),
    Tap(ViewportPoint),
    /// Draws a finger from one point to another.
    Swipe([ViewportPoint; 2]),
}

/// Sends one raw input. Of `options`, only the button, the click count, `delay` and `steps` (the
/// number of moves that the mouse makes on its way) apply.
pub(crate) async fn send_raw(
    page: &BrowserPage,
    input: &RawInput,
    options: &OperationOptions,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    if matches!(input, RawInput::Tap(_) | RawInput::Swipe(_)) {
        require_touch_screen(page)?;
    }
    let document = page.main_context()?;
    let _input = ActiveInput::begin_unguarded(page, &document).await?;
    input_sent.mark_sent();
    let mouse = PageMouse(page);
    let keyboard = PageKeyboard(page);
    let click_count = options.click_count.unwrap_or(1);
    let cancels_drag = |chord| page.devices().is_drag_cancelled_by(chord);
    match input {
        RawInput::Press(chord) | RawInput::Down(chord) if cancels_drag(chord) => {
            mouse.cancel_drag().await?
        }
        RawInput::Press(chord) => keyboard.press_for(chord, options.delay, input_sent).await?,
        RawInput::Down(chord) => keyboard.set_keys(chord, true).await?,
        RawInput::Up(chord) => keyboard.set_keys(chord, false).await?,
        RawInput::Type(text) => {
            keyboard.type_text(&document, text, options.delay, input_sent, None).await?
        }
        RawInput::Insert(text) => keyboard.insert_text(&document, text).await?,
        RawInput::Move(to) => mouse.move_to(*to, options.steps.unwrap_or(1)).await?,
        RawInput::Click(at, clicks) => {
            let clicks = options.click_count.unwrap_or(*clicks);
            let mut events = vec![mouse.move_event(*at)];
            if let Some(delay) = options.delay {
                mouse.perform(events).await?;
                let unchecked = std::future::ready(Ok(()));
                return mouse
                    .click_slowly(options.button, clicks, delay, input_sent, unchecked)
                    .await;
            }
            events.extend(mouse.click_events(options.button, clicks));
            mouse.perform(events).await?;
        }
        RawInput::Tap(at) => {
            mouse.perform(vec![mouse.tap_event(*at)]).await?;
            page.unless_leaving(await_tap_click(&document)).await;
        }
        RawInput::Swipe(line) => {
            mouse.perform(vec![mouse.touch_event(&[*line])]).await?;
            mouse.move_fingers(&[*line], options.steps.unwrap_or(FINGER_STEPS), input_sent).await?;
        }
        RawInput::ButtonDown => {
            mouse.perform(vec![mouse.hold_event(options.button, click_count)]).await?;
        }
        RawInput::ButtonUp => mouse.release(options.button, click_count).await?,
        RawInput::Wheel(by) => {
            let over = page.devices().position();
            mouse.turn_wheel(over, *by).await?;
            // Wait for two animation frames: the page gets the wheel event in the first, and
            // scrolls in the second.
            next_frame(page).await?;
            next_frame(page).await?;
        }
    }
    Ok(())
}

/// Turns the wheel by most of a screen, down or up, over a point of the viewport or else over its
/// centre. The mouse's own position does not change.
pub(crate) async fn scroll_by_screen(
    page: &BrowserPage,
    over: Option<[i32; 2]>,
    is_down: bool,
) -> Attempt<()> {
    let size = page.viewport();
    let centre = [size.width / 2, size.height / 2].map(f64::from);
    let [x, y] = over.map_or(centre, |point| point.map(f64::from));
    let _input = ActiveInput::begin_unguarded(page, &page.main_context()?).await?;
    let by = ViewportPoint { x: 0.0, y: f64::from(size.height) * if is_down { 0.9 } else { -0.9 } };
    PageMouse(page).turn_wheel(ViewportPoint { x, y }, by).await?;
    next_frame(page).await
}

pub(crate) async fn press_escape(page: &BrowserPage) -> Attempt<()> {
    let _input = ActiveInput::begin_unguarded(page, &page.main_context()?).await?;
    PageKeyboard(page).press(&Chord::parse("Escape").map_err(Obstacle::mistake)?).await
}

/// Ends a drag that cannot be completed, so that nothing is dropped and nothing is clicked.
pub(crate) async fn abandon_drag(page: &BrowserPage) {
    PageMouse(page).abandon_drag().await;
}
