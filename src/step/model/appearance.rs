//! The operation of the assertion `to_look_like`, which has an AI model judge whether a screenshot
//! fits a description.
//!
//! The assertion makes attempts until it passes or fails. An attempt takes a screenshot and
//! prepares the question. The code that repeats the attempts then calls `ask_model`, whose time
//! does not count against the timeout. If the screenshot has passed, or the model gave no answer,
//! the next attempt returns that result. Otherwise it takes a new screenshot. Memory stores the
//! digest of a screenshot that has passed, so an unchanged page needs no model in later runs.
//!
//! The *operation* of an action or an assertion is the part that touches the page, such as the
//! click itself. *Memory* is a file for each test that keeps what its passing runs have learned.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::question::texts_hidden_in;
use crate::ai::{self, AppearanceAnswer, Question};
use crate::dom::rust_literal;
use crate::driver::{self, Attempt, Obstacle};
use crate::error::ErrorKind;
use crate::memory::{Decision, MemoryKey};
use crate::naming::digest;
use crate::operation::{AttemptContext, Operation};
use crate::record::Remedy;
use crate::session::StepScope;

const MOST_MODEL_CALLS: usize = 3;

/// After a screenshot has failed, the model is asked again once the screen has changed and holds
/// still. A screen that never holds still is judged again after this long. Either way, at most
/// `MOST_MODEL_CALLS` screenshots are judged.
const LONGEST_WAIT_FOR_STILL_SCREEN: Duration = Duration::from_secs(1);

pub(crate) struct AppearanceCheck {
    scope: Arc<StepScope>,
    description: String,
    is_negated: bool,
    /// The digest of the latest screenshot.
    screenshot_digest: String,
    /// The question about that screenshot, until it has been asked.
    question: Option<Question>,
    failed_screenshots: Vec<FailedScreenshot>,
    /// What the next attempt returns: a pass, or the error that the model gave no answer. Stays
    /// `None` after a screenshot has failed, since a later screenshot may pass.
    result: Option<Attempt<()>>,
}

struct FailedScreenshot {
    digest: String,
    judged_at: Instant,
    /// What the model has said, in the words of the failure message.
    judgement: String,
}

impl AppearanceCheck {
    pub fn new(scope: Arc<StepScope>, description: String, is_negated: bool) -> Self {
        Self {
            scope,
            description,
            is_negated,
            screenshot_digest: String::new(),
            question: None,
            failed_screenshots: Vec::new(),
            result: None,
        }
    }

    fn memory_key(&self) -> MemoryKey {
        let negation = if self.is_negated { "not()." } else { "" };
        let call = format!("{negation}to_look_like({})", rust_literal(&self.description));
        self.scope.test.memory_key(&call, &self.scope.driver.last_url())
    }

    /// A digest of the description and the latest screenshot. The description is included because a
    /// memory key leaves numbers out, and "12 items" must not pass for "13 items".
    fn decision_digest(&self) -> String {
        let description = self.scope.record().redactor.mask_secrets(&self.description);
        digest(format!("{description} {}", self.screenshot_digest).as_bytes())
    }

    async fn take_screenshot_and_prepare_question(&mut self) -> Attempt<()> {
        if let Some(result) = self.result.take() {
            return result;
        }
        let test = Arc::clone(&self.scope.test);
        driver::page::require_loaded_document(self.scope.driver.page()?).await?;
        let key = self.memory_key();
        let screenshot = self.scope.masked_screenshot().await?;
        let previous_digest =
            std::mem::replace(&mut self.screenshot_digest, digest(&screenshot.png));
        let stored = test.stored_decisions(&key);
        if let Some(decision) =
            stored.into_iter().find(|decision| decision.page_digest == self.decision_digest())
        {
            test.memory().note_decision(&key, decision);
            return Ok(());
        }
        if let Some(why) = test.models.disabled_reason() {
            let reason = format!("it needs a vision model, and {why}");
            return Err(Obstacle::Fatal(ErrorKind::Settings, reason));
        }
        if let Some(last_failed) = self.failed_screenshots.last() {
            let is_new = self
                .failed_screenshots
                .iter()
                .all(|failed| failed.digest != self.screenshot_digest);
            let is_due = previous_digest == self.screenshot_digest
                || last_failed.judged_at.elapsed() > LONGEST_WAIT_FOR_STILL_SCREEN;
            if !is_new || !is_due || self.failed_screenshots.len() == MOST_MODEL_CALLS {
                return Err(Obstacle::Mismatch(last_failed.judgement.clone()));
            }
        }
        let hidden = texts_hidden_in(&screenshot);
        let description = test.record.redactor.for_model(&self.description, &hidden);
        self.question = Some(ai::appearance_question(&description, screenshot.png));
        Err(Obstacle::NeedsModel)
    }

    /// Asks each model the question. If the screenshot passes for all of them, stores that in
    /// memory and in `result`, and otherwise adds it to `failed_screenshots`. Fails if an answer is
    /// missing or cannot be read.
    async fn judge(&mut self, question: Question) -> Result<(), String> {
        let test = Arc::clone(&self.scope.test);
        let (key, models) = (self.memory_key(), &test.models);
        let replies = models.ask(&vec![question; models.units().len()], &test.record).await?;
        let answers = models
            .all_or_first_problem(replies.iter().map(|reply| AppearanceAnswer::read(reply)))?;
        let reason_of = |answer: &AppearanceAnswer| -> String {
            test.record.redactor.mask_secrets(&answer.reason).into()
        };
        let passes = |answer: &AppearanceAnswer| {
            answer.fits_description() == Some(!self.is_negated)
                && answer.confidence >= self.scope.settings().ai.min_confidence
        };
        if answers.iter().all(passes) {
            let confidence = answers.iter().map(|answer| answer.confidence).fold(1.0, f64::min);
            let decision = Decision {
                written: key.written.clone(),
                page_digest: self.decision_digest(),
                stuck_reason: None,
                dialogs: None,
                percent: (confidence * 100.0).round() as u8,
                is_agreed: models.needs_agreement(),
                reason: reason_of(&answers[0]),
                remedy: Remedy::Proceed,
            };
            test.memory().note_decision(&key, decision);
            self.result = Some(Ok(()));
        } else {
            let judgement_of = |(index, answer): (usize, &AppearanceAnswer)| {
                let (reason, percent) = (reason_of(answer), answer.confidence * 100.0);
                format!("{reason:?}, {} says (confidence {percent:.0}%)", models.title(index))
            };
            let mut lines = Vec::from_iter(answers.iter().enumerate().map(judgement_of));
            if let Some(index) = answers.iter().position(passes) {
                lines.push(format!(
                    "the models disagree: it passes only for {}",
                    models.title(index)
                ));
            }
            self.failed_screenshots.push(FailedScreenshot {
                digest: self.screenshot_digest.clone(),
                judged_at: Instant::now(),
                judgement: lines.join("\n"),
            });
        }
        Ok(())
    }
}

impl Operation for AppearanceCheck {
    type Output = ();

    fn attempt<'a>(&'a mut self, _: AttemptContext<'a>) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(self.take_screenshot_and_prepare_question())
    }

    fn ask_model(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(question) = self.question.take()
                && let Err(why) = self.judge(question).await
            {
                let reason = format!("the model gave no answer: {why}");
                self.result = Some(Err(Obstacle::Fatal(ErrorKind::Assertion, reason)));
            }
        })
    }
}
