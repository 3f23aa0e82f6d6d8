//! Tells which of Mendwright's temporary folders are in use, and removes those that earlier runs
//! have abandoned.
//!
//! The process that owns a folder holds a lock on a file in it. The system releases that lock
//! however the owner ends, so a folder whose lock file is unlocked has been abandoned.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The start of the name of each of Mendwright's temporary folders.
pub const FOLDER_PREFIX: &str = "mendwright-";
const LOCK_FILE: &str = "owner.lock";

/// Creates and locks the lock file of `folder`. Other test processes do not remove the folder for
/// as long as the returned file is open.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    create_locked(&folder.join(LOCK_FILE))
}

/// Creates a locked file at `path`. The file is locked under a temporary name and then renamed, so
/// that no other process ever finds it unlocked. If it cannot be locked, it keeps the temporary
/// name.
pub(crate) fn create_locked(path: &Path) -> io::Result<File> {
    let temporary_path = path.with_extension("locking");
    let file = File::create(&temporary_path)?;
    if file.try_lock().is_ok() {
        fs::rename(temporary_path, path)?;
    }
    Ok(file)
}

/// Lists Mendwright's temporary folders within `parent`, including those of other runs and users.
pub(crate) fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let Ok(entries) = fs::read_dir(parent) else { return folders };
    for entry in entries {
        if let Ok(entry) = entry
            && entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
        {
            folders.push(entry.path());
        }
    }
    folders
}

/// Returns whether `path` is a real folder, not a link, and belongs to the current user. The name
/// alone does not show that a folder is ours, since any user can create a folder with such a name
/// in the system's temporary folder.
#[cfg(unix)]
pub(crate) fn is_own_folder(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let user = rustix::process::geteuid().as_raw();
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user)
}

/// Removes the folders within `parent` whose owner has ended. A folder that has no lock file is
/// kept.
pub fn remove_abandoned_folders(parent: &Path) {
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
    fn only_abandoned_folders_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let [live, abandoned, foreign] = ["live", "abandoned", "foreign"].map(|name| {
            let folder = parent.path().join(format!("{FOLDER_PREFIX}{name}"));
            fs::create_dir(&folder).unwrap();
            folder
        });
        let _lock = lock_folder(&live).unwrap();
        File::create(abandoned.join(LOCK_FILE)).unwrap();
        remove_abandoned_folders(parent.path());
        assert_eq!([live, abandoned, foreign].map(|folder| folder.exists()), [true, false, true]);
    }
}
