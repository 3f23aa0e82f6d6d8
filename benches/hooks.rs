//! Lets the healing benchmark and the property tests run healing without a step around it.
//!
//! These functions need the library's private items, so the library includes this file as a module
//! when its `benchmark-hooks` feature is on. Only this repository's own tests turn that on.

use std::sync::Arc;

use super::{Locator, Step};
pub use crate::dom::{Capture, Fingerprint, Node, RememberedElement};
use crate::dom::{CaptureTree, NodeId, SelectorPart};
use crate::driver::{self, CaptureExtent};
pub use crate::heal::MarkupUse;
use crate::heal::{self, Fingerprinter, HealRequest, Purpose, Shortlist};
use crate::operation::StepKind;

/// Copies the document that `locator` searches, and notes what the locator matches in it. With
/// `is_around_match`, only the part that the first match's fingerprint depends on is copied.
#[track_caller]
pub fn capture(locator: &Locator, is_around_match: bool) -> Step<Capture> {
    let extent = if is_around_match { CaptureExtent::AroundMatch } else { CaptureExtent::Whole };
    locator.step_builder("capture", StepKind::Count).step_with(extent, |attempt, extent| {
        Box::pin(async move {
            let page = attempt.scope.page()?;
            let document = driver::element::capture_document(page, attempt.target, 0, *extent);
            Ok(Arc::unwrap_or_clone(document.await?.capture))
        })
    })
}

/// The result of healing a locator that matches nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The step goes on with this element.
    Healed(NodeId),
    /// The step fails for this reason, and proposes this element if there is one.
    Refused(String, Option<NodeId>),
}

/// Returns what a passing action would store in memory about the element.
pub fn remember(page: &Capture, node: NodeId) -> RememberedElement {
    heal::remember(page, node, Purpose::Act)
}

/// Returns the page's elements, most similar to the remembered one first. `adjust` may change each
/// element's fingerprint before its final score is computed, for data that another tool captured.
pub fn rank(
    page: &Capture,
    remembered: &RememberedElement,
    adjust: &dyn Fn(NodeId, &mut Fingerprint),
) -> Vec<NodeId> {
    let tree = CaptureTree::new(page);
    let fingerprinter = Fingerprinter::new(&tree);
    let shortlist = Shortlist::of(&fingerprinter, remembered, Purpose::Act);
    let adjusted_fingerprint = |node: &NodeId| {
        let mut fingerprint = fingerprinter.fingerprint(*node);
        adjust(*node, &mut fingerprint);
        fingerprint
    };
    let fingerprints = shortlist.nodes.iter().map(adjusted_fingerprint).collect();
    shortlist.rank(fingerprints).iter().map(|ranked| ranked.node).collect()
}

/// Returns what healing decides for an action whose `selector` matches nothing.
pub fn heal(page: &Capture, selector: Option<&str>, remembered: &RememberedElement) -> Verdict {
    let parts = Vec::from_iter(selector.map(SelectorPart::locator));
    let request = HealRequest {
        parts: &parts,
        memory: Some(remembered),
        ..HealRequest::for_purpose(Purpose::Act)
    };
    match heal::decide(page, &request) {
        Ok(substitute) => Verdict::Healed(substitute.node),
        Err(refusal) => {
            Verdict::Refused(refusal.reason, refusal.proposal.map(|proposal| proposal.node))
        }
    }
}

/// Returns whether an element's markup has drifted from what memory has of it.
pub fn has_drifted(old: &RememberedElement, new: &RememberedElement) -> bool {
    heal::markup_drift(&old.element, &new.element).is_some()
}
