//! The `cargo mendwright` command. It records and runs browser tests, writes reports on them, sets
//! up projects and browsers, and writes heals (automatic repairs of locators) into the tests'
//! source.
//!
//! This file parses the command line, and calls the module of the chosen subcommand.

mod cargo_arguments;
mod doctor;
mod error;
mod files;
mod history;
mod init;
mod inspect;
mod install;
mod last_runs;
mod mcp;
mod mend;
mod outcome;
mod outputs;
mod prune;
mod records;
mod report;
mod review;
mod source;
mod stats;
mod terminal;
mod test;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use error::{Error, Result};
use outcome::Outcome;
use workspace::Workspace;

const EXIT_CODES: &str = "Exit codes:
  0  Done
  1  Done, but something needs you: a failed test or check, an incomplete run, a damaged
     record, a proposal, a heal to write by hand, or another use of a stale selector
  2  The command could not run

Set NO_COLOR to do without colours.";

/// Runs Mendwright's browser tests, and works with what they leave behind.
#[derive(Parser)]
#[command(bin_name = "cargo mendwright", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The workspace's Cargo.toml, if it is not in this folder or above it
    #[arg(long, global = true, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Give a package the dependency, a settings file and a first test
    Init(init::InitOptions),
    /// Open the app, and write a test as you use it
    Record(inspect::RecordOptions),
    /// Open the app, and get the locator of any element by pointing at it
    Pick(inspect::PickOptions),
    /// Let a coding agent use the app, write tests and mend them, as an MCP server
    Mcp(mcp::McpOptions),
    /// Run the tests, then sum up heals and failures and write the report
    Test(test::TestOptions),
    /// Write one HTML page for a run or its shards, with JUnit XML and JSON
    Report(report::ReportOptions),
    /// Show what the history of runs says: unreliable selectors, failures, rates and durations
    Stats(stats::StatsOptions),
    /// Show each heal and proposal of the last runs as a diff, to accept, reject or skip
    Review,
    /// Write every heal of the last runs into the source, but no proposal
    Accept,
    /// Run the failed tests again, pressing what is proposed, then review the proposals
    Mend(mend::MendOptions),
    /// Delete the memory of tests that no longer exist
    Prune {
        /// Only say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the settings, the browser, the display and the model
    Doctor(doctor::DoctorOptions),
    /// Download the Chrome for Testing that this release pins
    #[command(
        after_help = "The settings `install.mirror` and `install.dir` say from where, and to where."
    )]
    Install(install::InstallOptions),
}

/// Returns the arguments as they were typed, without the names of the program and the subcommand.
fn arguments_for(command: &str, mut arguments: Vec<OsString>) -> Vec<OsString> {
    if let Some(index) = arguments.iter().position(|argument| argument == command) {
        arguments.remove(index);
    }
    arguments.split_off(1)
}

fn run(arguments: Vec<OsString>) -> Result<Outcome> {
    let parsed = Arguments::parse_from(&arguments);
    let manifest = parsed.manifest_path.as_deref();
    match parsed.command {
        Command::Init(options) => init::run(&options, manifest),
        Command::Record(options) => inspect::record(&options, manifest),
        Command::Pick(options) => inspect::pick(&options, manifest),
        Command::Mcp(options) => mcp::run(&options, manifest),
        Command::Test(_) => test::run(arguments_for("test", arguments)),
        Command::Report(options) => report::run(&options, manifest),
        Command::Stats(options) => stats::run(&options, manifest),
        Command::Review => review::run(&Workspace::find(manifest)?, review::Mode::Ask),
        Command::Accept => review::run(&Workspace::find(manifest)?, review::Mode::AcceptHeals),
        Command::Mend(_) => mend::run(arguments_for("mend", arguments)),
        Command::Prune { dry_run } => prune::run(&Workspace::find(manifest)?, dry_run),
        Command::Doctor(options) => doctor::run(&options, manifest),
        Command::Install(options) => install::run(&options, manifest),
    }
}

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    // When Cargo runs `cargo mendwright`, it passes `mendwright` as the first argument.
    if arguments.get(1).is_some_and(|first| first == "mendwright") {
        arguments.remove(1);
    }
    match run(arguments) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::WorkLeft) => ExitCode::from(1),
        // The reader of the output has gone, as with `| head`. That needs no error message.
        Err(Error::Terminal(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            ExitCode::from(2)
        }
        Err(error) => {
            let message = terminal::safe_lines(&error.to_string());
            anstream::eprintln!("{0}error:{0:#} {message}", terminal::BAD.bold());
            ExitCode::from(2)
        }
    }
}
