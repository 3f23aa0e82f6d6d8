//! The formats of the record and the trace that each try of a test leaves in its run's folder.
//!
//! `docs/reports.md` defines them for users. A later release may add fields and kinds of line
//! without changing the version. Unless a field says otherwise, a time is in milliseconds, and `at`
//! counts from the start of the try.
//!
//! A *try* is one execution of a test; a failed test may be tried again. A *step* is one awaited
//! call of a test, such as a click or an assertion. The *record* is the log of a test's steps. The
//! *trace* holds the screenshots and other details that the report shows for a test. To *heal* is
//! to go on with the element that a broken locator was meant to find. A *run* is one execution of
//! the test suite, which may be split among several commands or machines. A *model* is an AI model.
#![allow(missing_docs, reason = "public only for `cargo mendwright`")]

use std::collections::BTreeMap;

use serde::Serialize;

pub use super::account::{OutlineChange, OutlineEntry, StepAccount};
use super::remedy::ModelCall;

pub const VERSION: u32 = 1;
/// The folder for runs, within the output folder. The output folder also has a folder for each
/// Cargo package. A package's name cannot contain a dot, so no package's folder can have this name.
pub const RUNS_FOLDER: &str = "runs.d";
pub const RECORD_EXTENSION: &str = "jsonl";
pub const PROCESS_EXTENSION: &str = "process";
pub const TRACE_EXTENSION: &str = "trace.json";
/// The file with a trace's DOM snapshots, which are copies of the page that the report draws again.
pub const DOM_EXTENSION: &str = "dom.ndjson";
/// Added to the name of a file that is encrypted.
pub const ENCRYPTED_EXTENSION: &str = "age";

/// A line of the record. Each is written when its event happens.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum RecordLine {
    Begin(Begin),
    Browser {
        id: String,
        version: String,
    },
    Step(StepStart),
    StepEnd(StepEnd),
    /// What the steps have caused, for those that have caused anything.
    Accounts {
        accounts: Vec<StepAccount>,
    },
    Video(Video),
    End(End),
    /// A kind of line that a later release has added.
    #[serde(other)]
    Unknown,
}

/// The first line of a record.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Begin {
    pub version: u32,
    pub id: String,
    pub run: String,
    /// An id that is the same for all tests that one `cargo test` or nextest has started.
    pub shard: String,
    pub package: String,
    pub test: String,
    /// The project, a `[projects.NAME]` table of the settings, that the test ran in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Which try of the test this is, from 1. It counts both our retries and nextest's.
    pub attempt: u32,
    /// In milliseconds since 1970.
    pub started: u64,
    /// Whether the test has `#[should_panic]`.
    pub expects_failure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partition>,
}

/// The part of the suite that `--shard` or nextest's `--partition` has selected: shard `number` of
/// `total`.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Partition {
    /// Counted from 1.
    pub number: u32,
    pub total: u32,
    /// Under `--shard`, a digest of how all the tests were split. It must be the same in all
    /// shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<u64>,
}

/// The contents of a `.process` file, which says when and how a process ended. One is kept for each
/// `cargo mendwright test`, and for each test binary that has not exited successfully.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct ProcessRecord {
    pub version: u32,
    pub run: String,
    pub program: String,
    pub partition: Option<Partition>,
    /// In milliseconds since 1970.
    pub started: u64,
    /// `None` if the process was killed, or is still running.
    pub end: Option<ProcessEnd>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct ProcessEnd {
    /// In milliseconds since 1970.
    pub at: u64,
    /// The exit code. `None` if a signal ended it.
    pub code: Option<i32>,
}

/// The line that is written when a step begins.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct StepStart {
    pub number: u32,
    pub at: u64,
    pub name: String,
    pub locator: Option<String>,
    pub file: String,
    pub source_line: u32,
    /// The titles of the `page.step(…)` groups that the step is in.
    pub within: Option<String>,
    /// Whether this step is itself a `page.step(…)` group.
    pub is_group: bool,
}

/// The line that is written when a step ends.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(default)]
pub struct StepEnd {
    pub number: u32,
    pub duration: u64,
    pub timeout: Option<u64>,
    /// The path of the page's URL, with `*` in place of ids, as in `/orders/*`.
    pub page: Option<String>,
    /// The name of the error's kind, if the step failed.
    pub error: Option<String>,
    /// How often the step was retried after a temporary failure, such as a dropped connection.
    pub retries: u32,
    pub heals: Vec<HealAttempt>,
    /// Why the step's locator is likely to break, as one with a generated class name is.
    pub brittle: Option<String>,
    /// A locator for the same element that is less likely to break.
    pub steadier: Option<String>,
    /// How the step's element differs from the one that passing runs have used, though the locator
    /// still matches.
    pub changed: Option<String>,
}

/// One strategy that was tried to heal a step, and its result.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct HealAttempt {
    pub strategy: Strategy,
    /// The new locator, or a description of what was done instead (see [`Strategy::Detour`]).
    /// `None` if the strategy found nothing, or if what it found was refused.
    pub replacement: Option<String>,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The element was recognised by comparing it with the one that passing runs have used.
    Memory,
    /// The element was found by a small change to the locator's spelling.
    Spelling,
    /// A model chose the element.
    Model,
    /// On a model's advice, something else was done before the step, such as closing a dialog.
    Detour,
}

