//! The `report` command: writes one HTML page for a test run, and the same results as JUnit XML and
//! JSON. The `test` command writes its report through this module too.

mod comparison;
mod contents;
mod html;
mod junit;
mod last_good;
mod traces;

pub use traces::TraceReader;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{CommandSettings, write_private};

use crate::error::{Error, Result};
use crate::history::{self, Figures, History};
use crate::outcome::Outcome;
use crate::outputs::OutputFolders;
use crate::records::{Records, RunError, RunSelection};
use crate::terminal::{self, BAD, BOLD, safe_line};
use crate::workspace::settings_folder;
use contents::ReportContents;
use last_good::GoodTries;

#[derive(Default, clap::Args)]
pub struct ReportOptions {
    /// The output folders of the shards, or a folder that holds them [default: the workspace's]
    folders: Vec<PathBuf>,
    /// Where to write index.html, junit.xml and report.json [default: report in the first folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The run to report; may be repeated [default: the latest in each output folder]
    #[arg(long, value_name = "ID")]
    run: Vec<String>,
    /// Report all runs in the folders as one
    #[arg(long, conflicts_with = "run")]
    all: bool,
    /// More output folders in which to look for a failed test's last good run; may be repeated
    #[arg(long, value_name = "FOLDER")]
    last_good: Vec<PathBuf>,
    /// An age identity file, to open encrypted traces [default: the `identity` setting]
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    /// The database that the trends come from [default: history.sqlite in the first folder]
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    /// Whether to leave the history as it is, without adding the latest runs to it.
    #[arg(skip)]
    pub keeps_history: bool,
}

/// What `write` has produced.
pub struct WrittenReport {
    /// The path of `index.html`.
    pub page: PathBuf,
    /// The statistics from the history of runs. Empty if the history could not be read.
    pub figures: Figures,
    /// The traces and screenshots that are missing or cannot be opened, each with the reason.
    problems: Vec<(PathBuf, String)>,
    decrypted_files: usize,
    /// How many traces were left out because no identity was given to decrypt them.
    traces_left_encrypted: usize,
}

pub fn run(options: &ReportOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let outputs = OutputFolders::find(&options.folders, manifest)?;
    let selection = match (options.all, options.run.is_empty()) {
        (true, _) => RunSelection::All,
        (false, true) => RunSelection::Latest,
        (false, false) => RunSelection::Named(options.run.clone()),
    };
    let runs = outputs.runs(&selection)?;
    let records = Records::read(&runs)?;
    let has_run = |id: &&String| {
        records.tests.iter().any(|test| test.first().begin.run == **id)
            || records.processes.iter().any(|process| process.run == **id)
    };
    if let Some(id) = options.run.iter().find(|id| !has_run(id)) {
        return Err(Error::UnknownRun(id.clone()));
    }
    let mut run_errors = records.process_errors();
    run_errors.extend(records.missing_shards());
    if records.tests.is_empty() && records.damaged.is_empty() && run_errors.is_empty() {
        return Err(Error::NoRuns(outputs.home));
    }
    let identity = match &options.identity {
        Some(identity) => Some(identity.clone()),
        None => CommandSettings::of(&settings_folder(manifest)?).map_err(Error::Settings)?.identity,
    };
    let written = write(&records, &run_errors, &outputs, options, identity.as_deref())?;

    let mut out = anstream::stdout();
    show_results(&mut out, &records, &run_errors)?;
    if let others @ 1.. = outputs.runs(&RunSelection::All)?.len() - runs.len() {
        writeln!(out, "Other runs left out: {others}. --run and --all take them in.")?;
    }
    if written.traces_left_encrypted > 0 {
        writeln!(
            out,
            "Encrypted traces left out: {}. --identity opens them.",
            written.traces_left_encrypted
        )?;
    }
    if written.decrypted_files > 0 {
        writeln!(out, "The report holds what was encrypted, in the clear.")?;
    }
    writeln!(out, "Report: {}", terminal::display_path(&written.page))?;
    let is_fine = records.have_passed(&run_errors) && written.problems.is_empty();
    Ok(if is_fine { Outcome::Done } else { Outcome::WorkLeft })
}

/// Prints how many tests have each status, and what is wrong with the run as a whole.
pub fn show_results(
    out: &mut impl Write,
    records: &Records,
    run_errors: &BTreeSet<RunError>,
) -> io::Result<()> {
    writeln!(out, "{BOLD}Browser tests: {}.{BOLD:#}", records.tally())?;
    if !run_errors.is_empty() {
        writeln!(out, "{0}The run failed or is incomplete:{0:#}", BAD.bold())?;
    }
    for RunError { subject, problem } in run_errors {
        writeln!(out, "  {}: {problem}.", safe_line(subject))?;
    }
    Ok(())
}

/// Writes `index.html`, `junit.xml` and `report.json`, and prints a warning for each file that
/// could not be read. `identity` is a file of age keys with which to decrypt traces.
pub fn write(
    records: &Records,
    run_errors: &BTreeSet<RunError>,
    outputs: &OutputFolders,
    options: &ReportOptions,
    identity: Option<&Path>,
) -> Result<WrittenReport> {
    let mut trace_reader = TraceReader::new(identity)?;
    let good_tries = GoodTries::find(records, outputs, &options.last_good)?;
    let contents = ReportContents::of(records, run_errors, &mut trace_reader, &good_tries);
    terminal::warn_of_files(&records.damaged, "cannot be read whole");
    terminal::warn_of_files(&trace_reader.problems, "is left out");
    // A history that cannot be read only costs the trends. The run's own results are still written.
    let figures = figures(outputs, options).unwrap_or_else(|error| {
        terminal::warn(&format!("the report has no trends, because {error}"));
        Figures::default()
    });

    let folder = options.out.clone().unwrap_or_else(|| outputs.home.join("report"));
    let save = |name: &str, text: String| {
        let path = folder.join(name);
        write_private(&path, text.as_bytes()).map_err(Error::at(&path)).map(|()| path)
    };
    save("junit.xml", junit::of(&contents)?)?;
    save("report.json", serde_json::json!(contents).to_string())?;
    let page = save("index.html", html::of(&contents, &trace_reader.embedded, &figures))?;
    let TraceReader { problems, decrypted_files, traces_left_encrypted, .. } = trace_reader;
    Ok(WrittenReport { page, figures, problems, decrypted_files, traces_left_encrypted })
}

/// Brings the history database up to date, unless `options` forbid it, and returns its statistics.
fn figures(outputs: &OutputFolders, options: &ReportOptions) -> Result<Figures> {
    let path = options.history.clone().unwrap_or_else(|| outputs.home.join(history::FILE_NAME));
    let mut history = History::open(&path)?;
    if !options.keeps_history {
        history.load(outputs)?;
    }
    history.figures(history::DEFAULT_RUN_COUNT)
}
