//! The one temporary folder that holds everything a browser writes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const PREFIX: &str = "mendwright-";
const LOCK_FILE: &str = "browser.lock";

/// Chromium puts a socket some 50 bytes below its TMPDIR, and a socket's path has 104 at most.
const LONGEST_TEMP_PATH: usize = 50;

pub(super) struct Scratch {
    /// Locked for as long as this process lives, which tells other runs to leave the folder alone.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn create(program: &Path) -> io::Result<Self> {
        let parent = parent_for(program);
        fs::create_dir_all(&parent)?;
        sweep(&parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        // The file takes its name only once it is locked, so no sweep finds it free.
        let unnamed = folder.path().join("locking");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK_FILE))?;
        }
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn profile(&self) -> PathBuf {
        self.path().join("profile")
    }

    pub fn log(&self) -> PathBuf {
        self.path().join("browser.log")
    }

    /// What the browser gets as its TMPDIR.
    pub fn temp(&self) -> &Path {
        let fits = self.path().as_os_str().len() <= LONGEST_TEMP_PATH;
        if fits { self.path() } else { Path::new("/tmp") }
    }
}

/// Ubuntu's Chromium is a snap, with a private /tmp that we could not clean.
fn parent_for(program: &Path) -> PathBuf {
    let is_snap = program.starts_with("/snap")
        || (program.ends_with("chromium-browser") && Path::new("/snap/bin/chromium").exists());
    match std::env::home_dir() {
        Some(home) if is_snap => home.join("snap/chromium/common"),
        _ => std::env::temp_dir(),
    }
}

/// Removes the folders of runs that were killed along with their janitor.
fn sweep(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        if File::open(entry.path().join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_abandoned_folders() {
        let parent = tempfile::tempdir().unwrap();
        let [live, abandoned, foreign] = ["live", "abandoned", "foreign"].map(|name| {
            let folder = parent.path().join(format!("{PREFIX}{name}"));
            fs::create_dir(&folder).unwrap();
            folder
        });
        let lock = File::create(live.join(LOCK_FILE)).unwrap();
        lock.lock().unwrap();
        File::create(abandoned.join(LOCK_FILE)).unwrap();
        sweep(parent.path());
        assert_eq!([live, abandoned, foreign].map(|folder| folder.exists()), [true, false, true]);
    }
}
