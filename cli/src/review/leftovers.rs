//! Finds the uses of stale selectors that the accepted edits leave in the tests' source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::decisions::Decisions;
use super::rewrites::Rewrites;
use super::stale_selector::StaleSelector;
use super::usage;
use crate::error::Result;
use crate::files;
use crate::pending::{Pending, Place};
use crate::source::{COLUMN_TOLERANCE, SourceFile};
use crate::workspace::Workspace;

/// What is wrong at each file and line. Lines are counted as they are after the edits.
pub type Leftovers = BTreeMap<(PathBuf, u32), String>;

/// Reads the source files, so it must be called before they are rewritten.
pub fn find(
    workspace: &Workspace,
    pending: &Pending,
    decisions: &Decisions<'_>,
    rewrites: &Rewrites<'_>,
) -> Result<Leftovers> {
    let plans = || decisions.accepted.iter().map(|(_, plan)| plan);
    let selectors: Vec<_> =
        plans().flat_map(|plan| StaleSelector::all_in(plan.stale_calls, plan.edit.calls)).collect();
    let mut leftovers = Leftovers::new();
    if !selectors.is_empty() {
        let sound: Vec<_> = usage::sound_calls(pending, None).into_keys().collect();
        for path in test_sources(workspace, pending)? {
            for (line, selector) in uses_in(&path, &selectors, &sound, rewrites) {
                leftovers.insert((path.clone(), line), format!("still has {:?}", selector.text));
            }
        }
    }
    let line_of = |place: Place<'_>| (place.path.to_owned(), rewrites.position_of(place).0);
    for plan in plans() {
        let old = Vec::from_iter(plan.stale_calls.iter().map(|(call, _)| call.as_str())).join(".");
        for place in &plan.unproved_checks {
            if !decisions.edits().any(|edit| edit.replaces_any(&[*place])) {
                let problem = format!("still checks {old}, and may pass whatever the page shows");
                leftovers.insert(line_of(*place), problem);
            }
        }
        if plan.may_weaken_check {
            let problem = format!(
                "is also used by a count or a check of absence, and may now find less than {old} did"
            );
            leftovers.insert(line_of(plan.edit.place), problem);
        }
    }
    Ok(leftovers)
}

/// The files that the runs name, and the Rust files in the packages' `tests` folders.
fn test_sources(workspace: &Workspace, pending: &Pending) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for package in &workspace.packages {
        paths.extend(files::rust_files(&package.folder().join("tests"))?);
    }
    // Of two paths to one file the later stays, which is the one that edits and sound calls go by.
    paths.extend(pending.source_paths().map(Path::to_owned));
    let by_file = paths.into_iter().filter_map(|path| Some((path.canonicalize().ok()?, path)));
    Ok(BTreeMap::from_iter(by_file).into_values().collect())
}

/// The lines of a file that have one of the selectors, other than in an edited or a sound call.
fn uses_in<'a>(
    path: &Path,
    selectors: &'a [StaleSelector],
    sound: &[Place<'_>],
    rewrites: &Rewrites<'_>,
) -> Vec<(u32, &'a StaleSelector)> {
    let source = SourceFile::new(std::fs::read_to_string(path).unwrap_or_default());
    let rewrite = rewrites.0.get(path);
    let is_sound = |(_, offset): &(String, usize)| {
        let (line, column) = source.position(*offset);
        let mut on_line = sound.iter().filter(|place| place.line == line && place.path == path);
        on_line.any(|place| place.column.abs_diff(column) <= COLUMN_TOLERANCE)
    };
    let mut uses = Vec::new();
    for literal in source.string_literals() {
        let offset = literal.range.start;
        if let Some(selector) = selectors.iter().find(|selector| selector.is_in(&literal))
            && rewrite.is_none_or(|rewrite| rewrite.edit_at(offset).is_none())
            && !literal.methods.iter().any(is_sound)
        {
            let moved = rewrite.map(|rewrite| rewrite.position_of(offset));
            uses.push((moved.unwrap_or_else(|| source.position(offset)).0, selector));
        }
    }
    uses
}
