//! The `run_tests` tool. It runs `cargo mendwright test` for the package, reports each test as it
//! ends, and sums up the run from its records. Dropping the call kills all that it has started.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use mendwright::__private::{ProcessTree, unique_id};

use super::answer::{Answer, ToolResult, lines_that_fit, shortened};
use super::arguments::RunTests;
use super::browser_process::lines_of;
use crate::error::Error;
use crate::outputs::OutputFolders;
use crate::records::{Records, RunSelection, Status};
use crate::workspace::Workspace;

const MOST_BYTES_OF_RESULTS: usize = 3000;
const LAST_LINES_KEPT: usize = 60;
const LONGEST_LINE: usize = 300;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Refuses a value that Cargo would take for an option.
pub fn validate(options: &RunTests) -> ToolResult<()> {
    match options.filter.iter().chain(&options.project).find(|value| value.starts_with('-')) {
        Some(value) => Err(Answer::error(format!("{value:?} is no name of a test or a project."))),
        None => Ok(()),
    }
}

/// `passwords` are variables for the tests, with their values.
pub async fn run<Sent: Future<Output = ()>>(
    options: &RunTests,
    manifest: &Path,
    passwords: &BTreeMap<String, String>,
    mut report_progress: impl FnMut(String) -> Sent,
) -> ToolResult {
    let workspace = Workspace::find(Some(manifest))?;
    let package = workspace.package(None, Some(manifest))?;
    let run_id = unique_id();
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["test", "--no-fail-fast", "--package", &package.name]);
        command.args(options.project.iter().flat_map(|project| ["--project", project]));
        command.args(&options.filter).current_dir(package.folder()).envs(passwords);
        command.env("MENDWRIGHT_RUN_ID", &run_id).env("CARGO_TERM_COLOR", "never");
        // The user's own settings could make insta replace or pass a snapshot that has changed.
        command.envs([("INSTA_UPDATE", "new"), ("INSTA_FORCE_PASS", "0")]);
        command.env_remove("INSTA_FORCE_UPDATE");
        let (reader, writer) = std::io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        std::io::Result::Ok((ProcessTree::spawn(command)?, lines_of(reader)))
    };
    let (mut process, mut output) = start().map_err(Error::at(Path::new("cargo mendwright")))?;

    let mut last_lines = VecDeque::new();
    // A process that a test has left running may keep the output open, so its end is not awaited.
    let status = loop {
        match tokio::time::timeout(POLL_INTERVAL, output.recv()).await {
            Ok(Some(line)) => {
                let line = passwords.values().fold(line, |line, it| line.replace(it, "[secret]"));
                if is_progress(&line) {
                    report_progress(shortened(line.trim(), LONGEST_LINE)).await;
                }
                last_lines.push_back(shortened(&line, LONGEST_LINE));
                last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES_KEPT));
                continue;
            }
            Ok(None) => tokio::time::sleep(POLL_INTERVAL).await,
            Err(_) => {}
        }
        if let Some(status) = process.try_wait().map_err(Error::from)? {
            break status;
        }
    };
    let runs = OutputFolders::of(&workspace).runs(&RunSelection::Named(vec![run_id]))?;
    Ok(summary(&Records::read(&runs)?, status.success(), last_lines.into()))
}

fn is_progress(line: &str) -> bool {
    line.trim_start().starts_with("Compiling ")
        || (line.starts_with("test ") && line.contains(" ... "))
}

fn summary(records: &Records, has_succeeded: bool, last_lines: Vec<String>) -> Answer {
    let notable = records.tests.iter().filter(|test| test.status() != Status::Passed);
    let lines = Vec::from_iter(notable.map(|test| {
        let failure = test.tries.iter().rev().find_map(|test_try| test_try.failure());
        let cause =
            failure.as_deref().or(test.last().skip_reason()).and_then(|it| it.lines().next());
        let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        shortened(&format!("{} {}{cause}", test.status().name(), test.title()), LONGEST_LINE)
    }));
    let mut answer = Answer::note(format!("Browser tests: {}.", records.tally()));
    answer.is_error = !has_succeeded || records.tests.is_empty();
    answer.page_text = lines_that_fit(lines.iter().cloned(), MOST_BYTES_OF_RESULTS);
    if answer.page_text.len() < lines.len() {
        answer.notes.push(format!("Cut: only the first {} are listed.", answer.page_text.len()));
    }
    if records.count(Status::Failed) > 0 {
        answer.notes.push("`explain_failure` says why.".to_owned());
    } else if !has_succeeded {
        let latest_first = lines_that_fit(last_lines.into_iter().rev(), MOST_BYTES_OF_RESULTS);
        answer.page_text.extend(latest_first.into_iter().rev());
        answer.notes.push("The command has failed. The end of its output is above.".to_owned());
    } else if records.tests.is_empty() {
        answer.notes.push("Check `filter`, and that the test's file is compiled.".to_owned());
    }
    if records.tests.iter().any(|test| test.last().heals().next().is_some()) {
        answer.notes.push("`review_heals` lists the heals.".to_owned());
    }
    answer
}
