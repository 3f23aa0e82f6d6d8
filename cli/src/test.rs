//! `test`: runs the tests, then sums up their heals and failures and writes the report.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use mendwright::__private::{ProcessFile, partition_in, timestamp, unique_id};

use crate::cargo_arguments::{self, take_flag};
use crate::error::{Error, Result};
use crate::outputs::Outputs;
use crate::pending::Pending;
use crate::records::{Choice, Records, RunError, Status};
use crate::terminal::{self, BAD, CAUTION, GOOD, one_line};
use crate::workspace::{self, Workspace};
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

    let command: &[&str] = if nextest { &["nextest", "run"] } else { &["test"] };
    let mut runner = workspace::cargo(command, None);
    runner.args(&words).env("MENDWRIGHT_RUN_ID", &id);
    if headful {
        runner.env("MENDWRIGHT_HEADFUL", "true");
    }
    let began = timestamp();
    let status =
        run_and_record(&mut runner, &format!("cargo {}", command.join(" ")), &workspace, &id)?;

    let outputs = Outputs::of(&workspace);
    let mut records = Records::read(&outputs.runs(&Choice::Named(vec![id]))?)?;
    records.tests.retain(|test| test.first().begin.started >= began);
    records.processes.retain(|process| process.started >= began);
    // Other shards are not this command's to run, so they are not missing from its report.
    let run_errors = records.process_errors();
    let mut out = anstream::stdout();
    if records.tests.is_empty() && run_errors.is_empty() {
        writeln!(out, "\nNo browser test has run.")?;
    } else {
        // With no identity, so that nothing is decrypted unasked.
        let options = report::Options::default();
        let written = report::write(&records, &run_errors, &outputs, &options, None)?;
        for key in ["brittle", "near_timeout"] {
            if let Some(advice) = written.figures.table(key).filter(|it| !it.rows.is_empty()) {
                writeln!(out)?;
                stats::show(&mut out, advice, ADVICE_ROWS)?;
            }
        }
        sum_up(&mut out, &records, &run_errors)?;
        let proposals = review::count_proposals(&Pending::load(&workspace)?);
        if proposals > 0 {
            writeln!(
                out,
                "{}. `cargo mendwright mend` first runs the failed tests with what is proposed.",
                review::proposals_wait(proposals)
            )?;
        }
        writeln!(out, "Report: {}", terminal::shown(&written.page))?;
    }
    let has_passed = status.success() && records.have_passed(&run_errors);
    Ok(if has_passed { Outcome::Done } else { Outcome::WorkLeft })
}

/// Runs the test command, and records in the run's folder that it began and how it ended.
fn run_and_record(
    runner: &mut Command,
    program: &str,
    workspace: &Workspace,
    run: &str,
) -> Result<ExitStatus> {
    let output = Outputs::of(workspace).home;
    let warn = |error: &io::Error| {
        let folder = terminal::shown(&output);
        terminal::warn(&format!("the run cannot be recorded in {folder}: {error}"));
    };
    let sharing = workspace.packages.iter().filter(|package| package.output_root == output);
    let keep_runs = sharing.map(|package| package.keep_runs).max().unwrap_or(u32::MAX);
    let partition = partition_in(&Vec::from_iter(runner.get_args()));
    let file = workspace.make_target_folder().and_then(|()| {
        ProcessFile::begin(&output, keep_runs, run, &unique_id(), program, partition)
    });
    let file = file.inspect_err(warn);
    let status = runner.status().map_err(Error::at(Path::new(runner.get_program())))?;
    if let Ok(file) = file {
        file.end(status.code()).unwrap_or_else(|error| warn(&error));
    }
    Ok(status)
}

fn sum_up(
    out: &mut impl Write,
    records: &Records,
    run_errors: &BTreeSet<RunError>,
) -> io::Result<()> {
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
    report::show_results(out, records, run_errors)?;
    if records.tests.iter().any(|test| test.last().heals().next().is_some()) {
        writeln!(out, "`cargo mendwright review` writes the heals into your source.")?;
    }
    Ok(())
}
