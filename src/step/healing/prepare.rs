//! The checks that every heal goes through, whether the healer or an AI model has chosen its
//! element: is a heal allowed on this page, has no other step (a click, an assertion or the like)
//! used the element, and which locator finds the element in the live page.
//!
//! To *heal* is to go on with the element that a broken locator was meant to find. The *healer* is
//! the `heal` module, which picks that element. A *segment* is the part of a locator that searches
//! one frame. A *capture* is a copy of the page's elements as data. A *clause* is one condition of
//! a locator, such as `.save`, and is *stale* if it no longer matches because the app's markup has
//! changed. A *pinned* element is kept by the page's scripts under a number, so that later calls
//! can name it.

use std::sync::Arc;

use super::fixes::{self, MOST_REPLACEMENTS, join_calls};
use super::state::CheckedHeal;
use crate::config::HealMode;
use crate::dom::{ClauseReplacement, NodeId, Selector};
use crate::driver::{Attempt, DocumentCapture, Obstacle, Target};
use crate::heal::{self, ClauseMeaning, Evidence, HealRequest, Purpose, Substitute};
use crate::memory::{MemoryLookup, without_generated};
use crate::record::Rejection;
use crate::step::step_run::StepRun;

/// Whether the locator for which the capture was taken matches any element in it.
pub(super) fn has_match(document: &DocumentCapture) -> bool {
    document.capture.matches.last().is_some_and(|found| !found.is_empty())
}

/// Fails with the reason if the element may be missing because of the page, and not because of the
/// locator: the page is an error page, has failed to load, or is still busy (`is_settled` is
/// false).
pub(super) fn check_page_is_usable(
    document: &DocumentCapture,
    is_settled: bool,
) -> Result<(), String> {
    if let Some(status @ 400..) = document.status {
        Err(format!("the page is an error page, with status {status}"))
    } else if document.capture.url.starts_with("chrome-error:") {
        Err("the page failed to load".to_owned())
    } else if !is_settled {
        Err("the page is still busy, and the element may be on its way".to_owned())
    } else {
        Ok(())
    }
}

/// Fails with the reason if this segment of the step's locator must not be healed now.
pub(super) fn check_heal_allowed(
    run: &StepRun<'_>,
    segment: usize,
    document: &DocumentCapture,
    is_settled: bool,
) -> Result<(), String> {
    let has_matched_in_earlier_step = || {
        let locator = run.plan.selector().map(Selector::to_string).unwrap_or_default();
        let url = run.scope.driver.last_url();
        run.scope.test.locator_findings().has_matched_as_written(url, locator)
    };
    let reason = if run.heal_mode() == HealMode::Off {
        "healing is off"
    } else if run.healing.applied.iter().any(|heal| heal.segment >= segment) {
        "the element that it was healed to has gone"
    } else if run.healing.has_matched(segment) || has_matched_in_earlier_step() {
        "it matched earlier on this page, so its element has gone rather than been renamed"
    } else {
        return check_page_is_usable(document, is_settled);
    };
    Err(reason.to_owned())
}

