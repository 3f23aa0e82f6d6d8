//! The calls into Mendwright's scripts in the page that prepare a document for a screenshot, and
//! that find where the document draws text which a screenshot must not show.

use serde::Deserialize;
use serde_json::{Value, json};

use super::read::BoxBounds;
use super::{CallResult, ElementQuery, LocatorQuery, PendingCall, RemoteObject, ScriptContext};
use crate::image::Area;

/// How a document is laid out on the screen. All lengths are in CSS pixels.
#[derive(Deserialize)]
pub(crate) struct DocumentView {
    /// The part of the document that is on the screen.
    pub visible: BoxBounds,
    pub zoom: f64,
    /// The width and height of the whole document.
    pub page: [f64; 2],
    /// How far the document is scrolled to the right and down.
    pub scroll: [f64; 2],
}

/// The text and the frames that a document draws.
#[derive(Deserialize)]
pub(crate) struct DrawnContent {
    pub parts: Vec<DrawnPart>,
    pub frames: Vec<DrawnFrame>,
}

/// An element of a document, with the text that it draws.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DrawnPart {
    /// The texts that the part shows, including those of its children unless that would be very
    /// long.
    pub texts: Vec<String>,
    /// Whether the part must be hidden from an AI model whatever its text is, because it is a
    /// password field or is masked (see `clear_masks`). Always false unless the screenshot is for a
    /// model.
    pub is_private: bool,
    /// Where in the viewport the part is drawn.
    pub places: Vec<Area>,
    /// The indexes of the part's children in [`DrawnContent::parts`].
    pub children: Vec<usize>,
}

/// A frame that a document draws.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DrawnFrame {
    /// Where in the outer document's viewport the frame is drawn.
    pub places: Vec<Area>,
    /// Where the top left corner of the frame's content is in the outer document's viewport.
    origin: [f64; 2],
    /// The `[x, y]` distances in the outer document that correspond to one pixel within the frame:
    /// first for a pixel to the right, then for a pixel down.
    axes: [[f64; 2]; 2],
    /// Whether the frame has a CSS transform that `origin` and `axes` cannot describe.
    pub has_unknown_transform: bool,
    pub is_masked: bool,
}

impl DrawnFrame {
    /// Returns the smallest area of the outer document that covers an area within the frame.
    pub fn area_outside(&self, [left, top, right, bottom]: Area) -> Area {
        let [across, down] = self.axes;
        let edge = |axis: usize, outermost: fn(f64, f64) -> f64| {
            self.origin[axis]
                + outermost(left * across[axis], right * across[axis])
                + outermost(top * down[axis], bottom * down[axis])
        };
        [edge(0, f64::min), edge(1, f64::min), edge(0, f64::max), edge(1, f64::max)]
    }
}

/// Returns how the document is laid out on the screen.
pub(crate) fn view(context: &ScriptContext) -> PendingCall<DocumentView> {
    context.call("viewportMetrics", Value::Null)
}

/// Hides the blinking text caret, or shows the caret again.
pub(crate) fn set_caret_hidden(context: &ScriptContext, is_hidden: bool) {
    drop(context.send("hideCaret", is_hidden.into()));
}

/// Finishes the animations that have an end, and holds the other animations at their start.
pub(crate) fn stop_motion(context: &ScriptContext) -> PendingCall<()> {
    context.call("stopAnimations", Value::Null)
}

/// Restarts the animations that [`stop_motion`] is holding.
pub(crate) fn resume_motion(context: &ScriptContext) {
    drop(context.send("resumeAnimations", Value::Null));
}

/// Makes the document forget which elements are masked. A masked element is one whose content must
/// not be stored or sent to an AI model.
pub(crate) fn clear_masks(context: &ScriptContext) -> PendingCall<()> {
    context.call("clearMasks", Value::Null)
}

/// Marks every match of `query` in the document as masked.
pub(crate) fn mask_in_document(context: &ScriptContext, query: &LocatorQuery) -> PendingCall<()> {
    context.call("addMasks", json!({ "query": query.to_json() }))
}

/// Marks every element that `elements` matches as masked.
pub(crate) fn mask_elements(elements: &ElementQuery) -> PendingCall<()> {
    elements.call("addMasks", json!({}))
}

/// Returns what the document draws. `is_for_model` says that the screenshot will be sent to an AI
/// model. In that case places and frames outside the viewport are left out, password fields and
/// masked elements count as private, and the texts include some that are not drawn, such as labels
/// in attributes.
pub(crate) fn drawn_content(
    context: &ScriptContext,
    is_for_model: bool,
) -> PendingCall<DrawnContent> {
    context.call("listTextsAndFrames", is_for_model.into())
}

/// Marks as masked the child elements of the parts that have these indexes in the last
/// [`drawn_content`]. A child that is or contains a link, a button or a field stays unmasked.
pub(crate) fn mask_text_within(context: &ScriptContext, parts: Vec<usize>) -> PendingCall<()> {
    context.call("maskTextWithin", parts.into())
}

/// Returns the frame element that has this index in the last [`drawn_content`].
pub(crate) async fn drawn_frame_element(
    context: &ScriptContext,
    index: usize,
) -> CallResult<RemoteObject> {
    context.call_for_element("listedFrame", index.into()).await
}
