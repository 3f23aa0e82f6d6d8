//! The format of `run.json`, in which a test's last run leaves its heals and proposals for
//! `cargo mendwright review`.
//!
//! A locator is a chain of calls, such as `locator("form").get_by_text("Save")`. If it enters
//! frames, the calls that search one document form a *segment*. A *fix* concerns one segment. It
//! either changes that segment's calls, or describes something else that has made the step work,
//! such as pressing Escape first.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. A *proposal* is a replacement locator
//! that is too uncertain to use until a person accepts it. A *check of absence* asserts that
//! something is not there, as `to_be_hidden` does. *Memory* is a file for each test that describes
//! the elements which its passing runs used.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::rejection::Rejection;
use super::remedy::ModelCall;
use crate::redact::Redactor;

/// A run of one test, as `run.json` in its folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct RunFile {
    /// [`RunFile::VERSION`] of the release that wrote it.
    pub version: u32,
    /// The test's path, starting with the name of its binary.
    pub test: String,
    /// The project, a `[projects.NAME]` table of the settings, that the test ran in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The test's memory file, which need not exist. `None` if memory is off.
    pub memory: Option<PathBuf>,
    /// The source files that the other fields refer to.
    pub sources: Vec<SourceVersion>,
    /// The heals that wait for review.
    pub fixes: Vec<Fix>,
    /// The replacements that were too uncertain for a heal. Only a person may accept one.
    #[serde(default)]
    pub proposals: Vec<Fix>,
    /// The locators that still work but may break, each with a replacement that is less likely to,
    /// or with none if that use of the locator has none.
    #[serde(default)]
    pub steadier: Vec<Fix>,
    /// The steps that count elements or check their absence, and whose locator matched nothing as
    /// it is written in the source.
    #[serde(default)]
    pub checks: Vec<EmptyCheck>,
    /// How the test ended.
    #[serde(default)]
    pub ending: RunEnding,
    /// For each locator that matched without healing, where its calls are in the source.
    #[serde(rename = "sound")]
    pub matching_sites: Vec<Site>,
    /// What each call to a model cost.
    pub model_calls: Vec<ModelCall>,
}

impl RunFile {
    /// The version of this format. Version 1 lacks the fields that have a default.
    pub const VERSION: u32 = 2;
    /// The name of its file.
    pub const FILE_NAME: &str = "run.json";

    /// Returns a text such as "pays has healed it to locator(…)", which names the test and the
    /// calls that replace the locator call `call`. `json` is the text of a run file. Returns `None`
    /// unless the file has a heal whose first replacement takes the place of `call`.
    ///
    /// This reads the few fields that it needs from plain JSON, since the code that reads a whole
    /// `RunFile` is compiled only for the command.
    pub(crate) fn describe_heal_in(json: &str, call: &str) -> Option<String> {
        let file: Value = serde_json::from_str(json).ok()?;
        for fix in file["fixes"].as_array()? {
            let best = &fix["replacements"][0];
            let Some(new_calls) = best["calls"].as_str() else { continue };
            let calls = fix["calls"].as_array()?;
            let [kept, kept_after] =
                ["kept", "kept_after"].map(|key| best[key].as_u64().unwrap_or(0) as usize);
            let replaced = calls.get(kept..calls.len().saturating_sub(kept_after));
            if replaced.unwrap_or_default().iter().any(|call_and_site| call_and_site[0] == call) {
                return Some(format!("{} has healed it to {new_calls}", file["test"].as_str()?));
            }
        }
        None
    }
}

/// How a test ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(rename_all = "snake_case")]
pub enum RunEnding {
    /// All steps worked. The setting `heal = "strict"`, which fails a test that needed a heal, may
    /// still have failed the test afterwards.
    #[default]
    Passed,
    /// The test failed.
    Failed,
    /// All steps worked under the setting `heal = "try"`, with which a step also goes on with the
    /// element of a proposal.
    TriedAndPassed,
    /// Under `heal = "try"`, the test failed before its end.
    TriedAndFailed,
}

/// A step that counts elements or checks their absence, and whose locator matched nothing. Such a
/// step never heals, so when a review fixes the same selector in another step, it must fix this
/// step too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct EmptyCheck {
    /// The calls that lead into the check's frame, each followed by a dot.
    pub frames: String,
    /// The calls of the locator within that frame, each with its place in the source.
    pub calls: Vec<(String, Site)>,
    /// The path of the URL of the page that the check ran on, with `*` in place of ids.
    pub route: String,
}

/// Identifies a source file as it was during the run, so that a review can tell if it has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct SourceVersion {
    /// The file's name as the compiler gave it.
    pub file: String,
    /// The file's full path.
    pub path: PathBuf,
    /// A digest of the file's bytes.
    pub digest: String,
}

/// The place of a method's name in the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Site {
    /// The file's name as the compiler gave it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, by the width that the characters have on screen.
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

/// A heal or a proposal for one segment of a locator.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Fix {
    /// The calls before the segment, each followed by a dot.
    pub frames: String,
    /// The calls of the segment, each with its place in the source.
    pub calls: Vec<(String, Site)>,
    /// Alternatives that each find the element and no other. The least likely to break is first.
    pub replacements: Vec<Replacement>,
    /// What was done for the step in place of changing its locator. `replacements` is empty then.
    pub detour: Option<Detour>,
    /// The path of the page's URL, with `*` in place of ids, as the test's memory file has it.
    pub route: String,
    /// How sure the fix is, from 0 to 1.
    pub confidence: f64,
    /// Why the heal was made or, for a proposal, how the element differs from the remembered one.
    pub reasons: Vec<String>,
    /// Set if this is a proposal, and `None` for a heal.
    #[serde(default)]
    pub proposed: Option<ProposalDetails>,
}

