//! `report`: one HTML page for a run, and the same as JUnit XML and JSON.

mod contents;
mod html;
mod junit;
mod traces;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mendwright::__private::{CommandSettings, write_private};

use crate::Outcome;
use crate::error::{Error, Result};
use crate::history::{self, Figures, History};
use crate::outputs::Outputs;
use crate::records::{Choice, Records, RunError};
use crate::terminal::{self, BAD, BOLD, one_line};
use crate::workspace::settings_folder;
use contents::Contents;
use traces::Opener;

#[derive(Default, clap::Args)]
pub struct Options {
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
    /// An age identity file, to open encrypted traces [default: the `identity` setting]
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    /// The database that the trends come from [default: history.sqlite in the first folder]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
}

pub struct Written {
    pub page: PathBuf,
    pub figures: Figures,
    /// Traces and pictures that are missing or cannot be opened.
    problems: Vec<(PathBuf, String)>,
    decrypted: usize,
    locked: usize,
}

pub fn run(options: &Options, manifest: Option<&Path>) -> Result<Outcome> {
    let outputs = Outputs::find(&options.folders, manifest)?;
    let choice = match (options.all, options.run.is_empty()) {
        (true, _) => Choice::All,
        (false, true) => Choice::Latest,
        (false, false) => Choice::Named(options.run.clone()),
    };
    let runs = outputs.runs(&choice)?;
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
    if let others @ 1.. = outputs.runs(&Choice::All)?.len() - runs.len() {
        writeln!(out, "Other runs left out: {others}. --run and --all take them in.")?;
    }
    if written.locked > 0 {
        writeln!(out, "Encrypted traces left out: {}. --identity opens them.", written.locked)?;
    }
    if written.decrypted > 0 {
        writeln!(out, "The report holds what was encrypted, in the clear.")?;
    }
    writeln!(out, "Report: {}", terminal::shown(&written.page))?;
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
    run_errors.iter().try_for_each(|RunError { subject, problem }| {
        writeln!(out, "  {}: {problem}.", one_line(subject))
    })
}

pub fn write(
    records: &Records,
    run_errors: &BTreeSet<RunError>,
    outputs: &Outputs,
    options: &Options,
    identity: Option<&Path>,
) -> Result<Written> {
    let mut opener = Opener::new(identity)?;
    let contents = Contents::of(records, run_errors, &mut opener);
    terminal::warn_of_files(&records.damaged, "cannot be read whole");
    terminal::warn_of_files(&opener.problems, "is left out");
    // The run's own results are worth having without the trends.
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
    let page = save("index.html", html::of(&contents, &opener.pictures, &figures))?;
    let Opener { problems, decrypted, locked, .. } = opener;
    Ok(Written { page, figures, problems, decrypted, locked })
}

fn figures(outputs: &Outputs, options: &Options) -> Result<Figures> {
    let path = options.history.clone().unwrap_or_else(|| outputs.home.join(history::FILE_NAME));
    let mut history = History::open(&path)?;
    history.load(outputs)?;
    history.figures(history::DEFAULT_SPAN)
}
