//! What a report says, in the form of `report.json`. The page's `data.js` has the same types.

use std::collections::{BTreeMap, BTreeSet};

use mendwright::__private::ModelCall;
use mendwright::__private::format::{Logged, Step, StepEnd, StepTrace, Trace, Transferred};
use serde::Serialize;

use super::traces::{Opened, Opener};
use crate::records::{Records, RunError, Status, Test, Try};

#[derive(Serialize)]
pub struct Contents<'a> {
    #[serde(flatten)]
    pub overview: Overview<'a>,
    pub tests: Vec<TestEntry<'a>>,
}

#[derive(Serialize)]
pub struct Overview<'a> {
    version: u32,
    runs: BTreeSet<&'a str>,
    shards: usize,
    started: u64,
    /// From the first start to the last end.
    pub duration: u64,
    counts: BTreeMap<&'static str, usize>,
    /// Records that cannot be read whole.
    pub damaged: Vec<Damage<'a>>,
    pub run_errors: &'a BTreeSet<RunError>,
    /// No test failed, no record is damaged, and there is no run error.
    passed: bool,
}

#[derive(Serialize)]
pub struct Damage<'a> {
    pub file: String,
    pub problem: &'a str,
}

#[derive(Serialize)]
pub struct TestEntry<'a> {
    pub package: &'a str,
    pub name: &'a str,
    pub status: Status,
    pub duration: u64,
    /// Each heal of the last try, in one line.
    pub heals: Vec<String>,
    pub tries: Vec<TryEntry<'a>>,
}

#[derive(Serialize)]
pub struct TryEntry<'a> {
    attempt: u32,
    pub passed: bool,
    pub duration: u64,
    browser: Option<&'a str>,
    /// Why it failed.
    pub message: Option<String>,
    pub steps: Vec<StepEntry<'a>>,
    has_trace: bool,
    trace_withheld: Option<String>,
    pictures: Vec<PictureEntry>,
    console: Vec<Logged>,
    network: Vec<Transferred>,
    server_output: Vec<String>,
    model_calls: &'a [ModelCall],
}

#[derive(Serialize)]
pub struct StepEntry<'a> {
    #[serde(flatten)]
    pub step: &'a Step,
    pub end: Option<&'a StepEnd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<StepTrace>,
}

#[derive(Serialize)]
struct PictureEntry {
    step: Option<u32>,
    kind: String,
    file: String,
    digest: String,
    mark: Option<[f64; 4]>,
}

impl<'a> Contents<'a> {
    pub fn of(
        records: &'a Records,
        run_errors: &'a BTreeSet<RunError>,
        opener: &mut Opener,
    ) -> Self {
        let tries = || records.tests.iter().flat_map(|test| &test.tries);
        let processes = || records.processes.iter();
        let first_try = tries().map(|it| it.begin.started).min();
        let started = first_try.or(processes().map(|it| it.started).min()).unwrap_or(0);
        let runs = tries().map(|it| &it.begin.run).chain(processes().map(|it| &it.run));
        let ends = tries().map(|it| it.begin.started.saturating_add(it.duration()));
        let damaged = records.damaged.iter().map(|(path, problem)| Damage {
            file: path.file_name().unwrap_or_default().display().to_string(),
            problem,
        });
        let overview = Overview {
            version: 1,
            runs: runs.map(String::as_str).collect(),
            shards: BTreeSet::from_iter(tries().map(|it| &it.begin.shard)).len(),
            started,
            duration: ends.max().unwrap_or(started) - started,
            counts: Status::ALL.map(|status| (status.name(), records.count(status))).into(),
            damaged: damaged.collect(),
            run_errors,
            passed: records.have_passed(run_errors),
        };
        Self { overview, tests: records.tests.iter().map(|it| TestEntry::of(it, opener)).collect() }
    }
}

impl<'a> TestEntry<'a> {
    fn of(test: &'a Test, opener: &mut Opener) -> Self {
        let heals = test.last().heals().map(|(step, _, replacement)| {
            let old = step.locator.as_ref().unwrap_or(&step.name);
            format!("{}:{}: {old} → {replacement}", step.file, step.source_line)
        });
        Self {
            package: &test.first().begin.package,
            name: &test.first().begin.test,
            status: test.status(),
            duration: test.duration(),
            heals: heals.collect(),
            tries: test.tries.iter().map(|it| TryEntry::of(it, opener.beside(&it.path))).collect(),
        }
    }
}

impl<'a> TryEntry<'a> {
    fn of(one: &'a Try, opened: Opened) -> Self {
        let has_trace = opened.trace.is_some();
        let Trace { message, mut steps, pictures, console, network, server_output, .. } =
            opened.trace.unwrap_or_default();
        let pictures = pictures.into_iter().zip(opened.pictures).filter_map(|(it, digest)| {
            let (step, kind, file, mark) = (it.step, it.kind, it.file, it.mark);
            Some(PictureEntry { step, kind, file, digest: digest?, mark })
        });
        let steps = one.steps.iter().map(|done| StepEntry {
            step: &done.step,
            end: done.end.as_ref(),
            trace: steps.remove(&done.step.number),
        });
        Self {
            attempt: one.begin.attempt,
            passed: one.has_passed(),
            duration: one.duration(),
            browser: one.browser.as_ref().map(|(_, version)| version.as_str()),
            message: one
                .failure()
                .map(|told| message.filter(|_| one.end.is_some()).unwrap_or(told)),
            steps: steps.collect(),
            has_trace,
            trace_withheld: opened.withheld,
            pictures: pictures.collect(),
            console,
            network,
            server_output,
            model_calls: one.end.as_ref().map_or(&[], |end| &end.model_calls),
        }
    }
}
