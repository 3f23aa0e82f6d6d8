//! Finds Firefox's program on this machine.

use std::path::PathBuf;

use crate::config::Settings;
use crate::protocol::local::{BrowserError, Machine, UsualPlaces, first_executable, named_program};

const PLACES: UsualPlaces = UsualPlaces {
    names: &["firefox", "firefox-esr"],
    linux_folders: &["/usr/bin", "/usr/local/bin", "/opt/firefox", "/snap/bin"],
    macos_programs: &["Firefox.app/Contents/MacOS/firefox"],
    windows_programs: &[r"Mozilla Firefox\firefox.exe"],
};

/// Returns the Firefox that the `browser` setting names, or else the first on `PATH` or in the
/// system's usual places of installation.
pub(super) fn program(settings: &Settings) -> Result<PathBuf, BrowserError> {
    if let Some(named) = settings.named_browser() {
        return named_program(named);
    }
    let machine = Machine::current();
    first_executable(machine.candidates(&PLACES)).ok_or_else(|| {
        let advice = match machine.os {
            "macos" => "`brew install --cask firefox`",
            "windows" => "`winget install Mozilla.Firefox`",
            _ => "`apt install firefox-esr` on Debian, `snap install firefox` on Ubuntu",
        };
        BrowserError::NotFound { wanted: "Firefox", advice: advice.to_owned() }
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_usual_places() {
        for (os, place) in [
            ("linux", "/PATH/firefox-esr"),
            ("linux", "/snap/bin/firefox"),
            ("macos", "/Applications/Firefox.app/Contents/MacOS/firefox"),
            ("windows", r"/PROGRAMFILES/Mozilla Firefox\firefox.exe"),
        ] {
            let machine = Machine { os, variable: |name| Some(format!("/{name}").into()) };
            assert!(machine.candidates(&PLACES).contains(&place.into()), "{place}");
        }
    }
}
