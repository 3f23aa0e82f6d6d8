//! Describes an element for storing in memory, and recognizes that element on a later page, with no
//! locator involved. *Memory* is what passing runs record about each element, so that a later run
//! can find the element again when its locator breaks.

use super::by_memory::identify::{changed_text_objection, identify_remembered};
use super::by_memory::remember::remember_element;
use super::fingerprint::fingerprinter::Fingerprinter;
use super::geometry::is_far;
use super::heal_request::Purpose;
use crate::dom::{Capture, CaptureTree, Fingerprint, NodeId, RememberedElement};

/// Returns what to store in memory about an element that a locator matched as written.
pub(crate) fn remember(capture: &Capture, node: NodeId, purpose: Purpose) -> RememberedElement {
    let capture = capture.with_masked_text_hidden();
    remember_element(&Fingerprinter::new(&CaptureTree::new(&capture)), node, purpose)
}

/// Checks whether a stored description still describes the element `node`.
///
/// Returns `Some(true)` if the description identifies `node`, one of its ancestors or a descendant.
/// Returns `Some(false)` if it identifies another element, or if it identifies none and `node` is
/// far from the remembered position. Otherwise returns `None`: there is no way to know.
pub(crate) fn identifies_element(
    capture: &Capture,
    remembered: &RememberedElement,
    node: NodeId,
    purpose: Purpose,
) -> Option<bool> {
    let tree = CaptureTree::new(capture);
    let is_same_or_nested =
        |found: NodeId| tree.subtree(found).contains(&node) || tree.subtree(node).contains(&found);
    let bounds = capture.nodes[node].bounds.map(Vec::from).unwrap_or_default();
    let has_moved = is_far(&remembered.element.bounds, &bounds);
    identify_on_page(capture, remembered, purpose)
        .map(|(found, _)| is_same_or_nested(found))
        .or(has_moved.then_some(false))
}

/// Finds the remembered element on the page by memory alone, without a locator. Returns `None` if
/// no element clearly is the remembered one. Also returns `None` if the test checks the element's
/// text, the words of that text have changed, and no id, test id or field name shows it to be the
/// same element.
pub(crate) fn find_remembered(
    capture: &Capture,
    remembered: &RememberedElement,
    purpose: Purpose,
) -> Option<NodeId> {
    let (node, fingerprint) = identify_on_page(capture, remembered, purpose)?;
    changed_text_objection(&remembered.element, &fingerprint, purpose).is_none().then_some(node)
}

/// Searches the whole page for the remembered element, and returns it with its current fingerprint
/// (its kind, name and place). Returns `None` if no element clearly is the remembered one.
fn identify_on_page(
    capture: &Capture,
    remembered: &RememberedElement,
    purpose: Purpose,
) -> Option<(NodeId, Fingerprint)> {
    let capture = capture.with_masked_text_hidden();
    let tree = CaptureTree::new(&capture);
    let found = identify_remembered(&Fingerprinter::new(&tree), remembered, purpose, &|_| true);
    found.ok().map(|found| (found.node, found.fingerprint))
}
