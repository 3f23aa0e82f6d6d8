//! The `review` and `accept` commands, which write fixes for stale locators into the tests' source.
//!
//! A fix is either a heal, which a test applied by itself while it ran, or a proposal, for which
//! the evidence was too weak. `review` shows each fix and asks whether to accept it. `accept` takes
//! the heals without asking, and never a proposal. `review` also offers steadier locators for those
//! that are likely to break. Nothing is written until all answers are in.

pub mod by_id;
mod change;
mod checks;
mod decisions;
mod journal;
mod leftovers;
mod plan;
mod rewrites;
mod show;
mod stale_selector;
mod steadier;
mod usage;

use std::io::{self, Write};

use crate::error::Result;
use crate::history::reviews::HealDecision;
use crate::last_runs::LastRuns;
use crate::outcome::Outcome;
use crate::source::EditRefusal;
use crate::terminal::{counted, safe_line};
use crate::workspace::Workspace;
use change::Change;
use decisions::Decisions;
use journal::Journal;
use plan::Plan;
use rewrites::Rewrites;

/// How the changes are decided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The person at the terminal decides on each heal and proposal.
    Ask,
    /// Every heal is accepted, unless it may weaken a count or an assertion of absence. Proposals
    /// are left undecided.
    AcceptHeals,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

pub fn run(workspace: &Workspace, mode: Mode) -> Result<Outcome> {
    let mut out = anstream::stdout();
    let mut work_left = Journal::finish_earlier(&mut out, workspace)?;
    let last_runs = LastRuns::load(workspace)?;
    for (path, problem) in &last_runs.unreadable {
        let problem = safe_line(problem);
        writeln!(
            out,
            "{} cannot be read: {problem}. Run its test again.",
            workspace.display_path(path)
        )?;
    }
    let (mut changes, proposals_left): (Vec<_>, Vec<_>) = change::all(&last_runs)
        .into_iter()
        .partition(|change| mode == Mode::Ask || !change.is_proposal());
    if mode == Mode::Ask {
        changes.extend(steadier::changes(workspace, &last_runs));
    }
    let (decisions, by_hand) = decide(&mut out, workspace, &last_runs, &changes, mode)?;
    work_left += commit(&mut out, workspace, &last_runs, &decisions)?;
    match (changes.len(), mode) {
        (0, Mode::Ask) => writeln!(out, "No heal or proposal waits for review.")?,
        (0, Mode::AcceptHeals) => writeln!(out, "No heal waits for review.")?,
        (total, _) => writeln!(out, "\n{}.", tally(total, &decisions, by_hand))?,
    }
    if !proposals_left.is_empty() {
        let waiting = proposals_waiting_message(proposals_left.len());
        writeln!(out, "{waiting}. `accept` never takes a proposal.")?;
    }
    let left = by_hand + last_runs.unreadable.len() + proposals_left.len();
    Ok(if left + work_left == 0 { Outcome::Done } else { Outcome::WorkLeft })
}

/// Writes the decisions, and prints the other uses of the selectors that were replaced. Returns the
/// number of those uses, together with that of the files which could not be changed.
fn commit<'a>(
    out: &mut impl Write,
    workspace: &Workspace,
    last_runs: &'a LastRuns,
    decisions: &Decisions<'a>,
) -> Result<usize> {
    let rewrites = Rewrites::of(last_runs, decisions.edits());
    let leftovers = leftovers::find(workspace, last_runs, decisions, &rewrites)?;
    let mut journal = decisions.journal(last_runs, &rewrites)?;
    log_for_history(&mut journal, workspace, decisions);
    let files_kept = journal.commit(out, workspace)?;
    show::leftovers(out, workspace, &leftovers)?;
    Ok(files_kept + leftovers.len())
}

/// Returns how many proposals a review would show.
pub fn count_proposals(last_runs: &LastRuns) -> usize {
    change::all(last_runs).iter().filter(|change| change.is_proposal()).count()
}

/// Returns a sentence, without its full stop, that says how many proposals wait for review.
pub fn proposals_waiting_message(count: usize) -> String {
    format!("{} for `cargo mendwright review`", counted(count, "proposal waits", "proposals wait"))
}

