//! Lists the entries of a folder, and the Rust files below a folder.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Returns the sorted paths of a folder's entries. A folder that does not exist counts as empty.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::at(folder))?,
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

/// Returns the Rust files at any depth below `folder`. Skips hidden folders, links to folders,
/// `node_modules`, and build output, which is marked by a `CACHEDIR.TAG` file.
pub fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in list(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_skipped =
            name.starts_with('.') || name == "node_modules" || path.join("CACHEDIR.TAG").exists();
        if path.is_dir() && !path.is_symlink() && !is_skipped {
            found.extend(rust_files(&path)?);
        } else if name.ends_with(".rs") {
            found.push(path);
        }
    }
    Ok(found)
}
