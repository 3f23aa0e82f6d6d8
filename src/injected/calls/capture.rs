//! The calls into Mendwright's scripts in the page that capture a document or an element, and that
//! relate a capture to the live page.
//!
//! A capture is a copy as plain data. Mendwright uses captures to remember elements between runs,
//! and to find a replacement for a locator that no longer matches. A `NodeId` always refers to the
//! document's most recent capture.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ElementQuery, LocatorQuery, PendingCall, ScriptContext};
use crate::dom::{Capture, ElementCapture, Matcher, NodeId};

/// The options of [`document`].
pub(crate) struct DocumentCaptureOptions<'a> {
    /// The locators whose matches the capture lists.
    pub queries: &'a [LocatorQuery],
    /// The class names that the locators mention. The capture says which of them the page's style
    /// sheets or inline scripts still mention.
    pub classes: &'a [String],
    /// If set, the capture leaves out the rows of long lists that neither contain this text nor are
    /// near a row that does. A row stays in any case if it holds the first match of one of
    /// `queries` or the first element with one of `classes`.
    pub row_text: Option<&'a str>,
    /// Capture only the surroundings of the first match of the last locator in `queries`.
    pub is_around_match: bool,
}

/// The elements that a check of absence, such as `to_be_hidden`, may be about.
#[derive(Deserialize)]
pub(crate) struct PartCaptures {
    /// The element that the argument `removed` of `part_matches` describes, if one has just left
    /// the page.
    pub removed: Option<ElementCapture>,
    /// For the first query given to `part_matches` that has a match: the query's index, and its
    /// first match.
    pub present: Option<(usize, ElementCapture)>,
}

fn json_list(queries: &[LocatorQuery]) -> Value {
    queries.iter().map(LocatorQuery::to_json).collect()
}

/// Captures the document.
pub(crate) fn document(
    context: &ScriptContext,
    options: DocumentCaptureOptions<'_>,
) -> PendingCall<Capture> {
    let options = json!({
        "queries": json_list(options.queries),
        "classes": options.classes,
        "rowText": options.row_text,
        "isAroundMatch": options.is_around_match,
    });
    context.call("capture", options)
}

/// Captures one element, with just enough of its surroundings to recognise it.
pub(crate) fn element(element: &ElementQuery) -> PendingCall<ElementCapture> {
    element.call("captureLocated", json!({}))
}

/// Captures the element that matches `removed` and has left the page most recently, unless that
/// element's text is still on the page. `removed` is a CSS selector with conditions on the text.
/// Also captures the first match of the first query that has one.
pub(crate) fn part_matches(
    context: &ScriptContext,
    removed: Option<(String, &[Matcher])>,
    queries: &[LocatorQuery],
) -> PendingCall<PartCaptures> {
    let removed = removed.map(|(css, texts)| json!({ "css": css, "texts": texts }));
    context.call(
        "captureForAbsenceCheck",
        json!({ "removed": removed, "queries": json_list(queries) }),
    )
}

/// Returns the names of the buttons and links that are nearest to a point of the document.
pub(crate) fn control_names_near(
    context: &ScriptContext,
    point: [i32; 2],
) -> PendingCall<Vec<String>> {
    context.call("controlNamesNear", json!(point))
}

/// Returns for each query whether it matches the captured element `node` and no other element. Once
/// `enough` queries have passed, the rest are not tried and give false.
pub(crate) fn are_unique(
    context: &ScriptContext,
    node: NodeId,
    queries: &[LocatorQuery],
    enough: usize,
) -> PendingCall<Vec<bool>> {
    let options = json!({ "node": node, "queries": json_list(queries), "enough": enough });
    context.call("areUnique", options)
}

/// Returns whether any of the queries matches the captured element `node`.
pub(crate) fn is_matched_by_any(
    context: &ScriptContext,
    node: NodeId,
    queries: &[LocatorQuery],
) -> PendingCall<bool> {
    context.call("isMatchedByAny", json!({ "node": node, "queries": json_list(queries) }))
}

/// Pins the captured element `node`: the document keeps the element under the number `pin`, so that
/// later locators can refer to exactly that element.
pub(crate) fn pin(context: &ScriptContext, node: NodeId, pin: u64) {
    drop(context.send("pinCaptured", json!({ "node": node, "pin": pin })));
}

/// Pins the `<canvas>` that is on top at a point of the viewport, and returns the point measured
/// from the canvas's top left corner. Returns `None` if no canvas is on top there.
pub(crate) fn pin_canvas_at(
    context: &ScriptContext,
    [x, y]: [i32; 2],
    pin: u64,
) -> PendingCall<Option<[i32; 2]>> {
    context.call("pinCanvasAt", json!({ "x": x, "y": y, "pin": pin }))
}

/// Returns the number of each pin whose element is in the capture, together with that element.
pub(crate) fn captured_pins(context: &ScriptContext) -> PendingCall<Vec<(u64, NodeId)>> {
    context.call("capturedPins", Value::Null)
}
