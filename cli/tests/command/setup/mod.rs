//! Tests of getting started: `init`, `install`, `doctor`, the help, and compile errors.

mod commands;
#[cfg(target_os = "linux")]
mod install;
mod misuse;
