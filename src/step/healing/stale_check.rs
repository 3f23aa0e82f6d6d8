//! Notices when a check of absence passes only because its selector has gone *stale*, which means
//! that the app's markup has changed and the selector no longer fits it.
//!
//! `expect(page.locator(".cart").locator(".error")).to_be_hidden()` would pass for ever once
//! `.cart` is renamed. So memory stores up to two things that the *parts* of such a locator matched
//! in passing runs. One is the element found by the longest *start* of the locator (its first
//! calls, without the later ones) that matched anything, here `.cart`. The other is the text of the
//! checked element, here `.error`, if it had just been removed or hidden. If either element is
//! still on the page and no longer matched, the check fails.
//!
//! A *check of absence* asserts that something is not there, as `to_be_hidden` does. *Memory* is a
//! file for each test that describes the elements which its passing runs used. To *heal* is to go
//! on with the element that a broken locator was meant to find. A *proposal* is a replacement
//! locator that is too uncertain to use until a person accepts it. A *fingerprint* is a description
//! by which an element can be recognised later.

use super::fixes::{fixes_for, holds_secret, join_calls};
use super::state::Proposal;
use crate::config::HealMode;
use crate::dom::{Capture, ElementCapture, NodeId, RememberedElement, Selector};
use crate::driver::{self, Attempt, CaptureExtent, Obstacle};
use crate::error::ErrorKind;
use crate::heal::{self, AbsenceLocator, ReplacementLocator};
use crate::memory::{MatchedElement, MemoryKey, PartMatch};
use crate::operation::StepKind;
use crate::record::{ProposalCause, ProposalDetails};
use crate::session::is_in_locator_handler;
use crate::step::step_run::StepRun;

/// Call this after a step (one awaited call of a test) has passed. For a check of absence, it fails
/// if the selector is stale, and otherwise notes in memory what the locator's parts match now. It
/// does neither if healing is off, if the test has healed a part of the locator, if the step runs
/// in a locator handler (the test's callback for an overlay such as a cookie banner), if the
/// locator's frame is missing, or if memory has nothing on this check and is not being updated.
pub(in crate::step) async fn require_current_selector(run: &mut StepRun<'_>) -> Attempt<()> {
    if run.plan.locator.is_none() || run.plan.kind != StepKind::Absence || is_in_locator_handler() {
        return Ok(());
    }
    let test = &run.scope.test;
    let selector = run.target.selector.clone();
    let written = selector.segments()[run.last_segment()];
    let key = run.memory_key(run.last_segment());
    let stored = test.memory().part_matches(&key);
    let is_learning = test.memory().is_learning();
    // If this test has healed a part of the locator, the check was made with that heal applied. The
    // old selector is then known to be stale and has done no harm, so it is not tested.
    let follows_heal = test.locator_findings().has_healed_part_of(&join_calls(written));
    if follows_heal || run.heal_mode() == HealMode::Off || (stored.is_empty() && !is_learning) {
        test.memory().note_part_matches(&key, stored);
        return Ok(());
    }

    // A *link* is a call of the locator that finds elements, such as `.locator("li")`, and not a
    // filter such as `.first()`. Each link searches within the one before. `starts` has the locator
    // with all its links first, then with one fewer, and so on.
    let locator = AbsenceLocator::of(written);
    let starts = locator.wider_locators();
    let start_with_links = |links: usize| &starts[starts.len() - links];
    let last_link = locator.last_link(&run.scope.settings().test_id_attribute);
    let page = run.scope.driver.page()?;
    let now =
        match driver::element::capture_part_matches(page, &run.target, last_link, &starts).await {
            // The locator's frame is not there, so no element that the locator could have matched
            // is there either.
            Err(Obstacle::Missing { .. }) => return Ok(()),
            captures => captures?,
        };
    // A pair: the number of links in the longest start that matches, and that start's first
    // element.
    let present = now.present.as_ref().map(|(index, capture)| (starts.len() - index, capture));
    let visible = present.filter(|(_, capture)| capture.node.visible);
    let hidden = present.filter(|(links, capture)| *links == starts.len() && !capture.node.visible);
    // The element whose absence the check has seen, if it has just been removed or is only hidden.
    let gone = now.removed.as_ref().or(hidden.map(|(_, capture)| capture));

    // A stored match has either a fingerprint of a visible element, or the text of one that had
    // gone.
    let mut kept = Vec::new();
    for stored in stored.into_iter().filter(|stored| (1..=starts.len()).contains(&stored.links)) {
        let is_as_before = match stored.remembered {
            None => gone.is_some(),
            Some(_) => visible.is_some_and(|(links, capture)| {
                links >= stored.links && rough_digest(run, &key, capture) == stored.rough_digest
            }),
        };
        if !is_as_before {
            require_still_matched(run, &locator, start_with_links(stored.links), &stored).await?;
        }
        // If more links match a visible element than before, the stored fingerprint is dropped, so
        // that the longer match can be stored below.
        if stored.remembered.is_none() || visible.is_none_or(|(links, _)| links <= stored.links) {
            kept.push(stored);
        }
    }
    let new = PartMatch { written: key.written.clone(), ..PartMatch::default() };
    if let Some(text) = gone.and_then(|gone| heal::text_digest(&gone.node))
        && kept.iter().all(|known| known.remembered.is_some())
    {
        kept.push(PartMatch { links: starts.len(), text, ..new.clone() });
    }
    if let Some((links, capture)) = visible
        && is_learning
        && kept.iter().all(|known| known.remembered.is_none())
        && let Some(element) = remember_first_match(run, start_with_links(links)).await?
    {
        let rough_digest = rough_digest(run, &key, capture);
        kept.push(PartMatch { links, rough_digest, remembered: Some(element), ..new });
    }
    test.memory().note_part_matches(&key, kept);
    Ok(())
}

