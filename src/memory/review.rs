//! Updates a memory file after a person has accepted or rejected a fix for a locator in `cargo
//! mendwright review`. A memory file describes the elements that one test's locators found in
//! passing runs.

use super::MemoryFile;
use super::format::AcceptedReplacement;
use super::key::{pattern_of, without_generated};
use crate::record::{Fix, ProposalCause, Rejection};

impl MemoryFile {
    /// Updates the memory file after a person has rejected `fix`.
    ///
    /// A rejected replacement for a locator that matched nothing is stored, so that it is not used
    /// or suggested again. It is also taken off the list of replacements that have worked. Other
    /// fixes claim that the locator matches the wrong element, or that an assertion such as
    /// `to_be_hidden` passes only because its locator no longer matches an element that is still
    /// there. Rejecting such a fix means that the locator is right, so what the file remembers
    /// about the locator's element is dropped, and the next passing run stores it anew.
    pub fn reject(&mut self, fix: &Fix) {
        let locator = fix.frames.clone() + &fix.old();
        let written = without_generated(&locator);
        let entry = self.entry(&pattern_of(&locator), &fix.route);
        match fix.proposed.as_ref().map(|proposed| proposed.cause) {
            Some(ProposalCause::OtherElement) => {
                entry.found.retain(|found| found.written != written)
            }
            Some(ProposalCause::StaleCheck) => {
                entry.part_matches.retain(|part| part.written != written)
            }
            Some(ProposalCause::NoMatch) | None => {
                entry.healed_to.retain(|worked| *worked != pattern_of(&fix.proposal()));
                let rejection = fix.rejection().map_texts(pattern_of);
                if !entry.rejected.contains(&rejection) {
                    entry.rejected.push(rejection);
                }
            }
        }
        self.entries.retain(|entry| !entry.is_empty());
    }

    /// Notes that a person wants to keep the locator of `fix`, which still works. Unlike
    /// [`Self::reject`], this does not prevent a later heal to the same replacement.
    pub fn reject_steadier(&mut self, fix: &Fix) {
        let entry = self.entry(&pattern_of(&(fix.frames.clone() + &fix.old())), &fix.route);
        if !entry.rejected.contains(&Rejection::Steadier) {
            entry.rejected.push(Rejection::Steadier);
        }
    }

    /// Copies the elements that are remembered for the locator `old` to the locator `new`, after
    /// the test's source has been changed from one to the other. If `old` names a frame, the
    /// locators inside that frame are copied too.
    ///
    /// The entries of `old` stay, since another line of the test may still use it. They stay
    /// for as long as the test uses `new`, so that other tests can heal from them.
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
                let old = std::mem::replace(&mut found.written, written.clone());
                let replacement = AcceptedReplacement { old, new: written };
                let replaced_by = &mut self.entry(&entry.locator, &entry.route).replaced_by;
                if !replaced_by.contains(&replacement) {
                    replaced_by.push(replacement);
                }
                let known = &mut self.entry(&locator, &entry.route).found;
                if !known.iter().any(|other| {
                    (&other.written, &other.digests) == (&found.written, &found.digests)
                }) {
                    known.push(found);
                }
            }
        }
    }
}