/// What a person needs to judge a proposal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct ProposalDetails {
    /// Why the step has made the proposal.
    pub cause: ProposalCause,
    /// The element that passing runs used, such as `button "Sign in"`. Empty without memory.
    pub remembered: String,
    /// The element on the page now: the proposed one, or the other one that the locator matches.
    pub found: String,
    /// Whether the step went on with the proposed element, as it does under `heal = "try"`.
    pub was_followed: bool,
    /// Whether the step sends input, such as a click, and does not assert or read anything.
    #[serde(default)]
    pub is_for_action: bool,
}

/// Why a step has made a proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
#[serde(rename_all = "snake_case")]
pub enum ProposalCause {
    /// The locator matches nothing.
    NoMatch,
    /// The locator matches another element than it used to.
    OtherElement,
    /// The locator of a check of absence no longer matches an element that it used to match,
    /// although that element is still on the page.
    StaleCheck,
}

/// Something that was done on an AI model's advice to make a step work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Detour {
    /// What was done, in words, such as "pressed Escape first".
    pub what: String,
    /// The detour as calls that could be added to the test. Empty if it cannot be written as calls.
    pub steps: Vec<String>,
    /// What a person should do if there are no `steps`.
    pub advice: String,
    /// The detour as data, which memory stores if a review rejects the detour. `None` in a file of
    /// version 1, which has only the words in `what`.
    #[serde(default)]
    pub facts: Option<Rejection>,
}

impl Detour {
    /// A detour that a review cannot write into the test, so that a person must follow `advice`.
    pub(crate) fn by_hand(what: String, facts: Rejection, advice: &str) -> Self {
        Self { what, steps: Vec::new(), advice: advice.to_owned(), facts: Some(facts) }
    }
}

/// New calls in place of some calls of a segment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "command", derive(serde::Deserialize))]
pub struct Replacement {
    /// How many of the old calls stay before the new ones.
    pub kept: usize,
    /// The new calls, joined by dots.
    pub calls: String,
    /// How many of the old calls stay after the new ones.
    #[serde(default)]
    pub kept_after: usize,
    /// Calls that match every element which the replaced calls used to match, and so may replace
    /// them in a count or a check of absence. `None` if no such calls are known.
    #[serde(default)]
    pub for_checks: Option<String>,
}

impl Fix {
    /// The segment as it is written.
    pub fn old(&self) -> String {
        self.calls.iter().map(|(call, _)| call.as_str()).collect::<Vec<_>>().join(".")
    }

    /// Returns the detour's description if there is a detour, and otherwise the segment with the
    /// best replacement applied. Empty if there is neither. This applies to heals as well as to
    /// proposals.
    pub fn proposal(&self) -> String {
        let detour = self.detour.as_ref().map(|detour| detour.what.clone());
        detour.or_else(|| self.replacements.first().map(|best| self.with(best))).unwrap_or_default()
    }

    /// The change that memory stores if a review rejects this fix.
    pub(crate) fn rejection(&self) -> Rejection {
        match &self.detour {
            Some(detour) => {
                detour.facts.clone().unwrap_or_else(|| Rejection::from_words(&detour.what))
            }
            None => Rejection::Locator { to: self.proposal() },
        }
    }

    /// Removes the code in which `redactor` finds a secret: a replacement, a replacement's
    /// `for_checks`, or all of the detour's `steps` if one of them has a secret. A fix can hold
    /// such code because a text may become known as a secret only after the step has healed. If the
    /// code were kept, the secret in it would be masked in `run.json`, and a review would write the
    /// mask into the test's source.
    pub(crate) fn drop_code_with_secrets(&mut self, redactor: &Redactor) {
        self.replacements.retain(|replacement| !redactor.finds_secret_in(&replacement.calls));
        for replacement in &mut self.replacements {
            replacement.for_checks.take_if(|calls| redactor.finds_secret_in(calls));
        }
        if let Some(detour) = &mut self.detour
            && detour.steps.iter().any(|step| redactor.finds_secret_in(step))
        {
            detour.steps.clear();
        }
    }

    /// The segment with `replacement` applied.
    pub fn with(&self, replacement: &Replacement) -> String {
        let mut calls: Vec<&str> = self.calls.iter().map(|(call, _)| call.as_str()).collect();
        calls.splice(self.replaced_range(replacement), [replacement.calls.as_str()]);
        calls.join(".")
    }

    /// Which of the segment's calls a replacement takes the place of.
    pub fn replaced_range(&self, replacement: &Replacement) -> std::ops::Range<usize> {
        let end = self.calls.len().saturating_sub(replacement.kept_after);
        replacement.kept.min(end)..end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heal_is_described_only_for_the_calls_that_it_replaces() {
        let site = Site { file: "e2e.rs".to_owned(), line: 1, column: 1 };
        let best =
            Replacement { kept: 1, calls: "new".to_owned(), kept_after: 1, for_checks: None };
        let fix = |replacements| Fix {
            frames: String::new(),
            calls: ["list", "old", "first"].map(|call| (call.to_owned(), site.clone())).into(),
            replacements,
            detour: None,
            route: String::new(),
            confidence: 1.0,
            reasons: Vec::new(),
            proposed: None,
        };
        let fixes = vec![fix(Vec::new()), fix(vec![best])];
        let file = RunFile { test: "pays".to_owned(), fixes, ..RunFile::default() };
        let json = serde_json::to_string(&file).unwrap();
        assert_eq!(
            ["list", "old", "first"].map(|call| RunFile::describe_heal_in(&json, call)),
            [None, Some("pays has healed it to new".to_owned()), None]
        );
    }
}
