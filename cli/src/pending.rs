//! The last run of each test, and the source files that those runs name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mendwright::__private::{Fix, Run, Site, digest};

use crate::error::Result;
use crate::files;
use crate::source::SourceFile;
use crate::workspace::Workspace;

pub struct Pending {
    /// Each with the path of its file.
    pub runs: Vec<(PathBuf, Run)>,
    /// Runs that could not be read, each with the reason.
    pub unreadable: Vec<(PathBuf, String)>,
    /// Each with its digest.
    sources: BTreeMap<PathBuf, (String, SourceFile)>,
}

/// A call in a source file that is as it was at the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub path: &'a Path,
    pub line: u32,
    pub column: u32,
}

impl Pending {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut pending =
            Self { runs: Vec::new(), unreadable: Vec::new(), sources: BTreeMap::new() };
        for package in &workspace.packages {
            let paths =
                files::list(&package.output_dir)?.into_iter().map(|test| test.join(Run::FILE_NAME));
            for path in paths.filter(|path| path.is_file()) {
                match read_run(&path) {
                    Ok(run) => pending.runs.push((path, run)),
                    Err(problem) => pending.unreadable.push((path, problem)),
                }
            }
        }
        for source in pending.runs.iter().flat_map(|(_, run)| &run.sources) {
            if !pending.sources.contains_key(&source.path)
                && let Ok(text) = std::fs::read_to_string(&source.path)
            {
                pending
                    .sources
                    .insert(source.path.clone(), (digest(text.as_bytes()), SourceFile::new(text)));
            }
        }
        Ok(pending)
    }

    /// `None` if the site's file has changed since the run, or has gone.
    pub fn place<'a>(&self, run: &'a Run, site: &Site) -> Option<Place<'a>> {
        let source = run.sources.iter().find(|source| source.file == site.file)?;
        let (digest, _) = self.sources.get(&source.path)?;
        (*digest == source.digest).then_some(Place {
            path: &source.path,
            line: site.line,
            column: site.column,
        })
    }

    /// The places of calls. `None` if the file of one has changed since the run, or has gone.
    pub fn places<'a>(&self, run: &'a Run, calls: &[(String, Site)]) -> Option<Vec<Place<'a>>> {
        calls.iter().map(|(_, site)| self.place(run, site)).collect()
    }

    pub fn source_paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.keys().map(PathBuf::as_path)
    }

    pub fn source(&self, place: Place<'_>) -> &SourceFile {
        &self.sources[place.path].1
    }
}

fn read_run(path: &Path) -> std::result::Result<Run, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let value: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
    if value["version"].as_u64().is_some_and(|version| version > u64::from(Run::VERSION)) {
        return Err("a later release wrote it; update cargo-mendwright".to_owned());
    }
    let run: Run = serde_json::from_value(value).map_err(|error| error.to_string())?;
    let is_whole = run.fixes.iter().chain(&run.proposals).all(is_complete)
        && run.proposals.iter().all(|fix| fix.proposed.is_some());
    is_whole.then_some(run).ok_or_else(|| "a fix in it is incomplete".to_owned())
}

/// A heal has either replacements or a detour. A proposal may have neither.
fn is_complete(fix: &Fix) -> bool {
    let has_remedy = match fix.detour {
        Some(_) => fix.replacements.is_empty(),
        None => !fix.replacements.is_empty() || fix.proposed.is_some(),
    };
    has_remedy
        && !fix.calls.is_empty()
        && fix.replacements.iter().all(|new| !fix.replaced_range(new).is_empty())
}
