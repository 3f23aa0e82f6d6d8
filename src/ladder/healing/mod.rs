//! The heal rung: when the healer may be asked, and what the test learns from its answer.

mod advised;
mod story;

use std::collections::HashSet;
use std::time::Duration;

use super::remembering::key_of;
use super::{Plan, Scene};
use crate::config::HealMode;
use crate::dom::{Alias, Likeness, Part, Selector};
use crate::driver::{Attempt, Captured, Obstacle, Target};
use crate::error::ErrorKind;
use crate::heal::{self, Meaning, Proposal, Purpose, Request};
use crate::memory::{Key, Recall, pattern_of};
use crate::record::format::Strategy;
use crate::record::{Fix, Heal, Replacement};

/// Steps that share a locator need one replacement that suits them all, so each offers a few.
const REPLACEMENTS_OFFERED: usize = 8;

/// One step's dealings with the healer.
pub(super) struct Healing<'a> {
    scene: &'a Scene,
    plan: &'a Plan,
    mode: HealMode,
    /// The last segment of the locator that any attempt found.
    found_segment: Option<usize>,
    made: Vec<Made>,
    detours: Vec<Fix>,
    /// What was made is the first answer to a `find`, and no heal.
    is_finding: bool,
    /// Segments for which a heal before the timeout was tried.
    tried_early: HashSet<usize>,
    /// What the healer was last asked about, for the trace.
    asked: Option<story::Asked>,
    pub refusal: Option<String>,
    pub nearest: Vec<String>,
}

struct Made {
    segment: usize,
    key: Key,
    fix: Fix,
    aliases: Vec<Alias>,
    /// Stale clauses of which nothing says what they now mean.
    lost: Vec<String>,
    /// The element, if a model chose it.
    advised: Option<Likeness>,
    is_reported: bool,
    strategy: Strategy,
}

/// How the step stands when it asks for a heal.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub is_settled: bool,
    /// Its timeout has not run out, so only a sure heal will do.
    pub is_early: bool,
}

fn chain(parts: &[Part]) -> String {
    parts.iter().cloned().fold(Selector::default(), Selector::then).to_string()
}

/// Whether an element's absence from this page can be taken to mean anything.
fn check_page(captured: &Captured, is_settled: bool) -> Result<(), String> {
    match captured.status {
        Some(status @ 400..) => Err(format!("the page is an error page, with status {status}")),
        _ if captured.capture.url.starts_with("chrome-error:") => {
            Err("the page failed to load".to_owned())
        }
        _ if !is_settled => {
            Err("the page is still busy, and the element may be on its way".to_owned())
        }
        _ => Ok(()),
    }
}

