//! Groups the fixes from all tests' last runs into changes, one for each call in the source that
//! they replace. Several tests may fix the same call, as when they share a helper function.
//!
//! A fix replaces a stale locator. It is either a heal, which the test applied by itself while it
//! ran, or a proposal, which only a person may accept.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use mendwright::__private::{Fix, RunFile, Site};

use crate::last_runs::LastRuns;

/// The fixes for one call in the source. A review accepts or rejects them together.
pub struct Change<'a> {
    /// The position of the last call that the fixes' best replacement replaces.
    pub site: &'a Site,
    /// Every heal and proposal for that call, from any test. Never empty.
    pub run_fixes: Vec<RunFix<'a>>,
    /// If the call still works and its fixes are only steadier locators: why it may break.
    pub why_brittle: Option<String>,
}

/// A heal or a proposal, with the test run that made it.
#[derive(Clone, Copy)]
pub struct RunFix<'a> {
    /// The path of the run's `run.json`.
    pub run_file: &'a Path,
    pub run: &'a RunFile,
    pub fix: &'a Fix,
}

impl Change<'_> {
    /// Returns true if any of the fixes is a proposal. Editing the call changes it for every test,
    /// so the whole change then needs a person's approval.
    pub fn is_proposal(&self) -> bool {
        self.run_fixes.iter().any(|run_fix| run_fix.fix.proposed.is_some())
    }

    pub fn includes(&self, fix: &Fix) -> bool {
        self.run_fixes.iter().any(|run_fix| std::ptr::eq(run_fix.fix, fix))
    }
}

/// Returns all changes, sorted by their position in the source.
pub fn all(last_runs: &LastRuns) -> Vec<Change<'_>> {
    let mut groups: BTreeMap<_, Vec<RunFix<'_>>> = BTreeMap::new();
    for run_fix in run_fixes(last_runs) {
        let Some((_, site)) = run_fix.fix.calls[stale_range(run_fix.fix)].last() else { continue };
        // A detour adds steps and replaces no call. Each distinct detour is a change of its own.
        let detour = run_fix.fix.detour.as_ref().map(|detour| &detour.what);
        groups
            .entry((site, last_runs.location(run_fix.run, site), detour))
            .or_default()
            .push(run_fix);
    }
    groups
        .into_iter()
        .map(|((site, ..), run_fixes)| Change { site, run_fixes, why_brittle: None })
        .collect()
}

/// Returns every heal and proposal of every run.
pub fn run_fixes(last_runs: &LastRuns) -> impl Iterator<Item = RunFix<'_>> {
    last_runs.runs.iter().flat_map(|(run_file, run)| {
        run.fixes.iter().chain(&run.proposals).map(move |fix| RunFix { run_file, run, fix })
    })
}

/// Returns the indices of the calls in `fix.calls` that the best replacement replaces, or of all
/// calls if the fix has no replacement.
pub fn stale_range(fix: &Fix) -> Range<usize> {
    fix.replacements.first().map_or(0..fix.calls.len(), |best| fix.replaced_range(best))
}
