//! Finds, for a failed try of a test, the last try in which the same test has passed. A try is one
//! attempt at a test, and its record is the file that logs it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::outputs::OutputFolders;
use crate::records::{RecordedTry, Records, RunSelection, first_line_of};

/// A package, a test's name and a project.
type TestKey = (String, String, Option<String>);

/// The other records of each test that has a failed try, each with its start.
#[derive(Default)]
pub struct GoodTries(BTreeMap<TestKey, BTreeSet<(u64, PathBuf)>>);

/// Returns the part of a record's file name that names its test. The try's id follows it.
fn test_part_of_name<'a>(record: &'a Path, id: &str) -> Option<&'a str> {
    record.file_stem()?.to_str()?.strip_suffix(id)
}

impl GoodTries {
    /// Looks through all the runs in `outputs`, and in the output folders within `more_folders`.
    pub fn find(
        records: &Records,
        outputs: &OutputFolders,
        more_folders: &[PathBuf],
    ) -> Result<Self> {
        let mut runs = outputs.runs(&RunSelection::All)?;
        if !more_folders.is_empty() {
            runs.extend(OutputFolders::find(more_folders, None)?.runs(&RunSelection::All)?);
        }
        let tries = records.tests.iter().flat_map(|test| &test.tries);
        let failed = tries.filter(|test_try| test_try.failure().is_some());
        let names: BTreeSet<_> =
            failed.filter_map(|it| test_part_of_name(&it.path, &it.begin.id)).collect();
        let mut found = Self::default();
        for run in runs.iter().filter(|_| !names.is_empty()) {
            for path in run.records()? {
                // Only the records whose names fit are opened, since there may be many thousands.
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if names.iter().any(|start| name.starts_with(start))
                    && let Some(begin) = first_line_of(&path)
                {
                    let key = (begin.package, begin.test, begin.project);
                    found.0.entry(key).or_default().insert((begin.started, path));
                }
            }
        }
        Ok(found)
    }

    /// Returns the last passing try before `failed`. If there is none, returns a retry of it that
    /// has passed.
    pub fn last_before(&self, failed: &RecordedTry) -> Option<RecordedTry> {
        let begin = &failed.begin;
        let key = (begin.package.clone(), begin.test.clone(), begin.project.clone());
        let (earlier, later): (Vec<_>, Vec<_>) =
            self.0.get(&key)?.iter().partition(|(started, _)| *started < begin.started);
        let tries = earlier.into_iter().rev().chain(later);
        tries.filter_map(|(_, path)| RecordedTry::read(path).0).find(|other| {
            let is_in_time = other.begin.started < begin.started || other.begin.run == begin.run;
            other.has_passed() && !other.begin.expects_failure && is_in_time
        })
    }
}
