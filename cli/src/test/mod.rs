//! The `test` command: runs `cargo test` or nextest, once for each project, then writes the report
//! and prints a summary of the failures and the heals (locators that were repaired automatically).

mod projects;
mod runner;
mod shards;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use mendwright::__private::format::Partition;
use mendwright::__private::{
    PROJECT_TURN_VARIABLE, ProcessFile, STEADIER_VARIABLE, partition_in, timestamp, unique_id,
};

use crate::cargo_arguments::{self, take_flag, take_option};
use crate::error::{Error, Result};
use crate::last_runs::LastRuns;
use crate::outcome::Outcome;
use crate::outputs::OutputFolders;
use crate::records::{Records, RunError, RunSelection, Status};
use crate::terminal::{self, BAD, BOLD, CAUTION, GOOD, safe_line};
use crate::workspace::Workspace;
use crate::{history, report, review, stats};
use runner::Runner;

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
    /// Run only this project; may be repeated [default: every project, in turn]
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Run one part of the suite, such as 2/3. The parts are balanced by the history's durations
    #[arg(long, value_name = "N/TOTAL")]
    shard: Option<String>,
    /// The history database [default: history.sqlite in the output folder]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Passed on to cargo test or nextest
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Runs the command. `arguments` are those typed, without the names of the program and of `test`.
pub fn run(mut arguments: Vec<OsString>) -> Result<Outcome> {
    let is_nextest = take_flag(&mut arguments, "--nextest");
    let headful = take_flag(&mut arguments, "--headful");
    let named_projects = take_option(&mut arguments, "--project");
    let shard = take_option(&mut arguments, "--shard").pop();
    let shard = shard.as_deref().map(shards::parse).transpose()?;
    let history = take_option(&mut arguments, "--history").pop().map(PathBuf::from);
    let workspace = cargo_arguments::workspace(&arguments)?;
    let projects = projects::choose(&workspace, &named_projects, &arguments)?;
    let configured_id = workspace.packages.iter().find_map(|package| package.run_id.clone());
    let id = configured_id.unwrap_or_else(unique_id);
    let runner = Runner { is_nextest, arguments };

    let began = timestamp();
    let Commands { for_each_project, for_doc_tests, partition } = match shard {
        Some(shard) => commands_of_shard(&runner, shard, &workspace, history.as_deref())?,
        None => Commands {
            for_each_project: Some(runner.run_all()),
            for_doc_tests: None,
            partition: partition_in(&runner.arguments),
        },
    };
    let run = Run { workspace: &workspace, id: &id, program: runner.name(), partition };
    let mut have_commands_passed = true;
    match for_each_project {
        Some(mut command) => {
            command.envs(headful.then_some(("MENDWRIGHT_HEADFUL", "true")));
            have_commands_passed &= run.run_projects(&mut command, &projects)?;
        }
        // An empty shard is recorded too, so that the report does not take it for a missing one.
        None => run.record(run.program, || Ok(ExitStatus::default())).map(drop)?,
    }
    if let Some(mut command) = for_doc_tests {
        have_commands_passed &= run.run_command("cargo test --doc", &mut command)?.success();
    }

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
        let mut options = report::ReportOptions::default();
        options.history = history;
        // The other shards must find the history as this one did, or they would split differently.
        options.keeps_history = shard.is_some();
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
    let has_passed = have_commands_passed && records.have_passed(&run_errors);
    Ok(if has_passed { Outcome::Done } else { Outcome::WorkLeft })
}

/// What the `test` command has to run.
struct Commands {
    /// `None` for a shard that has no tests.
    for_each_project: Option<Command>,
    for_doc_tests: Option<Command>,
    partition: Option<Partition>,
}

