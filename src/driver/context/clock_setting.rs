//! The setting of a context's fake clock. Rust keeps the setting, so that each new document can
//! start its clock at the right time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Serialize;

/// The state of the fake clock, in the form that the clock's script reads. Times are milliseconds
/// since 1970. The default is a clock that shows the real time.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::driver) struct ClockSetting {
    /// The time that the fake clock showed at the real time `at`.
    pub time: f64,
    pub at: f64,
    /// Whether both the time and the page's timers stand still.
    pub is_paused: bool,
    /// Whether the time stands still while the page's timers go on.
    pub is_fixed: bool,
}

impl ClockSetting {
    /// Returns the same clock, described by the time that it shows now.
    pub fn as_of_now(self) -> Self {
        let at = milliseconds_since_1970(SystemTime::now());
        let passed = if self.is_paused || self.is_fixed { 0.0 } else { at - self.at };
        Self { time: self.time + passed, at, ..self }
    }
}

/// A change that a test makes to the fake clock.
#[derive(Clone, Copy)]
pub(crate) enum ClockMove {
    /// Sets the time, and fires no timers.
    Set(SystemTime),
    /// Sets the time and keeps it there, while timers go on.
    Fix(SystemTime),
    /// Moves forward. Each timer that falls due fires only once, even if it is an interval.
    Jump(Duration),
    /// Moves forward, and fires each timer as often as it falls due.
    Run(Duration),
    /// Jumps forward to this time, and pauses there.
    PauseAt(SystemTime),
    Pause,
    Resume,
}

pub(super) fn milliseconds_since_1970(time: SystemTime) -> f64 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_millis() as f64,
        Err(before) => -(before.duration().as_millis() as f64),
    }
}
