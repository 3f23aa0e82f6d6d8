//! Computes the files that a review's decisions change:
//!
//! - The tests' source gets the accepted edits.
//! - The tests' memory files, which describe the element that each locator found, get the
//!   rejections and the new locator texts.
//! - The `run.json` files, which list the fixes from each test's last run, lose the decided fixes.
//!   Their other fixes are adjusted to the edited source, so that a later review can apply them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use mendwright::__private::{EmptyCheck, Fix, MemoryFile, RunFile, Site, digest};

use super::change::{Change, RunFix};
use super::journal::Journal;
use super::plan::{CallEdit, Plan};
use super::rewrites::Rewrites;
use crate::error::{Error, Result};
use crate::last_runs::LastRuns;

/// The changes that a review has accepted, each with its planned edits, and those it has rejected.
#[derive(Default)]
pub struct Decisions<'a> {
    pub accepted: Vec<(&'a Change<'a>, Plan<'a>)>,
    pub rejected: Vec<&'a Change<'a>>,
}

/// An accepted edit, as it applies to the chain of calls of one locator.
struct Splice<'a> {
    /// The indices of the calls that are replaced.
    range: Range<usize>,
    /// The new calls, joined by dots.
    calls: &'a str,
    /// True if the edit comes from a proposal, which needed a person's approval, and not from a
    /// heal.
    is_proposal: bool,
}

/// The whole text of a locator, including the calls that lead into its frame, before and after all
/// the edits that touch it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Renaming {
    old: String,
    new: String,
    is_proposal: bool,
}

