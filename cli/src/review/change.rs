//! Groups the heals and proposals of all runs into changes, one for each call that they replace.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use mendwright::__private::{Fix, Run, Site};

use crate::pending::Pending;

/// What a person accepts or rejects as one.
pub struct Change<'a> {
    /// The last of the calls that the best replacement replaces.
    pub site: &'a Site,
    /// Every heal and proposal for that call, in any test.
    pub uses: Vec<Use<'a>>,
}

/// A heal or a proposal, with the run that made it.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub run_file: &'a Path,
    pub run: &'a Run,
    pub fix: &'a Fix,
}

impl Change<'_> {
    /// One proposal among heals is enough, since editing the call edits it for every test.
    pub fn is_proposal(&self) -> bool {
        self.uses.iter().any(|one| one.fix.proposed.is_some())
    }

    pub fn includes(&self, fix: &Fix) -> bool {
        self.uses.iter().any(|one| std::ptr::eq(one.fix, fix))
    }
}

pub fn all(pending: &Pending) -> Vec<Change<'_>> {
    let mut groups: BTreeMap<_, Vec<Use<'_>>> = BTreeMap::new();
    for one in uses(pending) {
        let Some((_, site)) = one.fix.calls[stale_range(one.fix)].last() else { continue };
        let detour = one.fix.detour.as_ref().map(|detour| &detour.what);
        groups.entry((site, pending.place(one.run, site), detour)).or_default().push(one);
    }
    groups.into_iter().map(|((site, ..), uses)| Change { site, uses }).collect()
}

/// Every heal and proposal of every run.
pub fn uses(pending: &Pending) -> impl Iterator<Item = Use<'_>> {
    pending.runs.iter().flat_map(|(run_file, run)| {
        run.fixes.iter().chain(&run.proposals).map(move |fix| Use { run_file, run, fix })
    })
}

/// The calls that the best replacement replaces, or all of them if there is no replacement.
pub fn stale_range(fix: &Fix) -> Range<usize> {
    fix.replacements.first().map_or(0..fix.calls.len(), |best| fix.replaced_range(best))
}
