//! Exports `TestRuns` under the path and the name by which `benches/healing` includes it.

#[path = "support/test_runs.rs"]
mod test_runs;

pub use test_runs::TestRuns as History;
