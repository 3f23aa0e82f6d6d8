//! Prints a change during a review: its heading, its diff, and the evidence for it.
//!
//! A change holds the fixes for one stale locator call. Each fix is a heal, which a test applied by
//! itself, or a proposal, which needs a person's approval.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;
use mendwright::__private::{ProposalCause, ProposalDetails, RunEnding};
use similar::{ChangeTag, TextDiff};

use super::change::{Change, RunFix};
use super::leftovers::Leftovers;
use super::plan::Plan;
use super::rewrites::Rewrites;
use crate::last_runs::{LastRuns, title_of_run};
use crate::source::EditRefusal;
use crate::terminal::{BAD, BOLD, CAUTION, DIM, GOOD, counted, safe_line};
use crate::workspace::Workspace;

/// Prints where the change is and which tests it comes from. `number` is its position among the
/// changes, such as `[1/3]`.
pub fn heading(out: &mut impl Write, change: &Change<'_>, number: &str) -> io::Result<()> {
    let tests =
        BTreeSet::from_iter(change.run_fixes.iter().map(|run_fix| title_of_run(run_fix.run)));
    let others =
        if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
    let mark = match change.is_proposal() {
        true => format!("{0}proposal{0:#} ", CAUTION.bold()),
        false if change.why_brittle.is_some() => format!("{0}steadier{0:#} ", CAUTION.bold()),
        false => String::new(),
    };
    let (site, test) =
        (safe_line(&change.site.to_string()), safe_line(&title_of_run(change.run_fixes[0].run)));
    writeln!(out, "\n{BOLD}{number}{BOLD:#} {mark}{BOLD}{site}{BOLD:#} in {test}{others}")
}

/// Prints the diff of each file that the plan edits, starting with the file of the fixed call.
pub fn edits(
    out: &mut impl Write,
    workspace: &Workspace,
    last_runs: &LastRuns,
    plan: &Plan<'_>,
) -> io::Result<()> {
    let mut files = Vec::from_iter(Rewrites::of(last_runs, plan.edits()).0);
    let is_other_file = |path| path != plan.edit.location.path;
    files.sort_by_key(|(path, _)| is_other_file(*path));
    for (path, rewrite) in files {
        if is_other_file(path) {
            writeln!(out, "  {BOLD}{}{BOLD:#}", workspace.display_path(path))?;
        }
        diff(out, &rewrite.old.text, &rewrite.new.text)?;
    }
    if !plan.check_edits.is_empty() {
        let checks = counted(plan.check_edits.len(), "check", "checks");
        writeln!(out, "  This also rewrites {checks} of the same selector.")?;
    }
    if plan.may_weaken_check {
        let risk = "A count or a check of absence uses this call too, and may then find less.";
        writeln!(out, "{CAUTION}  {risk}{CAUTION:#}")?;
    }
    Ok(())
}

/// Prints the old and the new locators, for a change that has no diff because it cannot be written.
pub fn locators(out: &mut impl Write, change: &Change<'_>) -> io::Result<()> {
    let pairs = change.run_fixes.iter().map(|run_fix| (run_fix.fix.old(), run_fix.fix.proposal()));
    let keeps_locator = change.run_fixes[0].fix.replacements.is_empty();
    let (sign, style) = if keeps_locator { (' ', Style::new()) } else { ('-', BAD) };
    for (old, new) in BTreeSet::from_iter(pairs) {
        writeln!(out, "{style}  {sign} {}{style:#}", safe_line(&old))?;
        if !new.is_empty() {
            writeln!(out, "{GOOD}  + {}{GOOD:#}", safe_line(&new))?;
        }
    }
    Ok(())
}

/// Prints why each heal was made, how each proposed element differs from the remembered one, and
/// whether the tests failed afterwards.
pub fn evidence(out: &mut impl Write, change: &Change<'_>) -> io::Result<()> {
    if let Some(reason) = &change.why_brittle {
        return writeln!(out, "  The locator still works, but {}.", safe_line(reason));
    }
    let heals = || change.run_fixes.iter().filter(|run_fix| run_fix.fix.proposed.is_none());
    let proposals = || {
        change
            .run_fixes
            .iter()
            .filter_map(|run_fix| Some((run_fix, run_fix.fix.proposed.as_ref()?)))
    };
    write_distinct(out, proposals().map(|(run_fix, proposed)| comparison(run_fix, proposed)))?;
    write_distinct(
        out,
        proposals().map(|(run_fix, proposed)| result_of_trying(run_fix, proposed)),
    )?;
    if change.is_proposal() {
        let note = |run_fix: &RunFix<'_>| {
            let test = safe_line(&title_of_run(run_fix.run));
            format!("The same call was healed in {test}. Your answer holds for that heal too.")
        };
        write_distinct(out, heals().map(note))?;
    } else if let Some(weakest) =
        heals().min_by(|a, b| a.fix.confidence.total_cmp(&b.fix.confidence))
    {
        let reasons = safe_line(&weakest.fix.reasons.join(", and "));
        writeln!(out, "  Confidence {:.0}%, because {reasons}.", weakest.fix.confidence * 100.0)?;
    }
    let failed = heals().filter(|run_fix| {
        matches!(run_fix.run.ending, RunEnding::Failed | RunEnding::TriedAndFailed)
    });
    let note = |run_fix: &RunFix<'_>| {
        format!("The test {} failed later.", safe_line(&title_of_run(run_fix.run)))
    };
    write_distinct(out, failed.map(note))?;
    if proposals().any(|(_, proposed)| proposed.cause != ProposalCause::NoMatch) {
        writeln!(
            out,
            "  Reject it if the locator is right as it is: the next passing run then learns the page anew."
        )?;
    }
    Ok(())
}

