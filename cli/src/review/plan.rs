//! Plans the edits to the source that accepting one fix for a stale locator would make, or finds
//! the reason why the fix cannot be written.
//!
//! A fix is a heal, which a test applied by itself, or a proposal, which needs a person's approval.
//! A "check" is a count or an assertion of absence. With a stale locator a check passes whatever
//! the page shows, so a plan also rewrites the checks that use the same calls, where that is proved
//! safe.

use std::collections::BTreeMap;

use mendwright::__private::{Detour, Replacement, RunFile, Site};

use super::change::{Change, RunFix};
use super::checks::{self, CheckOccurrence, ChosenFix};
use super::usage;
use crate::last_runs::{CallLocation, LastRuns, title_of_run};
use crate::source::{Edit, EditRefusal};

/// The edits for one change.
pub struct Plan<'a> {
    /// The edit of the calls that the heal or the proposal is for.
    pub edit: CallEdit<'a>,
    /// The edits of checks elsewhere in the source that use the same stale calls.
    pub check_edits: Vec<CallEdit<'a>>,
    /// The checks that use the stale calls but cannot be rewritten safely.
    pub unproved_checks: Vec<CallLocation<'a>>,
    /// True if a check also uses the edited call, and the new call may find fewer elements than the
    /// old one did.
    pub may_weaken_check: bool,
    /// The calls that `edit` replaces, as the run saw them.
    pub stale_calls: &'a [(String, Site)],
}

/// An edit that puts new method calls at one location in the source.
pub struct CallEdit<'a> {
    pub location: CallLocation<'a>,
    /// The calls that are removed. Empty for a detour, which is a fix that only adds steps.
    pub replaced: Vec<CallLocation<'a>>,
    /// The new calls, joined by dots, in the notation of `run.json`.
    pub calls: &'a str,
    /// The same edit as a replacement of text in the file.
    pub edit: Edit,
}

