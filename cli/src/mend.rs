//! `mend`: runs the failed tests again, following their proposals, and then opens the review.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use mendwright::__private::{Run, RunEnding, unique_id};

use crate::error::{Error, Result};
use crate::outputs::Outputs;
use crate::pending::Pending;
use crate::records::Choice;
use crate::terminal::{BOLD, CAUTION, counted, one_line};
use crate::workspace::{self, Package, Workspace};
use crate::{Outcome, cargo_arguments, review};

/// Cargo's options that would add packages or test binaries to those that failed. A test there
/// could have the name of a failed one.
const SELECTING_OPTIONS: &[&str] = &[
    "--package",
    "--workspace",
    "--all",
    "--all-targets",
    "--lib",
    "--doc",
    "--test",
    "--tests",
    "--bin",
    "--bins",
    "--example",
    "--examples",
    "--bench",
    "--benches",
];

/// Only for the help: `run` takes the words as they were typed, since `--` must stay where it is.
#[derive(clap::Args)]
pub struct Options {
    /// Show the browser; may stand anywhere among the arguments
    #[arg(long)]
    headful: bool,
    /// Passed on to cargo test, such as --features
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// A test whose last run did not pass.
struct FailedTest<'a> {
    package: &'a Package,
    crate_name: &'a str,
    /// Its name within its binary, as the test harness knows it.
    name: &'a str,
    run_file: &'a Path,
    /// When `run_file` was written, which shows afterwards whether the test ran again.
    written: Option<SystemTime>,
}

/// `words` are all but the command's own name.
pub fn run(mut words: Vec<OsString>) -> Result<Outcome> {
    let headful = cargo_arguments::take_flag(&mut words, "--headful");
    let workspace = cargo_arguments::workspace(&words)?;
    refuse_stricter_healing()?;
    refuse_selection(&words)?;
    let (mut out, before) = (anstream::stdout(), Pending::load(&workspace)?);
    let failed: Vec<_> = before
        .runs
        .iter()
        .filter_map(|(file, run)| FailedTest::of(&workspace, file, run))
        .collect();
    if failed.is_empty() {
        writeln!(out, "No test failed in its last run, so there is nothing to mend.")?;
        return Ok(Outcome::Done);
    }
    writeln!(
        out,
        "{0}`mend` will press what it proposes, and a proposal may be the wrong control.{0:#}\n\
         Run it only against an app whose data can be lost.\n\
         Trying {1} with `heal = \"try\"`, under which every test ends as a failure.",
        CAUTION.bold(),
        counted(failed.len(), "failed test", "failed tests"),
    )?;
    out.flush()?;
    try_again(&workspace, &failed, &words, headful)?;
    if !failed.iter().any(FailedTest::has_run_again) {
        return Err(Error::NothingTried);
    }

    writeln!(out, "\n{BOLD}With the proposals followed:{BOLD:#}")?;
    let (after, mut are_all_mended) = (Pending::load(&workspace)?, true);
    for test in &failed {
        let run = after.runs.iter().find(|(file, _)| file == test.run_file && test.has_run_again());
        let (has_passed, result) = result_of(run.map(|(_, run)| run));
        are_all_mended &= has_passed;
        writeln!(out, "  {}::{} {result}", one_line(test.crate_name), one_line(test.name))?;
    }
    let reviewed = review::run(&workspace, review::Mode::Ask)?;
    writeln!(out, "Run `cargo mendwright test` to see where the tests stand now.")?;
    Ok(if are_all_mended { reviewed } else { Outcome::WorkLeft })
}

/// Whether all the steps of a test worked when it was tried, and the same in words.
fn result_of(run: Option<&Run>) -> (bool, &'static str) {
    match run.map(|run| run.ending) {
        Some(RunEnding::Passed | RunEnding::TriedAndPassed) => (true, "reached its end"),
        Some(RunEnding::Failed | RunEnding::TriedAndFailed) => (false, "still fails"),
        None => (false, "did not run: it may be gone, ignored or behind a feature"),
    }
}

/// The variable is how a user forbids healing for a whole run, and `mend` would overwrite it.
fn refuse_stricter_healing() -> Result<()> {
    let mode = std::env::var("MENDWRIGHT_HEAL").unwrap_or_default().trim().to_lowercase();
    match mode.as_str() {
        "" | "try" | "on" | "true" | "yes" | "1" => Ok(()),
        _ => Err(Error::HealingRestricted(mode)),
    }
}

fn refuse_selection(words: &[OsString]) -> Result<()> {
    for word in cargo_arguments::split(words).0.iter().filter_map(|word| word.to_str()) {
        let name = word.split('=').next().unwrap_or_default();
        if SELECTING_OPTIONS.contains(&name) || name.starts_with("-p") {
            return Err(Error::SelectsTests(name.to_owned()));
        }
    }
    Ok(())
}

impl<'a> FailedTest<'a> {
    /// `None` if the run passed, or is of no test binary, as that of a shared sign-in is.
    fn of(workspace: &'a Workspace, run_file: &'a Path, run: &'a Run) -> Option<Self> {
        let package = workspace.package_of_run(run_file)?;
        let (crate_name, name) = run.test.split_once("::")?;
        let is_failed = run.ending != RunEnding::Passed && package.has_crate(crate_name);
        is_failed.then(|| Self { package, crate_name, name, run_file, written: modified(run_file) })
    }

    fn has_run_again(&self) -> bool {
        modified(self.run_file) != self.written
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Runs Cargo once for each test binary, since two binaries may have tests of the same name.
fn try_again(
    workspace: &Workspace,
    failed: &[FailedTest<'_>],
    words: &[OsString],
    headful: bool,
) -> Result<()> {
    let mut by_binary: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for test in failed {
        by_binary.entry((&test.package.name, test.crate_name)).or_default().push(test);
    }
    let run_id = unique_id();
    for tests in by_binary.values() {
        let mut cargo = cargo_test(tests, words);
        cargo.env("MENDWRIGHT_HEAL", "try").env("MENDWRIGHT_RUN_ID", &run_id);
        // A test always fails under `try`, and a retry would press everything again.
        cargo.env("MENDWRIGHT_RETRIES", "0");
        // This run's records are deleted below, so no real run should make room for them.
        cargo.env("MENDWRIGHT_KEEP_RUNS", u32::MAX.to_string());
        cargo.envs(headful.then_some(("MENDWRIGHT_HEADFUL", "true")));
        // The input is for the review that follows.
        cargo.stdin(Stdio::null()).status().map_err(Error::at(Path::new(cargo.get_program())))?;
    }
    // Reports and the history are made from these records, and would count each try as a failure.
    for folder in Outputs::of(workspace).runs(&Choice::Named(vec![run_id]))? {
        std::fs::remove_dir_all(&folder.0).map_err(Error::at(&folder.0))?;
    }
    Ok(())
}

/// The command that runs exactly these tests, which are all of one binary.
fn cargo_test(tests: &[&FailedTest<'_>], words: &[OsString]) -> Command {
    let FailedTest { package, crate_name, .. } = tests[0];
    let (for_cargo, for_harness) = cargo_arguments::split(words);
    let mut cargo = workspace::cargo(&["test", "--package", &package.name], None);
    let targets = package.targets.iter().filter(|target| target.crate_name() == *crate_name);
    cargo.args(targets.map(workspace::Target::cargo_option)).args(for_cargo);
    cargo.args(["--", "--exact"]).args(tests.iter().map(|test| test.name)).args(for_harness);
    cargo
}
