//! The state with which a step decides when to try healing. `heal_stage.rs` has the rules.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. *Pending work* is what a page has not
//! finished, such as requests and timers. A *check of absence* asserts that something is not there,
//! as `to_be_hidden` does. A *segment* is the part of a locator that searches one frame.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

use super::state::CheckedHeal;
use crate::driver::{self, WorkKind};
use crate::session::StepScope;
use crate::step::deadline::Deadline;
use crate::step::waiting::policy::WaitClass;
use crate::step::waiting::settling::Settling;

pub(in crate::step) struct HealTiming<'a> {
    scope: &'a StepScope,
    /// Healing concludes that an element is not coming. So before healing, the step waits for as
    /// much pending work as a check of absence would, which is more than the step normally waits
    /// for.
    settling: Settling<'a>,
    /// Whether the page still had pending work, even work that only draws, or could not be asked,
    /// when the step's time ran out.
    pub was_busy_at_deadline: bool,
    /// The indexes of the locator's segments that the step has tried to heal before its deadline.
    pub(super) tried_early: HashSet<usize>,
    /// Whether the element has appeared just at the deadline, and the step has had one more
    /// attempt.
    pub(super) has_had_last_attempt: bool,
    /// How often an assertion has tried a heal while it was still waiting. It does so because the
    /// element, such as a toast, may be gone again by the time the page has no pending work.
    pub(super) brief_element_looks: u32,
    pub(super) next_brief_element_look: Option<Instant>,
    /// A heal with which the assertion has passed while the page was still busy. The pass counts
    /// only later, if the locator as written still matches nothing once the step may heal.
    pub(super) passed_with: Option<Box<CheckedHeal>>,
}

impl<'a> HealTiming<'a> {
    pub fn new(scope: &'a StepScope, timeout: Duration) -> Self {
        Self {
            scope,
            settling: Settling::new(scope, WaitClass::Absence, timeout),
            was_busy_at_deadline: false,
            tried_early: HashSet::new(),
            has_had_last_attempt: false,
            brief_element_looks: 0,
            next_brief_element_look: None,
            passed_with: None,
        }
    }

    /// Starts the wait for pending work again, because the step has been given more time.
    pub fn restart_wait(&mut self) {
        self.settling.restart();
    }

    /// Whether any pending work or timer could still bring a missing element before the deadline.
    /// Work that only draws does not count. Also returns true if the page cannot be asked.
    pub async fn could_element_still_come(&mut self, deadline: &Deadline) -> bool {
        let pending = self.settling.look(None, deadline.ends_at()).await;
        if !pending.is_ok_and(|work| work.iter().all(|work| work.kind == WorkKind::Paint)) {
            return true;
        }
        match self.scope.driver.as_page() {
            Some(page) => driver::page::has_timer_within(page, deadline.time_left()).await,
            None => false,
        }
    }

    /// Asks the page for its pending work after the step's time has run out, and sets
    /// `was_busy_at_deadline`. A page that cannot be asked counts as busy.
    pub(super) async fn look_at_deadline(&mut self, deadline: &Deadline) {
        let required_work = self.settling.look(None, deadline.ends_at()).await;
        self.was_busy_at_deadline = !required_work.is_ok_and(|work| work.is_empty());
    }
}
