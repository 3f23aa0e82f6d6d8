//! Carries a review's decisions into the source, the memory files and the runs that still wait.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use mendwright::__private::{MemoryFile, Run, Site, digest};

use crate::change::{Change, Plan, Use};
use crate::error::{Error, Result};
use crate::files;
use crate::pending::Pending;
use crate::source::{Edit, SourceFile};

#[derive(Default)]
pub struct Decisions<'a> {
    pub accepted: Vec<(&'a Change<'a>, &'a Plan<'a>)>,
    pub rejected: Vec<&'a Change<'a>>,
}

/// A source file before and after its edits.
struct Rewrite<'a> {
    old: &'a SourceFile,
    edits: Vec<&'a Edit>,
    new: SourceFile,
}

impl<'a> Decisions<'a> {
    /// All that can go wrong short of writing does so before anything is written.
    pub fn carry_out(&self, pending: &'a Pending) -> Result<()> {
        let (rewrites, memories) = (self.rewrites(pending)?, self.memories()?);
        for (path, rewrite) in &rewrites {
            files::replace(path, rewrite.new.text.as_bytes())?;
        }
        for (path, memory) in memories {
            memory.write(path)?;
        }
        for (at, (path, run)) in pending.runs.iter().enumerate() {
            let left = self.left_of(at, run, pending, &rewrites);
            if left != *run {
                files::replace(path, &serde_json::to_vec(&left).unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn rewrites(&self, pending: &'a Pending) -> Result<BTreeMap<&'a Path, Rewrite<'a>>> {
        let mut by_file: BTreeMap<_, (_, Vec<&Edit>)> = BTreeMap::new();
        for (_, plan) in &self.accepted {
            by_file
                .entry(plan.place.path)
                .or_insert((pending.source(plan.place), Vec::new()))
                .1
                .push(&plan.edit);
        }
        let rewrite = |(path, (old, edits)): (&'a Path, (&'a SourceFile, Vec<&'a Edit>))| {
            match std::fs::read_to_string(path).map_err(Error::at(path))? == old.text {
                true => Ok((path, Rewrite { old, new: old.with(&edits), edits })),
                false => Err(Error::Edited(path.to_owned())),
            }
        };
        by_file.into_iter().map(rewrite).collect()
    }

    /// Each accepted use with its locator before and after, those deepest in frames first: their
    /// locators start with the frames' old ones.
    fn renamings(&self) -> Vec<(Use<'a>, String, String)> {
        let uses = self
            .accepted
            .iter()
            .flat_map(|(change, plan)| change.uses.iter().zip(&plan.replacements));
        let mut renamings: Vec<_> = uses
            .map(|(one, new)| {
                (
                    *one,
                    one.fix.frames.clone() + &one.fix.old(),
                    one.fix.frames.clone() + &one.fix.with(new),
                )
            })
            .collect();
        renamings.sort_by_key(|(one, ..)| std::cmp::Reverse(one.fix.frames.len()));
        renamings
    }

    fn memories(&self) -> Result<BTreeMap<&'a Path, MemoryFile>> {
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
        for (one, old, new) in self.renamings() {
            amend(one.run, &|memory| memory.carry_over(&old, &new))?;
        }
        Ok(memories)
    }

    /// The run without what was decided, and true to the source as it now is.
    fn left_of(
        &self,
        at: usize,
        run: &Run,
        pending: &Pending,
        rewrites: &BTreeMap<&Path, Rewrite<'_>>,
    ) -> Run {
        // False for a call that an edit has replaced.
        let follow = |site: &mut Site| {
            let rewrite = pending.place(run, site).and_then(|place| rewrites.get(place.path));
            rewrite.is_none_or(|rewrite| rewrite.follow(site).is_some())
        };
        let decided = self.accepted.iter().map(|(change, _)| change).chain(&self.rejected);
        let decided: Vec<_> = decided.flat_map(|change| &change.uses).map(|one| one.at).collect();
        let mut left = run.clone();
        let mut places = 0..;
        left.fixes.retain_mut(|fix| {
            let is_open = !decided.contains(&(at, places.next().unwrap_or_default()));
            is_open && fix.calls.iter_mut().all(|(_, site)| follow(site))
        });
        left.sound.retain_mut(follow);
        for (_, old, new) in self.renamings().into_iter().filter(|(one, ..)| one.at.0 == at) {
            for fix in
                left.fixes.iter_mut().filter(|fix| fix.frames.starts_with(&format!("{old}.")))
            {
                fix.frames.replace_range(..old.len(), &new);
            }
        }
        for source in &mut left.sources {
            if let Some(rewrite) = rewrites.get(source.path.as_path())
                && source.digest == digest(rewrite.old.text.as_bytes())
            {
                source.digest = digest(rewrite.new.text.as_bytes());
            }
        }
        left
    }
}

impl Rewrite<'_> {
    /// Moves a site to where its call now is, unless that call was replaced.
    fn follow(&self, site: &mut Site) -> Option<()> {
        let old = self.old.offset(site)?;
        if self.edits.iter().any(|edit| edit.range.contains(&old)) {
            return None;
        }
        let before = self.edits.iter().filter(|edit| edit.range.end <= old);
        let new = before.fold(old, |offset, edit| offset + edit.text.len() - edit.range.len());
        (site.line, site.column) = self.new.position(new);
        Some(())
    }
}
