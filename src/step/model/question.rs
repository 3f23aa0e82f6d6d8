//! Gathers what a model is told about a stuck step, sends it, and reads the answer. Every text
//! passes through the test's redactor, and the screenshot has its secrets and masked elements
//! blacked out. A *masked element* is one that the test or the setting `ai.mask` says to hide.
//!
//! A *step* is one awaited call of a test, such as a click or an assertion. The *model* is an AI
//! model that can be shown the page and asked for advice. The *redactor* masks the test's secrets
//! in text. A *capture* is a copy of the page's elements as data. *Memory* is a file for each test
//! that describes the elements which its passing runs used.

use super::frame_captures::{FrameCaptures, read_page};
use super::recovery_request::{RecoveryRequest, RemedyHistory, RemedyKind};
use crate::ai::{self, Coordinates, StepAdvice, StepPrompt, StepVerdict};
use crate::driver::MaskedScreenshot;
use crate::heal::{Property, Purpose};
use crate::operation::StepKind;
use crate::redact::Redactor;
use crate::step::healing::with_heal_request;
use crate::step::reporting::cause;
use crate::step::step_run::StepRun;

/// The model is told at most this many of the steps that have passed in the test: the latest ones.
const MOST_EARLIER_STEPS: usize = 15;

/// A text that was blacked out is masked in the prompt if it has at least this many characters. A
/// shorter one would also be found inside ordinary words.
const SHORTEST_MASKED_TEXT: usize = 3;

/// A redactor for the texts that are blacked out in `screenshot`, which the prompt must not reveal.
pub(super) fn texts_hidden_in(screenshot: &MaskedScreenshot) -> Redactor {
    let hidden = Redactor::default();
    for text in &screenshot.private_texts {
        if text.trim().chars().count() >= SHORTEST_MASKED_TEXT {
            hidden.add_secret(text);
        }
    }
    hidden
}

/// The advice of each model, with the captures to which its element numbers refer.
pub(super) struct AnsweredQuestion {
    pub advice: Vec<StepAdvice>,
    pub captures: FrameCaptures,
    /// For each model, the coordinate system in which it was asked to give a point.
    coordinates: Vec<Coordinates>,
}

/// Asks each model about the step. A point in its advice is converted to the viewport's
/// coordinates.
pub(super) async fn ask_about_step(
    run: &StepRun<'_>,
    request: &RecoveryRequest,
    history: &RemedyHistory,
) -> Result<AnsweredQuestion, String> {
    let models = &run.scope.test.models;
    let mut answer = ask_once(run, request, history).await?;
    // Some models give a point in pixels, and others in thousandths of the picture's size. The
    // reply names the model that has answered, which may turn out to use another unit than the
    // question asked for. A point in such a reply cannot be used, so the question is asked again in
    // the right unit.
    let mut each = answer.advice.iter().zip(&answer.coordinates).zip(models.units());
    if each.any(|((advice, asked_in), unit)| {
        matches!(advice.verdict, StepVerdict::Point(_)) && unit != asked_in.unit
    }) {
        answer = ask_once(run, request, history).await?;
    }
    models.all_or_first_problem(answer.advice.iter_mut().zip(&answer.coordinates).map(
        |(advice, asked_in)| {
            if let StepVerdict::Point(point) = &mut advice.verdict {
                *point = asked_in.point_in_viewport(*point)?;
            }
            Ok(())
        },
    ))?;
    Ok(answer)
}

