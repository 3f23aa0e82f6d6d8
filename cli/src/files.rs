//! Lists and writes files.

use std::io::{self, Write};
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

/// Replaces a file's content whole or not at all. Its permissions, and a link to it, stay.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let path = path.canonicalize()?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.write_all(content)?;
        draft.as_file().set_permissions(path.metadata()?.permissions())?;
        draft.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::at(path))
}
