//! Loads the `run.json` that each test's last run has left, and the source files that those runs
//! refer to.
//!
//! A `run.json` lists the test's fixes for stale locators, and the position in the source of each
//! method call in them. A position is only trusted while its file is unchanged, which a digest
//! shows. `review`, `mend` and `prune` work from this data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mendwright::__private::{Fix, RunFile, Site, digest};

use crate::error::Result;
use crate::files;
use crate::records::title_of;
use crate::source::SourceFile;
use crate::workspace::Workspace;

/// The last run of every test in the workspace.
pub struct LastRuns {
    /// Each run, with the path of its `run.json`.
    pub runs: Vec<(PathBuf, RunFile)>,
    /// The `run.json` files that could not be read, each with the reason.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The source files by path, each with the digest of its current text.
    sources: BTreeMap<PathBuf, (String, SourceFile)>,
}

/// The position of a method call, in a source file that has not changed since the test ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallLocation<'a> {
    pub path: &'a Path,
    pub line: u32,
    pub column: u32,
}

impl LastRuns {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut last_runs =
            Self { runs: Vec::new(), unreadable: Vec::new(), sources: BTreeMap::new() };
        for package in &workspace.packages {
            let paths = files::list(&package.output_dir)?
                .into_iter()
                .map(|test| test.join(RunFile::FILE_NAME));
            let mut runs = Vec::new();
            for path in paths.filter(|path| path.is_file()) {
                match read_run(&path) {
                    Ok(run) => runs.push((path, run)),
                    Err(problem) => last_runs.unreadable.push((path, problem)),
                }
            }
            last_runs.runs.extend(without_outdated(runs, &package.projects));
        }
        for source in last_runs.runs.iter().flat_map(|(_, run)| &run.sources) {
            if !last_runs.sources.contains_key(&source.path)
                && let Ok(text) = std::fs::read_to_string(&source.path)
            {
                last_runs
                    .sources
                    .insert(source.path.clone(), (digest(text.as_bytes()), SourceFile::new(text)));
            }
        }
        Ok(last_runs)
    }

    /// Returns where the call that `run` recorded at `site` is. Returns `None` if the file has
    /// changed since the run, or no longer exists.
    pub fn location<'a>(&self, run: &'a RunFile, site: &Site) -> Option<CallLocation<'a>> {
        let source = run.sources.iter().find(|source| source.file == site.file)?;
        let (digest, _) = self.sources.get(&source.path)?;
        (*digest == source.digest).then_some(CallLocation {
            path: &source.path,
            line: site.line,
            column: site.column,
        })
    }

    /// Returns the location of each call, or `None` if any of their files has changed or is
    /// missing.
    pub fn locations<'a>(
        &self,
        run: &'a RunFile,
        calls: &[(String, Site)],
    ) -> Option<Vec<CallLocation<'a>>> {
        calls.iter().map(|(_, site)| self.location(run, site)).collect()
    }

    pub fn source_paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.keys().map(PathBuf::as_path)
    }

    /// Returns the source file that a location is in.
    pub fn source(&self, location: CallLocation<'_>) -> &SourceFile {
        &self.sources[location.path].1
    }
}

/// Leaves out those of a package's runs that `cargo mendwright test` will never replace: the runs
/// in a project that is not among `projects` any more, and a run in no project if its test has
/// since run in one.
fn without_outdated(
    mut runs: Vec<(PathBuf, RunFile)>,
    projects: &[String],
) -> Vec<(PathBuf, RunFile)> {
    runs.retain(|(_, run)| run.project.as_ref().is_none_or(|name| projects.contains(name)));
    let mut last_in_a_project = BTreeMap::new();
    for (path, run) in runs.iter().filter(|(_, run)| run.project.is_some()) {
        let last = last_in_a_project.entry(run.test.clone()).or_default();
        *last = modified(path).max(*last);
    }
    runs.retain(|(path, run)| {
        run.project.is_some()
            || last_in_a_project.get(&run.test).is_none_or(|last| modified(path) >= *last)
    });
    runs
}

/// Returns when the file at `path` was last written.
pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Returns the name of the run's test, followed by its project if it ran in one.
pub fn title_of_run(run: &RunFile) -> String {
    title_of(&run.test, run.project.as_deref())
}

/// Reads and validates one `run.json`. The error is a reason to show to the user.
fn read_run(path: &Path) -> std::result::Result<RunFile, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let value: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
    if value["version"].as_u64().is_some_and(|version| version > u64::from(RunFile::VERSION)) {
        return Err("a later release wrote it; update cargo-mendwright".to_owned());
    }
    let run: RunFile = serde_json::from_value(value).map_err(|error| error.to_string())?;
    let is_whole = run.fixes.iter().chain(&run.proposals).all(is_complete)
        && run.proposals.iter().all(|fix| fix.proposed.is_some());
    is_whole.then_some(run).ok_or_else(|| "a fix in it is incomplete".to_owned())
}

/// Returns whether a fix has all the parts that a review relies on. A heal (a fix that the test
/// applied itself) has either replacement calls or a detour (extra steps), never both. A proposal
/// (a fix that needs a person's approval) may have neither.
fn is_complete(fix: &Fix) -> bool {
    let has_remedy = match fix.detour {
        Some(_) => fix.replacements.is_empty(),
        None => !fix.replacements.is_empty() || fix.proposed.is_some(),
    };
    has_remedy
        && !fix.calls.is_empty()
        && fix.replacements.iter().all(|new| !fix.replaced_range(new).is_empty())
}
