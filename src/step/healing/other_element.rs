//! Stops a step whose locator still matches, but now matches another element than in passing runs.
//! That happens when a button is inserted before the one that `.first()` used to find.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Memory* is a file for
//! each test that describes the elements which its passing runs used. A *proposal* is a replacement
//! locator that is too uncertain to use until a person accepts it.

use super::fixes::fixes_for;
use super::heal_stage::apply;
use super::prepare::{check_heal, has_match};
use super::state::Proposal;
use crate::config::HealMode;
use crate::driver::{Attempt, CaptureExtent, Obstacle};
use crate::error::ErrorKind;
use crate::heal::{self, Evidence, ReplacementLocator, Substitute};
use crate::record::{ProposalCause, ProposalDetails};
use crate::step::learning::observer::RenamedElement;
use crate::step::step_run::StepRun;

/// How a step may go on after the element that its locator matches has turned out to have another
/// name than memory has for it. An element's name is the text that labels it, such as "Save".
pub(in crate::step) enum RenameOutcome {
    /// The locator matches the same element, with new wording. `change` says what differs.
    SameElement { change: String },
    /// The locator matched another element, but the setting `heal = "try"` lets the step go on. The
    /// step now has a locator for the remembered element.
    FollowedRemembered,
}

/// Checks an element that has another name than memory has for it.
///
/// The matched element counts as a different element if the remembered one is elsewhere on the
/// page, or if the matched element has the name of a similar element which stood beside the
/// remembered one. The step then fails with a proposal. The exception is under `heal = "try"`: if
/// the remembered element is on the page, the step goes on with it, unless a person has rejected
/// that replacement before.
pub(in crate::step) async fn require_same_element(
    run: &mut StepRun<'_>,
    renamed: RenamedElement,
) -> Attempt<RenameOutcome> {
    let RenamedElement { remembered, now, purpose, change } = renamed;
    let segment = run.last_segment();
    let document = run.scope.capture_document(&run.target, segment, CaptureExtent::Whole).await?;
    let capture = &document.capture;
    let is_matched =
        |node: &usize| capture.matches.last().is_some_and(|found| found.contains(node));
    let remembered_elsewhere =
        heal::find_remembered(capture, &remembered, purpose).filter(|node| !is_matched(node));
    let is_other_element = has_match(&document)
        && (remembered_elsewhere.is_some() || heal::is_remembered_look_alike(&remembered, &now));
    if !is_other_element {
        return Ok(RenameOutcome::SameElement { change });
    }

    let mut heal = None;
    if let Some(node) = remembered_elsewhere {
        let substitute = Substitute {
            reasons: vec![change.clone()],
            replacements: heal::locators_for(capture, node),
            ..Substitute::new(node, Evidence::ProposalOnly)
        };
        heal = check_heal(run, segment, &document, substitute).await?.ok();
    }
    let was_followed = run.heal_mode() == HealMode::Try && remembered_elsewhere.is_some();
    let details = ProposalDetails {
        cause: ProposalCause::OtherElement,
        remembered: remembered.element.describe(),
        found: now.describe(),
        was_followed,
        is_for_action: run.plan.kind.is_input() && !run.target.options.is_trial,
    };
    let proposal = match &heal {
        Some(heal) => Proposal::new(Some(heal.selector.clone()), heal.fixes.clone(), &details),
        // The remembered element was not found, or a person has rejected the locator for it. A
        // locator by the remembered role and name is proposed. If the element is missing, such a
        // locator fails instead of finding another element.
        None => {
            let by_name = heal::by_role_and_name(&remembered.element);
            let locators = Vec::from_iter(by_name.clone().map(ReplacementLocator::from));
            let fixes = fixes_for(run, segment, &locators, 0.0, std::slice::from_ref(&change));
            let whole = by_name.map(|last| run.target.selector.with_segment(segment, &last));
            Proposal::new(whole, fixes, &details)
        }
    };
    if let Some(mut heal) = heal.filter(|_| was_followed) {
        proposal.add_to(run.scope.record());
        heal.is_reported = false;
        apply(run, heal);
        return Ok(RenameOutcome::FollowedRemembered);
    }
    run.healing.proposal = Some(proposal);
    let reason = "the locator matches another element than it used to";
    Err(Obstacle::Fatal(ErrorKind::NotFound, reason.to_owned()))
}
