//! An element that a locator has matched in this run, with the digests by which memory recognises
//! it without describing it in full.

use super::MemoryKey;
use super::key::{without_generated, without_numbers};
use crate::dom::{ElementCapture, RememberedElement};
use crate::naming::digest;
use crate::redact::Redactor;

/// An element that a locator has matched in this run, without any healing.
#[derive(Clone)]
pub(crate) struct MatchedElement {
    pub key: MemoryKey,
    /// An exact and a rough digest of the element. The rough one ignores id, classes and numbers,
    /// except for the numbers in a name that contains a price.
    pub(super) digests: [String; 2],
    /// A random number that identifies the DOM node.
    serial: f64,
    /// Where the element's full description is. `None` until that has been determined.
    pub source: Option<FingerprintSource>,
}

/// Where to get the full description (the fingerprint) of an element that a locator has matched.
#[derive(Clone)]
pub(crate) enum FingerprintSource {
    /// This run has found the element before. Holds its index among this run's elements for the
    /// key.
    Earlier(usize),
    /// The memory file has the element. Holds its index among the stored elements for the key.
    Stored(usize),
    /// The element is new to memory, and has just been described.
    New(Box<RememberedElement>),
}

impl MatchedElement {
    /// Computes the element's digests. Secrets are masked first, since a secret could be found
    /// from its digest by trying guesses.
    pub fn new(key: MemoryKey, capture: &ElementCapture, redactor: &Redactor) -> Self {
        let ElementCapture { node, row, serial } = capture;
        // The text of an element that is not a control, such as a heading or a total, may change
        // while the element stays the same. So that text is left out of the digests.
        let name = if node.interactive { node.name.as_str() } else { "" };
        let row = if node.interactive { row.clone() } else { row.replace(&node.text, "") };
        let attributes = |names: [&str; 2]| {
            without_numbers(&names.map(|name| node.attribute(name).unwrap_or_default()).join(" "))
        };
        let own = format!("{} {} {}", node.tag, node.role, attributes(["data-testid", "name"]));
        let name = redactor.mask_secrets(name);
        let row = redactor.mask_secrets(&row);
        // Controls that differ in a price are different controls, so a price keeps its digits.
        let is_amount = name.contains(['$', '€', '£', '¥']);
        let bare_name = if is_amount { name.to_string() } else { without_numbers(&name) };
        let texts = [
            without_generated(&format!("{} {name} {row}", attributes(["id", "class"]))),
            format!("{bare_name} {}", without_numbers(&row)),
        ];
        let digests = texts.map(|text| digest(format!("{own} {text}").as_bytes()));
        Self { key, digests, serial: *serial, source: None }
    }

    /// Returns a digest of the element that ignores its id, classes and numbers, except for the
    /// numbers in a name that contains a price.
    pub fn rough_digest(&self) -> &str {
        &self.digests[1]
    }

    /// Returns whether the same locator matched the same element both times: either the exact
    /// digests agree, or it is the same DOM node and the rough digests agree.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same_node = self.serial == other.serial && self.digests[1] == other.digests[1];
        self.key == other.key && (is_same_node || self.digests[0] == other.digests[0])
    }
}
