//! Reads the record of one try (one attempt) of a test. A record is a file of JSON lines that the
//! test writes as it runs, so the record of a killed test ends early.

use std::path::{Path, PathBuf};

use mendwright::__private::format::{
    Begin, End, HealAttempt, RecordLine, StepAccount, StepEnd, StepStart, VERSION, Video,
};

pub struct RecordedTry {
    pub path: PathBuf,
    pub begin: Begin,
    /// The id and the version of the browser that the test used.
    pub browser: Option<(String, String)>,
    pub steps: Vec<RecordedStep>,
    /// What the steps have caused. `None` if the record does not say.
    pub accounts: Option<Vec<StepAccount>>,
    pub videos: Vec<Video>,
    /// `None` if the process was killed, or is still running.
    pub end: Option<End>,
    /// True if the record has a damaged line. Only the lines before that one have been read.
    pub is_damaged: bool,
}

/// One step of a test, such as a click or an assertion.
pub struct RecordedStep {
    pub step: StepStart,
    /// `None` if the record stops before the step ended.
    pub end: Option<StepEnd>,
}

impl RecordedTry {
    /// Reads a record. Returns as much of the try as can be read, and the reason why the rest
    /// cannot.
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
        let Ok(RecordLine::Begin(begin)) = serde_json::from_value(first) else {
            return (None, Some("line 1 is cut short or damaged".to_owned()));
        };
        let mut read = Self {
            path: path.to_owned(),
            begin,
            browser: None,
            steps: Vec::new(),
            accounts: None,
            videos: Vec::new(),
            end: None,
            is_damaged: false,
        };
        for (number, line) in (2..).zip(lines) {
            let Ok(line) = serde_json::from_slice(line) else {
                read.is_damaged = true;
                return (Some(read), Some(format!("line {number} is cut short or damaged")));
            };
            read.add(line);
        }
        (Some(read), None)
    }

    fn add(&mut self, line: RecordLine) {
        match line {
            RecordLine::Browser { id, version } => self.browser = Some((id, version)),
            RecordLine::Step(step) => self.steps.push(RecordedStep { step, end: None }),
            RecordLine::StepEnd(end) => {
                if let Some(recorded) =
                    self.steps.iter_mut().rfind(|started| started.step.number == end.number)
                {
                    recorded.end = Some(end);
                }
            }
            RecordLine::Accounts { accounts } => self.accounts = Some(accounts),
            RecordLine::Video(video) => self.videos.push(video),
            RecordLine::End(end) => self.end = Some(end),
            RecordLine::Begin(_) | RecordLine::Unknown => {}
        }
    }

    pub fn has_passed(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.passed)
    }

    /// Returns the reason that the test gave to `skip!`, if it was skipped.
    pub fn skip_reason(&self) -> Option<&str> {
        self.end.as_ref()?.skipped.as_deref()
    }

    /// Returns the duration in milliseconds. For a try that never ended, that is the time up to the
    /// last recorded start or end of a step.
    pub fn duration(&self) -> u64 {
        let ends = self.steps.iter().map(|recorded| {
            recorded.step.at.saturating_add(recorded.end.as_ref().map_or(0, |end| end.duration))
        });
        self.end.as_ref().map_or_else(|| ends.max().unwrap_or(0), |end| end.duration)
    }

    /// Returns the heals (automatic repairs) after which a step succeeded. Each comes with its
    /// step, and with the text of the new locator or of the extra steps that it used.
    pub fn heals(&self) -> impl Iterator<Item = (&StepStart, &HealAttempt, &str)> {
        self.steps.iter().flat_map(|recorded| {
            let succeeded = recorded.end.iter().filter(|end| end.error.is_none());
            let heals = succeeded.flat_map(|end| &end.heals);
            heals.filter_map(|heal| Some((&recorded.step, heal, heal.replacement.as_deref()?)))
        })
    }

    /// Returns why the try failed, from the record alone and without its trace. Returns `None` if
    /// the try passed or was skipped.
    pub fn failure(&self) -> Option<String> {
        let describe = |recorded: &RecordedStep| {
            format!(
                "{} at {}:{}",
                recorded.step.name, recorded.step.file, recorded.step.source_line
            )
        };
        let Some(end) = &self.end else {
            let step = self.steps.iter().rfind(|recorded| recorded.end.is_none()).map(describe);
            let cause = match self.is_damaged {
                true => "its record is cut short",
                false => "its process was killed, or is still running",
            };
            let step = step.map(|step| format!(" in {step}")).unwrap_or_default();
            return Some(format!("the test did not end{step}: {cause}"));
        };
        let failed = self.steps.iter().rev().find_map(|recorded| {
            Some(format!(
                "{} failed: {}",
                describe(recorded),
                recorded.end.as_ref()?.error.as_ref()?
            ))
        });
        let known = end.message.clone().or(failed);
        (!end.passed && end.skipped.is_none())
            .then(|| known.unwrap_or_else(|| "the test failed".to_owned()))
    }
}
