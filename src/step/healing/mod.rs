//! One step's healing: whether the healer may be asked, and what the test learns from its answer.

mod advised;
mod conclude;
mod counts;
mod fixes;
mod other_element;
mod proposal;
mod stale_check;
mod timing;
mod trace;
mod trial;

pub(super) use proposal::Proposal;
pub(super) use timing::{HealTiming, Next};

use std::time::Duration;

use super::remembering::key_of;
use super::{Plan, Scene};
use crate::config::HealMode;
use crate::dom::{Alias, Effect, Likeness, NodeId, Part, Selector};
use crate::driver::{Attempt, CaptureExtent, DocumentCapture, Obstacle, Target};
use crate::error::ErrorKind;
use crate::heal::{self, Evidence, Meaning, Purpose, Refusal, Request, Substitute};
use crate::memory::{Key, Recall, pattern_of};
use crate::record::format::Strategy;
use crate::record::{Fix, ProposalCause, Rejection};

/// One step's dealings with the healer.
pub(super) struct Healing<'a> {
    scene: &'a Scene,
    plan: &'a Plan,
    mode: HealMode,
    /// The last segment of the locator that any attempt found.
    found_segment: Option<usize>,
    made: Vec<AppliedHeal>,
    detours: Vec<Fix>,
    /// What was made is the first answer to a `find`, and no heal.
    is_finding: bool,
    /// What the healer was last asked about, for the trace.
    asked: Option<trace::Asked>,
    /// For an action: a screenshot from that moment.
    pub picture: Option<Vec<u8>>,
    pub refusal: Option<String>,
    /// What the step proposes if it fails.
    pub proposal: Option<Proposal>,
    pub nearest: Vec<String>,
}

/// A change of one segment of the locator, which the step goes on with.
struct AppliedHeal {
    segment: usize,
    key: Key,
    /// The whole locator with the change.
    selector: Selector,
    /// One for each link that is replaced.
    fixes: Vec<Fix>,
    evidence: Evidence,
    /// The element, as a person would point to it.
    element: String,
    aliases: Vec<Alias>,
    /// Stale clauses of which nothing says what they now mean.
    lost: Vec<String>,
    /// The element, if it is not the remembered one, for the steps that use it next.
    successor: Option<Likeness>,
    is_reported: bool,
}

/// How the step stands when it asks for a heal.
#[derive(Clone, Copy)]
struct HealConditions {
    is_settled: bool,
    /// Its timeout has not run out, so only a sure heal will do.
    is_early: bool,
}

/// What came of asking the healer.
enum Answer {
    Healed(Box<AppliedHeal>),
    /// The locator matches as written after all.
    MatchesAsWritten,
    Refused,
}

fn chain(parts: &[Part]) -> String {
    parts.iter().cloned().collect::<Selector>().to_string()
}

fn has_match(captured: &DocumentCapture) -> bool {
    captured.capture.matches.last().is_some_and(|found| !found.is_empty())
}

