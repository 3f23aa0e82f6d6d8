//! A check of absence never heals. This notices when its selector has gone stale.

use super::{Proposal, chain};
use crate::config::HealMode;
use crate::dom::{Capture, Glance, Likeness, NodeId, Part, Selector};
use crate::driver::{self, Attempt, CaptureExtent, Obstacle, Target};
use crate::error::ErrorKind;
use crate::heal::{self, CheckParts, Offer};
use crate::memory::{Key, PartMatch, Sighting};
use crate::record::{ProposalCause, Proposed};
use crate::step::Intent;
use crate::step::climb::Climb;
use crate::step::overlays::is_in_handler;

impl Climb<'_> {
    pub(super) fn last_segment(&self) -> usize {
        self.target.selector.segments().len() - 1
    }

    /// The step's locator as written, with `parts` in its last document.
    pub(super) fn target_with(&self, parts: &[Part]) -> Target {
        let own = parts.iter().cloned().collect::<Selector>();
        Target {
            selector: self.target.selector.with_segment(self.last_segment(), &own),
            ..Target::default()
        }
    }

    /// For a check of absence that has held: fails if an element that its parts used to match is
    /// still on the page and no longer matched. Otherwise memory notes what they match now.
    pub(in crate::step) async fn require_fresh_selector(&mut self) -> Attempt<()> {
        if self.plan.subject.is_none() || self.plan.intent != Intent::Absence || is_in_handler() {
            return Ok(());
        }
        let (selector, key) = (self.target.selector.clone(), self.healing.key(self.last_segment()));
        let written = selector.segments()[self.last_segment()];
        let (stored, is_learning) = {
            let memory = self.scene.memory();
            (memory.part_matches(&key), memory.is_learning())
        };
        // A check that follows a heal of this test has been made on the right elements.
        let is_mended = self.scene.findings().has_mended_part_of(&chain(written));
        if is_mended || self.healing.mode == HealMode::Off || (stored.is_empty() && !is_learning) {
            self.scene.memory().note_part_matches(&key, stored);
            return Ok(());
        }
        let parts = CheckParts::of(written);
        let wider = parts.wider_locators();
        let removed = parts.last_link(&self.scene.settings.test_id_attribute);
        let now = match driver::element::capture_part_matches(
            self.scene.scope.page()?,
            &self.target,
            removed,
            &wider,
        )
        .await
        {
            // Its frame is not there, and so nor is anything that it could have matched.
            Err(Obstacle::Missing { .. }) => return Ok(()),
            glances => glances?,
        };
        let present = now.present.as_ref().map(|(index, glance)| (wider.len() - index, glance));
        let hidden =
            present.filter(|(links, glance)| *links == wider.len() && !glance.node.visible);
        let gone = now.removed.as_ref().or(hidden.map(|(_, glance)| glance));
        let shown = present.filter(|(_, glance)| glance.node.visible);

        let mut kept = Vec::new();
        for part_match in stored.into_iter().filter(|it| (1..=wider.len()).contains(&it.links)) {
            let is_as_before = match part_match.likeness {
                None => gone.is_some(),
                Some(_) => shown.is_some_and(|(links, glance)| {
                    links >= part_match.links
                        && self.rough_digest(&key, glance) == part_match.glance
                }),
            };
            if !is_as_before {
                self.require_still_matched(
                    &parts,
                    &wider[wider.len() - part_match.links],
                    &part_match,
                )
                .await?;
            }
            // A check that now matches further than it did is learned anew.
            if part_match.likeness.is_none()
                || shown.is_none_or(|(links, _)| links <= part_match.links)
            {
                kept.push(part_match);
            }
        }
        let new = PartMatch { written: key.written.clone(), ..PartMatch::default() };
        if let Some(text) = gone
            .and_then(|gone| heal::text_digest(&gone.node))
            .filter(|_| kept.iter().all(|it| it.likeness.is_some()))
        {
            kept.push(PartMatch { links: wider.len(), text, ..new.clone() });
        }
        if let Some((links, glance)) =
            shown.filter(|_| is_learning && kept.iter().all(|it| it.likeness.is_none()))
        {
            let likeness = self.likeness_of_first_match(&wider[wider.len() - links]).await?;
            let glance = self.rough_digest(&key, glance);
            kept.extend(likeness.is_some().then_some(PartMatch { links, glance, likeness, ..new }));
        }
        self.scene.memory().note_part_matches(&key, kept);
        Ok(())
    }

    async fn likeness_of_first_match(&self, locator: &Selector) -> Attempt<Option<Likeness>> {
        let target = self.target_with(locator.parts());
        let capture = self
            .scene
            .capture(&target, self.last_segment(), CaptureExtent::AroundMatch)
            .await?
            .capture;
        let first = capture.matches.last().and_then(|found| found.first());
        Ok(first.map(|node| CheckParts::remember(&capture, *node)))
    }

    fn rough_digest(&self, key: &Key, glance: &Glance) -> String {
        Sighting::new(key.clone(), glance, |text| self.scene.record.scrub(text))
            .rough_glance()
            .to_owned()
    }

    async fn require_still_matched(
        &mut self,
        parts: &CheckParts<'_>,
        wider: &Selector,
        part_match: &PartMatch,
    ) -> Attempt<()> {
        let target = self.target_with(wider.parts());
        let capture =
            self.scene.capture(&target, self.last_segment(), CaptureExtent::Whole).await?.capture;
        let lost = match &part_match.likeness {
            Some(likeness) => CheckParts::lost_element(&capture, likeness),
            None => CheckParts::lost_text(&capture, &part_match.text),
        };
        let Some(node) = lost else { return Ok(()) };
        self.healing.proposal = Some(self.propose_for_check(parts, wider, &capture, node));
        Err(Obstacle::Fatal(
            ErrorKind::Assertion,
            "the locator is stale, so its matching nothing proves nothing".to_owned(),
        ))
    }

    fn propose_for_check(
        &self,
        parts: &CheckParts<'_>,
        wider: &Selector,
        capture: &Capture,
        node: NodeId,
    ) -> Proposal {
        let (segment, element) =
            (self.last_segment(), self.scene.record.scrub(&heal::describe(&capture.nodes[node])));
        let difference = format!("{wider} used to match {element}, which is still on the page");
        let new = parts
            .with_link_for(capture, node, wider.parts().len())
            .filter(|new| self.scene.is_printable(new));
        let offers = Vec::from_iter(new.clone().map(Offer::from));
        let fixes = self.healing.fixes_for(
            &self.target,
            segment,
            &offers,
            0.0,
            std::slice::from_ref(&difference),
        );
        let proposed = Proposed {
            cause: ProposalCause::StaleCheck,
            remembered: String::new(),
            found: element,
            was_followed: false,
        };
        Proposal::of(
            new.map(|new| self.target.selector.with_segment(segment, &new)),
            fixes,
            &proposed,
        )
    }
}
