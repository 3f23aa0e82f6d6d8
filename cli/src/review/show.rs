//! A change as a person sees it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;
use mendwright::__private::{ProposalCause, Proposed, RunEnding};
use similar::{ChangeTag, TextDiff};

use super::change::{Change, Use};
use super::leftovers::Leftovers;
use super::plan::Plan;
use super::rewrites::Rewrites;
use crate::pending::Pending;
use crate::source::Doubt;
use crate::terminal::{BAD, BOLD, CAUTION, DIM, GOOD, counted, one_line};
use crate::workspace::Workspace;

/// `number` is its place among the changes, such as `[1/3]`.
pub fn heading(out: &mut impl Write, change: &Change<'_>, number: &str) -> io::Result<()> {
    let tests = BTreeSet::from_iter(change.uses.iter().map(|one| one.run.test.as_str()));
    let others =
        if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
    let mark = match change.is_proposal() {
        true => format!("{0}proposal{0:#} ", CAUTION.bold()),
        false => String::new(),
    };
    let (site, test) = (one_line(&change.site.to_string()), one_line(&change.uses[0].run.test));
    writeln!(out, "\n{BOLD}{number}{BOLD:#} {mark}{BOLD}{site}{BOLD:#} in {test}{others}")
}

pub fn edits(
    out: &mut impl Write,
    workspace: &Workspace,
    pending: &Pending,
    plan: &Plan<'_>,
) -> io::Result<()> {
    let mut files = Vec::from_iter(Rewrites::of(pending, plan.edits()).0);
    let is_other_file = |path| path != plan.edit.place.path;
    files.sort_by_key(|(path, _)| is_other_file(*path));
    for (path, rewrite) in files {
        if is_other_file(path) {
            writeln!(out, "  {BOLD}{}{BOLD:#}", workspace.shown(path))?;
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

/// The old and the new locators, for a change that has no edit to show.
pub fn locators(out: &mut impl Write, change: &Change<'_>) -> io::Result<()> {
    let pairs = change.uses.iter().map(|one| (one.fix.old(), one.fix.proposal()));
    let stays = change.uses[0].fix.replacements.is_empty();
    let (sign, style) = if stays { (' ', Style::new()) } else { ('-', BAD) };
    for (old, new) in BTreeSet::from_iter(pairs) {
        writeln!(out, "{style}  {sign} {}{style:#}", one_line(&old))?;
        if !new.is_empty() {
            writeln!(out, "{GOOD}  + {}{GOOD:#}", one_line(&new))?;
        }
    }
    Ok(())
}

/// Why each heal was made, what differs for each proposal, and how their tests went on.
pub fn evidence(out: &mut impl Write, change: &Change<'_>) -> io::Result<()> {
    let heals = || change.uses.iter().filter(|one| one.fix.proposed.is_none());
    let proposals = || change.uses.iter().filter_map(|one| Some((one, one.fix.proposed.as_ref()?)));
    write_distinct(out, proposals().map(|(one, proposed)| comparison(one, proposed)))?;
    write_distinct(out, proposals().map(|(one, proposed)| result_of_trying(one, proposed)))?;
    if change.is_proposal() {
        let note = |one: &Use<'_>| {
            let test = one_line(&one.run.test);
            format!("The same call was healed in {test}. Your answer holds for that heal too.")
        };
        write_distinct(out, heals().map(note))?;
    } else if let Some(weakest) =
        heals().min_by(|a, b| a.fix.confidence.total_cmp(&b.fix.confidence))
    {
        let reasons = one_line(&weakest.fix.reasons.join(", and "));
        writeln!(out, "  Confidence {:.0}%, because {reasons}.", weakest.fix.confidence * 100.0)?;
    }
    let failed = heals()
        .filter(|one| matches!(one.run.ending, RunEnding::Failed | RunEnding::TriedAndFailed));
    let note = |one: &Use<'_>| format!("The test {} failed later.", one_line(&one.run.test));
    write_distinct(out, failed.map(note))?;
    if proposals().any(|(_, proposed)| proposed.cause != ProposalCause::NoMatch) {
        writeln!(
            out,
            "  Reject it if the locator is right as it is: the next passing run then learns the page anew."
        )?;
    }
    Ok(())
}

fn comparison(one: &Use<'_>, proposed: &Proposed) -> String {
    let cause = match proposed.cause {
        ProposalCause::NoMatch => "The locator matches nothing, and no element is surely the same.",
        ProposalCause::OtherElement => "The locator matches another element than it used to.",
        ProposalCause::StaleCheck => "The check no longer matches an element that is still there.",
    };
    let remembered = if proposed.remembered.is_empty() { "nothing" } else { &proposed.remembered };
    let names = [("remembered", remembered), ("found", &proposed.found)];
    let differences = one.fix.reasons.iter().map(|reason| ("differs", reason.as_str()));
    let rows = names.into_iter().chain(differences);
    let rows = rows.map(|(label, text)| format!("\n    {label:<10}  {}", one_line(text)));
    cause.to_owned() + &rows.collect::<String>()
}

fn result_of_trying(one: &Use<'_>, proposed: &Proposed) -> String {
    let test = one_line(&one.run.test);
    match (proposed.was_followed, one.run.ending) {
        (true, RunEnding::TriedAndPassed) => format!("Tried: the rest of {test} passed with it."),
        (true, _) => format!("Tried: the rest of {test} failed with it."),
        (false, RunEnding::Failed) => {
            "Not tried. `cargo mendwright mend` runs the test with it.".to_owned()
        }
        (false, _) => "Not tried.".to_owned(),
    }
}

/// Many tests may say the same of one call.
fn write_distinct(out: &mut impl Write, notes: impl Iterator<Item = String>) -> io::Result<()> {
    BTreeSet::from_iter(notes).iter().try_for_each(|note| writeln!(out, "  {note}"))
}

pub fn doubt(out: &mut impl Write, doubt: &Doubt) -> io::Result<()> {
    writeln!(out, "{CAUTION}  Cannot be written: {}.{CAUTION:#}", one_line(&doubt.to_string()))
}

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
        writeln!(out, "  {}:{line} {}", workspace.shown(path), one_line(problem))
    })
}

fn diff(out: &mut impl Write, old: &str, new: &str) -> io::Result<()> {
    let diff = TextDiff::from_lines(old, new);
    for line in diff.grouped_ops(2).iter().flatten().flat_map(|op| diff.iter_changes(op)) {
        let (sign, style) = match line.tag() {
            ChangeTag::Delete => ('-', BAD),
            ChangeTag::Insert => ('+', GOOD),
            ChangeTag::Equal => (' ', DIM),
        };
        let number = line.old_index().map(|index| (index + 1).to_string()).unwrap_or_default();
        let text = Vec::from_iter(line.value().trim_end().split('\t').map(one_line)).join("\t");
        writeln!(out, "{DIM}{number:>5}{DIM:#} {style}{sign} {text}{style:#}")?;
    }
    Ok(())
}
