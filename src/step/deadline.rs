//! [`Deadline`], which tracks how much time a step has left. Every rule by which the deadline moves
//! is in this file.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *remedy* is what an AI model advises
//! for a stuck step, such as using another element or waiting longer.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{Instant, timeout_at};

use crate::driver::{Attempt, InputSentMarker};

/// An attempt (one of the step's tries to do its work on the page) may take this long even if the
/// deadline comes sooner. So a step with a timeout of zero still looks at the page once.
pub(super) const LEAST_ATTEMPT_TIME: Duration = Duration::from_secs(1);
/// The time that a step gets to use the element that healing has found.
pub(super) const TIME_AFTER_HEAL: Duration = Duration::from_secs(2);
/// The time that a step gets to carry out a model's remedy and to try again.
pub(super) const TIME_FOR_REMEDY: Duration = Duration::from_secs(3);
/// The most extra time that a snapshot step (a screenshot, or an outline of the page's roles and
/// texts) gets after it has used up its wait for the page to finish its work.
const TIME_FOR_SNAPSHOT: Duration = Duration::from_secs(2);

pub(super) struct Deadline {
    started: Instant,
    timeout: Duration,
    ends_at: Instant,
}

/// A reason for which a step gets more time.
#[derive(Clone, Copy)]
pub(super) enum Extension {
    /// The locator has been healed, which often happens only when the timeout is over.
    Healed,
    /// A model's remedy, which was begun at this time, has been carried out.
    Remedy { began: Instant },
    /// The model has been asked whether the step can be done, before the first attempt. The step
    /// then gets its whole timeout again.
    Validated,
    /// A snapshot step has given up waiting for the page to finish its work. The step may still
    /// need several attempts: a screenshot is repeated until two in a row are the same.
    SnapshotWaitEnded,
    /// The app's scripts or WebAssembly are still loading. That counts as loading the page, so the
    /// step gets its whole timeout again from now, but this extension reaches no further than
    /// `limit` after the step's start.
    AppStarting { limit: Duration },
}

impl Deadline {
    pub fn start(timeout: Duration) -> Self {
        let started = Instant::now();
        Self { started, timeout, ends_at: started + timeout }
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    /// The step's timeout, without any extension.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn ends_at(&self) -> Instant {
        self.ends_at
    }

    pub fn time_left(&self) -> Duration {
        self.ends_at.duration_since(Instant::now())
    }

    pub fn has_passed(&self) -> bool {
        self.time_left().is_zero()
    }

    /// Gives back the time from `began` until now, which Mendwright has spent on its own work, such
    /// as a screenshot for the test's report or a call to a model.
    pub fn exclude_time_since(&mut self, began: Instant) {
        self.ends_at += began.elapsed();
    }

    /// Moves the deadline for the given reason. It never becomes earlier.
    pub fn extend(&mut self, reason: Extension) {
        let now = Instant::now();
        let at_least = match reason {
            Extension::Healed => now + TIME_AFTER_HEAL,
            Extension::Remedy { began } => began + TIME_FOR_REMEDY,
            Extension::Validated => now + self.timeout,
            Extension::SnapshotWaitEnded => self.ends_at + self.timeout.min(TIME_FOR_SNAPSHOT),
            Extension::AppStarting { limit } => (self.started + limit).min(now + self.timeout),
        };
        self.ends_at = self.ends_at.max(at_least);
    }

    /// When an attempt that begins now is cut off.
    pub fn end_of_attempt(&self) -> Instant {
        self.ends_at.max(Instant::now() + LEAST_ATTEMPT_TIME)
    }

    /// Runs an attempt, and cuts it off when its time is up, so that it cannot begin to send mouse
    /// or keyboard input after the step has timed out. Returns `None` if it was cut off.
    ///
    /// For a step that sends input, pass `input_sent`, which says when input last went out. Input
    /// that has begun, such as the typing of a long text, is not cut off as long as each piece
    /// follows the last within the step's timeout, or within `LEAST_ATTEMPT_TIME` if that is
    /// longer.
    pub async fn limit_attempt<T>(
        &self,
        input_sent: Option<&InputSentMarker>,
        mut attempt: BoxFuture<'_, Attempt<T>>,
    ) -> Option<Attempt<T>> {
        let mut limit = self.end_of_attempt();
        loop {
            if let Ok(outcome) = timeout_at(limit, &mut attempt).await {
                return Some(outcome);
            }
            let later_limit = input_sent?.last_sent_at()? + self.timeout.max(LEAST_ATTEMPT_TIME);
            if later_limit <= limit {
                return None;
            }
            limit = later_limit;
        }
    }
}
