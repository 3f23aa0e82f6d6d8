//! Writes down one try of a test: its record as things happen, and its trace if there is trouble.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Once};
use std::time::Instant;

use serde::Serialize;
use serde_json::Value;

use super::files::{self, open_private, write_private, write_sealed};
use super::format::{
    self, Begin, Climbed, End, Line, Picture, RECORD_EXTENSION, Rung, Step, StepEnd, StepTrace,
    TRACE_EXTENSION, Trace,
};
use super::source::Sources;
use super::{Call, Fix, ModelCall, Run};
use crate::config::{Settings, TraceMode};
use crate::naming::{timestamp, unique_id};
use crate::redact::Scrubber;
use crate::redact::terminal;
use crate::redact::without_credentials;
use crate::sync::lock;

/// A test that loops for hours must not fill the disk or the memory.
const STEPS_KEPT: u32 = 20_000;
const PICTURES_KEPT: usize = 200;
const RUNGS_KEPT: usize = 60;

/// These hold our own words or the names of the source, and a short secret must not spoil them.
const PLAIN_FIELDS: [&str; 13] = [
    "line", "id", "run", "shard", "package", "test", "version", "file", "strategy", "rung", "kind",
    "level", "method",
];

/// Whose try it is.
pub(crate) struct Heading<'a> {
    pub test: &'a str,
    pub package_dir: &'a Path,
    /// How many tries have failed in this process.
    pub retry: u32,
    pub expects_failure: bool,
    /// Outside a test there is no run, and only the evidence of failures is kept.
    pub is_standalone: bool,
}

pub(crate) struct Logbook {
    output: PathBuf,
    /// The test's own part of the output folder, which holds what its last run left.
    evidence: PathBuf,
    /// How many tries came before this one, ours and nextest's.
    retry: u32,
    mode: TraceMode,
    recipients: Vec<String>,
    /// The path of the record, without its extension.
    stem: Option<PathBuf>,
    started: Instant,
    scrubber: Arc<Mutex<Scrubber>>,
    pages: Mutex<Pages>,
}

struct Pages {
    /// `None` once the try is over, or if it cannot be written.
    file: Option<File>,
    lines: Vec<Line>,
    steps: u32,
    trace: Trace,
    /// What has been written beside the record.
    traced: Vec<PathBuf>,
    has_healed: bool,
    sources: Sources,
}

fn with_extension(stem: &Path, extension: &str) -> PathBuf {
    PathBuf::from(format!("{}.{extension}", stem.display()))
}

/// nextest starts a process for each of its tries, and each process makes all of our own.
fn earlier_tries(heading: &Heading<'_>, settings: &Settings) -> u32 {
    let attempt = std::env::var("NEXTEST_ATTEMPT").ok().and_then(|it| it.parse::<u32>().ok());
    let earlier_processes = attempt.unwrap_or(1).saturating_sub(1);
    earlier_processes
        .saturating_mul(settings.retries.saturating_add(1))
        .saturating_add(heading.retry)
}

/// A test's verdict never depends on its record.
fn complain(path: &Path, error: &io::Error) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        terminal::notice(&format!(
            "records cannot be written to {}: {error}. Check `output_dir`.",
            path.display()
        ))
    });
}

impl Logbook {
    pub(super) fn open(
        heading: &Heading<'_>,
        settings: &Settings,
        scrubber: Arc<Mutex<Scrubber>>,
    ) -> Self {
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        let output = files::output_folder(heading.package_dir, settings);
        let (name, id, shard) = (files::short_stem(heading.test), unique_id(), files::shard_id());
        let evidence = output.join(&package).join(&name);
        let retry = earlier_tries(heading, settings);
        // What an earlier run left would be taken for this run's. Of an earlier try the
        // screenshots stay, and only the file that says how the test ended goes.
        let _ = match retry {
            0 => std::fs::remove_dir_all(&evidence),
            _ => std::fs::remove_file(evidence.join(Run::FILE_NAME)),
        };
        let run = files::run_id(settings);
        let open = || {
            let stem =
                files::run_folder(&output, &run, settings.keep_runs)?.join(format!("{name}-{id}"));
            open_private(&with_extension(&stem, RECORD_EXTENSION)).map(|file| (stem, file))
        };
        let opened = (!heading.is_standalone)
            .then(open)
            .and_then(|opened| opened.inspect_err(|error| complain(&output, error)).ok());
        let (stem, file) = opened.unzip();
        let begin = Begin {
            version: format::VERSION,
            id,
            run,
            shard: shard.to_owned(),
            package,
            test: heading.test.to_owned(),
            attempt: retry.saturating_add(1),
            started: timestamp(),
            expects_failure: heading.expects_failure,
            partition: super::process::partition_of_nextest(),
        };
        let pages = Pages {
            file,
            lines: Vec::new(),
            steps: 0,
            trace: Trace { version: format::VERSION, ..Trace::default() },
            traced: Vec::new(),
            has_healed: false,
            sources: Sources::new(heading.package_dir.to_owned()),
        };
        let logbook = Self {
            output,
            evidence,
            retry,
            mode: if stem.is_some() { settings.trace } else { TraceMode::Never },
            recipients: settings.encrypt_to.clone(),
            stem,
            started: Instant::now(),
            scrubber,
            pages: Mutex::new(pages),
        };
        logbook.write(Line::Begin(begin));
        logbook
    }

