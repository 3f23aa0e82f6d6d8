//! Finds the program of a Chromium-based browser on this machine.
//!
//! There are two kinds. A headless shell is a small build that cannot show a window. A full browser
//! is Chrome, Chromium or Edge, which the `headful` setting needs.

use std::path::{Path, PathBuf};

use super::pinned::PinnedBrowser;
use crate::config::Settings;
use crate::protocol::local::{BrowserError, Machine, UsualPlaces, first_executable, named_program};

const HEADLESS_SHELL_NAMES: &[&str] =
    &["chrome-headless-shell", "chromium-headless-shell", "headless_shell"];

/// The program names of full browsers, in order of preference.
const FULL_BROWSER_NAMES: &[&str] = &[
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
    "msedge",
];

/// Where to look on Linux, after the folders on `PATH`.
const LINUX_FOLDERS: &[&str] = &[
    "/usr/bin",
    "/usr/local/bin",
    "/usr/lib64/chromium-browser",
    "/opt/google/chrome",
    "/opt/microsoft/msedge",
    "/snap/bin",
];

/// Paths within an `Applications` folder.
const MACOS_PROGRAMS: &[&str] = &[
    "Google Chrome.app/Contents/MacOS/Google Chrome",
    "Chromium.app/Contents/MacOS/Chromium",
    "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

/// Paths within the folders where Windows installs programs.
const WINDOWS_PROGRAMS: &[&str] = &[
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];

/// Returns the browser to start. If the `browser` setting names one, only that one will do.
/// Otherwise three places are searched in turn: the downloads of `cargo mendwright install`, the
/// folders on `PATH`, and the system's usual places of installation. Within each of the three, a
/// headless shell is preferred to a full browser. With the `headful` setting, only a full browser
/// will do.
pub(super) fn program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    let headful = settings.headful;
    if let Some(named) = settings.named_browser() {
        return match named_program(named)? {
            path if headful && is_headless_shell(&path) => Err(BrowserError::NoWindow(path)),
            path => Ok(path),
        };
    }
    let pinned = [PinnedBrowser::headless_shell().filter(|_| !headful), PinnedBrowser::full()];
    let mut candidates = Vec::new();
    for browser in pinned {
        if let Some(browser) = browser
            && let Some(folder) = settings.browsers_dir()
        {
            candidates.push(folder.join(browser.program()));
        }
    }
    let machine = Machine::current();
    candidates.extend(installed_candidates(&machine, headful));
    first_executable(candidates).ok_or_else(|| not_found(machine.os, headful))
}

/// Returns whether the file name of `program` is that of a headless shell.
pub(super) fn is_headless_shell(program: &Path) -> bool {
    program.file_stem().is_some_and(|stem| HEADLESS_SHELL_NAMES.iter().any(|name| stem == *name))
}

/// Returns every path at which the user or the system may have installed a browser, best first.
fn installed_candidates(machine: &Machine, headful: bool) -> Vec<PathBuf> {
    let shells = if headful { &[] } else { HEADLESS_SHELL_NAMES };
    machine.candidates(&UsualPlaces {
        names: &[shells, FULL_BROWSER_NAMES].concat(),
        linux_folders: LINUX_FOLDERS,
        macos_programs: MACOS_PROGRAMS,
        windows_programs: WINDOWS_PROGRAMS,
    })
}

/// Returns the error for a machine without a browser, with the command that installs one there.
fn not_found(os: &str, headful: bool) -> BrowserError {
    let command = match (os, headful) {
        ("macos", _) => "`brew install --cask google-chrome`",
        ("windows", _) => "`winget install Google.Chrome`",
        (_, true) => "`apt install chromium` on Debian, `snap install chromium` on Ubuntu",
        (_, false) => {
            "`apt install chromium-headless-shell` on Debian, `snap install chromium` on Ubuntu"
        }
    };
    let wanted = match headful {
        true => "Chrome, Chromium or Edge with a window",
        false => "Chrome, Chromium or Edge",
    };
    BrowserError::NotFound { wanted, advice: format!("`cargo mendwright install`, or {command}") }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn candidates(os: &'static str, headful: bool) -> Vec<String> {
        let variable = |name: &str| Some(format!("/{name}").into());
        let paths = installed_candidates(&Machine { os, variable }, headful);
        paths.iter().map(|path| path.display().to_string()).collect()
    }

    #[test]
    fn a_headless_shell_comes_first_unless_a_window_is_wanted() {
        assert_eq!(candidates("linux", false)[0], "/PATH/chrome-headless-shell");
        assert!(!candidates("linux", true).iter().any(|path| path.contains("headless")));
    }

    #[test]
    fn each_system_has_its_usual_places() {
        for (os, place) in [
            ("linux", "/opt/google/chrome/chrome"),
            ("macos", "/HOME/Applications/Chromium.app/Contents/MacOS/Chromium"),
            ("windows", r"/PROGRAMFILES(X86)/Microsoft\Edge\Application\msedge.exe"),
            ("windows", "/PATH/chrome.exe"),
        ] {
            assert!(candidates(os, false).contains(&place.to_owned()), "{place}");
        }
    }

    #[test]
    fn without_a_browser_the_error_says_how_to_get_one() {
        let errors = ["linux", "macos", "windows"].map(|os| not_found(os, false).to_string());
        insta::assert_snapshot!(errors.join("\n"));
    }
}