impl<'a> Decisions<'a> {
    pub fn edits(&self) -> impl Iterator<Item = &CallEdit<'a>> {
        self.accepted.iter().flat_map(|(_, plan)| plan.edits())
    }

    /// Returns the files that the decisions change, with their new text. Writes nothing. Fails if a
    /// source file was edited during the review.
    pub fn journal(&self, last_runs: &'a LastRuns, rewrites: &Rewrites<'_>) -> Result<Journal> {
        let mut journal = Journal::default();
        for (path, rewrite) in &rewrites.0 {
            if std::fs::read_to_string(path).map_err(Error::at(path))? != rewrite.old.text {
                return Err(Error::EditedDuringReview(path.to_path_buf()));
            }
            journal.add_file(path, Some(rewrite.new.text.clone()))?;
        }
        for (path, memory) in self.updated_memories(last_runs)? {
            journal.add_file(path, memory.text())?;
        }
        for (path, run) in &last_runs.runs {
            let updated_run = self.run_after_review(run, last_runs, rewrites);
            if updated_run != *run {
                journal.add_file(
                    path,
                    Some(serde_json::to_string(&updated_run).unwrap_or_default()),
                )?;
            }
        }
        Ok(journal)
    }

    /// Returns the accepted edits that fall within a chain of calls. The last comes first, so that
    /// applying one does not shift the indices of the next.
    fn splices(
        &self,
        last_runs: &LastRuns,
        run: &RunFile,
        calls: &[(String, Site)],
    ) -> Vec<Splice<'a>> {
        let locations: Vec<_> =
            calls.iter().map(|(_, site)| last_runs.location(run, site)).collect();
        let mut splices = Vec::new();
        for (change, plan) in &self.accepted {
            for edit in plan.edits() {
                let is_replaced =
                    |at: &usize| locations[*at].is_some_and(|found| edit.replaces_any(&[found]));
                if let Some(start) = (0..calls.len()).find(is_replaced) {
                    let range = start..start + (start..calls.len()).take_while(is_replaced).count();
                    let is_proposal = change.is_proposal();
                    splices.push(Splice { range, calls: edit.calls, is_proposal });
                }
            }
        }
        splices.sort_by_key(|splice| std::cmp::Reverse(splice.range.start));
        splices
    }

    /// Returns the run's locators that the edits change. Those most deeply nested in frames come
    /// first, because their text starts with the old text of their frames' locators.
    fn renamings(&self, last_runs: &LastRuns, run: &RunFile) -> Vec<Renaming> {
        let fixes = run
            .fixes
            .iter()
            .chain(&run.proposals)
            .chain(&run.steadier)
            .filter(|fix| fix.detour.is_none());
        let checks = run.checks.iter().map(|check| (&check.frames, &check.calls));
        let mut renamings = BTreeSet::new();
        for (frames, calls) in fixes.map(|fix| (&fix.frames, &fix.calls)).chain(checks) {
            let splices = self.splices(last_runs, run, calls);
            let mut texts: Vec<&str> = calls.iter().map(|(text, _)| text.as_str()).collect();
            let old = frames.clone() + &texts.join(".");
            for splice in &splices {
                texts.splice(splice.range.clone(), [splice.calls]);
            }
            let new = frames.clone() + &texts.join(".");
            let is_proposal = splices.iter().any(|splice| splice.is_proposal);
            if old != new {
                renamings.insert((frames.len(), Renaming { old, new, is_proposal }));
            }
        }
        renamings.into_iter().rev().map(|(_, renaming)| renaming).collect()
    }

    /// Returns the memory files that the decisions change, by path, with the changes made.
    fn updated_memories(&self, last_runs: &'a LastRuns) -> Result<BTreeMap<&'a Path, MemoryFile>> {
        let mut updated_memories = BTreeMap::new();
        let mut amend = |run: &'a RunFile, amendment: &dyn Fn(&mut MemoryFile)| {
            let Some(path) = run.memory.as_deref() else { return Ok(()) };
            amendment(match updated_memories.entry(path) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot
                    .insert(MemoryFile::read(path)?.unwrap_or_else(|| MemoryFile::new(&run.test))),
            });
            Ok::<_, Error>(())
        };
        for change in &self.rejected {
            for RunFix { run, fix, .. } in &change.run_fixes {
                match change.why_brittle {
                    Some(_) => amend(run, &|memory| memory.reject_steadier(fix))?,
                    None => amend(run, &|memory| memory.reject(fix))?,
                }
            }
        }
        for (_, run) in &last_runs.runs {
            // After a heal, the remembered element moves to the new locator. After a proposal it
            // does not: the proposed element differs from the remembered one, so the next run
            // records it afresh.
            for renaming in self.renamings(last_runs, run) {
                if !renaming.is_proposal {
                    amend(run, &|memory| memory.carry_over(&renaming.old, &renaming.new))?;
                }
            }
        }
        Ok(updated_memories)
    }

    /// Returns the run without the fixes that were decided, and with its calls, positions and
    /// digests updated to match the edited source.
    fn run_after_review(
        &self,
        run: &RunFile,
        last_runs: &LastRuns,
        rewrites: &Rewrites<'_>,
    ) -> RunFile {
        let moved = |site: &Site| {
            let position =
                last_runs.location(run, site).map(|location| rewrites.position_of(location));
            let (line, column) = position.unwrap_or((site.line, site.column));
            Site { file: site.file.clone(), line, column }
        };
        let renamings = self.renamings(last_runs, run);
        let updated = |frames: &str, calls: &[(String, Site)], splices: &[Splice<'_>]| {
            let mut calls: Vec<_> =
                calls.iter().map(|(text, site)| (text.clone(), moved(site))).collect();
            for splice in splices {
                let site = calls[splice.range.start].1.clone();
                calls.splice(splice.range.clone(), [(splice.calls.to_owned(), site)]);
            }
            (renamed_frames(frames, &renamings), calls)
        };
        let undecided_fix = |fix: &Fix| {
            let mut decided = self.accepted.iter().map(|(change, _)| change).chain(&self.rejected);
            if decided.any(|change| change.includes(fix)) {
                return None;
            }
            let splices = self.splices(last_runs, run, &fix.calls);
            let (frames, calls) = updated(&fix.frames, &fix.calls, &splices);
            Some(Fix { frames, calls, ..adjusted_to_splices(fix, &splices)? })
        };
        let check = |check: &EmptyCheck| {
            let splices = self.splices(last_runs, run, &check.calls);
            let (frames, calls) = updated(&check.frames, &check.calls, &splices);
            EmptyCheck { frames, calls, ..check.clone() }
        };
        let mut updated_run = RunFile {
            fixes: run.fixes.iter().filter_map(undecided_fix).collect(),
            proposals: run.proposals.iter().filter_map(undecided_fix).collect(),
            steadier: run.steadier.iter().filter_map(undecided_fix).collect(),
            checks: run.checks.iter().map(check).collect(),
            matching_sites: run.matching_sites.iter().map(moved).collect(),
            ..run.clone()
        };
        for source in &mut updated_run.sources {
            if let Some(rewrite) = rewrites.0.get(source.path.as_path())
                && source.digest == digest(rewrite.old.text.as_bytes())
            {
                source.digest = digest(rewrite.new.text.as_bytes());
            }
        }
        updated_run
    }
}

/// Applies the renamings to `frames`, the text of the calls that lead into a frame.
fn renamed_frames(frames: &str, renamings: &[Renaming]) -> String {
    let mut frames = frames.to_owned();
    for Renaming { old, new, .. } in renamings {
        if frames.starts_with(&format!("{old}.")) {
            frames.replace_range(..old.len(), new);
        }
    }
    frames
}

/// Adjusts a fix to the edits in its chain of calls. Drops the replacements that overlap an edited
/// call, and recounts how many calls the others keep. Returns `None` if the best replacement
/// overlaps an edit, since the fix is then out of date.
fn adjusted_to_splices(fix: &Fix, splices: &[Splice<'_>]) -> Option<Fix> {
    let touches = |range: Range<usize>| {
        splices
            .iter()
            .any(|splice| splice.range.start < range.end && range.start < splice.range.end)
    };
    if touches(super::change::stale_range(fix)) {
        return None;
    }
    let mut adjusted = fix.clone();
    adjusted.replacements.retain(|replacement| !touches(fix.replaced_range(replacement)));
    for replacement in &mut adjusted.replacements {
        let start = fix.replaced_range(replacement).start;
        for splice in splices {
            let is_before = splice.range.start < start;
            let kept = if is_before { &mut replacement.kept } else { &mut replacement.kept_after };
            *kept -= splice.range.len() - 1;
        }
    }
    Some(adjusted)
}
