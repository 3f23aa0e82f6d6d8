//! The file `decisions.jsonl` in an output folder, which logs the heals (automatic repairs of
//! locators) that were accepted or rejected. `review` and `accept` add to the file, and the history
//! database loads it for its statistics.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{Fix, RunFile, open_private, unique_id, write_private};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const FILE_NAME: &str = "decisions.jsonl";

/// The decision on one heal, as one line of the file.
#[derive(Serialize, Deserialize)]
pub struct HealDecision {
    pub id: String,
    /// When the decision was made, in milliseconds since the Unix epoch.
    pub at: u64,
    pub test: String,
    pub locator: String,
    pub replacement: String,
    pub accepted: bool,
}

impl HealDecision {
    /// Describes a decision, made just now, on the heal `fix` from the test run `run`.
    pub fn new(run: &RunFile, fix: &Fix, accepted: bool) -> Self {
        Self {
            id: unique_id(),
            at: mendwright::__private::timestamp(),
            test: run.test.clone(),
            locator: fix.old(),
            replacement: fix.proposal(),
            accepted,
        }
    }
}

/// Appends the decisions to the file in the folder `output`, all or none. A decision that is
/// appended twice counts once in the history, because it keeps its id.
pub fn add(output: &Path, decisions: &[HealDecision]) -> Result<()> {
    let path = output.join(FILE_NAME);
    let write = || {
        let mut lines = Vec::new();
        open_private(&path)?.read_to_end(&mut lines)?;
        for decision in decisions {
            writeln!(lines, "{}", serde_json::json!(decision))?;
        }
        write_private(&path, &lines)
    };
    write().map_err(Error::at(&path))
}

/// Returns the decisions that can be read. If a line is damaged, also returns the file's path and a
/// message about the first such line.
pub(super) fn read(output: &Path) -> (Vec<HealDecision>, Option<(PathBuf, String)>) {
    let path = output.join(FILE_NAME);
    let mut decisions = Vec::new();
    let mut damage = None;
    let bytes = std::fs::read(&path).unwrap_or_default();
    for (number, line) in (1..).zip(String::from_utf8_lossy(&bytes).lines()) {
        match serde_json::from_str(line) {
            Ok(decision) => decisions.push(decision),
            Err(_) => {
                damage.get_or_insert(format!("line {number} is cut short or damaged"));
            }
        }
    }
    (decisions, damage.map(|damage| (path, damage)))
}
