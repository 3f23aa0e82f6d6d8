//! Takes note of the elements that a step finds as written, and compares them with memory's.

use std::time::Duration;

use super::effects::{LastClick, top_left_of};
use super::overlays::is_in_handler;
use super::{Intent, Plan, Scene};
use crate::config::HealMode;
use crate::dom::{Fingerprint, Likeness};
use crate::driver::{self, Attempt, CaptureExtent, CaptureSlot, LogPosition, Obstacle, Target};
use crate::heal::{self, ElementChange, Purpose};
use crate::memory::{Key, Recall, Sighting, Source};
use crate::sync::lock;

/// What memory files a segment of the step's locator under, on the page at `url`.
pub(super) fn key_of(scene: &Scene, plan: &Plan, segment: usize, url: &str) -> Key {
    let selector =
        plan.subject.as_ref().map(|subject| subject.selector.up_to_segment(segment).to_string());
    Key::new(&scene.record.scrub(&selector.unwrap_or_default()), &scene.record.scrub(url))
}

pub(super) struct Remembering<'a> {
    scene: &'a Scene,
    plan: &'a Plan,
    /// One for each segment of the locator, from the latest look.
    sightings: Vec<Sighting>,
    /// How long the element was missing from a page that had settled.
    pub delay: Duration,
    /// Set by a look that has found another name than memory has.
    pub renamed: Option<Renamed>,
    /// Set by a look that has found a lesser difference.
    pub advice: Option<String>,
    /// For a click on an element that is new to memory: what the controls around it are called.
    names_before: Option<Vec<String>>,
    /// The moment before the step's input went out.
    pub input_mark: LogPosition,
}

/// An element that the locator matches, and that is named otherwise than the remembered one.
pub(super) struct Renamed {
    pub remembered: Likeness,
    pub now: Fingerprint,
    pub purpose: Purpose,
    /// The difference, in words for the user.
    pub change: String,
}

impl<'a> Remembering<'a> {
    pub fn new(scene: &'a Scene, plan: &'a Plan) -> Self {
        Self {
            scene,
            plan,
            sightings: Vec::new(),
            delay: Duration::ZERO,
            renamed: None,
            advice: None,
            names_before: None,
            input_mark: LogPosition::default(),
        }
    }

    fn purpose(&self) -> Option<Purpose> {
        self.plan.intent.purpose().filter(|_| self.plan.subject.is_some() && !is_in_handler())
    }

    /// The step's purpose, if there is something to learn or to compare with.
    fn purpose_to_look(&self) -> Option<Purpose> {
        self.purpose().filter(|_| self.scene.memory().is_in_use())
    }

    /// The target, such that the calls which are made anyway also glance at it.
    pub fn glimpsed(&self, target: &Target) -> Target {
        Target {
            capture_slot: self.purpose_to_look().map(|_| CaptureSlot::default()),
            ..target.clone()
        }
    }

    /// Glances at the element, unless it has been `glimpsed`, and at each frame on the way. Its
    /// surroundings are captured only if memory does not have it as it is.
    pub async fn look(&mut self, target: &Target, glimpsed: &Target) -> Attempt<()> {
        let Some(purpose) = self.purpose_to_look() else { return Ok(()) };
        let (page, record) = (self.scene.scope.page()?, &self.scene.record);
        let earlier = std::mem::take(&mut self.sightings);
        let segments = target.selector.segments().len();
        for segment in 0..segments {
            let glimpse = glimpsed.capture_slot.as_ref().filter(|_| segment + 1 == segments);
            let glance = match glimpse.and_then(CaptureSlot::take) {
                Some(glance) => glance,
                None => driver::element::capture_element(page, target, segment).await?,
            };
            let key = key_of(self.scene, self.plan, segment, &page.last_url());
            let mut sighting = Sighting::new(key, &glance, |text| record.scrub(text));
            let known = earlier.get(segment).filter(|known| known.is_same_as(&sighting));
            sighting.source = known
                .and_then(|known| known.source.clone())
                .or_else(|| self.scene.memory().place(&sighting));
            if sighting.source.is_none()
                && glance.node.visible
                && self.scene.memory().has_use_for(&sighting.key)
            {
                let purpose = if segment + 1 == segments { purpose } else { Purpose::EnterFrame };
                sighting.source =
                    Some(self.place_by_capture(target, segment, &sighting, purpose).await?);
            }
            self.sightings.push(sighting);
        }
        Ok(())
    }

