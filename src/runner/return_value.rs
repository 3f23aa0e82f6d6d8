//! [`IntoTestResult`], which lets a test return either `()` or a `Result`.

use std::fmt;

/// A type that a test may return. When a test starts a server with `serve`, the future that runs
/// the server must have such a type as its output too.
#[diagnostic::on_unimplemented(
    message = "a #[resilient_test] must return `()` or `Result<(), E>` where `E: Debug`",
    label = "returns `{Self}`"
)]
pub trait IntoTestResult {
    /// Returns `Ok(())` for a success. For an error, returns its `Debug` text, which is what the
    /// test harness would print.
    fn into_result(self) -> Result<(), String>;
}

impl IntoTestResult for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

impl<E: fmt::Debug> IntoTestResult for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| format!("{error:?}"))
    }
}
