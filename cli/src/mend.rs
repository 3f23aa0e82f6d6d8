//! The `mend` command: runs the failed tests again with `heal = "try"`, and then opens the review.
//!
//! When a locator is stale and the evidence is too weak to replace it automatically, a test fails
//! and leaves a proposal: a replacement that only a person may accept. Under `heal = "try"` the
//! test goes on with the proposed element, which shows whether the rest of the test works with it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use mendwright::__private::{RunEnding, RunFile, unique_id};

use crate::error::{Error, Result};
use crate::last_runs::{LastRuns, modified};
use crate::outcome::Outcome;
use crate::outputs::OutputFolders;
use crate::records::{RunSelection, title_of};
use crate::terminal::{BOLD, CAUTION, counted, safe_line};
use crate::workspace::{self, Package, Workspace};
use crate::{cargo_arguments, review};

/// Cargo's options that select packages or test binaries. `mend` refuses them, because a passing
/// test in an added binary could have the same name as a failed one, and would run too.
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

/// These options only generate the help text. `run` reads the arguments as they were typed, since
/// clap would drop the `--` that Cargo needs.
#[derive(clap::Args)]
pub struct MendOptions {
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
    /// The test's name within its binary, as the test harness knows it.
    name: &'a str,
    /// The project that the test failed in, if it ran in one.
    project: Option<&'a str>,
    /// The `run.json` file that the test's last run left.
    run_file: &'a Path,
    /// When `run_file` was written, which shows afterwards whether the test ran again.
    written: Option<SystemTime>,
}

/// Runs the command. `arguments` are those typed, without the names of the program and of `mend`.
pub fn run(mut arguments: Vec<OsString>) -> Result<Outcome> {
    let headful = cargo_arguments::take_flag(&mut arguments, "--headful");
    let workspace = cargo_arguments::workspace(&arguments)?;
    refuse_stricter_healing()?;
    refuse_selection(&arguments)?;
    let mut out = anstream::stdout();
    let before = LastRuns::load(&workspace)?;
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
    try_again(&workspace, &failed, &arguments, headful)?;
    if !failed.iter().any(FailedTest::has_run_again) {
        return Err(Error::NothingTried);
    }

    writeln!(out, "\n{BOLD}With the proposals followed:{BOLD:#}")?;
    let after = LastRuns::load(&workspace)?;
    let mut are_all_mended = true;
    for test in &failed {
        let run = after.runs.iter().find(|(file, _)| file == test.run_file && test.has_run_again());
        let (has_passed, result) = result_of(run.map(|(_, run)| run));
        are_all_mended &= has_passed;
        let title = title_of(&format!("{}::{}", test.crate_name, test.name), test.project);
        writeln!(out, "  {} {result}", safe_line(&title))?;
    }
    let reviewed = review::run(&workspace, review::Mode::Ask)?;
    writeln!(out, "Run `cargo mendwright test` to see where the tests stand now.")?;
    Ok(if are_all_mended { reviewed } else { Outcome::WorkLeft })
}

/// Returns whether all steps of a test worked in its new run, and the words that tell the user so.
/// `run` is `None` if the test did not run again.
fn result_of(run: Option<&RunFile>) -> (bool, &'static str) {
    match run.map(|run| run.ending) {
        Some(RunEnding::Passed | RunEnding::TriedAndPassed) => (true, "reached its end"),
        Some(RunEnding::Failed | RunEnding::TriedAndFailed) => (false, "still fails"),
        None => (false, "did not run: it may be gone, ignored or behind a feature"),
    }
}

/// Fails if `MENDWRIGHT_HEAL` restricts healing. Users set that variable to forbid healing for a
/// whole run, and `mend` would overwrite it.
fn refuse_stricter_healing() -> Result<()> {
    let mode = std::env::var("MENDWRIGHT_HEAL").unwrap_or_default().trim().to_lowercase();
    match mode.as_str() {
        "" | "try" | "on" | "true" | "yes" | "1" => Ok(()),
        _ => Err(Error::HealingRestricted(mode)),
    }
}

/// Fails if the arguments for Cargo include one of `SELECTING_OPTIONS`, or `-p`.
fn refuse_selection(arguments: &[OsString]) -> Result<()> {
    for argument in
        cargo_arguments::split(arguments).0.iter().filter_map(|argument| argument.to_str())
    {
        let name = argument.split('=').next().unwrap_or_default();
        if SELECTING_OPTIONS.contains(&name) || name.starts_with("-p") {
            return Err(Error::SelectsTests(name.to_owned()));
        }
    }
    Ok(())
}

impl<'a> FailedTest<'a> {
    /// Returns `None` if the run passed, or if it belongs to no test binary, like the run of a
    /// sign-in that several tests share.
    fn of(workspace: &'a Workspace, run_file: &'a Path, run: &'a RunFile) -> Option<Self> {
        let package = workspace.package_of_run(run_file)?;
        let (crate_name, name) = run.test.split_once("::")?;
        let is_failed = run.ending != RunEnding::Passed && package.has_crate(crate_name);
        is_failed.then(|| Self {
            package,
            crate_name,
            name,
            project: run.project.as_deref(),
            run_file,
            written: modified(run_file),
        })
    }

    fn has_run_again(&self) -> bool {
        modified(self.run_file) != self.written
    }
}

/// Runs the failed tests with `heal = "try"`. Cargo is run once for each project of each test
/// binary, since two binaries may have tests of the same name.
fn try_again(
    workspace: &Workspace,
    failed: &[FailedTest<'_>],
    arguments: &[OsString],
    headful: bool,
) -> Result<()> {
    let mut by_binary: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for test in failed {
        by_binary
            .entry((&test.package.name, test.crate_name, test.project))
            .or_default()
            .push(test);
    }
    let run_id = unique_id();
    for tests in by_binary.values() {
        let mut cargo = cargo_test(tests, arguments);
        cargo.env("MENDWRIGHT_HEAL", "try").env("MENDWRIGHT_RUN_ID", &run_id);
        cargo.env("MENDWRIGHT_PROJECT", tests[0].project.unwrap_or_default());
        // A test always ends as a failure under `try`, and a retry would repeat all its actions.
        cargo.env("MENDWRIGHT_RETRIES", "0");
        // This run's records are deleted below, so it must not push an older run over the limit.
        cargo.env("MENDWRIGHT_KEEP_RUNS", u32::MAX.to_string());
        cargo.envs(headful.then_some(("MENDWRIGHT_HEADFUL", "true")));
        // Standard input is kept for the answers in the review that follows.
        cargo.stdin(Stdio::null()).status().map_err(Error::at(Path::new(cargo.get_program())))?;
    }
    // Delete this run's records. Reports and the history would count each of its tests as failed.
    for folder in OutputFolders::of(workspace).runs(&RunSelection::Named(vec![run_id]))? {
        std::fs::remove_dir_all(&folder.0).map_err(Error::at(&folder.0))?;
    }
    Ok(())
}

/// Builds the `cargo test` command that runs exactly these tests, which are all in one binary.
fn cargo_test(tests: &[&FailedTest<'_>], arguments: &[OsString]) -> Command {
    let FailedTest { package, crate_name, .. } = tests[0];
    let (for_cargo, for_harness) = cargo_arguments::split(arguments);
    let mut cargo = workspace::cargo(&["test", "--package", &package.name], None);
    cargo
        .args(package.targets_of_crate(crate_name).map(workspace::option_to_select))
        .args(for_cargo);
    cargo.args(["--", "--exact"]).args(tests.iter().map(|test| test.name)).args(for_harness);
    cargo
}
