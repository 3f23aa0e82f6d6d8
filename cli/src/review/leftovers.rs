//! Finds the uses of stale selectors that remain in the tests' source after a review's accepted
//! edits. The review lists them, for the user to check by hand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::decisions::Decisions;
use super::rewrites::Rewrites;
use super::stale_selector::StaleSelector;
use super::usage;
use crate::error::Result;
use crate::files;
use crate::last_runs::{CallLocation, LastRuns};
use crate::source::{COLUMN_TOLERANCE, SourceFile};
use crate::workspace::Workspace;

/// A description of the problem at each file and line. Line numbers are those after the edits.
pub type Leftovers = BTreeMap<(PathBuf, u32), String>;

/// Returns the remaining uses. This reads the source files, so it must be called before the edits
/// are written.
pub fn find(
    workspace: &Workspace,
    last_runs: &LastRuns,
    decisions: &Decisions<'_>,
    rewrites: &Rewrites<'_>,
) -> Result<Leftovers> {
    let plans = || decisions.accepted.iter().map(|(_, plan)| plan);
    let selectors: Vec<_> =
        plans().flat_map(|plan| StaleSelector::all_in(plan.stale_calls, plan.edit.calls)).collect();
    let mut leftovers = Leftovers::new();
    if !selectors.is_empty() {
        let matching: Vec<_> = usage::matching_calls(last_runs, None).into_keys().collect();
        for path in test_sources(workspace, last_runs)? {
            for (line, selector) in uses_in(&path, &selectors, &matching, rewrites) {
                leftovers.insert((path.clone(), line), format!("still has {:?}", selector.text));
            }
        }
    }
    let line_of =
        |location: CallLocation<'_>| (location.path.to_owned(), rewrites.position_of(location).0);
    for plan in plans() {
        let old = Vec::from_iter(plan.stale_calls.iter().map(|(call, _)| call.as_str())).join(".");
        for location in &plan.unproved_checks {
            if !decisions.edits().any(|edit| edit.replaces_any(&[*location])) {
                let problem = format!("still checks {old}, and may pass whatever the page shows");
                leftovers.insert(line_of(*location), problem);
            }
        }
        if plan.may_weaken_check {
            let problem = format!(
                "is also used by a count or a check of absence, and may now find less than {old} did"
            );
            leftovers.insert(line_of(plan.edit.location), problem);
        }
    }
    Ok(leftovers)
}

/// Returns the source files that the last runs refer to, and the Rust files in the packages'
/// `tests` folders.
fn test_sources(workspace: &Workspace, last_runs: &LastRuns) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for package in &workspace.packages {
        paths.extend(files::rust_files(&package.folder().join("tests"))?);
    }
    // If two paths lead to the same file, the later one is kept. The runs' paths therefore go last:
    // edits and matching calls are looked up by those paths.
    paths.extend(last_runs.source_paths().map(Path::to_owned));
    let by_file = paths.into_iter().filter_map(|path| Some((path.canonicalize().ok()?, path)));
    Ok(BTreeMap::from_iter(by_file).into_values().collect())
}

/// Returns the lines of a file that contain one of the selectors. Skips the calls that are being
/// edited, and the `matching` calls, which still found their element in the last run.
fn uses_in<'a>(
    path: &Path,
    selectors: &'a [StaleSelector],
    matching: &[CallLocation<'_>],
    rewrites: &Rewrites<'_>,
) -> Vec<(u32, &'a StaleSelector)> {
    let source = SourceFile::new(std::fs::read_to_string(path).unwrap_or_default());
    let rewrite = rewrites.0.get(path);
    let still_matches = |(_, offset): &(String, usize)| {
        let (line, column) = source.position(*offset);
        let mut on_line =
            matching.iter().filter(|location| location.line == line && location.path == path);
        on_line.any(|location| location.column.abs_diff(column) <= COLUMN_TOLERANCE)
    };
    let mut uses = Vec::new();
    for literal in source.string_literals() {
        let offset = literal.range.start;
        if let Some(selector) = selectors.iter().find(|selector| selector.is_in(&literal))
            && rewrite.is_none_or(|rewrite| rewrite.edit_at(offset).is_none())
            && !literal.methods.iter().any(still_matches)
        {
            let moved = rewrite.map(|rewrite| rewrite.position_of(offset));
            uses.push((moved.unwrap_or_else(|| source.position(offset)).0, selector));
        }
    }
    uses
}
