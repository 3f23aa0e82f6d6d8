//! `review` and `accept`: shows each change, and takes a decision on it.

mod change;
mod checks;
mod decisions;
mod journal;
mod leftovers;
mod plan;
mod rewrites;
mod show;
mod stale_selector;
mod usage;

use std::io::{self, Write};

pub use change::Use;

use crate::Outcome;
use crate::error::Result;
use crate::history::reviews::Decision;
use crate::pending::Pending;
use crate::source::Doubt;
use crate::terminal::{counted, one_line};
use crate::workspace::Workspace;
use change::Change;
use decisions::Decisions;
use journal::Journal;
use plan::Plan;
use rewrites::Rewrites;

/// Who decides on the changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// The person at the terminal, on heals and proposals.
    Ask,
    /// Nobody: every heal is accepted that weakens no check, and no proposal.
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
    let mut files_kept = Journal::finish_earlier(&mut out, workspace)?;
    let pending = Pending::load(workspace)?;
    for (path, problem) in &pending.unreadable {
        let problem = one_line(problem);
        writeln!(out, "{} cannot be read: {problem}. Run its test again.", workspace.shown(path))?;
    }
    let (changes, proposals_left): (Vec<_>, Vec<_>) = change::all(&pending)
        .into_iter()
        .partition(|change| mode == Mode::Ask || !change.is_proposal());
    let (decisions, by_hand) = decide(&mut out, workspace, &pending, &changes, mode)?;
    let rewrites = Rewrites::of(&pending, decisions.edits());
    let leftovers = leftovers::find(workspace, &pending, &decisions, &rewrites)?;
    let mut journal = decisions.journal(&pending, &rewrites)?;
    note_for_history(&mut journal, workspace, &decisions);
    files_kept += journal.commit(&mut out, workspace)?;

    show::leftovers(&mut out, workspace, &leftovers)?;
    match (changes.len(), mode) {
        (0, Mode::Ask) => writeln!(out, "No heal or proposal waits for review.")?,
        (0, Mode::AcceptHeals) => writeln!(out, "No heal waits for review.")?,
        (total, _) => writeln!(out, "\n{}.", tally(total, &decisions, by_hand))?,
    }
    if !proposals_left.is_empty() {
        let waiting = proposals_wait(proposals_left.len());
        writeln!(out, "{waiting}. `accept` never takes a proposal.")?;
    }
    let left = by_hand + pending.unreadable.len() + leftovers.len() + proposals_left.len();
    Ok(if left + files_kept == 0 { Outcome::Done } else { Outcome::WorkLeft })
}

/// How many proposals a review would show.
pub fn count_proposals(pending: &Pending) -> usize {
    change::all(pending).iter().filter(|change| change.is_proposal()).count()
}

/// A sentence, without its full stop, that sends the user to the review.
pub fn proposals_wait(count: usize) -> String {
    format!("{} for `cargo mendwright review`", counted(count, "proposal waits", "proposals wait"))
}

/// Also returns how many changes are left for the user to make by hand.
fn decide<'a>(
    out: &mut impl Write,
    workspace: &Workspace,
    pending: &'a Pending,
    changes: &'a [Change<'a>],
    mode: Mode,
) -> Result<(Decisions<'a>, usize)> {
    let (mut decisions, mut by_hand) = (Decisions::default(), 0);
    for (at, change) in changes.iter().enumerate() {
        let plan = match Plan::of(change, pending, &Vec::from_iter(decisions.edits())) {
            Ok(plan) if plan.may_weaken_check && mode != Mode::Ask => Err(Doubt::MayWeakenCheck),
            plan => plan,
        };
        show::heading(out, change, &format!("[{}/{}]", at + 1, changes.len()))?;
        match &plan {
            Ok(plan) => show::edits(out, workspace, pending, plan)?,
            Err(_) => show::locators(out, change)?,
        }
        show::evidence(out, change)?;
        if let Err(doubt) = &plan {
            show::doubt(out, doubt)?;
        }
        let answer = if mode == Mode::Ask { ask(plan.is_ok())? } else { Answer::Accept };
        match (answer, plan) {
            (Answer::Quit, _) => break,
            (Answer::Reject, _) if change.uses.iter().any(|one| one.run.memory.is_none()) => {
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

/// Asks the person at the terminal. The end of input ends the review.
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

/// The history's figures say how often heals are right, so proposals stay out of them.
fn note_for_history(journal: &mut Journal, workspace: &Workspace, decisions: &Decisions<'_>) {
    let accepted = decisions.accepted.iter().map(|(change, _)| (change, true));
    let decided = accepted.chain(decisions.rejected.iter().map(|change| (change, false)));
    for (change, is_accepted) in decided.filter(|(change, _)| !change.is_proposal()) {
        let heal = change.uses[0];
        if let Some(package) = workspace.package_of_run(heal.run_file) {
            let of_output = journal.decisions.entry(package.output_root.clone()).or_default();
            of_output.push(Decision::new(heal, is_accepted));
        }
    }
}

/// Such as "2 accepted, 1 skipped".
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
