//! Describes what a step asks of healing, which is finding the element that a broken locator meant.
//! The request holds the locator that matches nothing, what the step wants to do with the element,
//! and what earlier passing runs remembered about it. A step is one awaited call of a test, such as
//! a click or an assertion.

use super::outcome::{HealRefusal, Substitute};
use crate::dom::{Capture, ClickEffect, RememberedElement, SelectorPart};

/// The input of healing: a locator that matches nothing in one document, what the step wants the
/// element for, and what passing runs have remembered about the element.
#[derive(Clone, Copy)]
pub(crate) struct HealRequest<'a> {
    /// The calls of the locator, such as `.locator("li")` and `.first()`, in order.
    pub parts: &'a [SelectorPart],
    /// The text that the test passed to `.describe(…)`, if any.
    pub description: Option<&'a str>,
    pub purpose: Purpose,
    /// The element that the locator found in earlier passing runs, if it has been remembered.
    pub memory: Option<&'a RememberedElement>,
    /// If `memory` is not the test's own: each description that other tests have of the locator's
    /// element, with the name of a test that has it. The first is `memory`.
    pub other_tests: &'a [(String, RememberedElement)],
    /// The network requests that a click on the element caused in earlier passing runs.
    pub effect: Option<&'a ClickEffect>,
    /// Whether the step is a click. Only a click can be healed by trying out an element that may be
    /// the right one: the element is clicked while the browser holds back the network requests, and
    /// those requests are compared with `effect`.
    pub is_click: bool,
    /// Whether an earlier step of the test healed this locator and then succeeded.
    pub was_healed_before: bool,
    /// The attribute that the step reads or asserts. Healing must not identify an element by it.
    pub read_attribute: Option<&'a str>,
}

impl HealRequest<'_> {
    /// Returns a request that has only a purpose: no locator and no remembered element.
    pub fn for_purpose(purpose: Purpose) -> Self {
        Self {
            parts: &[],
            description: None,
            purpose,
            memory: None,
            other_tests: &[],
            effect: None,
            is_click: false,
            was_healed_before: false,
            read_attribute: None,
        }
    }

    /// Runs `choose` for this request. If the memory is that of other tests, runs it with each of
    /// their descriptions, and refuses unless all lead to the same element by the same evidence.
    pub(super) fn confirm_with_other_tests(
        &self,
        choose: impl Fn(&Self) -> Result<Substitute, HealRefusal>,
    ) -> Result<Substitute, HealRefusal> {
        let mut outcome = choose(self);
        let Some(((first_test, first), others)) = self.other_tests.split_first() else {
            return outcome;
        };
        let choice_in = |outcome: &Result<Substitute, HealRefusal>| match outcome {
            Ok(substitute) => (Some(substitute.node), Some(substitute.evidence)),
            Err(refusal) => (refusal.proposal.as_ref().map(|proposal| proposal.node), None),
        };
        for (test, remembered) in others {
            if choice_in(&choose(&Self { memory: Some(remembered), ..*self }))
                != choice_in(&outcome)
            {
                return Err(format!(
                    "other tests disagree on its element: {} in {first_test}, and {} in {test}",
                    first.element.describe_with_place(),
                    remembered.element.describe_with_place()
                )
                .into());
            }
        }
        match &mut outcome {
            Ok(substitute) => substitute.reasons.push(format!("that memory is from {first_test}")),
            Err(refusal) => refusal.reason += &format!(", going by the memory of {first_test}"),
        }
        outcome
    }

    /// Runs `choose` on the page and returns its result. If the step reads an attribute, runs
    /// `choose` again on a copy of the page without that attribute, and returns an error unless
    /// both calls pick the same element. The attribute can thus rule an element out, but cannot
    /// identify one.
    pub(super) fn confirm_without_read_attribute(
        &self,
        capture: &Capture,
        choose: impl Fn(&Capture) -> Result<Substitute, HealRefusal>,
    ) -> Result<Substitute, HealRefusal> {
        let substitute = choose(capture)?;
        let Some(name) = self.read_attribute else { return Ok(substitute) };
        match choose(&capture.without_attribute(name)) {
            Ok(other) if other.node == substitute.node => Ok(other),
            _ => Err(format!(
                "the best match is identified only by its `{name}`, which the step is there \
                 to check"
            )
            .into()),
        }
    }
}

/// What a step is going to do with its element. The purpose decides which elements are suitable,
/// and which of their properties healing may use to identify the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Any action other than filling, such as a click or a hover.
    Act,
    /// Entering text, which needs an editable element.
    Fill,
    /// Looking inside an `<iframe>`.
    EnterFrame,
    /// Reading or asserting a property. Healing must not identify an element by that property.
    Read(Property),
}

/// The property of an element that a step reads or asserts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Text,
    Value,
    Checked,
    Visibility,
    /// Any other property: being enabled or focused, a style, or an attribute.
    State,
}
