//! Healing with nothing to go on but the locator's own words and its description.
//!
//! The locator is read as a chain of links, each with clauses. A clause that holds for no element
//! of the page is stale, and may be mended: respelled, or left out. A clause that holds for any
//! element still means something, and is never bent.

mod chain;
mod codes;
mod mend;
mod naming;
mod structure;

use chain::Chain;

use super::context::describe;
use super::{Evidence, Property, Purpose, Refusal, Repair, Request, Substitute};
use crate::dom::{NodeId, Tree};

/// Each kind of evidence has a weight, and the weights of a heal's repairs multiply.
mod weight {
    pub const RESPELLED: f64 = 0.95;
    pub const TAG_CHANGED: f64 = 0.92;
    pub const LAYOUT_CHANGED: f64 = 0.92;
    pub const TEXT_RESPELLED: f64 = 0.9;
    pub const NEW_CODE: f64 = 0.9;
    pub const MOVED_ATTRIBUTE: f64 = 0.92;
    pub const DESCRIBED: f64 = 0.86;
    pub const KIND_WORD: f64 = 0.84;
    pub const PART_LEFT_OUT: f64 = 0.8;
    pub const NAMED_BY_TEXT: f64 = 0.76;
    pub const ENOUGH_TO_ACT: f64 = 0.7;
    pub const ENOUGH_TO_READ: f64 = 0.85;
    /// How far the best candidate must be ahead of the next.
    pub const MARGIN: f64 = 0.15;
}

/// One change to the locator.
#[derive(Clone, Debug)]
struct Mend {
    repair: Repair,
    weight: f64,
    reason: String,
    /// Why it must not be made after all. Such a candidate still stands in the way of others.
    veto: Option<String>,
}

#[derive(Clone, Debug)]
struct Candidate {
    node: NodeId,
    mends: Vec<Mend>,
}

impl Candidate {
    fn confidence(&self) -> f64 {
        self.mends.iter().map(|mend| mend.weight).product()
    }
}

/// Every candidate, best first, with its confidence and the changes that lead to it.
pub(super) fn explain(tree: &Tree<'_>, request: &Request<'_>) -> Vec<(NodeId, f64, String)> {
    let Ok(chain) = Chain::read(tree, request) else { return Vec::new() };
    let mut candidates = structure::candidates(tree, &chain);
    candidates.sort_by(|a, b| b.confidence().total_cmp(&a.confidence()));
    let explain = |candidate: &Candidate| {
        let reason = |mend: &Mend| {
            mend.veto
                .iter()
                .fold(mend.reason.clone(), |reason, veto| format!("{reason}; but {veto}"))
        };
        (
            candidate.node,
            candidate.confidence(),
            candidate.mends.iter().map(reason).collect::<Vec<_>>().join(", and "),
        )
    };
    candidates.iter().map(explain).collect()
}

pub(super) fn heal(tree: &Tree<'_>, request: &Request<'_>) -> Result<Substitute, Refusal> {
    let chain = Chain::read(tree, request)?;
    let mut candidates = structure::candidates(tree, &chain);
    candidates.retain(|candidate| {
        suits(tree, candidate.node, request.purpose) || candidate.mends.is_empty()
    });
    candidates.sort_by(|a, b| b.confidence().total_cmp(&a.confidence()));
    let [best, others @ ..] = candidates.as_slice() else {
        return Err("no element is another spelling of it".to_owned().into());
    };

    let node = tree.node(best.node);
    let closest = describe(node);
    if best.mends.is_empty() || !node.visible {
        return Err(format!("{closest} is there, but hidden").into());
    }
    let mut reasons: Vec<String> = best.mends.iter().map(|mend| mend.reason.clone()).collect();
    reasons.dedup();
    let confidence = best.confidence();
    let substitute = Substitute {
        confidence,
        reasons,
        repairs: best.mends.iter().map(|mend| mend.repair.clone()).collect(),
        ..Substitute::new(best.node, Evidence::Spelling)
    };
    let is_read = matches!(request.purpose, Purpose::Read(_)) && !request.was_healed_before;
    let rival = others.first().filter(|rival| confidence - rival.confidence() < weight::MARGIN);
    let doubt = if let Some(veto) = best.mends.iter().find_map(|mend| mend.veto.clone()) {
        veto
    } else if let Some(rival) = rival {
        format!("it and {} fit about equally", describe(tree.node(rival.node)))
    } else if confidence < if is_read { weight::ENOUGH_TO_READ } else { weight::ENOUGH_TO_ACT } {
        let step = if is_read { "a read or an assertion" } else { "an action" };
        format!("the evidence is too weak for {step}")
    } else {
        return Ok(substitute);
    };
    Err(Refusal {
        reason: format!("closest was {closest}, but {doubt}"),
        proposal: Some(Box::new(Substitute {
            evidence: Evidence::ProposalOnly,
            reasons: vec![doubt],
            ..substitute
        })),
    })
}

/// What the locator's own words have against an element that something else has chosen.
pub(super) fn objection(tree: &Tree<'_>, request: &Request<'_>, node: NodeId) -> Option<String> {
    let candidates = structure::candidates(tree, &Chain::read(tree, request).ok()?);
    let is_hidden = |other: &&Candidate| other.mends.is_empty() || !tree.node(other.node).visible;
    let hidden = candidates
        .iter()
        .find(is_hidden)
        .map(|other| format!("{} is there, hidden", describe(tree.node(other.node))));
    let own = candidates
        .iter()
        .filter(|candidate| candidate.node == node)
        .flat_map(|candidate| &candidate.mends);
    hidden.or_else(|| own.filter_map(|mend| mend.veto.clone()).next())
}

/// Whether the step could apply to this sort of element at all.
fn suits(tree: &Tree<'_>, id: NodeId, purpose: Purpose) -> bool {
    let node = tree.node(id);
    match purpose {
        Purpose::Fill => node.editable,
        Purpose::EnterFrame => matches!(node.tag.as_str(), "iframe" | "frame"),
        Purpose::Read(Property::Value) => {
            matches!(node.tag.as_str(), "input" | "select" | "textarea")
        }
        Purpose::Act | Purpose::Read(_) => true,
    }
}
