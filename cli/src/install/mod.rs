//! The `install` command: downloads the version of Chrome for Testing that this release pins, and
//! keeps it only if it works on this machine.

mod download;

use std::io::Write;
use std::path::Path;
use std::process::Command;

use mendwright::__private::{
    CommandSettings, Doctor, FOLDER_PREFIX, PinnedBrowser, lock_folder, remove_abandoned_folders,
};

use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::terminal::GOOD;
use crate::workspace::settings_folder;

const DEFAULT_SERVER: &str = "https://storage.googleapis.com";

#[derive(clap::Args)]
pub struct InstallOptions {
    /// Also fetch the full browser, which showing a window needs
    #[arg(long)]
    headful: bool,
    /// Fetch it again, even if it is there
    #[arg(long)]
    force: bool,
}

pub fn run(options: &InstallOptions, manifest: Option<&Path>) -> Result<Outcome> {
    let package_dir = settings_folder(manifest)?;
    let settings = CommandSettings::of(&package_dir).map_err(Error::Settings)?;
    let doctor = Doctor::for_package(&package_dir).map_err(Error::Settings)?;
    let folder = settings.browsers_dir.ok_or(Error::NoHome)?;
    let folder = std::path::absolute(&folder).map_err(Error::at(&folder))?;
    std::fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    // Remove any temporary folder that an interrupted install has left here.
    remove_abandoned_folders(&folder);
    let server = settings.install_mirror.as_deref().unwrap_or(DEFAULT_SERVER).trim_end_matches('/');

    let full = options.headful.then(PinnedBrowser::full);
    for browser in [PinnedBrowser::headless_shell()].into_iter().chain(full) {
        let browser = browser.ok_or(Error::NoBrowserBuild)?;
        let program = folder.join(browser.program());
        if program.is_file() && !options.force {
            doctor
                .for_browser_program(&program)
                .check_browser()
                .map_err(Error::InstalledBrowserFails)?;
            writeln!(anstream::stdout(), "Already installed: {}", program.display())?;
        } else {
            install(browser, server, &folder, &doctor)?;
            writeln!(anstream::stdout(), "{GOOD}Installed{GOOD:#} {}", program.display())?;
        }
    }
    Ok(Outcome::Done)
}

/// Downloads one browser into `folder`. Tests prefer an installed browser to the system's, so
/// installing one that cannot start would break a machine on which tests work. The browser is
/// therefore unpacked in a temporary folder, and moved into place only after it has started and
/// clicked in a page.
fn install(browser: PinnedBrowser, server: &str, folder: &Path, doctor: &Doctor) -> Result<()> {
    let staging =
        tempfile::TempDir::with_prefix_in(FOLDER_PREFIX, folder).map_err(Error::at(folder))?;
    // While this lock is held, another install does not remove the temporary folder.
    let _claim = lock_folder(staging.path()).map_err(Error::at(folder))?;
    let unpacked = staging.path().join("unpacked");
    let url = format!("{server}/{}", browser.archive_path());
    download::fetch_and_unpack(&url, &unpacked, &browser.program_in_archive())?;

    let program = unpacked.join(browser.program_in_archive());
    if cfg!(windows) {
        grant_sandbox_access(&program);
    }
    doctor.for_browser_program(&program).check_browser().map_err(Error::NewBrowserFails)?;

    let destination = folder.join(browser.folder());
    if destination.exists() {
        // Move the old browser away in one step. Deleting it could be interrupted, and leave a part
        // of it in place.
        std::fs::rename(&destination, staging.path().join("replaced"))
            .map_err(Error::at(&destination))?;
    }
    std::fs::rename(&unpacked, &destination).map_err(Error::at(&destination))
}

/// On Windows, the full browser's sandbox cannot read the browser's folder until the `setup.exe` in
/// that folder has granted access. The exit code is ignored, since the launch that follows shows
/// whether it worked.
fn grant_sandbox_access(program: &Path) {
    if let Some(folder) = program.parent() {
        let switch = format!("--configure-browser-in-directory={}", folder.display());
        let _ = Command::new(folder.join("setup.exe")).arg(switch).status();
    }
}
