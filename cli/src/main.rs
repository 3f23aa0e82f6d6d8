//! `cargo mendwright`: runs tests, reports on them, reviews their heals, and sets things up.

mod cargo_arguments;
mod doctor;
mod error;
mod files;
mod history;
mod init;
mod install;
mod mend;
mod outputs;
mod pending;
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
    Init(init::Options),
    /// Run the tests, then sum up heals and failures and write the report
    Test(test::Options),
    /// Write one HTML page for a run or its shards, with JUnit XML and JSON
    Report(report::Options),
    /// Show what the history of runs says: unreliable selectors, failures, rates and durations
    Stats(stats::Options),
    /// Show each heal and proposal of the last runs as a diff, to accept, reject or skip
    Review,
    /// Write every heal of the last runs into the source, but no proposal
    Accept,
    /// Run the failed tests again, pressing what is proposed, then review the proposals
    Mend(mend::Options),
    /// Delete the memory of tests that no longer exist
    Prune {
        /// Only say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the settings, the browser, the display and the model
    Doctor(doctor::Options),
    /// Download the Chrome for Testing that this release pins
    #[command(
        after_help = "The settings `install.mirror` and `install.dir` say from where, and to where."
    )]
    Install(install::Options),
}

/// How a command that ran ended.
enum Outcome {
    Done,
    WorkLeft,
}

/// The words as they were typed, without the program's name and the command's.
fn words_for(command: &str, mut words: Vec<OsString>) -> Vec<OsString> {
    words.extract_if(.., |word| word == command).next();
    words.split_off(1)
}

fn run(words: Vec<OsString>) -> Result<Outcome> {
    let arguments = Arguments::parse_from(&words);
    let manifest = arguments.manifest_path.as_deref();
    match arguments.command {
        Command::Init(options) => init::run(&options, manifest),
        Command::Test(_) => test::run(words_for("test", words)),
        Command::Report(options) => report::run(&options, manifest),
        Command::Stats(options) => stats::run(&options, manifest),
        Command::Review => review::run(&Workspace::find(manifest)?, review::Mode::Ask),
        Command::Accept => review::run(&Workspace::find(manifest)?, review::Mode::AcceptHeals),
        Command::Mend(_) => mend::run(words_for("mend", words)),
        Command::Prune { dry_run } => prune::run(&Workspace::find(manifest)?, dry_run),
        Command::Doctor(options) => doctor::run(&options, manifest),
        Command::Install(options) => install::run(&options, manifest),
    }
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "mendwright");
    match run(words.map(|(_, word)| word).collect()) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::WorkLeft) => ExitCode::from(1),
        // As under `head`, which needs no complaint.
        Err(Error::Terminal(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            ExitCode::from(2)
        }
        Err(error) => {
            let message = terminal::several_lines(&error.to_string());
            anstream::eprintln!("{0}error:{0:#} {message}", terminal::BAD.bold());
            ExitCode::from(2)
        }
    }
}
