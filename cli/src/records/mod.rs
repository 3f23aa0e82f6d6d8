//! Reads the records that test runs have left in output folders, and groups them by test. A record
//! is the log of one try (one attempt) of a test. The report and the history are made from records.

mod folders;
mod run_errors;
mod tries;

use std::collections::BTreeMap;
use std::path::PathBuf;

use mendwright::__private::format::ProcessRecord;
use serde::Serialize;

pub use folders::{RunFolder, RunSelection, first_line_of, outputs_in};
pub use run_errors::RunError;
pub use tries::{RecordedStep, RecordedTry};

use crate::error::Result;

/// The result of a test in one run, over all its tries. The worst status sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    /// The test passed, but only on a retry.
    Flaky,
    /// The test passed, but only because a stale locator was repaired while it ran.
    Healed,
    /// The test ended itself with `skip!`.
    Skipped,
    Passed,
}

impl Status {
    pub const ALL: [Self; 5] =
        [Self::Failed, Self::Flaky, Self::Healed, Self::Skipped, Self::Passed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Healed => "healed",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
        }
    }
}

/// One test in one run.
pub struct RecordedTest {
    /// The first try and then any retries. Never empty.
    pub tries: Vec<RecordedTry>,
}

impl RecordedTest {
    pub fn first(&self) -> &RecordedTry {
        &self.tries[0]
    }

    pub fn last(&self) -> &RecordedTry {
        &self.tries[self.tries.len() - 1]
    }

    /// Returns the test's path followed by its project, if it ran in one: `e2e::pays [mobile]`.
    pub fn title(&self) -> String {
        let begin = &self.first().begin;
        title_of(&begin.test, begin.project.as_deref())
    }

    pub fn status(&self) -> Status {
        let last = self.last();
        if last.skip_reason().is_some() {
            Status::Skipped
        } else if !last.has_passed() {
            Status::Failed
        } else if last.begin.attempt > 1 {
            Status::Flaky
        } else if last.heals().next().is_some() {
            Status::Healed
        } else {
            Status::Passed
        }
    }

    /// Returns the time that all tries took together, in milliseconds.
    pub fn duration(&self) -> u64 {
        self.tries.iter().map(RecordedTry::duration).fold(0, u64::saturating_add)
    }
}

/// Returns the name by which reports and the history tell apart a test's runs in several projects.
pub fn title_of(test: &str, project: Option<&str>) -> String {
    project.map_or_else(|| test.to_owned(), |project| format!("{test} [{project}]"))
}

/// The tests of one or more runs.
#[derive(Default)]
pub struct Records {
    pub tests: Vec<RecordedTest>,
    /// The test commands, and the test binaries that did not exit successfully.
    pub processes: Vec<ProcessRecord>,
    /// The files that could not be read to their end, each with the reason.
    pub damaged: Vec<(PathBuf, String)>,
}

impl Records {
    /// Reads these runs. The tests are sorted by status, worst first, and then by package and name.
    pub fn read(folders: &[RunFolder]) -> Result<Self> {
        let mut records = Self::default();
        let mut tries = BTreeMap::new();
        for folder in folders {
            for (path, process) in folder.processes()? {
                match process {
                    Ok(process) => records.processes.push(process),
                    Err(damage) => records.damaged.push((path, damage)),
                }
            }
            for path in folder.records()? {
                let (read, damage) = RecordedTry::read(&path);
                records.damaged.extend(damage.map(|damage| (path, damage)));
                // Tries are keyed by id, since a folder may have been copied, or named twice.
                tries.extend(read.map(|read| (read.begin.id.clone(), read)));
            }
        }
        let mut tries: Vec<RecordedTry> = tries.into_values().collect();
        tries.sort_by_key(|test_try| (test_try.begin.started, test_try.begin.attempt));
        // For each run, shard, package, test name and project, the index of its latest entry in
        // `tests`.
        let mut latest: BTreeMap<_, usize> = BTreeMap::new();
        for next in tries {
            let begin = &next.begin;
            let key = [&begin.run, &begin.shard, &begin.package, &begin.test].map(String::clone);
            let key = (key, begin.project.clone());
            // Only a retry joins an earlier try, and so can turn a failure into a flaky pass. The
            // same test in another shard or process gets an entry of its own.
            let retried = latest.get(&key).map(|at| &mut records.tests[*at]);
            match retried.filter(|test| test.last().begin.attempt < begin.attempt) {
                Some(test) => test.tries.push(next),
                None => {
                    latest.insert(key, records.tests.len());
                    records.tests.push(RecordedTest { tries: vec![next] });
                }
            }
        }
        records.tests.sort_by_cached_key(|test| {
            let begin = &test.first().begin;
            (test.status(), begin.package.clone(), test.title())
        });
        Ok(records)
    }

    pub fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|test| test.status() == status).count()
    }

    /// Returns the number of tests with each status, such as "1 failed, 3 passed".
    pub fn tally(&self) -> String {
        let counts = Status::ALL.map(|status| (self.count(status), status.name()));
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts = Vec::from_iter(counts.map(|(count, name)| format!("{count} {name}")));
        if counts.is_empty() { "none has run".to_owned() } else { counts.join(", ") }
    }
}