    /// Where the processes of a run may count something. It goes with the run.
    pub fn run_folder(&self) -> PathBuf {
        self.stem.as_deref().and_then(Path::parent).unwrap_or(&self.output).to_owned()
    }

    /// The folder of a test in the same package.
    pub fn evidence_of(&self, test: &str) -> PathBuf {
        self.evidence.with_file_name(files::short_stem(test))
    }

    /// Milliseconds from the start of the try.
    pub fn time_of(&self, moment: Instant) -> u64 {
        moment.saturating_duration_since(self.started).as_millis() as u64
    }

    pub fn now(&self) -> u64 {
        self.time_of(Instant::now())
    }

    pub fn may_trace(&self) -> bool {
        self.mode != TraceMode::Never && lock(&self.pages).file.is_some()
    }

    pub fn traces_all(&self) -> bool {
        self.mode == TraceMode::Always
    }

    /// Whether a try that has ended in this way leaves a trace.
    pub fn keeps_trace(&self, has_failed: bool) -> bool {
        self.may_trace() && (has_failed || self.traces_all() || lock(&self.pages).has_healed)
    }

    fn scrubbed(&self, data: &impl Serialize) -> Vec<u8> {
        fn scrub(value: &mut Value, scrubber: &Scrubber) {
            match value {
                Value::String(text) if text.contains("://") => {
                    *text = without_credentials(&scrubber.scrub(text))
                }
                Value::String(text) => *text = scrubber.scrub(text),
                Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, scrubber)),
                Value::Object(fields) => {
                    let texts = fields
                        .iter_mut()
                        .filter(|(name, _)| !PLAIN_FIELDS.contains(&name.as_str()));
                    texts.for_each(|(_, field)| scrub(field, scrubber));
                }
                _ => {}
            }
        }
        let scrubber = lock(&self.scrubber);
        let plain = scrubber.is_empty().then(|| serde_json::to_string(data).unwrap_or_default());
        if let Some(plain) = plain.filter(|plain| !plain.contains("://")) {
            return (plain + "\n").into_bytes();
        }
        let mut value = serde_json::to_value(data).unwrap_or_default();
        scrub(&mut value, &scrubber);
        (value.to_string() + "\n").into_bytes()
    }

    /// One write to a line, so a process that is killed leaves whole ones.
    pub fn write(&self, line: Line) {
        let pages = &mut *lock(&self.pages);
        if let Some(file) = &mut pages.file {
            if let Err(error) = file.write_all(&self.scrubbed(&line)) {
                complain(&self.output, &error);
            }
            pages.lines.push(line);
        }
    }

    /// A secret has become known, which the page may have shown before.
    pub(super) fn scrub_again(&self) {
        let pages = &mut *lock(&self.pages);
        let Some(path) = self.stem.as_ref().filter(|_| pages.file.is_some()) else { return };
        let path = with_extension(path, RECORD_EXTENSION);
        let written = std::fs::read_to_string(&path).unwrap_or_default();
        if lock(&self.scrubber).scrub(&written) != written {
            let bytes: Vec<u8> = pages.lines.iter().flat_map(|line| self.scrubbed(line)).collect();
            let rewritten = write_private(&path, &bytes).and_then(|()| open_private(&path));
            pages.file = rewritten.inspect_err(|error| complain(&path, error)).ok();
        }
    }

    /// Returns the step's number.
    pub fn step_began(&self, call: &Call, locator: Option<String>, is_group: bool) -> u32 {
        let number = {
            let steps = &mut lock(&self.pages).steps;
            *steps = steps.saturating_add(1);
            *steps
        };
        if number <= STEPS_KEPT {
            self.write(Line::Step(Step {
                number,
                at: self.now(),
                name: call.name.clone(),
                locator,
                file: call.site.file().to_owned(),
                source_line: call.site.line(),
                within: call.within.clone(),
                is_group,
            }));
        }
        number
    }

    pub fn step_ended(&self, end: StepEnd) {
        lock(&self.pages).has_healed |= end.heals.iter().any(|heal| heal.replacement.is_some());
        if end.number <= STEPS_KEPT {
            self.write(Line::StepEnd(end));
        }
    }

    pub fn trace(&self, change: impl FnOnce(&mut Trace)) {
        if self.may_trace() {
            change(&mut lock(&self.pages).trace);
        }
    }

    pub fn trace_step(&self, step: u32, change: impl FnOnce(&mut StepTrace)) {
        if step <= STEPS_KEPT {
            self.trace(|trace| change(trace.steps.entry(step).or_default()));
        }
    }

    pub fn climbed(&self, step: u32, rung: Rung, text: String) {
        let at = self.now();
        self.trace_step(step, |step| {
            if rung != Rung::Wait || step.rungs.len() < RUNGS_KEPT {
                step.rungs.push(Climbed { at, rung, text });
            }
        });
    }

    pub fn note_fixes(&self, step: u32, fixes: &[Fix]) {
        if self.may_trace() {
            let edits =
                fixes.iter().filter_map(|fix| lock(&self.pages).sources.edit(fix)).collect();
            self.trace_step(step, |step| step.edits = edits);
        }
    }

    /// Puts a file among the test's evidence, or says why it cannot.
    pub fn keep_evidence(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, String> {
        let retry = if self.retry > 0 { format!("retry-{}-", self.retry) } else { String::new() };
        let path = self.evidence.join(retry + name);
        write_sealed(&path, bytes, &self.recipients)
            .map_err(|error| format!("{} could not be written: {error}", path.display()))
    }

    /// Adds a PNG to the trace. With no `step`, it belongs to the try as a whole.
    pub fn keep_picture(&self, step: Option<u32>, kind: &str, png: &[u8], mark: Option<[f64; 4]>) {
        let Some(stem) = self.stem.as_ref().filter(|_| self.may_trace()) else { return };
        let pages = &mut *lock(&self.pages);
        if pages.trace.pictures.len() == PICTURES_KEPT {
            // The last ones show the failure.
            let dropped = pages.trace.pictures.remove(PICTURES_KEPT / 2);
            let _ = std::fs::remove_file(stem.with_file_name(dropped.file));
        }
        match write_sealed(
            &with_extension(stem, &format!("{}.png", pages.traced.len())),
            png,
            &self.recipients,
        ) {
            Ok(path) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                pages.trace.pictures.push(Picture { step, kind: kind.to_owned(), file, mark });
                pages.traced.push(path);
            }
            Err(error) => complain(stem, &error),
        }
    }

    /// The number of the step that began last.
    pub fn last_step(&self) -> u32 {
        lock(&self.pages).steps
    }

    /// Writes the trace as far as it goes, in case that the process is killed.
    pub fn save_trace(&self) {
        let Some(stem) = self.stem.as_ref().filter(|_| self.may_trace()) else { return };
        let pages = &mut *lock(&self.pages);
        for line in &pages.lines {
            if let Line::Step(Step { number, file, source_line, .. }) = line {
                let step = pages.trace.steps.entry(*number).or_default();
                step.source = step.source.take().or_else(|| pages.sources.line(file, *source_line));
            }
        }
        // These may hold a URL without a host, which `scrubbed` does not take for one.
        let trace = &mut pages.trace;
        let sources = trace.steps.values_mut().filter_map(|step| step.source.as_mut());
        for text in trace.console.iter_mut().map(|message| &mut message.text).chain(sources) {
            *text = lock(&self.scrubber).mask(text);
        }
        match write_sealed(
            &with_extension(stem, TRACE_EXTENSION),
            &self.scrubbed(&pages.trace),
            &self.recipients,
        ) {
            Ok(path) if !pages.traced.contains(&path) => pages.traced.push(path),
            Ok(_) => {}
            Err(error) => complain(stem, &error),
        }
    }

    /// `failure` is what the test failed with, whether or not that was expected of it.
    pub fn close(
        &self,
        passed: bool,
        failure: Option<String>,
        contexts: u32,
        model_calls: Vec<ModelCall>,
    ) {
        if self.keeps_trace(!passed) {
            self.trace(|trace| trace.message = failure.clone());
            self.save_trace();
        } else {
            lock(&self.pages).traced.iter().for_each(|path| drop(std::fs::remove_file(path)));
        }
        let message = failure.filter(|_| self.recipients.is_empty());
        self.write(Line::End(End { duration: self.now(), passed, message, contexts, model_calls }));
        lock(&self.pages).file = None;
    }
}