impl<'a> Plan<'a> {
    /// Plans a change with the first replacement that suits every test and can be written. The
    /// replacements are ordered with the most robust first. If none can be used, returns the reason
    /// why the first cannot. `accepted` are the edits that this review has accepted so far.
    pub fn of(
        change: &Change<'a>,
        last_runs: &'a LastRuns,
        accepted: &[&CallEdit<'a>],
    ) -> Result<Self, EditRefusal> {
        let first = change.run_fixes[0];
        if let Some(detour) = &first.fix.detour {
            return Self::of_detour(last_runs, first, detour);
        }
        let planner = Planner {
            last_runs,
            run_fixes: &change.run_fixes,
            accepted,
            still_matching: usage::matching_calls(last_runs, Some(change)),
            stale_elsewhere: usage::stale_calls(last_runs, change),
        };
        let mut first_refusal = None;
        for replacement in &first.fix.replacements {
            match planner.plan(replacement) {
                Ok(plan) => return Ok(plan),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        Err(first_refusal.unwrap_or(EditRefusal::NoReplacement))
    }

    /// Plans to insert a detour's steps before the statement that needed them.
    fn of_detour(
        last_runs: &'a LastRuns,
        run_fix: RunFix<'a>,
        detour: &Detour,
    ) -> Result<Self, EditRefusal> {
        let first = &run_fix.fix.calls[0];
        let location = last_runs.location(run_fix.run, &first.1).ok_or(EditRefusal::FileChanged)?;
        let edit = last_runs.source(location).insert_before(first, &detour.steps);
        let edit = edit.ok_or_else(|| EditRefusal::Detour(detour.advice.clone()))?;
        Ok(Self::with_edit(CallEdit { location, replaced: Vec::new(), calls: "", edit }, &[]))
    }

    pub fn with_edit(edit: CallEdit<'a>, stale_calls: &'a [(String, Site)]) -> Self {
        Self {
            edit,
            check_edits: Vec::new(),
            unproved_checks: Vec::new(),
            may_weaken_check: false,
            stale_calls,
        }
    }

    pub fn edits(&self) -> impl Iterator<Item = &CallEdit<'a>> {
        [&self.edit].into_iter().chain(&self.check_edits)
    }
}

/// The data needed to judge each possible replacement for one change.
struct Planner<'a, 'b> {
    last_runs: &'a LastRuns,
    /// The fixes that the change consists of.
    run_fixes: &'b [RunFix<'a>],
    accepted: &'b [&'b CallEdit<'a>],
    /// The calls that still found their element, each with the run of a test in which they did.
    still_matching: BTreeMap<CallLocation<'a>, &'a RunFile>,
    /// The calls that other changes would replace, each with the fix that replaces it.
    stale_elsewhere: Vec<(CallLocation<'a>, RunFix<'a>)>,
}

impl<'a> Planner<'a, '_> {
    /// Plans the edits for one replacement, or returns why it cannot be used.
    fn plan(&self, replacement: &'a Replacement) -> Result<Plan<'a>, EditRefusal> {
        let RunFix { run, fix, .. } = self.run_fixes[0];
        let stale = &fix.calls[fix.replaced_range(replacement)];
        let locations = self.last_runs.locations(run, stale).ok_or(EditRefusal::FileChanged)?;
        // Only the first call of a locator is made on the page itself.
        let is_on_page = replacement.kept == 0 && fix.frames.is_empty();
        let edit = self.edit(stale, &locations, &replacement.calls, is_on_page)?;
        let chosen = self.same_in_every_use(stale, replacement)?;
        if let Some(run) = locations.iter().find_map(|location| self.still_matching.get(location)) {
            return Err(EditRefusal::StillMatches(title_of_run(run)));
        }
        let is_heal = self.run_fixes.iter().all(|run_fix| run_fix.fix.proposed.is_none());
        if let Some(other) =
            self.other_fixes_of(&locations).find(|other| other.fix.proposed.is_some())
            && is_heal
        {
            return Err(EditRefusal::AlsoProposed(title_of_run(other.run)));
        }

        let mut plan = Plan::with_edit(edit, stale);
        let mut checks = checks::containing(self.last_runs, stale);
        // If checks use the very calls that are being edited, prefer the calls that are safe for
        // checks.
        if let Some(mut sharing_checks) = checks.remove(&locations) {
            let for_checks = checks::calls_for_checks(&chosen)
                .and_then(|calls| self.edit(stale, &locations, calls, is_on_page).ok());
            sharing_checks.retain(|check| {
                !self.run_fixes.iter().any(|run_fix| check.is_subject_of(*run_fix))
            });
            let is_proved =
                for_checks.is_some() && checks::proved_calls(&sharing_checks, &chosen).is_some();
            plan.may_weaken_check = !sharing_checks.is_empty() && !is_proved;
            plan.edit = for_checks.unwrap_or(plan.edit);
        }
        // The remaining checks are elsewhere in the source. Those that still match need no edit.
        checks.retain(|locations, _| {
            !locations.iter().any(|location| self.still_matching.contains_key(location))
        });
        for (locations, checks) in checks {
            match self.check_edit(&locations, &checks, &chosen) {
                Some(edit) if !plan.edits().any(|other| other.replaces_any(&locations)) => {
                    plan.check_edits.push(edit);
                }
                _ => plan.unproved_checks.push(locations[0]),
            }
        }
        Ok(plan)
    }

    /// Finds the same replacement in each fix of the change. Fails if a fix lacks it, which means
    /// that the tests found different elements through this call.
    fn same_in_every_use(
        &self,
        stale: &[(String, Site)],
        replacement: &Replacement,
    ) -> Result<Vec<ChosenFix<'a>>, EditRefusal> {
        let same_in = |run_fix: &RunFix<'a>| {
            let is_same = |new: &&Replacement| {
                new.calls == replacement.calls
                    && run_fix.fix.calls[run_fix.fix.replaced_range(new)] == *stale
            };
            Ok((
                *run_fix,
                run_fix
                    .fix
                    .replacements
                    .iter()
                    .find(is_same)
                    .ok_or(EditRefusal::SeveralElements)?,
            ))
        };
        self.run_fixes.iter().map(same_in).collect()
    }

    /// Returns the fixes of other changes that would replace one of the calls at these locations.
    fn other_fixes_of(&self, locations: &[CallLocation<'a>]) -> impl Iterator<Item = RunFix<'a>> {
        self.stale_elsewhere
            .iter()
            .filter(|(location, _)| locations.contains(location))
            .map(|(_, run_fix)| *run_fix)
    }

    /// Plans the edit of a check that uses the stale calls. Returns `None` if no replacement is
    /// proved safe there, if the edit cannot be written, or if the check has a fix of its own,
    /// which is decided separately.
    fn check_edit(
        &self,
        locations: &[CallLocation<'a>],
        checks: &[CheckOccurrence<'a>],
        chosen: &[ChosenFix<'a>],
    ) -> Option<CallEdit<'a>> {
        if self.other_fixes_of(locations).next().is_some() {
            return None;
        }
        let is_on_page = checks.iter().all(CheckOccurrence::is_on_page);
        self.edit(checks[0].calls, locations, checks::proved_calls(checks, chosen)?, is_on_page)
            .ok()
    }

    /// Builds the edit that replaces the `old` calls, at `locations`, with `calls`.
    fn edit(
        &self,
        old: &[(String, Site)],
        locations: &[CallLocation<'a>],
        calls: &'a str,
        is_on_page: bool,
    ) -> Result<CallEdit<'a>, EditRefusal> {
        let location = locations[0];
        if locations.iter().any(|other| other.path != location.path) {
            return Err(EditRefusal::Scattered);
        }
        if self.accepted.iter().any(|edit| edit.replaces_any(locations)) {
            return Err(EditRefusal::AlreadyReplaced);
        }
        let edit = self.last_runs.source(location).edit(old, calls, is_on_page)?;
        Ok(CallEdit { location, replaced: locations.to_vec(), calls, edit })
    }
}

impl<'a> CallEdit<'a> {
    pub fn replaces_any(&self, locations: &[CallLocation<'a>]) -> bool {
        self.replaced.iter().any(|location| locations.contains(location))
    }
}
