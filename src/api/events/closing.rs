//! The step of `wait_for_close`, which pages, sockets and workers have.

use std::sync::Arc;

use crate::api::Step;
use crate::api::step::builder::StepBuilder;
use crate::driver::Obstacle;
use crate::operation::StepKind;
use crate::session::StepScope;

/// Starts to build a step that waits for something in `scope` to close. The step belongs to the
/// whole context, since a step of a page would fail as soon as that page closes.
#[track_caller]
pub(crate) fn closing_builder(scope: &Arc<StepScope>, name: &str) -> StepBuilder {
    StepBuilder::new(&scope.context_scope(), name, StepKind::Wait, None).waiting_for_outcome()
}

/// Returns the step that waits until `is_closed` holds. `while_open` is the reason for the wait, as
/// a failure shows it.
pub(crate) fn closing_step(
    builder: StepBuilder,
    while_open: &'static str,
    is_closed: Box<dyn Fn() -> bool + Send + Sync>,
) -> Step {
    builder.step_with((while_open, is_closed), |_, (while_open, is_closed)| {
        let still_open = || Obstacle::Pending((*while_open).to_owned());
        Box::pin(std::future::ready(is_closed().then_some(()).ok_or_else(still_open)))
    })
}
