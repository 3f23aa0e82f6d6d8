//! The changes that healing without memory may make to a broken locator, and the elements that
//! those changes lead to. A *condition* is one requirement of a locator, such as a class or a text.
//!
//! *Healing without memory* is finding the element that a broken locator meant from the locator's
//! own words, when no passing run has stored a description of that element.

use super::locator_chain::LinkCondition;
use crate::dom::{NodeId, Selector, SelectorPart};
use crate::heal::outcome::{ClauseMeaning, ClauseRepair};

/// One change that makes a locator match an element, such as another spelling of a class.
#[derive(Clone, Debug)]
pub(super) struct LocatorEdit {
    /// The piece of the locator that is changed, such as `.save-btn`, and which elements of the
    /// current page that piece now stands for.
    pub repair: ClauseRepair,
    /// How safe the change is, from 0 (unsafe) to 1 (certain).
    pub weight: f64,
    /// The change in words for the user.
    pub reason: String,
    /// Why the change is unsafe whatever its weight, if it is. Healing never chooses an element
    /// that needs such a change. The element is still compared with the other candidates, so that
    /// one which fits less well is not chosen in its place.
    pub veto: Option<String>,
}

impl LocatorEdit {
    /// Returns an edit of `condition`. `meaning` is the selector that replaces the condition, or
    /// `None` if the condition is to match only the one element that healing chooses.
    pub(super) fn new(
        condition: &LinkCondition,
        meaning: Option<Selector>,
        weight: f64,
        reason: String,
    ) -> Self {
        let meaning = meaning.map_or(ClauseMeaning::Target, ClauseMeaning::AllMatching);
        let repair =
            ClauseRepair { clause: condition.written.clone(), meaning, is_on_target: false };
        Self { repair, weight, reason, veto: None }
    }

    /// Returns an edit that drops the condition, so that every element meets it.
    pub(super) fn leaving_out(condition: &LinkCondition, weight: f64, reason: String) -> Self {
        Self::new(condition, Some(SelectorPart::locator("*").into()), weight, reason)
    }
}

/// An element that the locator would match after some edits.
#[derive(Clone, Debug)]
pub(super) struct SpellingCandidate {
    pub node: NodeId,
    /// Empty if the locator matches the element as written.
    pub edits: Vec<LocatorEdit>,
}

impl SpellingCandidate {
    /// Returns the product of the weights of the edits.
    pub fn confidence(&self) -> f64 {
        self.edits.iter().map(|edit| edit.weight).product()
    }
}
