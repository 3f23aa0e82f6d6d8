//! Decides whether an element of a captured page is the one that a broken locator meant.
//!
//! It is pure: no browser and no files. `docs/healing.md` has the rules.

mod acts;
mod advice;
pub mod bench;
mod brittle;
mod cold;
mod context;
mod identifier;
mod nearest;
mod replacement;
mod warm;
mod words;

#[cfg(test)]
mod tests;

use crate::dom::{Capture, Likeness, Node, NodeId, Part, Selector, Tree};
use crate::record::format::Candidate;

pub(crate) use advice::{Choice, check_move, line_of, listing};
pub(crate) use brittle::brittleness;
pub(crate) use nearest::nearest;

/// A locator that matches nothing in one document, and what it is wanted for.
pub(crate) struct Request<'a> {
    pub parts: &'a [Part],
    /// What `.describe(…)` said.
    pub description: Option<&'a str>,
    pub purpose: Purpose,
    /// What passing runs have remembered of the element, if any have.
    pub memory: Option<&'a Likeness>,
    /// An earlier step of the test healed this locator, and that step worked.
    pub was_healed_before: bool,
    /// The attribute that the step reads, which is therefore no evidence.
    pub read_attribute: Option<&'a str>,
}

impl Request<'_> {
    fn bare(purpose: Purpose) -> Self {
        Self {
            parts: &[],
            description: None,
            purpose,
            memory: None,
            was_healed_before: false,
            read_attribute: None,
        }
    }

    /// What `judge` makes of the page, if the attribute that is read has no say in that. It may
    /// still speak against an element.
    fn without_bias(
        &self,
        capture: &Capture,
        judge: impl Fn(&Capture) -> Result<Proposal, String>,
    ) -> Result<Proposal, String> {
        let proposal = judge(capture)?;
        let Some(name) = self.read_attribute else { return Ok(proposal) };
        let blind = judge(&capture.without_attribute(name)).ok();
        blind.filter(|blind| blind.node == proposal.node).ok_or_else(|| {
            format!("the best match is told only by its `{name}`, which the step is there to check")
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Act,
    Fill,
    EnterFrame,
    /// A read or an assertion, and what it looks at, which is therefore no evidence.
    Read(Property),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Text,
    Value,
    Checked,
    Visibility,
    /// Such as being enabled or focused, a style, or an attribute that the capture is without.
    State,
}

#[derive(Debug)]
pub(crate) struct Proposal {
    pub node: NodeId,
    /// From 0 to 1. It ranks evidence, and is no measured probability.
    pub confidence: f64,
    /// Whether the step need not wait out its timeout for the real element.
    pub is_confident: bool,
    pub reasons: Vec<String>,
    pub repairs: Vec<Repair>,
    /// Locators for the element, steadiest first. Only the page can say which are unique.
    pub replacements: Vec<Selector>,
}

/// What one clause of the locator was found to mean, so that absence checks can follow.
#[derive(Clone, Debug)]
pub(crate) struct Repair {
    pub clause: String,
    pub meaning: Meaning,
    /// Whether the clause is about that element, not one of its ancestors.
    pub is_on_target: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    /// Just the proposed element.
    Target,
    Like(Selector),
    /// Nothing says, so no count by this clause can be trusted.
    Unknown,
}

/// A proposal, or the reason for refusing, in words for the user.
pub(crate) fn decide(capture: &Capture, request: &Request<'_>) -> Result<Proposal, String> {
    request.without_bias(capture, |capture| propose(capture, request))
}

/// The same for an element that a model has chosen.
pub(crate) fn vet(
    capture: &Capture,
    request: &Request<'_>,
    choice: &Choice,
) -> Result<Proposal, String> {
    request.without_bias(capture, |capture| advice::vet(capture, request, choice))
}

fn propose(capture: &Capture, request: &Request<'_>) -> Result<Proposal, String> {
    let tree = Tree::new(capture);
    // Where memory refuses, the locator's own words must not overrule it.
    let mut proposal = match request.memory {
        Some(likeness) => {
            warm::propose(&tree, request, likeness, &warm::Tuning::default(), &|_, _| {})?
        }
        None => cold::propose(&tree, request)?,
    };
    proposal.replacements = replacement::candidates(&tree, proposal.node, request);
    Ok(proposal)
}

/// The elements that came closest, best first, each with what speaks for or against it.
pub(crate) fn candidates(capture: &Capture, request: &Request<'_>) -> Vec<Candidate> {
    const SHOWN: usize = 5;
    let tree = Tree::new(capture);
    let scored = match request.memory {
        Some(likeness) => warm::explain(&tree, request, likeness, SHOWN),
        None => cold::explain(&tree, request),
    };
    let scored = if scored.is_empty() { nearest::explain(capture, request.parts) } else { scored };
    let candidate = |(node, score, reason): (NodeId, f64, String)| Candidate {
        element: context::describe(tree.node(node)),
        score,
        reason,
    };
    scored.into_iter().take(SHOWN).map(candidate).collect()
}

/// Locators that name an element by what it is, without regard to the rest of the page.
pub(crate) fn own_names(node: Node, purpose: Purpose, test_id_attribute: &str) -> Vec<Selector> {
    let nodes = vec![Node { parent: None, ..node }];
    let capture = Capture {
        nodes,
        test_id_attribute: Some(test_id_attribute.to_owned()),
        ..Capture::default()
    };
    replacement::handles(&Tree::new(&capture), 0, purpose)
}

/// What to remember of an element that a locator matched as written.
pub(crate) fn remember(capture: &Capture, node: NodeId, purpose: Purpose) -> Likeness {
    warm::remember(&Tree::new(capture), node, purpose, &warm::Tuning::default(), &|_, _| {})
}

/// Whether what is remembered leads to this element. `None` if it leads to none, though the element
/// is still where it was.
pub(crate) fn leads_to(
    capture: &Capture,
    likeness: &Likeness,
    node: NodeId,
    purpose: Purpose,
) -> Option<bool> {
    let bounds = capture.nodes[node].bounds.map(Vec::from).unwrap_or_default();
    let has_moved = warm::is_far(&likeness.element.bounds, &bounds);
    find_again(capture, likeness, purpose).map(|found| found == node).or(has_moved.then_some(false))
}

/// The element that a fingerprint leads to, with no locator to go by.
pub(crate) fn find_again(
    capture: &Capture,
    likeness: &Likeness,
    purpose: Purpose,
) -> Option<NodeId> {
    let request = Request { memory: Some(likeness), ..Request::bare(purpose) };
    let proposal = warm::propose(
        &Tree::new(capture),
        &request,
        likeness,
        &warm::Tuning::default(),
        &|_, _| {},
    );
    proposal.ok().map(|proposal| proposal.node)
}

/// Locators for an element, steadiest first.
pub(crate) fn locators_for(capture: &Capture, node: NodeId) -> Vec<Selector> {
    replacement::candidates(&Tree::new(capture), node, &Request::bare(Purpose::Act))
}
