//! Looks at the element that a step's locator matches as written, and compares it with the element
//! that memory has from passing runs. If the step passes, memory learns what was seen.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. *Memory* is a file for
//! each test that describes the elements which its passing runs used. A *segment* is the part of a
//! locator that searches one frame. A *capture* is a copy of the page's elements as data. A
//! *fingerprint* is a description by which an element can be recognised later. *Pending work* is
//! what a page has not finished, such as requests and timers. A *detour* is something done on an AI
//! model's advice to make a step work, such as closing a dialog.

use std::time::Duration;

use super::click_effects::top_left_of;
use crate::config::HealMode;
use crate::dom::{Fingerprint, RememberedElement};
use crate::driver::{self, Attempt, CaptureExtent, CaptureSlot, LogPosition, Obstacle, Target};
use crate::heal::{self, ElementChange, Purpose};
use crate::memory::{self, FingerprintSource, MatchedElement, MemoryKey, MemoryLookup};
use crate::session::{LastClick, is_in_locator_handler};
use crate::step::step_run::StepRun;

/// The elements that one step has looked at, kept until the step ends and memory can store them.
#[derive(Default)]
pub(in crate::step) struct MemoryObserver {
    /// What the latest call of `look` has found for each segment of the locator: each frame on the
    /// way, and then the element.
    matches: Vec<MatchedElement>,
    /// How long after the step began the element was last seen to be missing from a page that had
    /// no pending work. Memory stores this, so that a later run of the test waits longer than that
    /// before it heals, which is to find a missing element in another way than by its locator.
    appearance_delay: Duration,
    renamed_element: Option<RenamedElement>,
    slight_change: Option<String>,
    /// How the element's tag, id or classes differ from those of every remembered one.
    markup_drift: Option<String>,
    /// For a click on an element that is new to memory: the names of the controls around the
    /// element before the click.
    names_before_click: Option<Vec<String>>,
    /// The position in the browser context's event log just before the step sent its input, such as
    /// a click.
    log_position: LogPosition,
}

/// An element that the locator matches, but that has another name than the remembered one.
pub(in crate::step) struct RenamedElement {
    pub remembered: RememberedElement,
    pub now: Fingerprint,
    pub purpose: Purpose,
    /// The difference, in words for the user.
    pub change: String,
}

/// What the step needs its element for. `None` if memory ignores this step: it has no locator, is
/// of a kind such as a count, or is run by a handler from `add_locator_handler`.
fn purpose_for_memory(run: &StepRun<'_>) -> Option<Purpose> {
    run.plan.kind.purpose().filter(|_| run.plan.locator.is_some() && !is_in_locator_handler())
}

/// Like [`purpose_for_memory`], and also `None` if memory neither learns nor has anything stored.
fn purpose_of_look(run: &StepRun<'_>) -> Option<Purpose> {
    purpose_for_memory(run).filter(|_| run.scope.test.memory().is_in_use())
}

fn learns_click_effect(run: &StepRun<'_>) -> bool {
    run.plan.is_click() && run.scope.test.memory().is_learning()
}

impl MemoryObserver {
    /// The step's target (how to find its element), with a slot for a capture of the element if
    /// memory will need one. The calls to the page that the step makes anyway fill the slot, which
    /// saves a call.
    pub fn target_with_capture_slot(&self, run: &StepRun<'_>) -> Target {
        let capture_slot = purpose_of_look(run).map(|_| CaptureSlot::default());
        Target { capture_slot, ..run.target.clone() }
    }

    pub fn note_missing_on_quiet_page(&mut self, time_since_step_began: Duration) {
        self.appearance_delay = time_since_step_began;
    }

    pub fn note_log_position(&mut self, position: LogPosition) {
        self.log_position = position;
    }

    /// Takes the element that `look` has found to have another name than memory has for it, if any.
    pub fn take_renamed_element(&mut self) -> Option<RenamedElement> {
        self.renamed_element.take()
    }

    pub fn take_markup_drift(&mut self) -> Option<String> {
        self.markup_drift.take()
    }

    /// A difference from the remembered element that only deserves a line of advice in the report.
    /// An example is a new name of a control in a table row, where names are data.
    pub fn slight_change(&self) -> Option<&str> {
        self.slight_change.as_deref()
    }

    /// Captures the element and each frame on the way to it, and finds out whether memory has each
    /// of them already. Does nothing if memory is not used for this step. `observed_target` is the
    /// result of [`Self::target_with_capture_slot`].
    ///
    /// A cheap capture of the element alone is enough if memory has the element unchanged.
    /// Otherwise its surroundings are captured as well, provided that the element is visible, and
    /// that memory is learning or has elements stored for this locator.
    pub async fn look(&mut self, run: &StepRun<'_>, observed_target: &Target) -> Attempt<()> {
        let Some(purpose) = purpose_of_look(run) else { return Ok(()) };
        let test = &run.scope.test;
        let page = run.scope.driver.page()?;
        let earlier_matches = std::mem::take(&mut self.matches);
        for segment in 0..=run.last_segment() {
            let is_last = segment == run.last_segment();
            let slot = observed_target.capture_slot.as_ref().filter(|_| is_last);
            let capture = match slot.and_then(CaptureSlot::take) {
                Some(capture) => capture,
                None => driver::element::capture_element(page, &run.target, segment).await?,
            };
            let mut matched =
                MatchedElement::new(run.memory_key(segment), &capture, &test.record.redactor);
            let earlier = earlier_matches.get(segment).filter(|known| known.is_same_as(&matched));
            matched.source = earlier
                .and_then(|known| known.source.clone())
                .or_else(|| test.memory().find_by_digest(&matched));
            if matched.source.is_none()
                && capture.node.visible
                && test.memory().is_in_use_for(&matched.key)
            {
                let purpose = if is_last { purpose } else { Purpose::EnterFrame };
                matched.source =
                    Some(self.take_fingerprint(run, segment, &matched, purpose).await?);
            }
            self.matches.push(matched);
        }
        Ok(())
    }

