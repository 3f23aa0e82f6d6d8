//! Tests of the `cargo mendwright` command. They run the built command on scratch Cargo projects,
//! many of whose tests drive a real browser.

#[path = "../../../tests/damage/mod.rs"]
mod damage;
#[cfg(target_os = "linux")]
mod inspector;
#[cfg(target_os = "linux")]
mod mcp;
mod reports;
mod review;
mod setup;
mod support;
