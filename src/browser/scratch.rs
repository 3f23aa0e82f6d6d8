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
    /// Locked for as long as its holder lives, which tells other runs to leave the folder alone.
    #[cfg_attr(windows, expect(dead_code, reason = "it works by being open"))]
    lock: File,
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
        Ok(Self { lock: create_locked(&folder.path().join(LOCK_FILE))?, folder })
    }

    /// Leaves the folder to whoever is given its lock.
    #[cfg(unix)]
    pub fn into_lock(self) -> File {
        let _ = self.folder.keep();
        self.lock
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

/// The file takes its name only once it is locked, so nobody finds it free.
pub(super) fn create_locked(path: &Path) -> io::Result<File> {
    let unnamed = path.with_extension("locking");
    let file = File::create(&unnamed)?;
    if file.try_lock().is_ok() {
        fs::rename(unnamed, path)?;
    }
    Ok(file)
}

/// The folders of all browsers that may be `program`.
#[cfg(unix)]
pub(super) fn folders_for(program: &Path) -> impl Iterator<Item = PathBuf> {
    folders_in(&parent_for(program))
}

fn folders_in(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)).map(|it| it.path())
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
    for folder in folders_in(parent) {
        if File::open(folder.join(LOCK_FILE)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(folder);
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
