//! What a model has decided, kept so that it is paid for once.

use serde::{Deserialize, Serialize};

use crate::dom::Likeness;
use crate::record::Remedy;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The locator with its numbers.
    #[serde(default)]
    pub written: String,
    /// A digest of the page's controls, or of a screenshot, if the decision holds only for those.
    #[serde(default)]
    pub premise: String,
    /// For a wait or another way: what kept the step from going on.
    #[serde(default)]
    pub impediment: Option<Impediment>,
    /// For another way: a digest of the dialogs that were open, where that is known.
    #[serde(default)]
    pub dialogs: Option<String>,
    /// The model's confidence.
    #[serde(default)]
    pub percent: u8,
    #[serde(default)]
    pub reason: String,
    pub remedy: Remedy<Sought>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impediment {
    /// The locator matched nothing.
    Missing,
    /// The element was there, and could not take the step.
    NotReady,
}

/// An element to be found again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sought {
    /// How many of the locator's frames it is within.
    pub depth: usize,
    pub likeness: Likeness,
    /// For `find`: what the elements that it was chosen among said.
    pub peers: Vec<String>,
}
