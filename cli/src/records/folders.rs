//! Finds output folders, and the runs in them. An output folder has one subfolder for each test
//! run. That subfolder holds a record file for each try of a test, and process files that say how
//! test commands and test binaries ended.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use mendwright::__private::format::{
    Begin, PROCESS_EXTENSION, ProcessRecord, RECORD_EXTENSION, RUNS_FOLDER,
};

use crate::error::Result;
use crate::files;

/// How many levels below a folder to look for output folders. This is deep enough for
/// `artifacts/shard-1/target/mendwright`.
const SEARCH_DEPTH: usize = 4;

/// Returns `folder` itself if it is an output folder, or else the output folders below it.
pub fn outputs_in(folder: &Path) -> Result<Vec<PathBuf>> {
    fn search(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
        if folder.join(RUNS_FOLDER).is_dir() {
            found.push(folder.to_owned());
        } else if depth > 0 {
            for inner in files::list(folder)?.iter().filter(|inner| inner.is_dir()) {
                search(inner, depth - 1, found)?;
            }
        }
        Ok(())
    }
    let mut found = Vec::new();
    search(folder, SEARCH_DEPTH, &mut found).map(|()| found)
}

/// Which runs of an output folder a command works on.
pub enum RunSelection {
    Latest,
    All,
    /// The runs with these ids.
    Named(Vec<String>),
}

/// The folder that holds the files of one run.
pub struct RunFolder(pub PathBuf);

impl RunFolder {
    /// Returns the selected runs of the output folder `output`.
    pub fn select(output: &Path, selection: &RunSelection) -> Result<Vec<Self>> {
        let folders = files::list(&output.join(RUNS_FOLDER))?.into_iter();
        let mut runs = Vec::new();
        for run in folders.filter(|folder| folder.is_dir()).map(Self) {
            let last = match selection {
                RunSelection::All => None,
                _ => run.last_start()?,
            };
            runs.push((last, run));
        }
        match selection {
            RunSelection::All => {}
            RunSelection::Named(ids) => {
                runs.retain(|(last, _)| last.as_ref().is_some_and(|last| ids.contains(&last.run)));
            }
            RunSelection::Latest => {
                runs.sort_by(|(one, _), (other, _)| one.cmp(other));
                runs.drain(..runs.len().saturating_sub(1));
            }
        }
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }

    /// Returns the latest start of a test or a process in this run. The times come from the files'
    /// content, since a CI artifact does not keep modification times.
    fn last_start(&self) -> Result<Option<RunStart>> {
        let tests = self.records()?.into_iter().filter_map(|record| first_line_of(&record));
        let tests =
            tests.map(|begin| RunStart { is_reported: true, at: begin.started, run: begin.run });
        let processes = self.processes()?.into_iter().filter_map(|(_, process)| process.ok());
        let processes = processes.map(|process| {
            let has_succeeded = process.end.is_some_and(|end| end.code == Some(0));
            let is_reported = !has_succeeded || process.partition.is_some();
            RunStart { is_reported, at: process.started, run: process.run }
        });
        Ok(tests.chain(processes).max())
    }

    /// Returns the paths of the record files, one for each try of a test.
    pub fn records(&self) -> Result<Vec<PathBuf>> {
        self.files_with(RECORD_EXTENSION)
    }

    /// Returns the path of each process file, with its content or the reason why it cannot be read.
    pub fn processes(&self) -> Result<Vec<(PathBuf, std::result::Result<ProcessRecord, String>)>> {
        let read = |path: &Path| {
            let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
            serde_json::from_slice(&bytes).map_err(|_| "it is cut short or damaged".to_owned())
        };
        let paths = self.files_with(PROCESS_EXTENSION)?.into_iter();
        Ok(paths.map(|path| (path.clone(), read(&path))).collect())
    }

    fn files_with(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut paths = files::list(&self.0)?;
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        Ok(paths)
    }
}

/// When a test or a process of a run began. The greatest value belongs to the latest run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RunStart {
    /// False for a command that passed without a browser test. Such a command adds nothing to a
    /// report, so it sorts before all others and is not taken for the latest run.
    is_reported: bool,
    /// In milliseconds since the Unix epoch.
    at: u64,
    /// The id of the run.
    run: String,
}

/// Reads only the first line of a record, which names the test and its run.
pub fn first_line_of(record: &Path) -> Option<Begin> {
    let line = BufReader::new(std::fs::File::open(record).ok()?).lines().next()?.ok()?;
    serde_json::from_str(&line).ok()
}