/// A video of one page.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Video {
    /// When the recording was started. The video's first frame may be later.
    pub at: u64,
    /// When the video ends.
    pub until: u64,
    /// The name of an MP4 file in the record's folder.
    pub file: String,
}

/// The last line of a record.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct End {
    pub duration: u64,
    /// The result as the test harness sees it, so a `#[should_panic]` test that panics has passed.
    pub passed: bool,
    /// The reason that the test gave to `skip!`. A skipped test has not `passed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
    /// The failure's message. If traces are encrypted, only the trace has it.
    pub message: Option<String>,
    /// How many browser contexts the try has opened.
    pub contexts: u32,
    pub model_calls: Vec<ModelCall>,
}

/// The details of a try that the report shows. Unlike the record, a trace may hold a page's
/// content.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(default)]
pub struct Trace {
    pub version: u32,
    pub message: Option<String>,
    pub steps: BTreeMap<u32, StepTrace>,
    pub pictures: Vec<Picture>,
    pub console: Vec<ConsoleEntry>,
    pub network: Vec<NetworkEntry>,
    /// The lines that the web servers printed during the try.
    pub server_output: Vec<String>,
    /// For each of those lines, the number of the last action before it, if any.
    pub server_output_steps: Vec<Option<u32>>,
    pub dialogs: Vec<DialogEntry>,
    /// By the number of their step.
    pub accounts: BTreeMap<u32, StepAccount>,
    /// The id of the DOM snapshot from the end of the try.
    pub last_snapshot: Option<u32>,
    /// The start of the outline of that page: its roles, names and texts, one to a line. Empty if
    /// the test masks elements for AI models, since a coding agent reads this.
    pub last_outline: Vec<String>,
}

impl Trace {
    pub(crate) fn account_of(&mut self, number: u32) -> &mut StepAccount {
        self.accounts.entry(number).or_insert(StepAccount { number, ..StepAccount::default() })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(default)]
pub struct StepTrace {
    /// The step's line of source.
    pub source: Option<String>,
    #[serde(rename = "rungs")]
    pub stage_events: Vec<StageEvent>,
    pub message: Option<String>,
    /// The element that the step's locator matched in passing runs.
    pub remembered: Option<String>,
    pub candidates: Vec<Candidate>,
    pub edits: Vec<SourceEdit>,
    /// A description of the element that a heal has taken.
    pub healed_element: Option<String>,
    /// The id of the DOM snapshot from before the step.
    pub before: Option<u32>,
    pub after: Option<u32>,
    /// The ids of the DOM snapshots in which the marked elements are this step's.
    pub marked: Vec<u32>,
    /// Why a DOM snapshot of the step's failure could not be taken.
    pub snapshot_problem: Option<String>,
    /// The point of the viewport to which the step has sent the mouse or a finger.
    pub point: Option<[f64; 2]>,
}

/// Something that a stage of the step loop (the code that runs each step) has done, such as waiting
/// for a request.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct StageEvent {
    pub at: u64,
    #[serde(rename = "rung")]
    pub stage: Stage,
    pub text: String,
}

/// What the step loop does about a step that has not passed, in the order in which it is tried:
/// wait, retry the step, heal its locator, ask a model, and fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Wait,
    Retry,
    Heal,
    Model,
    Fail,
}

/// An element that healing has considered.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Candidate {
    pub element: String,
    /// How well the element fits, from 0 to 1.
    pub score: f64,
    pub reason: String,
    /// The texts of the row or the card that the element is in.
    #[serde(default)]
    pub row: Vec<String>,
    /// Whether the step has gone on with this element.
    #[serde(default)]
    pub is_taken: bool,
}

/// The change to a test's source code that would make a heal permanent.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct SourceEdit {
    pub file: String,
    pub source_line: u32,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Picture {
    pub step: Option<u32>,
    /// `screen` for a picture of the page. A failed comparison of screenshots adds one picture each
    /// of the kinds `expected`, `actual` and `diff`.
    pub kind: String,
    /// The name of a PNG file in the trace's folder.
    pub file: String,
    /// The box of the step's element: left, top, width and height, as fractions of the picture.
    pub mark: Option<[f64; 4]>,
    /// Whether the picture was taken before the step has done anything, and not at its end.
    #[serde(default)]
    pub is_before: bool,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct DialogEntry {
    pub at: u64,
    /// The number of the step that has caused the dialog, if any.
    pub step: Option<u32>,
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    /// `None` if the dialog was not answered.
    pub accepted: Option<bool>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct ConsoleEntry {
    pub at: u64,
    /// The number of the last action before the message, if any.
    #[serde(default)]
    pub step: Option<u32>,
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct NetworkEntry {
    pub at: u64,
    /// The number of the step that has caused the request, if any.
    #[serde(default)]
    pub step: Option<u32>,
    pub duration: Option<u64>,
    pub method: String,
    pub url: String,
    pub kind: String,
    pub status: Option<u16>,
    pub error: Option<String>,
}
