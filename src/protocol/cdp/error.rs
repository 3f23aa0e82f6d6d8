//! The ways in which a command of the Chrome DevTools Protocol (CDP) can fail.

/// The size in bytes of the largest command that is sent, and of the largest reply that is read.
/// The limit stays below 100 MiB, because a message of that size makes the browser close the
/// connection, which other tests share.
pub(crate) const LARGEST_MESSAGE: usize = 96 << 20;

/// Why a command got no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CdpError {
    /// The browser replied with an error. Holds the browser's message.
    #[error("{0}")]
    Refused(String),
    /// The reply could not be parsed. Holds the parser's message.
    #[error("the browser's reply could not be read: {0}")]
    Unreadable(String),
    /// The command or its reply exceeds [`LARGEST_MESSAGE`]. Holds a phrase that says which.
    #[error("{0} is over the limit of {limit} MiB; pass it in parts", limit = LARGEST_MESSAGE >> 20)]
    TooLarge(&'static str),
    #[error("the page or frame was closed")]
    Detached,
    #[error("the page crashed")]
    Crashed,
    #[error("the browser has exited, or the connection to it is lost")]
    Disconnected,
}
