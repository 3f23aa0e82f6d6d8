//! The pinned browser: the one version of Chrome for Testing that `cargo mendwright install`
//! downloads. This file knows its paths on the download server and on disk, both for that command
//! and for the search for an installed browser.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

/// The version of Chrome for Testing that this release installs and prefers.
pub const PINNED_VERSION: &str = "161.0.8219.4";

/// One build of the pinned version: the headless shell or the full browser, for one platform.
#[derive(Clone, Copy, Debug)]
pub struct PinnedBrowser {
    /// Whether this is the headless shell, a smaller build that cannot show a window.
    is_shell: bool,
    /// The platform as Chrome for Testing names it, such as `mac-arm64`.
    platform: &'static str,
}

impl PinnedBrowser {
    /// Returns the headless shell for this machine, or `None` if none is published.
    pub fn headless_shell() -> Option<Self> {
        Some(Self { is_shell: true, platform: platform(OS, ARCH)? })
    }

    /// Returns the full browser for this machine, or `None` if none is published.
    pub fn full() -> Option<Self> {
        Some(Self { is_shell: false, platform: platform(OS, ARCH)? })
    }

    /// Returns the path of the build's zip archive on the download server.
    pub fn archive_path(self) -> String {
        let (platform, name) = (self.platform, self.archive_name());
        format!("chrome-for-testing-public/{PINNED_VERSION}/{platform}/{name}.zip")
    }

    /// Returns the name of the folder that the archive is unpacked into, within the folder of the
    /// `install.dir` setting. The name includes the version, so that releases of Mendwright that
    /// pin different versions never use each other's browser.
    pub fn folder(self) -> String {
        format!("{}-{PINNED_VERSION}", if self.is_shell { "headless-shell" } else { "chrome" })
    }

    /// Returns the path of the browser's program within the archive.
    pub fn program_in_archive(self) -> PathBuf {
        let program = match (self.is_shell, &self.platform[..3]) {
            (true, "win") => "chrome-headless-shell.exe",
            (true, _) => "chrome-headless-shell",
            (false, "win") => "chrome.exe",
            (false, "mac") => {
                "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
            }
            (false, _) => "chrome",
        };
        PathBuf::from(self.archive_name()).join(program)
    }

    /// Returns the path of the installed program, relative to the `install.dir` setting.
    pub fn program(self) -> PathBuf {
        PathBuf::from(self.folder()).join(self.program_in_archive())
    }

    fn archive_name(self) -> String {
        let product = if self.is_shell { "chrome-headless-shell" } else { "chrome" };
        format!("{product}-{}", self.platform)
    }
}

/// Returns Chrome for Testing's name for a platform, or `None` if it has no build for it.
fn platform(os: &str, arch: &str) -> Option<&'static str> {
    match (os, arch) {
        ("linux", "x86_64") => Some("linux64"),
        ("linux", "aarch64") => Some("linux-arm64"),
        ("macos", "x86_64") => Some("mac-x64"),
        ("macos", "aarch64") => Some("mac-arm64"),
        ("windows", "x86") => Some("win32"),
        // Windows on ARM emulates x64.
        ("windows", _) => Some("win64"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case(
        "linux",
        "aarch64",
        true,
        "linux-arm64/chrome-headless-shell-linux-arm64",
        "chrome-headless-shell"
    )]
    #[case("linux", "aarch64", false, "linux-arm64/chrome-linux-arm64", "chrome")]
    #[case(
        "macos",
        "x86_64",
        true,
        "mac-x64/chrome-headless-shell-mac-x64",
        "chrome-headless-shell"
    )]
    #[case(
        "macos",
        "aarch64",
        false,
        "mac-arm64/chrome-mac-arm64",
        "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
    )]
    #[case(
        "windows",
        "x86",
        true,
        "win32/chrome-headless-shell-win32",
        "chrome-headless-shell.exe"
    )]
    #[case("windows", "aarch64", false, "win64/chrome-win64", "chrome.exe")]
    fn each_machine_has_its_archive_and_program(
        #[case] os: &str,
        #[case] arch: &str,
        #[case] is_shell: bool,
        #[case] archive: &str,
        #[case] program: &str,
    ) {
        let browser = PinnedBrowser { is_shell, platform: platform(os, arch).unwrap() };
        let path = format!("chrome-for-testing-public/{PINNED_VERSION}/{archive}.zip");
        assert_eq!(browser.archive_path(), path);
        let top_folder = PathBuf::from(archive.split_once('/').unwrap().1);
        assert_eq!(browser.program_in_archive(), top_folder.join(program));
    }
}
