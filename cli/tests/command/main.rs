//! The command, on real Cargo projects whose tests drive a real browser.

#[path = "../../../tests/damage/mod.rs"]
mod damage;
mod install;
mod misuse;
mod privacy;
mod project;
mod prune;
mod records;
mod report;
mod review;
mod setup;
mod shards;
mod stats;
