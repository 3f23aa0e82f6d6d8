//! Gathers all that a model is sent about a step, and takes out what is private.

use super::survey::{Survey, look};
use super::trouble::Trouble;
use crate::ai::{self, Advice, Coordinates, Situation, Verdict};
use crate::driver::{self, MaskedScreenshot};
use crate::heal::{Property, Purpose};
use crate::redact::{Scrubber, without_url_secrets};
use crate::step::climb::Climb;
use crate::step::{Intent, Scene};

const STEPS_TOLD: usize = 15;
const LONGEST_FACT: usize = 500;

/// Takes out of a text all that the screenshot does not show.
pub(super) fn censor<'a>(
    scene: &'a Scene,
    screen: &MaskedScreenshot,
) -> impl Fn(&str) -> String + use<'a> {
    let mut private = Scrubber::default();
    screen
        .private_texts
        .iter()
        .filter(|text| text.trim().chars().count() > 2)
        .for_each(|text| _ = private.add(text));
    move |text| {
        let clean = without_url_secrets(&private.scrub(&scene.record.scrub(text)));
        clean
            .chars()
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .take(LONGEST_FACT)
            .collect()
    }
}

impl Climb<'_> {
    pub(super) async fn put_question(&self, trouble: &Trouble) -> Result<(Advice, Survey), String> {
        let (mut advice, mut survey, mut coordinates) = self.ask_once(trouble).await?;
        // The reply has shown that the model counts in another unit than it was asked to.
        if matches!(advice.verdict, Verdict::Point(_))
            && self.scene.model.unit() != coordinates.unit
        {
            (advice, survey, coordinates) = self.ask_once(trouble).await?;
        }
        if let Verdict::Point(point) = &mut advice.verdict {
            *point = coordinates.point_in_viewport(*point)?;
        }
        Ok((advice, survey))
    }

    /// A point in the advice is in the coordinates that are returned with it.
    async fn ask_once(&self, trouble: &Trouble) -> Result<(Advice, Survey, Coordinates), String> {
        let scene = self.scene;
        // First, since it also tells the documents what is masked.
        let screen = look(async {
            driver::screenshot::masked_viewport(scene.scope.page()?, &scene.masks(), &scene.record)
                .await
        })
        .await?;
        let mut survey = Survey::take(self, trouble.segment).await?;
        let censor = censor(scene, &screen);
        let (coordinates, png) = Coordinates::of_screenshot(screen.png, scene.model.unit())
            .map_err(|error| format!("the screenshot cannot be sent: {error}"))?;
        let elements = survey.list(self, &coordinates);
        let facts = self
            .facts(trouble, &survey, &coordinates)
            .into_iter()
            .filter_map(|(label, text)| Some((label, censor(&text?))));
        let steps = scene.record.steps_done();
        let situation = Situation {
            facts: facts.collect(),
            steps_so_far: steps[steps.len().saturating_sub(STEPS_TOLD)..]
                .iter()
                .map(|step| censor(step))
                .collect(),
            elements: elements.iter().map(|line| censor(line)).collect(),
            verdicts: trouble.offered(),
            unit: coordinates.unit,
        };
        let reply = scene.model.ask(&ai::about_step(&situation, png), &scene.record).await?;
        Ok((Advice::read(&reply)?, survey, coordinates))
    }

    fn facts(
        &self,
        trouble: &Trouble,
        survey: &Survey,
        coordinates: &Coordinates,
    ) -> [(&'static str, Option<String>); 10] {
        let (plan, page) = (self.plan, survey.capture(0));
        let has_masks = !self.scene.masks().is_empty() || !self.scene.settings.ai.mask.is_empty();
        // What is expected must not steer the choice of an element, and a field's value is private.
        let tells_values = !trouble.allows("element")
            && !has_masks
            && matches!(
                plan.intent,
                Intent::Count
                    | Intent::Assert(Purpose::Read(
                        Property::Text | Property::Visibility | Property::Checked
                    ))
            );
        let remembered = self.healing.with_request(&self.target, trouble.segment, |request| {
            let old = &request.ok()?.memory?.element;
            let sort = if old.role.is_empty() { &old.tag } else { &old.role };
            // What was masked on the remembered page is not known.
            Some(match has_masks {
                true => format!("a {sort}"),
                false => format!(
                    "a {sort} {:?}, under the heading {:?}, beside {:?}",
                    old.name,
                    old.heading,
                    [&old.row[..], &old.beside].concat().join(" ")
                ),
            })
        });
        let locator = plan.subject.as_ref().map(|subject| format!(" on {}", subject.selector));
        let failures = self.failed_requests().into_iter();
        [
            ("Step", Some(format!("{}{}", plan.call.name, locator.unwrap_or_default()))),
            (
                "The element is meant to be",
                plan.subject.as_ref().and_then(|subject| subject.description.clone()),
            ),
            ("In passing runs it was", remembered),
            ("Error", Some(format!("{:?}", trouble.cause))),
            ("Expected", plan.expected.clone().filter(|_| tells_values)),
            ("Actual", trouble.actual.clone().filter(|_| tells_values)),
            (
                "Already tried in vain",
                Some(self.advising.tried.join("; "))
                    .filter(|tried| !tried.is_empty() && !has_masks),
            ),
            ("Page", Some(format!("{:?} at {:?}", page.title, page.url))),
            ("Screenshot", Some(coordinates.describe())),
            (
                "Failed requests",
                Some(failures.map(|error| format!("{error:?} ")).collect::<String>())
                    .filter(|text| !text.is_empty()),
            ),
        ]
    }
}
