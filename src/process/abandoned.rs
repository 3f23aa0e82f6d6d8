//! Removes the temporary folders of runs that ended without cleaning up.
//!
//! A folder's owner holds the lock on a file in it, which the system releases however the owner ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The names of all our temporary folders start with it.
pub const FOLDER_PREFIX: &str = "mendwright-";
const LOCK_FILE: &str = "owner.lock";

/// Keeps other runs from removing `folder` for as long as the returned file is open.
pub fn claim_folder(folder: &Path) -> io::Result<File> {
    create_locked(&folder.join(LOCK_FILE))
}

/// The file takes its name only once it is locked, so nobody finds it free.
pub(crate) fn create_locked(path: &Path) -> io::Result<File> {
    let unnamed = path.with_extension("locking");
    let file = File::create(&unnamed)?;
    if file.try_lock().is_ok() {
        fs::rename(unnamed, path)?;
    }
    Ok(file)
}

/// Our temporary folders within `parent`, whoever owns them.
pub(crate) fn folders_in(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let ours = entries.filter(|it| it.file_name().to_string_lossy().starts_with(FOLDER_PREFIX));
    ours.map(|it| it.path())
}

/// Removes the folders within `parent` that were claimed by a process which has ended.
pub fn sweep(parent: &Path) {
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
            let folder = parent.path().join(format!("{FOLDER_PREFIX}{name}"));
            fs::create_dir(&folder).unwrap();
            folder
        });
        let _lock = claim_folder(&live).unwrap();
        File::create(abandoned.join(LOCK_FILE)).unwrap();
        sweep(parent.path());
        assert_eq!([live, abandoned, foreign].map(|folder| folder.exists()), [true, false, true]);
    }
}
