//! Gives a browser the two pipes over which it speaks the DevTools protocol.
//!
//! The browser exits when these pipes close. So the browser never outlives the process that holds
//! their other ends, even if that process is killed.

use std::io;
#[cfg(unix)]
use std::os::fd::AsFd as PipeEnd;
#[cfg(windows)]
use std::os::windows::io::AsRawHandle as PipeEnd;
use std::process::Command;

/// Sets up `command` so that the browser reads commands from `reads`, and writes replies and events
/// to `writes`. The caller must keep both open until the browser has been spawned, and then drop
/// them and `command`, so that the browser's exit closes the pipes.
pub(super) fn attach_pipes(
    command: &mut Command,
    reads: &impl PipeEnd,
    writes: &impl PipeEnd,
) -> io::Result<()> {
    pass_to_child(command.arg("--remote-debugging-pipe"), reads, writes)
}

/// On Unix, Chromium reads commands from file descriptor 3 and writes to file descriptor 4.
#[cfg(unix)]
fn pass_to_child(
    command: &mut Command,
    reads: &impl PipeEnd,
    writes: &impl PipeEnd,
) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    // Either end may itself have the number 3 or 4, and be overwritten before it has been copied.
    // So the child copies from duplicates with higher numbers, which close when `command` drops.
    let reads = rustix::io::fcntl_dupfd_cloexec(reads, 5)?;
    let writes = rustix::io::fcntl_dupfd_cloexec(writes, 5)?;
    let place_descriptors = move || {
        for (source, target) in [(&reads, 3), (&writes, 4)] {
            // rustix's `dup2` cannot be used, since it needs a target that is open and owned.
            // SAFETY: this runs in the child, where nothing else uses descriptor 3 or 4.
            if unsafe { libc::dup2(source.as_raw_fd(), target) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // SAFETY: the closure only calls `dup2`, which is safe between fork and exec.
    unsafe { command.pre_exec(place_descriptors) };
    Ok(())
}

/// On Windows, Chromium inherits the handles, and is told their numbers in a flag.
#[cfg(windows)]
fn pass_to_child(
    command: &mut Command,
    reads: &impl PipeEnd,
    writes: &impl PipeEnd,
) -> io::Result<()> {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    let handles = [reads.as_raw_handle(), writes.as_raw_handle()];
    for handle in handles {
        // SAFETY: the handle is open, and only its inheritance changes.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    let [reads, writes] = handles.map(|handle| handle as usize);
    command.arg(format!("--remote-debugging-io-pipes={reads},{writes}"));
    Ok(())
}
