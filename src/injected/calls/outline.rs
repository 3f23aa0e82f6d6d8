//! The calls into Mendwright's scripts in the page that read an outline: the accessibility tree of
//! a document or an element, as a list of indented lines. Snapshots and `to_match_aria_snapshot`
//! compare outlines.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{CallResult, ElementQuery, LocatorQuery, PendingCall, RemoteObject, ScriptContext};

/// One node of the accessibility tree.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OutlineLine {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// The states that are printed after the name, such as `checked` or `level=2`.
    pub marks: Vec<String>,
    /// The node's text, if the node has no other content.
    pub text: Option<String>,
    pub url: Option<String>,
    /// If the node is a frame, the index to pass to [`frame_element`].
    pub frame: Option<usize>,
    /// The value of each state that the role can have, `false` included. Filled in only with
    /// [`OutlineOptions::is_for_template`], and by the `aria_tree_of_*` functions.
    #[serde(default)]
    pub states: BTreeMap<String, String>,
    /// A field's placeholder. Filled in only in the same cases as `states`.
    pub placeholder: Option<String>,
    /// Whether `text` is a password, which may be compared but must never be shown.
    #[serde(default)]
    pub is_password: bool,
}

/// How to take the outline of one document.
pub(crate) struct OutlineOptions<'a> {
    /// The elements whose content is left out, each with the text that replaces the content.
    pub masks: Vec<(&'a LocatorQuery, &'a str)>,
    /// Include everything that an expected ARIA snapshot (a template) can ask about.
    pub is_for_template: bool,
}

impl OutlineOptions<'_> {
    fn to_json(&self) -> Value {
        let masks = self.masks.iter();
        let masks: Value =
            masks.map(|(query, text)| json!({ "query": query.to_json(), "text": text })).collect();
        json!({ "query": null, "masks": masks, "isForTemplate": self.is_for_template })
    }
}

/// Returns the outline of a document, without the content of its frames.
pub(crate) fn of_document(
    context: &ScriptContext,
    options: &OutlineOptions<'_>,
) -> PendingCall<Vec<OutlineLine>> {
    context.call("outline", options.to_json())
}

/// Returns the outline of an element, without the content of its frames.
pub(crate) fn of_element(
    element: &ElementQuery,
    options: &OutlineOptions<'_>,
) -> PendingCall<Vec<OutlineLine>> {
    element.call("outline", options.to_json())
}

/// Returns the frame element that has this index in the document's most recent outline.
pub(crate) async fn frame_element(
    context: &ScriptContext,
    index: usize,
) -> CallResult<RemoteObject> {
    context.call_for_element("outlinedFrame", json!({ "index": index })).await
}

/// Returns a document's accessibility tree as Playwright would record it in an ARIA snapshot. That
/// tree differs slightly from the outline that `of_document` returns.
pub(crate) fn aria_tree_of_document(context: &ScriptContext) -> PendingCall<Vec<OutlineLine>> {
    context.call("playwrightAriaTree", json!({ "query": null }))
}

/// Returns an element's accessibility tree as Playwright records it.
pub(crate) fn aria_tree_of_element(element: &ElementQuery) -> PendingCall<Vec<OutlineLine>> {
    element.call("playwrightAriaTree", json!({}))
}
