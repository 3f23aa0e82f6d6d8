//! What a test's last run leaves in the output folder, for `cargo mendwright`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Rejection;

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
    /// The replacements that the evidence did not allow a heal to. Only a person may accept one.
    #[serde(default)]
    pub proposals: Vec<Fix>,
    /// The counts and checks of absence whose locator matched nothing as written.
    #[serde(default)]
    pub checks: Vec<Check>,
    /// How the test ended.
    #[serde(default)]
    pub ending: RunEnding,
    /// The calls that built locators which matched as written.
    pub sound: Vec<Site>,
    /// What each call to a model cost.
    pub model_calls: Vec<super::ModelCall>,
}

impl Run {
    /// The version of this format. Version 1 lacks the fields that have a default.
    pub const VERSION: u32 = 2;
    /// The name of its file.
    pub const FILE_NAME: &str = "run.json";
}

/// How a test ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEnding {
    /// All of its steps worked, though under `strict` a heal has then failed it.
    #[default]
    Passed,
    /// It failed.
    Failed,
    /// Under `heal = "try"`, all of its steps worked.
    TriedAndPassed,
    /// Under `heal = "try"`, it failed before its end.
    TriedAndFailed,
}

/// A count or a check of absence. It never heals, so the fix of a stale selector must reach it too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The calls that lead into its frame, each followed by a dot.
    pub frames: String,
    /// The calls of its locator within that frame.
    pub calls: Vec<(String, Site)>,
    /// The route of the page that it ran on.
    pub route: String,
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
    /// Why it was made or, for a proposal, what differs.
    pub reasons: Vec<String>,
    /// What makes it a proposal and no heal.
    #[serde(default)]
    pub proposed: Option<Proposed>,
}

/// What a person needs to judge a proposal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposed {
    /// Why the step did not go on.
    pub cause: ProposalCause,
    /// The element that passing runs used, such as `button "Sign in"`. Empty without memory.
    pub remembered: String,
    /// The element on the page now: the proposed one, or the other one that the locator matches.
    pub found: String,
    /// Whether the step went on with it, as it does under `heal = "try"`.
    pub was_followed: bool,
}

/// Why a step has made a proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalCause {
    /// The locator matches nothing.
    NoMatch,
    /// The locator matches another element than it used to.
    OtherElement,
    /// A check of absence no longer matches an element that is still there.
    StaleCheck,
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
    /// The same as facts, by which a rejection is kept. Version 1 has only the words.
    #[serde(default)]
    pub facts: Option<Rejection>,
}

impl Detour {
    pub(crate) fn by_hand(what: String, facts: Rejection, advice: &str) -> Self {
        Self { what, steps: Vec::new(), advice: advice.to_owned(), facts: Some(facts) }
    }
}

/// New calls in place of some calls of a stretch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// How many of the old calls stay before the new ones.
    pub kept: usize,
    /// The calls that follow them, joined by dots.
    pub calls: String,
    /// How many of the old calls stay after the new ones.
    #[serde(default)]
    pub kept_after: usize,
    /// Calls that find all that the replaced ones did, and so may replace them in a count or a
    /// check of absence. `None` if nothing proves that of any.
    #[serde(default)]
    pub for_checks: Option<String>,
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

    /// What a rejection of it rejects.
    pub(crate) fn rejection(&self) -> Rejection {
        match &self.detour {
            Some(detour) => {
                detour.facts.clone().unwrap_or_else(|| Rejection::from_words(&detour.what))
            }
            None => Rejection::Locator { to: self.proposal() },
        }
    }

    /// The stretch with a replacement made.
    pub fn with(&self, replacement: &Replacement) -> String {
        let mut calls: Vec<&str> = self.calls.iter().map(|(call, _)| call.as_str()).collect();
        calls.splice(self.replaced_range(replacement), [replacement.calls.as_str()]);
        calls.join(".")
    }

    /// Which of the stretch's calls a replacement takes the place of.
    pub fn replaced_range(&self, replacement: &Replacement) -> std::ops::Range<usize> {
        let end = self.calls.len().saturating_sub(replacement.kept_after);
        replacement.kept.min(end)..end
    }
}
