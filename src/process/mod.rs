//! Ends child processes and removes their folder when this process ends, however that happens.
//!
//! The shared browser lives in a static, so no destructor runs at exit.

mod abandoned;
#[cfg(windows)]
mod job;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use abandoned::{FOLDER_PREFIX, claim_folder, sweep};
#[cfg(unix)]
pub(crate) use abandoned::{create_locked, folders_in};
#[cfg(unix)]
pub(crate) use unix::{Janitor, reap};
#[cfg(windows)]
pub(crate) use windows::{Janitor, SPAWNING};
