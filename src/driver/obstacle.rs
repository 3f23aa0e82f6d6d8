//! Why one attempt at an action, a read or an assertion did not succeed. Each such call of a test
//! is a *step*. The *step loop* repeats attempts until the step succeeds or runs out of time. It
//! looks at the obstacle to decide whether to wait, try again, look for a replacement locator or
//! fail.

use crate::error::{Error, ErrorKind};
use crate::injected::calls::CallError;
use crate::protocol::ProtocolError;

/// The result of one attempt.
pub(crate) type Attempt<T> = Result<T, Obstacle>;

#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// No element matches the locator's segment with this index. A locator has one segment for each
    /// frame that it enters, and a last segment for the element.
    Missing { segment: usize },
    /// Several elements match where one is needed, and `matches` describes them.
    Many { reason: String, matches: Vec<String> },
    /// The element is there, but cannot take the action yet.
    Unready(String),
    /// The page is not as asserted. The text says what the page shows instead.
    Mismatch(String),
    /// The page is not ready to be judged yet, for example because it is loading. The text says
    /// why.
    Pending(String),
    /// Only an AI model can say whether the page is as asserted.
    NeedsModel,
    /// The action was tried and had no effect at all, so it may be tried again.
    Transient(ErrorKind, String),
    /// Neither waiting nor trying again can help.
    Fatal(ErrorKind, String),
}

impl Obstacle {
    /// Returns the obstacle for a mistake in the test, such as an impossible argument.
    pub fn mistake(reason: impl Into<String>) -> Self {
        Self::Fatal(ErrorKind::Usage, reason.into())
    }

    /// Converts the obstacle to an error. Only `Fatal` and `Transient` keep their text, and any
    /// other obstacle is reported as a closed page. This is for an operation that runs outside the
    /// step loop, since the step loop writes its own error messages.
    pub fn into_error(self) -> Error {
        match self {
            Self::Fatal(kind, reason) | Self::Transient(kind, reason) => Error::new(kind, reason),
            _ => Error::new(ErrorKind::Browser, "the page was closed"),
        }
    }

    /// Returns the obstacle for a document that went away during an attempt.
    pub fn document_replaced() -> Self {
        Self::Pending("the document was being replaced".to_owned())
    }

    pub(super) fn context_closed() -> Self {
        Self::Fatal(ErrorKind::Browser, "the context was closed".to_owned())
    }

    pub(super) fn own_script_failed(problem: &str) -> Self {
        let report = format!("Mendwright's own script failed, which is a bug in it: {problem}");
        Self::Fatal(ErrorKind::Script, report)
    }
}

impl From<CallError> for Obstacle {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Protocol(error) => error.into(),
            CallError::ScriptFailed(problem) => Self::own_script_failed(&problem),
            CallError::DocumentReplaced => Self::document_replaced(),
            CallError::Missing { segment } => Self::Missing { segment },
            CallError::Many { reason, matches } => Self::Many { reason, matches },
            CallError::Unready(reason) => Self::Unready(reason),
            CallError::Mistake(reason) => Self::mistake(reason),
        }
    }
}

impl From<ProtocolError> for Obstacle {
    fn from(error: ProtocolError) -> Self {
        match error {
            // A frame is detached not only when its page closes, but also when it moves to another
            // process, so that is not fatal. If the page has closed, the next attempt finds that
            // out.
            ProtocolError::RealmNotFound(_)
            | ProtocolError::DocumentGone(_)
            | ProtocolError::Detached => Self::document_replaced(),
            // The code that runs a user's script handles that script's exceptions itself.
            ProtocolError::Thrown(problem) => Self::own_script_failed(&problem),
            _ => Self::Fatal(error.kind(), error.to_string()),
        }
    }
}
