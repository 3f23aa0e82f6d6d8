//! Sends real mouse or touch input to an element: hovers, clicks, taps, swipes, pinches, and the
//! two halves of a drag.
//!
//! The input is normally guarded: the page scripts check that the events reach the intended
//! element, and keep them from the page if they would reach another element. There is no guard if
//! the test has set the `force` option, if the element is a frame, or while the mouse is dragging.
//!
//! The page scripts are Mendwright's own JavaScript, which runs in every document. To announce an
//! input is to tell the page's documents that the input is coming, so that they can attribute the
//! requests and timers that follow to that input. `input_sent` is marked just before anything is
//! sent that cannot be undone. The mark keeps the test's call from being tried again, which would
//! send the input twice. A hover that has missed its element clears the mark again.

use super::locate::{ResolvedLocator, resolve};
use super::read::{bounding_box, property};
use super::target::{OperationOptions, Target};
use crate::driver::input::guard::{ActiveInput, require_landed};
use crate::driver::input::keyboard::PageKeyboard;
use crate::driver::input::mouse::{FINGER_STEPS, PageMouse, require_touch_screen};
use crate::driver::{Attempt, BrowserPage, InputSentMarker, MouseButton, Obstacle};
use crate::injected::calls::input::{
    self, AimOptions, GuardedEvents, InputDelivery, InputStart, PointerAim,
};
use crate::injected::calls::{ElementQuery, ScriptContext};
use crate::protocol::{InputEvent, ViewportPoint};

/// How many pixels the pressed mouse moves to begin a drag. The distance is above the thresholds of
/// the browsers and of the usual drag libraries.
const DRAG_START_DISTANCE: f64 = 11.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gesture {
    Hover,
    Click,
    DoubleClick,
    Tap,
    /// Presses the left button and keeps it down, as the first half of a drag.
    Grab,
}

/// An input that has been announced to the page, and whose events can now be sent.
struct AimedInput<'a> {
    /// Where to send the events, in the page's viewport.
    point: ViewportPoint,
    /// The document that holds the element.
    document: ScriptContext,
    input: ActiveInput<'a>,
}

/// Checks that the element can take pointer input, finds where to point, and announces the input to
/// every frame.
async fn aim<'a>(
    page: &'a BrowserPage,
    target: &Target,
    needs_enabled: bool,
    guarded_events: Option<GuardedEvents>,
) -> Attempt<AimedInput<'a>> {
    let ResolvedLocator { frames, element } = resolve(page, target).await?;
    let mut input = ActiveInput::plan(page, &element.context).await?;
    // On a page without frames, the call that aims also announces the input.
    let has_no_frames = frames.is_empty() && !input.has_other_frames();
    let start = has_no_frames.then(|| input.start_for_target(guarded_events));
    let options = aim_options(page, target, needs_enabled, start);
    let PointerAim { point, is_frame } = find_point(&frames, &element, options).await?;
    if has_no_frames && !is_frame {
        // The element's document has been told already. Announce the input to any frames that were
        // added while the scripts waited for the element to stop moving.
        input.begin_in_other_frames(guarded_events).await;
    } else {
        input.begin(guarded_events.filter(|_| !is_frame)).await?;
    }
    Ok(AimedInput { point, document: element.context, input })
}

/// Makes the checks that come before pointer input, scrolling included, and sends no input.
async fn check_usable(page: &BrowserPage, target: &Target, needs_enabled: bool) -> Attempt<()> {
    let ResolvedLocator { frames, element } = resolve(page, target).await?;
    let options = aim_options(page, target, needs_enabled, None);
    find_point(&frames, &element, options).await.map(drop)
}

fn aim_options(
    page: &BrowserPage,
    target: &Target,
    needs_enabled: bool,
    start: Option<InputStart>,
) -> AimOptions {
    AimOptions {
        needs_enabled,
        stable_frames: page.settings().settle.stable_frames,
        offset: target.point,
        position: target.options.position,
        start,
    }
}

/// Checks the element and the frames around it. The point that is returned is in the page's
/// viewport.
async fn find_point(
    frames: &[ElementQuery],
    element: &ElementQuery,
    options: AimOptions,
) -> Attempt<PointerAim> {
    let stable_frames = options.stable_frames;
    let mut aim = input::aim_pointer(element, options).await?;
    for frame in frames.iter().rev() {
        aim.point = input::aim_through_frame(frame, aim.point, stable_frames).await?;
    }
    Ok(aim)
}

