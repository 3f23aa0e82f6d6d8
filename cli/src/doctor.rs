//! The `doctor` command: checks the settings, the browser, the display and the AI model, and prints
//! one line for each.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use mendwright::__private::{CommandSettings, Doctor};

use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::terminal::{BAD, CAUTION, GOOD, display_path, safe_lines};
use crate::workspace::{Workspace, settings_folder};

#[derive(clap::Args)]
pub struct DoctorOptions {
    /// The package whose settings to use [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// Make one small call to the model, which its provider may charge for
    #[arg(long)]
    ask_model: bool,
}

// The verdicts that a line can start with, each with its style.
const PASSED: (Style, &str) = (GOOD, "ok");
const NOTE: (Style, &str) = (CAUTION, "note");
const FAULT: (Style, &str) = (BAD, "fault");

/// Prints the result of one check. Further lines of `text` are indented to line up with its first.
fn print_check((style, verdict): (Style, &str), subject: &str, text: &str) -> io::Result<()> {
    let text = safe_lines(text.trim_end()).replace('\n', &format!("\n{:15}", ""));
    writeln!(anstream::stdout(), "{style}{verdict:5}{style:#} {subject:8} {text}")
}

pub fn run(options: &DoctorOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let folder = match &options.package {
        Some(name) => Workspace::find(manifest)?.package(Some(name), None)?.folder().to_owned(),
        None => settings_folder(manifest)?,
    };
    let settings = match CommandSettings::of(&folder) {
        Ok(settings) => settings,
        Err(problem) => {
            print_check(FAULT, "settings", &problem)?;
            return Ok(Outcome::WorkLeft);
        }
    };
    let files = Vec::from_iter(settings.files.iter().map(|file| display_path(file).to_string()));
    match files.is_empty() {
        true => print_check(PASSED, "settings", "no mendwright.toml, so the defaults")?,
        false => print_check(PASSED, "settings", &files.join(", then "))?,
    }

    let doctor = Doctor::for_package(&folder).map_err(Error::Settings)?;
    let mut has_fault = print_result("browser", doctor.check_browser(), FAULT)?;
    // A display is only needed to show the browser's window.
    let if_no_display = if settings.headful { FAULT } else { NOTE };
    has_fault |= print_result("display", doctor.check_display(), if_no_display)?;
    has_fault |= print_result("model", doctor.check_model(options.ask_model), FAULT)?;
    Ok(if has_fault { Outcome::WorkLeft } else { Outcome::Done })
}

/// Prints what a check found, with the verdict `if_failed` for a failure. Returns whether the
/// printed verdict is a fault.
fn print_result(
    subject: &str,
    result: std::result::Result<String, String>,
    if_failed: (Style, &str),
) -> io::Result<bool> {
    let (verdict, text) = match result {
        Ok(found) => (PASSED, found),
        Err(problem) => (if_failed, problem),
    };
    print_check(verdict, subject, &text)?;
    Ok(verdict == FAULT)
}
