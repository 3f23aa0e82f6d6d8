//! Catches the panics of users' code.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

tokio::task_local! {
    static IS_CAUGHT: ();
}

/// What a panic said, if that was text.
pub(crate) fn text_of(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default()
}

/// Runs `work`, and gives what its panic said. The caller decides what that means for the test.
pub(crate) async fn catch<T>(work: impl Future<Output = T>) -> Result<T, String> {
    let outcome = IS_CAUGHT.scope((), AssertUnwindSafe(work).catch_unwind()).await;
    outcome.map_err(|panic| text_of(&*panic).to_owned())
}

/// Like [`catch`], for work that is not async. Returns whether it ended without a panic.
pub(crate) fn ends_without_panic(work: impl FnOnce()) -> bool {
    IS_CAUGHT.sync_scope((), || std::panic::catch_unwind(AssertUnwindSafe(work)).is_ok())
}

/// Whether a panic that began now would be caught by a function of this module.
pub(crate) fn would_be_caught() -> bool {
    IS_CAUGHT.try_with(|()| ()).is_ok()
}
