//! Finds the locators that still work but that `stats` expects to break, and for which a review can
//! write a steadier one. Only a person accepts such a change.

use std::collections::BTreeMap;

use mendwright::__private::{Fix, RunFile};

use super::change::{Change, RunFix};
use super::plan::{CallEdit, Plan};
use crate::error::Result;
use crate::history::{self, History};
use crate::last_runs::LastRuns;
use crate::outputs::OutputFolders;
use crate::terminal;
use crate::workspace::Workspace;

/// How the calls of the usual actions begin.
pub const ACTION_CALLS: [&str; 10] = [
    ".click(",
    ".dblclick(",
    ".tap(",
    ".hover(",
    ".fill(",
    ".press",
    ".check(",
    ".uncheck(",
    ".select_option",
    ".set_input_files(",
];

/// Returns the changes that can be written, with the likeliest to break first.
pub fn changes<'a>(workspace: &Workspace, last_runs: &'a LastRuns) -> Vec<Change<'a>> {
    let mut groups: BTreeMap<_, Vec<RunFix<'a>>> = BTreeMap::new();
    for (run_file, run) in &last_runs.runs {
        for fix in &run.steadier {
            let Some((_, site)) = fix.calls.last() else { continue };
            let group = groups.entry((site, last_runs.location(run, site))).or_default();
            group.push(RunFix { run_file, run, fix });
        }
    }
    let changes = groups.into_iter().map(|((site, _), run_fixes)| Change {
        site,
        run_fixes,
        why_brittle: None,
    });
    let mut writable = Vec::from_iter(changes.filter(|it| plan(it, last_runs, &[]).is_some()));
    if writable.is_empty() {
        return writable;
    }
    let predictions = predictions(workspace).unwrap_or_else(|error| {
        terminal::warn(&format!("no steadier locator is offered: {error}"));
        Vec::new()
    });
    let mut ranked = Vec::new();
    for (locator, reason) in predictions {
        let is_meant = |change: &mut Change<'_>| {
            let fix = change.run_fixes[0].fix;
            format!("{}{}", fix.frames, fix.old()) == locator
        };
        let meant = writable.extract_if(.., is_meant);
        ranked.extend(meant.map(|change| Change { why_brittle: Some(reason.clone()), ..change }));
    }
    ranked
}

/// Returns each locator that the history expects to break, with the reason.
fn predictions(workspace: &Workspace) -> Result<Vec<(String, String)>> {
    let outputs = OutputFolders::of(workspace);
    let mut history = History::open(&outputs.home.join(history::FILE_NAME))?;
    history.load(&outputs)?;
    let figures = history.figures(history::DEFAULT_RUN_COUNT)?.to_json();
    let rows = figures["brittle"].as_array().into_iter().flatten();
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    Ok(rows.map(|row| (text(&row["locator"]), text(&row["reason"]))).collect())
}

/// Plans the edit, if every use of the locator has found the same replacement, and the locator is
/// written in the very statement that uses it. One that is kept in a variable or returned from a
/// function may have other uses, such as a count, which the replacement would change.
pub fn plan<'a>(
    change: &Change<'a>,
    last_runs: &'a LastRuns,
    accepted: &[&CallEdit<'a>],
) -> Option<Plan<'a>> {
    let RunFix { run, fix, .. } = change.run_fixes[0];
    let calls = &fix.replacements.first()?.calls;
    let is_same = |other: &Fix| other.calls == fix.calls && other.replacements == fix.replacements;
    let locations = last_runs.locations(run, &fix.calls)?;
    let has_other_use = |(_, other): &(_, RunFile)| {
        let is_here =
            |site| last_runs.location(other, site).is_some_and(|it| locations.contains(&it));
        let stale_calls = other.fixes.iter().chain(&other.proposals).flat_map(|fix| &fix.calls);
        stale_calls.map(|(_, site)| site).any(is_here)
            || (other.matching_sites.iter().any(is_here) && !other.steadier.iter().any(is_same))
    };
    if !change.run_fixes.iter().all(|run_fix| is_same(run_fix.fix))
        || last_runs.runs.iter().any(has_other_use)
        || accepted.iter().any(|edit| edit.replaces_any(&locations))
    {
        return None;
    }
    let location = *locations.first()?;
    let source = last_runs.source(location);
    let edit = source.edit(&fix.calls, calls, fix.frames.is_empty()).ok()?;
    let edit = Some(edit).filter(|edit| is_used_at_once(&source.text[edit.range.end..]))?;
    Some(Plan::with_edit(CallEdit { location, replaced: locations, calls, edit }, &[]))
}

/// Whether the code that follows a locator makes an action or an assertion with it.
fn is_used_at_once(following: &str) -> bool {
    let code = String::from_iter(following.chars().filter(|it| !it.is_whitespace()).take(20));
    ACTION_CALLS.iter().chain(&[").to_", ",).to_"]).any(|start| code.starts_with(start))
}
