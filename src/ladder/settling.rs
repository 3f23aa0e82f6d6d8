//! How long one step waits for pending work, and what it has seen of it.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::{Intent, Scene};
use crate::driver::{Busy, BusyKind, Patience, Target};

/// A page on which only small things keep happening counts as settled if it rested this lately.
const RECENT_REST: Duration = Duration::from_millis(500);

pub(super) struct Settling<'a> {
    scene: &'a Scene,
    intent: Intent,
    patience: Patience,
    bound: Duration,
    until: Instant,
    first_seen: HashMap<String, Instant>,
    looked_at: Instant,
    rested_at: Option<Instant>,
    /// What was pending at the last look.
    pub busy: Vec<Busy>,
}

impl<'a> Settling<'a> {
    pub fn new(scene: &'a Scene, intent: Intent, timeout: Duration) -> Self {
        let bound = Self::bound_within(scene, timeout);
        let patience = match intent {
            Intent::Absence | Intent::Navigate | Intent::Wait => Patience::Long,
            _ => Patience::Usual,
        };
        let (first_seen, busy) = Default::default();
        Self {
            scene,
            intent,
            patience,
            bound,
            until: Instant::now() + bound,
            first_seen,
            looked_at: Instant::now(),
            rested_at: None,
            busy,
        }
    }

    /// Settling leaves a step a tenth of its time to act in.
    fn bound_within(scene: &Scene, timeout: Duration) -> Duration {
        scene.settings.settle.timeout.min(timeout - timeout / 10)
    }

    /// Looks at the page, and returns the work that the step should still wait for.
    pub async fn look(&mut self, target: Option<&Target>) -> Vec<Busy> {
        let tab = &self.scene.tab;
        self.busy = tab.busy_before(target, self.patience).await;
        let now = Instant::now();
        self.looked_at = now;
        if self.is_hydrating() {
            self.until = now + self.bound;
        }
        // A step with a short timeout of its own must not make later steps impatient.
        let had_full_time =
            self.bound >= Self::bound_within(self.scene, self.scene.settings.timeout);
        for busy in &self.busy {
            let first_seen = *self.first_seen.entry(busy.key.clone()).or_insert(now);
            if now >= self.until && had_full_time && now - first_seen >= self.bound / 2 {
                tab.give_up_on(busy);
            }
        }
        let is_live = |busy: &&Busy| !tab.has_given_up_on(busy);
        if !self.busy.iter().any(|busy| is_live(&busy) && !busy.kind.is_fleeting()) {
            self.rested_at = Some(now);
        }
        // Input is aimed by a fresh layout, and checked as it lands.
        let is_aimed = target.is_some() && matches!(self.intent, Intent::Act(Some(_), _));
        let holds_up = |busy: &&Busy| {
            // A control that is dead until its code has started would swallow the input.
            (busy.kind == BusyKind::Wasm && self.is_hydrating())
                || (busy.owed && self.intent.needs_answers())
                || (now < self.until
                    && is_live(busy)
                    && !(is_aimed && busy.kind == BusyKind::Paint))
        };
        self.busy.iter().filter(holds_up).cloned().collect()
    }

    /// Whether WebAssembly that the step depends on was loading at the last look.
    pub fn is_hydrating(&self) -> bool {
        !matches!(self.intent, Intent::Navigate)
            && self.busy.iter().any(|busy| busy.kind == BusyKind::Wasm)
    }

    /// Whether an element that was not there at the last look can be taken not to be on its way.
    pub fn has_settled(&self) -> bool {
        self.rested_at.is_some_and(|at| self.looked_at - at < RECENT_REST)
            && !self.busy.iter().any(|busy| {
                matches!(busy.kind, BusyKind::Request | BusyKind::Script | BusyKind::Wasm)
            })
    }

    /// Whether nothing at all was pending at the last look.
    pub fn is_quiet(&self) -> bool {
        self.busy.iter().all(|busy| {
            !matches!(busy.kind, BusyKind::Request | BusyKind::Wasm)
                && self.scene.tab.has_given_up_on(busy)
        })
    }
}