async fn ask_once(
    run: &StepRun<'_>,
    request: &RecoveryRequest,
    history: &RemedyHistory,
) -> Result<AnsweredQuestion, String> {
    let models = &run.scope.test.models;
    let record = run.scope.record();
    // The screenshot comes first, since taking it also marks the masked elements for the captures.
    let screenshot = read_page(run.scope.masked_screenshot()).await?;
    let mut captures = FrameCaptures::take(run, request.segment).await?;
    let hidden = texts_hidden_in(&screenshot);
    let redact = |text: &String| record.redactor.for_model(text, &hidden);
    let steps = record.steps.passed();
    let latest_steps = &steps[steps.len().saturating_sub(MOST_EARLIER_STEPS)..];
    // Each model gets the same elements under the same numbers, with their boxes in its own unit.
    let (mut questions, mut all_coordinates) = (Vec::new(), Vec::new());
    for unit in models.units() {
        let (coordinates, png) = Coordinates::of_screenshot(screenshot.png.clone(), unit)
            .map_err(|error| format!("the screenshot cannot be sent: {error}"))?;
        let elements = captures.list_elements(run, &coordinates);
        let facts = facts(run, request, history, &captures, &coordinates);
        let prompt = StepPrompt {
            facts: facts
                .iter()
                .filter_map(|(label, text)| Some((*label, redact(text.as_ref()?))))
                .collect(),
            steps_so_far: latest_steps.iter().map(redact).collect(),
            elements: elements.iter().map(redact).collect(),
            verdicts: request.offered_verdicts(),
            unit,
        };
        questions.push(ai::step_question(&prompt, png));
        all_coordinates.push(coordinates);
    }
    let replies = models.ask(&questions, record).await?;
    let advice =
        models.all_or_first_problem(replies.iter().map(|reply| StepAdvice::read(reply)))?;
    Ok(AnsweredQuestion { advice, captures, coordinates: all_coordinates })
}

/// The labelled lines at the start of the prompt. A line whose text is `None` is left out of the
/// prompt.
fn facts(
    run: &StepRun<'_>,
    request: &RecoveryRequest,
    history: &RemedyHistory,
    captures: &FrameCaptures,
    coordinates: &Coordinates,
) -> [(&'static str, Option<String>); 10] {
    let StepRun { scope, plan, .. } = *run;
    // If the test masks any element, a text from memory or from an earlier attempt may be that
    // element's, and nothing shows whether it is. Such texts are then left out of the prompt.
    let has_masks =
        !scope.test.screenshots.masks().is_empty() || !scope.settings().ai.mask.is_empty();
    // The prompt has the expected and the actual value only for a count, or an assertion about
    // text, visibility or being checked. Other values, such as a field's, may be private. Both
    // values are also left out if the test masks any element, or if the model may choose another
    // element, a choice that the values must not influence.
    let has_public_value = matches!(
        plan.kind,
        StepKind::Count
            | StepKind::Assert(Purpose::Read(
                Property::Text | Property::Visibility | Property::Checked
            ))
    );
    let shows_values = has_public_value && !has_masks && !request.allows(RemedyKind::Element);
    let remembered = with_heal_request(run, &run.target, request.segment, |request| {
        let old = &request.ok()?.memory?.element;
        let kind = if old.role.is_empty() { &old.tag } else { &old.role };
        if has_masks {
            return Some(format!("a {kind}"));
        }
        let beside = [&old.row[..], &old.beside].concat().join(" ");
        Some(format!(
            "a {kind} {:?}, under the heading {:?}, beside {beside:?}",
            old.name, old.heading
        ))
    });
    let step = match plan.selector() {
        Some(selector) => format!("{} on {selector}", plan.call.name),
        None => plan.call.name.clone(),
    };
    let description = plan.locator.as_ref().and_then(|locator| locator.description.clone());
    let detours = history.detours.join("; ");
    let page = captures.capture(0);
    let failed_requests: String =
        cause::failed_requests(&scope.driver).iter().map(|line| format!("{line:?} ")).collect();
    [
        ("Step", Some(step)),
        ("The element is meant to be", description),
        ("In passing runs it was", remembered),
        ("Error", Some(format!("{:?}", request.cause))),
        ("Expected", plan.expected.clone().filter(|_| shows_values)),
        ("Actual", request.actual.clone().filter(|_| shows_values)),
        ("Already tried in vain", (!detours.is_empty() && !has_masks).then_some(detours)),
        ("Page", Some(format!("{:?} at {:?}", page.title, page.url))),
        ("Screenshot", Some(coordinates.describe())),
        ("Failed requests", (!failed_requests.is_empty()).then_some(failed_requests)),
    ]
}
