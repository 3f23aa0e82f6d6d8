//! The errors in starting the servers of the `[web_server]` settings.

use std::io;

use crate::error::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    /// A file in the test run's temporary folder could not be used, or no port is free.
    #[error("the web server could not be started: {0}\n  Check TMPDIR.")]
    Io(#[from] io::Error),
    /// Holds a placeholder such as `{api.port}` that matches no server.
    #[error(
        "{0} names the port of no web server; give that server a `name`, and write {{name.port}}"
    )]
    UnknownPort(String),
    /// The `base_url` setting points at a local port that none of the started servers has.
    #[error(
        "a web server was started at {server}, but `base_url` sends the tests to {base_url}, which \
         may be an old build\n  Remove `base_url`, or write {{port}} in it. To test that other \
         server, set `enabled = false` under [web_server]."
    )]
    Bypassed { server: String, base_url: String },
    /// Any other failure. Holds the whole message.
    #[error("{0}")]
    Failed(String),
}

impl From<ServerError> for Error {
    fn from(error: ServerError) -> Self {
        let kind = if matches!(error, ServerError::UnknownPort(_) | ServerError::Bypassed { .. }) {
            ErrorKind::Settings
        } else {
            ErrorKind::Other
        };
        Self::new(kind, error.to_string())
    }
}
