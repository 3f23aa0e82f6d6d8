//! What a review's decisions change in the source, the memory files and the runs that still wait.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use mendwright::__private::{Check, Fix, MemoryFile, Run, Site, digest};

use super::change::{Change, Use};
use super::journal::Journal;
use super::plan::{CallEdit, Plan};
use super::rewrites::Rewrites;
use crate::error::{Error, Result};
use crate::pending::Pending;

#[derive(Default)]
pub struct Decisions<'a> {
    pub accepted: Vec<(&'a Change<'a>, Plan<'a>)>,
    pub rejected: Vec<&'a Change<'a>>,
}

/// An accepted edit, as it applies to the calls of one locator.
struct Splice<'a> {
    range: Range<usize>,
    calls: &'a str,
    is_proposal: bool,
}

/// A locator of a run, from its frames on, before and after all the edits that touch it.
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

    /// The files that the decisions change, with their new text. Nothing is written yet.
    pub fn journal(&self, pending: &'a Pending, rewrites: &Rewrites<'_>) -> Result<Journal> {
        let mut journal = Journal::default();
        for (path, rewrite) in &rewrites.0 {
            if std::fs::read_to_string(path).map_err(Error::at(path))? != rewrite.old.text {
                return Err(Error::Edited(path.to_path_buf()));
            }
            journal.add_file(path, Some(rewrite.new.text.clone()))?;
        }
        for (path, memory) in self.memories(pending)? {
            journal.add_file(path, memory.text())?;
        }
        for (path, run) in &pending.runs {
            let left = self.left_of(run, pending, rewrites);
            if left != *run {
                journal.add_file(path, Some(serde_json::to_string(&left).unwrap_or_default()))?;
            }
        }
        Ok(journal)
    }

    /// The accepted edits within a chain of calls, the last first.
    fn splices(&self, pending: &Pending, run: &Run, calls: &[(String, Site)]) -> Vec<Splice<'a>> {
        let places: Vec<_> = calls.iter().map(|(_, site)| pending.place(run, site)).collect();
        let mut splices = Vec::new();
        for (change, plan) in &self.accepted {
            for edit in plan.edits() {
                let is_replaced =
                    |at: &usize| places[*at].is_some_and(|it| edit.replaces_any(&[it]));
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

    /// The run's locators that the edits change, those deepest in frames first: they start with
    /// the old locators of their frames.
    fn renamings(&self, pending: &Pending, run: &Run) -> Vec<Renaming> {
        let fixes = run.fixes.iter().chain(&run.proposals).filter(|fix| fix.detour.is_none());
        let checks = run.checks.iter().map(|check| (&check.frames, &check.calls));
        let mut renamings = BTreeSet::new();
        for (frames, calls) in fixes.map(|fix| (&fix.frames, &fix.calls)).chain(checks) {
            let splices = self.splices(pending, run, calls);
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

    fn memories(&self, pending: &'a Pending) -> Result<BTreeMap<&'a Path, MemoryFile>> {
        let mut memories = BTreeMap::new();
        let mut amend = |run: &'a Run, amendment: &dyn Fn(&mut MemoryFile)| {
            let Some(path) = run.memory.as_deref() else { return Ok(()) };
            amendment(match memories.entry(path) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot
                    .insert(MemoryFile::read(path)?.unwrap_or_else(|| MemoryFile::new(&run.test))),
            });
            Ok::<_, Error>(())
        };
        for Use { run, fix, .. } in self.rejected.iter().flat_map(|change| &change.uses) {
            amend(run, &|memory| memory.reject(fix))?;
        }
        for (_, run) in &pending.runs {
            // A proposed element differs from the remembered one, so it is learned anew.
            for renaming in self.renamings(pending, run).iter().filter(|it| !it.is_proposal) {
                amend(run, &|memory| memory.carry_over(&renaming.old, &renaming.new))?;
            }
        }
        Ok(memories)
    }

    /// The run without what was decided, and true to the source as it now is.
    fn left_of(&self, run: &Run, pending: &Pending, rewrites: &Rewrites<'_>) -> Run {
        let moved = |site: &Site| {
            let position = pending.place(run, site).map(|place| rewrites.position_of(place));
            let (line, column) = position.unwrap_or((site.line, site.column));
            Site { file: site.file.clone(), line, column }
        };
        let renamings = self.renamings(pending, run);
        let updated = |frames: &str, calls: &[(String, Site)], splices: &[Splice<'_>]| {
            let mut calls: Vec<_> =
                calls.iter().map(|(text, site)| (text.clone(), moved(site))).collect();
            for splice in splices {
                let site = calls[splice.range.start].1.clone();
                calls.splice(splice.range.clone(), [(splice.calls.to_owned(), site)]);
            }
            (renamed_frames(frames, &renamings), calls)
        };
        let open_fix = |fix: &Fix| {
            let mut decided = self.accepted.iter().map(|(change, _)| change).chain(&self.rejected);
            if decided.any(|change| change.includes(fix)) {
                return None;
            }
            let splices = self.splices(pending, run, &fix.calls);
            let (frames, calls) = updated(&fix.frames, &fix.calls, &splices);
            Some(Fix { frames, calls, ..with_replacements_between(fix, &splices)? })
        };
        let check = |check: &Check| {
            let splices = self.splices(pending, run, &check.calls);
            let (frames, calls) = updated(&check.frames, &check.calls, &splices);
            Check { frames, calls, ..check.clone() }
        };
        let mut left = Run {
            fixes: run.fixes.iter().filter_map(open_fix).collect(),
            proposals: run.proposals.iter().filter_map(open_fix).collect(),
            checks: run.checks.iter().map(check).collect(),
            sound: run.sound.iter().map(moved).collect(),
            ..run.clone()
        };
        for source in &mut left.sources {
            if let Some(rewrite) = rewrites.0.get(source.path.as_path())
                && source.digest == digest(rewrite.old.text.as_bytes())
            {
                source.digest = digest(rewrite.new.text.as_bytes());
            }
        }
        left
    }
}

fn renamed_frames(frames: &str, renamings: &[Renaming]) -> String {
    let mut frames = frames.to_owned();
    for Renaming { old, new, .. } in renamings {
        if frames.starts_with(&format!("{old}.")) {
            frames.replace_range(..old.len(), new);
        }
    }
    frames
}

/// The fix with only the replacements that touch no edited call, counted as in the edited chain.
/// `None` if its best replacement touches one, since the fix is then out of date.
fn with_replacements_between(fix: &Fix, splices: &[Splice<'_>]) -> Option<Fix> {
    let touches = |range: Range<usize>| {
        splices
            .iter()
            .any(|splice| splice.range.start < range.end && range.start < splice.range.end)
    };
    if touches(super::change::stale_range(fix)) {
        return None;
    }
    let mut left = fix.clone();
    left.replacements.retain(|replacement| !touches(fix.replaced_range(replacement)));
    for replacement in &mut left.replacements {
        let start = fix.replaced_range(replacement).start;
        for splice in splices {
            let is_before = splice.range.start < start;
            let kept = if is_before { &mut replacement.kept } else { &mut replacement.kept_after };
            *kept -= splice.range.len() - 1;
        }
    }
    Some(left)
}
