//! A change as a person sees it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use crate::change::Change;
use crate::pending::Pending;
use crate::terminal::{BAD, BOLD, CAUTION, DIM, GOOD};

pub fn change(
    out: &mut impl Write,
    pending: &Pending,
    change: &Change<'_>,
    place: &str,
) -> io::Result<()> {
    let tests = BTreeSet::from_iter(change.uses.iter().map(|one| one.run.test.as_str()));
    let others =
        if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
    writeln!(
        out,
        "\n{BOLD}{place} {}{BOLD:#} in {}{others}",
        change.site, change.uses[0].run.test
    )?;
    match &change.plan {
        Ok(plan) => {
            let source = pending.source(plan.place);
            diff(out, &source.text, &source.with(&[&plan.edit]).text)?;
        }
        Err(_) => {
            let pairs = change.uses.iter().map(|one| (one.fix.old(), one.fix.proposal()));
            for (old, new) in BTreeSet::from_iter(pairs) {
                let (sign, style) = if change.uses[0].fix.detour.is_some() {
                    (' ', Style::new())
                } else {
                    ('-', BAD)
                };
                writeln!(out, "{style}  {sign} {old}{style:#}\n{GOOD}  + {new}{GOOD:#}")?;
            }
        }
    }
    let fixes = change.uses.iter().map(|one| one.fix);
    if let Some(weakest) = fixes.min_by(|a, b| a.confidence.total_cmp(&b.confidence)) {
        let reasons = weakest.reasons.join(", and ");
        writeln!(out, "  Confidence {:.0}%, because {reasons}.", weakest.confidence * 100.0)?;
    }
    match &change.plan {
        Ok(_) => Ok(()),
        Err(doubt) => writeln!(out, "{CAUTION}  Cannot be written: {doubt}.{CAUTION:#}"),
    }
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
        writeln!(
            out,
            "{DIM}{number:>5}{DIM:#} {style}{sign} {}{style:#}",
            line.value().trim_end()
        )?;
    }
    Ok(())
}
