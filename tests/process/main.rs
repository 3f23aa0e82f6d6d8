//! Tests of what a whole test run does: its processes, its output, its window and its browsers.
//! They start the tests in `tests/subjects` as a separate program, and run only on Linux.

#[cfg(target_os = "linux")]
mod cleanup;
#[cfg(target_os = "linux")]
#[path = "../display/mod.rs"]
mod display;
#[cfg(target_os = "linux")]
mod headful;
#[cfg(target_os = "linux")]
mod launch;
#[cfg(target_os = "linux")]
mod model_providers;
#[cfg(target_os = "linux")]
mod pool;
#[cfg(target_os = "linux")]
mod remote;
#[cfg(target_os = "linux")]
mod remote_endpoints;
#[cfg(target_os = "linux")]
mod scheduling;
#[cfg(target_os = "linux")]
mod screenshots;
#[cfg(target_os = "linux")]
mod settings_and_output;
#[cfg(target_os = "linux")]
mod snapshots;
#[cfg(target_os = "linux")]
mod subject;
#[cfg(target_os = "linux")]
mod web_server;
