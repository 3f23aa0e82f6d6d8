//! Makes this process wait for its cleanup shells when it exits or gets a signal such as Ctrl-C.
//!
//! A cleanup shell is a child that waits on a pipe from this process, and then ends a browser or
//! other leftovers of the tests. The shells would do that after our exit anyway. Waiting for them
//! ensures that nothing is left by the time that the user's prompt returns.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::process::Child;
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use rustix::process::{Pid, WaitOptions, waitpid};

/// How many shells can be registered at once. Further shells still do their work, but are not
/// waited for.
const SLOT_COUNT: usize = 256;
const NO_PROCESS: i32 = 0;
const NO_PIPE: i32 = -1;

/// The entry for one shell. It is made of atomics because a signal handler, which cannot take a
/// lock, reads it.
struct ShellSlot {
    process_id: AtomicI32,
    /// The file descriptor of the pipe to the shell's input.
    pipe: AtomicI32,
}

static SLOTS: [ShellSlot; SLOT_COUNT] =
    [const { ShellSlot { process_id: AtomicI32::new(NO_PROCESS), pipe: AtomicI32::new(NO_PIPE) } };
        SLOT_COUNT];

/// Makes this process, when it exits, tell `shell` to begin its work and then wait for it. Call
/// [`unregister`] before closing the shell's standard input.
pub(super) fn register(shell: &Child) {
    let id = shell.id().cast_signed();
    for slot in &SLOTS {
        if slot.process_id.compare_exchange(NO_PROCESS, id, SeqCst, SeqCst).is_ok() {
            slot.pipe.store(shell.stdin.as_ref().map_or(NO_PIPE, AsRawFd::as_raw_fd), SeqCst);
            break;
        }
    }
    static HOOKS: Once = Once::new();
    HOOKS.call_once(install_hooks);
}

pub(super) fn unregister(shell: &Child) {
    let id = shell.id().cast_signed();
    if let Some(slot) = SLOTS.iter().find(|slot| slot.process_id.load(SeqCst) == id) {
        slot.pipe.store(NO_PIPE, SeqCst);
        slot.process_id.store(NO_PROCESS, SeqCst);
    }
}

fn install_hooks() {
    // SAFETY: both hooks only use atomics and calls that are safe in a signal handler, and a
    // zeroed `sigaction` is a valid one.
    unsafe {
        libc::atexit(run_cleanup_shells);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // If the user's code handles or ignores the signal, leave it that way.
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = handle_signal as *const () as libc::sighandler_t;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
}

/// Tells all registered shells to begin their work, and then waits for them. This also runs in a
/// signal handler, so it must not allocate or take a lock.
pub(super) extern "C" fn run_cleanup_shells() {
    let registered = || {
        let all = SLOTS.iter().map(|slot| (slot.process_id.load(SeqCst), slot.pipe.load(SeqCst)));
        all.filter(|&(process_id, pipe)| process_id != NO_PROCESS && pipe != NO_PIPE)
    };
    let start_shell = |pipe| {
        // SAFETY: the pipe is open while it is in a slot.
        let pipe = unsafe { BorrowedFd::borrow_raw(pipe) };
        // Each cleanup script reads at most two lines before it begins its work, so two empty lines
        // start any of them.
        let _ = rustix::io::write(pipe, b"\n\n");
    };
    registered().for_each(|(_, pipe)| start_shell(pipe));
    for (process_id, pipe) in registered() {
        // Other threads are still running tests, and may have registered this shell just now.
        start_shell(pipe);
        let _ = waitpid(Pid::from_raw(process_id), WaitOptions::empty());
    }
}

/// Runs the cleanup shells, and then lets `signal` end the process as it would have without us.
/// Does nothing if another handler has since been installed for `signal`.
extern "C" fn handle_signal(signal: libc::c_int) {
    // SAFETY: a zeroed `sigaction` is valid, and these calls are safe in a signal handler.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current);
        // A handler that was installed after ours, such as tokio's, may call ours in turn. That
        // handler decides whether the process ends, so ours does nothing.
        if current.sa_sigaction != handle_signal as *const () as libc::sighandler_t {
            return;
        }
        run_cleanup_shells();
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
