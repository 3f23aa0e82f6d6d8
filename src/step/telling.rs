//! Tells the logbook what a step has done.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::Intent;
use super::climb::Climb;
use crate::driver::{self, Target};
use crate::error::{Error, ErrorKind};
use crate::heal;
use crate::memory::Key;
use crate::record::format::{Healing, Rung, StepEnd, StepTrace, Strategy};

/// Advice is not worth a wait.
const ADVICE_TIME: Duration = Duration::from_millis(300);

/// What a step keeps for its line in the record.
#[derive(Default)]
pub(super) struct Telling {
    pub number: u32,
    pub retries: u32,
    /// How the element differs from the one that the locator used to match.
    pub changed: Option<String>,
    brittle: Option<String>,
    steadier: Option<String>,
    has_advised: bool,
    /// The locator for which a picture has been taken.
    pictured: Option<String>,
    notes_told: usize,
}

impl Telling {
    pub fn new(number: u32, target: &Target) -> Self {
        Self { number, brittle: heal::brittleness(&target.selector), ..Self::default() }
    }
}

impl Climb<'_> {
    pub(super) fn tell(&mut self, rung: Rung, line: String) {
        let line = self.scene.record.printable(&line);
        if self.log.push(line.clone()) {
            self.scene.record.logbook.climbed(self.telling.number, rung, line);
        }
    }

    pub(super) fn tell_of_model(&mut self) {
        let notes = &self.advising.notes;
        for note in
            &notes[std::mem::replace(&mut self.telling.notes_told, notes.len()).min(notes.len())..]
        {
            self.scene.record.logbook.climbed(self.telling.number, Rung::Model, note.clone());
        }
    }

    /// Looks at the element while it is there: for a picture of a heal, and for a steadier locator.
    pub(super) async fn look_for_the_record(&mut self) {
        let (began, logbook) = (Instant::now(), &self.scene.record.logbook);
        let is_healed = self.healing.has_healed() && !self.healing.is_only_finding();
        let is_input = matches!(self.plan.intent, Intent::Act(Some(_), _))
            && self.scene.scope.as_page().is_some();
        if (is_healed || (is_input && logbook.traces_all())) && logbook.may_trace() {
            let locator = Some(self.target.selector.to_string());
            if self.telling.pictured != locator && self.picture(self.plan.subject.is_some()).await {
                self.telling.pictured = locator;
            }
        }
        if self.telling.brittle.is_some() && !is_healed && !self.telling.has_advised {
            let advice = timeout(ADVICE_TIME, self.steadier_locator()).await.unwrap_or(Some(None));
            self.telling.has_advised = advice.is_some();
            self.telling.steadier = advice.flatten();
        }
        self.deadline += began.elapsed();
    }

    /// Says whether it is done with, which it is not while the element has yet to come.
    async fn picture(&mut self, needs_element: bool) -> bool {
        let mark = if needs_element { self.mark().await } else { None };
        if needs_element && mark.is_none() {
            return false;
        }
        let png = match self.healing.picture.take().filter(|_| self.advising.notes.is_empty()) {
            Some(png) => Some(png),
            None => match self.scene.scope.as_page() {
                Some(page) => self.scene.picture_of(page).await,
                None => None,
            },
        };
        if let Some(png) = png {
            self.scene.record.logbook.keep_picture(Some(self.telling.number), "screen", &png, mark);
        }
        true
    }

    pub(super) async fn mark(&self) -> Option<[f64; 4]> {
        self.plan.subject.as_ref()?;
        timeout(
            ADVICE_TIME,
            driver::screenshot::place_on_screen(self.scene.scope.as_page()?, &self.target),
        )
        .await
        .ok()?
        .ok()?
    }

    /// `None` while the element has yet to come.
    async fn steadier_locator(&self) -> Option<Option<String>> {
        let (page, last) = (self.scene.scope.as_page()?, self.target.selector.segments().len() - 1);
        let Some(purpose) = self.plan.intent.purpose() else { return Some(None) };
        let node = driver::element::capture_element(page, &self.target, last).await.ok()?.node;
        for name in heal::own_names(node, purpose, &self.scene.settings.test_id_attribute) {
            let target = Target {
                selector: self.target.selector.with_segment(last, &name),
                ..Target::default()
            };
            if heal::brittleness(&name).is_none()
                && matches!(driver::element::count(page, &target).await, Ok(1))
            {
                return Some(Some(target.selector.to_string()));
            }
        }
        Some(None)
    }

    pub(super) fn tell_end(&mut self, error: Option<&Error>) {
        self.tell_of_model();
        let (logbook, number) = (&self.scene.record.logbook, self.telling.number);
        let kind = error.map(Error::kind);
        let mut heals = self.healing.tries(&self.target, kind == Some(ErrorKind::NotFound));
        let has_model_helped =
            heals.iter().any(|heal| matches!(heal.strategy, Strategy::Model | Strategy::Detour));
        if let Some(note) = self.advising.notes.last().filter(|note| !note.starts_with("not asked"))
            && error.is_some()
            && !has_model_helped
        {
            heals.push(Healing {
                strategy: Strategy::Model,
                replacement: None,
                confidence: None,
                reason: Some(note.clone()),
            });
        }
        let is_trouble = error.is_some() || !heals.is_empty();
        if is_trouble && logbook.may_trace() {
            for heal in heals
                .iter()
                .filter(|heal| heal.replacement.is_none() && heal.strategy != Strategy::Model)
            {
                logbook.climbed(
                    number,
                    Rung::Heal,
                    format!("not healed: {}", heal.reason.as_deref().unwrap_or("nothing fits")),
                );
            }
            let message = error.map(Error::to_string);
            if let Some(cause) = message.as_deref().and_then(|message| message.lines().next()) {
                logbook.climbed(number, Rung::Fail, cause.to_owned());
            }
            let StepTrace { remembered, candidates, .. } = self.healing.explain();
            logbook.trace_step(number, |step| {
                (step.message, step.remembered, step.candidates) = (message, remembered, candidates)
            });
            logbook.note_fixes(number, &self.healing.fixes());
        }
        let url = if self.url.is_empty() || self.plan.intent == Intent::Navigate {
            self.scene.scope.last_url()
        } else {
            self.url.clone()
        };
        logbook.step_ended(StepEnd {
            number,
            duration: self.started.elapsed().as_millis() as u64,
            timeout: Some(self.time_allowed().as_millis() as u64),
            page: (self.scene.scope.as_page().is_some())
                .then(|| Key::new("", &self.scene.record.scrub(&url)).route),
            error: kind.map(|kind| format!("{kind:?}")),
            retries: self.telling.retries,
            heals,
            brittle: self.telling.brittle.take(),
            steadier: self.telling.steadier.take(),
            changed: self.telling.changed.take(),
        });
        if is_trouble {
            self.scene.save_trace();
        }
    }
}
