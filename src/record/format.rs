//! What each try of a test leaves in its run's folder. This is a stored format: `docs/reports.md`
//! defines it. A later release may add fields and kinds of line without changing the version.
#![allow(missing_docs, reason = "public only for the command")]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ModelCall;

pub const VERSION: u32 = 1;
/// Within the output folder. No package can have this name.
pub const RUNS_FOLDER: &str = "runs.d";
pub const RECORD_EXTENSION: &str = "jsonl";
pub const PROCESS_EXTENSION: &str = "process";
pub const TRACE_EXTENSION: &str = "trace.json";
/// Added to the name of a file that is encrypted.
pub const ENCRYPTED_EXTENSION: &str = "age";

/// A line of the record, which is written as things happen. Times are in milliseconds: from the
/// try's start, but for that start itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum Line {
    Begin(Begin),
    Browser {
        id: String,
        version: String,
    },
    Step(Step),
    StepEnd(StepEnd),
    End(End),
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Begin {
    pub version: u32,
    pub id: String,
    pub run: String,
    /// The same for all tests that one `cargo test` or nextest has started.
    pub shard: String,
    pub package: String,
    pub test: String,
    /// From 1, over our own retries and nextest's.
    pub attempt: u32,
    /// Since 1970.
    pub started: u64,
    /// It is a `#[should_panic]` test.
    pub expects_failure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partition>,
}

/// Which shard of how many, as nextest's `--partition` says.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Partition {
    /// From 1.
    pub number: u32,
    pub total: u32,
}

/// A test command, or a test binary that has not exited successfully.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    pub version: u32,
    pub run: String,
    pub program: String,
    pub partition: Option<Partition>,
    /// Since 1970.
    pub started: u64,
    /// `None` if it was killed, or is still running.
    pub end: Option<ProcessEnd>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ProcessEnd {
    /// Since 1970.
    pub at: u64,
    /// The exit code. `None` if a signal ended it.
    pub code: Option<i32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub number: u32,
    pub at: u64,
    pub name: String,
    pub locator: Option<String>,
    pub file: String,
    pub source_line: u32,
    /// The named steps that it is in.
    pub within: Option<String>,
    pub is_group: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepEnd {
    pub number: u32,
    pub duration: u64,
    pub timeout: Option<u64>,
    /// The pattern of the page's path.
    pub page: Option<String>,
    /// An `ErrorKind`, if it failed.
    pub error: Option<String>,
    /// How often it was tried again after a passing fault.
    pub retries: u32,
    pub heals: Vec<Healing>,
    /// Why its locator looks as if it will break, and one that should not.
    pub brittle: Option<String>,
    pub steadier: Option<String>,
    /// How its element looks different from the remembered one, though the locator still matches.
    pub changed: Option<String>,
}

/// One way in which a step was to be saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Healing {
    pub strategy: Strategy,
    /// The new locator, or the detour in words. `None` if nothing was found, or it was refused.
    pub replacement: Option<String>,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// By likeness to the remembered element.
    Memory,
    /// By the locator's own words.
    Spelling,
    /// A model chose the element.
    Model,
    /// Something else was done first, on a model's advice.
    Detour,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct End {
    pub duration: u64,
    /// As the test harness sees it.
    pub passed: bool,
    /// Left to the trace if that is encrypted.
    pub message: Option<String>,
    pub contexts: u32,
    pub model_calls: Vec<ModelCall>,
}

/// What is needed to understand a try, and may show what the page did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub version: u32,
    pub message: Option<String>,
    pub steps: BTreeMap<u32, StepTrace>,
    pub pictures: Vec<Picture>,
    pub console: Vec<Logged>,
    pub network: Vec<Transferred>,
    /// The lines that the web servers printed during the try.
    pub server_output: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepTrace {
    pub source: Option<String>,
    pub rungs: Vec<Climbed>,
    pub message: Option<String>,
    /// The element that memory had for the locator.
    pub remembered: Option<String>,
    pub candidates: Vec<Candidate>,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Climbed {
    pub at: u64,
    pub rung: Rung,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rung {
    Wait,
    Retry,
    Heal,
    Model,
    Fail,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub element: String,
    /// From 0 to 1.
    pub score: f64,
    pub reason: String,
}

/// A heal as a change to the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    pub source_line: u32,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Picture {
    pub step: Option<u32>,
    /// `screen`; or of a screenshot that differs, `expected`, `actual` or `diff`.
    pub kind: String,
    /// A PNG in the same folder.
    pub file: String,
    /// The step's element: left, top, width and height, as shares of the picture.
    pub mark: Option<[f64; 4]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    pub at: u64,
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transferred {
    pub at: u64,
    pub duration: Option<u64>,
    pub method: String,
    pub url: String,
    pub kind: String,
    pub status: Option<u16>,
    pub error: Option<String>,
}
