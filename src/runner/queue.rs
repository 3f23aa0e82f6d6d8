//! Bounds how many tests run at once. The others wait here, before any of their clocks start.

use std::fs::File;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::server::RunFolder;
use crate::sync::lock;

const PLACE_POLL: Duration = Duration::from_millis(25);

static RUNNING: Mutex<u32> = Mutex::new(0);
static FREED: Condvar = Condvar::new();

pub(super) struct Turn {
    _among_processes: Option<File>,
}

impl Turn {
    pub fn wait(at_once: u32) -> Self {
        let running = FREED.wait_while(lock(&RUNNING), |running| *running >= at_once);
        *running.unwrap_or_else(PoisonError::into_inner) += 1;
        Self { _among_processes: place_among_processes(at_once) }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *lock(&RUNNING) -= 1;
        FREED.notify_all();
    }
}

/// nextest has a process for each test. A lock on a file ends with its process, however that ends.
fn place_among_processes(at_once: u32) -> Option<File> {
    std::env::var_os("NEXTEST_RUN_ID")?;
    let threads = std::env::var("NEXTEST_TEST_THREADS").ok().and_then(|it| it.parse::<u32>().ok());
    if threads.is_some_and(|threads| threads <= at_once) {
        return None;
    }
    let folder = RunFolder::get().ok()?;
    let _first_in_line = folder.lock("queue").ok()?;
    loop {
        for place in 0..at_once {
            let file = File::create(folder.file(&format!("place-{place}.lock"))).ok()?;
            if file.try_lock().is_ok() {
                return Some(file);
            }
        }
        std::thread::sleep(PLACE_POLL);
    }
}
