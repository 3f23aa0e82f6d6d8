//! Cleans up after this process on Windows.
//!
//! Children run in a job object, which makes Windows end them however this process ends. Their
//! temporary folder is removed when their `ProcessCleanup` is dropped, or else when `main` returns.
//! If the process ends in any other way, the folder stays until the next test run finds and removes
//! it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Once, Weak};

use super::job::Job;
use crate::sync::lock;

/// The jobs and folders to clean up at exit. `Drop` is not enough, because a [`ProcessCleanup`] in
/// a static is never dropped.
static ACTIVE: Mutex<Vec<Weak<JobAndFolder>>> = Mutex::new(Vec::new());

/// Hold this lock to start a long-lived child, from before its pipes are created.
///
/// On Windows a child inherits every inheritable handle. A child that started at the same moment as
/// a browser would inherit that browser's pipes and keep them open, and we would then not notice if
/// the browser crashed.
pub(crate) static SPAWN_LOCK: Mutex<()> = Mutex::new(());

unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
}

/// Ends the children that it has started, and removes a folder, when it is dropped or at exit.
pub(crate) struct ProcessCleanup(Arc<JobAndFolder>);

struct JobAndFolder {
    job: Job,
    folder: PathBuf,
}

impl ProcessCleanup {
    /// Prepares the removal of `folder`, and a job for the children.
    pub fn new(folder: &Path) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| _ = atexit(clean_up_all));
        let resources = Arc::new(JobAndFolder { job: Job::new()?, folder: folder.to_owned() });
        let mut active = lock(&ACTIVE);
        active.retain(|earlier| earlier.strong_count() > 0);
        active.push(Arc::downgrade(&resources));
        Ok(Self(resources))
    }

    /// Starts a child. The cleanup ends that child and every process that the child starts.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        self.0.job.spawn(command)
    }
}

impl Drop for ProcessCleanup {
    fn drop(&mut self) {
        self.0.clean_up();
    }
}

impl JobAndFolder {
    fn clean_up(&self) {
        self.job.terminate();
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

/// The hook that runs at exit.
extern "C" fn clean_up_all() {
    for resources in lock(&ACTIVE).iter().filter_map(Weak::upgrade) {
        resources.clean_up();
    }
}
