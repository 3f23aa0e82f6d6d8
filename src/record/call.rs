//! The call in a test's source that has made a step.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

use std::fmt;
use std::panic::Location;

/// A call such as `click`, with its place in the test's source.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// The name of the method, such as `click` or `not().to_be_visible`.
    pub name: String,
    pub site: &'static Location<'static>,
    /// The titles of the `page.step(…)` groups that the call is in, outermost first.
    pub within: Option<String>,
    /// Whether the call is made by a handler of a route, a dialog or an exposed function. Handlers
    /// run alongside the test's own steps.
    pub is_in_handler: bool,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.site)?;
        match &self.within {
            Some(groups) => write!(f, ", in {groups}"),
            None => Ok(()),
        }
    }
}
