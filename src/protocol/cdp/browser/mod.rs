//! Finds and starts a Chromium-based browser, or connects to a remote one, and opens browser
//! contexts in it. Which tests share a browser is decided elsewhere, in the `pool` module.

mod context;
mod error;
mod find;
mod flags;
mod handle;
mod launch;
mod launch_failure;
mod pinned;
mod pipes;
mod prewarm;
#[cfg(feature = "remote")]
mod remote;
mod temp_folder;
mod version;

pub(crate) use context::CdpContext;
pub(crate) use error::BrowserError;
pub(crate) use find::{has_display, program, usable_program};
pub(crate) use flags::launch_flags;
pub(crate) use handle::CdpBrowser;
pub(crate) use launch::{launch, launch_local};
pub use pinned::{PINNED_VERSION, PinnedBrowser};

// With these, the pool starts a browser that outlives this process, or takes such a browser over.
#[cfg(unix)]
pub(crate) use {
    handle::BrowserLink,
    launch::{BrowserCommand, Startup, connect_local},
    pipes::attach_pipes,
    temp_folder::browser_folders,
};
