//! Finds output folders, and the runs in them.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use mendwright::__private::format::{
    Begin, PROCESS_EXTENSION, Process, RECORD_EXTENSION, RUNS_FOLDER,
};

use crate::error::Result;
use crate::files;

/// Deep enough for `artifacts/shard-1/target/mendwright`.
const SEARCH_DEPTH: usize = 4;

/// The output folders that a folder is or holds.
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

/// Which runs of an output folder are meant.
pub enum Choice {
    Latest,
    All,
    Named(Vec<String>),
}

pub struct RunFolder(pub PathBuf);

impl RunFolder {
    pub fn chosen(output: &Path, choice: &Choice) -> Result<Vec<Self>> {
        let folders = files::list(&output.join(RUNS_FOLDER))?.into_iter();
        let mut runs = Vec::new();
        for run in folders.filter(|folder| folder.is_dir()).map(Self) {
            let last = match choice {
                Choice::All => None,
                _ => run.last_start()?,
            };
            runs.push((last, run));
        }
        match choice {
            Choice::All => {}
            Choice::Named(ids) => {
                runs.retain(|(last, _)| last.as_ref().is_some_and(|last| ids.contains(&last.run)));
            }
            Choice::Latest => {
                runs.sort_by(|(one, _), (other, _)| one.cmp(other));
                runs.drain(..runs.len().saturating_sub(1));
            }
        }
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }

    /// The times of the files are not used, since an artifact does not keep them.
    fn last_start(&self) -> Result<Option<Start>> {
        let tests = self.records()?.into_iter().filter_map(|record| begin_of(&record));
        let tests = tests.map(|it| Start { is_reported: true, at: it.started, run: it.run });
        let processes = self.processes()?.into_iter().filter_map(|(_, process)| process.ok());
        let processes = processes.map(|it| {
            let has_succeeded = it.end.is_some_and(|end| end.code == Some(0));
            let is_reported = !has_succeeded || it.partition.is_some();
            Start { is_reported, at: it.started, run: it.run }
        });
        Ok(tests.chain(processes).max())
    }

    pub fn records(&self) -> Result<Vec<PathBuf>> {
        self.files_with(RECORD_EXTENSION)
    }

    /// Each file of a process, with its content or the reason why that cannot be read.
    pub fn processes(&self) -> Result<Vec<(PathBuf, std::result::Result<Process, String>)>> {
        let read = |path: &Path| {
            let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
            serde_json::from_slice(&bytes).map_err(|_| "it is cut short or damaged".to_owned())
        };
        let paths = self.files_with(PROCESS_EXTENSION)?.into_iter();
        Ok(paths.map(|path| (path.clone(), read(&path))).collect())
    }

    fn files_with(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let mut paths = files::list(&self.0)?;
        paths.retain(|path| path.extension().is_some_and(|it| it == extension));
        Ok(paths)
    }
}

/// When a test or a process of a run began. The greatest is that of the latest run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    /// False for a command that passed without a browser test. Such a command adds nothing to a
    /// report, so it sorts before all others and is not taken for the latest run.
    is_reported: bool,
    at: u64,
    run: String,
}

fn begin_of(record: &Path) -> Option<Begin> {
    let line = BufReader::new(std::fs::File::open(record).ok()?).lines().next()?.ok()?;
    serde_json::from_str(&line).ok()
}
