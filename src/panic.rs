//! Catches panics in code that we call for the user, such as a test's body, a route handler or an
//! insta assertion. The test runner's panic hook calls `would_be_caught` to learn whether a panic
//! is going to be caught.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

tokio::task_local! {
    /// Set while code runs within [`catch`] or [`ends_without_panic`].
    static IS_CAUGHT: ();
}

/// Returns the message in a panic's payload, or an empty string if the payload is not text.
pub(crate) fn message_of(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default()
}

/// Runs `work`, and returns the panic's message as the error if it panics. The caller decides
/// whether that fails the test.
pub(crate) async fn catch<T>(work: impl Future<Output = T>) -> Result<T, String> {
    let outcome = IS_CAUGHT.scope((), AssertUnwindSafe(work).catch_unwind()).await;
    outcome.map_err(|panic| message_of(&*panic).to_owned())
}

/// Like [`catch`], for work that is not async. Returns whether it ended without a panic.
pub(crate) fn ends_without_panic(work: impl FnOnce()) -> bool {
    IS_CAUGHT.sync_scope((), || std::panic::catch_unwind(AssertUnwindSafe(work)).is_ok())
}

/// Returns whether a panic at this point would be caught by a function of this module.
pub(crate) fn would_be_caught() -> bool {
    IS_CAUGHT.try_with(|()| ()).is_ok()
}