/// Shows each change and gets a decision on it. Returns the decisions, and the number of changes
/// that the user has to make by hand.
fn decide<'a>(
    out: &mut impl Write,
    workspace: &Workspace,
    last_runs: &'a LastRuns,
    changes: &'a [Change<'a>],
    mode: Mode,
) -> Result<(Decisions<'a>, usize)> {
    let mut decisions = Decisions::default();
    let mut by_hand = 0;
    for (at, change) in changes.iter().enumerate() {
        let accepted = Vec::from_iter(decisions.edits());
        let plan = match change.why_brittle {
            Some(_) => {
                steadier::plan(change, last_runs, &accepted).ok_or(EditRefusal::AlreadyReplaced)
            }
            None => Plan::of(change, last_runs, &accepted),
        };
        let plan = match plan {
            Ok(plan) if plan.may_weaken_check && mode != Mode::Ask => {
                Err(EditRefusal::MayWeakenCheck)
            }
            plan => plan,
        };
        show::heading(out, change, &format!("[{}/{}]", at + 1, changes.len()))?;
        match &plan {
            Ok(plan) => show::edits(out, workspace, last_runs, plan)?,
            Err(_) => show::locators(out, change)?,
        }
        show::evidence(out, change)?;
        if let Err(refusal) = &plan {
            show::refusal(out, refusal)?;
        }
        let answer = if mode == Mode::Ask { ask(plan.is_ok())? } else { Answer::Accept };
        match (answer, plan) {
            (Answer::Quit, _) => break,
            (Answer::Reject, _)
                if change.run_fixes.iter().any(|run_fix| run_fix.run.memory.is_none()) =>
            {
                writeln!(
                    out,
                    "  A rejection is kept in memory, and `memory` is off. Give the step `.heal(false)`."
                )?;
                by_hand += 1;
            }
            (Answer::Reject, _) => decisions.rejected.push(change),
            (_, Err(_)) => by_hand += 1,
            (Answer::Accept, Ok(plan)) => decisions.accepted.push((change, plan)),
            (Answer::Skip, Ok(_)) => {}
        }
    }
    Ok((decisions, by_hand))
}

/// Asks the person at the terminal until the answer is valid. The end of input counts as "quit".
fn ask(can_accept: bool) -> io::Result<Answer> {
    loop {
        let accept = if can_accept { "[a]ccept, " } else { "" };
        write!(io::stdout(), "  {accept}[r]eject, [s]kip or [q]uit? ")?;
        io::stdout().flush()?;
        let line = io::stdin().lines().next().transpose()?.unwrap_or("q".to_owned());
        match line.trim().to_lowercase().as_str() {
            "a" | "accept" if can_accept => return Ok(Answer::Accept),
            "r" | "reject" => return Ok(Answer::Reject),
            "s" | "skip" => return Ok(Answer::Skip),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => {}
        }
    }
}

/// Adds the decisions on heals to the journal, for the history's statistics. Those measure how
/// often heals are right, so proposals and steadier locators are left out.
fn log_for_history(journal: &mut Journal, workspace: &Workspace, decisions: &Decisions<'_>) {
    let accepted = decisions.accepted.iter().map(|(change, _)| (change, true));
    let decided = accepted.chain(decisions.rejected.iter().map(|change| (change, false)));
    for (change, is_accepted) in
        decided.filter(|(change, _)| !change.is_proposal() && change.why_brittle.is_none())
    {
        let heal = change.run_fixes[0];
        if let Some(package) = workspace.package_of_run(heal.run_file) {
            let of_output = journal.decisions.entry(package.output_root.clone()).or_default();
            of_output.push(HealDecision::new(heal.run, heal.fix, is_accepted));
        }
    }
}

/// Sums up the review, as in "2 accepted, 1 skipped".
fn tally(total: usize, decisions: &Decisions<'_>, by_hand: usize) -> String {
    let (accepted, rejected) = (decisions.accepted.len(), decisions.rejected.len());
    let counts = [
        (accepted, "accepted"),
        (rejected, "rejected"),
        (total - accepted - rejected - by_hand, "skipped"),
        (by_hand, "left for you"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}