/// Describes why a proposal was made, and compares the element that earlier passing runs used with
/// the element that was found instead.
fn comparison(run_fix: &RunFix<'_>, proposed: &ProposalDetails) -> String {
    let cause = match proposed.cause {
        ProposalCause::NoMatch => "The locator matches nothing, and no element is surely the same.",
        ProposalCause::OtherElement => "The locator matches another element than it used to.",
        ProposalCause::StaleCheck => "The check no longer matches an element that is still there.",
    };
    let remembered = if proposed.remembered.is_empty() { "nothing" } else { &proposed.remembered };
    let names = [("remembered", remembered), ("found", &proposed.found)];
    let differences = run_fix.fix.reasons.iter().map(|reason| ("differs", reason.as_str()));
    let rows = names.into_iter().chain(differences);
    let rows = rows.map(|(label, text)| format!("\n    {label:<10}  {}", safe_line(text)));
    cause.to_owned() + &rows.collect::<String>()
}

/// Says whether the test went on with the proposed element, and how the test then ended.
fn result_of_trying(run_fix: &RunFix<'_>, proposed: &ProposalDetails) -> String {
    let test = safe_line(&title_of_run(run_fix.run));
    match (proposed.was_followed, run_fix.run.ending) {
        (true, RunEnding::TriedAndPassed) => format!("Tried: the rest of {test} passed with it."),
        (true, _) => format!("Tried: the rest of {test} failed with it."),
        (false, RunEnding::Failed) => {
            "Not tried. `cargo mendwright mend` runs the test with it.".to_owned()
        }
        (false, _) => "Not tried.".to_owned(),
    }
}

/// Prints each distinct note once. Many tests may give the same note for one call.
fn write_distinct(out: &mut impl Write, notes: impl Iterator<Item = String>) -> io::Result<()> {
    BTreeSet::from_iter(notes).iter().try_for_each(|note| writeln!(out, "  {note}"))
}

/// Prints why a change cannot be written.
pub fn refusal(out: &mut impl Write, refusal: &EditRefusal) -> io::Result<()> {
    writeln!(out, "{CAUTION}  Cannot be written: {}.{CAUTION:#}", safe_line(&refusal.to_string()))
}

/// Prints the uses of old selectors that remain in the source after the review.
pub fn leftovers(
    out: &mut impl Write,
    workspace: &Workspace,
    leftovers: &Leftovers,
) -> io::Result<()> {
    if !leftovers.is_empty() {
        writeln!(
            out,
            "\n{CAUTION}No fix is proved for these uses of the old selectors. Check each by hand:{CAUTION:#}"
        )?;
    }
    leftovers.iter().try_for_each(|((path, line), problem)| {
        writeln!(out, "  {}:{line} {}", workspace.display_path(path), safe_line(problem))
    })
}

/// Prints a diff with two lines of context, and the line numbers of the old text.
fn diff(out: &mut impl Write, old: &str, new: &str) -> io::Result<()> {
    let diff = TextDiff::from_lines(old, new);
    for line in diff.grouped_ops(2).iter().flatten().flat_map(|op| diff.iter_changes(op)) {
        let (sign, style) = match line.tag() {
            ChangeTag::Delete => ('-', BAD),
            ChangeTag::Insert => ('+', GOOD),
            ChangeTag::Equal => (' ', DIM),
        };
        let number = line.old_index().map(|index| (index + 1).to_string()).unwrap_or_default();
        let text = Vec::from_iter(line.value().trim_end().split('\t').map(safe_line)).join("\t");
        writeln!(out, "{DIM}{number:>5}{DIM:#} {style}{sign} {text}{style:#}")?;
    }
    Ok(())
}
