//! Writes the end of a step to the record. If the step has failed or healed, and tracing is on, its
//! details also go into the trace.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. To *heal* is to go on
//! with the element that a broken locator was meant to find. The *record* is the log of a test's
//! steps. The *trace* holds the screenshots and other details that the report shows for a test. The
//! *model* is an AI model that can be shown the page and asked for advice.

use super::details::StepDetails;
use super::steadier_locator;
use crate::dom::Selector;
use crate::error::{Error, ErrorKind};
use crate::operation::StepKind;
use crate::record::format::{HealAttempt, Stage, StepEnd, Strategy};
use crate::session::evidence;
use crate::step::healing::trace as healing_trace;
use crate::step::model::note::ModelNote;
use crate::step::step_run::StepRun;

/// `error` is the step's error, or `None` if it has passed.
pub(in crate::step) fn record_end(
    run: &StepRun<'_>,
    details: StepDetails,
    model_notes: &[ModelNote],
    error: Option<&Error>,
) {
    let scope = run.scope;
    let writer = &scope.record().writer;
    let error_kind = error.map(Error::kind);
    let mut heals = healing_trace::heal_attempts(run, error_kind == Some(ErrorKind::NotFound));
    if error.is_some() {
        heals.extend(failed_model_attempt(&heals, model_notes));
    }
    let has_failed_or_healed = error.is_some() || !heals.is_empty();
    if has_failed_or_healed && writer.may_trace() {
        add_to_trace(run, &heals, error);
    }
    // A navigation is recorded with the URL that it has led to, and any other step with the URL at
    // which it began. If the step has no such starting URL, the latest URL is used.
    let url = match run.url.is_empty() || run.plan.kind == StepKind::Navigate {
        true => scope.driver.last_url(),
        false => run.url.clone(),
    };
    if details.wants_steadier_locator() && !has_failed_or_healed && run.plan.locator.is_some() {
        steadier_locator::note_for_review(run, details.steadier_locator.as_ref());
    }
    let whole_locator = |it: Selector| run.target_in_same_frame(it.parts()).selector.to_string();
    writer.step_ended(StepEnd {
        number: run.log.step_number(),
        duration: run.deadline.started().elapsed().as_millis() as u64,
        timeout: Some(run.time_allowed().as_millis() as u64),
        page: scope.driver.as_page().map(|_| scope.test.memory_key("", &url).route),
        error: error_kind.map(|kind| kind.stored_name().to_owned()),
        retries: details.retries,
        heals,
        brittle: details.why_brittle,
        steadier: details.steadier_locator.map(whole_locator),
        changed: details.change,
    });
    if has_failed_or_healed {
        evidence::save_trace(&scope.test);
    }
}

/// For a failed step: the entry which says that the model was asked and was of no help. Returns
/// `None` if the last of `notes` does not show that the model was asked, or if `heals` already has
/// an entry for the model's advice.
fn failed_model_attempt(heals: &[HealAttempt], notes: &[ModelNote]) -> Option<HealAttempt> {
    let has_helped =
        heals.iter().any(|heal| matches!(heal.strategy, Strategy::Model | Strategy::Detour));
    let last_note = notes.last().filter(|note| !matches!(note, ModelNote::NotAsked(_)))?;
    (!has_helped).then(|| HealAttempt {
        strategy: Strategy::Model,
        replacement: None,
        confidence: None,
        reason: Some(last_note.to_string()),
    })
}

fn add_to_trace(run: &StepRun<'_>, heals: &[HealAttempt], error: Option<&Error>) {
    for heal in heals {
        // A failed attempt by the model gets no line here, because the trace already has the notes
        // on what the model answered.
        if heal.replacement.is_none() && heal.strategy != Strategy::Model {
            let reason = heal.reason.as_deref().unwrap_or("nothing fits");
            run.log.add_to_trace_only(Stage::Heal, format!("not healed: {reason}"));
        }
    }
    let message = error.map(Error::to_string);
    if let Some(first_line) = message.as_deref().and_then(|message| message.lines().next()) {
        run.log.add_to_trace_only(Stage::Fail, first_line.to_owned());
    }
    let considered = healing_trace::considered_elements(run).cloned().unwrap_or_default();
    let writer = &run.scope.record().writer;
    writer.edit_step_trace(run.log.step_number(), |step| {
        step.message = message;
        step.remembered = considered.remembered;
        step.candidates = considered.candidates.into_iter().map(|(_, it)| it).collect();
        step.healed_element = healing_trace::healed_element(run);
    });
    writer.add_fixes(run.log.step_number(), &run.healing.reported_fixes());
}
