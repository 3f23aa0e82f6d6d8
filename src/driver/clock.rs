//! The fake clock of a context. Its setting is kept here, so that a new document can take it up.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;

use super::{Attempt, Obstacle, Progress, Tab};
use crate::injected::bundle;
use crate::protocol::cdp::runtime::{CallArgument, CallFunctionOnParams};

/// In milliseconds since 1970.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Clock {
    time: f64,
    /// The real time at which it showed `time`.
    at: f64,
    is_paused: bool,
    is_fixed: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum ClockMove {
    Set(SystemTime),
    Fix(SystemTime),
    /// Fires each timer that falls due once.
    Jump(Duration),
    /// Fires each timer as often as it falls due.
    Run(Duration),
    PauseAt(SystemTime),
    Pause,
    Resume,
}

fn milliseconds(time: SystemTime) -> f64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_millis() as f64,
        Err(before) => -(before.duration().as_millis() as f64),
    }
}

impl Clock {
    /// The same clock, with its reading taken anew.
    fn read(self) -> Self {
        let at = milliseconds(SystemTime::now());
        let passed = if self.is_paused || self.is_fixed { 0.0 } else { at - self.at };
        Self { time: self.time + passed, at, ..self }
    }
}

impl Tab {
    /// For a lobby.
    pub async fn move_clock(&self, to: ClockMove, progress: &Progress) -> Attempt<()> {
        let real = Clock { time: 0.0, at: 0.0, is_paused: false, is_fixed: false };
        let clock = self.group().state().clock.unwrap_or(real).read();
        let (duration, jumps, is_paused) = match to {
            ClockMove::Set(time) | ClockMove::Fix(time) => {
                let is_fixed = matches!(to, ClockMove::Fix(_));
                return self.set_clock(Clock { time: milliseconds(time), is_fixed, ..clock }).await;
            }
            ClockMove::Pause => return self.set_clock(Clock { is_paused: true, ..clock }).await,
            ClockMove::Resume => return self.set_clock(Clock { is_paused: false, ..clock }).await,
            ClockMove::Jump(by) => (by.as_millis() as f64, true, clock.is_paused),
            ClockMove::Run(by) => (by.as_millis() as f64, false, clock.is_paused),
            ClockMove::PauseAt(time) => (milliseconds(time) - clock.time, true, true),
        };
        let has_clock = self.group().state().clock.is_some();
        if !has_clock && self.members().iter().any(|tab| tab.state().frames.arrivals().all > 0) {
            return Err(Obstacle::mistake(
                "the page's timers were set on the real clock; call page.clock().install(…) before goto",
            ));
        }
        if duration < 0.0 && has_clock {
            return Err(Obstacle::mistake(
                "the clock is past that time; install it at an earlier one, or use pause() and set_system_time(…)",
            ));
        }
        self.set_clock(Clock { is_paused: true, ..clock }).await?;
        progress.advance();
        join_all(self.members().iter().map(|tab| tab.drive_clock(duration.max(0.0), jumps))).await;
        let is_fixed = clock.is_fixed && !matches!(to, ClockMove::PauseAt(_));
        let time = clock.time + if is_fixed { 0.0 } else { duration };
        self.set_clock(Clock { time, at: milliseconds(SystemTime::now()), is_paused, is_fixed })
            .await
    }

    async fn set_clock(&self, clock: Clock) -> Attempt<()> {
        self.group().state().clock = Some(clock);
        let script = bundle::applied(bundle::CLOCK_SCRIPT, &json!(clock));
        self.set_clock_script(script).await
    }

    /// A document that goes meanwhile has no timers left to fire.
    async fn drive_clock(&self, duration: f64, jumps: bool) {
        let Ok(main) = self.main_world() else { return };
        let _input = self.begin_input(&main).await;
        let worlds = self.answering_worlds();
        let driven = worlds.iter().filter_map(|own| self.page_world(own).ok()).map(|world| {
            let arguments = [json!(duration), json!(jumps)]
                .map(|value| CallArgument { value: Some(value), ..Default::default() });
            world.session.call(CallFunctionOnParams {
                unique_context_id: Some(world.unique_id),
                arguments: Some(arguments.to_vec()),
                await_promise: Some(true),
                ..CallFunctionOnParams::new(
                    "(by, jumps) => Performance[Symbol.for('mendwright.clock')]().advance(by, jumps)",
                )
            })
        });
        join_all(driven).await;
    }
}
