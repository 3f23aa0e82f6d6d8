//! Runs code when this process exits, and lets that code change the exit code.

use std::ffi::c_int;

unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> c_int;
    safe fn _exit(code: c_int) -> !;
}

/// Calls `hook` when the process exits, before the hooks that were registered earlier. On Windows
/// the hook runs only if `main` returns, and not after `std::process::exit`.
pub(crate) fn at_exit(hook: extern "C" fn()) {
    atexit(hook);
}

/// Ends the process with `code` from within an exit hook, where `std::process::exit` must not be
/// called. Browsers and servers are ended first, but no other hook runs.
pub(crate) fn exit_from_hook(code: i32) -> ! {
    #[cfg(unix)]
    super::exit_hooks::run_cleanup_shells();
    _exit(code)
}