impl<'a> Healing<'a> {
    pub fn new(scene: &'a Scene, plan: &'a Plan) -> Self {
        let mode = scene.settings.heal_for_step(plan.options.heal);
        let (made, detours, is_finding, tried_early, nearest) = Default::default();
        Self {
            scene,
            plan,
            mode,
            found_segment: None,
            made,
            detours,
            is_finding,
            tried_early,
            asked: None,
            refusal: None,
            nearest,
        }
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

    fn key(&self, segment: usize) -> Key {
        key_of(self.scene, self.plan, segment, &self.scene.tab.last_url())
    }

    /// Whether to try before the timeout, on a settled page, after `waited`.
    pub fn may_hurry(&self, target: &Target, segment: usize, waited: Duration) -> bool {
        if self.mode == HealMode::Off
            || self.plan.intent.purpose().is_none()
            || self.tried_early.contains(&segment)
        {
            return false;
        }
        let key = self.key(segment);
        let (recall, has_worked) = {
            let memory = self.scene.memory();
            (
                memory.recall(&key),
                memory.stored_entry(&key).is_some_and(|entry| !entry.healed_to.is_empty()),
            )
        };
        let is_mended =
            self.scene.findings().has_mended_part_of(&chain(target.selector.segments()[segment]));
        match recall {
            Recall::Found(remembered) => {
                waited >= Duration::from_millis(remembered.delay_ms) * 3 / 2
            }
            Recall::Nothing => has_worked || is_mended,
            Recall::Refused(_) => false,
        }
    }

    /// A segment gets one try before the timeout.
    pub fn note_tried_early(&mut self, segment: usize) {
        self.tried_early.insert(segment);
    }

    /// Asks the healer, and returns the locator to go on with.
    pub async fn try_heal(
        &mut self,
        target: &Target,
        segment: usize,
        moment: Moment,
    ) -> Attempt<Option<Selector>> {
        let captured = match self.scene.tab.capture(target, segment).await {
            Err(Obstacle::Fatal(ErrorKind::Usage, too_large)) => {
                self.refusal = Some(too_large);
                return Ok(None);
            }
            captured => captured?,
        };
        // The work that brings the element may have ended since the step missed it.
        let has_come = captured.capture.matches.last().is_some_and(|found| !found.is_empty());
        if has_come && moment.is_early {
            return Ok(None);
        }
        let proposal = self.plan.intent.purpose().ok_or(None).and_then(|_| {
            self.check_allowed(segment, &captured, moment.is_settled)?;
            Ok(self.with_request(target, segment, |request| {
                heal::decide(&captured.capture, request?)
            })?)
        });
        self.note_asked(target, segment, &captured);
        let refusal = match proposal {
            Ok(proposal) => {
                match self.adopt(target, segment, &captured, proposal, moment.is_early).await? {
                    Ok(selector) => return Ok(Some(selector)),
                    Err(refusal) => refusal,
                }
            }
            Err(refusal) => refusal,
        };
        self.refusal = refusal;
        self.nearest = heal::nearest(&captured.capture, target.selector.segments()[segment]);
        Ok(None)
    }

    /// The locator to go on with; or why not, if that is worth saying.
    async fn adopt(
        &mut self,
        target: &Target,
        segment: usize,
        captured: &Captured,
        mut proposal: Proposal,
        is_early: bool,
    ) -> Attempt<Result<Selector, Option<String>>> {
        let key = self.key(segment);
        let entry = self.scene.memory().stored_entry(&key).cloned().unwrap_or_default();
        let offered = self.scene.printable(std::mem::take(&mut proposal.replacements));
        let unique = captured.unique(proposal.node, offered, REPLACEMENTS_OFFERED).await?;
        let Some(best) = unique.first() else {
            return Err(Obstacle::Pending(
                "the element was redrawn while it was being healed".to_owned(),
            ));
        };
        let fix = self.fix_for(target, segment, &key, &unique, &proposal);
        let listed_in = |list: &[String]| {
            fix.replacements
                .iter()
                .map(|new| fix.with(new))
                .find(|new| list.contains(&pattern_of(new)))
        };
        if let Some(rejected) = listed_in(&entry.rejected) {
            return Ok(Err(Some(format!("the heal to {rejected} was rejected in a review"))));
        }
        let has_worked = listed_in(&entry.healed_to).is_some()
            || proposal.reasons.iter().all(|reason| self.scene.findings().has_worked(reason));
        if is_early && !proposal.is_confident && !has_worked {
            return Ok(Err(None));
        }
        let aliases = self.aliases_for(&proposal, best, captured);
        let unknown = proposal
            .repairs
            .into_iter()
            .filter(|repair| matches!(repair.meaning, Meaning::Unknown));
        let lost = unknown.map(|repair| repair.clause).collect();
        self.made.push(Made {
            segment,
            key,
            fix,
            aliases,
            lost,
            advised: None,
            is_reported: true,
            strategy: self.own_strategy(segment),
        });
        Ok(Ok(target.selector.with_segment(segment, best)))
    }

    /// Calls `then` with what the healer needs to know of a segment, or with why it may not heal.
    pub fn with_request<T>(
        &self,
        target: &Target,
        segment: usize,
        then: impl FnOnce(Result<&Request<'_>, String>) -> T,
    ) -> T {
        let recall = self.scene.memory().recall(&self.key(segment));
        let (purpose, remembered) = match (self.plan.intent.purpose(), recall) {
            (None, _) => return then(Err("such a step never heals".to_owned())),
            (_, Recall::Refused(reason)) => return then(Err(reason)),
            (Some(purpose), Recall::Found(remembered)) => (purpose, Some(remembered)),
            (Some(purpose), Recall::Nothing) => (purpose, None),
        };
        let segments = target.selector.segments();
        let is_last = segment + 1 == segments.len();
        let description =
            self.plan.subject.as_ref().and_then(|subject| subject.description.as_deref());
        let was_healed_before = self.scene.findings().has_healed(&chain(segments[segment]));
        // A check of what an action has just done follows that action to the model's choice.
        let advised = self.scene.findings().advised.get(&chain(segments[segment])).cloned();
        let advised = advised.filter(|_| matches!(purpose, Purpose::Read(_)));
        then(Ok(&Request {
            parts: segments[segment],
            description: description.filter(|_| is_last),
            purpose: if is_last { purpose } else { Purpose::EnterFrame },
            memory: advised.as_ref().or(remembered.as_ref().map(|remembered| &remembered.likeness)),
            was_healed_before,
            read_attribute: self.plan.read_attribute.as_deref().filter(|_| is_last),
        }))
    }

    fn check_allowed(
        &self,
        segment: usize,
        captured: &Captured,
        is_settled: bool,
    ) -> Result<(), String> {
        let was_sound =
            || self.scene.findings().sound.contains(&self.sound_key(self.scene.tab.last_url()));
        Err(if self.mode == HealMode::Off {
            "healing is off".to_owned()
        } else if self.made.iter().any(|made| made.segment >= segment) {
            "the element that it was healed to has gone".to_owned()
        } else if self.found_segment >= Some(segment) || was_sound() {
            "it matched earlier on this page, so its element has gone rather than been renamed"
                .to_owned()
        } else {
            return check_page(captured, is_settled);
        })
    }

    fn fix_for(
        &self,
        target: &Target,
        segment: usize,
        key: &Key,
        unique: &[Selector],
        proposal: &Proposal,
    ) -> Fix {
        let scrub = |text: &str| self.scene.record.scrub(text);
        let old = target.selector.segments()[segment];
        let replacement = |new: &Selector| {
            let healed = target.selector.with_segment(segment, new);
            let new = healed.segments()[segment];
            let same =
                old.iter().zip(new).take_while(|(old, new)| old.written == new.written).count();
            let kept = same.min(old.len() - 1).min(new.len() - 1);
            Replacement { kept, calls: chain(&new[kept..]), ..Replacement::default() }
        };
        let whole = self
            .plan
            .subject
            .as_ref()
            .map(|subject| subject.selector.segments())
            .unwrap_or_default();
        let call =
            |part: &Part| (scrub(&part.written), part.site.unwrap_or(self.plan.call.site).into());
        Fix {
            frames: whole[..segment].iter().map(|frame| scrub(&chain(frame)) + ".").collect(),
            calls: old.iter().map(call).collect(),
            replacements: unique.iter().map(replacement).collect(),
            detour: None,
            route: key.route.clone(),
            confidence: proposal.confidence,
            reasons: proposal.reasons.iter().map(|reason| scrub(reason)).collect(),
            proposed: None,
        }
    }

    fn aliases_for(
        &self,
        proposal: &Proposal,
        replacement: &Selector,
        captured: &Captured,
    ) -> Vec<Alias> {
        let pin = self.scene.findings().next_pin();
        captured.pin(proposal.node, pin);
        let alias = |repair: &heal::Repair| {
            let meaning = match &repair.meaning {
                Meaning::Target => replacement.clone(),
                Meaning::Like(meaning) => meaning.clone(),
                Meaning::Unknown => return None,
            };
            Some(Alias {
                clause: repair.clause.clone(),
                meaning,
                pin: repair.is_on_target.then_some(pin),
            })
        };
        proposal.repairs.iter().filter_map(alias).collect()
    }

    fn sound_key(&self, url: String) -> (String, String) {
        (
            url,
            self.plan
                .subject
                .as_ref()
                .map(|subject| subject.selector.to_string())
                .unwrap_or_default(),
        )
    }

    /// The step has worked, on the page at `url`: keep what it found out, and report any heal.
    pub fn conclude(self, target: &Target, url: String) {
        let subject = self.plan.subject.as_ref().filter(|_| self.plan.intent.purpose().is_some());
        if let Some(subject) = subject.filter(|_| self.made.is_empty()) {
            self.scene.findings().sound.insert(self.sound_key(url));
            self.scene.record.matched(subject.selector.parts().iter().filter_map(|part| part.site));
        }
        let reported = self.made.iter().filter(|made| made.is_reported && !self.is_finding);
        for Made { key, fix, .. } in reported.clone() {
            self.scene.memory().note_heal(key, &fix.proposal());
        }
        let fixes: Vec<Fix> =
            self.detours.into_iter().chain(reported.map(|made| made.fix.clone())).collect();
        if !fixes.is_empty() {
            self.scene.record.healed(Heal {
                site: self.plan.call.site,
                old: subject
                    .map_or(self.plan.call.name.clone(), |subject| subject.selector.to_string()),
                new: target.selector.to_string(),
                fixes,
                strict: self.mode == HealMode::Strict,
            });
        }
        for Made { fix, aliases, lost, advised, .. } in self.made {
            let mut findings = self.scene.findings();
            findings.lost.extend(lost);
            findings.advised.extend(advised.map(|likeness| (fix.old(), likeness)));
            findings.note_heal(fix.old(), fix.reasons, aliases);
        }
    }
}
