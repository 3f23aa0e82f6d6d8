//! The heal rung: when the healer may be asked, and what the test learns from its answer.

use std::collections::{HashMap, HashSet};

use super::{Plan, Scene};
use crate::config::HealMode;
use crate::dom::{Alias, Selector};
use crate::driver::{Attempt, Captured, Obstacle, Target};
use crate::heal::{self, Proposal, Purpose, Request};
use crate::record::Heal;

/// What the steps so far have found out about locators.
#[derive(Default)]
pub(super) struct Findings {
    /// Routes and locators that matched as written, and so are not out of date.
    sound: HashSet<(String, String)>,
    /// The reasons of each heal that worked, by the stretch of locator that it healed.
    healed: HashMap<String, Vec<String>>,
    aliases: Vec<Alias>,
    pins: u64,
}

impl Findings {
    pub fn aliases(&self) -> Vec<Alias> {
        self.aliases.clone()
    }
}

/// One step's dealings with the healer.
pub(super) struct Healing<'a> {
    scene: &'a Scene,
    plan: &'a Plan,
    mode: HealMode,
    /// The last segment that was found, and the first that was healed.
    found_segment: Option<usize>,
    made: Vec<Made>,
    /// Segments for which a heal before the timeout was tried.
    tried_early: HashSet<usize>,
    pub refusal: Option<String>,
    pub nearest: Vec<String>,
}

struct Made {
    segment: usize,
    stretch: String,
    confidence: f64,
    reasons: Vec<String>,
    aliases: Vec<Alias>,
}

fn stretch_of(target: &Target, segment: usize) -> String {
    let parts = target.selector.segments()[segment].iter().cloned();
    parts.fold(Selector::default(), Selector::then).to_string()
}

impl<'a> Healing<'a> {
    pub fn new(scene: &'a Scene, plan: &'a Plan) -> Self {
        let mode = scene.settings.heal_for_step(plan.options.heal);
        let (made, tried_early, nearest) = Default::default();
        Self { scene, plan, mode, found_segment: None, made, tried_early, refusal: None, nearest }
    }

    pub fn is_possible(&self) -> bool {
        self.mode != HealMode::Off && self.plan.intent.purpose().is_some()
    }

    pub fn has_healed(&self) -> bool {
        !self.made.is_empty()
    }

    /// Notes how far an attempt got along the locator.
    pub fn observe(&mut self, obstacle: &Obstacle) {
        let found = match obstacle {
            Obstacle::Missing { segment } => segment.checked_sub(1),
            Obstacle::Unready(_) | Obstacle::Mismatch(_) | Obstacle::Many { .. } => {
                Some(usize::MAX)
            }
            _ => None,
        };
        self.found_segment = self.found_segment.max(found);
    }

    /// Whether to try now, since an earlier step has already sat out the timeout for this locator.
    pub fn may_hurry(&mut self, target: &Target, segment: usize) -> bool {
        self.is_possible() && !self.scene.findings().healed.is_empty() && {
            let stretch = stretch_of(target, segment);
            let findings = self.scene.findings();
            let is_known = findings.healed.contains_key(&stretch)
                || findings.aliases.iter().any(|alias| stretch.contains(&alias.clause));
            is_known && self.tried_early.insert(segment)
        }
    }

    /// Asks the healer, and returns the locator to go on with. In a hurry, only a heal for reasons
    /// that have already worked is taken.
    pub async fn try_heal(
        &mut self,
        target: &Target,
        segment: usize,
        unsettled: bool,
        hurried: bool,
    ) -> Attempt<Option<Selector>> {
        let captured = self.scene.tab.capture(target, segment).await?;
        let parts = target.selector.segments()[segment];
        self.nearest = heal::nearest(&captured.capture, parts);
        let stretch = stretch_of(target, segment);
        let decision =
            self.check_allowed(target, segment, &captured, unsettled).and_then(|purpose| {
                let description =
                    self.plan.subject.as_ref().and_then(|subject| subject.description.as_deref());
                let request = Request {
                    parts,
                    description: description.filter(|_| purpose != Purpose::EnterFrame),
                    purpose,
                    was_healed_before: self.scene.findings().healed.contains_key(&stretch),
                };
                heal::decide(&captured.capture, &request).map_err(Some)
            });
        let mut proposal = match decision {
            Ok(proposal) if !hurried || self.has_worked_before(&proposal) => proposal,
            Ok(_) => return Ok(None),
            Err(refusal) => {
                self.refusal = refusal;
                return Ok(None);
            }
        };

        let mut replacements = std::mem::take(&mut proposal.replacements);
        replacements.retain(|selector| {
            let written = selector.to_string();
            self.scene.record.scrub(&written) == written
        });
        let Some(replacement) = captured.first_unique(proposal.node, replacements).await? else {
            return Err(Obstacle::Pending(
                "the element was redrawn while it was being healed".to_owned(),
            ));
        };
        let aliases = self.aliases_for(&proposal, &replacement, &captured);
        let Proposal { confidence, reasons, .. } = proposal;
        self.made.push(Made { segment, stretch, confidence, reasons, aliases });
        self.refusal = None;
        self.nearest.clear();
        Ok(Some(target.selector.with_segment(segment, &replacement)))
    }

