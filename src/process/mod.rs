//! Ends child processes (browsers and web servers) and removes their temporary folders when this
//! process ends, whether it exits normally, is interrupted or is killed.
//!
//! Destructors are not enough for that. They do not run when the process is killed, and a shared
//! browser lives in a static, which is never dropped. [`ProcessCleanup`] does the job instead: with
//! a separate shell process on Unix, and with a job object on Windows.

mod exit;
#[cfg(unix)]
mod exit_hooks;
#[cfg(windows)]
mod job;
#[cfg(unix)]
mod shell;
mod temp_folders;
mod tree;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use exit::{at_exit, exit_from_hook};
#[cfg(unix)]
pub(crate) use shell::{browser_cleanup_shell, cleanup_shell, shell_command};
pub use temp_folders::{FOLDER_PREFIX, lock_folder, remove_abandoned_folders};
#[cfg(unix)]
pub(crate) use temp_folders::{create_locked, folders_in, is_own_folder};
pub use tree::ProcessTree;
#[cfg(unix)]
pub(crate) use unix::{ProcessCleanup, reap_in_background};
#[cfg(windows)]
pub(crate) use windows::{ProcessCleanup, SPAWN_LOCK};