async fn remember_first_match(
    run: &StepRun<'_>,
    locator: &Selector,
) -> Attempt<Option<RememberedElement>> {
    let target = run.target_in_same_frame(locator.parts());
    let document =
        run.scope.capture_document(&target, run.last_segment(), CaptureExtent::AroundMatch);
    let capture = document.await?.capture;
    let first = capture.matches.last().and_then(|found| found.first());
    Ok(first.map(|node| AbsenceLocator::remember(&capture, *node)))
}

/// A digest of the element that ignores its id, its classes and the digits in its texts, so that "3
/// items" and "4 items" give the same digest.
fn rough_digest(run: &StepRun<'_>, key: &MemoryKey, capture: &ElementCapture) -> String {
    MatchedElement::new(key.clone(), capture, &run.scope.record().redactor)
        .rough_digest()
        .to_owned()
}

/// Fails, with a proposal, if the `stored` element is on the page and `start` no longer matches it.
async fn require_still_matched(
    run: &mut StepRun<'_>,
    locator: &AbsenceLocator<'_>,
    start: &Selector,
    stored: &PartMatch,
) -> Attempt<()> {
    let target = run.target_in_same_frame(start.parts());
    let document = run.scope.capture_document(&target, run.last_segment(), CaptureExtent::Whole);
    let capture = document.await?.capture;
    let unmatched = match &stored.remembered {
        Some(element) => AbsenceLocator::unmatched_element(&capture, element),
        None => AbsenceLocator::unmatched_element_by_text(&capture, &stored.text),
    };
    let Some(node) = unmatched else { return Ok(()) };
    run.healing.proposal = Some(propose_new_link(run, locator, start, &capture, node));
    let reason = "the locator is stale, so its matching nothing proves nothing";
    Err(Obstacle::Fatal(ErrorKind::Assertion, reason.to_owned()))
}

/// Proposes the check's locator with the last link of `start` changed so that it matches `node`.
fn propose_new_link(
    run: &StepRun<'_>,
    locator: &AbsenceLocator<'_>,
    start: &Selector,
    capture: &Capture,
    node: NodeId,
) -> Proposal {
    let segment = run.last_segment();
    let element = heal::describe(&capture.nodes[node]);
    let difference = format!("{start} used to match {element}, which is still on the page");
    let new = locator.with_link_replaced(capture, node, start.parts().len());
    let new = new.filter(|new| !holds_secret(run, new));
    let locators = Vec::from_iter(new.clone().map(ReplacementLocator::from));
    let fixes = fixes_for(run, segment, &locators, 0.0, std::slice::from_ref(&difference));
    let details = ProposalDetails {
        cause: ProposalCause::StaleCheck,
        remembered: String::new(),
        found: element,
        was_followed: false,
        is_for_action: false,
    };
    Proposal::new(new.map(|new| run.target.selector.with_segment(segment, &new)), fixes, &details)
}
