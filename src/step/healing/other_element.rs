//! Stops a step whose locator still matches, but another element than in passing runs.

use super::{Proposal, has_match};
use crate::config::HealMode;
use crate::driver::{Attempt, CaptureExtent, Obstacle};
use crate::error::ErrorKind;
use crate::heal::{self, Evidence, Offer, Substitute};
use crate::record::{ProposalCause, Proposed};
use crate::step::climb::Climb;
use crate::step::remembering::Renamed;

impl Climb<'_> {
    /// Fails if the element has a remembered look-alike's name, or the remembered element is
    /// elsewhere on the page. Returns whether the step has another locator now, as under `try`.
    pub(in crate::step) async fn require_same_element(
        &mut self,
        renamed: Renamed,
    ) -> Attempt<bool> {
        let Renamed { remembered, now, purpose, change } = renamed;
        let segment = self.target.selector.segments().len() - 1;
        let captured = self.scene.capture(&self.target, segment, CaptureExtent::Whole).await?;
        let capture = &captured.capture;
        let is_matched =
            |node: &usize| capture.matches.last().is_some_and(|found| found.contains(node));
        let elsewhere =
            heal::find_again(capture, &remembered, purpose).filter(|node| !is_matched(node));
        if !has_match(&captured)
            || (elsewhere.is_none() && !heal::is_remembered_look_alike(&remembered, &now))
        {
            self.telling.changed = Some(change);
            return Ok(false);
        }
        let is_followed = self.healing.mode == HealMode::Try && elsewhere.is_some();
        let made = match elsewhere {
            Some(node) => {
                let substitute = Substitute {
                    reasons: vec![change.clone()],
                    offers: heal::locators_for(capture, node),
                    ..Substitute::new(node, Evidence::ProposalOnly)
                };
                self.healing.prepare(&self.target, segment, &captured, substitute).await?.ok()
            }
            None => None,
        };
        let (fixes, locator) = match &made {
            Some(made) => (made.fixes.clone(), Some(made.selector.clone())),
            // The remembered element has gone. A locator by its name would say so.
            None => {
                let by_name = heal::by_role_and_name(&remembered.element);
                let offers = Vec::from_iter(by_name.clone().map(Offer::from));
                let fixes = self.healing.fixes_for(
                    &self.target,
                    segment,
                    &offers,
                    0.0,
                    std::slice::from_ref(&change),
                );
                (fixes, by_name.map(|own| self.target.selector.with_segment(segment, &own)))
            }
        };
        let scrub = |text: String| self.scene.record.scrub(&text);
        let proposed = Proposed {
            cause: ProposalCause::OtherElement,
            remembered: scrub(remembered.element.describe()),
            found: scrub(now.describe()),
            was_followed: is_followed,
        };
        let proposal = Proposal::of(locator, fixes, &proposed);
        if let Some(mut made) = made.filter(|_| is_followed) {
            proposal.fixes.into_iter().for_each(|fix| self.scene.record.proposed(fix));
            made.is_reported = false;
            self.go_on_with(made);
            return Ok(true);
        }
        self.healing.proposal = Some(proposal);
        Err(Obstacle::Fatal(
            ErrorKind::NotFound,
            "the locator matches another element than it used to".to_owned(),
        ))
    }
}
