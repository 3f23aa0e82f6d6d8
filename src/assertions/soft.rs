//! Soft assertions, whose failure lets the test go on and fails it only at its end.

use crate::error::{ErrorKind, Result};
use crate::session::TestState;

/// Puts the failure of a soft assertion off until the end of the test, and returns `Ok` for it.
///
/// Any other outcome is returned as it is. Even a soft assertion returns its error at once if the
/// test has misused the API, if the browser has failed, or if the browser is used outside a test.
pub(crate) fn defer_soft_failure(test_state: &TestState, is_soft: bool, outcome: Result) -> Result {
    match outcome {
        Err(error)
            if is_soft
                && !test_state.info.is_standalone
                && !matches!(
                    error.kind_without_reading(),
                    ErrorKind::Usage | ErrorKind::Browser
                ) =>
        {
            test_state.add_fault(format!("soft: {error}"));
            Ok(())
        }
        other => other,
    }
}
