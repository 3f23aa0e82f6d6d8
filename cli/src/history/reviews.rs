//! The decisions of reviews, noted in the output folder until the history takes them in.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{open_private, unique_id, write_private};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::review::Use;

const FILE_NAME: &str = "decisions.jsonl";

#[derive(Serialize, Deserialize)]
pub struct Decision {
    pub id: String,
    pub at: u64,
    pub test: String,
    pub locator: String,
    pub replacement: String,
    pub accepted: bool,
}

impl Decision {
    pub fn new(heal: Use<'_>, accepted: bool) -> Self {
        Self {
            id: unique_id(),
            at: mendwright::__private::timestamp(),
            test: heal.run.test.clone(),
            locator: heal.fix.old(),
            replacement: heal.fix.proposal(),
            accepted,
        }
    }
}

/// Adds all the decisions or none. One that is added twice counts once, by its id.
pub fn add(output: &Path, decisions: &[Decision]) -> Result<()> {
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

/// Those that can be read, and a complaint about the first that cannot.
pub(super) fn read(output: &Path) -> (Vec<Decision>, Option<(PathBuf, String)>) {
    let path = output.join(FILE_NAME);
    let (mut decisions, mut damage) = (Vec::new(), None);
    let bytes = std::fs::read(&path).unwrap_or_default();
    for (number, line) in (1..).zip(String::from_utf8_lossy(&bytes).lines()) {
        match serde_json::from_str(line) {
            Ok(decision) => decisions.push(decision),
            Err(_) => _ = damage.get_or_insert(format!("line {number} is cut short or damaged")),
        }
    }
    (decisions, damage.map(|damage| (path, damage)))
}
