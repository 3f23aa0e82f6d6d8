//! What both engines need to run a browser on this machine: finding its program, giving it a
//! temporary folder, and ending its processes.

mod error;
mod find;
mod launcher;
mod startup;
mod temp_folder;

pub(crate) use error::BrowserError;
pub(crate) use find::has_display;
pub(super) use find::{Machine, UsualPlaces, first_executable, named_program};
pub(super) use launcher::quote_log;
pub(crate) use launcher::{
    BrowserEnds, BrowserLink, BrowserResources, HandshakeError, Launcher, LinkRole, Pipes,
};
#[cfg(unix)]
pub(crate) use startup::Startup;
pub(crate) use startup::launch_local;
pub(crate) use temp_folder::BrowserFolder;
#[cfg(feature = "firefox")]
pub(super) use temp_folder::PROFILE_FOLDER;
#[cfg(unix)]
pub(crate) use temp_folder::browser_folders;
