//! Clears away what may come over a page at any time, with the handlers that a test has given.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tokio::time::Instant;

use super::climb::Climb;
use super::{Handler, Intent};
use crate::dom::Selector;
use crate::driver::{self, Attempt, Obstacle, Target, Visibility};
use crate::record::format::Rung;
use crate::sync::lock;

tokio::task_local! {
    static IN_HANDLER: ();
}

pub(crate) struct Overlay {
    pub selector: Selector,
    pub handler: Arc<Handler>,
    pub uses_left: AtomicU64,
}

/// Whether this step is one of a handler's own. Those come and go, so memory does not learn them.
pub(super) fn is_in_handler() -> bool {
    IN_HANDLER.try_with(|()| ()).is_ok()
}

impl Climb<'_> {
    /// Says whether a handler has run. An overlay that is still on its way out is an obstacle.
    pub(super) async fn clear_overlays(&mut self) -> Attempt<bool> {
        let is_concerned =
            !matches!(self.plan.intent, Intent::Navigate | Intent::Poll | Intent::Wait);
        if !is_concerned || is_in_handler() || self.progress.last_sent_at().is_some() {
            return Ok(false);
        }
        let overlays = lock(&self.scene.overlays).clone();
        for overlay in overlays {
            let is_handled = self.handled.iter().any(|known| Arc::ptr_eq(known, &overlay));
            if !is_handled && overlay.uses_left.load(Relaxed) == 0 {
                continue;
            }
            let (name, target) = (
                &overlay.selector,
                Target { selector: overlay.selector.clone(), ..Target::default() },
            );
            match self
                .within_time(driver::element::is_visible(
                    self.scene.scope.page()?,
                    &target,
                    Visibility::AnyContent,
                ))
                .await
            {
                Some(Ok(true)) => {}
                Some(Err(
                    Obstacle::Many { reason, .. }
                    | Obstacle::Fatal(crate::ErrorKind::Usage, reason),
                )) => {
                    return Err(Obstacle::mistake(format!(
                        "for the locator handler on {name}, {reason}"
                    )));
                }
                _ => {
                    self.handled.retain(|known| !Arc::ptr_eq(known, &overlay));
                    continue;
                }
            }
            if is_handled || !overlay.handler.is_free() {
                return Err(Obstacle::Unready(format!(
                    "{name} is still there after its handler has run"
                )));
            }
            // One that comes back for ever must not keep the step from ending.
            if self.overlays_cleared > 0 && Instant::now() >= self.deadline {
                return Err(Obstacle::Unready(format!("{name} keeps coming back")));
            }
            overlay.uses_left.fetch_sub(1, Relaxed);
            self.tell(Rung::Wait, format!("for the handler of {name}"));
            let began = Instant::now();
            IN_HANDLER.scope((), overlay.handler.run()).await.map_err(|error| {
                Obstacle::Fatal(error.kind(), format!("the handler of {name} failed: {error}"))
            })?;
            if self.overlays_cleared == 0 {
                self.deadline += began.elapsed();
            }
            self.overlays_cleared += 1;
            self.handled.push(Arc::clone(&overlay));
            return Ok(true);
        }
        Ok(false)
    }
}
