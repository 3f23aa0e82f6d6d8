//! Children run in a job object, so they end with this process in any case. Their folder is removed
//! when `main` returns. After any other ending, the next run sweeps it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, Once, Weak};

use super::job::Job;
use crate::sync::lock;

/// What to clean up at exit, for the janitors that are never dropped.
static ACTIVE: Mutex<Vec<Weak<Resources>>> = Mutex::new(Vec::new());

/// A child inherits every inheritable handle. One that started beside a browser would hold that
/// browser's pipes open, and its crash would go unnoticed. So hold this lock to start a child that
/// lives long, from before its pipes are made.
pub(crate) static SPAWNING: Mutex<()> = Mutex::new(());

unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
}

pub(crate) struct Janitor(Arc<Resources>);

struct Resources {
    job: Job,
    folder: PathBuf,
}

impl Janitor {
    pub fn hire(folder: &Path) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| _ = atexit(clean_up_all));
        let resources = Arc::new(Resources { job: Job::new()?, folder: folder.to_owned() });
        let mut active = lock(&ACTIVE);
        active.retain(|earlier| earlier.strong_count() > 0);
        active.push(Arc::downgrade(&resources));
        Ok(Self(resources))
    }

    /// Starts a child that ends with this janitor, as does all that the child starts.
    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        self.0.job.spawn(command)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.0.clean_up();
    }
}

impl Resources {
    fn clean_up(&self) {
        self.job.terminate();
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

extern "C" fn clean_up_all() {
    lock(&ACTIVE).iter().filter_map(Weak::upgrade).for_each(|resources| resources.clean_up());
}
