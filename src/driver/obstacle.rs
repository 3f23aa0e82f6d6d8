//! Why an attempt did not succeed.

use crate::error::{Error, ErrorKind};
use crate::protocol::cdp::CdpError;

pub(crate) type Attempt<T> = Result<T, Obstacle>;

#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// Nothing matches this segment of the locator: the element, or a frame on the way to it.
    Missing {
        segment: usize,
    },
    Many {
        reason: String,
        matches: Vec<String>,
    },
    /// The element is there, but cannot take the action yet.
    Unready(String),
    /// The page is not as asserted; this is what it shows.
    Mismatch(String),
    /// The page has not come to the point where anything can be said of it.
    Pending(String),
    /// Only a model can say whether the page is as asserted.
    Unjudged,
    /// The action was tried and had no effect at all, so it may be tried again.
    Transient(ErrorKind, String),
    /// Neither waiting nor trying again can help.
    Fatal(ErrorKind, String),
}

impl Obstacle {
    pub fn mistake(reason: impl Into<String>) -> Self {
        Self::Fatal(ErrorKind::Usage, reason.into())
    }

    /// For work that is no step, and so has no ladder to explain it.
    pub fn into_error(self) -> Error {
        match self {
            Self::Fatal(kind, reason) | Self::Transient(kind, reason) => Error::new(kind, reason),
            _ => Error::new(ErrorKind::Browser, "the page was closed"),
        }
    }

    pub(super) fn replaced() -> Self {
        Self::Pending("the document was being replaced".to_owned())
    }
}

/// How Chromium says that the document went away under a call.
const DOCUMENT_GONE: &[&str] = &[
    "Cannot find context",
    "uniqueContextId not found",
    "context was destroyed",
    "navigated or closed",
    "Not attached to an active page",
    "does not belong to the document",
    "Could not find object",
    "No node with given id",
];

impl From<CdpError> for Obstacle {
    fn from(error: CdpError) -> Self {
        match &error {
            CdpError::Refused(reason) if DOCUMENT_GONE.iter().any(|gone| reason.contains(gone)) => {
                Self::replaced()
            }
            // A frame that moves to another process does this. If it was the tab itself, the next
            // attempt finds that out.
            CdpError::Detached => Self::replaced(),
            _ => Self::Fatal(ErrorKind::Browser, error.to_string()),
        }
    }
}