/// Builds the question for the healer about one segment of `target`, and calls `use_request` with
/// it. If the segment cannot be healed, `use_request` gets the reason instead.
pub(in crate::step) fn with_heal_request<T>(
    run: &StepRun<'_>,
    target: &Target,
    segment: usize,
    use_request: impl FnOnce(Result<&HealRequest<'_>, String>) -> T,
) -> T {
    let StepRun { scope, plan, .. } = *run;
    let Some(purpose) = plan.kind.purpose() else {
        return use_request(Err("such a step never heals".to_owned()));
    };
    let key = run.memory_key(segment);
    // The words of a `page.find(…)` may mean another element in each test.
    let lookup = match plan.is_find() {
        true => scope.test.memory().look_up_own(&key),
        false => scope.test.memory().look_up(&key),
    };
    let found = match lookup {
        MemoryLookup::Refused(reason) => return use_request(Err(reason)),
        MemoryLookup::Found(found) => Some(found),
        MemoryLookup::Nothing => None,
    };
    let segments = target.selector.segments();
    let is_last = segment + 1 == segments.len();
    let written = join_calls(segments[segment]);
    let was_healed_before = scope.test.locator_findings().has_healed(&written);
    // If an earlier action with this locator has been healed to an element with new wording, a step
    // that reads the element looks for that wording, and not for the one that passing runs have
    // stored.
    let reworded = scope.test.locator_findings().reworded_element(&written);
    let reworded = reworded.filter(|_| matches!(purpose, Purpose::Read(_)));
    let other_tests = match reworded.is_some() || plan.is_find() {
        true => Vec::new(),
        false => scope.test.memory().elements_of_other_tests(&key),
    };
    let description = plan.locator.as_ref().and_then(|locator| locator.description.as_deref());
    use_request(Ok(&HealRequest {
        parts: segments[segment],
        description: description.filter(|_| is_last),
        purpose: if is_last { purpose } else { Purpose::EnterFrame },
        memory: reworded.as_ref().or(found.as_ref().map(|found| &found.remembered)),
        other_tests: &other_tests,
        effect: found.as_ref().and_then(|found| found.effect.as_ref()),
        is_click: is_last && plan.is_click(),
        was_healed_before,
        read_attribute: plan.read_attribute.as_deref().filter(|_| is_last),
    }))
}

/// Returns a reason to refuse the element if an earlier step has used it under another locator. The
/// element then belongs to the earlier step, and is not the one that this step fails to find. Only
/// the last segment is checked; an earlier one, which finds an iframe, is never refused.
pub(super) async fn why_used_by_other_step(
    run: &StepRun<'_>,
    segment: usize,
    document: &DocumentCapture,
    node: NodeId,
) -> Attempt<Option<String>> {
    if segment != run.last_segment() {
        return Ok(None);
    }
    let element = &document.capture.nodes[node];
    // A review may have replaced this locator in an earlier line of the test, and not yet in this
    // line.
    let replacements = run.scope.test.memory().accepted_replacements(&run.memory_key(segment));
    let is_other_locator = |written: &String| {
        Some(written) != run.target.written.as_ref()
            && !replacements.contains(&without_generated(written))
    };
    let is_marked = element.used_as.iter().any(is_other_locator);
    // Our scripts in the page mark the elements that steps use. An element that the app has created
    // anew lacks that mark, so the locators of earlier clicks, fills and the like are also run
    // again, to see whether one matches the element.
    let earlier = run.scope.test.locator_findings().earlier_inputs(
        &run.scope.driver,
        &run.target,
        is_other_locator,
    );
    let is_used = is_marked || document.is_matched_by_any(node, &earlier).await?;
    Ok(is_used.then(|| {
        format!("an earlier step has used {} under another locator", heal::describe(element))
    }))
}

/// Turns a chosen element into a heal, with locators that find it and no other in the live page.
/// The inner error says that a person has rejected this heal when reviewing an earlier run. The
/// outer error includes the case that none of the locators finds the element alone any more.
pub(super) async fn check_heal(
    run: &StepRun<'_>,
    segment: usize,
    document: &DocumentCapture,
    mut substitute: Substitute,
) -> Attempt<Result<CheckedHeal, String>> {
    let key = run.memory_key(segment);
    let node = substitute.node;
    let mut locators = std::mem::take(&mut substitute.replacements);
    locators.retain(|locator| !fixes::holds_secret(run, &locator.selector));
    let unique =
        document.unique(node, locators, |locator| &locator.selector, MOST_REPLACEMENTS).await?;
    let Some(best) = unique.first().map(|best| &best.selector) else {
        let reason = "the element was redrawn while it was being healed";
        return Err(Obstacle::Pending(reason.to_owned()));
    };
    let fixes = fixes::fixes_for(run, segment, &unique, substitute.confidence, &substitute.reasons);
    let mut new_locators =
        fixes.iter().flat_map(|fix| fix.replacements.iter().map(|new| fix.with(new)));
    let is_rejected = |locator: &String| {
        run.scope.test.memory().is_rejected(&key, &Rejection::Locator { to: locator.clone() })
    };
    if let Some(rejected) = new_locators.find(is_rejected) {
        return Ok(Err(format!("the heal to {rejected} was rejected in a review")));
    }

    // A later step may count elements with a locator that has the same stale clause. The element is
    // pinned so that such a count includes this very element. A clause gets the pin only if it
    // describes the element itself, and not an ancestor.
    let pin = run.scope.test.locator_findings().next_pin();
    document.pin(node, pin);
    let mut clause_replacements = Vec::new();
    let mut unreplaced_clauses = Vec::new();
    for repair in &substitute.repairs {
        let clause = repair.clause.clone();
        let meaning = match &repair.meaning {
            ClauseMeaning::Target => best.clone(),
            ClauseMeaning::AllMatching(selector) => selector.clone(),
            ClauseMeaning::Unknown => {
                unreplaced_clauses.push(clause);
                continue;
            }
        };
        let pin = repair.is_on_target.then_some(pin);
        clause_replacements.push(ClauseReplacement { clause, meaning, pin });
    }
    let is_as_remembered =
        matches!(substitute.evidence, Evidence::SameElement | Evidence::Spelling);
    Ok(Ok(CheckedHeal {
        picked: (Arc::downgrade(&document.capture), substitute.node),
        segment,
        key,
        selector: run.target.selector.with_segment(segment, best),
        fixes,
        evidence: substitute.evidence,
        element: heal::describe(&document.capture.nodes[node]),
        clause_replacements,
        unreplaced_clauses,
        reworded_element: (!is_as_remembered)
            .then(|| heal::remember(&document.capture, node, Purpose::Act)),
        is_reported: true,
    }))
}
