//! Ends child processes and removes their folder when this process ends, however that happens.
//!
//! The shared browser lives in a static, so no destructor runs at exit.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(crate) use unix::{Janitor, reap};
#[cfg(windows)]
pub(crate) use windows::Janitor;
