//! Named groups of steps, as `page.step("check out", …)` makes them. A failure or a timeout shows
//! the names of the groups that it happened in.
//!
//! A step is one awaited call of a test, such as a click or an assertion.

use std::sync::Arc;

use super::builder::StepBuilder;
use crate::error::Result;
use crate::operation::StepKind;
use crate::session::StepScope;

tokio::task_local! {
    /// The names of the running groups, outermost first, such as `"check out" › "pay"`.
    static GROUP_PATH: String;
}

/// Returns the names of the groups that the calling code runs in, or `None` outside any group.
pub(crate) fn current_group_path() -> Option<String> {
    GROUP_PATH.try_with(String::clone).ok()
}

/// Runs `work` as a named group of steps.
#[track_caller]
pub(crate) fn group<T, W: IntoFuture<Output = Result<T>>>(
    scope: &Arc<StepScope>,
    name: &str,
    work: W,
) -> impl Future<Output = Result<T>> + use<T, W> {
    let mut group = StepGroup::new(scope, name);
    async move {
        let path = group.enter();
        let recording = group.builder.start_recording(true);
        let outcome = GROUP_PATH.scope(path, async { work.await }).await;
        recording.finish(outcome.as_ref().err());
        outcome
    }
}

/// The part of [`group`] that does not depend on the work's type, and so is compiled only once.
struct StepGroup {
    builder: StepBuilder,
    quoted_name: String,
}

impl StepGroup {
    #[track_caller]
    fn new(scope: &Arc<StepScope>, name: &str) -> Self {
        let quoted_name = format!("{name:?}");
        let builder = StepBuilder::new(scope, &format!("step {quoted_name}"), StepKind::Wait, None);
        Self { builder, quoted_name }
    }

    /// Notes which groups the group is awaited in, and whether in a handler such as a route's.
    /// Returns the value of `GROUP_PATH` for the steps inside the group.
    fn enter(&mut self) -> String {
        self.builder.note_surroundings();
        match current_group_path() {
            Some(outer) => format!("{outer} › {}", self.quoted_name),
            None => self.quoted_name.clone(),
        }
    }
}