/// How fingers move from a point of an element.
#[derive(Clone, Copy)]
pub(crate) enum FingerMove {
    /// One finger moves by this many pixels to the right and down.
    Swipe(ViewportPoint),
    /// The distance between two fingers changes by this factor.
    Pinch(f64),
}

/// Returns how far from the point that is aimed at each finger of a pinch starts. Fails unless both
/// fingers would come down on the element, since the guard checks only the first.
async fn find_pinch_spread(page: &BrowserPage, target: &Target, factor: f64) -> Attempt<f64> {
    let ResolvedLocator { frames, element } = resolve(page, target).await?;
    let options = || aim_options(page, target, true, None);
    let centre = find_point(&frames, &element, options()).await?.point;
    let [left, top, width, _] = bounding_box(page, target).await?.unwrap_or_default();
    // At their widest, the fingers stay within the element and the viewport.
    let right = (left + width).min(f64::from(page.viewport().width));
    let widest = (centre.x - left.max(0.0)).min(right - centre.x) * 0.9;
    let spread = widest / factor.max(1.0);
    for x in [centre.x - spread, centre.x + spread] {
        let offset = Some([x - left, centre.y - top].map(|pixels| pixels.round() as i32));
        find_point(&frames, &element, AimOptions { offset, position: None, ..options() }).await?;
    }
    Ok(spread)
}

/// Swipes or pinches on the element. Fails if a finger does not come down on the element.
pub(crate) async fn move_fingers(
    page: &BrowserPage,
    target: &Target,
    movement: FingerMove,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    require_touch_screen(page)?;
    let spread = match movement {
        FingerMove::Swipe(_) => 0.0,
        FingerMove::Pinch(factor) => find_pinch_spread(page, target, factor).await?,
    };
    let guarded_events = (!target.options.force).then_some(GuardedEvents::Pointer);
    let AimedInput { point, mut input, .. } = aim(page, target, true, guarded_events).await?;
    let moved = |right: f64, down: f64| ViewportPoint { x: point.x + right, y: point.y + down };
    let lines = match movement {
        FingerMove::Swipe(by) => vec![[point, moved(by.x, by.y)]],
        FingerMove::Pinch(factor) => {
            [-spread, spread].map(|right| [moved(right, 0.0), moved(right * factor, 0.0)]).to_vec()
        }
    };
    input_sent.mark_sent();
    let mouse = PageMouse(page);
    mouse.perform(vec![mouse.touch_event(&lines)]).await?;
    if let Err(obstacle) = require_landed(page, input.remove_guards().await) {
        return mouse.lift_fingers().await.and(Err(obstacle));
    }
    mouse.move_fingers(&lines, target.options.steps.unwrap_or(FINGER_STEPS), input_sent).await
}

/// Performs a gesture on the element. If the input is guarded, fails if the input did not reach the
/// element. A hover while the left button is down continues a drag, and so is not guarded.
pub(crate) async fn perform_gesture(
    page: &BrowserPage,
    target: &Target,
    gesture: Gesture,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    if gesture == Gesture::Tap {
        require_touch_screen(page)?;
    }
    if target.options.is_trial {
        return check_usable(page, target, gesture != Gesture::Hover).await;
    }
    if gesture == Gesture::Hover && page.devices().is_left_button_down() {
        return drag_to(page, target, 1, input_sent).await.map(drop);
    }
    let options = &target.options;
    let checked_events =
        if gesture == Gesture::Hover { GuardedEvents::Hover } else { GuardedEvents::Pointer };
    let guarded_events = (!options.force).then_some(checked_events);
    let AimedInput { point, document, mut input } =
        aim(page, target, gesture != Gesture::Hover, guarded_events).await?;

    input_sent.mark_sent();
    let mouse = PageMouse(page);
    let mut modifiers = PageKeyboard(page).hold_only(options.modifiers.as_ref());
    let mut events = Vec::new();
    match options.steps.filter(|_| gesture != Gesture::Grab) {
        Some(steps) => mouse.move_to(point, steps).await?,
        None if gesture == Gesture::Tap => {}
        None => events.push(mouse.move_event(point)),
    }
    if let Some(delay) = options.delay {
        mouse.perform(events).await?;
        // Only the press is guarded. A page may answer a long press by covering the element.
        let has_landed = async { require_landed(page, input.remove_guards().await) };
        let clicks =
            options.click_count.unwrap_or(if gesture == Gesture::DoubleClick { 2 } else { 1 });
        mouse.click_slowly(options.button, clicks, delay, input_sent, has_landed).await?;
        return mouse.perform(modifiers.restoring_events()).await;
    }
    // The events are sent without waiting in between, which leaves the page no time to change.
    events.extend(gesture_events(mouse, point, gesture, options));
    events.extend(modifiers.restoring_events());
    mouse.perform(events).await?;

    if gesture == Gesture::Tap {
        page.unless_leaving(input::await_tap_click(&document)).await;
    }
    let delivery = input.remove_guards().await;
    if gesture == Gesture::Grab && delivery != InputDelivery::Landed {
        mouse.abandon_drag().await;
    }
    match delivery {
        // A hover can be tried again, since moving the mouse twice does no harm.
        InputDelivery::Blocked | InputDelivery::Unseen if gesture == Gesture::Hover => {
            input_sent.clear();
            Err(Obstacle::Unready("the mouse came to rest on another element".to_owned()))
        }
        InputDelivery::Landed if gesture == Gesture::Grab && options.steps.is_none() => {
            start_drag(page).await
        }
        delivery => require_landed(page, delivery),
    }
}

