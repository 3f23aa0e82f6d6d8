//! Makes the changes of a review so that a later command can finish them after a kill or an error.
//!
//! All changes are saved in one file in the output folder first. That file is removed once they are
//! made, and making them twice does no harm.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{digest, replace_file, write_private};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::history::reviews::{self, Decision};
use crate::outputs::Outputs;
use crate::terminal::one_line;
use crate::workspace::Workspace;

const FILE_NAME: &str = "unfinished-review.json";

/// All that one review writes.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    files: Vec<FileChange>,
    /// The decisions to add to the history, by output folder.
    pub decisions: BTreeMap<PathBuf, Vec<Decision>>,
}

#[derive(Serialize, Deserialize)]
struct FileChange {
    path: PathBuf,
    /// `None` if there was no such file.
    old_digest: Option<String>,
    /// `None` deletes the file.
    new_text: Option<String>,
}

impl Journal {
    /// Plans to give a file this text, or with `None` to delete it.
    pub fn add_file(&mut self, path: &Path, new_text: Option<String>) -> Result<()> {
        self.files.push(FileChange {
            path: path.to_owned(),
            old_digest: digest_of(path)?,
            new_text,
        });
        Ok(())
    }

    /// Saves the changes, and then makes them. Returns how many files were left as they are.
    pub fn commit(&self, out: &mut impl Write, workspace: &Workspace) -> Result<usize> {
        if self.files.is_empty() && self.decisions.is_empty() {
            return Ok(0);
        }
        let path = Outputs::of(workspace).home.join(FILE_NAME);
        let save = || write_private(&path, &serde_json::to_vec(self)?);
        save().map_err(Error::at(&path))?;
        self.apply(out, workspace, &path)
    }

    /// Makes the changes that an interrupted review has left. Returns as `commit` does.
    pub fn finish_earlier(out: &mut impl Write, workspace: &Workspace) -> Result<usize> {
        let mut left = 0;
        let paths = Outputs::of(workspace).folders.into_iter().map(|folder| folder.join(FILE_NAME));
        for path in paths.filter(|path| path.exists()) {
            let bytes = std::fs::read(&path).map_err(Error::at(&path))?;
            let journal: Self = serde_json::from_slice(&bytes)
                .map_err(|_| unfinished(&path, "the list of them is damaged"))?;
            left += journal.apply(out, workspace, &path)?;
            writeln!(out, "Finished the changes of a review that was interrupted.")?;
        }
        Ok(left)
    }

    fn apply(&self, out: &mut impl Write, workspace: &Workspace, path: &Path) -> Result<usize> {
        let mut edited = Vec::new();
        for change in &self.files {
            if !change.apply(path.parent()).map_err(|error| unfinished(path, error))? {
                edited.push(one_line(&workspace.shown(&change.path).to_string()));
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
    /// Returns false, and changes nothing, if someone else has changed the file.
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

/// `None` if there is no such file.
fn digest_of(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(digest(&read.map_err(Error::at(path))?))),
    }
}

fn unfinished(journal: &Path, problem: impl ToString) -> Error {
    Error::UnfinishedReview { journal: journal.to_owned(), problem: problem.to_string() }
}
