//! Finds output folders, and the runs in them.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use mendwright::__private::format::{Begin, RECORD_EXTENSION, RUNS_FOLDER};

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
            // Not by the times of the files, which an artifact does not keep.
            let last = match choice {
                Choice::All => None,
                _ => {
                    run.records()?.iter().filter_map(|it| begin_of(it)).max_by_key(|it| it.started)
                }
            };
            runs.push((last, run));
        }
        match choice {
            Choice::All => {}
            Choice::Named(ids) => {
                runs.retain(|(last, _)| last.as_ref().is_some_and(|last| ids.contains(&last.run)));
            }
            Choice::Latest => {
                runs.sort_by_key(|(last, _)| last.as_ref().map(|last| last.started));
                runs.drain(..runs.len().saturating_sub(1));
            }
        }
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }

    pub fn records(&self) -> Result<Vec<PathBuf>> {
        let mut paths = files::list(&self.0)?;
        paths.retain(|path| path.extension().is_some_and(|it| it == RECORD_EXTENSION));
        Ok(paths)
    }
}

fn begin_of(record: &Path) -> Option<Begin> {
    let line = BufReader::new(std::fs::File::open(record).ok()?).lines().next()?.ok()?;
    serde_json::from_str(&line).ok()
}
