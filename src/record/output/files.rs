//! Writes files safely. Unless it is appended to, a file is written as a draft and then renamed, so
//! that a killed process never leaves half of one. Files that may show a page's content are
//! readable only by their owner.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::record::stored::format::ENCRYPTED_EXTENSION;

const DRAFT_SUFFIX: &str = ".mendwright-draft";

/// Creates a folder that only its owner can read, with any missing folders above it.
pub(super) fn make_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens a file for appending. If it is missing, it is created so that only its owner can read it.
pub fn open_private(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), make_private_folder)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

/// Writes a file that only its owner can read, whole or not at all.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    make_private_folder(folder)?;
    write_through_draft(tempfile::NamedTempFile::new_in(folder)?, path, content)
}

/// Writes a file that users commit, whole or not at all. The file keeps its permissions, and a
/// symbolic link to it stays a link.
///
/// The draft is written in the folder `drafts`, so that a killed process leaves none among the
/// user's files. If `drafts` is `None` or that write fails, as it does across file systems, the
/// draft is written beside the file, after any draft that an earlier write has left there is
/// removed.
pub fn replace_file(path: &Path, content: &[u8], drafts: Option<&Path>) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let prefix = format!(".{}.", path.file_name().unwrap_or_default().display());
    let write_with_draft_in = |draft_folder: &Path| {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let draft = builder.prefix(&prefix).suffix(DRAFT_SUFFIX).tempfile_in(draft_folder)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        write_through_draft(draft, &path, content)
    };
    if drafts.is_some_and(|drafts| write_with_draft_in(drafts).is_ok()) {
        return Ok(());
    }
    for entry in fs::read_dir(folder)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&prefix) && name.ends_with(DRAFT_SUFFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
    write_with_draft_in(folder)
}

/// Fills `draft` and renames it to `path`, which replaces an older file in one step.
fn write_through_draft(
    mut draft: tempfile::NamedTempFile,
    path: &Path,
    content: &[u8],
) -> io::Result<()> {
    draft.write_all(content)?;
    draft.persist(path)?;
    Ok(())
}

/// Writes a screenshot or a trace (a test's details for the report). If there are `recipients`, the
/// file is encrypted for their public keys, and `ENCRYPTED_EXTENSION` is appended to its name.
/// Returns the path that was written.
pub(super) fn write_private_or_encrypted(
    path: &Path,
    content: &[u8],
    recipients: &[String],
) -> io::Result<PathBuf> {
    if recipients.is_empty() {
        write_private(path, content)?;
        return Ok(path.to_owned());
    }
    let encrypted_path = PathBuf::from(format!("{}.{ENCRYPTED_EXTENSION}", path.display()));
    write_private(&encrypted_path, &encrypt(content, recipients)?)?;
    Ok(encrypted_path)
}

#[cfg(feature = "age")]
fn encrypt(bytes: &[u8], recipients: &[String]) -> io::Result<Vec<u8>> {
    let encryptor = crate::config::encryptor(recipients).map_err(io::Error::other)?;
    let mut writer = encryptor.wrap_output(Vec::new())?;
    writer.write_all(bytes)?;
    writer.finish()
}

#[cfg(not(feature = "age"))]
fn encrypt(_: &[u8], _: &[String]) -> io::Result<Vec<u8>> {
    Err(io::Error::other("Mendwright's `age` feature is off"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_folder_for_drafts_the_draft_that_a_kill_left_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("e2e.rs");
        fs::write(folder.path().join(".e2e.rs.x1Y2z3.mendwright-draft"), "half").unwrap();
        replace_file(&path, b"whole", Some(&folder.path().join("missing"))).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "whole");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
