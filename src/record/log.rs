//! What a step waited for, in order.

const LONGEST_LOG: usize = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct WaitLog {
    lines: Vec<String>,
    dropped: usize,
}

impl WaitLog {
    /// How often a step looked says nothing, so a line that is already there is not repeated.
    /// Says whether it was new.
    pub fn push(&mut self, line: String) -> bool {
        if self.lines.contains(&line) {
            return false;
        }
        tracing::debug!("{line}");
        if self.lines.len() == LONGEST_LOG {
            self.lines.remove(LONGEST_LOG / 2);
            self.dropped += 1;
        }
        self.lines.push(line);
        true
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.lines.clone();
        if self.dropped > 0 {
            lines.insert(LONGEST_LOG / 2, format!("({} more)", self.dropped));
        }
        lines
    }
}
