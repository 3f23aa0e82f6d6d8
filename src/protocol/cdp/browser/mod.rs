//! Finds, starts or connects to the browser, and gives each test its own context.

mod advice;
mod context;
mod find;
pub(crate) mod flags;
mod launch;
mod pinned;
pub(crate) mod pipes;
#[cfg(feature = "remote")]
mod remote;
pub(crate) mod scratch;
mod spare;
mod version;

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::Settings;
use crate::error::{Error, ErrorKind};
use crate::protocol::cdp::CdpError;

pub(crate) use context::Context;
pub(crate) use find::{has_display, program};
pub(crate) use launch::Browser;
pub use pinned::{PINNED_VERSION, PinnedBrowser};

/// Why no browser could be had.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BrowserError {
    #[error(
        "no {wanted} was found on PATH or in the usual places\n  \
         Install one: `cargo mendwright install`, or {advice}\n  \
         Or name one with `browser = \"…\"` in mendwright.toml, or with MENDWRIGHT_BROWSER."
    )]
    NotFound { wanted: &'static str, advice: &'static str },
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
         is set\n  Run on a desktop, or under `xvfb-run`, or without --headful and \
         MENDWRIGHT_HEADFUL."
    )]
    NoDisplay,
    #[error("could not make a folder for the browser's profile: {0}\n  Check TMPDIR.")]
    Scratch(std::io::Error),
    #[error("could not start {program}: {cause}")]
    Launch { program: PathBuf, cause: String },
    #[cfg(feature = "remote")]
    #[error(
        "could not use the remote browser at {address}: {cause}\n  Check the `remote` setting, and that the browser is running."
    )]
    Remote { address: String, cause: String },
    #[error(
        "{location} is {product}, which is too old: Mendwright needs version {oldest} or later\n  \
         {advice}",
        oldest = version::OLDEST_MAJOR_VERSION
    )]
    TooOld { location: String, product: String, advice: &'static str },
    #[error("the browser did not open a page within {0:?}")]
    NoAnswer(std::time::Duration),
    #[error("the browser could not open a page: {0}")]
    Protocol(#[from] CdpError),
}

/// A browser that ends when the last of its contexts and handles is dropped.
pub(crate) async fn launch(settings: &Settings) -> Result<Arc<Browser>, BrowserError> {
    #[cfg(feature = "remote")]
    if let Some(url) = &settings.remote {
        return Ok(Arc::new(Browser::connect(url, settings).await?));
    }
    Ok(Arc::new(Browser::launch(&usable_program(settings)?, settings, None).await?))
}

pub(crate) fn usable_program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    if settings.headful && !find::has_display() {
        return Err(BrowserError::NoDisplay);
    }
    find::program(settings)
}

impl From<BrowserError> for Error {
    fn from(error: BrowserError) -> Self {
        Self::new(ErrorKind::Browser, error.to_string())
    }
}
