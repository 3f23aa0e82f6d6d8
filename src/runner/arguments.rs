//! What the macro's closure needs to get the arguments for one try of a test.

use std::cell::Cell;
use std::rc::Rc;

use tokio::time::Instant;

use super::{Fixture, Fixtures};

const SPENT: &str = "no try follows the one that spends an argument";

/// One try of a test.
pub struct Try {
    pub(super) fixtures: Fixtures,
    pub(super) is_last: bool,
    pub(super) progress: Rc<Progress>,
}

#[derive(Default)]
pub(super) struct Progress {
    /// When the fixtures were ready.
    pub began: Cell<Option<Instant>>,
    pub has_spent_an_argument: Cell<bool>,
}

impl Try {
    /// An argument of the test, or why there is none.
    pub async fn get<T: Fixture>(&self) -> Result<T, String> {
        self.fixtures.get().await.map_err(|error| match std::any::type_name::<T>() {
            own if own.starts_with("mendwright::") => error.to_string(),
            name => format!("the fixture {name} could not be set up: {error}"),
        })
    }

    /// All arguments are ready, and the test's own code starts.
    pub fn begin(&self) {
        self.progress.began.set(Some(Instant::now()));
    }
}

/// An argument from rstest. If it cannot be cloned, the test has only one try.
pub struct Reusable<T>(pub Option<T>);

/// Method resolution picks this where the argument can be cloned,
pub trait Cloned<T> {
    /// The argument for this try.
    fn for_try(&mut self, attempt: &Try) -> T;
}

/// and this where it cannot.
pub trait Moved<T> {
    /// The argument, the first time.
    fn for_try(&mut self, attempt: &Try) -> T;
}

impl<T: Clone> Cloned<T> for Reusable<T> {
    fn for_try(&mut self, attempt: &Try) -> T {
        if attempt.is_last { self.0.take() } else { self.0.clone() }.expect(SPENT)
    }
}

impl<T> Moved<T> for &mut Reusable<T> {
    fn for_try(&mut self, attempt: &Try) -> T {
        attempt.progress.has_spent_an_argument.set(true);
        self.0.take().expect(SPENT)
    }
}
