//! Lets a test binary accept `--headful`, which shows the browser's window.
//!
//! Rust's test harness (libtest) refuses flags that it does not know. So a constructor, which is a
//! function that the system's loader calls before `main`, removes the flag from the arguments.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_GIVEN: AtomicBool = AtomicBool::new(false);

/// Whether `--headful` was on the command line.
pub(super) fn is_given() -> bool {
    IS_GIVEN.load(Ordering::Relaxed)
}

/// Removes `--headful` from the process's arguments, in place. The later arguments move up, and the
/// array ends in NULL pointers. `count` cannot be changed, but `std::env::args` stops at a NULL.
///
/// # Safety
///
/// The arguments must be those that the loader hands to a constructor before `main`.
pub unsafe extern "C" fn take_headful_flag(count: c_int, arguments: *mut *const c_char) {
    // SAFETY: the loader passes an array of `count` pointers, and no other code is running yet.
    let arguments = unsafe { std::slice::from_raw_parts_mut(arguments, count as usize) };
    let mut kept = 0;
    for index in 0..arguments.len() {
        let argument = std::mem::replace(&mut arguments[index], std::ptr::null());
        // SAFETY: each pointer is a C string, or a NULL left by an earlier call. Every test
        // registers this function, so it runs once for each test in the binary.
        if !argument.is_null() && unsafe { CStr::from_ptr(argument) } == c"--headful" {
            IS_GIVEN.store(true, Ordering::Relaxed);
        } else {
            arguments[kept] = argument;
            kept += 1;
        }
    }
}

/// Registers `take_headful_flag` as a constructor. `#[resilient_test]` puts this macro in every
/// test. It does nothing except with glibc and on macOS, since other loaders pass no arguments to a
/// constructor.
#[doc(hidden)]
#[macro_export]
macro_rules! __accept_headful_flag {
    () => {
        #[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[used]
        static TAKE_HEADFUL_FLAG: unsafe extern "C" fn(
            ::std::ffi::c_int,
            *mut *const ::std::ffi::c_char,
        ) = $crate::__private::take_headful_flag;
    };
}
