//! Finds the output folders that a command works on. An output folder is where tests leave their
//! records and traces, by default `target/mendwright`.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::records::{self, RunFolder, RunSelection};
use crate::workspace::Workspace;

pub struct OutputFolders {
    /// The folder that the history and the report are written to, unless the user names another.
    pub home: PathBuf,
    pub folders: Vec<PathBuf>,
}

impl OutputFolders {
    /// Finds the output folders within the folders that the user has `named`. If none is named,
    /// returns those of the workspace.
    pub fn find(named: &[PathBuf], manifest: Option<&Path>) -> Result<Self> {
        let Some(home) = named.first() else { return Ok(Self::of(&Workspace::find(manifest)?)) };
        let mut folders = Vec::new();
        for folder in named {
            // A folder without runs is an error, so that a shard which left no records is not
            // mistaken for one whose tests all passed.
            match records::outputs_in(folder)? {
                found if found.is_empty() => return Err(Error::NoRuns(folder.clone())),
                found => folders.extend(found),
            }
        }
        Ok(Self { home: home.clone(), folders })
    }

    /// Returns the output folders of the workspace's packages. Those of packages that depend on
    /// Mendwright come first, and the first folder that exists is `home`.
    pub fn of(workspace: &Workspace) -> Self {
        let mut folders = Vec::new();
        let (with_tests, others): (Vec<_>, Vec<_>) =
            workspace.packages.iter().partition(|package| package.depends_on_mendwright);
        for package in with_tests.into_iter().chain(others) {
            if !folders.contains(&package.output_root) {
                folders.push(package.output_root.clone());
            }
        }
        let used = folders.iter().find(|folder| folder.is_dir()).or(folders.first());
        Self { home: used.unwrap_or(&workspace.root).clone(), folders }
    }

    /// Returns the selected runs of all the output folders.
    pub fn runs(&self, selection: &RunSelection) -> Result<Vec<RunFolder>> {
        let runs = self.folders.iter().map(|folder| RunFolder::select(folder, selection));
        Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
