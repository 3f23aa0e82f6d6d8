//! The data of a report, in the form in which `report.json` stores it. The HTML page and the JUnit
//! file are made from the same data, and `js/data.js` declares the same types for the page.
//!
//! Times and durations are in milliseconds.

use std::collections::{BTreeMap, BTreeSet};

use mendwright::__private::ModelCall;
use mendwright::__private::format::{
    ConsoleEntry, DialogEntry, NetworkEntry, StepAccount, StepEnd, StepStart, StepTrace, Trace,
};
use serde::Serialize;

use super::comparison::Comparison;
use super::last_good::GoodTries;
use super::traces::{LoadedTrace, TraceReader};
use crate::records::{RecordedTest, RecordedTry, Records, RunError, Status, title_of};

#[derive(Serialize)]
pub struct ReportContents<'a> {
    #[serde(flatten)]
    pub overview: Overview<'a>,
    pub tests: Vec<TestEntry<'a>>,
}

/// The facts about the run as a whole.
#[derive(Serialize)]
pub struct Overview<'a> {
    /// The version of the format of `report.json`.
    version: u32,
    /// The ids of the runs that the report covers.
    runs: BTreeSet<&'a str>,
    shards: usize,
    started: u64,
    /// From the first start of a test to the last end of one.
    pub duration: u64,
    /// The number of tests with each status.
    counts: BTreeMap<&'static str, usize>,
    /// The record files that could not be read to their end.
    pub damaged: Vec<DamagedRecord<'a>>,
    pub run_errors: &'a BTreeSet<RunError>,
    /// True if no test failed, no record is damaged, and there is no run error.
    passed: bool,
}

#[derive(Serialize)]
pub struct DamagedRecord<'a> {
    pub file: String,
    pub problem: &'a str,
}

#[derive(Serialize)]
pub struct TestEntry<'a> {
    pub package: &'a str,
    pub name: &'a str,
    /// The project that the test ran in, if any.
    pub project: Option<&'a str>,
    /// The id of the run that the test was part of.
    pub run: &'a str,
    pub status: Status,
    /// The reason that the test gave to `skip!`, if it was skipped.
    pub skipped: Option<&'a str>,
    pub duration: u64,
    /// A line of text for each heal (automatic repair of a locator) in the last try.
    pub heals: Vec<String>,
    pub tries: Vec<TryEntry<'a>>,
}

/// One attempt at a test. The screenshots, the logs and the details of steps come from the try's
/// trace, and are empty if it has none.
#[derive(Serialize)]
pub struct TryEntry<'a> {
    attempt: u32,
    pub passed: bool,
    pub duration: u64,
    browser: Option<&'a str>,
    /// Why the try failed. `None` if it passed.
    pub message: Option<String>,
    pub steps: Vec<StepEntry<'a>>,
    has_trace: bool,
    /// Why the trace is not in the report, although the test wrote one.
    trace_withheld: Option<String>,
    pictures: Vec<PictureEntry>,
    console: Vec<ConsoleEntry>,
    network: Vec<NetworkEntry>,
    server_output: Vec<String>,
    /// For each of those lines, the number of the last action before it, if any.
    server_output_steps: Vec<Option<u32>>,
    dialogs: Vec<DialogEntry>,
    /// The digest by which the HTML page finds the try's DOM snapshots, if it has any.
    dom: Option<String>,
    /// The id of the DOM snapshot from the end of the try.
    last_snapshot: Option<u32>,
    videos: Vec<VideoEntry>,
    /// For a failed try, how it differs from the test's last good try, if there is one.
    comparison: Option<Comparison>,
    model_calls: &'a [ModelCall],
}

#[derive(Serialize)]
pub struct StepEntry<'a> {
    #[serde(flatten)]
    pub step: &'a StepStart,
    pub end: Option<&'a StepEnd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<StepTrace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<StepAccount>,
}

#[derive(Serialize)]
struct VideoEntry {
    /// When the recording was started. The video's first frame may be later.
    at: u64,
    /// When the video ends.
    until: u64,
    file: String,
    /// The digest of the MP4, by which the HTML page finds the video. `None` if it was not loaded.
    digest: Option<String>,
}

/// A screenshot.
#[derive(Serialize)]
struct PictureEntry {
    /// The number of the step that the screenshot belongs to, if any.
    step: Option<u32>,
    kind: String,
    file: String,
    /// The digest of the PNG, by which the HTML page finds the image.
    digest: String,
    /// The box of the step's element: left, top, width and height, as fractions of the image.
    mark: Option<[f64; 4]>,
    /// Whether the screenshot was taken before its step has done anything.
    is_before: bool,
}

