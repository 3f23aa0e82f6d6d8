//! Lists files.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// What a folder holds, in order. One that is not there holds nothing.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::at(folder))?,
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    Ok(paths)
}

/// The Rust files within a folder, but for those in hidden folders, dependencies and build output.
pub fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in list(folder)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_foreign =
            name.starts_with('.') || name == "node_modules" || path.join("CACHEDIR.TAG").exists();
        if path.is_dir() && !path.is_symlink() && !is_foreign {
            found.extend(rust_files(&path)?);
        } else if name.ends_with(".rs") {
            found.push(path);
        }
    }
    Ok(found)
}
