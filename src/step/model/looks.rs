//! `to_look_like`: an assertion that a model judges.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::briefing::censor;
use crate::ai::{self, Opinion, Question};
use crate::dom::rust_literal;
use crate::driver::{self, Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::memory::{Decision, Key};
use crate::naming::digest;
use crate::record::Remedy;
use crate::step::{Operation, Scene, Turn};

const MOST_CALLS: usize = 3;

/// A screen that never holds still is judged again after this long.
const RESTLESS_TIME: Duration = Duration::from_secs(1);

pub(crate) struct Looks {
    scene: Arc<Scene>,
    description: String,
    is_negated: bool,
    /// The digest of the last screenshot.
    last_seen: String,
    question: Option<Question>,
    /// The screenshots that did not pass, each with when that was said and why.
    refused: Vec<(String, Instant, String)>,
    ending: Option<Attempt<()>>,
}

impl Looks {
    pub fn new(scene: Arc<Scene>, description: String, is_negated: bool) -> Self {
        Self {
            scene,
            description,
            is_negated,
            last_seen: String::new(),
            question: None,
            refused: Vec::new(),
            ending: None,
        }
    }

    fn key(&self) -> Key {
        let claim = format!(
            "{}to_look_like({})",
            if self.is_negated { "not()." } else { "" },
            rust_literal(&self.description)
        );
        Key::new(
            &self.scene.record.scrub(&claim),
            &self.scene.record.scrub(&self.scene.scope.last_url()),
        )
    }

    /// The key masks numbers, and "12 items" is not "13 items".
    fn premise(&self) -> String {
        digest(
            format!("{} {}", self.scene.record.scrub(&self.description), self.last_seen).as_bytes(),
        )
    }

    async fn judge(&mut self, question: &Question) -> Result<(), String> {
        let (scene, key) = (&self.scene, self.key());
        let opinion = Opinion::read(&scene.model.ask(question, &scene.record).await?)?;
        let reason = scene.record.scrub(&opinion.reason);
        if opinion.holds() == Some(!self.is_negated)
            && opinion.confidence >= scene.settings.ai.min_confidence
        {
            let percent = (opinion.confidence * 100.0).round() as u8;
            let decision = Decision {
                written: key.written.clone(),
                premise: self.premise(),
                impediment: None,
                dialogs: None,
                percent,
                reason,
                remedy: Remedy::Proceed,
            };
            scene.memory().note_decision(&key, decision);
            self.ending = Some(Ok(()));
        } else {
            let told = format!(
                "{reason:?}, the model says (confidence {:.0}%)",
                opinion.confidence * 100.0
            );
            self.refused.push((self.last_seen.clone(), Instant::now(), told));
        }
        Ok(())
    }
}

impl Operation for Looks {
    type Output = ();

    async fn attempt(&mut self, Turn { scope, .. }: Turn<'_>) -> Attempt<()> {
        let page = scope.page()?;
        if let Some(ending) = self.ending.take() {
            return ending;
        }
        driver::page::require_loaded_document(page).await?;
        let (scene, key) = (Arc::clone(&self.scene), self.key());
        let screen =
            driver::screenshot::masked_viewport(page, &scene.masks(), &scene.record).await?;
        let before = std::mem::replace(&mut self.last_seen, digest(&screen.png));
        let known = scene
            .memory()
            .decisions(&key)
            .into_iter()
            .find(|decision| decision.premise == self.premise());
        if let Some(decision) = known {
            scene.memory().note_decision(&key, decision);
            return Ok(());
        }
        if let Some(why) = scene.model.why_off() {
            return Err(Obstacle::Fatal(
                ErrorKind::Settings,
                format!("it needs a vision model, and {why}"),
            ));
        }
        if let Some((_, at, told)) = self.refused.last() {
            let is_new = self.refused.iter().all(|(seen, ..)| *seen != self.last_seen);
            let has_rested = before == self.last_seen || at.elapsed() > RESTLESS_TIME;
            if !is_new || !has_rested || self.refused.len() == MOST_CALLS {
                return Err(Obstacle::Mismatch(told.clone()));
            }
        }
        let description = censor(&scene, &screen)(&self.description);
        self.question = Some(ai::about_looks(&description, screen.png));
        Err(Obstacle::Unjudged)
    }

    async fn consult(&mut self) {
        if let Some(question) = self.question.take()
            && let Err(why) = self.judge(&question).await
        {
            self.ending = Some(Err(Obstacle::Fatal(
                ErrorKind::Assertion,
                format!("the model gave no answer: {why}"),
            )));
        }
    }
}
