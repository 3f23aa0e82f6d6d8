//! Chooses the back end for the engine in the settings, and gets a browser from it.

use std::path::PathBuf;
use std::sync::Arc;

use super::cdp;
use super::interface::Browser;
use super::local::{BrowserError, Launcher, has_display, launch_local};
use crate::config::{Engine, Settings};

/// Returns what finds and starts the browsers of the engine in the settings.
pub(crate) fn launcher_for(settings: &Settings) -> Result<&'static dyn Launcher, BrowserError> {
    match settings.engine() {
        Engine::Chromium => Ok(&cdp::browser::ChromiumLauncher),
        #[cfg(feature = "firefox")]
        Engine::Firefox => Ok(&super::bidi::FirefoxLauncher),
        #[cfg(not(feature = "firefox"))]
        Engine::Firefox => Err(BrowserError::NoFirefoxFeature),
    }
}

/// Starts a new browser, or connects to the one in the `remote` setting. A browser that was started
/// ends when the last of its handles and contexts is dropped.
pub(crate) async fn launch(settings: &Settings) -> Result<Arc<dyn Browser>, BrowserError> {
    #[cfg(feature = "remote")]
    if let Some(url) = &settings.remote {
        return match settings.engine() {
            Engine::Chromium => cdp::browser::connect_to_remote(url, settings).await,
            engine => {
                let feature = "the `remote` setting".to_owned();
                Err(super::interface::ProtocolError::Unsupported { feature, engine }.into())
            }
        };
    }
    launch_local(launcher_for(settings)?, &usable_program(settings)?, settings).await
}

/// Returns the program to start. Fails if a window is wanted and there is no display to show it on.
pub(crate) fn usable_program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    if settings.headful && !has_display() {
        return Err(BrowserError::NoDisplay);
    }
    launcher_for(settings)?.program(settings)
}
