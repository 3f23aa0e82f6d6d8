//! Writes the files that a review changes, in a way that a later command can finish after a kill or
//! an error.
//!
//! All changes are first saved in one journal file in the output folder. That file is removed once
//! the changes are made, and making them twice does no harm.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{digest, replace_file, write_private};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::history::reviews::{self, HealDecision};
use crate::outputs::OutputFolders;
use crate::terminal::safe_line;
use crate::workspace::Workspace;

const FILE_NAME: &str = "unfinished-review.json";

/// Everything that one review writes.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    files: Vec<FileChange>,
    /// The accepted and rejected heals to log for the history's statistics, by output folder.
    pub decisions: BTreeMap<PathBuf, Vec<HealDecision>>,
}

#[derive(Serialize, Deserialize)]
struct FileChange {
    path: PathBuf,
    /// The digest of the file when the change was planned. `None` if the file did not exist.
    old_digest: Option<String>,
    /// `None` deletes the file.
    new_text: Option<String>,
}

impl Journal {
    /// Plans to give a file this text, or to delete the file if `new_text` is `None`.
    pub fn add_file(&mut self, path: &Path, new_text: Option<String>) -> Result<()> {
        self.files.push(FileChange {
            path: path.to_owned(),
            old_digest: digest_of(path)?,
            new_text,
        });
        Ok(())
    }

    /// Saves the journal, and then makes its changes. Returns how many files were skipped because
    /// someone else had changed them.
    pub fn commit(&self, out: &mut impl Write, workspace: &Workspace) -> Result<usize> {
        if self.files.is_empty() && self.decisions.is_empty() {
            return Ok(0);
        }
        let path = OutputFolders::of(workspace).home.join(FILE_NAME);
        let save = || write_private(&path, &serde_json::to_vec(self)?);
        save().map_err(Error::at(&path))?;
        self.apply(out, workspace, &path)
    }

    /// Makes the changes in any journal that an interrupted review has left. Returns how many files
    /// were skipped because someone else had changed them.
    pub fn finish_earlier(out: &mut impl Write, workspace: &Workspace) -> Result<usize> {
        let mut skipped = 0;
        let paths =
            OutputFolders::of(workspace).folders.into_iter().map(|folder| folder.join(FILE_NAME));
        for path in paths.filter(|path| path.exists()) {
            let bytes = std::fs::read(&path).map_err(Error::at(&path))?;
            let journal: Self = serde_json::from_slice(&bytes)
                .map_err(|_| unfinished(&path, "the list of them is damaged"))?;
            skipped += journal.apply(out, workspace, &path)?;
            writeln!(out, "Finished the changes of a review that was interrupted.")?;
        }
        Ok(skipped)
    }

    /// Makes the changes, and removes the journal file at `path`. Returns how many files were
    /// skipped.
    fn apply(&self, out: &mut impl Write, workspace: &Workspace, path: &Path) -> Result<usize> {
        let mut edited = Vec::new();
        for change in &self.files {
            if !change.apply(path.parent()).map_err(|error| unfinished(path, error))? {
                edited.push(safe_line(&workspace.display_path(&change.path).to_string()));
            }
        }
        for (output, decisions) in &self.decisions {
            reviews::add(output, decisions).map_err(|error| unfinished(path, error))?;
        }
        std::fs::remove_file(path).map_err(Error::at(path))?;
        for file in &edited {
            writeln!(out, "Kept {file}, which has changed since the review. Run its tests again.")?;
        }
        Ok(edited.len())
    }
}

impl FileChange {
    /// Writes or deletes the file, unless that has been done already. Returns false, and changes
    /// nothing, if someone else has changed the file. `drafts` is the folder for the temporary
    /// copy.
    fn apply(&self, drafts: Option<&Path>) -> Result<bool> {
        let current = digest_of(&self.path)?;
        if current == self.new_text.as_ref().map(|text| digest(text.as_bytes())) {
            return Ok(true);
        }
        if current != self.old_digest {
            return Ok(false);
        }
        let written = match &self.new_text {
            Some(text) => replace_file(&self.path, text.as_bytes(), drafts),
            None => std::fs::remove_file(&self.path),
        };
        written.map(|()| true).map_err(Error::at(&self.path))
    }
}

/// Returns the digest of a file's content, or `None` if the file does not exist.
fn digest_of(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(digest(&read.map_err(Error::at(path))?))),
    }
}

fn unfinished(journal: &Path, problem: impl ToString) -> Error {
    Error::UnfinishedReview { journal: journal.to_owned(), problem: problem.to_string() }
}
