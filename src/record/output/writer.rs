//! Writes the files of one try of a test. The methods for the trace are in `trace_writing.rs`.
//!
//! The *record* is a file with one line of JSON for each event, such as the start or the end of a
//! step. It is written for every try, whether that passes or fails. The *trace* adds screenshots,
//! the console, the network and each step's details, and by default is kept only if the try fails
//! or heals a locator. `docs/reports.md` defines both formats. Text in them passes through the
//! test's [`Redactor`], which masks secrets such as passwords. Only the values of `plain_keys`,
//! which are Mendwright's own words or names from the source, are not masked.
//!
//! A *try* is one execution of a test; a failed test may be tried again. A *step* is one awaited
//! call of a test, such as a click or an assertion. To *heal* is to go on with the element that a
//! broken locator was meant to find. A *fix* is a change to a locator in the test's source.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once};
use std::time::Instant;

use super::files::{open_private, write_private, write_private_or_encrypted};
use super::folders;
use super::process_file::partition_of_nextest;
use super::source_lines::SourceLines;
use super::step_snapshots::StepSnapshots;
use super::step_times::{SentAction, StepTimes};
use crate::config::{Settings, TraceMode};
use crate::naming::{timestamp, unique_id};
use crate::record::call::Call;
use crate::record::stored::format::{
    self, Begin, End, RECORD_EXTENSION, RecordLine, StepEnd, StepStart, Trace, Video,
};
use crate::record::stored::remedy::ModelCall;
use crate::record::stored::run::RunFile;
use crate::redact::{JsonMasking, Redacted, Redactor, terminal};
use crate::sync::lock;

/// This limit keeps a test that loops for hours from filling the disk or the memory.
pub(super) const MOST_STEPS: u32 = 20_000;

pub(super) const RECORD_MASKING: JsonMasking = JsonMasking {
    plain_keys: &[
        "line", "id", "run", "shard", "package", "test", "project", "version", "file", "strategy",
        "rung", "kind", "level", "method",
    ],
    masks_urls: true,
};

/// `run.json` holds a test's fixes for `cargo mendwright review`. URLs in it are not masked, since
/// that command finds a locator in the source by its text, and the text may include a URL.
const RUN_FILE_MASKING: JsonMasking = JsonMasking {
    plain_keys: &[
        "test", "project", "memory", "file", "path", "digest", "ending", "cause", "change", "move",
        "failure", "at",
    ],
    masks_urls: false,
};

/// Says which test is being tried.
pub(crate) struct TryInfo<'a> {
    /// The test's path, starting with the name of its binary.
    pub test: &'a str,
    pub package_dir: &'a Path,
    /// How many tries of the test have failed in this process.
    pub retry: u32,
    /// Whether the test has `#[should_panic]`.
    pub expects_failure: bool,
    /// Whether a program uses the browser outside any test. It then gets no record and no trace,
    /// and only the screenshots of failures are kept.
    pub is_standalone: bool,
}

/// How a try has ended, as the test harness counts it.
pub(crate) enum TryResult {
    Passed,
    /// The test has called `skip!` with this reason.
    Skipped(Redacted),
    /// The test has failed with this message.
    Failed(Redacted),
    /// A `#[should_panic]` test has failed with this message, which makes it pass.
    FailedAsExpected(Redacted),
}

pub(crate) struct RecordWriter {
    output_folder: PathBuf,
    /// The test's own folder, which holds the screenshots and the `run.json` of its last run.
    test_folder: PathBuf,
    /// The project that the test runs in. Each project has its own folder for a test.
    project: Option<String>,
    /// How many tries came before this one, counting both our retries and nextest's.
    earlier_tries: u32,
    pub(super) trace_mode: TraceMode,
    pub(super) video_mode: TraceMode,
    /// The `encrypt_to` setting: the public keys for which traces and screenshots are encrypted.
    pub(super) recipients: Vec<String>,
    /// The path of the record without its extension. `None` if no record is written.
    pub(super) path_stem: Option<PathBuf>,
    started: Instant,
    pub(super) redactor: Arc<Redactor>,
    contents: Mutex<WrittenContents>,
}

pub(super) struct WrittenContents {
    /// The record. `None` once the try is over, or if the file cannot be written.
    pub file: Option<File>,
    /// The record's lines before masking. The file is written again from these if it turns out to
    /// hold a secret that became known only later.
    pub lines: Vec<RecordLine>,
    step_count: u32,
    pub trace: Trace,
    /// The trace and its pictures, which are removed again if the try needs no trace.
    pub trace_files: Vec<PathBuf>,
    /// The videos, each with its path. They are removed again if the try needs none.
    pub videos: Vec<(Video, PathBuf)>,
    pub snapshots: StepSnapshots,
    step_times: StepTimes,
    pub has_healed: bool,
    pub source_lines: SourceLines,
}

/// Unlike `Path::with_extension`, this keeps any dot that the stem has.
pub(super) fn with_added_extension(stem: &Path, extension: &str) -> PathBuf {
    PathBuf::from(format!("{}.{extension}", stem.display()))
}

