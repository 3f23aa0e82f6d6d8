//! The output folders that a command works on.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::records::{self, Choice, RunFolder};
use crate::workspace::Workspace;

pub struct Outputs {
    /// Where the history and the report go, unless the user says otherwise.
    pub home: PathBuf,
    pub folders: Vec<PathBuf>,
}

impl Outputs {
    /// Those within the folders named. With none named, the workspace's own.
    pub fn find(named: &[PathBuf], manifest: Option<&Path>) -> Result<Self> {
        let Some(home) = named.first() else { return Ok(Self::of(&Workspace::find(manifest)?)) };
        let mut folders = Vec::new();
        for folder in named {
            // A shard that has left nothing must not pass for one in which all went well.
            match records::outputs_in(folder)? {
                found if found.is_empty() => return Err(Error::NoRuns(folder.clone())),
                found => folders.extend(found),
            }
        }
        Ok(Self { home: home.clone(), folders })
    }

    pub fn of(workspace: &Workspace) -> Self {
        let mut folders = Vec::new();
        let (with_tests, others): (Vec<_>, Vec<_>) =
            workspace.packages.iter().partition(|package| package.has_library);
        for package in with_tests.into_iter().chain(others) {
            if !folders.contains(&package.output_root) {
                folders.push(package.output_root.clone());
            }
        }
        let used = folders.iter().find(|folder| folder.is_dir()).or(folders.first());
        Self { home: used.unwrap_or(&workspace.root).clone(), folders }
    }

    pub fn runs(&self, choice: &Choice) -> Result<Vec<RunFolder>> {
        let runs = self.folders.iter().map(|folder| RunFolder::chosen(folder, choice));
        Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
