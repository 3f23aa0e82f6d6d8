//! Decides whether an element of a captured page is the one that a broken locator meant.
//!
//! It is pure: no browser and no files. `docs/healing.md` has the rules.

mod advice;
pub mod bench;
mod brittle;
mod by_memory;
mod by_spelling;
mod context;
mod fingerprint;
mod identifier;
mod nearest;
mod propose;
mod replacement;
mod request_shape;
mod same_text;
mod stale_check;
mod words;

#[cfg(test)]
mod tests;

use by_memory::Demands;
use fingerprint::Fingerprinter;

use crate::dom::{Capture, Effect, Fingerprint, Likeness, Node, NodeId, Part, Selector, Tree};
use crate::record::format::Candidate;

pub(crate) use advice::{
    Choice, are_same_peers, check_move, line_of, listing, open_dialogs, peers_of,
};
pub(crate) use brittle::brittleness;
pub(crate) use by_memory::{ElementChange, change_since, control_digest, is_remembered_look_alike};
pub(crate) use nearest::nearest;
pub(crate) use replacement::{Offer, by_role_and_name};
pub(crate) use request_shape::{Outgoing, Variables, shape_of};
pub(crate) use stale_check::{CheckParts, text_digest};

/// A locator that matches nothing in one document, and what it is wanted for.
pub(crate) struct Request<'a> {
    pub parts: &'a [Part],
    /// What `.describe(…)` said.
    pub description: Option<&'a str>,
    pub purpose: Purpose,
    /// What passing runs have remembered of the element, if any have.
    pub memory: Option<&'a Likeness>,
    /// What a click on it set off in those runs.
    pub effect: Option<&'a Effect>,
    /// The step is a click, so a control can be tried and its effect compared.
    pub is_click: bool,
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
            effect: None,
            is_click: false,
            was_healed_before: false,
            read_attribute: None,
        }
    }

    /// What `judge` makes of the page, if the attribute that is read has no say in that. It may
    /// still speak against an element.
    fn without_read_attribute(
        &self,
        capture: &Capture,
        judge: impl Fn(&Capture) -> Result<Substitute, Refusal>,
    ) -> Result<Substitute, Refusal> {
        let substitute = judge(capture)?;
        let Some(name) = self.read_attribute else { return Ok(substitute) };
        let blind = judge(&capture.without_attribute(name)).ok();
        blind.filter(|blind| blind.node == substitute.node).ok_or_else(|| {
            format!("the best match is told only by its `{name}`, which the step is there to check")
                .into()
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

/// An element that may take the place of the one that a locator no longer finds.
#[derive(Debug)]
pub(crate) struct Substitute {
    pub node: NodeId,
    pub evidence: Evidence,
    /// From 0 to 1. It ranks evidence, and is no measured probability.
    pub confidence: f64,
    /// Why it is the element or, for a proposal, what differs.
    pub reasons: Vec<String>,
    pub repairs: Vec<Repair>,
    /// Locators for the element, steadiest first. Only the page can say which are unique.
    pub offers: Vec<Offer>,
}

/// What shows a substitute to be the element that was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// A person would see the same thing as memory has.
    SameThing,
    /// It is the only link to the remembered destination.
    SameDestination,
    /// No evidence yet: the control must be clicked with its requests held, and those compared.
    NeedsTrial,
    /// It is another spelling of the locator.
    Spelling,
    /// A model has judged it.
    Model,
    /// Not enough for a heal, so it is only proposed.
    ProposalOnly,
}

impl Substitute {
    pub fn new(node: NodeId, evidence: Evidence) -> Self {
        let confidence = if evidence == Evidence::SameThing { 0.95 } else { 0.9 };
        let (reasons, repairs, offers) = Default::default();
        Self { node, evidence, confidence, reasons, repairs, offers }
    }
}

/// Why a locator is not healed, in words for the user, with the best candidate if there is one.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub reason: String,
    pub proposal: Option<Box<Substitute>>,
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self { reason, proposal: None }
    }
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
    /// Just the substitute.
    Target,
    Like(Selector),
    /// Nothing says, so no count by this clause can be trusted.
    Unknown,
}

/// The element to heal to, or why there is none.
pub(crate) fn decide(capture: &Capture, request: &Request<'_>) -> Result<Substitute, Refusal> {
    request.without_read_attribute(&capture.with_masked_text_hidden(), |capture| {
        let tree = Tree::new(capture);
        let page = Fingerprinter::new(&tree);
        // Where memory refuses, the locator's own words must not overrule it.
        let mut outcome = match request.memory {
            Some(likeness) => decide_by_memory(&page, request, likeness),
            None => by_spelling::heal(&tree, request),
        };
        let substitute =
            outcome.as_mut().map_or_else(|refusal| refusal.proposal.as_deref_mut(), Some);
        if let Some(substitute) = substitute {
            substitute.offers = replacement::offers(&page, substitute.node, request);
        }
        outcome
    })
}

