//! Works out from the tests' last runs which locator calls in the source still match an element,
//! and which are stale. A review must not rewrite a call that still works in another test.
//!
//! A "fix" is a heal or a proposal: a replacement for some of the calls of a stale locator.

use std::collections::BTreeMap;

use mendwright::__private::RunFile;

use super::change::{self, Change, RunFix, stale_range};
use crate::last_runs::{CallLocation, LastRuns};

/// Returns the calls that still match, each with the run of a test that shows it. These are the
/// calls of locators that matched as written, and the calls that a fix leaves unchanged. The fixes
/// of the change `ignored` do not count.
pub fn matching_calls<'a>(
    last_runs: &'a LastRuns,
    ignored: Option<&Change<'_>>,
) -> BTreeMap<CallLocation<'a>, &'a RunFile> {
    let matched = last_runs
        .runs
        .iter()
        .flat_map(|(_, run)| run.matching_sites.iter().map(move |site| (run, site)));
    let kept = change::run_fixes(last_runs)
        .filter(|run_fix| ignored.is_none_or(|change| !change.includes(run_fix.fix)))
        .flat_map(|run_fix| {
            let calls = run_fix.fix.calls.iter().enumerate();
            calls
                .filter(move |(at, _)| !is_stale(run_fix, *at))
                .map(move |(_, call)| (run_fix.run, &call.1))
        });
    let located = matched.chain(kept);
    located.filter_map(|(run, site)| Some((last_runs.location(run, site)?, run))).collect()
}

/// Returns whether the call at `index` is replaced by this fix, or by another fix that the same run
/// has for the same chain of calls.
fn is_stale(RunFix { run, fix, .. }: RunFix<'_>, index: usize) -> bool {
    let others = run.fixes.iter().chain(&run.proposals).filter(|other| {
        other.detour.is_none() && (&other.frames, &other.calls) == (&fix.frames, &fix.calls)
    });
    others.chain([fix]).any(|fix| stale_range(fix).contains(&index))
}

/// Returns the calls that changes other than `ignored` would replace, each with the fix that
/// replaces it.
pub fn stale_calls<'a>(
    last_runs: &'a LastRuns,
    ignored: &Change<'_>,
) -> Vec<(CallLocation<'a>, RunFix<'a>)> {
    let others = change::run_fixes(last_runs)
        .filter(|run_fix| run_fix.fix.detour.is_none() && !ignored.includes(run_fix.fix));
    let locations = |run_fix: RunFix<'a>| {
        let calls = run_fix.fix.calls[stale_range(run_fix.fix)].iter();
        calls.filter_map(move |(_, site)| Some((last_runs.location(run_fix.run, site)?, run_fix)))
    };
    others.flat_map(locations).collect()
}