impl<'a> ReportContents<'a> {
    pub fn of(
        records: &'a Records,
        run_errors: &'a BTreeSet<RunError>,
        trace_reader: &mut TraceReader,
        good_tries: &GoodTries,
    ) -> Self {
        let tries = || records.tests.iter().flat_map(|test| &test.tries);
        let processes = || records.processes.iter();
        let first_try = tries().map(|test_try| test_try.begin.started).min();
        let started = first_try.or(processes().map(|process| process.started).min()).unwrap_or(0);
        let runs = tries()
            .map(|test_try| &test_try.begin.run)
            .chain(processes().map(|process| &process.run));
        let ends =
            tries().map(|test_try| test_try.begin.started.saturating_add(test_try.duration()));
        let damaged = records.damaged.iter().map(|(path, problem)| DamagedRecord {
            file: path.file_name().unwrap_or_default().display().to_string(),
            problem,
        });
        let overview = Overview {
            version: 1,
            runs: runs.map(String::as_str).collect(),
            shards: count_shards(records),
            started,
            duration: ends.max().unwrap_or(started) - started,
            counts: Status::ALL.map(|status| (status.name(), records.count(status))).into(),
            damaged: damaged.collect(),
            run_errors,
            passed: records.have_passed(run_errors),
        };
        Self {
            overview,
            tests: records
                .tests
                .iter()
                .map(|test| TestEntry::of(test, trace_reader, good_tries))
                .collect(),
        }
    }
}

/// Counts the shards. Each run, and each project within a run, has shard ids of its own. So this
/// returns the number of ids in the run and the project that have the most.
fn count_shards(records: &Records) -> usize {
    let mut shard_ids: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for RecordedTry { begin, .. } in records.tests.iter().flat_map(|test| &test.tries) {
        // The shards of a partition belong together, even if CI has run one again under a new id.
        let run = begin.partition.is_none().then_some(&begin.run);
        let shard = begin.partition.map(|it| it.number).ok_or(&begin.shard);
        shard_ids.entry((run, &begin.project)).or_default().insert(shard);
    }
    shard_ids.values().map(BTreeSet::len).max().unwrap_or(0)
}

impl<'a> TestEntry<'a> {
    /// Returns the test's name, followed by its project if it ran in one.
    pub fn title(&self) -> String {
        title_of(self.name, self.project)
    }

    fn of(test: &'a RecordedTest, trace_reader: &mut TraceReader, good_tries: &GoodTries) -> Self {
        let heals = test.last().heals().map(|(step, _, replacement)| {
            let old = step.locator.as_ref().unwrap_or(&step.name);
            format!("{}:{}: {old} → {replacement}", step.file, step.source_line)
        });
        Self {
            package: &test.first().begin.package,
            name: &test.first().begin.test,
            project: test.first().begin.project.as_deref(),
            run: &test.first().begin.run,
            status: test.status(),
            skipped: test.last().skip_reason(),
            duration: test.duration(),
            heals: heals.collect(),
            tries: test
                .tries
                .iter()
                .map(|test_try| TryEntry::of(test_try, trace_reader, good_tries))
                .collect(),
        }
    }
}

impl<'a> TryEntry<'a> {
    fn of(test_try: &'a RecordedTry, reader: &mut TraceReader, good_tries: &GoodTries) -> Self {
        let LoadedTrace { trace, withheld } = reader.load_trace(&test_try.path);
        let good_try = test_try.failure().and_then(|_| good_tries.last_before(test_try));
        let comparison =
            good_try.map(|good| Comparison::of(test_try, trace.as_ref(), &good, reader));
        let has_trace = trace.is_some();
        let trace = trace.unwrap_or_default();
        let Trace { message, mut steps, mut accounts, pictures, .. } = trace;
        let videos = test_try.videos.iter().map(|video| VideoEntry {
            at: video.at,
            until: video.until,
            file: video.file.clone(),
            digest: reader.load_video(&test_try.path, &video.file),
        });
        let videos = videos.collect();
        let dom = has_trace.then(|| reader.load_dom(&test_try.path)).flatten();
        let pictures = pictures.into_iter().filter_map(|picture| {
            Some(PictureEntry {
                step: picture.step,
                kind: picture.kind,
                digest: reader.load_picture(&test_try.path, &picture.file)?,
                file: picture.file,
                mark: picture.mark,
                is_before: picture.is_before,
            })
        });
        let steps = test_try.steps.iter().map(|recorded| StepEntry {
            step: &recorded.step,
            end: recorded.end.as_ref(),
            trace: steps.remove(&recorded.step.number),
            account: accounts.remove(&recorded.step.number),
        });
        Self {
            attempt: test_try.begin.attempt,
            passed: test_try.has_passed(),
            duration: test_try.duration(),
            browser: test_try.browser.as_ref().map(|(_, version)| version.as_str()),
            // The trace's message is preferred, unless the try never ended.
            message: test_try.failure().map(|from_record| {
                message.filter(|_| test_try.end.is_some()).unwrap_or(from_record)
            }),
            steps: steps.collect(),
            has_trace,
            trace_withheld: withheld,
            pictures: pictures.collect(),
            console: trace.console,
            network: trace.network,
            server_output: trace.server_output,
            server_output_steps: trace.server_output_steps,
            dialogs: trace.dialogs,
            dom,
            last_snapshot: trace.last_snapshot,
            videos,
            comparison,
            model_calls: test_try.end.as_ref().map_or(&[], |end| &end.model_calls),
        }
    }
}
