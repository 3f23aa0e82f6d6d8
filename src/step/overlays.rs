//! Runs the handlers of `page.add_locator_handler` before each attempt of a step. The handlers
//! remove overlays, such as a cookie banner, that may come over the page at any time.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. A step makes *attempts*
//! until one works or its time is up.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::time::Instant;

use super::step_run::StepRun;
use crate::driver::{self, Attempt, Obstacle, Target, Visibility};
use crate::error::ErrorKind;
use crate::operation::StepKind;
use crate::record::format::Stage;
use crate::session::{LocatorHandler, is_in_locator_handler};

/// What one step has done about overlays.
#[derive(Default)]
pub(super) struct OverlayClearer {
    /// The handlers that have run, and whose overlay has not been seen to go yet.
    awaiting_removal: Vec<Arc<LocatorHandler>>,
    has_run_any_handler: bool,
}

impl OverlayClearer {
    /// Runs the handler of the first overlay that is visible, and returns whether a handler has
    /// run. A handler that has no uses left is skipped. If an overlay is still there while or after
    /// its handler runs, returns an error that makes the step wait and try again. Runs no handler
    /// for a navigation, a wait or a poll, for a step inside a handler, or once the step has sent
    /// its click or keys to the page.
    pub async fn clear(&mut self, run: &mut StepRun<'_>) -> Attempt<bool> {
        let ignores_overlays =
            matches!(run.plan.kind, StepKind::Navigate | StepKind::Poll | StepKind::Wait);
        if ignores_overlays || is_in_locator_handler() || run.has_sent_input() {
            return Ok(false);
        }
        let handlers = run.scope.state.locator_handlers().clone();
        for handler in handlers {
            let has_run = self.awaiting_removal.iter().any(|known| Arc::ptr_eq(known, &handler));
            if !has_run && handler.uses_left.load(Ordering::Relaxed) == 0 {
                continue;
            }
            if !is_overlay_visible(run, &handler).await? {
                self.awaiting_removal.retain(|known| !Arc::ptr_eq(known, &handler));
                continue;
            }
            if has_run || handler.handler.is_running() {
                let overlay = &handler.selector;
                let reason = format!("{overlay} is still there after its handler has run");
                return Err(Obstacle::Unready(reason));
            }
            self.run_handler(run, handler).await?;
            return Ok(true);
        }
        Ok(false)
    }

    /// Runs the handler. The first handler that a step runs may start after the step's deadline,
    /// and its time does not count towards the step's timeout. Later handlers get neither
    /// allowance, or an overlay that keeps coming back would keep the step from ever ending.
    async fn run_handler(
        &mut self,
        run: &mut StepRun<'_>,
        handler: Arc<LocatorHandler>,
    ) -> Attempt<()> {
        let overlay = &handler.selector;
        if self.has_run_any_handler && run.deadline.has_passed() {
            return Err(Obstacle::Unready(format!("{overlay} keeps coming back")));
        }
        run.log.add(Stage::Wait, &format!("for the handler of {overlay}"));
        let began = Instant::now();
        handler.run().await.map_err(|error| {
            Obstacle::Fatal(error.kind(), format!("the handler of {overlay} failed: {error}"))
        })?;
        if !self.has_run_any_handler {
            run.deadline.exclude_time_since(began);
        }
        self.has_run_any_handler = true;
        self.awaiting_removal.push(handler);
        Ok(())
    }
}

/// Returns whether the handler's overlay is visible. Fails if the step has no page, or if the
/// overlay's locator is invalid or matches several elements. If the check fails in another way or
/// runs out of time, the overlay counts as not visible.
async fn is_overlay_visible(run: &StepRun<'_>, handler: &LocatorHandler) -> Attempt<bool> {
    let overlay = &handler.selector;
    let target = Target { selector: overlay.clone(), ..Target::default() };
    let page = run.scope.driver.page()?;
    let is_visible = driver::element::is_visible(page, &target, Visibility::AnyContent);
    match run.limit_attempt(Box::pin(is_visible)).await {
        Some(Ok(is_visible)) => Ok(is_visible),
        Some(Err(Obstacle::Many { reason, .. } | Obstacle::Fatal(ErrorKind::Usage, reason))) => {
            Err(Obstacle::mistake(format!("for the locator handler on {overlay}, {reason}")))
        }
        Some(Err(_)) | None => Ok(false),
    }
}
