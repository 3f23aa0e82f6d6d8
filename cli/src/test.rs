//! The `test` command: runs `cargo test` or nextest, then writes the report and prints a summary of
//! the failures and the heals (locators that were repaired automatically).

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus};

use mendwright::__private::{ProcessFile, partition_in, timestamp, unique_id};

use crate::cargo_arguments::{self, take_flag};
use crate::error::{Error, Result};
use crate::last_runs::LastRuns;
use crate::outcome::Outcome;
use crate::outputs::OutputFolders;
use crate::records::{Records, RunError, RunSelection, Status};
use crate::terminal::{self, BAD, CAUTION, GOOD, safe_line};
use crate::workspace::{self, Workspace};
use crate::{report, review, stats};

/// How many rows the summary shows of the tables of brittle selectors and of slow steps. The
/// `stats` command shows more.
const ADVICE_ROWS: usize = 3;

/// These options only generate the help text. `run` reads the arguments as they were typed, since
/// clap would drop the `--` that Cargo needs.
#[derive(clap::Args)]
pub struct TestOptions {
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

/// Runs the command. `arguments` are those typed, without the names of the program and of `test`.
pub fn run(mut arguments: Vec<OsString>) -> Result<Outcome> {
    let nextest = take_flag(&mut arguments, "--nextest");
    let headful = take_flag(&mut arguments, "--headful");
    let workspace = cargo_arguments::workspace(&arguments)?;
    let configured_id = workspace.packages.iter().find_map(|package| package.run_id.clone());
    let id = configured_id.unwrap_or_else(unique_id);

    let command: &[&str] = if nextest { &["nextest", "run"] } else { &["test"] };
    let mut runner = workspace::cargo(command, None);
    runner.args(&arguments).env("MENDWRIGHT_RUN_ID", &id);
    if headful {
        runner.env("MENDWRIGHT_HEADFUL", "true");
    }
    let began = timestamp();
    let status =
        run_and_record(&mut runner, &format!("cargo {}", command.join(" ")), &workspace, &id)?;

    let outputs = OutputFolders::of(&workspace);
    let mut records = Records::read(&outputs.runs(&RunSelection::Named(vec![id]))?)?;
    // A configured run id may have been used before, so keep only what this command has started.
    records.tests.retain(|test| test.first().begin.started >= began);
    records.processes.retain(|process| process.started >= began);
    // Missing shards are not looked for: this command runs one shard, and reports only on that one.
    let run_errors = records.process_errors();
    let mut out = anstream::stdout();
    if records.tests.is_empty() && run_errors.is_empty() {
        writeln!(out, "\nNo browser test has run.")?;
    } else {
        // No identity is passed, so encrypted traces are never decrypted unless the user asks for
        // it.
        let options = report::ReportOptions::default();
        let written = report::write(&records, &run_errors, &outputs, &options, None)?;
        for key in ["brittle", "near_timeout"] {
            if let Some(advice) = written.figures.table(key).filter(|table| !table.rows.is_empty())
            {
                writeln!(out)?;
                stats::show(&mut out, advice, ADVICE_ROWS)?;
            }
        }
        print_summary(&mut out, &records, &run_errors)?;
        let proposals = review::count_proposals(&LastRuns::load(&workspace)?);
        if proposals > 0 {
            writeln!(
                out,
                "{}. `cargo mendwright mend` first runs the failed tests with what is proposed.",
                review::proposals_waiting_message(proposals)
            )?;
        }
        writeln!(out, "Report: {}", terminal::display_path(&written.page))?;
    }
    let has_passed = status.success() && records.have_passed(&run_errors);
    Ok(if has_passed { Outcome::Done } else { Outcome::WorkLeft })
}

/// Runs the test command, and records in the run's folder that it began and how it ended. A later
/// report can then tell that the command failed or was killed, even if no test's record shows that.
fn run_and_record(
    runner: &mut Command,
    program: &str,
    workspace: &Workspace,
    run: &str,
) -> Result<ExitStatus> {
    let output = OutputFolders::of(workspace).home;
    let warn = |error: &io::Error| {
        let folder = terminal::display_path(&output);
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

/// Prints each test that failed, was flaky or was healed, with the worst last, and then the totals.
fn print_summary(
    out: &mut impl Write,
    records: &Records,
    run_errors: &BTreeSet<RunError>,
) -> io::Result<()> {
    writeln!(out)?;
    for test in records.tests.iter().rev().filter(|test| test.status() != Status::Passed) {
        let style = if test.status() == Status::Failed { BAD } else { CAUTION }.bold();
        let name = safe_line(&test.first().begin.test);
        writeln!(out, "{style}{:>6}{style:#} {name}", test.status().name())?;
        if let Some(failure) = test.tries.iter().rev().find_map(|test_try| test_try.failure()) {
            writeln!(out, "       {}", safe_line(failure.lines().next().unwrap_or_default()))?;
        }
        for (step, _, replacement) in test.last().heals() {
            let old = safe_line(step.locator.as_ref().unwrap_or(&step.name));
            let file = safe_line(&step.file);
            let line = step.source_line;
            let new = safe_line(replacement);
            writeln!(out, "       {file}:{line}: {old} → {GOOD}{new}{GOOD:#}")?;
        }
    }
    report::show_results(out, records, run_errors)?;
    if records.tests.iter().any(|test| test.last().heals().next().is_some()) {
        writeln!(out, "`cargo mendwright review` writes the heals into your source.")?;
    }
    Ok(())
}
