//! What a review changes in a memory file.

use super::MemoryFile;
use super::key::{pattern_of, without_generated};

impl MemoryFile {
    /// Notes that a person has rejected a heal or a proposal.
    pub fn reject(&mut self, fix: &crate::record::Fix) {
        let locator = pattern_of(&(fix.frames.clone() + &fix.old()));
        let (entry, replacement) = (self.entry(&locator, &fix.route), pattern_of(&fix.proposal()));
        entry.healed_to.retain(|worked| *worked != replacement);
        entry.rejected.push(replacement);
        entry.rejected.sort();
        entry.rejected.dedup();
    }

    /// Files what is remembered under `old`, and within a frame that it names, under `new` too.
    /// Another call may still say `old`; if none does, the next passing run drops it.
    pub fn carry_over(&mut self, old: &str, new: &str) {
        let renamed = |text: &str, mask: fn(&str) -> String| {
            let rest = text.strip_prefix(&mask(old))?;
            let is_within = rest.starts_with('.') && old.contains("frame_locator(");
            (rest.is_empty() || is_within).then(|| mask(new) + rest)
        };
        for entry in self.entries.clone() {
            let Some(locator) = renamed(&entry.locator, pattern_of) else { continue };
            for mut found in entry.found {
                let Some(written) = renamed(&found.written, without_generated) else { continue };
                found.written = written;
                let known = &mut self.entry(&locator, &entry.route).found;
                if !known
                    .iter()
                    .any(|other| (&other.written, &other.glance) == (&found.written, &found.glance))
                {
                    known.push(found);
                }
            }
        }
    }
}
