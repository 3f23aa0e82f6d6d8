//! The decisions of a vision model, as a test's memory file stores them. A memory file is a
//! committed file with what the test's passing runs have learned.
//!
//! The model is asked when a step (one action or assertion of a test) cannot go on by itself, or
//! must judge what the page shows. A later run that is in the same situation repeats the stored
//! decision, instead of paying for another call to the model.

use serde::{Deserialize, Serialize};

use crate::dom::RememberedElement;
use crate::record::Remedy;

/// What a model decided for one step, with the conditions under which the decision may be repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The step's locator with numbers such as the one in `#cancel-1042` kept. The file's entry
    /// that holds this decision is for `#cancel-*`, so this field tells apart the locators that
    /// share the entry.
    #[serde(default)]
    pub written: String,
    /// A digest of the page's controls and headings, or of a screenshot, if the decision is valid
    /// only while the page gives the same digest. Otherwise empty.
    #[serde(default, rename = "premise")]
    pub page_digest: String,
    /// For a decision to wait or to make moves such as scrolling: why the step was stuck.
    #[serde(default, rename = "impediment")]
    pub stuck_reason: Option<StuckReason>,
    /// For a decision to make moves that help a stuck step: a digest of the dialogs that were open,
    /// if known.
    #[serde(default)]
    pub dialogs: Option<String>,
    /// The model's confidence, from 0 to 100.
    #[serde(default)]
    pub percent: u8,
    /// Whether a second model has agreed. While `ai.second` is set, only such a decision is
    /// repeated.
    #[serde(default, rename = "agreed")]
    pub is_agreed: bool,
    /// The model's explanation.
    #[serde(default)]
    pub reason: String,
    /// What the model said to do.
    pub remedy: Remedy<ChosenElement>,
}

/// Why a step was stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StuckReason {
    /// The locator matched nothing.
    Missing,
    /// The element was found but was not ready for the step, for example because it was covered.
    NotReady,
}

/// An element that a model chose, described so that a later run can find it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChosenElement {
    /// How many of the locator's frames enclose the element. 0 is the page's main document.
    pub depth: usize,
    #[serde(rename = "likeness", deserialize_with = "super::toml_reader::through_json_value")]
    pub remembered: RememberedElement,
    /// For `page.find(…)`: the texts of the similar elements among which the model chose. A choice
    /// such as "the cheapest plan" is valid only while these texts stay the same.
    pub peers: Vec<String>,
}
