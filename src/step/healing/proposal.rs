//! Turns a heal into a proposal, when the evidence for it is not strong enough.
//!
//! To *heal* is to go on with the element that a broken locator was meant to find. A *proposal* is
//! a replacement locator that is too uncertain to use until a person accepts it.

use super::state::{CheckedHeal, Proposal};
use crate::memory::MemoryLookup;
use crate::record::{ProposalCause, ProposalDetails};
use crate::step::step_run::StepRun;

/// Builds the proposal for the locator that `heal` has found. `was_followed` says that the step
/// (the test's click, assertion or the like) uses the found element although no person has accepted
/// it, as it does with the setting `heal = "try"`.
pub(super) fn proposal_from_heal(
    run: &StepRun<'_>,
    heal: &CheckedHeal,
    was_followed: bool,
) -> Proposal {
    let remembered = match run.scope.test.memory().look_up(&heal.key) {
        MemoryLookup::Found(found) => found.remembered.element.describe(),
        _ => String::new(),
    };
    let details = ProposalDetails {
        cause: ProposalCause::NoMatch,
        remembered,
        found: heal.element.clone(),
        was_followed,
        is_for_action: run.plan.kind.is_input() && !run.target.options.is_trial,
    };
    Proposal::new(Some(heal.selector.clone()), heal.fixes.clone(), &details)
}
