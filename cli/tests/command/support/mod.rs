//! Helpers that the tests share: scratch projects, hand-written output files and an HTTP server.

pub mod project;
pub mod records;
pub mod run_files;
pub mod server;
pub mod traced_runs;