/// Whether an element's absence from this page can be taken to mean anything.
fn check_page(captured: &DocumentCapture, is_settled: bool) -> Result<(), String> {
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

        Self {
            scene,
            plan,
            mode,
            found_segment: None,
            made: Vec::new(),
            detours: Vec::new(),
            is_finding: false,
            asked: None,
            picture: None,
            refusal: None,
            proposal: None,
            nearest: Vec::new(),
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
        key_of(self.scene, self.plan, segment, &self.scene.scope.last_url())
    }

    fn may_heal(&self) -> bool {
        self.mode != HealMode::Off && self.plan.intent.purpose().is_some()
    }

    /// Whether memory, or an earlier heal, gives reason to try before the timeout, after `waited`.
    fn may_heal_early(&self, target: &Target, segment: usize, waited: Duration) -> bool {
        let key = self.key(segment);
        let memory = self.scene.memory();
        match memory.recall(&key) {
            Recall::Found(remembered) => {
                waited >= Duration::from_millis(remembered.delay_ms) * 3 / 2
            }
            Recall::Nothing => {
                memory.stored_entry(&key).is_some_and(|entry| !entry.healed_to.is_empty())
                    || self
                        .scene
                        .findings()
                        .has_mended_part_of(&chain(target.selector.segments()[segment]))
            }
            Recall::Refused(_) => false,
        }
    }

    /// Asks the healer about the page as it is now.
    async fn ask(
        &mut self,
        target: &Target,
        segment: usize,
        conditions: HealConditions,
    ) -> Attempt<Answer> {
        let row_text = match self.scene.memory().recall(&self.key(segment)) {
            Recall::Found(found) => found.likeness.element.text_of_its_row().map(str::to_owned),
            _ => None,
        };
        let extent = row_text.as_deref().map_or(CaptureExtent::Whole, CaptureExtent::RowsWith);
        self.ask_within(extent, target, segment, conditions).await
    }

    async fn ask_within(
        &mut self,
        extent: CaptureExtent<'_>,
        target: &Target,
        segment: usize,
        conditions: HealConditions,
    ) -> Attempt<Answer> {
        let captured = self.capture_for_heal(target, segment, extent).await;
        let captured = match captured {
            Err(Obstacle::Fatal(ErrorKind::Usage, too_large)) => {
                self.refusal = Some(too_large);
                return Ok(Answer::Refused);
            }
            captured => captured?,
        };
        // The work that brings the element may have ended since the step missed it.
        if has_match(&captured) {
            return Ok(Answer::MatchesAsWritten);
        }
        self.note_asked(target, segment, &captured);
        (self.refusal, self.proposal) = (None, None);
        if self.plan.intent.purpose().is_some() {
            let decision = self
                .check_allowed(segment, &captured, conditions.is_settled)
                .map_err(Refusal::from);
            let decision = decision.and_then(|()| {
                self.with_request(target, segment, |request| {
                    heal::decide(&captured.capture, request?)
                })
            });
            // Anything but a heal to the same thing needs the rows that were left out.
            let is_same_thing =
                decision.as_ref().is_ok_and(|it| it.evidence == Evidence::SameThing);
            if is_same_thing || !captured.capture.lacks_rows {
                match self.follow(decision, target, segment, &captured, conditions).await {
                    Ok(Some(made)) => return Ok(Answer::Healed(Box::new(made))),
                    Err(obstacle) if !captured.capture.lacks_rows => return Err(obstacle),
                    _ => {}
                }
            }
        }
        if captured.capture.lacks_rows {
            return Box::pin(self.ask_within(CaptureExtent::Whole, target, segment, conditions))
                .await;
        }
        if !conditions.is_early {
            self.nearest = heal::nearest(&captured.capture, target.selector.segments()[segment]);
        }
        Ok(Answer::Refused)
    }

    /// The change to go on with. Otherwise this notes the refusal, and the proposal if there is
    /// one.
    async fn follow(
        &mut self,
        decision: Result<Substitute, Refusal>,
        target: &Target,
        segment: usize,
        captured: &DocumentCapture,
        conditions: HealConditions,
    ) -> Attempt<Option<AppliedHeal>> {
        let mut substitute = match decision {
            Ok(substitute) => substitute,
            Err(Refusal { reason, proposal }) => {
                self.refusal = Some(reason);
                let Some(proposal) = proposal else { return Ok(None) };
                *proposal
            }
        };
        if let Some(why) = self.used_otherwise(target, segment, captured, substitute.node).await? {
            self.refusal = Some(why.clone());
            (substitute.evidence, substitute.reasons) = (Evidence::ProposalOnly, vec![why]);
        }
        let is_trying = self.mode == HealMode::Try;
        if is_trying && substitute.evidence == Evidence::NeedsTrial {
            substitute.evidence = Evidence::ProposalOnly;
        }
        let is_proposal = substitute.evidence == Evidence::ProposalOnly;
        if conditions.is_early && is_proposal && !is_trying {
            return Ok(None);
        }
        let node = substitute.node;
        let mut made = match self.prepare(target, segment, captured, substitute).await? {
            Ok(made) => made,
            Err(rejected) => {
                self.refusal = Some(rejected);
                return Ok(None);
            }
        };
        if conditions.is_early && !self.is_sure(&made, captured, node) {
            return Ok(None);
        }
        if is_proposal {
            let proposal = self.as_proposal(&made, ProposalCause::NoMatch, is_trying);
            if !is_trying {
                self.proposal = Some(proposal);
                return Ok(None);
            }
            proposal.fixes.into_iter().for_each(|fix| self.scene.record.proposed(fix));
            made.is_reported = false;
        }
        Ok(Some(made))
    }

    /// Whether the step need not wait out its timeout for the element as written.
    fn is_sure(&self, made: &AppliedHeal, captured: &DocumentCapture, node: NodeId) -> bool {
        let memory = self.scene.memory();
        let worked = memory.stored_entry(&made.key).map_or(&[][..], |entry| &entry.healed_to);
        let has_worked = |fix: &Fix| {
            fix.replacements.iter().any(|new| worked.contains(&pattern_of(&fix.with(new))))
                || (made.evidence == Evidence::Spelling
                    && fix.reasons.iter().all(|it| self.scene.findings().has_worked(it)))
        };
        made.fixes.iter().all(has_worked)
            || matches!(memory.recall(&made.key), Recall::Found(found)
                if !heal::has_variant_id(&found.likeness.element, &captured.capture.nodes[node]))
    }

    /// Says so if an earlier step has used the element under another locator. It is then the last
    /// step's element, still there, and not this step's.
    async fn used_otherwise(
        &self,
        target: &Target,
        segment: usize,
        captured: &DocumentCapture,
        node: NodeId,
    ) -> Attempt<Option<String>> {
        let element = &captured.capture.nodes[node];
        let is_other = |written: &&String| Some(*written) != target.written.as_ref();
        let is_last = segment + 1 == target.selector.segments().len();
        // The page may have drawn the element again since, so the locators are run again too.
        let earlier = self.scene.findings().earlier_inputs(&self.scene.scope, target);
        let is_used = is_last
            && (element.used_as.iter().any(|it| is_other(&it))
                || captured.is_matched_by_any(node, &earlier).await?);
        Ok(is_used.then(|| {
            format!("an earlier step has used {} under another locator", heal::describe(element))
        }))
    }

    /// The change that a substitute comes to, unless a review has rejected it.
    async fn prepare(
        &self,
        target: &Target,
        segment: usize,
        captured: &DocumentCapture,
        mut substitute: Substitute,
    ) -> Attempt<Result<AppliedHeal, String>> {
        let (key, node) = (self.key(segment), substitute.node);
        let mut offers = std::mem::take(&mut substitute.offers);
        offers.retain(|offer| self.scene.is_printable(&offer.selector));
        let unique =
            captured.unique(node, offers, |offer| &offer.selector, fixes::OFFERS_KEPT).await?;
        let Some(best) = unique.first().map(|best| &best.selector) else {
            return Err(Obstacle::Pending(
                "the element was redrawn while it was being healed".to_owned(),
            ));
        };
        let fixes =
            self.fixes_for(target, segment, &unique, substitute.confidence, &substitute.reasons);
        let mut replacements =
            fixes.iter().flat_map(|fix| fix.replacements.iter().map(|new| fix.with(new)));
        let is_rejected = |to: &String| {
            self.scene.memory().is_rejected(&key, &Rejection::Locator { to: to.clone() })
        };
        if let Some(rejected) = replacements.find(is_rejected) {
            return Ok(Err(format!("the heal to {rejected} was rejected in a review")));
        }
        let unknown = substitute.repairs.iter().filter(|it| matches!(it.meaning, Meaning::Unknown));
        let is_as_remembered =
            matches!(substitute.evidence, Evidence::SameThing | Evidence::Spelling);
        Ok(Ok(AppliedHeal {
            segment,
            key,
            selector: target.selector.with_segment(segment, best),
            fixes,
            evidence: substitute.evidence,
            element: heal::describe(&captured.capture.nodes[node]),
            aliases: self.aliases_for(&substitute, best, captured),
            lost: unknown.map(|repair| repair.clause.clone()).collect(),
            successor: (!is_as_remembered)
                .then(|| heal::remember(&captured.capture, node, Purpose::Act)),
            is_reported: true,
        }))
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
        // A check of what an action has just done follows that action to its reworded element.
        let successor = self.scene.findings().successors.get(&chain(segments[segment])).cloned();
        let successor = successor.filter(|_| matches!(purpose, Purpose::Read(_)));
        then(Ok(&Request {
            parts: segments[segment],
            description: description.filter(|_| is_last),
            purpose: if is_last { purpose } else { Purpose::EnterFrame },
            memory: successor
                .as_ref()
                .or(remembered.as_ref().map(|remembered| &remembered.likeness)),
            effect: remembered.as_ref().and_then(|remembered| remembered.effect.as_ref()),
            is_click: is_last && self.plan.is_click(),
            was_healed_before,
            read_attribute: self.plan.read_attribute.as_deref().filter(|_| is_last),
        }))
    }

    /// The effect that the step's click must have, if it is to be made with its requests held.
    pub fn effect_to_compare(&self) -> Option<Effect> {
        let made = self.made.last().filter(|_| self.plan.is_click())?;
        match (made.evidence, self.scene.memory().recall(&made.key)) {
            (Evidence::NeedsTrial, Recall::Found(found)) => found.effect,
            // A script may make a link do more than lead somewhere.
            (Evidence::SameDestination, _) => Some(Effect::default()),
            _ => None,
        }
    }

    fn check_allowed(
        &self,
        segment: usize,
        captured: &DocumentCapture,
        is_settled: bool,
    ) -> Result<(), String> {
        let was_sound =
            || self.scene.findings().sound.contains(&self.sound_key(self.scene.scope.last_url()));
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

    fn aliases_for(
        &self,
        substitute: &Substitute,
        replacement: &Selector,
        captured: &DocumentCapture,
    ) -> Vec<Alias> {
        let pin = self.scene.findings().next_pin();
        captured.pin(substitute.node, pin);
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
        substitute.repairs.iter().filter_map(alias).collect()
    }

    fn sound_key(&self, url: String) -> (String, String) {
        let locator = self.plan.subject.as_ref().map(|subject| subject.selector.to_string());
        (url, locator.unwrap_or_default())
    }
}

impl AppliedHeal {
    fn strategy(&self) -> Strategy {
        match self.evidence {
            Evidence::Model => Strategy::Model,
            Evidence::Spelling => Strategy::Spelling,
            _ => Strategy::Memory,
        }
    }
}