/// Counts this test's earlier tries in all processes. When nextest retries a test it starts a new
/// process, and each earlier process has used up all the tries that our `retries` setting allows.
fn count_earlier_tries(info: &TryInfo<'_>, settings: &Settings) -> u32 {
    let attempt = std::env::var("NEXTEST_ATTEMPT").ok().and_then(|text| text.parse::<u32>().ok());
    let earlier_processes = attempt.unwrap_or(1).saturating_sub(1);
    let tries_in_a_process = settings.retries.saturating_add(1);
    earlier_processes.saturating_mul(tries_in_a_process).saturating_add(info.retry)
}

/// Prints a notice, once in a process. A record that cannot be written never fails a test.
pub(super) fn report_write_error(redactor: &Redactor, path: &Path, error: &io::Error) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let path = path.display();
        let text = format!("records cannot be written to {path}: {error}. Check `output_dir`.");
        terminal::notice(redactor, &text);
    });
}

impl RecordWriter {
    /// Removes outdated files from the test's folder. Then creates the record and writes its first
    /// line, unless `info.is_standalone`.
    pub fn open(info: &TryInfo<'_>, settings: &Settings, redactor: Arc<Redactor>) -> Self {
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        let output_folder = folders::output_folder(info.package_dir, settings);
        let name = folders::test_stem(info.test, settings.project.as_deref());
        let id = unique_id();
        let test_folder = output_folder.join(&package).join(&name);
        let earlier_tries = count_earlier_tries(info, settings);
        // The files of an earlier run would be mistaken for this run's, so the first try removes
        // them. A later try keeps the earlier tries' screenshots, and removes only their
        // `run.json`.
        let _ = match earlier_tries {
            0 => std::fs::remove_dir_all(&test_folder),
            _ => std::fs::remove_file(test_folder.join(RunFile::FILE_NAME)),
        };
        let run = folders::run_id(settings);
        let create_record = || {
            let run_folder = folders::run_folder(&output_folder, &run, settings.keep_runs)?;
            let stem = run_folder.join(format!("{name}-{id}"));
            open_private(&with_added_extension(&stem, RECORD_EXTENSION)).map(|file| (stem, file))
        };
        let (path_stem, file) = match (!info.is_standalone).then(create_record) {
            Some(Ok((stem, file))) => (Some(stem), Some(file)),
            Some(Err(error)) => {
                report_write_error(&redactor, &output_folder, &error);
                (None, None)
            }
            None => (None, None),
        };
        let first_line = Begin {
            version: format::VERSION,
            id,
            run,
            shard: folders::shard_id().to_owned(),
            package,
            test: info.test.to_owned(),
            project: settings.project.clone(),
            attempt: earlier_tries.saturating_add(1),
            started: timestamp(),
            expects_failure: info.expects_failure,
            partition: partition_of_nextest(),
        };
        let writer = Self {
            output_folder,
            test_folder,
            project: settings.project.clone(),
            earlier_tries,
            trace_mode: if path_stem.is_some() { settings.trace } else { TraceMode::Never },
            video_mode: settings.video,
            recipients: settings.encrypt_to.clone(),
            path_stem,
            started: Instant::now(),
            redactor,
            contents: Mutex::new(WrittenContents {
                file,
                lines: Vec::new(),
                step_count: 0,
                trace: Trace { version: format::VERSION, ..Trace::default() },
                trace_files: Vec::new(),
                videos: Vec::new(),
                snapshots: StepSnapshots::default(),
                step_times: StepTimes::default(),
                has_healed: false,
                source_lines: SourceLines::new(info.package_dir.to_owned()),
            }),
        };
        writer.write(RecordLine::Begin(first_line));
        writer
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, WrittenContents> {
        lock(&self.contents)
    }

    /// The folder that all processes of this `cargo test` run share, or the whole output folder if
    /// no record is written. A run's folder is deleted once it is not among the latest `keep_runs`.
    pub fn run_folder(&self) -> PathBuf {
        self.path_stem.as_deref().and_then(Path::parent).unwrap_or(&self.output_folder).to_owned()
    }

    /// The folder of the test with this name in the same package and project.
    pub fn folder_of_test(&self, test: &str) -> PathBuf {
        self.test_folder.with_file_name(folders::test_stem(test, self.project.as_deref()))
    }

    /// Whether the test has failed before this try, in this process or under nextest in another.
    pub fn is_retry(&self) -> bool {
        self.earlier_tries > 0
    }

    /// `moment` as the record stores it: in milliseconds from the start of the try.
    pub fn time_of(&self, moment: Instant) -> u64 {
        moment.saturating_duration_since(self.started).as_millis() as u64
    }

    /// The present time, in milliseconds from the start of the try.
    pub fn now(&self) -> u64 {
        self.time_of(Instant::now())
    }

    /// Adds a line to the record. It goes out in one write, so a killed process leaves whole lines.
    pub fn write(&self, line: RecordLine) {
        let contents = &mut *self.contents();
        if let Some(file) = &mut contents.file {
            let json = self.redactor.json_line(&line, &RECORD_MASKING);
            if let Err(error) = file.write_all(json.as_bytes()) {
                report_write_error(&self.redactor, &self.output_folder, &error);
            }
            contents.lines.push(line);
        }
    }

    /// Writes the record again if it holds a secret that has only now become known. A page may show
    /// a token before any step uses it.
    pub fn mask_file_again(&self) {
        let contents = &mut *self.contents();
        let Some(stem) = self.path_stem.as_ref().filter(|_| contents.file.is_some()) else {
            return;
        };
        let path = with_added_extension(stem, RECORD_EXTENSION);
        let written = std::fs::read_to_string(&path).unwrap_or_default();
        if self.redactor.finds_secret_in(&written) {
            let lines = contents.lines.iter();
            let text: Redacted =
                lines.map(|line| self.redactor.json_line(line, &RECORD_MASKING)).collect();
            contents.file = write_private(&path, text.as_bytes())
                .and_then(|()| open_private(&path))
                .inspect_err(|error| report_write_error(&self.redactor, &path, error))
                .ok();
        }
    }

    /// Gives a step, or a `page.step(…)` group, the next number, and returns that number. Writes
    /// its start to the record, unless the number is above `MOST_STEPS`.
    pub fn step_began(&self, call: &Call, locator: Option<Redacted>, is_group: bool) -> u32 {
        let number = {
            let count = &mut self.contents().step_count;
            *count = count.saturating_add(1);
            *count
        };
        if number <= MOST_STEPS {
            self.contents().step_times.starts.push(Instant::now());
            self.write(RecordLine::Step(StepStart {
                number,
                at: self.now(),
                name: call.name.clone(),
                locator: locator.map(String::from),
                file: call.site.file().to_owned(),
                source_line: call.site.line(),
                within: call.within.clone(),
                is_group,
            }));
        }
        number
    }

    pub fn step_ended(&self, end: StepEnd) {
        self.contents().has_healed |= end.heals.iter().any(|heal| heal.replacement.is_some());
        if end.number <= MOST_STEPS {
            self.write(RecordLine::StepEnd(end));
        }
    }

    /// Notes that an action or a navigation is being sent to the page. `is_input` is true for mouse
    /// or keyboard input. A later attempt at the same step changes nothing.
    pub fn note_action_sent(&self, step: u32, is_input: bool) {
        let actions = &mut self.contents().step_times.actions;
        if step <= MOST_STEPS && actions.last().is_none_or(|last| last.step != step) {
            actions.push(SentAction { step, at: Instant::now(), is_input });
        }
    }

    pub fn step_times(&self) -> StepTimes {
        self.contents().step_times.clone()
    }

    /// The number of the step that began last.
    pub fn last_step(&self) -> u32 {
        self.contents().step_count
    }

    /// Saves a screenshot in the test's folder. Returns its path, or why it could not be written.
    pub fn save_screenshot(&self, name: &str, png: &[u8]) -> Result<PathBuf, String> {
        let path = match self.earlier_tries {
            0 => self.test_folder.join(name),
            retry => self.test_folder.join(format!("retry-{retry}-{name}")),
        };
        write_private_or_encrypted(&path, png, &self.recipients)
            .map_err(|error| format!("{} could not be written: {error}", path.display()))
    }

    /// Saves `run.json` in the folder of the test that it is about. Code that a fix proposes is
    /// left out if it holds a secret. Fails with the reason if the file cannot be written.
    pub fn save_test_run(&self, run: &RunFile) -> Result<(), String> {
        let mut run = run.clone();
        for fix in run.fixes.iter_mut().chain(&mut run.proposals).chain(&mut run.steadier) {
            fix.drop_code_with_secrets(&self.redactor);
        }
        let path = self.folder_of_test(&run.test).join(RunFile::FILE_NAME);
        let json = self.redactor.json_line(&run, &RUN_FILE_MASKING);
        write_private(&path, json.as_bytes())
            .map_err(|error| format!("{}: {error}", path.display()))
    }

    /// Writes the record's last line, and saves or removes the trace.
    pub fn close(&self, result: TryResult, contexts: u32, model_calls: Vec<ModelCall>) {
        let (passed, failure, skipped) = match result {
            TryResult::Passed => (true, None, None),
            TryResult::Skipped(reason) => (false, None, Some(String::from(reason))),
            TryResult::Failed(message) => (false, Some(String::from(message)), None),
            TryResult::FailedAsExpected(message) => (true, Some(String::from(message)), None),
        };
        self.finish_trace(!passed && skipped.is_none(), failure.clone());
        // The message may quote the page. The record is never encrypted, so if encryption is asked
        // for, only the trace gets the message.
        let message = failure.filter(|_| self.recipients.is_empty());
        let end = End { duration: self.now(), passed, skipped, message, contexts, model_calls };
        self.write(RecordLine::End(end));
        self.contents().file = None;
    }
}
