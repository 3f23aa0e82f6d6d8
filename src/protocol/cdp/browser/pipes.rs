//! Hands the browser its protocol pipes. They are also its lifeline: when this process ends, in
//! whatever way, the pipes close and the browser exits.

use std::io::{self, PipeReader, PipeWriter};
#[cfg(unix)]
use std::os::fd::AsRawFd as End;
#[cfg(windows)]
use std::os::windows::io::AsRawHandle as End;
use std::process::{Child, Command};

use crate::process::Janitor;

/// Starts the browser, and returns it with the pipe from it and the pipe to it.
pub(crate) fn spawn(
    mut command: Command,
    janitor: &mut Janitor,
) -> io::Result<(Child, PipeReader, PipeWriter)> {
    #[cfg(windows)]
    let _spawning = crate::sync::lock(&crate::process::SPAWNING);
    let (browser_reads, to_browser) = io::pipe()?;
    let (from_browser, browser_writes) = io::pipe()?;
    attach(&mut command, &browser_reads, &browser_writes)?;
    Ok((janitor.spawn(&mut command)?, from_browser, to_browser))
}

/// Makes the browser speak over these ends, which must stay open until it has been spawned.
pub(crate) fn attach(command: &mut Command, reads: &impl End, writes: &impl End) -> io::Result<()> {
    hand_over(command.arg("--remote-debugging-pipe"), reads, writes)
}

/// Chromium reads descriptor 3 and writes descriptor 4.
#[cfg(unix)]
fn hand_over(command: &mut Command, reads: &impl End, writes: &impl End) -> io::Result<()> {
    use std::os::unix::process::CommandExt;

    let sources = [reads.as_raw_fd(), writes.as_raw_fd()];
    let place_descriptors = move || {
        // Either source may itself be 3 or 4, so both move out of the way first.
        // SAFETY: the descriptors are open until `spawn` has returned.
        let moved = sources.map(|source| unsafe { libc::fcntl(source, libc::F_DUPFD_CLOEXEC, 5) });
        for (source, target) in moved.into_iter().zip([3, 4]) {
            // SAFETY: this runs in the child, where nothing else holds on to 3 or 4.
            if source < 0 || unsafe { libc::dup2(source, target) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // A group of its own, because Debian starts the browser from a script that does not `exec`.
    command.process_group(0);
    // SAFETY: the closure only calls `fcntl` and `dup2`, which are safe between fork and exec.
    unsafe { command.pre_exec(place_descriptors) };
    Ok(())
}

/// Chromium takes inherited handles by number.
#[cfg(windows)]
fn hand_over(command: &mut Command, reads: &impl End, writes: &impl End) -> io::Result<()> {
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
