//! Names, reads and writes memory files. A memory file is a TOML file that describes the elements
//! that one test's locators found in passing runs. Users commit these files, and may edit or merge
//! them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::format::{MemoryFile, VERSION};
use super::toml_reader::TomlDocument;
use super::{format_1, toml_writer};
use crate::naming::digest;
use crate::record::{replace_file, target_folder};
use crate::text_file;

/// The greatest length of a file name without its extension.
const LONGEST_STEM: usize = 100;

/// Why a memory file cannot be used. A file that cannot be read is never overwritten.
#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    /// The file cannot be read or written.
    #[error("the memory file {path} cannot be used: {source}")]
    Io {
        /// The file's path.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
    /// The file's content is not a valid memory file.
    #[error("the memory file {path} is damaged: {problem}. Mend it, or delete it and run its test")]
    Damaged {
        /// The file's path.
        path: PathBuf,
        /// What is wrong, with the line number if known.
        problem: String,
    },
    /// A later release of Mendwright wrote the file, in a format that this release does not know.
    #[error(
        "the memory file {path} has format {version}, and this release reads up to {VERSION}. Update Mendwright"
    )]
    Newer {
        /// The file's path.
        path: PathBuf,
        /// The number of the file's format.
        version: u32,
    },
}

impl MemoryFile {
    /// Returns the path of a test's memory file in `folder`, such as `e2e.cart.adds_tea.toml`.
    ///
    /// Windows refuses some names, limits their length and ignores letter case. So a name that is
    /// too long, starts with a device name such as `con`, or has characters other than `a-z`,
    /// `0-9`, `_` and `.` is simplified. It then gets a digest of `test`, to stay unique.
    pub fn path_in(folder: &Path, test: &str) -> PathBuf {
        let stem = test.replace("r#", "").replace("::", ".");
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '.');
        let first = stem.split('.').next().unwrap_or_default();
        let is_windows_device = ["con", "prn", "aux", "nul"].contains(&first)
            || (first.len() == 4
                && ["com", "lpt"].contains(&first.trim_end_matches(char::is_numeric)));
        if stem.chars().all(is_plain) && stem.len() <= LONGEST_STEM && !is_windows_device {
            return folder.join(format!("{stem}.toml"));
        }
        let plain = stem.to_lowercase().replace(|letter| !is_plain(letter), "_");
        let start = &plain[..plain.len().min(LONGEST_STEM - 20)];
        folder.join(format!(
            "{}{start}-{}.toml",
            if is_windows_device { "_" } else { "" },
            digest(test.as_bytes())
        ))
    }

    /// Like [`Self::path_in`], for a test that may run in a project. Each project has its own
    /// files, since a locator may find another element on another device or in another language.
    pub(crate) fn path_in_project(folder: &Path, test: &str, project: Option<&str>) -> PathBuf {
        let path = Self::path_in(folder, test);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        path.with_file_name(crate::naming::with_project(stem, project) + ".toml")
    }

    /// Reads a memory file of the current or an older format. Returns `None` if there is no such
    /// file.
    pub fn read(path: &Path) -> Result<Option<Self>, MemoryError> {
        let damaged = |problem| MemoryError::Damaged { path: path.to_owned(), problem };
        let text = match text_file::read(path) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(damaged(error.to_string()));
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(source) => return Err(MemoryError::Io { path: path.to_owned(), source }),
        };
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(damaged(format!("line {} starts a merge conflict", line + 1)));
        }
        let document = TomlDocument::parse(&text).map_err(damaged)?;
        match document.version().map_err(damaged)? {
            1 => Ok(Some(document.read::<format_1::OldFile>().map_err(damaged)?.migrated())),
            VERSION => Ok(Some(document.read::<Self>().map_err(damaged)?.with_written_filled())),
            0 => Err(damaged("there is no format 0".to_owned())),
            version => Err(MemoryError::Newer { path: path.to_owned(), version }),
        }
    }

    /// Restores each element's `written` locator. An entry's `locator` has `*` in place of numbers,
    /// as in `#cancel-*`, and `written` keeps them. The file leaves `written` out if the two are
    /// equal.
    fn with_written_filled(mut self) -> Self {
        for entry in &mut self.entries {
            for found in entry.found.iter_mut().filter(|found| found.written.is_empty()) {
                found.written.clone_from(&entry.locator);
            }
        }
        self
    }

    /// Returns the file's content as TOML. Returns `None` if there are no entries, since an empty
    /// memory file is not kept.
    pub fn text(&self) -> Option<String> {
        (!self.entries.is_empty()).then(|| toml_writer::to_toml(self))
    }

    /// Replaces the file at `path` atomically. If there are no entries, removes the file instead.
    pub fn write(&self, path: &Path) -> Result<(), MemoryError> {
        let written = match self.text() {
            Some(text) => replace_file(path, text.as_bytes(), target_folder().as_deref()),
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
        };
        written.map_err(|source| MemoryError::Io { path: path.to_owned(), source })
    }
}
