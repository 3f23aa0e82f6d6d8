//! `install`: fetches the Chrome for Testing that this release pins, and keeps it if it works.

mod download;

use std::io::Write;
use std::path::Path;
use std::process::Command;

use mendwright::__private::{
    Checkup, CommandSettings, FOLDER_PREFIX, PinnedBrowser, claim_folder, sweep,
};

use crate::Outcome;
use crate::error::{Error, Result};
use crate::terminal::GOOD;
use crate::workspace::settings_folder;

const DEFAULT_SERVER: &str = "https://storage.googleapis.com";

#[derive(clap::Args)]
pub struct Options {
    /// Also fetch the full browser, which showing a window needs
    #[arg(long)]
    headful: bool,
    /// Fetch it again, even if it is there
    #[arg(long)]
    force: bool,
}

pub fn run(options: &Options, manifest: Option<&Path>) -> Result<Outcome> {
    let package_dir = settings_folder(manifest)?;
    let settings = CommandSettings::of(&package_dir).map_err(Error::Settings)?;
    let checkup = Checkup::of(&package_dir).map_err(Error::Settings)?;
    let folder = settings.browsers_dir.ok_or(Error::NoHome)?;
    let folder = std::path::absolute(&folder).map_err(Error::at(&folder))?;
    std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    // An install that was interrupted has left its download here.
    sweep(&folder);
    let server = settings.install_mirror.as_deref().unwrap_or(DEFAULT_SERVER).trim_end_matches('/');

    let full = options.headful.then(PinnedBrowser::full);
    for browser in [PinnedBrowser::headless_shell()].into_iter().chain(full) {
        let browser = browser.ok_or(Error::NoBuild)?;
        let program = folder.join(browser.program());
        if program.is_file() && !options.force {
            checkup.of_browser(&program).browser().map_err(Error::InstalledUnusable)?;
            writeln!(anstream::stdout(), "Already installed: {}", program.display())?;
        } else {
            install(browser, server, &folder, &checkup)?;
            writeln!(anstream::stdout(), "{GOOD}Installed{GOOD:#} {}", program.display())?;
        }
    }
    Ok(Outcome::Done)
}

/// Tests prefer an installed browser, so one that cannot start would spoil a machine that works.
/// It gets its place only after it has been started, and has clicked in a page.
fn install(browser: PinnedBrowser, server: &str, folder: &Path, checkup: &Checkup) -> Result<()> {
    let staging =
        tempfile::TempDir::with_prefix_in(FOLDER_PREFIX, folder).map_err(Error::at(folder))?;
    let _claim = claim_folder(staging.path()).map_err(Error::at(folder))?;
    let unpacked = staging.path().join("unpacked");
    let url = format!("{server}/{}", browser.archive_path());
    download::fetch_and_unpack(&url, &unpacked, &browser.program_in_archive())?;

    let program = unpacked.join(browser.program_in_archive());
    if cfg!(windows) {
        grant_sandbox_access(&program);
    }
    checkup.of_browser(&program).browser().map_err(Error::Unusable)?;

    let home = folder.join(browser.folder());
    if home.exists() {
        // A removal that is cut short would leave a part of the old browser in its place.
        std::fs::rename(&home, staging.path().join("replaced")).map_err(Error::at(&home))?;
    }
    std::fs::rename(&unpacked, &home).map_err(Error::at(&home))
}

/// On Windows, the full browser's sandbox cannot read its own folder until the `setup.exe` beside
/// it has allowed that. Its exit code is not read, since the launch that follows shows the result.
fn grant_sandbox_access(program: &Path) {
    if let Some(folder) = program.parent() {
        let switch = format!("--configure-browser-in-directory={}", folder.display());
        let _ = Command::new(folder.join("setup.exe")).arg(switch).status();
    }
}