/// Lists the tests, and returns the commands that run the part of them that falls to `shard`.
fn commands_of_shard(
    runner: &Runner,
    shard: Partition,
    workspace: &Workspace,
    history: Option<&Path>,
) -> Result<Commands> {
    if !cargo_arguments::option_values(&runner.arguments, "--partition").is_empty() {
        return Err(Error::ShardWithPartition);
    }
    let default_history = OutputFolders::of(workspace).home.join(history::FILE_NAME);
    let history = history.unwrap_or(&default_history);
    let durations = shards::durations_in(history)?;
    let listed = runner.list()?;
    if listed.names.is_empty() && !listed.has_doc_tests {
        return Err(Error::NothingToShard);
    }
    let plan = shards::plan(&listed.names, &durations, shard);
    writeln!(
        anstream::stdout(),
        "{BOLD}Shard {} of {}:{BOLD:#} {} of {} tests. {} has the durations of {}.",
        shard.number,
        shard.total,
        plan.names.len(),
        listed.names.len(),
        terminal::display_path(history),
        plan.timed_count,
    )?;
    Ok(Commands {
        for_each_project: (!plan.names.is_empty()).then(|| runner.run_only(&plan.names)),
        for_doc_tests: (listed.has_doc_tests && shard.number == 1).then(|| runner.run_doc_tests()),
        partition: Some(plan.partition),
    })
}

/// One run of the suite, whose commands are recorded in the run's folder.
struct Run<'a> {
    workspace: &'a Workspace,
    id: &'a str,
    /// The name of the test runner, such as `cargo test`.
    program: &'a str,
    partition: Option<Partition>,
}

impl Run<'_> {
    /// Runs `command` for each of `projects`, or once if there are none. A failed project does not
    /// stop the others. Returns whether every command has succeeded.
    fn run_projects(&self, command: &mut Command, projects: &[String]) -> Result<bool> {
        if projects.is_empty() {
            return Ok(self.run_command(self.program, command)?.success());
        }
        let mut have_all_passed = true;
        for (turn, project) in projects.iter().enumerate() {
            writeln!(anstream::stdout(), "{BOLD}Project {project}{BOLD:#}")?;
            command.env("MENDWRIGHT_PROJECT", project);
            command.env(PROJECT_TURN_VARIABLE, if turn == 0 { "first" } else { "later" });
            let program = format!("{} for the project {project}", self.program);
            have_all_passed &= self.run_command(&program, command)?.success();
        }
        Ok(have_all_passed)
    }

    fn run_command(&self, program: &str, command: &mut Command) -> Result<ExitStatus> {
        command.env("MENDWRIGHT_RUN_ID", self.id).env(STEADIER_VARIABLE, "1");
        self.record(program, || {
            command.status().map_err(Error::at(Path::new(command.get_program())))
        })
    }

    /// Calls `run`, and records that `program` began and how it ended. A later report can then tell
    /// that the program failed or was killed, even if no test's record shows that.
    fn record(
        &self,
        program: &str,
        run: impl FnOnce() -> Result<ExitStatus>,
    ) -> Result<ExitStatus> {
        let output = OutputFolders::of(self.workspace).home;
        let warn = |error: &io::Error| {
            let folder = terminal::display_path(&output);
            terminal::warn(&format!("the run cannot be recorded in {folder}: {error}"));
        };
        let sharing =
            self.workspace.packages.iter().filter(|package| package.output_root == output);
        let keep_runs = sharing.map(|package| package.keep_runs).max().unwrap_or(u32::MAX);
        let file = self.workspace.make_target_folder().and_then(|()| {
            ProcessFile::begin(&output, keep_runs, self.id, &unique_id(), program, self.partition)
        });
        let file = file.inspect_err(warn);
        let status = run()?;
        if let Ok(file) = file {
            file.end(status.code()).unwrap_or_else(|error| warn(&error));
        }
        Ok(status)
    }
}

/// Prints each test that did not simply pass, with the worst last, and then the totals.
fn print_summary(
    out: &mut impl Write,
    records: &Records,
    run_errors: &BTreeSet<RunError>,
) -> io::Result<()> {
    writeln!(out)?;
    for test in records.tests.iter().rev().filter(|test| test.status() != Status::Passed) {
        let style = if test.status() == Status::Failed { BAD } else { CAUTION }.bold();
        let name = safe_line(&test.title());
        writeln!(out, "{style}{:>6}{style:#} {name}", test.status().name())?;
        let failure = test.tries.iter().rev().find_map(|test_try| test_try.failure());
        if let Some(cause) = test.last().skip_reason().or(failure.as_deref()) {
            writeln!(out, "       {}", safe_line(cause.lines().next().unwrap_or_default()))?;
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
