//! The command, on real Cargo projects whose tests drive a real browser.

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
