//! Counts the calls to an AI model across all tests of a run, so that the `ai.max_calls_per_run`
//! setting can be enforced. A run is one test binary under `cargo test`, or one whole nextest run.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// Counts `count` more calls, and returns the run's total so far.
///
/// Under nextest each test has its own process. The processes then share a file in `folder`, to
/// which every call appends one byte.
pub(super) fn count_calls(folder: &Path, count: usize) -> io::Result<u64> {
    static IN_PROCESS: AtomicU64 = AtomicU64::new(0);
    let Ok(run) = std::env::var("NEXTEST_RUN_ID") else {
        return Ok(IN_PROCESS.fetch_add(count as u64, Ordering::Relaxed) + count as u64);
    };
    let path = folder.join(format!("calls-{}", crate::naming::file_stem(&run)));
    let mut file = crate::record::open_private(&path)?;
    file.lock()?;
    file.write_all(&b".".repeat(count))?;
    Ok(file.metadata()?.len())
}
