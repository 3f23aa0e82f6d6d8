//! The one temporary folder that holds everything a browser writes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::{self, FOLDER_PREFIX};

/// Chromium puts a socket some 50 bytes below its TMPDIR, and a socket's path has 104 at most.
const LONGEST_TEMP_PATH: usize = 50;

pub(crate) struct Scratch {
    /// Locked for as long as its holder lives, which tells other runs to leave the folder alone.
    #[cfg_attr(windows, expect(dead_code, reason = "it works by being open"))]
    lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn create(program: &Path) -> io::Result<Self> {
        let parent = parent_for(program);
        fs::create_dir_all(&parent)?;
        process::sweep(&parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(FOLDER_PREFIX).tempdir_in(parent)?;
        Ok(Self { lock: process::claim_folder(folder.path())?, folder })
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

    /// What the browser gets as its temporary folder.
    pub fn temp(&self) -> &Path {
        let fits = cfg!(windows) || self.path().as_os_str().len() <= LONGEST_TEMP_PATH;
        if fits { self.path() } else { Path::new("/tmp") }
    }
}

/// The folders of all browsers that may be `program`.
#[cfg(unix)]
pub(crate) fn folders_for(program: &Path) -> impl Iterator<Item = PathBuf> {
    process::folders_in(&parent_for(program))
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