/// Returns the events that follow the mouse's move to the point.
fn gesture_events(
    mouse: PageMouse<'_>,
    point: ViewportPoint,
    gesture: Gesture,
    options: &OperationOptions,
) -> Vec<InputEvent> {
    let clicks = |usual| mouse.click_events(options.button, options.click_count.unwrap_or(usual));
    match gesture {
        Gesture::Hover => Vec::new(),
        Gesture::Tap => vec![mouse.tap_event(point)],
        Gesture::Grab => vec![mouse.hold_event(MouseButton::Left, 1)],
        Gesture::Click => clicks(1),
        Gesture::DoubleClick => clicks(2),
    }
}

/// Moves the pressed mouse just far enough to begin a drag. The drag must begin before the page is
/// scrolled to the place of the drop.
async fn start_drag(page: &BrowserPage) -> Attempt<()> {
    let ViewportPoint { x, y } = page.devices().position();
    let x = if x > DRAG_START_DISTANCE { x - DRAG_START_DISTANCE } else { x + DRAG_START_DISTANCE };
    PageMouse(page).move_to(ViewportPoint { x, y }, 2).await
}

/// Drags whatever [`Gesture::Grab`] has grabbed to the element, and releases the button there.
pub(crate) async fn drop_on(
    page: &BrowserPage,
    target: &Target,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    if target.options.is_trial {
        return check_usable(page, target, false).await;
    }
    let steps = target.options.steps;
    // With the `steps` option, the grab has left out the moves that begin the drag, so that the
    // mouse makes exactly `steps` moves. Make those extra moves after all if the element is not
    // wholly in view, because the drag must begin before the page scrolls to the element.
    if steps.is_some() && property::<f64>(page, target, "shareInViewport", "").await? < 1.0 {
        start_drag(page).await?;
    }
    let point = drag_to(page, target, steps.unwrap_or(1), input_sent).await?;
    // Move to the same point again, unless `steps` fixes the number of moves. Many pages learn what
    // is under the pointer only from the move after the pointer has arrived.
    if steps.is_none() {
        PageMouse(page).move_to(point, 1).await?;
    }
    PageMouse(page).release(MouseButton::Left, 1).await
}

/// Moves the pressed mouse to the element, and returns the point reached. The input is not guarded,
/// since during a drag the page gets drag events and not mouse events.
async fn drag_to(
    page: &BrowserPage,
    target: &Target,
    steps: u32,
    input_sent: &InputSentMarker,
) -> Attempt<ViewportPoint> {
    let aimed = aim(page, target, false, None).await?;
    input_sent.mark_sent();
    let mut modifiers = PageKeyboard(page).hold_only(target.options.modifiers.as_ref());
    PageMouse(page).move_to(aimed.point, steps).await?;
    PageMouse(page).perform(modifiers.restoring_events()).await?;
    Ok(aimed.point)
}

/// Returns whether the control that was just clicked now has the checked state `wanted`.
pub(crate) async fn has_become_checked(
    page: &BrowserPage,
    target: &Target,
    wanted: bool,
) -> Attempt<bool> {
    Ok(input::has_become_checked(&resolve(page, target).await?.element, wanted).await?)
}

/// Scrolls the element's document, and every document around it, until the element is in view.
pub(crate) async fn scroll_into_view(page: &BrowserPage, target: &Target) -> Attempt<()> {
    let resolved = resolve(page, target).await?;
    let mut point = input::scroll_into_view(&resolved.element).await?;
    for frame in resolved.frames.iter().rev() {
        point = input::scroll_frame_to(frame, point).await?;
    }
    page.tracker().settling.expect_frame();
    Ok(())
}
