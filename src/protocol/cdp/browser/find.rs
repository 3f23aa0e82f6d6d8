//! Where browsers are installed.

use std::env;
use std::path::{Path, PathBuf};

use super::{BrowserError, PinnedBrowser};
use crate::config::Settings;

const SHELL_NAMES: &[&str] =
    &["chrome-headless-shell", "chromium-headless-shell", "headless_shell"];

const FULL_NAMES: &[&str] = &[
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
    "msedge",
];

const LINUX_FOLDERS: &[&str] = &[
    "/usr/bin",
    "/usr/local/bin",
    "/usr/lib64/chromium-browser",
    "/opt/google/chrome",
    "/opt/microsoft/msedge",
    "/snap/bin",
];

const MACOS_APPS: &[&str] = &["Google Chrome", "Chromium", "Microsoft Edge"];

const WINDOWS_PROGRAMS: &[&str] = &[
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];

/// The browser to start: the one that was named, else the pinned one, else a headless shell, else a
/// full browser.
pub(crate) fn program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    let (named, headful) = (settings.browser.as_deref(), settings.headful);
    let machine = Machine { os: env::consts::OS, variable: &|name| env::var_os(name) };
    let Some(named) = named else {
        let pinned = [PinnedBrowser::headless_shell().filter(|_| !headful), PinnedBrowser::full()];
        let pinned = pinned.into_iter().flatten();
        let installed = pinned.filter_map(|it| Some(settings.browsers_dir()?.join(it.program())));
        let found = installed.chain(machine.candidates(headful)).find(|path| is_program(path));
        return found.ok_or_else(|| machine.not_found(headful));
    };
    let on_path = machine.path_folders().into_iter().map(|folder| machine.file_in(&folder, named));
    match on_path.chain([named.to_owned()]).find(|path| is_program(path)) {
        Some(path) if headful && is_headless_shell(&path) => Err(BrowserError::NoWindow(path)),
        Some(path) => Ok(path),
        None => Err(BrowserError::NotAProgram(named.to_owned())),
    }
}

pub(crate) fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub(super) fn is_headless_shell(program: &Path) -> bool {
    program.file_stem().is_some_and(|stem| SHELL_NAMES.iter().any(|name| stem == *name))
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &std::fs::Metadata| true;
    path.metadata().is_ok_and(|file| file.is_file() && may_run(&file))
}

struct Machine<'a> {
    os: &'a str,
    variable: &'a dyn Fn(&str) -> Option<std::ffi::OsString>,
}

impl Machine<'_> {
    /// Every place to look, best first. What is on `PATH` beats what is merely installed.
    fn candidates(&self, headful: bool) -> Vec<PathBuf> {
        let shells = if headful { &[] } else { SHELL_NAMES };
        let programs_in = |folders: Vec<PathBuf>| -> Vec<PathBuf> {
            let in_each = |name| folders.iter().map(move |f| self.file_in(f, Path::new(name)));
            shells.iter().chain(FULL_NAMES).flat_map(in_each).collect()
        };
        let folder = |name| (self.variable)(name).map(PathBuf::from);
        let mut candidates = programs_in(self.path_folders());
        match self.os {
            "macos" => {
                let roots = [Some(PathBuf::from("/")), folder("HOME")];
                for app in MACOS_APPS {
                    let inside = format!("Applications/{app}.app/Contents/MacOS/{app}");
                    candidates.extend(roots.iter().flatten().map(|root| root.join(&inside)));
                }
            }
            "windows" => {
                let roots = ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"].map(folder);
                for program in WINDOWS_PROGRAMS {
                    candidates.extend(roots.iter().flatten().map(|root| root.join(program)));
                }
            }
            _ => candidates.extend(programs_in(LINUX_FOLDERS.iter().map(PathBuf::from).collect())),
        }
        candidates
    }

    fn path_folders(&self) -> Vec<PathBuf> {
        let path = (self.variable)("PATH").unwrap_or_default();
        env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
    }

    fn file_in(&self, folder: &Path, program: &Path) -> PathBuf {
        let path = folder.join(program);
        if self.os == "windows" && path.extension().is_none() {
            return path.with_extension("exe");
        }
        path
    }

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
