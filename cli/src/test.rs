//! `test`: runs the tests, then sums up their heals and failures and writes the report.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use mendwright::__private::unique_id;

use crate::cargo_arguments::{self, take_flag};
use crate::error::{Error, Result};
use crate::outputs::Outputs;
use crate::pending::Pending;
use crate::records::{Choice, Records, Status};
use crate::terminal::{self, BAD, BOLD, CAUTION, GOOD, one_line};
use crate::workspace;
use crate::{Outcome, report, review, stats};

/// How much advice the summary gives. `stats` has the rest.
const ADVICE_ROWS: usize = 3;

/// Only for the help: `run` takes the words as they were typed, since `--` must stay where it is.
#[derive(clap::Args)]
pub struct Options {
    /// Run with cargo-nextest instead of cargo test
    #[arg(long)]
    nextest: bool,
    /// Show the browser; may stand anywhere among the arguments
    #[arg(long)]
    headful: bool,
    /// Passed on to cargo test or nextest
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// `words` are all but the command's own name.
pub fn run(mut words: Vec<OsString>) -> Result<Outcome> {
    let (nextest, headful) =
        (take_flag(&mut words, "--nextest"), take_flag(&mut words, "--headful"));
    let workspace = cargo_arguments::workspace(&words)?;
    let named = workspace.packages.iter().find_map(|package| package.run_id.clone());
    let id = named.unwrap_or_else(unique_id);

    let mut runner = workspace::cargo(if nextest { &["nextest", "run"] } else { &["test"] }, None);
    runner.args(words).env("MENDWRIGHT_RUN_ID", &id);
    if headful {
        runner.env("MENDWRIGHT_HEADFUL", "true");
    }
    let began = mendwright::__private::timestamp();
    let status = runner.status().map_err(Error::at(Path::new(runner.get_program())))?;

    let outputs = Outputs::of(&workspace);
    let mut records = Records::read(&outputs.runs(&Choice::Named(vec![id]))?)?;
    records.tests.retain(|test| test.first().begin.started >= began);
    let mut out = anstream::stdout();
    if records.tests.is_empty() {
        writeln!(out, "\nNo browser test has run.")?;
    } else {
        // With no identity, so that nothing is decrypted unasked.
        let written = report::write(&records, &outputs, &report::Options::default(), None)?;
        for key in ["brittle", "near_timeout"] {
            if let Some(advice) = written.figures.table(key).filter(|it| !it.rows.is_empty()) {
                writeln!(out)?;
                stats::show(&mut out, advice, ADVICE_ROWS)?;
            }
        }
        sum_up(&mut out, &records)?;
        let proposals = review::count_proposals(&Pending::load(&workspace)?);
        if proposals > 0 {
            writeln!(
                out,
                "{}. `cargo mendwright mend` first runs the failed tests with what is proposed.",
                review::proposals_wait(proposals)
            )?;
        }
        if !status.success() && records.count(Status::Failed) == 0 {
            writeln!(out, "{BAD}The run failed all the same{BAD:#}, for a reason printed above.")?;
        }
        writeln!(out, "Report: {}", terminal::shown(&written.page))?;
    }
    Ok(if status.success() { Outcome::Done } else { Outcome::WorkLeft })
}

fn sum_up(out: &mut impl Write, records: &Records) -> io::Result<()> {
    writeln!(out)?;
    for test in records.tests.iter().rev().filter(|test| test.status() != Status::Passed) {
        let style = if test.status() == Status::Failed { BAD } else { CAUTION }.bold();
        let name = one_line(&test.first().begin.test);
        writeln!(out, "{style}{:>6}{style:#} {name}", test.status().name())?;
        if let Some(failure) = test.tries.iter().rev().find_map(|one| one.failure()) {
            writeln!(out, "       {}", one_line(failure.lines().next().unwrap_or_default()))?;
        }
        for (step, _, replacement) in test.last().heals() {
            let old = one_line(step.locator.as_ref().unwrap_or(&step.name));
            let (file, line, new) = (one_line(&step.file), step.source_line, one_line(replacement));
            writeln!(out, "       {file}:{line}: {old} → {GOOD}{new}{GOOD:#}")?;
        }
    }
    writeln!(out, "{BOLD}Browser tests: {}.{BOLD:#}", records.tally())?;
    if records.tests.iter().any(|test| test.last().heals().next().is_some()) {
        writeln!(out, "`cargo mendwright review` writes the heals into your source.")?;
    }
    Ok(())
}
