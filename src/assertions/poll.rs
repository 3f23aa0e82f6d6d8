//! The check behind `page.expect_poll`, which calls a closure of the test until the closure returns
//! the expected value or time is up.

use std::fmt::Debug;

use futures_util::future::BoxFuture;

use super::wording::clip;
use crate::driver::{Attempt, Obstacle};
use crate::error::Result;
use crate::operation::{AttemptContext, Operation};
use crate::panic;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The test's closure, which finds out the actual value.
pub(crate) type Probe<'a, T> = Box<dyn FnMut() -> BoxFuture<'a, Result<T, AnyError>> + Send + 'a>;

/// Decides whether the actual value is as expected.
pub(crate) type PollCondition<'a, T> = Box<dyn FnMut(&T) -> bool + Send + 'a>;

/// Calls the probe once in each attempt at the assertion. An error or a panic in the probe counts
/// as a wrong value: it does not end the assertion, which tries again until time is up.
pub(crate) struct PollCheck<'a, T> {
    pub probe: Probe<'a, T>,
    pub holds: PollCondition<'a, T>,
}

impl<T: Debug> Operation for PollCheck<'_, T> {
    type Output = ();

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            let probed = panic::catch((self.probe)()).await;
            match probed.unwrap_or_else(|message| Err(message.into())) {
                Ok(actual) => match (self.holds)(&actual) {
                    true => Ok(()),
                    false => Err(Obstacle::Mismatch(describe_value(&actual))),
                },
                Err(error) => Err(Obstacle::Mismatch(format!("an error: {error}"))),
            }
        })
    }
}

/// Formats an expected or an actual value for the failure message.
pub(crate) fn describe_value(value: &dyn Debug) -> String {
    clip(&format!("{value:?}"))
}