    /// Captures the surroundings of an element that memory does not have unchanged. Returns the
    /// stored fingerprint if that still fits the element, and otherwise a new one. Unless the
    /// element is a frame, this also notes how it differs from the remembered one.
    async fn take_fingerprint(
        &mut self,
        run: &StepRun<'_>,
        segment: usize,
        matched: &MatchedElement,
        purpose: Purpose,
    ) -> Attempt<FingerprintSource> {
        let document = run.scope.capture_document(&run.target, segment, CaptureExtent::AroundMatch);
        let capture = document.await?.capture;
        let Some(&[node]) = capture.matches.last().map(Vec::as_slice) else {
            let reason = "the element changed while it was being looked at";
            return Err(Obstacle::Pending(reason.to_owned()));
        };
        let fresh = heal::remember(&capture, node, purpose);
        let is_frame = purpose == Purpose::EnterFrame;
        if !is_frame {
            self.compare_with_memory(run, &matched.key, &fresh.element, purpose);
        }
        let identifies_it = |stored: &_| heal::identifies_element(&capture, stored, node, purpose);
        let stored = run.scope.test.memory().find_by_fingerprint(matched, identifies_it);
        if stored.is_none() && !is_frame && learns_click_effect(run) {
            let page = run.scope.driver.page()?;
            let position = top_left_of(&fresh.element);
            let names = driver::element::control_names_near(page, &run.target, position).await?;
            self.names_before_click = Some(names);
        }
        Ok(stored.unwrap_or_else(|| FingerprintSource::New(Box::new(fresh))))
    }

    /// Notes how the element differs from the one that the locator found at this point of the test
    /// in passing runs. Notes nothing if healing is off, if the element is like any one that memory
    /// has for this locator, or if the step seems to be new to the test.
    fn compare_with_memory(
        &mut self,
        run: &StepRun<'_>,
        key: &MemoryKey,
        now: &Fingerprint,
        purpose: Purpose,
    ) {
        let memory = run.scope.test.memory();
        let MemoryLookup::Found(found) = memory.look_up_own(key) else { return };
        let locator = run.segment_parts(run.last_segment());
        let change_from =
            |old: &Fingerprint| heal::compare_with_remembered(old, now, locator, purpose);
        // If memory has only one element for this locator, and an earlier step of this run has used
        // the locator already, this step was probably added to the test since. Its element need not
        // be like the remembered one, so the two are not compared.
        let is_new_use = memory.has_seen(key) && memory.all_found(key).count() == 1;
        let is_known_element = memory
            .all_found(key)
            .any(|known| matches!(change_from(&known.remembered.element), ElementChange::None));
        let drift_from = |old: &Fingerprint| heal::markup_drift(old, now);
        if !is_new_use
            && memory.all_found(key).all(|it| drift_from(&it.remembered.element).is_some())
        {
            self.markup_drift = drift_from(&found.remembered.element);
        }
        if is_new_use || is_known_element || run.heal_mode() == HealMode::Off {
            return;
        }
        match change_from(&found.remembered.element) {
            ElementChange::None => {}
            ElementChange::Slight(change) => self.slight_change = Some(change),
            ElementChange::Renamed(change) => {
                let remembered = found.remembered;
                self.renamed_element =
                    Some(RenamedElement { remembered, now: now.clone(), purpose, change });
            }
        }
    }

    /// Updates memory at the end of the step. Memory learns the element only if the step has passed
    /// with its locator as written. Otherwise it keeps what it had.
    pub fn finish(self, run: &StepRun<'_>, has_passed: bool) {
        let StepRun { scope, plan, .. } = *run;
        let segment_count = plan.selector().map_or(0, |selector| selector.segments().len());
        let keys: Vec<MemoryKey> =
            (0..segment_count).map(|segment| run.memory_key_at(segment, &run.url)).collect();
        let learns_element =
            has_passed && !run.healing.has_healed() && self.matches.len() == segment_count;
        let learns_effect = learns_click_effect(run);
        // After a detour, such as opening a menu, no delay is stored: the element was missing
        // because the test had not opened the menu, and not because the app was slow.
        let delay = if run.healing.has_detour() { Duration::ZERO } else { self.appearance_delay };
        let mut memory = scope.test.memory();
        if learns_element {
            let mut element = None;
            for matched in self.matches {
                element = memory.note_match(matched, delay);
            }
            if let Some(element) = element.filter(|_| learns_effect) {
                *scope.state.last_click() = Some(LastClick {
                    element,
                    target: run.target.clone(),
                    log_position: self.log_position,
                    page_url: run.url.clone(),
                    names_before: self.names_before_click,
                });
            }
        } else if purpose_for_memory(run).is_some() {
            for key in &keys {
                memory.keep(key);
            }
        }
        // Memory tells the uses of one locator apart by the actions and navigations that came
        // before each use. So each action and navigation that has passed is noted, unless a handler
        // from `add_locator_handler` has run it.
        if has_passed && !is_in_locator_handler() && plan.kind.changes_page() {
            let subject = match keys.last() {
                Some(key) => key.written.clone(),
                None => memory::route_of(&scope.driver.last_url()),
            };
            memory.note_input(&format!("{} {subject}", plan.call.name));
        }
    }
}
