//! The errors in finding, starting or connecting to a browser. Most messages also tell the user
//! what to do about the problem.

use std::path::PathBuf;

use crate::error::{Error, ErrorKind};
use crate::protocol::interface::ProtocolError;

/// Why a test could not get a browser, or a page in it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BrowserError {
    #[error(
        "no {wanted} was found on PATH or in the usual places\n  \
         Install one: {advice}\n  \
         Or name one with `browser = \"…\"` in mendwright.toml, or with MENDWRIGHT_BROWSER."
    )]
    NotFound { wanted: &'static str, advice: String },
    #[error(
        "the `browser` setting names {0}, which is not a program\n  \
         Correct it in mendwright.toml or MENDWRIGHT_BROWSER, or remove it to use a browser \
         from PATH."
    )]
    NotAProgram(PathBuf),
    #[error(
        "headful mode needs a full browser, and {0} has no window\n  \
         Point the `browser` setting at Chrome, Chromium or Edge, or remove it."
    )]
    NoWindow(PathBuf),
    #[error(
        "headful mode needs a display, and there is none: neither DISPLAY nor WAYLAND_DISPLAY \
         is set\n  Run on a desktop, or under `xvfb-run`. Tests need no display without \
         --headful and MENDWRIGHT_HEADFUL."
    )]
    NoDisplay,
    #[error("could not make a folder for the browser's profile: {0}\n  Check TMPDIR.")]
    TempFolder(std::io::Error),
    #[error("could not start {program}: {cause}")]
    Launch { program: PathBuf, cause: String },
    #[cfg(feature = "remote")]
    #[error(
        "could not use the remote browser at {address}: {cause}\n  Check the `remote` setting, and that the browser is running."
    )]
    Remote { address: String, cause: String },
    #[error(
        "{location} is {product}, which is too old: Mendwright needs version {oldest} or later\n  \
         {advice}"
    )]
    TooOld { location: String, product: String, oldest: u32, advice: &'static str },
    #[cfg(not(feature = "firefox"))]
    #[error(
        "`engine = \"firefox\"` needs Mendwright's Cargo feature `firefox`\n  \
         Add it to the `features` of mendwright in Cargo.toml."
    )]
    NoFirefoxFeature,
    #[error("the browser did not open a page within {0:?}")]
    NoAnswer(std::time::Duration),
    #[error("the browser could not open a page: {0}")]
    Protocol(#[from] ProtocolError),
}

impl From<BrowserError> for Error {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Protocol(cause) if cause.kind() != ErrorKind::Browser => {
                Self::new(cause.kind(), cause.to_string())
            }
            _ => Self::new(ErrorKind::Browser, error.to_string()),
        }
    }
}
