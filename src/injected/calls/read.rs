//! The calls into Mendwright's scripts in the page that find an element, or read an element or a
//! document.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{CallResult, ElementQuery, PendingCall, RemoteObject, ScriptContext};

/// The left edge, top edge, width and height of a box, in CSS pixels.
pub(crate) type BoxBounds = [f64; 4];

/// The value of a form field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FieldValue {
    pub text: String,
    pub is_password: bool,
}

/// What must be drawn for an element to count as visible.
#[derive(Clone, Copy)]
pub(crate) enum Visibility {
    /// The element's own box, as in Playwright.
    OwnBox,
    /// The element's own box, or content that overflows that box.
    AnyContent,
}

/// Returns a reference to the element.
pub(crate) async fn element(element: &ElementQuery) -> CallResult<RemoteObject> {
    element.call_for_element("locateElement").await
}

/// Returns a reference to the element or, if the element is a label, to the control that it labels.
pub(crate) async fn control(element: &ElementQuery) -> CallResult<RemoteObject> {
    element.call_for_element("locateControl").await
}

/// Returns a reference to the element, and fails if the element is not a frame.
pub(crate) async fn frame_element(frame: &ElementQuery) -> CallResult<RemoteObject> {
    frame.call_for_element("locateFrame").await
}

/// Pins each frame element of the document, and returns its pin and its name. An element keeps its
/// pin from one call to the next.
pub(crate) fn pin_frames(context: &ScriptContext) -> PendingCall<Vec<(u64, String)>> {
    context.call("pinFrames", Value::Null)
}

/// Fires an event of this type at each match, and then at the window. Returns the number of
/// matches.
pub(crate) fn fire_at_matches(elements: &ElementQuery, event_type: &str) -> PendingCall<usize> {
    elements.call("fireAtMatches", json!({ "type": event_type }))
}

/// Makes a frame with `loading="lazy"` load. Left alone, such a frame loads only when it is near
/// the viewport.
pub(crate) fn reveal_lazy_frame(frame: &ElementQuery) -> PendingCall<()> {
    frame.call("revealLazyFrame", json!({}))
}

/// Returns the element's text, including hidden parts.
pub(crate) fn text(element: &ElementQuery) -> PendingCall<String> {
    element.call("readText", json!({}))
}

/// Returns the text of every match: only what is drawn if `is_as_drawn`, or else hidden parts too.
pub(crate) fn texts(elements: &ElementQuery, is_as_drawn: bool) -> PendingCall<Vec<String>> {
    elements.call("readTexts", json!({ "isAsDrawn": is_as_drawn }))
}

/// Returns the `class` attribute of every match.
pub(crate) fn class_lists(elements: &ElementQuery) -> PendingCall<Vec<String>> {
    elements.call("readClasses", json!({}))
}

/// Returns the value of a form field.
pub(crate) fn value(field: &ElementQuery) -> PendingCall<FieldValue> {
    field.call("readValue", json!({}))
}

/// Returns one of the properties that the scripts can compute, such as `enabled` or `roles`. For
/// the properties `attribute` and `css`, `name` says which attribute or style to read.
pub(crate) fn property<T>(element: &ElementQuery, property: &str, name: &str) -> PendingCall<T> {
    element.call("readProperty", property_options(property, name))
}

fn property_options(property: &str, name: &str) -> Value {
    json!({ "property": property, "name": name })
}

/// Returns whether a checkbox, a radio button or a similar control is checked.
pub(crate) fn is_checked(element: &ElementQuery) -> PendingCall<bool> {
    element.call("readChecked", json!({}))
}

/// Returns whether the element is visible within its own document.
pub(crate) fn is_visible(element: &ElementQuery, visibility: Visibility) -> PendingCall<bool> {
    match visibility {
        Visibility::OwnBox => element.call("readVisible", json!({})),
        Visibility::AnyContent => element.call("readVisibleWithOverflow", json!({})),
    }
}

/// Returns the number of matches.
pub(crate) fn count(elements: &ElementQuery) -> PendingCall<usize> {
    elements.call("readCount", json!({}))
}

/// Returns a list with the element's box, or an empty list if the element is hidden.
pub(crate) fn own_box(element: &ElementQuery) -> PendingCall<Vec<BoxBounds>> {
    element.call("readOwnBox", json!({}))
}

/// Returns the box of every match that is drawn.
pub(crate) fn boxes(elements: &ElementQuery) -> PendingCall<Vec<BoxBounds>> {
    elements.call("readBoxes", json!({}))
}

/// Converts boxes within a frame to the coordinates of the document that holds the frame. Returns
/// no boxes if the frame is hidden.
pub(crate) fn boxes_outside(
    frame: &ElementQuery,
    boxes: &[BoxBounds],
) -> PendingCall<Vec<BoxBounds>> {
    frame.call("frameBoxesToParent", json!({ "boxes": boxes }))
}

/// Returns the document's HTML.
pub(crate) fn content(context: &ScriptContext) -> PendingCall<String> {
    context.call("documentHtml", Value::Null)
}

/// Returns `location.href`.
pub(crate) fn url(context: &ScriptContext) -> PendingCall<String> {
    context.call("url", Value::Null)
}

/// Returns `document.title`.
pub(crate) fn title(context: &ScriptContext) -> PendingCall<String> {
    context.call("title", Value::Null)
}

/// Returns `document.readyState`.
pub(crate) fn ready_state(context: &ScriptContext) -> PendingCall<String> {
    context.call("readyState", Value::Null)
}

/// Returns the fields of `Page::state` that are read from the document, as JSON.
pub(crate) fn document_state(context: &ScriptContext, includes_html: bool) -> PendingCall<Value> {
    context.call("documentState", json!({ "html": includes_html }))
}

/// Returns the reason why the document is not a loaded page of the app, such as that it is still
/// loading or is the browser's error page. Returns `None` if it is a loaded page. An empty
/// `about:blank` counts as loaded only with `may_be_blank`.
pub(crate) fn why_not_loaded(
    context: &ScriptContext,
    may_be_blank: bool,
) -> PendingCall<Option<String>> {
    context.call("whyNotLoaded", json!({ "mayBeBlank": may_be_blank }))
}
