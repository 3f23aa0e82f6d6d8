//! [`skip!`](crate::skip), which ends a test early without passing or failing it.

use std::any::Any;
use std::panic::resume_unwind;

use super::current_test;
use crate::panic;

/// Ends the test here, and reports it as skipped. The arguments give the reason, and are those of
/// `format!`.
///
/// ```no_run
/// # use mendwright::prelude::*;
/// #[resilient_test]
/// async fn opens_the_menu(page: Page) -> Result {
///     if mendwright::project().as_deref() != Some("mobile") {
///         mendwright::skip!("only the mobile layout has a menu button");
///     }
///     page.get_by_label("Menu").click().await
/// }
/// # fn main() {}
/// ```
///
/// The macro works in a test's body, in the functions that the body calls, and in a fixture's
/// `set_up`. It panics in a spawned task, a handler or a teardown. Fixtures are still torn down.
///
/// Rust's test harness has no way to skip a running test, and prints `ok`. So Mendwright prints the
/// skip too, and its report and JUnit file show the test as skipped.
///
/// A skip hides no failure. The test fails if its page has already thrown an error, or if it is
/// being retried after a failure.
#[macro_export]
macro_rules! skip {
    ($($reason:tt)+) => {
        $crate::__private::skip_test(::std::format!($($reason)+))
    };
}

/// The payload with which a skipped test unwinds. Unwinding lets `skip!` end a test from within any
/// function, whatever that function returns.
pub(super) struct SkipPayload(pub String);

/// Does the work of [`skip!`](crate::skip).
#[track_caller]
pub fn skip_test(reason: String) -> ! {
    // Unwinding from anywhere else would end only that task or handler, and the test could pass.
    let is_in_body = current_test::state().is_some()
        && tokio::task::try_id().is_none()
        && !panic::would_be_caught();
    assert!(
        is_in_body,
        "skip!({reason:?}) works only in the body of a #[resilient_test] or in a fixture's \
         `set_up`, and not in a spawned task, a handler or a teardown"
    );
    resume_unwind(Box::new(SkipPayload(reason)))
}

/// Returns the reason for the skip, if a test has unwound with `payload` because of a skip.
pub(super) fn reason_in(payload: &(dyn Any + Send)) -> Option<String> {
    payload.downcast_ref::<SkipPayload>().map(|skip| skip.0.clone())
}
