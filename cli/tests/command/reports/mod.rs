//! Tests of what the command prints and writes about test runs: reports and statistics.

mod navigation;
mod page_text;
mod privacy;
mod projects;
mod report;
mod run_errors;
mod shards;
mod stats;
mod trace;
mod trace_fidelity;
