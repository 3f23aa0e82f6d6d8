//! Healing from memory without a step around it, for the benchmarks and the property tests.

use super::fingerprint::Fingerprinter;
use super::propose::{self, Retouch};
use super::{Purpose, Request};
use crate::dom::{Capture, Likeness, NodeId, Part, Tree};

/// What healing makes of a stale locator.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The step goes on with this element.
    Healed(NodeId),
    /// The step fails for this reason, and proposes this element if any.
    Refused(String, Option<NodeId>),
}

/// What a passing action would remember of an element.
pub fn remember(page: &Capture, node: NodeId) -> Likeness {
    super::remember(page, node, Purpose::Act)
}

/// The page's elements, most alike first. `retouch` may change each fingerprint as it is taken.
pub fn rank(page: &Capture, likeness: &Likeness, retouch: Retouch<'_>) -> Vec<NodeId> {
    let tree = Tree::new(page);
    let ranking = propose::rank(&Fingerprinter::new(&tree), likeness, Purpose::Act, retouch);
    ranking.iter().map(|ranked| ranked.node).collect()
}

/// What an action with a stale `selector` comes to.
pub fn heal(page: &Capture, selector: Option<&str>, likeness: &Likeness) -> Verdict {
    let parts = Vec::from_iter(selector.map(Part::locator));
    let request = Request { parts: &parts, memory: Some(likeness), ..Request::bare(Purpose::Act) };
    match super::decide(page, &request) {
        Ok(substitute) => Verdict::Healed(substitute.node),
        Err(refusal) => Verdict::Refused(refusal.reason, refusal.proposal.map(|it| it.node)),
    }
}
