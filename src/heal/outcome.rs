//! The results of healing, which is finding the element that a broken locator meant. The result is
//! either a substitute element, with the evidence for it and locators to fix the test with, or a
//! refusal.

use crate::dom::{NodeId, Selector};

/// An element that may take the place of the one that a locator fails to find.
#[derive(Debug)]
pub(crate) struct Substitute {
    pub node: NodeId,
    pub evidence: Evidence,
    /// From 0 to 1. The number only ranks kinds of evidence, and is not a measured probability.
    pub confidence: f64,
    /// Phrases for the user. For a heal they say why this is the right element, and for a proposal
    /// (an element that is only suggested) how it differs from the expected one.
    pub reasons: Vec<String>,
    /// What each broken clause of the locator, such as a class that no longer matches, corresponds
    /// to on the current page.
    pub repairs: Vec<ClauseRepair>,
    /// Replacement locators for the element, most stable first. The caller must check in the
    /// browser which of them match this element alone.
    pub replacements: Vec<ReplacementLocator>,
}

/// The reason to believe that a substitute is the element that the test meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// The element has the same kind, name and place on the page as the remembered one: the element
    /// that the locator found in earlier passing runs.
    SameElement,
    /// The element is the only link to the address that the remembered link led to.
    SameDestination,
    /// There is no evidence yet. The caller must click the control while the browser holds back its
    /// network requests, and compare those requests with the ones that the click sent in passing
    /// runs.
    NeedsTrial,
    /// The element matches another spelling of the locator, such as `#log-in` for `#logIn`.
    Spelling,
    /// An AI model chose the element, and the choice passed the checks in
    /// `by_model/choice_rules.rs`.
    Model,
    /// The evidence is too weak for a heal. The action or assertion fails and suggests the element
    /// to the user. With the setting `heal = "try"` it goes on with the element instead, to see
    /// whether the test would pass.
    ProposalOnly,
}

impl Substitute {
    /// Returns a substitute with a default confidence, and no reasons, repairs or locators yet.
    pub fn new(node: NodeId, evidence: Evidence) -> Self {
        let confidence = if evidence == Evidence::SameElement { 0.95 } else { 0.9 };
        Self {
            node,
            evidence,
            confidence,
            reasons: Vec::new(),
            repairs: Vec::new(),
            replacements: Vec::new(),
        }
    }
}

/// Why a locator is not healed.
#[derive(Debug)]
pub(crate) struct HealRefusal {
    /// The explanation for the user.
    pub reason: String,
    /// The best candidate, if there is one worth suggesting to the user.
    pub proposal: Option<Box<Substitute>>,
}

impl From<String> for HealRefusal {
    fn from(reason: String) -> Self {
        Self { reason, proposal: None }
    }
}

/// What one broken clause of a healed locator, such as `.old-class`, corresponds to on the current
/// page. If the test later counts elements with the same clause, or asserts that they are absent,
/// it takes this repair into account, so that a renamed element is not mistaken for one that has
/// gone.
#[derive(Clone, Debug)]
pub(crate) struct ClauseRepair {
    /// The clause as the test wrote it.
    pub clause: String,
    pub meaning: ClauseMeaning,
    /// True if the clause describes the healed element itself, false if it describes an ancestor.
    pub is_on_target: bool,
}

/// The elements that a broken clause corresponds to on the current page.
#[derive(Clone, Debug)]
pub(crate) enum ClauseMeaning {
    /// Only the element that the locator was healed to.
    Target,
    /// All elements that match this selector.
    AllMatching(Selector),
    /// The page gives no clue, so a count that uses the clause cannot be trusted.
    Unknown,
}

/// A locator that may replace a broken one. A locator is a chain of calls, such as
/// `.locator("li").first()`. The replacement stands for all calls of the broken locator that search
/// the element's document. Earlier calls, which find that document's `<iframe>`, are not included.
#[derive(Clone, Debug)]
pub(crate) struct ReplacementLocator {
    pub selector: Selector,
    /// Whether the new calls find every element that the replaced calls did. If so, a count or an
    /// assertion that something is absent may be rewritten with them too.
    pub matches_same_elements: bool,
    /// Whether the new calls depend on a text, which may change while the element stays.
    pub depends_on_text: bool,
}

impl From<Selector> for ReplacementLocator {
    fn from(selector: Selector) -> Self {
        Self { selector, matches_same_elements: false, depends_on_text: true }
    }
}

/// A candidate element with a score and an explanation, for display only.
pub(super) struct ScoredElement {
    pub node: NodeId,
    /// From 0 to 1.
    pub score: f64,
    /// What speaks for or against the element, in words for the user.
    pub reason: String,
}
