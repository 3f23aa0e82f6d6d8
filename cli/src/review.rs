//! `review` and `accept`: shows each change, and takes a decision on it.

use std::io::{self, Write};

use crate::Outcome;
use crate::change;
use crate::decisions::Decisions;
use crate::error::Result;
use crate::history::reviews;
use crate::pending::Pending;
use crate::show;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

pub fn run(workspace: &Workspace, decide: impl Fn(bool) -> io::Result<Answer>) -> Result<Outcome> {
    let mut out = anstream::stdout();
    let pending = Pending::load(workspace)?;
    for (path, problem) in &pending.unreadable {
        writeln!(out, "{} cannot be read: {problem}. Run its test again.", workspace.shown(path))?;
    }
    let changes = change::all(&pending);
    let (mut decisions, mut by_hand) = (Decisions::default(), 0);
    for (at, change) in changes.iter().enumerate() {
        show::change(&mut out, &pending, change, &format!("[{}/{}]", at + 1, changes.len()))?;
        match (decide(change.plan.is_ok())?, &change.plan) {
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
    decisions.carry_out(&pending)?;
    let accepted = decisions.accepted.iter().map(|(change, _)| (change, true));
    for (change, is_accepted) in accepted.chain(decisions.rejected.iter().map(|it| (it, false))) {
        let (heal, (run_file, _)) = (change.uses[0], &pending.runs[change.uses[0].at.0]);
        if let Some(package) =
            workspace.packages.iter().find(|it| run_file.starts_with(&it.output_dir))
        {
            reviews::note(&package.output_root, heal, is_accepted)?;
        }
    }

    let (accepted, rejected) = (decisions.accepted.len(), decisions.rejected.len());
    let skipped = changes.len() - accepted - rejected - by_hand;
    let counts = [
        (accepted, "accepted"),
        (rejected, "rejected"),
        (skipped, "skipped"),
        (by_hand, "left for you"),
    ];
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    match changes.is_empty() {
        true => writeln!(out, "No heal waits for review.")?,
        false => writeln!(out, "\n{}.", counts.collect::<Vec<_>>().join(", "))?,
    }
    Ok(if by_hand + pending.unreadable.len() == 0 { Outcome::Done } else { Outcome::WorkLeft })
}

/// Asks the person at the terminal. The end of input ends the review.
pub fn ask(can_accept: bool) -> io::Result<Answer> {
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
