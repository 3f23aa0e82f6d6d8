//! Counts the calls of a whole run.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// Counts one more call, and says how many that makes. nextest gives each test a process, so those
/// count in a file in `folder`.
pub(super) fn count_call(folder: &Path) -> io::Result<u64> {
    static IN_PROCESS: AtomicU64 = AtomicU64::new(0);
    let Ok(run) = std::env::var("NEXTEST_RUN_ID") else {
        return Ok(IN_PROCESS.fetch_add(1, Ordering::Relaxed) + 1);
    };
    let path = folder.join(format!("calls-{}", crate::naming::file_stem(&run)));
    let mut file = crate::record::open_private(&path)?;
    file.lock()?;
    file.write_all(b".")?;
    Ok(file.metadata()?.len())
}
