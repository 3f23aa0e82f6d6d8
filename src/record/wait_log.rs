//! The list of what a step has waited for, which its failure message shows under "waited".
//!
//! A *step* is one awaited call of a test, such as a click or an assertion.

use crate::redact::Redacted;

/// A longer list loses lines from its middle, since the first and the last lines say the most.
const MOST_LINES: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct WaitLog {
    lines: Vec<String>,
    dropped_count: usize,
}

impl WaitLog {
    /// Adds a line, and also sends it to `tracing`. A step waits for the same thing on many
    /// attempts, so a line that is in the list already is neither added nor sent again. Returns
    /// whether the line was new.
    pub fn push(&mut self, line: &Redacted) -> bool {
        if self.lines.iter().any(|known| **known == **line) {
            return false;
        }
        tracing::debug!("{line}");
        if self.lines.len() == MOST_LINES {
            self.lines.remove(MOST_LINES / 2);
            self.dropped_count += 1;
        }
        self.lines.push(line.to_string());
        true
    }

    /// The lines, oldest first, with a count in place of those that were dropped.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.lines.clone();
        if self.dropped_count > 0 {
            lines.insert(MOST_LINES / 2, format!("({} more)", self.dropped_count));
        }
        lines
    }
}
