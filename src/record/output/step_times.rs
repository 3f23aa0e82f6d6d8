//! When the steps of a try have begun, and when its actions have reached the page. These times tell
//! which step has caused a request or a console message. A *step* is one awaited call of a test.

use std::time::Instant;

#[derive(Clone, Default)]
pub(crate) struct StepTimes {
    /// When each step began, in the order of their numbers, which count from 1.
    pub(super) starts: Vec<Instant>,
    pub(super) actions: Vec<SentAction>,
}

/// An action or a navigation that has been sent to the page.
#[derive(Clone, Copy)]
pub(crate) struct SentAction {
    pub step: u32,
    pub at: Instant,
    /// True for mouse or keyboard input, and false for a navigation or a script.
    pub is_input: bool,
}

impl StepTimes {
    pub fn action_before(&self, moment: Instant) -> Option<SentAction> {
        self.actions[..self.actions.partition_point(|action| action.at <= moment)].last().copied()
    }

    /// Returns the number of the step that began last before `moment`.
    pub fn step_at(&self, moment: Instant) -> Option<u32> {
        Some(self.starts.partition_point(|start| *start <= moment) as u32).filter(|it| *it > 0)
    }
}
