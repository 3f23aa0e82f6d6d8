//! Writes the files that users commit, so that a kill leaves no temporary file among them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

const DRAFT_SUFFIX: &str = ".mendwright-draft";

/// Writes a file whole or not at all. Its permissions, and a link to it, stay.
///
/// The content is written in the folder `drafts` first, and then renamed. If that fails, as it does
/// across file systems, the draft is written beside the file, where the next write removes it if
/// a kill has left it.
pub fn replace_file(path: &Path, content: &[u8], drafts: Option<&Path>) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let prefix = format!(".{}.", path.file_name().unwrap_or_default().display());
    let write_through = |drafts: &Path| {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.prefix(&prefix).suffix(DRAFT_SUFFIX).tempfile_in(drafts)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(content)?;
        io::Result::Ok(draft.persist(&path).map(drop)?)
    };
    if drafts.is_some_and(|drafts| write_through(drafts).is_ok()) {
        return Ok(());
    }
    for entry in fs::read_dir(folder)?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&prefix) && name.ends_with(DRAFT_SUFFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
    write_through(folder)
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
