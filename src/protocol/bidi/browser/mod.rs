//! Finds and starts Firefox, and connects to it. Which test uses which browser is decided
//! elsewhere, in the `pool` module.

mod find;
#[cfg(unix)]
mod helpers;
mod launch;
mod profile;
mod socket;

pub(in crate::protocol) use launch::FirefoxLauncher;
