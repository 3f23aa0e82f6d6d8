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
    /// A digest of what must be as it was for the decision to hold.
    #[serde(default)]
    pub premise: String,
    /// The model's confidence.
    #[serde(default)]
    pub percent: u8,
    #[serde(default)]
    pub reason: String,
    pub remedy: Remedy<Sought>,
}

/// An element to be found again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sought {
    /// How many of the locator's frames it is within.
    pub depth: usize,
    pub likeness: Likeness,
}
