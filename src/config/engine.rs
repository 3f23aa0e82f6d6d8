//! The browser engines that tests can run in.

use std::fmt;
use std::path::Path;

use super::values::{Value, ValueResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    /// Chrome, Chromium and Edge.
    Chromium,
    Firefox,
}

impl Engine {
    /// Parses the value of the `engine` setting.
    pub(super) fn parse(value: &Value) -> ValueResult<Self> {
        if ["webkit", "safari"].contains(&value.text()?.to_lowercase().as_str()) {
            return Err("WebKit is not supported; the engines are `chromium` and `firefox`".into());
        }
        value.one_of(&[Self::Chromium, Self::Firefox].map(|engine| (engine.name(), engine)))
    }

    /// Returns the engine's name as the `engine` setting spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
        }
    }

    /// Returns the engine of a browser's program, or `None` if the file's name does not show it.
    pub(super) fn of_program(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_string_lossy().to_lowercase();
        if name.contains("firefox") {
            return Some(Self::Firefox);
        }
        let is_chromium =
            ["chrom", "edge", "headless_shell"].iter().any(|part| name.contains(part));
        is_chromium.then_some(Self::Chromium)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chromium => "Chromium",
            Self::Firefox => "Firefox",
        })
    }
}
