//! The command, on real Cargo projects whose tests drive a real browser.

mod project;
mod prune;
mod review;
