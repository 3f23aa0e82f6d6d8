//! Finds and starts a Chromium-based browser, or connects to a remote one. Which tests share a
//! browser is decided elsewhere, in the `pool` module.

mod find;
mod flags;
pub(super) mod handle;
mod launch;
mod launch_failure;
mod pinned;
mod pipes;
pub(super) mod prewarm;
#[cfg(feature = "remote")]
mod remote;
mod version;

pub(in crate::protocol) use launch::ChromiumLauncher;
pub use pinned::{PINNED_VERSION, PinnedBrowser};
#[cfg(feature = "remote")]
pub(in crate::protocol) use remote::connect as connect_to_remote;
