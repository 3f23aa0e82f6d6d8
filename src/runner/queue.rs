//! Limits how many tests run at once, and lets the tests of a serial group run one at a time. The
//! other tests wait here, before any of their timeouts start to count.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{env, io};

use crate::naming::digest;
use crate::record::open_private;
use crate::server::RunFolder;
use crate::sync::lock;

/// How often a waiting process looks for a slot that another process has released.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// The folder for the serial groups' lock files, within the output folder. The dot keeps its name
/// apart from the folders of Cargo packages.
const SERIAL_FOLDER: &str = "serial.d";

/// The number of tests in this process that have a slot.
static SLOTS_IN_USE: Mutex<u32> = Mutex::new(0);
static SLOT_RELEASED: Condvar = Condvar::new();

/// A test's permission to run. Dropping it lets a waiting test start.
pub(super) struct ConcurrencySlot {
    /// Under nextest, the locked file that keeps other processes from taking this slot.
    _locked_file: Option<File>,
}

impl ConcurrencySlot {
    /// Blocks until fewer than `limit` tests are running.
    pub fn acquire(limit: u32) -> Self {
        let in_use = SLOT_RELEASED.wait_while(lock(&SLOTS_IN_USE), |in_use| *in_use >= limit);
        *in_use.unwrap_or_else(PoisonError::into_inner) += 1;
        Self { _locked_file: lock_slot_file(limit) }
    }
}

impl Drop for ConcurrencySlot {
    fn drop(&mut self) {
        *lock(&SLOTS_IN_USE) -= 1;
        SLOT_RELEASED.notify_all();
    }
}

/// Applies the limit across processes, since nextest runs each test in a process of its own. Blocks
/// until one of `limit` files can be locked, and returns that file. The system releases the lock
/// when the process ends, even if it is killed.
///
/// Returns `None` if no lock is needed, because the test does not run under nextest or nextest
/// itself runs at most `limit` tests at once. Also returns `None` if the files cannot be created.
fn lock_slot_file(limit: u32) -> Option<File> {
    env::var_os("NEXTEST_RUN_ID")?;
    let nextest_limit =
        env::var("NEXTEST_TEST_THREADS").ok().and_then(|text| text.parse::<u32>().ok());
    if nextest_limit.is_some_and(|nextest_limit| nextest_limit <= limit) {
        return None;
    }
    let folder = RunFolder::get().ok()?;
    // Only the process that holds this lock polls for a slot. The others block on the lock.
    let _queue_lock = folder.lock("queue").ok()?;
    loop {
        for slot in 0..limit {
            let file = File::create(folder.file(&format!("place-{slot}.lock"))).ok()?;
            if file.try_lock().is_ok() {
                return Some(file);
            }
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Blocks until it has locked a file for each of `groups`, which are names joined by commas. The
/// files are in the `output` folder, so the locks hold across threads and processes on every
/// system.
pub(super) fn lock_serial_groups(groups: &str, output: &Path) -> io::Result<Vec<File>> {
    // Every test takes its locks in the same order, so two tests cannot wait for each other.
    let groups = BTreeSet::from_iter(groups.split(',').map(str::trim));
    let lock_group = |group: &str| {
        let file = open_private(&output.join(SERIAL_FOLDER).join(digest(group.as_bytes())))?;
        file.lock().map(|()| file)
    };
    groups.into_iter().map(lock_group).collect()
}
