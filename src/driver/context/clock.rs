//! Sets and moves the fake clock in all the pages of a context.

use std::sync::Arc;
use std::time::SystemTime;

use serde_json::json;

use super::clock_setting::{ClockMove, ClockSetting, milliseconds_since_1970};
use crate::driver::input::guard::ActiveInput;
use crate::driver::{Attempt, BrowserContext, BrowserPage, InputSentMarker, Obstacle, Scope};
use crate::injected::bundle;
use crate::protocol::call_with_argument;
use crate::sync::join_all;

/// Changes the context's fake clock, and installs the clock first if the pages have none. `Jump`,
/// `Run` and `PauseAt` fail instead if there is no fake clock and a page has already navigated.
/// `PauseAt` also fails if an installed clock is already past the given time.
pub(crate) async fn move_clock(
    context: &Arc<BrowserContext>,
    change: ClockMove,
    input_sent: &InputSentMarker,
) -> Attempt<()> {
    let installed = *context.clock();
    let clock = installed.unwrap_or_default().as_of_now();
    let milliseconds = match change {
        ClockMove::Set(time) | ClockMove::Fix(time) => {
            let is_fixed = matches!(change, ClockMove::Fix(_));
            let time = milliseconds_since_1970(time);
            return set_clock(context, ClockSetting { time, is_fixed, ..clock }).await;
        }
        ClockMove::Pause | ClockMove::Resume => {
            let is_paused = matches!(change, ClockMove::Pause);
            return set_clock(context, ClockSetting { is_paused, ..clock }).await;
        }
        ClockMove::Jump(by) | ClockMove::Run(by) => by.as_millis() as f64,
        ClockMove::PauseAt(time) => milliseconds_since_1970(time) - clock.time,
    };
    let has_navigated = |page: &BrowserPage| page.tracker().frames.navigation_counts().all > 0;
    if installed.is_none() && context.pages().iter().any(has_navigated) {
        return Err(Obstacle::mistake(
            "the page's timers were set on the real clock; call page.clock().install(…) before goto",
        ));
    }
    if milliseconds < 0.0 && installed.is_some() {
        return Err(Obstacle::mistake(
            "the clock is past that time; install it at an earlier one, or use pause() and set_system_time(…)",
        ));
    }

    set_clock(context, ClockSetting { is_paused: true, ..clock }).await?;
    input_sent.mark_sent();
    let jumps = !matches!(change, ClockMove::Run(_));
    let pages = context.pages();
    join_all(pages.iter().map(|page| fire_timers(page, milliseconds.max(0.0), jumps))).await;

    let is_pause_at = matches!(change, ClockMove::PauseAt(_));
    let is_fixed = clock.is_fixed && !is_pause_at;
    let moved = ClockSetting {
        time: clock.time + if is_fixed { 0.0 } else { milliseconds },
        at: milliseconds_since_1970(SystemTime::now()),
        is_paused: clock.is_paused || is_pause_at,
        is_fixed,
    };
    set_clock(context, moved).await
}

async fn set_clock(context: &Arc<BrowserContext>, clock: ClockSetting) -> Attempt<()> {
    *context.clock() = Some(clock);
    let script = call_with_argument(bundle::CLOCK_SCRIPT, &json!(clock));
    Scope::Context(Arc::clone(context)).set_clock_script(script).await
}

/// Fires the timers that fall due within `milliseconds` in every frame of a page, except for child
/// frames that have stopped answering. With `jumps`, each timer fires at most once. Errors are
/// ignored, since a document that has gone has no timers left.
async fn fire_timers(page: &BrowserPage, milliseconds: f64, jumps: bool) {
    let Ok(main) = page.main_context() else { return };
    // Moving the clock is announced to the page as a click or a key press would be, so that later
    // steps of the test wait for the requests and other work that the timers start.
    let _input = ActiveInput::begin_unguarded(page, &main).await;
    let mut answers = Vec::new();
    for isolated in page.responsive_contexts() {
        let Ok(document) = page.page_context_beside(&isolated) else { continue };
        let advance =
            "move => Performance[Symbol.for('mendwright.clock')]().advance(move[0], move[1])";
        answers.push(document.realm.call(advance, json!([milliseconds, jumps]), None));
    }
    join_all(answers).await;
}
