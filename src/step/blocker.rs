//! [`Blocker`], the reason why an attempt at a step has not worked.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step's *operation* is
//! the part that touches the page, such as the click itself.

use crate::driver::{Obstacle, Work};

#[derive(Debug)]
pub(super) enum Blocker {
    /// The operation has found something in its way, such as a missing or a covered element.
    Obstacle(Obstacle),
    /// The operation was not tried, because the page first has to finish this work, such as open
    /// requests and timers.
    Busy(Vec<Work>),
    /// The attempt was cut off because it did not return in time.
    NoAnswer,
}

impl From<Obstacle> for Blocker {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}
