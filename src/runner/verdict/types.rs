//! The types that say how a test's body has ended, and whether the test has therefore passed.

use std::any::Any;

use crate::record::Call;
use crate::redact::Redacted;

/// How the test's own function has ended. A test may fail even if its function returns `Ok`, for
/// example because the page has thrown an error.
pub(crate) enum BodyEnding {
    /// The function has returned. An error is held as text, in which secrets are not masked yet.
    Returned(Result<(), String>),
    /// The function has panicked with this payload.
    Panicked(Box<dyn Any + Send>),
    /// The function has called `skip!` with this reason.
    Skipped(String),
    TimedOut {
        running_steps: Vec<Call>,
    },
}

impl BodyEnding {
    /// Whether the function has returned without an error.
    pub fn is_ok(&self) -> bool {
        matches!(self, Self::Returned(Ok(())))
    }

    /// Whether the function has returned an error, panicked or run out of time.
    pub fn has_failed(&self) -> bool {
        !self.is_ok() && !matches!(self, Self::Skipped(_))
    }
}

/// The kind of code that gets a verdict.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum VerdictSubject {
    Test,
    /// A test that is expected to fail. What it has learnt about the page's elements is not saved
    /// for repairing locators in later runs.
    ShouldPanicTest,
    /// The closure that a test has passed to `sign_in_once`.
    SignIn,
}

/// Whether one run of a test has passed. Each `report` has its secrets masked, since it is printed
/// and stored.
pub(crate) enum TestVerdict {
    Passed,
    Skipped {
        reason: Redacted,
    },
    Failed {
        report: Redacted,
        /// Whether a retry would be useless, as it is after a mistake in the test or its settings.
        is_final: bool,
    },
    /// The test's body has panicked. The panic is resumed with `payload` after the last retry.
    Panicked {
        payload: Box<dyn Any + Send>,
        report: Redacted,
    },
}

impl TestVerdict {
    /// Returns the failure's text, or `None` if the test has passed or was skipped.
    pub fn failure(&self) -> Option<&Redacted> {
        match self {
            Self::Passed | Self::Skipped { .. } => None,
            Self::Failed { report, .. } | Self::Panicked { report, .. } => Some(report),
        }
    }

    /// Whether the test has failed in a way that no retry can change.
    pub fn is_final_failure(&self) -> bool {
        matches!(self, Self::Failed { is_final: true, .. })
    }
}
