//! The record of one try of a test.

use std::path::{Path, PathBuf};

use mendwright::__private::format::{Begin, End, Healing, Line, Step, StepEnd, VERSION};

pub struct Try {
    pub path: PathBuf,
    pub begin: Begin,
    /// Its id and its version.
    pub browser: Option<(String, String)>,
    pub steps: Vec<DoneStep>,
    /// `None` if the process was killed, or is still running.
    pub end: Option<End>,
    /// Only the start of the file could be read.
    pub is_damaged: bool,
}

pub struct DoneStep {
    pub step: Step,
    pub end: Option<StepEnd>,
}

impl Try {
    /// As much as can be read, and why the rest cannot.
    pub fn read(path: &Path) -> (Option<Self>, Option<String>) {
        let bytes = match std::fs::read(path) {
            Ok(bytes) => bytes,
            Err(error) => return (None, Some(error.to_string())),
        };
        let mut lines = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let first: serde_json::Value =
            lines.next().and_then(|line| serde_json::from_slice(line).ok()).unwrap_or_default();
        if first["version"].as_u64().is_some_and(|version| version > u64::from(VERSION)) {
            return (None, Some("a later release wrote it; update cargo-mendwright".to_owned()));
        }
        let Ok(Line::Begin(begin)) = serde_json::from_value(first) else {
            return (None, Some("line 1 is cut short or damaged".to_owned()));
        };
        let (path, steps) = (path.to_owned(), Vec::new());
        let mut read = Self { path, begin, browser: None, steps, end: None, is_damaged: false };
        for (number, line) in (2..).zip(lines) {
            let Ok(line) = serde_json::from_slice(line) else {
                read.is_damaged = true;
                return (Some(read), Some(format!("line {number} is cut short or damaged")));
            };
            read.add(line);
        }
        (Some(read), None)
    }

    fn add(&mut self, line: Line) {
        match line {
            Line::Browser { id, version } => self.browser = Some((id, version)),
            Line::Step(step) => self.steps.push(DoneStep { step, end: None }),
            Line::StepEnd(end) => {
                if let Some(done) = self.steps.iter_mut().rfind(|it| it.step.number == end.number) {
                    done.end = Some(end);
                }
            }
            Line::End(end) => self.end = Some(end),
            Line::Begin(_) | Line::Unknown => {}
        }
    }

    pub fn has_passed(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.passed)
    }

    /// For one that never ended, as far as it is known to have run.
    pub fn duration(&self) -> u64 {
        let ends = self.steps.iter().map(|done| {
            done.step.at.saturating_add(done.end.as_ref().map_or(0, |end| end.duration))
        });
        self.end.as_ref().map_or_else(|| ends.max().unwrap_or(0), |end| end.duration)
    }

    /// The heals that saved a step, each with what it did.
    pub fn heals(&self) -> impl Iterator<Item = (&Step, &Healing, &str)> {
        self.steps.iter().flat_map(|done| {
            let saved = done.end.iter().filter(|end| end.error.is_none());
            let heals = saved.flat_map(|end| &end.heals);
            heals.filter_map(|heal| Some((&done.step, heal, heal.replacement.as_deref()?)))
        })
    }

    /// Why it failed, as far as the record itself says.
    pub fn failure(&self) -> Option<String> {
        let place = |done: &DoneStep| {
            format!("{} at {}:{}", done.step.name, done.step.file, done.step.source_line)
        };
        let Some(end) = &self.end else {
            let step = self.steps.iter().rfind(|done| done.end.is_none()).map(place);
            let cause = match self.is_damaged {
                true => "its record is cut short",
                false => "its process was killed, or is still running",
            };
            let step = step.map(|step| format!(" in {step}")).unwrap_or_default();
            return Some(format!("the test did not end{step}: {cause}"));
        };
        let failed = self.steps.iter().rev().find_map(|done| {
            Some(format!("{} failed: {}", place(done), done.end.as_ref()?.error.as_ref()?))
        });
        let known = end.message.clone().or(failed);
        (!end.passed).then(|| known.unwrap_or_else(|| "the test failed".to_owned()))
    }
}
