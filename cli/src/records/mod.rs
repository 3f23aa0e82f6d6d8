//! What test runs have left in output folders.

mod folders;
mod run_errors;
mod tries;

use std::collections::BTreeMap;
use std::path::PathBuf;

use mendwright::__private::format::Process;
use serde::Serialize;

pub use folders::{Choice, RunFolder, outputs_in};
pub use run_errors::RunError;
pub use tries::{DoneStep, Try};

use crate::error::Result;

/// What came of running a test once, with its retries. The worst is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    Flaky,
    Healed,
    Passed,
}

impl Status {
    pub const ALL: [Self; 4] = [Self::Failed, Self::Flaky, Self::Healed, Self::Passed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Healed => "healed",
            Self::Passed => "passed",
        }
    }
}

/// A test's tries, in order. There is at least one.
pub struct Test {
    pub tries: Vec<Try>,
}

impl Test {
    pub fn first(&self) -> &Try {
        &self.tries[0]
    }

    pub fn last(&self) -> &Try {
        &self.tries[self.tries.len() - 1]
    }

    pub fn status(&self) -> Status {
        let last = self.last();
        if !last.has_passed() {
            Status::Failed
        } else if last.begin.attempt > 1 {
            Status::Flaky
        } else if last.heals().next().is_some() {
            Status::Healed
        } else {
            Status::Passed
        }
    }

    pub fn duration(&self) -> u64 {
        self.tries.iter().map(Try::duration).fold(0, u64::saturating_add)
    }
}

/// The tests of one or more runs.
#[derive(Default)]
pub struct Records {
    pub tests: Vec<Test>,
    /// The test commands, and the test binaries that did not exit successfully.
    pub processes: Vec<Process>,
    /// The files that could not be read whole, each with the reason.
    pub damaged: Vec<(PathBuf, String)>,
}

impl Records {
    pub fn read(folders: &[RunFolder]) -> Result<Self> {
        let (mut records, mut tries) = (Self::default(), BTreeMap::new());
        for folder in folders {
            for (path, process) in folder.processes()? {
                match process {
                    Ok(process) => records.processes.push(process),
                    Err(damage) => records.damaged.push((path, damage)),
                }
            }
            for path in folder.records()? {
                let (read, damage) = Try::read(&path);
                records.damaged.extend(damage.map(|damage| (path, damage)));
                // A folder may have been copied, or named twice.
                tries.extend(read.map(|read| (read.begin.id.clone(), read)));
            }
        }
        let mut tries: Vec<Try> = tries.into_values().collect();
        tries.sort_by_key(|it| (it.begin.started, it.begin.attempt));
        let mut latest: BTreeMap<_, usize> = BTreeMap::new();
        for next in tries {
            let begin = &next.begin;
            let key = [&begin.run, &begin.shard, &begin.package, &begin.test].map(String::clone);
            // Only a retry may make up for a failure, never the same test in another shard or process.
            let retried = latest.get(&key).map(|at| &mut records.tests[*at]);
            match retried.filter(|test| test.last().begin.attempt < begin.attempt) {
                Some(test) => test.tries.push(next),
                None => {
                    latest.insert(key, records.tests.len());
                    records.tests.push(Test { tries: vec![next] });
                }
            }
        }
        records.tests.sort_by_cached_key(|test| {
            let begin = &test.first().begin;
            (test.status(), begin.package.clone(), begin.test.clone())
        });
        Ok(records)
    }

    pub fn count(&self, status: Status) -> usize {
        self.tests.iter().filter(|test| test.status() == status).count()
    }

    /// Such as "1 failed, 3 passed".
    pub fn tally(&self) -> String {
        let counts = Status::ALL.map(|status| (self.count(status), status.name()));
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts = Vec::from_iter(counts.map(|(count, name)| format!("{count} {name}")));
        if counts.is_empty() { "none has run".to_owned() } else { counts.join(", ") }
    }
}
