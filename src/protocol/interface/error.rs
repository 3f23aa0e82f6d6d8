//! The reply to a command, and the ways in which a command can fail.

use futures_util::future::BoxFuture;

use crate::config::Engine;
use crate::error::ErrorKind;

/// The size in bytes of the largest command that is sent, and of the largest reply that is read.
/// The limit stays below 100 MiB, because a message of that size makes Chromium close the
/// connection, which other tests share.
pub(crate) const LARGEST_MESSAGE: usize = 96 << 20;

/// The future outcome of a command that has been sent. Dropping it does not cancel the command.
pub(crate) type Reply<T> = BoxFuture<'static, Result<T, ProtocolError>>;

/// Returns a reply that is known without asking the browser.
pub(crate) fn ready<T: Send + 'static>(outcome: Result<T, ProtocolError>) -> Reply<T> {
    Box::pin(std::future::ready(outcome))
}

/// Why a command got no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ProtocolError {
    /// The browser replied with an error that no other variant describes. Holds its message.
    #[error("{0}")]
    Refused(String),
    /// The command's realm had gone before the command could start, so the command did nothing.
    #[error("{0}")]
    RealmNotFound(String),
    /// The command's document has gone. The command may have started before that.
    #[error("{0}")]
    DocumentGone(String),
    /// A script threw. Holds the exception's message.
    #[error("{0}")]
    Thrown(String),
    /// A script's value cannot be turned into JSON. Holds a sentence that says why.
    #[error("{0}")]
    NotData(String),
    /// The browser does not know a value in the settings, such as a time zone.
    #[error(
        "bad value for `{key}`: the browser knows no `{given}`; it takes a name such as \"{example}\""
    )]
    UnknownName { key: &'static str, given: String, example: &'static str },
    /// The engine cannot do what was asked. `feature` names that as the user knows it.
    #[error(
        "{feature} is not supported in {engine}; run this test with `engine = \"chromium\"`, or \
         see what differs in docs/browsers.md"
    )]
    Unsupported { feature: String, engine: Engine },
    /// The reply could not be parsed. Holds the parser's message.
    #[error("the browser's reply could not be read: {0}")]
    Unreadable(String),
    /// The command or its reply exceeds [`LARGEST_MESSAGE`]. Holds a phrase that says which.
    #[error("{0} is over the limit of {limit} MiB; pass it in parts", limit = LARGEST_MESSAGE >> 20)]
    TooLarge(&'static str),
    /// The page, frame, worker or request that the command was for has ended.
    #[error("the page or frame was closed")]
    Detached,
    #[error("the page crashed")]
    Crashed,
    #[error("the browser has exited, or the connection to it is lost")]
    Disconnected,
}

impl ProtocolError {
    pub fn unknown_time_zone(given: &str) -> Self {
        Self::UnknownName { key: "timezone_id", given: given.to_owned(), example: "Europe/Paris" }
    }

    pub fn unknown_locale(given: &str) -> Self {
        Self::UnknownName { key: "locale", given: given.to_owned(), example: "de-DE" }
    }

    /// Returns the kind of error that the user sees.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Unsupported { .. } => ErrorKind::Unsupported,
            Self::UnknownName { .. } => ErrorKind::Settings,
            Self::Thrown(_) | Self::NotData(_) => ErrorKind::Script,
            _ => ErrorKind::Browser,
        }
    }

    /// Returns whether the command failed only because its document, frame or page has gone or has
    /// crashed, which can happen at any time.
    pub fn is_target_gone(&self) -> bool {
        matches!(
            self,
            Self::RealmNotFound(_) | Self::DocumentGone(_) | Self::Detached | Self::Crashed
        )
    }
}