fn decide_by_memory(
    page: &Fingerprinter<'_>,
    request: &Request<'_>,
    likeness: &Likeness,
) -> Result<Substitute, Refusal> {
    let (old, demands) = (&likeness.element, Demands::read(page.tree, request)?);
    let not_found = match by_memory::heal(page, request, likeness, &demands) {
        Ok(substitute) => return Ok(substitute),
        Err(not_found) if not_found.is_hidden => return Err(not_found.reason.into()),
        Err(not_found) => not_found,
    };
    let substitute = |node, evidence, reasons| Substitute {
        reasons,
        repairs: demands.repairs(old, node, by_memory::is_one_of_many(likeness)),
        ..Substitute::new(node, evidence)
    };
    let may_be_reworded = |node: NodeId| {
        request.purpose == Purpose::Act
            && !not_found.has_namesake
            && demands.is_in_scope(node)
            && demands.unmet(old, node, &page.fingerprint(node)).is_none()
    };
    let link = by_memory::same_destination(page, likeness, request.effect);
    if let Some(link) = link.filter(|link| may_be_reworded(*link)) {
        let reason = format!("it is the only link to {}, where {:?} led", old.href, old.name);
        return Ok(substitute(link, Evidence::SameDestination, vec![reason]));
    }
    let ranking = propose::rank(page, likeness, request.purpose, &|_, _| {});
    let Some(best) = propose::best(likeness, &ranking, |node| demands.is_in_scope(node)) else {
        return Err(not_found.reason.into());
    };
    let mut differences = propose::differences(page, likeness, best);
    if differences.is_empty() {
        differences.push(not_found.objection.as_ref().unwrap_or(&not_found.reason).clone());
    }
    let effect = request.effect.filter(|_| request.is_click && may_be_reworded(best.node));
    if effect.is_some_and(|effect| by_memory::worth_a_trial(page, likeness, effect, best.node)) {
        return Ok(substitute(best.node, Evidence::NeedsTrial, differences));
    }
    let proposal = substitute(best.node, Evidence::ProposalOnly, differences);
    let proposal = Substitute { confidence: f64::from(best.score), ..proposal };
    Err(Refusal { reason: not_found.reason, proposal: Some(Box::new(proposal)) })
}

/// Checks an element that a model has chosen against the rules of healing.
pub(crate) fn vet(
    capture: &Capture,
    request: &Request<'_>,
    choice: &Choice,
) -> Result<Substitute, String> {
    let judge = |capture: &Capture| Ok(advice::vet(capture, request, choice)?);
    request
        .without_read_attribute(&capture.with_masked_text_hidden(), judge)
        .map_err(|refusal| refusal.reason)
}

/// The elements that came closest, best first, each with what speaks for or against it.
pub(crate) fn candidates(capture: &Capture, request: &Request<'_>) -> Vec<Candidate> {
    const SHOWN: usize = 5;
    let tree = Tree::new(capture);
    let scored = match request.memory {
        Some(likeness) => {
            propose::explain(&Fingerprinter::new(&tree), likeness, request.purpose, SHOWN)
        }
        None => by_spelling::explain(&tree, request),
    };
    let scored = if scored.is_empty() { nearest::explain(capture, request.parts) } else { scored };
    let candidate = |(node, score, reason): (NodeId, f64, String)| Candidate {
        element: context::describe(tree.node(node)),
        score,
        reason,
    };
    scored.into_iter().take(SHOWN).map(candidate).collect()
}

/// An element as a person would point to it, such as `button "Log in" (#login)`.
pub(crate) fn describe(node: &Node) -> String {
    context::describe(node)
}

/// Locators that name an element by what it is, without regard to the rest of the page.
pub(crate) fn own_names(node: Node, purpose: Purpose, test_id_attribute: &str) -> Vec<Selector> {
    let nodes = vec![Node { parent: None, ..node }];
    let capture = Capture {
        nodes,
        test_id_attribute: Some(test_id_attribute.to_owned()),
        ..Capture::default()
    };
    replacement::own_locators(&Tree::new(&capture), 0, purpose)
}

/// What to remember of an element that a locator matched as written.
pub(crate) fn remember(capture: &Capture, node: NodeId, purpose: Purpose) -> Likeness {
    let capture = capture.with_masked_text_hidden();
    by_memory::remember(&Fingerprinter::new(&Tree::new(&capture)), node, purpose)
}

/// `Some(true)` if memory identifies this element. `Some(false)` if it identifies another, or none
/// and this one has moved. Otherwise `None`.
pub(crate) fn leads_to(
    capture: &Capture,
    likeness: &Likeness,
    node: NodeId,
    purpose: Purpose,
) -> Option<bool> {
    let tree = Tree::new(capture);
    let is_it =
        |found: NodeId| tree.within(found).contains(&node) || tree.within(node).contains(&found);
    let bounds = capture.nodes[node].bounds.map(Vec::from).unwrap_or_default();
    let has_moved = propose::is_far(&likeness.element.bounds, &bounds);
    identify(capture, likeness, purpose)
        .map(|(found, _)| is_it(found))
        .or(has_moved.then_some(false))
}

/// The element that a person would take for the remembered one, with no locator to go by.
pub(crate) fn find_again(
    capture: &Capture,
    likeness: &Likeness,
    purpose: Purpose,
) -> Option<NodeId> {
    let (node, fingerprint) = identify(capture, likeness, purpose)?;
    by_memory::says_something_else(&likeness.element, &fingerprint, purpose)
        .is_none()
        .then_some(node)
}

fn identify(
    capture: &Capture,
    likeness: &Likeness,
    purpose: Purpose,
) -> Option<(NodeId, Fingerprint)> {
    let capture = capture.with_masked_text_hidden();
    let tree = Tree::new(&capture);
    let found = by_memory::identify(&Fingerprinter::new(&tree), likeness, purpose, |_| true);
    found.ok().map(|found| (found.node, found.fingerprint))
}

/// Locators for an element, steadiest first.
pub(crate) fn locators_for(capture: &Capture, node: NodeId) -> Vec<Offer> {
    let capture = capture.with_masked_text_hidden();
    replacement::offers(
        &Fingerprinter::new(&Tree::new(&capture)),
        node,
        &Request::bare(Purpose::Act),
    )
}

/// Whether an element's id is a variant of the remembered one's, as `export-index` is of
/// `export-invoice`. The remembered element may then be another, which has yet to come.
pub(crate) fn has_variant_id(old: &Fingerprint, new: &Node) -> bool {
    advice::is_variant_id(&old.id, new.attribute("id").unwrap_or_default(), &new.name)
}
