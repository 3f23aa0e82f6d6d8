//! Entry points for the benchmarks and the property tests. They run healing from memory (finding an
//! element by what a passing run remembered of it) on a captured page, with no browser and no step.

use super::decide::decide;
use super::fingerprint::fingerprinter::Fingerprinter;
use super::heal_request::{HealRequest, Purpose};
use super::propose::ranking::{Retouch, rank_by_similarity};
use crate::dom::{Capture, CaptureTree, NodeId, RememberedElement, SelectorPart};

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
    super::recognize::remember(page, node, Purpose::Act)
}

/// Returns the page's elements, most similar to the remembered one first. `retouch` may change each
/// element's fingerprint before its final score is computed.
pub fn rank(page: &Capture, remembered: &RememberedElement, retouch: Retouch<'_>) -> Vec<NodeId> {
    let tree = CaptureTree::new(page);
    let ranking = rank_by_similarity(&Fingerprinter::new(&tree), remembered, Purpose::Act, retouch);
    ranking.iter().map(|ranked| ranked.node).collect()
}

/// Returns what healing decides for an action whose `selector` matches nothing.
pub fn heal(page: &Capture, selector: Option<&str>, remembered: &RememberedElement) -> Verdict {
    let parts = Vec::from_iter(selector.map(SelectorPart::locator));
    let request = HealRequest {
        parts: &parts,
        memory: Some(remembered),
        ..HealRequest::for_purpose(Purpose::Act)
    };
    match decide(page, &request) {
        Ok(substitute) => Verdict::Healed(substitute.node),
        Err(refusal) => {
            Verdict::Refused(refusal.reason, refusal.proposal.map(|proposal| proposal.node))
        }
    }
}
