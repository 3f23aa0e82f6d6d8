//! [`IntoTestResult`], which lets a test return either `()` or a `Result`.

use std::fmt;

/// A type that a test may return. The future of a server that a test runs must end with such a type
/// too.
#[diagnostic::on_unimplemented(
    message = "a #[resilient_test] must return `()` or `Result<(), E>` where `E: Debug`",
    label = "returns `{Self}`"
)]
pub trait IntoTestResult {
    /// Converts an error to the text that the test harness would print for it.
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
