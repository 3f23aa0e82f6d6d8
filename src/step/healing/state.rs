//! [`HealingState`], which holds what healing has done and found so far in one step.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *healer* is the `heal` module,
//! which picks that element. A *fix* is an entry for the user to review: a change to a locator in
//! the test's source, or the description of a detour. A *detour* is something done on an AI model's
//! advice to make a step work, such as closing a dialog. A *clause* is one condition of a locator,
//! such as `.save`, and is *stale* if the app's markup has changed under it. A *fingerprint* is a
//! description by which an element can be recognised later.

use std::sync::{Arc, OnceLock, Weak};

use crate::dom::{Capture, ClauseReplacement, NodeId, RememberedElement, Selector};
use crate::driver::{Obstacle, Target};
use crate::heal::Evidence;
use crate::memory::MemoryKey;
use crate::record::format::{Candidate, Strategy};
use crate::record::{Fix, ProposalDetails, Record};

#[derive(Default)]
pub(in crate::step) struct HealingState {
    /// The heals that the step is going on with, at most one for each segment of the locator. A
    /// segment is the part of a locator that searches one frame.
    pub(super) applied: Vec<CheckedHeal>,
    /// What has been done on a model's advice in place of changing the locator.
    pub(super) detours: Vec<Fix>,
    /// Whether the entry in `applied` is only a model's first answer to `page.find(…)`, which
    /// locates an element from a description in words. Asking the model is how `find` normally
    /// works, so the answer is not reported as a heal.
    pub is_first_find: bool,
    /// The index of the last segment of the locator that has matched in any attempt at the step, or
    /// `usize::MAX` if the whole locator has matched.
    furthest_match: Option<usize>,
    pub(super) last_question: Option<HealQuestion>,
    /// For an action: a screenshot from when the page's DOM was copied for the healer.
    pub screenshot: Option<Vec<u8>>,
    /// Why the last try at healing was refused.
    pub refusal: Option<String>,
    /// What the step proposes if it fails.
    pub proposal: Option<Proposal>,
    /// Descriptions of the elements that come closest to matching, for the failure message.
    pub similar_elements: Vec<String>,
}

/// A new locator for one segment, which has been checked in the live page. A segment is the part of
/// a locator that searches one frame.
pub(in crate::step) struct CheckedHeal {
    pub(super) segment: usize,
    pub(super) key: MemoryKey,
    /// The whole locator with the new segment.
    pub(super) selector: Selector,
    /// The changes to the test's source: one for each sequence of chained calls that is replaced.
    pub(super) fixes: Vec<Fix>,
    pub(super) evidence: Evidence,
    /// A description of the element, such as `button "Save"`.
    pub(super) element: String,
    /// The copy of the page in which the element was picked, and its place there.
    pub(super) picked: (Weak<Capture>, NodeId),
    /// For the stale clauses of the old locator, the locators that now find their elements.
    pub(super) clause_replacements: Vec<ClauseReplacement>,
    /// The stale clauses for which no replacement is known.
    pub(super) unreplaced_clauses: Vec<String>,
    /// The element's new fingerprint, for the steps that follow. Set only if the element differs
    /// from the fingerprint that was stored when the test passed before.
    pub(super) reworded_element: Option<RememberedElement>,
    /// False if the new locator only lets the step go on, and the user is shown something else.
    /// That is either a detour, such as a click on a point of a canvas, or a `Proposal`, which a
    /// step follows without a person's consent only under `heal = "try"`.
    pub(super) is_reported: bool,
}

/// What the healer was last asked about. It is kept so that the test's report can show how the
/// healer has ranked the candidate elements.
pub(super) struct HealQuestion {
    pub target: Target,
    pub segment: usize,
    pub capture: Arc<Capture>,
    pub strategy: Strategy,
    /// Set when the trace first needs it.
    pub considered: OnceLock<ConsideredElements>,
}

/// The elements that the healer has compared.
#[derive(Clone, Default)]
pub(in crate::step) struct ConsideredElements {
    /// A description of the element that memory has for the locator.
    pub remembered: Option<String>,
    /// The elements on the page that are most like it, best first, each with its place in the copy
    /// of the page.
    pub candidates: Vec<(NodeId, Candidate)>,
}

/// A replacement that is too uncertain for a heal, so that only a person may accept it.
pub(in crate::step) struct Proposal {
    /// For the failure message: the whole proposed locator, and then how its element differs from
    /// the one that the test used when it last passed.
    pub lines: Vec<String>,
    fixes: Vec<Fix>,
}

impl Proposal {
    /// `locator` is `None` if no locator could be written for the element.
    pub(super) fn new(
        locator: Option<Selector>,
        mut fixes: Vec<Fix>,
        details: &ProposalDetails,
    ) -> Self {
        let mut lines = vec![match locator {
            Some(locator) => locator.to_string(),
            None => "no locator; write one by hand".to_owned(),
        }];
        if let Some(first) = fixes.first() {
            lines.extend(first.reasons.iter().cloned());
        }
        for fix in &mut fixes {
            fix.proposed = Some(details.clone());
        }
        Self { lines, fixes }
    }

    /// Adds the proposal to the test's record, from which `cargo mendwright review` offers it to
    /// the user.
    pub fn add_to(&self, record: &Record) {
        for fix in &self.fixes {
            record.healing.add_proposal(fix.clone());
        }
    }
}

impl HealingState {
    pub fn has_healed(&self) -> bool {
        !self.applied.is_empty()
    }

    pub fn has_detour(&self) -> bool {
        !self.detours.is_empty()
    }

    /// Notes how far along the locator an attempt has got before it met `obstacle`.
    pub fn note_obstacle(&mut self, obstacle: &Obstacle) {
        let matched_segment = match obstacle {
            Obstacle::Missing { segment } => segment.checked_sub(1),
            Obstacle::Unready(_) | Obstacle::Mismatch(_) | Obstacle::Many { .. } => {
                Some(usize::MAX)
            }
            _ => None,
        };
        self.furthest_match = self.furthest_match.max(matched_segment);
    }

    /// Whether `segment` has matched in an earlier attempt of this step.
    pub(super) fn has_matched(&self, segment: usize) -> bool {
        self.furthest_match >= Some(segment)
    }

    /// The heals that are announced to the user and wait for review.
    pub(super) fn reported_heals(&self) -> impl Iterator<Item = &CheckedHeal> {
        self.applied.iter().filter(|heal| heal.is_reported && !self.is_first_find)
    }

    /// The fixes of the detours and of the reported heals.
    pub fn reported_fixes(&self) -> Vec<Fix> {
        let of_heals = self.reported_heals().flat_map(|heal| &heal.fixes);
        self.detours.iter().chain(of_heals).cloned().collect()
    }
}
