//! `doctor`: tries out the settings, the browser, the display and the model.

use std::io::{self, Write};
use std::path::Path;

use anstyle::Style;
use mendwright::__private::{Checkup, CommandSettings};

use crate::Outcome;
use crate::error::{Error, Result};
use crate::terminal::{BAD, CAUTION, GOOD, several_lines, shown};
use crate::workspace::{Workspace, settings_folder};

#[derive(clap::Args)]
pub struct Options {
    /// The package whose settings to use [default: the one in this folder]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// Make one small call to the model, which its provider may charge for
    #[arg(long)]
    ask_model: bool,
}

const FINE: (Style, &str) = (GOOD, "ok");
const NOTE: (Style, &str) = (CAUTION, "note");
const FAULT: (Style, &str) = (BAD, "fault");

fn tell((style, verdict): (Style, &str), subject: &str, text: &str) -> io::Result<()> {
    let text = several_lines(text.trim_end()).replace('\n', &format!("\n{:15}", ""));
    writeln!(anstream::stdout(), "{style}{verdict:5}{style:#} {subject:8} {text}")
}

pub fn run(options: &Options, manifest: Option<&Path>) -> Result<Outcome> {
    let folder = match &options.package {
        Some(name) => Workspace::find(manifest)?.package(Some(name), None)?.folder().to_owned(),
        None => settings_folder(manifest)?,
    };
    let settings = match CommandSettings::of(&folder) {
        Ok(settings) => settings,
        Err(problem) => {
            tell(FAULT, "settings", &problem)?;
            return Ok(Outcome::WorkLeft);
        }
    };
    let files = Vec::from_iter(settings.files.iter().map(|file| shown(file).to_string()));
    match files.is_empty() {
        true => tell(FINE, "settings", "no mendwright.toml, so the defaults")?,
        false => tell(FINE, "settings", &files.join(", then "))?,
    }

    let (checkup, mut outcome) = (Checkup::of(&folder).map_err(Error::Settings)?, Outcome::Done);
    let mut judge = |subject, is_needed, found: std::result::Result<String, String>| match found {
        Ok(found) => tell(FINE, subject, &found),
        Err(problem) if is_needed => {
            outcome = Outcome::WorkLeft;
            tell(FAULT, subject, &problem)
        }
        Err(problem) => tell(NOTE, subject, &problem),
    };
    judge("browser", true, checkup.browser())?;
    judge("display", settings.headful, checkup.display())?;
    judge("model", true, checkup.model(options.ask_model))?;
    Ok(outcome)
}
