//! The command, on real Cargo projects whose tests drive a real browser.

#[path = "../../../tests/damage/mod.rs"]
mod damage;
#[cfg(target_os = "linux")]
mod install;
#[cfg(unix)]
mod interrupted;
mod mend;
mod misuse;
mod page_text;
mod privacy;
mod project;
mod proposals;
mod prune;
mod records;
mod report;
mod review;
mod run_errors;
mod run_files;
mod server;
mod setup;
mod shards;
mod sound_fixes;
mod stats;
