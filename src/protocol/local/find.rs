//! Looks for a browser's program on this machine. Each back end knows the names and the places of
//! its own browsers.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::error::BrowserError;

/// Returns the program that the `browser` setting names, which is a path or a name on `PATH`.
pub(in crate::protocol) fn named_program(named: &Path) -> Result<PathBuf, BrowserError> {
    let machine = Machine::current();
    let mut candidates = Vec::new();
    for folder in machine.path_folders() {
        candidates.push(machine.program_path(&folder, named));
    }
    candidates.push(named.to_owned());
    first_executable(candidates).ok_or_else(|| BrowserError::NotAProgram(named.to_owned()))
}

pub(in crate::protocol) fn first_executable(paths: Vec<PathBuf>) -> Option<PathBuf> {
    paths.into_iter().find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &std::fs::Metadata| true;
    path.metadata().is_ok_and(|file| file.is_file() && may_run(&file))
}

/// Returns whether a browser could show a window. Windows and macOS are assumed to have a display.
pub(crate) fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// The operating system and the environment, as values that unit tests can replace.
pub(in crate::protocol) struct Machine {
    /// The system's name, as in `std::env::consts::OS`.
    pub os: &'static str,
    /// Reads an environment variable.
    pub variable: fn(&str) -> Option<OsString>,
}

/// Where the browsers of one engine are usually installed.
pub(in crate::protocol) struct UsualPlaces<'a> {
    /// The names of the programs, in order of preference.
    pub names: &'a [&'a str],
    /// The folders in which to look for those names on Linux.
    pub linux_folders: &'a [&'a str],
    /// Paths within an `Applications` folder.
    pub macos_programs: &'a [&'a str],
    /// Paths within the folders where Windows installs programs.
    pub windows_programs: &'a [&'a str],
}

impl Machine {
    pub fn current() -> Self {
        Self { os: env::consts::OS, variable: |name| env::var_os(name) }
    }

    /// Returns every path at which a browser may be, best first. The folders on `PATH` come before
    /// the usual places of installation.
    pub fn candidates(&self, places: &UsualPlaces) -> Vec<PathBuf> {
        let programs_in = |folders: Vec<PathBuf>| -> Vec<PathBuf> {
            let mut programs = Vec::new();
            for name in places.names {
                for folder in &folders {
                    programs.push(self.program_path(folder, Path::new(name)));
                }
            }
            programs
        };
        let folder = |name| (self.variable)(name).map(PathBuf::from);
        let mut candidates = programs_in(self.path_folders());
        let mut roots = Vec::new();
        let programs = match self.os {
            "macos" => {
                roots.push(PathBuf::from("/Applications"));
                roots.extend(folder("HOME").map(|home| home.join("Applications")));
                places.macos_programs
            }
            "windows" => {
                for name in ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"] {
                    roots.extend(folder(name));
                }
                places.windows_programs
            }
            _ => {
                let folders = places.linux_folders.iter().map(PathBuf::from).collect();
                candidates.extend(programs_in(folders));
                &[]
            }
        };
        for program in programs {
            for root in &roots {
                candidates.push(root.join(program));
            }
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
}
