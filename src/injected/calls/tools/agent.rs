//! The calls into the scripts with which a coding agent reads a page and names its elements.
//!
//! To *pin* an element is to have those scripts keep it under a number, by which a locator can then
//! refer to that very element.

use serde::Deserialize;
use serde_json::json;

use crate::injected::calls::{PendingCall, ScriptContext};

/// An element or a piece of text in the outline that a coding agent reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ElementLine {
    /// How many of the outline's elements are around this one.
    pub depth: usize,
    /// An ARIA role, or else `text`, `iframe`, `field` or `clickable`.
    pub role: String,
    /// The accessible name.
    pub name: String,
    /// States, such as `checked`.
    pub marks: Vec<String>,
    /// The text or the value, if the element has no other content.
    pub text: Option<String>,
    /// Where a link leads.
    pub url: Option<String>,
    /// The number of the DOM node, which no other node ever gets. `None` for a piece of text.
    pub pin: Option<u64>,
    /// The pins of the frames around the element, outermost first.
    pub frames: Vec<u64>,
    /// Whether the element can be operated, as a link or a field can.
    pub is_control: bool,
    /// What the node stands for. A node whose identity has changed is another element now.
    pub identity: String,
    /// For a control that is in no row, a hash of the words around it.
    pub nearby_words: String,
    /// The identity with the surroundings. A new node in the same place is the same element.
    pub place: String,
    /// What a locator could find the element by.
    pub words: LocatorWords,
    /// For a control in a row, what a locator could find that row by.
    pub row_words: Option<LocatorWords>,
}

/// A role, a name and a text, each of which is known to match an element when it is in a locator.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct LocatorWords {
    /// For `role=…`.
    pub role: Option<String>,
    /// For `.name(…).exact()`.
    pub name: Option<String>,
    /// For `.filter(…)` or `get_by_text(…)`.
    pub text: Option<String>,
    /// For a row or a card, further texts that it has and its neighbours do not.
    #[serde(default, rename = "otherTexts")]
    pub other_texts: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DocumentOutline {
    pub lines: Vec<ElementLine>,
    /// The first pin that the outline has not used.
    pub next_pin: u64,
    pub title: String,
    /// Whether the setting `ai.mask` hides any element.
    pub has_masked: bool,
    /// The texts within those elements.
    pub masked_texts: Vec<String>,
    /// The values of all fields, including passwords.
    pub values: Vec<String>,
}

/// Outlines the document. Elements that no earlier outline had are pinned from `first_pin` on.
pub(crate) fn outline(context: &ScriptContext, first_pin: u64) -> PendingCall<DocumentOutline> {
    context.call("outlineForAgent", json!({ "firstPin": first_pin }))
}

/// What kind of Rust code is wanted for an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LocatorKind {
    Any,
    /// A locator that does not depend on the element's text, since that text is to be checked.
    WithoutText,
    /// The calls that lead into a frame.
    Frame,
}

/// Makes `following_pin` stand for the element that the last outline has pinned as `pin`, even
/// after a redraw. Returns locators for the element, best first. The last has no text of the page.
pub(crate) fn follow_element(
    context: &ScriptContext,
    pin: u64,
    following_pin: u64,
    kind: LocatorKind,
) -> PendingCall<Vec<String>> {
    let options = json!({
        "pin": pin,
        "followingPin": following_pin,
        "mayUseText": kind == LocatorKind::Any,
        "isFrame": kind == LocatorKind::Frame,
    });
    context.call("followElement", options)
}
