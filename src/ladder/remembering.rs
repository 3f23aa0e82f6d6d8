//! Takes note of the elements that a step finds as written, for memory.

use std::time::Duration;

use super::overlays::is_in_handler;
use super::{Intent, Plan, Scene};
use crate::driver::{Attempt, Glimpse, Obstacle, Target};
use crate::heal::{self, Purpose};
use crate::memory::{Key, Sighting, Source};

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
}

impl<'a> Remembering<'a> {
    pub fn new(scene: &'a Scene, plan: &'a Plan) -> Self {
        Self { scene, plan, sightings: Vec::new(), delay: Duration::ZERO }
    }

    fn purpose(&self) -> Option<Purpose> {
        self.plan.intent.purpose().filter(|_| self.plan.subject.is_some() && !is_in_handler())
    }

    fn purpose_to_learn(&self) -> Option<Purpose> {
        self.purpose().filter(|_| self.scene.memory().is_learning())
    }

    /// The target, such that the calls which are made anyway also glance at it.
    pub fn glimpsed(&self, target: &Target) -> Target {
        Target { glimpse: self.purpose_to_learn().map(|_| Glimpse::default()), ..target.clone() }
    }

    /// Glances at the element, unless it has been `glimpsed`, and at each frame on the way. The whole
    /// page is captured only for an element that memory does not have as it is.
    pub async fn look(&mut self, target: &Target, glimpsed: &Target) -> Attempt<()> {
        let Some(purpose) = self.purpose_to_learn() else { return Ok(()) };
        let (tab, record) = (&self.scene.tab, &self.scene.record);
        let earlier = std::mem::take(&mut self.sightings);
        let segments = target.selector.segments().len();
        for segment in 0..segments {
            let glimpse = glimpsed.glimpse.as_ref().filter(|_| segment + 1 == segments);
            let glance = match glimpse.and_then(Glimpse::take) {
                Some(glance) => glance,
                None => tab.glance(target, segment).await?,
            };
            let key = key_of(self.scene, self.plan, segment, &tab.last_url());
            let mut sighting = Sighting::new(key, &glance, |text| record.scrub(text));
            let known = earlier.get(segment).filter(|known| known.is_same_as(&sighting));
            sighting.source = known
                .and_then(|known| known.source.clone())
                .or_else(|| self.scene.memory().place(&sighting));
            if sighting.source.is_none() && glance.node.visible {
                let purpose = if segment + 1 == segments { purpose } else { Purpose::EnterFrame };
                sighting.source =
                    Some(self.place_by_capture(target, segment, &sighting, purpose).await?);
            }
            self.sightings.push(sighting);
        }
        Ok(())
    }

    async fn place_by_capture(
        &self,
        target: &Target,
        segment: usize,
        sighting: &Sighting,
        purpose: Purpose,
    ) -> Attempt<Source> {
        let capture = self.scene.tab.capture(target, segment).await?.capture;
        let Some(&[node]) = capture.matches.last().map(Vec::as_slice) else {
            return Err(Obstacle::Pending(
                "the element changed while it was being looked at".to_owned(),
            ));
        };
        let leads_here = |likeness: &_| heal::leads_to(&capture, likeness, node, purpose);
        let stored = self.scene.memory().place_by(sighting, leads_here);
        Ok(stored.unwrap_or_else(|| Source::New(Box::new(heal::remember(&capture, node, purpose)))))
    }

    /// The step is over. Only if it worked as written does memory learn from it.
    pub fn conclude(self, url: &str, has_worked: bool, was_healed: bool) {
        let segments =
            self.plan.subject.as_ref().map_or(0, |subject| subject.selector.segments().len());
        let keys: Vec<Key> =
            (0..segments).map(|segment| key_of(self.scene, self.plan, segment, url)).collect();
        let is_sighted = has_worked && !was_healed && self.sightings.len() == segments;
        let uses_memory = self.purpose().is_some();
        let mut memory = self.scene.memory();
        if is_sighted {
            self.sightings
                .into_iter()
                .for_each(|sighting| memory.note_sighting(sighting, self.delay));
        } else if uses_memory {
            keys.iter().for_each(|key| memory.keep(key));
        }
        if has_worked
            && !is_in_handler()
            && matches!(self.plan.intent, Intent::Act(..) | Intent::Navigate)
        {
            let subject = keys.last().map_or_else(
                || Key::new("", &self.scene.tab.last_url()).route,
                |key| key.written.clone(),
            );
            memory.note_input(&format!("{} {subject}", self.plan.call.name));
        }
    }
}
