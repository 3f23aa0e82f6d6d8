//! What a test's last passing run leaves in the output folder, for `cargo mendwright`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A run of one test, as `run.json` in its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// [`Run::VERSION`] of the release that wrote it.
    pub version: u32,
    /// The test's path, from its binary's name on.
    pub test: String,
    /// Its memory file, which need not exist. `None` if memory is off.
    pub memory: Option<PathBuf>,
    /// The source files that it names.
    pub sources: Vec<Source>,
    /// The heals that wait for review.
    pub fixes: Vec<Fix>,
    /// The calls that built locators which matched as written.
    pub sound: Vec<Site>,
    /// What each call to a model cost.
    pub model_calls: Vec<super::ModelCall>,
}

impl Run {
    /// The version of this format.
    pub const VERSION: u32 = 1;
    /// The name of its file.
    pub const FILE_NAME: &str = "run.json";
}

/// A source file as it was at the run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// As the compiler named it.
    pub file: String,
    /// Where it is.
    pub path: PathBuf,
    /// A digest of its bytes.
    pub digest: String,
}

/// The place of a method's name in the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    /// As the compiler named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, as displayed.
    pub column: u32,
}

impl From<&std::panic::Location<'_>> for Site {
    fn from(site: &std::panic::Location<'_>) -> Self {
        Self { file: site.file().to_owned(), line: site.line(), column: site.column() }
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A heal of one stretch of a locator: all of it, or what lies in one frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// The calls before the stretch, each followed by a dot.
    pub frames: String,
    /// The calls of the stretch.
    pub calls: Vec<(String, Site)>,
    /// Each finds the element and no other. The steadiest is first.
    pub replacements: Vec<Replacement>,
    /// What was done for the step, if that was no change of locator. There are no replacements then.
    pub detour: Option<Detour>,
    /// The route that memory files it under.
    pub route: String,
    /// From 0 to 1.
    pub confidence: f64,
    /// Why it was made.
    pub reasons: Vec<String>,
}

/// Something that was done on a model's advice to make a step work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detour {
    /// In words, such as "pressed Escape first".
    pub what: String,
    /// The same as calls on the page, if it can be written so.
    pub steps: Vec<String>,
    /// What a person should do about it otherwise.
    pub advice: String,
}

impl Detour {
    pub(crate) fn by_hand(what: String, advice: &str) -> Self {
        Self { what, steps: Vec::new(), advice: advice.to_owned() }
    }
}

/// New calls in place of the last calls of a stretch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// How many of the old calls stay.
    pub kept: usize,
    /// The calls that follow them, joined by dots.
    pub calls: String,
}

impl Fix {
    /// The stretch as it is written.
    pub fn old(&self) -> String {
        self.calls.iter().map(|(call, _)| call.as_str()).collect::<Vec<_>>().join(".")
    }

    /// The stretch with the best replacement made, or the detour.
    pub fn proposal(&self) -> String {
        let detour = self.detour.as_ref().map(|detour| detour.what.clone());
        detour.or_else(|| self.replacements.first().map(|best| self.with(best))).unwrap_or_default()
    }

    /// The stretch with a replacement made.
    pub fn with(&self, replacement: &Replacement) -> String {
        let kept = self.calls.iter().take(replacement.kept).map(|(call, _)| call.as_str());
        kept.chain([replacement.calls.as_str()]).collect::<Vec<_>>().join(".")
    }
}
