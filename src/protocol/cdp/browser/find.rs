//! Finds the program of a Chromium-based browser on this machine.
//!
//! There are two kinds. A headless shell is a small build that cannot show a window. A full browser
//! is Chrome, Chromium or Edge, which the `headful` setting needs.

use std::env;
use std::path::{Path, PathBuf};

use super::error::BrowserError;
use super::pinned::PinnedBrowser;
use crate::config::Settings;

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

/// The names of apps in an `Applications` folder.
const MACOS_APPS: &[&str] = &["Google Chrome", "Chromium", "Microsoft Edge"];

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
pub(crate) fn program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    let headful = settings.headful;
    let machine = Machine { os: env::consts::OS, variable: &|name| env::var_os(name) };
    let Some(named) = settings.browser.as_deref() else {
        let pinned = [PinnedBrowser::headless_shell().filter(|_| !headful), PinnedBrowser::full()];
        let mut candidates = Vec::new();
        for browser in pinned {
            if let Some(browser) = browser
                && let Some(folder) = settings.browsers_dir()
            {
                candidates.push(folder.join(browser.program()));
            }
        }
        candidates.extend(machine.candidates(headful));
        let found = first_executable(candidates);
        return found.ok_or_else(|| machine.not_found(headful));
    };
    let mut candidates = Vec::new();
    for folder in machine.path_folders() {
        candidates.push(machine.program_path(&folder, named));
    }
    candidates.push(named.to_owned());
    match first_executable(candidates) {
        Some(path) if headful && is_headless_shell(&path) => Err(BrowserError::NoWindow(path)),
        Some(path) => Ok(path),
        None => Err(BrowserError::NotAProgram(named.to_owned())),
    }
}

fn first_executable(paths: Vec<PathBuf>) -> Option<PathBuf> {
    paths.into_iter().find(|path| is_executable(path))
}

/// Like [`program`], but also fails if a window is wanted and there is no display to show it on.
pub(crate) fn usable_program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    if settings.headful && !has_display() {
        return Err(BrowserError::NoDisplay);
    }
    program(settings)
}

/// Returns whether a browser could show a window. Windows and macOS are assumed to have a display.
pub(crate) fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Returns whether the file name of `program` is that of a headless shell.
pub(super) fn is_headless_shell(program: &Path) -> bool {
    program.file_stem().is_some_and(|stem| HEADLESS_SHELL_NAMES.iter().any(|name| stem == *name))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &std::fs::Metadata| true;
    path.metadata().is_ok_and(|file| file.is_file() && may_run(&file))
}

/// The operating system and the environment, as values that unit tests can replace.
struct Machine<'a> {
    /// The system's name, as in `std::env::consts::OS`.
    os: &'a str,
    /// Reads an environment variable.
    variable: &'a dyn Fn(&str) -> Option<std::ffi::OsString>,
}

impl Machine<'_> {
    /// Returns every path at which a browser may be, best first. The folders on `PATH` come before
    /// the usual places of installation.
    fn candidates(&self, headful: bool) -> Vec<PathBuf> {
        let shells = if headful { &[] } else { HEADLESS_SHELL_NAMES };
        let programs_in = |folders: Vec<PathBuf>| -> Vec<PathBuf> {
            let mut programs = Vec::new();
            for name in [shells, FULL_BROWSER_NAMES].concat() {
                for folder in &folders {
                    programs.push(self.program_path(folder, Path::new(name)));
                }
            }
            programs
        };
        let folder = |name| (self.variable)(name).map(PathBuf::from);
        let mut candidates = programs_in(self.path_folders());
        match self.os {
            "macos" => {
                let mut roots = vec![PathBuf::from("/")];
                roots.extend(folder("HOME"));
                for app in MACOS_APPS {
                    let inside = format!("Applications/{app}.app/Contents/MacOS/{app}");
                    for root in &roots {
                        candidates.push(root.join(&inside));
                    }
                }
            }
            "windows" => {
                let mut roots = Vec::new();
                for name in ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"] {
                    roots.extend(folder(name));
                }
                for program in WINDOWS_PROGRAMS {
                    for root in &roots {
                        candidates.push(root.join(program));
                    }
                }
            }
            _ => candidates.extend(programs_in(LINUX_FOLDERS.iter().map(PathBuf::from).collect())),
        }
        candidates
    }

    /// Returns the folders on `PATH`, without the relative ones.
    fn path_folders(&self) -> Vec<PathBuf> {
        let path = (self.variable)("PATH").unwrap_or_default();
        env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
    }

    /// Joins `folder` and `program`, and adds `.exe` on Windows if there is no extension.
    fn program_path(&self, folder: &Path, program: &Path) -> PathBuf {
        let path = folder.join(program);
        if self.os == "windows" && path.extension().is_none() {
            return path.with_extension("exe");
        }
        path
    }

    /// Returns the error for a machine without a browser, with the command that installs one there.
    fn not_found(&self, headful: bool) -> BrowserError {
        let advice = match (self.os, headful) {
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
        BrowserError::NotFound { wanted, advice }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn candidates(os: &str, headful: bool) -> Vec<String> {
        let variable = |name: &str| Some(format!("/{name}").into());
        let paths = Machine { os, variable: &variable }.candidates(headful);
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
        let errors = ["linux", "macos", "windows"]
            .map(|os| Machine { os, variable: &|_| None }.not_found(false).to_string());
        insta::assert_snapshot!(errors.join("\n"));
    }
}