    /// What the element is wanted for, or why the healer is not asked, if that is worth saying.
    fn check_allowed(
        &self,
        target: &Target,
        segment: usize,
        captured: &Captured,
        unsettled: bool,
    ) -> Result<Purpose, Option<String>> {
        let purpose = self.plan.intent.purpose().ok_or(None)?;
        let is_last = segment + 1 == target.selector.segments().len();
        let reason = if self.mode == HealMode::Off {
            "healing is off".to_owned()
        } else if self.made.iter().any(|made| made.segment >= segment) {
            "the element that it was healed to has gone".to_owned()
        } else if self.found_segment >= Some(segment)
            || self.scene.findings().sound.contains(&self.sound_key())
        {
            "it matched earlier on this page, so its element has gone rather than been renamed"
                .to_owned()
        } else if let Some(status) = captured.status.filter(|status| *status >= 400) {
            format!("the page is an error page, with status {status}")
        } else if captured.capture.url.starts_with("chrome-error:") {
            "the page failed to load".to_owned()
        } else if unsettled {
            "the page is still busy, and the element may be on its way".to_owned()
        } else {
            return Ok(if is_last { purpose } else { Purpose::EnterFrame });
        };
        Err(Some(reason))
    }

    fn has_worked_before(&self, proposal: &Proposal) -> bool {
        let findings = self.scene.findings();
        proposal
            .reasons
            .iter()
            .all(|reason| findings.healed.values().any(|known| known.contains(reason)))
    }

    fn aliases_for(
        &self,
        proposal: &Proposal,
        replacement: &Selector,
        captured: &Captured,
    ) -> Vec<Alias> {
        let pin = {
            let mut findings = self.scene.findings();
            findings.pins += 1;
            findings.pins
        };
        captured.pin(proposal.node, pin);
        let alias = |repair: &heal::Repair| Alias {
            clause: repair.clause.clone(),
            meaning: repair.meaning.clone().unwrap_or_else(|| replacement.clone()),
            pin: repair.is_on_target.then_some(pin),
        };
        proposal.repairs.iter().map(alias).collect()
    }

    fn sound_key(&self) -> (String, String) {
        let selector = self.plan.subject.as_ref().map(|subject| subject.selector.to_string());
        (self.scene.tab.last_url(), selector.unwrap_or_default())
    }

    /// The step has worked, on the page at `url`: keep what it found out, and report any heal.
    pub fn conclude(self, target: &Target, url: String) {
        let Some(subject) =
            self.plan.subject.as_ref().filter(|_| self.plan.intent.purpose().is_some())
        else {
            return;
        };
        let mut findings = self.scene.findings();
        if self.made.is_empty() {
            findings.sound.insert((url, subject.selector.to_string()));
            return;
        }
        self.scene.record.healed(Heal {
            site: self.plan.call.site,
            old: subject.selector.to_string(),
            new: target.selector.to_string(),
            confidence: self.made.iter().map(|made| made.confidence).product(),
            reasons: self.made.iter().flat_map(|made| made.reasons.clone()).collect(),
            strict: self.mode == HealMode::Strict,
        });
        for made in self.made {
            // A step in a loop heals the same clause again and again.
            let is_renewed = |old: &Alias| {
                made.aliases.iter().any(|new| {
                    new.clause == old.clause && new.meaning.to_string() == old.meaning.to_string()
                })
            };
            findings.aliases.retain(|old| !is_renewed(old));
            findings.aliases.extend(made.aliases);
            findings.healed.insert(made.stretch, made.reasons);
        }
    }
}