    async fn place_by_capture(
        &mut self,
        target: &Target,
        segment: usize,
        sighting: &Sighting,
        purpose: Purpose,
    ) -> Attempt<Source> {
        let capture =
            self.scene.capture(target, segment, CaptureExtent::AroundMatch).await?.capture;
        let Some(&[node]) = capture.matches.last().map(Vec::as_slice) else {
            return Err(Obstacle::Pending(
                "the element changed while it was being looked at".to_owned(),
            ));
        };
        let likeness = heal::remember(&capture, node, purpose);
        if purpose != Purpose::EnterFrame {
            self.compare_with_memory(target, sighting, &likeness.element, purpose);
        }
        let leads_here = |stored: &_| heal::leads_to(&capture, stored, node, purpose);
        let stored = self.scene.memory().place_by(sighting, leads_here);
        if stored.is_none() && self.learns_effect() && purpose != Purpose::EnterFrame {
            let names = driver::element::control_names_near(
                self.scene.scope.page()?,
                target,
                top_left_of(&likeness.element),
            );
            self.names_before = Some(names.await?);
        }
        Ok(stored.unwrap_or_else(|| Source::New(Box::new(likeness))))
    }

    fn learns_effect(&self) -> bool {
        self.plan.is_click() && self.scene.memory().is_learning()
    }

    /// Notes how the element differs from the one that this use of the locator found in passing
    /// runs.
    fn compare_with_memory(
        &mut self,
        target: &Target,
        sighting: &Sighting,
        now: &Fingerprint,
        purpose: Purpose,
    ) {
        let (memory, key) = (self.scene.memory(), &sighting.key);
        let segments = target.selector.segments();
        let change =
            |old: &Fingerprint| heal::change_since(old, now, segments[segments.len() - 1], purpose);
        let Recall::Found(remembered) = memory.recall(key) else { return };
        // A second use of a locator that memory knows one use of may be a new step of the test.
        let is_new_use = memory.has_seen(key) && memory.all_found(key).count() == 1;
        let is_known = memory
            .all_found(key)
            .any(|found| matches!(change(&found.likeness.element), ElementChange::None));
        if is_new_use
            || is_known
            || self.scene.settings.heal_for_step(self.plan.options.heal) == HealMode::Off
        {
            return;
        }
        match change(&remembered.likeness.element) {
            ElementChange::None => {}
            ElementChange::Slight(advice) => self.advice = Some(advice),
            ElementChange::Renamed(change) => {
                self.renamed = Some(Renamed {
                    remembered: remembered.likeness,
                    now: now.clone(),
                    purpose,
                    change,
                });
            }
        }
    }

    /// The step is over. Only if it worked as written does memory learn from it.
    pub fn conclude(self, target: &Target, url: &str, has_worked: bool, was_healed: bool) {
        let segments =
            self.plan.subject.as_ref().map_or(0, |subject| subject.selector.segments().len());
        let keys: Vec<Key> =
            (0..segments).map(|segment| key_of(self.scene, self.plan, segment, url)).collect();
        let is_sighted = has_worked && !was_healed && self.sightings.len() == segments;
        let (uses_memory, learns_effect) = (self.purpose().is_some(), self.learns_effect());
        let mut memory = self.scene.memory();
        if is_sighted {
            let mut noted = None;
            for sighting in self.sightings {
                noted = memory.note_sighting(sighting, self.delay);
            }
            if let Some(noted) = noted.filter(|_| learns_effect) {
                let (target, mark, page_url) = (target.clone(), self.input_mark, url.to_owned());
                *lock(&self.scene.last_click) = Some(LastClick {
                    noted,
                    target,
                    mark,
                    page_url,
                    names_before: self.names_before,
                });
            }
        } else if uses_memory {
            keys.iter().for_each(|key| memory.keep(key));
        }
        if has_worked
            && !is_in_handler()
            && matches!(self.plan.intent, Intent::Act(..) | Intent::Navigate)
        {
            let subject = keys.last().map_or_else(
                || Key::new("", &self.scene.scope.last_url()).route,
                |key| key.written.clone(),
            );
            memory.note_input(&format!("{} {subject}", self.plan.call.name));
        }
    }
}
