//! A review for a coding agent, which lists the changes and then names those that it accepts or
//! rejects. An agent must not make a test pass by weakening it, so a decision that could do so is
//! left for a person.
//!
//! A change holds the fixes for one stale locator call. Each fix is a heal, which a test applied by
//! itself, or a proposal, for which the evidence was too weak.

use std::io::Write;

use mendwright::__private::{ProposalCause, ProposalDetails, digest};

use super::change::{self, Change};
use super::decisions::Decisions;
use super::journal::Journal;
use super::plan::Plan;
use super::steadier::ACTION_CALLS;
use super::{commit, show, tally};
use crate::error::{Error, Result};
use crate::last_runs::LastRuns;
use crate::workspace::Workspace;

/// The list ends after this many changes, which keeps it short enough to be shown whole.
const MOST_LISTED: usize = 15;

/// An id depends on what the change does, so an old id never stands for another change.
fn id_of(change: &Change<'_>) -> String {
    let fixes = change.run_fixes.iter().map(|it| (it.fix.old(), it.fix.proposal()));
    let fixes = std::collections::BTreeSet::from_iter(fixes);
    let hash = digest(format!("{} {fixes:?}", change.site).as_bytes());
    format!("{}-{}", if change.is_proposal() { "proposal" } else { "heal" }, &hash[..6])
}

fn proposals_of<'a>(change: &'a Change<'_>) -> impl Iterator<Item = &'a ProposalDetails> {
    change.run_fixes.iter().filter_map(|run_fix| run_fix.fix.proposed.as_ref())
}

/// Returns the edits of a change, or why an agent may not accept it.
fn plan_for_agent<'a>(
    change: &Change<'a>,
    last_runs: &'a LastRuns,
    decisions: &Decisions<'a>,
) -> std::result::Result<Plan<'a>, String> {
    if proposals_of(change).any(|proposal| !proposal.is_for_action) {
        return Err("it would point an assertion at another element".to_owned());
    }
    let plan = Plan::of(change, last_runs, &Vec::from_iter(decisions.edits()));
    let plan = plan.map_err(|refusal| refusal.to_string())?;
    let following = &last_runs.source(plan.edit.location).text[plan.edit.edit.range.end..];
    if change.is_proposal() && !is_acted_on_in_statement(following) {
        return Err("the locator is kept for later, where an assertion may use it".to_owned());
    }
    if plan.may_weaken_check || !plan.unproved_checks.is_empty() {
        return Err("a count or a check of absence uses the same selector".to_owned());
    }
    Ok(plan)
}

/// Whether the rest of a locator's statement makes an action with it.
fn is_acted_on_in_statement(following: &str) -> bool {
    let statement = following.split([';', '}']).next().unwrap_or_default();
    ACTION_CALLS.iter().any(|call| statement.contains(call))
}

/// Returns why an agent may not reject a change, if there is a reason.
fn obstacle_to_rejecting(change: &Change<'_>) -> Option<&'static str> {
    if proposals_of(change).any(|proposal| proposal.cause != ProposalCause::NoMatch) {
        return Some("the test would then pass with a locator that has lost its element");
    }
    let lacks_memory = change.run_fixes.iter().any(|run_fix| run_fix.run.memory.is_none());
    lacks_memory.then_some("a rejection is kept in memory, and `memory` is off")
}

pub fn list(out: &mut impl Write, workspace: &Workspace) -> Result<()> {
    let last_runs = LastRuns::load(workspace)?;
    let changes = change::all(&last_runs);
    for change in changes.iter().take(MOST_LISTED) {
        show::heading(out, change, &id_of(change))?;
        show::locators(out, change)?;
        show::evidence(out, change)?;
        if let Err(reason) = plan_for_agent(change, &last_runs, &Decisions::default()) {
            writeln!(out, "  This tool cannot accept it: {reason}.")?;
        }
    }
    match changes.len() {
        0 => writeln!(out, "No heal or proposal waits for review.")?,
        1..=MOST_LISTED => {}
        total => writeln!(out, "Cut: {} more follow these.", total - MOST_LISTED)?,
    }
    Ok(())
}

/// Accepts the changes with these ids. With no ids, accepts every heal that it may.
pub fn accept(out: &mut impl Write, workspace: &Workspace, ids: &[String]) -> Result<()> {
    Journal::finish_earlier(out, workspace)?;
    let last_runs = LastRuns::load(workspace)?;
    let changes = change::all(&last_runs);
    let heals = changes.iter().filter(|change| !change.is_proposal());
    let chosen = if ids.is_empty() { heals.collect() } else { with_ids(&changes, ids)? };
    let (mut decisions, mut left) = (Decisions::default(), 0);
    for change in &chosen {
        match plan_for_agent(change, &last_runs, &decisions) {
            Ok(plan) => decisions.accepted.push((change, plan)),
            Err(_) if ids.is_empty() => left += 1,
            Err(reason) => return Err(Error::LeftForPerson { id: id_of(change), reason }),
        }
    }
    commit(out, workspace, &last_runs, &decisions)?;
    match chosen.len() {
        0 => writeln!(out, "No heal waits. A proposal is accepted only by its id.")?,
        total => writeln!(out, "{}.", tally(total, &decisions, left))?,
    }
    Ok(())
}

/// Rejects the changes with these ids, so that no later run makes them.
pub fn reject(out: &mut impl Write, workspace: &Workspace, ids: &[String]) -> Result<()> {
    if ids.is_empty() {
        return Err(Error::NothingToReject);
    }
    Journal::finish_earlier(out, workspace)?;
    let last_runs = LastRuns::load(workspace)?;
    let changes = change::all(&last_runs);
    let decisions = Decisions { rejected: with_ids(&changes, ids)?, ..Decisions::default() };
    for change in &decisions.rejected {
        if let Some(reason) = obstacle_to_rejecting(change) {
            return Err(Error::LeftForPerson { id: id_of(change), reason: reason.to_owned() });
        }
    }
    commit(out, workspace, &last_runs, &decisions)?;
    Ok(writeln!(out, "{}.", tally(decisions.rejected.len(), &decisions, 0))?)
}

fn with_ids<'a>(changes: &'a [Change<'a>], ids: &[String]) -> Result<Vec<&'a Change<'a>>> {
    let known = Vec::from_iter(changes.iter().map(id_of));
    if let Some(unknown) = ids.iter().find(|id| !known.contains(id)) {
        return Err(Error::UnknownChange(unknown.clone()));
    }
    Ok(changes.iter().zip(&known).filter(|(_, id)| ids.contains(id)).map(|(it, _)| it).collect())
}
