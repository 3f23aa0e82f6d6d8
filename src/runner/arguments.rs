//! Supplies the arguments of a test's function, for the code that `#[resilient_test]` generates.
//!
//! With retries a test may run several times, and each run is called a try. Mendwright's fixtures
//! are set up anew for each try. The rstest crate supplies its arguments only once, so those are
//! cloned for each try. If one cannot be cloned, the test is not retried.

use std::any::type_name;
use std::cell::Cell;
use std::rc::Rc;

use tokio::time::Instant;

use super::fixtures::{Fixture, Fixtures};
use crate::error::Error;

const ARGUMENT_IS_GONE: &str = "a test is not retried after an argument has been moved into it";

/// The handle through which the generated code gets the arguments for one try of a test.
pub struct TestTry {
    pub(super) fixtures: Fixtures,
    /// Whether the test has no retry left after this try.
    pub(super) is_last: bool,
    pub(super) progress: Rc<TryProgress>,
}

/// What the generated code reports back to the runner during a try.
#[derive(Default)]
pub(super) struct TryProgress {
    /// When the test's own code started. `None` while its fixtures are being set up.
    pub body_started_at: Cell<Option<Instant>>,
    /// Whether an argument that cannot be cloned has been moved into the test.
    pub has_moved_an_argument: Cell<bool>,
}

impl TestTry {
    /// Sets up the fixture `T` and returns it, or returns the message with which the test fails.
    pub async fn get<T: Fixture>(&self) -> Result<T, String> {
        self.fixtures.get().await.map_err(|error| describe_fixture_error(type_name::<T>(), &error))
    }

    /// Notes that all arguments are ready and the test's own code starts. `test_timeout` counts
    /// from this call.
    pub fn begin(&self) {
        self.progress.body_started_at.set(Some(Instant::now()));
    }
}

/// Returns the error's message with the name of the fixture that has failed. The name is left out
/// for a built-in fixture such as `Page`, whose errors are clear by themselves.
fn describe_fixture_error(fixture_type: &str, error: &Error) -> String {
    if let Some((_, shared_type)) = fixture_type.split_once("::Shared<") {
        format!("the fixture Shared<{shared_type} could not be set up: {error}")
    } else if fixture_type.starts_with("mendwright::") {
        error.to_string()
    } else {
        format!("the fixture {fixture_type} could not be set up: {error}")
    }
}

/// Holds an argument from rstest between tries. It holds `None` once the value has been moved out.
///
/// A macro cannot see whether a type is `Clone`. So the generated code calls
/// `(&mut argument).for_try(…)` with both traits below in scope. Method resolution picks
/// [`CloneForTry`] if the type is `Clone`, and otherwise adds a reference and finds
/// [`MoveIntoTry`].
pub struct RstestArgument<T>(pub Option<T>);

/// Supplies an rstest argument that can be cloned.
pub trait CloneForTry<T> {
    /// Returns a clone of the argument, or the original in the last try.
    fn for_try(&mut self, test_try: &TestTry) -> T;
}

/// Supplies an rstest argument that cannot be cloned.
pub trait MoveIntoTry<T> {
    /// Returns the argument itself, after which the test cannot be retried.
    fn for_try(&mut self, test_try: &TestTry) -> T;
}

impl<T: Clone> CloneForTry<T> for RstestArgument<T> {
    fn for_try(&mut self, test_try: &TestTry) -> T {
        let value = if test_try.is_last { self.0.take() } else { self.0.clone() };
        value.expect(ARGUMENT_IS_GONE)
    }
}

impl<T> MoveIntoTry<T> for &mut RstestArgument<T> {
    fn for_try(&mut self, test_try: &TestTry) -> T {
        test_try.progress.has_moved_an_argument.set(true);
        self.0.take().expect(ARGUMENT_IS_GONE)
    }
}
