//! The calls into Mendwright's scripts in the page that take a DOM snapshot: a copy of a document
//! from which the report draws the page again.

use serde_json::json;

use crate::dom::NodeId;
use crate::injected::calls::{CallResult, LocatorQuery, PendingCall, RemoteObject, ScriptContext};
use crate::record::DocumentSnapshot;

/// The elements that healing has considered.
#[derive(Clone)]
pub(crate) struct CandidateNodes {
    /// The elements, within the capture that healing has looked at.
    pub nodes: Vec<NodeId>,
    /// The number of elements in that capture, by which the page notices if it has been replaced.
    pub capture_size: usize,
}

/// Copies a document without its frames, and marks the matches of `target` and the `candidates`.
pub(crate) fn of_document(
    context: &ScriptContext,
    target: Option<&LocatorQuery>,
    candidates: Option<&CandidateNodes>,
) -> PendingCall<DocumentSnapshot> {
    let candidates =
        candidates.map(|it| json!({ "nodes": it.nodes, "captureSize": it.capture_size }));
    let query = target.map(LocatorQuery::to_json);
    context.call("snapshot", json!({ "query": query, "candidates": candidates }))
}

/// Returns the frame element that has this index among those of the document's latest snapshot.
pub(crate) async fn frame_element(
    context: &ScriptContext,
    index: usize,
) -> CallResult<RemoteObject> {
    context.call_for_element("snapshotFrame", index.into()).await
}
