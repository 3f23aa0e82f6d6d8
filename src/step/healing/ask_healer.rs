//! Captures the page, asks the `heal` module which element the locator means, and decides whether
//! the step goes on with that element, proposes it, or gets nothing.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *healer* is the `heal` module,
//! which picks that element. A *capture* is a copy of the page's elements as data. A *segment* is
//! the part of a locator that searches one frame. *Memory* is a file for each test that describes
//! the elements which its passing runs used. A *proposal* is a replacement locator that is too
//! uncertain to use until a person accepts it.

use std::sync::{Arc, OnceLock};

use futures_util::future::join;

use super::prepare::{
    check_heal, check_heal_allowed, has_match, why_used_by_other_step, with_heal_request,
};
use super::proposal::proposal_from_heal;
use super::state::{CheckedHeal, HealQuestion};
use crate::config::HealMode;
use crate::dom::Node;
use crate::driver::{Attempt, CaptureExtent, DocumentCapture, Obstacle};
use crate::error::ErrorKind;
use crate::heal::{self, Evidence, HealRefusal, Substitute};
use crate::memory::{MemoryLookup, pattern_of};
use crate::record::Fix;
use crate::record::format::Strategy;
use crate::session::evidence;
use crate::step::step_run::StepRun;

/// The situation in which a step asks for a heal.
#[derive(Clone, Copy)]
pub(super) struct HealConditions {
    /// Whether the page has finished the work, such as requests and timers, that could still make
    /// the element appear.
    pub is_settled: bool,
    /// Whether the step's timeout has not run out yet. If so, the step takes only a heal that
    /// `is_sure_enough_early` accepts.
    pub is_early: bool,
}

pub(super) enum HealerAnswer {
    Healed(Box<CheckedHeal>),
    /// The locator matches as written after all.
    MatchesAsWritten,
    /// There is no heal. The step's `HealingState` has the reason and the proposal, if there are
    /// any.
    Refused,
}

/// Asks the healer about one segment of the locator, on the page as it is now.
pub(super) async fn ask_healer(
    run: &mut StepRun<'_>,
    segment: usize,
    conditions: HealConditions,
) -> Attempt<HealerAnswer> {
    let row_text = match run.scope.test.memory().look_up(&run.memory_key(segment)) {
        MemoryLookup::Found(found) => {
            found.remembered.element.required_row_text().map(str::to_owned)
        }
        _ => None,
    };
    // Capturing a long list is slow. So if memory has a text of the row that the element was in,
    // the first capture leaves out the rows that lack that text. The whole document is then
    // captured only if the first capture gives neither a match nor a heal.
    let mut extent = row_text.as_deref().map_or(CaptureExtent::Whole, CaptureExtent::RowsWith);
    loop {
        let document = match capture_with_screenshot(run, segment, extent).await {
            Err(Obstacle::Fatal(ErrorKind::Usage, page_is_too_large)) => {
                run.healing.refusal = Some(page_is_too_large);
                return Ok(HealerAnswer::Refused);
            }
            document => document?,
        };
        // The element may have appeared since the step last looked for it.
        if has_match(&document) {
            return Ok(HealerAnswer::MatchesAsWritten);
        }
        if let Some(heal) = heal_in_document(run, segment, &document, conditions).await? {
            return Ok(HealerAnswer::Healed(Box::new(heal)));
        }
        if !document.capture.lacks_rows {
            if !conditions.is_early {
                let parts = run.segment_parts(segment);
                run.healing.similar_elements =
                    heal::describe_similar_elements(&document.capture, parts);
            }
            return Ok(HealerAnswer::Refused);
        }
        extent = CaptureExtent::Whole;
    }
}

/// Captures the document. For an action that may heal, also takes a screenshot at the same time, if
/// the test may save a trace (a recording of its steps). No screenshot is taken here if there are
/// secrets to black out, since blacking them out would change the document during the capture.
async fn capture_with_screenshot(
    run: &mut StepRun<'_>,
    segment: usize,
    extent: CaptureExtent<'_>,
) -> Attempt<DocumentCapture> {
    let scope = run.scope;
    let wants_screenshot = run.plan.kind.is_action()
        && run.may_heal()
        && scope.record().writer.may_trace()
        && !scope.record().redactor.has_secrets();
    let screenshot = async {
        let page = scope.driver.as_page().filter(|_| wants_screenshot)?;
        evidence::take_screenshot(&scope.test, page).await
    };
    let (document, screenshot) =
        join(scope.capture_document(&run.target, segment, extent), screenshot).await;
    run.healing.screenshot = screenshot;
    document
}

