//! `cargo mendwright`: reviews heals, writes them into the source, and prunes memory.

mod change;
mod decisions;
mod error;
mod files;
mod pending;
mod prune;
mod review;
mod show;
mod source;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use error::Result;
use workspace::Workspace;

const EXIT_CODES: &str = "Exit codes:
  0  Done
  1  Done, but something is left for you to do by hand
  2  The command could not run";

/// Works with what Mendwright's test runs leave behind.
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
    /// Show each heal of the last runs as a diff, to accept, reject or skip
    Review,
    /// Write every heal of the last runs into the source
    Accept,
    /// Delete the memory of tests that no longer exist
    Prune {
        /// Only say what would be deleted
        #[arg(long)]
        dry_run: bool,
    },
}

/// How a command that ran ended.
enum Outcome {
    Done,
    WorkLeft,
}

fn run(arguments: Arguments) -> Result<Outcome> {
    let workspace = Workspace::find(arguments.manifest_path.as_deref())?;
    match arguments.command {
        Command::Review => review::run(&workspace, review::ask),
        Command::Accept => review::run(&workspace, |_| Ok(review::Answer::Accept)),
        Command::Prune { dry_run } => prune::run(&workspace, dry_run),
    }
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "mendwright");
    match run(Arguments::parse_from(words.map(|(_, word)| word))) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::WorkLeft) => ExitCode::from(1),
        Err(error) => {
            anstream::eprintln!("{0}error:{0:#} {error}", show::BAD.bold());
            ExitCode::from(2)
        }
    }
}
