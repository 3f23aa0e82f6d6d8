//! What a review changes in a memory file.

use super::MemoryFile;
use super::key::{pattern_of, without_generated};
use crate::record::{Fix, ProposalCause};

impl MemoryFile {
    /// Notes that a person has rejected a heal or a proposal. If that says that the locator is
    /// right as it is, its element is forgotten, so that the next passing run learns the page anew.
    pub fn reject(&mut self, fix: &Fix) {
        let locator = fix.frames.clone() + &fix.old();
        let (entry, written) =
            (self.entry(&pattern_of(&locator), &fix.route), without_generated(&locator));
        match fix.proposed.as_ref().map(|proposed| proposed.cause) {
            Some(ProposalCause::OtherElement) => {
                entry.found.retain(|found| found.written != written)
            }
            Some(ProposalCause::StaleCheck) => {
                entry.part_matches.retain(|it| it.written != written)
            }
            Some(ProposalCause::NoMatch) | None => {
                entry.healed_to.retain(|worked| *worked != pattern_of(&fix.proposal()));
                let rejection = fix.rejection().map_texts(pattern_of);
                entry.rejected.extend((!entry.rejected.contains(&rejection)).then_some(rejection));
            }
        }
        self.entries.retain(|entry| !entry.is_empty());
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
