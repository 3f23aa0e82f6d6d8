//! What a step that is not healed proposes.

use super::{AppliedHeal, Healing};
use crate::dom::Selector;
use crate::memory::Recall;
use crate::record::{Fix, ProposalCause, Proposed};

/// A replacement that only a person may decide on.
pub(in crate::step) struct Proposal {
    /// The whole locator, and then what differs.
    pub lines: Vec<String>,
    pub fixes: Vec<Fix>,
}

impl Proposal {
    pub(super) fn of(locator: Option<Selector>, fixes: Vec<Fix>, proposed: &Proposed) -> Self {
        let locator =
            locator.map_or("no locator; write one by hand".to_owned(), |it| it.to_string());
        let differences = fixes.iter().take(1).flat_map(|fix| fix.reasons.clone());
        let lines = [locator].into_iter().chain(differences).collect();
        let mark = |fix| Fix { proposed: Some(proposed.clone()), ..fix };
        Self { lines, fixes: fixes.into_iter().map(mark).collect() }
    }
}

impl Healing<'_> {
    pub(super) fn as_proposal(
        &self,
        made: &AppliedHeal,
        cause: ProposalCause,
        was_followed: bool,
    ) -> Proposal {
        let scrub = |text: &str| self.scene.record.scrub(text);
        let remembered = match self.scene.memory().recall(&made.key) {
            Recall::Found(found) => scrub(&found.likeness.element.describe()),
            _ => String::new(),
        };
        let proposed = Proposed { cause, remembered, found: scrub(&made.element), was_followed };
        Proposal::of(Some(made.selector.clone()), made.fixes.clone(), &proposed)
    }
}
