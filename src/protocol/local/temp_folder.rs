//! The temporary folder that holds what one browser writes: its profile, its log, its downloads
//! and, unless the folder's path is too long for that, the browser's own temporary files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::process::{self, FOLDER_PREFIX};

/// The longest path, in bytes, that works as the browser's TMPDIR. Chromium creates a Unix socket
/// there whose path is about 50 bytes longer, and a socket's path may have at most 104 bytes.
const LONGEST_TEMP_PATH: usize = 50;

/// The name of the folder for the browser's profile, within its temporary folder.
pub(in crate::protocol) const PROFILE_FOLDER: &str = "profile";

/// A browser's temporary folder, which is removed when this value is dropped.
pub(crate) struct BrowserFolder {
    /// A locked file in the folder. While it is open, other test runs know that the folder is in
    /// use, and do not remove it as abandoned.
    #[cfg_attr(windows, expect(dead_code, reason = "it works by being open"))]
    lock: File,
    folder: TempDir,
}

impl BrowserFolder {
    /// Creates a folder that only this user can read, for the browser `program`. First removes the
    /// folders that earlier runs have left behind.
    pub(super) fn create(program: &Path) -> io::Result<Self> {
        let parent = parent_folder(program);
        fs::create_dir_all(&parent)?;
        process::remove_abandoned_folders(&parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(FOLDER_PREFIX).tempdir_in(parent)?;
        Ok(Self { lock: process::lock_folder(folder.path())?, folder })
    }

    /// Leaves the folder on disk, and returns its lock file. The process that is given this file
    /// becomes responsible for removing the folder.
    #[cfg(unix)]
    pub fn into_lock(self) -> File {
        let _ = self.folder.keep();
        self.lock
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(in crate::protocol) fn profile_dir(&self) -> PathBuf {
        self.path().join(PROFILE_FOLDER)
    }

    /// Returns the path of the file for the browser's standard error.
    pub(super) fn log_file(&self) -> PathBuf {
        self.path().join("browser.log")
    }

    /// Returns the folder for the browser's own temporary files: this one or, on Unix, `/tmp` if
    /// this one's path is longer than `LONGEST_TEMP_PATH`.
    pub(super) fn temp_dir(&self) -> &Path {
        let fits = cfg!(windows) || self.path().as_os_str().len() <= LONGEST_TEMP_PATH;
        if fits { self.path() } else { Path::new("/tmp") }
    }
}

/// Lists all of Mendwright's temporary folders in the place where those for `program` are created.
#[cfg(unix)]
pub(crate) fn browser_folders(program: &Path) -> impl Iterator<Item = PathBuf> {
    process::folders_in(&parent_folder(program)).into_iter()
}

/// Returns where to create the folder for the browser `program`. That is the system's temporary
/// folder, except for a snap, such as Ubuntu's Chromium and Firefox. A snap has a private /tmp that
/// we could not clean, so it gets a place in the home folder (if there is one) that both the
/// browser and this process can reach.
fn parent_folder(program: &Path) -> PathBuf {
    let snap = if program.ends_with("firefox") { "firefox" } else { "chromium" };
    // On Ubuntu, these two programs in /usr/bin are scripts that start the snap.
    let may_start_snap =
        program.ends_with("chromium-browser") || program == Path::new("/usr/bin/firefox");
    let is_snap = program.starts_with("/snap")
        || (may_start_snap && Path::new("/snap/bin").join(snap).exists());
    match std::env::home_dir() {
        Some(home) if is_snap => home.join("snap").join(snap).join("common"),
        _ => std::env::temp_dir(),
    }
}
