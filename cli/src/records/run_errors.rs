//! Finds the failures of a run that no test's own record shows: a test process that was killed or
//! that failed outside any browser test, and a shard whose records are missing.

use std::collections::{BTreeMap, BTreeSet};

use mendwright::__private::format::{Partition, ProcessRecord};
use serde::Serialize;

use super::{RecordedTest, Records, Status};

/// A damaged record may claim billions of shards, so only this many missing ones are named.
const SHARDS_NAMED: usize = 20;

/// A reason why a run has not passed, whatever its tests' records say.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RunError {
    /// The program or the shard that the problem is about.
    pub subject: String,
    pub problem: String,
}

impl Records {
    /// Returns an error for each test command or test binary that did not end, or that failed
    /// although no browser test did.
    pub fn process_errors(&self) -> BTreeSet<RunError> {
        let error = |process: &ProcessRecord| {
            let subject = match process.partition {
                Some(Partition { number, total, .. }) => {
                    format!("{} in shard {number} of {total}", process.program)
                }
                None => process.program.clone(),
            };
            Some(RunError { subject, problem: self.problem_of(process)? })
        };
        self.processes.iter().filter_map(error).collect()
    }

    /// Describes what went wrong with a process. Returns `None` if the process succeeded, or if a
    /// failed test explains its exit code.
    fn problem_of(&self, process: &ProcessRecord) -> Option<String> {
        let Some(end) = process.end else {
            return Some("it was killed, or is still running, so tests may be missing".to_owned());
        };
        let has_failed_in_it = |test: &RecordedTest| {
            let begin = &test.last().begin;
            test.status() == Status::Failed
                && begin.run == process.run
                && (process.started..=end.at).contains(&begin.started)
        };
        match end.code {
            None => Some("it was killed, so tests may be missing".to_owned()),
            Some(0) => None,
            Some(_) if self.tests.iter().any(has_failed_in_it) => None,
            Some(code) => Some(format!(
                "it exited with {code}, though no browser test failed. Its output says why"
            )),
        }
    }

    /// Returns an error for each shard that `--shard` or nextest's `--partition` implies, but that
    /// has no record, and one if the shards have split the tests in different ways. Run ids are not
    /// compared, since CI gives a new id to the shards that it runs again.
    pub fn missing_shards(&self) -> Vec<RunError> {
        let of_tests = self.tests.iter().map(|test| test.first().begin.partition);
        let partitions = of_tests.chain(self.processes.iter().map(|process| process.partition));
        let mut numbers_by_total: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
        for Partition { number, total, .. } in partitions.flatten() {
            numbers_by_total.entry(total).or_default().insert(number);
        }
        let errors = numbers_by_total.iter().flat_map(|(total, present)| {
            let missing = (1..=*total).filter(|number| !present.contains(number));
            missing.take(SHARDS_NAMED).map(move |number| RunError {
                subject: format!("shard {number} of {total}"),
                problem: "it has no record here. Add its output folder, or run it again".to_owned(),
            })
        });
        errors.chain(self.mismatched_shard_plans()).collect()
    }

    fn mismatched_shard_plans(&self) -> Option<RunError> {
        let plans = self.processes.iter().filter_map(|process| process.partition?.plan);
        (BTreeSet::from_iter(plans).len() > 1).then(|| RunError {
            subject: "the shards".to_owned(),
            problem: "they split the tests in different ways, so a test may have run in none. \
                      Give every shard the same source, arguments and history file"
                .to_owned(),
        })
    }

    /// Returns whether the records show a complete run in which no test failed.
    pub fn have_passed(&self, run_errors: &BTreeSet<RunError>) -> bool {
        run_errors.is_empty() && self.damaged.is_empty() && self.count(Status::Failed) == 0
    }
}
