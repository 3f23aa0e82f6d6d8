//! Tests of getting started: `init`, `install`, `doctor`, the help, and compile errors.

mod commands;
mod front_ends;
#[cfg(target_os = "linux")]
mod install;
mod misuse;
