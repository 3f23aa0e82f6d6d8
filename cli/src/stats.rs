//! The `stats` command: loads new test runs into the history database, and prints its statistics as
//! tables or as JSON.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::error::{Error, Result};
use crate::history::{self, History, Table};
use crate::outcome::Outcome;
use crate::outputs::OutputFolders;
use crate::terminal::{self, BOLD, DIM};

/// The values of these columns are too long to fit beside the others, and are printed under their
/// row.
const LONG_COLUMNS: [&str; 3] = ["at", "reason", "steadier"];
/// A column is padded to at most this width. A longer value is still printed in full.
const WIDEST_CELL: usize = 60;

#[derive(clap::Args)]
pub struct StatsOptions {
    /// Output folders, or folders that hold some [default: the workspace's]
    folders: Vec<PathBuf>,
    /// The database [default: history.sqlite in the first folder]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// How many of the latest runs the figures cover
    #[arg(long, value_name = "RUNS", default_value_t = history::DEFAULT_RUN_COUNT)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    last: u32,
    /// How many rows of each table to show
    #[arg(long, value_name = "ROWS", default_value_t = 10)]
    top: usize,
    /// Print all rows as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &StatsOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let outputs = OutputFolders::find(&options.folders, manifest)?;
    let path = options.history.clone().unwrap_or_else(|| outputs.home.join(history::FILE_NAME));
    if !path.exists() && outputs.runs(&crate::records::RunSelection::All)?.is_empty() {
        return Err(Error::NoRuns(outputs.home));
    }
    let mut history = History::open(&path)?;
    terminal::warn_of_files(&history.load(&outputs)?, "is skipped");
    let figures = history.figures(options.last)?;
    let mut out = anstream::stdout();
    if options.json {
        writeln!(out, "{}", terminal::json(&figures.to_json()))?;
        return Ok(Outcome::Done);
    }
    for table in figures.0.iter().filter(|table| !table.rows.is_empty()) {
        show(&mut out, table, options.top)?;
        writeln!(out)?;
    }
    writeln!(out, "{DIM}The history is in {}.{DIM:#}", terminal::display_path(&path))?;
    Ok(Outcome::Done)
}

/// Turns a column's name in SQL into a heading.
fn heading(column: &str) -> String {
    column.trim_end_matches("_ms").replace("reliability_rate", "reliability").replace('_', " ")
}

/// Formats a value. The column's name shows whether a number is a duration or a rate.
fn cell(column: &str, value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => terminal::safe_line(text),
        _ if column.ends_with("_ms") => terminal::duration(value.as_u64().unwrap_or_default()),
        _ if column.ends_with("_rate") => {
            // Only exactly 0 and 1 are shown as 0% and 100%, so that rounding does not hide one
            // failure in thousands.
            match value.as_f64().unwrap_or_default() * 100.0 {
                share if share > 0.0 && share < 100.0 => format!("{:.1}%", share.clamp(0.1, 99.9)),
                share => format!("{share}%"),
            }
        }
        _ => value.to_string(),
    }
}

/// Prints the first `top` rows of a table, with text aligned left and numbers aligned right.
pub fn show(out: &mut impl Write, table: &Table, top: usize) -> io::Result<()> {
    let rows = &table.rows[..top.min(table.rows.len())];
    let (below, beside): (Vec<_>, Vec<_>) = (table.columns.iter().enumerate())
        .partition(|(_, column)| LONG_COLUMNS.contains(&column.as_str()));
    let mut lines = vec![String::new(); rows.len() + 1];
    for (at, column) in beside {
        let cells = rows.iter().map(|row| cell(column, &row[at]));
        let cells: Vec<_> = [heading(column)].into_iter().chain(cells).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0).min(WIDEST_CELL);
        let is_text = rows.iter().any(|row| row[at].is_string());
        for (line, cell) in lines.iter_mut().zip(cells) {
            let space = " ".repeat(width.saturating_sub(cell.width()));
            *line += &if is_text { format!("  {cell}{space}") } else { format!("  {space}{cell}") };
        }
    }
    writeln!(out, "{BOLD}{}{BOLD:#}\n{DIM}{}{DIM:#}", table.title, lines[0].trim_end())?;
    for (line, row) in lines[1..].iter().zip(rows) {
        writeln!(out, "{}", line.trim_end())?;
        for (at, column) in below.iter().filter(|(at, _)| !row[*at].is_null()) {
            writeln!(out, "      {DIM}{column:8}{DIM:#} {}", cell(column, &row[*at]))?;
        }
    }
    match table.rows.len() - rows.len() {
        0 => Ok(()),
        more => writeln!(out, "  {DIM}and {more} more{DIM:#}"),
    }
}