async fn heal_in_document(
    run: &mut StepRun<'_>,
    segment: usize,
    document: &DocumentCapture,
    conditions: HealConditions,
) -> Attempt<Option<CheckedHeal>> {
    let strategy = match run.scope.test.memory().look_up(&run.memory_key(segment)) {
        MemoryLookup::Nothing => Strategy::Spelling,
        _ => Strategy::Memory,
    };
    let capture = Arc::clone(&document.capture);
    run.healing.last_question = Some(HealQuestion {
        target: run.target.clone(),
        segment,
        capture,
        strategy,
        considered: OnceLock::new(),
    });
    run.healing.refusal = None;
    run.healing.proposal = None;
    if run.plan.kind.purpose().is_none() {
        return Ok(None);
    }
    let decision = match check_heal_allowed(run, segment, document, conditions.is_settled) {
        Ok(()) => with_heal_request(run, &run.target, segment, |request| {
            heal::decide(&document.capture, request?)
        }),
        Err(reason) => Err(HealRefusal::from(reason)),
    };
    if !document.capture.lacks_rows {
        return follow_decision(run, decision, segment, document, conditions).await;
    }
    // With rows left out, a heal is taken only if the element has the same kind, name and place as
    // the one in memory. For any other result, and any error, return `None`, so that the caller
    // tries again on the whole document.
    if !decision.as_ref().is_ok_and(|found| found.evidence == Evidence::SameElement) {
        return Ok(None);
    }
    Ok(follow_decision(run, decision, segment, document, conditions).await.unwrap_or(None))
}

/// Returns the heal to go on with, or `None`. The reason for a refusal is stored in `run.healing`.
/// So is a proposal that is not followed, but only once the step's time has run out.
async fn follow_decision(
    run: &mut StepRun<'_>,
    decision: Result<Substitute, HealRefusal>,
    segment: usize,
    document: &DocumentCapture,
    conditions: HealConditions,
) -> Attempt<Option<CheckedHeal>> {
    let mut substitute = match decision {
        Ok(substitute) => substitute,
        Err(HealRefusal { reason, proposal }) => {
            run.healing.refusal = Some(reason);
            let Some(proposal) = proposal else { return Ok(None) };
            *proposal
        }
    };
    let node = substitute.node;
    if let Some(reason) = why_used_by_other_step(run, segment, document, node).await? {
        run.healing.refusal = Some(reason.clone());
        substitute.evidence = Evidence::ProposalOnly;
        substitute.reasons = vec![reason];
    }
    // Under `heal = "try"` a step goes on with its proposal, to see whether the test would pass
    // with it. That mode also makes a proposal of a `NeedsTrial` element, which would otherwise
    // have to prove itself by a click whose requests are held back and compared with those in
    // memory.
    let follows_proposals = run.heal_mode() == HealMode::Try;
    if follows_proposals && substitute.evidence == Evidence::NeedsTrial {
        substitute.evidence = Evidence::ProposalOnly;
    }
    let is_proposal = substitute.evidence == Evidence::ProposalOnly;
    if conditions.is_early && is_proposal && !follows_proposals {
        return Ok(None);
    }
    let mut heal = match check_heal(run, segment, document, substitute).await? {
        Ok(heal) => heal,
        Err(rejected_in_review) => {
            run.healing.refusal = Some(rejected_in_review);
            return Ok(None);
        }
    };
    if conditions.is_early && !is_sure_enough_early(run, &heal, &document.capture.nodes[node]) {
        return Ok(None);
    }
    if is_proposal {
        let proposal = proposal_from_heal(run, &heal, follows_proposals);
        if !follows_proposals {
            run.healing.proposal = Some(proposal);
            return Ok(None);
        }
        proposal.add_to(run.scope.record());
        heal.is_reported = false;
    }
    Ok(Some(heal))
}

/// Whether the step may take this heal without waiting out its timeout for the element as written.
///
/// The step may if the same heal has worked in an earlier run, or if it corrects the locator's
/// spelling for the same reasons as an earlier heal in this test. It also may if memory knows the
/// element, unless the new element's id is a variant of the remembered one's, as `export-index` is
/// of `export-invoice`. Such an element may be a different one, with the right one still to appear.
fn is_sure_enough_early(run: &StepRun<'_>, heal: &CheckedHeal, element: &Node) -> bool {
    let test = &run.scope.test;
    let memory = test.memory();
    let earlier_heals = memory.stored_entry(&heal.key).map_or(&[][..], |entry| &entry.healed_to);
    let has_worked_before = |fix: &Fix| {
        let in_earlier_run =
            fix.replacements.iter().any(|new| earlier_heals.contains(&pattern_of(&fix.with(new))));
        let in_earlier_step = heal.evidence == Evidence::Spelling
            && fix.reasons.iter().all(|reason| test.locator_findings().has_healed_because(reason));
        in_earlier_run || in_earlier_step
    };
    if heal.fixes.iter().all(has_worked_before) {
        return true;
    }
    match memory.look_up(&heal.key) {
        MemoryLookup::Found(found) => !heal::has_variant_id(&found.remembered.element, element),
        _ => false,
    }
}
